//! The engine for any shape: search only the rows whose label could have changed.
//!
//! A search also tells by how much a row's nearest centre leads the second. That gap can shrink by
//! no more than the two centres move, so the row is left alone until the movement has used it up.
//! This is the bound of Hamerly ("Making k-means even faster", 2010), kept as one number a row.

use std::ops::Range;

use crate::data::Points;
use crate::kernel::{Move, Search, blocks, relabel, squared_distance};

#[derive(Debug)]
pub(super) struct Bounds {
    gaps: Vec<f32>,
    /// The centres that the gaps are true for.
    centres: Vec<f64>,
    passes: usize,
}

impl Bounds {
    pub(super) fn new(rows: usize, passes: usize) -> Self {
        Self {
            gaps: vec![0.0; rows],
            centres: Vec::new(),
            passes,
        }
    }

    pub(super) fn assign(
        &mut self,
        points: &Points<'_>,
        centres: &[f64],
        labels: &mut [u32],
    ) -> Vec<Vec<Move>> {
        if self.centres == centres {
            return Vec::new();
        }
        let (len, dim) = (points.len(), points.dim());
        let k = centres.len() / dim;
        let losses = self.losses(centres, dim);
        centres.clone_into(&mut self.centres);

        let search = Search::new(points.rows(), points.quantised(k, self.passes), centres);
        let block = blocks::rows_per_block(dim, k);
        let parts = labels
            .chunks_mut(block)
            .zip(self.gaps.chunks_mut(block))
            .enumerate();
        blocks::map(
            parts,
            blocks::work(len, dim, k),
            |(index, (labels, gaps))| {
                let first = index * block;
                let rows = first as u32..(first + labels.len()) as u32;
                let mut moves = Vec::new();
                // Picking out rows costs something too, and reading them in order is faster.
                if 4 * use_up_gaps(labels, gaps, &losses) < labels.len() {
                    let mut found = vec![0; labels.len()];
                    search.run(&rows.collect::<Vec<_>>(), &mut found, gaps);
                    relabel(points.rows(), first, labels, &found, &mut moves);
                } else {
                    let open = without_gap(rows, gaps);
                    let (mut found, mut new_gaps) = (vec![0; open.len()], vec![0.0; open.len()]);
                    search.run(&open, &mut found, &mut new_gaps);
                    for ((row, label), gap) in open.into_iter().zip(found).zip(new_gaps) {
                        gaps[row as usize - first] = gap;
                        let from = std::mem::replace(&mut labels[row as usize - first], label);
                        if from != label {
                            moves.push(Move { row, from });
                        }
                    }
                }
                moves
            },
        )
    }

    /// For each cluster, the most that its rows' gaps can have shrunk. Empty if k has changed.
    fn losses(&self, centres: &[f64], dim: usize) -> Vec<f32> {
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
        let loss = |&shift: &f64| shift + if shift == largest { runner_up } else { largest };
        shifts
            .iter()
            .map(|shift| (loss(shift) * 1.000_001) as f32 + f32::MIN_POSITIVE)
            .collect()
    }
}

/// Takes the losses off a block's gaps, and counts the rows that have some left.
fn use_up_gaps(labels: &[u32], gaps: &mut [f32], losses: &[f32]) -> usize {
    if losses.is_empty() {
        return 0;
    }
    for (gap, &label) in gaps.iter_mut().zip(labels) {
        // The factor undoes any rounding up.
        *gap = (*gap - losses[label as usize]) * (1.0 - f32::EPSILON);
    }
    gaps.iter().map(|&gap| u32::from(gap > 0.0)).sum::<u32>() as usize
}

fn without_gap(rows: Range<u32>, gaps: &[f32]) -> Vec<u32> {
    let (mut open, mut count) = (vec![0; gaps.len()], 0);
    for (row, &gap) in rows.zip(gaps) {
        open[count] = row;
        count += 1 - usize::from(gap > 0.0);
    }
    open.truncate(count);
    open
}
