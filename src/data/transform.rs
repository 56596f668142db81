//! Changes of coordinates between the caller's rows and those that a method works on.

use ndarray::{Array2, ArrayRef2, Axis};

use super::float::Float;
use super::validate::SAFE_MAGNITUDE;
use crate::kernel::Rows;

/// A map from the caller's coordinates to working ones, which a model remembers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Transform {
    /// (x − `offset`) × 2^`exponent`, which brings extreme `f64` data into range without rounding.
    /// The offset is zero except in columns that are constant and still out of range.
    Rescale { offset: Vec<f64>, exponent: i32 },
}

impl Transform {
    /// The rescaling that `rows` need, if any. `is_moderate` says that no value is very large.
    pub(super) fn rescaling<F: Float>(rows: &Rows<'_>, is_moderate: bool) -> Option<Self> {
        // Distances are taken in `f64`, which has room for any square of an `f32`.
        if size_of::<F>() < size_of::<f64>() {
            return None;
        }
        let view = rows.view::<F>();
        let first = rows.row(0);
        let half_gap = |value: F, first: f64| (0.5 * value.into() - 0.5 * first).abs();
        let is_apart =
            |(&value, &first): (&F, &f64)| half_gap(value, first) > SAFE_MAGNITUDE.recip();
        if is_moderate && view.iter().zip(first.iter().cycle()).any(is_apart) {
            return None;
        }

        let spreads: Vec<f64> = view
            .axis_iter(Axis(1))
            .zip(&first)
            .map(|(column, first)| {
                column.fold(0.0, |spread: f64, &value| {
                    spread.max((value.into() - first).abs())
                })
            })
            .collect();
        let spread = spreads.iter().copied().fold(0.0, f64::max).min(f64::MAX);
        // Large data goes only to the top of the range, in case most of it is far smaller.
        let exponent = match spread {
            0.0 => 0,
            ..1.0 => -libm::ilogb(spread),
            _ => (libm::ilogb(SAFE_MAGNITUDE) - libm::ilogb(spread)).min(0),
        };
        let offset = first.iter().zip(spreads).map(|(&value, spread)| {
            let is_out_of_range =
                spread == 0.0 && libm::scalbn(value, exponent).abs() > SAFE_MAGNITUDE;
            if is_out_of_range { value } else { 0.0 }
        });
        Some(Self::Rescale {
            offset: offset.collect(),
            exponent,
        })
    }

    /// `points` in working coordinates, row-major.
    pub(crate) fn apply<F: Float>(&self, points: &ArrayRef2<F>) -> Array2<F> {
        match self {
            Self::Rescale { offset, exponent } => map_columns(points, |column, value| {
                libm::scalbn(value - offset[column], *exponent).clamp(f64::MIN, f64::MAX)
            }),
        }
    }

    /// Working centres in the caller's coordinates.
    pub(crate) fn invert<F: Float>(&self, centres: &ArrayRef2<F>) -> Array2<F> {
        match self {
            Self::Rescale { offset, exponent } => map_columns(centres, |column, value| {
                libm::scalbn(value, -exponent) + offset[column]
            }),
        }
    }

    /// Working distances are those that a model reports times 2 to this power.
    pub(crate) fn exponent(&self) -> i32 {
        match self {
            Self::Rescale { exponent, .. } => *exponent,
        }
    }
}

fn map_columns<F: Float>(points: &ArrayRef2<F>, map: impl Fn(usize, f64) -> f64) -> Array2<F> {
    Array2::from_shape_fn(points.dim(), |(row, column)| {
        F::from_f64(map(column, points[[row, column]].into()))
    })
}
