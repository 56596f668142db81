//! The range of k that an estimator searches.

use std::ops::{Bound, RangeBounds, RangeInclusive};

use crate::data::Points;
use crate::error::{Error, Result};

/// The argument of `k_range`, not yet checked. The default is open at both ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct KRange {
    first: usize,
    last: Option<usize>,
}

impl KRange {
    pub(crate) fn new(range: impl RangeBounds<usize>) -> Self {
        let first = match range.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let last = match range.end_bound() {
            Bound::Included(&last) => Some(last),
            Bound::Excluded(&after) => Some(after.saturating_sub(1)),
            Bound::Unbounded => None,
        };
        Self { first, last }
    }

    /// The k to search: never empty, and never beyond the number of distinct rows, even where the
    /// range starts above that. An open end stops at `default_last`, or at twice the start.
    pub(crate) fn resolve(
        self,
        points: &Points<'_>,
        default_last: usize,
    ) -> Result<RangeInclusive<usize>> {
        let first = self.first.max(1);
        let last = self
            .last
            .unwrap_or(default_last.max(first.saturating_mul(2)));
        if last < first {
            return Err(Error::EmptyRange {
                first: self.first,
                last,
            });
        }
        let last = points.distinct(0..points.len()).take(last).count();
        Ok(first.min(last)..=last)
    }
}
