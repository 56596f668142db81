//! Scores a tile with a row in each lane, so that nothing is ever summed across lanes.

use fearless_simd::prelude::*;

use super::{FloatFilter, Scorer};
use crate::kernel::blocks;
use crate::kernel::element::Element;
use crate::kernel::nearest::ranking::{Scores, TopTwo, VECTORS};
use crate::kernel::tile::Frame;

/// Columns are taken this many at a time, which keeps them in cache and the sums short.
const BAND: usize = 128;

/// The longest chain of additions in a score.
pub(super) fn chain(dim: usize) -> usize {
    dim.min(BAND) + dim / BAND
}

/// For each band of columns, a row a centre.
pub(super) fn arrange(directions: Vec<f32>, dim: usize) -> Vec<f32> {
    if dim <= BAND {
        return directions;
    }
    let mut arranged = Vec::with_capacity(directions.len());
    for band in blocks::ranges(dim, BAND) {
        for direction in directions.chunks_exact(dim) {
            arranged.extend_from_slice(&direction[band.clone()]);
        }
    }
    arranged
}

pub(super) struct RowLanes<'a, S: Simd, F> {
    filter: &'a FloatFilter,
    frame: Frame<'a, F>,
    /// One band of the tile, transposed.
    columns: Vec<Scores<S>>,
}

impl<'a, S: Simd, F: Element> RowLanes<'a, S, F> {
    #[inline(always)]
    pub(super) fn new(simd: S, filter: &'a FloatFilter, frame: Frame<'a, F>) -> Self {
        let zeros = [S::f32s::splat(simd, 0.0); VECTORS];
        let columns = vec![zeros; frame.padded_dim::<S>().min(BAND)];
        Self {
            filter,
            frame,
            columns,
        }
    }
}

impl<S: Simd, F: Element> Scorer<S> for RowLanes<'_, S, F> {
    #[inline(always)]
    fn score(
        &mut self,
        simd: S,
        [tile, ahead]: [&[u32]; 2],
        scores: &mut [Scores<S>],
        top: &mut [TopTwo<S>; VECTORS],
    ) -> Scores<S> {
        let (dim, k, lanes) = (self.frame.dim(), scores.len(), S::f32s::LEN);
        let zero = S::f32s::splat(simd, 0.0);
        let mut norms = [zero; VECTORS];
        for axes in blocks::ranges(dim, BAND) {
            for vector in 0..VECTORS {
                let mut sums = [zero; 4];
                self.frame.for_each_square(
                    simd,
                    &tile[vector * lanes..][..lanes],
                    &ahead[vector * lanes..][..lanes],
                    axes.clone(),
                    #[inline(always)]
                    |first, square| {
                        let columns = &mut self.columns[first % BAND..][..lanes];
                        for i in 0..lanes {
                            columns[i][vector] = square[i];
                            sums[i % 4] = square[i].mul_add(square[i], sums[i % 4]);
                        }
                    },
                );
                norms[vector] += (sums[0] + sums[1]) + (sums[2] + sums[3]);
            }
            let band = Band {
                columns: &self.columns[..axes.len()],
                directions: &self.filter.directions[axes.start * k..axes.end * k],
                biases: (axes.start == 0).then_some(&self.filter.biases),
                is_last: axes.end == dim,
            };
            band.score_all(simd, scores, top);
        }
        norms
    }
}

/// Some columns of a tile and of the centres.
struct Band<'a, S: Simd> {
    columns: &'a [Scores<S>],
    directions: &'a [f32],
    /// The first band starts the scores from these; later ones add to them.
    biases: Option<&'a [f32]>,
    is_last: bool,
}

impl<S: Simd> Band<'_, S> {
    #[inline(always)]
    fn score_all(&self, simd: S, scores: &mut [Scores<S>], top: &mut [TopTwo<S>; VECTORS]) {
        let (k, mut next) = (scores.len(), 0);
        while k - next >= 6 && k - next != 8 {
            next += self.score::<6>(simd, next, scores, top);
        }
        while k - next >= 4 {
            next += self.score::<4>(simd, next, scores, top);
        }
        if k - next >= 2 {
            next += self.score::<2>(simd, next, scores, top);
        }
        if k > next {
            self.score::<1>(simd, next, scores, top);
        }
    }

    /// Scores the tile against `COUNT` centres from `first` on, and returns `COUNT`.
    #[inline(always)]
    fn score<const COUNT: usize>(
        &self,
        simd: S,
        first: usize,
        scores: &mut [Scores<S>],
        top: &mut [TopTwo<S>; VECTORS],
    ) -> usize {
        let width = self.columns.len();
        let mut directions = [&self.directions[..width]; COUNT];
        let mut sums = [[S::f32s::splat(simd, 0.0); VECTORS]; COUNT];
        for i in 0..COUNT {
            directions[i] = &self.directions[(first + i) * width..][..width];
        }
        if let Some(biases) = self.biases {
            for i in 0..COUNT {
                sums[i] = [S::f32s::splat(simd, biases[first..][..COUNT][i]); VECTORS];
            }
        }
        for axis in 0..width {
            for i in 0..COUNT {
                let direction = S::f32s::splat(simd, directions[i][axis]);
                for vector in 0..VECTORS {
                    sums[i][vector] =
                        self.columns[axis][vector].mul_add(direction, sums[i][vector]);
                }
            }
        }
        let scores = &mut scores[first..][..COUNT];
        if self.biases.is_none() {
            for i in 0..COUNT {
                for vector in 0..VECTORS {
                    sums[i][vector] += scores[i][vector];
                }
            }
        }
        scores.copy_from_slice(&sums);
        if self.is_last {
            for i in 0..COUNT {
                for vector in 0..VECTORS {
                    top[vector].offer(simd, first + i, sums[i][vector]);
                }
            }
        }
        COUNT
    }
}
