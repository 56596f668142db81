//! The driver of Lloyd's algorithm: stopping, empty clusters and final labels.

use ndarray::{Array2, ArrayRef2};

use super::engine::{Engine, Layout, OnBlock};
use super::fit::{Fit, Stop, StopReason};
use super::flat;
use super::totals::Totals;
use crate::data::{Points, Progress};
use crate::error::{Error, Result};
use crate::kernel::{UNASSIGNED, blocks, pages};

/// Runs Lloyd's algorithm on one set of points, as often as wanted and with any k.
///
/// It keeps its labels between runs, so a run from centres like the last ones costs little.
#[derive(Debug)]
pub(crate) struct Solver<'a> {
    pub(super) points: &'a Points<'a>,
    pub(super) layout: Layout<'a>,
    engine: Engine<'a>,
    pub(super) labels: Vec<u32>,
    pub(super) totals: Totals,
}

impl<'a> Solver<'a> {
    /// A solver for many iterations.
    pub(crate) fn new(points: &'a Points<'a>) -> Self {
        Self::for_passes(points, usize::MAX)
    }

    /// A solver that builds no index that `passes` passes over the rows would not repay.
    pub(crate) fn for_passes(points: &'a Points<'a>, passes: usize) -> Self {
        let (engine, layout) = Engine::choose(points, passes);
        Self {
            points,
            layout,
            engine,
            labels: pages::filled(points.len(), UNASSIGNED),
            totals: Totals::new(points.dim()),
        }
    }

    pub(crate) fn points(&self) -> &'a Points<'a> {
        self.points
    }

    /// Iterates from at least one finite centre, and leaves every row labelled with its nearest.
    ///
    /// An iteration assigns the rows and then moves the centres; the one that finds them already
    /// in place counts. Fails if there are fewer distinct rows than centres, or on cancelling.
    pub(crate) fn run(&mut self, start: Array2<f64>, stop: Stop) -> Result<Fit> {
        let work = blocks::work(self.points.len(), self.points.dim(), start.nrows());
        blocks::in_pool(work, || self.iterate(start, stop))
    }

    /// All the rows as one cluster, about their mean.
    pub(crate) fn one_cluster(&mut self) -> Result<Fit> {
        self.run(self.points.centres_at(&[0]), Stop::new(1, 0.0))
    }

    fn iterate(&mut self, start: Array2<f64>, stop: Stop) -> Result<Fit> {
        let mut centres = constrained(self.points, start);
        let (k, mut iterations) = (centres.nrows(), 0);
        self.assign_unless_cancelled(&centres)?;
        let (mut reason, mut checkpoint) = (StopReason::MaxIterations, None);

        while iterations < stop.max_iter {
            iterations += 1;
            let means = self.next_centres(&centres);
            if means == centres {
                reason = StopReason::Converged;
                break;
            }
            // Rounding can make the centres cycle. Brent's method detects that by a checkpoint.
            let is_settling = checkpoint.as_ref() == Some(&means)
                || self.is_within_tolerance(&centres, &means, stop.tolerance);
            if iterations.is_power_of_two() {
                checkpoint = Some(centres);
            }
            centres = means;
            self.points.report(Progress::Iteration {
                k,
                iteration: iterations,
            })?;
            let has_moves = self.assign_unless_cancelled(&centres)?;
            if is_settling {
                reason = if has_moves {
                    StopReason::Tolerance
                } else {
                    StopReason::Converged
                };
                break;
            }
        }

        if self.fill_empty_clusters(&mut centres)? && reason == StopReason::Converged {
            reason = StopReason::Tolerance;
        }
        Ok(self.totals.fit(centres, iterations, reason))
    }

    /// Whether moving from `centres` to `means` takes no more than `tolerance` off the error.
    fn is_within_tolerance(
        &self,
        centres: &Array2<f64>,
        means: &Array2<f64>,
        tolerance: f64,
    ) -> bool {
        // Relocating a centre gains more than these sums can show.
        if tolerance == 0.0 || !self.empty_clusters(centres.nrows()).is_empty() {
            return false;
        }
        let before: f64 = self.totals.errors(centres).sum();
        before - self.totals.errors(means).sum::<f64>() <= tolerance * before
    }

    /// Labels every row with its nearest centre. Returns whether any label changed.
    pub(crate) fn assign(&mut self, centres: &ArrayRef2<f64>) -> bool {
        let points = self.points;
        let never_cancel = |work| points.report_work(work).or(Ok(()));
        self.assign_with(centres, &never_cancel) == Ok(true)
    }

    /// As [`assign`](Self::assign), but cancelling ends the pass. The solver is then of no more use.
    pub(super) fn assign_unless_cancelled(&mut self, centres: &ArrayRef2<f64>) -> Result<bool> {
        let points = self.points;
        self.assign_with(centres, &|work| points.report_work(work))
    }

    fn assign_with(&mut self, centres: &ArrayRef2<f64>, on_block: OnBlock<'_>) -> Result<bool> {
        let moves = self
            .engine
            .assign(self.points, flat(centres), &mut self.labels, on_block)?;
        let has_moves = moves.iter().any(|moves| !moves.is_empty());
        self.totals
            .follow(self.layout, &self.labels, flat(centres), moves);
        Ok(has_moves)
    }

    /// The label of each point, for the centres of the last run.
    pub(crate) fn labels(&self) -> Vec<usize> {
        let mut labels = pages::zeros(self.labels.len());
        for (row, &label) in self.labels.iter().enumerate() {
            labels[self.layout.original_index(row)] = label as usize;
        }
        labels
    }

    /// The points of each of the `k` clusters of the last run.
    pub(crate) fn members(&self, k: usize) -> Vec<Vec<usize>> {
        let mut members: Vec<_> = (0..k)
            .map(|cluster| Vec::with_capacity(self.totals.rows(cluster) as usize))
            .collect();
        for (row, &label) in self.labels.iter().enumerate() {
            members[label as usize].push(self.layout.original_index(row));
        }
        members
    }

    pub(super) fn next_centres(&self, centres: &Array2<f64>) -> Array2<f64> {
        let empty = self.empty_clusters(centres.nrows());
        let relocated = (!empty.is_empty()).then(|| self.totals_with_relocation(centres, &empty));
        let totals = relocated.as_ref().unwrap_or(&self.totals);
        totals.centres(self.points, centres)
    }

    /// Puts empty clusters on far rows until none is left. Returns whether there were any.
    ///
    /// A centre put on a row keeps that row, so this ends within k rounds.
    fn fill_empty_clusters(&mut self, centres: &mut Array2<f64>) -> Result<bool> {
        let k = centres.nrows();
        for round in 0..=k {
            let empty = self.empty_clusters(k);
            if empty.is_empty() {
                return Ok(round > 0);
            }
            let far = self.farthest_rows(centres, empty.len(), false);
            if far.is_empty() {
                break;
            }
            for (cluster, row) in empty.into_iter().zip(far) {
                centres
                    .row_mut(cluster)
                    .assign(&ndarray::aview1(&self.layout.rows.row(row)));
            }
            self.assign_unless_cancelled(centres)?;
        }
        // Rows so close that their distance underflows count as one.
        let distinct = k - self.empty_clusters(k).len();
        Err(Error::TooFewDistinctRows {
            k,
            distinct,
            rows: self.points.len(),
        })
    }

    fn empty_clusters(&self, k: usize) -> Vec<usize> {
        (0..k)
            .filter(|&cluster| self.totals.rows(cluster) == 0)
            .collect()
    }
}

/// `centres` in row-major order, with [`constrain`] applied to each.
pub(super) fn constrained(points: &Points<'_>, centres: Array2<f64>) -> Array2<f64> {
    let mut centres = if centres.is_standard_layout() {
        centres
    } else {
        centres.as_standard_layout().into_owned()
    };
    for centre in centres.rows_mut() {
        constrain(points, centre.into_slice().expect("the layout is standard"));
    }
    centres
}

/// Scales a centre to unit length if `points` are spherical, and rounds it to their float type.
/// Returns `false` if it is too short or too long to be scaled.
pub(super) fn constrain(points: &Points<'_>, centre: &mut [f64]) -> bool {
    if points.is_spherical {
        let length = centre.iter().map(|value| value * value).sum::<f64>().sqrt();
        if !length.is_normal() {
            return false;
        }
        centre.iter_mut().for_each(|value| *value /= length);
    }
    points.rows().round(centre);
    true
}

/// The weighted sum of squared distances from `points` to their mean.
pub(crate) fn total_scatter(points: &Points<'_>) -> Result<f64> {
    Ok(Solver::for_passes(points, 1).one_cluster()?.error())
}
