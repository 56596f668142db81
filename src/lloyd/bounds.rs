//! The engine for any shape: search only the rows whose label could have changed.
//!
//! A search also tells by how much a row's nearest centre leads the second. That gap can shrink by
//! no more than the two centres move, so the row is left alone until the movement has used it up.
//! This is the bound of Hamerly ("Making k-means even faster", 2010), kept as one number a row.

use super::engine::OnBlock;
use crate::data::Points;
use crate::error::Result;
use crate::kernel::{Move, Search, blocks, pages, relabel, squared_distance};

#[derive(Debug)]
pub(super) struct Bounds {
    gaps: Vec<f32>,
    /// The centres that the gaps are true for.
    centres: Vec<f64>,
    /// The most passes that the caller expects to make.
    passes: usize,
    /// How many passes have changed the labels of more than one row in 32.
    busy_passes: usize,
}

impl Bounds {
    pub(super) fn new(rows: usize, passes: usize) -> Self {
        Self {
            gaps: pages::zeros(rows),
            centres: Vec::new(),
            passes,
            busy_passes: 0,
        }
    }

    pub(super) fn assign(
        &mut self,
        points: &Points<'_>,
        centres: &[f64],
        labels: &mut [u32],
        on_block: OnBlock<'_>,
    ) -> Result<Vec<Vec<Move>>> {
        if self.centres == centres {
            return Ok(Vec::new());
        }
        let (len, dim) = (points.len(), points.dim());
        let k = centres.len() / dim;
        let shrinkages = self.shrinkages(centres, dim);
        centres.clone_into(&mut self.centres);

        // Most runs end long before their limit, unless rows still move after the first labelling.
        let passes = if self.busy_passes < 2 {
            self.passes.min(8)
        } else {
            self.passes
        };
        let search = Search::new(points.rows(), points.quantised(k, passes), centres);
        let block = blocks::rows_per_search(len, dim, k);
        let parts = labels
            .chunks_mut(block)
            .zip(self.gaps.chunks_mut(block))
            .enumerate();
        let moves = blocks::map(
            parts,
            blocks::work(len, dim, k),
            |(index, (labels, gaps))| {
                on_block(blocks::work(labels.len(), dim, k))?;
                let first = index * block;
                let rows: Vec<u32> = (first as u32..(first + labels.len()) as u32).collect();
                let (mut found, mut moves) = (labels.to_vec(), Vec::new());
                if shrinkages.is_empty() {
                    search.run(&rows, &mut found, gaps);
                } else {
                    shrink_gaps(labels, gaps, &shrinkages);
                    search.run_without_gap(&rows, &mut found, gaps);
                }
                relabel(points.rows(), first, labels, &found, &mut moves);
                Ok(moves)
            },
        );
        let moves: Vec<Vec<Move>> = moves.into_iter().collect::<Result<_>>()?;
        self.busy_passes += usize::from(moves.iter().map(Vec::len).sum::<usize>() > len / 32);
        Ok(moves)
    }

    /// For each cluster, the most that its rows' gaps can have shrunk. Empty if k has changed.
    fn shrinkages(&self, centres: &[f64], dim: usize) -> Vec<f32> {
        if self.centres.len() != centres.len() {
            return Vec::new();
        }
        let pairs = self
            .centres
            .chunks_exact(dim)
            .zip(centres.chunks_exact(dim));
        let shifts: Vec<f64> = pairs
            .map(|(old, new)| squared_distance(old, new).sqrt())
            .collect();
        let (largest, runner_up) = shifts
            .iter()
            .fold((0.0_f64, 0.0_f64), |(largest, runner_up), &shift| {
                (largest.max(shift), runner_up.max(shift.min(largest)))
            });
        let shrinkage = |&shift: &f64| shift + if shift == largest { runner_up } else { largest };
        shifts
            .iter()
            .map(|shift| (shrinkage(shift) * 1.000_001) as f32 + f32::MIN_POSITIVE)
            .collect()
    }
}

fn shrink_gaps(labels: &[u32], gaps: &mut [f32], shrinkages: &[f32]) {
    for (gap, &label) in gaps.iter_mut().zip(labels) {
        // The factor undoes any rounding up.
        *gap = (*gap - shrinkages[label as usize]) * (1.0 - f32::EPSILON);
    }
}
