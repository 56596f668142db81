//! What the rows of each cluster add up to, measured from its centre.

use fearless_simd::{dispatch, prelude::*};

use super::blocks;
use super::distance::{exact, with_known_dim};
use super::element::Element;
use super::rows::{Rows, with_values};

/// From this many columns on, each row's squared distance is kept.
const LONG_ROW: usize = 32;

/// Sums from direct differences, over fixed blocks.
#[derive(Debug)]
pub(crate) struct ClusterSums {
    pub sizes: Vec<usize>,
    pub weights: Vec<f64>,
    /// Σ w‖x − c‖².
    pub inertias: Vec<f64>,
    /// Σ w(x − c), a row a cluster.
    offsets: Vec<f64>,
    /// Each row's ‖x − c‖² if rows are so long that this is better kept than measured again.
    pub squares: Option<Vec<f64>>,
}

impl ClusterSums {
    /// `labels` names one of row-major `centres` for each of `rows`.
    pub(crate) fn of(
        rows: &Rows<'_>,
        weights: Option<&[f64]>,
        labels: &[usize],
        centres: &[f64],
    ) -> Self {
        let (len, dim) = (rows.len(), rows.dim());
        let k = centres.len() / dim;
        // Each block has its own k × dim table, so it needs many more than k rows.
        let block = blocks::rows_per_block(dim, 1).max(16 * k).max(len / 32);
        let block = len.div_ceil(len.div_ceil(block).max(1)).max(1);
        let ranges = blocks::ranges(len, block);
        let parts = blocks::map(ranges, blocks::work(len, dim, 1), |range| {
            let mut sums = Self::zeros(k, dim);
            let weights = weights.map(|weights| &weights[range.clone()]);
            with_values!(rows, values => dispatch!(rows.level(), simd => {
                let (values, labels) = (&values[range.start * dim..], &labels[range]);
                with_known_dim!(dim, dim => sums.add_rows(simd, values, dim, weights, labels, centres))
            }));
            sums
        });
        let total = parts.into_iter().reduce(Self::plus);
        total.unwrap_or_else(|| Self::zeros(k, dim))
    }

    /// The weighted means, row-major, given the `centres` that were measured from. A cluster
    /// without rows keeps its centre.
    pub(crate) fn means(&self, centres: &[f64]) -> Vec<f64> {
        let dim = centres.len() / self.weights.len();
        let mut means = centres.to_vec();
        let sums = self.offsets.chunks_exact(dim).zip(&self.weights);
        for (mean, (offsets, weight)) in means.chunks_exact_mut(dim).zip(sums) {
            let weight = weight.max(f64::MIN_POSITIVE);
            (mean.iter_mut().zip(offsets)).for_each(|(mean, offset)| *mean += offset / weight);
        }
        means
    }

    fn zeros(k: usize, dim: usize) -> Self {
        Self {
            sizes: vec![0; k],
            weights: vec![0.0; k],
            inertias: vec![0.0; k],
            offsets: vec![0.0; k * dim],
            squares: (dim >= LONG_ROW).then(Vec::new),
        }
    }

    #[inline(always)]
    fn add_rows<S: Simd, F: Element>(
        &mut self,
        simd: S,
        values: &[F],
        dim: usize,
        weights: Option<&[f64]>,
        labels: &[usize],
        centres: &[f64],
    ) {
        for (at, (row, &label)) in values.chunks_exact(dim).zip(labels).enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[at]);
            let centre = &centres[label * dim..][..dim];
            self.sizes[label] += 1;
            self.weights[label] += weight;
            let square = exact(simd, row, centre);
            self.inertias[label] += weight * square;
            if dim >= LONG_ROW
                && let Some(squares) = &mut self.squares
            {
                squares.push(square);
            }
            let offsets = &mut self.offsets[label * dim..][..dim];
            for axis in 0..dim {
                offsets[axis] += weight * (row[axis].into() - centre[axis]);
            }
        }
    }

    fn plus(mut self, other: Self) -> Self {
        fn add<T: std::ops::AddAssign>(sums: &mut [T], terms: Vec<T>) {
            (sums.iter_mut().zip(terms)).for_each(|(sum, term)| *sum += term);
        }
        add(&mut self.sizes, other.sizes);
        add(&mut self.weights, other.weights);
        add(&mut self.inertias, other.inertias);
        add(&mut self.offsets, other.offsets);
        if let (Some(squares), Some(more)) = (&mut self.squares, other.squares) {
            squares.extend(more);
        }
        self
    }
}
