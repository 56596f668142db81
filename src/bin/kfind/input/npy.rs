//! Reads NumPy's `.npy` files.

use kfind::ndarray::{ArrayD, Axis, Ix2};
use ndarray_npy::{ReadNpyError, ReadNpyExt};

use super::columns::{Role, roles};
use crate::Result;
use crate::options::Input;
use crate::table::{Column, Layout, Table};

pub fn read(bytes: &[u8], input: &Input, saved: Option<&Layout>) -> Result<Table> {
    let mut array = numbers(bytes)?;
    if array.ndim() == 1 {
        array.insert_axis_inplace(Axis(1));
    }
    let shape = array.shape().to_vec();
    let array = array.into_dimensionality::<Ix2>().ok();
    let mut values = array.filter(|array| !array.is_empty()).ok_or(format!(
        "the shape is {shape:?}, but must be rows by columns, with some of each"
    ))?;
    let placeholders = Vec::from_iter(
        input
            .missing
            .iter()
            .filter_map(|word| word.parse::<f64>().ok()),
    );
    let is_missing = |value: f64| !value.is_finite() || placeholders.contains(&value);
    values.mapv_inplace(|value| if is_missing(value) { f64::NAN } else { value });

    let width = values.ncols();
    let unnamed = |index| Column {
        index,
        name: String::new(),
    };
    let columns = roles(&Vec::from_iter((0..width).map(unnamed)), input, saved)?.into_iter();
    let columns = columns.filter(|(_, role)| matches!(role, Role::Required | Role::Auto));
    let columns = Vec::from_iter(columns.map(|(column, _)| column));
    let indices = Vec::from_iter(columns.iter().map(|column| column.index));
    if !indices.iter().copied().eq(0..width) {
        values = values.select(Axis(1), &indices);
    }
    Ok(Table {
        layout: Layout { columns, width },
        values,
        has_mixed_units: false,
        sheet: None,
        notes: Vec::new(),
    })
}

/// An array of any float or integer type, as `f64`.
fn numbers(bytes: &[u8]) -> Result<ArrayD<f64>> {
    macro_rules! try_as {
        ($($element:ty),*) => {$(
            match ArrayD::<$element>::read_npy(bytes) {
                Err(ReadNpyError::WrongDescriptor(_)) => {}
                array => return Ok(array?.mapv_into_any(|value| value as f64)),
            }
        )*};
    }
    try_as!(f64, f32, i64, i32, i16, i8, u64, u32, u16, u8);
    Err("the array is not of float32, float64 or integers; convert it with `astype`".into())
}
