//! Sweeps a sample, further and on more rows for as long as its pieces still hide clusters.

use std::ops::RangeInclusive;

use super::divide::Cut;
use super::grain::fine_clusters;
use super::length::Lengths;
use super::pieces::Cloud;
use super::valley::{CLEAR, SIGNIFICANT};
use crate::data::Rng;
use crate::error::Result;
use crate::estimate::counts::{Counts, HANDFUL, Sample};
use crate::estimate::penalized::Job;
use crate::estimate::sweep::Sweep;
use crate::kernel::blocks;
use crate::lloyd::{Fit, Solver, Stop};

/// The sweep goes this far before it asks whether to go on.
const FIRST_TOP: usize = 32;

/// The rows sampled for each cluster at the top of the sweep.
const ROWS_PER_PIECE: usize = 128;

/// The sweep goes on if this share of the pieces has a valley inside. Even data has one in fifty.
const UNRESOLVED: f64 = 0.1;

/// Above this k the sweep skips levels, and then fills in those around the best.
const EVERY_LEVEL: usize = 48;

/// A sample, and a fit to it at each k tried.
#[derive(Debug)]
pub(super) struct Survey<'a> {
    pub sample: Sample<'a>,
    /// The size that the sample was drawn at.
    pub size: usize,
    pub sweep: Sweep,
    pub lengths: Lengths,
}

impl Survey<'_> {
    /// The fit at a k that was tried.
    pub(super) fn fit(&self, k: usize) -> &Fit {
        self.sweep
            .get(k)
            .expect("the lengths are those of the sweep")
    }
}

/// What stays the same from one survey to the next.
pub(super) struct Surveyor<'s, 'a> {
    pub job: &'s Job<'a>,
    pub counts: &'s Counts<'s>,
    pub range: RangeInclusive<usize>,
    /// The fits of the user's clusterer to all rows, if there is one.
    pub own: Sweep,
}

impl<'s> Surveyor<'s, '_> {
    /// Surveys at least `least_size` rows.
    pub(super) fn survey(&mut self, least_size: usize, rng: &mut Rng) -> Result<Survey<'s>> {
        let (first, last) = self.range.clone().into_inner();
        // Pieces may outnumber clusters, but the user's clusterer is never asked beyond the range.
        let ceiling = match self.job.plug_in {
            Some(_) => last,
            None => FIRST_TOP.max(2 * last),
        };
        let (mut top, mut start) = (FIRST_TOP.max(first + first / 2), None);
        loop {
            let size = least_size.max(ROWS_PER_PIECE * top.min(ceiling));
            let (dim, rows) = (self.job.points.dim(), self.counts.sample_len(size));
            Sweep::ensure_room(
                dim,
                rows,
                (top + top / 2).min(rows),
                top.min(2 * EVERY_LEVEL),
            )?;
            let sample = self.counts.sample(size, rng);
            let points = &sample.exact;
            let most = (points.len() / 4).max(first).max(HANDFUL).min(ceiling);
            let most = points.distinct(0..points.len()).take(most).count();

            let (mut sweep, mut solver) = (Sweep::default(), Solver::new(points));
            sweep.offer(solver.one_cluster()?);
            let from = start.take().filter(|fit: &Fit| fit.k() <= most);
            let reached = self.climb(&mut sweep, &mut solver, from, top.min(most))?;
            let finest = sweep.get(reached).expect("the climb ended there");
            if reached == top && top < most {
                let cloud = Cloud::new(&sample.spread);
                if is_unresolved(&cloud, finest) || fine_clusters(&cloud).is_some_and(|k| k > top) {
                    (top, start) = (2 * top, Some(finest.clone()));
                    continue;
                }
            }

            let lengths = self.fill_in(&mut sweep, &mut solver, reached, most)?;
            drop(solver);
            return Ok(Survey {
                sample,
                size,
                sweep,
                lengths,
            });
        }
    }

    /// The best fit at a `k` of the range, whether or not `survey` tried it.
    pub(super) fn level(&self, survey: &Survey<'_>, k: usize) -> Result<Fit> {
        match (self.job.plug_in, self.own.get(k), survey.sweep.get(k)) {
            (_, Some(fit), _) | (None, _, Some(fit)) => Ok(fit.clone()),
            (Some(fit_at), ..) => fit_at(k),
            (None, ..) => {
                let sample = &survey.sample.exact;
                let points = sample.check_k(k).map_or(self.job.points, |()| sample);
                let sweep = Sweep::over(points, k..=k)?;
                Ok(sweep.fits().next().expect("a sweep is never empty").clone())
            }
        }
    }

    /// Takes the sweep up to `top`, or as near as it can get. Returns where it ended.
    fn climb(
        &mut self,
        sweep: &mut Sweep,
        solver: &mut Solver<'_>,
        from: Option<Fit>,
        top: usize,
    ) -> Result<usize> {
        let Some(fit_at) = self.job.plug_in else {
            let start = from.map_or_else(|| solver.points().centres_at(&[0]), |fit| fit.centres);
            return sweep.ascend(solver, start, top);
        };
        let first = *self.range.start();
        self.own
            .call_at_each(self.job.points, first..=top.max(first), fit_at)?;
        for fit in self.own.fits().filter(|fit| fit.k() <= top) {
            sweep.offer(solver.run(fit.centres.clone(), Stop::AT_ONCE)?);
        }
        Ok(sweep.fits().next_back().map_or(1, Fit::k))
    }

    /// Tries the levels below `top`, and more above it if the best is close to it.
    fn fill_in(
        &mut self,
        sweep: &mut Sweep,
        solver: &mut Solver<'_>,
        top: usize,
        most: usize,
    ) -> Result<Lengths> {
        let (rounding, is_sweep) = (self.counts.rounding_error(), self.job.plug_in.is_none());
        let lengths = |sweep: &Sweep| Lengths::new(sweep.fits(), rounding);
        let stride = |parts: usize| move |k: usize| (k / parts).min(k.saturating_sub(EVERY_LEVEL));
        if is_sweep {
            sweep.descend(solver, 1..=top, stride(8))?;
        }

        // The way down needs spare centres to merge.
        let best = lengths(sweep).shortest();
        let higher = (best + best / 2).min(most);
        if higher > top {
            let higher = self.climb(sweep, solver, sweep.get(top).cloned(), higher)?;
            if is_sweep {
                sweep.descend(solver, (best - best / 4)..=higher, stride(8))?;
            }
        }
        if !is_sweep {
            return Ok(lengths(sweep));
        }

        for parts in [64, usize::MAX, usize::MAX] {
            let lengths = lengths(sweep);
            let best = lengths.shortest();
            let below = lengths.tried().rfind(|&k| k < best).unwrap_or(best);
            let above = lengths.tried().find(|&k| k > best).unwrap_or(best);
            if above - below > 2 {
                sweep.descend(solver, below..=above, stride(parts))?;
            }
        }
        sweep.mend_rises(solver)?;
        Ok(lengths(sweep))
    }
}

/// Whether too many of the pieces of `fit` would part along a valley, by number or by weight.
///
/// Scattered outliers can take nearly every centre, and leave all the clusters in one piece.
fn is_unresolved(cloud: &Cloud<'_>, fit: &Fit) -> bool {
    let pieces = cloud.cut(&fit.centres).into_iter();
    let pieces = blocks::map(pieces, cloud.work(256), |piece| {
        let piece = cloud.without_strays(piece);
        let depth = Cut::through_middle(cloud, &piece).map_or(0.0, |cut| cut.depth);
        (piece.weight, depth)
    });
    let total: f64 = pieces.iter().map(|(weight, _)| weight).sum();
    let deeper_than = |least: f64| pieces.iter().filter(move |&&(_, depth)| depth > least);
    let parted: f64 = deeper_than(CLEAR).map(|(weight, _)| weight).sum();
    deeper_than(SIGNIFICANT).count() as f64 >= UNRESOLVED * pieces.len() as f64
        || parted >= UNRESOLVED * total
}
