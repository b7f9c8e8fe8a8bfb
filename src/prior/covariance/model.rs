//! Data as a sum of zero-mean Gaussian fields and noise.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Profile, Sensitivity, Shape, Sites, Term};
use crate::prior::Reading;

#[derive(Clone, Debug)]
pub struct Model {
    /// Where the data are, by rising x.
    pub sites: Sites,
    /// The data less their prior mean.
    pub residual: Arc<[f64]>,
    pub components: Vec<Component>,
    pub noise: Component,
}

#[derive(Clone, Debug)]
pub struct Component {
    pub terms: Vec<Term>,
    /// Without one, it lives on the scan's x.
    pub grid: Option<Grid>,
}

/// A component's own points, 0 ... size − 1, and where they fall on the scan.
#[derive(Clone, Debug)]
pub struct Grid {
    pub size: usize,
    pub placements: Arc<[Placement]>,
}

/// Adds weight × component to the rows from `offset` on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Placement {
    /// The row, from 0, on which the component's first point falls. What falls outside the scan is not seen.
    pub offset: i64,
    #[serde(default = "one")]
    pub weight: f64,
}

fn one() -> f64 {
    1.0
}

/// A sparse matrix: for each output, the inputs that it sums and their weights.
pub struct Response(pub Vec<Vec<(usize, f64)>>);

impl Response {
    /// Adds the outputs from `first` on to `sums`.
    pub fn add(&self, inputs: &[f64], first: usize, sums: &mut [f64]) {
        for (sum, taps) in sums.iter_mut().zip(&self.0[first..]) {
            *sum += taps.iter().map(|&(input, weight)| weight * inputs[input]).sum::<f64>();
        }
    }

    pub fn transposed(&self, inputs: usize) -> Self {
        let mut transposed = vec![Vec::new(); inputs];
        for (output, taps) in self.0.iter().enumerate() {
            taps.iter().for_each(|&(input, weight)| transposed[input].push((output, weight)));
        }
        Self(transposed)
    }
}

impl Component {
    pub fn on_scan(terms: Vec<Term>) -> Self {
        Self { terms, grid: None }
    }

    /// Where it must be known, to be known at these sites of the scan.
    pub fn own_sites(&self, sites: &Sites) -> Sites {
        self.grid.as_ref().map_or_else(|| sites.clone(), |grid| Sites::grid(grid.size))
    }

    /// The map from its own grid, if it has one, to these sites of the scan.
    pub fn response(&self, sites: &Sites) -> Option<Response> {
        let Grid { size, placements } = self.grid.as_ref()?;
        let taps = |&row: &usize| {
            let tap = |&Placement { offset, weight }| {
                let point = usize::try_from((row as i64).checked_sub(offset)?).ok()?;
                (point < *size).then_some((point, weight))
            };
            placements.iter().filter_map(tap).collect()
        };
        Some(Response(sites.rows.iter().map(taps).collect()))
    }

    /// The map from its own sites to these of the scan, which on the scan's x are those at `places`.
    pub fn map_to<'a>(&self, sites: &Sites, places: &'a [usize]) -> Map<'a> {
        self.response(sites).map_or(Map::Picked(places), Map::Placed)
    }
}

/// A linear map from a component's values.
pub enum Map<'a> {
    Same,
    Picked(&'a [usize]),
    Placed(Response),
}

impl Map<'_> {
    pub fn add(&self, values: &[f64], sums: &mut [f64]) {
        match self {
            Self::Same => sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value),
            Self::Picked(places) => sums.iter_mut().zip(*places).for_each(|(sum, &place)| *sum += values[place]),
            Self::Placed(response) => response.add(values, 0, sums),
        }
    }
}

/// What a posterior is of.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// One component, on its own grid if it has one. None is the sum of all, as the scan sees it.
    pub component: Option<usize>,
    pub reading: Reading,
}

impl Target {
    pub fn holds(self, component: usize) -> bool {
        self.component.is_none_or(|own| own == component)
    }

    /// How many values it has, in a report at `sites`.
    pub fn count(self, model: &Model, sites: &Sites) -> usize {
        let grid = self.component.and_then(|index| model.components[index].grid.as_ref());
        grid.map_or(sites.count(), |grid| grid.size)
    }
}

impl Model {
    /// One Gibbs field, seen at rising x through independent noise.
    pub fn gibbs(x: &[f64], residual: Vec<f64>, variance: &[f64], amplitude: Profile, length_scale: Profile) -> Self {
        Self {
            sites: Sites::in_order(x),
            residual: residual.into(),
            components: vec![Component::on_scan(vec![Term::gibbs(amplitude, length_scale)])],
            noise: Component::on_scan(vec![Term::white(variance.iter().map(|variance| variance.sqrt()))]),
        }
    }

    /// The components, and then the noise.
    pub fn parts(&self) -> impl Iterator<Item = &Component> {
        self.components.iter().chain([&self.noise])
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.parts().flat_map(|part| &part.terms)
    }

    /// The noise's variance in each datum.
    pub fn noise_variance(&self) -> Vec<f64> {
        self.variance_of(self.noise.terms.iter())
    }

    /// The part of it that is independent from row to row.
    pub fn noise_floor(&self) -> Vec<f64> {
        self.variance_of(self.noise.terms.iter().filter(|term| matches!(term.shape, Shape::White)))
    }

    /// The prior variance in each datum of the components that live on the scan's x.
    pub fn signal_variance(&self) -> Vec<f64> {
        self.variance_of(self.components.iter().filter(|part| part.grid.is_none()).flat_map(|part| &part.terms))
    }

    fn variance_of<'a>(&self, terms: impl Iterator<Item = &'a Term>) -> Vec<f64> {
        let mut variance = vec![0.0; self.sites.count()];
        for term in terms {
            for ((sum, envelope), &row) in variance.iter_mut().zip(term.envelope(&self.sites)).zip(&*self.sites.rows) {
                *sum += envelope * envelope * term.shape.variance(row);
            }
        }
        variance
    }

    /// The model with these values of its free parameters.
    pub fn with(&self, values: &[f64]) -> Self {
        let mut model = self.clone();
        let parts = model.components.iter_mut().chain([&mut model.noise]);
        parts.flat_map(|part| &mut part.terms).for_each(|term| term.set(values));
        model
    }

    /// The model of some of the data.
    pub fn pick(&self, indices: &[usize]) -> Self {
        let residual = indices.iter().map(|&index| self.residual[index]).collect();
        Self { sites: self.sites.pick(indices), residual, ..self.clone() }
    }

    /// The gradient of ln evidence in the logs of `count` free parameters, from a sensitivity for each term.
    pub fn gradient(&self, sensitivities: &[Sensitivity], count: usize) -> Vec<f64> {
        let (mut gradient, mut sensitivities) = (vec![0.0; count], sensitivities.iter());
        for part in self.parts() {
            let sites = part.own_sites(&self.sites);
            for (term, sensitivity) in part.terms.iter().zip(&mut sensitivities) {
                term.add_gradient(&sites, sensitivity, &mut gradient);
            }
        }
        gradient
    }
}
