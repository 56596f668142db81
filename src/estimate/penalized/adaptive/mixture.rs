//! Tells two overlapping Gaussians from one blob, where the rows are too few to show a valley.

use std::f64::consts::TAU;

use super::line::{Projected, spread};
use crate::data::statistics::Spread;

const EM_STEPS: usize = 6;

/// Exponents β of the densities exp(−|x|^β), from the Gaussian to nearly even.
const SHAPES: [i32; 5] = [2, 3, 4, 6, 12];

/// The log-likelihood by which two Gaussians, started from `sides`, beat the best single blob.
pub(super) fn log_likelihood_ratio(sides: &[Vec<Projected>; 2], others: &[Projected]) -> f64 {
    let projected = &[&sides[0][..], &sides[1], others].concat();
    let mut spreads = sides.each_ref().map(|side| spread(side));
    let (all, mut likelihood) = (spread(projected), 0.0);
    for _ in 0..EM_STEPS {
        let mut shares = [projected.to_vec(), projected.to_vec()];
        likelihood = 0.0;
        for (index, row) in projected.iter().enumerate() {
            let [lower, upper] =
                spreads.map(|gaussian| density(gaussian, row.place) + f64::MIN_POSITIVE);
            likelihood +=
                row.weight * ((lower + upper) / (spreads[0].weight + spreads[1].weight)).ln();
            shares[0][index].weight *= lower / (lower + upper);
            shares[1][index].weight *= upper / (lower + upper);
        }
        spreads = shares.map(|share| spread(&share));
    }
    let singles = SHAPES.map(|shape| one_blob(projected, all, shape));
    likelihood - singles.into_iter().fold(f64::MIN, f64::max)
}

fn density(
    Spread {
        weight,
        mean,
        variance,
    }: Spread,
    place: f64,
) -> f64 {
    weight * (-(place - mean).powi(2) / (2.0 * variance)).exp() / (TAU * variance).sqrt()
}

/// The log-likelihood of the generalised normal density of this `shape`, at its best width.
fn one_blob(projected: &[Projected], all: Spread, shape: i32) -> f64 {
    let (beta, deviation) = (f64::from(shape), all.variance.sqrt());
    let term =
        |row: &Projected| row.weight * ((row.place - all.mean) / deviation).abs().powi(shape);
    let moment = projected.iter().map(term).sum::<f64>() / all.weight;
    let width = 2.0 * deviation * (beta * moment).powf(beta.recip());
    -all.weight * (width.ln() + libm::lgamma(1.0 + beta.recip()) + beta.recip())
}
