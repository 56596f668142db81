//! The rows of one cluster less their mean, for methods that pass over them many times.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::element::Element;
use super::rows::{Rows, with_values};

/// One value for each row of a tile.
type Lanes = [f64; TILE];
const TILE: usize = 8;

/// One or more weighted rows, measured from their mean.
#[derive(Debug)]
pub(crate) struct Centred {
    pub mean: Vec<f64>,
    len: usize,
    /// For each tile of rows, each of its columns. Rows of weight zero fill the last tile.
    offsets: Vec<Lanes>,
    weights: Vec<Lanes>,
    level: Level,
}

impl Centred {
    pub(crate) fn new(rows: &Rows<'_>, weights: Option<&[f64]>, indices: &[usize]) -> Self {
        let (len, dim) = (indices.len(), rows.dim());
        let mut centred = Self {
            // Sums start from one of the rows, so that equal rows have no spread at all.
            mean: rows.row(indices[0]),
            len,
            offsets: vec![[0.0; TILE]; len.div_ceil(TILE) * dim],
            weights: vec![[0.0; TILE]; len.div_ceil(TILE)],
            level: rows.level(),
        };
        for (own, &row) in centred.weights.as_flattened_mut().iter_mut().zip(indices) {
            *own = weights.map_or(1.0, |weights| weights[row]);
        }
        with_values!(rows, values => dispatch!(centred.level, simd => centred.fill(simd, values, indices)));
        centred
    }

    #[inline(always)]
    fn fill<S: Simd, F: Element>(&mut self, simd: S, values: &[F], indices: &[usize]) {
        let dim = self.mean.len();
        for (tile, indices) in self.offsets.chunks_exact_mut(dim).zip(indices.chunks(TILE)) {
            for (lane, &row) in indices.iter().enumerate() {
                let row = values[row * dim..][..dim].iter().zip(&self.mean);
                for (column, (&value, origin)) in tile.iter_mut().zip(row) {
                    column[lane] = value.into() - origin;
                }
            }
        }
        let mut shift = self.sum(
            simd,
            &[],
            #[inline(always)]
            |_, weights| weights,
        );
        let total = self.total_weight();
        for (shift, mean) in shift.iter_mut().zip(&mut self.mean) {
            *shift /= total;
            *mean += *shift;
        }
        for tile in self.offsets.chunks_exact_mut(dim) {
            for (column, &shift) in tile.iter_mut().zip(&shift) {
                (f64x8::load_array_ref(simd, column) - shift).store_slice(column);
            }
        }
    }

    pub(crate) fn weights(&self) -> &[f64] {
        &self.weights.as_flattened()[..self.len]
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.weights().iter().sum()
    }

    /// The weighted mean of one value for each row.
    pub(crate) fn average(&self, values: impl IntoIterator<Item = f64>) -> f64 {
        let terms = values.into_iter().zip(self.weights());
        terms.map(|(value, weight)| weight * value).sum::<f64>() / self.total_weight()
    }

    /// One row less the mean.
    pub(crate) fn offset(&self, row: usize) -> Vec<f64> {
        let dim = self.mean.len();
        let tile = &self.offsets[row / TILE * dim..][..dim];
        tile.iter().map(|column| column[row % TILE]).collect()
    }

    /// Each row's squared distance from the mean.
    pub(crate) fn squared_distances(&self) -> Vec<f64> {
        dispatch!(self.level, simd => self.map_tiles(#[inline(always)] |tile| {
            let mut sums = f64x8::splat(simd, 0.0);
            for column in tile {
                let offsets = f64x8::load_array_ref(simd, column);
                sums += offsets * offsets;
            }
            sums
        }))
    }

    /// Each row's dot product with `axis`.
    pub(crate) fn project(&self, axis: &[f64]) -> Vec<f64> {
        dispatch!(self.level, simd => self.map_tiles(#[inline(always)] |tile| projections(simd, tile, axis)))
    }

    /// The weighted sum of the rows, each times the next of `factors`.
    pub(crate) fn combine(&self, mut factors: impl FnMut() -> f64) -> Vec<f64> {
        dispatch!(self.level, simd => self.sum(simd, &[], #[inline(always)] |_, weights| {
            weights * f64x8::from_fn(simd, |_| factors())
        }))
    }

    /// The weighted sum of the rows, each times its dot product with `axis`: the scatter matrix
    /// times `axis`.
    pub(crate) fn scatter_times(&self, axis: &[f64]) -> Vec<f64> {
        dispatch!(self.level, simd => self.sum(simd, axis, #[inline(always)] |dots, weights| dots * weights))
    }

    /// The weighted sum of the rows whose dot product with `axis` is above `boundary`, and the
    /// weights of the other rows and of those.
    pub(crate) fn sum_beyond(&self, axis: &[f64], boundary: f64) -> (Vec<f64>, [f64; 2]) {
        dispatch!(self.level, simd => {
            let zero = f64x8::splat(simd, 0.0);
            let (mut before, mut beyond) = (zero, zero);
            let sum = self.sum(simd, axis, #[inline(always)] |projections, weights| {
                let counted = projections.simd_gt(boundary).select(weights, zero);
                (before, beyond) = (before + (weights - counted), beyond + counted);
                counted
            });
            (sum, [before.reduce_sum(), beyond.reduce_sum()])
        })
    }

    /// The sum of the rows, each times a `factor` of its projection on `axis` and of its weight.
    #[inline(always)]
    fn sum<S: Simd>(
        &self,
        simd: S,
        axis: &[f64],
        mut factor: impl FnMut(f64x8<S>, f64x8<S>) -> f64x8<S>,
    ) -> Vec<f64> {
        let dim = self.mean.len();
        let mut sums = vec![f64x8::splat(simd, 0.0); dim];
        for (tile, weights) in self.offsets.chunks_exact(dim).zip(&self.weights) {
            let factors = factor(
                projections(simd, tile, axis),
                f64x8::load_array_ref(simd, weights),
            );
            for (sum, column) in sums.iter_mut().zip(tile) {
                *sum += f64x8::load_array_ref(simd, column) * factors;
            }
        }
        let mut totals = vec![0.0; dim];
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = sum.reduce_sum();
        }
        totals
    }

    #[inline(always)]
    fn map_tiles<S: Simd>(&self, values: impl Fn(&[Lanes]) -> f64x8<S>) -> Vec<f64> {
        let mut all = Vec::with_capacity(self.len + TILE);
        for tile in self.offsets.chunks_exact(self.mean.len()) {
            all.extend_from_slice(values(tile).as_slice());
        }
        all.truncate(self.len);
        all
    }
}

/// The dot products of a tile's rows with `axis`, in two sums that do not wait for each other.
#[inline(always)]
fn projections<S: Simd>(simd: S, tile: &[Lanes], axis: &[f64]) -> f64x8<S> {
    let (mut sum, mut other) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for (column, &factor) in tile.iter().zip(axis) {
        (sum, other) = (other, sum + f64x8::load_array_ref(simd, column) * factor);
    }
    sum + other
}
