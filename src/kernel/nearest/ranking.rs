//! What a filter knows about a tile of rows, and how that becomes exact labels.

use fearless_simd::prelude::*;

use crate::kernel::distance::exact;
use crate::kernel::element::Element;
use crate::kernel::tile::MAX_LANES;

/// A tile is this many vectors of rows: with six centres, twelve sums that fit in registers.
pub(super) const VECTORS: usize = 2;

/// One centre's scores for the rows of a tile.
pub(super) type Scores<S> = [<S as Simd>::f32s; VECTORS];

/// The two lowest scores so far in each lane, and the centre with the lowest.
#[derive(Clone, Copy)]
pub(super) struct Leaders<S: Simd> {
    pub best: S::f32s,
    second: S::f32s,
    pub label: S::u32s,
}

impl<S: Simd> Leaders<S> {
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

/// A filter's findings for one vector of rows, in its own scaled units.
///
/// A lane that overflowed has an infinite or NaN `upper`, which rules nothing out.
#[derive(Clone, Copy)]
pub(super) struct Ranking<S: Simd> {
    pub leaders: Leaders<S>,
    /// No centre's squared distance is below `base` plus its score.
    pub base: S::f32s,
    /// The leader's squared distance is not above this.
    pub upper: S::f32s,
}

/// Settles rows in order, and holds what exact measurement needs.
pub(super) struct Judge<'a, F> {
    pub values: &'a [F],
    dim: usize,
    centres: &'a [f64],
    indices: &'a [u32],
    labels: &'a mut [u32],
    gaps: &'a mut [f32],
    settled: usize,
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
        }
    }

    /// The rows that have no label yet.
    #[inline(always)]
    pub(super) fn pending(&self) -> &'a [u32] {
        &self.indices[self.settled..]
    }

    /// The next tile of pending rows. A short one is filled up with its last row.
    #[inline(always)]
    pub(super) fn next_tile<S: Simd>(&self) -> Option<[u32; VECTORS * MAX_LANES]> {
        let (pending, len) = (self.pending(), VECTORS * S::f32s::LEN);
        let mut tile = [*pending.last()?; VECTORS * MAX_LANES];
        match pending.get(..len) {
            Some(full) => tile[..len].copy_from_slice(full),
            None => tile[..pending.len()].copy_from_slice(pending),
        }
        Some(tile)
    }

    /// Labels the next tile. Returns how many exact distances that took.
    #[inline(always)]
    pub(super) fn settle<S: Simd>(
        &mut self,
        simd: S,
        rankings: [Ranking<S>; VECTORS],
        scores: &[Scores<S>],
        scale: f32,
    ) -> usize {
        let (lanes, mut measured) = (S::f32s::LEN, 0);
        for vector in 0..VECTORS {
            let Ranking {
                leaders,
                base,
                upper,
            } = rankings[vector];
            let cutoff = upper - base;
            // The factors cover the rounding of this line.
            let gap = ((base + leaders.second).sqrt() * 0.999_999 - upper.sqrt() * 1.000_001)
                * (1.0 / scale);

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

            let doubtful = !leaders.second.simd_gt(cutoff).to_bitmask() & ((1 << len) - 1);
            if doubtful == 0 {
                continue;
            }
            let mut contests = [Contest::NEW; MAX_LANES];
            for (centre, scores) in scores.iter().enumerate() {
                for lane in set_bits(!scores[vector].simd_gt(cutoff).to_bitmask() & doubtful) {
                    contests[lane].enter(centre, self.measure(simd, first + lane, centre));
                    measured += 1;
                }
            }
            for lane in set_bits(doubtful) {
                // Every centre that was ruled out lies beyond `upper`.
                let beyond = f64::from(upper[lane]) / f64::from(scale).powi(2);
                self.record(first + lane, contests[lane], beyond);
            }
        }
        measured
    }

    /// Labels every pending row without a filter.
    #[inline(always)]
    pub(super) fn measure_all<S: Simd>(&mut self, simd: S) {
        for position in self.settled..self.indices.len() {
            let mut contest = Contest::NEW;
            for centre in 0..self.centres.len() / self.dim {
                contest.enter(centre, self.measure(simd, position, centre));
            }
            self.record(position, contest, f64::INFINITY);
        }
        self.settled = self.indices.len();
    }

    #[inline(always)]
    fn measure<S: Simd>(&self, simd: S, position: usize, centre: usize) -> f64 {
        let row = &self.values[self.indices[position] as usize * self.dim..][..self.dim];
        exact(simd, row, &self.centres[centre * self.dim..][..self.dim])
    }

    /// `beyond` bounds the squared distance of the centres that were not in the contest.
    #[inline(always)]
    fn record(&mut self, position: usize, contest: Contest, beyond: f64) {
        self.labels[position] = contest.label;
        self.gaps[position] =
            (contest.second.min(beyond).sqrt() * 0.999_999 - contest.best.sqrt()) as f32;
    }
}

/// The two least exact distances of one row. Centres enter in order, so the lowest wins a tie.
#[derive(Clone, Copy)]
struct Contest {
    best: f64,
    second: f64,
    label: u32,
}

impl Contest {
    const NEW: Self = Self {
        best: f64::INFINITY,
        second: f64::INFINITY,
        label: 0,
    };

    #[inline(always)]
    fn enter(&mut self, centre: usize, distance: f64) {
        self.label = if distance < self.best {
            centre as u32
        } else {
            self.label
        };
        self.second = self.second.min(distance.max(self.best));
        self.best = self.best.min(distance);
    }
}

#[inline(always)]
fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}
