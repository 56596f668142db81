//! Asks whether two pieces look like two Gaussians, where they touch too much to show a valley.

use std::f64::consts::TAU;

use super::line::{Bump, Line, Mark, PARTED};

/// How far apart the halves of one Gaussian are, in their own standard deviations: 2√(2/(π − 2)).
const HALVED_GAUSSIAN: f64 = 2.647;

/// Pieces whose variances or heights differ by more than this are a cluster and its halo.
const UNLIKE: f64 = 6.0;

/// Fewer rows than this have no shape to speak of, unless they are far apart.
const LEAST_ROWS: f64 = 16.0;

/// The line is fitted as a histogram, so that a fit takes the same time for any number of rows.
const BINS: usize = 64;

const EM_STEPS: usize = 8;

/// A log-likelihood ratio that is strong evidence: odds of about 150 to 1.
pub(super) const STRONG: f64 = 5.0;

/// Exponents of exp(−|x|^β), from the Gaussian to nearly uniform.
const SHAPES: [i32; 5] = [2, 3, 4, 6, 10];

/// Two Gaussians fitted to a line.
#[derive(Debug)]
pub(super) struct Mixture {
    /// The log-likelihood by which they beat the best single blob: round-topped, flat or skewed.
    pub advantage: f64,
    /// Their least density between the means, as a share of the lower peak: 1 with one peak.
    pub saddle: f64,
}

/// Whether the pieces are alike, and further apart than the halves of one Gaussian would be.
pub(super) fn is_plausible(line: &Line) -> bool {
    let [lower, upper] = line.bumps;
    let is_alike = |measure: fn(Bump) -> f64| {
        let (a, b) = (measure(lower), measure(upper));
        a.max(b) < UNLIKE * a.min(b)
    };
    // That separation has a standard error of about 2/√n.
    let error = 2.0 / ((lower.weight + upper.weight) / line.unit()).sqrt();
    (line.fewest >= LEAST_ROWS || line.separation() > PARTED)
        && line.separation() > HALVED_GAUSSIAN + 3.0 * error
        && is_alike(|bump| bump.variance)
        && is_alike(|bump| bump.weight / bump.variance.sqrt())
}

impl Mixture {
    pub(super) fn fit(line: &Line) -> Self {
        let places = || line.marks().map(|mark| mark.place);
        let start = places().fold(f64::INFINITY, f64::min);
        let length = places().fold(start, f64::max) - start;
        let unit = line.unit();

        // Places run from 0 to 1, and weights count observations.
        let mut bins: Vec<Mark> = (0..BINS)
            .map(|bin| Mark {
                place: (bin as f64 + 0.5) / BINS as f64,
                weight: 0.0,
            })
            .collect();
        for mark in line.marks() {
            let bin = ((mark.place - start) / length * BINS as f64) as usize;
            bins[bin.min(BINS - 1)].weight += mark.weight / unit;
        }
        let mut bumps = line.bumps.map(|bump| Bump {
            weight: bump.weight,
            mean: (bump.mean - start) / length,
            variance: bump.variance / (length * length),
        });

        let mut likelihood = 0.0;
        for _ in 0..EM_STEPS {
            (likelihood, bumps) = improve(&bins, bumps);
        }
        Self {
            advantage: likelihood - one_blob(&bins),
            saddle: saddle(bumps),
        }
    }
}

/// Each Gaussian's part of the mixture's density at `place`.
fn densities(bumps: [Bump; 2], place: f64) -> [f64; 2] {
    let total = bumps[0].weight + bumps[1].weight;
    bumps.map(|bump| {
        let variance = bump.variance.max((BINS as f64).powi(-2));
        let height = bump.weight / (total * (TAU * variance).sqrt());
        height * (-(place - bump.mean).powi(2) / (2.0 * variance)).exp() + f64::MIN_POSITIVE
    })
}

/// One step of expectation-maximisation: the log-likelihood of `bumps`, and better ones.
fn improve(bins: &[Mark], bumps: [Bump; 2]) -> (f64, [Bump; 2]) {
    let (mut likelihood, mut shares) = (0.0, [bins.to_vec(), bins.to_vec()]);
    for (index, bin) in bins.iter().enumerate() {
        let [lower, upper] = densities(bumps, bin.place);
        likelihood += bin.weight * (lower + upper).ln();
        shares[0][index].weight *= lower / (lower + upper);
        shares[1][index].weight *= upper / (lower + upper);
    }
    (likelihood, shares.map(|share| Bump::of(&share)))
}

/// The best log-likelihood of a uniform or a generalised normal density. The latter may have its
/// own scale on each side of the peak, if the evidence for that is strong.
fn one_blob(bins: &[Mark]) -> f64 {
    // The true ends lie a little beyond the last rows.
    const UNIFORM: f64 = -2.0;
    let count: f64 = bins.iter().map(|bin| bin.weight).sum();
    let likelihood = |shape: i32| {
        let beta = f64::from(shape);
        let exponent = 1.0 + beta.recip();
        let at_width =
            |width: f64| -count * (exponent * width.ln() + libm::lgamma(exponent) + beta.recip());
        let (mut even, mut skewed) = (f64::INFINITY, f64::INFINITY);
        for (peak, at) in bins.iter().enumerate() {
            let term = |bin: &Mark| bin.weight * (bin.place - at.place).abs().powi(shape);
            let moment = |side: &[Mark]| side.iter().map(term).sum::<f64>() * beta / count;
            let (left, right) = (moment(&bins[..peak]), moment(&bins[peak..]));
            let half_width = |moment: f64| moment.powf((beta + 1.0).recip());
            even = even.min(2.0 * half_width(f64::midpoint(left, right)));
            skewed = skewed.min(half_width(left) + half_width(right));
        }
        f64::max(at_width(even), at_width(skewed) - STRONG)
    };
    SHAPES.map(likelihood).into_iter().fold(UNIFORM, f64::max)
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
