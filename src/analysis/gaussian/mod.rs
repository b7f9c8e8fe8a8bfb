//! What the jobs on a known covariance share.
