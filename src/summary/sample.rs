//! The rows that a summary holds.

use ndarray::ArrayView2;

use crate::data::{Float, Points, equal_rows};
use crate::error::{Result, ensure_memory};
use crate::kernel::{Rows, pages};

/// No sum of weights up to this overflows, however many rows there are.
pub(super) const MAX_WEIGHT: f64 = 1e290;

/// Finite rows, each with a weight above zero and at most [`MAX_WEIGHT`].
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sample<F> {
    pub dim: usize,
    /// Row-major.
    pub values: Vec<F>,
    pub weights: Vec<f64>,
}

impl<F: Float> Sample<F> {
    pub(super) fn new(dim: usize) -> Self {
        Self {
            dim,
            values: Vec::new(),
            weights: Vec::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.weights.len()
    }

    pub(super) fn view(&self) -> ArrayView2<'_, F> {
        ArrayView2::from_shape((self.len(), self.dim), &self.values)
            .expect("there is a row for each weight")
    }

    /// Adds the rows of `source` that `picks` name, each with the weight beside it. Storage doubles
    /// as it is needed, but not beyond `most` rows.
    pub(super) fn extend(
        &mut self,
        source: &[F],
        picks: &[(usize, f64)],
        most: usize,
    ) -> Result<()> {
        let needed = self.len() + picks.len();
        if needed > self.weights.capacity() {
            // The 2 saves a last step of one row, which would copy all the others.
            let more = (2 * self.len() + 2).min(most).max(needed) - self.len();
            ensure_memory::<F>(more.saturating_mul(self.dim + 2))?;
            pages::reserve(&mut self.values, more * self.dim);
            self.weights.reserve_exact(more);
        }
        for &(row, weight) in picks {
            self.values
                .extend_from_slice(&source[row * self.dim..][..self.dim]);
            self.weights.push(weight.min(MAX_WEIGHT));
        }
        Ok(())
    }

    /// Keeps the rows that `picks` name, in rising order, each with the weight beside it.
    pub(super) fn keep(&mut self, picks: impl IntoIterator<Item = (usize, f64)>) {
        self.weights.clear();
        for (row, weight) in picks {
            let (from, to) = (row * self.dim, self.len() * self.dim);
            self.values.copy_within(from..from + self.dim, to);
            self.weights.push(weight.min(MAX_WEIGHT));
        }
        self.values.truncate(self.len() * self.dim);
    }

    /// Leaves one of each set of equal rows, with the weight of them all.
    pub(super) fn merge_equal_rows(&mut self) {
        let rows = Rows::new(&self.values[..], self.dim);
        let (firsts, weights) = equal_rows(&Points::new(rows, Some((&self.weights).into())));
        self.keep(firsts.into_iter().map(|row| row as usize).zip(weights));
    }
}
