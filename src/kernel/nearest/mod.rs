//! The exact nearest centre of each row, found mostly with inexact arithmetic.
//!
//! A *filter* scores a tile of rows against every centre with cheap dot products, and bounds its
//! own error. Where one centre wins by more than that bound, it is the answer. Elsewhere the few
//! remaining candidates are re-ranked exactly. The label is therefore always that of the
//! least [`exact`](super::distance) distance, the lowest on a tie, whichever filter ran.

// Only x86-64 has a dot product of bytes. Elsewhere the byte kernels compile, but never run.
#![cfg_attr(not(target_arch = "x86_64"), allow(unused))]

mod byte_dot;
mod byte_filter;
mod byte_mean;
mod byte_tile;
mod float_filter;
mod neighbours;
mod packed;
mod quantised;
mod ranking;
mod reranker;
mod sketch;

use std::sync::OnceLock;

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::labels::set_bits;
use super::rows::{Rows, with_values};
use super::{blocks, pages};
use byte_filter::ByteFilter;
use float_filter::FloatFilter;
pub(crate) use neighbours::{Neighbour, Neighbours};
pub(crate) use packed::Packed;
pub(crate) use quantised::QuantisedRows;
use reranker::Reranker;
pub(crate) use sketch::{Hit, RowGroup, Sketch};

/// Fewer rows than this do not repay the preparation of a filter.
const MIN_FILTERED_ROWS: usize = 12;

/// Centres, prepared to be searched for the rows of one table.
#[derive(Debug)]
pub(crate) struct Search<'a> {
    rows: &'a Rows<'a>,
    centres: &'a [f64],
    /// Prepared on first use, because the bytes may leave it nothing to do.
    float: OnceLock<Option<FloatFilter>>,
    bytes: Option<ByteFilter<'a>>,
}

impl<'a> Search<'a> {
    /// `quantised`, if given, was made from `rows`.
    pub(crate) fn new(
        rows: &'a Rows<'a>,
        quantised: Option<&'a QuantisedRows>,
        centres: &'a [f64],
    ) -> Self {
        let search = Self {
            rows,
            centres,
            float: OnceLock::new(),
            bytes: quantised.and_then(|rows| ByteFilter::new(rows, centres)),
        };
        if search.bytes.is_none() {
            // Prepare it now: within a parallel pass, all other threads would wait for it.
            search.float();
        }
        search
    }

    fn float(&self) -> Option<&FloatFilter> {
        let repays = self.rows.len() >= MIN_FILTERED_ROWS;
        let prepare = || repays.then(|| FloatFilter::new(self.rows, self.centres))?;
        self.float.get_or_init(prepare).as_ref()
    }

    /// Writes the nearest centre of each of `indices` to `labels`, and to `gaps` a lower bound on
    /// how much further away the second nearest is. A gap is never infinite; NaN means none.
    pub(crate) fn run(&self, indices: &[u32], labels: &mut [u32], gaps: &mut [f32]) {
        if let Some(bytes) = &self.bytes {
            with_values!(self.rows, values => {
                let reranker = Reranker::new(values, self.rows.dim(), self.centres, indices, labels, gaps);
                bytes.run(reranker);
            });
            return self.where_no_gap(Self::run_floats, indices, labels, gaps);
        }
        self.run_floats(indices, labels, gaps);
    }

    /// As [`run`](Self::run), but a row whose gap is positive keeps it and its label.
    pub(crate) fn run_without_gap(&self, indices: &[u32], labels: &mut [u32], gaps: &mut [f32]) {
        self.where_no_gap(Self::run, indices, labels, gaps);
    }

    fn run_floats(&self, indices: &[u32], labels: &mut [u32], gaps: &mut [f32]) {
        with_values!(self.rows, values => {
            let mut reranker = Reranker::new(values, self.rows.dim(), self.centres, indices, labels, gaps);
            match self.float() {
                Some(float) => float.run(self.rows, &mut reranker),
                None => dispatch!(self.rows.level(), simd => reranker.measure_all(simd)),
            }
        });
    }

    fn where_no_gap(
        &self,
        run: fn(&Self, &[u32], &mut [u32], &mut [f32]),
        indices: &[u32],
        labels: &mut [u32],
        gaps: &mut [f32],
    ) {
        let positions = dispatch!(self.rows.level(), simd => without_gap(simd, gaps));
        // Picking out rows costs something too, and reading them in order is faster.
        if 4 * positions.len() > 3 * indices.len() {
            run(self, indices, labels, gaps);
        } else if !positions.is_empty() {
            let open: Vec<u32> = positions.iter().map(|&at| indices[at]).collect();
            let (mut found, mut new_gaps) = (vec![0; open.len()], vec![0.0; open.len()]);
            run(self, &open, &mut found, &mut new_gaps);
            for ((at, label), gap) in positions.into_iter().zip(found).zip(new_gaps) {
                (labels[at], gaps[at]) = (label, gap);
            }
        }
    }

    /// The nearest centre of each of `indices`.
    pub(crate) fn labels_of(&self, indices: &[u32]) -> Vec<u32> {
        let mut labels = vec![0; indices.len()];
        self.run(indices, &mut labels, &mut vec![0.0; indices.len()]);
        labels
    }

    /// The nearest centre of every row.
    pub(crate) fn labels(&self) -> Vec<usize> {
        self.labels_reporting(|_| {})
    }

    /// As [`labels`](Self::labels), and `on_block` is told the work of each block.
    pub(crate) fn labels_reporting(&self, on_block: impl Fn(usize) + Sync) -> Vec<usize> {
        let (len, dim) = (self.rows.len(), self.rows.dim());
        let k = self.centres.len() / dim;
        let block = blocks::rows_per_search(len, dim, k);
        let mut labels = pages::zeros(len);
        let pairs = blocks::ranges(len, block).zip(labels.chunks_mut(block));
        blocks::map(pairs, blocks::work(len, dim, k), |(range, labels)| {
            let indices: Vec<u32> = (range.start as u32..range.end as u32).collect();
            for (label, found) in labels.iter_mut().zip(self.labels_of(&indices)) {
                *label = found as usize;
            }
            on_block(blocks::work(indices.len(), dim, k));
        });
        labels
    }
}

/// The positions of the gaps that are not positive.
#[inline(always)]
fn without_gap<S: Simd>(simd: S, gaps: &[f32]) -> Vec<usize> {
    let mut positions = Vec::new();
    let (runs, tail) = gaps.as_chunks::<64>();
    for (run, gaps) in runs.iter().enumerate() {
        let mut has_gap = 0;
        for (i, gaps) in gaps.as_chunks().0.iter().enumerate() {
            has_gap |= f32x16::load_array_ref(simd, gaps).simd_gt(0.0).to_bitmask() << (16 * i);
        }
        positions.extend(set_bits(!has_gap).map(|i| 64 * run + i));
    }
    let has_gap = |&at: &usize| gaps[at] > 0.0;
    positions.extend((gaps.len() - tail.len()..gaps.len()).filter(|at| !has_gap(at)));
    positions
}
