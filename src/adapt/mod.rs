//! Wrappers that change what any clusterer or estimator sees.
//!
//! Each is a [`Clusterer`] around a clusterer and a [`KEstimator`] around an estimator. Set `seed`,
//! `k_range` and all other options on the inner method. Wrappers nest; the outermost acts first.

mod cosine;
mod observed;
mod standardized;

pub use cosine::Cosine;
pub use observed::Observed;
pub use standardized::Standardized;

use crate::cluster::{Clusterer, Clustering, checked_clustering};
use crate::data::{Dataset, Float, Transform};
use crate::error::Result;
use crate::estimate::{Estimate, KEstimator};

/// Clusters `data` as `transform` maps it. The model takes rows like those of `data`.
fn cluster_through<F: Float>(
    transform: &Transform,
    clusterer: &dyn Clusterer<F>,
    data: &Dataset<'_, F>,
    k: usize,
) -> Result<Clustering<F>> {
    let mapped = data.transformed(transform.clone())?;
    Ok(checked_clustering(clusterer, &mapped, k)?.preceded_by(transform))
}

/// Finds k for `data` as `transform` maps it. The model takes rows like those of `data`.
fn search_through<F: Float>(
    transform: &Transform,
    estimator: &dyn KEstimator<F>,
    data: &Dataset<'_, F>,
) -> Result<Estimate<F>> {
    let mapped = data.transformed(transform.clone())?;
    let found = estimator.search(&mapped)?;
    found.clustering().check_against(&mapped, found.k())?;
    Ok(found.preceded_by(transform))
}
