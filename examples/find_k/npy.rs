//! Reads NumPy's `.npy` files.

use kfind::ndarray::{ArrayD, Axis, Ix2};
use ndarray_npy::{ReadNpyError, ReadNpyExt};

use crate::Result;
use crate::options::Input;
use crate::table::{Column, Table, choose};

pub fn read(bytes: &[u8], input: &Input) -> Result<Table> {
    let mut array = numbers(bytes)?;
    if array.ndim() == 1 {
        array.insert_axis_inplace(Axis(1));
    }
    let shape = array.shape().to_vec();
    let array = array
        .into_dimensionality::<Ix2>()
        .ok()
        .filter(|array| !array.is_empty());
    let array = array.ok_or(format!(
        "the shape is {shape:?}, but must be rows by columns, with some of each"
    ))?;

    let unnamed = |index| Column {
        index,
        name: String::new(),
    };
    let columns = choose(&Vec::from_iter((0..array.ncols()).map(unnamed)), input)?;
    let indices: Vec<usize> = columns.iter().map(|column| column.index).collect();
    let table = Table {
        columns,
        places: (0..array.nrows()).collect(),
        place_name: "row",
        values: if indices.len() == array.ncols() {
            array
        } else {
            array.select(Axis(1), &indices)
        },
        notes: Vec::new(),
    };
    table.complete(input)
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
