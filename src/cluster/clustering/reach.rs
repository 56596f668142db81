//! How far from an anchor the rows of its cluster lie. A row beyond that is an outlier.
//!
//! The reach is a fence on the distances of the fitted rows, in the manner of Tukey's: their median,
//! plus a multiple of the way from there to their ninth decile. It assumes no shape and no number
//! of columns.

use super::Clustering;
use crate::data::{Float, Points};
use crate::kernel::{Neighbours, squared_distance};
use crate::lloyd::{centre, flat};

/// The longest tail that the distances of a Gaussian can have is that of χ² with one degree of
/// freedom, where one direction dominates many others. This multiple leaves 0.4% of it outside.
const FENCE: f64 = 3.5;

/// The quantiles of this many distances are too uncertain to stand alone. The fence is twice as
/// wide there, and narrows as they grow in number.
const FEW: usize = 10;

/// The rows of a cluster that are measured, which fix its fence to about a tenth.
const SAMPLE: usize = 400;

/// A sampled row's distance to its anchor, and the weight that it stands for.
#[derive(Clone, Copy, Debug)]
struct Spoke {
    length: f64,
    weight: f64,
}

impl<F: Float> Clustering<F> {
    /// The reach of each anchor, from the `points` that have been labelled.
    pub(super) fn measure_reaches(&self, points: &Points<'_>) -> Vec<f64> {
        let (spokes, owners) = (self.spokes(points), self.anchor_labels());
        let pooled = Distances::of(spokes.concat(), points.is_spherical);
        // Outliers are far fewer than a tenth of all rows, though not of every cluster's.
        let trusted = pooled.quantile(0.9, pooled.len());
        let usual = pooled.fence(trusted);

        let anchor_counts = super::assemble::sizes(&owners, self.k());
        let reach = |(cluster, spokes): (usize, Vec<Spoke>)| {
            if spokes.is_empty() {
                return usual;
            }
            let own = Distances::of(spokes, points.is_spherical);
            let median = own.quantile(0.5, own.len());
            let fence = if median > usual && self.is_scatter(cluster, median) {
                usual
            } else if own.len() < FEW {
                own.fence(trusted.max(median)).max(usual)
            } else {
                own.fence(trusted.max(median))
            };
            // A mean of n rows leans towards them, so new rows lie further out by this factor.
            let rows = (own.len() as f64 / anchor_counts[cluster] as f64).max(2.0);
            fence * ((rows + 1.0) / (rows - 1.0)).sqrt()
        };
        let reaches: Vec<f64> = spokes.into_iter().enumerate().map(reach).collect();
        owners.into_iter().map(|owner| reaches[owner]).collect()
    }

    /// Whether a cluster that is much wider than the rest is only outliers that drew a centre to
    /// themselves: it is light, and not small beside its distance from the next.
    fn is_scatter(&self, cluster: usize, radius: f64) -> bool {
        let centres = &self.centres.working;
        let is_close = |other: usize| {
            let gap = squared_distance(centre(centres, cluster), centre(centres, other)).sqrt();
            other != cluster && gap < 4.0 * radius
        };
        let total: f64 = self.cluster_weights.iter().sum();
        self.cluster_weights[cluster] < 0.06 * total && (0..self.k()).any(is_close)
    }

    /// For each cluster, all its rows or a sample that follows their weights.
    fn spokes(&self, points: &Points<'_>) -> Vec<Vec<Spoke>> {
        let rate = |(&size, weight): (&usize, &f64)| match size {
            ..=SAMPLE => f64::INFINITY,
            _ => SAMPLE as f64 / weight,
        };
        let rates: Vec<f64> = (self.sizes.iter().zip(&self.cluster_weights).map(rate)).collect();
        let chance = |row: usize| rates[self.labels[row]] * points.weight(row);
        let rows: Vec<usize> = (0..points.len())
            .filter(|&row| golden_fraction(row) < chance(row))
            .collect();

        let mut spokes = vec![Vec::new(); self.k()];
        for (&row, squared) in rows.iter().zip(self.squared_lengths(points, &rows)) {
            spokes[self.labels[row]].push(Spoke {
                length: squared.sqrt(),
                weight: points.weight(row) / chance(row).min(1.0),
            });
        }
        spokes
    }

    /// The squared distance from each of `rows` to its anchor.
    fn squared_lengths(&self, points: &Points<'_>, rows: &[usize]) -> Vec<f64> {
        let mut lengths = Vec::with_capacity(rows.len());
        let Some(anchors) = &self.anchors else {
            let mut values = Vec::new();
            lengths.extend(rows.iter().map(|&row| {
                values.clear();
                points.rows().append_row(row, &mut values);
                squared_distance(&values, centre(&self.centres.working, self.labels[row]))
            }));
            return lengths;
        };
        let (sample, each) = (
            points.rows().select(rows),
            Vec::from_iter(0..anchors.owners.len()),
        );
        let search = Neighbours::new(
            &sample,
            flat(&anchors.sites.working),
            &each,
            each.len().min(2),
        );
        search.visit(0..rows.len(), &mut |_, nearest| {
            // A row that is itself an anchor says nothing of new rows. Its next anchor does.
            let (first, next) = (nearest[0], nearest[nearest.len() - 1]);
            let are_siblings = anchors.owners[first.anchor] == anchors.owners[next.anchor];
            let is_anchor = first.squared_distance == 0.0 && are_siblings;
            lengths.push(if is_anchor { next } else { first }.squared_distance);
        });
        lengths
    }
}

/// Reaches for a model that recorded only each cluster's weight and inertia. No Gaussian has 0.3%
/// of its rows beyond three times their root mean square.
#[cfg(feature = "serde")]
pub(super) fn from_inertias(weights: &[f64], inertias: &[f64], sizes: &[usize]) -> Vec<f64> {
    let pooled = inertias.iter().sum::<f64>() / weights.iter().sum::<f64>();
    let reach = |cluster: usize| {
        let floor = if sizes[cluster] < FEW { pooled } else { 0.0 };
        3.0 * (inertias[cluster] / weights[cluster]).max(floor).sqrt()
    };
    (0..sizes.len()).map(reach).collect()
}

/// Numbers that spread evenly over 0 to 1, also along every second or every nth row.
fn golden_fraction(row: usize) -> f64 {
    f64::from((row as u32).wrapping_mul(0x9e37_79b9)) / 2.0_f64.powi(32)
}

/// Distinct distances in rising order, so that a repeated row equals a heavier one.
struct Distances {
    lengths: Vec<f64>,
    /// The weight up to and including each.
    totals: Vec<f64>,
    /// Whether they are between unit vectors.
    are_chords: bool,
}

impl Distances {
    /// `spokes` is not empty.
    fn of(mut spokes: Vec<Spoke>, are_chords: bool) -> Self {
        spokes.sort_unstable_by_key(|spoke| spoke.length.to_bits());
        let mut total = 0.0;
        let runs = spokes.chunk_by(|a, b| a.length == b.length).map(|run| {
            total += run.iter().map(|spoke| spoke.weight).sum::<f64>();
            (run[0].length, total)
        });
        let (lengths, totals) = runs.unzip();
        Self {
            lengths,
            totals,
            are_chords,
        }
    }

    fn len(&self) -> usize {
        self.lengths.len()
    }

    /// A quantile of the `count` shortest.
    fn quantile(&self, share: f64, count: usize) -> f64 {
        // The slack keeps a tie a tie when all weights are scaled.
        let weight = share * self.totals[count - 1] * (1.0 - 1e-12);
        self.lengths[self.totals.partition_point(|&total| total < weight)]
    }

    /// Fences the distances up to `start`, then all that this takes in, and so on. Outliers beyond
    /// a gap are never reached, however many they are (the forward search of Atkinson and Riani).
    fn fence(&self, start: f64) -> f64 {
        let within = |limit: f64| self.lengths.partition_point(|&length| length <= limit);
        let mut count = within(start);
        loop {
            let (median, decile) = (self.quantile(0.5, count), self.quantile(0.9, count));
            let multiple = FENCE * (1.0 + FEW as f64 / count as f64);
            let on_sphere = self
                .are_chords
                .then(|| chord_fence(median, decile, multiple));
            let fence = (on_sphere.flatten()).unwrap_or(median + multiple * (decile - median));
            // A handful of distances may be equal by chance, or by symmetry.
            let fence = fence.max(median * (1.0 + 3.0 / count as f64));
            match within(fence) {
                more if more > count => count = more,
                _ => return fence,
            }
        }
    }
}

/// The fence for distances between unit vectors, if it differs from the plain one.
///
/// These crowd together below √2, where a plain fence would take in unrelated directions. The
/// tangent of the angle is the distance that a row had before it was scaled to unit length, so it is
/// fenced instead. Where the tangents vary widely, rows come near the origin, and their tail is too
/// long for that.
fn chord_fence(median: f64, decile: f64, multiple: f64) -> Option<f64> {
    let [median, decile] = [median, decile].map(|chord| libm::tan(2.0 * libm::asin(0.5 * chord)));
    let fence = median + multiple * (decile - median);
    (median < decile && decile < 1.6 * median).then(|| 2.0 * libm::sin(0.5 * libm::atan(fence)))
}
