//! B-splines.
