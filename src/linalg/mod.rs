//! Factorisations and vector kernels. Nothing here knows any statistics.

pub mod band;
pub mod dense;
pub mod envelope;
pub mod pack;
pub mod peaks;
pub mod sequence;
pub mod simd;
