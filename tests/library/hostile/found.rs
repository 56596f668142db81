//! Inputs on which long runs of the random cases once failed, with their right results.

use approx::assert_relative_eq;
use kfind::ndarray::{Array1, Array2, array};
use kfind::prelude::*;

#[test]
fn a_tiny_row_beside_a_huge_one_keeps_its_direction() {
    let data = array![[1e300, 0.0], [0.0, 1e-300], [0.0, 1.0]];
    let model = Cosine::new(KMeans::new()).fit(&data, 2).unwrap();
    assert_eq!(model.labels()[1], model.labels()[2]);
    assert_eq!(model.inertia(), 0.0);

    let nearly_parallel = array![[-1e114, 0.5], [-2e-156, 1e-270]];
    let observed = Observed::new(Cosine::new(PenalizedK::new().k_range(2..)), |_| {
        std::ops::ControlFlow::Continue(())
    });
    let model = observed
        .estimate(&nearly_parallel)
        .unwrap()
        .into_clustering();
    assert_eq!(model.predict(&nearly_parallel).unwrap(), model.labels());
}

#[test]
fn heavy_tiny_rows_far_from_their_centre_have_a_score() {
    let (data, weights) = (array![[0.0], [1e-113]], array![1e100, 1.0]);
    let unmoved = Lloyd::new().init(Given::new(array![[1e5]])).max_iter(0);
    let model = unmoved.fit_weighted(&data, &weights, 1).unwrap();
    let score = model.score_weighted(&data, &weights).unwrap();
    assert_relative_eq!(score, 1e110, max_relative = 1e-12);
}

#[test]
fn no_point_of_a_curve_has_more_inertia_than_one_cluster() {
    let data = Array2::from_shape_fn((60, 2), |(row, column)| [row % 7, row / 7][column] as f64);
    let weights = Array1::from_shape_fn(60, |row| if row == 0 { 1e280 } else { 1e180 });
    let estimators: [Box<dyn KEstimator<f64>>; 3] = [
        Box::new(PenalizedK::new()),
        Box::new(GapStatistic::new().references(2).k_range(1..=3)),
        Box::new(SdRecursive::new()),
    ];
    for estimator in estimators {
        let found = Standardized::new(estimator).estimate_weighted(&data, &weights);
        // Standard scores have a scatter of the total weight in each column.
        assert!(
            found
                .unwrap()
                .curve()
                .iter()
                .all(|point| point.inertia < 2.001e280)
        );
    }
}

#[test]
fn columns_are_not_standardised_if_an_outlier_s_score_would_overflow() {
    let tiny = [
        2.56, 101.2, 217.3, 323.0, 438.0, -1.24, 104.2, 214.0, 0.0, 435.8, 0.11, 100.4,
    ];
    let plain = [
        0.06, 19.65, 40.5, 10.01, 29.55, -0.05, 20.1, 40.68, 9.36, 30.39, -0.3, 19.77,
    ];
    let mut data = Array2::from_shape_fn((12, 2), |(row, column)| {
        [1e-282 * tiny[row], plain[row]][column]
    });
    data[[8, 0]] = 4.35e30;
    let found = PenalizedK::new().estimate(&data).unwrap();
    assert!(found.clustering().inertia().is_finite());
    assert!(found.curve().iter().all(|point| point.inertia.is_finite()));
}

#[test]
fn rows_that_standardising_would_make_equal_still_fill_the_range() {
    let data = array![
        [0.0, -2.0, -2.0, -1.0, 0.0, 0.0, 0.0, 1.0],
        [-1.0, 1.0, 1e30, 0.0, -2.0, 1.0, -7.007470850820206e56, 0.0],
        [-1.0, 1.0, 0.0, -1.0, 0.0, 0.0, -7.007470850820206e56, 1.0]
    ];
    let weights = array![3.586e-237, 0.11, 0.155];
    let found = PenalizedK::new()
        .k_range(3..)
        .estimate_weighted(&data, &weights);
    assert_eq!(found.unwrap().k(), 3);
}
