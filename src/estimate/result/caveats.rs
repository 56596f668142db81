//! How far an estimate can be trusted, and what to know before using it.

use std::fmt;

/// How strongly the data speaks for the answer. The variants are ordered from the least sure.
///
/// ```
/// use kfind::prelude::*;
///
/// assert!(Confidence::Likely < Confidence::Clear);
/// assert_eq!(Confidence::Likely.to_string(), "likely");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Confidence {
    /// Other numbers of clusters describe the data about as well.
    Uncertain,
    /// The answer leads, but another reading is possible.
    Likely,
    /// No other number of clusters comes close.
    Clear,
}

impl fmt::Display for Confidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Uncertain => "uncertain",
            Self::Likely => "likely",
            Self::Clear => "clear",
        })
    }
}

/// Whether the range of k ended before the evidence did. It converts from the truth of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// A wider range would give the same k.
    NotHit,
    /// A wider range may give another k.
    Hit,
}

impl From<bool> for Limit {
    fn from(is_hit: bool) -> Self {
        if is_hit { Self::Hit } else { Self::NotHit }
    }
}

/// Something about the data that bears on the answer. It prints as a sentence or two.
///
/// ```
/// use kfind::prelude::*;
///
/// assert!(Warning::Outliers { rows: 3 }.to_string().starts_with("3 rows"));
/// ```
// Compact formats store the position of a variant, so new ones go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Warning {
    /// One column's scale dwarfs the others, so it alone decided the answer. See
    /// [`Estimate::dominant_column`](super::Estimate::dominant_column).
    DominantColumn {
        /// The column, counting from 0.
        column: usize,
    },
    /// The columns were standardised, because one dwarfed the rest. The model remembers the scales.
    Standardized {
        /// The column that dwarfed the rest, counting from 0.
        column: usize,
    },
    /// Scattered rows lie far from every cluster. They have labels, but were counted as no cluster.
    Outliers {
        /// How many there are.
        rows: usize,
    },
    /// The data shows a number of clusters that the range of k does not hold.
    OutsideRange {
        /// That number.
        shown: usize,
    },
}

impl Warning {
    /// The column that the warning is about, if it is about one.
    pub(super) fn column(&self) -> Option<usize> {
        match *self {
            Self::DominantColumn { column } | Self::Standardized { column } => Some(column),
            Self::Outliers { .. } | Self::OutsideRange { .. } => None,
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DominantColumn { column } => write!(
                f,
                "The scale of column {column} (counting from 0) dwarfs the others, so it alone \
                 decides the answer. If the columns are in different units, use Standardized."
            ),
            Self::Standardized { column } => write!(
                f,
                "The columns were standardised, because the scale of column {column} (counting \
                 from 0) dwarfs the others."
            ),
            Self::Outliers { rows: 1 } => f.write_str("1 row lies far from every cluster."),
            Self::Outliers { rows } => write!(f, "{rows} rows lie far from every cluster."),
            Self::OutsideRange { shown } => {
                write!(f, "The data shows k = {shown}, which is outside k_range.")
            }
        }
    }
}
