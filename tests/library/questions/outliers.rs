//! Which rows fit nowhere.

use kfind::Rng;
use kfind::ndarray::{Array1, Array2, ArrayRef2, Axis, concatenate, s};
use kfind::prelude::*;
use kfind::synth::Blobs;

fn flagged(model: &Clustering<f64>, rows: &ArrayRef2<f64>) -> f64 {
    let assigned = model.assign(rows).unwrap();
    assigned.iter().filter(|row| row.is_outlier).count() as f64 / rows.nrows() as f64
}

/// Rows in random directions from the middle of `data`, three to ten times as far as any of it.
fn far_from(data: &ArrayRef2<f64>, count: usize) -> Array2<f64> {
    let (middle, mut rng) = (data.mean_axis(Axis(0)).unwrap(), Rng::new(7));
    let extent = (&data.view() - &middle)
        .pow2()
        .sum_axis(Axis(1))
        .fold(0.0, |a, &b| b.max(a))
        .sqrt();
    let mut rows = Array2::from_shape_fn((count, data.ncols()), |_| rng.uniform() - 0.5);
    for mut row in rows.rows_mut() {
        row *= (3.0 + 7.0 * rng.uniform()) * extent / row.dot(&row).sqrt();
    }
    rows + middle
}

#[test]
fn gaussians_of_any_shape_are_left_alone_and_far_rows_are_not() {
    for (dims, size, elongation) in [
        (1, 600, 1.0),
        (2, 30, 1.0),
        (2, 3000, 5.0),
        (20, 200, 1.0),
        (100, 500, 8.0),
        (700, 20, 1.0),
    ] {
        let blobs = Blobs::gaussians(4, dims)
            .size(2 * size)
            .spreads([1.0, 1.0, 0.3, 3.0]);
        let sample = blobs
            .elongation(elongation)
            .spacing(60.0)
            .generate()
            .unwrap();
        let (fitted, fresh) = (
            sample.points.slice(s![..;2, ..]),
            sample.points.slice(s![1..;2, ..]),
        );
        let model = KMeans::new().fit(&fitted, 4).unwrap();
        let shares = [flagged(&model, &fitted), flagged(&model, &fresh)];
        assert!(
            shares.iter().all(|&share| share < 0.01),
            "{dims} columns: {shares:?}"
        );
        assert_eq!(flagged(&model, &far_from(&fitted, 100)), 1.0);
    }
}

#[test]
fn outliers_among_the_fitted_rows_do_not_hide_themselves() {
    for (k, dims) in [(2, 1), (12, 2), (5, 30)] {
        let blobs = Blobs::gaussians(k, dims).generate().unwrap().points;
        let far = far_from(&blobs, blobs.nrows() / 19);
        let data = concatenate![Axis(0), blobs, far];
        let centres = KMeans::new().fit(&blobs, k).unwrap().centroids().to_owned();
        let model = Clustering::new(&Dataset::new(&data).unwrap(), centres).unwrap();
        assert!(flagged(&model, &blobs) < 0.01);
        assert_eq!(flagged(&model, &far), 1.0);
    }
}

#[test]
fn outliers_that_draw_centres_to_themselves_are_still_flagged() {
    let blobs = Blobs::gaussians(8, 4).generate().unwrap().points;
    let far = far_from(&blobs, 80);
    let model = KMeans::new()
        .fit(&concatenate![Axis(0), blobs, far], 8)
        .unwrap();
    assert!(model.sizes().iter().any(|&size| size < 40));
    assert!(flagged(&model, &blobs) < 0.01 && flagged(&model, &far) > 0.95);
}

#[test]
fn an_unrelated_direction_is_an_outlier_among_wide_topics() {
    // Rows have a cosine of about 0.6 with their topic, as sentence embeddings do.
    let topics = Array2::from_shape_fn((5, 60), |(topic, axis)| 6.0 * f64::from(topic == axis));
    let rows = Blobs::gaussians(5, 60)
        .centroids(topics)
        .size(600)
        .generate()
        .unwrap();
    let of = |wanted: fn(usize, usize) -> bool| {
        let chosen = (0..rows.labels.len()).filter(|&row| wanted(row, rows.labels[row]));
        rows.points.select(Axis(0), &Vec::from_iter(chosen))
    };
    let fitted = of(|row, topic| topic < 4 && row % 2 == 0);
    let model = Cosine::new(KMeans::new()).fit(&fitted, 4).unwrap();
    assert!(flagged(&model, &of(|row, topic| topic < 4 && row % 2 == 1)) < 0.01);
    assert!(flagged(&model, &of(|_, topic| topic == 4)) > 0.95);
}

#[test]
fn a_small_wide_cluster_is_no_outlier() {
    let blobs = Blobs::gaussians(2, 3)
        .sizes([2000, 60])
        .spreads([1.0, 10.0]);
    let data = blobs.spacing(200.0).generate().unwrap().points;
    let model = KMeans::new().fit(&data, 2).unwrap();
    assert!(flagged(&model, &data) < 0.002);
}

#[test]
fn weights_count_as_repeated_rows_at_any_scale() {
    // A histogram of a Gaussian, whose many light bins must not widen the fence.
    let bins = Array1::<f64>::linspace(-40.0, 40.3, 300).insert_axis(Axis(1));
    let counts = bins.column(0).mapv(|x| (-0.5 * x * x).exp());
    for scale in [1e-40, 1.0, 1e6] {
        let model = KMeans::new()
            .fit_weighted(&bins, &(&counts * scale), 1)
            .unwrap();
        assert_eq!(
            flagged(&model, &crate::questions::column(&[-3.0, 3.0])),
            0.0
        );
        assert_eq!(
            flagged(&model, &crate::questions::column(&[-7.0, 7.0])),
            1.0
        );
    }
}

#[test]
fn repeated_values_are_no_outliers() {
    let ratings = [[3.0; 14].as_slice(), &[2.0; 3], &[4.0; 3], &[20.1; 9]].concat();
    let data = crate::questions::column(&ratings.repeat(40));
    for k in [2, 4] {
        assert_eq!(flagged(&KMeans::new().fit(&data, k).unwrap(), &data), 0.0);
    }
}

#[test]
fn a_cluster_of_a_dozen_rows_leaves_room_for_those_not_yet_seen() {
    let sample = Blobs::gaussians(100, 2)
        .size(212)
        .spacing(60.0)
        .generate()
        .unwrap();
    let mut seen = [0; 100];
    let (fitted, fresh): (Vec<usize>, Vec<usize>) = (0..sample.labels.len()).partition(|&row| {
        seen[sample.labels[row]] += 1;
        seen[sample.labels[row]] <= 12
    });
    let [fitted, fresh] = [fitted, fresh].map(|rows| sample.points.select(Axis(0), &rows));
    let model = Lloyd::new()
        .init(Given::new(sample.centroids))
        .fit(&fitted, 100)
        .unwrap();
    let share = flagged(&model, &fresh);
    assert!(share < 0.01, "{share}");
}
