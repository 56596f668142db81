//! Exact re-ranking: turns a filter's bounds into exact labels.

use fearless_simd::prelude::*;

use super::ranking::{Ranking, Scores, VECTORS, tile_of};
use crate::kernel::distance::exact;
use crate::kernel::element::Element;
use crate::kernel::labels::set_bits;
use crate::kernel::prefetch::prefetch_row;
use crate::kernel::tile::MAX_LANES;

/// Labels rows in order. A row is *ambiguous* if the filter leaves it several candidate centres.
/// Its exact distances to those are taken one tile later, so that the row has time to load.
pub(super) struct Reranker<'a, F> {
    pub values: &'a [F],
    dim: usize,
    centres: &'a [f64],
    indices: &'a [u32],
    labels: &'a mut [u32],
    gaps: &'a mut [f32],
    /// How many of `indices` have a label or are waiting to be re-ranked.
    done: usize,
    ambiguous: Vec<AmbiguousRow>,
    candidates: Vec<Candidate>,
}

/// The two least exact distances of one row. Candidates come in order, so the lowest wins a tie.
#[derive(Clone, Copy)]
struct AmbiguousRow {
    /// The row's position in `indices`.
    position: usize,
    /// A lower bound on the squared distance to any centre that is not a candidate.
    others: f64,
    best: f64,
    second: f64,
    label: u32,
}

/// A centre that may be nearest to the ambiguous row at `slot`.
#[derive(Clone, Copy)]
struct Candidate {
    slot: u32,
    centre: u32,
}

impl<'a, F: Element> Reranker<'a, F> {
    pub(super) fn new(
        values: &'a [F],
        dim: usize,
        centres: &'a [f64],
        indices: &'a [u32],
        labels: &'a mut [u32],
        gaps: &'a mut [f32],
    ) -> Self {
        Self {
            values,
            dim,
            centres,
            indices,
            labels,
            gaps,
            done: 0,
            ambiguous: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// The rows that no filter has scored yet.
    #[inline(always)]
    pub(super) fn pending(&self) -> &'a [u32] {
        &self.indices[self.done..]
    }

    /// The pending rows of the tile after `skip` others, filled up with the last row.
    #[inline(always)]
    pub(super) fn tile<S: Simd>(&self, skip: usize) -> [u32; VECTORS * MAX_LANES] {
        tile_of::<S>(self.indices, self.done + skip * VECTORS * S::f32s::LEN)
    }

    /// Labels the next tile by the lowest scores. Returns how many rows are ambiguous: those get no
    /// positive gap, and are prefetched.
    #[inline(always)]
    pub(super) fn label_by_score<S: Simd>(
        &mut self,
        simd: S,
        rankings: [Ranking<S>; VECTORS],
        scale: f32,
    ) -> usize {
        let (lanes, mut ambiguous) = (S::f32s::LEN, 0);
        for Ranking { top, base, upper } in rankings {
            // The factors cover the rounding of this line.
            let gap =
                ((base + top.second).sqrt() * 0.999_999 - upper.sqrt() * 1.000_001) * (1.0 / scale);
            let gap = gap
                .simd_gt(f32::MAX)
                .select(S::f32s::splat(simd, f32::MAX), gap);
            let (first, len) = (self.done, lanes.min(self.pending().len()));
            if len == lanes {
                top.label.store_slice(&mut self.labels[first..][..lanes]);
                gap.store_slice(&mut self.gaps[first..][..lanes]);
            } else {
                self.labels[first..][..len].copy_from_slice(&top.label.as_slice()[..len]);
                self.gaps[first..][..len].copy_from_slice(&gap.as_slice()[..len]);
            }
            self.done += len;
            for lane in set_bits(!gap.simd_gt(0.0).to_bitmask() & ((1 << len) - 1)) {
                prefetch_row(self.values, self.indices[first + lane] as usize, self.dim);
                ambiguous += 1;
            }
        }
        ambiguous
    }

    /// Labels the next tile, and queues its ambiguous rows for re-ranking. Returns how many exact
    /// distances they need.
    #[inline(always)]
    pub(super) fn label_tile<S: Simd>(
        &mut self,
        simd: S,
        rankings: [Ranking<S>; VECTORS],
        scores: &[Scores<S>],
        scale: f32,
    ) -> usize {
        self.rerank(simd);
        let (start, lanes) = (self.done, S::f32s::LEN);
        self.label_by_score(simd, rankings, scale);
        for vector in 0..VECTORS {
            let Ranking { top, base, upper } = rankings[vector];
            let first = start + vector * lanes;
            let len = lanes.min(self.done.saturating_sub(first));
            let cutoff = upper - base;
            let mask = !top.second.simd_gt(cutoff).to_bitmask() & ((1 << len) - 1);
            if mask != 0 {
                let mut slot_of = [0; MAX_LANES];
                let unit = f64::from(scale).powi(-2);
                for lane in set_bits(mask) {
                    slot_of[lane] = self.ambiguous.len() as u32;
                    self.ambiguous.push(AmbiguousRow::new(
                        first + lane,
                        f64::from(upper[lane]) * unit,
                    ));
                }
                self.list_candidates::<S>(scores, vector, cutoff, mask, &slot_of);
            }
        }
        self.candidates.len()
    }

    /// Leaves the pending rows without a gap, like ambiguous ones, for another filter to search.
    pub(super) fn leave_pending(self) {
        self.gaps[self.done..].fill(0.0);
    }

    /// Lists each centre as a candidate for the lanes of `mask` where it scores at most `cutoff`.
    #[inline(always)]
    fn list_candidates<S: Simd>(
        &mut self,
        scores: &[Scores<S>],
        vector: usize,
        cutoff: S::f32s,
        mask: u64,
        slot_of: &[u32; MAX_LANES],
    ) {
        // Hits are too rare to predict, so each run of scores first gets one bit of a word.
        const RUN: usize = 8;
        for (chunk, scores) in scores.chunks(64 * RUN).enumerate() {
            let (runs, tail) = scores.as_chunks::<RUN>();
            let mut is_hit = u64::from(!tail.is_empty()) << (runs.len() % 64);
            for (i, run) in runs.iter().enumerate() {
                let mut lowest = run[0][vector];
                for scores in &run[1..] {
                    lowest = lowest.min(scores[vector]);
                }
                is_hit |= u64::from(!lowest.simd_gt(cutoff).to_bitmask() & mask != 0) << i;
            }
            for i in set_bits(is_hit) {
                let mut hits = [0_u64; RUN / 4];
                for (j, scores) in scores[RUN * i..].iter().take(RUN).enumerate() {
                    let lanes = !scores[vector].simd_gt(cutoff).to_bitmask() & mask;
                    hits[j / 4] |= lanes << (MAX_LANES * (j % 4));
                }
                for (j, hits) in hits.into_iter().enumerate() {
                    for bit in set_bits(hits) {
                        self.candidates.push(Candidate {
                            slot: slot_of[bit % MAX_LANES],
                            centre: (RUN * (64 * chunk + i) + 4 * j + bit / MAX_LANES) as u32,
                        });
                    }
                }
            }
        }
    }

    /// Re-ranks the waiting rows. A filter calls this once more after its last tile.
    #[inline(always)]
    pub(super) fn rerank<S: Simd>(&mut self, simd: S) {
        for i in 0..self.candidates.len() {
            let Candidate { slot, centre } = self.candidates[i];
            let distance = self.measure(simd, self.ambiguous[slot as usize].position, centre);
            self.ambiguous[slot as usize].offer(centre, distance);
        }
        self.candidates.clear();
        while let Some(row) = self.ambiguous.pop() {
            self.record(row);
        }
    }

    /// Labels every pending row without a filter.
    #[inline(always)]
    pub(super) fn measure_all<S: Simd>(&mut self, simd: S) {
        for position in self.done..self.indices.len() {
            let mut row = AmbiguousRow::new(position, f64::INFINITY);
            for centre in 0..(self.centres.len() / self.dim) as u32 {
                row.offer(centre, self.measure(simd, position, centre));
            }
            self.record(row);
        }
        self.done = self.indices.len();
    }

    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, position: usize, centre: u32) -> f64 {
        let row = &self.values[self.indices[position] as usize * self.dim..][..self.dim];
        exact(
            simd,
            row,
            &self.centres[centre as usize * self.dim..][..self.dim],
        )
    }

    #[inline(always)]
    fn record(&mut self, row: AmbiguousRow) {
        let gap = row.second.min(row.others).sqrt() * 0.999_999 - row.best.sqrt();
        self.labels[row.position] = row.label;
        self.gaps[row.position] = (gap as f32).clamp(0.0, f32::MAX);
    }
}

impl AmbiguousRow {
    #[inline(always)]
    fn new(position: usize, others: f64) -> Self {
        Self {
            position,
            others,
            best: f64::INFINITY,
            second: f64::INFINITY,
            label: 0,
        }
    }

    #[inline(always)]
    fn offer(&mut self, centre: u32, distance: f64) {
        self.label = std::hint::select_unpredictable(distance < self.best, centre, self.label);
        self.second = self.second.min(distance.max(self.best));
        self.best = self.best.min(distance);
    }
}
