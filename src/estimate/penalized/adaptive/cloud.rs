//! The rows that are searched, and the clusters that labels make of them.

use ndarray::{Array2, aview1};

use super::graph::Graph;
use super::mechanism::Rule;
use super::thresholds::{BULK, ISOLATION, LOW_DIMENSION, NEIGHBOURS};
use crate::data::Points;
use crate::data::statistics::{effective_size, stratified_indices};
use crate::kernel::{self, blocks, squared_distance};

/// A sample in `f64`, with its graph. Weights count observations.
#[derive(Debug)]
pub(super) struct Cloud<'a> {
    pub points: Points<'a>,
    pub graph: Graph,
    /// In how many directions a row differs from its neighbour. Constant and repeated columns add
    /// none.
    pub dimension: f64,
    /// Whether nearly every row lies between two others on a curve that turns in many directions.
    /// Among independent rows, under half are the mutual neighbour of both their nearest.
    pub is_chain: bool,
    pub rule: Rule,
}

/// Some rows of a [`Cloud`].
#[derive(Clone, Debug)]
pub(super) struct Cluster {
    pub rows: Vec<usize>,
    /// The squared distance of each from `centre`, their mean.
    pub distances: Vec<f64>,
    pub centre: Vec<f64>,
    pub weight: f64,
    /// How many rows of equal weight would say as much (Kish).
    pub observations: f64,
}

impl<'a> Cloud<'a> {
    pub(super) fn new(points: Points<'a>, rule: Rule) -> Self {
        let graph = Graph::new(&points);
        let dimension = dimension(&points, &graph);
        let threaded = (0..points.len()).filter(|&row| graph.mutual_neighbours(row).count() == 2);
        Self {
            is_chain: dimension.round() > 2.0
                && threaded.count() as f64 > BULK * points.len() as f64
                && points.len() > NEIGHBOURS,
            points,
            graph,
            dimension,
            rule,
        }
    }

    /// Only the given `rows`, which rise.
    pub(super) fn among(&self, rows: &[usize]) -> Self {
        Self {
            points: self.points.select(rows),
            graph: self.graph.among(rows),
            ..*self
        }
    }

    pub(super) fn len(&self) -> usize {
        self.points.len()
    }

    pub(super) fn row(&self, row: usize) -> &[f64] {
        self.points.rows().slice(row)
    }

    /// The work of `passes` passes over the rows.
    pub(super) fn work(&self, passes: usize) -> usize {
        blocks::work(self.len(), self.points.dim(), passes)
    }

    /// Whether the rows have so few dimensions that a person would see shapes in them.
    pub(super) fn is_low_dimensional(&self) -> bool {
        self.dimension < LOW_DIMENSION
    }

    /// The factor by which distances between neighbours often differ by chance.
    pub(super) fn chance_ratio(&self) -> f64 {
        1.0 + ISOLATION / self.dimension.sqrt()
    }

    /// `rows` is not empty.
    pub(super) fn cluster(&self, rows: Vec<usize>) -> Cluster {
        let centre = mean(&self.points, &rows);
        let weights = || rows.iter().map(|&row| self.points.weight(row));
        let weight: f64 = weights().sum();
        Cluster {
            distances: Vec::from_iter(
                rows.iter()
                    .map(|&row| squared_distance(self.row(row), &centre)),
            ),
            observations: effective_size(weights()),
            rows,
            centre,
            weight,
        }
    }
}

impl Cluster {
    /// The mean squared distance from the centre, kept above zero.
    pub(super) fn variance(&self) -> f64 {
        (self.distances.iter().sum::<f64>() / self.rows.len() as f64).max(f64::MIN_POSITIVE)
    }
}

/// The rows of each label that has any.
pub(super) fn members(labels: &[usize]) -> Vec<Vec<usize>> {
    let k = labels.iter().max().map_or(0, |&last| last + 1);
    let mut members = kernel::members(labels.iter().copied(), k);
    members.retain(|rows| !rows.is_empty());
    members
}

/// The label of each of `len` rows, which `groups` share among them.
pub(super) fn labels(groups: &[Vec<usize>], len: usize) -> Vec<usize> {
    let mut labels = vec![0; len];
    for (label, rows) in (0..).zip(groups) {
        rows.iter().for_each(|&row| labels[row] = label);
    }
    labels
}

/// The weighted mean of some `rows`. Sums start from one of them, so a far origin costs no digits.
fn mean(points: &Points<'_>, rows: &[usize]) -> Vec<f64> {
    let origin = points.rows().row(rows[0]);
    let (mut sums, mut values, mut total) = (vec![0.0; origin.len()], Vec::new(), 0.0);
    for &row in rows {
        values.clear();
        points.rows().append_row(row, &mut values);
        let weight = points.weight(row);
        total += weight;
        for ((sum, value), origin) in sums.iter_mut().zip(&values).zip(&origin) {
            *sum += weight * (value - origin);
        }
    }
    (sums.iter().zip(origin))
        .map(|(sum, origin)| origin + sum / total)
        .collect()
}

/// The [`mean`] of each of `groups`, one a row.
pub(super) fn means(points: &Points<'_>, groups: &[Vec<usize>]) -> Array2<f64> {
    let values = groups.iter().flat_map(|rows| mean(points, rows)).collect();
    Array2::from_shape_vec((groups.len(), points.dim()), values).expect("each group has a mean")
}

/// Between random directions in d dimensions, the mean squared cosine is 1/d. The directions here
/// are the steps from some rows to their nearest neighbours.
fn dimension(points: &Points<'_>, graph: &Graph) -> f64 {
    let mut is_used = vec![false; points.len()];
    let mut steps = Vec::new();
    for row in stratified_indices(points.len(), 96) {
        // Two steps that share a row are not independent.
        let Some(link) = graph.nearest[row].iter().find(|link| !is_used[link.to]) else {
            continue;
        };
        if !is_used[row] && link.length > 0.0 {
            (is_used[row], is_used[link.to]) = (true, true);
            let [from, to] = [row, link.to].map(|row| aview1(points.rows().slice::<f64>(row)));
            steps.push((&to - &from) / link.length);
        }
    }
    let pairs = (0..steps.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let squares = Vec::from_iter(pairs.map(|(a, b)| steps[a].dot(&steps[b]).powi(2)));
    let varies = |&column: &usize| steps.iter().any(|step| step[column] != 0.0);
    let most = (0..points.dim()).filter(varies).count().max(1) as f64;
    (squares.len() as f64 / squares.iter().sum::<f64>())
        .min(most)
        .max(1.0)
}
