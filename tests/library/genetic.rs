//! `Genetic` against known optima.

use approx::assert_relative_eq;
use kfind::metrics::centroid_index;
use kfind::ndarray::{Array1, array};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Result};

#[test]
fn it_reaches_the_optimum_on_a_line_where_lloyd_does_not() -> Result<()> {
    let mut lloyd_misses = 0;
    for seed in 0..6 {
        let data = Blobs::gaussians(5, 1)
            .size(25)
            .spacing(3.0)
            .seed(seed)
            .generate()?
            .points;
        let k = 6 + seed as usize;
        let least = Exact1d::new().fit(&data, k)?.inertia();
        assert_relative_eq!(
            Genetic::new().seed(seed).fit(&data, k)?.inertia(),
            least,
            max_relative = 1e-9
        );
        lloyd_misses += usize::from(Lloyd::new().fit(&data, k)?.inertia() > 1.001 * least);
    }
    assert!(lloyd_misses >= 3);
    Ok(())
}

#[test]
fn one_search_gives_good_partitions_for_the_nearby_k() -> Result<()> {
    let data = Blobs::gaussians(5, 1)
        .size(25)
        .spacing(3.0)
        .generate()?
        .points;
    let models = Genetic::new().nearby(3).fit_nearby(&data, 7)?;
    assert_eq!(models.len(), 7);
    for (k, model) in (4..).zip(models) {
        assert_eq!(model.k(), k);
        assert!(model.inertia() < 1.01 * Exact1d::new().fit(&data, k)?.inertia());
    }
    Ok(())
}

#[test]
fn nearby_sizes_stop_at_one_and_at_the_distinct_rows() -> Result<()> {
    let (data, weights) = (
        array![[0.0], [0.0], [2.0], [9.0], [50.0]],
        array![1.0, 2.0, 1.0, 1.0, 0.0],
    );
    let models = Genetic::new()
        .nearby(usize::MAX)
        .fit_nearby_weighted(&data, &weights, 2)?;
    let inertias = Array1::from_iter(models.iter().map(Clustering::inertia));
    assert!((inertias - array![60.8, 3.0, 0.0]).abs().sum() < 1e-12);
    assert!(models.iter().all(|model| model.labels().len() == 5));
    Ok(())
}

#[test]
fn breeding_improves_on_the_first_generation_in_any_dimension() -> Result<()> {
    for dims in [2, 12] {
        let sample = Blobs::gaussians(40, dims).size(12).generate()?;
        let genetic = Genetic::new().population(4).patience(15);
        let unbred = genetic.generations(0).fit(&sample.points, 40)?;
        let bred = genetic.fit(&sample.points, 40)?;
        assert!(bred.inertia() < 0.95 * unbred.inertia());
        assert_eq!(centroid_index(&bred.centroids(), &sample.centroids)?, 0);
    }
    Ok(())
}

#[test]
fn a_small_far_cluster_survives_the_sample_of_large_data() -> Result<()> {
    let centres = array![[0.0, 0.0], [10.0, 0.0], [0.0, 2000.0]];
    let sample = Blobs::gaussians(3, 2)
        .sizes([50_000, 50_000, 2])
        .centroids(centres)
        .generate()?;
    let model = Genetic::new()
        .population(4)
        .patience(3)
        .fit(&sample.points, 3)?;
    assert_eq!(centroid_index(&model.centroids(), &sample.centroids)?, 0);
    Ok(())
}

#[test]
fn bad_options_are_named() {
    for (genetic, expected) in [
        (Genetic::new().population(0), "population"),
        (Genetic::new().population(usize::MAX), "population"),
        (Genetic::new().patience(0), "patience"),
    ] {
        let error = genetic.fit(&array![[0.0]], 1).unwrap_err();
        assert!(
            matches!(error, Error::InvalidParameter { name, .. } if name == expected),
            "{error}"
        );
    }
}
