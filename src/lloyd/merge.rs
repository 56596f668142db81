//! Which clusters could share a centre at little cost.

use ndarray::Array1;

use super::fit::Fit;
use super::{centre, flat};
use crate::kernel::{Neighbours, Rows, blocks, squared_distance};

/// Two clusters that could share a centre.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Merge {
    pub pair: [usize; 2],
    /// How much the error rises if no other row moves (Ward's cost).
    pub cost: f64,
}

/// How much the error rises if two clusters, each a weight and a centre, share their mean.
pub(crate) fn ward_cost(a: (f64, &[f64]), b: (f64, &[f64])) -> f64 {
    a.0 * b.0 / (a.0 + b.0) * squared_distance(a.1, b.1)
}

impl Fit {
    /// The mean of two clusters together.
    pub(crate) fn joint_centre(&self, [a, b]: [usize; 2]) -> Array1<f64> {
        let share = self.weights[b] / (self.weights[a] + self.weights[b]);
        &self.centres.row(a) + (&self.centres.row(b) - &self.centres.row(a)) * share
    }

    /// Those of `pairs` that share no cluster with one that was kept before them.
    pub(crate) fn disjoint(&self, pairs: impl Iterator<Item = [usize; 2]>) -> Vec<[usize; 2]> {
        let (mut kept, mut is_taken) = (Vec::new(), vec![false; self.k()]);
        for pair @ [a, b] in pairs {
            if !is_taken[a] && !is_taken[b] {
                (is_taken[a], is_taken[b]) = (true, true);
                kept.push(pair);
            }
        }
        kept
    }
}

/// Each cluster's cheapest merge, the cheapest first, with no pair twice.
///
/// Among very many clusters, each looks only at its nearest. It may then miss a light one further
/// off, but that one finds a merge that is about as cheap.
pub(crate) fn cheapest_merges(fit: &Fit) -> Vec<Merge> {
    const MANY: usize = 256;
    const NEAREST: usize = 8;
    let (k, dim) = fit.centres.dim();
    let cluster = |at: usize| (fit.weights[at], centre(&fit.centres, at));
    let cheapest = |a: usize, others: &mut dyn Iterator<Item = usize>| {
        let merges = others.filter(|&b| b != a).map(|b| Merge {
            pair: [a.min(b), a.max(b)],
            cost: ward_cost(cluster(a), cluster(b)),
        });
        merges.min_by(|x, y| x.cost.total_cmp(&y.cost))
    };
    let (centres, each) = (Rows::new(flat(&fit.centres), dim), Vec::from_iter(0..k));
    let search =
        (k > MANY).then(|| Neighbours::new(&centres, None, flat(&fit.centres), &each, NEAREST + 1));
    let parts = blocks::map(
        blocks::ranges(k, 32),
        8 * blocks::work(k, dim, k),
        |range| {
            let Some(search) = &search else {
                return range.filter_map(|a| cheapest(a, &mut (0..k))).collect();
            };
            let (mut merges, mut clusters) = (Vec::new(), range.clone());
            search.visit(range, &mut |_, nearest| {
                let mut others = nearest.iter().map(|near| near.cluster);
                merges.extend(clusters.next().and_then(|a| cheapest(a, &mut others)));
            });
            merges
        },
    );
    let mut merges = parts.concat();
    merges.sort_by(|x, y| x.cost.total_cmp(&y.cost).then(x.pair.cmp(&y.pair)));
    merges.dedup_by_key(|merge| merge.pair);
    merges
}
