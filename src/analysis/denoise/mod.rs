//! The denoise job.
