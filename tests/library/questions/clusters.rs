//! Merging, matching, describing and slimming down.

use approx::assert_relative_eq;
use kfind::Error;
use kfind::ndarray::{Array2, Axis, array, s};
use kfind::prelude::*;
use kfind::synth::Blobs;

use crate::questions::{column, models};

#[test]
fn merged_clusters_are_nested_unions_with_their_true_inertia() {
    for (data, model) in models() {
        let mut finer = model.clone();
        for k in (1..=6).rev() {
            let merged = model.merged(k).unwrap();
            let mut pairs = Vec::from_iter(finer.labels().iter().zip(merged.labels()));
            pairs.sort_unstable();
            pairs.dedup();
            assert_eq!((merged.k(), pairs.len()), (k, finer.k()));
            assert_eq!(merged.predict(&data).unwrap(), merged.labels());
            assert_eq!(
                merged.nearest(&data, 1).unwrap().column(0).to_vec(),
                merged.labels()
            );
            let score = merged.score(&data).unwrap();
            assert_relative_eq!(merged.inertia(), score, epsilon = 0.0, max_relative = 1e-9);
            let again = finer.merged(k).unwrap();
            let score = again.score(&data).unwrap();
            assert_relative_eq!(again.inertia(), score, epsilon = 0.0, max_relative = 1e-9);
            finer = merged;
        }
    }
}

#[test]
fn each_merge_is_the_cheapest() {
    let data = Blobs::gaussians(1, 2).size(500).generate().unwrap().points;
    let model = Lloyd::new().tolerance(0.0).fit(&data, 25).unwrap();
    for k in 2..=25 {
        let finer = model.merged(k).unwrap();
        let (centres, weights) = (finer.centroids(), finer.cluster_weights());
        let cost = |a: usize, b: usize| {
            let gap = (&centres.row(a) - &centres.row(b)).pow2().sum();
            gap * weights[a] * weights[b] / (weights[a] + weights[b])
        };
        let costs = (0..k).flat_map(|a| (0..a).map(move |b| cost(a, b)));
        let rise = model.merged(k - 1).unwrap().inertia() - finer.inertia();
        assert_relative_eq!(rise, costs.fold(f64::MAX, f64::min), max_relative = 1e-9);
    }
}

#[test]
fn clusters_are_followed_as_they_drift_vanish_and_appear() {
    for dims in [2, 50] {
        let sample = Blobs::gaussians(7, dims).generate().unwrap();
        let without = |gone: usize| {
            let rows = (0..sample.labels.len()).filter(|&row| sample.labels[row] != gone);
            sample.points.select(Axis(0), &Vec::from_iter(rows))
        };
        let drift = 1.0 / (dims as f64).sqrt();
        let earlier = KMeans::new().fit(&without(0), 6).unwrap().without_labels();
        let later = Standardized::new(KMeans::new().seed(5))
            .fit(&(without(1) + drift), 6)
            .unwrap();
        let matching = later.matching(&earlier).unwrap();
        let [old, new] = [&earlier, &later].map(|model| model.predict(&sample.centroids).unwrap());
        assert_eq!(matching[new[0]], None);
        assert!((2..7).all(|cluster| matching[new[cluster]] == Some(old[cluster])));
    }
}

#[test]
fn one_part_of_a_split_continues_and_a_stranger_does_not() {
    let fit = |values: &[f64], k| KMeans::new().fit(&column(values), k).unwrap();
    let earlier = fit(&[0.0, 1.0, 2.0, 3.0, 4.0, 1000.0, 1001.0], 2);
    let later = fit(&[-3.0, -2.0, 2.0, 3.0, 800.0, 801.0], 3);
    assert_eq!(later.matching(&earlier).unwrap(), [None, Some(0), None]);
    let wide = Clustering::from_centroids(array![[0.0, 0.0]]).unwrap();
    assert_matches!(later.matching(&wide), Err(Error::ColumnMismatch { .. }));
    for (_, model) in models() {
        assert_eq!(
            model.matching(&model).unwrap(),
            Vec::from_iter((0..6).map(Some))
        );
    }
}

#[test]
fn one_column_is_numbered_upwards_and_parted_by_its_breaks() {
    let data = Blobs::gaussians(5, 1).size(60).generate().unwrap().points * 1e3;
    let methods: [&dyn Clusterer<f64>; 5] = [
        &KMeans::new(),
        &Lloyd::new().init(Forgy::new()),
        &MiniBatch::new(),
        &Genetic::new(),
        &Standardized::new(KMeans::new()),
    ];
    let fitted = methods.map(|method| method.fit(&data, 5).unwrap());
    let found = PenalizedK::new().estimate(&data).unwrap().into_clustering();
    for model in fitted.iter().chain([&found, &fitted[0].merged(3).unwrap()]) {
        let breaks = model.breaks().unwrap();
        let classes = data
            .iter()
            .map(|value| breaks.partition_point(|border| border < value));
        assert_eq!(
            (breaks.len() + 1, Vec::from_iter(classes).as_slice()),
            (model.k(), model.labels())
        );
        assert!(model.centroids().iter().is_sorted());
        assert_relative_eq!(
            model.score(&data).unwrap(),
            model.inertia(),
            max_relative = 1e-9
        );
    }
}

#[test]
fn a_row_on_a_border_keeps_its_cluster_when_the_numbers_change() {
    let (data, start) = (column(&[0.0, 2.0, 6.0]), column(&[4.0, 0.0]));
    let model = Lloyd::new().init(Given::new(start)).fit(&data, 2).unwrap();
    assert_eq!(model.centroids(), column(&[0.0, 4.0]));
    assert_eq!(model.labels(), [0, 1, 1]);
    assert_eq!(model.predict(&data).unwrap(), model.labels());
}

#[test]
fn a_profile_is_in_the_users_units_and_passes_over_typos() {
    let blobs = Blobs::gaussians(2, 3).centroids(array![[0.0, 5.0, 0.0], [0.0, 25.0, 3.0]]);
    let mut data = blobs.sizes([300, 100]).generate().unwrap().points * array![1e3, 1.0, 1.0];
    let model = Standardized::new(KMeans::new()).fit(&data, 2).unwrap();
    data[[0, 1]] = 1e9;
    let profile = model
        .profile(&data)
        .unwrap()
        .column_names(["income", "vi\nsits"]);
    let small = &profile.clusters()[model.predict(&array![[0.0, 25.0, 3.0]]).unwrap()[0]];
    let first = small.columns[0];
    assert_eq!(
        (first.column, small.columns[2].column, small.outliers),
        (1, 0, 1)
    );
    assert_relative_eq!(first.mean, 25.0, epsilon = 0.3);
    assert_relative_eq!(first.overall_mean, 10.0, epsilon = 0.3);
    assert_relative_eq!(first.deviation, 3.0_f64.sqrt(), epsilon = 0.05);
    let text = profile.to_string();
    assert!(
        text.contains("vi sits") && text.contains("column 2") && !text.contains("income"),
        "{text}"
    );
}

#[test]
fn a_profile_takes_weights_and_gaps() {
    let model = Clustering::from_centroids(array![[0.0, 0.0], [10.0, 10.0]]).unwrap();
    let rows = array![[0.0, 1.0], [4.0, 1.0], [10.0, 9.0]];
    let weighted = model
        .profile_weighted(&rows, &array![3.0, 1.0, 4.0])
        .unwrap();
    let repeated = model
        .profile(&rows.select(Axis(0), &[0, 0, 0, 1, 2, 2, 2, 2]))
        .unwrap();
    let [weighted, repeated] = [weighted, repeated].map(|profile| profile.clusters()[0].clone());
    assert_relative_eq!(weighted.share, 0.5);
    assert_relative_eq!(weighted.columns[1].mean, 1.0, epsilon = 1e-12);
    assert_relative_eq!(
        weighted.columns[1].deviation,
        repeated.columns[1].deviation,
        epsilon = 1e-12
    );

    let gaps = model
        .profile_incomplete(&array![[2.0, f64::NAN], [f64::NAN, 9.0]])
        .unwrap();
    let only =
        |cluster: usize| Vec::from_iter(gaps.clusters()[cluster].columns.iter().map(|of| of.mean));
    assert_eq!((only(0), only(1)), (vec![2.0], vec![9.0]));
}

#[test]
fn a_model_without_labels_answers_alike() {
    for (data, model) in models() {
        let slim = model.clone().without_labels();
        assert_eq!((slim.labels().len(), slim.sizes()), (0, model.sizes()));
        assert_eq!(slim.assign(&data), model.assign(&data));
        assert_eq!(
            slim.merged(2).unwrap(),
            model.merged(2).unwrap().without_labels()
        );
    }
}

#[test]
fn centres_alone_make_a_model_at_any_scale() {
    for scale in [1.0, 1e-200, 1e200] {
        let centres = column(&[9.0, 0.0, 1.0]) * scale;
        let model = Clustering::from_centroids(centres.clone()).unwrap();
        assert_eq!(model.centroids(), centres);
        assert_eq!(
            model.predict(&centres.slice(s![..;-1, ..])).unwrap(),
            [2, 1, 0]
        );
        assert_eq!(
            model.merged(2).unwrap().predict(&centres).unwrap(),
            [0, 1, 1]
        );
        assert_eq!(model.breaks().unwrap()[0], 0.5 * scale);
    }
    let refusal = |centres: Array2<f32>| Clustering::from_centroids(centres).unwrap_err();
    assert_eq!(refusal(Array2::zeros((0, 2))), Error::ZeroClusters);
    assert_eq!(refusal(Array2::zeros((2, 0))), Error::NoColumns);
    assert_matches!(
        refusal(array![[0.0], [f32::NAN]]),
        Error::NonFiniteCentre { centre: 1, .. }
    );
}

#[test]
fn a_model_prints_as_a_table() {
    let model = KMeans::new().fit(&column(&[0.0, 0.5, 1e4]), 2).unwrap();
    let expected = "\
2 clusters of 3 rows in 1 column, with an inertia of 0.125
cluster  rows  radius  centre
      0     2    0.25  0.25
      1     1       0  10000";
    assert_eq!(model.to_string(), expected);
}
