//! Factorisations and vector kernels. Nothing here knows any statistics.

pub mod band;
pub mod block;
pub mod dense;
pub mod envelope;
pub mod lanes;
pub mod order;
pub mod peaks;
pub mod sequence;
pub mod simd;
pub mod vector;
