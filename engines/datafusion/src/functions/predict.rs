//! `kfind_predict`: the cluster of each row.

use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int32Array, UInt64Array};
use datafusion::arrow::compute::take_arrays;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::Result as EngineResult;
use datafusion::logical_expr::{
    ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    Volatility,
};

use super::arguments::{bytes, check_model, models};
use crate::error::Result;
use crate::float::{Float, Precision};
use crate::model;
use crate::rows::Columns;

/// Takes `model, columns…`. The model is a constant, or a column with one for each row.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Predict(Signature);

impl Predict {
    pub(crate) fn function() -> ScalarUDF {
        ScalarUDF::new_from_impl(Self(Signature::variadic_any(Volatility::Immutable)))
    }
}

impl ScalarUDFImpl for Predict {
    fn name(&self) -> &str {
        "kfind_predict"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, _: &[DataType]) -> EngineResult<DataType> {
        Ok(DataType::Int32)
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> EngineResult<FieldRef> {
        let fields = args.arg_fields;
        check_model(self.name(), fields.first().map(|model| model.data_type()))?;
        Columns::new(&fields[1..])?;
        Ok(Field::new(self.name(), self.return_type(&[])?, true).into())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> EngineResult<ColumnarValue> {
        let (columns, len) = (Columns::new(&call.arg_fields[1..])?, call.number_rows);
        let arrays = call.args[1..].iter().map(|column| column.to_array(len));
        let arrays = arrays.collect::<EngineResult<Vec<_>>>()?;
        let labels = match &call.args[0] {
            ColumnarValue::Array(models) => label_by_own_models(models, &columns, &arrays)?,
            ColumnarValue::Scalar(model) => match bytes(model) {
                Some(model) => label(model, &columns, &arrays)?,
                None => Int32Array::new_null(len),
            },
        };
        Ok(ColumnarValue::Array(Arc::new(labels)))
    }
}

fn label(model: &[u8], columns: &Columns, arrays: &[ArrayRef]) -> Result<Int32Array> {
    match model::precision(model)? {
        Precision::Single => label_in::<f32>(model, columns, arrays),
        Precision::Double => label_in::<f64>(model, columns, arrays),
    }
}

fn label_in<F: Float>(model: &[u8], columns: &Columns, arrays: &[ArrayRef]) -> Result<Int32Array> {
    // Loading a model costs about as much as labelling a few hundred rows, so none is cached.
    let model = model::from_bytes::<F>(model)?;
    let Some(rows) = columns.read::<F>(arrays)? else {
        return Ok(Int32Array::new_null(arrays[0].len()));
    };
    let labels = model.clustering().predict(&rows.view())?;
    // No k is above `kfind::MAX_ROWS`, which fits.
    let mut labels = labels.into_iter().map(|label| label as i32);
    Ok(match rows.complete() {
        None => Int32Array::from_iter_values(labels),
        Some(complete) => (complete.values().iter())
            .map(|is_complete| is_complete.then(|| labels.next()).flatten())
            .collect(),
    })
}

fn label_by_own_models(
    models: &ArrayRef,
    columns: &Columns,
    arrays: &[ArrayRef],
) -> Result<Int32Array> {
    let mut labels = vec![None; models.len()];
    for (model, rows) in rows_by_model(models) {
        let rows = UInt64Array::from(rows);
        let part = label(model, columns, &take_arrays(arrays, &rows, None)?)?;
        for (&row, label) in rows.values().iter().zip(&part) {
            labels[row as usize] = label;
        }
    }
    Ok(labels.into())
}

/// Each distinct model in `column`, with the rows that have it.
fn rows_by_model(column: &ArrayRef) -> Vec<(&[u8], Vec<u64>)> {
    let (mut groups, mut by_bytes, mut by_address) = (Vec::new(), HashMap::new(), HashMap::new());
    for (row, model) in (0..).zip(models(column)) {
        let Some(model) = model else { continue };
        // Rows mostly share their model's memory, which saves hashing it for each.
        let group = *by_address.entry(ptr::from_ref(model)).or_insert_with(|| {
            *by_bytes.entry(model).or_insert_with(|| {
                groups.push((model, Vec::new()));
                groups.len() - 1
            })
        });
        groups[group].1.push(row);
    }
    groups
}
