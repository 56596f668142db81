//! The rows in the order of their clusters, and the means that they give.

use std::ops::Range;

use ndarray::Array2;

use crate::data::Points;
use crate::kernel::{QuantisedRows, blocks, squared_distance};
use crate::lloyd::momentum::Step;
use crate::lloyd::solver::constrain;
use crate::lloyd::{Fit, flat};

pub(super) struct Members {
    pub rows: Vec<u32>,
    /// The range of `rows` that each cluster takes.
    pub spans: Vec<Range<usize>>,
}

impl Members {
    pub(super) fn new(labels: &[u32], k: usize) -> Self {
        let (mut spans, mut len) = (vec![0..0; k], 0);
        labels
            .iter()
            .for_each(|&label| spans[label as usize].end += 1);
        for span in &mut spans {
            (*span, len) = (len..len, len + span.end);
        }
        let mut rows = vec![0; len];
        for (row, &label) in (0..).zip(labels) {
            let span = &mut spans[label as usize];
            rows[span.end] = row;
            span.end += 1;
        }
        Self { rows, spans }
    }

    /// The means of the clusters. One without a mean keeps its centre.
    pub(super) fn step(
        &self,
        points: &Points<'_>,
        bytes: &QuantisedRows,
        centres: &Array2<f64>,
    ) -> Step {
        let mut means = flat(centres).to_vec();
        let clusters = means.chunks_exact_mut(points.dim()).zip(&self.spans);
        let clusters = clusters.filter(|(_, span)| !span.is_empty());
        let work = blocks::work(points.len(), points.dim(), 0);
        let errors = blocks::map(clusters, work, |(centre, span)| {
            let mut mean = vec![0.0; centre.len()];
            let rough = bytes.mean(&self.rows, span.clone(), points.weights(), &mut mean);
            let (weight, error) =
                rough.unwrap_or_else(|| exact_mean(points, &self.rows[span.clone()], &mut mean));
            let mut constrained = mean.clone();
            if constrain(points, &mut constrained) {
                centre.copy_from_slice(&constrained);
            }
            error + weight * squared_distance(centre, &mean)
        });
        Step {
            means: Array2::from_shape_vec(centres.dim(), means).expect("the shape is unchanged"),
            error: errors.iter().sum(),
        }
    }
}

/// As [`QuantisedRows::mean`], for a cluster that is too tight for its bytes.
fn exact_mean(points: &Points<'_>, rows: &[u32], mean: &mut [f64]) -> (f64, f64) {
    let members = points.select(&Vec::from_iter(rows.iter().map(|&row| row as usize)));
    let fit = Fit::of_labels(&members, &vec![0; rows.len()], &members.centres_at(&[0]));
    mean.copy_from_slice(flat(&fit.centres));
    (fit.weights[0], fit.error())
}
