//! A weighted sample that stands in for all the rows.

use super::fit::Fit;
use super::flat;
use super::solver::Solver;
use crate::data::Rng;
use crate::data::statistics::SystematicDraw;
use crate::kernel::{blocks, distances_to_centres};

impl Solver<'_> {
    /// About `size` points, with weights that make any sum over them an unbiased estimate of the
    /// sum over all. `fit` is the last run. Every one of its clusters can expect some points.
    ///
    /// A third of the sample goes by weight, a third evenly to the clusters, and a third by error,
    /// which finds small groups far from every centre. This is the sensitivity sampling of k-means
    /// coresets.
    pub(crate) fn sample(&self, fit: &Fit, size: usize, rng: &mut Rng) -> Vec<(usize, f64)> {
        let (rows, third) = (self.layout.rows, size as f64 / 3.0);
        let per_weight = third / fit.weights.iter().sum::<f64>();
        let per_error = third / fit.error().max(f64::MIN_POSITIVE.sqrt());
        let rates: Vec<f64> = fit
            .weights
            .iter()
            .map(|weight| per_weight + third / (fit.k() as f64 * weight))
            .collect();

        let parts = blocks::ranges(rows.len(), 1 << 14).map(|range| (range, rng.fork()));
        let picks = blocks::map(
            parts,
            blocks::work(rows.len(), rows.dim(), 1),
            |(range, mut rng)| {
                let labels = &self.labels[range.clone()];
                let distances = distances_to_centres(rows, range.start, labels, flat(&fit.centres));
                let (mut picks, mut draw) = (Vec::new(), SystematicDraw::new(&mut rng));
                for ((row, &label), distance) in range.zip(labels).zip(distances) {
                    let rate = rates[label as usize] + per_error * distance;
                    let weight = self.layout.weight(row);
                    if weight * rate >= 1.0 {
                        picks.push((self.layout.original_index(row), weight));
                        continue;
                    }
                    let hits = draw.picks(weight * rate) as f64;
                    if hits > 0.0 {
                        picks.push((self.layout.original_index(row), hits / rate));
                    }
                }
                picks
            },
        );
        picks.concat()
    }
}
