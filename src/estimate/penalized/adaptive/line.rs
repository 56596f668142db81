//! Two clusters, projected on the line through their centres.

use std::f64::consts::PI;

use super::cloud::{Cloud, Cluster};
use super::thresholds::{CLEAR, CLEAR_SEPARATION, FEW_ROWS, SIGNIFICANT, TWO_PEAKS};
use super::{mixture, windows};
use crate::data::statistics::Spread;
use crate::kernel::squared_distance;

/// One row on the line. Places are measured from the midpoint of the centres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Projected {
    pub place: f64,
    pub weight: f64,
}

#[derive(Debug)]
pub(super) struct Line {
    /// The rows of the lower cluster and of the upper one.
    sides: [Vec<Projected>; 2],
    spreads: [Spread; 2],
    /// The observations on the side that has fewer.
    fewest: f64,
    /// Rows of other clusters that lie along the way, once they have been added.
    third_party_rows: Vec<Projected>,
}

impl Line {
    pub(super) fn new(cloud: &Cloud<'_>, lower: &Cluster, upper: &Cluster) -> Self {
        let sides = [
            project(cloud, lower, upper, 1.0),
            project(cloud, upper, lower, -1.0),
        ];
        Self {
            spreads: [spread(&sides[0]), spread(&sides[1])],
            sides,
            fewest: lower.observations.min(upper.observations),
            third_party_rows: Vec::new(),
        }
    }

    /// Adds the rows of other clusters that are nearer to the line than to their own centre.
    ///
    /// Two cells of a clustering narrow where they meet, because other cells cut in. Without those
    /// rows the waist would pass for a valley.
    pub(super) fn add_third_party_rows<'c>(
        &mut self,
        cloud: &Cloud<'_>,
        pair: [&Cluster; 2],
        others: impl Iterator<Item = &'c Cluster>,
    ) {
        let [lower, upper] = pair.map(|cluster| &cluster.centre[..]);
        let squared_length = squared_distance(lower, upper);
        // How far along the line a point lies, and its squared distance from it.
        let locate = |point: &[f64]| {
            let from_lower = squared_distance(point, lower);
            let along =
                0.5 + (from_lower - squared_distance(point, upper)) / (2.0 * squared_length);
            let nearest = along.clamp(0.0, 1.0);
            let offset = from_lower - nearest * (2.0 * along - nearest) * squared_length;
            (along, offset)
        };
        for other in others {
            let (_, centre_offset) = locate(&other.centre);
            let left_out = (1.0 - 1.0 / other.rows.len() as f64).powi(-2);
            for (&row, &distance) in other.rows.iter().zip(&other.distances) {
                let own = distance * left_out;
                // By the triangle inequality, only the outer rows can be nearer to the line.
                if 4.0 * own > centre_offset {
                    let (along, offset) = locate(cloud.row(row));
                    if offset < own && 0.0 < along && along < 1.0 {
                        self.third_party_rows.push(Projected {
                            place: (along - 0.5) * squared_length.sqrt(),
                            weight: cloud.points.weight(row),
                        });
                    }
                }
            }
        }
    }

    /// The distance between the two means, in standard deviations.
    pub(super) fn separation(&self) -> f64 {
        let [lower, upper] = self.spreads;
        let deviation = f64::midpoint(lower.variance, upper.variance).sqrt();
        (upper.mean - lower.mean) / deviation.max(f64::MIN_POSITIVE.sqrt())
    }

    /// The depth of the valley between the sides, in standard errors, whatever their shapes.
    pub(super) fn depth(&self) -> f64 {
        let excess = self.separation() / CLEAR_SEPARATION;
        // The chance that m rows on each side all fall s times closer to their means than they
        // need to is about s^(2 − 2m), which a normal tail exp(−z²/2) turns into z.
        let by_gap = (excess > 1.0 && self.has_gap())
            .then(|| (4.0 * (self.fewest - 1.0) * excess.ln()).sqrt());
        match by_gap {
            Some(depth @ CLEAR..) => depth,
            _ => {
                windows::depth(&self.sides, &self.third_party_rows).max(by_gap.unwrap_or(f64::MIN))
            }
        }
    }

    /// Whether the sides look like two Gaussians of like spread.
    pub(super) fn has_two_peaks(&self) -> bool {
        let [lower, upper] = self.spreads;
        // Halving one Gaussian gives this separation, with a standard error of about 2/√n.
        let halved = 2.0 * (2.0 / (PI - 2.0)).sqrt();
        let error = 2.0 / (lower.weight + upper.weight).sqrt();

        self.separation() > halved + SIGNIFICANT * error
            && 2.0 * self.fewest > FEW_ROWS
            && lower.variance.max(upper.variance)
                < CLEAR_SEPARATION * lower.variance.min(upper.variance)
            && mixture::log_likelihood_ratio(&self.sides, &self.third_party_rows) > TWO_PEAKS
    }

    /// Whether a standard deviation of empty line lies between the sides. A long tail can be far
    /// from the mean of its cluster, but it starts where the cluster ends.
    fn has_gap(&self) -> bool {
        let places = |side: usize| self.sides[side].iter().map(|row| row.place);
        let gap = places(1).fold(f64::INFINITY, f64::min) - places(0).fold(f64::MIN, f64::max);
        gap > self.spreads[0]
            .variance
            .max(self.spreads[1].variance)
            .sqrt()
    }

    /// The weight that lies on the wrong side of the border, over that of the lighter side. The
    /// border is as many standard deviations from the one mean as from the other.
    pub(super) fn overlap(&self) -> f64 {
        let [lower, upper] = self.spreads;
        let [low, high] =
            [lower, upper].map(|spread| spread.variance.sqrt().max(f64::MIN_POSITIVE));
        let border = lower.mean + (upper.mean - lower.mean) * low / (low + high);
        let above = self.sides[0].iter().filter(|row| row.place > border);
        let below = self.sides[1].iter().filter(|row| row.place < border);
        above.chain(below).map(|row| row.weight).sum::<f64>() / lower.weight.min(upper.weight)
    }
}

/// The rows of `own`, negative towards `own` if `sign` is 1.
///
/// Each row is left out of its own centre. In many dimensions it would otherwise pull the line
/// towards itself, and noise would part into two peaks.
fn project(cloud: &Cloud<'_>, own: &Cluster, other: &Cluster, sign: f64) -> Vec<Projected> {
    let squared_length = squared_distance(&own.centre, &other.centre);
    let row = |(&row, &to_own): (&usize, &f64)| {
        let weight = cloud.points.weight(row);
        let to_other = squared_distance(cloud.row(row), &other.centre);
        // Without the row, its centre moves away by this share of their distance.
        let shift = weight / (own.weight - weight).max(weight);
        let moved = squared_length + shift * (to_own + squared_length - to_other + shift * to_own);
        let length = moved.max(f64::MIN_POSITIVE).sqrt();
        Projected {
            place: sign * (to_own * (1.0 + shift).powi(2) - to_other) / (2.0 * length),
            weight,
        }
    };
    own.rows.iter().zip(&own.distances).map(row).collect()
}

pub(super) fn spread(rows: &[Projected]) -> Spread {
    Spread::of(rows.iter().map(|row| (row.place, row.weight)))
}
