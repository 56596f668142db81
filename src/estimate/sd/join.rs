//! Joins the pieces that a walk or a split has left of one cluster, such as its tails.

use ndarray::Array2;

use super::tolerance::Tolerance;
use crate::data::{Points, Progress};
use crate::error::Result;
use crate::estimate::group::Group;
use crate::estimate::splitting::with_pairs_joined;
use crate::kernel::{blocks, squared_distance};
use crate::lloyd::{Fit, Solver, Stop, centre};

/// How many of its nearest pieces each is compared with.
const NEIGHBOURS: usize = 3;

/// Enough for rows on the wrong side of a cut to find their own piece.
const SETTLE: Stop = Stop::new(5, 1e-3);

/// Pieces of which no two are one cluster.
pub(super) struct Joined<'a> {
    pub groups: Vec<Group<'a>>,
    /// Whether well-separated clusters were joined to keep within the limit.
    pub was_forced: bool,
}

#[derive(Clone, Copy)]
struct Link {
    pair: [usize; 2],
    separation: f64,
}

/// Joins neighbours, the closest first, until all are separated and there are at most `most`.
/// `record` is told of the fit and its least separation in each round.
pub(super) fn join<'a>(
    points: &'a Points<'a>,
    mut centres: Array2<f64>,
    tolerance: Tolerance,
    most: usize,
    mut record: impl FnMut(&Fit, f64),
) -> Result<Joined<'a>> {
    let mut solver = Solver::new(points);
    let mut was_forced = false;
    loop {
        let fit = solver.run(centres, SETTLE)?;
        let work = blocks::work(points.len(), points.dim(), 64 * NEIGHBOURS);
        let groups = blocks::map(solver.members(fit.k()).iter(), work, |rows| {
            Group::new(points, rows)
        });
        let links = blocks::map(0..fit.k(), work, |piece| {
            weakest_link(&fit, &groups, piece, tolerance)
        });
        let mut links: Vec<Link> = links.into_iter().flatten().collect();
        links.sort_by(|a, b| a.separation.total_cmp(&b.separation));
        let weakest = links.first().map_or(0.0, |link| link.separation);
        record(&fit, weakest);
        points.report(Progress::Tried { k: fit.k() })?;

        if weakest <= 1.0 {
            links.retain(|link| link.separation <= 1.0);
        } else {
            links.truncate(fit.k().saturating_sub(most));
            was_forced |= !links.is_empty();
        }
        if links.is_empty() {
            return Ok(Joined { groups, was_forced });
        }
        centres = with_pairs_joined(&fit, links.iter().map(|link| link.pair));
    }
}

/// The link of `piece` to the neighbour that it is least clearly apart from.
fn weakest_link(
    fit: &Fit,
    groups: &[Group<'_>],
    piece: usize,
    tolerance: Tolerance,
) -> Option<Link> {
    let distance =
        |other| squared_distance(centre(&fit.centres, piece), centre(&fit.centres, other));
    let mut others: Vec<_> = (0..fit.k())
        .filter(|&other| other != piece)
        .map(|other| (distance(other), other))
        .collect();
    if others.len() > NEIGHBOURS {
        others.select_nth_unstable_by(NEIGHBOURS, |a, b| a.0.total_cmp(&b.0));
    }
    let link = |&(_, other): &(f64, usize)| Link {
        pair: [piece, other],
        separation: tolerance.separation_between(&groups[piece], &groups[other]),
    };
    others
        .iter()
        .take(NEIGHBOURS)
        .map(link)
        .min_by(|a, b| a.separation.total_cmp(&b.separation))
}
