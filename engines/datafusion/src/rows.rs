//! Arrow columns as the rows that `kfind` takes.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, OffsetSizeTrait};
use datafusion::arrow::buffer::{NullBuffer, ScalarBuffer};
use datafusion::arrow::compute::{cast, filter};
use datafusion::arrow::datatypes::{ArrowPrimitiveType, DataType, Field, FieldRef};
use kfind::ndarray::{Array1, ArrayView2};

use crate::error::{Error, Result};
use crate::float::{Float, Precision};

/// The columns that make up a row, side by side: numbers, or lists of numbers.
#[derive(Clone, Debug)]
pub(crate) struct Columns(Vec<FieldRef>);

impl Columns {
    pub(crate) fn new(fields: &[FieldRef]) -> Result<Self> {
        if fields.is_empty() {
            return Err(Error::NoColumns);
        }
        for field in fields {
            require_numbers(field, item_type(field), "numbers, or lists of numbers")?;
        }
        Ok(Self(fields.to_vec()))
    }

    /// The narrowest float type that loses nothing to a wider one.
    pub(crate) fn precision(&self) -> Precision {
        Precision::holding(self.0.iter().map(|field| item_type(field)))
    }

    /// The rows of `arrays`, one for each column, that have no null. `None` if there are none.
    ///
    /// A single column of `F` without nulls is not copied.
    pub(crate) fn read<F: Float>(&self, arrays: &[ArrayRef]) -> Result<Option<Rows<F>>> {
        let arrays = &arrays[..self.0.len()];
        let complete = (arrays.iter().map(complete_rows))
            .fold(None, |all, one| {
                NullBuffer::union(all.as_ref(), one.as_ref())
            })
            .filter(|complete| complete.null_count() > 0)
            .map(|complete| BooleanArray::from(complete.into_inner()));
        let len = (complete.as_ref()).map_or(arrays[0].len(), BooleanArray::true_count);
        if len == 0 {
            return Ok(None);
        }
        let mut parts = Vec::with_capacity(arrays.len());
        for (field, array) in self.0.iter().zip(arrays) {
            let part = numbers::<F>(&flattened(&kept(array, complete.as_ref())?)?)?;
            check_values(field, &part)?;
            parts.push(part);
        }
        Ok(Some(Rows {
            values: side_by_side(parts, len),
            len,
            complete,
        }))
    }
}

/// Refuses a column that cannot give each row a weight.
pub(crate) fn check_weights(field: &Field) -> Result<()> {
    require_numbers(field, field.data_type(), "one number a row")
}

/// At least one finite row.
#[derive(Debug)]
pub(crate) struct Rows<F: Float> {
    /// Row-major.
    values: ScalarBuffer<F>,
    len: usize,
    /// Which rows of the batch these are. `None` if they are all.
    complete: Option<BooleanArray>,
}

impl<F: Float> Rows<F> {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn view(&self) -> ArrayView2<'_, F> {
        ArrayView2::from_shape((self.len, self.values.len() / self.len), &self.values)
            .expect("all rows are of one length")
    }

    /// Which rows of the batch these are, unless they are all.
    pub(crate) fn complete(&self) -> Option<&BooleanArray> {
        self.complete.as_ref()
    }

    /// The weight of each, from a column of the same batch. A null weighs nothing.
    pub(crate) fn weights(&self, column: &ArrayRef) -> Result<Array1<F>> {
        let weights = cast(&kept(column, self.complete())?, &F::Arrow::DATA_TYPE)?;
        let weights = weights.as_primitive::<F::Arrow>().iter();
        Ok(weights.map(Option::unwrap_or_default).collect())
    }
}

fn item_type(field: &Field) -> &DataType {
    match field.data_type() {
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            item.data_type()
        }
        other => other,
    }
}

fn require_numbers(field: &Field, items: &DataType, expected: &'static str) -> Result<()> {
    match items {
        DataType::Dictionary(_, values) if values.is_numeric() => Ok(()),
        items if items.is_numeric() => Ok(()),
        _ => Err(Error::NotNumeric {
            column: field.name().clone(),
            found: field.data_type().clone(),
            expected,
        }),
    }
}

/// The rows that are not null, and have no null in their list.
fn complete_rows(array: &ArrayRef) -> Option<NullBuffer> {
    let without_nulls = |items: &ArrayRef, start: &dyn Fn(usize) -> usize| {
        let nulls = items.logical_nulls()?;
        let is_whole = |row| (start(row)..start(row + 1)).all(|item| nulls.is_valid(item));
        (nulls.null_count() > 0).then(|| (0..array.len()).map(is_whole).collect())
    };
    let whole: Option<NullBuffer> = if let Some(lists) = array.as_list_opt::<i32>() {
        without_nulls(lists.values(), &|row| lists.offsets()[row] as usize)
    } else if let Some(lists) = array.as_list_opt::<i64>() {
        without_nulls(lists.values(), &|row| lists.offsets()[row] as usize)
    } else if let Some(lists) = array.as_fixed_size_list_opt() {
        without_nulls(lists.values(), &|row| row * lists.value_length() as usize)
    } else {
        None
    };
    NullBuffer::union(array.logical_nulls().as_ref(), whole.as_ref())
}

fn kept(array: &ArrayRef, rows: Option<&BooleanArray>) -> Result<ArrayRef> {
    Ok(rows.map_or_else(|| Ok(array.clone()), |rows| filter(array, rows))?)
}

/// The values of all the rows, of which there is at least one, end to end.
fn flattened(array: &ArrayRef) -> Result<ArrayRef> {
    match array.data_type() {
        DataType::List(_) => items_of_equal_lists::<i32>(array),
        DataType::LargeList(_) => items_of_equal_lists::<i64>(array),
        DataType::FixedSizeList(..) => Ok(array.as_fixed_size_list().values().clone()),
        _ => Ok(array.clone()),
    }
}

fn items_of_equal_lists<O: OffsetSizeTrait>(array: &ArrayRef) -> Result<ArrayRef> {
    let lists = array.as_list::<O>();
    let (start, expected) = (lists.offsets()[0], lists.value_length(0).as_usize());
    match lists.offsets().lengths().find(|&length| length != expected) {
        Some(found) => Err(Error::UnequalLengths { expected, found }),
        None => Ok((lists.values()).slice(start.as_usize(), lists.len() * expected)),
    }
}

fn numbers<F: Float>(array: &ArrayRef) -> Result<ScalarBuffer<F>> {
    let array = cast(array, &F::Arrow::DATA_TYPE)?;
    Ok(array.as_primitive::<F::Arrow>().values().clone())
}

/// `kfind` checks too, but does not know the column's name.
fn check_values<F: Float>(field: &Field, values: &[F]) -> Result<()> {
    let column = || field.name().clone();
    if values.is_empty() {
        return Err(Error::EmptyList { column: column() });
    }
    // A loop that cannot stop early is vectorised.
    let are_finite = |run: &&[F]| run.iter().fold(true, |all, value| all & value.is_finite());
    let mut suspects = values.chunks(1024).filter(|run| !are_finite(run)).flatten();
    match suspects.find(|value| !value.is_finite()) {
        Some(&value) => Err(Error::NonFinite {
            column: column(),
            value: value.into(),
        }),
        None => Ok(()),
    }
}

/// Joins row-major `parts`, each of `len` rows.
fn side_by_side<F: Float>(parts: Vec<ScalarBuffer<F>>, len: usize) -> ScalarBuffer<F> {
    if let [only] = &parts[..] {
        return only.clone();
    }
    let dim = parts.iter().map(|part| part.len() / len).sum();
    let (mut values, mut first) = (vec![F::default(); len * dim], 0);
    for part in parts {
        let width = part.len() / len;
        for (row, cells) in values.chunks_exact_mut(dim).zip(part.chunks_exact(width)) {
            match cells {
                &[cell] => row[first] = cell,
                cells => row[first..first + width].copy_from_slice(cells),
            }
        }
        first += width;
    }
    values.into()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::arrow::array::{FixedSizeListArray, ListArray};
    use datafusion::arrow::datatypes::Float32Type;
    use kfind::ndarray::array;

    use super::*;

    #[test]
    fn a_slice_of_lists_is_read_in_place() {
        let lists = || [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]].map(|row| Some(row.map(Some)));
        let fixed = FixedSizeListArray::from_iter_primitive::<Float32Type, _, _>(lists(), 2);
        let varying = ListArray::from_iter_primitive::<Float32Type, _, _>(lists());
        let cases: [(ArrayRef, ArrayRef); 2] = [
            (fixed.values().clone(), Arc::new(fixed)),
            (varying.values().clone(), Arc::new(varying)),
        ];
        for (items, lists) in cases {
            let field = Field::new("vector", lists.data_type().clone(), true);
            let columns = Columns::new(&[field.into()]).unwrap();
            let rows = columns.read::<f32>(&[lists.slice(1, 2)]).unwrap().unwrap();
            assert_eq!(rows.view(), array![[3.0, 4.0], [5.0, 6.0]]);
            let items = items.as_primitive::<Float32Type>().values();
            assert_eq!(rows.view().as_ptr(), items[2..].as_ptr());
        }
    }
}
