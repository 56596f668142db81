//! Keeping the best of several runs.

use ndarray::Array2;

use super::clustering::Clustering;
use crate::data::{DEFAULT_SEED, Dataset, Float, Rng};
use crate::error::{Result, require};
use crate::init::{Initializer, start_centres};
use crate::lloyd::{Fit, Solver, Stop};

/// The options that the iterating clusterers share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Runs {
    pub stop: Stop,
    pub restarts: usize,
    pub seed: u64,
}

impl Runs {
    /// One run, with the default seed.
    pub(super) fn once(stop: Stop) -> Self {
        Self {
            stop,
            restarts: 1,
            seed: DEFAULT_SEED,
        }
    }

    /// Improves fresh start centres on all the rows once for each restart, and keeps the best.
    pub(super) fn best_clustering<F: Float>(
        self,
        init: &dyn Initializer<F>,
        data: &Dataset<'_, F>,
        k: usize,
        improve: impl Fn(&mut Solver<'_>, Array2<f64>, &mut Rng) -> Result<Fit>,
    ) -> Result<Clustering<F>> {
        data.points().check_k(k)?;
        let passes = self
            .stop
            .max_iter
            .saturating_add(1)
            .saturating_mul(self.restarts);
        let mut solver = Solver::for_passes(data.points(), passes);
        let best = self.best_of(Fit::error, |rng| {
            let start = start_centres(init, data, k, rng)?;
            improve(&mut solver, start, rng)
        })?;
        Ok(Clustering::from_fit(solver, best))
    }

    /// Calls `run` once for each restart, and keeps the earliest result of least `error`.
    pub(super) fn best_of<T>(
        self,
        error: impl Fn(&T) -> f64,
        mut run: impl FnMut(&mut Rng) -> Result<T>,
    ) -> Result<T> {
        self.stop.check()?;
        let (restarts, requirement) = (self.restarts as f64, "from 1 to 1,000,000");
        require(
            (1.0..=1e6).contains(&restarts),
            "restarts",
            restarts,
            requirement,
        )?;
        let mut rng = Rng::new(self.seed);
        let mut best = run(&mut rng)?;
        for _ in 1..self.restarts {
            let result = run(&mut rng)?;
            // The same partition, reached again, differs by rounding only.
            if error(&result) < error(&best) * (1.0 - 1e-8) {
                best = result;
            }
        }
        Ok(best)
    }
}

/// Runs a method that samples rows, or spends its effort by their number.
///
/// From a fixed start, whole weights must equal repeated rows, so `fit` then sees equal rows merged.
/// Any other start differs between the two anyway, and saves the pass that finds them.
pub(super) fn with_repeats_as_weights<F: Float>(
    init: &dyn Initializer<F>,
    data: &Dataset<'_, F>,
    fit: impl Fn(&Dataset<'_, F>) -> Result<Clustering<F>>,
) -> Result<Clustering<F>> {
    let merged = init.is_fixed().then(|| data.points().merged());
    let Some(merged) = merged.transpose()?.flatten() else {
        return fit(data);
    };
    let model = fit(&data.with_points(merged))?;
    let of_all_rows = Clustering::new(data, model.centroids().to_owned())?;
    Ok(of_all_rows.with_stop(model.iterations(), model.stop_reason()))
}

/// The setters for the fields `init` and `runs`, which read the same on each clusterer.
macro_rules! shared_setters {
    ($name:ident { $($other:ident),* }) => {
        /// Chooses the start centres. The default is [`KMeansPlusPlus`].
        #[must_use]
        pub fn init<J>(self, init: J) -> $name<J> {
            $name { init, runs: self.runs, $($other: self.$other),* }
        }

        /// Seeds all randomness. The default is 0.
        #[must_use]
        pub fn seed(mut self, seed: u64) -> Self {
            self.runs.seed = seed;
            self
        }

        /// Runs this many times, from 1 (the default) to a million, and keeps the least inertia.
        #[must_use]
        pub fn restarts(mut self, restarts: usize) -> Self {
            self.runs.restarts = restarts;
            self
        }

        /// The most iterations in one run. [`new`](Self::new) gives the default.
        #[must_use]
        pub fn max_iter(mut self, max_iter: usize) -> Self {
            self.runs.stop.max_iter = max_iter;
            self
        }

        /// Stops once moving the centres lowers the inertia by no more than this fraction of it.
        /// Zero turns that test off. [`new`](Self::new) gives the default.
        #[must_use]
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.runs.stop.tolerance = tolerance;
            self
        }
    };
}
pub(super) use shared_setters;
