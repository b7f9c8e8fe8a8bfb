//! Benchmarks of the kernels and of whole requests. `cargo bench -- NAME` runs some of them.

mod denoise;
mod formats;
mod measure;
mod paper;
mod toolbox;

// The benchmarks need only some of the tests' helpers.
#[allow(dead_code)]
#[path = "../../tests/suite/support/mod.rs"]
mod support;

// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

criterion::criterion_group!(benches, denoise::bench, formats::bench, measure::bench, paper::bench, toolbox::bench);
criterion::criterion_main!(benches);
