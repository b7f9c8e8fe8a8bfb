//! A peak, an edge or an integral, read off a curve in one way.

use super::edge::{self, EdgeGauge};
use super::peak::{self, PeakGauge, Shown};
use super::window::{Window, integral};

/// A value for each of a feature's estimates, in the order of their names. NaN where there is none.
pub type Readings = [f64; 6];

/// The sd of the allowance for sag, as a share of it. It leaves the curve's own integral inside a 95% interval.
const SAG_ERROR: f64 = 0.6;

pub enum Gauge {
    Peak(PeakGauge),
    Edge(EdgeGauge),
    Integral,
}

fn padded<const N: usize>(values: [f64; N]) -> Readings {
    std::array::from_fn(|index| values.get(index).copied().unwrap_or(f64::NAN))
}

impl Gauge {
    pub fn read(&self, x: &[f64], curve: &[f64]) -> Readings {
        match self {
            Self::Peak(gauge) => gauge.read(x, curve),
            Self::Edge(gauge) => padded(gauge.read(x, curve)),
            Self::Integral => padded([integral(x, 0..x.len(), |point| curve[point])]),
        }
    }

    /// What each reading of the mean curve lacks, because the curve sags between rows.
    pub fn sag(&self, window: &Window) -> Readings {
        match self {
            Self::Peak(gauge) => [0.0, 0.0, 0.0, 0.0, 0.0, window.sag(&gauge.span)],
            Self::Edge(_) => [0.0; 6],
            Self::Integral => padded([window.sag(&(0..window.x.len()))]),
        }
    }

    /// The sd that the draws do not show, with that of the `sag`.
    pub fn systematic(&self, window: &Window, sag: &Readings) -> Readings {
        let own = match self {
            Self::Peak(gauge) => gauge.systematic(window),
            Self::Edge(gauge) => padded(gauge.systematic(window)),
            Self::Integral => [0.0; 6],
        };
        std::array::from_fn(|index| own[index].hypot(SAG_ERROR * sag[index]))
    }

    pub fn widening(&self) -> Readings {
        match self {
            Self::Peak(_) => peak::WIDENING,
            Self::Edge(_) => padded(edge::WIDENING),
            Self::Integral => [1.0; 6],
        }
    }

    /// The draws' spread, raised where they are known to understate it.
    pub fn raised(&self, window: &Window, spread: &Readings) -> Readings {
        let Self::Peak(gauge) = self else { return *spread };
        let least = gauge.least_spread(window);
        std::array::from_fn(|index| if spread[index] < least[index] { least[index] } else { spread[index] })
    }

    pub fn is_cut_off(&self) -> bool {
        match self {
            Self::Peak(gauge) => gauge.shown != Shown::Whole,
            Self::Edge(gauge) => !gauge.whole,
            Self::Integral => false,
        }
    }
}
