//! Poisson sampling: each row is kept independently, with a chance that is proportional to its
//! weight times its importance. A kept row's weight is divided by that chance (Horvitz–Thompson).

use std::ops::Range;

use super::cells::{Cells, MAX_CELLS};
use super::sample::Sample;
use crate::data::{Dataset, Float, Rng, hash_row};
use crate::error::Result;
use crate::kernel::{Rows, Search, blocks};

/// There are fewer cells where each would have fewer rows than this.
const ROWS_PER_CELL: usize = 64;

/// Keeps a row with the chance min(1, weight × importance / threshold).
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sampler {
    /// A row's importance is its mean over these. The first sees the rows as they are.
    pub views: Vec<Cells>,
    /// The weight that a light row of importance 1 gets if it is kept.
    pub threshold: f64,
}

/// Where the draws of a seed start. Those of different seeds lie far apart.
pub(super) fn first_draw(seed: u64) -> u64 {
    hash_row(&[], seed)
}

/// The work of sampling rows. In narrow ones, the draw costs as much as the search.
pub(super) fn work(rows: usize, dim: usize) -> usize {
    blocks::work(rows, dim + 8, MAX_CELLS)
}

impl Sampler {
    /// A sampler that keeps about `target` rows of `sample`, and those rows. `sample` has more.
    pub(super) fn fit<F: Float>(
        sample: &Sample<F>,
        target: usize,
        first_draw: u64,
    ) -> Result<(Self, Vec<(usize, f64)>)> {
        let rows = sample.view();
        let data = Dataset::with_weights(&rows, sample.weights.clone())?;
        let cells = (target / ROWS_PER_CELL).clamp(2, MAX_CELLS);
        let mut sampler = Self {
            views: Cells::for_each_view(&data, cells, &mut Rng::new(first_draw))?,
            threshold: sample.weights.iter().copied().fold(0.0, f64::max),
        };
        let weights = Some(&sample.weights[..]);
        let chances =
            sampler.map_chances(&sample.values, sample.dim, weights, |_, chances| chances);
        // Weights may span more than `f64` can divide, and be too small for it to multiply.
        let factor = threshold_for(chances.clone(), target).max(1e-100);
        sampler.threshold = (sampler.threshold * factor).max(f64::from_bits(1));
        let chances = chances.into_iter().map(|chance| chance / factor);
        Ok((sampler, draw((0..).zip(chances), weights, first_draw)))
    }

    /// The rows that are kept, each with the weight that it then stands for.
    pub(super) fn select<F: Float>(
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
        let (len, views) = (values.len() / dim, self.views.iter());
        let mapped: Vec<Rows<'_>> = views
            .clone()
            .map(|cells| cells.mapped::<F>(Rows::new(values, dim)))
            .collect();
        let searches: Vec<_> = views
            .zip(&mapped)
            .map(|(cells, rows)| (cells, rows, Search::new(rows, None, &cells.centres)))
            .collect();
        let share = (searches.len() as f64).recip();
        // Short blocks let threads share a chunk of modest size.
        let ranges = blocks::ranges(len, blocks::rows_per_block(dim, MAX_CELLS).min(2048));
        let parts = blocks::map(ranges, work(len, dim), |range| {
            let mut chances = vec![0.0; range.len()];
            for (cells, rows, search) in &searches {
                let importances = cells.importances(rows, search, range.clone());
                for (sum, importance) in chances.iter_mut().zip(importances) {
                    *sum += importance;
                }
            }
            for (chance, row) in chances.iter_mut().zip(range.clone()) {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                *chance = weight / self.threshold * (share * *chance).min(f64::MAX);
            }
            job(range, chances)
        });
        parts.concat()
    }
}

/// Keeps each row with its chance. Returns the kept rows with their new weights.
///
/// A row's random number is a hash of its index, counted from `first_draw`. So it depends neither
/// on the chunks nor on the last bits of the sampler, which a text format may not keep.
fn draw(
    chances: impl Iterator<Item = (usize, f64)>,
    weights: Option<&[f64]>,
    first_draw: u64,
) -> Vec<(usize, f64)> {
    let is_kept = |&(row, chance): &(usize, f64)| {
        let bits = hash_row(&[], first_draw.wrapping_add(row as u64));
        ((bits >> 11) as f64) < chance * (1_u64 << 53) as f64
    };
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    chances
        .filter(is_kept)
        .map(|(row, chance)| (row, weight(row) / chance.min(1.0)))
        .collect()
}

/// The t at which the sum of min(1, size / t) is `target`. There are more sizes than that.
fn threshold_for(mut sizes: Vec<f64>, target: usize) -> f64 {
    // Only the largest can be certain to be kept, and few are.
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
