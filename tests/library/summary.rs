//! The streaming summary.

use std::sync::{Arc, Mutex, mpsc};

use approx::assert_relative_eq;
use kfind::metrics::centroid_index;
use kfind::ndarray::{Array1, Array2, ArrayRef2, ArrayView1, Axis, array, concatenate, s};
use kfind::synth::Blobs;
use kfind::{Error, Rng, prelude::*};

fn summarise<F: Float>(data: &ArrayRef2<F>, capacity: usize, chunk: usize) -> Summary<F> {
    let mut summary = Summary::new().capacity(capacity);
    for chunk in data.axis_chunks_iter(Axis(0), chunk) {
        summary.update(&chunk).unwrap();
        assert!(summary.rows().nrows() <= capacity);
    }
    summary
}

fn shuffled(data: &Array2<f64>) -> Array2<f64> {
    let (mut order, mut rng) = (Vec::from_iter(0..data.nrows()), Rng::new(1));
    for row in 1..order.len() {
        order.swap(row, rng.index(row + 1));
    }
    data.select(Axis(0), &order)
}

/// Summaries of `data`, which is sorted by cluster, taken in each way that a job might.
fn every_way(data: &Array2<f64>, capacity: usize) -> [Summary<f64>; 5] {
    let parts = || {
        let parts = data.axis_chunks_iter(Axis(0), data.nrows().div_ceil(16));
        parts.map(|part| summarise(&part, capacity, 1000))
    };
    let merged = |parts: &[Summary<f64>]| {
        let mut whole = parts[0].clone();
        parts[1..]
            .iter()
            .for_each(|part| whole.merge(part).unwrap());
        whole
    };
    let mut tree: Vec<_> = parts().collect();
    while tree.len() > 1 {
        tree = tree.chunks(2).map(merged).collect();
    }
    [
        summarise(data, capacity, 1000),
        summarise(&data.slice(s![..;-1, ..]), capacity, 1000),
        summarise(&shuffled(data), capacity, 1000),
        merged(&Vec::from_iter(parts())),
        tree.remove(0),
    ]
}

#[test]
fn rows_that_fit_give_the_result_in_memory() {
    let data = Blobs::gaussians(5, 3).generate().unwrap().points;
    let summary = summarise(&data, data.nrows(), 77);
    assert!(summary.is_exact());
    assert_eq!(summary.rows(), data);
    let ones = Array1::ones(data.nrows());
    assert_eq!(
        summary.estimate(&PenalizedK::new()),
        PenalizedK::new().estimate_weighted(&data, &ones)
    );
    assert_eq!(
        summary.fit(&KMeans::new(), 9),
        KMeans::new().fit_weighted(&data, &ones, 9)
    );
}

#[test]
fn few_distinct_rows_are_counted_exactly() {
    let data = Array2::from_shape_fn((48_000, 1), |(row, _)| (row * 7 % 48) as f32);
    let summary = summarise(&data, 64, 999);
    assert!(summary.is_exact());
    let model = summary.fit(&KMeans::new(), 48).unwrap();
    assert_eq!(
        (model.cluster_weights(), model.inertia()),
        (&[1000.0; 48][..], 0.0)
    );
}

#[test]
fn neither_chunks_nor_strides_nor_threads_change_a_bit() {
    let data = Blobs::gaussians(6, 9).size(5000).generate().unwrap().points;
    for capacity in [64, 8192] {
        let whole = summarise(&data, capacity, data.nrows());
        assert!(!whole.is_exact());
        for chunk in [1, 13, 4097] {
            assert!(
                summarise(&data, capacity, chunk) == whole,
                "chunks of {chunk}"
            );
        }
        let by_columns = data.t().as_standard_layout().into_owned();
        assert!(summarise(&by_columns.t(), capacity, 5000) == whole);
        for threads in [1, 7] {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            assert!(pool.install(|| summarise(&data, capacity, 20_000)) == whole);
        }
    }
}

#[test]
fn k_and_the_centres_are_found_in_any_order_and_after_any_merging() {
    let sample = Blobs::gaussians(25, 8).size(16_384).generate().unwrap();
    let best = KMeans::new().fit(&sample.points, 25).unwrap().inertia();
    for summary in every_way(&sample.points, 4096) {
        assert_eq!(
            (summary.rows_seen(), summary.total_weight()),
            (409_600, 409_600.0)
        );
        let found = summary.estimate(&PenalizedK::new()).unwrap();
        assert_eq!(found.k(), 25);
        assert!(found.to_string().contains("of 409600 rows"));
        for model in [
            found.into_clustering(),
            summary.fit(&KMeans::new(), 25).unwrap(),
        ] {
            assert!(model.score(&sample.points).unwrap() < 1.03 * best);
            assert_relative_eq!(model.inertia(), best, max_relative = 0.06);
            assert_relative_eq!(
                model.cluster_weights().iter().sum::<f64>(),
                409_600.0,
                epsilon = 1e-6
            );
        }
    }
}

#[test]
fn a_cluster_of_a_thousandth_of_the_rows_is_found() {
    for columns in [2, 16] {
        let blobs = Blobs::gaussians(4, columns).sizes([99_900, 99_900, 300, 99_900]);
        let sample = blobs.spacing(14.0).generate().unwrap();
        for summary in every_way(&sample.points, 16_384) {
            let found = summary.estimate(&PenalizedK::new()).unwrap();
            assert_eq!(found.k(), 4);
            assert_eq!(
                centroid_index(&sample.centroids, &found.clustering().centroids()),
                Ok(0)
            );
        }
    }
}

#[test]
fn a_handful_of_far_rows_is_kept_where_a_plain_sample_would_lose_it() {
    let blobs = Blobs::gaussians(3, 2)
        .sizes([100_000, 5, 100_000])
        .spacing(1000.0);
    for summary in every_way(&blobs.generate().unwrap().points, 2048) {
        let model = summary.fit(&KMeans::new(), 3).unwrap();
        let lightest = model
            .cluster_weights()
            .iter()
            .copied()
            .fold(f64::MAX, f64::min);
        assert_relative_eq!(lightest, 5.0, max_relative = 0.15);
    }
}

#[test]
fn a_long_tail_that_is_kept_densely_is_no_cluster() {
    let normal = Blobs::gaussians(1, 2)
        .size(400_000)
        .seed(1)
        .generate()
        .unwrap()
        .points;
    let skewed = (normal * 0.7).exp();
    for capacity in [4096, 65_536] {
        let summary = summarise(&skewed, capacity, 10_000);
        assert_eq!(summary.estimate(&PenalizedK::new()).unwrap().k(), 1);
    }
}

#[test]
fn weighted_sums_are_unbiased() {
    // Sorted, skewed, and with weights that follow the values.
    let data = Array2::from_shape_fn((4000, 1), |(row, _)| (row as f64 / 1000.0).exp());
    let weights = Array1::from_shape_fn(4000, |row| (1 + row % 7 + row / 500) as f64);
    let estimates = Array1::from_iter((0..200).map(|seed| {
        let mut summary = Summary::new().capacity(256).seed(seed);
        summary.update_weighted(&data, &weights).unwrap();
        summary.rows().column(0).dot(&summary.weights())
    }));
    let (mean, spread) = (estimates.mean().unwrap(), estimates.std(1.0));
    assert!(spread > 0.0 && spread < 0.1 * mean);
    assert!((mean - data.column(0).dot(&weights)).abs() < 3.0 * spread / 200_f64.sqrt());
}

#[test]
fn rows_of_no_weight_and_empty_chunks_change_nothing() {
    let data = Blobs::gaussians(3, 2).generate().unwrap().points;
    let padded = concatenate![
        Axis(0),
        data.slice(s![..100, ..]),
        &data + 1e9,
        data.slice(s![100.., ..])
    ];
    let weights = Array1::from_shape_fn(1200, |row| f64::from(!(100..700).contains(&row)));
    let mut summary = Summary::new().capacity(64);
    summary.update(&Array2::zeros((0, 5))).unwrap();
    summary
        .update_weighted(&array![[1.0]], &array![0.0])
        .unwrap();
    summary.merge(&Summary::new()).unwrap();
    assert_eq!(summary, Summary::new().capacity(64));
    summary.update_weighted(&padded, &weights).unwrap();
    assert_eq!(summary, summarise(&data, 64, 600));
}

#[test]
fn extreme_values_and_weights_give_the_same_clusters() {
    let data = Blobs::gaussians(3, 2).size(3000).generate().unwrap().points;
    let scales = [
        (1e-300, 1.0),
        (1e200, 1e-300),
        (1.0, 5e-324),
        (1e-20, 1e280),
    ];
    for (scale, weight) in scales {
        let (data, mut summary) = (&data * scale, Summary::new().capacity(1024));
        summary
            .update_weighted(&data, &Array1::from_elem(9000, weight))
            .unwrap();
        let found = summary.estimate(&PenalizedK::new()).unwrap();
        let labels = found.clustering().predict(&data).unwrap();
        assert!(
            labels
                .chunks(3000)
                .all(|cluster| cluster.iter().all(|&label| label == cluster[0]))
        );
        assert_eq!(found.k(), 3, "values of {scale:e}, weights of {weight:e}");
    }
}

#[test]
fn values_and_weights_that_span_all_of_f64_neither_hang_nor_overflow() {
    let mut rng = Rng::new(3);
    let mut wild = |top: f64| 10_f64.powf(top - (top + 320.0) * rng.uniform());
    let data = Array2::from_shape_fn((3000, 2), |_| wild(308.0));
    let weights = Array1::from_shape_fn(3000, |_| wild(285.0));
    let lopsided = Array1::from_shape_fn(3000, |row| if row == 0 { 1e289 } else { 1e-300 });
    for weights in [weights, lopsided] {
        let mut summary = Summary::new().capacity(64);
        summary.update_weighted(&data, &weights).unwrap();
        assert!((1..=64).contains(&summary.rows().nrows()));
        assert_relative_eq!(
            summary.weights().iter().sum::<f64>(),
            weights.sum(),
            max_relative = 1e-9
        );
    }
}

#[test]
fn wrappers_and_boxed_methods_run_on_it() {
    let data = Blobs::gaussians(4, 2).size(5000).generate().unwrap().points * array![1.0, 1e4];
    let summary = summarise(&data.mapv(|value| value as f32), 2048, 500);
    let estimator: Box<dyn KEstimator<f32>> = Box::new(Standardized::new(PenalizedK::new()));
    assert_eq!(summary.estimate(&*estimator).unwrap().k(), 4);
    let model = summary.fit(&Cosine::new(KMeans::new()), 2).unwrap();
    assert_eq!(model.predict(&summary.rows()).unwrap(), model.labels());
}

#[test]
fn a_smaller_summary_takes_in_a_larger_one() {
    let data = Blobs::gaussians(3, 2).size(3000).generate().unwrap().points;
    let mut small = Summary::new().capacity(1024);
    small.merge(&summarise(&data, 10_000, 500)).unwrap();
    assert!(small.rows().nrows() <= 1024 && !small.is_exact());
    assert_eq!(small.estimate(&PenalizedK::new()).unwrap().k(), 3);
}

#[test]
fn bad_input_is_refused_and_leaves_the_summary_as_it_was() {
    let row = array![[1.0, 2.0]];
    let mut summary = summarise(&row, 64, 1);
    let before = summary.clone();
    let narrow = array![[1.0]];
    for outcome in [
        summary.update(&narrow),
        summary.merge(&summarise(&narrow, 64, 1)),
    ] {
        assert_matches!(
            outcome,
            Err(Error::ColumnMismatch {
                expected: 2,
                found: 1,
                ..
            })
        );
    }
    assert_matches!(
        summary.update(&array![[0.0, 0.0], [0.0, f64::NAN]]),
        Err(Error::NonFinite {
            row: 1,
            column: 1,
            ..
        })
    );
    let mut refusal = |weights: Array1<f64>| summary.update_weighted(&row, &weights).unwrap_err();
    assert_matches!(refusal(array![-1.0]), Error::InvalidWeight { row: 0, .. });
    assert_matches!(refusal(array![1.0, 1.0]), Error::LengthMismatch { .. });
    assert!(refusal(array![1e300]).to_string().contains("total weight"));
    assert_eq!(summary, before);

    for capacity in [0, 63, usize::MAX] {
        let error = Summary::new().capacity(capacity).update(&row).unwrap_err();
        assert_matches!(
            error,
            Error::InvalidParameter {
                name: "capacity",
                ..
            }
        );
    }
    assert_eq!(
        Summary::<f32>::new().estimate(&PenalizedK::new()),
        Err(Error::NoRows)
    );
    assert_matches!(
        summary.fit(&KMeans::new(), 2),
        Err(Error::TooFewDistinctRows { .. })
    );
}

#[test]
fn rayon_tasks_and_an_outside_thread_can_share_one_behind_a_mutex() {
    let data = Arc::new(
        Blobs::gaussians(4, 16)
            .size(5000)
            .generate()
            .unwrap()
            .points,
    );
    let summary = Arc::new(Mutex::new(Summary::new().capacity(8192)));
    // With the lock held, every worker soon waits for it, and none is left to help.
    let mut held = summary.lock().unwrap();
    let (done, finished) = mpsc::channel();
    let tasks = 8 * rayon::current_num_threads();
    for _ in 0..tasks {
        let (data, summary, done) = (data.clone(), summary.clone(), done.clone());
        rayon::spawn(move || {
            let mut summary = summary.lock().unwrap();
            summary.update(&data).unwrap();
            done.send(summary.fit(&KMeans::new(), 4).unwrap().k())
                .unwrap();
        });
    }
    held.update(&data).unwrap();
    assert_eq!(held.estimate(&PenalizedK::new()).unwrap().k(), 4);
    drop((held, done));
    assert_eq!(Vec::from_iter(finished), vec![4; tasks]);
    assert_eq!(
        summary.lock().unwrap().rows_seen(),
        20_000 * (tasks as u64 + 1)
    );
}

/// How many rows of `summary` are among those that `is_rare`, and the weight that they stand for.
fn held(summary: &Summary<f64>, is_rare: impl Fn(ArrayView1<f64>) -> bool) -> (usize, f64) {
    let (rows, weights) = (summary.rows(), summary.weights());
    let rare = (0..rows.nrows()).filter(|&row| is_rare(rows.row(row)));
    rare.fold((0, 0.0), |(count, sum), row| {
        (count + 1, sum + weights[row])
    })
}

#[test]
fn a_rare_group_that_only_standard_scores_reveal_is_kept() {
    // A plain sample would hold one of the 100 rare rows.
    let blobs = Blobs::gaussians(3, 2).sizes([100_000, 100, 100_000]);
    let centres = array![[0.0, 0.0], [0.0, 60.0], [12.0, 0.0]];
    let measured = blobs.centroids(centres).generate().unwrap().points * array![1e4, 1.0];
    let mut flagged = measured.clone();
    flagged
        .column_mut(1)
        .mapv_inplace(|value| if value > 30.0 { 60.0 } else { 0.0 });
    for data in [measured, flagged] {
        for summary in every_way(&data, 4096) {
            let (count, weight) = held(&summary, |row| row[1] > 30.0);
            assert!(
                count >= 5 && (33.0..300.0).contains(&weight),
                "{count} for {weight}"
            );
            let model = summary.fit(&Standardized::new(KMeans::new()), 3).unwrap();
            assert!(
                model
                    .centroids()
                    .column(1)
                    .iter()
                    .any(|&value| value > 55.0)
            );
        }
    }
}

#[test]
fn a_rare_group_that_only_directions_reveal_is_kept() {
    let blobs = Blobs::gaussians(3, 3).sizes([100_000, 100, 100_000]);
    let mut data = blobs
        .centroids(Array2::eye(3) * 40.0)
        .generate()
        .unwrap()
        .points;
    let mut rng = Rng::new(1);
    for mut row in data.rows_mut() {
        let longest = if row[1] > 20.0 { 2.0_f64 } else { 1000.0 };
        row *= longest.powf(rng.uniform());
    }
    for summary in every_way(&data, 4096) {
        let (count, weight) = held(&summary, |row| row[1] > row[0].max(row[2]));
        assert!(
            count >= 5 && (33.0..300.0).contains(&weight),
            "{count} for {weight}"
        );
        let model = summary.fit(&Cosine::new(KMeans::new()), 3).unwrap();
        assert!(
            model
                .centroids()
                .column(1)
                .iter()
                .any(|&value| value > 0.99)
        );
    }
}

#[test]
fn summaries_that_share_a_seed_keep_rows_from_different_places() {
    let places = |offset: f64| {
        let data = Array2::from_shape_fn((20_000, 1), |(row, _)| row as f64 + offset);
        Vec::from_iter(summarise(&data, 256, 1000).rows().mapv(f64::floor))
    };
    let (first, second) = (places(0.0), places(0.5));
    assert!(first.iter().filter(|place| second.contains(place)).count() < 20);
}

#[cfg(feature = "serde")]
#[test]
fn it_goes_on_alike_after_a_reader_of_json_has_missed_every_last_bit() {
    use serde_json::Value;

    fn misread(tree: &mut Value) {
        match tree {
            Value::Array(items) => items.iter_mut().for_each(misread),
            Value::Object(fields) => fields.values_mut().for_each(misread),
            Value::Number(number) if number.is_f64() => {
                *tree = number.as_f64().unwrap().next_up().into()
            }
            _ => {}
        }
    }
    let blobs = Blobs::gaussians(3, 2).size(3000).generate().unwrap().points;
    let repeats = Array2::from_shape_fn((9000, 1), |(row, _)| (row % 100) as f64 / 255.0);
    for data in [&blobs * array![1.0, 100.0], blobs, repeats] {
        let first = summarise(&data.slice(s![..4000, ..]), 256, 1000);
        let mut tree = serde_json::to_value(first).unwrap();
        misread(&mut tree);
        let mut resumed: Summary<f64> = serde_json::from_value(tree).unwrap();
        resumed.update(&data.slice(s![4000.., ..])).unwrap();
        let whole = summarise(&data, 256, 1000);
        assert_eq!(resumed.rows(), whole.rows());
        assert!((resumed.weights() / whole.weights() - 1.0).abs().sum() < 1e-9);
    }
}
