//! The Anderson–Darling test of normality, with the mean and variance taken from the sample.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::data::statistics::{Spread, Weighted};

/// The factor that brings the statistic of a small sample to its limiting distribution.
#[derive(Clone, Copy, Debug)]
pub(super) enum Correction {
    /// 1 + 4/n − 25/n², from the G-means paper. It doubles the false alarms at n = 20.
    Published,
    /// 1 + 0.75/n + 2.25/n².
    Calibrated,
}

/// The chance that `n` normal values look as far from normal as `sample`, which is worth that many.
///
/// Equal values give 1, since there is nothing in them to split.
pub(super) fn p_value(mut sample: Vec<Weighted>, n: f64, correction: Correction) -> f64 {
    let factor = match correction {
        Correction::Published => 1.0 + 4.0 / n - 25.0 / (n * n),
        Correction::Calibrated => 1.0 + 0.75 / n + 2.25 / (n * n),
    };
    statistic(&mut sample, n).map_or(1.0, |a| limiting_tail(a * factor))
}

/// A² of the weighted distribution, or `None` if it has no spread.
fn statistic(sample: &mut [Weighted], n: f64) -> Option<f64> {
    sample.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let Spread {
        weight: total,
        mean,
        variance,
    } = Spread::of(sample.iter().copied());
    let sd = (variance * n / (n - 1.0)).sqrt();
    if sample.first()?.0 == sample.last()?.0 || !sd.is_normal() {
        return None;
    }
    let (mut sum, mut passed) = (0.0, 0.0);
    for &(x, weight) in &*sample {
        let (share, (below, above)) = (weight / total, ln_tails((x - mean) / sd));
        let rank = passed + share / 2.0;
        sum += 2.0 * share * (rank * below + (1.0 - rank) * above);
        passed += share;
    }
    Some(-n * (1.0 + sum))
}

/// ln Φ(z) and ln(1 − Φ(z)), both from the smaller tail so that neither rounds to ln 0.
fn ln_tails(z: f64) -> (f64, f64) {
    let tail = (0.5 * libm::erfc(z.abs() * FRAC_1_SQRT_2)).max(f64::MIN_POSITIVE);
    let (small, large) = (tail.ln(), (-tail).ln_1p());
    if z < 0.0 {
        (small, large)
    } else {
        (large, small)
    }
}

/// P(A² > a) for a large normal sample, from fits to the limiting distribution.
fn limiting_tail(a: f64) -> f64 {
    if a >= 0.56 {
        (0.88326 - 5.00253 * a - 0.93635 * a.ln() - 0.29114 / a).exp()
    } else if a >= 0.34 {
        (0.9177 - 4.279 * a - 1.38 * a * a).exp()
    } else if a >= 0.2 {
        1.0 - (-8.318 + 42.796 * a - 59.938 * a * a).exp()
    } else {
        1.0 - (-13.436 + 101.14 * a - 223.73 * a * a).exp()
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_tail_matches_the_critical_values() {
        for (a, level) in [
            (0.6306, 0.1),
            (1.0349, 0.01),
            (1.8692, 1e-4),
            (3.6032, 1e-8),
        ] {
            assert_relative_eq!(limiting_tail(a), level, max_relative = 0.006);
        }
    }

    #[test]
    fn the_statistic_matches_scipy() {
        let a = statistic(
            &mut [9.0, 1.0, 2.0, 4.0, 4.5, 30.0, 7.0, -3.0].map(|x| (x, 1.0)),
            8.0,
        )
        .unwrap();
        assert_relative_eq!(a, 0.826607707258237, max_relative = 1e-12);
    }

    #[test]
    fn normal_samples_have_uniform_p_values() {
        let mut rng = crate::Rng::new(1);
        let mut sample = || {
            (0..30)
                .map(|_| (rng.sample(rand_distr::StandardNormal), 1.0))
                .collect()
        };
        let p: Vec<f64> = (0..5000)
            .map(|_| p_value(sample(), 30.0, Correction::Calibrated))
            .collect();
        for level in [0.05, 0.3, 0.6, 0.9] {
            let share = p.iter().filter(|&&p| p < level).count() as f64 / 5000.0;
            assert!((share - level).abs() < 0.03, "{share} below {level}");
        }
    }
}
