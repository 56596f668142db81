//! How far each row is from the seeds chosen so far.

use crate::data::Points;
use crate::kernel::{blocks, distances_to_centres};

/// A growing set of seeds, and each row's squared distance to the nearest of them.
pub(super) struct Coverage<'a> {
    points: &'a Points<'a>,
    seeds: Vec<usize>,
    distances: Vec<f64>,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(points: &'a Points<'a>) -> Self {
        Self {
            points,
            seeds: Vec::new(),
            distances: vec![f64::INFINITY; points.len()],
        }
    }

    pub(super) fn seeds(&self) -> &[usize] {
        &self.seeds
    }

    pub(super) fn distances(&self) -> &[f64] {
        &self.distances
    }

    /// Makes a seed of one row. Returns the first row of the greatest weight × squared distance.
    pub(super) fn add(&mut self, seed: usize) -> usize {
        self.seeds.push(seed);
        let points = self.points;
        let centre = points.rows().row(seed);
        let block = blocks::rows_per_block(points.dim(), 1);
        let parts = blocks::ranges(points.len(), block).zip(self.distances.chunks_mut(block));
        let work = blocks::work(points.len(), points.dim(), 1);
        let costliest = blocks::map(parts, work, |(rows, nearest)| {
            let distances =
                distances_to_centres(points.rows(), rows.start, &vec![0; rows.len()], &centre);
            let mut costliest = (0.0, rows.start);
            for ((row, nearest), distance) in rows.zip(nearest).zip(distances) {
                *nearest = nearest.min(distance);
                let cost = points.weight(row) * *nearest;
                if cost > costliest.0 {
                    costliest = (cost, row);
                }
            }
            costliest
        });
        let costlier =
            |best: (f64, usize), next: (f64, usize)| if next.0 > best.0 { next } else { best };
        costliest.into_iter().fold((0.0, 0), costlier).1
    }
}

/// The squared distance of every row from `point`.
pub(crate) fn distances_from(points: &Points<'_>, point: &[f64]) -> Vec<f64> {
    let ranges = blocks::ranges(points.len(), blocks::rows_per_block(points.dim(), 1));
    let parts = blocks::map(
        ranges,
        blocks::work(points.len(), points.dim(), 1),
        |rows| distances_to_centres(points.rows(), rows.start, &vec![0; rows.len()], point),
    );
    parts.concat()
}
