//! Shapes that are the first state of a Markov process of up to three: the value and its derivatives.

use std::f64::consts::TAU;

use nalgebra::{Matrix3, Vector3};

use super::family::falling;
use super::{Family, Shape};

/// d states / dz = drift × states + noise, where z = rate × x. Matrices are zero beyond `states`.
#[derive(Clone, Debug)]
pub struct Markov {
    pub states: usize,
    pub rate: f64,
    pub drift: Matrix3<f64>,
    /// The states' covariance at any one point.
    pub stationary: Matrix3<f64>,
    motion: Motion,
}

#[derive(Clone, Debug)]
enum Motion {
    /// Nothing carries over from one row to the next.
    Forgetting,
    Rotating,
    /// The transition is exp(−z) times the polynomial in z with these coefficients.
    Decaying(Box<[Matrix3<f64>; 3]>),
}

impl Markov {
    pub fn of(shape: &Shape) -> Option<Self> {
        let (family, scale) = match *shape {
            Shape::Stationary { family, scale } => (family, scale.value),
            Shape::White => return Some(Self { motion: Motion::Forgetting, ..Self::of_order(1, f64::INFINITY) }),
            _ => return None,
        };
        match family {
            Family::Matern12 => Some(Self::of_order(1, scale)),
            Family::Matern32 => Some(Self::of_order(2, scale)),
            Family::Matern52 => Some(Self::of_order(3, scale)),
            Family::Cosine => {
                let drift = rows([[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 0.0]]);
                Some(Self { states: 2, rate: TAU / scale, drift, stationary: identity(2), motion: Motion::Rotating })
            }
            _ => None,
        }
    }

    /// The Matérn process with ν = states − ½.
    fn of_order(states: usize, length: f64) -> Self {
        const THIRD: f64 = 1.0 / 3.0;
        let (drift, stationary) = match states {
            1 => (-identity(1), identity(1)),
            2 => (rows([[0.0, 1.0, 0.0], [-1.0, -2.0, 0.0], [0.0, 0.0, 0.0]]), identity(2)),
            _ => (
                rows([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [-1.0, -3.0, -3.0]]),
                rows([[1.0, 0.0, -THIRD], [0.0, THIRD, 0.0], [-THIRD, 0.0, 1.0]]),
            ),
        };
        let nilpotent = drift + identity(states);
        let motion = Motion::Decaying(Box::new([identity(states), nilpotent, nilpotent * nilpotent / 2.0]));
        Self { states, rate: (2.0 * states as f64 - 1.0).sqrt() / length, drift, stationary, motion }
    }

    /// What becomes of the states on the way to site `to`. The first site starts afresh.
    #[inline(always)]
    pub fn transition(&self, x: &[f64], to: usize) -> Matrix3<f64> {
        let z = self.distance(x, to);
        match &self.motion {
            Motion::Rotating if to > 0 => identity(2) * z.cos() + self.drift * z.sin(),
            Motion::Decaying(terms) if to > 0 => (terms[0] + (terms[1] + terms[2] * z) * z) * falling(z),
            _ => Matrix3::zeros(),
        }
    }

    /// The step in z to site `to`.
    #[inline(always)]
    pub fn distance(&self, x: &[f64], to: usize) -> f64 {
        (self.rate * (x[to] - x[to.saturating_sub(1)])).min(1e100)
    }

    /// The states at site `to`, given those at the site before and unit normal numbers.
    pub fn step(&self, x: &[f64], to: usize, before: Vector3<f64>, mut normal: impl FnMut() -> f64) -> Vector3<f64> {
        /// A variance below this is rounding.
        const ROUNDING: f64 = 8.0 * f64::EPSILON;
        let transition = self.transition(x, to);
        let mut fresh = self.stationary - transition * self.stationary * transition.transpose();
        let mut states = transition * before;
        // A Cholesky factor from the highest derivative down, which over a short step is from the largest pivot down.
        for state in (0..self.states).rev() {
            let (pivot, normal) = (fresh[(state, state)], normal());
            if pivot > ROUNDING {
                let column = fresh.column(state) / pivot.sqrt();
                states += column * normal;
                fresh -= column * column.transpose();
            }
        }
        states
    }
}

fn identity(states: usize) -> Matrix3<f64> {
    Matrix3::from_fn(|i, j| f64::from(i == j && i < states))
}

fn rows(rows: [[f64; 3]; 3]) -> Matrix3<f64> {
    Matrix3::from_fn(|i, j| rows[i][j])
}
