//! Box trees over narrow rows, which label whole regions at once.
//!
//! The rows are sorted so that neighbours in space are neighbours in memory, and cut into equal
//! runs. Each run is one complete tree of bounding boxes, stored like a heap.

mod filter;
mod sort;

use fearless_simd::Level;

use super::blocks;
use super::element::Element;
use super::rows::{Rows, with_values};
pub(crate) use filter::Owners;

const MAX_DIM: usize = 4;
const LEAF_ROWS: usize = 32;
const FAN_OUT: usize = 4;
const LEAVES: usize = FAN_OUT.pow(4);
const FIRST_LEAF: usize = (LEAVES - 1) / (FAN_OUT - 1);
const NODES: usize = FIRST_LEAF + LEAVES;
const TREE_ROWS: usize = LEAVES * LEAF_ROWS;

/// Evaluates `$body` with the constant `$name` set to `$dim`, which is at most `MAX_DIM`.
macro_rules! with_const_dim {
    ($dim:expr, $name:ident => $body:expr) => {
        with_const_dim!(@among 1 2 3 4; $dim, $name => $body)
    };
    (@among $($value:literal)*; $dim:expr, $name:ident => $body:expr) => {
        match $dim {
            $($value => {
                const $name: usize = $value;
                $body
            })*
            _ => unreachable!("trees are built only for rows that suit them"),
        }
    };
}
use with_const_dim;

/// The low and the high corner of a box.
type Bounds<const D: usize> = [[f64; D]; 2];

/// A sorted copy of a table, with the box trees over it.
#[derive(Debug)]
pub(crate) struct Forest {
    rows: Rows<'static>,
    /// The index in the original table of each sorted row.
    order: Vec<u32>,
    /// For each tree, the corners of its `NODES` boxes.
    corners: Vec<Vec<f64>>,
}

impl Forest {
    /// Whether boxes are small enough, at this shape, for most to lie within one cluster.
    pub(crate) fn suits(rows: &Rows<'_>) -> bool {
        rows.dim() <= MAX_DIM && rows.len() >= 32 << (3 * rows.dim())
    }

    pub(crate) fn new(rows: &Rows<'_>) -> Self {
        with_values!(rows, values => {
            with_const_dim!(rows.dim(), D => Self::build::<_, D>(values, rows.level()))
        })
    }

    fn build<F: Element, const D: usize>(values: &[F], level: Level) -> Self {
        let (sorted, order) = sort::by_location(values.as_chunks::<D>().0);
        let work = blocks::work(order.len(), D, 0);
        let corners = blocks::map(sorted.as_chunks::<D>().0.chunks(TREE_ROWS), work, |rows| {
            let mut boxes = vec![empty(); NODES];
            for (bounds, leaf) in boxes[FIRST_LEAF..].iter_mut().zip(rows.chunks(LEAF_ROWS)) {
                *bounds = bounds_of(leaf);
            }
            for node in (1..NODES).rev() {
                let parent = (node - 1) / FAN_OUT;
                boxes[parent] = union(boxes[parent], boxes[node]);
            }
            boxes.into_flattened().into_flattened()
        });
        Self {
            rows: Rows::new(sorted, D).at_level(level),
            order,
            corners,
        }
    }

    pub(crate) fn rows(&self) -> &Rows<'static> {
        &self.rows
    }

    pub(crate) fn order(&self) -> &[u32] {
        &self.order
    }
}

fn empty<const D: usize>() -> Bounds<D> {
    [[f64::INFINITY; D], [f64::NEG_INFINITY; D]]
}

#[inline(always)]
fn union<const D: usize>([mut low, mut high]: Bounds<D>, other: Bounds<D>) -> Bounds<D> {
    // Unlike `f64::min`, which must mind NaN, each comparison is one instruction.
    for axis in 0..D {
        low[axis] = if other[0][axis] < low[axis] {
            other[0][axis]
        } else {
            low[axis]
        };
        high[axis] = if other[1][axis] > high[axis] {
            other[1][axis]
        } else {
            high[axis]
        };
    }
    [low, high]
}

fn bounds_of<F: Element, const D: usize>(rows: &[[F; D]]) -> Bounds<D> {
    rows.iter()
        .fold(empty(), |bounds, row| union(bounds, [row.map(F::into); 2]))
}
