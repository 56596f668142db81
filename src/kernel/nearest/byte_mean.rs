//! The mean of some rows, from their bytes.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::quantised::{MIN_SIGNAL_TO_NOISE, QuantisedRows};
use crate::kernel::blocks;
use crate::kernel::distance::squared_distance;

/// Sums in `f32` run over no more rows than this.
const RUN: usize = 256;

/// How many rows ahead to fetch.
const AHEAD: usize = 8;

impl QuantisedRows {
    /// Writes the weighted mean of the rows at some `places` of `indices` to `mean`. Returns their
    /// weight and their squared error about it, or `None` if quantisation noise hides that.
    pub(crate) fn mean(
        &self,
        indices: &[u32],
        places: Range<usize>,
        weights: Option<&[f64]>,
        mean: &mut [f64],
    ) -> Option<(f64, f64)> {
        let weight = |row: u32| weights.map_or(1.0, |weights| weights[row as usize]);
        let total: f64 = indices[places.clone()].iter().map(|&row| weight(row)).sum();
        let (mut norm, mut residual) = (0.0, 0.0);
        mean.fill(0.0);
        for run in blocks::ranges(places.len(), RUN) {
            let rows = &indices[places.start + run.start..];
            let share = |row| weight(row) / total;
            let sums =
                dispatch!(self.level, simd => self.add_run(simd, rows, run.len(), share, mean));
            (norm, residual) = (norm + sums.0, residual + sums.1);
        }

        let unit = f64::from(self.scale).recip();
        for (mean, origin) in mean.iter_mut().zip(&self.origin) {
            *mean = origin + *mean * unit;
        }
        let variance = norm * unit * unit - squared_distance(mean, &self.origin);
        let noise = (residual + norm * f64::from(f32::EPSILON)) * unit * unit;
        (variance > MIN_SIGNAL_TO_NOISE * noise).then_some((total, total * variance))
    }

    /// Adds each of the first `count` of `rows`, times its `share`, to `target`. Returns the sums,
    /// weighted alike, of their squared lengths and of their squared residuals.
    #[inline(always)]
    fn add_run<S: Simd>(
        &self,
        simd: S,
        rows: &[u32],
        count: usize,
        share: impl Fn(u32) -> f64,
        target: &mut [f64],
    ) -> (f64, f64) {
        let (bytes, lanes) = (&self.bytes, S::f32s::LEN);
        let (mut norm, mut residual) = (0.0, 0.0);
        // For each vector of words, each of their bytes. The last lanes may run into the next row.
        let mut sums = vec![[S::f32s::splat(simd, 0.0); 4]; bytes.words_per_point.div_ceil(lanes)];
        for (at, &row) in rows[..count].iter().enumerate() {
            if let Some(&ahead) = rows.get(at + AHEAD) {
                bytes.prefetch(ahead);
            }
            let (share, rounding) = (share(row), bytes.roundings[row as usize]);
            let factor = S::f32s::splat(simd, share as f32 * rounding.step);
            let words = &bytes.words[row as usize * bytes.words_per_point..];
            for (sums, words) in sums.iter_mut().zip(words.chunks_exact(lanes)) {
                let words: S::i32s = S::u32s::from_slice(simd, words).bitcast();
                for byte in 0..4 {
                    let values = (words << (24 - 8 * byte as u32)) >> 24;
                    sums[byte] = values.to_float::<S::f32s>().mul_add(factor, sums[byte]);
                }
            }
            norm += share * f64::from(rounding.norm);
            residual += share * f64::from(rounding.residual);
        }
        for (axis, target) in target.iter_mut().enumerate() {
            *target += f64::from(sums[axis / 4 / lanes][axis % 4][axis / 4 % lanes]);
        }
        (norm, residual)
    }
}
