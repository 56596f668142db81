//! The default rule. `docs/finding-k.md` explains it.
//!
//! 1. `survey`, `grain`: sweep k on a sample, as far as there may be clusters.
//! 2. `length`: take the level with the shortest description.
//! 3. `divide`, `groups`: divide and join its pieces along the valleys in the density.
//! 4. `touching`: prefer a finer level if all its pieces are clusters.

mod divide;
mod few;
mod grain;
mod groups;
mod length;
mod line;
mod mixture;
mod pieces;
mod remote;
mod report;
mod survey;
mod touching;
mod valley;
mod windows;

use ndarray::Array2;

use super::{FINAL, FINAL_PASSES, Found, Job};
use crate::data::Rng;
use crate::error::Result;
use crate::estimate::counts::Counts;
use crate::estimate::sweep::Sweep;
use crate::kernel::squared_distance;
use crate::lloyd::{Fit, Solver, Stop, centre};
use groups::Groups;
use length::Lengths;
use pieces::Cloud;
use survey::{Survey, Surveyor};

const DEFAULT_LAST: usize = 1024;

/// The first sample has this many rows, or all of them if there are at most twice as many.
const SAMPLE: usize = 4096;

/// A second sample, taken if the first leaves doubt, is this many times larger.
const SECOND_LOOK: usize = 4;

/// Where joining keeps less than this share of the pieces, the clusters are not round.
const MOSTLY_KEPT: f64 = 0.8;

/// The most, in nats a row, that each e-fold of k is then charged extra.
const MAX_PRICE: f64 = 0.35;

/// The final run may move a centre this share of the way to its nearest neighbour.
const MAX_DRIFT: f64 = 0.25;

/// The number of clusters that the data shows, whatever the range.
struct Verdict {
    k: usize,
    /// The means of the counted groups, unless they are the sweep's level k.
    centres: Option<Array2<f64>>,
    remarks: Vec<String>,
}

pub(super) fn search<'a>(job: &Job<'a>, rng: &mut Rng) -> Result<Found<'a>> {
    let counts = Counts::new(job.points);
    let range = job.range.resolve(job.points, DEFAULT_LAST)?;
    let mut surveyor = Surveyor {
        job,
        counts: &counts,
        range: range.clone(),
        own: Sweep::default(),
    };
    let (survey, verdict) = judge(&mut surveyor, rng)?;

    let k = verdict.k.clamp(*range.start(), *range.end());
    let (solver, fit) = match verdict.centres {
        Some(centres) if k == verdict.k => settle(job, centres)?,
        _ => job.finish(&surveyor.level(&survey, k)?)?,
    };
    let k = fit.k();
    let remarks = if k == verdict.k {
        verdict.remarks
    } else {
        vec![report::out_of_range(verdict.k, k)]
    };
    Ok(Found {
        solver,
        fit,
        candidates: report::candidates(k, &survey.lengths, &range),
        curve: report::curve(&survey, &surveyor.own, &range),
        hit_limit: k != verdict.k,
        remarks,
    })
}

fn judge<'s>(surveyor: &mut Surveyor<'s, '_>, rng: &mut Rng) -> Result<(Survey<'s>, Verdict)> {
    let mut survey = surveyor.survey(SAMPLE, rng)?;
    if surveyor.counts.is_handful() {
        let verdict = few::verdict(surveyor.job.points, surveyor.counts, &survey.sweep);
        return Ok((survey, verdict));
    }
    let (mut verdict, is_clear) = weigh(surveyor, &survey, rng);
    if !is_clear && !survey.sample.is_complete {
        survey = surveyor.survey(SECOND_LOOK * survey.size, rng)?;
        (verdict, _) = weigh(surveyor, &survey, rng);
    }
    Ok((survey, verdict))
}

/// The verdict of one survey, and whether it is clear enough to need no more rows.
fn weigh(surveyor: &Surveyor<'_, '_>, survey: &Survey<'_>, rng: &mut Rng) -> (Verdict, bool) {
    let (points, shortest) = (surveyor.job.points, survey.lengths.shortest());
    let boosted = (!survey.sample.is_complete).then(|| {
        remote::boosted_sample(
            points,
            surveyor.counts,
            survey.fit(shortest),
            survey.size,
            rng,
        )
    });
    let cloud = Cloud::new(&boosted.as_ref().unwrap_or(&survey.sample).spread);
    let groups = count(&cloud, survey);

    let is_level = groups.members.iter().all(|group| group.len() == 1);
    let keeps_own = is_level
        && surveyor
            .own
            .get(groups.len())
            .is_some_and(|_| groups.len() == shortest);
    let centres = pieces::means(&groups.members, points.dim());
    let verdict = Verdict {
        k: groups.len().max(1),
        remarks: report::remarks(&cloud, &groups, &centres),
        centres: (groups.len() > 1 && !keeps_own).then_some(centres),
    };
    (verdict, is_level && groups.shallowest > valley::CLEAR)
}

/// Steps 2 to 4.
fn count(cloud: &Cloud<'_>, survey: &Survey<'_>) -> Groups {
    let group_level = |k| {
        let pieces = divide::divide(cloud, cloud.cut(&survey.fit(k).centres));
        groups::join(cloud, pieces)
    };
    let shortest = survey.lengths.shortest();
    let mut groups = group_level(shortest);
    let pieces: usize = groups.members.iter().map(Vec::len).sum();
    if (groups.len() as f64) < MOSTLY_KEPT * pieces.max(1) as f64 {
        let coarser = coarser_level(&survey.lengths, cloud.points.len(), groups.len());
        if coarser < shortest {
            groups = group_level(coarser);
        }
    }
    touching::best_level(cloud, &survey.sweep, &survey.lengths, &groups).unwrap_or(groups)
}

/// The level past which more pieces gain less than half of what they have on average.
///
/// Round pieces describe a long or heavy-tailed cluster better the more there are, until they are
/// too small to test.
fn coarser_level(lengths: &Lengths, rows: usize, joined: usize) -> usize {
    let shortest = lengths.shortest();
    let average_gain = -lengths.at(shortest) / (shortest as f64).ln();
    let last = (rows / 32).max(2 * joined + 2);
    lengths.shortest_at_price((average_gain / 2.0).min(MAX_PRICE), last)
}

/// Refines the groups' `means` on every row, unless that would take one away from its group.
///
/// A far outlier would drag its centre off, and leave two clusters to share another.
fn settle<'a>(job: &Job<'a>, means: Array2<f64>) -> Result<(Solver<'a>, Fit)> {
    let mut solver = Solver::for_passes(job.points, FINAL_PASSES);
    let refined = solver.run(means.clone(), FINAL)?;
    let has_drifted = |cluster: usize| {
        let own = centre(&means, cluster);
        let drift = squared_distance(own, centre(&refined.centres, cluster)) / MAX_DRIFT.powi(2);
        let mut others = (0..means.nrows()).filter(|&other| other != cluster);
        others.any(|other| squared_distance(own, centre(&means, other)) < drift)
    };
    let fit = if (0..means.nrows()).any(has_drifted) {
        solver.run(means, Stop::AT_ONCE)?
    } else {
        refined
    };
    Ok((solver, fit))
}
