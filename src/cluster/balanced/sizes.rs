//! The bounds on the number of rows in a cluster.

use std::ops::Bound;

use crate::error::{Error, Result};

/// The fewest and the most rows that a cluster may have. Some partition of the rows meets them.
#[derive(Clone, Copy, Debug)]
pub(super) struct SizeBounds {
    pub least: usize,
    pub most: usize,
}

impl SizeBounds {
    /// Sizes that differ by at most 1. There are at least `k` rows.
    pub(super) fn equal(rows: usize, k: usize) -> Self {
        Self {
            least: rows / k,
            most: rows.div_ceil(k),
        }
    }

    /// The caller's bounds, if `k` clusters of `rows` rows in all can meet them.
    pub(super) fn checked(
        bounds: (Bound<usize>, Bound<usize>),
        rows: usize,
        k: usize,
    ) -> Result<Self> {
        let least = match bounds.0 {
            Bound::Included(least) => least,
            Bound::Excluded(below) => below.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let most = match bounds.1 {
            Bound::Included(most) => most,
            Bound::Excluded(above) => above.saturating_sub(1),
            Bound::Unbounded => rows.max(least),
        };
        let equal = Self::equal(rows, k);
        if least > equal.least || most < equal.most {
            return Err(Error::UnmeetableSizes {
                least,
                most,
                k,
                rows,
            });
        }
        Ok(Self {
            least: least.max(1),
            most: most.min(rows),
        })
    }

    /// The bounds for a sample of `part` of the `rows`, rounded outwards.
    pub(super) fn scaled(self, part: usize, rows: usize) -> Self {
        let times_part = |size: usize| size as u64 * part as u64;
        Self {
            least: (times_part(self.least) / rows as u64).max(1) as usize,
            most: times_part(self.most).div_ceil(rows as u64) as usize,
        }
    }

    pub(super) fn clamp(self, size: usize) -> usize {
        size.clamp(self.least, self.most)
    }
}
