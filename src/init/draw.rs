//! Random rows, drawn in proportion to their weight.

use std::iter::{once_with, repeat_with};

use crate::data::{Points, Rng};

/// Draws indices in proportion to their weights, with replacement.
#[derive(Debug)]
pub(crate) struct Urn {
    len: usize,
    /// The running total of the weights, unless all are equal.
    totals: Option<Vec<f64>>,
}

impl Urn {
    /// The rows of `points`, by their weights.
    pub(crate) fn of_rows(points: &Points<'_>) -> Self {
        match points.weights() {
            Some(weights) => Self::new(weights.iter().copied()),
            None => Self {
                len: points.len(),
                totals: None,
            },
        }
    }

    /// One or more `weights`, none negative. If all are zero, every draw is 0.
    pub(crate) fn new(weights: impl Iterator<Item = f64>) -> Self {
        let add = |total: &mut f64, weight| {
            *total += weight;
            Some(*total)
        };
        let totals: Vec<f64> = weights.scan(0.0, add).collect();
        Self {
            len: totals.len(),
            totals: Some(totals),
        }
    }

    pub(crate) fn draw(&self, rng: &mut Rng) -> usize {
        self.at(rng.uniform())
    }

    /// The index that lies `fraction`, from 0 to 1, of the way through the total weight.
    pub(crate) fn at(&self, fraction: f64) -> usize {
        let Some(totals) = &self.totals else {
            return ((fraction * self.len as f64) as usize).min(self.len - 1);
        };
        // The second test keeps a target that rounds up to the whole off trailing zero weights.
        let whole = totals[self.len - 1];
        totals.partition_point(|&total| total <= fraction * whole && total < whole)
    }
}

/// `count` rows that all differ, or as many as there are.
pub(super) fn distinct_rows(points: &Points<'_>, count: usize, rng: &mut Rng) -> Vec<usize> {
    let (urn, mut spare) = (Urn::of_rows(points), rng.fork());
    let draws = repeat_with(|| urn.draw(rng)).take(count.saturating_mul(2).saturating_add(16));
    // If draws keep repeating, fall back to a weighted shuffle by exponential waiting times.
    let shuffled = once_with(|| {
        let wait = |row| (-(1.0 - spare.uniform()).ln() / points.weight(row), row);
        let mut waits: Vec<(f64, usize)> = (0..points.len()).map(wait).collect();
        waits.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        waits.into_iter().map(|(_, row)| row)
    });
    points
        .distinct(draws.chain(shuffled.flatten()))
        .take(count)
        .collect()
}

/// An unweighted sample of about `size` rows, drawn by weight with replacement. `k` or more of them
/// are distinct if `points` has that many. `None` if `points` has no more than `size` rows.
pub(crate) fn stand_in<'a>(
    points: &Points<'a>,
    size: usize,
    k: usize,
    rng: &mut Rng,
) -> Option<Points<'a>> {
    (points.len() > size).then(|| {
        let urn = Urn::of_rows(points);
        let mut rows: Vec<usize> = repeat_with(|| urn.draw(rng)).take(size).collect();
        if points.distinct(rows.iter().copied()).take(k).count() < k {
            rows.extend(distinct_rows(points, k, rng));
        }
        rows.sort_unstable();
        points.derive(points.rows().select(&rows), None)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_fraction_lands_on_a_weight_of_zero() {
        let urn = Urn::new([0.0, 1e8, 1.0, 1.0, 0.0].into_iter());
        assert_eq!([0.0, 0.5, 1.0].map(|fraction| urn.at(fraction)), [1, 1, 3]);
    }
}
