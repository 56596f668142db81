//! The chance that a row has of being kept.

use std::ops::Range;

use super::sample::Sample;
use crate::data::{Dataset, Float, Rng, Transform, hash_row};
use crate::error::Result;
use crate::init::KMeansPlusPlus;
use crate::kernel::{Rows, Search, blocks, distances_to_centres};
use crate::lloyd::{Solver, Stop, flat};

/// The most cells that a sieve has. They need not match the clusters, only show what is unusual.
const CELLS: usize = 32;

/// There are fewer cells where each would have fewer rows than this.
const ROWS_PER_CELL: usize = 64;

/// Half of the rows that pass are drawn by weight alone, which is what no order of the data can
/// spoil. A quarter go evenly to the cells, which keeps the small groups that have one, and a
/// quarter by squared distance from the cell's centre, which notices those that have none yet.
const BY_WEIGHT: f64 = 0.5;
const BY_CELL: f64 = 0.25;
const BY_ERROR: f64 = 0.25;

/// Cells fitted to a sample, which say how much each row matters.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub(super) struct Sieve {
    /// Brings extreme data into the range of `centres`.
    rescale: Option<Transform>,
    /// Row-major.
    centres: Vec<f64>,
    /// The importance of a row at each centre. Over the sample, importance averages 1.
    importances: Vec<f64>,
    /// The squared distance from the centre that adds 1 to it.
    reach: f64,
    /// The weight that a row of importance 1 stands for once it has passed.
    mesh: f64,
}

/// Where the draws of a seed start. Those of different seeds lie far apart.
pub(super) fn first_draw(seed: u64) -> u64 {
    hash_row(&[], seed)
}

/// The work of sifting rows. In narrow ones, the draw costs as much as the search.
pub(super) fn work(rows: usize, dim: usize) -> usize {
    blocks::work(rows, dim + 8, CELLS)
}

impl Sieve {
    /// The sieve that about `target` rows of `sample` pass, and those rows. It has more than that.
    pub(super) fn fit<F: Float>(
        sample: &Sample<F>,
        target: usize,
        first_draw: u64,
    ) -> Result<(Self, Vec<(usize, f64)>)> {
        let rows = sample.view();
        let data = Dataset::with_weights(&rows, sample.weights.clone())?;
        let cells = data.count_distinct((target / ROWS_PER_CELL).clamp(2, CELLS));
        let seeds = KMeansPlusPlus::centres(data.points(), cells, &mut Rng::new(first_draw))?;
        let fit = Solver::for_passes(data.points(), 2).run(seeds, Stop::new(1, 0.0))?;

        let total: f64 = fit.weights.iter().sum();
        let importance = |weight: &f64| BY_WEIGHT + BY_CELL * total / (cells as f64 * weight);
        let mut sieve = Self {
            rescale: data.transforms().first().cloned(),
            centres: flat(&fit.centres).to_vec(),
            importances: fit.weights.iter().map(importance).collect(),
            reach: (fit.error() / total / BY_ERROR).max(f64::MIN_POSITIVE),
            mesh: sample.weights.iter().copied().fold(0.0, f64::max),
        };
        let weights = Some(&sample.weights[..]);
        let chances = sieve.map_chances(&sample.values, sample.dim, weights, |_, chances| chances);
        // Weights may span more than `f64` can divide, and be too small for it to multiply.
        let threshold = threshold(chances.clone(), target).max(1e-100);
        sieve.mesh = (sieve.mesh * threshold).max(f64::from_bits(1));
        let chances = chances.into_iter().map(|chance| chance / threshold);
        Ok((sieve, draw((0..).zip(chances), weights, first_draw)))
    }

    /// The rows that pass, each with the weight that it then stands for.
    pub(super) fn sift<F: Float>(
        &self,
        values: &[F],
        dim: usize,
        weights: Option<&[f64]>,
        first_draw: u64,
    ) -> Vec<(usize, f64)> {
        self.map_chances(values, dim, weights, |rows, chances| {
            draw(rows.zip(chances), weights, first_draw)
        })
    }

    /// Joins what `job` makes of each block of rows and their chances, which may be above 1.
    fn map_chances<F: Float, T: Send + Clone>(
        &self,
        values: &[F],
        dim: usize,
        weights: Option<&[f64]>,
        job: impl Fn(Range<usize>, Vec<f64>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let mut rows = Rows::new(values, dim);
        if let Some(rescale) = &self.rescale {
            rows = rescale.apply_to_rows::<F>(&rows);
        }
        let (len, cells) = (rows.len(), self.importances.len());
        let search = Search::new(&rows, None, &self.centres);
        // Short blocks let threads share a chunk of modest size.
        let ranges = blocks::ranges(len, blocks::rows_per_block(dim, cells).min(2048));
        let parts = blocks::map(ranges, work(len, dim), |range| {
            let indices: Vec<u32> = (range.start as u32..range.end as u32).collect();
            let labels = search.labels_of(&indices);
            let mut chances = distances_to_centres(&rows, range.start, &labels, &self.centres);
            for ((chance, label), row) in chances.iter_mut().zip(labels).zip(range.clone()) {
                let importance = self.importances[label as usize] + *chance / self.reach;
                let weight = weights.map_or(1.0, |weights| weights[row]);
                *chance = weight / self.mesh * importance.min(f64::MAX);
            }
            job(range, chances)
        });
        parts.concat()
    }

    /// Whether a sieve that was loaded is one that rows of `dim` columns could have led to.
    #[cfg(feature = "serde")]
    pub(super) fn is_valid(&self, dim: usize) -> bool {
        let is_positive = |value: &f64| value.is_finite() && *value > 0.0;
        let is_rescale = |map: &Transform| map.keeps_units() && map.is_valid(dim);
        self.rescale.as_ref().is_none_or(is_rescale)
            && !self.importances.is_empty()
            && self.importances.len().checked_mul(dim) == Some(self.centres.len())
            && self.centres.iter().all(|value| value.is_finite())
            && self.importances.iter().all(is_positive)
            && [self.reach, self.mesh].iter().all(is_positive)
    }
}

/// The rows that are lucky enough for their chances, each with the weight that it then stands for.
///
/// A row's luck is a hash of its chance and of its number, counted from `first_draw`. So it does
/// not depend on the chunks, and differs between summaries of different rows.
fn draw(
    chances: impl Iterator<Item = (usize, f64)>,
    weights: Option<&[f64]>,
    first_draw: u64,
) -> Vec<(usize, f64)> {
    let is_lucky = |&(row, chance): &(usize, f64)| {
        let bits = hash_row(&[chance], first_draw.wrapping_add(row as u64));
        ((bits >> 11) as f64) < chance * (1_u64 << 53) as f64
    };
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    chances
        .filter(is_lucky)
        .map(|(row, chance)| (row, weight(row) / chance.min(1.0)))
        .collect()
}

/// The t at which the sum of min(1, size / t) is `target`. There are more sizes than that.
fn threshold(mut sizes: Vec<f64>, target: usize) -> f64 {
    // Only the largest can be certain to pass, and few are.
    let first = sizes.len() - target;
    sizes.select_nth_unstable_by(first, f64::total_cmp);
    let (smaller, largest) = sizes.split_at_mut(first);
    largest.sort_unstable_by(f64::total_cmp);

    let mut sum: f64 = smaller.iter().sum();
    let mut threshold = 0.0;
    for (uncertain, &size) in (1..).zip(&*largest) {
        sum += size;
        let candidate = sum / f64::from(uncertain);
        if size > candidate {
            break;
        }
        threshold = candidate;
    }
    threshold
}
