//! A number for every scan at every point.

use std::ops::Range;

use rayon::prelude::*;

/// Stored point by point, since nearly every step compares the scans at one point. NaN marks a cell left out.
#[derive(Clone, Debug)]
pub struct Table {
    scans: usize,
    cells: Vec<f64>,
}

impl Table {
    /// `fill` gets each point, and its cells, which start out as NaN.
    pub fn build(scans: usize, points: usize, fill: impl Fn(usize, &mut [f64]) + Sync) -> Self {
        let mut cells = vec![f64::NAN; scans * points];
        cells.par_chunks_mut(scans).enumerate().for_each(|(point, cells)| fill(point, cells));
        Self { scans, cells }
    }

    /// `cell` takes a scan and a point.
    pub fn from_fn(scans: usize, points: usize, cell: impl Fn(usize, usize) -> f64 + Sync) -> Self {
        Self::build(scans, points, |point, cells| {
            cells.iter_mut().enumerate().for_each(|(scan, slot)| *slot = cell(scan, point));
        })
    }

    pub fn scans(&self) -> usize {
        self.scans
    }

    pub fn points(&self) -> usize {
        self.cells.len() / self.scans
    }

    pub fn at(&self, point: usize) -> &[f64] {
        &self.cells[point * self.scans..][..self.scans]
    }

    /// The scans that are not left out at a point, and their cells.
    pub fn present(&self, point: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.at(point).iter().copied().enumerate().filter(|(_, cell)| !cell.is_nan())
    }

    pub fn varies(&self, point: usize) -> bool {
        let cells = self.present(point).map(|(_, cell)| cell);
        cells.clone().zip(cells.skip(1)).any(|(a, b)| a != b)
    }

    pub fn of(&self, scan: usize) -> impl Iterator<Item = f64> {
        self.cells.iter().copied().skip(scan).step_by(self.scans)
    }

    pub fn cells(&self) -> &[f64] {
        &self.cells
    }

    pub fn leave_out(&mut self, scan: usize, point: usize) {
        self.cells[point * self.scans + scan] = f64::NAN;
    }

    pub fn each_point<T: Send>(&self, read: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
        (0..self.points()).into_par_iter().map(read).collect()
    }

    /// Each scan's sum over some points.
    pub fn sums(&self, points: Range<usize>) -> Vec<f64> {
        let mut sums = vec![0.0; self.scans];
        for point in points {
            for (sum, cell) in sums.iter_mut().zip(self.at(point)) {
                *sum += if cell.is_nan() { 0.0 } else { *cell };
            }
        }
        sums
    }

    /// Each scan's sums over `blocks` runs of points, as equal in length as can be.
    pub fn block_sums(&self, blocks: usize) -> Self {
        let edge = |block: usize| block * self.points() / blocks;
        Self::build(self.scans, blocks, |block, sums| sums.copy_from_slice(&self.sums(edge(block)..edge(block + 1))))
    }

    /// The points that tell the scans apart, each less its mean.
    pub fn contrasts(&self) -> Self {
        let kept: Vec<usize> = (0..self.points()).filter(|&point| self.varies(point)).collect();
        Self::build(self.scans, kept.len(), |point, cells| {
            let centre = mean(self.at(kept[point]).iter().copied());
            self.present(kept[point]).for_each(|(scan, cell)| cells[scan] = cell - centre);
        })
    }

    /// Half the mean square difference between cells `lag` points apart in one scan.
    pub fn semivariance(&self, lag: usize) -> f64 {
        let later = self.cells.iter().skip(lag * self.scans);
        mean(self.cells.iter().zip(later).map(|(a, b)| (a - b).powi(2))) / 2.0
    }

    /// The correlation of neighbouring points, for cells whose mean is 0.
    pub fn lag1(&self) -> f64 {
        let products = self.cells.iter().zip(self.cells.iter().skip(self.scans)).map(|(a, b)| a * b);
        mean(products) / self.mean_square()
    }

    pub fn mean_square(&self) -> f64 {
        mean(self.cells.iter().map(|cell| cell * cell))
    }
}

/// The mean of the values that are not NaN.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let present = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) = present.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}
