//! Large buffers on large pages.
//!
//! Touching fresh memory one small page at a time can cost more than several iterations. Most
//! Linux systems hand out huge pages only on request.

/// A buffer of `len` zeros, not yet touched, so that threads can share the cost of filling it.
pub(crate) fn zeros<T: Clone + Default>(len: usize) -> Vec<T> {
    let mut buffer = vec![T::default(); len];
    prefer_huge_pages(&mut buffer);
    buffer
}

/// A buffer of `len` copies of `value`.
pub(crate) fn filled<T: Clone>(len: usize, value: T) -> Vec<T> {
    let mut buffer = Vec::new();
    reserve(&mut buffer, len);
    buffer.resize(len, value);
    buffer
}

/// Makes room in `buffer` for exactly `more` items.
pub(crate) fn reserve<T>(buffer: &mut Vec<T>, more: usize) {
    buffer.reserve_exact(more);
    prefer_huge_pages(buffer.spare_capacity_mut());
}

#[allow(unsafe_code, unused_variables)]
fn prefer_huge_pages<T>(buffer: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 1 << 21;
        let start = buffer.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let len = size_of_val(buffer).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the range lies within `buffer`, and this advice changes neither its contents
            // nor its validity. A refusal only leaves the pages small.
            unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
}
