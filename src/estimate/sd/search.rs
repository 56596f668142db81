//! What the walk and the recursion share: the sample, the range, and the last fit.

use std::ops::RangeInclusive;

use ndarray::Array1;

use super::join::join;
use super::tolerance::Tolerance;
use crate::cluster::{Clusterer, Exact1d, KMeans};
use crate::data::statistics::Weighted;
use crate::data::{Dataset, Float, Points, Progress, Rng, Transform};
use crate::error::{Error, Result, require};
use crate::estimate::Estimate;
use crate::estimate::counts::{Counts, Sample};
use crate::estimate::pilot::Pilot;
use crate::estimate::range::KRange;
use crate::estimate::splitting::{
    CONVERGE, CurveBuilder, DEFAULT_LAST_K, ensure_room, fit_all_rows, on_sample, stacked,
};
use crate::lloyd::Stop;

/// The least size of the sample that the improved methods search. Data of up to twice the size is
/// searched whole.
const SAMPLE_SIZE: usize = 10_000;

/// The sample grows to hold this many rows of each cluster expected.
const ROWS_PER_CLUSTER: usize = 40;

/// A search must be able to tell this many pieces for each cluster expected, since sizes differ.
const PIECES_PER_CLUSTER: usize = 4;

/// The options of both methods.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Options {
    pub is_published: bool,
    pub min_size: usize,
    pub tolerance: f64,
    pub range: KRange,
    pub seed: u64,
}

impl Options {
    pub(super) fn check(&self) -> Result<()> {
        require(self.min_size > 0, "min_size", 0.0, "at least 1")?;
        let is_valid = (0.0..f64::INFINITY).contains(&self.tolerance);
        require(
            is_valid,
            "tolerance",
            self.tolerance,
            "finite and not negative",
        )
    }

    /// The tolerance in the working units of `data`.
    pub(super) fn tolerance<F: Float>(&self, data: &Dataset<'_, F>) -> Tolerance {
        let exponent = Transform::exponent(data.transforms());
        Tolerance {
            extra: libm::scalbn(self.tolerance, exponent),
        }
    }

    /// Counts clusters in the sorted values, and fits that many as well as can be. `count` may stop
    /// at the number that it is given.
    pub(super) fn published<F: Float>(
        &self,
        data: &Dataset<'_, F>,
        count: impl Fn(&[Weighted], usize) -> usize,
    ) -> Result<Estimate<F>> {
        if data.ncols() != 1 {
            return Err(Error::ColumnMismatch {
                expected: 1,
                found: data.ncols(),
            });
        }
        let range = self.range.resolve(data, DEFAULT_LAST_K)?;
        let size = data.nrows().max(SAMPLE_SIZE);
        ensure_room(data.points(), size)?;
        let sample = Counts::new(data.points())?
            .sample(size, &mut Rng::new(self.seed))
            .exact;
        let values = sample.rows().view::<F>();
        let position = |(row, &value): (usize, &F)| (value.into(), sample.weight(row));
        let mut line: Vec<Weighted> = values.iter().enumerate().map(position).collect();
        line.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let count = count(&line, range.end() + 1);
        let k = count.clamp(*range.start(), *range.end());
        data.report(Progress::Tried { k })?;
        let mut curve = CurveBuilder::default();
        curve.record(k, 0.0, count as f64);
        let hit_limit = k > count.max(1) || (k < count && data.count_distinct(k + 1) > k);
        let estimate = curve.into_estimate(Exact1d::new().cluster(data, k)?, hit_limit)?;
        let remark = "This is the essay's own count, which is seldom right.";
        Ok(estimate
            .with_score_name("count")
            .with_remarks([remark.into()]))
    }

    /// Searches a sample, in which `propose` finds the means of pieces. It is told how many it must
    /// be able to tell apart.
    pub(super) fn improved<F: Float>(
        &self,
        data: &Dataset<'_, F>,
        propose: impl Fn(&Points<'_>, usize, &mut Rng) -> Result<Vec<Array1<f64>>>,
    ) -> Result<Estimate<F>> {
        let range = self.range.resolve(data, DEFAULT_LAST_K)?;
        let pilot = Pilot::new(data, &range, self.seed)?;
        let size = pilot.k.saturating_mul(ROWS_PER_CLUSTER).max(SAMPLE_SIZE);
        let search = |sample: &Sample<'_>, range, rng: &mut Rng| {
            let pieces = propose(
                &sample.jittered,
                pilot.k.saturating_mul(PIECES_PER_CLUSTER),
                rng,
            )?;
            self.count(data, sample, pieces, range, pilot, rng)
        };
        let clusterer = KMeans::new().seed(self.seed);
        let estimate = on_sample(data, range, size, self.seed, &clusterer, search)?;
        Ok(estimate.with_score_name("separation of the closest pieces, over that needed"))
    }

    /// Joins `pieces`, and counts those of `min_size` or more.
    fn count<F: Float>(
        &self,
        data: &Dataset<'_, F>,
        sample: &Sample<'_>,
        mut pieces: Vec<Array1<f64>>,
        range: RangeInclusive<usize>,
        pilot: Pilot,
        rng: &mut Rng,
    ) -> Result<Estimate<F>> {
        let range_warning = pilot.range_warning(&range);
        let (first, last) = range.into_inner();
        pieces.truncate(
            sample
                .jittered
                .distinct(0..sample.jittered.len())
                .take(pieces.len())
                .count(),
        );

        let (mut curve, scale) = (CurveBuilder::default(), sample.inertia_scale()?);
        let joined = join(
            &sample.jittered,
            stacked(&pieces),
            self.tolerance(data),
            last,
            |fit, separation| {
                if (first..=last).contains(&fit.k()) {
                    curve.record(fit.k(), fit.error() * scale, separation);
                }
            },
        )?;
        let (clusters, outliers): (Vec<_>, Vec<_>) = joined
            .groups
            .into_iter()
            .partition(|group| group.count.round() >= self.min_size as f64);
        let means: Vec<_> = clusters.into_iter().map(|group| group.mean).collect();
        let hit_limit = joined.was_forced || means.len().max(1) < first || range_warning.is_some();
        let (centres, stop) = if means.is_empty() {
            (data.points().centres_at(&[0]), CONVERGE)
        } else if outliers.is_empty() {
            (stacked(&means), CONVERGE)
        } else {
            // Iterating would let a far outlier drag a centre off its cluster.
            (stacked(&means), Stop::AT_ONCE)
        };
        let clustering = fit_all_rows(data.points(), centres, first, stop, rng)?;
        let estimate = curve.into_estimate(clustering, hit_limit)?;
        let verdict = match means.len() {
            ..2 => "No cut lowers the standard deviation more than it could in a flat sample.",
            _ => "Each cut lowers the standard deviation more than it could in a flat sample.",
        };
        let mut remarks = vec![verdict.into()];
        if !means.is_empty() && !outliers.is_empty() {
            remarks.push(format!(
                "Groups of fewer than {} rows were not counted: {} of them.",
                self.min_size,
                outliers.len()
            ));
        }
        Ok(estimate.with_remarks(remarks).with_remarks(range_warning))
    }
}
