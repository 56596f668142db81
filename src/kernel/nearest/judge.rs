//! Turns a filter's rankings into exact labels.

use fearless_simd::prelude::*;

use super::ranking::{Ranking, Scores, VECTORS, tile_of};
use crate::kernel::distance::exact;
use crate::kernel::element::Element;
use crate::kernel::labels::set_bits;
use crate::kernel::prefetch::prefetch_row;
use crate::kernel::tile::MAX_LANES;

/// Labels rows in order. A row that a filter leaves in doubt gets a *contest*: exact distances to
/// the centres that are still in the running. Contests wait for one tile, while their rows load.
pub(super) struct Judge<'a, F> {
    pub values: &'a [F],
    dim: usize,
    centres: &'a [f64],
    indices: &'a [u32],
    labels: &'a mut [u32],
    gaps: &'a mut [f32],
    /// How many of `indices` have a label or a waiting contest.
    settled: usize,
    contests: Vec<Contest>,
    entries: Vec<Entry>,
}

/// The two least exact distances of one row. Centres enter in order, so the lowest wins a tie.
#[derive(Clone, Copy)]
struct Contest {
    /// Of the row, in `indices`.
    position: usize,
    /// No centre that stays out is nearer than this, squared.
    beyond: f64,
    best: f64,
    second: f64,
    label: u32,
}

/// A centre that takes part in a contest.
#[derive(Clone, Copy)]
struct Entry {
    contest: u32,
    centre: u32,
}

impl<'a, F: Element> Judge<'a, F> {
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
            settled: 0,
            contests: Vec::new(),
            entries: Vec::new(),
        }
    }

    /// The rows that are not settled yet.
    #[inline(always)]
    pub(super) fn pending(&self) -> &'a [u32] {
        &self.indices[self.settled..]
    }

    /// The pending rows of the tile after `skip` others, filled up with the last row.
    #[inline(always)]
    pub(super) fn tile<S: Simd>(&self, skip: usize) -> [u32; VECTORS * MAX_LANES] {
        tile_of::<S>(self.indices, self.settled + skip * VECTORS * S::f32s::LEN)
    }

    /// Takes the leaders of the next tile as its labels. Returns how many are in doubt: those
    /// get no gap, and their rows start to load.
    #[inline(always)]
    pub(super) fn note<S: Simd>(
        &mut self,
        simd: S,
        rankings: [Ranking<S>; VECTORS],
        scale: f32,
    ) -> usize {
        let (lanes, mut doubts) = (S::f32s::LEN, 0);
        for Ranking {
            leaders,
            base,
            upper,
        } in rankings
        {
            // The factors cover the rounding of this line.
            let gap = ((base + leaders.second).sqrt() * 0.999_999 - upper.sqrt() * 1.000_001)
                * (1.0 / scale);
            let gap = gap
                .simd_gt(f32::MAX)
                .select(S::f32s::splat(simd, f32::MAX), gap);
            let (first, len) = (self.settled, lanes.min(self.pending().len()));
            if len == lanes {
                leaders
                    .label
                    .store_slice(&mut self.labels[first..][..lanes]);
                gap.store_slice(&mut self.gaps[first..][..lanes]);
            } else {
                self.labels[first..][..len].copy_from_slice(&leaders.label.as_slice()[..len]);
                self.gaps[first..][..len].copy_from_slice(&gap.as_slice()[..len]);
            }
            self.settled += len;
            for lane in set_bits(!gap.simd_gt(0.0).to_bitmask() & ((1 << len) - 1)) {
                prefetch_row(self.values, self.indices[first + lane] as usize, self.dim);
                doubts += 1;
            }
        }
        doubts
    }

    /// Settles the next tile, with contests for its doubts. Returns how many exact distances
    /// they need.
    #[inline(always)]
    pub(super) fn settle<S: Simd>(
        &mut self,
        simd: S,
        rankings: [Ranking<S>; VECTORS],
        scores: &[Scores<S>],
        scale: f32,
    ) -> usize {
        self.hold_contests(simd);
        let (start, lanes) = (self.settled, S::f32s::LEN);
        self.note(simd, rankings, scale);
        for vector in 0..VECTORS {
            let Ranking {
                leaders,
                base,
                upper,
            } = rankings[vector];
            let first = start + vector * lanes;
            let len = lanes.min(self.settled.saturating_sub(first));
            let cutoff = upper - base;
            let doubtful = !leaders.second.simd_gt(cutoff).to_bitmask() & ((1 << len) - 1);
            if doubtful != 0 {
                let mut contest_of = [0; MAX_LANES];
                let unit = f64::from(scale).powi(-2);
                for lane in set_bits(doubtful) {
                    contest_of[lane] = self.contests.len() as u32;
                    self.contests
                        .push(Contest::new(first + lane, f64::from(upper[lane]) * unit));
                }
                self.enter_candidates::<S>(scores, vector, cutoff, doubtful, &contest_of);
            }
        }
        self.entries.len()
    }

    /// Leaves the pending rows without a gap, like those in doubt, for another filter to search.
    pub(super) fn give_up(self) {
        self.gaps[self.settled..].fill(0.0);
    }

    /// Enters each centre in the contests of the `doubtful` lanes where it is not above `cutoff`.
    #[inline(always)]
    fn enter_candidates<S: Simd>(
        &mut self,
        scores: &[Scores<S>],
        vector: usize,
        cutoff: S::f32s,
        doubtful: u64,
        contest_of: &[u32; MAX_LANES],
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
                is_hit |= u64::from(!lowest.simd_gt(cutoff).to_bitmask() & doubtful != 0) << i;
            }
            for i in set_bits(is_hit) {
                let mut hits = [0_u64; RUN / 4];
                for (j, scores) in scores[RUN * i..].iter().take(RUN).enumerate() {
                    let lanes = !scores[vector].simd_gt(cutoff).to_bitmask() & doubtful;
                    hits[j / 4] |= lanes << (MAX_LANES * (j % 4));
                }
                for (j, hits) in hits.into_iter().enumerate() {
                    for bit in set_bits(hits) {
                        self.entries.push(Entry {
                            contest: contest_of[bit % MAX_LANES],
                            centre: (RUN * (64 * chunk + i) + 4 * j + bit / MAX_LANES) as u32,
                        });
                    }
                }
            }
        }
    }

    /// Decides the waiting contests. A filter calls this once more after its last tile.
    #[inline(always)]
    pub(super) fn hold_contests<S: Simd>(&mut self, simd: S) {
        for i in 0..self.entries.len() {
            let Entry { contest, centre } = self.entries[i];
            let distance = self.measure(simd, self.contests[contest as usize].position, centre);
            self.contests[contest as usize].enter(centre, distance);
        }
        self.entries.clear();
        while let Some(contest) = self.contests.pop() {
            self.record(contest);
        }
    }

    /// Labels every pending row without a filter.
    #[inline(always)]
    pub(super) fn measure_all<S: Simd>(&mut self, simd: S) {
        for position in self.settled..self.indices.len() {
            let mut contest = Contest::new(position, f64::INFINITY);
            for centre in 0..(self.centres.len() / self.dim) as u32 {
                contest.enter(centre, self.measure(simd, position, centre));
            }
            self.record(contest);
        }
        self.settled = self.indices.len();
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
    fn record(&mut self, contest: Contest) {
        let gap = contest.second.min(contest.beyond).sqrt() * 0.999_999 - contest.best.sqrt();
        self.labels[contest.position] = contest.label;
        self.gaps[contest.position] = (gap as f32).clamp(0.0, f32::MAX);
    }
}

impl Contest {
    #[inline(always)]
    fn new(position: usize, beyond: f64) -> Self {
        Self {
            position,
            beyond,
            best: f64::INFINITY,
            second: f64::INFINITY,
            label: 0,
        }
    }

    #[inline(always)]
    fn enter(&mut self, centre: u32, distance: f64) {
        self.label = std::hint::select_unpredictable(distance < self.best, centre, self.label);
        self.second = self.second.min(distance.max(self.best));
        self.best = self.best.min(distance);
    }
}
