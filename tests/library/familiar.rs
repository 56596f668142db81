//! The estimators that give the familiar answers: `ByIndex` and `GapStatistic`.

use approx::assert_relative_eq;
use kfind::metrics::{self, CalinskiHarabasz, DaviesBouldin, Silhouette, ValidityIndex};
use kfind::ndarray::{Array1, Array2, Axis, array, concatenate, s};
use kfind::synth::Blobs;
use kfind::{Error, Rng, prelude::*};

fn blobs(k: usize, columns: usize, seed: u64) -> Array2<f64> {
    let blobs = Blobs::gaussians(k, columns).size(40).seed(seed);
    blobs.generate().unwrap().points
}

fn estimators(last: usize) -> [Box<dyn KEstimator<f64>>; 4] {
    [
        Box::new(ByIndex::new(Silhouette::exact()).k_range(..=last)),
        Box::new(ByIndex::new(CalinskiHarabasz).k_range(..=last)),
        Box::new(ByIndex::new(DaviesBouldin).k_range(..=last)),
        Box::new(GapStatistic::new().k_range(..=last)),
    ]
}

#[test]
fn three_distant_blobs_are_three_for_every_seed() {
    for seed in 0..20 {
        let data = blobs(3, 2 + seed as usize % 3, seed);
        assert_eq!(
            GapStatistic::new()
                .k_range(1..=15)
                .seed(seed)
                .estimate(&data)
                .unwrap()
                .k(),
            3
        );
        for estimator in &estimators(15)[..3] {
            let found = estimator.estimate(&data).unwrap();
            assert_eq!((found.k(), found.hit_limit()), (3, false), "{found}");
        }
    }
}

#[test]
fn the_curve_holds_the_index_of_the_returned_labels() {
    let data = blobs(5, 3, 1);
    let indexes = [
        metrics::silhouette,
        metrics::calinski_harabasz,
        metrics::davies_bouldin,
    ];
    for (estimator, index) in estimators(9).iter().zip(indexes) {
        let found = estimator.estimate(&data).unwrap();
        assert_eq!(
            Vec::from_iter(found.curve().iter().map(|point| point.k)),
            Vec::from_iter(2..=9)
        );
        let (point, model) = (found.curve()[found.k() - 2], found.clustering());
        assert_relative_eq!(
            point.score,
            index(&data, model.labels()).unwrap(),
            max_relative = 1e-9
        );
        assert_relative_eq!(point.inertia, model.inertia(), max_relative = 1e-7);
    }
}

#[test]
fn a_users_index_chooses_k_and_ranks_its_other_optima() {
    /// Best at 6 clusters, and next best at 3.
    struct Whim;
    impl ValidityIndex<f64> for Whim {
        fn score(&self, _: &Dataset<f64>, labels: &[usize]) -> kfind::Result<f64> {
            Ok([9.0, 9.0, 2.0, 5.0, 4.0, 1.0, 3.0][*labels.iter().max().unwrap()])
        }
        fn is_higher_better(&self) -> bool {
            false
        }
        fn name(&self) -> &str {
            "whim"
        }
    }
    let found = ByIndex::new(Whim)
        .k_range(..8)
        .estimate(&blobs(2, 2, 0))
        .unwrap();
    assert_eq!(
        (found.candidates(), found.score_name()),
        (&[6, 3][..], "whim")
    );
}

#[test]
fn the_gap_of_even_points_on_a_line_is_zero() {
    let line = Array2::from_shape_fn((1000, 1), |(row, _)| (row as f64 * 0.618_033_988_7).fract());
    let found = GapStatistic::new().k_range(1..=5).estimate(&line).unwrap();
    assert_eq!(found.candidates(), [1]);
    // Uniform values have a variance of 1/12, whose logarithm has a variance of 0.8/n.
    let first = found.curve()[0];
    assert_relative_eq!(first.inertia, 1000.0 / 12.0, max_relative = 0.01);
    assert_relative_eq!(
        first.standard_error.unwrap(),
        (0.8_f64 / 1000.0).sqrt(),
        max_relative = 0.35
    );
    assert!(found.curve().iter().all(|point| point.score.abs() < 0.04));
}

#[test]
fn the_gap_finds_no_clusters_where_there_are_none() {
    let mut rng = Rng::new(5);
    // It is a statistical test, and raises a false alarm on about one such square in a hundred.
    let answers = [(); 20].map(|()| {
        let square = Array2::from_shape_fn((300, 2), |_| rng.uniform());
        GapStatistic::new()
            .k_range(1..=8)
            .estimate(&square)
            .unwrap()
            .k()
    });
    assert!(answers.iter().filter(|&&k| k > 1).count() <= 1);

    let one = |columns| Blobs::gaussians(1, columns).size(300);
    for data in [
        one(10).generate().unwrap().points,
        one(20).elongation(8.0).generate().unwrap().points,
        one(1).generate().unwrap().points.round(),
    ] {
        for gap in [GapStatistic::new(), GapStatistic::as_published()] {
            assert_eq!(gap.k_range(1..=8).estimate(&data).unwrap().k(), 1);
        }
    }
}

#[test]
fn the_published_rule_stops_on_a_flat_start_that_the_default_looks_past() {
    let grid = Array2::from_shape_fn((16, 2), |(row, column)| {
        [row / 4, row % 4][column] as f64 * 12.0
    });
    let data = Blobs::gaussians(16, 2)
        .size(30)
        .centroids(grid)
        .generate()
        .unwrap()
        .points;
    let k = |gap: GapStatistic| gap.k_range(1..=20).estimate(&data).unwrap().k();
    assert_eq!(
        (k(GapStatistic::as_published()), k(GapStatistic::new())),
        (1, 16)
    );
}

#[test]
fn a_range_that_ends_too_soon_is_flagged() {
    let corners = Blobs::gaussians(12, 16)
        .size(30)
        .centroids(Array2::eye(16).slice_move(s![..12, ..]) * 30.0);
    let data = corners.generate().unwrap().points;
    for estimator in estimators(11) {
        let found = estimator.estimate(&data).unwrap();
        assert_eq!((found.k(), found.hit_limit()), (11, true), "{found}");
    }
}

#[test]
fn units_repeats_and_scaled_weights_leave_k_alone() {
    let data = blobs(4, 3, 2);
    for estimator in estimators(8) {
        let found = [
            estimator.estimate(&data),
            estimator.estimate(&(&data * 1e-80 + 1e-77)),
            estimator.estimate(&concatenate![Axis(0), data, data, data]),
            estimator.estimate_weighted(&data, &Array1::from_elem(160, 1.0 / 160.0)),
        ];
        assert_eq!(found.map(|found| found.unwrap().k()), [4; 4]);
    }
}

#[test]
fn the_least_data_gives_an_answer() {
    let two_values = Array2::from_shape_fn((60, 1), |(row, _)| (row / 30 * 10) as f64);
    for estimator in estimators(30) {
        assert_eq!(estimator.estimate(&array![[1.0, 2.0]]).unwrap().k(), 1);
        assert_eq!(estimator.estimate(&Array2::ones((50, 2))).unwrap().k(), 1);
        assert_eq!(estimator.estimate(&two_values).unwrap().k(), 2);
        assert_eq!(
            Cosine::new(estimator)
                .estimate(&(&two_values - 3.0))
                .unwrap()
                .k(),
            2
        );
    }
}

#[test]
fn a_row_of_vanishing_weight_still_lets_the_range_be_met() {
    let (data, weights) = (array![[0.0], [1.0], [5.0]], array![2e-96, 0.94, 1e-40]);
    let by_index = ByIndex::new(Silhouette::exact()).k_range(3..=9);
    assert_eq!(by_index.estimate_weighted(&data, &weights).unwrap().k(), 3);
    assert_eq!(
        GapStatistic::new()
            .k_range(3..=9)
            .estimate_weighted(&data, &weights)
            .unwrap()
            .k(),
        3
    );
}

#[test]
fn bad_options_are_refused() {
    let data = blobs(2, 2, 0);
    for estimator in estimators(0) {
        assert_matches!(estimator.estimate(&data), Err(Error::EmptyRange { .. }));
    }
    let error = GapStatistic::new()
        .references(1)
        .estimate(&data)
        .unwrap_err();
    assert_matches!(
        error,
        Error::InvalidParameter {
            name: "references",
            ..
        }
    );
}
