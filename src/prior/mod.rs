//! What is assumed of a signal before the data are seen.

pub mod covariance;
pub mod hypocrisy;
pub mod line;
pub mod spline;

/// Whether a curve or its derivative is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Value,
    Slope,
}
