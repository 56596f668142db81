//! Looks for a better optimum than one descent reaches.
//!
//! A descent can only hand rows along from cluster to cluster, so it cannot mend a start that gives
//! one region too few centres and a distant one too many. The search tries the swaps that the
//! prices suggest, many at once for as long as that helps, then one at a time, and then
//! random swaps and fresh starts.

use ndarray::Array2;

use super::descent::{Partition, Problem, Start};
use super::swaps::swaps;
use crate::data::{Points, Rng};
use crate::error::Result;
use crate::init::KMeansPlusPlus;
use crate::lloyd::{Solver, Stop};

/// The search ends after this many trials have failed in a row.
const PATIENCE: usize = 12;

/// The first this many of those are suggested swaps, one at a time.
const SUGGESTED_TRIALS: usize = 4;

/// The most trials, times the multiply-adds of measuring every row from every centre.
const BUDGET: f64 = 4e9;

/// The trials that are made whatever they cost. The first few gain the most.
const MIN_TRIALS: usize = 2;

/// The tolerance of the trials, which need only tell a better optimum from a worse.
const TRIAL_TOLERANCE: f64 = 1e-3;

/// With more than twice this many rows, and [`ROWS_PER_CLUSTER`] for each, a sample is searched.
const SAMPLE: usize = 4096;
const ROWS_PER_CLUSTER: usize = 24;

/// Each sample has one in this many of the rows of the next.
const SAMPLE_GROWTH: usize = 6;

impl<'a> Problem<'a> {
    /// The best partition found from `centres`. `stop.max_iter` covers all of the search.
    pub(super) fn solve(
        self,
        centres: Array2<f64>,
        stop: Stop,
        rng: &mut Rng,
    ) -> Result<Partition> {
        // One plain step brings even remote centres among the rows.
        let seeded = Solver::for_passes(self.points, 2).run(centres, Stop::new(1, 0.0))?;
        self.coarse_to_fine(Start::unpriced(seeded.centres), stop, rng)
    }

    /// Searches a small sample, and carries its centres and prices through ever larger ones. Each
    /// leaves the next few iterations to make, and few rows to pass along.
    fn coarse_to_fine(self, start: Start, stop: Stop, rng: &mut Rng) -> Result<Partition> {
        let (start, spent) = match self.sample(start.prices.len(), rng)? {
            Some(points) => {
                let sizes = self.sizes.scaled(points.len(), self.points.len());
                let stop = Stop::new(stop.max_iter / 4 * 3, stop.tolerance);
                let found = Problem {
                    points: &points,
                    sizes,
                }
                .coarse_to_fine(start, stop, rng)?;
                (found.warm_start(), found.fit.iterations)
            }
            None => {
                let rough = Stop::new(stop.max_iter / 2, stop.tolerance.max(TRIAL_TOLERANCE));
                let found = self.search(start, rough, rng)?;
                let mut start = found.warm_start();
                start.labels = Some(found.labels);
                (start, found.fit.iterations)
            }
        };
        let rest = Stop::new(stop.max_iter - spent, stop.tolerance);
        let mut partition = self.descend(start, rest, f64::INFINITY)?;
        partition.fit.iterations += spent;
        Ok(partition)
    }

    /// Part of the rows, unless they are few enough to search.
    fn sample(self, k: usize, rng: &mut Rng) -> Result<Option<Points<'a>>> {
        let (len, least) = (
            self.points.len(),
            k.saturating_mul(ROWS_PER_CLUSTER).max(SAMPLE),
        );
        if len / 2 <= least {
            return Ok(None);
        }
        let size = least.max(len / SAMPLE_GROWTH);
        self.points.ensure_room_for(size)?;
        let mut rows = rand::seq::index::sample(rng, len, size).into_vec();
        rows.sort_unstable();
        Ok(Some(self.points.select(&rows)).filter(|sample| sample.check_k(k).is_ok()))
    }

    fn search(self, start: Start, stop: Stop, rng: &mut Rng) -> Result<Partition> {
        let mut best = self.descend(start, stop, f64::INFINITY)?;
        let (k, mut left) = (best.fit.k(), stop.max_iter - best.fit.iterations);
        let pass = self.points.len() as f64 * k as f64 * (self.points.dim() + 16) as f64;
        let (mut suggestions, mut batch, mut failures) = (swaps(self.points, &best), k, 0);

        for _ in 0..((BUDGET / pass) as usize).max(MIN_TRIALS) {
            if k == 1 || left == 0 || failures == PATIENCE {
                break;
            }
            let profitable = suggestions.iter().filter(|swap| swap.profit > 0.0).count();
            batch = batch.min(profitable).max(1);
            let start = if failures < suggestions.len().min(SUGGESTED_TRIALS) {
                let mut start = best.warm_start();
                let chosen = suggestions[failures..].iter().take(batch);
                chosen.for_each(|swap| swap.apply(&mut start));
                start
            } else if failures % 2 == 0 {
                self.random_swap(&best, rng)
            } else {
                Start::unpriced(KMeansPlusPlus::centres(self.points, k, rng)?)
            };

            let rest = Stop::new(left - 1, stop.tolerance);
            let trial = self.descend(start, rest, best.fit.error())?;
            left -= 1 + trial.fit.iterations;
            if trial.fit.error() < (1.0 - stop.tolerance) * best.fit.error() {
                (suggestions, failures) = (swaps(self.points, &trial), 0);
                best = trial;
            } else if batch > 1 {
                batch /= 2;
            } else {
                failures += 1;
            }
        }
        best.fit.iterations = stop.max_iter - left;
        Ok(best)
    }

    /// Any centre, moved to any row.
    fn random_swap(self, partition: &Partition, rng: &mut Rng) -> Start {
        let mut start = partition.warm_start();
        let (moved, row) = (rng.index(partition.fit.k()), rng.index(self.points.len()));
        start
            .centres
            .row_mut(moved)
            .assign(&self.points.centres_at(&[row]).row(0));
        start.prices[moved] = start.prices[partition.labels[row] as usize];
        start
    }
}
