//! The map between the caller's rows and the points at which a posterior is evaluated.

use crate::linalg::order::rising_rows;
use crate::numbers::Numbers;

/// The caller's positions, in any order, with repeats and missing values.
#[derive(Clone, Debug)]
pub struct Positions {
    x: Vec<f64>,
    /// Absent when the rows are already the points.
    sorted: Option<Sorted>,
}

#[derive(Clone, Debug)]
struct Sorted {
    points: Vec<f64>,
    point_of_row: Vec<Option<u32>>,
}

impl Positions {
    /// The points are the distinct finite positions, rising.
    pub fn new(x: Vec<f64>) -> Self {
        Self::sorted(x, true)
    }

    /// The same, but rows at one position stay separate points, in their own order.
    pub fn unmerged(x: Vec<f64>) -> Self {
        Self::sorted(x, false)
    }

    fn sorted(x: Vec<f64>, merge: bool) -> Self {
        if x.is_sorted_by(|a, b| a < b) && x.iter().all(|x| x.is_finite()) {
            return Self { x, sorted: None };
        }
        let (mut points, mut point_of_row) = (Vec::new(), vec![None; x.len()]);
        for row in rising_rows(&x) {
            if !merge || points.last() != Some(&x[row]) {
                points.push(x[row]);
            }
            point_of_row[row] = Some(points.len() as u32 - 1);
        }
        Self { x, sorted: Some(Sorted { points, point_of_row }) }
    }

    /// The caller's positions.
    pub fn rows(&self) -> &[f64] {
        &self.x
    }

    /// Where to evaluate.
    pub fn points(&self) -> &[f64] {
        self.sorted.as_ref().map_or(&self.x, |sorted| &sorted.points)
    }

    /// None if the row's position is missing.
    pub fn point_of(&self, row: usize) -> Option<usize> {
        match &self.sorted {
            None => Some(row),
            Some(sorted) => sorted.point_of_row[row].map(|point| point as usize),
        }
    }

    /// Turns a value for each point into a value for each row.
    pub fn to_rows(&self, values: Vec<f64>) -> Numbers {
        match self.sorted {
            None => values.into(),
            Some(_) => {
                (0..self.x.len()).map(|row| self.point_of(row).map_or(f64::NAN, |point| values[point])).collect()
            }
        }
    }
}
