//! Random rows as centres.

use ndarray::Array2;

use super::Initializer;
use super::draw::distinct_rows;
use crate::data::{Dataset, Float, Rng, narrowed};
use crate::error::Result;

/// Starts from k distinct rows, drawn in proportion to their weight.
///
/// The name follows Peña, Lozano and Larrañaga, "An empirical comparison of four initialization
/// methods for the k-means algorithm", 1999. It takes O(k d) time, after O(n) for weights.
///
/// ```
/// use kfind::{Rng, ndarray::array, prelude::*};
///
/// let rows = array![[1.0], [1.0], [1.0], [5.0]];
/// let centres = Forgy::new().initialize(&Dataset::new(&rows)?, 2, &mut Rng::new(0))?;
/// assert_eq!(centres.sum(), 6.0);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Forgy;

impl Forgy {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }
}

impl<F: Float> Initializer<F> for Forgy {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        let points = data.points();
        points.check_k(k)?;
        Ok(narrowed(&points.centres_at(&distinct_rows(points, k, rng))))
    }
}
