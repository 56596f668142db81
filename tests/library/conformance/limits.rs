//! An estimator whose range leaves out the number of clusters says so.

use std::ops::RangeInclusive;

use kfind::ndarray::Array2;
use kfind::prelude::*;
use kfind::synth::Blobs;

use crate::conformance::catalogue::{Method, check, clear_data, estimators};
use crate::support::grid::grid;

/// Every estimator that `is_held` flags `range` on `data`.
fn assert_flagged(
    data: &Array2<f64>,
    range: RangeInclusive<usize>,
    is_held: fn(&Method<f64>) -> bool,
) {
    check(estimators(range.clone()), is_held, |method| {
        let found = method.try_estimate(data, None).unwrap();
        assert!(found.hit_limit(), "{range:?}: {found}");
    });
}

/// In a plane, only the distances between the rows themselves show every cluster.
fn sees_the_plane(method: &Method<f64>) -> bool {
    !method.takes_one_column() && !method.is("Cosine")
}

fn is_plain_in_the_plane(method: &Method<f64>) -> bool {
    sees_the_plane(method) && method.is_plain()
}

#[test]
fn a_range_that_ends_before_the_clusters_do_is_flagged() {
    assert_flagged(&grid(8, 40, 40.0), 1..=5, sees_the_plane);
    for last in [10, 30, 45] {
        assert_flagged(&grid(48, 30, 20.0), 1..=last, is_plain_in_the_plane);
    }
}

#[test]
fn a_range_that_ends_before_touching_clusters_do_is_flagged() {
    assert_flagged(&grid(100, 100, 5.0), 1..=20, is_plain_in_the_plane);
}

#[test]
fn a_range_that_ends_before_clusters_in_many_columns_do_is_flagged() {
    let data = Blobs::gaussians(40, 24).size(40).generate().unwrap().points;
    assert_flagged(&data, 1..=12, is_plain_in_the_plane);
}

#[test]
fn a_range_that_ends_far_before_the_clusters_do_is_flagged() {
    assert_flagged(&grid(400, 20, 20.0), 1..=20, is_plain_in_the_plane);
}

#[test]
fn a_range_that_starts_after_the_clusters_end_is_flagged() {
    for range in [4..=12, 6..=20] {
        assert_flagged(&clear_data(100), range, sees_the_plane);
    }
}

#[test]
fn the_default_ranges_are_flagged_too() {
    let data = grid(48, 30, 20.0);
    let gap = GapStatistic::new().estimate(&data).unwrap();
    assert!(gap.hit_limit() && gap.to_string().contains("k = 48, which is outside"));
    for penalty in [
        Penalty::Additive,
        Penalty::Multiplicative,
        Penalty::Combined,
    ] {
        let found = PenalizedK::new().penalty(penalty).estimate(&data).unwrap();
        assert!(found.hit_limit());
    }
}

/// These counts are seldom right, so they are held to what they say on a wide range.
#[test]
fn the_published_counts_are_flagged_where_the_range_changes_them() {
    let is_count = |method: &Method<f64>| method.is_plain() && method.takes_one_column();
    let line = Blobs::gaussians(6, 1).size(100).generate().unwrap().points;
    for range in [1..=3, 1..=100, 200..=300, 600..=600] {
        let wide = estimators::<f64>(1..=600);
        check(estimators(range.clone()), is_count, |method| {
            let unconfined = wide.iter().find(|other| other.name == method.name).unwrap();
            let k = unconfined.try_estimate(&line, None).unwrap().k();
            let found = method.try_estimate(&line, None).unwrap();
            assert_eq!(found.hit_limit(), !range.contains(&k));
        });
    }
}
