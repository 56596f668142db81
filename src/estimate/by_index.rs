//! Choosing k by a validity index.
//!
//! This file uses only the public API. The tests compile it outside the crate.

use std::ops::RangeBounds;

use crate::estimate::{CurvePoint, Estimate, KEstimator};
use crate::metrics::ValidityIndex;
use crate::plugin::{KRange, check_range, frequencies, is_at_limit, peaks, sweep};
use crate::{Dataset, Float, Progress, Result};

const DEFAULT_LAST: usize = 30;

/// Chooses the k whose clustering has the best [`ValidityIndex`], such as the silhouette.
///
/// This is the familiar answer, for when you must show it. No such index is defined for one
/// cluster, so **it finds clusters even where there are none**: prefer
/// [`PenalizedK`](crate::estimate::PenalizedK). The scores of the curve are the index, and the candidates its
/// five best local optima. The cost is one sweep over k, and the index once at each k.
///
/// An index can peak inside a range that ends long before the clusters do. So
/// [`hit_limit`](Estimate::hit_limit) is also set where `PenalizedK` finds a k outside the range.
///
/// Equal rows count as often as they occur, in units of the rarest row.
///
/// ```
/// use kfind::{metrics::Silhouette, prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(4, 3).generate()?.points;
/// let found = ByIndex::new(Silhouette::exact()).k_range(2..=10).estimate(&data)?;
/// assert_eq!(found.k(), 4);
/// assert!(found.curve()[2].score > 0.7);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ByIndex<I> {
    index: I,
    range: KRange,
    seed: u64,
}

impl<I> ByIndex<I> {
    /// Tries k from 2 to 30.
    pub fn new(index: I) -> Self {
        Self {
            index,
            range: KRange::default(),
            seed: 0,
        }
    }

    /// The k to try. An open end is 30, or twice the start. The answer is 1 only where nothing else is possible.
    #[must_use]
    pub fn k_range(self, range: impl RangeBounds<usize>) -> Self {
        let range = KRange::new(range);
        Self { range, ..self }
    }

    /// Seeds the sample that the sweep starts on, past 65,536 rows. The index keeps its own seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

impl<F: Float, I: ValidityIndex<F>> KEstimator<F> for ByIndex<I> {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        let range = self.range.resolve(data, DEFAULT_LAST)?;
        let solutions = sweep(data, range.clone(), self.seed)?;
        let counted = frequencies(data)?;

        // An index needs a cluster of two observations, and a cluster beside it.
        let has_repeats = counted.weights().is_some();
        let scorable = 2..=counted.nrows() - usize::from(!has_repeats);
        let mut curve = Vec::new();
        for solution in solutions.iter().filter(|it| scorable.contains(&it.k())) {
            let (k, labels) = (solution.k(), counted.nearest(&solution.centroids())?);
            let score = self.index.score(&counted, &labels)?;
            curve.push(CurvePoint::new(k, solution.inertia(), score));
            data.report(Progress::Tried { k })?;
        }

        let name = self.index.name();
        let sign = if self.index.is_higher_better() {
            1.0
        } else {
            -1.0
        };
        let mut candidates = peaks(&curve, |point| sign * point.score);
        let remark = if candidates.is_empty() {
            candidates.extend(solutions.last().map(|solution| solution.k()));
            format!("The {name} is defined at no k that this range and these rows allow.")
        } else {
            format!("The {name} is best there. It cannot tell whether there are clusters at all.")
        };
        let k = candidates[0];
        let best = solutions.iter().find(|solution| solution.k() == k);
        let clustering = best
            .expect("every candidate was fitted")
            .to_clustering(data)?;
        let estimate = Estimate::new(
            clustering,
            candidates,
            curve,
            is_at_limit(k, &range, &scorable),
        )?
        .with_score_name(name)
        .with_remarks([remark]);

        // A range that starts at 2 leaves out nothing that an index could choose.
        let (first, last) = range.into_inner();
        let first = if first > 2 { first } else { 1 };
        check_range(estimate, data, &(first..=last), self.seed)
    }
}
