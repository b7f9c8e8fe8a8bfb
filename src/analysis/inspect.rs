//! The inspect job.
