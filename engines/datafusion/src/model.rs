//! A model as a value in a query.
//!
//! It is an [`Estimate`] in a compact binary form, which later releases keep reading.

use datafusion::arrow::datatypes::{Field, UnionFields, UnionMode};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, lit};
use kfind::estimate::Estimate;

use crate::error::{Error, Result};
use crate::float::{Float, Precision};

/// A model starts with this, and then the name of its float type.
const MAGIC: &[u8] = b"kfind ";

/// `model` as an expression, for [`Job::label`](crate::Job::label).
///
/// # Errors
/// If it cannot be serialised.
pub fn literal<F: Float>(model: &Estimate<F>) -> Result<Expr> {
    // An aggregate is handed its constants once for each row, and views then share one copy.
    let bytes = ScalarValue::BinaryView(Some(to_bytes(model)?));
    // The planner prints every constant many times a query, and only in a union is it cut short.
    let field = Field::new("model", bytes.data_type(), false);
    let fields = UnionFields::from_iter([(0, field.into())]);
    Ok(lit(ScalarValue::Union(
        Some((0, bytes.into())),
        fields,
        UnionMode::Sparse,
    )))
}

/// `model` as the aggregates return it, and as the other functions take it.
///
/// # Errors
/// If it cannot be serialised.
pub fn to_bytes<F: Float>(model: &Estimate<F>) -> Result<Vec<u8>> {
    let header = [MAGIC, F::PRECISION.name().as_bytes()].concat();
    Ok(postcard::to_extend(model, header)?)
}

/// The model that an aggregate returned.
///
/// # Errors
/// If `bytes` are no model, or one of another [`precision`].
pub fn from_bytes<F: Float>(bytes: &[u8]) -> Result<Estimate<F>> {
    let (found, body) = split(bytes)?;
    if found != F::PRECISION {
        let (found, wanted) = (found.name(), F::PRECISION.name());
        return Err(invalid(format!("it is of {found}, not of {wanted}")));
    }
    postcard::from_bytes(body).map_err(|_| invalid("it is damaged, or from a later release"))
}

/// The float type of the model in `bytes`.
///
/// # Errors
/// If they do not start as a model does.
pub fn precision(bytes: &[u8]) -> Result<Precision> {
    Ok(split(bytes)?.0)
}

fn split(bytes: &[u8]) -> Result<(Precision, &[u8])> {
    let body = |precision: Precision| {
        let rest = bytes.strip_prefix(MAGIC)?;
        Some((precision, rest.strip_prefix(precision.name().as_bytes())?))
    };
    let found = Precision::ALL.into_iter().find_map(body);
    found.ok_or_else(|| invalid("it did not come from kfind_estimate or kfind_fit"))
}

fn invalid(reason: impl Into<String>) -> Error {
    let reason = reason.into();
    Error::InvalidModel { reason }
}
