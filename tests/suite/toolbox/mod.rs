//! Covariances, their solvers and the four jobs built on them.

mod compare;
mod deblend;
mod envelope;
mod fitting;
mod kernels;
mod refusals;
mod simulate;
mod solvers;
mod wiener;
