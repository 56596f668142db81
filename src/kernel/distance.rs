//! The squared distance that defines "nearest" for the whole crate.
//!
//! It is a sum of direct differences in `f64`, in one fixed order and without fused multiply-add,
//! so every engine gets the same bits from it. Faster arithmetic only ever rules centres out.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::element::Element;
use super::rows::{Rows, with_values};

#[inline(always)]
pub(super) fn exact<S: Simd, F: Element>(simd: S, row: &[F], centre: &[f64]) -> f64 {
    let (row_chunks, row_tail) = row.as_chunks::<8>();
    let (centre_chunks, centre_tail) = centre.as_chunks::<8>();
    let mut total = 0.0;
    if !row_chunks.is_empty() {
        let mut sums = f64x8::splat(simd, 0.0);
        for (x, c) in row_chunks.iter().zip(centre_chunks) {
            let difference = F::load_wide(simd, x) - f64x8::load_array_ref(simd, c);
            sums += difference * difference;
        }
        total = sums.reduce_sum();
    }
    for (&x, c) in row_tail.iter().zip(centre_tail) {
        let difference = x.into() - c;
        total += difference * difference;
    }
    total
}

/// The squared distance between two points of one length.
#[inline]
pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    fn long(a: &[f64], b: &[f64]) -> f64 {
        dispatch!(Level::new(), simd => exact(simd, a, b))
    }
    if a.len() < 8 {
        a.iter()
            .zip(b)
            .fold(0.0, |sum, (a, b)| sum + (a - b) * (a - b))
    } else {
        long(a, b)
    }
}

/// For each row from `first` on, its squared distance to the centre that its label names.
pub(crate) fn distances_to_centres(
    rows: &Rows<'_>,
    first: usize,
    labels: &[u32],
    centres: &[f64],
) -> Vec<f64> {
    #[inline(always)]
    fn measure<S: Simd, F: Element>(
        simd: S,
        values: &[F],
        dim: usize,
        labels: &[u32],
        centres: &[f64],
    ) -> Vec<f64> {
        let mut distances = vec![0.0; labels.len()];
        for ((distance, row), &label) in distances
            .iter_mut()
            .zip(values.chunks_exact(dim))
            .zip(labels)
        {
            *distance = exact(simd, row, &centres[label as usize * dim..][..dim]);
        }
        distances
    }
    with_values!(rows, values => dispatch!(rows.level(), simd => {
        with_known_dim!(rows.dim(), dim => measure(simd, &values[first * dim..], dim, labels, centres))
    }))
}

/// Repeats `$body` with `$dim` a constant for the narrowest rows, whose loops then unroll away.
macro_rules! with_known_dim {
    ($value:expr, $dim:ident => $body:expr) => {
        match $value {
            1 => {
                let $dim = 1;
                $body
            }
            2 => {
                let $dim = 2;
                $body
            }
            3 => {
                let $dim = 3;
                $body
            }
            $dim => $body,
        }
    };
}
pub(super) use with_known_dim;
