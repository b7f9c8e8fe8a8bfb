//! The linear-time solver.
