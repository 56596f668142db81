//! Clustering with a given k.

mod balanced;
mod clustering;
mod exact_1d;
mod genetic;
mod kmeans;
mod lloyd;
mod mini_batch;
mod refine;
mod restarts;
mod swap;

pub use crate::lloyd::StopReason;
pub use balanced::Balanced;
pub use clustering::{Assignment, ClusterProfile, Clustering, ColumnProfile, Profile, Tally};
pub use exact_1d::*;
pub use genetic::*;
pub use kmeans::KMeans;
pub use lloyd::Lloyd;
pub use mini_batch::MiniBatch;

use ndarray::{ArrayRef1, ArrayRef2};

use crate::data::{Dataset, Float};
use crate::error::{Error, Result};

/// Divides data into k clusters.
///
/// Users call [`fit`](Self::fit). A plug-in implements [`cluster`](Self::cluster).
///
/// ```
/// use kfind::{Rng, ndarray::array, prelude::*};
///
/// /// Takes the start centres as they are.
/// struct SeedsOnly;
///
/// impl<F: Float> Clusterer<F> for SeedsOnly {
///     fn cluster(&self, data: &Dataset<F>, k: usize) -> kfind::Result<Clustering<F>> {
///         let centres = KMeansPlusPlus::new().initialize(data, k, &mut Rng::new(0))?;
///         Clustering::new(data, centres)
///     }
/// }
///
/// assert_eq!(SeedsOnly.fit(&array![[0.0], [1.0], [100.0]], 2)?.inertia(), 1.0);
/// # Ok::<(), kfind::Error>(())
/// ```
pub trait Clusterer<F: Float>: Send + Sync {
    /// Clusters the rows of `data`, in its units.
    ///
    /// `fit` and the estimators call this only with a `k` from 1 to the number of distinct rows,
    /// and check that the result has that k and fits the data.
    ///
    /// # Errors
    /// The built-in clusterers refuse any other `k`, and options outside their range.
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>>;

    /// Clusters `data`, which has one row a point and any strides.
    ///
    /// # Errors
    /// If the data is empty or not finite, `k` is 0 or above the number of distinct rows, or an
    /// option is outside its range.
    fn fit(&self, data: &ArrayRef2<F>, k: usize) -> Result<Clustering<F>> {
        let dataset = Dataset::new(data)?;
        checked_clustering(self, &dataset, k)?.restore(&dataset, data)
    }

    /// As [`fit`](Self::fit), with each row counting as many times as its weight. A row of weight
    /// zero gets a label and influences nothing.
    ///
    /// # Errors
    /// Also if the weights are not one a row, finite, non-negative and not all zero.
    fn fit_weighted(
        &self,
        data: &ArrayRef2<F>,
        weights: &ArrayRef1<F>,
        k: usize,
    ) -> Result<Clustering<F>> {
        let dataset = Dataset::weighted(data, weights)?;
        checked_clustering(self, &dataset, k)?.restore(&dataset, data)
    }
}

impl<F: Float, T: Clusterer<F> + ?Sized> Clusterer<F> for Box<T> {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        (**self).cluster(data, k)
    }
}

impl<F: Float, T: Clusterer<F> + ?Sized> Clusterer<F> for &T {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        (**self).cluster(data, k)
    }
}

/// Calls a clusterer, with the checks before and after.
pub(crate) fn checked_clustering<F: Float>(
    clusterer: &(impl Clusterer<F> + ?Sized),
    data: &Dataset<'_, F>,
    k: usize,
) -> Result<Clustering<F>> {
    data.points().check_k(k)?;
    let clustering = clusterer.cluster(data, k)?;
    clustering.check_against(data, k)?;
    Ok(clustering)
}

/// As [`checked_clustering`], for an estimator, which goes on to measure in the units of `data`.
pub(crate) fn clustering_in_units<F: Float>(
    clusterer: &(impl Clusterer<F> + ?Sized),
    data: &Dataset<'_, F>,
    k: usize,
) -> Result<Clustering<F>> {
    let clustering = checked_clustering(clusterer, data, k)?;
    if clustering.keeps_units() {
        return Ok(clustering);
    }
    Err(Error::contract_violation(
        "the clusterer measures in other units than its estimator; \
                 put Standardized or Cosine around the estimator instead",
    ))
}
