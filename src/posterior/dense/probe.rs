//! A sum of components read at some sites, and the prior covariance between two such readings.

use std::ops::Range;

use nalgebra::DMatrix;

use crate::error::Result;
use crate::linalg::dense::by_columns;
use crate::prior::Reading;
use crate::prior::covariance::{Component, Kernel, Model, Response, Sites, Target};
use crate::progress::Progress;

pub struct Probe {
    pub count: usize,
    /// For each of the model's parts that is in the sum.
    pub parts: Vec<Option<Part>>,
}

pub struct Part {
    /// One for each term.
    pub kernels: Vec<Kernel>,
    /// How many sites they have.
    pub size: usize,
    /// From those sites to the probe's, if they differ.
    pub response: Option<Response>,
}

impl Part {
    fn new(component: &Component, sites: &Sites, reading: Reading, placed: bool) -> Self {
        let own = component.own_sites(sites);
        Self {
            kernels: component.terms.iter().map(|term| Kernel::new(term, &own, reading)).collect(),
            size: own.count(),
            response: placed.then(|| component.response(sites)).flatten(),
        }
    }

    /// Adds the covariance of this part's outputs, from `first` on, with one output of `other`.
    fn add_column(&self, first: usize, other: &Self, output: usize, column: &mut [f64]) {
        let alone = [(output, 1.0)];
        let taps = other.response.as_ref().map_or(&alone[..], |response| &response.0[output]);
        let add = |first: usize, column: &mut [f64]| {
            for (kernel, theirs) in self.kernels.iter().zip(&other.kernels) {
                taps.iter().for_each(|&(site, weight)| kernel.add_column(first, theirs, site, weight, column));
            }
        };
        match &self.response {
            None => add(first, column),
            Some(_) if taps.is_empty() => {}
            Some(response) => {
                let mut on_grid = vec![0.0; self.size];
                add(0, &mut on_grid);
                response.add(&on_grid, first, column);
            }
        }
    }
}

impl Probe {
    /// The data, noise and all.
    pub fn data(model: &Model, sites: &Sites) -> Self {
        let parts = model.parts().map(|part| Some(Part::new(part, sites, Reading::Value, true)));
        Self { count: sites.count(), parts: parts.collect() }
    }

    pub fn target(model: &Model, sites: &Sites, target: Target) -> Self {
        let part = |(index, component)| {
            target.holds(index).then(|| Part::new(component, sites, target.reading, target.component.is_none()))
        };
        Self { count: target.count(model, sites), parts: model.components.iter().enumerate().map(part).collect() }
    }

    fn add_column(&self, first: usize, other: &Self, output: usize, column: &mut [f64]) {
        for pair in self.parts.iter().zip(&other.parts) {
            if let (Some(own), Some(theirs)) = pair {
                own.add_column(first, theirs, output, column);
            }
        }
    }

    /// The lower triangle of its covariance.
    pub fn covariance(&self, progress: &Progress) -> Result<DMatrix<f64>> {
        by_columns(self.count, self.count, progress, |j, column| self.add_column(j, self, j, &mut column[j..]))
    }

    /// Its covariance with some outputs of `other`, a column for each.
    pub fn cross(&self, other: &Self, outputs: &[usize], progress: &Progress) -> Result<DMatrix<f64>> {
        by_columns(self.count, outputs.len(), progress, |j, column| self.add_column(0, other, outputs[j], column))
    }

    pub fn variance(&self, output: usize) -> f64 {
        let mut variance = [0.0];
        self.add_column(output, self, output, &mut variance);
        variance[0]
    }

    pub fn outputs(&self) -> Range<usize> {
        0..self.count
    }
}
