//! Stage 3: how well a grouping fits the rows.

use super::cloud::Cloud;
use super::mechanism::Mechanism;
use super::thresholds::{
    LEAST_ABOVE_CHANCE, LOW_DIMENSION_MODULARITY, MARGIN, MODULARITY, NEIGHBOURS, PROBES,
};
use crate::data::statistics::stratified_indices;
use crate::kernel::pairwise::Panel;
use crate::kernel::{ClusterSums, blocks, squared_distance};
use crate::lloyd::flat;

/// Even a pair is asked about this many neighbours. Rank r, from 0, weighs 1/(r + this).
const FEWEST_ASKED: usize = 3;

/// Far ranks need not be exact, so up to this many rows share a landmark.
const LONGEST_STRIDE: usize = 4;

/// How well a grouping fits. Each is 0 for one cluster.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Score {
    /// How many of a row's nearest rows are in its cluster, beyond chance. It looks at as many rows
    /// as the cluster has, and each doubling of the rank counts alike, so it prefers no scale.
    pub agreement: f64,
    /// That, and some of the modularity: the share of links inside a cluster, beyond chance (Newman).
    pub shape_free: f64,
    /// What levels are ranked by. Where rows form no shapes it also counts their margin, which is 0
    /// on the border with the next cluster and 1 at their own centre.
    pub total: f64,
}

impl Score {
    /// For clusters that each lie on one spot.
    pub(super) const FULL: Self = Self {
        agreement: 1.0,
        shape_free: 1.0,
        total: 1.0,
    };
}

/// For some rows, the others in order of distance.
#[derive(Debug)]
pub(super) struct Scorer<'c> {
    cloud: &'c Cloud<'c>,
    /// Beyond the graph's neighbours, only these rows are ranked.
    landmarks: Vec<usize>,
    /// Each probe, and the landmarks at `ranks` from it.
    probes: Vec<(usize, Vec<u32>)>,
    /// The ranks among the landmarks that are looked at, each with the weight that it stands for.
    ranks: Vec<(usize, f64)>,
}

impl<'c> Scorer<'c> {
    pub(super) fn new(cloud: &'c Cloud<'c>) -> Self {
        let stride = cloud.len().div_ceil(PROBES).min(LONGEST_STRIDE);
        let landmarks = stratified_indices(cloud.len(), cloud.len() / stride);
        // Far ranks weigh little, so one stands for those around it.
        let step = |rank: usize| 1 + rank / 8;
        let first = NEIGHBOURS / stride;
        let ranks = std::iter::successors(Some(first), |&rank| Some(rank + step(rank)));
        let ranks = Vec::from_iter(ranks.take_while(|&rank| rank + 1 < landmarks.len()).map(
            |rank| {
                let [from, to] = [rank, rank + step(rank)].map(|rank| rank * stride + FEWEST_ASKED);
                (rank, ((to as f64 - 0.5) / (from as f64 - 0.5)).ln())
            },
        ));

        let ranked = cloud.points.select(&landmarks);
        let rows = stratified_indices(cloud.len(), PROBES);
        let probes = blocks::map(rows.chunks(16), cloud.work(PROBES), |rows| {
            let values = cloud.points.centres_at(rows);
            let table = Panel::new(ranked.rows(), flat(&values)).distances(0..ranked.len());
            let probe = |(place, &row): (usize, &usize)| {
                let distances = table[place..].iter().step_by(rows.len());
                // The leading bits of a distance sort as it does, and the row breaks ties.
                let mut order: Vec<u64> = (distances.zip(&landmarks))
                    .filter(|&(_, &other)| other != row)
                    .map(|(distance, &other)| distance.to_bits() >> 32 << 32 | other as u64)
                    .collect();
                order.sort_unstable();
                let others = ranks.iter().map(|&(rank, _)| order[rank] as u32);
                (row, others.collect())
            };
            Vec::from_iter(rows.iter().enumerate().map(probe))
        });
        Self {
            cloud,
            landmarks,
            probes: probes.concat(),
            ranks,
        }
    }

    pub(super) fn score(&self, labels: &[usize]) -> Score {
        let (cloud, points) = (self.cloud, &self.cloud.points);
        let k = labels.iter().max().map_or(0, |last| last + 1);
        if k == 1 {
            return Score::default();
        }
        let origins = points.rows().origin().repeat(k);
        let sums = ClusterSums::of(points.rows(), points.weights(), labels, &origins);
        let means = sums.means(&origins);
        let centre = |label: usize| &means[label * points.dim()..][..points.dim()];
        let mut landmarks = vec![0; k];
        self.landmarks
            .iter()
            .for_each(|&row| landmarks[labels[row]] += 1);

        let ranks_below = |count: &usize| self.ranks.partition_point(|rank| rank.0 + 1 < *count);
        let far_ranks = Vec::from_iter(landmarks.iter().map(ranks_below));
        let near_shares: [f64; NEIGHBOURS] =
            std::array::from_fn(|rank| ((rank + FEWEST_ASKED) as f64).recip());

        let [mut agreement, mut inside, mut margin, mut total] = [0.0; 4];
        for (row, far) in &self.probes {
            let (label, weight) = (labels[*row], points.weight(*row));
            let others_in_cluster = sums.sizes[label] - 1;
            let near = cloud.graph.nearest[*row].iter().map(|link| labels[link.to]);
            let far = far.iter().map(|&other| labels[other as usize]);

            let (mut agreeing, mut asked) = (0.0, f64::MIN_POSITIVE);
            let mut ask = |(other, share): (usize, f64)| {
                asked += share;
                agreeing += share * f64::from(other == label);
            };
            let near_shares = near_shares
                .into_iter()
                .take(others_in_cluster.max(FEWEST_ASKED));
            near.clone().zip(near_shares).for_each(&mut ask);
            let far_shares = self.ranks[..far_ranks[label]].iter().map(|rank| rank.1);
            far.clone().zip(far_shares).for_each(ask);
            let chance = others_in_cluster as f64 / (labels.len() - 1) as f64;
            agreement +=
                weight * (agreeing / asked - chance) / (1.0 - chance).max(LEAST_ABOVE_CHANCE);

            let crossing = near.clone().filter(|&other| other != label).count();
            inside += weight * (1.0 - crossing as f64 / near.len().max(1) as f64);

            let own_margin = near
                .chain(far)
                .find(|&other| other != label)
                .map_or(1.0, |rival| {
                    let [own, other] = [label, rival]
                        .map(|label| squared_distance(cloud.row(*row), centre(label)));
                    let apart = squared_distance(centre(label), centre(rival));
                    ((other - own) / apart.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
                });
            margin += weight * own_margin;
            total += weight;
        }
        let whole: f64 = sums.weights.iter().sum();
        let by_chance: f64 = sums.weights.iter().map(|part| (part / whole).powi(2)).sum();
        let (agreement, modularity) = (agreement / total, inside / total - by_chance);
        let shape_free = agreement + LOW_DIMENSION_MODULARITY * modularity;
        let total = match cloud.is_low_dimensional() || !cloud.rule.uses(Mechanism::Margins) {
            true => shape_free,
            false => agreement + MODULARITY * modularity + MARGIN * margin / total,
        };
        Score {
            agreement,
            shape_free,
            total,
        }
    }
}
