//! Centres as far apart as possible, among all rows or a random subset.

use ndarray::Array2;

use super::Initializer;
use super::coverage::Coverage;
use super::draw::{Urn, distinct_rows};
use crate::data::{Dataset, Float, Points, Rng, narrowed};
use crate::error::{Result, require};
use crate::kernel::blocks;

/// Starts with a random row, then keeps adding the row furthest from the centres so far (Gonzalez,
/// "Clustering to minimize the maximum intercluster distance", 1985).
///
/// It reaches every well-separated cluster, however small, and so also every outlier. With weights,
/// "furthest" means the greatest weight × squared distance, so that a negligible row draws no
/// centre. It takes O(n k d) time.
///
/// ```
/// use kfind::{Rng, ndarray::array, prelude::*};
///
/// let rows = array![[0.0], [1.0], [2.0], [99.0]];
/// let centres = FurthestFirst::new().initialize(&Dataset::new(&rows)?, 2, &mut Rng::new(0))?;
/// assert!(centres.iter().any(|&centre| centre == 99.0));
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FurthestFirst;

impl FurthestFirst {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }
}

impl<F: Float> Initializer<F> for FurthestFirst {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        let points = data.points();
        points.check_k(k)?;
        Ok(narrowed(&traverse(points, k, rng)?))
    }
}

/// [`FurthestFirst`] on ⌈c k ln k⌉ random rows, among which outliers are unlikely (Turnbull and
/// Elkan, "Fast recognition of musical genres using RBF networks", 2005).
///
/// The subset misses one of k equal clusters with a chance of at most k^(1 − c). It takes
/// O(c k² d ln k) time, after O(n) for weights.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let data = Blobs::balls(5, 2).spacing(10.0).generate()?.points;
/// let model = Lloyd::new().init(SubsetFurthestFirst::new().factor(5.0)).fit(&data, 5)?;
/// assert!(model.inertia() < 600.0);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SubsetFurthestFirst {
    factor: f64,
}

impl SubsetFurthestFirst {
    /// With c = 2.
    pub fn new() -> Self {
        Self { factor: 2.0 }
    }

    /// Sets c, which must be positive. The subset never has fewer than k rows.
    #[must_use]
    pub fn factor(self, factor: f64) -> Self {
        Self { factor }
    }
}

impl Default for SubsetFurthestFirst {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Float> Initializer<F> for SubsetFurthestFirst {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        require(
            self.factor > 0.0 && self.factor.is_finite(),
            "factor",
            self.factor,
            "positive and finite",
        )?;
        let points = data.points();
        points.check_k(k)?;
        let size = (self.factor * (k as f64 * (k as f64).ln())).ceil() as usize;
        let subset = points.select(&distinct_rows(points, size.clamp(k, points.len()), rng));
        Ok(narrowed(&traverse(&subset, k, rng)?))
    }
}

fn traverse(points: &Points<'_>, k: usize, rng: &mut Rng) -> Result<Array2<f64>> {
    blocks::in_pool(blocks::work(points.len(), points.dim(), 1), || {
        let mut coverage = Coverage::new(points);
        let mut next = Urn::of_rows(points).draw(rng);
        for chosen in 1..=k {
            next = coverage.add(next);
            points.report_seeding(chosen, k)?;
        }
        Ok(points.centres_at(coverage.seeds()))
    })
}
