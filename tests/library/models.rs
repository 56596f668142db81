//! Data in, the wrappers, and what a fitted model says.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use approx::assert_relative_eq;
use kfind::metrics::adjusted_rand;
use kfind::ndarray::{Array1, Array2, Axis, array, s};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Progress, Rng, table};

fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = Rng::new(seed);
    Array2::from_shape_fn((rows, columns), |_| rng.uniform() - 0.5)
}

/// Two groups in a narrow column, beside a wide column of noise and a constant one.
fn hidden_groups() -> (Array2<f64>, Vec<usize>) {
    let labels: Vec<usize> = (0..400).map(|row| row % 2).collect();
    let noise = Blobs::gaussians(1, 2).size(400).generate().unwrap().points;
    let data = Array2::from_shape_fn((400, 3), |(row, column)| match column {
        0 => 2.0 * labels[row] as f64 - 1.0 + 0.05 * noise[[row, 0]],
        1 => 1000.0 * noise[[row, 1]],
        _ => 0.1,
    });
    (data, labels)
}

/// Four directions in 16 dimensions, with lengths from 0.001 to 1000.
fn embeddings() -> (Array2<f64>, Vec<usize>) {
    let directions = Array2::eye(16).slice(s![..4, ..]).to_owned() * 20.0;
    let blobs = Blobs::gaussians(4, 16)
        .centroids(directions)
        .generate()
        .unwrap();
    let lengths = uniform(blobs.points.nrows(), 1, 3).mapv(|u| 1e6_f64.powf(u));
    (blobs.points * lengths, blobs.labels)
}

#[test]
fn every_form_of_table_gives_the_same_rows() {
    let expected = array![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
    let arrays = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
    assert_eq!(table::from_arrays(&arrays).unwrap(), expected);
    assert_eq!(
        table::from_slice(arrays.as_flattened(), 2).unwrap(),
        expected
    );
    assert_eq!(table::from_rows(&arrays.map(Vec::from)).unwrap(), expected);
    let columns = [1.0, 3.0, 5.0, 2.0, 4.0, 6.0];
    assert_eq!(table::from_column_major(&columns, 2).unwrap(), expected);
}

#[test]
fn malformed_tables_are_refused() {
    let ragged = |error| match error {
        Some(Error::RaggedRow {
            row,
            expected,
            found,
            ..
        }) => (row, expected, found),
        other => panic!("{other:?}"),
    };
    assert_eq!(ragged(table::from_slice(&[0.0; 7], 3).err()), (2, 3, 1));
    let rows = [vec![0.0; 2], vec![0.0; 3], vec![0.0; 1]];
    assert_eq!(ragged(table::from_rows(&rows).err()), (1, 2, 3));
    assert_eq!(table::from_slice(&[0.0], 0), Err(Error::NoColumns));
    assert_eq!(table::from_arrays(&[[0.0; 0]; 2]), Err(Error::NoColumns));
    assert_eq!(table::from_rows(&[[0.0; 2]; 0]), Err(Error::NoRows));
    let too_wide = table::from_slice::<f64>(&[], usize::MAX);
    assert_matches!(too_wide, Err(Error::TooLarge { .. }));
}

#[test]
fn sizes_count_rows_and_weights_add_up() {
    let (data, weights) = (
        array![[0.0], [2.0], [9.0], [11.0]],
        array![3.0, 1.0, 0.5, 0.0],
    );
    let lloyd = Lloyd::new().init(Given::new(array![[0.0], [9.0]]));
    let model = lloyd.fit_weighted(&data, &weights, 2).unwrap();
    assert_eq!(model.sizes(), [2, 2]);
    assert_eq!(model.cluster_weights(), [4.0, 0.5]);
    assert_eq!(model.cluster_inertias(), [3.0, 0.0]);
    assert_eq!(model.score_weighted(&data, &weights), Ok(3.0));
    assert_eq!(model.score(&data), Ok(6.5));

    let heavy = lloyd.fit_weighted(&data, &(weights * 1e200), 2).unwrap();
    assert_relative_eq!(heavy.cluster_weights()[0], 4e200, max_relative = 1e-15);
}

#[test]
fn distances_match_direct_differences() {
    for (rows, columns, k) in [(5, 1, 2), (61, 3, 17), (700, 19, 33), (3000, 2, 40)] {
        let data = uniform(rows, columns, 1) + 1e6;
        let model = Lloyd::new().max_iter(2).fit(&data, k).unwrap();
        let distances = model.distances(&data).unwrap();
        assert_eq!(distances.dim(), (rows, k));
        for ((row, cluster), &distance) in distances.indexed_iter() {
            let direct = (&data.row(row) - &model.centroids().row(cluster))
                .pow2()
                .sum();
            assert_relative_eq!(distance, direct.sqrt(), max_relative = 1e-14);
        }
        let between = model.distances(&model.centroids()).unwrap();
        assert!(between.diag().iter().all(|&distance| distance == 0.0));
        assert_eq!(model.score(&data), Ok(model.inertia()));
    }
}

#[test]
fn distances_and_scores_keep_extreme_units() {
    for unit in [1e-150, 1e150] {
        let model = KMeans::new()
            .fit(&(array![[0.0], [4.0]] * unit), 1)
            .unwrap();
        let probe = array![[5.0 * unit]];
        assert_relative_eq!(
            model.distances(&probe).unwrap()[[0, 0]] / unit,
            3.0,
            epsilon = 1e-12
        );
        assert_relative_eq!(
            model.score(&probe).unwrap() / unit / unit,
            9.0,
            epsilon = 1e-12
        );
    }
    let model = KMeans::new().fit(&array![[-3e38_f32]], 1).unwrap();
    assert_eq!(model.distances(&array![[3e38]]), Err(Error::Overflow));
}

#[test]
fn new_rows_are_checked() {
    let model = KMeans::new()
        .fit(&array![[0.0, 0.0], [1.0, 1.0]], 2)
        .unwrap();
    let (narrow, none) = (array![[0.0]], Array2::zeros((0, 2)));
    for error in [model.distances(&narrow).err(), model.score(&narrow).err()] {
        assert_matches!(
            error,
            Some(Error::ColumnMismatch {
                expected: 2,
                found: 1,
                ..
            })
        );
    }
    let outcome = model.score(&array![[0.0, f64::NAN]]);
    assert_matches!(
        outcome,
        Err(Error::NonFinite {
            row: 0,
            column: 1,
            ..
        })
    );
    assert_eq!(model.predict(&none), Ok(vec![]));
    assert_eq!(model.distances(&none).unwrap().dim(), (0, 2));
    assert_eq!(model.score(&none), Ok(0.0));
}

#[test]
fn standardizing_recovers_groups_that_a_wide_column_hides() {
    let (data, truth) = hidden_groups();
    let plain = KMeans::new().fit(&data, 2).unwrap();
    assert!(adjusted_rand(plain.labels(), &truth).unwrap() < 0.1);

    let model = Standardized::new(KMeans::new()).fit(&data, 2).unwrap();
    assert_eq!(adjusted_rand(model.labels(), &truth), Ok(1.0));
    assert_eq!(model.predict(&data).unwrap(), model.labels());
    let means = data.slice(s![..;2, ..]).mean_axis(Axis(0)).unwrap();
    for (centre, mean) in model.centroids().row(model.labels()[0]).iter().zip(&means) {
        assert_relative_eq!(centre, mean, max_relative = 1e-9);
    }
}

#[test]
fn no_column_unit_changes_a_standardized_fit() {
    let (data, _) = hidden_groups();
    let method = Standardized::new(KMeans::new());
    let model = method.fit(&data, 2).unwrap();
    for units in [
        [1e-200, 1.0, 5.0],
        [1e250, 1e200, 1e300],
        [1e-100, 1e-90, 0.0],
    ] {
        let scaled = &data * &Array1::from_iter(units);
        let other = method.fit(&scaled, 2).unwrap();
        assert_eq!(other.labels(), model.labels());
        assert_eq!(other.predict(&scaled).unwrap(), model.labels());
        assert_relative_eq!(other.inertia(), model.inertia(), max_relative = 1e-9);
        assert_relative_eq!(
            other.score(&scaled).unwrap(),
            model.inertia(),
            max_relative = 1e-9
        );
        let centre = other.centroids()[[0, 0]] / units[0];
        assert_relative_eq!(centre, model.centroids()[[0, 0]], max_relative = 1e-9);
    }
}

#[test]
fn standardizing_follows_weights_and_takes_given_centres_in_original_units() {
    let method =
        Standardized::new(Lloyd::new().init(Given::new(array![[900.0, 1.0], [100.0, 0.0]])));
    let data = array![[100.0, 0.0], [200.0, 0.5], [900.0, 1.0], [5e6, 7.0]];
    let weighted = method
        .fit_weighted(&data, &array![3.0, 1.0, 2.0, 0.0], 2)
        .unwrap();
    let repeated = method
        .fit(&data.select(Axis(0), &[0, 0, 0, 1, 2, 2]), 2)
        .unwrap();
    assert_eq!(weighted.labels(), [1, 1, 0, 0]);
    assert_relative_eq!(weighted.centroids()[[1, 0]], 125.0, max_relative = 1e-12);
    assert_relative_eq!(weighted.inertia(), repeated.inertia(), max_relative = 1e-12);
}

#[test]
fn rounding_noise_in_a_constant_column_is_not_magnified() {
    let data = array![[0.0, 0.3], [1.0, 0.1 + 0.2], [2.0, 0.3], [3.0, 0.1 + 0.2]];
    let model = Standardized::new(KMeans::new()).fit(&data, 1).unwrap();
    assert_relative_eq!(model.inertia(), 4.0, max_relative = 1e-12);
}

#[test]
fn cosine_groups_by_direction_with_unit_centres() {
    let (data, truth) = embeddings();
    let model = Cosine::new(KMeans::new()).fit(&data, 4).unwrap();
    assert_eq!(adjusted_rand(model.labels(), &truth), Ok(1.0));

    let lengths = data.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    let cosines = (&data / &lengths).dot(&model.centroids().t());
    let best = cosines.map_axis(Axis(1), |row| row.fold(-1.0, |a: f64, &b| a.max(b)));
    assert_relative_eq!(
        model.inertia(),
        2.0 * (1.0 - best).sum(),
        max_relative = 1e-10
    );

    for unit in [1e-290, 1.0, 1e290] {
        let other = Cosine::new(KMeans::new()).fit(&(&data * unit), 4).unwrap();
        assert_eq!(other.predict(&data).unwrap(), model.labels());
        assert_relative_eq!(other.inertia(), model.inertia(), max_relative = 1e-10);
        assert_relative_eq!(other.centroids().pow2().sum(), 4.0, max_relative = 1e-12);
    }
}

#[test]
fn cosine_measures_from_the_callers_origin() {
    let data = array![[1.0, 1e-40], [1.0, -1e-40]];
    let model = Cosine::new(KMeans::new()).fit(&data, 1).unwrap();
    assert_eq!(model.centroids(), array![[1.0, 0.0]]);
}

#[test]
fn rows_without_a_direction_are_named_unless_they_weigh_nothing() {
    let cosine = Cosine::new(KMeans::new());
    let data = array![[1.0, 0.0], [0.0, 0.0], [0.0, 1.0], [0.0, 0.0]];
    assert_matches!(cosine.fit(&data, 2), Err(Error::ZeroRow { row: 1, .. }));
    let outcome = cosine.fit_weighted(&data, &array![0.0, 0.0, 1.0, 1.0], 1);
    assert_matches!(outcome, Err(Error::ZeroRow { row: 3, .. }));

    let weights = array![1.0, 0.0, 1.0, 0.0];
    let model = cosine.fit_weighted(&data, &weights, 2).unwrap();
    assert_eq!(model.labels().len(), 4);
    assert_eq!(model.score_weighted(&data, &weights), Ok(0.0));
    assert_matches!(model.predict(&data), Err(Error::ZeroRow { row: 1, .. }));
}

#[test]
fn long_data_is_predicted_as_it_was_fitted_and_its_first_zero_row_named() {
    let mut data = uniform(20_000, 3, 4) - 0.5;
    let model = Cosine::new(Standardized::new(Lloyd::new().max_iter(3)))
        .fit(&data, 7)
        .unwrap();
    assert_eq!(model.predict(&data).unwrap(), model.labels());
    data.row_mut(9000).fill(0.0);
    data.row_mut(19_000).fill(0.0);
    assert_matches!(model.predict(&data), Err(Error::ZeroRow { row: 9000, .. }));
}

#[test]
fn multiples_of_a_row_are_one_direction_and_opposites_have_a_centre() {
    let cosine = Cosine::new(KMeans::new());
    let outcome = cosine.fit(&array![[1.0, 7.0], [3.0, 21.0], [11.0, 77.0]], 2);
    assert_matches!(outcome, Err(Error::TooFewDistinctRows { distinct: 1, .. }));
    assert_eq!(
        cosine.fit(&array![[2.0], [-5.0]], 1).unwrap().inertia(),
        4.0
    );
}

#[test]
fn wrappers_nest_in_any_order() {
    let data = embeddings().0.mapv(|value| value as f32);
    let quiet = |_| ControlFlow::Continue(());
    let stacks: [Box<dyn Clusterer<f32>>; 3] = [
        Box::new(Standardized::new(Cosine::new(KMeans::new()))),
        Box::new(Cosine::new(Standardized::new(KMeans::new()))),
        Box::new(Cosine::new(Observed::new(Cosine::new(Lloyd::new()), quiet))),
    ];
    for stack in stacks {
        let model = stack.fit(&data, 4).unwrap();
        assert_eq!(model.predict(&data).unwrap(), model.labels());
        assert_eq!(model.score(&data), Ok(model.inertia()));
        assert_eq!(model.predict(&model.centroids()).unwrap(), [0, 1, 2, 3]);
    }
}

#[test]
fn observers_hear_every_iteration_and_change_nothing() {
    let data = uniform(500, 4, 2);
    let (heard, count) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
    let inner = Observed::new(Lloyd::new().max_iter(3), |progress| {
        heard.lock().unwrap().push(progress);
        ControlFlow::Continue(())
    });
    let outer = Observed::new(inner, |_| {
        count.fetch_add(1, Ordering::Relaxed);
        ControlFlow::Continue(())
    });
    assert_eq!(outer.fit(&data, 9), Lloyd::new().max_iter(3).fit(&data, 9));

    let heard = heard.lock().unwrap();
    let iterations = [1, 2, 3].map(|iteration| Progress::Iteration { k: 9, iteration });
    assert!(heard.ends_with(&iterations));
    assert_matches!(heard[0], Progress::Seeding { k: 9, .. });
    assert_eq!(count.load(Ordering::Relaxed), heard.len());
}

#[test]
fn a_fit_can_be_cancelled_at_any_step() {
    let data = uniform(200, 2, 4);
    let fit_within = |steps: usize| {
        let taken = AtomicUsize::new(0);
        let observer = |_| match taken.fetch_add(1, Ordering::Relaxed) {
            step if step == steps => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        let outcome = Observed::new(Standardized::new(KMeans::new()), observer).fit(&data, 6);
        (outcome, taken.into_inner())
    };
    let (_, steps) = fit_within(usize::MAX);
    assert!(steps > 6);
    for step in 0..steps {
        assert_eq!(fit_within(step).0, Err(Error::Cancelled));
    }
}

#[test]
fn only_a_column_in_other_units_is_called_dominant() {
    // A given clusterer keeps the default from standardising the columns itself.
    let estimator = PenalizedK::new().clusterer(KMeans::new());
    let dominant = |data: &Array2<f64>| estimator.estimate(data).unwrap().dominant_column();
    let blobs = |k| {
        kfind::synth::Blobs::gaussians(k, 2)
            .generate()
            .unwrap()
            .points
    };
    assert_eq!(dominant(&(blobs(4) * array![1.0, 5000.0])), Some(1));

    let mut wild_cell = blobs(4);
    wild_cell[[0, 0]] = -9999.0;
    assert_eq!(dominant(&wild_cell), None);

    let mut far_apart = blobs(1);
    far_apart
        .slice_mut(s![..100, 0])
        .mapv_inplace(|x| x + 100.0);
    assert_eq!(dominant(&far_apart), None);

    let mut code = blobs(1);
    code.column_mut(0).fill(0.0);
    code.slice_mut(s![..100, 0]).fill(1000.0);
    assert_eq!(dominant(&code), Some(0));
}
