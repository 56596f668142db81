//! The default rule finds k on the kinds of data that it promises to.

use kfind::metrics::adjusted_rand;
use kfind::ndarray::{Array2, Axis, array, concatenate, s};
use kfind::prelude::*;
use kfind::synth::{Blobs, Sample};
use kfind::{Result, Rng};
use rand::RngExt;
use rand_distr::ChiSquared;

const SEEDS: std::ops::Range<u64> = 0..3;

fn k_of(data: &Array2<f64>) -> Result<usize> {
    Ok(PenalizedK::new().estimate(data)?.k())
}

/// Checks k and the labels of the rows drawn from `blobs`, after `alter` has changed or added some.
#[track_caller]
fn assert_found_after(
    blobs: &Blobs,
    alter: impl Fn(&Sample, &mut Rng) -> Array2<f64>,
) -> Result<()> {
    for seed in SEEDS {
        let sample = blobs.clone().seed(seed).generate()?;
        let found = PenalizedK::new().estimate(&alter(&sample, &mut Rng::new(seed + 100)))?;
        let expected = (sample.centroids.nrows(), false);
        assert_eq!(
            (found.k(), found.hit_limit()),
            expected,
            "seed {seed} of {blobs:?}"
        );
        let labels = &found.clustering().labels()[..sample.labels.len()];
        let agreement = adjusted_rand(&sample.labels, labels)?;
        assert!(agreement > 0.8, "{agreement} at seed {seed} of {blobs:?}");
    }
    Ok(())
}

#[track_caller]
fn assert_found(blobs: &Blobs) -> Result<()> {
    assert_found_after(blobs, |sample, _| sample.points.clone())
}

fn uniform(shape: (usize, usize), rng: &mut Rng) -> Array2<f64> {
    Array2::from_shape_simple_fn(shape, || rng.uniform())
}

/// Turns Gaussian clusters into Student's t with five degrees of freedom.
fn with_heavy_tails(sample: &Sample, rng: &mut Rng) -> Array2<f64> {
    let mut points = sample.points.clone();
    for (mut row, &label) in points.rows_mut().into_iter().zip(&sample.labels) {
        let scale = (5.0 / rng.sample::<f64, _>(ChiSquared::new(5.0).unwrap())).sqrt();
        let centre = sample.centroids.row(label);
        row.zip_mut_with(&centre, |value, centre| {
            *value = centre + scale * (*value - centre)
        });
    }
    points
}

fn lattice(side: usize, spacing: f64) -> Blobs {
    let place = |(cell, axis): (usize, usize)| [cell / side, cell % side][axis] as f64 * spacing;
    Blobs::gaussians(side * side, 2).centroids(Array2::from_shape_fn((side * side, 2), place))
}

#[test]
fn structureless_data_is_one_cluster() -> Result<()> {
    let mut rng = Rng::new(1);
    for (seed, (rows, dims)) in (0..).zip([
        (50, 1),
        (50, 128),
        (400, 2),
        (2000, 10),
        (1000, 128),
        (50_000, 3),
    ]) {
        let blob = Blobs::gaussians(1, dims).size(rows).seed(seed);
        let gaussian = blob.generate()?;
        for (shape, data) in [
            ("t", with_heavy_tails(&gaussian, &mut rng)),
            ("Gaussian", gaussian.points),
            ("elongated", blob.elongation(4.0).generate()?.points),
            ("cube", uniform((rows, dims), &mut rng)),
        ] {
            let found = PenalizedK::new().estimate(&data)?;
            assert_eq!(
                (found.k(), found.hit_limit()),
                (1, false),
                "{shape}, {rows} by {dims}"
            );
            assert!(found.to_string().contains("no clusters"), "{found}");
        }
    }
    Ok(())
}

#[test]
fn one_blob_stays_one_as_the_range_widens() -> Result<()> {
    let gaussian = Blobs::gaussians(1, 2).size(2000).generate()?.points;
    for data in [gaussian.exp(), gaussian] {
        for last in [10, 20, 25, 100] {
            let found = PenalizedK::new().k_range(1..=last).estimate(&data)?;
            assert_eq!((found.k(), found.hit_limit()), (1, false), "up to {last}");
        }
    }
    Ok(())
}

#[test]
fn the_tail_of_a_skewed_blob_is_no_cluster() -> Result<()> {
    for seed in 0..6 {
        let normal = Blobs::gaussians(1, 1)
            .size(44_000)
            .seed(seed)
            .generate()?
            .points;
        assert_eq!(k_of(&(normal * 0.7).exp())?, 1, "seed {seed}");
    }
    Ok(())
}

#[test]
fn an_evenly_filled_bar_is_one_cluster() -> Result<()> {
    for seed in SEEDS {
        let mut bar = uniform((3000, 10), &mut Rng::new(seed));
        bar.column_mut(0).mapv_inplace(|value| 10.0 * value);
        assert_eq!(k_of(&bar)?, 1, "seed {seed}");
    }
    Ok(())
}

#[test]
fn three_distant_blobs_are_three_for_every_seed() -> Result<()> {
    for seed in 0..20 {
        let data = Blobs::gaussians(3, 2).seed(seed).generate()?.points;
        assert_eq!(
            PenalizedK::new()
                .k_range(1..=15)
                .seed(seed)
                .estimate(&data)?
                .k(),
            3
        );
    }
    Ok(())
}

#[test]
fn one_to_a_thousand_dimensions() -> Result<()> {
    for dims in [1, 2, 3, 10, 100, 1000] {
        assert_found(
            &Blobs::gaussians(5, dims)
                .size(60)
                .spacing(8.0 + (dims as f64).sqrt()),
        )?;
    }
    Ok(())
}

#[test]
fn unequal_sizes_spreads_and_shapes() -> Result<()> {
    for dims in [2, 10] {
        let blobs = Blobs::gaussians(4, dims);
        assert_found(&blobs.clone().sizes([1500, 400, 100, 30]))?;
        assert_found(&blobs.clone().spreads([0.3, 0.6, 1.0, 1.5]))?;
        assert_found(&blobs.clone().elongation(6.0).spacing(7.0))?;
        assert_found_after(&blobs, with_heavy_tails)?;
    }
    Ok(())
}

#[test]
fn overlapping_clusters() -> Result<()> {
    assert_found(&Blobs::gaussians(8, 2).spacing(4.0))?;
    assert_found(&Blobs::gaussians(2, 32).size(1000).spacing(3.6))?;
    // With few rows each, no one pair shows a valley.
    assert_found(&lattice(5, 4.5).size(40))
}

#[test]
fn background_noise_is_no_cluster() -> Result<()> {
    for dims in [2, 32] {
        assert_found_after(&Blobs::gaussians(6, dims), |sample, rng| {
            let low = sample.points.fold_axis(Axis(0), f64::MAX, |a, b| a.min(*b));
            let high = sample.points.fold_axis(Axis(0), f64::MIN, |a, b| a.max(*b));
            let noise = uniform((120, dims), rng) * (high - &low) + low;
            concatenate![Axis(0), sample.points, noise]
        })?;
    }
    Ok(())
}

#[test]
fn a_far_outlier_neither_is_a_cluster_nor_costs_one() -> Result<()> {
    for distance in [1e2, 1e4, 1e8] {
        assert_found_after(&Blobs::gaussians(4, 2), |sample, _| {
            let outliers = array![[distance, distance], [-distance, 0.0]];
            concatenate![Axis(0), sample.points, outliers]
        })?;
    }
    Ok(())
}

#[test]
fn outliers_that_the_first_sample_misses_cost_no_cluster() -> Result<()> {
    assert_found_after(
        &Blobs::gaussians(8, 32).size(5000).spacing(9.0),
        |sample, rng| concatenate![Axis(0), sample.points, (uniform((30, 32), rng) - 0.5) * 1e5],
    )
}

#[test]
fn more_outliers_than_the_sweep_has_centres_cost_no_cluster() -> Result<()> {
    assert_found_after(&Blobs::gaussians(8, 8), |sample, rng| {
        concatenate![Axis(0), sample.points, (uniform((100, 8), rng) - 0.5) * 1e4]
    })
}

#[test]
fn thirty_rows_are_enough() -> Result<()> {
    for (k, dims) in [(2, 1), (3, 2), (5, 2), (5, 10)] {
        assert_found(&Blobs::gaussians(k, dims).size(30 / k).spacing(12.0))?;
    }
    assert_eq!(
        k_of(&Blobs::gaussians(1, 2).size(30).generate()?.points)?,
        1
    );
    Ok(())
}

#[test]
fn rounding_makes_no_clusters() -> Result<()> {
    for dims in [1, 2, 5] {
        assert_eq!(
            k_of(
                &Blobs::gaussians(1, dims)
                    .size(1000)
                    .generate()?
                    .points
                    .round()
            )?,
            1
        );
        assert_found_after(&Blobs::gaussians(4, dims), |sample, _| {
            sample.points.round()
        })?;
    }
    Ok(())
}

#[test]
fn much_repeated_values_are_clusters() -> Result<()> {
    let column = |counts: &[(f64, usize)]| {
        let values = counts.iter().flat_map(|&(value, count)| vec![value; count]);
        kfind::ndarray::Array1::from_iter(values).insert_axis(Axis(1))
    };
    assert_eq!(k_of(&column(&[(0.0, 30), (10.0, 30)]))?, 2);
    assert_eq!(
        k_of(&column(&[(0.0, 30), (1.0, 50), (7.0, 20), (30.0, 40)]))?,
        4
    );
    let eight: Vec<_> = (0..8)
        .map(|value| (f64::from(value).powf(1.2), 90 + value as usize))
        .collect();
    assert_eq!(k_of(&column(&eight))?, 8);
    Ok(())
}

#[test]
fn a_handful_of_rows_has_clusters_only_if_they_are_plain() -> Result<()> {
    assert_eq!(k_of(&array![[0.0], [1.0], [10.0], [11.0]])?, 2);
    assert_eq!(k_of(&array![[0.0], [1.1], [2.5], [3.4], [4.9], [5.6]])?, 1);
    assert_eq!(
        k_of(&array![[0.0], [1.1], [1.1], [2.5], [3.4], [4.9], [5.6]])?,
        1
    );
    assert_eq!(k_of(&array![[0.0], [1.1], [1.2], [2.5], [3.4], [4.9]])?, 1);
    assert_eq!(k_of(&array![[5.0, 5.0]])?, 1);
    Ok(())
}

#[test]
fn constant_and_repeated_columns_change_nothing() -> Result<()> {
    for blobs in [Blobs::gaussians(1, 2), Blobs::gaussians(5, 2)] {
        assert_found_after(&blobs, |Sample { points, .. }, _| {
            concatenate![
                Axis(1),
                *points,
                Array2::from_elem((points.nrows(), 3), 7.0)
            ]
        })?;
        assert_found_after(&blobs, |Sample { points, .. }, _| {
            concatenate![Axis(1), *points, *points, points.slice(s![.., ..1])]
        })?;
    }
    Ok(())
}

#[test]
fn clusters_on_a_line_in_space_are_tested_in_pieces_large_enough() -> Result<()> {
    for (k, seed) in [1, 2, 3].into_iter().cycle().zip(0..30) {
        let line = Blobs::gaussians(k, 1)
            .size(150)
            .spacing(7.0)
            .seed(seed)
            .generate()?
            .points;
        assert_eq!(k_of(&line.dot(&Array2::ones((1, 8))))?, k, "seed {seed}");
    }
    Ok(())
}

#[test]
fn a_hundred_and_five_hundred_clusters_need_no_range() -> Result<()> {
    assert_found(&Blobs::gaussians(100, 2).size(50))?;
    assert_eq!(
        k_of(&Blobs::gaussians(500, 8).size(30).generate()?.points)?,
        500
    );
    Ok(())
}

#[test]
fn fine_clusters_that_together_form_one_blob_are_found() -> Result<()> {
    let centres = Blobs::gaussians(1, 32)
        .size(400)
        .spread(3.0)
        .seed(1)
        .generate()?
        .points;
    let data = Blobs::gaussians(400, 32)
        .centroids(centres)
        .size(15)
        .generate()?
        .points;
    assert_eq!(k_of(&data)?, 400);
    Ok(())
}

#[test]
fn a_thousandth_of_a_million_rows_is_found() -> Result<()> {
    let blobs = Blobs::gaussians(4, 4).sizes([500_000, 300_000, 199_000, 1000]);
    let data = blobs
        .spacing(12.0)
        .generate()?
        .points
        .mapv(|value| value as f32);
    let mut sizes = PenalizedK::new().estimate(&data)?.clustering().sizes();
    sizes.sort_unstable();
    assert_eq!(sizes, [1000, 199_000, 300_000, 500_000]);
    Ok(())
}
