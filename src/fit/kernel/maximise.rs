//! L-BFGS within bounds.

use std::collections::VecDeque;

use nalgebra::{DMatrix, DVector};

use crate::error::Result;

/// Past steps that shape the next.
const MEMORY: usize = 12;
/// The share of the rise that the gradient promises which a step must deliver.
const SUFFICIENT_RISE: f64 = 1e-4;
/// The most that one step moves a parameter, so those should be of order 1, as logs are.
const LONGEST_STEP: f64 = 2.0;
/// Times that a step is shortened before its direction is given up.
const RETREATS: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// It has converged once no free derivative is above this,
    pub gradient: f64,
    /// or two steps running have each gained less than this.
    pub rise: f64,
    pub evaluations: usize,
}

#[derive(Clone, Debug)]
pub struct Maximum {
    pub point: Vec<f64>,
    pub value: f64,
    /// False if it ran out of evaluations.
    pub converged: bool,
}

type Vector = DVector<f64>;

/// Climbs from `start`. `objective` gives a value and its gradient, or −∞ where it has none. Bounds may be infinite.
pub fn maximise(
    start: &[f64],
    bounds: &[(f64, f64)],
    stop: Stop,
    objective: impl FnMut(&[f64]) -> Result<(f64, Vec<f64>)>,
) -> Result<Maximum> {
    maximise_shaped(start, bounds, None, stop, objective)
}

/// The same, given a guess at the inverse of the curvature, which saves learning it.
pub(super) fn maximise_shaped(
    start: &[f64],
    bounds: &[(f64, f64)],
    shape: Option<&DMatrix<f64>>,
    stop: Stop,
    mut objective: impl FnMut(&[f64]) -> Result<(f64, Vec<f64>)>,
) -> Result<Maximum> {
    let clamp = |point: Vector| point.map_with_location(|i, _, value| value.clamp(bounds[i].0, bounds[i].1));
    let mut evaluate = |point: &Vector| objective(point.as_slice()).map(|(value, by)| (value, Vector::from(by)));
    let mut point = clamp(Vector::from_column_slice(start));
    let (mut value, mut gradient) = evaluate(&point)?;
    let (mut history, mut evaluations, mut stalls) = (VecDeque::new(), 1, 0);
    while stalls < 2 && evaluations < stop.evaluations {
        let pressed = |i: usize| if gradient[i] > 0.0 { point[i] >= bounds[i].1 } else { point[i] <= bounds[i].0 };
        let free = Vector::from_fn(point.len(), |i, _| f64::from(!pressed(i)));
        if gradient.component_mul(&free).amax() <= stop.gradient {
            break;
        }
        let mut step = direction(&gradient, &free, shape, &history);
        step *= (LONGEST_STEP / step.amax()).min(1.0);
        let before = value;
        for _ in 0..RETREATS {
            let trial = clamp(&point + &step);
            let (moved, (reached, slope)) = (&trial - &point, evaluate(&trial)?);
            let (promise, rise) = (gradient.dot(&moved), reached - value);
            evaluations += 1;
            if rise > 0.0 && rise >= SUFFICIENT_RISE * promise {
                history.push_front((moved, &gradient - &slope));
                history.truncate(MEMORY);
                (point, value, gradient) = (trial, reached, slope);
                break;
            }
            if evaluations >= stop.evaluations || (0.0..stop.rise).contains(&promise) {
                break;
            }
            // The top of the parabola through what was seen.
            let top = promise / (2.0 * (promise - rise));
            step *= if top.is_nan() { 0.1 } else { top.clamp(0.1, 0.5) };
        }
        if value == before {
            history.clear();
        }
        stalls = if value - before > stop.rise { 0 } else { stalls + 1 };
    }
    Ok(Maximum { point: point.data.into(), value, converged: evaluations < stop.evaluations })
}

/// The two-loop recursion within the `free` parameters, over steps and the fall of the gradient along each.
fn direction(
    gradient: &Vector,
    free: &Vector,
    shape: Option<&DMatrix<f64>>,
    history: &VecDeque<(Vector, Vector)>,
) -> Vector {
    let pairs = history.iter().map(|(moved, fall)| (moved.component_mul(free), fall.component_mul(free)));
    let pairs: Vec<_> = pairs.filter(|(moved, fall)| moved.dot(fall) > 1e-10 * moved.norm() * fall.norm()).collect();
    let (mut step, mut shares) = (gradient.component_mul(free), Vec::new());
    for (moved, fall) in &pairs {
        let share = moved.dot(&step) / moved.dot(fall);
        step.axpy(-share, fall, 1.0);
        shares.push(share);
    }
    let shaped = |vector: &Vector| shape.map_or_else(|| vector.clone(), |shape| (shape * vector).component_mul(free));
    step = shaped(&step);
    step *= pairs.first().map_or(1.0 / step.amax().max(1.0), |(moved, fall)| moved.dot(fall) / fall.dot(&shaped(fall)));
    for ((moved, fall), share) in pairs.iter().zip(shares).rev() {
        step.axpy(share - fall.dot(&step) / moved.dot(fall), moved, 1.0);
    }
    step
}
