//! The short cuts for hundreds of clusters, against methods that take none.

use kfind::Rng;
use kfind::metrics::centroid_index;
use kfind::ndarray::{Array1, Array2, Axis, s};
use kfind::prelude::*;
use kfind::synth::Blobs;

/// No clusters, and less spread in each column than in the one before, as in embeddings.
fn fading(rows: usize, columns: usize) -> Array2<f64> {
    let mut rng = Rng::new(3);
    Array2::from_shape_fn((rows, columns), |(_, column)| {
        rng.uniform() / (1.0 + column as f64).sqrt()
    })
}

/// The clusters in the order of their distance from one row, the lowest first on a tie.
fn ranking(model: &Clustering<f64>, data: &Array2<f64>, row: usize) -> Vec<usize> {
    let distances = (&model.centroids() - &data.row(row))
        .pow2()
        .sum_axis(Axis(1));
    let mut clusters = Vec::from_iter(0..model.k());
    clusters.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
    clusters
}

#[test]
fn drafts_end_as_low_as_exact_iterations_and_label_exactly() {
    for (rows, k) in [(6000, 150), (12_000, 600)] {
        let data = fading(rows, 50);
        let start = Given::new(data.slice(s![..k, ..]).to_owned());
        let lloyd = Lloyd::new().init(start.clone());
        let pairs = [
            (
                MiniBatch::new().init(start.clone()).fit(&data, k),
                lloyd.clone().max_iter(7).fit(&data, k),
            ),
            (KMeans::new().init(start).fit(&data, k), lloyd.fit(&data, k)),
        ];
        for (model, exact) in pairs {
            let (model, exact) = (model.unwrap(), exact.unwrap());
            assert!(
                model.inertia() < 1.002 * exact.inertia(),
                "{} {}",
                model.inertia(),
                exact.inertia()
            );
            assert!(!model.sizes().contains(&0));
            for row in (0..rows).step_by(23) {
                assert_eq!(model.labels()[row], ranking(&model, &data, row)[0]);
            }
        }
    }
}

#[test]
fn drafts_follow_the_weights() {
    let data = fading(6000, 50);
    let weights = Array1::from_shape_fn(6000, |row| if row % 4 == 0 { 30.0 } else { 1.0 });
    let start = Given::new(data.slice(s![..150, ..]).to_owned());
    let quick = MiniBatch::new()
        .init(start.clone())
        .fit_weighted(&data, &weights, 150);
    let exact = Lloyd::new()
        .init(start)
        .max_iter(7)
        .fit_weighted(&data, &weights, 150);
    assert!(quick.unwrap().inertia() < 1.01 * exact.unwrap().inertia());
}

#[test]
fn groups_too_tight_for_bytes_are_divided_as_well_as_any() {
    let near = fading(6000, 50);
    let shift =
        |spacing: f64| Array2::from_shape_fn((6000, 1), |(row, _)| spacing * (row % 3) as f64);
    let [close, remote] = [3.0, 1e4].map(|spacing| {
        MiniBatch::new()
            .fit(&(&near + &shift(spacing)), 150)
            .unwrap()
            .inertia()
    });
    assert!(remote < 1.02 * close, "{remote} {close}");
}

#[test]
fn a_remote_row_gets_a_centre_on_itself() {
    let mut data = fading(6000, 50);
    let plain = MiniBatch::new().fit(&data, 150).unwrap();
    data.row_mut(1).mapv_inplace(|value| 1e6 * value);
    let start = Given::new(data.slice(s![..150, ..]).to_owned());
    let model = MiniBatch::new().init(start).fit(&data, 150).unwrap();
    assert!(model.inertia() < 1.03 * plain.inertia());
}

#[test]
fn every_one_of_hundreds_of_clusters_gets_a_centre() {
    for (k, dims) in [(300, 2), (200, 64)] {
        let truth = Blobs::gaussians(k, dims).size(30).generate().unwrap();
        let model = KMeans::new().fit(&truth.points, k).unwrap();
        assert_eq!(centroid_index(&truth.centroids, &model.centroids()), Ok(0));
    }
}

#[test]
fn pooled_seeds_reach_small_remote_groups_and_never_repeat() {
    let mut data = fading(5000, 64);
    for row in 0..40 {
        data[[row, row / 2]] += 30.0;
    }
    let seeds = |data: &Array2<f64>| {
        let data = Dataset::new(data).unwrap();
        let seeds = KMeansPlusPlus::new().initialize(&data, 128, &mut Rng::new(0));
        Clustering::new(&data, seeds.unwrap()).unwrap()
    };
    let sizes = seeds(&data).sizes();
    assert!(sizes.iter().filter(|&&size| size <= 2).count() >= 20);
    let repeats = data.select(Axis(0), &Vec::from_iter((0..5000).map(|row| row % 128)));
    assert_eq!(seeds(&repeats).inertia(), 0.0);
}

#[test]
fn one_row_gets_the_answers_that_it_gets_among_many() {
    // Whole numbers tie often, and the offset and the far row strain the rounding.
    let mut data = fading(300, 40).mapv(|value| 1e6 + (4.0 * value).round());
    data.row_mut(299).fill(-1e25);
    let model = Clustering::from_centroids(data.slice(s![..130, ..]).to_owned()).unwrap();
    for row in 0..299 {
        let nearest = model.nearest(&data.slice(s![row..=row, ..]), 5).unwrap();
        assert_eq!(nearest.row(0).to_vec(), ranking(&model, &data, row)[..5]);
    }
    for model in [model.merged(9).unwrap(), model] {
        let (labels, assigned) = (model.predict(&data).unwrap(), model.assign(&data).unwrap());
        for row in 0..300 {
            let one = data.slice(s![row..=row, ..]);
            assert_eq!(model.predict(&one).unwrap(), [labels[row]]);
            assert_eq!(model.assign(&one).unwrap(), [assigned[row]]);
        }
    }
}
