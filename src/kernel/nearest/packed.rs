//! Anchors as `bfloat16`, which a model keeps so that a single row costs one short pass.
//!
//! A lane holds an anchor. Rounding moves each point by a known length, so by the triangle
//! inequality a distance is off by no more than those of its two ends.

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};

use super::float_filter::Wanted;
use crate::kernel::rows::{Rows, with_values};
use crate::kernel::tile::{max_offset, scale_for};

/// The anchors of a panel. Each word holds the upper half of an `f32` for two of them.
const PANEL: usize = 64;
const WORDS: usize = PANEL / 2;

/// Covers squares that underflow.
const UNDERFLOW: f32 = 1e-15;

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Column([u32; WORDS]);

#[derive(Clone, Debug)]
pub(crate) struct Packed {
    origin: Vec<f64>,
    scale: f64,
    /// For each panel, each of its columns.
    columns: Vec<Column>,
    /// How far rounding has moved each anchor.
    errors: Vec<f32>,
    level: Level,
}

impl Packed {
    /// Whether `rows` are too few to repay a filter of their own, and `anchors` too many to measure.
    pub(crate) fn suits(rows: &Rows<'_>, anchors: usize) -> bool {
        let is_large = rows.dim() >= 16 && 2 * anchors >= PANEL && anchors * rows.dim() >= 4096;
        is_large && rows.len() < rows.dim().min(64)
    }

    pub(crate) fn new(anchors: &Rows<'_>) -> Self {
        let (len, dim, origin) = (anchors.len(), anchors.dim(), anchors.origin().to_vec());
        let max_offset = with_values!(anchors, values => max_offset(values, &origin));
        let mut packed = Self {
            origin,
            scale: scale_for(max_offset).into(),
            columns: vec![Column([0; WORDS]); len.div_ceil(PANEL) * dim],
            errors: vec![0.0; len],
            level: anchors.level(),
        };
        for anchor in 0..len {
            let (mut error, place) = (0.0, anchor % PANEL);
            let columns = &mut packed.columns[anchor / PANEL * dim..][..dim];
            for ((value, origin), column) in
                anchors.row(anchor).iter().zip(&packed.origin).zip(columns)
            {
                let value = (value - origin) * packed.scale;
                let half = (value as f32).to_bits().wrapping_add(0x8000) & 0xffff_0000;
                column.0[place % WORDS] |= half >> (16 * (place / WORDS));
                error += (value - f64::from(f32::from_bits(half))).powi(2);
            }
            packed.errors[anchor] = error.sqrt() as f32 + UNDERFLOW;
        }
        packed
    }

    /// The candidate anchors for `row`. They include all that are `wanted`.
    pub(super) fn shortlist(&self, row: &[f64], wanted: Wanted<'_>) -> Vec<u32> {
        dispatch!(self.level, simd => self.shortlist_with(simd, row, wanted))
    }

    #[inline(always)]
    fn shortlist_with<S: Simd>(&self, simd: S, row: &[f64], wanted: Wanted<'_>) -> Vec<u32> {
        let mut point = vec![0.0; row.len()];
        for ((point, value), origin) in point.iter_mut().zip(row).zip(&self.origin) {
            *point = ((value - origin) * self.scale) as f32;
        }
        let distances = self.distances(simd, &point);

        // Rounding moved the row by less than ε times its length.
        let gamma = (row.len() + 16) as f32 * f32::EPSILON;
        let longest = point
            .iter()
            .fold(0, |longest, value| value.abs().to_bits().max(longest));
        let row_error = f32::from_bits(longest) * (row.len() as f32).sqrt() * f32::EPSILON;
        let slack = |distance: f32, error: f32| gamma * (distance + error) + error + row_error;

        let mut uppers = vec![f32::INFINITY; wanted.clusters];
        for ((&distance, &error), &owner) in distances.iter().zip(&self.errors).zip(wanted.owners) {
            uppers[owner] = uppers[owner].min(distance + slack(distance, error));
        }
        let limit = *uppers
            .select_nth_unstable_by_key(wanted.count - 1, |upper| upper.to_bits())
            .1;
        // An overflow gives NaN, which rules nothing out.
        let is_out = |at: usize| distances[at] - slack(distances[at], self.errors[at]) > limit;
        (0..self.errors.len())
            .filter(|&at| !is_out(at))
            .map(|at| at as u32)
            .collect()
    }

    /// The distance from `point` to each rounded anchor, and to the origin in the padding.
    #[inline(always)]
    fn distances<S: Simd>(&self, simd: S, point: &[f32]) -> Vec<f32> {
        let mut distances = Vec::with_capacity(self.errors.len().next_multiple_of(PANEL));
        for panel in self.columns.chunks_exact(point.len()) {
            let mut sums = [[f32x16::splat(simd, 0.0); WORDS / 16]; 2];
            for (column, &value) in panel.iter().zip(point) {
                for (i, words) in column.0.as_chunks().0.iter().enumerate() {
                    let words = u32x16::load_array_ref(simd, words);
                    let halves = [words & 0xffff_0000, words << 16];
                    for half in 0..2 {
                        let difference = halves[half].bitcast::<f32x16<S>>() - value;
                        sums[half][i] = difference.mul_add(difference, sums[half][i]);
                    }
                }
            }
            for sums in sums.as_flattened() {
                distances.extend_from_slice(sums.sqrt().as_slice());
            }
        }
        distances
    }
}
