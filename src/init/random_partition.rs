//! The means of a random partition as centres.

use ndarray::Array2;

use super::Initializer;
use super::draw::distinct_rows;
use crate::data::{Dataset, Float, Rng, narrowed};
use crate::error::Result;

/// Puts each row in a random cluster, and starts from the weighted means.
///
/// Every centre therefore begins near the middle of the data. One random row goes to each cluster
/// first, so that none is empty. It takes O(n d) time.
///
/// This is "Random" in Peña, Lozano and Larrañaga, "An empirical comparison of four initialization
/// methods for the k-means algorithm", 1999.
///
/// ```
/// use kfind::{Rng, ndarray::Array, prelude::*};
///
/// let rows = Array::from_shape_fn((1000, 1), |(row, _)| row as f64);
/// let centres = RandomPartition::new().initialize(&Dataset::new(&rows)?, 3, &mut Rng::new(0))?;
/// assert!(centres.iter().all(|centre| (400.0..600.0).contains(centre)));
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RandomPartition;

impl RandomPartition {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }
}

impl<F: Float> Initializer<F> for RandomPartition {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        let points = data.points();
        points.check_k(k)?;
        let founders = distinct_rows(points, k, rng);
        let mut labels: Vec<usize> = (0..points.len()).map(|_| rng.index(k)).collect();
        for (cluster, &row) in founders.iter().enumerate() {
            labels[row] = cluster;
        }

        let mut sums = Array2::<f64>::zeros((k, points.dim()));
        let mut weights = Array2::<f64>::zeros((k, 1));
        for (row, (values, cluster)) in data.view().rows().into_iter().zip(labels).enumerate() {
            let weight = points.weight(row);
            weights[[cluster, 0]] += weight;
            sums.row_mut(cluster)
                .zip_mut_with(&values, |sum, &value| *sum += weight * value.into());
        }
        Ok(narrowed(&(sums / weights)))
    }
}
