//! Choosing k by a validity index.

use std::ops::{RangeBounds, RangeInclusive};

use super::counts::Counts;
use super::pilot::check_range;
use super::range::KRange;
use super::scoring::{SPIKE_OBSERVATIONS, at_least, ensure_room, is_at_limit, merged, peaks};
use super::sweep::Sweep;
use super::{CurvePoint, Estimate, KEstimator};
use crate::cluster::Clustering;
use crate::data::{DEFAULT_SEED, Dataset, Float, Points, Progress, Rng};
use crate::error::Result;
use crate::lloyd::{Solver, Stop, flat};
use crate::metrics::ValidityIndex;

const DEFAULT_LAST: usize = 30;

/// With more than twice this many distinct rows, the centres are first sought on this many.
const SAMPLE: usize = 1 << 15;

/// Brings each of the sweep's fits close enough to its optimum to be scored.
const POLISH: Stop = Stop::new(50, 1e-4);

/// Chooses the k whose clustering has the best [`ValidityIndex`], such as the silhouette.
///
/// This is the familiar answer, for when you must show it. No such index is defined for one
/// cluster, so **it finds clusters even where there are none**: prefer
/// [`PenalizedK`](super::PenalizedK). The scores of the curve are the index, and the candidates its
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
            seed: DEFAULT_SEED,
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
        let points = data.points();
        let range = self.range.resolve(points, DEFAULT_LAST)?;
        points.check_k(*range.end())?;
        ensure_room(points, 2 * points.len().min(2 * SAMPLE), *range.end())?;
        let counts = Counts::new(points);
        let distinct = merged(points, &counts);
        let counted = data.with_points(in_observations(&distinct, &counts));
        let sweep = sweep(&distinct, range.clone(), &mut Rng::new(self.seed))?;

        // An index needs a cluster of two observations, and a cluster beside it.
        let has_repeats = counted.weights().is_some();
        let scorable = 2..=distinct.len() - usize::from(!has_repeats);
        let mut curve = Vec::new();
        for fit in sweep.fits().filter(|fit| scorable.contains(&fit.k())) {
            let labels = distinct.nearest(flat(&fit.centres));
            let score = self.index.score(&counted, &labels)?;
            curve.push(CurvePoint::new(fit.k(), fit.error(), score));
            points.report(Progress::Tried { k: fit.k() })?;
        }

        let name = self.index.name();
        let sign = if self.index.is_higher_better() {
            1.0
        } else {
            -1.0
        };
        let mut candidates = peaks(&curve, |point| sign * point.score);
        let remark = if candidates.is_empty() {
            candidates.extend(sweep.fits().last().map(|fit| fit.k()));
            format!("The {name} is defined at no k that this range and these rows allow.")
        } else {
            format!("The {name} is best there. It cannot tell whether there are clusters at all.")
        };
        let k = candidates[0];
        // A range that starts at 2 leaves out nothing that an index could choose.
        let first = if *range.start() > 2 {
            *range.start()
        } else {
            1
        };
        let is_at_an_end = is_at_limit(k, &range, &scorable);
        let (hit_limit, objection) =
            check_range(data, &(first..=*range.end()), self.seed, is_at_an_end)?;

        let best = sweep.get(k).expect("every candidate was fitted");
        let mut solver = Solver::for_passes(points, 1);
        let fit = solver.run(best.centres.clone(), Stop::AT_ONCE)?;
        let clustering = Clustering::from_fit(solver, fit).with_stop(best.iterations, best.reason);
        let estimate = Estimate::new(clustering, candidates, curve, hit_limit)?;
        Ok(estimate
            .with_score_name(name)
            .with_remarks([remark])
            .with_remarks(objection))
    }
}

/// `distinct`, with weights that count observations; none if each row is one.
fn in_observations<'a>(distinct: &'a Points<'a>, counts: &Counts<'_>) -> Points<'a> {
    let lightest = counts
        .weights()
        .iter()
        .copied()
        .fold(f64::INFINITY, f64::min);
    let unit = if counts.is_spikes() {
        lightest / SPIKE_OBSERVATIONS as f64
    } else {
        lightest
    };
    let weights: Vec<f64> = counts
        .weights()
        .iter()
        .map(|weight| weight / unit)
        .collect();
    // Sums of equal fractions can differ by rounding.
    let has_repeats = weights.iter().any(|&weight| weight > 1.0 + 1e-6);
    distinct.derive(
        distinct.rows().borrowed(),
        has_repeats.then_some(weights.into()),
    )
}

/// A fit to all of `points` at each k of `range`.
fn sweep(points: &Points<'_>, range: RangeInclusive<usize>, rng: &mut Rng) -> Result<Sweep> {
    let (least, size) = (*range.start(), SAMPLE.max(range.end().saturating_mul(64)));
    let rough = if points.len() / 2 > size {
        let rows = rand::seq::index::sample(rng, points.len(), size).into_vec();
        Sweep::over(&points.select(&rows), range)?
    } else {
        Sweep::over(points, range)?
    };
    let (mut sweep, mut solver) = (Sweep::default(), Solver::new(points));
    for fit in rough.fits().rev() {
        sweep.offer(solver.run(at_least(least, fit), POLISH)?);
    }
    sweep.mend_rises(&mut solver)?;
    Ok(sweep)
}
