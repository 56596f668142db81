//! Penalized k-means: the error of each k plus a price for its clusters.

mod adaptive;
mod published;

pub use adaptive::Mechanism;

use ndarray::Array2;

use super::range::{KRange, range_and_seed_setters};

use super::{Estimate, KEstimator};
use crate::cluster::{Clusterer, Clustering};
use crate::data::{DEFAULT_SEED, Dataset, Float, Points};
use crate::error::Result;
use crate::lloyd::{Fit, Solver, Stop};

/// How [`PenalizedK`] prices clusters. Below, Eₖ is the k-means error with k clusters.
///
/// The last three are the rules of Kamgar-Parsi and Kamgar-Parsi, "Penalized k-means algorithms
/// for finding the number of clusters" (2020). They are exact for equal, well-separated discs in
/// the plane and often wrong elsewhere. Unless given a range they search k from 1 to 30, or to the
/// square root of the number of distinct rows if that is less, and they never widen it. The
/// [`score`](super::CurvePoint::score) on their curves is k·Eₖ/E₁.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let discs = Blobs::balls(4, 2).generate()?.points;
/// for penalty in [Penalty::Adaptive, Penalty::Multiplicative, Penalty::Combined] {
///     let estimator = PenalizedK::new().penalty(penalty).k_range(1..=10);
///     assert_eq!(estimator.estimate(&discs)?.k(), 4);
/// }
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Penalty {
    /// Groups the rows at every scale, and takes the level that neighbouring rows agree with best
    /// among those whose clusters are parted by valleys in the density. It needs no range, and
    /// answers up to k = 1,024 unless given one. Its [`score`](super::CurvePoint::score) is minus that of
    /// the best [`Level`](super::Level) at each k, or 0 where that was overruled.
    #[default]
    Adaptive,
    /// Eₖ + λk. Each assumed k sets λ = N·D²/(4k) from its two closest centres, D apart, and is a
    /// candidate if it then has the least penalized error. The answer is the candidate with the
    /// least k·Eₖ, or the multiplicative one if there is none.
    Additive,
    /// The least k·Eₖ. The candidates are its local minima.
    Multiplicative,
    /// The additive candidate that is the lowest local minimum of k·Eₖ. If none is one, the answer
    /// is the multiplicative one, and the report says so.
    Combined,
}

/// Finds the number of clusters. Use this one when you do not know k.
///
/// It clusters the data at many k and weighs each error against a [`Penalty`]. The default one
/// needs no range and no tuning, and answers 1 where there is no cluster structure.
///
/// Large tables are searched on a sample, so the errors on the [`curve`](Estimate::curve) are then
/// estimates. The returned clustering always covers every row.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(7, 5).generate()?.points;
/// let found = PenalizedK::new().estimate(&data)?;
/// assert_eq!(found.k(), 7);
///
/// let capped = PenalizedK::new().k_range(1..=4).estimate(&data)?;
/// assert_eq!((capped.k(), capped.hit_limit()), (4, true));
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct PenalizedK<C = NoClusterer> {
    penalty: Penalty,
    range: KRange,
    seed: u64,
    keeps_units: bool,
    rule: adaptive::Rule,
    /// `None` for the built-in sweep.
    clusterer: Option<C>,
}

impl PenalizedK {
    /// [`Penalty::Adaptive`], on a sweep that makes each k's clustering from its neighbour's.
    pub fn new() -> Self {
        Self {
            penalty: Penalty::default(),
            range: KRange::default(),
            seed: DEFAULT_SEED,
            keeps_units: false,
            rule: adaptive::Rule::default(),
            clusterer: None,
        }
    }
}

impl Default for PenalizedK {
    fn default() -> Self {
        Self::new()
    }
}

impl<C> PenalizedK<C> {
    /// Sets the rule.
    #[must_use]
    pub fn penalty(self, penalty: Penalty) -> Self {
        Self { penalty, ..self }
    }

    range_and_seed_setters!("where the [`Penalty`] says");

    /// Searches the columns only as they are. Otherwise, where one holds nine tenths of the variance,
    /// the default also tries them standardised.
    #[must_use]
    pub fn keep_units(mut self) -> Self {
        self.keeps_units = true;
        self
    }

    /// Switches one part of the default rule off, for benchmarks.
    #[doc(hidden)]
    #[must_use]
    pub fn without(mut self, mechanism: Mechanism) -> Self {
        self.rule.without = Some(mechanism);
        self
    }

    /// Has `clusterer` make the clustering, and calls it on all the rows at every k of the curve,
    /// which then holds its errors. The published rules choose by those errors. The default counts
    /// the clusters as ever, in the caller's units, and its curve ends at about twice the answer.
    #[must_use]
    pub fn clusterer<D>(self, clusterer: D) -> PenalizedK<D> {
        PenalizedK {
            penalty: self.penalty,
            range: self.range,
            seed: self.seed,
            keeps_units: self.keeps_units,
            rule: self.rule,
            clusterer: Some(clusterer),
        }
    }
}

impl<F: Float, C: Clusterer<F>> KEstimator<F> for PenalizedK<C> {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        match self.penalty {
            Penalty::Adaptive => adaptive::search(self, data),
            _ => published::search(self, data),
        }
    }
}

/// The type parameter of a [`PenalizedK`] that was given no clusterer. It has no values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoClusterer {}

impl<F: Float> Clusterer<F> for NoClusterer {
    fn cluster(&self, _: &Dataset<'_, F>, _: usize) -> Result<Clustering<F>> {
        match *self {}
    }
}

/// The run over all rows that ends a search. It starts close, and so takes only a few passes.
fn refine<'a>(points: &'a Points<'a>, centres: Array2<f64>) -> Result<(Solver<'a>, Fit)> {
    let mut solver = Solver::for_passes(points, 4);
    let fit = solver.run(centres, Stop::new(100, 1e-4))?;
    Ok((solver, fit))
}
