//! The filter for long rows: dot products of bytes, four to a lane.
//!
//! With x = x̂ + e and c = ĉ + f, Cauchy–Schwarz gives |x·c − x̂·ĉ| ≤ ‖e‖‖c‖ + ‖x̂‖‖f‖. Let r be the
//! largest ‖f‖/‖c‖ of any centre; the bound is then the row's *slack* ‖e‖ + r‖x̂‖ times ‖c‖.
//!
//! Where the centres are few, each is rounded twice, to a coarse and a fine *digit*. That takes r
//! to nearly zero, and halves the rows in doubt.

use fearless_simd::{Level, prelude::*};

use super::byte_dot::{ByteDot, dispatched};
use super::judge::Judge;
use super::quantised::{BytePoints, FEW_CENTRES, QuantisedRows};
use super::ranking::{Leaders, Ranking, Scores, VECTORS};
use crate::kernel::element::Element;
use crate::kernel::prefetch::{prefetch, prefetch_row};
use crate::kernel::tile::{MAX_LANES, transpose};

/// One rounding of a centre, or of what an earlier rounding left of it.
#[derive(Clone, Copy, Debug)]
struct Digit {
    /// The sum of its bytes, which the shift of the rows multiplies.
    byte_sum: i32,
    step: f32,
}

#[derive(Debug)]
pub(super) struct ByteFilter<'a> {
    rows: &'a QuantisedRows,
    /// One digit of each centre, or two if the centres are few.
    digits: Vec<Digit>,
    /// The bytes of each digit.
    words: Vec<u32>,
    /// (1 − γ)‖c‖².
    norms: Vec<f32>,
    lengths: Vec<f32>,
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
        let (dim, k) = (rows.origin.len(), centres.len() / rows.origin.len());
        let coarse = BytePoints::new(rows.level, centres, &rows.origin, rows.scale, 127.0);
        if !coarse
            .roundings
            .iter()
            .all(|rounding| (1e-20..1e20).contains(&rounding.norm))
        {
            return None;
        }
        let fine = (k <= FEW_CENTRES).then(|| {
            let mut remainders = Vec::with_capacity(centres.len());
            for (i, centre) in centres.chunks_exact(dim).enumerate() {
                let (scale, step) = (f64::from(rows.scale), f64::from(coarse.roundings[i].step));
                let values = centre.iter().zip(&rows.origin).zip(coarse.bytes(i));
                remainders
                    .extend(values.map(|((c, o), byte)| (c - o) * scale - step * f64::from(byte)));
            }
            BytePoints::new(rows.level, &remainders, &vec![0.0; dim], 1.0, 127.0)
        });

        let gamma = (dim + 16) as f32 * f32::EPSILON;
        let norms = coarse.roundings.iter().map(|rounding| rounding.norm);
        let losses = fine
            .as_ref()
            .unwrap_or(&coarse)
            .roundings
            .iter()
            .zip(norms.clone());
        let (mut digits, mut words) = (Vec::new(), Vec::new());
        for i in 0..k {
            for bytes in std::iter::once(&coarse).chain(&fine) {
                words.extend(bytes.words_of(i));
                digits.push(Digit {
                    byte_sum: bytes.bytes(i).map(i32::from).sum(),
                    step: bytes.roundings[i].step,
                });
            }
        }
        Some(Self {
            rows,
            digits,
            words,
            norms: norms.clone().map(|norm| norm * (1.0 - gamma)).collect(),
            lengths: norms.map(f32::sqrt).collect(),
            relative_loss: losses
                .map(|(last, norm)| (last.loss / norm).sqrt())
                .fold(0.0, f32::max),
            gamma,
        })
    }

    /// Labels rows for as long as the bytes rule out most centres. A row whose label may be wrong
    /// gets no gap.
    pub(super) fn run<F: Element>(&self, level: Level, mut judge: Judge<'_, F>) {
        let level = dispatched(level);
        if let Some(simd) = level.as_avx512() {
            simd.vectorize(
                #[inline(always)]
                || self.run_with::<_, _, 8>(simd, &mut judge),
            );
        } else if let Some(simd) = level.as_avx2() {
            simd.vectorize(
                #[inline(always)]
                || self.run_with::<_, _, 4>(simd, &mut judge),
            );
        }
        judge.give_up();
    }

    /// `GROUP` centres are scored at a time.
    #[inline(always)]
    fn run_with<S: ByteDot, F: Element, const GROUP: usize>(
        &self,
        simd: S,
        judge: &mut Judge<'_, F>,
    ) {
        let (k, lanes) = (self.norms.len(), S::f32s::LEN);
        let mut columns = vec![[S::i32s::splat(simd, 0); VECTORS]; self.rows.bytes.words_per_point];
        let mut scores = vec![[S::f32s::splat(simd, 0.0); VECTORS]; k];
        // An exact distance costs about as much as 32 scores of the float filter.
        let budget = VECTORS * lanes * (k / 32 + 2);
        let (mut noted, mut doubts) = (0, 0);

        while !judge.pending().is_empty() {
            let tile = judge.tile::<S>(0);
            for &row in &judge.tile::<S>(1)[..VECTORS * lanes] {
                prefetch_row(&self.rows.bytes.words, row as usize, columns.len());
                prefetch(&self.rows.bytes.roundings, row as usize);
            }
            let terms = [
                self.load(simd, &tile[..lanes], &mut columns, 0),
                self.load(simd, &tile[lanes..][..lanes], &mut columns, 1),
            ];
            let mut leaders = [Leaders::new(simd); VECTORS];
            if self.digits.len() == k {
                self.score_all::<S, GROUP, 1>(simd, &columns, &terms, &mut scores, &mut leaders);
            } else {
                self.score_all::<S, GROUP, 2>(simd, &columns, &terms, &mut scores, &mut leaders);
            }
            let rankings = [
                self.rank(simd, leaders[0], terms[0]),
                self.rank(simd, leaders[1], terms[1]),
            ];
            // With few centres the float filter settles a doubt sooner than a contest does.
            let is_vain = if k <= FEW_CENTRES {
                doubts += judge.note(simd, rankings, self.rows.scale);
                noted += VECTORS * lanes;
                2 * doubts > noted + 4 * lanes
            } else {
                judge.settle(simd, rankings, &scores, self.rows.scale) > budget
            };
            if is_vain {
                return;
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

    #[inline(always)]
    fn score_all<S: ByteDot, const GROUP: usize, const DIGITS: usize>(
        &self,
        simd: S,
        columns: &[[S::i32s; VECTORS]],
        terms: &[RowTerms<S>; VECTORS],
        scores: &mut [Scores<S>],
        leaders: &mut [Leaders<S>; VECTORS],
    ) {
        let grouped = self.digits.len() / GROUP * GROUP;
        for first in (0..grouped).step_by(GROUP) {
            self.score::<S, GROUP, DIGITS>(simd, columns, terms, first, scores, leaders);
        }
        for first in (grouped..self.digits.len()).step_by(DIGITS) {
            self.score::<S, DIGITS, DIGITS>(simd, columns, terms, first, scores, leaders);
        }
    }

    /// Scores the tile against the centres of `COUNT` digits from `first` on.
    #[inline(always)]
    fn score<S: ByteDot, const COUNT: usize, const DIGITS: usize>(
        &self,
        simd: S,
        columns: &[[S::i32s; VECTORS]],
        terms: &[RowTerms<S>; VECTORS],
        first: usize,
        scores: &mut [Scores<S>],
        leaders: &mut [Leaders<S>; VECTORS],
    ) {
        let len = columns.len();
        let digits = &self.digits[first..][..COUNT];
        let mut words = [&self.words[..len]; COUNT];
        let mut sums = [columns[0]; COUNT];
        for i in 0..COUNT {
            words[i] = &self.words[(first + i) * len..][..len];
            sums[i] = [S::i32s::splat(simd, -i32::from(S::SHIFT) * digits[i].byte_sum); VECTORS];
        }
        for word in 0..len {
            for i in 0..COUNT {
                let signed = S::i32s::splat(simd, words[i][word] as i32);
                for vector in 0..VECTORS {
                    sums[i][vector] = simd.dot(sums[i][vector], columns[word][vector], signed);
                }
            }
        }
        let (first, count) = (first / DIGITS, COUNT / DIGITS);
        let (norms, lengths) = (
            &self.norms[first..][..count],
            &self.lengths[first..][..count],
        );
        let scores = &mut scores[first..][..count];
        for i in 0..count {
            for vector in 0..VECTORS {
                let mut product =
                    sums[DIGITS * i][vector].to_float::<S::f32s>() * digits[DIGITS * i].step;
                for digit in DIGITS * i + 1..DIGITS * (i + 1) {
                    product = sums[digit][vector]
                        .to_float::<S::f32s>()
                        .mul_add(digits[digit].step, product);
                }
                let lowered = terms[vector].minus_two_slacks.mul_add(lengths[i], norms[i]);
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
            length[lane] = self.lengths[leaders.label[lane] as usize];
        }
        let width = length * (length * (2.0 * self.gamma) - terms.minus_two_slacks * 2.0);
        Ranking {
            leaders,
            base: terms.norm * (1.0 - self.gamma),
            upper: terms.norm * (1.0 + self.gamma) + leaders.best + width,
        }
    }
}
