//! Taking a call's arguments apart.

use std::ops::Range;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::{DataType, UnionMode};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::physical_expr::expressions::Literal;
use kfind::ndarray::Array1;

use crate::error::{Error, Result};
use crate::float::Float;
use crate::rows::{Columns, Rows, check_weights};

/// The arguments of an aggregate that have not been taken yet.
pub(super) struct Arguments<'a> {
    function: &'a str,
    all: &'a AccumulatorArgs<'a>,
    left: Range<usize>,
}

impl<'a> Arguments<'a> {
    pub(super) fn new(function: &'a str, all: &'a AccumulatorArgs<'a>) -> Result<Self> {
        if all.is_distinct {
            return Err(invalid_call(function, "no DISTINCT"));
        }
        let left = 0..all.exprs.len();
        Ok(Self {
            function,
            all,
            left,
        })
    }

    /// Takes the first, which must be a constant that `read` accepts.
    pub(super) fn leading<T>(
        &mut self,
        expected: &'static str,
        read: impl FnOnce(&'a ScalarValue) -> Option<T>,
    ) -> Result<T> {
        let value = self.left.next().and_then(|first| self.constant(first));
        (value.and_then(read)).ok_or_else(|| invalid_call(self.function, expected))
    }

    /// Takes the last, if it is constant text.
    pub(super) fn trailing_text(&mut self) -> Option<&'a str> {
        let text = self.constant(self.left.clone().last()?)?.try_as_str()?;
        self.left.end -= 1;
        text
    }

    /// Takes the rest: a weight if there is one, and then the columns.
    pub(super) fn into_input(mut self, is_weighted: bool) -> Result<Input> {
        let fields = self.all.expr_fields;
        let weight = is_weighted.then(|| self.left.next()).flatten();
        if let Some(weight) = weight {
            check_weights(&fields[weight])?;
        }
        Ok(Input {
            columns: Columns::new(&fields[self.left.clone()])?,
            places: self.left,
            weight,
        })
    }

    fn constant(&self, place: usize) -> Option<&'a ScalarValue> {
        Some(self.all.exprs[place].downcast_ref::<Literal>()?.value())
    }
}

/// Where among an aggregate's arguments its rows and their weights are.
#[derive(Debug)]
pub(super) struct Input {
    pub columns: Columns,
    places: Range<usize>,
    weight: Option<usize>,
}

impl Input {
    pub(super) fn rows<F: Float>(&self, arguments: &[ArrayRef]) -> Result<Option<Rows<F>>> {
        self.columns.read(&arguments[self.places.clone()])
    }

    pub(super) fn weights<F: Float>(
        &self,
        arguments: &[ArrayRef],
        rows: &Rows<F>,
    ) -> Result<Option<Array1<F>>> {
        let weights = self.weight.map(|place| rows.weights(&arguments[place]));
        weights.transpose()
    }
}

/// The bytes of a binary value that is not null, or of a [`literal`](crate::model::literal).
pub(crate) fn bytes(value: &ScalarValue) -> Option<&[u8]> {
    match value {
        ScalarValue::Binary(bytes)
        | ScalarValue::LargeBinary(bytes)
        | ScalarValue::BinaryView(bytes) => bytes.as_deref(),
        ScalarValue::Union(Some((_, wrapped)), ..) => bytes(wrapped),
        _ => None,
    }
}

/// Refuses a first argument that cannot hold a model.
pub(super) fn check_model(function: &str, first: Option<&DataType>) -> Result<()> {
    match first {
        Some(DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::Null) => {
            Ok(())
        }
        Some(DataType::Union(fields, UnionMode::Sparse)) if fields.len() == 1 => {
            check_model(function, Some(fields[0].1.data_type()))
        }
        _ => Err(invalid_call(function, "a model as its first argument")),
    }
}

/// The model of each row, from a column that [`check_model`] has passed.
pub(super) fn models(column: &ArrayRef) -> Vec<Option<&[u8]>> {
    match column.data_type() {
        DataType::Binary => column.as_binary::<i32>().iter().collect(),
        DataType::LargeBinary => column.as_binary::<i64>().iter().collect(),
        DataType::BinaryView => column.as_binary_view().iter().collect(),
        DataType::Union(fields, _) => models(column.as_union().child(fields[0].0)),
        _ => vec![None; column.len()],
    }
}

fn invalid_call(function: &str, expected: &'static str) -> Error {
    let function = function.into();
    Error::InvalidCall { function, expected }
}
