//! Lloyd's algorithm, with an assignment step that keeps to the sizes.

use ndarray::Array2;

use super::feasible::make_feasible;
use super::shortlists::Shortlists;
use super::sizes::SizeBounds;
use super::transport::relabel;
use crate::data::{Points, Progress};
use crate::error::Result;
use crate::kernel::blocks;
use crate::lloyd::{Fit, Stop, StopReason};

/// Building the shortlists costs n k d, so they are kept until an iteration gains less than this
/// share of what their first did.
const STALE_GAIN: f64 = 0.2;

/// Gains shrink fast, so all later ones seldom add up to this many times the last.
const MAX_FUTURE_GAIN: f64 = 6.0;

/// The rows, and the bounds on the sizes of their clusters.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub points: &'a Points<'a>,
    pub sizes: SizeBounds,
}

/// Where a descent begins: centres, and a guess at their prices.
pub(super) struct Start {
    pub centres: Array2<f64>,
    pub prices: Vec<f64>,
    /// Labels of the right sizes, if some are known.
    pub labels: Option<Vec<u32>>,
}

impl Start {
    pub(super) fn unpriced(centres: Array2<f64>) -> Self {
        Self {
            prices: vec![0.0; centres.nrows()],
            centres,
            labels: None,
        }
    }
}

/// Labels of the right sizes.
pub(super) struct Partition {
    pub labels: Vec<u32>,
    /// Their means and errors.
    pub fit: Fit,
    /// The dual variables: what one more row in each cluster would add to the error of the other rows.
    pub prices: Vec<f64>,
}

impl Partition {
    /// A start from these centres and prices.
    pub(super) fn warm_start(&self) -> Start {
        Start {
            centres: self.fit.centres.clone(),
            prices: self.prices.clone(),
            labels: None,
        }
    }
}

impl Problem<'_> {
    /// Labels the rows for `start`, and then iterates. The error never rises, because every row's
    /// own cluster is always on its list. It gives up once it cannot get below `error_to_beat`.
    pub(super) fn descend(self, start: Start, stop: Stop, error_to_beat: f64) -> Result<Partition> {
        let work = blocks::work(self.points.len(), self.points.dim(), start.prices.len());
        blocks::in_pool(4 * work, || self.iterate(start, stop, error_to_beat))
    }

    fn iterate(self, start: Start, stop: Stop, error_to_beat: f64) -> Result<Partition> {
        let Self { points, sizes } = self;
        let Start {
            centres,
            mut prices,
            labels,
        } = start;
        let mut lists = Shortlists::new(points, &centres, &prices)?;
        let mut labels = labels.unwrap_or_else(|| lists.firsts());
        make_feasible(points, &centres, sizes, &mut labels)?;
        lists.include(points, &centres, &labels);
        relabel(points, &lists, sizes, &mut labels, &mut prices)?;
        let mut fit = Fit::of_labels(points, &labels, &centres);

        let (mut renews_lists, mut fresh_gain) = (true, 0.0);
        let (mut iterations, mut reason) = (0, StopReason::MaxIterations);
        while iterations < stop.max_iter {
            iterations += 1;
            points.report(Progress::Iteration {
                k: fit.k(),
                iteration: iterations,
            })?;
            if renews_lists {
                drop(lists);
                lists = Shortlists::new(points, &fit.centres, &prices)?;
                lists.include(points, &fit.centres, &labels);
            } else {
                lists.remeasure(points, &fit.centres);
            }
            let mut next = labels.clone();
            relabel(points, &lists, sizes, &mut next, &mut prices)?;
            let (mut gain, has_moves) = (0.0, next != labels);
            if has_moves {
                let better = Fit::of_labels(points, &next, &fit.centres);
                gain = fit.error() - better.error();
                if gain > 0.0 {
                    (labels, fit) = (next, better);
                }
            }
            if fit.error() - error_to_beat > MAX_FUTURE_GAIN * gain {
                break;
            }
            let is_settled = gain <= stop.tolerance * fit.error();
            if renews_lists && is_settled {
                reason = if has_moves {
                    StopReason::Tolerance
                } else {
                    StopReason::Converged
                };
                break;
            }
            if renews_lists {
                fresh_gain = gain;
            }
            renews_lists = is_settled || gain < STALE_GAIN * fresh_gain;
        }
        (fit.iterations, fit.reason) = (iterations, reason);
        Ok(Partition {
            labels,
            fit,
            prices,
        })
    }
}
