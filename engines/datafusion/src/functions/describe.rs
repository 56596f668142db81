//! `kfind_describe`: what a model holds, as columns.

use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, Float64Builder, Int32Builder, ListBuilder, StringBuilder, StructArray,
};
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::Result as EngineResult;
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use kfind::estimate::Estimate;

use super::arguments::{check_model, models};
use crate::error::Result;
use crate::float::{Float, Precision};
use crate::model;

/// Takes a model.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Describe(Signature);

impl Describe {
    pub(super) fn function() -> ScalarUDF {
        ScalarUDF::new_from_impl(Self(Signature::any(1, Volatility::Immutable)))
    }
}

impl ScalarUDFImpl for Describe {
    fn name(&self) -> &str {
        "kfind_describe"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, types: &[DataType]) -> EngineResult<DataType> {
        check_model(self.name(), types.first())?;
        Ok(Descriptions::default().finish()?.data_type().clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> EngineResult<ColumnarValue> {
        let mut descriptions = Descriptions::default();
        for model in models(&call.args[0].to_array(call.number_rows)?) {
            descriptions.push(model)?;
        }
        Ok(ColumnarValue::Array(descriptions.finish()?))
    }
}

#[derive(Default)]
struct Descriptions {
    k: Int32Builder,
    inertia: Float64Builder,
    weights: ListBuilder<Float64Builder>,
    centroids: ListBuilder<ListBuilder<Float64Builder>>,
    report: StringBuilder,
}

impl Descriptions {
    fn push(&mut self, model: Option<&[u8]>) -> Result<()> {
        let Some(model) = model else {
            self.k.append_null();
            self.inertia.append_null();
            self.weights.append_null();
            self.centroids.append_null();
            self.report.append_null();
            return Ok(());
        };
        match model::precision(model)? {
            Precision::Single => self.push_estimate(&model::from_bytes::<f32>(model)?),
            Precision::Double => self.push_estimate(&model::from_bytes::<f64>(model)?),
        }
        Ok(())
    }

    fn push_estimate<F: Float>(&mut self, found: &Estimate<F>) {
        let model = found.clustering();
        self.k.append_value(model.k() as i32);
        self.inertia.append_value(model.inertia());
        self.weights.values().append_slice(model.cluster_weights());
        self.weights.append(true);
        for centre in model.centroids().rows() {
            let values = centre.iter().map(|&value| Some(value.into()));
            self.centroids.values().append_value(values);
        }
        self.centroids.append(true);
        self.report.append_value(found.to_string());
    }

    fn finish(mut self) -> Result<ArrayRef> {
        let k: ArrayRef = Arc::new(self.k.finish());
        let nulls = k.logical_nulls();
        let columns = [
            ("k", k),
            ("inertia", Arc::new(self.inertia.finish())),
            ("weights", Arc::new(self.weights.finish())),
            ("centroids", Arc::new(self.centroids.finish())),
            ("report", Arc::new(self.report.finish())),
        ];
        let field =
            |(name, column): &(&str, ArrayRef)| Field::new(*name, column.data_type().clone(), true);
        let fields = columns.iter().map(field).collect();
        let columns = columns.map(|(_, column)| column).into();
        Ok(Arc::new(StructArray::try_new(fields, columns, nulls)?))
    }
}
