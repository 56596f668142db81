//! Distances between all pairs from two sets of points.
//!
//! One set is a [`Panel`], transposed so that each lane holds a point, and rows are compared with it
//! a few at a time. Distances come from direct differences in `f64`, so they are accurate far from
//! the origin, and exactly zero between equal points.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::rows::Rows;

/// Points in a strip: 2, 4 or 8 vectors.
const STRIP: usize = 16;

/// Vectors of the panel that are worked on together.
const VECTORS: usize = 2;

/// Rows that are compared together. With [`VECTORS`], their sums fill the registers of AVX2.
const GROUP: usize = 6;

/// One value for each point of a strip.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Lanes([f64; STRIP]);

/// Points, laid out to be compared with the rows of one table.
#[derive(Debug)]
pub(crate) struct Panel<'a> {
    rows: &'a Rows<'a>,
    len: usize,
    /// For each strip, each of its columns. The last point fills the last strip.
    columns: Vec<Lanes>,
}

impl<'a> Panel<'a> {
    /// `points` is row-major, not empty, and as wide as `rows`.
    pub(crate) fn new(rows: &'a Rows<'a>, points: &[f64]) -> Self {
        let (len, dim) = (points.len() / rows.dim(), rows.dim());
        let mut columns = vec![Lanes::default(); len.div_ceil(STRIP) * dim];
        for place in 0..len.next_multiple_of(STRIP) {
            let point = &points[place.min(len - 1) * dim..][..dim];
            for (column, &value) in columns[place / STRIP * dim..].iter_mut().zip(point) {
                column.0[place % STRIP] = value;
            }
        }
        Self { rows, len, columns }
    }

    /// How many points of `dim` values make a panel that stays in cache.
    pub(crate) fn capacity(dim: usize) -> usize {
        (32_768 / dim).clamp(2 * STRIP, 512) / STRIP * STRIP
    }

    /// For each row of `range`, its distance to each point.
    pub(crate) fn distances(&self, range: Range<usize>) -> Vec<f64> {
        #[inline(always)]
        fn fill<S: Simd>(simd: S, panel: &Panel<'_>, rows: &[usize]) -> Vec<f64> {
            let (lanes, mut values) = (S::f64s::LEN, Vec::new());
            let width = panel.len.next_multiple_of(VECTORS * lanes);
            let (mut padded, mut table) = (vec![0.0; GROUP * width], Vec::new());
            table.reserve_exact(rows.len() * panel.len);
            for group in rows.chunks(GROUP) {
                panel.gather(group, &mut values);
                for first in (0..panel.len).step_by(VECTORS * lanes) {
                    let tile = panel.tile(simd, first, &values);
                    for i in 0..GROUP {
                        for vector in 0..VECTORS {
                            let at = i * width + first + vector * lanes;
                            tile[i][vector].store_slice(&mut padded[at..][..lanes]);
                        }
                    }
                }
                for row in padded.chunks_exact(width).take(group.len()) {
                    table.extend_from_slice(&row[..panel.len]);
                }
            }
            table
        }
        let rows: Vec<usize> = range.collect();
        dispatch!(self.rows.level(), simd => fill(simd, self, &rows))
    }

    /// Weighted sums of the distances between the points and the given `rows`, both ways.
    ///
    /// Adds to `row_sums` each row's sum over the points, and returns each point's over the rows.
    /// Points past the end of `point_weights` weigh nothing.
    pub(crate) fn sums(
        &self,
        point_weights: &[f64],
        rows: &[usize],
        row_weights: &[f64],
        row_sums: &mut [f64],
    ) -> Vec<f64> {
        let mut padded = point_weights.to_vec();
        padded.resize(self.len.next_multiple_of(STRIP), 0.0);
        let (mut point_sums, mut values) = (vec![0.0; padded.len()], Vec::new());
        let groups = rows.chunks(GROUP).zip(row_weights.chunks(GROUP));
        dispatch!(self.rows.level(), simd => {
            for ((rows, row_weights), row_sums) in groups.zip(row_sums.chunks_mut(GROUP)) {
                self.gather(rows, &mut values);
                let mut weights = [0.0; GROUP];
                weights[..rows.len()].copy_from_slice(row_weights);
                let sums = self.add_group(simd, &values, weights, &padded, &mut point_sums);
                for (total, sum) in row_sums.iter_mut().zip(sums) {
                    *total += sum;
                }
            }
        });
        point_sums.truncate(self.len);
        point_sums
    }

    /// Adds one group of rows to `point_sums`, and returns the sums of its rows.
    #[inline(always)]
    fn add_group<S: Simd>(
        &self,
        simd: S,
        values: &[f64],
        row_weights: [f64; GROUP],
        point_weights: &[f64],
        point_sums: &mut [f64],
    ) -> [f64; GROUP] {
        let lanes = S::f64s::LEN;
        let mut row_sums = [S::f64s::splat(simd, 0.0); GROUP];
        for first in (0..self.len).step_by(VECTORS * lanes) {
            let tile = self.tile(simd, first, values);
            for vector in 0..VECTORS {
                let at = first + vector * lanes..first + (vector + 1) * lanes;
                let weights = S::f64s::from_slice(simd, &point_weights[at.clone()]);
                let mut sums = S::f64s::from_slice(simd, &point_sums[at.clone()]);
                for i in 0..GROUP {
                    sums = tile[i][vector].mul_add(S::f64s::splat(simd, row_weights[i]), sums);
                    row_sums[i] = tile[i][vector].mul_add(weights, row_sums[i]);
                }
                sums.store_slice(&mut point_sums[at]);
            }
        }
        let mut totals = [0.0; GROUP];
        for i in 0..GROUP {
            totals[i] = row_sums[i].reduce_sum();
        }
        totals
    }

    /// The values of a group of rows, widened. The last row fills a short group.
    #[inline(always)]
    fn gather(&self, rows: &[usize], values: &mut Vec<f64>) {
        values.clear();
        for i in 0..GROUP {
            self.rows.append_row(rows[i.min(rows.len() - 1)], values);
        }
    }

    /// The distances from a group of rows to [`VECTORS`] vectors of points from `first` on.
    #[inline(always)]
    fn tile<S: Simd>(&self, simd: S, first: usize, values: &[f64]) -> [[S::f64s; VECTORS]; GROUP] {
        let (dim, lanes) = (self.rows.dim(), S::f64s::LEN);
        let columns = &self.columns[first / STRIP * dim..][..dim];
        let start = first % STRIP / (VECTORS * lanes) * (VECTORS * lanes);
        let mut rows = [&values[..dim]; GROUP];
        for i in 0..GROUP {
            rows[i] = &values[i * dim..][..dim];
        }
        let mut sums = [[S::f64s::splat(simd, 0.0); VECTORS]; GROUP];
        for axis in 0..dim {
            for i in 0..GROUP {
                let value = S::f64s::splat(simd, rows[i][axis]);
                for vector in 0..VECTORS {
                    let column = &columns[axis].0[start + vector * lanes..][..lanes];
                    let difference = S::f64s::from_slice(simd, column) - value;
                    sums[i][vector] = difference.mul_add(difference, sums[i][vector]);
                }
            }
        }
        for i in 0..GROUP {
            for vector in 0..VECTORS {
                sums[i][vector] = sums[i][vector].sqrt();
            }
        }
        sums
    }
}
