//! Seeds that did well in short trial runs.

use std::fmt;
use std::sync::Arc;

use ndarray::Array2;

use super::Initializer;
use super::coverage::Coverage;
use super::draw::{Urn, distinct_rows};
use crate::data::{Dataset, Float, Points, Rng, narrowed};
use crate::error::{Error, Result, require};
use crate::lloyd::{Solver, Stop};

/// Runs a few iterations from random rows, again and again, and keeps the rows that grew into good
/// clusters and lie far enough from those already kept.
///
/// The idea is from Zhong et al., "Improved k-means clustering algorithm for exploring local
/// protein sequence motifs representing common structural property", 2005, who scored clusters by
/// protein structure. The general form here is a reconstruction: the default score, the cap on
/// trials, and drawing any seeds still missing as k-means++ would, are not theirs.
///
/// It takes up to about as long as `trials` × (`max_iter` + 1) iterations of Lloyd's algorithm.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// // A cluster is good if most of its rows share a class that is known from elsewhere.
/// let sample = Blobs::gaussians(4, 2).generate()?;
/// let classes = sample.labels;
/// let purity = move |cluster: &TrialCluster| {
///     let count = |class| cluster.rows.iter().filter(|&&row| classes[row] == class).count();
///     (0..4).map(count).max().unwrap_or(0) as f64 / cluster.rows.len() as f64
/// };
/// let init = GreedyTrials::new().score(purity).min_score(0.7);
/// assert_eq!(Lloyd::new().init(init).fit(&sample.points, 4)?.k(), 4);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone)]
pub struct GreedyTrials {
    trials: usize,
    max_iter: usize,
    min_distance: f64,
    min_score: f64,
    score: Arc<dyn Fn(&TrialCluster<'_>) -> f64 + Send + Sync>,
}

/// One cluster of a trial run, as the score of [`GreedyTrials`] sees it.
///
/// ```
/// use kfind::prelude::*;
///
/// let large = GreedyTrials::new().score(|cluster: &TrialCluster| cluster.share).min_score(0.05);
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TrialCluster<'a> {
    /// Its rows in the [`Dataset`], which leaves out rows of weight zero.
    pub rows: &'a [usize],
    /// Its share of the total weight.
    pub share: f64,
    /// Its mean squared distance from its centre, over that of all rows from theirs.
    pub relative_scatter: f64,
}

impl GreedyTrials {
    /// Up to 10 trials of 5 iterations. A cluster is good if it is tighter than its trial's average.
    pub fn new() -> Self {
        Self {
            trials: 10,
            max_iter: 5,
            min_distance: 2.5,
            min_score: 0.0,
            score: Arc::new(|cluster| 1.0 - cluster.relative_scatter),
        }
    }

    /// The most trial runs, from 1 to a million.
    #[must_use]
    pub fn trials(self, trials: usize) -> Self {
        Self { trials, ..self }
    }

    /// The most iterations in a trial run.
    #[must_use]
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// How far a seed must be from those kept, as a multiple of the root mean square distance of
    /// rows from their centres in its trial. The default is 2.5.
    #[must_use]
    pub fn min_distance(self, min_distance: f64) -> Self {
        Self {
            min_distance,
            ..self
        }
    }

    /// Rates a cluster; higher is better. The default is 1 − [`TrialCluster::relative_scatter`].
    #[must_use]
    pub fn score(self, score: impl Fn(&TrialCluster<'_>) -> f64 + Send + Sync + 'static) -> Self {
        Self {
            score: Arc::new(score),
            ..self
        }
    }

    /// The least score of a good cluster. The default is 0.
    #[must_use]
    pub fn min_score(self, min_score: f64) -> Self {
        Self { min_score, ..self }
    }

    fn check(&self) -> Result<()> {
        require(
            (1..=1_000_000).contains(&self.trials),
            "trials",
            self.trials as f64,
            "from 1 to 1,000,000",
        )?;
        let is_valid = (0.0..f64::INFINITY).contains(&self.min_distance);
        require(
            is_valid,
            "min_distance",
            self.min_distance,
            "finite and not negative",
        )?;
        require(
            !self.min_score.is_nan(),
            "min_score",
            self.min_score,
            "a number",
        )
    }

    /// The seeds of one trial's good clusters, the best first, and its mean squared error.
    fn trial(&self, solver: &mut Solver<'_>, k: usize, rng: &mut Rng) -> Result<(Vec<usize>, f64)> {
        let seeds = distinct_rows(solver.points(), k, rng);
        let fit = solver.run(
            solver.points().centres_at(&seeds),
            Stop::new(self.max_iter, 0.0),
        )?;
        let total_weight: f64 = fit.weights.iter().sum();
        let scatter = fit.error() / total_weight;

        let mut good = Vec::new();
        for (cluster, rows) in solver.members(k).iter().enumerate() {
            let own_scatter = fit.errors[cluster] / fit.weights[cluster];
            let score = (self.score)(&TrialCluster {
                rows,
                share: fit.weights[cluster] / total_weight,
                relative_scatter: if scatter > 0.0 {
                    own_scatter / scatter
                } else {
                    1.0
                },
            });
            if score.is_nan() {
                return Err(Error::contract_violation(
                    "the score of a trial cluster is NaN",
                ));
            }
            if score >= self.min_score {
                good.push((score, seeds[cluster]));
            }
        }
        good.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok((good.into_iter().map(|(_, seed)| seed).collect(), scatter))
    }

    fn centres(&self, points: &Points<'_>, k: usize, rng: &mut Rng) -> Result<Array2<f64>> {
        let mut solver = Solver::new(points);
        let mut kept = Coverage::new(points);
        for _ in 0..self.trials {
            let (good, scatter) = self.trial(&mut solver, k, rng)?;
            for seed in good {
                if kept.distances()[seed] > self.min_distance.powi(2) * scatter
                    && kept.seeds().len() < k
                {
                    kept.add(seed);
                    points.report_seeding(kept.seeds().len(), k)?;
                }
            }
            if kept.seeds().len() == k {
                break;
            }
        }
        if kept.seeds().is_empty() {
            kept.add(Urn::of_rows(points).draw(rng));
        }
        while kept.seeds().len() < k {
            let costs = kept
                .distances()
                .iter()
                .enumerate()
                .map(|(row, distance)| points.weight(row) * distance);
            kept.add(Urn::new(costs).draw(rng));
            points.report_seeding(kept.seeds().len(), k)?;
        }
        Ok(points.centres_at(kept.seeds()))
    }
}

impl Default for GreedyTrials {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for GreedyTrials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GreedyTrials")
            .field("trials", &self.trials)
            .field("max_iter", &self.max_iter)
            .field("min_distance", &self.min_distance)
            .field("min_score", &self.min_score)
            .finish_non_exhaustive()
    }
}

impl<F: Float> Initializer<F> for GreedyTrials {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        self.check()?;
        data.points().check_k(k)?;
        Ok(narrowed(&self.centres(data.points(), k, rng)?))
    }
}
