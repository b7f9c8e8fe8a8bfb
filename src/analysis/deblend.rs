//! The deblend job.
