//! Runs independent blocks of work, on the caller's rayon pool when they are worth it.
//!
//! Results come back in block order, and callers cut blocks from the shape of the problem alone,
//! so nothing depends on the number of threads.

use std::ops::Range;

#[cfg(feature = "rayon")]
use super::pool::Pool;

/// Work is counted in multiply-adds. This much takes about 50 µs, the cost of waking a pool.
const PARALLEL_WORK: usize = 1 << 22;

/// What it costs to fetch one value from memory and widen it, in multiply-adds.
const READ_COST: usize = 16;

/// [`work`] saturates here, because no decision depends on larger values. That leaves callers
/// room to multiply it by up to 63, even where `usize` has 32 bits.
pub(crate) const MUCH_WORK: usize = 1 << 26;

/// The work of visiting `rows` rows of `dim` values and comparing each with `centres` centres.
pub(crate) fn work(rows: usize, dim: usize, centres: usize) -> usize {
    let per_row = (dim + 4).saturating_mul(centres.saturating_add(READ_COST));
    rows.saturating_mul(per_row).min(MUCH_WORK)
}

/// A block length that makes dispatch negligible, yet leaves blocks to share among threads.
pub(crate) fn rows_per_block(dim: usize, centres: usize) -> usize {
    (PARALLEL_WORK / work(1, dim, centres))
        .next_power_of_two()
        .clamp(256, 16_384)
}

/// As [`rows_per_block`], for a search of `rows` rows. Each block sets up scores for every centre,
/// so it needs enough rows to repay that.
pub(crate) fn rows_per_search(rows: usize, dim: usize, centres: usize) -> usize {
    rows_per_block(dim, centres).max(centres.min(rows / 64).min(2048).next_power_of_two())
}

/// Cuts `0..len` into consecutive ranges of `block` items.
pub(crate) fn ranges(len: usize, block: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len)
        .step_by(block)
        .map(move |start| start..len.min(start + block))
}

/// Maps every block through `job`. `work` is the total over all blocks.
pub(crate) fn map<T: Send, R: Send>(
    blocks: impl Iterator<Item = T>,
    work: usize,
    job: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    if work >= PARALLEL_WORK {
        #[cfg(feature = "rayon")]
        if let Some(pool) = Pool::current() {
            use rayon::prelude::*;
            let blocks: Vec<T> = blocks.collect();
            return pool.run(|| blocks.into_par_iter().map(job).collect());
        }
    }
    blocks.map(job).collect()
}

/// Runs a job that will call [`map`] many times, with about `work` each.
///
/// From outside the pool every such call would put this thread to sleep and wake it again.
pub(crate) fn in_pool<R: Send>(work: usize, job: impl FnOnce() -> R + Send) -> R {
    if work >= PARALLEL_WORK {
        #[cfg(feature = "rayon")]
        if let Some(pool) = Pool::current() {
            return pool.run(|| rayon::scope(|_| job()));
        }
    }
    job()
}

/// Runs a job whose caller may hold a lock that other tasks of its pool are waiting for.
pub(crate) fn under_lock<R>(job: impl FnOnce() -> R) -> R {
    #[cfg(feature = "rayon")]
    let _isolation = super::pool::Isolation::new();
    job()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_work_can_be_multiplied_in_32_bits() {
        for most in [work(75_000, 128, 100), work(usize::MAX, 1, usize::MAX)] {
            assert!(most >= PARALLEL_WORK);
            assert!(u32::try_from(most).unwrap().checked_mul(63).is_some());
        }
    }
}
