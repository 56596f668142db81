//! Consistent, reproducible, indifferent to layout, and open to cancelling.

use std::ops::ControlFlow;

use approx::assert_relative_eq;
use kfind::ndarray::{Array2, Axis, ShapeBuilder, array, concatenate, s};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Rng};

use crate::conformance::catalogue::{
    Call, Method, all, assert_same_partition, check, clear_data, methods,
};

#[test]
fn the_inertia_covers_every_row_and_settled_centres_are_means() {
    let data = Blobs::gaussians(4, 3)
        .size(50)
        .spacing(3.0)
        .generate()
        .unwrap()
        .points;
    check(methods::<f64>(), Method::has_room, |method| {
        let data = method.fitted(&data);
        let model = method.run(&data, 5);
        let score = model.score(&data).unwrap();
        if method.evens_sizes() {
            assert!(score < model.inertia() * (1.0 + 1e-9));
        } else {
            assert_relative_eq!(score, model.inertia(), max_relative = 1e-9);
        }
        if method.is_euclidean() {
            let errors = &data - &model.centroids().select(Axis(0), model.labels());
            assert_relative_eq!(errors.pow2().sum(), model.inertia(), max_relative = 1e-12);
        }
        if model.stop_reason() == StopReason::Converged && !method.is("Cosine") {
            let mut sums = Array2::<f64>::zeros(model.centroids().dim());
            for (row, &label) in data.rows().into_iter().zip(model.labels()) {
                sums.row_mut(label)
                    .scaled_add(1.0 / model.cluster_weights()[label], &row);
            }
            assert!((sums - model.centroids()).abs().sum() < 1e-9);
        }
    });
}

#[test]
fn single_precision_gives_the_same_clusters() {
    let (data, singles) = (clear_data(40), methods::<f32>());
    let finds_the_clusters =
        |method: &Method<f64>| method.has_room() && method.is_mended() && !method.is("init()");
    let models: Vec<_> = singles
        .iter()
        .filter(|single| single.has_room())
        .map(|single| (single.name.clone(), single.run(&single.fitted(&data), 3)))
        .collect();
    check(methods::<f64>(), finds_the_clusters, |method| {
        let (_, single) = models
            .iter()
            .find(|(name, _)| *name == method.name)
            .unwrap();
        let double = method.run(&method.fitted(&data), 3);
        assert_same_partition(single, &double);
        assert_relative_eq!(single.inertia(), double.inertia(), max_relative = 1e-4);
    });
}

#[test]
fn strides_change_nothing() {
    let data = clear_data(15);
    check(methods::<f64>(), Method::has_room, |method| {
        let data = method.fitted(&data);
        let mut by_column = Array2::zeros(data.dim().f());
        by_column.assign(&data);
        let doubled = concatenate![Axis(1), data, data];
        let views = [
            by_column.view(),
            data.slice(s![..;-1, ..;-1]),
            data.slice(s![..;2, ..]),
            doubled.slice(s![.., ..;2]),
        ];
        for view in views {
            assert_eq!(
                method.run(&view, 3),
                method.run(&view.as_standard_layout(), 3)
            );
        }
        let row = data.row(0);
        assert_eq!(method.run(&row.broadcast(data.dim()).unwrap(), 1).k(), 1);
    });
}

#[test]
fn one_two_and_seven_threads_give_the_same_bits() {
    let pools = [1, 2, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
    });
    // Many blocks of work. Each initializer and each wrapper takes part once.
    let data = Blobs::gaussians(4, 12)
        .size(4500)
        .spacing(5.0)
        .generate()
        .unwrap()
        .points;
    let is_chosen = |method: &Method<f32>| {
        let is_wrapped_once = method.name.ends_with("(KMeans::new())")
            || method.name.ends_with("(PenalizedK::new())");
        (method.is_plain() || method.name.starts_with("Lloyd") || is_wrapped_once)
            && !method.is("exact()")
    };
    check(methods(), is_chosen, |method| {
        let data = method.fitted(&data);
        let outcome = || match &method.call {
            Call::Fit(clusterer) => (clusterer.fit(&data, 4).unwrap(), Vec::new()),
            Call::Estimate(estimator) => {
                let found = estimator.estimate(&data).unwrap();
                (found.clustering().clone(), found.curve().to_vec())
            }
        };
        let [one, two, seven] = pools.each_ref().map(|pool| pool.install(outcome));
        assert!(one == two && one == seven);
    });
}

#[test]
fn single_precision_far_from_the_origin_gets_the_labels_of_direct_differences() {
    let mut rng = Rng::new(1);
    let centres = array![100_000.0, 100_004.0, -100_000.0];
    let data = Array2::from_shape_fn((150, 2), |(row, _)| {
        centres[row % 3] + rng.uniform() - rng.uniform()
    });
    check(methods::<f32>(), Method::is_euclidean, |method| {
        let data = method.fitted(&data);
        let model = method.run(&data, 3);
        let centres = model.centroids().mapv(f64::from);
        for (row, &label) in data.mapv(f64::from).rows().into_iter().zip(model.labels()) {
            let distances = (&centres - &row).pow2().sum_axis(Axis(1));
            assert!(
                distances
                    .iter()
                    .all(|&distance| distances[label] <= distance)
            );
        }
    });
}

#[test]
fn an_observer_can_cancel_any_of_them() {
    let (data, stop) = (clear_data(40), |_| ControlFlow::Break(()));
    for method in methods::<f64>().into_iter().filter(Method::has_room) {
        let data = method.fitted(&data);
        let outcome = match method.call {
            Call::Fit(clusterer) => Observed::new(clusterer, stop).fit(&data, 3).map(drop),
            Call::Estimate(estimator) => Observed::new(estimator, stop).estimate(&data).map(drop),
        };
        assert_eq!(outcome, Err(Error::Cancelled), "{}", method.name);
    }
}

#[test]
fn equal_rows_are_one_cluster() {
    check(methods::<f64>(), all, |method| {
        for rows in [1, 3, 200] {
            let model = method.run(&method.fitted(&Array2::from_elem((rows, 2), 2365.0)), 1);
            assert_eq!(model.k(), 1);
            assert!(model.inertia() < 1e-25);
        }
    });
}
