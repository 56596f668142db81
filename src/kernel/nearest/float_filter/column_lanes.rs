//! Scores a tile with a column in each lane. For long rows and few centres, the sums across lanes
//! cost less than transposing would, and memory is read in order.

use fearless_simd::prelude::*;

use super::{FloatFilter, Scorer};
use crate::kernel::element::Element;
use crate::kernel::nearest::ranking::{Scores, TopTwo, VECTORS};
use crate::kernel::tile::{Frame, MAX_LANES};

/// Rows and centres that are scored together: twelve sums, which fit in registers.
const ROWS: usize = 4;
const CENTRES: usize = 3;

/// With narrower vectors there are too few registers for this to gain.
pub(super) fn suits(dim: usize, k: usize, lanes: usize) -> bool {
    lanes == MAX_LANES && dim >= 20 * k.max(5)
}

/// The longest chain of additions in a score.
pub(super) fn chain(dim: usize, lanes: usize) -> usize {
    dim.div_ceil(lanes) + lanes
}

/// A row a centre, with zeros up to whole vectors and whole groups of centres.
pub(super) fn arrange(directions: &[f32], dim: usize) -> Vec<f32> {
    let (k, width) = (directions.len() / dim, dim.next_multiple_of(MAX_LANES));
    let mut arranged = vec![0.0; k.next_multiple_of(CENTRES) * width];
    for (row, direction) in arranged.chunks_mut(width).zip(directions.chunks(dim)) {
        row[..dim].copy_from_slice(direction);
    }
    arranged
}

pub(super) struct ColumnLanes<'a, S: Simd, F> {
    filter: &'a FloatFilter,
    frame: Frame<'a, F>,
    /// The rows that are being scored, a vector of each at a time.
    staged: Vec<[S::f32s; ROWS]>,
}

impl<'a, S: Simd, F: Element> ColumnLanes<'a, S, F> {
    #[inline(always)]
    pub(super) fn new(simd: S, filter: &'a FloatFilter, frame: Frame<'a, F>) -> Self {
        let zeros = [S::f32s::splat(simd, 0.0); ROWS];
        let staged = vec![zeros; frame.dim().div_ceil(S::f32s::LEN)];
        Self {
            filter,
            frame,
            staged,
        }
    }

    /// Loads `rows`, and returns their squared lengths. Meanwhile fetches the rows `ahead`.
    #[inline(always)]
    fn stage(&mut self, simd: S, rows: &[u32], ahead: &[u32]) -> [f32; ROWS] {
        let mut slices = [self.frame.row::<S>(0); ROWS];
        for i in 0..ROWS {
            slices[i] = self.frame.row::<S>(rows[i] as usize);
        }
        let mut norms = [S::f32s::splat(simd, 0.0); ROWS];
        for (vector, staged) in self.staged.iter_mut().enumerate() {
            let axis = vector * S::f32s::LEN;
            for i in 0..ROWS {
                staged[i] = self.frame.load(simd, slices[i], axis);
                norms[i] = staged[i].mul_add(staged[i], norms[i]);
            }
            self.frame.prefetch::<S>(ahead, axis);
        }
        totals::<S>(norms)
    }

    /// The products of the staged rows with one group of centres. Meanwhile fetches the rows `ahead`.
    #[inline(always)]
    fn multiply(&self, simd: S, group: &[f32], ahead: &[u32]) -> [[f32; ROWS]; CENTRES] {
        let (lanes, width) = (S::f32s::LEN, group.len() / CENTRES);
        let group: [_; CENTRES] = std::array::from_fn(|centre| &group[centre * width..][..width]);
        let mut sums = [[S::f32s::splat(simd, 0.0); ROWS]; CENTRES];
        for (vector, staged) in self.staged.iter().enumerate() {
            let axis = vector * lanes;
            let mut directions = [staged[0]; CENTRES];
            for centre in 0..CENTRES {
                directions[centre] = S::f32s::from_slice(simd, &group[centre][axis..][..lanes]);
            }
            // With rows outermost, only one needs a register at a time.
            for i in 0..ROWS {
                for centre in 0..CENTRES {
                    sums[centre][i] = staged[i].mul_add(directions[centre], sums[centre][i]);
                }
            }
            self.frame.prefetch::<S>(ahead, axis);
        }
        let mut products = [[0.0; ROWS]; CENTRES];
        for centre in 0..CENTRES {
            products[centre] = totals::<S>(sums[centre]);
        }
        products
    }
}

impl<S: Simd, F: Element> Scorer<S> for ColumnLanes<'_, S, F> {
    #[inline(always)]
    fn score(
        &mut self,
        simd: S,
        [tile, ahead]: [&[u32]; 2],
        scores: &mut [Scores<S>],
        top: &mut [TopTwo<S>; VECTORS],
    ) -> Scores<S> {
        let (lanes, filter) = (S::f32s::LEN, self.filter);
        let groups = filter
            .directions
            .chunks(CENTRES * self.frame.dim().next_multiple_of(MAX_LANES));
        let mut norms = [S::f32s::splat(simd, 0.0); VECTORS];
        for first in (0..VECTORS * lanes).step_by(ROWS) {
            let (vector, lane) = (first / lanes, first % lanes);
            let next = if first + ROWS < VECTORS * lanes {
                &tile[first + ROWS..]
            } else {
                ahead
            };
            // The fetches are spread over the steps, so that memory is busy all the time.
            let steps = groups.len() + 1;
            let share = |step: usize| {
                &next[(ROWS * step).div_ceil(steps)..(ROWS * (step + 1)).div_ceil(steps)]
            };

            let lengths = self.stage(simd, &tile[first..], share(0));
            norms[vector].as_mut_slice()[lane..][..ROWS].copy_from_slice(&lengths);
            for (index, (group, scores)) in
                groups.clone().zip(scores.chunks_mut(CENTRES)).enumerate()
            {
                let products = self.multiply(simd, group, share(index + 1));
                for (scores, products) in scores.iter_mut().zip(products) {
                    scores[vector].as_mut_slice()[lane..][..ROWS].copy_from_slice(&products);
                }
            }
        }
        for (centre, (scores, &bias)) in scores.iter_mut().zip(&filter.biases).enumerate() {
            for vector in 0..VECTORS {
                scores[vector] += bias;
                top[vector].offer(simd, centre, scores[vector]);
            }
        }
        norms
    }
}

#[inline(always)]
fn totals<S: Simd>(sums: [S::f32s; ROWS]) -> [f32; ROWS] {
    let mut totals = [0.0; ROWS];
    for i in 0..ROWS {
        totals[i] = sums[i].reduce_sum();
    }
    totals
}
