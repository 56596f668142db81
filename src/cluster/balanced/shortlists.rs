//! The few clusters that each row may join, which stand in for an n × k table of costs.

use std::ops::Range;

use ndarray::ArrayRef2;

use crate::data::Points;
use crate::error::Result;
use crate::kernel::pairwise::Panel;
use crate::kernel::{blocks, distances_to_centres};
use crate::lloyd::flat;

/// The most clusters on a list.
pub(super) const WIDTH: usize = 6;

/// For each row, some distinct clusters and what it costs there: weight times squared distance.
pub(super) struct Shortlists {
    width: usize,
    clusters: Vec<u32>,
    costs: Vec<f64>,
}

impl Shortlists {
    /// The clusters where each row's cost plus the cluster's price is least, the best first.
    pub(super) fn new(
        points: &Points<'_>,
        centres: &ArrayRef2<f64>,
        prices: &[f64],
    ) -> Result<Self> {
        let (len, (k, dim)) = (points.len(), centres.dim());
        let (panel, width) = (Panel::new(points.rows(), flat(centres)), k.min(WIDTH));
        let (mut clusters, mut costs) = (vec![0; len * width], vec![0.0; len * width]);
        let block = (16_384 / k).clamp(12, 256);
        let parts = blocks::ranges(len, block)
            .zip(clusters.chunks_mut(block * width))
            .zip(costs.chunks_mut(block * width));
        let list_block = |((rows, clusters), costs): ((Range<usize>, &mut [u32]), &mut [f64])| {
            let mut table = panel.distances(rows.clone());
            let lists = clusters
                .chunks_exact_mut(width)
                .zip(costs.chunks_exact_mut(width));
            for ((row, all), (clusters, costs)) in
                rows.clone().zip(table.chunks_exact_mut(k)).zip(lists)
            {
                let weight = points.weight(row);
                all.iter_mut()
                    .for_each(|distance| *distance = weight * distance.powi(2));
                list_cheapest(all, prices, clusters);
                for (cost, &cluster) in costs.iter_mut().zip(&*clusters) {
                    *cost = all[cluster as usize];
                }
            }
            points.report_work(4 * blocks::work(rows.len(), dim, k))
        };
        let outcomes = blocks::map(parts, 4 * blocks::work(len, dim, k), list_block);
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(Self {
            width,
            clusters,
            costs,
        })
    }

    /// The clusters of one row, each with its cost.
    pub(super) fn of(&self, row: usize) -> impl Iterator<Item = (u32, f64)> + Clone {
        let places = row * self.width..(row + 1) * self.width;
        let clusters = self.clusters[places.clone()].iter().copied();
        clusters.zip(self.costs[places].iter().copied())
    }

    /// What `row` costs in a cluster that is on its list.
    pub(super) fn cost(&self, row: usize, cluster: u32) -> f64 {
        let entry = self.of(row).find(|entry| entry.0 == cluster);
        entry.expect("a row's own cluster is on its list").1
    }

    /// The first cluster on each list.
    pub(super) fn firsts(&self) -> Vec<u32> {
        self.clusters.iter().copied().step_by(self.width).collect()
    }

    /// Puts each row's own cluster on its list, so that the lists allow at least these `labels`.
    pub(super) fn include(
        &mut self,
        points: &Points<'_>,
        centres: &ArrayRef2<f64>,
        labels: &[u32],
    ) {
        for (row, &label) in labels.iter().enumerate() {
            if self.of(row).all(|(cluster, _)| cluster != label) {
                let last = (row + 1) * self.width - 1;
                let distance = distances_to_centres(points.rows(), row, &[label], flat(centres))[0];
                (self.clusters[last], self.costs[last]) = (label, points.weight(row) * distance);
            }
        }
    }

    /// Brings the costs up to date with `centres`, and keeps the clusters.
    pub(super) fn remeasure(&mut self, points: &Points<'_>, centres: &ArrayRef2<f64>) {
        let (len, dim, width) = (points.len(), points.dim(), self.width);
        let block = 256;
        let parts = blocks::ranges(len, block)
            .zip(self.clusters.chunks(block * width))
            .zip(self.costs.chunks_mut(block * width));
        blocks::map(
            parts,
            width * blocks::work(len, dim, 1),
            |((rows, clusters), costs)| {
                for place in 0..width {
                    let labels: Vec<u32> =
                        clusters[place..].iter().copied().step_by(width).collect();
                    let distances =
                        distances_to_centres(points.rows(), rows.start, &labels, flat(centres));
                    let costs = costs[place..].iter_mut().step_by(width);
                    for ((cost, distance), row) in costs.zip(distances).zip(rows.clone()) {
                        *cost = points.weight(row) * distance;
                    }
                }
            },
        );
    }
}

/// Fills `list` with the clusters of least cost plus price, the lowest first on a tie.
fn list_cheapest(costs: &[f64], prices: &[f64], list: &mut [u32]) {
    let (mut totals, last) = ([f64::INFINITY; WIDTH], list.len() - 1);
    for (cluster, (cost, price)) in costs.iter().zip(prices).enumerate() {
        let total = cost + price;
        if cluster <= last || total < totals[last] {
            let mut place = cluster.min(last);
            while place > 0 && total < totals[place - 1] {
                (totals[place], list[place]) = (totals[place - 1], list[place - 1]);
                place -= 1;
            }
            (totals[place], list[place]) = (total, cluster as u32);
        }
    }
}
