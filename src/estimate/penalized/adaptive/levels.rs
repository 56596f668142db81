//! Stage 2: the groupings to choose among, from coarse to fine.

use std::collections::{BTreeMap, BTreeSet};

use super::cloud::{self, Cloud};
use super::mechanism::Mechanism;
use super::thresholds::{EVERY_LEVEL, NEIGHBOURS, ROWS_PER_PIECE};
use crate::error::Result;
use crate::estimate::sweep::Sweep;
use crate::lloyd::{Fit, Solver};

#[derive(Debug)]
pub(super) struct Levels<'c> {
    solver: Solver<'c>,
    sweep: Sweep,
    /// For each k, the group of each of `pieces` when they are joined along the links.
    joined: BTreeMap<usize, Vec<usize>>,
    /// The finest level of the sweep, cut wherever no link holds a piece together.
    pub pieces: Vec<usize>,
    /// The level with the shortest description, cut likewise.
    pub shortest: Vec<usize>,
}

impl<'c> Levels<'c> {
    /// K-means up to `pieces`, and the groupings that come of joining those along the graph.
    pub(super) fn new(cloud: &'c Cloud<'c>, pieces: usize) -> Result<Self> {
        // A short list may consist of pairs.
        let most = (cloud.len() / ROWS_PER_PIECE).max((cloud.len() / 2).min(NEIGHBOURS));
        let mut solver = Solver::new(&cloud.points);
        let sweep = sweep(cloud, &mut solver, pieces.min(most).max(1))?;

        // The sweep spends its centres on the largest errors, and can pass over a small cluster.
        let mut cut = |fit: &Fit| match cloud.rule.uses(Mechanism::Components) {
            true => intersection(&labels(&mut solver, fit), &cloud.graph.components),
            false => labels(&mut solver, fit),
        };
        let pieces = cut(sweep.fits().next_back().expect("a sweep is never empty"));
        let shortest = cut(shortest(cloud, &sweep));
        let joined = match cloud.rule.uses(Mechanism::GraphLevels) {
            true => along_links(cloud, &pieces, |k| sweep.get(k).is_some()),
            false => BTreeMap::new(),
        };
        Ok(Self {
            solver,
            sweep,
            joined,
            pieces,
            shortest,
        })
    }

    /// Each k that has a grouping, in rising order.
    pub(super) fn ks(&self) -> BTreeSet<usize> {
        self.sweep
            .fits()
            .map(Fit::k)
            .chain(self.joined.keys().copied())
            .collect()
    }

    /// The labels of each grouping into `k` clusters, and whether it follows the links.
    pub(super) fn at(&mut self, k: usize) -> impl Iterator<Item = (bool, Vec<usize>)> {
        let by_means = self
            .sweep
            .get(k)
            .map(|fit| (false, labels(&mut self.solver, fit)));
        let relabel =
            |groups: &Vec<usize>| self.pieces.iter().map(|&piece| groups[piece]).collect();
        let by_links = self.joined.get(&k).map(|groups| (true, relabel(groups)));
        by_means.into_iter().chain(by_links)
    }

    /// For each k of the sweep up to `last`, the share of the scatter that it leaves.
    pub(super) fn scatter(&self, last: usize) -> Vec<(usize, f64)> {
        let whole = self
            .sweep
            .get(1)
            .map_or(0.0, Fit::error)
            .max(f64::MIN_POSITIVE);
        let fits = self.sweep.fits().take_while(|fit| fit.k() <= last);
        fits.map(|fit| (fit.k(), fit.error() / whole)).collect()
    }
}

fn labels(solver: &mut Solver<'_>, fit: &Fit) -> Vec<usize> {
    solver.assign(&fit.centres);
    solver.labels()
}

/// Every k up to [`EVERY_LEVEL`], steps up to `top`, and every k around the shortest description.
fn sweep(cloud: &Cloud<'_>, solver: &mut Solver<'_>, top: usize) -> Result<Sweep> {
    let (points, mut sweep) = (&cloud.points, Sweep::default());
    let top = points.distinct(0..points.len()).take(top).count();
    let top = sweep.ascend(solver, points.centres_at(&[0]), top)?;
    let stride = |parts: usize| move |k: usize| (k / parts).min(k.saturating_sub(EVERY_LEVEL));
    sweep.descend(solver, 1..=top, stride(10))?;
    for parts in [64, usize::MAX, usize::MAX] {
        let (best, tried) = (shortest(cloud, &sweep).k(), sweep.fits().map(Fit::k));
        let below = tried.clone().rfind(|&k| k < best).unwrap_or(best);
        let above = tried.clone().find(|&k| k > best).unwrap_or(best);
        drop(tried);
        if above - below > 2 && above < top {
            sweep.descend(solver, below..=above, stride(parts))?;
        }
    }
    sweep.repair_rises(solver)?;
    Ok(sweep)
}

fn shortest<'s>(cloud: &Cloud<'_>, sweep: &'s Sweep) -> &'s Fit {
    let lengths = sweep
        .fits()
        .map(|fit| (fit, description_length(fit, cloud.dimension)));
    let shortest = lengths.min_by(|a, b| a.1.total_cmp(&b.1));
    shortest.expect("a sweep is never empty").0
}

/// The nats a row that it takes to name its cluster, to place it in a round Gaussian with that
/// cluster's variance, and to state the parameters, up to a constant.
///
/// For equal clusters that is (d/2)·ln(k^(2/d)·Eₖ): the multiplicative penalty at d = 2, and least
/// at the true k for ideal balls in every dimension.
fn description_length(fit: &Fit, dimension: f64) -> f64 {
    let (k, total) = (fit.k() as f64, fit.weights.iter().sum::<f64>());
    let pooled = fit.error() / (total - k).max(1.0);
    let cost = |(&weight, &error): (&f64, &f64)| {
        let variance = if weight < ROWS_PER_PIECE as f64 {
            2.0 * pooled + error / weight
        } else {
            // As if each row had been left out of its centre.
            error * weight / (weight - 1.0).powi(2)
        };
        let share = weight / total;
        share * (dimension / 2.0 * variance.max(f64::MIN_POSITIVE).ln() - share.ln())
    };
    // Half a nat for each coordinate of a centre, and ½ ln n each for share and variance.
    let parameters = k * (dimension / 2.0 + total.ln().max(0.0)) / total;
    fit.weights.iter().zip(&fit.errors).map(cost).sum::<f64>() + parameters
}

/// Rows share a label if they do in both `a` and `b`.
fn intersection(a: &[usize], b: &[usize]) -> Vec<usize> {
    let mut seen = BTreeMap::new();
    let label = |pair| {
        let next = seen.len();
        *seen.entry(pair).or_insert(next)
    };
    a.iter().zip(b).map(label).collect()
}

/// Joins `pieces` two at a time, for as long as any are linked. The two with the most links for
/// their size go first, so the groups follow shapes.
fn along_links(
    cloud: &Cloud<'_>,
    pieces: &[usize],
    is_wanted: impl Fn(usize) -> bool,
) -> BTreeMap<usize, Vec<usize>> {
    let count = pieces.iter().max().map_or(0, |&last| last + 1);
    let mut links = cloud.graph.between(pieces, count);
    let mut volumes = Vec::from_iter(links.iter().map(|links| links.values().sum::<f64>()));
    let (mut groups, mut levels) = (Vec::from_iter(0..count), BTreeMap::new());
    for k in (2..=count).rev() {
        let pairs = links
            .iter()
            .enumerate()
            .flat_map(|(a, links)| links.range(a + 1..).map(move |(&b, &count)| (a, b, count)));
        let affinities = pairs.map(|(a, b, count)| (a, b, count / (volumes[a] * volumes[b])));
        let closest = affinities.max_by(|x, y| x.2.total_cmp(&y.2));
        if k < count && (closest.is_none() || is_wanted(k)) {
            levels.insert(k, cloud::labels(&cloud::members(&groups), count));
        }
        let Some((kept, gone, _)) = closest else {
            break;
        };
        for (other, count) in std::mem::take(&mut links[gone]) {
            links[other].remove(&gone);
            if other != kept && other != gone {
                *links[kept].entry(other).or_default() += count;
                *links[other].entry(kept).or_default() += count;
            }
        }
        volumes[kept] += volumes[gone];
        groups
            .iter_mut()
            .filter(|group| **group == gone)
            .for_each(|group| *group = kept);
    }
    levels
}
