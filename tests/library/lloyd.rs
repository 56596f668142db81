//! `Lloyd` on cases worked out by hand, and every engine against the naive algorithm.

use approx::assert_relative_eq;
use kfind::ndarray::{Array1, Array2, ArrayView1, Axis, array, s};
use kfind::prelude::*;
use kfind::{Error, Rng};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn column(values: &[f64]) -> Array2<f64> {
    Array1::from(values.to_vec()).insert_axis(Axis(1))
}

fn from<F: Float>(start: Array2<F>) -> Lloyd<Given<F>> {
    Lloyd::new().init(Given::new(start)).tolerance(0.0)
}

fn corners() -> Array2<f64> {
    array![[0.0, 0.0], [0.5, 0.0], [0.5, 1.0], [1.0, 1.0]]
}

#[test]
fn a_weighted_fit_gives_the_worked_result() {
    fn check<F: Float>() {
        let cast = |array: Array2<f64>| array.mapv(F::nearest);
        let weights = array![3.0, 1.0, 1.0, 3.0].mapv(F::nearest);
        let lloyd = from(cast(array![[0.0, 0.0], [1.0, 1.0]]));
        let model = lloyd.fit_weighted(&cast(corners()), &weights, 2).unwrap();
        assert_eq!(model.labels(), [0, 0, 1, 1]);
        assert_eq!(model.centroids(), cast(array![[0.125, 0.0], [0.875, 1.0]]));
        assert_eq!((model.inertia(), model.iterations()), (0.375, 2));
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn one_iteration_assigns_averages_and_assigns_again() {
    let data = column(&[0.0, 2.0, 3.0, 10.0]);
    let model = from(column(&[0.0, 2.0])).max_iter(1).fit(&data, 2).unwrap();
    assert_eq!(model.centroids(), column(&[0.0, 5.0]));
    assert_eq!(model.labels(), [0, 0, 1, 1]);
    assert_eq!((model.inertia(), model.iterations()), (33.0, 1));
    assert_eq!(model.stop_reason(), StopReason::MaxIterations);
}

#[test]
fn a_centre_that_attracts_nothing_is_relocated() {
    let model = from(array![[0.5, 0.5], [3.0, 3.0]])
        .fit(&corners(), 2)
        .unwrap();
    assert_eq!(model.centroids(), array![[0.75, 1.0], [0.25, 0.0]]);
    assert_eq!((model.inertia(), model.iterations()), (0.25, 3));

    let data = column(&[0.0, 1.0, 10.0, 11.0]);
    assert_eq!(
        from(column(&[0.0, 10.0, 1000.0]))
            .fit(&data, 3)
            .unwrap()
            .inertia(),
        0.5
    );
}

#[test]
fn empty_clusters_take_the_farthest_rows_in_one_step() {
    let data = column(&[-10.0, -9.5, -9.0, -8.5, -8.0, -1.0, 1.0, 9.0, 9.5, 10.0]);
    let model = from(column(&[-10.0; 3])).max_iter(1).fit(&data, 3).unwrap();
    assert_eq!(model.centroids(), column(&[-4.5, 9.5, 10.0]));
}

#[test]
fn relocation_minds_weights() {
    let lloyd = from(column(&[-1.0, 10.0]));
    let model = lloyd
        .fit_weighted(&column(&[-1.0, 1.0]), &array![1.9, 0.1], 2)
        .unwrap();
    assert_eq!(model.centroids(), column(&[-1.0, 1.0]));
}

#[test]
fn repeated_rows_do_not_make_relocation_cycle() {
    let data = array![[0.0, 0.0], [1.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 1.0]];
    let error = from(data.clone()).fit(&data, 5).unwrap_err();
    assert_matches!(
        error,
        Error::TooFewDistinctRows {
            k: 5,
            distinct: 4,
            rows: 5,
            ..
        }
    );
    let model = from(Array2::ones((4, 2))).fit(&data, 4).unwrap();
    assert_eq!(
        (model.inertia(), model.stop_reason()),
        (0.0, StopReason::Converged)
    );
}

#[test]
fn equal_rows_give_exactly_their_own_value() {
    let data = column(&[0.1, 0.1, 0.1, 0.7, 0.7, 0.7]);
    let model = from(column(&[-1e15, 3.0])).fit(&data, 2).unwrap();
    assert_eq!(model.inertia(), 0.0);
}

#[test]
fn an_outlier_that_passes_through_a_cluster_leaves_no_trace() {
    let data = column(&[1e17, 0.25, 0.75, 9.0]);
    let model = from(column(&[0.0, -1.0, -2.0])).fit(&data, 3).unwrap();
    assert_eq!(model.inertia(), 0.125);
}

#[test]
fn a_remote_row_of_no_account_costs_the_mean_no_digits() {
    let (data, weights) = (column(&[1e12, 0.1, 0.3]), array![1e-30, 1.0, 1.0]);
    let model = from(column(&[1e12]))
        .fit_weighted(&data, &weights, 1)
        .unwrap();
    assert_relative_eq!(model.centroids()[[0, 0]], 0.2, max_relative = 1e-14);
}

#[test]
fn spherical_centres_are_unit_means() {
    let model = Cosine::new(Lloyd::new())
        .fit(&array![[3.0, 0.0], [0.0, 7.0]], 1)
        .unwrap();
    assert_relative_eq!(
        model.centroids()[[0, 0]],
        0.5_f64.sqrt(),
        max_relative = 1e-15
    );
}

#[test]
fn f32_far_from_the_origin_gets_the_right_labels() {
    let centres = array![[-100_000.0], [100_000.0_f32], [100_001.0]];
    let model = from(centres.clone()).fit(&centres, 3).unwrap();
    // Enough probes to go through the filter.
    let probes = Array2::from_shape_fn((90, 1), |(i, _)| 100_000.0 + (i % 9) as f32 / 8.0);
    assert_eq!(
        model.predict(&probes).unwrap(),
        [1, 1, 1, 1, 1, 2, 2, 2, 2].repeat(10)
    );
}

#[test]
fn more_than_two_to_the_24_rows_are_all_counted() {
    let mut data = Array2::<f32>::ones(((1 << 24) + 1000, 1));
    data.slice_mut(s![..;2, ..]).fill(3.0);
    let model = from(array![[0.0]]).max_iter(1).fit(&data, 1).unwrap();
    assert_eq!(
        (model.centroids()[[0, 0]], model.inertia()),
        (2.0, data.nrows() as f64)
    );
}

#[test]
fn zero_tolerance_stops_when_the_labels_repeat() {
    let mut rng = Rng::new(3);
    let data = Array2::from_shape_simple_fn((5000, 10), || rng.uniform() + rng.uniform());
    let model = Lloyd::new()
        .tolerance(0.0)
        .max_iter(usize::MAX)
        .fit(&data, 5)
        .unwrap();
    assert_eq!(model.stop_reason(), StopReason::Converged);

    let again = from(model.centroids().to_owned()).fit(&data, 5).unwrap();
    assert_eq!(again.labels(), model.labels());
    assert_relative_eq!(again.inertia(), model.inertia(), max_relative = 1e-14);

    let loose = Lloyd::new().tolerance(1e-3).fit(&data, 5).unwrap();
    assert_eq!(loose.stop_reason(), StopReason::Tolerance);
    assert!(loose.iterations() < model.iterations() && loose.inertia() > model.inertia());
}

#[test]
fn the_tolerance_is_a_fraction_of_the_inertia() {
    // The first move takes the inertia from 65 to 38, which is 41.5% off.
    for unit in [1e-3, 1.0, 1e3] {
        let lloyd = from(column(&[0.0, 2.0]) * unit);
        let data = column(&[0.0, 2.0, 3.0, 10.0]) * unit;
        let fit = |tolerance| lloyd.clone().tolerance(tolerance).fit(&data, 2).unwrap();
        assert_eq!((fit(0.42).iterations(), fit(0.41).iterations()), (1, 2));
    }
}

#[test]
fn a_round_that_relocates_a_centre_is_never_the_last_by_tolerance() {
    let lloyd = from(column(&[0.0, 1000.0])).tolerance(1.0);
    let model = lloyd.fit(&column(&[0.0, 1.0, 10.0, 11.0]), 2).unwrap();
    assert_eq!(model.centroids(), column(&[0.5, 10.5]));
}

#[test]
fn an_empty_cluster_takes_no_cluster_s_last_row() {
    let lloyd = from(column(&[1.0, 60.0, 1000.0])).max_iter(1);
    let model = lloyd.fit(&column(&[0.0, 1.0, 3.0, 100.0]), 3).unwrap();
    assert_eq!(model.centroids(), column(&[0.5, 3.0, 100.0]));
}

#[test]
fn without_iterations_an_empty_cluster_takes_the_farthest_row() {
    let lloyd = from(column(&[1.0, 60.0, 1000.0])).max_iter(0);
    let model = lloyd
        .fit(&column(&[0.0, 1.0, 50.0, 55.0, 100.0]), 3)
        .unwrap();
    assert_eq!(model.centroids(), column(&[1.0, 60.0, 100.0]));
    assert_eq!(model.stop_reason(), StopReason::MaxIterations);
}

#[test]
fn centres_that_rounding_leads_in_a_circle_stop() {
    let nudged = |(row, column): (usize, usize)| f64::from(u8::from(row == 1 && column % 2 == 0));
    let data = Array2::from_shape_fn((3, 7), nudged) * f64::EPSILON + 1.0;
    let lloyd = Lloyd::new().tolerance(0.0).max_iter(1000);
    let model = Cosine::new(lloyd).fit(&data, 2).unwrap();
    assert_eq!(model.stop_reason(), StopReason::Tolerance);
    assert!(model.iterations() < 10);
}

#[test]
fn restarts_never_worsen_the_inertia_and_can_mend_it() {
    let mut rng = Rng::new(4);
    let data = Array2::from_shape_simple_fn((300, 2), || rng.uniform());
    let inertias = [1, 5, 40].map(|runs| {
        Lloyd::new()
            .restarts(runs)
            .fit(&data, 20)
            .unwrap()
            .inertia()
    });
    assert!(inertias[0] >= inertias[1] && inertias[1] >= inertias[2] && inertias[2] < inertias[0]);
}

#[test]
fn bad_options_and_starts_name_their_cause() {
    let message = |lloyd: &dyn Clusterer<f64>| lloyd.fit(&corners(), 2).unwrap_err().to_string();
    assert!(message(&Lloyd::new().tolerance(f64::NAN)).starts_with("tolerance is NaN"));
    assert!(message(&Lloyd::new().restarts(0)).starts_with("restarts is 0"));
    assert!(message(&from(Array2::zeros((3, 2)))).contains("(3, 2), but (2, 2)"));
    assert!(message(&from(array![[0.0, 0.0], [f64::NAN, 1.0]])).starts_with("centre 1, column 0"));
}

fn distance<F: Float>(a: ArrayView1<F>, b: ArrayView1<F>) -> f64 {
    a.iter()
        .zip(b)
        .map(|(&a, &b)| (a.into() - b.into()).powi(2))
        .sum()
}

/// Each row's nearest centre and its squared distance.
fn assign<F: Float>(data: &Array2<F>, centres: &Array2<F>) -> Vec<(usize, f64)> {
    let nearest = |row| {
        let distances = centres
            .rows()
            .into_iter()
            .map(|centre| distance(row, centre));
        distances
            .enumerate()
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap()
    };
    data.rows().into_iter().map(nearest).collect()
}

/// One textbook iteration on distinct rows. Empty clusters take the farthest that can be spared.
fn naive_step<F: Float>(data: &Array2<F>, weights: &Array1<F>, centres: &Array2<F>) -> Array2<F> {
    let (mut labels, distances): (Vec<usize>, Vec<f64>) = assign(data, centres).into_iter().unzip();
    let mut farthest: Vec<usize> = (0..data.nrows()).collect();
    farthest.sort_by(|&a, &b| distances[b].total_cmp(&distances[a]));
    let mut farthest = farthest.into_iter();
    for cluster in 0..centres.nrows() {
        if !labels.contains(&cluster) {
            let has_company =
                |&row: &usize| labels.iter().filter(|&&label| label == labels[row]).count() > 1;
            let row = farthest.find(has_company).unwrap();
            labels[row] = cluster;
        }
    }
    let (mut sums, mut totals) = (
        Array2::zeros(centres.dim()),
        Array2::<f64>::zeros((centres.nrows(), 1)),
    );
    for ((row, &weight), label) in data.rows().into_iter().zip(weights).zip(labels) {
        sums.row_mut(label)
            .scaled_add(weight.into(), &row.mapv(F::into));
        totals[[label, 0]] += weight.into();
    }
    (sums / totals).mapv(F::nearest)
}

fn check_against_naive<F: Float>(seed: u64, (n, d, k): (usize, usize, usize)) {
    let mut rng = Rng::new(seed);
    // Heavy tails and repeated starts both empty clusters.
    let power = [1, 7][rng.index(2)];
    let data = Array2::from_shape_fn((n, d), |(row, column)| {
        F::nearest((2.0 * (rng.uniform() - rng.uniform())).powi(power) + (row * column % 5) as f64)
    });
    let heaviest = [0.0, 100.0][rng.index(2)];
    let weights = Array1::from_shape_simple_fn(n, || F::nearest(1.0 + heaviest * rng.uniform()));
    let picks: Vec<usize> = (0..k).map(|_| rng.index(2 * k)).collect();
    let mut centres = data.select(Axis(0), &picks);

    let model = from(centres.clone())
        .max_iter(12)
        .fit_weighted(&data, &weights, k)
        .unwrap();
    for _ in 0..12 {
        centres = naive_step(&data, &weights, &centres);
    }
    if let (1, Some(column)) = (d, centres.as_slice_mut()) {
        column.sort_by(|a, b| a.partial_cmp(b).unwrap());
    }
    let (labels, distances): (Vec<usize>, Vec<f64>) = assign(&data, &centres).into_iter().unzip();
    if (0..k).all(|cluster| labels.contains(&cluster)) {
        assert_eq!(model.labels(), labels);
        let inertia: f64 = distances
            .iter()
            .zip(&weights)
            .map(|(distance, &weight)| distance * weight.into())
            .sum();
        assert_relative_eq!(model.inertia(), inertia, max_relative = 1e-6);
    } else {
        assert!((0..k).all(|cluster| model.labels().contains(&cluster)));
    }
    assert_eq!(model.predict(&data).unwrap(), model.labels());
}

/// Shapes that take the box trees, both forms of the float and the byte filter, and no filter.
fn shapes() -> impl Strategy<Value = (usize, usize, usize)> {
    prop_oneof![
        3 => (2100..3000_usize, 1..=2_usize, 1..60_usize),
        1 => (17_000..18_000_usize, Just(3), 2..12_usize),
        4 => (200..1200_usize, 2..40_usize, 1..50_usize),
        1 => (600..700_usize, 64..90_usize, 130..140_usize),
        1 => (8200..8300_usize, 48..52_usize, 2..6_usize),
        1 => (100..200_usize, 160..300_usize, 1..9_usize),
        1 => (8..12_usize, 1..9_usize, 1..4_usize),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 50, rng_seed: RngSeed::Fixed(2), failure_persistence: None, max_shrink_iters: 0, ..ProptestConfig::default() })]

    #[test]
    fn every_engine_follows_naive_lloyd_in_f64(seed: u64, shape in shapes()) {
        check_against_naive::<f64>(seed, shape);
    }

    #[test]
    fn every_engine_follows_naive_lloyd_in_f32(seed: u64, shape in shapes()) {
        check_against_naive::<f32>(seed, shape);
    }
}
