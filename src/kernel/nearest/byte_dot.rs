//! Dot products of bytes, for each instruction set that has them.

use fearless_simd::{Level, dispatch, prelude::*};

/// An instruction set that multiplies unsigned by signed bytes and sums them in fours.
pub(super) trait ByteDot: Simd {
    /// A row's bytes are shifted up by this to make them unsigned.
    const SHIFT: u8;

    fn dot(self, sums: Self::i32s, unsigned: Self::i32s, signed: Self::i32s) -> Self::i32s;
}

/// Runs `$body` if `$level` has a [`ByteDot`]. The sums of `$group` points fill its registers.
macro_rules! with_byte_dot {
    ($level:expr, $simd:ident, $group:ident => $body:expr) => {
        #[cfg(target_arch = "x86_64")]
        {
            let level = $crate::kernel::nearest::byte_dot::dispatched($level);
            if let Some($simd) = level.as_avx512() {
                const $group: usize = 8;
                $simd.vectorize(
                    #[inline(always)]
                    || $body,
                );
            } else if let Some($simd) = level.as_avx2() {
                const $group: usize = 4;
                $simd.vectorize(
                    #[inline(always)]
                    || $body,
                );
            }
        }
    };
}
pub(super) use with_byte_dot;

/// The level that the other kernels run at, which a build may hold below the CPU's.
pub(super) fn dispatched(level: Level) -> Level {
    dispatch!(level, simd => simd.level())
}

/// The largest magnitude of a row's bytes at `level`, if it has a byte dot product.
pub(super) fn row_range(level: Level) -> Option<f32> {
    fn range<S: ByteDot>(_: S) -> f32 {
        f32::from(S::SHIFT - 1)
    }
    let mut found = None;
    with_byte_dot!(level, simd, _GROUP => found = Some(range(simd)));
    found
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{
        _mm256_add_epi32, _mm256_madd_epi16, _mm256_maddubs_epi16, _mm256_set1_epi16,
        _mm512_dpbusd_epi32,
    };

    use fearless_simd::x86::{Avx2, Avx512};
    use fearless_simd::{i32x8, i32x16, kernel, prelude::*};

    use super::ByteDot;

    impl ByteDot for Avx512 {
        const SHIFT: u8 = 128;

        #[inline(always)]
        fn dot(self, sums: Self::i32s, unsigned: Self::i32s, signed: Self::i32s) -> Self::i32s {
            kernel!(
                #[inline(always)]
                fn dot(
                    simd: Avx512,
                    sums: i32x16<Avx512>,
                    a: i32x16<Avx512>,
                    b: i32x16<Avx512>,
                ) -> i32x16<Avx512> {
                    _mm512_dpbusd_epi32(sums.into(), a.into(), b.into()).simd_into(simd)
                }
            );
            dot(self, sums, unsigned, signed)
        }
    }

    impl ByteDot for Avx2 {
        /// Seven bits, because pairs of products saturate at sixteen.
        const SHIFT: u8 = 64;

        #[inline(always)]
        fn dot(self, sums: Self::i32s, unsigned: Self::i32s, signed: Self::i32s) -> Self::i32s {
            kernel!(
                #[inline(always)]
                fn dot(
                    simd: Avx2,
                    sums: i32x8<Avx2>,
                    a: i32x8<Avx2>,
                    b: i32x8<Avx2>,
                ) -> i32x8<Avx2> {
                    let fours = _mm256_madd_epi16(
                        _mm256_maddubs_epi16(a.into(), b.into()),
                        _mm256_set1_epi16(1),
                    );
                    _mm256_add_epi32(sums.into(), fours).simd_into(simd)
                }
            );
            dot(self, sums, unsigned, signed)
        }
    }
}
