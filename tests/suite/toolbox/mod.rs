//! Covariances, their solvers and the four jobs built on them.

mod envelope;
mod kernels;
mod solvers;
