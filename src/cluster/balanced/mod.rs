//! Clusters of equal or bounded size.

mod descent;
mod feasible;
mod moves;
mod search;
mod shortlists;
mod sizes;
mod swaps;
mod transport;

use std::ops::{Bound, RangeBounds};

use super::restarts::{Runs, shared_setters};
use super::{Clusterer, Clustering};
use crate::data::{Dataset, Float};
use crate::error::{Result, ensure_memory};
use crate::init::{Initializer, KMeansPlusPlus, start_centres};
use crate::lloyd::Stop;
use descent::{Partition, Problem};
use sizes::SizeBounds;

/// For each cluster on a row's list, the entry and its place in a queue; and a few labels.
const BYTES_PER_ROW: usize = 44 * shortlists::WIDTH + 32;

/// K-means whose clusters have equal sizes, or sizes within bounds (Bradley, Bennett and Demiriz,
/// "Constrained k-means clustering", 2000).
///
/// Each iteration finds the cheapest labels that keep to the sizes, as a minimum-cost flow in which
/// a row chooses among its six best clusters. Centres are then moved from where rows are scarce to
/// where they crowd, for as long as that lowers the inertia. Memory is O(n + k d), and a large
/// table is searched on a sample first.
///
/// A row whose nearest cluster is full goes to another, so [`labels`](Clustering::labels) differs
/// from [`predict`](Clustering::predict), which still gives the nearest centre.
///
/// Sizes count rows, as [`Clustering::sizes`] does. A weight makes a row pull harder on its centre
/// and cost more to misplace, but take no more room. Rows of weight zero take none.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let data = array![[0.0], [1.0], [2.0], [3.0], [4.0], [20.0]];
/// assert_eq!(Balanced::new().fit(&data, 2)?.sizes(), [3, 3]);
/// assert_eq!(Balanced::new().sizes(2..).fit(&data, 2)?.inertia(), 5.0 + 128.0);
/// assert!(Balanced::new().sizes(..=2).fit(&data, 2).is_err());
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Balanced<I = KMeansPlusPlus> {
    init: I,
    runs: Runs,
    /// `None` for equal sizes.
    sizes: Option<(Bound<usize>, Bound<usize>)>,
}

impl Balanced {
    /// Sizes that differ by at most 1. At most 2,000 iterations, counted over all moves, with a
    /// tolerance of 10⁻⁴.
    pub fn new() -> Self {
        Self {
            init: KMeansPlusPlus::new(),
            runs: Runs::once(Stop::new(2000, 1e-4)),
            sizes: None,
        }
    }
}

impl Default for Balanced {
    fn default() -> Self {
        Self::new()
    }
}

impl<I> Balanced<I> {
    shared_setters!(Balanced { sizes });

    /// Keeps the number of rows in each cluster within `range`, such as `50..=400`, `..=120` or
    /// `10..`. A fit fails with [`Error::UnmeetableSizes`](crate::Error::UnmeetableSizes) if k such
    /// clusters cannot hold the rows.
    #[must_use]
    pub fn sizes(self, range: impl RangeBounds<usize>) -> Self {
        let sizes = Some((range.start_bound().cloned(), range.end_bound().cloned()));
        Self { sizes, ..self }
    }
}

impl<F: Float, I: Initializer<F>> Clusterer<F> for Balanced<I> {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        let points = data.points();
        points.check_k(k)?;
        let sizes = match self.sizes {
            Some(bounds) => SizeBounds::checked(bounds, points.len(), k)?,
            None => SizeBounds::equal(points.len(), k),
        };
        ensure_memory::<[u8; BYTES_PER_ROW]>(points.len())?;
        let problem = Problem { points, sizes };
        let Partition { labels, fit, .. } = self.runs.best_of(
            |partition: &Partition| partition.fit.error(),
            |rng| {
                problem.solve(
                    start_centres(&self.init, data, k, rng)?,
                    self.runs.stop,
                    rng,
                )
            },
        )?;
        let labels = labels.into_iter().map(|label| label as usize).collect();
        Ok(Clustering::from_labels(data, labels)?.with_stop(fit.iterations, fit.reason))
    }
}
