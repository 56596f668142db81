//! The filter for wide rows and many centres: dot products of bytes, four to a lane.
//!
//! With x = x̂ + e and c = ĉ + f, Cauchy–Schwarz gives |x·c − x̂·ĉ| ≤ ‖e‖‖c‖ + ‖x̂‖‖f‖. Let r be the
//! largest ‖f‖/‖c‖ of any centre; the bound is then the row's *slack* ‖e‖ + r‖x̂‖ times ‖c‖.

use std::arch::x86_64::{
    _mm256_add_epi32, _mm256_madd_epi16, _mm256_maddubs_epi16, _mm256_set1_epi16,
    _mm512_dpbusd_epi32,
};

use fearless_simd::x86::{Avx2, Avx512};
use fearless_simd::{Level, dispatch, i32x8, i32x16, kernel, prelude::*};

use super::judge::Judge;
use super::quantised::{BytePoints, QuantisedRows};
use super::ranking::{Leaders, Ranking, Scores, VECTORS};
use crate::kernel::element::Element;
use crate::kernel::prefetch::prefetch_row;
use crate::kernel::tile::{MAX_LANES, transpose};

/// An instruction set that multiplies unsigned by signed bytes and sums them in fours.
trait ByteDot: Simd {
    /// A row's bytes are shifted up by this to make them unsigned.
    const SHIFT: u8;

    fn dot(self, sums: Self::i32s, unsigned: Self::i32s, signed: Self::i32s) -> Self::i32s;
}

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
            fn dot(simd: Avx2, sums: i32x8<Avx2>, a: i32x8<Avx2>, b: i32x8<Avx2>) -> i32x8<Avx2> {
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

/// The level that the other kernels run at, which a build may hold below the CPU's.
fn dispatched(level: Level) -> Level {
    dispatch!(level, simd => simd.level())
}

/// The largest magnitude of a row's bytes at `level`, if it has a byte dot product.
pub(super) fn row_range(level: Level) -> Option<u8> {
    let level = dispatched(level);
    let wide = level.as_avx512().map(|_| Avx512::SHIFT - 1);
    wide.or(level.as_avx2().map(|_| Avx2::SHIFT - 1))
}

#[derive(Clone, Copy, Debug)]
struct Centre {
    /// The sum of its bytes, which the shift of the rows multiplies.
    byte_sum: i32,
    step: f32,
    norm: f32,
    length: f32,
}

#[derive(Debug)]
pub(super) struct ByteFilter<'a> {
    rows: &'a QuantisedRows,
    words: Vec<u32>,
    centres: Vec<Centre>,
    /// r.
    relative_loss: f32,
    /// Bounds the relative error of the `f32` arithmetic around the byte products.
    gamma: f32,
}

/// What the scores need to know about one vector of rows.
#[derive(Clone, Copy)]
struct RowTerms<S: Simd> {
    norm: S::f32s,
    minus_two_steps: S::f32s,
    minus_two_slacks: S::f32s,
}

impl<'a> ByteFilter<'a> {
    /// `None` if a centre is out of all proportion to the rows.
    pub(super) fn new(rows: &'a QuantisedRows, centres: &[f64]) -> Option<Self> {
        let bytes = BytePoints::new(rows.level, centres, &rows.origin, rows.scale, 127.0);
        let gamma = (rows.origin.len() + 16) as f32 * f32::EPSILON;
        let mut relative_loss = 0.0_f32;
        let mut terms = Vec::with_capacity(bytes.roundings.len());
        for (rounding, words) in bytes
            .roundings
            .iter()
            .zip(bytes.words.chunks(bytes.words_per_point))
        {
            if !(1e-20..1e20).contains(&rounding.norm) {
                return None;
            }
            relative_loss = relative_loss.max((rounding.loss / rounding.norm).sqrt());
            let signed = words
                .iter()
                .flat_map(|word| word.to_ne_bytes())
                .map(|byte| i32::from(byte as i8));
            terms.push(Centre {
                byte_sum: signed.sum(),
                step: rounding.step,
                norm: rounding.norm * (1.0 - gamma),
                length: rounding.norm.sqrt(),
            });
        }
        Some(Self {
            rows,
            words: bytes.words,
            centres: terms,
            relative_loss,
            gamma,
        })
    }

    /// Settles pending rows for as long as the bytes rule out most centres.
    pub(super) fn run<F: Element>(&self, level: Level, judge: &mut Judge<'_, F>) {
        let level = dispatched(level);
        if let Some(simd) = level.as_avx512() {
            simd.vectorize(
                #[inline(always)]
                || self.run_with::<_, _, 8>(simd, judge),
            );
        } else if let Some(simd) = level.as_avx2() {
            simd.vectorize(
                #[inline(always)]
                || self.run_with::<_, _, 4>(simd, judge),
            );
        }
    }

    /// `GROUP` centres are scored at a time.
    #[inline(always)]
    fn run_with<S: ByteDot, F: Element, const GROUP: usize>(
        &self,
        simd: S,
        judge: &mut Judge<'_, F>,
    ) {
        let (k, lanes) = (self.centres.len(), S::f32s::LEN);
        let mut columns = vec![[S::i32s::splat(simd, 0); VECTORS]; self.rows.bytes.words_per_point];
        let mut scores = vec![[S::f32s::splat(simd, 0.0); VECTORS]; k];
        // An exact distance costs about as much as 32 scores of the float filter.
        let budget = VECTORS * lanes * (k / 32 + 2);

        while !judge.pending().is_empty() {
            let tile = judge.tile::<S>(0);
            for &row in &judge.tile::<S>(1)[..VECTORS * lanes] {
                prefetch_row(&self.rows.bytes.words, row as usize, columns.len());
            }
            let terms = [
                self.load(simd, &tile[..lanes], &mut columns, 0),
                self.load(simd, &tile[lanes..][..lanes], &mut columns, 1),
            ];
            let mut leaders = [Leaders::new(simd); VECTORS];
            for group in 0..k / GROUP {
                self.score::<S, GROUP>(
                    simd,
                    &columns,
                    &terms,
                    group * GROUP,
                    &mut scores,
                    &mut leaders,
                );
            }
            for first in k - k % GROUP..k {
                self.score::<S, 1>(simd, &columns, &terms, first, &mut scores, &mut leaders);
            }
            let rankings = [
                self.rank(simd, leaders[0], terms[0]),
                self.rank(simd, leaders[1], terms[1]),
            ];
            if judge.settle(simd, rankings, &scores, self.rows.scale) > budget {
                break;
            }
        }
        judge.hold_contests(simd);
    }

    /// Transposes the words of one vector of rows into `columns`.
    #[inline(always)]
    fn load<S: ByteDot>(
        &self,
        simd: S,
        rows: &[u32],
        columns: &mut [[S::i32s; VECTORS]],
        vector: usize,
    ) -> RowTerms<S> {
        let (bytes, lanes) = (&self.rows.bytes, S::f32s::LEN);
        for (chunk, columns) in columns.chunks_mut(lanes).enumerate() {
            let mut square = [S::u32s::splat(simd, 0); MAX_LANES];
            for lane in 0..lanes {
                let start = rows[lane] as usize * bytes.words_per_point + chunk * lanes;
                square[lane] = S::u32s::from_slice(simd, &bytes.words[start..][..lanes]);
            }
            let square = transpose(square);
            for word in 0..lanes {
                if let Some(column) = columns.get_mut(word) {
                    column[vector] = (square[word].to_bytes() + S::SHIFT).bitcast();
                }
            }
        }

        let zero = S::f32s::splat(simd, 0.0);
        let (mut step, mut norm, mut loss) = (zero, zero, zero);
        for lane in 0..lanes {
            let rounding = bytes.roundings[rows[lane] as usize];
            (step[lane], norm[lane], loss[lane]) = (rounding.step, rounding.norm, rounding.loss);
        }
        // The added constant covers a loss whose square underflowed.
        let lost = loss.sqrt() + 1e-15;
        let slack = lost + (norm.sqrt() + lost) * self.relative_loss;
        RowTerms {
            norm,
            minus_two_steps: step * -2.0,
            minus_two_slacks: slack * (-2.0 - 4.0 * self.gamma),
        }
    }

    /// Scores the tile against `COUNT` centres from `first` on.
    #[inline(always)]
    fn score<S: ByteDot, const COUNT: usize>(
        &self,
        simd: S,
        columns: &[[S::i32s; VECTORS]],
        terms: &[RowTerms<S>; VECTORS],
        first: usize,
        scores: &mut [Scores<S>],
        leaders: &mut [Leaders<S>; VECTORS],
    ) {
        let len = columns.len();
        let centres = &self.centres[first..][..COUNT];
        let mut words = [&self.words[..len]; COUNT];
        let mut sums = [columns[0]; COUNT];
        for i in 0..COUNT {
            words[i] = &self.words[(first + i) * len..][..len];
            sums[i] = [S::i32s::splat(simd, -i32::from(S::SHIFT) * centres[i].byte_sum); VECTORS];
        }
        for word in 0..len {
            for i in 0..COUNT {
                let signed = S::i32s::splat(simd, words[i][word] as i32);
                for vector in 0..VECTORS {
                    sums[i][vector] = simd.dot(sums[i][vector], columns[word][vector], signed);
                }
            }
        }
        let scores = &mut scores[first..][..COUNT];
        for i in 0..COUNT {
            let Centre {
                step, norm, length, ..
            } = centres[i];
            for vector in 0..VECTORS {
                let product = sums[i][vector].to_float::<S::f32s>() * step;
                let lowered = terms[vector].minus_two_slacks.mul_add(length, norm);
                let score = product.mul_add(terms[vector].minus_two_steps, lowered);
                scores[i][vector] = score;
                leaders[vector].offer(simd, first + i, score);
            }
        }
    }

    #[inline(always)]
    fn rank<S: Simd>(&self, simd: S, leaders: Leaders<S>, terms: RowTerms<S>) -> Ranking<S> {
        let mut length = S::f32s::splat(simd, 0.0);
        for lane in 0..S::f32s::LEN {
            length[lane] = self.centres[leaders.label[lane] as usize].length;
        }
        let width = length * (length * (2.0 * self.gamma) - terms.minus_two_slacks * 2.0);
        Ranking {
            leaders,
            base: terms.norm * (1.0 - self.gamma),
            upper: terms.norm * (1.0 + self.gamma) + leaders.best + width,
        }
    }
}
