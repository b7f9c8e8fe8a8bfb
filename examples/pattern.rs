//! Writes the simulated powder pattern that the docs use: `cargo run --example pattern > examples/pattern.xy`.

use rand_distr::{Distribution, Poisson};

/// The position in degrees and the height in counts of each line.
const LINES: [(f64, f64); 14] = [
    (21.4, 38.0),
    (26.6, 310.0),
    (27.5, 24.0),
    (31.8, 120.0),
    (32.2, 75.0),
    (36.5, 17.0),
    (39.5, 52.0),
    (42.4, 11.0),
    (45.5, 140.0),
    (50.1, 45.0),
    (54.9, 20.0),
    (55.4, 14.0),
    (59.9, 36.0),
    (64.0, 9.0),
];

fn expected_counts(angle: f64) -> f64 {
    let line = |&(position, height): &(f64, f64)| {
        let square = (2.0 * (angle - position) / (0.2 + position / 250.0)).powi(2);
        height * (0.4 / (1.0 + square) + 0.6 * (-square).exp2())
    };
    9.0 + 22.0 * ((18.0 - angle) / 16.0).exp() + LINES.iter().map(line).sum::<f64>()
}

fn main() {
    let mut stream = quietbeam::random::stream(1, 0);
    println!("# A simulated powder pattern\n2θ (°)\tCounts");
    for step in 0..=2000 {
        let angle = 18.0 + 0.025 * f64::from(step);
        let counts = Poisson::new(expected_counts(angle)).expect("the rate is positive").sample(&mut stream);
        println!("{angle:.3}\t{counts}");
    }
}
