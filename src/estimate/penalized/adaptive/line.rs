//! Two clusters, projected on the line through their centres.

use std::f64::consts::PI;

use super::cloud::{Cloud, Cluster};
use super::thresholds::{CLEAR, FEW_ROWS, PARTED, SIGNIFICANT, TWO_PEAKS};
use super::{mixture, windows};
use crate::kernel::squared_distance;

/// One row on the line. Places are measured from the midpoint of the centres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub place: f64,
    pub weight: f64,
}

/// The weight, mean and variance of some marks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bump {
    pub weight: f64,
    pub mean: f64,
    pub variance: f64,
}

#[derive(Debug)]
pub(super) struct Line {
    /// The rows of the lower cluster and of the upper one.
    sides: [Vec<Mark>; 2],
    bumps: [Bump; 2],
    /// The observations on the side that has fewer.
    fewest: f64,
}

impl Line {
    pub(super) fn new(cloud: &Cloud<'_>, lower: &Cluster, upper: &Cluster) -> Self {
        let sides = [
            project(cloud, lower, upper, 1.0),
            project(cloud, upper, lower, -1.0),
        ];
        Self {
            bumps: [Bump::of(&sides[0]), Bump::of(&sides[1])],
            sides,
            fewest: lower.observations.min(upper.observations),
        }
    }

    /// The distance between the two means, in standard deviations.
    pub(super) fn separation(&self) -> f64 {
        let [lower, upper] = self.bumps;
        let deviation = f64::midpoint(lower.variance, upper.variance).sqrt();
        (upper.mean - lower.mean) / deviation.max(f64::MIN_POSITIVE.sqrt())
    }

    /// The depth of the valley between the sides, in standard errors, whatever their shapes.
    pub(super) fn depth(&self) -> f64 {
        let excess = self.separation() / PARTED;
        // The chance that m rows on each side all fall s times closer to their means than they
        // need to is about s^(2 − 2m), which a normal tail exp(−z²/2) turns into z.
        let by_gap = (excess > 1.0 && self.has_gap())
            .then(|| (4.0 * (self.fewest - 1.0) * excess.ln()).sqrt());
        match by_gap {
            Some(depth @ CLEAR..) => depth,
            _ => windows::depth(&self.sides).max(by_gap.unwrap_or(f64::MIN)),
        }
    }

    /// Whether the sides look like two Gaussians of like spread.
    pub(super) fn has_two_peaks(&self) -> bool {
        let [lower, upper] = self.bumps;
        // Halving one Gaussian gives this separation, with a standard error of about 2/√n.
        let halved = 2.0 * (2.0 / (PI - 2.0)).sqrt();
        let error = 2.0 / (lower.weight + upper.weight).sqrt();

        self.separation() > halved + SIGNIFICANT * error
            && 2.0 * self.fewest > FEW_ROWS
            && lower.variance.max(upper.variance) < PARTED * lower.variance.min(upper.variance)
            && mixture::advantage(&self.sides) > TWO_PEAKS
    }

    /// Whether a standard deviation of empty line lies between the sides. A long tail can be far
    /// from the mean of its cluster, but it starts where the cluster ends.
    fn has_gap(&self) -> bool {
        let places = |side: usize| self.sides[side].iter().map(|mark| mark.place);
        let gap = places(1).fold(f64::INFINITY, f64::min) - places(0).fold(f64::MIN, f64::max);
        gap > self.bumps[0].variance.max(self.bumps[1].variance).sqrt()
    }

    /// The weight that lies on the wrong side of the border, over that of the lighter side. The
    /// border is as many standard deviations from the one mean as from the other.
    pub(super) fn overlap(&self) -> f64 {
        let [lower, upper] = self.bumps;
        let [low, high] = [lower, upper].map(|bump| bump.variance.sqrt().max(f64::MIN_POSITIVE));
        let border = lower.mean + (upper.mean - lower.mean) * low / (low + high);
        let above = self.sides[0].iter().filter(|mark| mark.place > border);
        let below = self.sides[1].iter().filter(|mark| mark.place < border);
        above.chain(below).map(|mark| mark.weight).sum::<f64>() / lower.weight.min(upper.weight)
    }
}

/// The rows of `own`, negative towards `own` if `sign` is 1.
///
/// Each row is left out of its own centre. In many dimensions it would otherwise pull the line
/// towards itself, and noise would part into two bumps.
fn project(cloud: &Cloud<'_>, own: &Cluster, other: &Cluster, sign: f64) -> Vec<Mark> {
    let squared_length = squared_distance(&own.centre, &other.centre);
    let mark = |(&row, &to_own): (&usize, &f64)| {
        let weight = cloud.points.weight(row);
        let to_other = squared_distance(cloud.row(row), &other.centre);
        // Without the row, its centre moves away by this share of their distance.
        let shift = weight / (own.weight - weight).max(weight);
        let moved = squared_length + shift * (to_own + squared_length - to_other + shift * to_own);
        let length = moved.max(f64::MIN_POSITIVE).sqrt();
        Mark {
            place: sign * (to_own * (1.0 + shift).powi(2) - to_other) / (2.0 * length),
            weight,
        }
    };
    own.rows.iter().zip(&own.distances).map(mark).collect()
}

impl Bump {
    pub(super) fn of(marks: &[Mark]) -> Self {
        let weight: f64 = marks.iter().map(|mark| mark.weight).sum();
        let average = |term: &dyn Fn(f64) -> f64| {
            let terms = marks.iter().map(|mark| mark.weight * term(mark.place));
            terms.sum::<f64>() / weight
        };
        let mean = average(&|place| place);
        Self {
            weight,
            mean,
            variance: average(&|place| (place - mean).powi(2)),
        }
    }
}
