//! Runs of k-means that return centres without labels: from a given start, or at every k.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use ndarray::{Array2, ArrayRef2};

use crate::cluster::Clustering;
use crate::data::{Dataset, Float, Rng, narrowed};
use crate::error::Result;
use crate::estimate::range::KRange;
use crate::estimate::sweep::Sweep;
use crate::lloyd::{Fit, Solver, Stop};

/// With more than twice this many distinct rows, a sweep first seeks its centres on this many.
const SAMPLE: usize = 1 << 15;

/// Close enough to an optimum for a solution to be scored.
const SETTLED: Stop = Stop::new(50, 1e-4);

/// The centres that a run of k-means ended at, without the labels.
#[derive(Clone, Debug)]
pub struct Solution<F>(Fit, PhantomData<F>);

impl<F: Float> Solution<F> {
    /// The number of centres.
    pub fn k(&self) -> usize {
        self.0.k()
    }

    /// The centres, one a row.
    pub fn centroids(&self) -> Array2<F> {
        narrowed(&self.0.centres)
    }

    /// The sum of weight times squared distance to the nearest centre, to about eight digits.
    pub fn inertia(&self) -> f64 {
        self.0.error()
    }

    /// The clustering that these centres give to `data`, with the stop reason of their run.
    /// A centre that is nearest to no row of `data` is moved onto a far row.
    ///
    /// # Errors
    /// If `data` has another number of columns, or fewer distinct rows than there are centres.
    pub fn to_clustering(&self, data: &Dataset<'_, F>) -> Result<Clustering<F>> {
        let centres = data.checked_centres(&self.centroids())?;
        data.points().check_k(self.k())?;
        let mut solver = Solver::for_passes(data.points(), 1);
        let fit = solver.run(centres, Stop::AT_ONCE)?;
        Ok(Clustering::from_fit(solver, fit).with_stop(self.0.iterations, self.0.reason))
    }
}

/// A good solution at each k of `range`, in rising order, for little more than the price of one.
///
/// It ends early where the distinct rows run out, but is never empty: a range that starts beyond
/// them gives one solution, with a centre for each. Past 65,536 distinct rows, and 128 for each k
/// up to the last, it starts on a sample, which `seed` draws.
///
/// # Errors
/// If the range holds no k of 1 or more, the job is cancelled, or memory runs out.
pub fn sweep<F: Float>(
    data: &Dataset<'_, F>,
    range: RangeInclusive<usize>,
    seed: u64,
) -> Result<Vec<Solution<F>>> {
    let range = KRange::new(range).resolve(data, 1)?;
    data.points().check_k(*range.end())?;
    let merged = data.points().merged()?;
    let points = merged.as_ref().unwrap_or(data.points());
    let (least, size) = (*range.start(), SAMPLE.max(range.end().saturating_mul(64)));
    let rough = if points.len() / 2 > size {
        let rows = rand::seq::index::sample(&mut Rng::new(seed), points.len(), size).into_vec();
        Sweep::over(&points.select(&rows), range)?
    } else {
        Sweep::over(points, range)?
    };
    let (mut sweep, mut solver) = (Sweep::default(), Solver::new(points));
    for fit in rough.fits().rev() {
        // A sample can miss rows, and then ends short of the range.
        sweep.offer(solver.run(fit.at_least(least), SETTLED)?);
    }
    sweep.repair_rises(&mut solver)?;
    let solution = |fit: &Fit| Solution(fit.clone(), PhantomData);
    Ok(sweep.fits().map(solution).collect())
}

/// Runs Lloyd's algorithm from given centres, as often as wanted and with any k.
///
/// It keeps its labels between runs, so a run from centres like the last ones costs little.
///
/// ```
/// use kfind::{ndarray::array, plugin::Refiner, prelude::*};
///
/// let rows = array![[0.0], [2.0], [10.0], [12.0]];
/// let data = Dataset::new(&rows)?;
/// let mut refiner = Refiner::new(&data);
/// assert_eq!(refiner.refine(&array![[0.0], [2.0]])?.centroids(), array![[1.0], [11.0]]);
/// assert_eq!(refiner.members(), [[0, 1], [2, 3]]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Debug)]
pub struct Refiner<'a, F> {
    data: &'a Dataset<'a, F>,
    solver: Solver<'a>,
    /// The k of the last run, or 0 if there was none or it failed.
    k: usize,
}

impl<'a, F: Float> Refiner<'a, F> {
    /// A refiner for the rows of `data`.
    pub fn new(data: &'a Dataset<'a, F>) -> Self {
        let solver = Solver::new(data.points());
        Self { data, solver, k: 0 }
    }

    /// Iterates up to 50 times, until that lowers the inertia by less than a ten-thousandth.
    ///
    /// # Errors
    /// If there are no centres or more than distinct rows, they are not finite or not as wide as
    /// the data, or the job is cancelled.
    pub fn refine(&mut self, centres: &ArrayRef2<F>) -> Result<Solution<F>> {
        self.k = 0;
        let start = self.data.checked_centres(centres)?;
        self.data.points().check_k(start.nrows())?;
        let outcome = self.solver.run(start, SETTLED);
        let fit = outcome.inspect_err(|_| *self = Self::new(self.data))?;
        self.k = fit.k();
        Ok(Solution(fit, PhantomData))
    }

    /// The rows of each cluster of the last run, in no particular order. There are none before a
    /// run, or after a failed one.
    pub fn members(&self) -> Vec<Vec<usize>> {
        match self.k {
            0 => Vec::new(),
            k => self.solver.members(k),
        }
    }
}
