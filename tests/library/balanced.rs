//! Clusters of equal or bounded size. What they share with other clusterers is in `conformance`.

use std::ops::Bound;

use approx::assert_relative_eq;
use kfind::ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis, array, aview1};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Rng};

fn column(values: &[f64]) -> Array2<f64> {
    aview1(values).insert_axis(Axis(1)).to_owned()
}

/// Skewed, so that nearest centres give very uneven sizes.
fn skewed(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = Rng::new(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.uniform().powi(4))
}

fn extremes<F: Float>(model: &Clustering<F>) -> (usize, usize) {
    let sizes = model.sizes();
    (*sizes.iter().min().unwrap(), *sizes.iter().max().unwrap())
}

#[test]
fn sizes_differ_by_at_most_one() {
    for (rows, columns, k) in [
        (1, 1, 1),
        (7, 1, 7),
        (100, 2, 7),
        (101, 30, 2),
        (999, 3, 40),
        (20_003, 2, 10),
    ] {
        let model = Balanced::new().fit(&skewed(rows, columns, 1), k).unwrap();
        assert_eq!(extremes(&model), (rows / k, rows.div_ceil(k)));
    }
}

#[test]
fn any_range_bounds_the_sizes() {
    let data = skewed(600, 2, 1);
    let fit = |balanced: Balanced| extremes(&balanced.fit(&data, 10).unwrap());
    let (least, most) = fit(Balanced::new().sizes(..));
    assert!(least < 30 && most > 150);
    assert_eq!(fit(Balanced::new().sizes(50..=80)), (50, 80));
    assert_eq!(fit(Balanced::new().sizes(..80)).1, 79);
    assert_eq!(fit(Balanced::new().sizes(50..)).0, 50);
    assert_eq!(
        fit(Balanced::new().sizes((Bound::Excluded(49), Bound::Included(usize::MAX)))).0,
        50
    );
    assert_eq!(fit(Balanced::new().sizes(..=60)), (60, 60));
}

#[test]
fn bounds_that_cannot_be_met_are_named() {
    let (data, k, rows) = (skewed(100, 2, 1), 7, 100);
    for (least, most) in [
        (15, 400),
        (1, 14),
        (20, 10),
        (0, 0),
        (usize::MAX, usize::MAX),
    ] {
        let error = Balanced::new()
            .sizes(least..=most)
            .fit(&data, k)
            .unwrap_err();
        assert_matches!(error, Error::UnmeetableSizes { least: a, most: b, k: c, rows: d, .. } if [a, b, c, d] == [least, most, k, rows]);
    }
    assert_eq!(
        Balanced::new()
            .sizes(50..=400)
            .fit(&data, k)
            .unwrap_err()
            .to_string(),
        "k = 7 clusters of 50 to 400 rows each cannot hold the 100 rows that have weight"
    );
}

/// The least cost of any labels whose sizes are within bounds, by trying them all.
fn cheapest(costs: &ArrayRef2<f64>, least: usize, most: usize) -> f64 {
    let (rows, k) = costs.dim();
    let cost_of = |code: usize| {
        let labels = (0..rows).map(|row| code / k.pow(row as u32) % k);
        let size = |cluster| labels.clone().filter(|&label| label == cluster).count();
        let is_allowed = (0..k).all(|cluster| (least..=most).contains(&size(cluster)));
        is_allowed.then(|| labels.enumerate().map(|at| costs[at]).sum::<f64>())
    };
    (0..k.pow(rows as u32))
        .filter_map(cost_of)
        .fold(f64::INFINITY, f64::min)
}

/// What each row would cost in each cluster.
fn costs(model: &Clustering<f64>, data: &ArrayRef2<f64>, weights: &ArrayRef1<f64>) -> Array2<f64> {
    model.distances(data).unwrap().pow2() * weights.view().insert_axis(Axis(1))
}

#[test]
fn no_labels_of_allowed_sizes_are_cheaper_for_the_final_centres() {
    for seed in 0..30 {
        let (data, weights) = (
            skewed(9, 2, seed),
            skewed(9, 1, !seed).column(0).mapv(|w| w + 0.1),
        );
        for (least, most) in [(3, 3), (2, 9), (1, 4), (2, 4)] {
            let balanced = Balanced::new().sizes(least..=most).tolerance(0.0);
            let model = balanced.fit_weighted(&data, &weights, 3).unwrap();
            let best = cheapest(&costs(&model, &data, &weights), least, most);
            assert_relative_eq!(model.inertia(), best, max_relative = 1e-9);
        }
    }
}

#[test]
fn among_many_clusters_no_two_rows_gain_by_trading_places() {
    let (data, weights) = (
        skewed(800, 3, 1),
        Array1::from_shape_fn(800, |row| (1 + row % 3) as f64),
    );
    let model = Balanced::new()
        .tolerance(0.0)
        .fit_weighted(&data, &weights, 40)
        .unwrap();
    let (costs, labels) = (costs(&model, &data, &weights), model.labels());
    let rise = |row: usize, other: usize| costs[[row, labels[other]]] - costs[[row, labels[row]]];
    for a in 0..800 {
        assert!((0..a).all(|b| rise(a, b) + rise(b, a) > -1e-12));
    }
}

#[test]
fn far_groups_get_centres_in_proportion_to_their_rows() {
    let sample = Blobs::gaussians(4, 2)
        .sizes([1200, 100, 500, 200])
        .spacing(200.0)
        .generate()
        .unwrap();
    for seed in 0..5 {
        // Any cluster with rows from two groups would alone cost tens of thousands.
        let model = Balanced::new().seed(seed).fit(&sample.points, 20).unwrap();
        assert!(model.inertia() < 2000.0, "{}", model.inertia());
    }
}

#[test]
fn equal_rows_are_parted_where_the_sizes_need_it() {
    let data = Array2::from_shape_fn((12_000, 1), |(row, _)| row.saturating_sub(11_990) as f64);
    let model = Balanced::new().fit(&data, 10).unwrap();
    assert_eq!(extremes(&model), (1200, 1200));
}

#[test]
fn a_weight_decides_who_must_move_but_takes_no_room() {
    // One of the three middle rows must join the far one, and the lightest does.
    let data = column(&[0.0, 1.0, 2.0, 100.0, 50.0]);
    let model = Balanced::new()
        .fit_weighted(&data, &array![5.0, 0.5, 5.0, 5.0, 0.0], 2)
        .unwrap();
    assert_eq!(model.labels()[..4], [0, 1, 0, 1]);
    assert_eq!(model.cluster_weights(), [10.0, 5.5]);
}

#[test]
fn wrappers_keep_the_sizes() {
    let data = (skewed(300, 3, 1) + 0.01) * array![1.0, 50.0, 2.0];
    let standardized = Standardized::new(Balanced::new()).fit(&data, 6).unwrap();
    let cosine = Cosine::new(Balanced::new().sizes(40..=60))
        .fit(&data, 6)
        .unwrap();
    assert_eq!(
        (extremes(&standardized), extremes(&cosine)),
        ((50, 50), (40, 60))
    );
    for centre in cosine.centroids().rows() {
        assert_relative_eq!(centre.dot(&centre), 1.0, max_relative = 1e-12);
    }
}

#[test]
fn max_iter_covers_the_whole_search_and_the_sizes_hold_however_early_it_stops() {
    let data = skewed(500, 2, 1);
    for max_iter in [0, 1, 2, 5] {
        let model = Balanced::new().max_iter(max_iter).fit(&data, 25).unwrap();
        assert_eq!(
            (model.iterations(), model.stop_reason()),
            (max_iter, StopReason::MaxIterations)
        );
        assert_eq!(extremes(&model), (20, 20));
    }
}

#[test]
fn a_million_rows_are_divided_evenly() {
    let blobs = Blobs::gaussians(3, 2)
        .sizes([500_000, 250_000, 250_000])
        .spacing(50.0);
    let model = Balanced::new()
        .fit(&blobs.generate().unwrap().points, 4)
        .unwrap();
    assert_eq!(model.sizes(), [250_000; 4]);
    // Halving a Gaussian takes 2/π off the variance along one axis.
    let best = 2e6 - 500_000.0 * std::f64::consts::FRAC_2_PI;
    assert_relative_eq!(model.inertia(), best, max_relative = 0.01);
}
