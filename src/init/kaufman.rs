//! Kaufman and Rousseeuw's greedy choice of representative rows.

use ndarray::{Array1, Array2, aview1};

use super::Initializer;
use super::coverage::{Coverage, distances_from};
use super::draw::stand_in;
use crate::data::{Dataset, Float, Points, Rng, narrowed};
use crate::error::Result;
use crate::kernel::blocks;
use crate::lloyd::{Solver, flat};

/// Starts with the row nearest the mean, then keeps adding the row that would bring the other rows
/// closest to a centre, in plain, unsquared distance. It favours dense regions and shuns outliers.
///
/// On m rows that takes up to O(k m² d) time and O(m) memory. Data with more than max(1000, 4 × k)
/// rows is therefore represented by a random sample of that size; nothing else is random.
///
/// It is the best of the four in Peña, Lozano and Larrañaga, "An empirical comparison of four
/// initialization methods for the k-means algorithm", 1999.
///
/// ```
/// use kfind::{Rng, ndarray::array, prelude::*};
///
/// let rows = array![[0.0], [1.0], [2.0], [20.0], [21.0], [22.0], [-45.0]];
/// let centres = Kaufman::new().initialize(&Dataset::new(&rows)?, 2, &mut Rng::new(0))?;
/// assert_eq!(centres, array![[2.0], [20.0]]);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kaufman;

impl Kaufman {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }
}

impl<F: Float> Initializer<F> for Kaufman {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        let points = data.points();
        points.check_k(k)?;
        let sample = stand_in(points, (4 * k).max(1000), k, rng);
        let points = sample.as_ref().unwrap_or(points);
        Ok(narrowed(&points.centres_at(&greedy_seeds(points, k)?)))
    }
}

/// Gains are brought up to date in batches, which begin at this size and double.
const BATCH: usize = 8;

fn greedy_seeds(points: &Points<'_>, k: usize) -> Result<Vec<usize>> {
    let mean = Solver::for_passes(points, 1).one_cluster()?.centres;
    let closeness = -Array1::from(distances_from(points, flat(&mean)));
    let mut coverage = Coverage::new(points);
    coverage.add(first_greatest(&closeness.to_vec()));

    let weights = Array1::from_shape_fn(points.len(), |row| points.weight(row));
    let lightest = weights.fold(f64::INFINITY, |least, &weight| least.min(weight));
    let mut gains = vec![f64::INFINITY; points.len()];
    let mut ranking = Vec::from_iter(0..points.len());
    for chosen in 2..=k {
        let reach = aview1(coverage.distances()).sqrt();
        // How much nearer to a seed the other rows come if `candidate` is one. A row heavier than
        // the lightest stands for several, and all but one of those count as others.
        let gain = |candidate: usize| -> Result<f64> {
            points.report_work(blocks::work(points.len(), points.dim(), 16))?;
            let mut savings = Array1::from(distances_from(points, &points.rows().row(candidate)));
            savings.zip_mut_with(&reach, |saving, reach| {
                *saving = (reach - saving.sqrt()).max(0.0)
            });
            let own = std::mem::take(&mut savings[candidate]) * (weights[candidate] - lightest);
            Ok(if reach[candidate] > 0.0 {
                own + savings.dot(&weights)
            } else {
                f64::NEG_INFINITY
            })
        };
        // A gain can only fall as seeds are added, so an old one is an upper bound, and only the
        // leading ones need to be brought up to date.
        ranking.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        let (mut best, mut stale) = (f64::NEG_INFINITY, &ranking[..]);
        while stale
            .first()
            .is_some_and(|&row| gains[row] >= tie_with(best))
        {
            let batch;
            (batch, stale) = stale.split_at(stale.len().min(BATCH.max(points.len() - stale.len())));
            let work = blocks::work(points.len(), points.dim(), 16).saturating_mul(batch.len());
            for (&row, gain) in batch
                .iter()
                .zip(blocks::map(batch.iter().copied(), work, gain))
            {
                gains[row] = gain?;
                best = best.max(gains[row]);
            }
        }
        coverage.add(first_greatest(&gains));
        points.report_seeding(chosen, k)?;
    }
    Ok(coverage.seeds().to_vec())
}

/// The index of the first value that ties with the greatest.
fn first_greatest(values: &[f64]) -> usize {
    let floor = tie_with(values.iter().copied().fold(f64::NEG_INFINITY, f64::max));
    values.iter().position(|&value| value >= floor).unwrap_or(0)
}

/// The least value that ties with `greatest`. Ties are common in one column. Rounding must not
/// break them, or the result would depend on the units of the data.
fn tie_with(greatest: f64) -> f64 {
    greatest * (1.0 - 1e-9 * greatest.signum())
}
