//! Seeded rows whose groups are known, and the check that they are found.

use kfind::Rng;
use kfind::metrics::adjusted_rand;
use kfind::ndarray::Array2;
use kfind::prelude::*;
use rand_distr::{Distribution, StandardNormal};

pub fn normal(rng: &mut Rng) -> f64 {
    StandardNormal.sample(rng)
}

pub fn normals(rows: usize, columns: usize, rng: &mut Rng) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, columns), || normal(rng))
}

/// Rows, and the true group of each, numbered from 0.
pub struct Groups {
    pub rows: Array2<f64>,
    pub truth: Vec<usize>,
}

impl Groups {
    /// Groups of the given sizes, one after another. `draw` makes a row of the group it is given.
    pub fn draw<R: IntoIterator<Item = f64>>(
        sizes: &[usize],
        draw: impl FnMut(usize) -> R,
    ) -> Self {
        let truth = (0..sizes.len()).flat_map(|group| vec![group; sizes[group]]);
        let truth: Vec<usize> = truth.collect();
        let cells: Vec<f64> = truth.iter().copied().flat_map(draw).collect();
        let shape = (truth.len(), cells.len() / truth.len());
        let rows = Array2::from_shape_vec(shape, cells).unwrap();
        Self { rows, truth }
    }

    /// `size` rows about each of `centres`, with that `deviation` in every column.
    pub fn about(centres: &Array2<f64>, size: usize, deviation: f64, rng: &mut Rng) -> Self {
        Self::draw(&vec![size; centres.nrows()], |group| {
            centres
                .row(group)
                .mapv(|centre| centre + deviation * normal(rng))
        })
    }

    /// Adds copies of the given rows.
    pub fn with_copies(self, copied: impl IntoIterator<Item = usize>) -> Self {
        let picks: Vec<usize> = (0..self.truth.len()).chain(copied).collect();
        Self {
            rows: self.rows.select(kfind::ndarray::Axis(0), &picks),
            truth: picks.iter().map(|&row| self.truth[row]).collect(),
        }
    }

    pub fn k(&self) -> usize {
        self.truth.iter().max().unwrap() + 1
    }

    /// The default finds these groups.
    #[track_caller]
    pub fn assert_found(&self) -> Estimate<f64> {
        self.assert_found_by(&PenalizedK::new())
    }

    #[track_caller]
    pub fn assert_found_by(&self, estimator: &impl KEstimator<f64>) -> Estimate<f64> {
        let found = estimator.estimate(&self.rows).unwrap();
        assert_eq!(found.k(), self.k(), "{found}");
        self.assert_labelled(found.clustering().labels());
        found
    }

    /// `labels` are the true ones but for their numbering, and for a stray row in some hundreds.
    #[track_caller]
    pub fn assert_labelled(&self, labels: &[usize]) {
        let rand = adjusted_rand(&self.truth, labels).unwrap();
        assert!(rand >= 0.99, "the adjusted Rand index is {rand}");
    }
}
