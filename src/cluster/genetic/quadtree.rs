//! The hyper-quadtree whose subtrees say which centres a crossover exchanges together.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis};

use crate::data::{Points, Rng};
use crate::init::Urn;
use crate::kernel::{blocks, squared_distance};

/// A cell is bisected along at most this many axes, its widest. Bisecting every axis of wide data
/// would put each row in a cell of its own at the first level, and leave no subtrees to swap.
const MAX_AXES: usize = 4;

const MAX_DEPTH: usize = 32;

/// The occupied cells in depth-first order, so that each subtree is a range of indices.
#[derive(Debug)]
pub(super) struct Quadtree {
    cells: Vec<Cell>,
    /// Draws cells by their row weight.
    urn: Urn,
}

#[derive(Debug)]
pub(super) struct Cell {
    pub centroid: Vec<f64>,
    /// The mean weight of its rows.
    pub row_weight: f64,
    parent: usize,
    /// One past the last cell of the subtree.
    end: usize,
}

impl Quadtree {
    pub(super) fn new(points: &Points<'_>) -> Self {
        let mut cells = Vec::new();
        add_subtree(&mut cells, points, &Vec::from_iter(0..points.len()), 0, 0);
        let urn = Urn::new(cells.iter().map(|cell| cell.row_weight));
        Self { cells, urn }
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

    /// A random cell, of rows that are likely to be heavy.
    pub(super) fn heavy_cell(&self, rng: &mut Rng) -> &Cell {
        &self.cells[self.urn.draw(rng)]
    }

    /// A random cell. Light rows matter too, where they are far from the rest.
    pub(super) fn any_cell(&self, rng: &mut Rng) -> &Cell {
        &self.cells[rng.index(self.cells.len())]
    }

    fn children(&self, cell: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.cells[cell].end).then_some(child);
        std::iter::successors(within(cell + 1), move |&child| {
            within(self.cells[child].end)
        })
    }
}

fn add_subtree(
    cells: &mut Vec<Cell>,
    points: &Points<'_>,
    rows: &[usize],
    parent: usize,
    depth: usize,
) {
    let (index, values) = (cells.len(), points.centres_at(rows));
    let weights = Array1::from_iter(rows.iter().map(|&row| points.weight(row)));
    cells.push(Cell {
        centroid: (weights.dot(&values) / weights.sum()).to_vec(),
        row_weight: weights.sum() / rows.len() as f64,
        parent,
        end: index + 1,
    });
    let children = orthants(values, rows);
    drop(points.report_work(8 * blocks::work(rows.len(), points.dim(), 0)));
    if children.len() > 1 && depth < MAX_DEPTH {
        for child in children {
            add_subtree(cells, points, &child, index, depth + 1);
        }
    }
    cells[index].end = cells.len();
}

/// Those of `rows` in each occupied orthant about the middle of the bounding box of their `values`.
fn orthants(values: Array2<f64>, rows: &[usize]) -> Vec<Vec<usize>> {
    let low = values.fold_axis(Axis(0), f64::INFINITY, |low, &value| low.min(value));
    let high = values.fold_axis(Axis(0), f64::NEG_INFINITY, |high, &value| high.max(value));
    let widths = high - &low;
    let mut axes: Vec<usize> = (0..values.ncols()).collect();
    axes.sort_by(|&a, &b| widths[b].total_cmp(&widths[a]));
    axes.truncate(MAX_AXES);

    let mut orthants = vec![Vec::new(); 1 << axes.len()];
    for (&row, point) in rows.iter().zip(values.rows()) {
        let is_above = |&axis: &usize| point[axis] - low[axis] > widths[axis] / 2.0;
        let code = axes
            .iter()
            .fold(0, |code, axis| 2 * code + usize::from(is_above(axis)));
        orthants[code].push(row);
    }
    orthants.retain(|rows| !rows.is_empty());
    orthants
}
