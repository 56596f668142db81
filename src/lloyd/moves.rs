//! The two ways to change k by one: split a cluster, or merge a pair.

use ndarray::{Array2, Axis, aview1, stack};

use super::fit::{Fit, Stop};
use super::solver::Solver;
use super::{centre, flat};
use crate::data::Points;
use crate::error::Result;
use crate::kernel::{blocks, squared_distance};

/// Two centres for the points of one cluster.
#[derive(Clone, Debug)]
pub(crate) struct Split {
    pub centres: Array2<f64>,
    /// How much less error they leave than one centre.
    pub gain: f64,
}

/// Two clusters that could share a centre.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Merge {
    pub pair: [usize; 2],
    /// How much the error rises if no other row moves (Ward's cost).
    pub cost: f64,
}

impl Merge {
    /// The mean of both clusters.
    pub(crate) fn centre(&self, fit: &Fit) -> ndarray::Array1<f64> {
        let [a, b] = self.pair;
        let share = fit.weights[b] / (fit.weights[a] + fit.weights[b]);
        &fit.centres.row(a) + (&fit.centres.row(b) - &fit.centres.row(a)) * share
    }
}

/// A good split of `points`, found without randomness. `None` if they all lie on one spot.
///
/// Two starts are tried, both towards the farthest point: a cut through the mean, which finds two
/// halves in any dimension, and a centre on that point, which finds a small group far out.
pub(crate) fn bisect(points: &Points<'_>) -> Result<Option<Split>> {
    const STOP: Stop = Stop::new(6, 1e-2);
    let mut solver = Solver::for_passes(points, 1);
    let whole = solver.one_cluster()?;
    let Some(&farthest) = solver.farthest_rows(&whole.centres, 1, true).first() else {
        return Ok(None);
    };
    let (mean, far) = (whole.centres.row(0), solver.layout.rows.row(farthest));
    let step = (&aview1(&far) - &mean) * 0.25;
    let starts = [
        stack![Axis(0), &mean - &step, &mean + &step],
        stack![Axis(0), mean, aview1(&far)],
    ];

    let mut best: Option<Split> = None;
    for start in starts {
        let halves = match solver.run(start, STOP) {
            Err(crate::Error::TooFewDistinctRows { .. }) => return Ok(None),
            outcome => outcome?,
        };
        let gain = whole.error() - halves.error();
        if best
            .as_ref()
            .is_none_or(|best| gain > best.gain * (1.0 + 1e-6))
        {
            best = Some(Split {
                centres: halves.centres,
                gain,
            });
        }
    }
    Ok(best)
}

/// Each cluster's cheapest merge, the cheapest first, with no pair twice. Takes k²d.
pub(crate) fn cheapest_merges(fit: &Fit) -> Vec<Merge> {
    let (k, dim) = fit.centres.dim();
    let cheapest_for = |a: usize| {
        let (own, weight) = (centre(&fit.centres, a), fit.weights[a]);
        let others = flat(&fit.centres)
            .chunks_exact(dim)
            .zip(&fit.weights)
            .enumerate();
        others
            .filter(|&(b, _)| b != a)
            .map(|(b, (other, other_weight))| Merge {
                pair: [a.min(b), a.max(b)],
                cost: weight * other_weight / (weight + other_weight)
                    * squared_distance(own, other),
            })
            .min_by(|x, y| x.cost.total_cmp(&y.cost))
    };
    let mut merges: Vec<Merge> = blocks::map(0..k, 8 * blocks::work(k, dim, k), cheapest_for)
        .into_iter()
        .flatten()
        .collect();
    merges.sort_by(|x, y| x.cost.total_cmp(&y.cost).then(x.pair.cmp(&y.pair)));
    merges.dedup_by_key(|merge| merge.pair);
    merges
}
