//! The recommended clusterer.

use ndarray::Array2;

use super::refine::refine;
use super::restarts::{Runs, shared_setters, with_repeats_as_weights};
use super::{Clusterer, Clustering};
use crate::data::{Dataset, Float, Rng};
use crate::error::Result;
use crate::init::{Initializer, KMeansPlusPlus};
use crate::lloyd::{Fit, Solver, Stop};

/// K-means that does not settle for a local optimum. Use this one when you know k.
///
/// After Lloyd's algorithm it looks for a pair of clusters that is cheap to merge and a cluster
/// that gains by a split, moves a centre from the one to the other, and iterates again. It keeps
/// what lowers the inertia, and stops at once where no such move is in sight.
///
/// Above 32,768 rows and 512 a cluster, the moves are sought on a weighted sample, and Lloyd's
/// algorithm then finishes on every row.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let data = array![[0.0], [1.0], [10.0], [11.0], [20.0], [21.0]];
/// let stuck = Given::new(array![[0.0], [1.0], [15.0]]);
/// assert_eq!(Lloyd::new().init(stuck.clone()).fit(&data, 3)?.inertia(), 101.0);
/// assert_eq!(KMeans::new().init(stuck).fit(&data, 3)?.inertia(), 1.5);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct KMeans<I = KMeansPlusPlus> {
    init: I,
    runs: Runs,
}

impl KMeans {
    /// At most 2,000 iterations, counted over all moves, with a tolerance of 10⁻⁵.
    pub fn new() -> Self {
        Self {
            init: KMeansPlusPlus::new(),
            runs: Runs::once(Stop::new(2000, 1e-5)),
        }
    }
}

impl Default for KMeans {
    fn default() -> Self {
        Self::new()
    }
}

impl<I> KMeans<I> {
    shared_setters!(KMeans {});
}

impl<F: Float, I: Initializer<F>> Clusterer<F> for KMeans<I> {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        let stop = self.runs.stop;
        with_repeats_as_weights(&self.init, data, |data| {
            self.runs
                .best_clustering(&self.init, data, k, |solver, start, rng| {
                    improve(solver, start, stop, rng)
                })
        })
    }
}

fn improve(solver: &mut Solver<'_>, start: Array2<f64>, stop: Stop, rng: &mut Rng) -> Result<Fit> {
    let (points, k) = (solver.points(), start.nrows());
    let size = k.saturating_mul(256).max(16_384);
    // For the sample, and for the clusters that are copied to be split.
    points.ensure_room_for(size.saturating_mul(2))?;
    if points.len().div_ceil(2) <= size {
        return refine(solver, start, stop);
    }
    let seeded = solver.run(start, Stop::AT_ONCE)?;
    let sample = points.reweighted(&solver.sample(&seeded, size, rng));
    if sample.check_k(k).is_err() {
        return refine(solver, seeded.centres, stop);
    }
    // Past this tolerance the centres would only be fitting the sample's noise.
    let rough = Stop::new(stop.max_iter / 2, stop.tolerance.max(1e-3));
    let found = refine(&mut Solver::new(&sample), seeded.centres, rough)?;
    let mut fit = solver.run_accelerated(
        found.centres,
        Stop::new(stop.max_iter - found.iterations, stop.tolerance),
    )?;
    fit.iterations += found.iterations;
    Ok(fit)
}
