//! The equal mixture of several Gaussian posteriors, read as one.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::error::Result;
use crate::posterior::{Link, Posterior, Scatter};
use crate::progress::Progress;

/// Members, each with its centre measured from the mixture's.
struct Ensemble<'a>(Vec<Posterior<'a>>);

/// Its variance is the members' mean one, plus that between their centres.
pub fn mix(mut members: Vec<Posterior<'_>>) -> Posterior<'_> {
    if members.len() == 1 {
        return members.swap_remove(0);
    }
    let mean = |members: &[Posterior], term: fn(&Posterior, usize) -> f64| -> Vec<f64> {
        let at = |point| members.iter().map(|member| term(member, point)).sum::<f64>() / members.len() as f64;
        (0..members[0].centre.len()).map(at).collect()
    };
    let centre = mean(&members, |member, point| member.centre[point]);
    for member in &mut members {
        member.centre.iter_mut().zip(&centre).for_each(|(own, centre)| *own -= centre);
    }
    let variance = mean(&members, |member, point| member.centre[point].powi(2) + member.spread[point].powi(2));
    let spread = variance.into_iter().map(f64::sqrt).collect();
    Posterior { centre, spread, link: Link::Identity, scatter: Box::new(Ensemble(members)) }
}

impl Scatter for Ensemble<'_> {
    /// The members take turns.
    fn draws(&self, seed: u64, draws: Range<u64>, progress: &Progress) -> Result<Vec<Vec<f64>>> {
        let draw = |index: u64| {
            let member = &self.0[index as usize % self.0.len()];
            let mut draw = member.scatter.draws(seed, index..index + 1, progress)?.concat();
            draw.iter_mut().zip(&member.centre).for_each(|(value, offset)| *value += offset);
            Ok(draw)
        };
        draws.into_par_iter().map(draw).collect()
    }

    fn covariance(&self, progress: &Progress) -> Result<DMatrix<f64>> {
        let (points, share) = (self.0[0].centre.len(), (self.0.len() as f64).recip());
        self.0.iter().try_fold(DMatrix::zeros(points, points), |mut sum, member| {
            let offset = DVector::from_column_slice(&member.centre);
            sum.ger(share, &offset, &offset, 1.0);
            Ok(sum + member.scatter.covariance(progress)? * share)
        })
    }
}
