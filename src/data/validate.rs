//! The checks on what callers and plug-ins hand in.

use ndarray::{Array2, ArrayRef1, ArrayRef2};

use super::float::{Float, widened};
use crate::error::{Error, Result, ensure_memory, within_limit};
use crate::kernel::Rows;

/// The most rows that one call takes, and so also the largest k.
pub const MAX_ROWS: usize = 2_000_000_000;

/// The most columns that data may have.
pub const MAX_COLUMNS: usize = 1_000_000;

/// Within this factor of one, no square or product of `f64` data or weights leaves the range.
pub(super) const SAFE_MAGNITUDE: f64 = 1e30;

/// Finite rows in row-major order, and whether all values are below [`SAFE_MAGNITUDE`].
pub(crate) fn checked_rows<F: Float>(data: &ArrayRef2<F>) -> Result<(Rows<'_>, bool)> {
    let (len, dim) = data.dim();
    if len == 0 {
        return Err(Error::NoRows);
    }
    if dim == 0 {
        return Err(Error::NoColumns);
    }
    within_limit("rows", len, MAX_ROWS)?;
    within_limit("columns", dim, MAX_COLUMNS)?;

    let rows = match data.as_slice() {
        Some(values) => Rows::new(values, dim),
        None => {
            ensure_memory::<F>(data.len())?;
            Rows::copied(data.view())
        }
    };
    let is_moderate = rows.is_within(SAFE_MAGNITUDE);
    if !is_moderate && let Some((row, column, value)) = first_non_finite(data) {
        return Err(Error::NonFinite { row, column, value });
    }
    Ok((rows, is_moderate))
}

/// One finite, non-negative weight a row, not all zero.
pub(crate) fn checked_weights<F: Float>(weights: &ArrayRef1<F>, rows: usize) -> Result<Vec<f64>> {
    if weights.len() != rows {
        return Err(Error::LengthMismatch {
            what: "weights",
            expected: rows,
            found: weights.len(),
        });
    }
    ensure_memory::<f64>(rows)?;
    let weights: Vec<f64> = weights.iter().map(|&weight| weight.into()).collect();
    if let Some(row) = weights
        .iter()
        .position(|weight| !(0.0..f64::INFINITY).contains(weight))
    {
        return Err(Error::InvalidWeight {
            row,
            value: weights[row],
        });
    }
    if weights.iter().all(|&weight| weight == 0.0) {
        return Err(Error::ZeroWeights);
    }
    Ok(weights)
}

/// Finite centres of the `expected` shape, widened.
pub(crate) fn checked_centres<F: Float>(
    centres: &ArrayRef2<F>,
    expected: (usize, usize),
) -> Result<Array2<f64>> {
    if centres.dim() != expected {
        return Err(Error::CentreShape {
            expected,
            found: centres.dim(),
        });
    }
    match first_non_finite(centres) {
        Some((centre, column, value)) => Err(Error::NonFiniteCentre {
            centre,
            column,
            value,
        }),
        None => Ok(widened(centres)),
    }
}

fn first_non_finite<F: Float>(array: &ArrayRef2<F>) -> Option<(usize, usize, f64)> {
    let index = array.iter().position(|value| !value.is_finite())?;
    let (row, column) = (index / array.ncols(), index % array.ncols());
    Some((row, column, array[[row, column]].into()))
}
