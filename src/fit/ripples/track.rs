//! The clearest line in the residuals' spectrogram, followed along the scan.

use std::f64::consts::{LN_2, TAU};
use std::iter::successors;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use realfft::num_complex::Complex;
use realfft::{RealFftPlanner, RealToComplex};

use crate::linalg::order::middle;
use crate::linalg::sequence::{around, interpolate};

/// Windows shrink from the whole scan by this factor, down to this many steps, since a ripple may fade or drift.
const WINDOWS: (usize, usize) = (4, 64);
/// A line's power, over the noise's, must exceed ln rows by this. Noise does so in under one scan of a thousand.
const SIGNIFICANT: f64 = 9.0;
/// Frequencies each way that show the noise's power, which correlation may have raised.
const NEIGHBOURS: usize = 24;
/// In steps. Faster than this, the rows cannot tell a cosine from a sine.
const SHORTEST_PERIOD: f64 = 2.5;
/// A line is followed into the next window if it has this power there, within this many frequencies.
const FOLLOWED: (f64, usize) = (4.0, 3);
/// The phase is straight between this many nodes to a window.
const NODES_A_WINDOW: usize = 16;

/// A ripple's ω and phase, at evenly spaced u.
#[derive(Clone)]
pub struct Track {
    nodes: Vec<f64>,
    frequency: Vec<f64>,
    phase: Vec<f64>,
}

impl Track {
    /// None if no line is beyond chance. `scores` are the residuals in their sd.
    pub fn clearest(u: &[f64], scores: &[f64]) -> Option<Self> {
        let rows = u.len();
        let mut cells = vec![0.0_f32; rows];
        u.iter().zip(scores).for_each(|(u, &score)| cells[((u + 0.5) as usize).min(rows - 1)] += score as f32);
        let (mut clearest, mut found) = ((rows as f64).ln() + SIGNIFICANT, None);
        let lengths = successors(Some(rows.next_power_of_two()), |length| Some(length / WINDOWS.0));
        for length in lengths.take_while(|&length| length >= WINDOWS.1) {
            let mut spectrogram = Spectrogram::new(&cells, length);
            for hop in 0..=spectrogram.hops {
                let power = spectrogram.power(hop);
                if !power.iter().fold(false, |any, &power| any | (power > clearest as f32)) {
                    continue;
                }
                let top = highest(power, 0..power.len());
                let nearby = power[around(top, NEIGHBOURS, power.len())].iter().map(|&power| f64::from(power));
                let ratio = f64::from(power[top]) / (middle(&mut nearby.collect::<Vec<_>>()) / LN_2).max(1.0);
                if ratio > clearest {
                    (clearest, found) = (ratio, Some((length, hop, top)));
                }
            }
        }
        found.map(|(length, hop, top)| Spectrogram::new(&cells, length).follow(hop, top))
    }

    pub fn frequency(&self, u: &[f64]) -> Vec<f64> {
        interpolate(&self.nodes, &self.frequency, u)
    }

    pub fn phase(&self, u: &[f64]) -> Vec<f64> {
        interpolate(&self.nodes, &self.phase, u)
    }
}

fn highest(power: &[f32], among: std::ops::Range<usize>) -> usize {
    among.max_by(|&a, &b| power[a].total_cmp(&power[b])).unwrap_or_default()
}

/// The spectra of windows of one length, which overlap by a third or more.
struct Spectrogram<'a> {
    cells: &'a [f32],
    /// Welch's, scaled so that noise has a mean power of 1.
    window: Vec<f32>,
    hops: usize,
    transform: Arc<dyn RealToComplex<f32>>,
    input: Vec<f32>,
    waves: Vec<Complex<f32>>,
    scratch: Vec<Complex<f32>>,
    power: Vec<f32>,
}

impl<'a> Spectrogram<'a> {
    fn new(cells: &'a [f32], length: usize) -> Self {
        // Planning costs more than a transform. The lengths are powers of two, so few plans are ever kept.
        static PLANNER: LazyLock<Mutex<RealFftPlanner<f32>>> = LazyLock::new(|| Mutex::new(RealFftPlanner::new()));
        let transform = PLANNER.lock().unwrap_or_else(PoisonError::into_inner).plan_fft_forward(length);
        let span = length.min(cells.len());
        let (step, scale) = (2.0 / span as f32, (15.0 / 8.0 / span as f32).sqrt());
        Self {
            cells,
            window: (0..span as i32).map(|k| scale * (1.0 - ((k as f32 + 0.5) * step - 1.0).powi(2))).collect(),
            hops: (3 * (cells.len() - span)).div_ceil(2 * span),
            input: transform.make_input_vec(),
            waves: transform.make_output_vec(),
            scratch: transform.make_scratch_vec(),
            power: vec![0.0; (length as f64 / SHORTEST_PERIOD) as usize],
            transform,
        }
    }

    fn first_cell(&self, hop: usize) -> usize {
        hop * (self.cells.len() - self.window.len()) / self.hops.max(1)
    }

    /// From frequency 0 up.
    fn power(&mut self, hop: usize) -> &[f32] {
        let cells = &self.cells[self.first_cell(hop)..];
        self.input[self.window.len()..].fill(0.0);
        self.input.iter_mut().zip(&self.window).zip(cells).for_each(|((slot, window), cell)| *slot = window * cell);
        let done = self.transform.process_with_scratch(&mut self.input, &mut self.waves, &mut self.scratch);
        done.expect("the lengths fit");
        self.power.iter_mut().zip(&self.waves).for_each(|(power, wave)| *power = wave.norm_sqr());
        &self.power
    }

    /// The u and ω of the line near frequency `last` in each of these windows that shows it.
    fn sightings(&mut self, hops: impl Iterator<Item = usize>, mut last: usize) -> Vec<(f64, f64)> {
        let (mut sightings, length) = (Vec::new(), self.input.len() as f64);
        for hop in hops {
            let centre = (self.first_cell(hop) + self.window.len() / 2) as f64;
            let power = self.power(hop);
            let top = highest(power, around(last, FOLLOWED.1, power.len())).clamp(1, power.len() - 2);
            if f64::from(power[top]) > FOLLOWED.0 {
                let [before, here, after] = [top - 1, top, top + 1].map(|k| f64::from(power[k]).sqrt());
                let offset = (after - before) / (2.0 * (2.0 * here - before - after)).max(1e-9);
                sightings.push((centre, TAU * (top as f64 + offset.clamp(-0.5, 0.5)) / length));
                last = top;
            }
        }
        sightings
    }

    /// The track of the line at frequency `top` of one window.
    fn follow(mut self, hop: usize, top: usize) -> Track {
        let mut sightings = self.sightings((0..hop).rev(), top);
        sightings.reverse();
        sightings.extend(self.sightings(hop..=self.hops, top));
        // A line at the very end of the spectrum has no top inside it.
        sightings.extend(sightings.is_empty().then_some((0.0, TAU * top as f64 / self.input.len() as f64)));
        let (centres, frequencies): (Vec<f64>, Vec<f64>) = sightings.into_iter().unzip();
        let step = self.window.len() / NODES_A_WINDOW;
        let nodes: Vec<f64> = (0..self.cells.len() + step).step_by(step).map(|cell| cell as f64).collect();
        let frequency = interpolate(&centres, &frequencies, &nodes);
        let mut phase = vec![0.0];
        for [before, after] in frequency.array_windows() {
            phase.push(phase[phase.len() - 1] + step as f64 * before.midpoint(*after));
        }
        Track { nodes, frequency, phase }
    }
}
