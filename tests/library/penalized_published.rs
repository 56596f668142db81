//! The additive, multiplicative and combined rules, on the sweep and on a plug-in clusterer.

use std::sync::Mutex;

use approx::assert_relative_eq;
use kfind::ideal::IdealClusters;
use kfind::ndarray::{Array2, Axis, array};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Result};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PUBLISHED: [Penalty; 3] = [
    Penalty::Additive,
    Penalty::Multiplicative,
    Penalty::Combined,
];
const ALL: [Penalty; 4] = [Penalty::Adaptive, PUBLISHED[0], PUBLISHED[1], PUBLISHED[2]];

fn rule(penalty: Penalty) -> PenalizedK {
    PenalizedK::new().penalty(penalty)
}

fn tried(found: &Estimate<f64>) -> Vec<usize> {
    found.curve().iter().map(|point| point.k).collect()
}

/// Notes each k that it is asked for, and the error that it reached.
#[derive(Default)]
struct Counting(Mutex<Vec<(usize, f64)>>);

impl Clusterer<f64> for &Counting {
    fn cluster(&self, data: &Dataset<'_, f64>, k: usize) -> Result<Clustering<f64>> {
        let model = KMeans::new().cluster(data, k)?;
        self.0.lock().unwrap().push((k, model.inertia()));
        Ok(model)
    }
}

/// Reaches chosen errors with chosen gaps, so that a rule can be followed by hand.
struct Scripted(Vec<Array2<f64>>);

impl Clusterer<f64> for Scripted {
    fn cluster(&self, data: &Dataset<'_, f64>, k: usize) -> Result<Clustering<f64>> {
        Clustering::new(data, self.0[k - 1].clone())
    }
}

#[test]
fn four_values_by_hand() -> Result<()> {
    let data = array![[0.0], [1.0], [10.0], [11.0]];
    let found = rule(Penalty::Combined).k_range(1..=3).estimate(&data)?;
    // λ is 4·10²/8 = 50 at k = 2, and 4·1²/12 = 1/3 at k = 3.
    let expected = [(101.0, None), (1.0, Some(2)), (0.5, Some(3))];
    assert_eq!(tried(&found), [1, 2, 3]);
    for (point, (error, estimated)) in found.curve().iter().zip(expected) {
        assert_relative_eq!(point.inertia, error, max_relative = 1e-9);
        assert_relative_eq!(
            point.score,
            point.k as f64 * error / 101.0,
            max_relative = 1e-9
        );
        assert_eq!(point.estimated_k, estimated);
    }
    // k·E is 101, 2 and 1.5: it has no local minimum, so the penalties share no answer.
    assert_eq!((found.candidates(), found.hit_limit()), (&[3][..], true));
    assert!(found.to_string().contains("share no answer"), "{found}");

    let additive = rule(Penalty::Additive).k_range(1..=3).estimate(&data)?;
    assert_eq!(additive.candidates(), [3, 2]);
    let multiplicative = rule(Penalty::Multiplicative)
        .k_range(1..=3)
        .estimate(&data)?;
    assert!(
        multiplicative
            .curve()
            .iter()
            .all(|point| point.estimated_k.is_none())
    );
    Ok(())
}

#[test]
fn the_rules_differ_where_the_least_product_is_at_the_end() -> Result<()> {
    let data = array![[0.0], [2.0], [100.0], [102.0], [200.0], [202.0]];
    let levels = vec![
        array![[101.0]],
        array![[1.0], [151.0]],
        array![[1.0], [101.0], [201.0]],
        array![[0.0], [2.0], [100.0], [200.0]],
        array![[0.0], [2.0], [100.0], [102.0], [201.0]],
    ];
    // E is 40006, 10006, 6, 8 and 2, so k·E is 18, 32 and 10 from k = 3 on.
    for (penalty, candidates) in [
        (Penalty::Multiplicative, &[5, 3][..]),
        (Penalty::Additive, &[5, 3, 2]),
        (Penalty::Combined, &[3]),
    ] {
        let estimator = rule(penalty)
            .k_range(1..=5)
            .clusterer(Scripted(levels.clone()));
        let found = estimator.estimate(&data)?;
        assert_eq!(found.candidates(), candidates, "{penalty:?}");
        assert_eq!(found.hit_limit(), candidates[0] == 5, "{penalty:?}");
        assert_eq!(found.clustering().centroids(), levels[found.k() - 1]);
    }
    Ok(())
}

#[test]
fn the_candidates_follow_from_the_curve() -> Result<()> {
    for seed in 0..8 {
        let mut rng = kfind::Rng::new(seed);
        let square = Array2::from_shape_simple_fn((1000, 2), || rng.uniform());
        let combined = rule(Penalty::Combined).estimate(&square)?;
        let curve = combined.curve();
        let triples = curve.windows(3);
        let dips = triples.filter(|at| at[1].score < at[0].score.min(at[2].score));
        let mut dips: Vec<CurvePoint> = dips.map(|at| at[1]).collect();
        dips.sort_by(|a, b| a.score.total_cmp(&b.score));

        let multiplicative = rule(Penalty::Multiplicative).estimate(&square)?;
        let others = dips
            .iter()
            .map(|dip| dip.k)
            .filter(|&k| k != multiplicative.k());
        assert_eq!(multiplicative.candidates()[1..], Vec::from_iter(others));
        dips.retain(|dip| dip.estimated_k == Some(dip.k));
        assert_eq!(
            combined.candidates(),
            Vec::from_iter(dips.iter().map(|dip| dip.k))
        );
    }
    Ok(())
}

#[test]
fn the_additive_penalty_never_estimates_one() -> Result<()> {
    // λ here exceeds what the second centre saves.
    let data = Blobs::balls(2, 2)
        .sizes([950, 50])
        .spacing(20.0)
        .generate()?
        .points;
    let found = rule(Penalty::Additive).k_range(1..=4).estimate(&data)?;
    assert_eq!(found.curve()[1].estimated_k, Some(2));
    Ok(())
}

#[test]
fn the_seed_picks_the_sample_and_the_answer_is_fitted_to_every_row() -> Result<()> {
    let data = Blobs::balls(2, 2).size(20_000).generate()?.points;
    let best = KMeans::new().fit(&data, 2)?.inertia();
    for penalty in [Penalty::Adaptive, Penalty::Combined] {
        let with_seed = |seed| rule(penalty).k_range(1..=4).seed(seed).estimate(&data);
        let found = with_seed(1)?;
        assert_relative_eq!(found.clustering().inertia(), best, max_relative = 1e-9);
        assert_ne!(found.curve(), with_seed(2)?.curve());
    }
    Ok(())
}

#[test]
fn the_centres_of_a_plug_in_stay_as_it_made_them() -> Result<()> {
    let levels = vec![array![[5.0]], array![[0.0], [10.0]]];
    let estimator = rule(Penalty::Combined)
        .k_range(1..=2)
        .clusterer(Scripted(levels.clone()));
    let found = estimator.estimate(&array![[0.0], [1.0], [10.0], [11.0]])?;
    assert_eq!(found.clustering().centroids(), levels[1]);
    Ok(())
}

#[test]
fn ten_discs_are_found_by_every_rule() -> Result<()> {
    let data = Blobs::balls(10, 2).spacing(3.0).generate()?.points;
    for penalty in PUBLISHED {
        let found = rule(penalty).estimate(&data)?;
        assert_eq!((found.k(), found.hit_limit()), (10, false), "{penalty:?}");
        assert_eq!(tried(&found), Vec::from_iter(1..=30));
    }
    let combined = rule(Penalty::Combined).estimate(&data)?;
    assert!(combined.to_string().contains("agree"), "{combined}");
    Ok(())
}

#[test]
fn the_default_range_ends_at_the_root_of_the_rows() -> Result<()> {
    let data = Blobs::balls(2, 2).size(50).generate()?.points;
    assert_eq!(
        tried(&rule(Penalty::Combined).estimate(&data)?),
        Vec::from_iter(1..=10)
    );
    Ok(())
}

#[test]
fn the_product_fails_off_the_plane_where_the_default_does_not() -> Result<()> {
    let line = Blobs::balls(4, 1).generate()?.points;
    assert!(rule(Penalty::Multiplicative).estimate(&line)?.k() > 4);
    assert_eq!(PenalizedK::new().estimate(&line)?.k(), 4);

    // On this simplex the threshold is a half-distance of 2.04 radii.
    for (half_distance, expected) in [(1.9, 1), (2.2, 10)] {
        let corners = Array2::eye(10) * half_distance * 2_f64.sqrt();
        let data = Blobs::balls(10, 10).centroids(corners).generate()?.points;
        let found = rule(Penalty::Multiplicative).estimate(&data)?;
        assert_eq!((found.k(), found.hit_limit()), (expected, false));
        assert_eq!(PenalizedK::new().estimate(&data)?.k(), 10);
    }
    Ok(())
}

#[test]
fn an_answer_at_either_end_of_the_range_is_flagged() -> Result<()> {
    let data = Blobs::balls(6, 2).generate()?.points;
    for (range, expected) in [(1..=6, true), (6..=9, true), (5..=7, false)] {
        let found = rule(Penalty::Multiplicative)
            .k_range(range)
            .estimate(&data)?;
        assert_eq!((found.k(), found.hit_limit()), (6, expected));
    }
    // No range could be wider than the distinct rows.
    let found = rule(Penalty::Multiplicative)
        .k_range(1..=9)
        .estimate(&array![[0.0], [1.0]])?;
    assert_eq!((found.k(), found.hit_limit()), (2, false));
    Ok(())
}

#[test]
fn a_plug_in_is_called_once_at_every_k_and_the_curve_is_its_own() -> Result<()> {
    let data = Blobs::balls(4, 2).generate()?.points;
    for penalty in ALL {
        let counting = Counting::default();
        let found = rule(penalty)
            .k_range(2..=9)
            .clusterer(&counting)
            .estimate(&data)?;
        let calls = counting.0.lock().unwrap();
        assert_eq!(found.k(), 4, "{penalty:?}");
        assert_eq!(
            Vec::from_iter(calls.iter().map(|call| call.0)),
            Vec::from_iter(2..=9)
        );
        assert_eq!(tried(&found), Vec::from_iter(2..=9));
        for (point, call) in found.curve().iter().zip(calls.iter()) {
            assert_relative_eq!(point.inertia, call.1, max_relative = 1e-12);
        }
        assert_relative_eq!(
            found.clustering().inertia(),
            calls[2].1,
            max_relative = 1e-12
        );
    }
    Ok(())
}

#[test]
fn the_error_never_rises_with_k_and_covers_every_row() -> Result<()> {
    let mut rng = kfind::Rng::new(1);
    let data = Array2::from_shape_simple_fn((50_000, 32), || rng.uniform());
    let scatter = data.var_axis(Axis(0), 0.0).sum() * 50_000.0;
    for penalty in [Penalty::Adaptive, Penalty::Combined] {
        let found = rule(penalty).k_range(1..=30).estimate(&data)?;
        assert_eq!(tried(&found), Vec::from_iter(1..=30));
        assert!(found.curve().is_sorted_by(|a, b| a.inertia >= b.inertia));
        assert_relative_eq!(found.curve()[0].inertia, scatter, max_relative = 0.01);
        assert_eq!(found.clustering().labels().len(), 50_000);
    }
    Ok(())
}

#[test]
fn an_empty_range_is_refused() {
    let data = array![[0.0], [1.0], [2.0]];
    for penalty in ALL {
        for (first, after) in [(3, 3), (5, 2), (0, 1)] {
            let outcome = rule(penalty).k_range(first..after).estimate(&data);
            assert!(
                matches!(outcome, Err(Error::EmptyRange { .. })),
                "{outcome:?}"
            );
        }
    }
}

#[test]
fn too_few_distinct_rows_shorten_the_search() -> Result<()> {
    for penalty in ALL {
        let estimator = rule(penalty).k_range(1..=5);
        assert_eq!(
            tried(&estimator.estimate(&array![[0.0], [0.0], [1.0], [1.0]])?),
            [1, 2]
        );
        assert_eq!(
            estimator
                .estimate(&array![[2365.0], [2365.0], [2365.0]])?
                .k(),
            1
        );

        let two_spots = Array2::from_shape_fn((200, 2), |(row, _)| (1 + row / 100) as f64);
        let found = estimator.estimate(&two_spots)?;
        assert_eq!((found.k(), found.clustering().inertia()), (2, 0.0));
    }
    Ok(())
}

#[test]
fn one_extreme_weight_does_not_cut_the_range_short() -> Result<()> {
    let data = Array2::from_shape_fn((20, 1), |(row, _)| row as f64);
    for heavy in [0, 7, 19] {
        let weights =
            kfind::ndarray::Array1::from_shape_fn(20, |row| if row == heavy { 1e200 } else { 1.0 });
        for penalty in ALL {
            let found = rule(penalty)
                .k_range(3..=9)
                .estimate_weighted(&data, &weights)?;
            assert!((3..=9).contains(&found.k()), "{penalty:?}: {found}");
            let every_row = rule(penalty)
                .k_range(20..)
                .estimate_weighted(&data, &weights.recip())?;
            assert_eq!(every_row.k(), 20, "{penalty:?}");
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// `ideal.rs` holds separate fits to the same formulas.
    #[test]
    fn the_sweep_reaches_the_ideal_errors(
        k in 2..8_usize, dims in 1..8_usize, radius in 0.01..100.0, spacing in 5.0..12.0, seed: u64,
    ) {
        let balls = Blobs::balls(k, dims).size(3000).spread(radius).spacing(spacing * radius);
        let data = balls.seed(seed).generate()?.points;
        let ideal = IdealClusters::new(k, dims, radius, spacing * radius)?.with_points(data.nrows());
        let found = rule(Penalty::Combined).k_range(k - 1..=k + 1).estimate(&data)?;

        let errors: Vec<f64> = found.curve().iter().map(|point| point.inertia).collect();
        let stated = [ideal.error_with_one_fewer().unwrap(), ideal.error(), ideal.error_with_one_more()];
        for (reached, stated) in errors.iter().zip(stated) {
            prop_assert!(*reached < 1.04 * stated, "{reached} against {stated}");
            prop_assert!(dims > 3 || *reached > 0.96 * stated, "{reached} against {stated}");
        }
        prop_assert!(errors[0] - errors[1] > ideal.lambda() && errors[1] - errors[2] < ideal.lambda());
        prop_assert_eq!(found.curve()[1].estimated_k, Some(k));
        if dims >= 2 || k >= 4 {
            prop_assert_eq!(found.k(), k);
        }
    }
}
