//! Small statistics of weighted values, and ways to draw from them.

use super::rng::{DEFAULT_SEED, Rng};

/// A value, and its weight.
pub(crate) type Weighted = (f64, f64);

/// The value that `share` of `values` lie below. There is at least one value.
pub(crate) fn quantile(values: &[f64], share: f64) -> f64 {
    let rank = ((values.len() as f64 * share) as usize).min(values.len() - 1);
    let mut values = values.to_vec();
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The least value that `share` of the weight lies at or below, or infinity if there is none.
pub(crate) fn weighted_quantile(mut values: Vec<Weighted>, share: f64) -> f64 {
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    quantile_in_order(values.iter(), share).unwrap_or(f64::INFINITY)
}

/// The value at which `values`, in the order given, reach `share` of their weight.
pub(crate) fn quantile_in_order<'a>(
    values: impl Iterator<Item = &'a Weighted> + Clone,
    share: f64,
) -> Option<f64> {
    let mut left = share * values.clone().map(|(_, weight)| weight).sum::<f64>();
    let reached = values.clone().find(|(_, weight)| {
        left -= weight;
        left <= 0.0
    });
    reached.or_else(|| values.last()).map(|&(value, _)| value)
}

/// The total weight, the mean and the variance of some values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    pub weight: f64,
    pub mean: f64,
    pub variance: f64,
}

impl Spread {
    pub(crate) fn of(values: impl Iterator<Item = Weighted> + Clone) -> Self {
        let weight: f64 = values.clone().map(|(_, weight)| weight).sum();
        let mean = values.clone().map(|(x, w)| w * x).sum::<f64>() / weight;
        let scatter: f64 = values.map(|(x, w)| w * (x - mean).powi(2)).sum();
        Self {
            weight,
            mean,
            variance: scatter / weight,
        }
    }
}

/// Kish's effective sample size: how many rows of equal weight would say as much.
pub(crate) fn effective_size(weights: impl IntoIterator<Item = f64>) -> f64 {
    let add = |(sum, squares), weight: f64| (sum + weight, squares + weight * weight);
    let (sum, squares): (f64, f64) = weights.into_iter().fold((0.0, 0.0), add);
    sum * sum / squares
}

/// All of `0..len`, or one from each of `limit` equal stretches of it. The choice is always the same.
pub(crate) fn stratified_indices(len: usize, limit: usize) -> Vec<usize> {
    let mut rng = Rng::new(DEFAULT_SEED);
    let count = len.min(limit);
    let start = |stratum: usize| (stratum as u64 * len as u64 / count as u64) as usize;
    (0..count)
        .map(|stratum| start(stratum) + rng.index(start(stratum + 1) - start(stratum)))
        .collect()
}

/// Stratified sampling of a sequence: one pick at a random place in each unit of expected picks.
/// That varies less than independent draws do.
#[derive(Debug)]
pub(crate) struct SystematicDraw<'a> {
    rng: &'a mut Rng,
    /// The picks expected of the items so far, and where the next one falls.
    covered: f64,
    next: f64,
}

impl<'a> SystematicDraw<'a> {
    pub(crate) fn new(rng: &'a mut Rng) -> Self {
        Self {
            covered: 0.0,
            next: rng.uniform(),
            rng,
        }
    }

    /// How often the next item is picked. On average that is `expected`.
    pub(crate) fn picks(&mut self, expected: f64) -> usize {
        self.covered += expected;
        let mut picks = 0;
        while self.next < self.covered {
            picks += 1;
            self.next = self.next.floor() + 1.0 + self.rng.uniform();
        }
        picks
    }
}
