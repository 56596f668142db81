//! Plain k-means.

use super::restarts::{Runs, shared_setters};
use super::{Clusterer, Clustering};
use crate::data::{Dataset, Float};
use crate::error::Result;
use crate::init::{Initializer, KMeansPlusPlus};
use crate::lloyd::Stop;

/// Lloyd's algorithm ("Least squares quantization in PCM", 1982): give each row to its nearest
/// centre, move each centre to the mean of its rows, and repeat.
///
/// It is exact: however the work is cut short, the labels are those of the naive algorithm. It ends
/// in the local optimum nearest its start, so prefer [`KMeans`](super::KMeans) unless you need
/// this very algorithm. A cluster that loses all its rows takes the row farthest from its centre.
///
/// An iteration takes at most O(n k d) time, and memory is O(n + k d) beside one search index.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let data = array![[0.0], [2.0], [3.0], [10.0]];
/// let model = Lloyd::new().init(Given::new(array![[0.0], [2.0]])).max_iter(1).fit(&data, 2)?;
/// assert_eq!(model.centroids(), array![[0.0], [5.0]]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Lloyd<I = KMeansPlusPlus> {
    init: I,
    runs: Runs,
}

impl Lloyd {
    /// At most 300 iterations, with a tolerance of 10⁻⁶.
    pub fn new() -> Self {
        Self {
            init: KMeansPlusPlus::new(),
            runs: Runs::once(Stop::new(300, 1e-6)),
        }
    }
}

impl Default for Lloyd {
    fn default() -> Self {
        Self::new()
    }
}

impl<I> Lloyd<I> {
    shared_setters!(Lloyd {});
}

impl<F: Float, I: Initializer<F>> Clusterer<F> for Lloyd<I> {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        self.runs
            .best_clustering(&self.init, data, k, |solver, start, _| {
                solver.run(start, self.runs.stop)
            })
    }
}
