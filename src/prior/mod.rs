//! What is assumed of a signal before the data are seen.

pub mod covariance;
pub mod hypocrisy;
pub mod line;
pub mod spline;
