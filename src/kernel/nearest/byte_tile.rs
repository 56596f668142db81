//! A tile of rows as bytes, with a row in each lane, and its dot products with other points.

use fearless_simd::prelude::*;

use super::byte_dot::ByteDot;
use super::quantised::BytePoints;
use super::ranking::VECTORS;
use crate::kernel::tile::{MAX_LANES, transpose};

/// One whole number for each row of a tile.
pub(super) type Sums<S> = [<S as Simd>::i32s; VECTORS];

/// The [`Rounding`](super::quantised::Rounding) of each row in one vector.
#[derive(Clone, Copy)]
pub(super) struct Roundings<S: Simd> {
    pub step: S::f32s,
    pub norm: S::f32s,
    pub residual: S::f32s,
}

pub(super) struct ByteTile<'a, S: Simd> {
    rows: &'a BytePoints,
    /// Each word of the rows, shifted to be unsigned.
    columns: Vec<Sums<S>>,
}

impl<'a, S: ByteDot> ByteTile<'a, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, rows: &'a BytePoints) -> Self {
        let columns = vec![[S::i32s::splat(simd, 0); VECTORS]; rows.words_per_point];
        Self { rows, columns }
    }

    /// Takes the rows of `tile`, and starts to fetch those `ahead`.
    #[inline(always)]
    pub(super) fn load(&mut self, simd: S, tile: &[u32], ahead: &[u32]) -> [Roundings<S>; VECTORS] {
        let lanes = S::f32s::LEN;
        for &row in &ahead[..VECTORS * lanes] {
            self.rows.prefetch(row);
        }
        [
            self.load_vector(simd, &tile[..lanes], 0),
            self.load_vector(simd, &tile[lanes..][..lanes], 1),
        ]
    }

    #[inline(always)]
    fn load_vector(&mut self, simd: S, rows: &[u32], vector: usize) -> Roundings<S> {
        let (bytes, lanes) = (self.rows, S::f32s::LEN);
        for (chunk, columns) in self.columns.chunks_mut(lanes).enumerate() {
            let mut square = [S::u32s::splat(simd, 0); MAX_LANES];
            for lane in 0..lanes {
                let start = rows[lane] as usize * bytes.words_per_point + chunk * lanes;
                square[lane] = S::u32s::from_slice(simd, &bytes.words[start..][..lanes]);
            }
            let square = transpose(square);
            for word in 0..lanes {
                if let Some(column) = columns.get_mut(word) {
                    column[vector] = (square[word].to_bytes() + S::SHIFT).bitcast();
                }
            }
        }

        let zero = S::f32s::splat(simd, 0.0);
        let (mut step, mut norm, mut residual) = (zero, zero, zero);
        for lane in 0..lanes {
            let rounding = bytes.roundings[rows[lane] as usize];
            (step[lane], norm[lane], residual[lane]) =
                (rounding.step, rounding.norm, rounding.residual);
        }
        Roundings {
            step,
            norm,
            residual,
        }
    }

    /// The dot products of the rows' bytes with those of `points`. Each of these is its words, and
    /// the sum of its bytes, which the shift of the rows multiplies.
    #[inline(always)]
    pub(super) fn products<const COUNT: usize>(
        &self,
        simd: S,
        points: [(&[u32], i32); COUNT],
    ) -> [Sums<S>; COUNT] {
        let columns = &self.columns[..];
        let mut words = [&points[0].0[..columns.len()]; COUNT];
        let mut sums = [columns[0]; COUNT];
        for i in 0..COUNT {
            words[i] = &points[i].0[..columns.len()];
            sums[i] = [S::i32s::splat(simd, -i32::from(S::SHIFT) * points[i].1); VECTORS];
        }
        for word in 0..columns.len() {
            for i in 0..COUNT {
                let signed = S::i32s::splat(simd, words[i][word] as i32);
                for vector in 0..VECTORS {
                    sums[i][vector] = simd.dot(sums[i][vector], columns[word][vector], signed);
                }
            }
        }
        sums
    }

    /// The dot product of each row's bytes with themselves.
    #[inline(always)]
    pub(super) fn squares(&self, simd: S) -> Sums<S> {
        let shift = S::u8s::splat(simd, S::SHIFT);
        let [mut shifted, mut excess] = [[S::i32s::splat(simd, 0); VECTORS]; 2];
        for column in &self.columns {
            for vector in 0..VECTORS {
                let signed = (column[vector].to_bytes() - shift).bitcast();
                shifted[vector] = simd.dot(shifted[vector], column[vector], signed);
                excess[vector] = simd.dot(excess[vector], shift.bitcast(), signed);
            }
        }
        [shifted[0] - excess[0], shifted[1] - excess[1]]
    }
}
