//! Asks whether two pieces look like two Gaussians, where they touch too much to show a valley.

use std::f64::consts::TAU;

use super::line::{Bump, Line, Mark};

/// How far apart the halves of one Gaussian are, in their own standard deviations: 2√(2/(π − 2)).
const HALVED_GAUSSIAN: f64 = 2.647;

/// Pieces whose variances differ by more than this are a cluster and its halo, not two alike.
const UNLIKE_VARIANCES: f64 = 6.0;

/// Fewer rows than this have no shape to speak of.
const LEAST_ROWS: usize = 16;

const EM_STEPS: usize = 8;

/// Exponents of exp(−|x|^β), from the Gaussian to nearly uniform.
const SHAPES: [i32; 5] = [2, 3, 4, 6, 10];

/// Two Gaussians fitted to a line.
#[derive(Debug)]
pub(super) struct Mixture {
    /// The log-likelihood by which they beat the best single blob, round-topped or flat.
    pub advantage: f64,
    /// Their least density between the means, as a share of the lower peak: 1 with one peak.
    pub saddle: f64,
}

/// Whether the pieces are alike, and further apart than the halves of one Gaussian would be.
pub(super) fn is_plausible(line: &Line) -> bool {
    let [lower, upper] = line.bumps;
    // That separation has a standard error of about 2/√n.
    let error = 2.0 / ((lower.weight + upper.weight) / line.unit()).sqrt();
    line.sides.iter().all(|side| side.len() >= LEAST_ROWS)
        && line.separation() > HALVED_GAUSSIAN + 3.0 * error
        && lower.variance.max(upper.variance)
            < UNLIKE_VARIANCES * lower.variance.min(upper.variance)
}

impl Mixture {
    pub(super) fn fit(line: &Line) -> Self {
        // In standard units, with weights that count observations.
        let (whole, unit) = (Bump::of(&line.marks().collect::<Vec<_>>()), line.unit());
        let standard = |mark: Mark| Mark {
            place: (mark.place - whole.mean) / whole.variance.sqrt(),
            weight: mark.weight / unit,
        };
        let marks: Vec<Mark> = line.marks().map(standard).collect();
        let (lower, upper) = marks.split_at(line.sides[0].len());
        let mut bumps = [lower, &upper[..line.sides[1].len()]].map(Bump::of);

        let mut likelihood = 0.0;
        for _ in 0..EM_STEPS {
            (likelihood, bumps) = improve(&marks, bumps);
        }
        Self {
            advantage: likelihood - one_blob(&marks),
            saddle: saddle(bumps),
        }
    }
}

/// Each Gaussian's part of the mixture's density at `place`.
fn densities(bumps: [Bump; 2], place: f64) -> [f64; 2] {
    let total = bumps[0].weight + bumps[1].weight;
    bumps.map(|bump| {
        let height = bump.weight / (total * (TAU * bump.variance).sqrt());
        height * (-(place - bump.mean).powi(2) / (2.0 * bump.variance)).exp() + f64::MIN_POSITIVE
    })
}

/// One step of expectation-maximisation: the log-likelihood of `bumps`, and better ones.
fn improve(marks: &[Mark], bumps: [Bump; 2]) -> (f64, [Bump; 2]) {
    let (mut likelihood, mut shares) = (0.0, [marks.to_vec(), marks.to_vec()]);
    for (row, mark) in marks.iter().enumerate() {
        let [lower, upper] = densities(bumps, mark.place);
        likelihood += mark.weight * (lower + upper).ln();
        shares[0][row].weight *= lower / (lower + upper);
        shares[1][row].weight *= upper / (lower + upper);
    }
    (likelihood, shares.map(|share| Bump::of(&share)))
}

/// The best log-likelihood of a uniform or a generalised normal density.
fn one_blob(marks: &[Mark]) -> f64 {
    let count: f64 = marks.iter().map(|mark| mark.weight).sum();
    let places = || marks.iter().map(|mark| mark.place);
    let range = places().fold(0.0, f64::max) - places().fold(0.0, f64::min);
    // The true ends lie a little beyond the last rows.
    let uniform = -count * range.ln() - 2.0;

    let likelihood = |shape: i32| {
        let moment = |centre: f64, power: i32| -> f64 {
            let term = |mark: &Mark| mark.weight * (mark.place - centre).abs().powi(power);
            marks.iter().map(term).sum()
        };
        let pull = |centre: f64| -> f64 {
            let offsets = marks.iter().map(|mark| (mark.weight, mark.place - centre));
            offsets
                .map(|(weight, x)| weight * x * x.abs().powi(shape - 2))
                .sum()
        };
        let beta = f64::from(shape);
        let newton = |centre, _| centre + pull(centre) / ((beta - 1.0) * moment(centre, shape - 2));
        let centre = (0..4).fold(0.0, newton);
        let scale = (beta * moment(centre, shape) / count).powf(beta.recip());
        -count * ((2.0 * scale * libm::tgamma(1.0 + beta.recip())).ln() + beta.recip())
    };
    SHAPES.map(likelihood).into_iter().fold(uniform, f64::max)
}

fn saddle(bumps: [Bump; 2]) -> f64 {
    let heights: Vec<f64> = (0..=32)
        .map(|step| bumps[0].mean + (bumps[1].mean - bumps[0].mean) * f64::from(step) / 32.0)
        .map(|place| densities(bumps, place).iter().sum())
        .collect();
    let highest = |heights: &[f64]| heights.iter().copied().fold(0.0, f64::max);
    (0..heights.len())
        .map(|at| heights[at] / highest(&heights[..=at]).min(highest(&heights[at..])))
        .fold(1.0, f64::min)
}
