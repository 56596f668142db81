//! The one error type, and its way through the engine.

use std::fmt;

use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job or a function could not give a result.
///
/// A function's error reaches you inside a `DataFusionError`. `Error::from` takes it out again.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// No column was named.
    #[error("there is nothing to cluster by: name at least one column")]
    NoColumns,

    /// A named column is not in the table.
    #[error("there is no column `{column}`; the columns are `{}`", available.join("`, `"))]
    MissingColumn {
        column: String,
        available: Vec<String>,
    },

    /// A column has a type that cannot be clustered or weighted by.
    #[error("column `{column}` has the type {found}, but must hold {expected}")]
    NotNumeric {
        column: String,
        found: DataType,
        expected: &'static str,
    },

    /// A value is NaN or infinite.
    #[error("column `{column}` holds {value}, but every value must be finite or null")]
    NonFinite { column: String, value: f64 },

    /// The rows differ in length, from each other or from those that the model was fitted to.
    #[error("a row has {found} values, but others have {expected}: all must be of one length")]
    UnequalLengths { expected: usize, found: usize },

    /// A list has no values.
    #[error("column `{column}` holds an empty list, but a missing row must be null")]
    EmptyList { column: String },

    /// A weight is negative, NaN or infinite.
    #[error("a weight is {value}, but weights must be finite and not negative")]
    InvalidWeight { value: f64 },

    /// A row of zeros was given where only directions count.
    #[error("a row is all zeros, so it has no direction to take a cosine with")]
    ZeroRow,

    /// No row is left to cluster.
    #[error("the table is empty: it has no rows, or only rows with a null or of weight zero")]
    NoRows,

    /// A function was called in a way that it does not take.
    #[error("{function} takes {expected}")]
    InvalidCall {
        function: String,
        expected: &'static str,
    },

    /// An option is unknown, or its value is not one that it takes.
    #[error("the option `{option}` is invalid: {reason}")]
    InvalidOption { option: String, reason: String },

    /// Bytes that were given as a model are not one, or are of another float type.
    #[error("this is no usable model: {reason}")]
    InvalidModel { reason: String },

    /// The bytes that one stage of an aggregate passed to the next are damaged.
    #[error("invalid state of an aggregate: {reason}")]
    InvalidState { reason: String },

    /// No scheduler answers at the address.
    #[error("the scheduler at {address} cannot be reached: {reason}")]
    Unreachable { address: String, reason: String },

    /// The scheduler answers, but has nobody to give work to.
    #[error("the scheduler at {address} has no executors")]
    NoExecutors { address: String },

    /// One of the other errors, from another process. Only its message travels.
    #[error("{message}")]
    Remote { message: String },

    /// The clustering itself failed.
    #[error(transparent)]
    Kfind(kfind::Error),

    /// DataFusion or Ballista failed.
    #[error(transparent)]
    Engine(std::sync::Arc<DataFusionError>),
}

/// The row numbers in these count within a batch, and would mislead.
impl From<kfind::Error> for Error {
    fn from(error: kfind::Error) -> Self {
        match error {
            kfind::Error::ColumnMismatch {
                expected, found, ..
            } => Self::UnequalLengths { expected, found },
            kfind::Error::InvalidWeight { value, .. } => Self::InvalidWeight { value },
            kfind::Error::ZeroRow { .. } => Self::ZeroRow,
            kfind::Error::NoRows => Self::NoRows,
            error => Self::Kfind(error),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<postcard::Error> for Error {
    fn from(error: postcard::Error) -> Self {
        Self::InvalidState {
            reason: error.to_string(),
        }
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        match error {
            Error::Engine(error) => Self::Shared(error),
            error => Self::External(Box::new(Marked(error))),
        }
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        if let DataFusionError::External(cause) = error.find_root()
            && let Some(Marked(cause)) = cause.downcast_ref()
        {
            return cause.clone();
        }
        let text = error.to_string();
        match (text.split_once(OPEN)).and_then(|(_, rest)| rest.rsplit_once(CLOSE)) {
            Some((message, _)) => Self::Remote {
                message: message.into(),
            },
            None => Self::Engine(error.into()),
        }
    }
}

const OPEN: &str = "kfind: «";
const CLOSE: &str = "»";

/// Ballista reports a failure by its `Debug` text, deep inside its own. This one's is the message,
/// between marks by which it can be found again.
#[derive(thiserror::Error)]
#[error(transparent)]
struct Marked(Error);

impl fmt::Debug for Marked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{OPEN}{}{CLOSE}", self.0)
    }
}
