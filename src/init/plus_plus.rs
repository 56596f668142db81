//! Greedy k-means++.

use ndarray::Array2;

use super::Initializer;
use super::pooled::pooled_seeds;
use crate::data::{Dataset, Float, Points, Rng, narrowed};
use crate::error::{Result, ensure_memory};
use crate::kernel::{Potential, Sketch, blocks};
use crate::lloyd::{Solver, Stop};

/// Greedy k-means++, the default initializer.
///
/// Each centre is the best of 2 + ln k rows, drawn in proportion to their weight times their
/// squared distance from the centres so far (Arthur and Vassilvitskii, "k-means++: the advantages
/// of careful seeding", 2007).
///
/// That takes O(n k d ln k) time, which on large data would exceed all the iterations after it.
/// There it runs on a weighted sample, of at least 4,096 rows and 16 a centre, drawn so that small
/// groups far from the rest are in it. From 128 centres and 48 columns on, x86-64 CPUs with AVX2
/// draw two to four rows a centre, and each centre is the best of all those drawn so far.
///
/// ```
/// use kfind::{Rng, ndarray::array, prelude::*};
///
/// let rows = array![[0.0], [0.0], [0.0], [7.0]];
/// let centres = KMeansPlusPlus::new().initialize(&Dataset::new(&rows)?, 2, &mut Rng::new(1))?;
/// assert_eq!(centres.sum(), 7.0);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KMeansPlusPlus;

impl KMeansPlusPlus {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }

    /// Start centres for `points`, which have at least `k` distinct rows.
    pub(crate) fn centres(points: &Points<'_>, k: usize, rng: &mut Rng) -> Result<Array2<f64>> {
        let mut seeds = match Self::sample(points, k, rng)? {
            None => greedy_seeds(points, k, rng)?,
            Some(picks) => {
                let seeds = greedy_seeds(&points.reweighted(&picks), k, rng)?;
                seeds.into_iter().map(|seed| picks[seed].0).collect()
            }
        };
        if seeds.len() < k {
            // The other rows missed the sample, or lie too near a seed for `f32` to tell.
            seeds = points
                .distinct(seeds.into_iter().chain(0..points.len()))
                .take(k)
                .collect();
        }
        Ok(points.centres_at(&seeds))
    }

    /// The rows that `k` centres are chosen from, with their weights. `None` for all.
    pub(crate) fn sample(
        points: &Points<'_>,
        k: usize,
        rng: &mut Rng,
    ) -> Result<Option<Vec<(usize, f64)>>> {
        let per_centre = (1024 / points.dim()).clamp(16, 128);
        let size = k.saturating_mul(per_centre).max(4096);
        if points.len() <= size.saturating_mul(2) {
            return Ok(None);
        }
        points.ensure_room_for(size)?;
        sensitivity_sample(points, k, size, rng).map(Some)
    }
}

impl<F: Float> Initializer<F> for KMeansPlusPlus {
    fn initialize(&self, data: &Dataset<'_, F>, k: usize, rng: &mut Rng) -> Result<Array2<F>> {
        data.points().check_k(k)?;
        Ok(narrowed(&Self::centres(data.points(), k, rng)?))
    }
}

/// Up to `k` rows: fewer if all the others lie on them.
fn greedy_seeds(points: &Points<'_>, k: usize, rng: &mut Rng) -> Result<Vec<usize>> {
    if Sketch::suits(points.rows(), k)
        && let Some(seeds) = blocks::in_pool(blocks::work(points.len(), points.dim(), k), || {
            pooled_seeds(points, k, rng)
        })?
    {
        return Ok(seeds);
    }
    ensure_memory::<f32>(points.len().next_multiple_of(64) * (points.dim() + 16))?;
    let trials = 2 + (k as f64).ln() as usize;
    blocks::in_pool(blocks::work(points.len(), points.dim(), trials) / 2, || {
        let mut potential = Potential::new(points.rows(), points.weights());
        let mut seeds = Vec::with_capacity(k);
        while seeds.len() < k {
            let count = if seeds.is_empty() { 1 } else { trials };
            let fractions: Vec<f64> = (0..count).map(|_| rng.uniform()).collect();
            let Some(candidates) = potential.draw(&fractions) else {
                break;
            };
            seeds.push(potential.take_best(&candidates));
            points.report_seeding(seeds.len(), k)?;
        }
        Ok(seeds)
    })
}

/// A weighted sample that favours rows far from a few rough centres.
fn sensitivity_sample(
    points: &Points<'_>,
    k: usize,
    size: usize,
    rng: &mut Rng,
) -> Result<Vec<(usize, f64)>> {
    let pilot: Vec<usize> = (0..1024).map(|_| rng.index(points.len())).collect();
    let pilot = points.select(&pilot);
    let rough = pilot.centres_at(&greedy_seeds(&pilot, k.min(24), rng)?);
    let mut solver = Solver::for_passes(points, 1);
    let fit = solver.run(rough, Stop::AT_ONCE)?;
    Ok(solver.sample(&fit, size, rng))
}
