//! Start centres from the caller.

use ndarray::Array2;

use super::Initializer;
use crate::data::{Dataset, Float, Rng, checked_centres};
use crate::error::Result;

/// Starts from centres that you supply, one a row.
///
/// They are in the units of your data, so scale or shift them along with it.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let data = array![[0.0], [1.0], [10.0], [11.0]];
/// let model = Lloyd::new().init(Given::new(array![[9.0], [2.0]])).fit(&data, 2)?;
/// assert_eq!(model.centroids(), array![[0.5], [10.5]]); // One column is put in ascending order.
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Given<F> {
    centres: Array2<F>,
}

impl<F: Float> Given<F> {
    /// A fit fails unless `centres` is finite and has k rows and the data's columns.
    pub fn new(centres: Array2<F>) -> Self {
        Self { centres }
    }
}

impl<F: Float> Initializer<F> for Given<F> {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, _: &mut Rng) -> Result<Array2<F>> {
        data.points().check_k(k)?;
        checked_centres(&self.centres, (k, data.ncols()))?;
        data.to_working_units(&self.centres)
    }

    fn is_fixed(&self) -> bool {
        true
    }
}
