//! Stage 3: how well a grouping fits the rows.

use super::cloud::Cloud;
use super::thresholds::{LEAST_ROOM, MODULARITY, PROBES, SAMPLE};
use crate::data::columns::spot_check;
use crate::kernel::blocks;
use crate::kernel::pairwise::Panel;
use crate::lloyd::flat;

/// Even a pair is asked about this many neighbours. Rank r, from 0, weighs 1/(r + this).
const FEWEST_ASKED: usize = 3;

/// How well neighbours agree with a grouping. Both parts are 0 for one cluster, and at most 1.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Score {
    /// How many of a row's nearest rows are in its cluster, beyond chance. It looks at as many rows
    /// as the cluster has, and each doubling of the rank counts alike, so it prefers no scale.
    pub agreement: f64,
    /// The share of the graph's links that stay inside a cluster, beyond chance (Newman).
    pub modularity: f64,
}

impl Score {
    pub(super) fn total(self) -> f64 {
        self.agreement + MODULARITY * self.modularity
    }
}

/// For some rows, all the others in order of distance.
#[derive(Debug)]
pub(super) struct Scorer<'c> {
    cloud: &'c Cloud<'c>,
    probes: Vec<(usize, Vec<u32>)>,
    /// The ranks that are looked at, each with the weight of those that it stands for.
    ranks: Vec<(usize, f64)>,
}

impl<'c> Scorer<'c> {
    pub(super) fn new(cloud: &'c Cloud<'c>) -> Self {
        let others = cloud.len() - 1;
        // Far ranks weigh little, so one stands for those around it.
        let step = |rank: usize| 1 + rank / 16;
        let ranks = std::iter::successors(Some(0), |&rank| Some(rank + step(rank)));
        let ranks = ranks.take_while(|&rank| rank < others.min(2 * SAMPLE));
        let ranks = Vec::from_iter(
            ranks.map(|rank| (rank, step(rank) as f64 / (rank + FEWEST_ASKED) as f64)),
        );

        let rows = spot_check(cloud.len(), PROBES);
        let probes = blocks::map(rows.chunks(16), cloud.work(4 * PROBES), |rows| {
            let values = cloud.points.centres_at(rows);
            let table = Panel::new(cloud.points.rows(), flat(&values)).distances(0..cloud.len());
            let probe = |(place, &row): (usize, &usize)| {
                let distances = table[place..].iter().step_by(rows.len());
                // The leading bits of a distance sort as it does, and the row breaks ties.
                let mut order: Vec<u64> = (distances.zip(0..))
                    .filter(|&(_, other)| other != row as u64)
                    .map(|(distance, other)| distance.to_bits() >> 32 << 32 | other)
                    .collect();
                if others > 2 * SAMPLE {
                    order.select_nth_unstable(2 * SAMPLE);
                    order.truncate(2 * SAMPLE);
                }
                order.sort_unstable();
                (
                    row,
                    ranks.iter().map(|&(rank, _)| order[rank] as u32).collect(),
                )
            };
            Vec::from_iter(rows.iter().enumerate().map(probe))
        });
        Self {
            cloud,
            probes: probes.concat(),
            ranks,
        }
    }

    pub(super) fn score(&self, labels: &[u32]) -> Score {
        let k = labels.iter().max().map_or(0, |&last| last as usize + 1);
        if k == 1 {
            return Score::default();
        }
        let (mut sizes, mut volumes, mut inside) = (vec![0; k], vec![0.0; k], 0.0);
        for (row, &label) in labels.iter().enumerate() {
            sizes[label as usize] += 1;
            let weight = self.cloud.points.weight(row);
            let links = &self.cloud.graph.nearest[row];
            volumes[label as usize] += weight * links.len() as f64;
            inside += weight * links.iter().filter(|link| labels[link.to] == label).count() as f64;
        }
        let volume = volumes.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let by_chance: f64 = volumes.iter().map(|part| (part / volume).powi(2)).sum();

        let (mut agreement, mut total) = (0.0, 0.0);
        for (row, nearest) in &self.probes {
            let (label, weight) = (labels[*row], self.cloud.points.weight(*row));
            let fellows = sizes[label as usize] - 1;
            let (mut agreeing, mut asked) = (0.0, 0.0);
            let ranked = self.ranks.iter().zip(nearest);
            for ((_, share), &other) in
                ranked.take_while(|((rank, _), _)| *rank < fellows.max(FEWEST_ASKED))
            {
                asked += share;
                agreeing += share * f64::from(labels[other as usize] == label);
            }
            let chance = fellows as f64 / (labels.len() - 1) as f64;
            agreement += weight * (agreeing / asked - chance) / (1.0 - chance).max(LEAST_ROOM);
            total += weight;
        }
        Score {
            agreement: agreement / total,
            modularity: inside / volume - by_chance,
        }
    }
}
