//! The simulate job.
