//! What every estimator does with clear clusters, none, and a range that is too short or too long.

use kfind::ndarray::{Axis, array};
use kfind::synth::Blobs;

use crate::conformance::catalogue::{Method, all, check, clear_data, column, estimators};

/// No validity index is defined for one cluster.
fn can_answer_one(method: &Method<f64>) -> bool {
    method.is_mended() && !method.is("ByIndex")
}

#[test]
fn clear_clusters_are_counted_however_wide_the_range() {
    for last in [4, 15] {
        check(
            estimators::<f64>(1..=last),
            |method| method.has_room() && method.is_mended(),
            |method| {
                let data = method.fitted(&clear_data(60));
                let found = method.try_estimate(&data, None).unwrap();
                assert_eq!(
                    (found.clustering().sizes(), found.hit_limit()),
                    (vec![60; 3], false)
                );
                assert!(found.curve().iter().any(|point| point.k == 3));
            },
        );
    }
}

#[test]
fn one_gaussian_is_one_cluster_even_when_rounded() {
    let data = Blobs::gaussians(1, 2).size(400).generate().unwrap().points;
    check(
        estimators(1..=8),
        |method| can_answer_one(method) && !method.is("Cosine"),
        |method| {
            assert_eq!(method.run(&method.fitted(&data), 1).k(), 1);
            assert_eq!(method.run(&method.fitted(&data.round()), 1).k(), 1);
        },
    );
}

#[test]
fn the_answer_keeps_to_the_range() {
    for (first, last) in [(1, 1), (1, 2), (2, 2), (5, 7)] {
        check(
            estimators::<f64>(first..=last),
            Method::has_room,
            |method| {
                let found = method
                    .try_estimate(&method.fitted(&clear_data(40)), None)
                    .unwrap();
                assert!(
                    found
                        .candidates()
                        .iter()
                        .all(|k| (first..=last).contains(k)),
                    "{:?}",
                    found.candidates()
                );
            },
        );
    }
}

#[test]
fn the_search_stops_at_the_distinct_rows() {
    for (first, last) in [(1, usize::MAX), (3, 9), (usize::MAX, usize::MAX)] {
        check(estimators::<f64>(first..=last), all, |method| {
            let found = method
                .try_estimate(&column(&[-1.0, -1.0, 1.0, 1.0]), None)
                .unwrap();
            assert!((first.min(2)..=2).contains(&found.k()));
            assert!(found.curve().iter().all(|point| point.k <= 2));
        });
    }
}

#[test]
fn rows_that_a_vast_sentinel_leaves_no_distance_between_count_as_one() {
    check(
        estimators::<f64>(3..=9),
        |method| !method.is("Cosine"),
        |method| {
            let found = method.try_estimate(&column(&[-f64::MAX, 0.1, 0.5, 0.9]), None);
            assert_eq!(found.map(|found| found.k()), Ok(2));
        },
    );
}

#[test]
fn two_much_repeated_rows_are_two_clusters() {
    let data = array![[-1.0, 0.5], [2.0, 3.0]].select(Axis(0), &[0, 1].repeat(100));
    check(
        estimators::<f64>(1..=5),
        |method| method.has_room() && method.is_mended(),
        |method| assert_eq!(method.run(&method.fitted(&data), 2).sizes(), [100; 2]),
    );
}

#[test]
fn a_swept_curve_never_rises() {
    let data = Blobs::balls(1, 8).size(500).generate().unwrap().points;
    let sweeps =
        |method: &Method<f64>| method.is_plain() && !method.is("Sd") && !method.is("GMeans");
    check(estimators(1..=20), sweeps, |method| {
        let found = method.try_estimate(&data, None).unwrap();
        assert!(
            found.curve().is_sorted_by(|a, b| a.inertia >= b.inertia),
            "{:?}",
            found.curve()
        );
    });
}
