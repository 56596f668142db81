//! Stage 1: draws the rows to search, in as few columns as keep their structure.

use ndarray::Array2;

use super::mechanism::{Mechanism, Rule};
use super::thresholds::{AXES, BULK, REMOTE_SHARE};
use crate::data::axes::PrincipalAxes;
use crate::data::columns::Columns;
use crate::data::statistics::{quantile, stratified_indices, weighted_quantile};
use crate::data::{Points, Rng};
use crate::estimate::counts::{Counts, Sample};
use crate::kernel::{ClusterSums, Rows, Search, blocks, distances_to_centres, squared_distance};
use crate::lloyd::flat;

/// About `size` rows, and an eighth as many again from those that lie furthest from the rest, so
/// that a small cluster shows. Weights undo that.
pub(super) fn draw<'a>(
    points: &Points<'_>,
    counts: &Counts<'a>,
    size: usize,
    rule: Rule,
    rng: &mut Rng,
) -> Sample<'a> {
    if counts.is_complete_at(size) || !rule.uses(Mechanism::RemoteRows) {
        return counts.sample(size, rng);
    }
    // So few are unlikely to fall among the remote rows themselves.
    let landmarks = counts.sample((0.5 / REMOTE_SHARE) as usize, rng).exact;
    let landmarks = landmarks.centres_at(&Vec::from_iter(0..landmarks.len()));
    let nearest = nearest(points, &landmarks);
    let probe = |at: usize| (nearest[counts.rows()[at] as usize].1, counts.weights()[at]);
    let probes = stratified_indices(counts.rows().len(), size)
        .into_iter()
        .map(probe);
    let least = weighted_quantile(probes.collect(), 1.0 - REMOTE_SHARE);
    let is_remote = |row: usize| nearest[row].1 >= least;
    let boost = (8.0 * counts.share(is_remote)).recip().max(1.0);
    counts.boosted_sample(size, |row| if is_remote(row) { boost } else { 1.0 }, rng)
}

/// For each row, the nearest of `centres` and the squared distance to it.
pub(super) fn nearest(points: &Points<'_>, centres: &Array2<f64>) -> Vec<(usize, f64)> {
    let (len, (k, dim)) = (points.len(), centres.dim());
    let search = Search::new(points.rows(), None, flat(centres));
    let ranges = blocks::ranges(len, blocks::rows_per_block(dim, k));
    let parts = blocks::map(ranges, blocks::work(len, dim, k), |range| {
        let labels = search.labels_of(&Vec::from_iter(range.start as u32..range.end as u32));
        let distances = distances_to_centres(points.rows(), range.start, &labels, flat(centres));
        Vec::from_iter(
            labels
                .into_iter()
                .map(|label| label as usize)
                .zip(distances),
        )
    });
    parts.concat()
}

/// `points` in `f64`, along their first [`AXES`] principal axes if they span more. Also their
/// [`scatter`] along those axes, and across them.
pub(super) fn reduce<'a>(points: &Points<'a>) -> (Points<'a>, [f64; 2]) {
    let (len, dim) = (points.len(), points.dim());
    let all = Vec::from_iter(0..len);
    let rows = if dim.min(len) <= AXES {
        Rows::new(flat(&points.centres_at(&all)).to_vec(), dim)
    } else {
        // Outliers weigh less the further out they are, or each would take an axis.
        let distances =
            distances_to_centres(points.rows(), 0, &vec![0; len], points.rows().origin());
        let usual = quantile(&distances, BULK).max(f64::MIN_POSITIVE);
        let weights = distances
            .iter()
            .map(|distance| (usual / distance).clamp(f64::MIN_POSITIVE, 1.0));
        let tamed = points.derive(points.rows().borrowed(), Some(weights.collect()));
        let axes = PrincipalAxes::roughly(&tamed, AXES, 2);
        // A block at a time, so that wide rows are never all held in `f64`.
        let parts = blocks::map(all.chunks(256), blocks::work(len, dim, 2 * AXES), |block| {
            flat(&axes.project(&points.centres_at(block)).as_standard_layout()).to_vec()
        });
        Rows::new(parts.concat(), AXES)
    };
    let mut reduced = points.derive(
        rows,
        points.weights().map(|weights| weights.to_vec().into()),
    );
    reduced.is_spherical = false;
    let (kept, whole) = (scatter(&reduced), scatter(points));
    (reduced, [kept, (whole - kept).max(0.0)])
}

/// The mean squared distance of the rows from their mean.
fn scatter(points: &Points<'_>) -> f64 {
    let origin = points.rows().origin();
    let sums = ClusterSums::of(
        points.rows(),
        points.weights(),
        &vec![0; points.len()],
        origin,
    );
    (sums.inertias[0] / sums.weights[0] - squared_distance(&sums.means(origin), origin)).max(0.0)
}

/// The column that holds the [`BULK`] of the variance, if there is one beside others that vary.
pub(super) fn dominant_column(Columns { spreads, .. }: &Columns) -> Option<usize> {
    let widest = (0..spreads.len()).max_by(|&a, &b| spreads[a].total_cmp(&spreads[b]))?;
    let varying = spreads.iter().filter(|&&spread| spread > 0.0);
    let total: f64 = varying
        .clone()
        .map(|spread| (spread / spreads[widest]).powi(2))
        .sum();
    (varying.count() > 1 && BULK * total <= 1.0).then_some(widest)
}
