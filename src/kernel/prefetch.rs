//! Hints for reads that the CPU could not predict.

/// Starts loading the cache line of `values[index]`. An index out of bounds does no harm.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(super) fn prefetch<T>(values: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let address = values.as_ptr().wrapping_add(index);
        // SAFETY: the intrinsic needs only SSE, which every x86-64 CPU has. It does not
        // dereference its argument and cannot fault, whatever the address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
    }
}

/// Starts loading one row of a table. Past the first kilobytes the CPU's own prefetcher takes over.
#[inline(always)]
pub(super) fn prefetch_row<T>(values: &[T], row: usize, dim: usize) {
    let line = 64 / size_of::<T>();
    for i in 0..(dim / line).min(32) + 1 {
        prefetch(values, row * dim + i * line);
    }
}
