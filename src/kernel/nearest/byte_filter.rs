//! The filter for long rows: dot products of bytes, four to a lane.
//!
//! With x = x̂ + e and c = ĉ + f, Cauchy–Schwarz gives |x·c − x̂·ĉ| ≤ ‖e‖‖c‖ + ‖x̂‖‖f‖. Let r be the
//! largest ‖f‖/‖c‖ of any centre; the bound is then the row's *slack* ‖e‖ + r‖x̂‖ times ‖c‖.
//!
//! Where the centres are few, each is quantised in two *stages*, the second for the residual of the
//! first. That takes r to nearly zero, and halves the number of ambiguous rows.

use fearless_simd::prelude::*;

use super::byte_dot::{ByteDot, with_byte_dot};
use super::byte_tile::{ByteTile, Roundings};
use super::quantised::{BytePoints, FEW_CENTRES, QuantisedRows};
use super::ranking::{Ranking, Scores, TopTwo, VECTORS};
use super::reranker::Reranker;
use crate::kernel::element::Element;

/// One stage of a centre's quantisation: of the centre itself, or of the first stage's residual.
#[derive(Clone, Copy, Debug)]
struct Stage {
    /// The sum of its bytes, which the shift of the rows multiplies.
    byte_sum: i32,
    step: f32,
}

#[derive(Debug)]
pub(super) struct ByteFilter<'a> {
    rows: &'a QuantisedRows,
    /// One stage for each centre, or two if the centres are few.
    stages: Vec<Stage>,
    /// The bytes of each stage.
    words: Vec<u32>,
    /// (1 − γ)‖c‖².
    norms: Vec<f32>,
    lengths: Vec<f32>,
    /// The r of the module's bound.
    relative_residual: f32,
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
    /// `None` if a centre is out of the range that can be quantised.
    pub(super) fn new(rows: &'a QuantisedRows, centres: &[f64]) -> Option<Self> {
        let (dim, k) = (rows.origin.len(), centres.len() / rows.origin.len());
        let coarse = rows.round_centres(centres)?;
        let fine = (k <= FEW_CENTRES).then(|| {
            let mut fine_points = Vec::with_capacity(centres.len());
            for (i, centre) in centres.chunks_exact(dim).enumerate() {
                let (scale, step) = (f64::from(rows.scale), f64::from(coarse.roundings[i].step));
                let values = centre.iter().zip(&rows.origin).zip(coarse.bytes(i));
                fine_points
                    .extend(values.map(|((c, o), byte)| (c - o) * scale - step * f64::from(byte)));
            }
            BytePoints::new(rows.level, &fine_points, &vec![0.0; dim], 1.0, 127.0)
        });

        let gamma = (dim + 16) as f32 * f32::EPSILON;
        let norms = coarse.roundings.iter().map(|rounding| rounding.norm);
        let finest = fine.as_ref().unwrap_or(&coarse);
        let residuals = finest.roundings.iter().zip(norms.clone());
        let (mut stages, mut words) = (Vec::new(), Vec::new());
        for i in 0..k {
            for bytes in std::iter::once(&coarse).chain(&fine) {
                words.extend(bytes.words_of(i));
                stages.push(Stage {
                    byte_sum: bytes.sums(rows.level, i).0,
                    step: bytes.roundings[i].step,
                });
            }
        }
        Some(Self {
            rows,
            stages,
            words,
            norms: norms.clone().map(|norm| norm * (1.0 - gamma)).collect(),
            lengths: norms.map(f32::sqrt).collect(),
            relative_residual: residuals
                .map(|(last, norm)| (last.residual / norm).sqrt())
                .fold(0.0, f32::max),
            gamma,
        })
    }

    /// Labels rows for as long as the bytes rule out most centres. A row whose label may be wrong
    /// gets no gap.
    pub(super) fn run<F: Element>(&self, mut reranker: Reranker<'_, F>) {
        with_byte_dot!(self.rows.level, simd, GROUP => self.run_with::<_, _, GROUP>(simd, &mut reranker));
        reranker.leave_pending();
    }

    /// `GROUP` centres are scored at a time.
    #[inline(always)]
    fn run_with<S: ByteDot, F: Element, const GROUP: usize>(
        &self,
        simd: S,
        reranker: &mut Reranker<'_, F>,
    ) {
        let (k, lanes) = (self.norms.len(), S::f32s::LEN);
        let mut tile = ByteTile::new(simd, &self.rows.bytes);
        let mut scores = vec![[S::f32s::splat(simd, 0.0); VECTORS]; k];
        // An exact distance costs about as much as 32 scores of the float filter.
        let budget = VECTORS * lanes * (k / 32 + 2);
        let (mut labelled, mut ambiguous) = (0, 0);

        while !reranker.pending().is_empty() {
            let roundings = tile.load(simd, &reranker.tile::<S>(0), &reranker.tile::<S>(1));
            let terms = [self.terms(roundings[0]), self.terms(roundings[1])];
            let mut top = [TopTwo::new(simd); VECTORS];
            if self.stages.len() == k {
                self.score_all::<S, GROUP, 1>(simd, &tile, &terms, &mut scores, &mut top);
            } else {
                self.score_all::<S, GROUP, 2>(simd, &tile, &terms, &mut scores, &mut top);
            }
            let rankings = [
                self.rank(simd, top[0], terms[0]),
                self.rank(simd, top[1], terms[1]),
            ];
            // With few centres the float filter resolves an ambiguous row faster than re-ranking.
            let prunes_too_little = if k <= FEW_CENTRES {
                ambiguous += reranker.label_by_score(simd, rankings, self.rows.scale);
                labelled += VECTORS * lanes;
                2 * ambiguous > labelled + 4 * lanes
            } else {
                reranker.label_tile(simd, rankings, &scores, self.rows.scale) > budget
            };
            if prunes_too_little {
                return;
            }
        }
        reranker.rerank(simd);
    }

    #[inline(always)]
    fn terms<S: Simd>(
        &self,
        Roundings {
            step,
            norm,
            residual,
        }: Roundings<S>,
    ) -> RowTerms<S> {
        // The added constant covers a residual whose square underflowed.
        let residual_length = residual.sqrt() + 1e-15;
        let slack = residual_length + (norm.sqrt() + residual_length) * self.relative_residual;
        RowTerms {
            norm,
            minus_two_steps: step * -2.0,
            minus_two_slacks: slack * (-2.0 - 4.0 * self.gamma),
        }
    }

    #[inline(always)]
    fn score_all<S: ByteDot, const GROUP: usize, const STAGES: usize>(
        &self,
        simd: S,
        tile: &ByteTile<'_, S>,
        terms: &[RowTerms<S>; VECTORS],
        scores: &mut [Scores<S>],
        top: &mut [TopTwo<S>; VECTORS],
    ) {
        let grouped = self.stages.len() / GROUP * GROUP;
        for first in (0..grouped).step_by(GROUP) {
            self.score::<S, GROUP, STAGES>(simd, tile, terms, first, scores, top);
        }
        for first in (grouped..self.stages.len()).step_by(STAGES) {
            self.score::<S, STAGES, STAGES>(simd, tile, terms, first, scores, top);
        }
    }

    /// Scores the tile against the centres of `COUNT` stages from `first` on.
    #[inline(always)]
    fn score<S: ByteDot, const COUNT: usize, const STAGES: usize>(
        &self,
        simd: S,
        tile: &ByteTile<'_, S>,
        terms: &[RowTerms<S>; VECTORS],
        first: usize,
        scores: &mut [Scores<S>],
        top: &mut [TopTwo<S>; VECTORS],
    ) {
        let len = self.rows.bytes.words_per_point;
        let stages = &self.stages[first..][..COUNT];
        let mut points = [(&self.words[..], 0); COUNT];
        for i in 0..COUNT {
            points[i] = (&self.words[(first + i) * len..], stages[i].byte_sum);
        }
        let sums = tile.products(simd, points);
        let (first, count) = (first / STAGES, COUNT / STAGES);
        let norms = &self.norms[first..][..count];
        let lengths = &self.lengths[first..][..count];
        let scores = &mut scores[first..][..count];
        for i in 0..count {
            for vector in 0..VECTORS {
                let mut product =
                    sums[STAGES * i][vector].to_float::<S::f32s>() * stages[STAGES * i].step;
                for stage in STAGES * i + 1..STAGES * (i + 1) {
                    product = sums[stage][vector]
                        .to_float::<S::f32s>()
                        .mul_add(stages[stage].step, product);
                }
                let lowered = terms[vector].minus_two_slacks.mul_add(lengths[i], norms[i]);
                let score = product.mul_add(terms[vector].minus_two_steps, lowered);
                scores[i][vector] = score;
                top[vector].offer(simd, first + i, score);
            }
        }
    }

    #[inline(always)]
    fn rank<S: Simd>(&self, simd: S, top: TopTwo<S>, terms: RowTerms<S>) -> Ranking<S> {
        let mut length = S::f32s::splat(simd, 0.0);
        for lane in 0..S::f32s::LEN {
            length[lane] = self.lengths[top.label[lane] as usize];
        }
        let width = length * (length * (2.0 * self.gamma) - terms.minus_two_slacks * 2.0);
        Ranking {
            top,
            base: terms.norm * (1.0 - self.gamma),
            upper: terms.norm * (1.0 + self.gamma) + top.best + width,
        }
    }
}
