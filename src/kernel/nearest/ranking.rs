//! What a filter knows about a tile of rows.

use fearless_simd::prelude::*;

use crate::kernel::tile::MAX_LANES;

/// A tile is this many vectors of rows: with six centres, twelve sums that fit in registers.
pub(super) const VECTORS: usize = 2;

/// One centre's scores for the rows of a tile.
pub(super) type Scores<S> = [<S as Simd>::f32s; VECTORS];

/// The tile of `rows` from `start` on, filled up with the last row.
#[inline(always)]
pub(super) fn tile_of<S: Simd>(rows: &[u32], start: usize) -> [u32; VECTORS * MAX_LANES] {
    let len = VECTORS * S::f32s::LEN;
    let rest = rows.get(start..).unwrap_or_default();
    let mut tile = [rows[rows.len() - 1]; VECTORS * MAX_LANES];
    match rest.get(..len) {
        Some(full) => tile[..len].copy_from_slice(full),
        None => tile[..rest.len()].copy_from_slice(rest),
    }
    tile
}

/// The two lowest scores so far in each lane, and the centre with the lowest.
#[derive(Clone, Copy)]
pub(super) struct TopTwo<S: Simd> {
    pub best: S::f32s,
    pub second: S::f32s,
    pub label: S::u32s,
}

impl<S: Simd> TopTwo<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        let none = S::f32s::splat(simd, f32::INFINITY);
        Self {
            best: none,
            second: none,
            label: S::u32s::splat(simd, 0),
        }
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, simd: S, centre: usize, score: S::f32s) {
        let centre = S::u32s::splat(simd, centre as u32);
        self.label = score.simd_lt(self.best).select(centre, self.label);
        self.second = self.second.min(score.max(self.best));
        self.best = self.best.min(score);
    }
}

/// A filter's bounds for one vector of rows, in its own scaled units.
///
/// A lane that overflowed has an infinite or NaN `upper`, which rules nothing out.
#[derive(Clone, Copy)]
pub(super) struct Ranking<S: Simd> {
    pub top: TopTwo<S>,
    /// This plus a centre's score is a lower bound on its squared distance.
    pub base: S::f32s,
    /// An upper bound on the squared distance of the centre with the lowest score.
    pub upper: S::f32s,
}
