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
        let transform = Transform::Standardize(Columns::of(data.points()));
        cluster_through(&transform, &self.method, data, k)
    }
}

impl<F: Float, M: KEstimator<F>> KEstimator<F> for Standardized<M> {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        let transform = Transform::Standardize(Columns::of(data.points()));
        search_through(&transform, &self.method, data)
    }
}
