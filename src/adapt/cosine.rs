//! Rows whose direction is all that matters.

use super::{cluster_through, search_through};
use crate::cluster::{Clusterer, Clustering};
use crate::data::{Dataset, Float, Transform};
use crate::error::Result;
use crate::estimate::{Estimate, KEstimator};

/// Runs a clusterer or an estimator by cosine similarity, as embeddings need: spherical k-means
/// (Dhillon and Modha, "Concept decompositions for large sparse text data using clustering", 2001).
///
/// Rows are scaled to unit length, and every built-in method keeps its centres there too, so the
/// nearest centre is the one of greatest cosine. A squared distance is 2(1 − cosine). The model
/// takes rows of any length. It costs one copy of the data.
///
/// Scaling any row changes nothing, but shifting the data does. Multiples of one row count as one
/// distinct row, and a row of zeros is an error unless its weight is zero.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let data = array![[1.0, 0.0], [90.0, 0.0], [0.0, 2.0], [0.0, 70.0]];
/// let model = Cosine::new(KMeans::new()).fit(&data, 2)?;
/// let east = model.predict(&array![[0.003, 0.001]])?[0];
/// assert_eq!(model.centroids().row(east), array![1.0, 0.0]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cosine<M> {
    method: M,
}

impl<M> Cosine<M> {
    /// Wraps a clusterer or an estimator, with its options already set.
    pub fn new(method: M) -> Self {
        Self { method }
    }
}

impl<F: Float, M: Clusterer<F>> Clusterer<F> for Cosine<M> {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        cluster_through(&Transform::Normalize, &self.method, data, k)
    }
}

impl<F: Float, M: KEstimator<F>> KEstimator<F> for Cosine<M> {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        search_through(&Transform::Normalize, &self.method, data)
    }
}
