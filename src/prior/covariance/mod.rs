//! Covariance functions.
