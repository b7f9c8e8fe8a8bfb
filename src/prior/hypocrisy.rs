//! The prior exp(−H) of Hogg, Mullen and Levin on a length scale ℓ(x). To claim that the signal is smooth over ℓ,
//! while ℓ itself changes within that distance, is hypocrisy.
//!
//! H = ∬ ρ dx′ dx over the scan, with
//!
//! ```text
//! D = |x′ − x| / ℓ(x)     V(D) = A D + exp(n D² / 2) − 1     ρ = (V(1) / V(D))² (ℓ(x′) / ℓ(x) − 1)² / 2τ²
//! ```
//!
//! Everything here is τ²H, for an ℓ whose logarithm is linear between knots that span the scan exactly.

use crate::linalg::simd::{exp, zip_map};

/// The four-point Gauss rule on [0, 1].
const GAUSS: [(f64, f64); 4] = [
    (0.069_431_844_202_973_71, 0.173_927_422_568_726_93),
    (0.330_009_478_207_571_87, 0.326_072_577_431_273_07),
    (0.669_990_521_792_428_1, 0.326_072_577_431_273_07),
    (0.930_568_155_797_026_3, 0.173_927_422_568_726_93),
];
/// ρ is dropped where n D² passes this, and has fallen by e⁻¹⁶.
const REACH: f64 = 16.0;

/// How closely the integral is taken.
#[derive(Clone, Copy)]
struct Fineness {
    /// The most values of x between two knots. Short intervals take fewer.
    outer: usize,
    /// Gauss rules on each side of x.
    panels: usize,
}

/// Good to a few percent, which moves a fit no more than that change in τ² would.
const FITTING: Fineness = Fineness { outer: 4, panels: 2 };
const REPORTING: Fineness = Fineness { outer: 64, panels: 8 };

/// The shape of V.
#[derive(Clone, Copy, Debug)]
pub struct Hypocrisy {
    /// A, above 0.
    pub slope: f64,
    /// n, above 0.
    pub exponent: f64,
}

/// A position, as the knot before it and the share of the way to the next.
#[derive(Clone, Copy)]
pub struct Place {
    knot: usize,
    share: f64,
}

impl Place {
    pub fn find(knots: &[f64], x: f64) -> Self {
        let knot = knots.partition_point(|&knot| knot <= x).clamp(1, knots.len() - 1) - 1;
        Self { knot, share: (x - knots[knot]) / (knots[knot + 1] - knots[knot]) }
    }

    pub fn read(self, values: &[f64]) -> f64 {
        values[self.knot] + self.share * (values[self.knot + 1] - values[self.knot])
    }

    /// The adjoint of `read`.
    pub fn add(self, values: &mut [f64], amount: f64) {
        values[self.knot] += (1.0 - self.share) * amount;
        values[self.knot + 1] += self.share * amount;
    }
}

impl Hypocrisy {
    /// τ²H.
    pub fn total(self, knots: &[f64], log_length: &[f64]) -> f64 {
        let part = |interval: usize| Rule::lay(self, knots, log_length, interval..interval + 1, REPORTING);
        (0..knots.len() - 1).map(|interval| part(interval).value(log_length)).sum()
    }

    /// A rule laid for this ℓ. It stays smooth, and nearly right, while ℓ moves by a factor of two.
    pub fn rule(self, knots: &[f64], log_length: &[f64]) -> Rule {
        Rule::lay(self, knots, log_length, 0..knots.len() - 1, FITTING)
    }

    /// For each interval between knots, the k for which it adds about ½ k (Δ ln ℓ)² to τ²H.
    pub fn stiffness(self, knots: &[f64], log_length: &[f64]) -> Vec<f64> {
        let moment = |power: i32| {
            let term = |(d, weight): (f64, f64)| 2.0 * weight * (self.v(1.0) / self.v(d)).powi(2) * d.powi(power);
            self.distances(f64::INFINITY, REPORTING.panels).map(term).sum::<f64>()
        };
        // Where ln ℓ is straight, τ²H = ½ m₂ ∫ ℓ³ (ln ℓ)′² dx. A kink within the reach of ρ lowers that.
        let (second, reach) = (moment(2), moment(3) / moment(2));
        let interval = |(x, logs): (&[f64], &[f64])| {
            let length = logs[0].midpoint(logs[1]).exp();
            second * length.powi(3) / (x[1] - x[0] + reach * length)
        };
        knots.windows(2).zip(log_length.windows(2)).map(interval).collect()
    }

    fn v(self, d: f64) -> f64 {
        self.slope * d + (self.exponent * d * d / 2.0).exp_m1()
    }

    /// Nodes and weights for ∫ dD up to `room`. They crowd toward 0, where a small slope makes ρ peak.
    fn distances(self, room: f64, panels: usize) -> impl Iterator<Item = (f64, f64)> {
        let knee = 2.0 * self.slope / self.exponent;
        let far = ((REACH + 2.0 * self.slope.ln_1p()) / self.exponent).sqrt().min(room);
        let width = (far / knee).ln_1p() / panels as f64;
        (0..panels).flat_map(|panel| GAUSS.map(|(t, weight)| (panel as f64 + t, weight))).map(move |(t, weight)| {
            let d = knee * (t * width).exp_m1();
            (d, weight * width * (d + knee))
        })
    }
}

/// Fixed pairs (x, x′) and their weights.
pub struct Rule {
    shape: Hypocrisy,
    /// Each x. An equal run of the pairs belongs to each.
    here: Vec<Place>,
    there: Vec<Place>,
    distance: Vec<f64>,
    /// With V(1)² in it.
    weight: Vec<f64>,
}

impl Rule {
    fn lay(shape: Hypocrisy, knots: &[f64], logs: &[f64], intervals: std::ops::Range<usize>, fine: Fineness) -> Self {
        let mut rule = Self { shape, here: Vec::new(), there: Vec::new(), distance: Vec::new(), weight: Vec::new() };
        let unit = shape.v(1.0).powi(2);
        for knot in intervals {
            let width = knots[knot + 1] - knots[knot];
            let count = ((8.0 * width * (-logs[knot].min(logs[knot + 1])).exp()) as usize).clamp(4, fine.outer);
            for step in 0..count {
                let here = Place { knot, share: (step as f64 + 0.5) / count as f64 };
                let (x, length) = (here.read(knots), here.read(logs).exp());
                rule.here.push(here);
                for room in [knots[0] - x, knots[knots.len() - 1] - x] {
                    for (d, weight) in shape.distances(room.abs() / length, fine.panels) {
                        rule.there.push(Place::find(knots, x + (d * length).copysign(room)));
                        rule.distance.push(d * length);
                        rule.weight.push(unit * weight * length * width / count as f64);
                    }
                }
            }
        }
        rule
    }

    /// τ²H.
    pub fn value(&self, log_length: &[f64]) -> f64 {
        self.terms(log_length).map(|term| term.value).sum()
    }

    /// τ²H, and its gradient in ln ℓ at the knots.
    pub fn value_and_gradient(&self, log_length: &[f64]) -> (f64, Vec<f64>) {
        let (mut total, mut gradient) = (0.0, vec![0.0; log_length.len()]);
        let (mut terms, each) = (self.terms(log_length), self.there.len() / self.here.len());
        for (here, others) in self.here.iter().zip(self.there.chunks(each)) {
            let mut by_here = 0.0;
            for (there, term) in others.iter().zip(&mut terms) {
                total += term.value;
                by_here += term.by_here;
                there.add(&mut gradient, term.by_there);
            }
            here.add(&mut gradient, by_here);
        }
        (total, gradient)
    }

    fn terms(&self, logs: &[f64]) -> impl Iterator<Item = Term> {
        let Hypocrisy { slope, exponent } = self.shape;
        let (mut d, mut change) = (self.distance.clone(), Vec::with_capacity(self.there.len()));
        let each = self.there.len() / self.here.len();
        for ((here, others), d) in self.here.iter().zip(self.there.chunks(each)).zip(d.chunks_mut(each)) {
            let own = here.read(logs);
            let inverse = (-own).exp();
            d.iter_mut().for_each(|d| *d *= inverse);
            change.extend(others.iter().map(|there| there.read(logs) - own));
        }
        let ratio = zip_map(
            [&change],
            #[inline(always)]
            |[change]| exp(change),
        );
        let bell = zip_map(
            [&d],
            #[inline(always)]
            |[d]| exp((exponent * d * d / 2.0).min(100.0)),
        );
        (0..d.len()).map(move |pair| {
            let (d, ratio, bell) = (d[pair], ratio[pair], bell[pair]);
            let inverse = 1.0 / (slope * d + (bell - 1.0));
            let pull = self.weight[pair] * inverse * inverse * (ratio - 1.0);
            // A longer ℓ(x) lowers both the ratio and D.
            let by_distance = (ratio - 1.0) * d * (slope + exponent * d * bell) * inverse;
            Term { value: pull * (ratio - 1.0) / 2.0, by_there: pull * ratio, by_here: pull * (by_distance - ratio) }
        })
    }
}

/// One pair's part of τ²H, and its derivatives in ln ℓ(x) and ln ℓ(x′).
struct Term {
    value: f64,
    by_here: f64,
    by_there: f64,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::sequence::interpolate_at;

    const KNOTS: [f64; 7] = [0.0, 0.5, 1.2, 1.8, 3.0, 4.1, 5.0];
    const LOGS: [f64; 7] = [-1.4, -1.2, -1.3, -0.8, -0.5, -0.7, -0.4];
    const PAPERS: Hypocrisy = Hypocrisy { slope: 1.0, exponent: 2.0 };

    #[test]
    fn the_total_is_the_double_integral() {
        let (count, length) = (1500, |x| interpolate_at(&KNOTS, &LOGS, x).exp());
        let step = 5.0 / f64::from(count);
        let grid = |shift: f64| (0..count).map(move |i| (f64::from(i) + shift) * step).map(move |x| (x, length(x)));
        for shape in [PAPERS, Hypocrisy { slope: 0.3, exponent: 4.0 }, Hypocrisy { slope: 20.0, exponent: 0.5 }] {
            let density = |(x, own): (f64, f64), (other, theirs): (f64, f64)| {
                (shape.v(1.0) / shape.v((other - x).abs() / own) * (theirs / own - 1.0)).powi(2) / 2.0
            };
            let sum: f64 = grid(0.5).flat_map(|here| grid(0.75).map(move |there| density(here, there))).sum();
            let expected = sum * step * step;
            assert!((shape.total(&KNOTS, &LOGS) / expected - 1.0).abs() < 0.005, "{shape:?}");
            assert!((shape.rule(&KNOTS, &LOGS).value(&LOGS) / expected - 1.0).abs() < 0.05, "{shape:?}");
        }
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let rule = PAPERS.rule(&KNOTS, &[-1.0; 7]);
        for (knot, slope) in rule.value_and_gradient(&LOGS).1.into_iter().enumerate() {
            let moved = |by: f64| rule.value(&std::array::from_fn::<_, 7, _>(|k| LOGS[k] + by * f64::from(k == knot)));
            assert!(((moved(1e-5) - moved(-1e-5)) / 2e-5 - slope).abs() < 1e-7);
        }
    }

    #[test]
    fn the_stiffness_gives_a_slow_change_its_cost() {
        let (knots, logs) = ([0.0, 100.0], [0.0, 0.02]);
        let estimate = PAPERS.stiffness(&knots, &logs)[0] * 0.02 * 0.02 / 2.0;
        assert!((estimate / PAPERS.total(&knots, &logs) - 1.0).abs() < 0.02);
    }
}
