//! Two pieces, projected on the line through their centres.

use super::pieces::{Cloud, Piece};
use crate::kernel::squared_distance;

/// No cut through one blob leaves its parts this many standard deviations apart. Halving a
/// Gaussian gives 2.65, and halving a uniform density 3.46.
pub(super) const PARTED: f64 = 5.0;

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
    /// The rows of the lower piece and of the upper one.
    pub sides: [Vec<Mark>; 2],
    pub bumps: [Bump; 2],
    /// The observations on the side that has fewer.
    pub fewest: f64,
    /// Rows of other pieces that lie along the way, once [`Self::add_passers`] has found them.
    pub passers: Vec<Mark>,
}

impl Line {
    pub(super) fn new(cloud: &Cloud<'_>, lower: &Piece, upper: &Piece) -> Self {
        let sides = [
            project(cloud, lower, upper, 1.0),
            project(cloud, upper, lower, -1.0),
        ];
        Self {
            bumps: [Bump::of(&sides[0]), Bump::of(&sides[1])],
            sides,
            fewest: lower.observations.min(upper.observations),
            passers: Vec::new(),
        }
    }

    /// Adds the rows of other pieces that are nearer to the line than to their own centre.
    ///
    /// Two cells of a clustering narrow where they meet, because other cells cut in. Without those
    /// rows the waist would pass for a valley.
    pub(super) fn add_passers(&mut self, cloud: &Cloud<'_>, pieces: &[Piece], pair: [usize; 2]) {
        let [lower, upper] = pair.map(|piece| &pieces[piece].centre[..]);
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
        for (_, other) in (0..).zip(pieces).filter(|(piece, _)| !pair.contains(piece)) {
            let (_, centre_offset) = locate(&other.centre);
            let left_out = (1.0 - 1.0 / other.rows.len() as f64).powi(-2);
            for (&row, &distance) in other.rows.iter().zip(&other.distances) {
                let own = distance * left_out;
                // By the triangle inequality, only the outer rows can be nearer to the line.
                if 4.0 * own > centre_offset {
                    let (along, offset) = locate(cloud.row(row));
                    if offset < own && 0.0 < along && along < 1.0 {
                        self.passers.push(Mark {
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
        let [lower, upper] = self.bumps;
        let deviation = f64::midpoint(lower.variance, upper.variance).sqrt();
        (upper.mean - lower.mean) / deviation.max(f64::MIN_POSITIVE.sqrt())
    }

    /// Whether a standard deviation of empty line lies between the sides. A long tail can be far
    /// from the mean of its cluster, but it starts where the cluster ends.
    pub(super) fn has_gap(&self) -> bool {
        let places = |side: usize| self.sides[side].iter().map(|mark| mark.place);
        let gap = places(1).fold(f64::INFINITY, f64::min) - places(0).fold(f64::MIN, f64::max);
        gap > self.bumps[0].variance.max(self.bumps[1].variance).sqrt()
    }

    pub(super) fn marks(&self) -> impl Iterator<Item = Mark> + Clone {
        self.sides.iter().flatten().chain(&self.passers).copied()
    }

    /// The weight of one observation among these marks (Kish).
    pub(super) fn unit(&self) -> f64 {
        let sum = |power| {
            self.marks()
                .map(|mark| mark.weight.powi(power))
                .sum::<f64>()
        };
        sum(2) / sum(1)
    }
}

/// The rows of `own`, negative towards `own` if `sign` is 1.
///
/// Each row is left out of its own centre. In many dimensions it would otherwise pull the line
/// towards itself, and noise would part into two bumps.
fn project(cloud: &Cloud<'_>, own: &Piece, other: &Piece, sign: f64) -> Vec<Mark> {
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
