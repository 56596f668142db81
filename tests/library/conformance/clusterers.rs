//! What every clusterer does with repeated rows, empty clusters and a k that is known.

use approx::assert_relative_eq;
use kfind::ndarray::{Array2, array};
use kfind::prelude::*;
use kfind::synth::Blobs;

use crate::conformance::catalogue::{
    Method, all, check, clear_data, clusterers, column, started_by,
};

#[test]
fn as_many_clusters_as_distinct_rows_leave_no_error() {
    let data = Array2::from_shape_fn((200, 2), |(row, column)| {
        [[1.0, 1.0], [2.0, 0.5], [-3.0, 0.0], [0.5, 4.0]][row % 7 % 4][column]
    });
    let is_free = |method: &Method<f64>| method.has_room() && !method.evens_sizes();
    check(clusterers(), is_free, |method| {
        assert!(method.run(&method.fitted(&data), 4).inertia() < 1e-25);
    });
}

#[test]
fn a_centre_that_attracts_nothing_spoils_no_other() {
    let clusterers = started_by(|| Given::new(array![[0.0], [10.0], [1000.0]]));
    check(
        clusterers.into_iter().map(Method::fitting).collect(),
        all,
        |method| {
            assert_eq!(
                method.run(&column(&[0.0, 1.0, 10.0, 11.0]), 3).inertia(),
                0.5
            );
        },
    );
}

#[test]
fn heavy_tails_and_many_clusters_leave_none_empty() {
    let data = Blobs::gaussians(1, 2)
        .size(300)
        .generate()
        .unwrap()
        .points
        .powi(7);
    check(clusterers::<f64>(), Method::has_room, |method| {
        assert_eq!(method.run(&method.fitted(&data), 40).k(), 40);
    });
}

#[test]
fn those_that_search_find_clear_clusters_from_any_start() {
    let searches =
        |method: &Method<f64>| method.has_room() && (method.is("KMeans::") || !method.is(" with "));
    check(clusterers(), searches, |method| {
        assert_eq!(
            method.run(&method.fitted(&clear_data(40)), 3).sizes(),
            [40; 3]
        );
    });
}

#[test]
fn the_inertia_of_sampled_data_still_covers_every_row() {
    let data = Blobs::gaussians(2, 1)
        .size(20_000)
        .generate()
        .unwrap()
        .points;
    let is_free = |method: &Method<f64>| method.is_plain() && !method.evens_sizes();
    check(clusterers(), is_free, |method| {
        let model = method.run(&data, 2);
        assert_relative_eq!(
            model.inertia(),
            model.score(&data).unwrap(),
            max_relative = 1e-10
        );
        assert_relative_eq!(model.inertia(), 40_000.0, max_relative = 0.03);
    });
}
