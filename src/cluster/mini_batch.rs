//! K-means from random batches of rows.

use ndarray::Array2;

use super::refine::refine;
use super::restarts::{Runs, shared_setters, with_repeats_as_weights};
use super::{Clusterer, Clustering};
use crate::data::{Dataset, Float, Points, Progress, Rng, narrowed};
use crate::error::{Error, Result, require};
use crate::init::{Initializer, KMeansPlusPlus, Urn, stand_in, start_centres};
use crate::kernel::blocks;
use crate::lloyd::{Learner, Solver, Stop, StopReason, draft};

/// No batch can move a centre out of a local optimum. Where the first sample has this many rows a
/// cluster, that is done there, roughly.
const SWAP_ROWS: usize = 32;
const SWAP_STOP: Stop = Stop::new(40, 1e-2);

/// Gives up a few percent of inertia, to take the time of only a few passes over the rows.
///
/// The centres start from a sample. Where that is large enough, they are first moved out of its
/// local optima as by [`KMeans`](super::KMeans). They then learn from one random batch an iteration
/// (after Sculley, "Web-scale k-means clustering", 2010; here later batches count for more). The
/// labels and the inertia still cover every row, exactly. A group too small to turn up in a batch
/// may get no centre, which `KMeans` would give it.
///
/// Where there are no more than five batches of data, batches would only draw the same rows again
/// and again. Each iteration then takes every row, with momentum, and counts as two batches. From
/// 128 clusters and 48 columns on, x86-64 CPUs compare a row only with the centres around its own.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(4, 2).size(10_000).generate()?.points;
/// let (quick, best) = (MiniBatch::new().fit(&data, 4)?, KMeans::new().fit(&data, 4)?);
/// assert!(quick.inertia() < 1.01 * best.inertia());
/// assert_eq!(quick.labels().len(), 40_000);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct MiniBatch<I = KMeansPlusPlus> {
    init: I,
    runs: Runs,
    batch_size: Option<usize>,
}

impl MiniBatch {
    /// 14 batches, or 7 iterations on small data. There is no tolerance:
    /// the gain from one batch is too noisy to stop by.
    pub fn new() -> Self {
        Self {
            init: KMeansPlusPlus::new(),
            runs: Runs::once(Stop::new(14, 0.0)),
            batch_size: None,
        }
    }
}

impl Default for MiniBatch {
    fn default() -> Self {
        Self::new()
    }
}

impl<I> MiniBatch<I> {
    shared_setters!(MiniBatch { batch_size });

    /// The rows in a batch. The default is 96 a cluster, and at least 5,000.
    #[must_use]
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self {
            batch_size: Some(batch_size),
            ..self
        }
    }
}

impl<F: Float, I: Initializer<F>> Clusterer<F> for MiniBatch<I> {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        with_repeats_as_weights(&self.init, data, |data| self.best_run(data, k))
    }
}

impl<I> MiniBatch<I> {
    fn best_run<F: Float>(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>>
    where
        I: Initializer<F>,
    {
        let (points, stop) = (data.points(), self.runs.stop);
        points.check_k(k)?;
        let size = self.batch_size.unwrap_or(k.saturating_mul(96).max(5000));
        require(size > 0, "batch_size", 0.0, "at least 1")?;
        self.runs.best_of(Clustering::inertia, |rng| {
            let seed_rows = (k * (1024 / points.dim()).clamp(4, 64)).max(2048);
            points.ensure_room_for(seed_rows)?;
            let sample = stand_in(points, seed_rows, k, rng).map(|sample| data.with_points(sample));
            let start = start_centres(&self.init, sample.as_ref().unwrap_or(data), k, rng)?;
            let (centres, iterations, reason) = if points.len().div_ceil(5) <= size {
                let stop = Stop::new(stop.max_iter.div_ceil(2), stop.tolerance);
                let drafted = draft(points, start, stop, |_| None)?;
                if drafted.iterations < stop.max_iter.max(1) {
                    let mut solver = Solver::for_passes(points, stop.max_iter);
                    let fit = solver.finish(drafted, stop)?;
                    return Ok(Clustering::from_fit(solver, fit));
                }
                // All that is left is to label the rows, which needs no solver.
                (drafted.centres, stop.max_iter, StopReason::MaxIterations)
            } else {
                let is_free = !self.init.is_fixed() && stop.max_iter > 0;
                let sample = sample.filter(|sample| is_free && sample.nrows() / k >= SWAP_ROWS);
                let start = match sample.as_ref().map(Dataset::points) {
                    Some(sample) => refine(&mut Solver::new(sample), start, SWAP_STOP)?.centres,
                    None => start,
                };
                learn(points, start, size, stop, rng)?
            };
            let clustering = match Clustering::new(data, narrowed(&centres)) {
                Err(Error::EmptyCluster { .. }) => {
                    let mut solver = Solver::for_passes(points, 1);
                    let fit = solver.run(centres, Stop::AT_ONCE)?;
                    Clustering::from_fit(solver, fit)
                }
                outcome => outcome?,
            };
            Ok(clustering.with_stop(iterations, reason))
        })
    }
}

/// The centres after batches of `size` rows, the number of batches, and why they ended.
fn learn(
    points: &Points<'_>,
    start: Array2<f64>,
    size: usize,
    stop: Stop,
    rng: &mut Rng,
) -> Result<(Array2<f64>, usize, StopReason)> {
    const GOLDEN_STEP: f64 = 0.618_033_988_749_895;
    let (k, urn) = (start.nrows(), Urn::of_rows(points));
    // A batch takes one row from each of `size` equal stretches of the data. Stepping through a
    // stretch by the golden ratio visits most of its rows before it repeats one.
    let mut places: Vec<f64> = (0..size).map(|_| rng.uniform()).collect();
    blocks::in_pool(blocks::work(size, points.dim(), k), || {
        let mut learner = Learner::new(points, start);
        for iteration in 1..=stop.max_iter {
            let rows = places.iter_mut().enumerate().map(|(stretch, place)| {
                *place += GOLDEN_STEP - f64::from(*place + GOLDEN_STEP >= 1.0);
                urn.at((stretch as f64 + *place) / size as f64) as u32
            });
            let gain = learner.learn(&rows.collect::<Vec<_>>(), stop.tolerance > 0.0);
            points.report(Progress::Iteration { k, iteration })?;
            if gain.is_some_and(|gain| gain <= stop.tolerance) {
                return Ok((learner.into_centres(), iteration, StopReason::Tolerance));
            }
        }
        Ok((
            learner.into_centres(),
            stop.max_iter,
            StopReason::MaxIterations,
        ))
    })
}
