//! Stage 4: whether a valley in the density lies between two clusters.

use std::collections::{BTreeMap, BTreeSet};

use super::cloud::{self, Cloud, Cluster};
use super::line::Line;
use super::mechanism::Mechanism;
use super::thresholds::{
    CLEAR_SEPARATION, FEW_ROWS, MINOR, NARROW, PLAIN_SEPARATION, SIGNIFICANT, TESTED_NEIGHBOURS,
    WIDE_SEPARATION, WRAPPED,
};
use super::{geodesic, mixture};
use crate::data::statistics::weighted_quantile;
use crate::error::Result;
use crate::kernel::{blocks, squared_distance};
use crate::lloyd::{Split, centre};

/// Where two clusters meet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Border {
    /// The lighter cluster, and the heavier.
    pub pair: [usize; 2],
    /// The depth of the valley, in standard errors. Negative if the border is a ridge.
    pub depth: f64,
    /// The distance between the centres, in standard deviations along the line through them.
    separation: f64,
    /// Whether the lighter cluster is much lighter.
    is_lopsided: bool,
    /// Whether it is wider too, as the tail of a blob is, or the noise around it.
    pub is_fringe: bool,
}

/// The clusters of one grouping, and how they adjoin.
#[derive(Debug)]
pub(super) struct Partition<'c> {
    cloud: &'c Cloud<'c>,
    pub labels: Vec<usize>,
    pub clusters: Vec<Cluster>,
    /// For each cluster, its number of links to each that it has any to, itself included.
    links: Vec<BTreeMap<usize, f64>>,
}

impl<'c> Partition<'c> {
    pub(super) fn new(cloud: &'c Cloud<'c>, labels: &[usize]) -> Self {
        let members = cloud::members(labels);
        let labels = cloud::labels(&members, cloud.len());
        let links = cloud.graph.between(&labels, members.len());
        let clusters = blocks::map(members.into_iter(), cloud.work(32), |rows| {
            cloud.cluster(rows)
        });
        Self {
            cloud,
            labels,
            clusters,
            links,
        }
    }

    fn links(&self, [a, b]: [usize; 2]) -> f64 {
        self.links[a].get(&b).copied().unwrap_or(0.0)
    }

    /// Each cluster with the [`TESTED_NEIGHBOURS`] that it has most links to, and with the nearest.
    fn pairs(&self) -> Vec<[usize; 2]> {
        let (k, dim) = (self.clusters.len(), self.cloud.points.dim());
        let pairs = blocks::map(0..k, 8 * blocks::work(k, dim, k), |own| {
            let mut linked = Vec::from_iter(self.links[own].iter().filter(|link| *link.0 != own));
            linked.sort_by(|a, b| b.1.total_cmp(a.1));
            let distance = |other: usize| {
                squared_distance(&self.clusters[own].centre, &self.clusters[other].centre)
            };
            let others = (0..k).filter(|&other| other != own);
            let nearest = others.min_by_key(|&other| distance(other).to_bits());
            let rivals = linked
                .iter()
                .take(TESTED_NEIGHBOURS)
                .map(|link| *link.0)
                .chain(nearest);
            Vec::from_iter(rivals.map(|other| [own.min(other), own.max(other)]))
        });
        Vec::from_iter(BTreeSet::from_iter(pairs.concat()))
    }

    fn borders(&self, pairs: &[[usize; 2]]) -> Vec<Border> {
        blocks::map(pairs.iter(), self.cloud.work(512), |&pair| {
            self.border(pair)
        })
    }

    /// The median depth of the borders, and the same with credit for small clusters that lie wide
    /// apart. A border counts by the root of its links, so one that few rows lie along says little.
    pub(super) fn typical_border(&self) -> (f64, f64) {
        let mut pairs = self.pairs();
        if pairs.iter().any(|&pair| self.links(pair) > 0.0) {
            pairs.retain(|&pair| self.links(pair) > 0.0);
        }
        // A few dozen settle a median.
        let some = Vec::from_iter(
            pairs
                .iter()
                .copied()
                .step_by(pairs.len().div_ceil(48).max(1)),
        );
        let borders = self.borders(&some);
        let median = |value: &dyn Fn(&Border) -> f64| {
            let weighted = |border| (value(border), self.links(border.pair).max(1.0).sqrt());
            weighted_quantile(borders.iter().map(weighted).collect(), 0.5)
        };
        let credit = |border: &Border| {
            let [a, b] = border
                .pair
                .map(|cluster| self.clusters[cluster].observations);
            let counts = a.min(b) < FEW_ROWS && self.cloud.rule.uses(Mechanism::SmallClusters);
            // One or two rows have no spread to be apart by.
            let freedom = (1.0 - 2.0 / a.min(b)).max(0.0);
            let excess = (border.separation - WIDE_SEPARATION).clamp(0.0, 2.0);
            if counts { freedom * excess } else { 0.0 }
        };
        (
            median(&|border| border.depth),
            median(&|border| border.depth + credit(border)),
        )
    }

    /// Whether the rows form a chain that winds through space, as overlapping windows do, and it
    /// runs across this border. Its stretches lie wide apart, but nothing parts them.
    fn is_chained(&self, [a, b]: [usize; 2]) -> bool {
        let crosses = |&row: &usize| {
            self.cloud
                .graph
                .mutual_neighbours(row)
                .any(|to| self.labels[to] == b)
        };
        self.cloud.is_chain && self.clusters[a].rows.iter().any(crosses)
    }

    fn add_third_party_rows(&self, line: &mut Line, pair @ [a, b]: [usize; 2]) {
        if line.separation() < CLEAR_SEPARATION && self.cloud.rule.uses(Mechanism::ThirdPartyRows) {
            let adjoins_both =
                |other: &usize| !pair.contains(other) && self.links([b, *other]) > 0.0;
            let others = self.links[a].keys().copied().filter(adjoins_both);
            let sides = pair.map(|cluster| &self.clusters[cluster]);
            line.add_third_party_rows(self.cloud, sides, others.map(|other| &self.clusters[other]));
        }
    }

    /// Whether some clusters touch, and every two that do look like Gaussians.
    pub(super) fn is_mixture(&self) -> bool {
        let linked = self
            .pairs()
            .into_iter()
            .filter(|&pair| self.links(pair) > 0.0);
        let mut touching = Vec::new();
        for border in linked
            .map(|pair| self.border(pair))
            .filter(|border| border.depth < SIGNIFICANT)
        {
            let sides @ [a, b] = border.pair.map(|cluster| &self.clusters[cluster]);
            let mut line = Line::new(self.cloud, a, b);
            self.add_third_party_rows(&mut line, border.pair);
            // Two Gaussians fit a skewed blob well too, but show no dip there.
            if !(border.depth > 1.0 && !border.is_lopsided && line.has_two_peaks()) {
                return false;
            }
            touching.push(sides);
        }
        // A bend crowds the ends of a projection, but not those of the way along the links.
        let is_no_bend = |&sides: &[&Cluster; 2]| {
            let along_links = geodesic::projected(self.cloud, &self.labels, sides);
            along_links.is_none_or(|sides| mixture::log_likelihood_ratio(&sides, &[]) > 0.0)
        };
        !touching.is_empty() && (self.is_plain() || touching.iter().all(is_no_bend))
    }

    fn border(&self, pair @ [a, b]: [usize; 2]) -> Border {
        let (cloud, sides) = (self.cloud, pair.map(|cluster| &self.clusters[cluster]));
        let mut line = Line::new(cloud, sides[0], sides[1]);
        let separation = line.separation();
        let width = self.links(pair) / self.links([a, a]).min(self.links([b, b]));
        let overlap = line.overlap();
        // A line says little about two clusters that reach far past each other along it.
        let may_bend = cloud.rule.uses(Mechanism::Bends)
            && cloud.dimension.round() > 1.0
            && (width < NARROW || overlap > MINOR);
        let along_links = || geodesic::depth(cloud, &self.labels, sides);

        let depth = if self.is_chained(pair) {
            0.0
        } else if may_bend && width < WRAPPED && overlap > WRAPPED {
            along_links()
        } else {
            self.add_third_party_rows(&mut line, pair);
            // A bend crowds the rows at the ends of a projection, which passes for a valley.
            let may_be_bend = may_bend && separation < 2.0 * CLEAR_SEPARATION;
            match line.depth() {
                depth if may_be_bend && depth > 0.0 => depth.min(along_links()),
                depth => depth,
            }
        };
        let pair = if sides[0].weight < sides[1].weight {
            pair
        } else {
            [b, a]
        };
        let [lighter, heavier] = pair.map(|cluster| &self.clusters[cluster]);
        let is_lopsided = lighter.weight < MINOR * heavier.weight;
        Border {
            pair,
            depth,
            separation,
            is_lopsided,
            is_fringe: is_lopsided && lighter.variance() > heavier.variance(),
        }
    }

    /// Joins clusters across the borders that are open, the shallowest first. A cluster is
    /// tested afresh after each join, because more rows show more. Returns the borders that remain.
    pub(super) fn joined(
        mut self,
        is_open: impl Fn(&Border) -> bool,
    ) -> Result<(Self, Vec<Border>)> {
        loop {
            self.cloud.points.report_work(self.cloud.work(4096))?;
            let mut borders = self.borders(&self.pairs());
            borders.sort_by(|a, b| a.depth.total_cmp(&b.depth));
            let mut joined = vec![None; self.clusters.len()];
            for border in borders.iter().filter(|border| is_open(border)) {
                let [lighter, heavier] = border.pair;
                // A cluster can take in many small ones at once, since they hardly change it.
                let is_free =
                    joined[heavier].is_none_or(|into| into == heavier && border.is_lopsided);
                if joined[lighter].is_none() && is_free {
                    (joined[lighter], joined[heavier]) = (Some(heavier), Some(heavier));
                }
            }
            if joined.iter().all(Option::is_none) {
                return Ok((self, borders));
            }
            let relabel = |&label: &usize| joined[label].unwrap_or(label);
            self = Self::new(self.cloud, &Vec::from_iter(self.labels.iter().map(relabel)));
        }
    }

    /// Whether one sizeable cluster is wider than another by the factor that parts two blobs.
    pub(super) fn has_uneven_spreads(&self) -> bool {
        let sizeable = self
            .clusters
            .iter()
            .filter(|cluster| cluster.observations >= FEW_ROWS);
        let variances = sizeable.map(Cluster::variance);
        variances.clone().fold(0.0, f64::max)
            > CLEAR_SEPARATION * CLEAR_SEPARATION * variances.fold(f64::INFINITY, f64::min)
    }

    /// Whether the clusters' halves lie, on average, no further apart than those of a Gaussian.
    pub(super) fn is_plain(&self) -> bool {
        let (cloud, points) = (self.cloud, &self.cloud.points);
        let separations = blocks::map(self.clusters.iter(), cloud.work(256), |cluster| {
            let Some(halves) = Split::across_principal_axis(points, &cluster.rows) else {
                return 0.0;
            };
            let distance =
                |row, half| squared_distance(cloud.row(row), centre(&halves.centres, half));
            let is_first = |&&row: &&usize| distance(row, 0) <= distance(row, 1);
            let (first, second): (Vec<_>, Vec<_>) = cluster.rows.iter().partition(is_first);
            if first.is_empty() || second.is_empty() {
                return 0.0;
            }
            let line = Line::new(cloud, &cloud.cluster(first), &cloud.cluster(second));
            cluster.weight * line.separation().min(CLEAR_SEPARATION)
        });
        separations.iter().sum::<f64>() < PLAIN_SEPARATION * points.total_weight()
    }
}
