//! The exact nearest centre of each row, found mostly with inexact arithmetic.
//!
//! A *filter* scores a tile of rows against every centre with cheap dot products, and bounds its
//! own error. Where one centre wins by more than that bound, it is the answer. Elsewhere the few
//! centres still in the running are measured exactly. The label is therefore always that of the
//! least [`exact`](super::distance) distance, the lowest on a tie, whichever filter ran.

#[cfg(target_arch = "x86_64")]
mod byte_filter;
mod float_filter;
mod judge;
mod quantised;
mod ranking;

use fearless_simd::dispatch;

use super::blocks;
use super::rows::{Rows, with_values};
use float_filter::FloatFilter;
use judge::Judge;
pub(crate) use quantised::QuantisedRows;

/// Fewer rows than this do not repay the preparation of a filter.
const MIN_FILTERED_ROWS: usize = 12;

/// Centres, prepared to be searched for the rows of one table.
#[derive(Debug)]
pub(crate) struct Search<'a> {
    rows: &'a Rows<'a>,
    centres: &'a [f64],
    float: Option<FloatFilter>,
    #[cfg(target_arch = "x86_64")]
    bytes: Option<byte_filter::ByteFilter<'a>>,
}

impl<'a> Search<'a> {
    /// `quantised`, if given, was made from `rows`.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub(crate) fn new(
        rows: &'a Rows<'a>,
        quantised: Option<&'a QuantisedRows>,
        centres: &'a [f64],
    ) -> Self {
        Self {
            rows,
            centres,
            float: (rows.len() >= MIN_FILTERED_ROWS)
                .then(|| FloatFilter::new(rows.origin(), centres))
                .flatten(),
            #[cfg(target_arch = "x86_64")]
            bytes: quantised.and_then(|rows| byte_filter::ByteFilter::new(rows, centres)),
        }
    }

    /// Writes the nearest centre of each of `indices` to `labels`, and to `gaps` a lower bound on
    /// how much further away the second nearest is. A gap is never infinite; NaN means none.
    pub(crate) fn run(&self, indices: &[u32], labels: &mut [u32], gaps: &mut [f32]) {
        let (level, origin) = (self.rows.level(), self.rows.origin());
        with_values!(self.rows, values => {
            let mut judge = Judge::new(values, self.rows.dim(), self.centres, indices, labels, gaps);
            #[cfg(target_arch = "x86_64")]
            if let Some(bytes) = &self.bytes {
                bytes.run(level, &mut judge);
            }
            if !judge.pending().is_empty() {
                match &self.float {
                    Some(float) => dispatch!(level, simd => float.run(simd, origin, &mut judge)),
                    None => dispatch!(level, simd => judge.measure_all(simd)),
                }
            }
        });
    }

    /// The nearest centre of each of `indices`.
    pub(crate) fn labels_of(&self, indices: &[u32]) -> Vec<u32> {
        let mut labels = vec![0; indices.len()];
        self.run(indices, &mut labels, &mut vec![0.0; indices.len()]);
        labels
    }

    /// The nearest centre of every row.
    pub(crate) fn labels(&self) -> Vec<usize> {
        let (len, dim) = (self.rows.len(), self.rows.dim());
        let k = self.centres.len() / dim;
        let block = blocks::rows_per_block(dim, k);
        let mut labels = vec![0; len];
        let pairs = blocks::ranges(len, block).zip(labels.chunks_mut(block));
        blocks::map(pairs, blocks::work(len, dim, k), |(range, labels)| {
            let indices: Vec<u32> = (range.start as u32..range.end as u32).collect();
            for (label, found) in labels.iter_mut().zip(self.labels_of(&indices)) {
                *label = found as usize;
            }
        });
        labels
    }
}
