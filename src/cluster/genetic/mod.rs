//! A genetic search for centres.

mod evolution;
mod quadtree;

use std::ops::RangeInclusive;

use ndarray::{Array2, ArrayRef1, ArrayRef2};

use super::{Clusterer, Clustering};
use crate::data::{DEFAULT_SEED, Dataset, Float, Points, Rng};
use crate::error::{Result, ensure_memory, require};
use crate::init::KMeansPlusPlus;
use crate::lloyd::{Solver, Stop};
use evolution::Evolution;

/// Evolves sets of centres, to come nearer the least possible inertia than any single run does.
///
/// Centres are filed on a hyper-quadtree of the data. Crossover swaps the centres of a subtree, so
/// neighbours are inherited together, and plain Lloyd iterations then settle each child. Sets of
/// slightly more and fewer centres evolve alongside, and [`fit_nearby`](Self::fit_nearby) returns
/// the best of each size.
///
/// That much is from Laszlo and Mukherjee, "A genetic algorithm using hyper-quadtrees for
/// low-dimensional k-means clustering", 2006. The rest is a reconstruction, not their algorithm:
/// selection within each size, a mutation that moves a dispensable centre to a neglected cell, all
/// the defaults, and bisecting only a cell's four widest axes.
///
/// It costs 2 × `population` runs of Lloyd's algorithm a generation, and so some thousands in all.
/// Data of more than 20,000 rows, and more than 100 a centre, evolves on a weighted sample of that
/// size, and only the winners are fitted to every row.
///
/// ```
/// use kfind::{prelude::*, synth::Blobs};
///
/// let data = Blobs::gaussians(4, 2).size(30).generate()?.points;
/// let models = Genetic::new().fit_nearby(&data, 4)?;
/// assert_eq!(models.iter().map(Clustering::k).collect::<Vec<_>>(), [2, 3, 4, 5, 6]);
/// assert_eq!(models[2], Genetic::new().fit(&data, 4)?);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Genetic {
    population: usize,
    generations: usize,
    patience: usize,
    nearby: usize,
    seed: u64,
}

impl Genetic {
    /// A population of 32, for at most 500 generations, with a patience of 60.
    pub fn new() -> Self {
        Self {
            population: 32,
            generations: 500,
            patience: 60,
            nearby: 2,
            seed: DEFAULT_SEED,
        }
    }

    /// How many sets of k centres survive a generation, from 1 to 10,000. Each other size keeps a
    /// quarter as many.
    #[must_use]
    pub fn population(self, population: usize) -> Self {
        Self { population, ..self }
    }

    /// The most generations after the first.
    #[must_use]
    pub fn generations(self, generations: usize) -> Self {
        Self {
            generations,
            ..self
        }
    }

    /// Stops after this many generations in a row without a lower inertia at k, from 1 to 10,000.
    #[must_use]
    pub fn patience(self, patience: usize) -> Self {
        Self { patience, ..self }
    }

    /// Also evolves sets of up to this many centres more and fewer than k. The default is 2.
    #[must_use]
    pub fn nearby(self, nearby: usize) -> Self {
        Self { nearby, ..self }
    }

    /// Seeds all randomness. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The best clustering of each size [`nearby`](Self::nearby) `k` that the data allows, the
    /// smallest first. It is one search, which spends most of its effort on `k`.
    ///
    /// # Errors
    /// As [`Clusterer::fit`].
    pub fn fit_nearby<F: Float>(
        &self,
        data: &ArrayRef2<F>,
        k: usize,
    ) -> Result<Vec<Clustering<F>>> {
        self.all_sizes(&Dataset::new(data)?, data, k)
    }

    /// As [`fit_nearby`](Self::fit_nearby), with a weight for each row.
    ///
    /// # Errors
    /// As [`Clusterer::fit_weighted`].
    pub fn fit_nearby_weighted<F: Float>(
        &self,
        data: &ArrayRef2<F>,
        weights: &ArrayRef1<F>,
        k: usize,
    ) -> Result<Vec<Clustering<F>>> {
        self.all_sizes(&Dataset::weighted(data, weights)?, data, k)
    }

    fn all_sizes<F: Float>(
        &self,
        data: &Dataset<'_, F>,
        original: &ArrayRef2<F>,
        k: usize,
    ) -> Result<Vec<Clustering<F>>> {
        let best_centres = self.best_centres(data.points(), k)?.into_iter();
        best_centres
            .map(|centres| fit_all_rows(data.points(), centres)?.restore(data, original))
            .collect()
    }

    /// The best centres of each size, the smallest first.
    fn best_centres(&self, points: &Points<'_>, k: usize) -> Result<Vec<Array2<f64>>> {
        for (name, value) in [("population", self.population), ("patience", self.patience)] {
            require(
                (1..=10_000).contains(&value),
                name,
                value as f64,
                "from 1 to 10,000",
            )?;
        }
        points.check_k(k)?;
        let sizes = self.sizes(points, k);
        let individuals = (sizes.clone().count() + 12).saturating_mul(self.population.div_ceil(4));
        // The tree has up to two cells a row, and is built from a copy of them.
        let cells = 3 * points.len().min(evolution::tree_rows(k));
        let centres = individuals
            .saturating_mul(*sizes.end())
            .saturating_add(cells + points.len().min(sample_size(k)));
        ensure_memory::<f64>(centres.saturating_mul(points.dim() + 3))?;

        let mut rng = Rng::new(self.seed);
        let sample = sensitivity_sample(points, *sizes.end(), &mut rng)?;
        let mut evolution = Evolution::new(
            sample.as_ref().unwrap_or(points),
            k,
            sizes,
            self.population,
            &mut rng,
        )?;
        let mut stalled = 0;
        for _ in 0..self.generations {
            stalled = if evolution.advance(&mut rng)? {
                0
            } else {
                stalled + 1
            };
            if stalled == self.patience {
                break;
            }
        }
        Ok(evolution.into_best())
    }

    fn sizes(&self, points: &Points<'_>, k: usize) -> RangeInclusive<usize> {
        let most = points
            .distinct(0..points.len())
            .take(k.saturating_add(self.nearby))
            .count();
        k.saturating_sub(self.nearby).max(1)..=most
    }
}

impl Default for Genetic {
    fn default() -> Self {
        Self::new()
    }
}

impl<F: Float> Clusterer<F> for Genetic {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        let mut best_centres = self.best_centres(data.points(), k)?;
        let index = k - best_centres[0].nrows();
        fit_all_rows(data.points(), best_centres.swap_remove(index))
    }
}

fn sample_size(k: usize) -> usize {
    (100 * k).max(20_000)
}

/// For large data, a sample that keeps small far groups and has room for `k` centres.
fn sensitivity_sample<'a>(
    points: &'a Points<'a>,
    k: usize,
    rng: &mut Rng,
) -> Result<Option<Points<'a>>> {
    let size = sample_size(k);
    if points.len() <= size {
        return Ok(None);
    }
    let mut solver = Solver::for_passes(points, 1);
    let rough = solver.run(KMeansPlusPlus::centres(points, k, rng)?, Stop::AT_ONCE)?;
    let sample = points.reweighted(&solver.sample(&rough, size, rng));
    Ok(sample.check_k(k).is_ok().then_some(sample))
}

/// Runs Lloyd's algorithm on every row.
fn fit_all_rows<F: Float>(points: &Points<'_>, centres: Array2<f64>) -> Result<Clustering<F>> {
    let mut solver = Solver::new(points);
    let fit = solver.run(centres, Stop::new(300, 1e-7))?;
    Ok(Clustering::from_fit(solver, fit))
}
