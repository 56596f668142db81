//! Tells two overlapping Gaussians from one blob, where the rows are too few to show a valley.

use std::f64::consts::TAU;

use super::line::{Bump, Mark};

const EM_STEPS: usize = 6;

/// Exponents β of the densities exp(−|x|^β), from the Gaussian to nearly even.
const SHAPES: [i32; 5] = [2, 3, 4, 6, 12];

/// The log-likelihood by which two Gaussians, started from `sides`, beat the best single blob.
pub(super) fn advantage(sides: &[Vec<Mark>; 2]) -> f64 {
    let marks = &sides.concat();
    let mut bumps = sides.each_ref().map(|side| Bump::of(side));
    let (all, mut likelihood) = (Bump::of(marks), 0.0);
    for _ in 0..EM_STEPS {
        let mut shares = [marks.to_vec(), marks.to_vec()];
        likelihood = 0.0;
        for (index, mark) in marks.iter().enumerate() {
            let [lower, upper] = bumps.map(|bump| density(bump, mark.place) + f64::MIN_POSITIVE);
            likelihood +=
                mark.weight * ((lower + upper) / (bumps[0].weight + bumps[1].weight)).ln();
            shares[0][index].weight *= lower / (lower + upper);
            shares[1][index].weight *= upper / (lower + upper);
        }
        bumps = shares.map(|share| Bump::of(&share));
    }
    let singles = SHAPES.map(|shape| one_blob(marks, all, shape));
    likelihood - singles.into_iter().fold(f64::MIN, f64::max)
}

fn density(
    Bump {
        weight,
        mean,
        variance,
    }: Bump,
    place: f64,
) -> f64 {
    weight * (-(place - mean).powi(2) / (2.0 * variance)).exp() / (TAU * variance).sqrt()
}

/// The log-likelihood of the generalised normal density of this `shape`, at its best width.
fn one_blob(marks: &[Mark], all: Bump, shape: i32) -> f64 {
    let (beta, deviation) = (f64::from(shape), all.variance.sqrt());
    let term = |mark: &Mark| mark.weight * ((mark.place - all.mean) / deviation).abs().powi(shape);
    let moment = marks.iter().map(term).sum::<f64>() / all.weight;
    let width = 2.0 * deviation * (beta * moment).powf(beta.recip());
    -all.weight * (width.ln() + libm::lgamma(1.0 + beta.recip()) + beta.recip())
}
