//! The repeats job.
