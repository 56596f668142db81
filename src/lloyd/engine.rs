//! The assignment step, and the choice of how to take it.

use super::bounds::Bounds;
use crate::data::Points;
use crate::error::Result;
use crate::kernel::{Forest, Move, Owners, Rows};

/// A way to find every row's nearest centre. All give the same labels.
#[derive(Debug)]
pub(super) enum Engine<'a> {
    /// For a few columns.
    Tree { forest: &'a Forest, owners: Owners },
    /// For any shape.
    Scan(Bounds),
}

/// Is told the work of each block of a slow pass. An error abandons the pass, and the engine too.
pub(super) type OnBlock<'a> = &'a (dyn Fn(usize) -> Result<()> + Sync);

/// The rows in the order that an engine works in, which its labels follow.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout<'a> {
    pub rows: &'a Rows<'a>,
    pub weights: Option<&'a [f64]>,
    /// Each row's index among the points, if that is not its own.
    pub order: Option<&'a [u32]>,
}

impl<'a> Layout<'a> {
    /// The rows of `points` in their own order.
    pub(super) fn unsorted(points: &'a Points<'_>) -> Self {
        Self {
            rows: points.rows(),
            weights: points.weights(),
            order: None,
        }
    }

    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(super) fn original_index(&self, row: usize) -> usize {
        self.order.map_or(row, |order| order[row] as usize)
    }
}

impl<'a> Engine<'a> {
    /// The fastest engine for about `passes` passes over `points`.
    pub(super) fn choose(points: &'a Points<'a>, passes: usize) -> (Self, Layout<'a>) {
        if passes >= 8 && Forest::suits(points.rows()) {
            let (forest, weights) = points.forest();
            let owners = Owners::new(forest);
            let layout = Layout {
                rows: forest.rows(),
                weights,
                order: Some(forest.order()),
            };
            (Self::Tree { forest, owners }, layout)
        } else {
            let bounds = Bounds::new(points.len(), passes);
            (Self::Scan(bounds), Layout::unsorted(points))
        }
    }

    /// Brings `labels` up to date with `centres`, and returns the changes in row order.
    pub(super) fn assign(
        &mut self,
        points: &Points<'_>,
        centres: &[f64],
        labels: &mut [u32],
        on_block: OnBlock<'_>,
    ) -> Result<Vec<Vec<Move>>> {
        match self {
            Self::Tree { forest, owners } => Ok(forest.assign(centres, owners, labels)),
            Self::Scan(bounds) => bounds.assign(points, centres, labels, on_block),
        }
    }
}
