//! The one error type.

use std::error::Error as StdError;
use std::ops::Deref;
use std::sync::Arc;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call could not give a result. Rows and columns count from zero.
///
/// Variants may gain fields, so match them with `..`. A plug-in makes its own errors with
/// [`Error::plugin`] and [`Error::invalid_parameter`].
///
/// ```
/// use kfind::{Error, ndarray::array, prelude::*};
///
/// let error = KMeans::new().fit(&array![[0.0], [0.0], [1.0]], 3).unwrap_err();
/// assert!(matches!(error, Error::TooFewDistinctRows { k: 3, distinct: 2, .. }));
/// ```
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// The data has no rows.
    #[error("the data is empty: it has no rows")]
    NoRows,

    /// The data has no columns.
    #[error("the data is empty: it has no columns")]
    NoColumns,

    /// A value is NaN or infinite.
    #[error("row {row}, column {column} is {value}, but every value must be finite")]
    #[non_exhaustive]
    NonFinite {
        row: usize,
        column: usize,
        value: f64,
    },

    /// A row's length differs from the first row's, or from the stated number of columns.
    #[error("row {row} has {found} values, but {expected} were expected")]
    #[non_exhaustive]
    RaggedRow {
        row: usize,
        expected: usize,
        found: usize,
    },

    /// A row of zeros was given where only directions count.
    #[error("row {row} is all zeros, so it has no direction to take a cosine with")]
    #[non_exhaustive]
    ZeroRow { row: usize },

    /// The data has another number of columns than the model or method takes.
    #[error("the data has {found} columns, but the model or method takes {expected}")]
    #[non_exhaustive]
    ColumnMismatch { expected: usize, found: usize },

    /// Weights or labels do not match the rows one for one.
    #[error("there are {found} {what} for {expected} rows")]
    #[non_exhaustive]
    LengthMismatch {
        what: &'static str,
        expected: usize,
        found: usize,
    },

    /// A weight is negative, NaN or infinite.
    #[error("the weight of row {row} is {value}, but weights must be finite and not negative")]
    #[non_exhaustive]
    InvalidWeight { row: usize, value: f64 },

    /// No row has any weight.
    #[error("every weight is zero")]
    ZeroWeights,

    /// Zero clusters were asked for.
    #[error("k = 0, but there must be at least one cluster")]
    ZeroClusters,

    /// More clusters were asked for than there are distinct rows of positive weight.
    #[error(
        "k = {k} clusters were asked for, but there are only {distinct} distinct rows among the {rows} that have weight"
    )]
    #[non_exhaustive]
    TooFewDistinctRows {
        k: usize,
        distinct: usize,
        rows: usize,
    },

    /// The bounds on the sizes of clusters leave too little room for the rows, or ask for more.
    #[error(
        "k = {k} clusters of {least} to {most} rows each cannot hold the {rows} rows that have weight"
    )]
    #[non_exhaustive]
    UnmeetableSizes {
        least: usize,
        most: usize,
        k: usize,
        rows: usize,
    },

    /// Some values are so huge that the other rows cannot be told apart beside them.
    #[error(
        "k = {k} clusters cannot be formed: the values span too many orders of magnitude, so the \
         distances between small rows underflow; look for a huge placeholder value"
    )]
    #[non_exhaustive]
    Underflow { k: usize },

    /// The range of k to search holds no k of 1 or more.
    #[error("the k range is empty: no k of 1 or more is at least {first} and at most {last}")]
    #[non_exhaustive]
    EmptyRange { first: usize, last: usize },

    /// An option or argument is outside its range.
    #[error("{name} is {}, but must be {requirement}", format!("{value:?}").trim_end_matches(".0"))]
    #[non_exhaustive]
    InvalidParameter {
        name: &'static str,
        value: f64,
        requirement: &'static str,
    },

    /// Centres, from the caller or a plug-in, are not one row a cluster by one column a column.
    #[error("the centres have shape {found:?}, but {expected:?} was expected")]
    #[non_exhaustive]
    CentreShape {
        expected: (usize, usize),
        found: (usize, usize),
    },

    /// A centre, from the caller or a plug-in, has a NaN or infinite coordinate.
    #[error("centre {centre}, column {column} is {value}, but every value must be finite")]
    #[non_exhaustive]
    NonFiniteCentre {
        centre: usize,
        column: usize,
        value: f64,
    },

    /// A centre that was to form a clustering is no row's nearest.
    #[error("cluster {cluster} is empty: no row is nearest to its centre")]
    #[non_exhaustive]
    EmptyCluster { cluster: usize },

    /// Breaks were asked of a model in which one cluster lies on both sides of another.
    #[error(
        "cluster {cluster} lies on both sides of another, so no k − 1 breaks part the clusters"
    )]
    #[non_exhaustive]
    SplitCluster { cluster: usize },

    /// A plug-in failed, or returned something that contradicts itself or the data.
    #[error("plug-in error: {reason}")]
    #[non_exhaustive]
    Plugin {
        reason: String,
        #[source]
        cause: Option<Cause>,
    },

    /// A distance, or a sum of their squares, exceeds the range of its float type.
    #[error("a distance or a sum of squares overflows; scale the data or the weights down")]
    Overflow,

    /// A size is past one of the stated limits.
    #[error("{found} {what} are more than the limit of {limit}")]
    #[non_exhaustive]
    TooLarge {
        what: &'static str,
        found: usize,
        limit: usize,
    },

    /// A table could not be allocated.
    #[error("out of memory: {bytes} bytes could not be allocated")]
    #[non_exhaustive]
    OutOfMemory { bytes: usize },

    /// Stored or merged state is damaged, or does not fit what it is combined with.
    #[error("invalid {what}: {reason}")]
    #[non_exhaustive]
    InvalidState { what: &'static str, reason: String },

    /// A picture could not be drawn.
    #[error("the picture could not be drawn: {reason}")]
    #[non_exhaustive]
    Plot { reason: String },

    /// An [`Observer`](crate::Observer) asked to stop.
    #[error("cancelled by the observer")]
    Cancelled,
}

impl Error {
    /// The failure of a plug-in, from a message or any error, which stays the
    /// [`source`](StdError::source).
    ///
    /// ```
    /// use std::{error::Error as _, num::ParseIntError};
    ///
    /// let error = "seven".parse::<usize>().map_err(kfind::Error::plugin).unwrap_err();
    /// assert!(error.source().is_some_and(|source| source.is::<ParseIntError>()));
    /// ```
    pub fn plugin(source: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        let source = source.into();
        Self::Plugin {
            reason: source.to_string(),
            cause: Some(Cause(source.into())),
        }
    }

    /// A plug-in's option `name` has a `value` that misses its `requirement`, such as "positive".
    pub fn invalid_parameter(name: &'static str, value: f64, requirement: &'static str) -> Self {
        Self::InvalidParameter {
            name,
            value,
            requirement,
        }
    }

    /// What a plug-in returned breaks its contract.
    pub(crate) fn contract_violation(reason: impl Into<String>) -> Self {
        Self::Plugin {
            reason: reason.into(),
            cause: None,
        }
    }
}

/// A plug-in's own error, which it dereferences to. Two are equal if their messages are.
#[derive(Clone, Debug)]
pub struct Cause(Arc<dyn StdError + Send + Sync>);

impl Deref for Cause {
    type Target = dyn StdError + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

// It is only ever read, so a panic cannot leave it half changed.
impl std::panic::UnwindSafe for Cause {}
impl std::panic::RefUnwindSafe for Cause {}

/// [`Error::InvalidParameter`] unless `holds`. State the condition so that NaN fails it.
pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    requirement: &'static str,
) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::invalid_parameter(name, value, requirement))
    }
}

/// [`Error::TooLarge`] if `found` is above `limit`.
pub(crate) fn within_limit(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found <= limit {
        Ok(())
    } else {
        Err(Error::TooLarge { what, found, limit })
    }
}

/// [`Error::OutOfMemory`] unless `count` values of `T` can be allocated now.
///
/// A failed allocation aborts the process, so jobs ask for their peak need before they start.
pub(crate) fn ensure_memory<T>(count: usize) -> Result<()> {
    let mut probe = Vec::<T>::new();
    let outcome = probe.try_reserve_exact(count);
    // An allocation that is never used may be optimised away, and would then always succeed.
    std::hint::black_box(&probe);
    outcome.map_err(|_| Error::OutOfMemory {
        bytes: count.saturating_mul(size_of::<T>()),
    })
}
