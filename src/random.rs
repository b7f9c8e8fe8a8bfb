//! Seeded random streams. Each draw has its own, so the thread count never changes a result.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};

pub type Stream = ChaCha8Rng;

pub fn stream(seed: u64, index: u64) -> Stream {
    let mut stream = Stream::seed_from_u64(seed);
    stream.set_stream(index);
    stream
}

/// Independent standard normal numbers.
pub fn normals(stream: &mut Stream, count: usize) -> Vec<f64> {
    StandardNormal.sample_iter(stream).take(count).collect()
}
