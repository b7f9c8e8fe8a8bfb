//! Covariance parameters, fitted or integrated over.
