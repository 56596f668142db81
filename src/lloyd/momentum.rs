//! Accelerates Lloyd's algorithm where it converges slowly, as it does on overlapping clusters.

use ndarray::Array2;

use super::draft::{Drafted, draft};
use super::fit::{Fit, Stop};
use super::solver::{Solver, constrained};
use crate::data::{Points, Progress};
use crate::error::Result;
use crate::kernel::blocks;

const MAX_MOMENTUM: f64 = 0.9;

/// The means of the clusters that some centres form, and the error about those means.
pub(super) struct Step {
    pub means: Array2<f64>,
    pub error: f64,
}

impl Solver<'_> {
    /// As [`run`](Self::run), in less time but not along Lloyd's path: by [drafts](mod@super::draft)
    /// where they apply, and with momentum. Plain iterations finish the run.
    pub(crate) fn run_accelerated(&mut self, start: Array2<f64>, stop: Stop) -> Result<Fit> {
        let drafted = draft(self.points, start, stop, |centres| {
            let has_same_k = self.totals.len() == centres.nrows();
            has_same_k.then(|| (&self.labels[..], self.totals.centres(self.points, centres)))
        })?;
        self.finish(drafted, stop)
    }

    /// The iterations that follow the drafts. `stop` covers both.
    pub(crate) fn finish(&mut self, drafted: Drafted, stop: Stop) -> Result<Fit> {
        let left = |spent| Stop::new(stop.max_iter - spent, stop.tolerance);
        let (mut centres, mut spent) = (drafted.centres, drafted.iterations);
        if !drafted.is_near_tolerance {
            let (means, more) = with_momentum(self.points, centres, left(spent), |centres| {
                self.assign_unless_cancelled(centres)?;
                let means = self.next_centres(centres);
                let error = self.totals.errors(&means).sum();
                Ok(Some(Step { means, error }))
            })?;
            (centres, spent) = (means, spent + more);
        }
        let mut fit = self.run(centres, left(spent))?;
        fit.iterations += spent;
        Ok(fit)
    }
}

/// Takes steps until `stop`, or until `step` has none. Returns the best means seen, and the
/// iterations spent.
///
/// Each step carries on a little further in the direction of the last (Nesterov's momentum), and
/// is taken back if the error rose.
pub(super) fn with_momentum(
    points: &Points<'_>,
    start: Array2<f64>,
    stop: Stop,
    mut step: impl FnMut(&Array2<f64>) -> Result<Option<Step>> + Send,
) -> Result<(Array2<f64>, usize)> {
    let (k, mut means) = (start.nrows(), constrained(points, start));
    let (mut ahead, mut error, mut streak) = (means.clone(), f64::INFINITY, 0.0_f64);
    blocks::in_pool(blocks::work(points.len(), points.dim(), k), move || {
        for iteration in 1..=stop.max_iter {
            let Some(new) = step(&ahead)?.filter(|new| new.means != means) else {
                return Ok((means, iteration - 1));
            };
            points.report(Progress::Iteration { k, iteration })?;
            let gain = error - new.error;
            if gain >= 0.0 {
                let momentum = (streak / (streak + 3.0)).min(MAX_MOMENTUM);
                means.zip_mut_with(&new.means, |old, &new| *old = new + (new - *old) * momentum);
                ahead = constrained(points, means);
                (means, error, streak) = (new.means, new.error, streak + 1.0);
                if gain <= stop.tolerance * error {
                    return Ok((means, iteration));
                }
            } else if ahead == means {
                return Ok((means, iteration));
            } else {
                (ahead, streak) = (means.clone(), 0.0);
            }
        }
        Ok((means, stop.max_iter))
    })
}
