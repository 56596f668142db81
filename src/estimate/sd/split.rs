//! The improved recursion: cut where the standard deviation falls most, and look ahead.

use ndarray::Array1;

use super::tolerance::{Side, Tolerance};
use crate::data::statistics::{Spread, Weighted, effective_size};
use crate::data::{Points, Rng};
use crate::error::Result;
use crate::estimate::group::Group;
use crate::kernel::blocks;

/// Deep enough for any data but a long geometric series, and it bounds the time on one.
const MAX_DEPTH: usize = 48;

pub(super) struct Splitter<'a> {
    pub points: &'a Points<'a>,
    pub tolerance: Tolerance,
    /// Pieces of fewer rows are not cut.
    pub min_rows: usize,
}

impl Splitter<'_> {
    /// The means of the pieces of `rows`.
    ///
    /// Many clusters together can look as smooth as one, so a cut also stands if any below it does.
    pub(super) fn pieces(
        &self,
        rows: &[usize],
        depth: usize,
        rng: &mut Rng,
    ) -> Result<Vec<Array1<f64>>> {
        let group = Group::new(self.points, rows);
        let is_cut = rows.len() >= self.min_rows && depth < MAX_DEPTH;
        let Some(axis) = is_cut
            .then(|| group.principal_axis(rng))
            .transpose()?
            .flatten()
        else {
            return Ok(vec![group.mean]);
        };
        let mut placed: Vec<(Weighted, usize)> = group
            .project(&axis)
            .into_iter()
            .zip(rows.iter().copied())
            .collect();
        // The braces drop the rest of the group before the recursion.
        let Group { mean, .. } = { group };
        placed.sort_unstable_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let (line, rows): (Vec<Weighted>, Vec<usize>) = placed.into_iter().unzip();
        let Some(cut) = best_cut(&line) else {
            return Ok(vec![mean]);
        };

        let halves = [&rows[..cut], &rows[cut..]].map(|half| (half, rng.fork()));
        let work = blocks::work(rows.len(), self.points.dim(), 1000);
        let pieces = blocks::map(halves.into_iter(), work, |(half, mut rng)| {
            self.pieces(half, depth + 1, &mut rng)
        });
        let pieces = pieces.into_iter().collect::<Result<Vec<_>>>()?.concat();
        let stands = pieces.len() > 2 || separation(&line, cut, self.tolerance) > 1.0;
        Ok(if stands { pieces } else { vec![mean] })
    }
}

/// How many of the sorted, centred values go to the left of the cut that leaves the least variance.
fn best_cut(line: &[Weighted]) -> Option<usize> {
    let total: f64 = line.iter().map(|(_, weight)| weight).sum();
    let (mut weight, mut moment) = (0.0, 0.0);
    let gains = (1..line.len()).filter_map(|cut| {
        let (value, own_weight) = line[cut - 1];
        weight += own_weight;
        moment += own_weight * value;
        (value < line[cut].0 && weight < total)
            .then(|| (moment / weight * moment / (total - weight), cut))
    });
    gains.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, cut)| cut)
}

fn separation(line: &[Weighted], cut: usize, tolerance: Tolerance) -> f64 {
    let describe = |part: &[Weighted]| {
        let Spread { mean, variance, .. } = Spread::of(part.iter().copied());
        let count = effective_size(part.iter().map(|&(_, weight)| weight));
        (mean, Side { count, variance })
    };
    let ((left_mean, left), (right_mean, right)) = (describe(&line[..cut]), describe(&line[cut..]));
    tolerance.separation(left, right, right_mean - left_mean)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flat_sample_is_seldom_cut() {
        let mut rng = Rng::new(1);
        for n in [40, 100, 400] {
            let mut is_cut = || {
                let mut values: Vec<f64> = (0..n).map(|_| rng.uniform()).collect();
                values.sort_by(f64::total_cmp);
                let mean = values.iter().sum::<f64>() / f64::from(n);
                let line: Vec<Weighted> = values.iter().map(|value| (value - mean, 1.0)).collect();
                separation(&line, best_cut(&line).unwrap(), Tolerance { extra: 0.0 }) > 1.0
            };
            let cuts = (0..3000).filter(|_| is_cut()).count();
            assert!(cuts < 30, "{cuts} of 3000 at n = {n}");
        }
    }
}
