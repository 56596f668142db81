//! Turns rows into columns, so that each SIMD lane works on a row of its own.
//!
//! With rows in lanes no lane idles whatever k is, nothing is ever summed across lanes, and the
//! rows may be gathered from anywhere.

use fearless_simd::prelude::*;

use super::element::Element;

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

/// Coordinates in which `f32` is at its best: zero amid the data, and magnitudes near one.
#[derive(Debug)]
pub(super) struct Frame<F> {
    /// Padded by a vector of zeros.
    origin: Vec<F>,
    dim: usize,
    pub scale: f32,
}

/// The scale that brings a distance of `reach` to one, as far as `f32` can.
pub(super) fn scale_for(reach: f64) -> f32 {
    if reach > 0.0 {
        (1.0 / reach).clamp(1e-36, 1e36) as f32
    } else {
        1.0
    }
}

/// The largest difference from `origin` in any coordinate of any of `points`.
#[inline(always)]
pub(super) fn reach<F: Element>(points: &[F], origin: &[f64]) -> f64 {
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

impl<F: Element> Frame<F> {
    /// `origin` holds values of `F`.
    pub(super) fn new(origin: &[f64], scale: f32) -> Self {
        let padded = origin.iter().chain(&[0.0; MAX_LANES]);
        Self {
            origin: padded.map(|&value| F::narrow(value)).collect(),
            dim: origin.len(),
            scale,
        }
    }

    /// One vector of a row's coordinates, from `axis` on. Lanes past the row's end hold junk.
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S, values: &[F], row: usize, axis: usize) -> S::f32s {
        #[cold]
        fn padded<F: Element>(tail: &[F]) -> [F; MAX_LANES] {
            std::array::from_fn(|lane| tail.get(lane).copied().unwrap_or_default())
        }
        let (start, lanes) = (row * self.dim + axis, S::f32s::LEN);
        let origin = &self.origin[axis..][..lanes];
        match values.get(start..start + lanes) {
            Some(chunk) => F::load_centred(simd, chunk, origin, self.scale),
            None => F::load_centred(simd, &padded(&values[start..])[..lanes], origin, self.scale),
        }
    }

    /// Hands `store` each axis with that coordinate of `rows`, which are one vector's worth.
    #[inline(always)]
    pub(super) fn for_each_column<S: Simd>(
        &self,
        simd: S,
        values: &[F],
        rows: &[u32],
        mut store: impl FnMut(usize, S::f32s),
    ) {
        let lanes = S::f32s::LEN;
        let rows = &rows[..lanes];
        for first in (0..self.dim).step_by(lanes) {
            let mut square = [S::f32s::splat(simd, 0.0); MAX_LANES];
            for lane in 0..lanes {
                square[lane] = self.load(simd, values, rows[lane] as usize, first);
            }
            let square = transpose(square);
            for axis in 0..lanes {
                if first + axis < self.dim {
                    store(first + axis, square[axis]);
                }
            }
        }
    }
}
