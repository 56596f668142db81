//! The filter's scores, used to find the few nearest clusters of a row instead of the one.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::column_lanes::ColumnLanes;
use super::row_lanes::RowLanes;
use super::{FloatFilter, Scorer};
use crate::kernel::element::Element;
use crate::kernel::labels::set_bits;
use crate::kernel::nearest::ranking::{TopTwo, VECTORS};
use crate::kernel::rows::Rows;
use crate::kernel::tile::Frame;

/// Which anchors to keep for a row: the nearest of each of its `count` nearest clusters.
#[derive(Clone, Copy, Debug)]
pub(in crate::kernel::nearest) struct Wanted<'a> {
    /// The cluster of each anchor.
    pub owners: &'a [usize],
    pub clusters: usize,
    pub count: usize,
}

impl FloatFilter {
    /// Calls `rerank` for each row of `range`, in order, with its candidate anchors. They include
    /// all that are `wanted`.
    pub(in crate::kernel::nearest) fn shortlist<F: Element>(
        &self,
        rows: &Rows<'_>,
        values: &[F],
        range: Range<usize>,
        wanted: Wanted<'_>,
        rerank: &mut dyn FnMut(usize, &[u32]),
    ) {
        let frame = Frame::new(values, rows.origin(), self.scale);
        if self.has_column_lanes {
            dispatch!(rows.level(), simd => {
                self.shortlist_with(simd, ColumnLanes::new(simd, self, frame), range, wanted, rerank)
            });
        } else {
            dispatch!(rows.level(), simd => {
                self.shortlist_with(simd, RowLanes::new(simd, self, frame), range, wanted, rerank)
            });
        }
    }

    #[inline(always)]
    fn shortlist_with<S: Simd>(
        &self,
        simd: S,
        mut scorer: impl Scorer<S>,
        range: Range<usize>,
        wanted: Wanted<'_>,
        rerank: &mut dyn FnMut(usize, &[u32]),
    ) {
        let (lanes, none) = (S::f32s::LEN, S::f32s::splat(simd, f32::INFINITY));
        let mut scores = vec![[none; VECTORS]; wanted.owners.len()];
        let (mut by_cluster, mut lowest) = (vec![none; wanted.clusters], vec![none; wanted.count]);
        let mut lists = vec![Vec::new(); lanes];
        // The last row fills the last tile, and the one that is fetched ahead of it.
        let tile = VECTORS * lanes;
        let padded = range.start..range.end + 2 * tile;
        let indices: Vec<u32> = padded.map(|row| row.min(range.end - 1) as u32).collect();

        for start in (0..range.len()).step_by(tile) {
            let tiles = [&indices[start..][..tile], &indices[start + tile..][..tile]];
            let mut top = [TopTwo::new(simd); VECTORS];
            let norms = scorer.score(simd, tiles, &mut scores, &mut top);
            for vector in 0..VECTORS {
                by_cluster.fill(none);
                for (scores, &owner) in scores.iter().zip(wanted.owners) {
                    by_cluster[owner] = by_cluster[owner].min(scores[vector]);
                }
                lowest.fill(none);
                for &score in &by_cluster {
                    insert::<S>(&mut lowest, score);
                }

                let last = lowest[wanted.count - 1];
                for (anchor, (scores, &owner)) in scores.iter().zip(wanted.owners).enumerate() {
                    // A candidate might beat both the last cluster wanted and its own cluster's best.
                    let mut cutoff = top[vector];
                    cutoff.best = last.min(by_cluster[owner]);
                    let bounds = self.rank(cutoff, norms[vector]);
                    let is_out = (bounds.base + scores[vector]).simd_gt(bounds.upper);
                    for lane in set_bits(!is_out.to_bitmask() & ((1 << lanes) - 1)) {
                        lists[lane].push(anchor as u32);
                    }
                }
                for (row, list) in (range.start + start + vector * lanes..).zip(&mut lists) {
                    if row < range.end {
                        rerank(row, list);
                    }
                    list.clear();
                }
            }
        }
    }
}

/// Keeps the lowest scores of each lane, in rising order.
#[inline(always)]
fn insert<S: Simd>(lowest: &mut [S::f32s], mut score: S::f32s) {
    for place in lowest {
        (*place, score) = (place.min(score), place.max(score));
    }
}
