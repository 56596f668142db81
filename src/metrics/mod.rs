//! Scores for clusterings.
//!
//! [`silhouette`], [`calinski_harabasz`] and [`davies_bouldin`] judge labels by the data alone, and
//! each is also a [`ValidityIndex`], which takes weights and can choose k. [`adjusted_rand`] and
//! [`centroid_index`] compare two clusterings.

mod agreement;
mod dispersion;
mod partition;
mod silhouette;

pub use agreement::*;
pub use dispersion::{CalinskiHarabasz, DaviesBouldin, calinski_harabasz, davies_bouldin};
pub use silhouette::{Silhouette, sampled_silhouette, silhouette};

use crate::data::{Dataset, Float};
use crate::error::Result;

/// Judges a labelling by the data alone. [`ByIndex`](crate::estimate::ByIndex) chooses k by one.
///
/// For the built-in indexes, labels may be any numbers and a whole weight equals repeated rows. A
/// row that weighs less than 1 still counts as one observation.
///
/// ```
/// use kfind::metrics::{CalinskiHarabasz, ValidityIndex, calinski_harabasz};
/// use kfind::{Dataset, ndarray::array};
///
/// let (values, counts) = (array![[0.0], [2.0], [9.0]], array![1.0, 1.0, 2.0]);
/// let weighted = CalinskiHarabasz.score(&Dataset::weighted(&values, &counts)?, &[0, 0, 1])?;
/// assert_eq!(weighted, calinski_harabasz(&array![[0.0], [2.0], [9.0], [9.0]], &[0, 0, 1, 1])?);
/// # Ok::<(), kfind::Error>(())
/// ```
pub trait ValidityIndex<F: Float>: Send + Sync {
    /// The index of `labels`, which are one for each row of `data`. The built-in indexes also take
    /// them with the rows of weight zero included.
    ///
    /// # Errors
    /// The built-in indexes need at least two clusters, and more observations than clusters.
    fn score(&self, data: &Dataset<'_, F>, labels: &[usize]) -> Result<f64>;

    /// Whether a higher score is a better one.
    fn is_higher_better(&self) -> bool;

    /// What reports and pictures call the score.
    fn name(&self) -> &str;
}

impl<F: Float, T: ValidityIndex<F> + ?Sized> ValidityIndex<F> for Box<T> {
    fn score(&self, data: &Dataset<'_, F>, labels: &[usize]) -> Result<f64> {
        (**self).score(data, labels)
    }

    fn is_higher_better(&self) -> bool {
        (**self).is_higher_better()
    }

    fn name(&self) -> &str {
        (**self).name()
    }
}
