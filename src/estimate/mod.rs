//! Finding the number of clusters.

mod by_index;
pub(crate) mod counts;
mod gap;
mod gmeans;
mod group;
mod penalized;
pub(crate) mod pilot;
pub(crate) mod range;
mod result;
mod sd;
mod splitting;
pub(crate) mod sweep;

pub use by_index::*;
pub use gap::*;
pub use gmeans::*;
pub use penalized::*;
pub use result::*;
pub use sd::*;

use ndarray::{ArrayRef1, ArrayRef2};

use crate::data::{Dataset, Float};
use crate::error::Result;

/// Finds how many clusters data has, and clusters it.
///
/// Users call [`estimate`](Self::estimate). A plug-in implements [`search`](Self::search).
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// /// The least k that leaves under a hundredth of the scatter.
/// struct NinetyNine;
///
/// impl<F: Float> KEstimator<F> for NinetyNine {
///     fn search(&self, data: &Dataset<F>) -> kfind::Result<Estimate<F>> {
///         let mut model = KMeans::new().cluster(data, 1)?;
///         let scatter = model.inertia();
///         let mut curve = vec![CurvePoint::new(1, scatter, 1.0)];
///         while model.inertia() > 0.01 * scatter {
///             model = KMeans::new().cluster(data, model.k() + 1)?;
///             curve.push(CurvePoint::new(model.k(), model.inertia(), model.inertia() / scatter));
///         }
///         let candidates = vec![model.k()];
///         Estimate::new(model, candidates, curve, Limit::NotHit)
///     }
/// }
///
/// assert_eq!(NinetyNine.estimate(&array![[0.0], [1.0], [50.0], [51.0]])?.k(), 2);
/// # Ok::<(), kfind::Error>(())
/// ```
pub trait KEstimator<F: Float>: Send + Sync {
    /// Finds k for the rows of `data`, and clusters them in its units.
    ///
    /// # Errors
    /// The built-in estimators refuse options outside their range.
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>>;

    /// Finds k for `data`, which has one row a point and any strides.
    ///
    /// # Errors
    /// If the data is empty or not finite, or an option is outside its range.
    fn estimate(&self, data: &ArrayRef2<F>) -> Result<Estimate<F>> {
        let dataset = Dataset::new(data)?;
        self.search(&dataset)?.restore(&dataset, data)
    }

    /// As [`estimate`](Self::estimate), with a weight for each row. A row of weight zero gets a
    /// label and influences nothing.
    ///
    /// # Errors
    /// Also if the weights are not one a row, finite, non-negative and not all zero.
    fn estimate_weighted(
        &self,
        data: &ArrayRef2<F>,
        weights: &ArrayRef1<F>,
    ) -> Result<Estimate<F>> {
        let dataset = Dataset::weighted(data, weights)?;
        self.search(&dataset)?.restore(&dataset, data)
    }
}

impl<F: Float, T: KEstimator<F> + ?Sized> KEstimator<F> for Box<T> {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        (**self).search(data)
    }
}

impl<F: Float, T: KEstimator<F> + ?Sized> KEstimator<F> for &T {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        (**self).search(data)
    }
}
