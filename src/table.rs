//! Data in other forms: each function here gives the array or view that `fit` and `estimate` take.
//!
//! | You have | Call | Copies |
//! |---|---|---|
//! | A flat slice, row after row | [`from_slice`] | no |
//! | A flat slice, column after column (nalgebra, faer) | [`from_column_major`] | no |
//! | `&[[F; D]]` | [`from_arrays`] | no |
//! | `Vec<Vec<F>>`, or any slice of rows | [`from_rows`] | yes |
//!
//! ```
//! use kfind::{prelude::*, table};
//!
//! let rows = vec![vec![0.0, 0.0], vec![0.0, 2.0], vec![9.0, 9.0]];
//! assert_eq!(KMeans::new().fit(&table::from_rows(&rows)?, 2)?.inertia(), 2.0);
//! # Ok::<(), kfind::Error>(())
//! ```

use ndarray::{Array2, ArrayView2, ShapeBuilder};

use crate::data::{Float, MAX_COLUMNS};
use crate::error::{Error, Result, ensure_memory, within_limit};

/// Views `values` as rows of `columns` values, one row after the other.
///
/// # Errors
/// If `columns` is 0, or the last row is incomplete.
///
/// ```
/// use kfind::{ndarray::array, table};
///
/// assert_eq!(table::from_slice(&[1.0, 2.0, 3.0, 4.0], 2)?, array![[1.0, 2.0], [3.0, 4.0]]);
/// # Ok::<(), kfind::Error>(())
/// ```
pub fn from_slice<F: Float>(values: &[F], columns: usize) -> Result<ArrayView2<'_, F>> {
    let shape = whole_rows(values.len(), columns)?;
    Ok(ArrayView2::from_shape(shape, values).expect("the shape covers the slice"))
}

/// Views `values` as `columns` columns, one column after the other.
///
/// # Errors
/// If `columns` is 0, or does not divide the number of values.
///
/// ```
/// use kfind::{ndarray::array, table};
///
/// let view = table::from_column_major(&[1.0, 2.0, 3.0, 4.0], 2)?;
/// assert_eq!(view, array![[1.0, 3.0], [2.0, 4.0]]);
/// # Ok::<(), kfind::Error>(())
/// ```
pub fn from_column_major<F: Float>(values: &[F], columns: usize) -> Result<ArrayView2<'_, F>> {
    let shape = whole_rows(values.len(), columns)?;
    Ok(ArrayView2::from_shape(shape.f(), values).expect("the shape covers the slice"))
}

/// Views arrays as rows.
///
/// # Errors
/// If `D` is 0.
///
/// ```
/// assert_eq!(kfind::table::from_arrays(&[[1.0_f32, 2.0, 3.0]; 5])?.dim(), (5, 3));
/// # Ok::<(), kfind::Error>(())
/// ```
pub fn from_arrays<F: Float, const D: usize>(rows: &[[F; D]]) -> Result<ArrayView2<'_, F>> {
    from_slice(rows.as_flattened(), D)
}

/// Copies rows into an array.
///
/// # Errors
/// If there are no rows, or one is not as long as the first.
///
/// ```
/// let error = kfind::table::from_rows(&[vec![1.0, 2.0], vec![3.0]]).unwrap_err();
/// assert_eq!(error.to_string(), "row 1 has 1 values, but 2 were expected");
/// ```
pub fn from_rows<F: Float>(rows: &[impl AsRef<[F]>]) -> Result<Array2<F>> {
    let expected = rows.first().ok_or(Error::NoRows)?.as_ref().len();
    let mut lengths = rows.iter().map(|row| row.as_ref().len()).enumerate();
    if let Some((row, found)) = lengths.find(|&(_, length)| length != expected) {
        return Err(Error::RaggedRow {
            row,
            expected,
            found,
        });
    }
    ensure_memory::<F>(rows.len().saturating_mul(expected))?;
    let mut values = Vec::with_capacity(rows.len() * expected);
    for row in rows {
        values.extend_from_slice(row.as_ref());
    }
    Ok(Array2::from_shape_vec((rows.len(), expected), values).expect("no row is ragged"))
}

/// The shape of `len` values in `columns` columns.
fn whole_rows(len: usize, columns: usize) -> Result<(usize, usize)> {
    if columns == 0 {
        return Err(Error::NoColumns);
    }
    within_limit("columns", columns, MAX_COLUMNS)?;
    match len % columns {
        0 => Ok((len / columns, columns)),
        found => Err(Error::RaggedRow {
            row: len / columns,
            expected: columns,
            found,
        }),
    }
}
