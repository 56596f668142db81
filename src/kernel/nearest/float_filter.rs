//! The filter for any shape: ‖c‖² − 2x·c in `f32`, also for `f64` rows.
//!
//! Rounding moves that score by at most γ(‖x‖² + ‖c‖²), with γ = (d + 8)ε. Each centre's share is
//! taken off its score beforehand, so that one far centre does not blur the others.

use fearless_simd::prelude::*;

use super::judge::Judge;
use super::ranking::{Leaders, Ranking, Scores, VECTORS};
use crate::kernel::element::Element;

use crate::kernel::tile::{Frame, reach, scale_for};

/// Covers products that underflow.
const UNDERFLOW: f32 = 1e-30;

#[derive(Debug)]
pub(super) struct FloatFilter {
    /// −2c, a row a centre.
    directions: Vec<f32>,
    /// (1 − γ)‖c‖².
    biases: Vec<f32>,
    gamma: f32,
    scale: f32,
}

impl FloatFilter {
    /// `None` if the centres lie too far from `origin` for any scale to bring them into range.
    pub(super) fn new(origin: &[f64], centres: &[f64]) -> Option<Self> {
        let dim = origin.len();
        let reach = reach(centres, origin);
        let scale = scale_for(reach);
        if reach * f64::from(scale) > 1e6 {
            return None;
        }
        let gamma = (dim + 8) as f32 * f32::EPSILON;
        let factor = -2.0 * f64::from(scale);
        let mut directions = Vec::with_capacity(centres.len());
        let mut biases = Vec::with_capacity(centres.len() / dim);
        for centre in centres.chunks_exact(dim) {
            directions.extend(
                centre
                    .iter()
                    .zip(origin)
                    .map(|(c, o)| ((c - o) * factor) as f32),
            );
            let norm = crate::kernel::squared_distance(centre, origin) * f64::from(scale).powi(2);
            biases.push((1.0 - gamma) * norm as f32);
        }
        Some(Self {
            directions,
            biases,
            gamma,
            scale,
        })
    }

    /// Settles every pending row.
    #[inline(always)]
    pub(super) fn run<S: Simd, F: Element>(
        &self,
        simd: S,
        origin: &[f64],
        judge: &mut Judge<'_, F>,
    ) {
        let (dim, k, lanes) = (origin.len(), self.biases.len(), S::f32s::LEN);
        let frame = Frame::new(judge.values, origin, self.scale);
        let zeros = [S::f32s::splat(simd, 0.0); VECTORS];
        let (mut columns, mut scores) = (vec![zeros; frame.padded_dim::<S>()], vec![zeros; k]);

        while !judge.pending().is_empty() {
            let (tile, ahead) = (judge.tile::<S>(0), judge.tile::<S>(1));
            let mut norms = zeros;
            for vector in 0..VECTORS {
                let mut sums = [zeros[0]; 4];
                frame.for_each_square(
                    simd,
                    &tile[vector * lanes..][..lanes],
                    &ahead[vector * lanes..][..lanes],
                    #[inline(always)]
                    |first, square| {
                        let columns = &mut columns[first..][..lanes];
                        for i in 0..lanes {
                            columns[i][vector] = square[i];
                            sums[i % 4] = square[i].mul_add(square[i], sums[i % 4]);
                        }
                    },
                );
                norms[vector] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
            }

            let columns = &columns[..dim];
            let mut leaders = [Leaders::new(simd); VECTORS];
            let mut next = 0;
            while k - next >= 6 && k - next != 8 {
                next += self.score::<S, 6>(simd, columns, next, &mut scores, &mut leaders);
            }
            while k - next >= 4 {
                next += self.score::<S, 4>(simd, columns, next, &mut scores, &mut leaders);
            }
            if k - next >= 2 {
                next += self.score::<S, 2>(simd, columns, next, &mut scores, &mut leaders);
            }
            if k > next {
                self.score::<S, 1>(simd, columns, next, &mut scores, &mut leaders);
            }

            let rankings = [
                self.rank(leaders[0], norms[0]),
                self.rank(leaders[1], norms[1]),
            ];
            judge.settle(simd, rankings, &scores, self.scale);
        }
        judge.hold_contests(simd);
    }

    /// Scores the tile against `COUNT` centres from `first` on, and returns `COUNT`.
    #[inline(always)]
    fn score<S: Simd, const COUNT: usize>(
        &self,
        simd: S,
        columns: &[Scores<S>],
        first: usize,
        scores: &mut [Scores<S>],
        leaders: &mut [Leaders<S>; VECTORS],
    ) -> usize {
        let dim = columns.len();
        let mut directions = [&self.directions[..dim]; COUNT];
        let mut sums = [columns[0]; COUNT];
        for i in 0..COUNT {
            directions[i] = &self.directions[(first + i) * dim..][..dim];
            sums[i] = [S::f32s::splat(simd, self.biases[first + i]); VECTORS];
        }
        for axis in 0..dim {
            for i in 0..COUNT {
                let direction = S::f32s::splat(simd, directions[i][axis]);
                for vector in 0..VECTORS {
                    sums[i][vector] = columns[axis][vector].mul_add(direction, sums[i][vector]);
                }
            }
        }
        let scores = &mut scores[first..][..COUNT];
        for i in 0..COUNT {
            scores[i] = sums[i];
            for vector in 0..VECTORS {
                leaders[vector].offer(simd, first + i, sums[i][vector]);
            }
        }
        COUNT
    }

    /// The leader's own norm is not at hand, but ‖c‖² ≤ 2‖x‖² + 2‖x − c‖² stands in for it.
    #[inline(always)]
    fn rank<S: Simd>(&self, leaders: Leaders<S>, norms: S::f32s) -> Ranking<S> {
        let upper = norms * (1.0 + 6.0 * self.gamma) + leaders.best;
        Ranking {
            leaders,
            base: norms * (1.0 - 2.0 * self.gamma) - UNDERFLOW,
            upper: upper * (1.0 / (1.0 - 4.0 * self.gamma)) + UNDERFLOW,
        }
    }
}
