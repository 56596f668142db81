//! The float types that rows are clustered in.

use datafusion::arrow::datatypes::{
    ArrowNativeType, ArrowPrimitiveType, DataType, Float32Type, Float64Type,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// `f32` or `f64`. Columns of that type are read in place, and others are converted.
pub trait Float: kfind::Float + ArrowNativeType + Serialize + DeserializeOwned {
    /// Arrow's name for it.
    type Arrow: ArrowPrimitiveType<Native = Self>;
    /// The same, as a value.
    const PRECISION: Precision;
}

impl Float for f32 {
    type Arrow = Float32Type;
    const PRECISION: Precision = Precision::Single;
}

impl Float for f64 {
    type Arrow = Float64Type;
    const PRECISION: Precision = Precision::Double;
}

/// A [`Float`] that is chosen as the program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// `f32`.
    Single,
    /// `f64`.
    Double,
}

impl Precision {
    pub(crate) const ALL: [Self; 2] = [Self::Single, Self::Double];

    /// `f32` if all of `numbers` are floats that it holds exactly.
    pub(crate) fn holding<'a>(numbers: impl IntoIterator<Item = &'a DataType>) -> Self {
        let fits = |number| matches!(number, &DataType::Float16 | &DataType::Float32);
        match numbers.into_iter().all(fits) {
            true => Self::Single,
            false => Self::Double,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Single => "f32",
            Self::Double => "f64",
        }
    }
}
