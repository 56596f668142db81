//! `Exact1d` against the textbook dynamic programme, and as the oracle for the other clusterers.

use approx::assert_relative_eq;
use kfind::ndarray::{Array1, Array2, Axis, array};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Result};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn column(values: impl IntoIterator<Item = f64>) -> Array2<f64> {
    Array1::from_iter(values).insert_axis(Axis(1))
}

/// The least error of (value, weight) pairs for each k from 1 to `most`, in O(k n²) time.
fn least_errors(mut points: Vec<(f64, f64)>, most: usize) -> Vec<f64> {
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut before = vec![f64::INFINITY; points.len() + 1];
    before[0] = 0.0;
    let add_cluster = |_| {
        let mut after = vec![f64::INFINITY; points.len() + 1];
        for start in 0..points.len() {
            let (mut total, mut mean, mut error) = (0.0, points[start].0, 0.0);
            for (end, &(value, weight)) in points.iter().enumerate().skip(start) {
                error += weight * total / (weight + total) * (value - mean).powi(2);
                total += weight;
                mean += weight / total * (value - mean);
                after[end + 1] = after[end + 1].min(before[start] + error);
            }
        }
        before = after;
        before[points.len()]
    };
    (0..most).map(add_cluster).collect()
}

fn assert_optimal(points: Vec<(f64, f64)>, most: usize) -> Result<()> {
    let data = column(points.iter().map(|point| point.0));
    let weights = Array1::from_iter(points.iter().map(|point| point.1));
    let most = Dataset::new(&data)?.count_distinct(most);
    for (k, least) in (1..).zip(least_errors(points, most)) {
        let model = Exact1d::new().fit_weighted(&data, &weights, k)?;
        assert_relative_eq!(model.inertia(), least, max_relative = 1e-9, epsilon = 1e-20);
        assert!(model.centroids().iter().is_sorted());
    }
    Ok(())
}

#[test]
fn even_spacing_where_many_k_share_one_price() -> Result<()> {
    assert_optimal((0..60).map(|value| (f64::from(value), 1.0)).collect(), 60)
}

#[test]
fn enough_rows_for_a_coarse_first_guess() -> Result<()> {
    let values = Blobs::gaussians(5, 1)
        .size(300)
        .spacing(3.0)
        .generate()?
        .points;
    assert_optimal(values.iter().map(|&value| (value, 1.0)).collect(), 11)
}

#[test]
fn far_outliers_do_not_blur_the_rest() -> Result<()> {
    let data = column([-1e15, 0.0, 1.0, 2.0, 10.0, 11.0, 1e18]);
    let model = Exact1d::new().fit(&data, 4)?;
    assert_eq!(
        (model.labels(), model.inertia()),
        (&[0, 1, 1, 1, 2, 2, 3][..], 2.5)
    );
    Ok(())
}

#[test]
fn wider_data_is_refused() {
    let error = Exact1d::new()
        .fit(&array![[0.0, 1.0], [2.0, 3.0]], 1)
        .unwrap_err();
    assert_matches!(
        error,
        Error::ColumnMismatch {
            expected: 1,
            found: 2,
            ..
        }
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn optimal_on_weighted_values(points in vec((-100.0..100.0, 0.001..10.0), 1..50)) {
        assert_optimal(points, 50)?;
    }

    #[test]
    fn optimal_on_ties(values in vec(0..25, 1..80)) {
        assert_optimal(values.into_iter().map(|value| (f64::from(value), 1.0)).collect(), 25)?;
    }

    #[test]
    fn optimal_across_many_magnitudes(exponents in vec((-8.0..8.0, -4.0..4.0), 1..30)) {
        let power = |exponent| 10_f64.powf(exponent);
        assert_optimal(exponents.into_iter().map(|(a, b)| (power(a), power(b))).collect(), 30)?;
    }

    #[test]
    fn no_clusterer_beats_it(values in vec(-100.0..100.0, 12..80), k in 1..8_usize) {
        let data = column(values);
        let least = Exact1d::new().fit(&data, k)?.inertia();
        prop_assert!(Lloyd::new().fit(&data, k)?.inertia() >= least * (1.0 - 1e-12));
        prop_assert!(KMeans::new().fit(&data, k)?.inertia() >= least * (1.0 - 1e-12));
    }
}
