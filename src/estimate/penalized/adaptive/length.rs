//! The penalty: how many nats a row it takes to describe the data with a given set of clusters.
//!
//! For equal clusters it is the logarithm of k^(2/d)·Eₖ, times d/2. That is the multiplicative
//! penalty at d = 2, and is least at the true k for ideal balls in every dimension.

use std::collections::BTreeMap;

use crate::lloyd::Fit;

/// A cluster lighter than this says too little about its own variance.
const OWN_VARIANCE: f64 = 5.0;

/// The cost of naming each row's cluster and placing the row in it, up to a constant.
///
/// Each cluster is a round Gaussian with its own share and variance. `weights` count observations,
/// and `rounding` is the squared error that rounding hides in each row.
pub(super) fn row_cost(weights: &[f64], errors: &[f64], dim: usize, rounding: f64) -> f64 {
    let total: f64 = weights.iter().sum();
    let pooled = errors.iter().sum::<f64>() / (total - weights.len() as f64).max(1.0);
    let floor = (1e-6 * pooled).max(f64::MIN_POSITIVE);
    let cost = |(&weight, &error): (&f64, &f64)| {
        let spread = if weight < OWN_VARIANCE {
            2.0 * pooled + error / weight
        } else {
            // As if each row had been left out of its centre.
            error * weight / (weight - 1.0).powi(2)
        };
        let share = weight / total;
        share * (dim as f64 / 2.0 * (spread + rounding).max(floor).ln() - share.ln())
    };
    weights.iter().zip(errors).map(cost).sum()
}

/// The description length at each k tried.
#[derive(Debug)]
pub(super) struct Lengths {
    /// By k: the length less that of one cluster, and the k-means error.
    levels: BTreeMap<usize, (f64, f64)>,
}

impl Lengths {
    /// `fits` include the one with a single cluster.
    pub(super) fn new<'a>(fits: impl Iterator<Item = &'a Fit>, rounding: f64) -> Self {
        let level = |fit: &Fit| {
            let ((k, dim), total) = (fit.centres.dim(), fit.weights.iter().sum::<f64>());
            // Half a nat for each coordinate of a centre, and ½ ln n each for share and variance.
            let parameters = k as f64 * (dim as f64 / 2.0 + total.ln().max(0.0)) / total;
            let length = row_cost(&fit.weights, &fit.errors, dim, rounding) + parameters;
            (k, (length, fit.error()))
        };
        let mut levels: BTreeMap<_, _> = fits.map(level).collect();
        let base = levels[&1].0;
        levels.values_mut().for_each(|level| level.0 -= base);
        Self { levels }
    }

    /// The length at a k that was tried. It is negative if it beats one cluster.
    pub(super) fn at(&self, k: usize) -> f64 {
        self.levels[&k].0
    }

    pub(super) fn tried(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.levels.keys().copied()
    }

    /// The k with the shortest description.
    pub(super) fn shortest(&self) -> usize {
        self.shortest_at_price(0.0, usize::MAX)
    }

    /// The best k up to `last` if each e-fold of k costs `price` nats a row more.
    pub(super) fn shortest_at_price(&self, price: f64, last: usize) -> usize {
        let priced = |&k: &usize| self.at(k) + price * (k as f64).ln();
        let tried = self.tried().take_while(|&k| k <= last);
        tried
            .min_by(|a, b| priced(a).total_cmp(&priced(b)))
            .unwrap_or(1)
    }

    /// Whether the length at `k` is below that on both sides.
    pub(super) fn is_dip(&self, k: usize) -> bool {
        self.around(k)
            .is_some_and(|[before, at, after]| at.0 < before.0 && at.0 < after.0)
    }

    /// How many times more error the k-th cluster removes than the next one does, or 0 if it does
    /// not shorten the description.
    pub(super) fn bend(&self, k: usize) -> f64 {
        match self.around(k) {
            Some([before, at, after]) if at.0 < before.0 && at.1 > after.1 => {
                (before.1 - at.1) / (at.1 - after.1)
            }
            _ => 0.0,
        }
    }

    fn around(&self, k: usize) -> Option<[(f64, f64); 3]> {
        let level = |k| self.levels.get(&k).copied();
        Some([level(k - 1)?, level(k)?, level(k + 1)?])
    }
}
