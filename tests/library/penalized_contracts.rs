//! What the default rule promises about ranges, candidates, reports, weights and units.

use std::collections::BTreeMap;

use kfind::ndarray::{Array1, Array2, Axis, array, concatenate};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Result, Rng};

/// Tables of 1, 3 and 7 clusters, with that number.
fn tables() -> Result<Vec<(Array2<f64>, usize)>> {
    let table = |(k, dims)| {
        Ok((
            Blobs::gaussians(k, dims)
                .size(120)
                .spacing(7.0)
                .generate()?
                .points,
            k,
        ))
    };
    [(1, 1), (1, 3), (3, 1), (7, 2), (3, 20)]
        .into_iter()
        .map(table)
        .collect()
}

#[test]
fn a_range_that_ends_the_search_is_flagged() -> Result<()> {
    let data = Blobs::gaussians(12, 16).size(80).generate()?.points;
    for (range, k) in [
        (4..=11, 11),
        (1..=5, 5),
        (15..=20, 15),
        (1..=12, 12),
        (12..=12, 12),
    ] {
        let found = PenalizedK::new().k_range(range.clone()).estimate(&data)?;
        let (confidence, warnings) = match k {
            12 => (Confidence::Clear, vec![]),
            _ => (
                Confidence::Uncertain,
                vec![Warning::OutsideRange { shown: 12 }],
            ),
        };
        assert_eq!((found.k(), found.hit_limit()), (k, k != 12), "{range:?}");
        assert_eq!(
            (found.confidence(), found.warnings()),
            (Some(confidence), &warnings[..])
        );
        assert!(found.candidates().iter().all(|k| range.contains(k)));
        assert!(found.curve().iter().all(|point| range.contains(&point.k)));
    }

    let blob = Blobs::gaussians(1, 2).generate()?.points;
    let found = PenalizedK::new().k_range(2..).estimate(&blob)?;
    assert_eq!((found.k(), found.hit_limit()), (2, true));
    assert!(found.to_string().contains("no clusters"), "{found}");
    Ok(())
}

#[test]
fn the_default_cap_is_flagged() -> Result<()> {
    let data = Blobs::gaussians(1100, 2)
        .size(20)
        .spacing(15.0)
        .generate()?
        .points;
    let found = PenalizedK::new().estimate(&data)?;
    assert_eq!((found.k(), found.hit_limit()), (1024, true));
    Ok(())
}

#[test]
fn hundreds_of_clear_clusters_are_found_on_a_part_of_the_rows() -> Result<()> {
    let data = Blobs::gaussians(300, 16).size(150).generate()?.points;
    let found = PenalizedK::new().estimate(&data)?;
    assert_eq!(found.k(), 300);
    assert!(
        found
            .trace()
            .is_some_and(|trace| trace.rows < data.nrows() / 3)
    );
    Ok(())
}

#[test]
fn many_deep_valleys_count_though_neighbours_hardly_agree_in_wide_rows() -> Result<()> {
    for seed in 0..2 {
        let blobs = Blobs::gaussians(20, 128).size(200).spacing(3.4).seed(seed);
        assert_eq!(
            PenalizedK::new().estimate(&blobs.generate()?.points)?.k(),
            20
        );
    }
    Ok(())
}

#[test]
fn groups_of_groups_show_both_levels() -> Result<()> {
    let (coarse, fine) = (
        array![[0.0, 0.0], [90.0, 0.0], [40.0, 80.0]],
        array![[0.0, 0.0], [9.0, 0.0], [0.0, 9.0], [9.0, 9.0]],
    );
    let centres = Array2::from_shape_fn((12, 2), |(at, axis)| {
        coarse[[at / 4, axis]] + fine[[at % 4, axis]]
    });
    let data = Blobs::gaussians(12, 2)
        .centroids(centres)
        .size(100)
        .generate()?
        .points;
    assert_eq!(
        PenalizedK::new().estimate(&data)?.candidates()[..2],
        [12, 3]
    );
    Ok(())
}

#[test]
fn confidence_falls_as_clusters_close_in() -> Result<()> {
    let confidence = |spacing: f64| -> Result<_> {
        let data = Blobs::gaussians(2, 2)
            .size(150)
            .spacing(spacing)
            .generate()?
            .points;
        let found = PenalizedK::new().estimate(&data)?;
        assert_eq!(found.k(), 2, "{spacing} apart");
        Ok(found.confidence())
    };
    assert_eq!(confidence(10.0)?, Some(Confidence::Clear));
    assert!(confidence(3.3)? < Some(Confidence::Clear));
    Ok(())
}

#[test]
fn the_curve_is_least_at_the_answer() -> Result<()> {
    for (data, k) in tables()? {
        let found = PenalizedK::new().estimate(&data)?;
        let least = found
            .curve()
            .iter()
            .min_by(|a, b| a.score.total_cmp(&b.score));
        assert_eq!(least.map(|point| point.k), Some(k));
    }
    Ok(())
}

#[test]
fn a_given_clusterer_makes_the_result_and_the_errors_on_the_curve() -> Result<()> {
    let data = Blobs::gaussians(4, 2).generate()?.points;
    let hasty = Lloyd::new().init(Forgy::new()).max_iter(1);
    let found = PenalizedK::new().clusterer(hasty.clone()).estimate(&data)?;
    assert_eq!(found.clustering(), &hasty.fit(&data, 4)?);
    assert_eq!(found.curve().len(), 10);
    for point in found.curve() {
        assert_eq!(point.inertia, hasty.fit(&data, point.k)?.inertia());
    }
    Ok(())
}

#[test]
fn scaling_the_weights_or_repeating_the_table_changes_nothing() -> Result<()> {
    let (estimator, mut rng) = (PenalizedK::new(), Rng::new(1));
    for (data, k) in tables()? {
        let uneven = Array1::from_shape_simple_fn(data.nrows(), || 0.5 + rng.uniform());
        for weights in [Array1::ones(data.nrows()), uneven] {
            for scale in [1.0, weights.sum().recip(), 1e9] {
                assert_eq!(
                    estimator.estimate_weighted(&data, &(&weights * scale))?.k(),
                    k,
                    "times {scale}"
                );
            }
        }
        for copies in [2, 100] {
            let repeated = concatenate(Axis(0), &vec![data.view(); copies]).unwrap();
            assert_eq!(estimator.estimate(&repeated)?.k(), k, "{copies} copies");
        }
    }
    Ok(())
}

#[test]
fn a_handful_of_rows_is_judged_by_proportions_alone() -> Result<()> {
    for (data, k) in [
        (array![[0.0], [10.0]], 2),
        (array![[0.0], [0.4], [1.1], [50.0], [50.7], [51.2]], 2),
        (array![[0.0], [1.0], [10.0], [11.0]], 2),
    ] {
        for weight in [1.0 / 6.0, 1.0, 2.5, 30.0] {
            let weights = Array1::from_elem(data.nrows(), weight);
            assert_eq!(PenalizedK::new().estimate_weighted(&data, &weights)?.k(), k);
        }
        let repeated = concatenate(Axis(0), &[data.view(); 30]).unwrap();
        assert_eq!(PenalizedK::new().estimate(&repeated)?.k(), k);
    }
    Ok(())
}

#[test]
fn scattered_values_are_clusters_only_if_much_repeated() -> Result<()> {
    let data = array![[0.0], [1.1], [2.5], [3.4], [4.9], [5.6], [7.3], [9.0]];
    for (repeats, k) in [(1, 1), (2, 1), (30, 8)] {
        let repeated = concatenate(Axis(0), &vec![data.view(); repeats]).unwrap();
        assert_eq!(PenalizedK::new().estimate(&repeated)?.k(), k);
    }
    Ok(())
}

#[test]
fn a_histogram_gives_the_k_of_its_rows() -> Result<()> {
    for (k, dims) in [(1, 1), (1, 2), (3, 1), (5, 2)] {
        let rows = Blobs::gaussians(k, dims)
            .size(2000)
            .spacing(6.0)
            .generate()?
            .points
            .round();
        let mut cells = BTreeMap::<Vec<i64>, f64>::new();
        for row in rows.rows() {
            *cells
                .entry(row.iter().map(|&value| value as i64).collect())
                .or_default() += 1.0;
        }
        let values = cells.keys().flatten().map(|&value| value as f64).collect();
        let values = Array2::from_shape_vec((cells.len(), dims), values).unwrap();
        let counts = Array1::from_iter(cells.into_values());

        let estimator = PenalizedK::new();
        assert_eq!(estimator.estimate(&rows)?.k(), k);
        assert_eq!(estimator.estimate_weighted(&values, &counts)?.k(), k);
        assert_eq!(
            estimator
                .estimate_weighted(&values, &(&counts / counts.sum()))?
                .k(),
            k
        );
    }
    Ok(())
}

#[test]
fn long_tailed_weights_make_no_clusters_but_a_spike_is_one() -> Result<()> {
    let data = Blobs::gaussians(1, 32).size(3000).generate()?.points;
    let normal = Blobs::gaussians(1, 1).size(3000).seed(1).generate()?.points;
    let weights = (&normal.column(0) * 2.0).exp();
    assert_eq!(PenalizedK::new().estimate_weighted(&data, &weights)?.k(), 1);

    let spiked = concatenate![Axis(0), data, Array2::from_elem((500, 32), 5.0)];
    assert_eq!(PenalizedK::new().estimate(&spiked)?.k(), 2);
    Ok(())
}

#[test]
fn rows_of_weight_zero_get_a_label_and_influence_nothing() -> Result<()> {
    let data = Blobs::gaussians(4, 2).generate()?.points;
    let weights = Array1::from_shape_fn(800, |row| f64::from(row < 600));
    let found = PenalizedK::new().estimate_weighted(&data, &weights)?;
    assert_eq!(found.k(), 3);
    assert_eq!(
        found.clustering().labels(),
        found.clustering().predict(&data)?
    );
    Ok(())
}

#[test]
fn units_and_the_float_type_change_nothing() -> Result<()> {
    let estimator = PenalizedK::new();
    for (data, k) in tables()? {
        let found = estimator.estimate(&data)?;
        assert_eq!(found.k(), k);
        for other in [&data * 1e-100, &data * 1e100, &data + 1e7] {
            assert_eq!(
                estimator.estimate(&other)?.clustering().labels(),
                found.clustering().labels()
            );
        }
        assert_eq!(
            estimator
                .estimate(&data.mapv(|value| (value + 1e5) as f32))?
                .k(),
            k
        );
    }
    Ok(())
}

#[test]
fn any_number_of_threads_gives_the_same_bits() -> Result<()> {
    let data = Blobs::gaussians(6, 16)
        .size(5000)
        .spacing(5.0)
        .generate()?
        .points;
    let with_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| PenalizedK::new().estimate(&data))
    };
    let alone = with_threads(1)?;
    assert_eq!(alone.k(), 6);
    assert_eq!(with_threads(2)?, alone);
    assert_eq!(with_threads(7)?, alone);
    Ok(())
}
