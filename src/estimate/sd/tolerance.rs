//! The test of the improved methods: does a cut lower the standard deviation enough?

use crate::data::axes::normalize;
use crate::estimate::group::Group;

/// Either side of a cut, seen along the line across it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    pub count: f64,
    pub variance: f64,
}

/// How far the standard deviation must fall for a cut to part two clusters.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tolerance {
    /// A fall in the data's units, asked for on top of the learned one.
    pub extra: f64,
}

/// The halves of a flat sample have means √12 of their standard deviations apart. No sample with
/// a single peak can be cut more cleanly.
const FLAT_SEPARATION: f64 = 3.464_101_615_137_754_6;

/// On n ≥ 40 flat values, the logarithm of the separation exceeds its limit by this much over √n
/// less than once in a hundred times.
const SAMPLING_MARGIN: f64 = 2.25;

impl Tolerance {
    /// How many standard deviations apart the means are, over what a flat sample of the same size
    /// could show. Above 1, the sides are two clusters.
    pub(super) fn separation(self, a: Side, b: Side, distance: f64) -> f64 {
        let after = ((a.variance + b.variance) / 2.0).sqrt();
        let before = after.hypot(distance / 2.0);
        if before - after <= self.extra {
            return 0.0;
        }
        // The smaller side limits what is known.
        let count = 4.0 * a.count * b.count / (a.count + b.count);
        let needed = FLAT_SEPARATION * (SAMPLING_MARGIN / count.sqrt()).exp();
        (distance / after / needed).min(f64::MAX)
    }

    /// The [`separation`](Self::separation) of two groups along the line between their means.
    pub(super) fn separation_between(self, a: &Group<'_>, b: &Group<'_>) -> f64 {
        let mut line = (&a.mean - &b.mean).to_vec();
        let length = normalize(&mut line);
        // In many dimensions, the noise in the two means alone puts them well apart.
        let noise = |group: &Group| group.variance / group.count;
        let distance = (length * length - noise(a) - noise(b)).max(0.0).sqrt();
        let side = |group: &Group| Side {
            count: group.count,
            variance: group.variance_along(&line),
        };
        self.separation(side(a), side(b), distance)
    }
}
