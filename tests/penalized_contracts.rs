//! What the default rule promises about ranges, candidates, reports, weights and units.

use std::collections::BTreeMap;

use approx::assert_relative_eq;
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
    for (range, k, remark) in [
        (4..=11, 11, Some("more clusters than the range allows")),
        (1..=5, 5, Some("more clusters than the range allows")),
        (15..=20, 15, Some("only 12 clusters")),
        (1..=12, 12, None),
        (12..=12, 12, None),
    ] {
        let found = PenalizedK::new().k_range(range.clone()).estimate(&data)?;
        assert_eq!(
            (found.k(), found.hit_limit()),
            (k, remark.is_some()),
            "{range:?}"
        );
        assert!(
            found.to_string().contains(remark.unwrap_or("clear")),
            "{found}"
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
fn the_report_says_how_clear_the_answer_is() -> Result<()> {
    for (spacing, size, verdict) in [(10.0, 200, "is clear"), (3.3, 150, "touch")] {
        let data = Blobs::gaussians(2, 2)
            .size(size)
            .spacing(spacing)
            .generate()?
            .points;
        let report = PenalizedK::new().estimate(&data)?.to_string();
        assert!(
            report.starts_with("k = 2") && report.contains(verdict),
            "{report}"
        );
        assert!(!report.contains("cannot represent"), "{report}");
    }
    Ok(())
}

#[test]
fn the_report_says_when_centres_cannot_represent_the_groups() -> Result<()> {
    let mut rings = Blobs::gaussians(1, 2)
        .size(2000)
        .spread(0.05)
        .generate()?
        .points;
    for (index, mut row) in rings.rows_mut().into_iter().enumerate() {
        let (radius, angle) = ([1.0, 3.0][index % 2], index as f64);
        row += &array![radius * angle.cos(), radius * angle.sin()];
    }
    let report = PenalizedK::new().estimate(&rings)?.to_string();
    assert!(
        report.starts_with("k = 2") && report.contains("cannot represent"),
        "{report}"
    );
    Ok(())
}

/// The nats a row that it takes to describe `clusters` of values that hide `rounding` error.
fn description_length(clusters: &[&Array1<f64>], rounding: f64) -> f64 {
    let size = |cluster: &Array1<f64>| cluster.len() as f64;
    let (k, rows) = (
        clusters.len() as f64,
        clusters.iter().map(|c| size(c)).sum::<f64>(),
    );
    let pooled = clusters.iter().map(|c| c.var(0.0) * size(c)).sum::<f64>() / (rows - k);
    let cost = |cluster: &&Array1<f64>| {
        let (own, share) = (cluster.var(0.0), size(cluster) / rows);
        let variance = match cluster.len() {
            ..5 => 2.0 * pooled + own,
            _ => own / (1.0 - size(cluster).recip()).powi(2),
        };
        share * ((variance + rounding).max(1e-6 * pooled).ln() / 2.0 - share.ln())
    };
    clusters.iter().map(cost).sum::<f64>() + k * (0.5 + rows.ln()) / rows
}

#[test]
fn the_score_is_the_description_length() -> Result<()> {
    let roots = |count: u32| Array1::from_iter((0..count).map(|value| f64::from(value).sqrt()));
    let whole = Array1::from_iter((0..14).map(f64::from));
    for (near, far, rounding) in [
        (roots(20), roots(10) * 2.0, 0.0),
        (roots(20), roots(3), 0.0),
        (roots(20), roots(10) * 1e-6, 0.0),
        (whole.clone(), whole, 1.0 / 12.0),
    ] {
        let far = far + 100.0;
        let all = concatenate![Axis(0), near, far];
        let saved =
            description_length(&[&near, &far], rounding) - description_length(&[&all], rounding);
        let found = PenalizedK::new().estimate(&all.insert_axis(Axis(1)))?;
        assert_eq!(
            (found.curve()[0].score, found.score_name()),
            (0.0, "description length")
        );
        assert_relative_eq!(found.curve()[1].score, saved, max_relative = 1e-6);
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
