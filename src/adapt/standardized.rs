//! Columns in different units.

use super::{cluster_through, search_through};
use crate::cluster::{Clusterer, Clustering};
use crate::data::columns::Columns;
use crate::data::{Dataset, Float, Transform};
use crate::error::Result;
use crate::estimate::{Estimate, KEstimator};

/// Runs a clusterer or an estimator on standard scores, so that no column's unit matters.
///
/// Each column is divided by its weighted standard deviation, and a constant one is ignored. The
/// model remembers the scales: its centres, the rows that it takes and any
/// [`Given`](crate::init::Given) centres are in your units, while its inertia, distances and scores
/// are in standard deviations. It costs one copy of the data.
///
/// A typo cannot squash its column. A cell is wild if it lies beyond the middle 90% of the column by
/// over four times the width of that, not counting cells equal to the median. If leaving the wild
/// cells out more than halves the variance, the mean and the deviation are taken without them. Their
/// rows are still clustered, and lie far out.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// // Age and income.
/// let people = array![[20.0, 30e3], [22.0, 50e3], [24.0, 40e3], [60.0, 31e3], [62.0, 51e3], [64.0, 41e3]];
/// let model = Standardized::new(KMeans::new().restarts(5)).fit(&people, 2)?;
/// let young = model.predict(&array![[25.0, 51e3]])?[0];
/// assert_eq!(model.centroids().row(young).mapv(f64::round), array![22.0, 40e3]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standardized<M> {
    method: M,
}

impl<M> Standardized<M> {
    /// Wraps a clusterer or an estimator, with its options already set.
    pub fn new(method: M) -> Self {
        Self { method }
    }
}

impl<F: Float, M: Clusterer<F>> Clusterer<F> for Standardized<M> {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        cluster_through(&standard_scores(data), &self.method, data, k)
    }
}

impl<F: Float, M: KEstimator<F>> KEstimator<F> for Standardized<M> {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        search_through(&standard_scores(data), &self.method, data)
    }
}

fn standard_scores<F: Float>(data: &Dataset<'_, F>) -> Transform {
    Transform::Standardize(Columns::without_wild_cells::<F>(data.points()))
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use ndarray::{Array1, Array2, Axis};
    use rand_distr::{Distribution, StandardNormal};

    use super::*;
    use crate::Rng;
    use crate::cluster::KMeans;

    fn normal(rng: &mut Rng) -> f64 {
        StandardNormal.sample(rng)
    }

    /// 1,000 rows of one column, each drawn for its number.
    fn column(draw: impl Fn(usize, &mut Rng) -> f64) -> Array2<f64> {
        let mut rng = Rng::new(1);
        Array2::from_shape_fn((1000, 1), |(row, _)| draw(row, &mut rng))
    }

    /// The standard scores of 0 and 1, which fix the mean and the scale.
    fn scores(data: &Array2<f64>, weights: Option<&Array1<f64>>) -> [f64; 2] {
        let method = Standardized::new(KMeans::new());
        let model = match weights {
            Some(weights) => method.fit_weighted(data, weights, 1),
            None => method.fit(data, 1),
        };
        let probes = ndarray::array![[0.0], [1.0]];
        let scores = model.unwrap().transform(&probes).unwrap();
        [scores[[0, 0]], scores[[1, 0]]]
    }

    fn assert_scaled_by(data: &Array2<f64>, cells: &Array2<f64>) {
        let (mean, deviation) = (cells.mean().unwrap(), cells.std(0.0));
        let expected = [0.0, 1.0].map(|value| (value - mean) / deviation);
        assert_relative_eq!(scores(data, None)[..], expected[..], max_relative = 1e-9);
    }

    #[test]
    fn wild_cells_set_neither_mean_nor_scale() {
        let measured = column(|_, rng| 44.0 + 5.0 * normal(rng));
        let flags = column(|row, _| f64::from(row % 3 == 0));
        for (clean, wild) in [
            (&measured, vec![440.0]),
            (&measured, vec![-9999.0, 1e30]),
            (
                &measured,
                (0..40).map(|i| 400.0 * 1.2_f64.powi(i)).collect(),
            ),
            (&flags, vec![99.0]),
        ] {
            let cells = clean.iter().copied().chain(wild);
            assert_scaled_by(&Array1::from_iter(cells).insert_axis(Axis(1)), clean);
        }
    }

    #[test]
    fn the_wildest_cell_overflows_nothing() {
        let data = column(|row, rng| if row == 0 { 1e300 } else { normal(rng) });
        let model = Standardized::new(KMeans::new()).fit(&data, 1).unwrap();
        assert_relative_eq!(model.centroids()[[0, 0]], 1e297, max_relative = 1e-9);
    }

    #[test]
    fn skewed_rare_and_sparse_columns_keep_their_own_deviation() {
        for data in [
            column(|_, rng| normal(rng).exp()),
            column(|_, rng| -rng.uniform().ln()),
            column(|row, _| f64::from(row < 10)),
            column(|row, _| if row == 0 { 1e6 } else { 7.0 }),
            column(|row, rng| f64::from(row < 55) * -rng.uniform().ln()),
            column(|row, rng| 1e3 * f64::from(row < 80) + normal(rng)),
        ] {
            assert_scaled_by(&data, &data);
        }
    }

    #[test]
    fn a_cell_is_wild_by_its_weight_as_by_its_repeats() {
        let data = column(|row, rng| if row == 0 { 1e3 } else { normal(rng) });
        for (repeats, is_wild) in [(20, true), (200, false)] {
            let count = |row: usize| if row == 0 { repeats } else { row % 3 };
            let weights = Array1::from_shape_fn(data.nrows(), |row| count(row) as f64);
            let rows = (0..data.nrows()).flat_map(|row| vec![row; count(row)]);
            let repeated = scores(&data.select(Axis(0), &Vec::from_iter(rows)), None);
            let weighted = scores(&data, Some(&weights));
            assert_relative_eq!(weighted[..], repeated[..], max_relative = 1e-9);
            assert_eq!(weighted[1] - weighted[0] > 0.5, is_wild);
        }
    }
}
