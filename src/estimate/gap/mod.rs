//! The gap statistic.

mod uniform_box;

use std::ops::RangeInclusive;

use ndarray::Array1;

use super::counts::{Counts, POINT_MASS_OBSERVATIONS};
use super::range::{KRange, range_and_seed_setters};
use super::sweep::Sweep;
use super::{CurvePoint, Estimate, KEstimator};
use crate::cluster::Clustering;
use crate::data::{DEFAULT_SEED, Dataset, Float, Points, Rng};
use crate::error::{Result, require};
use crate::kernel::blocks;
use crate::lloyd::{Fit, Solver, Stop};
use crate::plugin::{check_range, is_at_limit, peaks};
use uniform_box::UniformBox;

const DEFAULT_LAST: usize = 30;

/// Data of more than twice this many observations is sampled down to about this many.
const SAMPLE: usize = 2048;

/// The most copies of a sample that are held at once, to fit its box or to draw from one.
const COPIES: usize = 6;

/// By how many standard errors of their difference a larger k must beat a smaller one.
const MARGIN: f64 = 2.5;

const FINISH: Stop = Stop::new(300, 1e-5);

/// The gap statistic (Tibshirani, Walther and Hastie, "Estimating the number of clusters in a data
/// set via the gap statistic", 2001): how far the logarithm of the inertia lies below that of
/// uniform points in the data's box along its principal axes.
///
/// This is a familiar answer, for when you must show it. [`PenalizedK`](super::PenalizedK) is right
/// more often and costs less: this sweeps over k once for the data, and once for each reference
/// set. The scores of the curve are the gaps, with their standard errors.
///
/// The gap can peak inside a range that ends long before the clusters do. So
/// [`hit_limit`](Estimate::hit_limit) is also set where `PenalizedK` finds a k outside the range.
///
/// Past 4,096 rows, or 128 for each k of the range, the curve comes from a sample of half as many,
/// and the chosen k is then fitted on every row. Rounded values are spread over their rounding step.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let gap = GapStatistic::new().k_range(1..=8);
/// assert_eq!(gap.estimate(&Blobs::gaussians(3, 2).generate()?.points)?.k(), 3);
/// assert_eq!(gap.estimate(&Blobs::gaussians(1, 2).generate()?.points)?.k(), 1);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GapStatistic {
    is_published: bool,
    references: usize,
    range: KRange,
    seed: u64,
}

impl GapStatistic {
    /// Answers the least k that no larger k beats by 2.5 standard errors of their difference.
    pub fn new() -> Self {
        Self {
            is_published: false,
            references: 20,
            range: KRange::default(),
            seed: DEFAULT_SEED,
        }
    }

    /// Answers by the paper's rule: the least k that the next does not beat by its standard error.
    /// With many clusters the gap is flat at first, and this stops there.
    pub fn as_published() -> Self {
        Self {
            is_published: true,
            ..Self::new()
        }
    }

    /// The number of uniform reference sets, from 2 to 10,000. The default is 20.
    #[must_use]
    pub fn references(self, references: usize) -> Self {
        Self { references, ..self }
    }

    range_and_seed_setters!("30");

    /// The gap of each of `fits` to `observed`, against references of `size` rows.
    fn gaps(
        &self,
        observed: &Points<'_>,
        size: usize,
        fits: &[&Fit],
        rng: &mut Rng,
    ) -> Result<Vec<CurvePoint>> {
        let ends = [fits.first(), fits.last()].map(|fit| fit.map(|fit| fit.k()));
        let [Some(first), Some(last)] = ends else {
            return Ok(Vec::new());
        };
        let null = UniformBox::around(observed);
        let logs = blocks::map(
            (0..self.references).map(|_| rng.fork()),
            blocks::work(size, observed.dim(), last.saturating_mul(last))
                .saturating_mul(self.references),
            |mut rng| {
                observed.ensure_room_to_search(COPIES * size)?;
                // A random number costs about as much as 64 multiply-adds.
                observed.report_work(blocks::work(size, observed.dim(), 64))?;
                let mut reference = null.draw(size, &mut rng);
                reference.observer = observed.observer;
                log_errors(&reference, first..=last)
            },
        );
        let logs = logs.into_iter().collect::<Result<Vec<_>>>()?;

        let gap_of = |fit: &&Fit| {
            let logs: Option<Array1<f64>> = logs.iter().map(|logs| logs[fit.k() - first]).collect();
            let logs = logs?;
            let gap = logs.mean()? - (fit.error() / observed.total_weight()).ln();
            let mut point = CurvePoint::new(fit.k(), fit.error(), gap);
            point.standard_error = Some(logs.std(0.0) * (1.0 + 1.0 / logs.len() as f64).sqrt());
            Some(point)
        };
        Ok(fits.iter().map_while(gap_of).collect())
    }

    /// The place on `curve` of the answer.
    fn choice(&self, curve: &[CurvePoint]) -> Option<usize> {
        let error = |point: &CurvePoint| point.standard_error.unwrap_or(0.0);
        (0..curve.len()).find(|&at| {
            let (point, mut larger) = (&curve[at], curve[at + 1..].iter());
            let stands = |other: &CurvePoint, margin: f64| point.score >= other.score - margin;
            if self.is_published {
                larger.next().is_none_or(|next| stands(next, error(next)))
            } else {
                larger.all(|other| stands(other, MARGIN * error(point).hypot(error(other))))
            }
        })
    }
}

impl Default for GapStatistic {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Float> KEstimator<F> for GapStatistic {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        let points = data.points();
        let is_valid = (2..=10_000).contains(&self.references);
        require(
            is_valid,
            "references",
            self.references as f64,
            "from 2 to 10,000",
        )?;
        let range = self.range.resolve(data, DEFAULT_LAST)?;
        points.check_k(*range.end())?;
        let sample_size = SAMPLE.max(range.end().saturating_mul(64));
        points.ensure_room_to_search(COPIES * points.len().min(sample_size.saturating_mul(2)))?;

        let (counts, mut rng) = (Counts::new(points)?, Rng::new(self.seed));
        let (observed, size, scale) = if counts.is_point_masses() {
            let size = POINT_MASS_OBSERVATIONS * counts.rows().len();
            (counts.merged(), size, 1.0)
        } else {
            let sample = counts.sample(sample_size, &mut rng);
            let size = sample.jittered.total_weight().round();
            let scale = sample.inertia_scale()?;
            (sample.jittered, size as usize, scale)
        };
        let sweep = Sweep::over(&observed, range.clone())?;

        // With a centre for each observation a reference has no inertia to compare with.
        let scorable = 1..=counts.rows().len().min(size.saturating_sub(1));
        let fits: Vec<&Fit> = sweep
            .fits()
            .filter(|fit| scorable.contains(&fit.k()))
            .collect();
        let mut curve = self.gaps(&observed, size, &fits, &mut rng)?;
        curve.iter_mut().for_each(|point| point.inertia *= scale);

        let least = sweep.fits().next().expect("a sweep has a fit");
        let best = self.choice(&curve).map_or(least, |at| fits[at]);
        let mut solver = Solver::new(points);
        let fit = solver.run(best.at_least(*range.start()), FINISH)?;

        let k = fit.k();
        let gap_at = |k: usize| curve.iter().find(|point| point.k == k);
        let remark = match gap_at(k) {
            Some(CurvePoint {
                score,
                standard_error: Some(error),
                ..
            }) => {
                format!("The gap there is {score:.3}, with a standard error of {error:.3}.")
            }
            _ => "There are too few distinct rows to measure a gap.".into(),
        };
        // Other peaks above 1 are plausible where the data is tighter than uniform points.
        let is_plausible = |&other: &usize| {
            let point = gap_at(other).filter(|_| other != k && other > 1);
            point.is_some_and(|point| Some(point.score / MARGIN) > point.standard_error)
        };
        let others = peaks(&curve, |point| point.score)
            .into_iter()
            .filter(is_plausible);
        let candidates = [k].into_iter().chain(others).collect();

        let clustering = Clustering::from_fit(solver, fit);
        let is_at_limit = is_at_limit(k, &range, &scorable);
        let estimate = Estimate::new(clustering, candidates, curve, is_at_limit)?;
        let estimate = estimate.with_score_name("gap").with_remarks([remark]);
        check_range(estimate, data, &range, self.seed)
    }
}

/// The logarithm of the mean error at each k of `range`, where there is any error.
fn log_errors(points: &Points<'_>, range: RangeInclusive<usize>) -> Result<Vec<Option<f64>>> {
    let sweep = Sweep::over(points, range.clone())?;
    let log_error = |k| Some((sweep.get(k)?.error() / points.len() as f64).ln());
    Ok(range
        .map(|k| log_error(k).filter(|log| log.is_finite()))
        .collect())
}
