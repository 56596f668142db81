//! The improved walk: outwards from a dense spot, for as long as the next row is near the mean.

use ndarray::Array1;

use crate::data::{Points, Progress, Rng};
use crate::error::Result;
use crate::estimate::group::Group;
use crate::init::distances_from;
use crate::kernel::blocks;

/// A walk begins at the densest of this many random rows, and so seldom between two clusters.
const START_CANDIDATES: usize = 2;

/// On a line, rows are taken within this many standard deviations. At 3, a walk can creep into a
/// cluster 6 away; the tails that it leaves behind instead are joined later.
const MAX_DEVIATIONS: f64 = 2.5;

/// No walk begins at a row whose squared distance from an earlier walk's mean is within this many
/// of its own standard deviations of the usual one.
const TAIL_DEVIATIONS: f64 = 4.0;

const MAX_STEPS: usize = 12;

pub(super) struct Walker<'a> {
    pub points: &'a Points<'a>,
    /// The fewest rows that a walk begins with. At least 1.
    pub first_rows: usize,
}

impl Walker<'_> {
    /// The mean of each walk that took mostly unvisited rows.
    pub(super) fn pieces(&self, rng: &mut Rng) -> Result<Vec<Array1<f64>>> {
        blocks::in_pool(self.pass(), || self.cover(rng))
    }

    /// The work of measuring every row from one point.
    fn pass(&self) -> usize {
        blocks::work(self.points.len(), self.points.dim(), 1)
    }

    fn cover(&self, rng: &mut Rng) -> Result<Vec<Array1<f64>>> {
        let tail = 1.0 + TAIL_DEVIATIONS * (2.0 / self.points.dim() as f64).sqrt();
        let mut is_visited = vec![false; self.points.len()];
        let mut unvisited: Vec<usize> = (0..self.points.len()).collect();
        let mut means = Vec::new();
        while !unvisited.is_empty() {
            self.points.report_work(START_CANDIDATES * self.pass())?;
            let mut candidates: Vec<_> = (0..START_CANDIDATES)
                .map(|_| self.neighbourhood(unvisited[rng.index(unvisited.len())]))
                .collect();
            candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (_, start) = candidates.swap_remove(0);
            let is_new = |rows: &[usize]| {
                2 * rows.iter().filter(|&&row| is_visited[row]).count() < rows.len()
            };
            // Rows beside visited ones are a tail, and begin no cluster of their own.
            let walked = self.walk(&start, is_new);
            if let Some(rows) = &walked {
                let Group { mean, variance, .. } = Group::new(self.points, rows);
                // In many dimensions half of a cluster is tail, too much to try row by row.
                let distances = distances_from(self.points, &mean.to_vec());
                unvisited.retain(|&row| distances[row] > tail * variance);
                means.push(mean);
                self.points.report(Progress::Tried { k: means.len() })?;
            }
            for &row in walked.iter().flatten().chain(&start) {
                is_visited[row] = true;
            }
            unvisited.retain(|&row| !is_visited[row]);
        }
        Ok(means)
    }

    /// The rows nearest to `row`, itself among them, and the squared distance of the furthest.
    fn neighbourhood(&self, row: usize) -> (f64, Vec<usize>) {
        let distances = distances_from(self.points, &self.points.rows().row(row));
        let count = self.first_rows.min(distances.len());
        let mut ranked = distances.clone();
        let (_, &mut radius, _) = ranked.select_nth_unstable_by(count - 1, f64::total_cmp);
        (radius, within(&distances, radius))
    }

    /// Takes in all rows within reach of the mean, again and again, while they are `is_new`.
    fn walk(&self, start: &[usize], is_new: impl Fn(&[usize]) -> bool) -> Option<Vec<usize>> {
        // Over all d columns, a step along one line adds only 1/d as much to the distance.
        let stretch = 1.0 + (MAX_DEVIATIONS - 1.0) / self.points.dim() as f64;
        let mut rows = is_new(start).then(|| start.to_vec())?;
        for _ in 0..MAX_STEPS {
            let group = Group::new(self.points, &rows);
            // A few rows are nearer to their own mean than the next row will be.
            let variance = group.variance * (1.0 + 2.0 / (group.count - 1.0).max(1.0));
            let next = within(
                &distances_from(self.points, &group.mean.to_vec()),
                stretch * stretch * variance,
            );
            if next.len() <= rows.len() || !is_new(&next) {
                break;
            }
            rows = next;
        }
        Some(rows)
    }
}

fn within(distances: &[f64], limit: f64) -> Vec<usize> {
    (0..distances.len())
        .filter(|&row| distances[row] <= limit)
        .collect()
}
