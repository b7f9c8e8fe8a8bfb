//! Whether Markov chains have mixed, after Gelman et al., Bayesian Data Analysis, chapter 11.

use serde::Serialize;
use utoipa::ToSchema;

/// How well the chains have explored ln τ².
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Mixing {
    /// Split R̂, which is 1 once the chains agree.
    pub r_hat: f64,
    /// How many independent draws the chains are worth.
    pub effective_samples: f64,
}

impl Mixing {
    /// The chains are equally long.
    pub fn new(chains: &[Vec<f64>]) -> Self {
        let length = chains[0].len() / 2;
        let halves: Vec<&[f64]> = chains.iter().flat_map(|chain| chain.chunks_exact(length)).collect();
        let (count, n) = (halves.len() as f64, length as f64);
        let means: Vec<f64> = halves.iter().map(|half| half.iter().sum::<f64>() / n).collect();
        let grand = means.iter().sum::<f64>() / count;
        let between = means.iter().map(|mean| (mean - grand).powi(2)).sum::<f64>() / (count - 1.0);
        let squares = |(half, mean): (&&[f64], &f64)| half.iter().map(|draw| (draw - mean).powi(2)).sum::<f64>();
        let within = (halves.iter().zip(&means).map(squares).sum::<f64>() / count / (n - 1.0)).max(1e-30);
        let pooled = within * (n - 1.0) / n + between;

        let correlation = |lag: usize| {
            let steps = halves.iter().flat_map(|half| half.iter().zip(&half[lag..]).map(|(a, b)| (a - b).powi(2)));
            1.0 - steps.sum::<f64>() / (count * (length - lag) as f64) / (2.0 * pooled)
        };
        // Geyer's initial positive sequence: past the first pair that sums to less than 0, the rest is noise.
        let pairs = (0..length / 2).map(|pair| correlation(2 * pair) + correlation(2 * pair + 1));
        let time = 2.0 * pairs.take_while(|&pair| pair > 0.0).sum::<f64>() - 1.0;
        Self { r_hat: (pooled / within).sqrt(), effective_samples: count * n / time.max(1.0) }
    }

    /// Whether the median and the band can be relied on.
    pub fn converged(self) -> bool {
        self.r_hat <= 1.05 && self.effective_samples >= 100.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random;

    fn autoregression(index: u64, memory: f64, mean: f64) -> Vec<f64> {
        let next = |last: &mut f64, normal: f64| {
            *last = memory * *last + normal;
            Some(mean + *last)
        };
        random::normals(&mut random::stream(1, index), 4000).into_iter().scan(0.0, next).collect()
    }

    #[test]
    fn an_autoregression_is_worth_its_known_share_of_draws() {
        let mixing = Mixing::new(&[0, 1, 2, 3].map(|index| autoregression(index, 0.8, 0.0)));
        let expected = 16_000.0 * (1.0 - 0.8) / (1.0 + 0.8);
        assert!(mixing.converged() && (mixing.effective_samples / expected - 1.0).abs() < 0.2, "{mixing:?}");
    }

    #[test]
    fn a_chain_that_is_elsewhere_is_noticed() {
        let mixing = Mixing::new(&[0, 1, 2, 3].map(|index| autoregression(index, 0.0, f64::from(index == 3))));
        assert!(mixing.r_hat > 1.05 && !mixing.converged(), "{mixing:?}");
    }
}
