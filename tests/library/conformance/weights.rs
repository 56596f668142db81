//! What a weight means.

use approx::assert_relative_eq;
use kfind::ndarray::{Array1, Array2, Axis, array, concatenate, s};
use kfind::prelude::*;
use kfind::synth::Blobs;

use crate::conformance::catalogue::{
    Method, all, assert_same_partition, check, clear_data, clusterers, column, estimators, methods,
    started_by,
};

fn uneven(rows: usize) -> Array1<f64> {
    Array1::from_shape_fn(rows, |row| (1 + row % 4) as f64)
}

#[test]
fn weights_of_one_are_no_weights() {
    check(methods::<f64>(), Method::has_room, |method| {
        let data = method.fitted(&clear_data(40));
        assert_same_partition(
            &method.run_weighted(&data, &Array1::ones(120), 3),
            &method.run(&data, 3),
        );
    });
}

#[test]
fn only_the_proportions_count() {
    check(methods::<f64>(), Method::has_room, |method| {
        let data = method.fitted(&clear_data(40));
        let model = method.run_weighted(&data, &uneven(120), 3);
        for factor in [1.0 / 300.0, 1e200] {
            let scaled = method.run_weighted(&data, &(uneven(120) * factor), 3);
            assert_same_partition(&scaled, &model);
            assert_relative_eq!(
                scaled.inertia(),
                factor * model.inertia(),
                max_relative = 1e-6
            );
        }
    });
}

#[test]
fn a_row_of_weight_zero_gets_a_label_and_influences_nothing() {
    let data = clear_data(40);
    let padded = concatenate![Axis(0), Array2::from_elem((5, 3), 1e6), data];
    let weights = concatenate![Axis(0), Array1::zeros(5), uneven(120)];
    check(methods::<f64>(), Method::has_room, |method| {
        let with = method.run_weighted(&method.fitted(&padded), &weights, 3);
        let without = method.run_weighted(&method.fitted(&data), &uneven(120), 3);
        assert_eq!(
            (with.centroids(), with.inertia()),
            (without.centroids(), without.inertia())
        );
        assert_eq!(&with.labels()[5..], without.labels());
    });
}

#[test]
fn from_the_same_start_whole_weights_equal_repeated_rows() {
    let data = Blobs::gaussians(4, 1)
        .size(30)
        .spacing(3.0)
        .generate()
        .unwrap()
        .points;
    let repeats: Vec<usize> = (0..120).flat_map(|row| vec![row; 1 + row % 4]).collect();
    let mut clusterers = started_by(|| Given::new(data.slice(s![..5, ..]).to_owned()));
    clusterers.push(("Exact1d".into(), Box::new(Exact1d::new())));
    check(
        clusterers.into_iter().map(Method::fitting).collect(),
        |_| true,
        |method| {
            let weighted = method.run_weighted(&data, &uneven(120), 5);
            let repeated = method.run(&data.select(Axis(0), &repeats), 5);
            assert!((&weighted.centroids() - &repeated.centroids()).abs().sum() < 1e-9);
        },
    );
}

/// Rows without clusters, so that every difference in sampling leads to another optimum, and the
/// order in which to take them so that each comes as often as [`uneven`] weighs it.
fn flat_with_repeats(rows: usize) -> (Array2<f64>, Vec<usize>) {
    let mut rng = kfind::Rng::new(1);
    let data = Array2::from_shape_simple_fn((rows, 2), || rng.uniform());
    let rounds = (0..4).flat_map(|round| (0..rows).filter(move |row| row % 4 >= round));
    (data, rounds.collect())
}

#[test]
fn whole_weights_equal_repeated_rows_where_one_or_both_are_sampled() {
    for rows in [20_000, 40_000] {
        let (data, repeats) = flat_with_repeats(rows);
        let clusterers = started_by(|| Given::new(data.slice(s![..12, ..]).to_owned()));
        let clusterers = clusterers.into_iter().map(Method::fitting);
        let penalized = |method: &Method<f64>| method.is_plain() && method.is("Penalty::");
        let methods = clusterers.chain(estimators(9..=12).into_iter().filter(penalized));
        check(methods.collect(), all, |method| {
            let weighted = method.run_weighted(&data, &uneven(rows), 12);
            let repeated = method.run(&data.select(Axis(0), &repeats), 12);
            assert!((&weighted.centroids() - &repeated.centroids()).abs().sum() < 1e-9);
        });
    }
}

#[test]
fn repeating_the_table_leaves_k() {
    let thrice: Vec<usize> = (0..360).map(|row| row % 120).collect();
    check(estimators::<f64>(1..=6), Method::has_room, |method| {
        let data = method.fitted(&clear_data(40));
        assert_eq!(
            method.run(&data.select(Axis(0), &thrice), 3).k(),
            method.run(&data, 3).k()
        );
    });
}

#[test]
fn a_handful_of_rows_gives_one_k_however_they_are_weighted_or_repeated() {
    let triples = column(&[0.1, 0.43, 0.9, 20.2, 20.57, 21.3]);
    for data in [column(&[1.0, 11.0]), triples] {
        let rows = data.nrows();
        let eightfold = data.select(Axis(0), &Vec::from_iter(0..rows).repeat(8));
        check(
            estimators::<f64>(1..=6),
            |method| !method.is("Cosine"),
            |method| {
                let k = method.run(&data, 2).k();
                assert_eq!(method.run(&eightfold, 2).k(), k);
                for weight in [0.5, 30.0] {
                    assert_eq!(
                        method
                            .run_weighted(&data, &Array1::from_elem(rows, weight), 2)
                            .k(),
                        k
                    );
                }
            },
        );
    }
}

#[test]
fn heavy_tailed_weights_hide_no_clear_cluster() {
    let mut rng = kfind::Rng::new(1);
    let pareto = Array1::from_shape_simple_fn(450, || 1.0 / (1.0 - rng.uniform()));
    let one_heavy = Array1::from_shape_fn(450, |row| if row == 0 { 100.0 } else { 1.0 });
    check(
        estimators::<f64>(1..=6),
        |method| method.is_plain() && method.is_mended(),
        |method| {
            for weights in [&pareto, &one_heavy] {
                assert_eq!(method.run_weighted(&clear_data(150), weights, 3).k(), 3);
            }
        },
    );
}

#[test]
fn a_histogram_gives_the_k_of_its_rows() {
    let blobs = Blobs::gaussians(3, 1)
        .spread(2.0)
        .centroids(column(&[0.0, 30.0, 70.0]));
    let mut values = blobs.generate().unwrap().points.round().column(0).to_vec();
    values.sort_by(f64::total_cmp);
    let bins = values
        .chunk_by(|a, b| a == b)
        .map(|bin| (bin[0], bin.len() as f64));
    let (levels, counts): (Vec<f64>, Vec<f64>) = bins.unzip();
    check(
        estimators::<f64>(1..=6),
        |method| !method.is("Cosine"),
        |method| {
            let k = method
                .run_weighted(&column(&levels), &Array1::from(counts.clone()), 3)
                .k();
            assert_eq!(k, method.run(&column(&values), 3).k());
        },
    );
}

#[test]
fn the_centre_and_the_inertia_are_weighted() {
    check(clusterers::<f64>(), Method::is_euclidean, |method| {
        let model = method.run_weighted(&column(&[0.0, 2.0]), &array![3.0, 1.0], 1);
        assert_eq!((model.centroids()[[0, 0]], model.inertia()), (0.5, 3.0));
    });
}

#[test]
fn negligible_rows_draw_no_centre() {
    let (data, weights) = (
        column(&[1.0, 1.0, 5.0, 5.0, 100.0, 100.0]),
        array![1e8, 1e8, 1e8, 1e8, 1e-8, 1e-8],
    );
    check(
        clusterers::<f64>(),
        |method| !method.is("Cosine"),
        |method| {
            assert_relative_eq!(
                method
                    .run_weighted(&data, &weights, 2)
                    .centroids()
                    .pow2()
                    .sum(),
                26.0,
                max_relative = 1e-9
            );
        },
    );
}

#[test]
fn weight_past_two_to_the_24_is_counted_exactly() {
    let weights = Array1::from_shape_fn(9, |row| if row == 0 { 16_777_216.0 } else { 1.0 });
    check(
        methods::<f32>(),
        |_| true,
        |method| {
            let model = method.run_weighted(&Array2::ones((9, 1)), &weights, 1);
            assert_eq!(
                (model.centroids()[[0, 0]], model.cluster_weights()),
                (1.0, &[16_777_224.0][..])
            );
        },
    );
}
