//! The ideal-cluster formulas, against exact values and against sampled balls.

use std::f64::consts::PI;

use approx::assert_relative_eq;
use kfind::Result;
use kfind::ideal::{IdealClusters, alpha, ball_volume, beta, gamma};
use kfind::ndarray::{Array2, Axis};
use kfind::prelude::*;
use kfind::synth::Blobs;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const POINTS_PER_BALL: usize = 4000;

#[test]
fn the_constants_have_their_closed_forms() {
    for (dims, volume, a, g) in [
        (1, 4.0, 1.0 / 3.0, 0.5),
        (2, 4.0 * PI, 0.5, 4.0 / (3.0 * PI)),
        (3, 32.0 * PI / 3.0, 0.6, 0.375),
    ] {
        assert_relative_eq!(ball_volume(dims, 2.0), volume, max_relative = 1e-14);
        assert_relative_eq!(alpha(dims), a);
        assert_relative_eq!(gamma(dims), g, max_relative = 1e-14);
    }
    assert_relative_eq!(beta(1), 1.0 / 24.0, max_relative = 1e-14);
    assert_relative_eq!(beta(3), 147.0 / 640.0, max_relative = 1e-14);
    assert_eq!(ball_volume(0, 0.0), 1.0);
    // V(d) = V(d − 2) · 2πR²/d, far beyond where Γ overflows.
    assert_relative_eq!(
        ball_volume(1000, 8.0) / ball_volume(998, 8.0),
        0.128 * PI,
        max_relative = 1e-10
    );
}

#[test]
fn five_segments_by_hand() -> Result<()> {
    // R = 3, L = 5 and V = 6.
    let ideal = IdealClusters::new(5, 1, 3.0, 10.0)?;
    for (found, expected) in [
        (ideal.rho(), 1.5),
        (ideal.sphere_error(), 18.0),
        (ideal.half_sphere_error(), 2.25),
        (ideal.dumbbell_error(), 336.0),
        (ideal.error_with_one_fewer().unwrap(), 390.0),
        (ideal.error(), 90.0),
        (ideal.error_with_one_more(), 76.5),
        (ideal.lambda_bounds().start, 13.5),
        (ideal.lambda_bounds().end, 300.0),
        (ideal.lambda(), 150.0),
        (
            ideal.multiplicative_drop_before().unwrap(),
            4.0 * 390.0 - 5.0 * 90.0,
        ),
        (ideal.multiplicative_drop_after(), 5.0 * 90.0 - 6.0 * 76.5),
        (ideal.with_points(60).error(), 180.0),
    ] {
        assert_relative_eq!(found, expected, max_relative = 1e-12);
    }
    Ok(())
}

#[test]
fn one_ball_has_nothing_before_it() -> Result<()> {
    let ball = IdealClusters::new(1, 2, 1.0, 2.0)?;
    assert_eq!(
        (
            ball.error_with_one_fewer(),
            ball.multiplicative_drop_before()
        ),
        (None, None)
    );
    assert_eq!(ball.lambda_bounds().end, f64::INFINITY);
    Ok(())
}

#[test]
fn a_volume_that_overflows_gives_infinite_figures() -> Result<()> {
    let vast = IdealClusters::new(2, 1000, 100.0, 400.0)?;
    assert_eq!(vast.multiplicative_drop_before(), Some(f64::INFINITY));
    assert_eq!(vast.multiplicative_drop_after(), f64::NEG_INFINITY);
    assert_relative_eq!(vast.with_points(1002).error(), 1e7);
    Ok(())
}

#[test]
fn impossible_clusters_are_refused() {
    for (k, dims, radius, spacing, cause) in [
        (0, 2, 1.0, 4.0, "k"),
        (2, 0, 1.0, 4.0, "dims"),
        (2, usize::MAX, 1.0, 4.0, "dims"),
        (2, 2, 0.0, 4.0, "radius"),
        (2, 2, 1e200, 4e200, "radius"),
        (2, 2, f64::NAN, 4.0, "radius"),
        (2, 2, 2.5, 4.9, "spacing"),
        (2, 2, 1.0, f64::INFINITY, "spacing"),
    ] {
        let message = IdealClusters::new(k, dims, radius, spacing)
            .unwrap_err()
            .to_string();
        assert!(message.starts_with(cause), "{message}");
    }
}

/// Sampled balls with their formulas. `spacing` is in radii.
fn balls(
    k: usize,
    dims: usize,
    radius: f64,
    spacing: f64,
    seed: u64,
) -> Result<(Array2<f64>, IdealClusters)> {
    let blobs = Blobs::balls(k, dims)
        .size(POINTS_PER_BALL)
        .spread(radius)
        .spacing(spacing * radius);
    let ideal = IdealClusters::new(k, dims, radius, spacing * radius)?;
    Ok((
        blobs.seed(seed).generate()?.points,
        ideal.with_points(k * POINTS_PER_BALL),
    ))
}

fn scatter(points: &Array2<f64>) -> f64 {
    points.var_axis(Axis(0), 0.0).sum() * points.nrows() as f64
}

/// The errors that the clusterer reaches at k − 1, k and k + 1.
fn errors_around(points: &Array2<f64>, k: usize) -> Result<[f64; 3]> {
    let error = |k| {
        KMeans::new()
            .restarts(3)
            .fit(points, k)
            .map(|model| model.inertia())
    };
    Ok([error(k - 1)?, error(k)?, error(k + 1)?])
}

fn is_local_minimum([before, at, after]: [f64; 3]) -> bool {
    at < before && at < after
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn sampled_shapes_have_the_stated_errors(
        dims in 1..40_usize, radius in 0.01..100.0, spacing in 2.0..10.0, seed: u64,
    ) {
        let (ball, ideal) = balls(1, dims, radius, spacing, seed)?;
        assert_relative_eq!(scatter(&ball), ideal.sphere_error(), max_relative = 0.06);

        // Folding the ball fills one half twice.
        let mut folded = ball;
        folded.column_mut(0).mapv_inplace(f64::abs);
        assert_relative_eq!(scatter(&folded) / 2.0, ideal.half_sphere_error(), max_relative = 0.06);
        assert_relative_eq!(folded.column(0).mean().unwrap(), ideal.rho(), max_relative = 0.05);

        let (dumbbell, ideal) = balls(2, dims, radius, spacing, seed)?;
        assert_relative_eq!(scatter(&dumbbell), ideal.dumbbell_error(), max_relative = 0.04);
    }

    #[test]
    fn wide_spacing_in_few_dimensions_gives_the_stated_curve(
        k in 2..9_usize, dims in 1..=3_usize, radius in 0.01..100.0, spacing in 5.0..12.0, seed: u64,
    ) {
        let (points, ideal) = balls(k, dims, radius, spacing, seed)?;
        let [fewer, at, more] = errors_around(&points, k)?;
        assert_relative_eq!(fewer, ideal.error_with_one_fewer().unwrap(), max_relative = 0.03);
        assert_relative_eq!(at, ideal.error(), max_relative = 0.04);
        assert_relative_eq!(more, ideal.error_with_one_more(), max_relative = 0.04);
        assert_relative_eq!(at - more, ideal.lambda_bounds().start, max_relative = 0.12);
    }

    #[test]
    fn elsewhere_the_curve_is_no_higher(
        k in 2..7_usize, dims in 1..16_usize, radius in 0.01..100.0, spacing in 2.0..5.0, seed: u64,
    ) {
        let (points, ideal) = balls(k, dims, radius, spacing, seed)?;
        let stated = [ideal.error_with_one_fewer().unwrap(), ideal.error(), ideal.error_with_one_more()];
        for (reached, stated) in errors_around(&points, k)?.into_iter().zip(stated) {
            prop_assert!(reached < 1.04 * stated, "{reached} against {stated}");
        }
    }

    #[test]
    fn only_a_lambda_within_the_bounds_makes_k_a_minimum(
        k in 2..7_usize, dims in 1..10_usize, radius in 0.01..100.0, spacing in 3.0..10.0, seed: u64,
    ) {
        let (points, ideal) = balls(k, dims, radius, spacing, seed)?;
        let [fewer, at, more] = errors_around(&points, k)?;
        let finds_k = |lambda: f64| is_local_minimum([fewer - lambda, at, more + lambda]);
        let bounds = ideal.lambda_bounds();
        prop_assert!([1.4 * bounds.start, ideal.lambda(), 0.7 * bounds.end].into_iter().all(finds_k));
        prop_assert!(!finds_k(0.7 * bounds.start) && !finds_k(1.4 * bounds.end));
    }

    #[test]
    fn k_times_the_error_has_a_local_minimum_except_for_few_segments(
        k in 2..9_usize, dims in 1..5_usize, radius in 0.01..100.0, spacing in 2.5..10.0, seed: u64,
    ) {
        let (points, ideal) = balls(k, dims, radius, spacing, seed)?;
        if (dims, k) == (1, 3) {
            prop_assert!(ideal.multiplicative_drop_after().abs() < 1e-12 * ideal.error());
            return Ok(());
        }
        let expected = dims >= 2 || k >= 4;
        prop_assert!(ideal.multiplicative_drop_before().unwrap() > 0.0);
        prop_assert_eq!(ideal.multiplicative_drop_after() < 0.0, expected);

        let ([fewer, at, more], k) = (errors_around(&points, k)?, k as f64);
        prop_assert_eq!(is_local_minimum([(k - 1.0) * fewer, k * at, (k + 1.0) * more]), expected);
    }
}
