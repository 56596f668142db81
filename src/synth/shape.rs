//! The points of one cluster about the origin.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::data::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Gaussian,
    Ball,
}

impl Shape {
    /// Overwrites `point` with a draw of unit spread.
    pub(super) fn draw(self, point: &mut [f64], rng: &mut Rng) {
        match self {
            Self::Gaussian => point.fill_with(|| rng.sample(StandardNormal)),
            Self::Ball => {
                let radius = rng.uniform().powf(1.0 / point.len() as f64);
                draw_on_sphere(point, radius, rng);
            }
        }
    }
}

/// Overwrites `point` with one in a uniform direction, `radius` from the origin.
pub(super) fn draw_on_sphere(point: &mut [f64], radius: f64, rng: &mut Rng) {
    let mut length = 0.0;
    while length == 0.0 {
        Shape::Gaussian.draw(point, rng);
        length = point.iter().map(|value| value * value).sum::<f64>().sqrt();
    }
    point.iter_mut().for_each(|value| *value *= radius / length);
}

/// Shrinks each axis, then rotates.
#[derive(Default)]
pub(super) struct Stretch {
    scales: Vec<f64>,
    /// Rotations in the plane of two axes, with their sine and cosine. A few for each axis mix
    /// them all, without the d² cost of a full matrix.
    turns: Vec<(usize, usize, (f64, f64))>,
}

impl Stretch {
    /// Axes from 1 down to 1 / `elongation`, log-uniform in between.
    pub(super) fn random(dims: usize, elongation: f64, rng: &mut Rng) -> Self {
        if dims == 1 || elongation == 1.0 {
            return Self::default();
        }
        let exponents = [0.0, 1.0]
            .into_iter()
            .chain(std::iter::repeat_with(|| rng.uniform()));
        let scales = exponents
            .take(dims)
            .map(|exponent| elongation.powf(-exponent))
            .collect();
        let turn = |index: usize| {
            let other = index + 1 + rng.index(dims - 1);
            (index % dims, other % dims, (TAU * rng.uniform()).sin_cos())
        };
        Self {
            scales,
            turns: (0..3 * dims).map(turn).collect(),
        }
    }

    pub(super) fn apply(&self, point: &mut [f64]) {
        for (value, scale) in point.iter_mut().zip(&self.scales) {
            *value *= scale;
        }
        for &(a, b, (sin, cos)) in &self.turns {
            (point[a], point[b]) = (
                cos * point[a] - sin * point[b],
                sin * point[a] + cos * point[b],
            );
        }
    }
}
