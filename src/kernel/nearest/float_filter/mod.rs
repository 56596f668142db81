//! The filter for any shape: ‖c‖² − 2x·c in `f32`, also for `f64` rows.
//!
//! Rounding moves that score by at most γ(‖x‖² + ‖c‖²), where γ is ε times the longest chain of
//! operations. Each centre's share is taken off its score beforehand, so that one far centre does
//! not loosen the bounds of the others.

mod column_lanes;
mod row_lanes;
mod shortlist;

use fearless_simd::{dispatch, prelude::*};

use super::ranking::{Ranking, Scores, TopTwo, VECTORS};
use super::reranker::Reranker;
use crate::kernel::distance::squared_distance;
use crate::kernel::element::Element;
use crate::kernel::rows::Rows;
use crate::kernel::tile::{Frame, max_offset, scale_for};
use column_lanes::ColumnLanes;
use row_lanes::RowLanes;
pub(super) use shortlist::Wanted;

/// Covers products that underflow.
const UNDERFLOW: f32 = 1e-30;

/// One way to map the scoring of a tile to SIMD lanes.
trait Scorer<S: Simd> {
    /// Writes each centre's scores for the first of `tiles` and offers them to `top`, while the
    /// second tile loads. Returns the squared lengths of the rows.
    fn score(
        &mut self,
        simd: S,
        tiles: [&[u32]; 2],
        scores: &mut [Scores<S>],
        top: &mut [TopTwo<S>; VECTORS],
    ) -> Scores<S>;
}

#[derive(Debug)]
pub(super) struct FloatFilter {
    has_column_lanes: bool,
    /// −2c, arranged for the scorer.
    directions: Vec<f32>,
    /// (1 − γ)‖c‖².
    biases: Vec<f32>,
    gamma: f32,
    scale: f32,
}

impl FloatFilter {
    /// `None` if the centres lie too far from the rows for any scale to bring them into range.
    pub(super) fn new(rows: &Rows<'_>, centres: &[f64]) -> Option<Self> {
        let (origin, dim) = (rows.origin(), rows.dim());
        let max_offset = max_offset(centres, origin);
        let scale = scale_for(max_offset);
        if max_offset * f64::from(scale) > 1e6 {
            return None;
        }
        let factor = -2.0 * f64::from(scale);
        let mut directions = Vec::with_capacity(centres.len());
        for centre in centres.chunks_exact(dim) {
            directions.extend(
                centre
                    .iter()
                    .zip(origin)
                    .map(|(c, o)| ((c - o) * factor) as f32),
            );
        }
        let lanes = dispatch!(rows.level(), simd => lanes(simd));
        let has_column_lanes = column_lanes::suits(dim, centres.len() / dim, lanes);
        let (directions, chain) = if has_column_lanes {
            (
                column_lanes::arrange(&directions, dim),
                column_lanes::chain(dim, lanes),
            )
        } else {
            (row_lanes::arrange(directions, dim), row_lanes::chain(dim))
        };
        let gamma = (chain + 8) as f32 * f32::EPSILON;
        let norm = |centre| squared_distance(centre, origin) * f64::from(scale).powi(2);
        let norms = centres.chunks_exact(dim).map(norm);
        Some(Self {
            has_column_lanes,
            directions,
            biases: norms.map(|norm| (1.0 - gamma) * norm as f32).collect(),
            gamma,
            scale,
        })
    }

    /// Labels every pending row. `rows` are those that the filter was made for.
    pub(super) fn run<F: Element>(&self, rows: &Rows<'_>, reranker: &mut Reranker<'_, F>) {
        let frame = Frame::new(reranker.values, rows.origin(), self.scale);
        if self.has_column_lanes {
            dispatch!(rows.level(), simd => self.run_with(simd, ColumnLanes::new(simd, self, frame), reranker));
        } else {
            dispatch!(rows.level(), simd => self.run_with(simd, RowLanes::new(simd, self, frame), reranker));
        }
    }

    #[inline(always)]
    fn run_with<S: Simd, F: Element>(
        &self,
        simd: S,
        mut scorer: impl Scorer<S>,
        reranker: &mut Reranker<'_, F>,
    ) {
        let mut scores = vec![[S::f32s::splat(simd, 0.0); VECTORS]; self.biases.len()];
        while !reranker.pending().is_empty() {
            let (tile, ahead) = (reranker.tile::<S>(0), reranker.tile::<S>(1));
            let mut top = [TopTwo::new(simd); VECTORS];
            let norms = scorer.score(simd, [&tile, &ahead], &mut scores, &mut top);
            let rankings = [self.rank(top[0], norms[0]), self.rank(top[1], norms[1])];
            reranker.label_tile(simd, rankings, &scores, self.scale);
        }
        reranker.rerank(simd);
    }

    /// The best centre's norm is not at hand, so this uses the bound ‖c‖² ≤ 2‖x‖² + 2‖x − c‖².
    #[inline(always)]
    fn rank<S: Simd>(&self, top: TopTwo<S>, norms: S::f32s) -> Ranking<S> {
        let upper = norms * (1.0 + 6.0 * self.gamma) + top.best;
        Ranking {
            top,
            base: norms * (1.0 - 2.0 * self.gamma) - UNDERFLOW,
            upper: upper * (1.0 / (1.0 - 4.0 * self.gamma)) + UNDERFLOW,
        }
    }
}

fn lanes<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}
