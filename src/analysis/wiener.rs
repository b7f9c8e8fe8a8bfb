//! The wiener job.
