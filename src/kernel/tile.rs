//! Turns rows into columns, so that each SIMD lane works on a row of its own.
//!
//! With rows in lanes no lane idles whatever k is, nothing is ever summed across lanes, and the
//! rows may be gathered from anywhere.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::element::Element;
use super::prefetch::prefetch;

/// The most 32-bit lanes in a vector at any SIMD level.
pub(super) const MAX_LANES: usize = 16;

/// Transposes the square in the first `V::LEN` vectors.
#[inline(always)]
pub(super) fn transpose<S: Simd, V: SimdBase<S>>(mut square: [V; MAX_LANES]) -> [V; MAX_LANES] {
    let half = V::LEN / 2;
    for _ in 0..V::LEN.ilog2() {
        let source = square;
        for i in 0..half {
            (square[2 * i], square[2 * i + 1]) = source[i].interleave(source[i + half]);
        }
    }
    square
}

/// Reads rows centred and scaled to magnitudes near one, where `f32` loses the fewest digits.
///
/// Rows are read in whole vectors, so a read may run into the next row. Those lanes become zero.
#[derive(Debug)]
pub(super) struct Frame<'a, F> {
    values: &'a [F],
    /// The end of `values` followed by zeros, for the rows that have nothing to run into.
    tail: Vec<F>,
    tail_start: usize,
    /// Followed by zeros too.
    origin: Vec<F>,
    dim: usize,
    scale: f32,
}

/// The scale that brings a distance of `max_offset` to one, as far as `f32` can.
pub(super) fn scale_for(max_offset: f64) -> f32 {
    if max_offset > 0.0 {
        (1.0 / max_offset).clamp(1e-36, 1e36) as f32
    } else {
        1.0
    }
}

/// The largest difference from `origin` in any coordinate of any of `points`.
#[inline(always)]
pub(super) fn max_offset<F: Element>(points: &[F], origin: &[f64]) -> f64 {
    let mut widest = vec![0.0; origin.len()];
    for point in points.chunks_exact(origin.len()) {
        for ((widest, &value), origin) in widest.iter_mut().zip(point).zip(origin) {
            let difference = (value.into() - origin).abs();
            *widest = if difference > *widest {
                difference
            } else {
                *widest
            };
        }
    }
    widest.into_iter().fold(0.0, f64::max)
}

impl<'a, F: Element> Frame<'a, F> {
    /// `origin` holds values of `F`.
    pub(super) fn new(values: &'a [F], origin: &[f64], scale: f32) -> Self {
        let tail_start = values.len().saturating_sub(origin.len() + MAX_LANES);
        let padded = origin.iter().chain(&[0.0; MAX_LANES]);
        Self {
            values,
            tail: [&values[tail_start..], &[F::default(); MAX_LANES]].concat(),
            tail_start,
            origin: padded.map(|&value| F::narrow(value)).collect(),
            dim: origin.len(),
            scale,
        }
    }

    pub(super) fn dim(&self) -> usize {
        self.dim
    }

    /// Starts loading one vector of coordinates, from `axis` on, of each of `rows`.
    #[inline(always)]
    pub(super) fn prefetch<S: Simd>(&self, rows: &[u32], axis: usize) {
        for &row in rows {
            for line in (0..S::f32s::LEN).step_by(64 / size_of::<F>()) {
                prefetch(self.values, row as usize * self.dim + axis + line);
            }
        }
    }

    /// The length of a row, rounded up to whole vectors.
    #[inline(always)]
    pub(super) fn padded_dim<S: Simd>(&self) -> usize {
        self.dim.next_multiple_of(S::f32s::LEN)
    }

    /// A row, and what follows it up to the padded length.
    #[inline(always)]
    pub(super) fn row<S: Simd>(&self, row: usize) -> &[F] {
        let (start, len) = (row * self.dim, self.padded_dim::<S>());
        let rest = if start < self.tail_start {
            &self.values[start..]
        } else {
            &self.tail[start - self.tail_start..]
        };
        &rest[..len]
    }

    /// One vector of coordinates, from `axis` on, of a [`row`](Self::row).
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S, row: &[F], axis: usize) -> S::f32s {
        let lanes = S::f32s::LEN;
        let centred = F::load_centred(
            simd,
            &row[axis..][..lanes],
            &self.origin[axis..][..lanes],
            self.scale,
        );
        let lane = S::f32s::from_fn(simd, |lane| lane as f32);
        lane.simd_lt((self.dim - axis) as f32)
            .select(centred, S::f32s::splat(simd, 0.0))
    }

    /// Hands `store` the columns `axes` of one vector's worth of `rows`: a square of them at a time,
    /// with the axis of the first. Meanwhile fetches the rows `ahead`.
    #[inline(always)]
    pub(super) fn for_each_square<S: Simd>(
        &self,
        simd: S,
        rows: &[u32],
        ahead: &[u32],
        axes: Range<usize>,
        mut store: impl FnMut(usize, &[S::f32s]),
    ) {
        let (lanes, len) = (S::f32s::LEN, self.padded_dim::<S>());
        let mut slices = [self.row::<S>(0); MAX_LANES];
        for lane in 0..lanes {
            slices[lane] = self.row::<S>(rows[lane] as usize);
        }
        let is_run = ahead[lanes - 1].wrapping_sub(ahead[0]) as usize == lanes - 1;
        for first in axes.step_by(lanes) {
            if is_run {
                // Memory is fastest when read in order.
                let start = ahead[0] as usize * self.dim;
                let share = first * lanes..self.dim.min(first + lanes) * lanes;
                for offset in share.step_by(64 / size_of::<F>()) {
                    prefetch(self.values, start + offset);
                }
            } else {
                self.prefetch::<S>(&ahead[..lanes], first);
                if first + lanes == len {
                    self.prefetch::<S>(&ahead[..lanes], self.dim - 1);
                }
            }
            let mut square = [S::f32s::splat(simd, 0.0); MAX_LANES];
            macro_rules! unrolled {
                ($($lane:literal)*) => {$(
                    if $lane < lanes {
                        square[$lane] = self.load(simd, slices[$lane], first);
                    }
                )*};
            }
            unrolled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
            store(first, &transpose(square)[..lanes]);
        }
    }
}
