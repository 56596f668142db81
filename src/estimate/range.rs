//! The range of k that an estimator searches.

use std::ops::{Bound, RangeBounds, RangeInclusive};

use crate::data::{Dataset, Float};
use crate::error::{Error, Result};

/// The argument of `k_range`, not yet checked. The default is open at both ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KRange {
    first: usize,
    last: Option<usize>,
}

impl KRange {
    /// Takes any range, such as `2..=40` or `5..`.
    pub fn new(range: impl RangeBounds<usize>) -> Self {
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
    ///
    /// # Errors
    /// If the range holds no k of 1 or more.
    pub fn resolve<F: Float>(
        self,
        data: &Dataset<'_, F>,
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
        let last = data.count_distinct(last);
        Ok(first.min(last)..=last)
    }
}

/// The setters for an estimator's fields `range` and `seed`, which may lie inside another field.
macro_rules! range_and_seed_setters {
    ($open_end:literal $(, $inner:tt)?) => {
        /// Keeps the answer within `range`, such as `2..=40` or `5..`.
        #[doc = concat!("An open end is ", $open_end, ", or twice the start if that is more.")]
        #[must_use]
        pub fn k_range(mut self, range: impl std::ops::RangeBounds<usize>) -> Self {
            self$(.$inner)?.range = KRange::new(range);
            self
        }

        /// Seeds all randomness, except that of a given clusterer. The default is 0.
        #[must_use]
        pub fn seed(mut self, seed: u64) -> Self {
            self$(.$inner)?.seed = seed;
            self
        }
    };
}
pub(super) use range_and_seed_setters;
