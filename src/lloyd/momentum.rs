//! A faster way down for centres that creep, as they do in overlapping data.

use ndarray::Array2;

use super::fit::{Fit, Stop};
use super::solver::Solver;
use crate::data::Progress;
use crate::error::Result;
use crate::kernel::blocks;

const MAX_MOMENTUM: f64 = 0.9;

impl Solver<'_> {
    /// As [`run`](Self::run), in fewer iterations but not along Lloyd's path.
    ///
    /// Each step carries on a little further in the direction of the last (Nesterov's momentum),
    /// and is taken back if the error rose. Plain iterations finish the run.
    pub(crate) fn rush(&mut self, start: Array2<f64>, stop: Stop) -> Result<Fit> {
        let work = blocks::work(self.points.len(), self.points.dim(), start.nrows());
        let (centres, spent) = blocks::in_pool(work, || self.iterate_with_momentum(start, stop))?;
        let mut fit = self.run(centres, Stop::new(stop.max_iter - spent, stop.tolerance))?;
        fit.iterations += spent;
        Ok(fit)
    }

    /// Returns the best means seen, and the iterations spent.
    fn iterate_with_momentum(
        &mut self,
        start: Array2<f64>,
        stop: Stop,
    ) -> Result<(Array2<f64>, usize)> {
        let mut means = self.admissible(start);
        let (mut ahead, mut error, mut streak) = (means.clone(), f64::INFINITY, 0.0_f64);
        for iteration in 1..=stop.max_iter {
            self.assign_unless_cancelled(&ahead)?;
            let new_means = self.next_centres(&ahead);
            if new_means == means {
                return Ok((means, iteration - 1));
            }
            self.points.report(Progress::Iteration {
                k: means.nrows(),
                iteration,
            })?;
            let new_error: f64 = self.errors(&new_means).sum();
            let gain = error - new_error;
            if gain >= 0.0 {
                let momentum = (streak / (streak + 3.0)).min(MAX_MOMENTUM);
                ahead = self.admissible(&new_means + (&new_means - &means) * momentum);
                (means, error, streak) = (new_means, new_error, streak + 1.0);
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
    }
}
