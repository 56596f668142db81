//! The few nearest clusters of each row, in the order of their exact distances.

use std::ops::Range;

use super::MIN_FILTERED_ROWS;
use super::float_filter::{FloatFilter, Wanted};
use super::packed::Packed;
use crate::kernel::distance::squared_distance;
use crate::kernel::rows::{Rows, with_values};

/// A cluster, as near to a row as its nearest anchor is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Neighbour {
    pub cluster: usize,
    pub anchor: usize,
    pub squared_distance: f64,
}

/// Anchors, prepared to be ranked for the rows of one table.
#[derive(Debug)]
pub(crate) struct Neighbours<'a> {
    rows: &'a Rows<'a>,
    anchors: &'a [f64],
    wanted: Wanted<'a>,
    filter: Filter<'a>,
}

#[derive(Debug)]
enum Filter<'a> {
    None,
    Float(FloatFilter),
    Packed(&'a Packed),
}

impl<'a> Neighbours<'a> {
    /// `owners` gives each of row-major `anchors` a cluster, and leaves no number out. `count` is
    /// from 1 to the number of clusters. `packed`, if given, was made from `anchors`.
    pub(crate) fn new(
        rows: &'a Rows<'a>,
        packed: Option<&'a Packed>,
        anchors: &'a [f64],
        owners: &'a [usize],
        count: usize,
    ) -> Self {
        let filter = match packed {
            Some(packed) => Filter::Packed(packed),
            None if rows.len() < MIN_FILTERED_ROWS || 2 * count > owners.len() => Filter::None,
            None => FloatFilter::new(rows, anchors).map_or(Filter::None, Filter::Float),
        };
        Self {
            rows,
            anchors,
            wanted: Wanted {
                owners,
                clusters: owners.iter().max().map_or(0, |last| last + 1),
                count,
            },
            filter,
        }
    }

    /// Calls `visit` for each row of `range`, in order, with its values and its `count` nearest
    /// clusters. The nearest comes first, and on a tie the one with the lowest anchor.
    pub(crate) fn visit(&self, range: Range<usize>, visit: &mut dyn FnMut(&[f64], &[Neighbour])) {
        let (dim, Wanted { owners, count, .. }) = (self.rows.dim(), self.wanted);
        let (mut values, mut found) = (Vec::with_capacity(dim), Vec::new());
        let mut last_listed_for = vec![usize::MAX; self.wanted.clusters];
        let mut rerank = |row: usize, candidates: &[u32]| {
            values.clear();
            self.rows.append_row(row, &mut values);
            found.clear();
            found.extend(candidates.iter().map(|&anchor| {
                let anchor = anchor as usize;
                Neighbour {
                    cluster: owners[anchor],
                    anchor,
                    squared_distance: squared_distance(
                        &values,
                        &self.anchors[anchor * dim..][..dim],
                    ),
                }
            }));
            // The bits of distances are in their order.
            found.sort_unstable_by_key(|near| (near.squared_distance.to_bits(), near.anchor));
            found.retain(|near| std::mem::replace(&mut last_listed_for[near.cluster], row) != row);
            visit(&values, &found[..count]);
        };
        match &self.filter {
            Filter::Float(filter) => with_values!(self.rows, values => {
                filter.shortlist(self.rows, values, range, self.wanted, &mut rerank)
            }),
            Filter::Packed(packed) => {
                range.for_each(|row| {
                    rerank(row, &packed.shortlist(&self.rows.row(row), self.wanted))
                });
            }
            Filter::None => {
                let all: Vec<u32> = (0..owners.len() as u32).collect();
                range.for_each(|row| rerank(row, &all));
            }
        }
    }
}
