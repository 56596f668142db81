//! Counting clusters by standard deviations, after the essay "k-Means Clustering & Finding k".

mod join;
mod published;
mod search;
mod split;
mod tolerance;
mod walk;

use super::range::{KRange, range_and_seed_setters};
use super::{Estimate, KEstimator};
use crate::data::{DEFAULT_SEED, Dataset, Float};
use crate::error::Result;
use search::Options;
use split::Splitter;
use walk::Walker;

/// Unless more clusters are expected, the recursion cuts no piece of less than one row in this
/// many, which bounds the pieces to join.
const FINEST_CUT: usize = 1024;

/// Likewise a walk begins with at least one row in this many, which bounds the number of walks.
const FINEST_WALK: usize = 512;

/// Walks through the rows, and counts a new cluster where they leave the last one's spread.
///
/// The walk is from the essay "k-Means Clustering & Finding k", which reports that it fails.
/// [`new`](Self::new) improves on it, and suits compact clusters about 6 standard deviations apart.
///
/// It takes O(n d) time for each walk, and a cluster takes a few walks. Large data is searched on a
/// sample, and the answer then fitted to every row. A first count by
/// [`PenalizedK`](super::PenalizedK) sizes the sample: 40 rows a cluster, and at least 10,000. If that
/// count is outside the range, [`hit_limit`](Estimate::hit_limit) is set. The score of a
/// [`CurvePoint`](super::CurvePoint) is how far apart the closest two pieces are, over how far they
/// need to be; as published, it is the count itself.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(7, 3).size(80).spacing(7.0).generate()?.points;
/// assert_eq!(SdIterative::new().estimate(&data)?.k(), 7);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SdIterative(Options);

/// Splits the rows for as long as that lowers their standard deviation.
///
/// The recursion is from the essay "k-Means Clustering & Finding k", which reports that it fails.
/// [`new`](Self::new) improves on it, and suits compact clusters about 6 standard deviations apart.
///
/// It takes O(n log n (d² + log n)) time. Its sample and its curve are those of [`SdIterative`].
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(3, 1).generate()?.points;
/// assert_eq!(SdRecursive::new().estimate(&data)?.k(), 3);
/// assert!(SdRecursive::as_published().estimate(&data)?.k() >= 8);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SdRecursive(Options);

fn defaults() -> Options {
    Options {
        is_published: false,
        min_size: 10,
        tolerance: 0.0,
        range: KRange::default(),
        seed: DEFAULT_SEED,
    }
}

impl SdIterative {
    /// Each walk goes outwards from a dense spot, which works in any dimension. Rows in the tail
    /// of an earlier walk begin no new one, so there is no cascade. Last, neighbours are joined
    /// unless parting them lowers the standard deviation more than it could in a flat sample of
    /// their size.
    pub fn new() -> Self {
        Self(defaults())
    }

    /// The essay's walk up the sorted values, which begins a new sample at each value more than
    /// three standard deviations from the current one's mean. The essay gives no code for it, so
    /// this follows its prose. It refuses more than one column.
    pub fn as_published() -> Self {
        Self(Options {
            is_published: true,
            min_size: 50,
            ..defaults()
        })
    }

    range_and_seed_setters!("1,000", 0);

    /// The fewest rows that count as a cluster, and that give a walk its first mean and spread. The
    /// default is 10, or 50 as published.
    #[must_use]
    pub fn min_size(self, min_size: usize) -> Self {
        Self(Options { min_size, ..self.0 })
    }
}

impl SdRecursive {
    /// Each cut is across the principal axis, where it lowers the standard deviation most. The
    /// tolerance is learned: it is the fall that a flat sample of the same size could show. A cut
    /// also stands if one below it does, and pieces that are not clearly apart are then joined.
    pub fn new() -> Self {
        Self(defaults())
    }

    /// The essay's recursion, which halves the sorted values and follows one half only. It returns
    /// about log₂ n whatever the data, and refuses more than one column.
    pub fn as_published() -> Self {
        Self(Options {
            is_published: true,
            tolerance: 0.001,
            ..defaults()
        })
    }

    range_and_seed_setters!("1,000", 0);

    /// The fewest rows that count as a cluster. The default is 10. As published, it has no effect.
    #[must_use]
    pub fn min_size(self, min_size: usize) -> Self {
        Self(Options { min_size, ..self.0 })
    }

    /// A cut must lower the standard deviation by more than this. The default is 0, which leaves it
    /// to the learned tolerance, or 0.001 as published.
    ///
    /// This is the essay's tolerance. Unlike a clusterer's it is not a fraction but a length in the
    /// data's units, so with any but 0, k depends on the units.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self(Options {
            tolerance,
            ..self.0
        })
    }
}

impl Default for SdIterative {
    fn default() -> Self {
        Self::new()
    }
}

impl Default for SdRecursive {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Float> KEstimator<F> for SdIterative {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        let Self(options) = self;
        options.check()?;
        if options.is_published {
            return options.published(data, |line, most| {
                published::iterative(line, options.min_size, most)
            });
        }
        options.improved(data, |points, pieces, rng| {
            Walker {
                points,
                first_rows: options.min_size.max(points.len() / pieces.max(FINEST_WALK)),
            }
            .pieces(rng)
        })
    }
}

impl<F: Float> KEstimator<F> for SdRecursive {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        let Self(options) = self;
        options.check()?;
        let tolerance = options.tolerance(data);
        if options.is_published {
            return options.published(data, |line, _| published::recursive(line, tolerance.extra));
        }
        options.improved(data, |points, pieces, rng| {
            let splitter = Splitter {
                points,
                tolerance,
                min_rows: options
                    .min_size
                    .saturating_mul(2)
                    .max(points.len() / pieces.max(FINEST_CUT)),
            };
            splitter.pieces(&Vec::from_iter(0..points.len()), 0, rng)
        })
    }
}
