//! The filter for any shape: ‖c‖² − 2x·c in `f32`, also for `f64` rows.
//!
//! Rounding moves that score by at most γ(‖x‖² + ‖c‖²), where γ is ε times the longest chain of
//! operations. Each centre's share is taken off its score beforehand, so that one far centre does
//! not blur the others.

mod across;
mod along;
mod shortlist;

use fearless_simd::{dispatch, prelude::*};

use super::judge::Judge;
use super::ranking::{Leaders, Ranking, Scores, VECTORS};
use crate::kernel::distance::squared_distance;
use crate::kernel::element::Element;
use crate::kernel::rows::Rows;
use crate::kernel::tile::{Frame, reach, scale_for};
use across::Across;
use along::Along;
pub(super) use shortlist::Wanted;

/// Covers products that underflow.
const UNDERFLOW: f32 = 1e-30;

/// One way to lay the work on a tile over the lanes.
trait Scorer<S: Simd> {
    /// Writes each centre's scores for the first of `tiles` and offers them to `leaders`, while the
    /// second tile loads. Returns the squared lengths of the rows.
    fn score(
        &mut self,
        simd: S,
        tiles: [&[u32]; 2],
        scores: &mut [Scores<S>],
        leaders: &mut [Leaders<S>; VECTORS],
    ) -> Scores<S>;
}

#[derive(Debug)]
pub(super) struct FloatFilter {
    is_along: bool,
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
        let reach = reach(centres, origin);
        let scale = scale_for(reach);
        if reach * f64::from(scale) > 1e6 {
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
        let is_along = along::suits(dim, centres.len() / dim, lanes);
        let (directions, chain) = if is_along {
            (along::arrange(&directions, dim), along::chain(dim, lanes))
        } else {
            (across::arrange(directions, dim), across::chain(dim))
        };
        let gamma = (chain + 8) as f32 * f32::EPSILON;
        let norm = |centre| squared_distance(centre, origin) * f64::from(scale).powi(2);
        let norms = centres.chunks_exact(dim).map(norm);
        Some(Self {
            is_along,
            directions,
            biases: norms.map(|norm| (1.0 - gamma) * norm as f32).collect(),
            gamma,
            scale,
        })
    }

    /// Settles every pending row. `rows` are those that the filter was made for.
    pub(super) fn run<F: Element>(&self, rows: &Rows<'_>, judge: &mut Judge<'_, F>) {
        let frame = Frame::new(judge.values, rows.origin(), self.scale);
        if self.is_along {
            dispatch!(rows.level(), simd => self.run_with(simd, Along::new(simd, self, frame), judge));
        } else {
            dispatch!(rows.level(), simd => self.run_with(simd, Across::new(simd, self, frame), judge));
        }
    }

    #[inline(always)]
    fn run_with<S: Simd, F: Element>(
        &self,
        simd: S,
        mut scorer: impl Scorer<S>,
        judge: &mut Judge<'_, F>,
    ) {
        let mut scores = vec![[S::f32s::splat(simd, 0.0); VECTORS]; self.biases.len()];
        while !judge.pending().is_empty() {
            let (tile, ahead) = (judge.tile::<S>(0), judge.tile::<S>(1));
            let mut leaders = [Leaders::new(simd); VECTORS];
            let norms = scorer.score(simd, [&tile, &ahead], &mut scores, &mut leaders);
            let rankings = [
                self.rank(leaders[0], norms[0]),
                self.rank(leaders[1], norms[1]),
            ];
            judge.settle(simd, rankings, &scores, self.scale);
        }
        judge.hold_contests(simd);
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

fn lanes<S: Simd>(_: S) -> usize {
    S::f32s::LEN
}
