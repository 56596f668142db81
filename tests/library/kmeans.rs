//! What `KMeans`, `MiniBatch` and `KMeansPlusPlus` add to plain Lloyd.

use std::ops::ControlFlow;
use std::sync::Mutex;

use kfind::metrics::centroid_index;
use kfind::ndarray::{Array1, Array2, Axis, array, s};
use kfind::prelude::*;
use kfind::synth::{Blobs, Sample};
use kfind::{Error, Progress, Rng};

fn missed(model: &Clustering<f64>, truth: &Sample) -> usize {
    centroid_index(&truth.centroids, &model.centroids()).unwrap()
}

fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = Rng::new(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.uniform())
}

#[test]
fn kmeans_finds_every_cluster_where_lloyd_does_not() {
    let mut missed_by_lloyd = 0;
    for (seed, dims) in (0..).zip([1, 2, 2, 3, 8, 32, 128]) {
        let truth = Blobs::gaussians(40, dims)
            .size(80)
            .spacing(6.0)
            .seed(seed)
            .generate()
            .unwrap();
        assert_eq!(
            missed(
                &KMeans::new().seed(seed).fit(&truth.points, 40).unwrap(),
                &truth
            ),
            0,
            "{dims} columns"
        );
        missed_by_lloyd += missed(
            &Lloyd::new().seed(seed).fit(&truth.points, 40).unwrap(),
            &truth,
        );
    }
    assert!(missed_by_lloyd >= 7);
}

#[test]
fn kmeans_recovers_from_a_start_inside_one_cluster() {
    for size in [50, 3000] {
        let truth = Blobs::gaussians(25, 2)
            .size(size)
            .spacing(5.0)
            .generate()
            .unwrap();
        let start = Given::new(truth.points.slice(s![..25, ..]).to_owned());
        assert_eq!(
            missed(
                &KMeans::new().init(start).fit(&truth.points, 25).unwrap(),
                &truth
            ),
            0
        );
    }
}

#[test]
fn two_centres_leave_a_bad_optimum_too() {
    let wide = array![[0.0, 0.0], [0.0, 1.0], [9.0, 0.0], [9.0, 1.0]];
    let lengthwise = Given::new(array![[4.5, 0.0], [4.5, 1.0]]);
    assert_eq!(
        KMeans::new()
            .init(lengthwise)
            .fit(&wide, 2)
            .unwrap()
            .inertia(),
        1.0
    );
}

#[test]
fn kmeans_spends_nothing_on_clusters_that_are_all_found() {
    let truth = Blobs::gaussians(12, 2).generate().unwrap();
    let model = KMeans::new()
        .init(Given::new(truth.centroids))
        .fit(&truth.points, 12)
        .unwrap();
    assert_eq!(
        (model.iterations(), model.stop_reason()),
        (2, StopReason::Converged)
    );
}

#[test]
fn kmeans_never_ends_above_lloyd_on_small_data() {
    for seed in 0..40 {
        let (data, k) = (
            uniform(400, 1 + seed as usize % 6, seed),
            2 + seed as usize % 17,
        );
        let lloyd = Lloyd::new().seed(seed).fit(&data, k).unwrap().inertia();
        assert!(KMeans::new().seed(seed).fit(&data, k).unwrap().inertia() <= lloyd * (1.0 + 1e-9));
    }
}

#[test]
fn max_iter_covers_all_the_swaps() {
    for rows in [2000, 50_000] {
        let model = KMeans::new()
            .max_iter(7)
            .fit(&uniform(rows, 2, 1), 30)
            .unwrap();
        assert_eq!(
            (model.iterations(), model.stop_reason()),
            (7, StopReason::MaxIterations)
        );
    }
}

#[test]
fn sampling_does_not_lose_a_tiny_far_group() {
    let blobs = Blobs::gaussians(3, 4).sizes([60_000, 60_000, 6]);
    let centroids = array![
        [0.0, 0.0, 0.0, 0.0],
        [12.0, 0.0, 0.0, 0.0],
        [0.0, 900.0, 0.0, 0.0]
    ];
    let truth = blobs.centroids(centroids).generate().unwrap();
    for seed in 0..5 {
        assert_eq!(
            missed(
                &KMeans::new().seed(seed).fit(&truth.points, 3).unwrap(),
                &truth
            ),
            0
        );
        assert_eq!(
            missed(
                &Lloyd::new()
                    .seed(seed)
                    .restarts(2)
                    .fit(&truth.points, 3)
                    .unwrap(),
                &truth
            ),
            0
        );
    }
}

#[test]
fn seeding_follows_the_weights() {
    let data = array![1.0, 1.0, 5.0, 5.0, 100.0, 100.0].insert_axis(Axis(1));
    let weights = array![1e8, 1e8, 1e8, 1e8, 1e-8, 1e-8];
    let data = Dataset::weighted(&data, &weights).unwrap();
    for seed in 0..50 {
        let centres = KMeansPlusPlus::new()
            .initialize(&data, 2, &mut Rng::new(seed))
            .unwrap();
        assert_eq!(centres.sum(), 6.0);
    }
}

#[test]
fn seeding_finds_rows_that_only_f64_tells_apart() {
    let data = array![[1e12], [1e12 + 1e-3], [0.0], [0.0], [0.0]];
    let centres = KMeansPlusPlus::new()
        .initialize(&Dataset::new(&data).unwrap(), 3, &mut Rng::new(0))
        .unwrap();
    assert_eq!(Dataset::new(&centres).unwrap().count_distinct(3), 3);
}

#[test]
fn mini_batch_comes_close_and_covers_every_row() {
    let data = uniform(40_000, 8, 2);
    let quick = MiniBatch::new().fit(&data, 20).unwrap();
    let excess = quick.inertia() / KMeans::new().fit(&data, 20).unwrap().inertia() - 1.0;
    assert!(excess < 0.03, "{excess}");
    assert_eq!(quick.predict(&data).unwrap(), quick.labels());
    let errors = &data - &quick.centroids().select(Axis(0), quick.labels());
    approx::assert_relative_eq!(quick.inertia(), errors.pow2().sum(), max_relative = 1e-10);
}

#[test]
fn mini_batch_takes_every_row_of_small_data_for_half_the_iterations() {
    let data = uniform(20_000, 8, 2);
    let quick = MiniBatch::new().fit(&data, 20).unwrap();
    assert_eq!(
        (quick.iterations(), quick.stop_reason()),
        (7, StopReason::MaxIterations)
    );
    assert!(quick.inertia() < 1.02 * KMeans::new().fit(&data, 20).unwrap().inertia());
    let mean = MiniBatch::new().fit(&data, 1).unwrap();
    approx::assert_relative_eq!(
        mean.centroids()[[0, 0]],
        data.column(0).mean().unwrap(),
        max_relative = 1e-12
    );
}

#[test]
fn mini_batch_leaves_the_local_optimum_of_its_start() {
    let truth = Blobs::gaussians(40, 8).size(1000).generate().unwrap();
    let quick = MiniBatch::new().init(Forgy::new()).fit(&truth.points, 40);
    let plain = Lloyd::new().init(Forgy::new()).fit(&truth.points, 40);
    assert_eq!(missed(&quick.unwrap(), &truth), 0);
    assert!(missed(&plain.unwrap(), &truth) > 0);
}

#[test]
fn mini_batch_draws_by_weight() {
    let data = uniform(30_000, 1, 3);
    let weights: Array1<f64> = data.column(0).mapv(|x| if x < 0.5 { 9.0 } else { 1.0 });
    let mean = MiniBatch::new()
        .fit_weighted(&data, &weights, 1)
        .unwrap()
        .centroids()[[0, 0]];
    approx::assert_abs_diff_eq!(mean, 0.3, epsilon = 0.01);
}

#[test]
fn mini_batch_leaves_no_cluster_empty_and_stops_by_its_tolerance() {
    let (data, far) = (uniform(9000, 1, 4), Given::new(array![[0.5], [1e6]]));
    let model = MiniBatch::new()
        .init(far)
        .batch_size(500)
        .tolerance(0.01)
        .fit(&data, 2)
        .unwrap();
    assert!(model.labels().contains(&0) && model.labels().contains(&1));
    assert_eq!(model.stop_reason(), StopReason::Tolerance);
    assert!(
        MiniBatch::new()
            .batch_size(0)
            .fit(&data, 2)
            .unwrap_err()
            .to_string()
            .contains("batch_size")
    );
}

#[test]
fn large_fits_have_the_same_bits_on_any_number_of_threads() {
    let clusterers: [&dyn Clusterer<f64>; 3] = [
        &Lloyd::new().max_iter(10),
        &KMeans::new().max_iter(30),
        &MiniBatch::new(),
    ];
    for (rows, columns, k) in [(150_000, 2, 30), (40_000, 12, 20), (6000, 64, 130)] {
        let data = uniform(rows, columns, 5);
        for clusterer in clusterers {
            let [one, two, seven] = [1, 2, 7].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap();
                pool.install(|| clusterer.fit(&data, k).unwrap())
            });
            assert!(one == two && one == seven);
        }
    }
}

#[test]
fn a_huge_placeholder_is_named_as_the_cause() {
    let data = array![[f64::MAX], [0.1], [0.5], [0.9]];
    assert_matches!(
        KMeans::new().fit(&data, 3),
        Err(kfind::Error::Underflow { k: 3, .. })
    );
}

#[test]
fn mini_batch_forgets_a_remote_start() {
    for start in [1e20, f64::MAX] {
        let quick = MiniBatch::new()
            .init(Given::new(array![[start]]))
            .batch_size(500);
        let model = quick.fit(&uniform(9000, 1, 4), 1).unwrap();
        approx::assert_abs_diff_eq!(model.centroids()[[0, 0]], 0.5, epsilon = 0.02);
    }
}

#[test]
fn a_model_of_many_wide_centres_takes_a_batch_of_any_size() {
    let data = uniform(600, 64, 1).mapv(|value| value as f32);
    let model = KMeans::new().fit(&data, 256).unwrap();
    for rows in [0, 1, 11, 12] {
        let labels = model.predict(&data.slice(s![..rows, ..])).unwrap();
        assert_eq!(labels, model.labels()[..rows]);
    }
    assert_eq!(model.score(&Array2::zeros((0, 64))), Ok(0.0));
}

#[test]
fn a_long_pass_is_reported_and_can_be_cancelled_before_it_ends() {
    let data = uniform(20_000, 32, 1);
    let lloyd = Lloyd::new().init(Given::new(data.slice(s![..1000, ..]).to_owned()));
    let heard = Mutex::new(Vec::new());
    let stop = |progress| {
        heard.lock().unwrap().push(progress);
        ControlFlow::Break(())
    };
    let outcome = Observed::new(lloyd, stop).fit(&data, 1000);
    assert_eq!(outcome, Err(Error::Cancelled));
    assert_eq!(heard.into_inner().unwrap()[0], Progress::Working);
}

#[test]
fn a_cancellation_in_a_step_that_cannot_stop_is_not_lost() {
    struct FirstRows;
    impl Clusterer<f64> for FirstRows {
        fn cluster(&self, data: &Dataset<f64>, k: usize) -> kfind::Result<Clustering<f64>> {
            Clustering::new(data, data.view().slice(s![..k, ..]).to_owned())
        }
    }
    let stopped = Observed::new(FirstRows, |_| ControlFlow::Break(()));
    assert_eq!(
        stopped.fit(&uniform(20_000, 32, 1), 1000),
        Err(Error::Cancelled)
    );
}

#[test]
fn a_far_group_that_clings_to_half_a_cluster_gets_the_spare_centre() {
    let centres = array![[0.0, 0.0], [100.0, 0.0], [100.0, 60.0]];
    let blobs = Blobs::gaussians(3, 2).sizes([4000, 4000, 3]);
    let truth = blobs.centroids(centres).generate().unwrap();
    let start = Given::new(array![[0.0, 0.0], [100.0, -0.8], [100.0, 0.8]]);
    let stuck = Lloyd::new().init(start.clone()).fit(&truth.points, 3);
    assert_eq!(missed(&stuck.unwrap(), &truth), 1);
    let model = KMeans::new().init(start).fit(&truth.points, 3).unwrap();
    assert_eq!(model.sizes().iter().min(), Some(&3));
}

#[test]
fn a_wasted_centre_is_moved_however_little_that_is_of_the_whole_inertia() {
    // Each pair of rows is 2 apart and has one centre, but the first is 0.02 apart and has two.
    let pairs = 12_000;
    let rows = Array2::from_shape_fn((2 * pairs, 1), |(row, _)| {
        100.0 * (row / 2) as f64 + (row % 2) as f64 * if row < 2 { 0.02 } else { 2.0 }
    });
    let start = Array2::from_shape_fn((pairs + 1, 1), |(centre, _)| match centre {
        0 | 1 => rows[[centre, 0]],
        _ => 100.0 * (centre - 1) as f64 + 1.0,
    });
    let model = KMeans::new()
        .init(Given::new(start))
        .fit(&rows, pairs + 1)
        .unwrap();
    approx::assert_abs_diff_eq!(
        model.inertia(),
        2.0 * (pairs - 2) as f64 + 2e-4,
        epsilon = 1e-5
    );
}
