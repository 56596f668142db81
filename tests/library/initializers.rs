//! What sets each initializer apart. What they share is in `conformance.rs`.

use kfind::metrics::centroid_index;
use kfind::ndarray::{Array1, Array2, ArrayView1, Axis, array, concatenate};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Result, Rng};

fn starts(init: &impl Initializer<f64>, rows: &Array2<f64>, k: usize, seed: u64) -> Array2<f64> {
    init.initialize(&Dataset::new(rows).unwrap(), k, &mut Rng::new(seed))
        .unwrap()
}

fn distance(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    (&a - &b).pow2().sum().sqrt()
}

fn distance_to_nearest(row: ArrayView1<f64>, centres: &Array2<f64>) -> f64 {
    centres
        .rows()
        .into_iter()
        .map(|centre| distance(row, centre))
        .fold(f64::MAX, f64::min)
}

#[test]
fn forgy_draws_in_proportion_to_weight() -> Result<()> {
    let (rows, weights) = (array![[0.0], [1.0], [2.0]], array![1.0, 3.0, 6.0]);
    let (data, mut rng) = (Dataset::weighted(&rows, &weights)?, Rng::new(1));
    let mut counts = [0.0_f64; 3];
    for _ in 0..5000 {
        counts[Forgy::new().initialize(&data, 1, &mut rng)?[[0, 0]] as usize] += 1.0;
    }
    for (count, weight) in counts.into_iter().zip(weights) {
        assert!((count - 500.0 * weight).abs() < 120.0, "{counts:?}");
    }
    Ok(())
}

#[test]
fn forgy_keeps_to_the_weights_when_one_row_dominates() -> Result<()> {
    let (rows, weights) = (array![[0.0], [1.0], [2.0]], array![1e-9, 1e9, 1.0]);
    let centres =
        Forgy::new().initialize(&Dataset::weighted(&rows, &weights)?, 2, &mut Rng::new(0))?;
    assert_eq!(centres, array![[1.0], [2.0]]);
    Ok(())
}

#[test]
fn a_random_partition_starts_at_the_middle_and_forgy_does_not() -> Result<()> {
    let rows = Blobs::gaussians(1, 2).size(4000).generate()?.points;
    let mean_square = |centres: Array2<f64>| centres.pow2().mean().unwrap();
    assert!(mean_square(starts(&RandomPartition::new(), &rows, 10, 0)) < 0.01);
    let drawn = (0..50).map(|seed| mean_square(starts(&Forgy::new(), &rows, 10, seed)));
    assert!((0.85..1.15).contains(&(drawn.sum::<f64>() / 50.0)));
    Ok(())
}

#[test]
fn macqueen_improves_on_the_rows_that_forgy_draws() -> Result<()> {
    let rows = Blobs::gaussians(1, 4).size(1000).generate()?.points;
    let data = Dataset::new(&rows)?;
    for seed in 0..10 {
        let drawn = Clustering::new(&data, starts(&Forgy::new(), &rows, 6, seed))?;
        let moved = Clustering::new(&data, starts(&MacQueen::new(), &rows, 6, seed))?;
        assert!(moved.inertia() < 0.9 * drawn.inertia());
    }
    Ok(())
}

#[test]
fn kaufman_matches_its_definition() -> Result<()> {
    for seed in 0..5 {
        let rows = Blobs::gaussians(4, 3)
            .size(20)
            .spacing(4.0)
            .seed(seed)
            .generate()?
            .points;
        let best = |score: &dyn Fn(usize) -> f64| {
            (0..80)
                .max_by(|&a, &b| score(a).total_cmp(&score(b)))
                .unwrap()
        };
        let mean = rows.mean_axis(Axis(0)).unwrap();
        let mut seeds = vec![best(&|i| -distance(rows.row(i), mean.view()))];
        while seeds.len() < 7 {
            let centres = rows.select(Axis(0), &seeds);
            let saving = |i, j| {
                distance_to_nearest(rows.row(j), &centres) - distance(rows.row(i), rows.row(j))
            };
            seeds.push(best(&|i| {
                (0..80)
                    .filter(|&j| j != i)
                    .map(|j| saving(i, j).max(0.0))
                    .sum()
            }));
        }
        assert_eq!(
            starts(&Kaufman::new(), &rows, 7, seed),
            rows.select(Axis(0), &seeds)
        );
    }
    Ok(())
}

#[test]
fn kaufman_takes_whole_weights_for_repeated_rows() -> Result<()> {
    let rows = Blobs::gaussians(3, 2).size(10).generate()?.points;
    let weights = Array1::from_shape_fn(30, |row| (1 + row % 4) as f64);
    let repeats: Vec<usize> = (0..30).flat_map(|row| vec![row; 1 + row % 4]).collect();
    let weighted =
        Kaufman::new().initialize(&Dataset::weighted(&rows, &weights)?, 8, &mut Rng::new(0))?;
    assert_eq!(
        weighted,
        starts(&Kaufman::new(), &rows.select(Axis(0), &repeats), 8, 0)
    );
    Ok(())
}

#[test]
fn kaufman_finds_every_cluster_of_large_data_from_a_sample() -> Result<()> {
    let sample = Blobs::gaussians(8, 2)
        .size(25_000)
        .spacing(15.0)
        .generate()?;
    assert_eq!(
        centroid_index(
            &starts(&Kaufman::new(), &sample.points, 8, 0),
            &sample.centroids
        )?,
        0
    );
    Ok(())
}

#[test]
fn furthest_first_always_takes_the_furthest_row() -> Result<()> {
    let rows = Blobs::gaussians(3, 2).size(6000).generate()?.points;
    let centres = starts(&FurthestFirst::new(), &rows, 5, 3);
    for next in 1..5 {
        let earlier = centres.slice_axis(Axis(0), (..next).into()).to_owned();
        let gaps = rows
            .rows()
            .into_iter()
            .map(|row| distance_to_nearest(row, &earlier));
        assert_eq!(
            distance_to_nearest(centres.row(next), &earlier),
            gaps.fold(0.0, f64::max)
        );
    }
    Ok(())
}

#[test]
fn a_subset_holds_fewer_outliers() -> Result<()> {
    let clusters = Blobs::gaussians(6, 2).generate()?.points;
    let outliers = Blobs::gaussians(1, 2)
        .size(12)
        .spread(1000.0)
        .generate()?
        .points;
    let rows = concatenate![Axis(0), clusters, outliers];
    let count = |centres: Array2<f64>| {
        centres
            .rows()
            .into_iter()
            .filter(|&centre| distance_to_nearest(centre, &outliers) == 0.0)
            .count()
    };
    let among_all: usize = (0..40)
        .map(|seed| count(starts(&FurthestFirst::new(), &rows, 6, seed)))
        .sum();
    let in_subset: usize = (0..40)
        .map(|seed| count(starts(&SubsetFurthestFirst::new(), &rows, 6, seed)))
        .sum();
    assert!(
        among_all >= 180 && in_subset <= 20,
        "{among_all} and {in_subset} of 240"
    );
    Ok(())
}

#[test]
fn greedy_trials_miss_far_fewer_clusters_than_forgy() -> Result<()> {
    let (mut greedy, mut forgy) = (0, 0);
    for seed in 0..20 {
        let sample = Blobs::gaussians(12, 4).size(60).seed(seed).generate()?;
        greedy += centroid_index(
            &starts(&GreedyTrials::new(), &sample.points, 12, seed),
            &sample.centroids,
        )?;
        forgy += centroid_index(
            &starts(&Forgy::new(), &sample.points, 12, seed),
            &sample.centroids,
        )?;
    }
    assert!(4 * greedy < forgy, "{greedy} against {forgy}");
    Ok(())
}

#[test]
fn greedy_trials_follow_the_callers_score() -> Result<()> {
    let rows = Blobs::gaussians(2, 1)
        .spacing(100.0)
        .centroids(array![[0.0], [100.0]])
        .generate()?
        .points;
    let in_first = |cluster: &TrialCluster| f64::from(cluster.rows.iter().all(|&row| row < 200));
    let init = GreedyTrials::new()
        .score(in_first)
        .min_score(1.0)
        .min_distance(0.0)
        .trials(50);
    assert!(
        starts(&init, &rows, 4, 0)
            .iter()
            .all(|&centre| centre < 50.0)
    );

    // Where nothing is good enough, the seeds are still spread over the data.
    let centres = starts(&init.min_score(2.0), &rows, 2, 0);
    assert!((centres[[0, 0]] - centres[[1, 0]]).abs() > 50.0);
    Ok(())
}

#[test]
fn bad_options_are_named() {
    let fit = |init: Box<dyn Initializer<f64>>| {
        Lloyd::new()
            .init(init)
            .fit(&array![[0.0], [1.0]], 2)
            .unwrap_err()
    };
    let greedy = GreedyTrials::new;
    assert_matches!(
        fit(Box::new(greedy().score(|_| f64::NAN))),
        Error::Plugin { .. }
    );
    for (error, expected) in [
        (
            fit(Box::new(SubsetFurthestFirst::new().factor(f64::NAN))),
            "factor",
        ),
        (fit(Box::new(greedy().trials(0))), "trials"),
        (fit(Box::new(greedy().min_distance(-1.0))), "min_distance"),
        (fit(Box::new(greedy().min_score(f64::NAN))), "min_score"),
    ] {
        assert!(
            matches!(error, Error::InvalidParameter { name, .. } if name == expected),
            "{error}"
        );
    }
}
