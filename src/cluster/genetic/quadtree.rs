//! The hyper-quadtree on which the genetic search files its centres.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, Axis};

use crate::data::Rng;
use crate::kernel::squared_distance;

/// A cell is bisected along at most this many axes, its widest. Bisecting every axis of wide data
/// would put each row in a cell of its own at the first level, and leave no subtrees to swap.
const MAX_AXES: usize = 4;

const MAX_DEPTH: usize = 32;

/// The occupied cells in depth-first order, so that each subtree is a range of indices.
#[derive(Debug)]
pub(super) struct Quadtree {
    cells: Vec<Cell>,
}

#[derive(Debug)]
struct Cell {
    centroid: Vec<f64>,
    parent: usize,
    /// One past the last cell of the subtree.
    end: usize,
}

impl Quadtree {
    /// The tree of one or more `points`.
    pub(super) fn new(points: Array2<f64>) -> Self {
        let mut tree = Self { cells: Vec::new() };
        tree.add_subtree(points, 0, 0);
        tree
    }

    fn add_subtree(&mut self, points: Array2<f64>, parent: usize, depth: usize) {
        let index = self.cells.len();
        let centroid = (points.sum_axis(Axis(0)) / points.nrows() as f64).to_vec();
        self.cells.push(Cell {
            centroid,
            parent,
            end: index + 1,
        });
        let children = orthants(&points);
        drop(points);
        if children.len() > 1 && depth < MAX_DEPTH {
            for child in children {
                self.add_subtree(child, index, depth + 1);
            }
        }
        self.cells[index].end = self.cells.len();
    }

    /// The leaf reached by stepping, at each level, to the cell with the nearest centroid.
    pub(super) fn leaf_of(&self, point: &[f64]) -> usize {
        let distance = |cell: usize| squared_distance(&self.cells[cell].centroid, point);
        let mut cell = 0;
        while let Some((_, child)) = self
            .children(cell)
            .map(|child| (distance(child), child))
            .min_by(|a, b| a.0.total_cmp(&b.0))
        {
            cell = child;
        }
        cell
    }

    /// The subtree of a random cell on the way from `leaf` up to the root, which is left out
    /// unless it is alone. Only cells that hold at least two of `leaves` count, if there are any.
    pub(super) fn subtree_above(
        &self,
        leaf: usize,
        leaves: &[usize],
        rng: &mut Rng,
    ) -> Range<usize> {
        let path = std::iter::successors(Some(leaf), |&cell| {
            Some(self.cells[cell].parent).filter(|&parent| parent > 0)
        });
        let subtrees: Vec<Range<usize>> = path.map(|cell| cell..self.cells[cell].end).collect();
        let is_small = |subtree: &Range<usize>| {
            leaves.iter().filter(|leaf| subtree.contains(leaf)).count() < 2
        };
        let first = subtrees.partition_point(is_small).min(subtrees.len() - 1);
        subtrees[first + rng.index(subtrees.len() - first)].clone()
    }

    /// The centroid of a random cell.
    pub(super) fn random_centroid(&self, rng: &mut Rng) -> &[f64] {
        &self.cells[rng.index(self.cells.len())].centroid
    }

    fn children(&self, cell: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.cells[cell].end).then_some(child);
        std::iter::successors(within(cell + 1), move |&child| {
            within(self.cells[child].end)
        })
    }
}

/// The points of each occupied orthant about the middle of their bounding box.
fn orthants(points: &ArrayRef2<f64>) -> Vec<Array2<f64>> {
    let low = points.fold_axis(Axis(0), f64::INFINITY, |low, &value| low.min(value));
    let high = points.fold_axis(Axis(0), f64::NEG_INFINITY, |high, &value| high.max(value));
    let widths = high - &low;
    let mut axes: Vec<usize> = (0..points.ncols()).collect();
    axes.sort_by(|&a, &b| widths[b].total_cmp(&widths[a]));
    axes.truncate(MAX_AXES);

    let mut rows = vec![Vec::new(); 1 << axes.len()];
    for (row, point) in points.rows().into_iter().enumerate() {
        let is_above = |&axis: &usize| point[axis] - low[axis] > widths[axis] / 2.0;
        rows[axes
            .iter()
            .fold(0, |code, axis| 2 * code + usize::from(is_above(axis)))]
        .push(row);
    }
    rows.iter()
        .filter(|rows| !rows.is_empty())
        .map(|rows| points.select(Axis(0), rows))
        .collect()
}
