//! Samples the rows that are far from every cluster more densely, so that a small one shows.

use crate::data::{Points, Rng};
use crate::estimate::counts::{Counts, Sample, quantile};
use crate::kernel::{Search, blocks, distances_to_centres};
use crate::lloyd::{Fit, flat};

/// This share of the rows counts as remote: ten times the smallest cluster that must be found.
const REMOTE: f64 = 0.01;

/// About this many of them are sampled.
const REMOTE_ROWS: f64 = 512.0;

/// A cluster with fewer sampled rows than this is remote as a whole.
const THIN: f64 = 16.0;

/// A sample of about `size` rows, and more of those remote from `fit`, which was made on another.
pub(super) fn boosted_sample<'a>(
    points: &Points<'_>,
    counts: &Counts<'a>,
    fit: &Fit,
    size: usize,
    rng: &mut Rng,
) -> Sample<'a> {
    let (rows, centres) = (points.rows(), flat(&fit.centres));
    let search = Search::new(rows, None, centres);
    let remoteness = |label: u32, distance: f64| {
        let (weight, error) = (fit.weights[label as usize], fit.errors[label as usize]);
        let typical = (error / weight).max(f64::MIN_POSITIVE);
        if weight < THIN {
            f64::INFINITY
        } else {
            distance / typical
        }
    };
    let ranges = blocks::ranges(points.len(), blocks::rows_per_block(points.dim(), fit.k()));
    let work = blocks::work(points.len(), points.dim(), fit.k());
    let remoteness: Vec<f32> = blocks::map(ranges, work, |range| {
        let indices: Vec<u32> = (range.start as u32..range.end as u32).collect();
        let mut labels = vec![0; indices.len()];
        search.run(&indices, &mut labels, &mut vec![0.0; indices.len()]);
        let distances = distances_to_centres(rows, range.start, &labels, centres);
        let pairs = labels.into_iter().zip(distances);
        pairs
            .map(|(label, distance)| remoteness(label, distance) as f32)
            .collect::<Vec<_>>()
    })
    .concat();

    // Probes go by weight, or a summary's many light rows would leave only the extremes remote.
    let step = counts.weights().iter().sum::<f64>() / size as f64;
    let (mut probes, mut ahead) = (Vec::new(), step * rng.uniform());
    for (&row, &weight) in counts.rows().iter().zip(counts.weights()) {
        ahead -= weight;
        while ahead < 0.0 {
            probes.push(f64::from(remoteness[row as usize]));
            ahead += step * (0.5 + rng.uniform());
        }
    }
    let threshold = quantile(&probes, 1.0 - REMOTE) as f32;
    let is_remote = |row: usize| remoteness[row] >= threshold;
    let boost = (REMOTE_ROWS / (counts.share(is_remote) * size as f64)).max(1.0);
    counts.boosted_sample(size, |row| if is_remote(row) { boost } else { 1.0 }, rng)
}
