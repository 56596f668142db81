//! Ways to choose the centres that a clusterer starts from.

mod coverage;
mod draw;
mod forgy;
mod furthest_first;
mod given;
mod greedy_trials;
mod kaufman;
mod macqueen;
mod plus_plus;
mod pooled;
mod random_partition;

pub(crate) use coverage::distances_from;
pub(crate) use draw::{Urn, stand_in};
pub use forgy::Forgy;
pub use furthest_first::{FurthestFirst, SubsetFurthestFirst};
pub use given::Given;
pub use greedy_trials::{GreedyTrials, TrialCluster};
pub use kaufman::Kaufman;
pub use macqueen::MacQueen;
pub use plus_plus::KMeansPlusPlus;
pub use random_partition::RandomPartition;

use ndarray::Array2;

use crate::data::{Dataset, Float, Rng, checked_centres};
use crate::error::Result;

/// Chooses start centres.
///
/// ```
/// use kfind::ndarray::{Array2, array, s};
/// use kfind::{Rng, prelude::*};
///
/// struct FirstRows;
///
/// impl<F: Float> Initializer<F> for FirstRows {
///     fn initialize(&self, data: &Dataset<F>, k: usize, _: &mut Rng) -> kfind::Result<Array2<F>> {
///         Ok(data.view().slice(s![..k, ..]).to_owned())
///     }
/// }
///
/// let model = Lloyd::new().init(FirstRows).fit(&array![[0.0], [1.0], [9.0]], 2)?;
/// assert_eq!(model.labels(), [0, 0, 1]);
/// # Ok::<(), kfind::Error>(())
/// ```
pub trait Initializer<F: Float>: Send + Sync {
    /// Returns `k` centres, one a row, drawing any randomness from `rng`.
    ///
    /// Clusterers call this only with a `k` from 1 to the number of distinct rows, and check the
    /// shape and the values that come back. Centres may coincide or have no rows near them.
    ///
    /// # Errors
    /// The built-in initializers refuse any other `k`.
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>>;

    /// Whether the centres are the same whatever the rows, as [`Given`] ones are.
    ///
    /// From such a start, whole weights and repeated rows give the same fit at any size.
    fn is_fixed(&self) -> bool {
        false
    }
}

impl<F: Float, T: Initializer<F> + ?Sized> Initializer<F> for Box<T> {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        (**self).initialize(data, k, rng)
    }

    fn is_fixed(&self) -> bool {
        (**self).is_fixed()
    }
}

impl<F: Float, T: Initializer<F> + ?Sized> Initializer<F> for &T {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        (**self).initialize(data, k, rng)
    }

    fn is_fixed(&self) -> bool {
        (**self).is_fixed()
    }
}

/// Calls an initializer, with the checks before and after.
pub(crate) fn start_centres<F: Float>(
    init: &dyn Initializer<F>,
    data: &Dataset<'_, F>,
    k: usize,
    rng: &mut Rng,
) -> Result<Array2<f64>> {
    data.points().check_k(k)?;
    checked_centres(&init.initialize(data, k, rng)?, (k, data.ncols()))
}
