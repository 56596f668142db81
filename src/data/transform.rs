//! Changes of coordinates between the caller's rows and those that a method works on.

use ndarray::{Array2, ArrayRef2, Axis, aview1};

use super::columns::Columns;
use super::float::Float;
use super::validate::SAFE_MAGNITUDE;
use crate::kernel::{Rows, blocks};

/// A map from the caller's coordinates to working ones, which a model remembers.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Transform {
    /// (x − `offset`) × 2^`exponent`, which brings extreme `f64` data into range without rounding.
    /// The offset is zero except in columns that are constant and still out of range.
    Rescale { offset: Vec<f64>, exponent: i32 },
    /// (x − mean) / spread, and zero in a column without spread.
    Standardize(Columns),
    /// x / ‖x‖. A row of zeros stays one.
    Normalize,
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
        map_rows(points, |rows, dim| self.apply_in_place(rows, dim))
    }

    /// `rows` of type `F` in working coordinates.
    pub(crate) fn apply_to_rows<F: Float>(&self, rows: &Rows<'_>) -> Rows<'static> {
        let (values, _) = self.apply(&rows.view::<F>()).into_raw_vec_and_offset();
        Rows::new(values, rows.dim())
    }

    /// Working centres in the caller's coordinates. A direction stays a unit vector.
    pub(crate) fn invert<F: Float>(&self, centres: &ArrayRef2<F>) -> Array2<F> {
        map_rows(centres, |rows, dim| {
            for row in rows.chunks_exact_mut(dim) {
                self.invert_row(row);
            }
        })
    }

    /// The rows of `points` that cannot be mapped: a row of zeros has no direction.
    pub(crate) fn unmappable<F: Float>(&self, points: &ArrayRef2<F>) -> Vec<usize> {
        let is_zero = |&row: &usize| {
            points[[row, 0]].is_zero() && points.row(row).iter().all(|value| value.is_zero())
        };
        match self {
            Self::Normalize => (0..points.nrows()).filter(is_zero).collect(),
            Self::Rescale { .. } | Self::Standardize(_) => Vec::new(),
        }
    }

    /// Whether working distances have the caller's units, up to a power of two.
    pub(crate) fn keeps_units(&self) -> bool {
        matches!(self, Self::Rescale { .. })
    }

    /// After `chain`, working distances are those that a model reports times 2 to this power.
    pub(crate) fn exponent(chain: &[Self]) -> i32 {
        let exponents = chain.iter().rev().map_while(|transform| match transform {
            Self::Rescale { exponent, .. } => Some(*exponent),
            Self::Standardize(_) | Self::Normalize => None,
        });
        exponents.sum()
    }

    /// Whether a map that was loaded is one that data of `dim` columns could have led to.
    #[cfg(feature = "serde")]
    pub(crate) fn is_valid(&self, dim: usize) -> bool {
        let fits = |values: &[f64]| values.len() == dim && values.iter().all(|x| x.is_finite());
        match self {
            Self::Rescale { offset, exponent } => fits(offset) && (-1100..=1100).contains(exponent),
            Self::Standardize(Columns { means, spreads }) => {
                fits(means) && fits(spreads) && spreads.iter().all(|&spread| spread >= 0.0)
            }
            Self::Normalize => true,
        }
    }

    fn apply_in_place(&self, rows: &mut [f64], dim: usize) {
        match self {
            Self::Rescale { offset, exponent } => {
                for (value, offset) in rows.iter_mut().zip(offset.iter().cycle()) {
                    *value = libm::scalbn(*value - offset, *exponent);
                }
            }
            Self::Standardize(Columns { means, spreads }) => {
                for row in rows.chunks_exact_mut(dim) {
                    for ((value, mean), &spread) in row.iter_mut().zip(means).zip(spreads) {
                        let score = (*value - mean) / spread;
                        *value = if spread > 0.0 { score } else { 0.0 };
                    }
                }
            }
            // Two passes let the CPU overlap the work on different rows.
            Self::Normalize => {
                rows.chunks_exact_mut(dim).for_each(divide_by_largest);
                rows.chunks_exact_mut(dim).for_each(normalize);
            }
        }
    }

    fn invert_row(&self, row: &mut [f64]) {
        match self {
            Self::Rescale { offset, exponent } => {
                for (value, offset) in row.iter_mut().zip(offset) {
                    *value = libm::scalbn(*value, -exponent) + offset;
                }
            }
            Self::Standardize(Columns { means, spreads }) => {
                for ((value, mean), spread) in row.iter_mut().zip(means).zip(spreads) {
                    *value = *value * spread + mean;
                }
            }
            Self::Normalize => {}
        }
    }
}

/// This keeps the squares in range, and gives multiples of one row the same bits.
fn divide_by_largest(row: &mut [f64]) {
    // The bits of magnitudes are in their order, and a maximum of integers vectorises.
    let largest = row.iter().map(|value| value.abs().to_bits()).max();
    let largest = f64::from_bits(largest.unwrap_or(0));
    if largest > 0.0 {
        row.iter_mut().for_each(|value| *value /= largest);
    }
}

/// The largest value of `row` is ±1, unless all are zero.
fn normalize(row: &mut [f64]) {
    let gain = aview1(row).dot(&aview1(row)).max(1.0).sqrt().recip();
    row.iter_mut().for_each(|value| *value *= gain);
}

/// Maps rows in `f64`, a few at a time. Values that leave the range of `F` stop at its end.
fn map_rows<F: Float>(points: &ArrayRef2<F>, map: impl Fn(&mut [f64], usize) + Sync) -> Array2<F> {
    let (len, dim) = points.dim();
    let block = blocks::rows_per_block(dim, 0);
    let limit: f64 = F::max_value().into();
    let points = points.as_standard_layout();
    let sources = points.as_slice().expect("the layout is standard");
    let mut mapped = vec![F::zero(); sources.len()];
    let pairs = sources
        .chunks(block * dim)
        .zip(mapped.chunks_mut(block * dim));
    blocks::map(pairs, blocks::work(len, dim, 0), |(sources, targets)| {
        let (mut wide, run) = (Vec::new(), dim * 1024_usize.div_ceil(dim));
        for (source, target) in sources.chunks(run).zip(targets.chunks_mut(run)) {
            wide.clear();
            wide.extend(source.iter().map(|&value| value.into()));
            map(&mut wide, dim);
            for (value, wide) in target.iter_mut().zip(&wide) {
                *value = F::nearest(wide.clamp(-limit, limit));
            }
        }
    });
    Array2::from_shape_vec((len, dim), mapped).expect("the shape is unchanged")
}
