//! G-means as published and as mended. What it shares with other estimators is in `conformance`.

use kfind::ndarray::{Array2, Axis, concatenate};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Result, Rng};

/// In how many of `trials` round Gaussians `method` finds cause to split.
fn false_splits(method: GMeans, size: usize, dims: usize, trials: u64) -> Result<usize> {
    let (method, mut splits) = (method.k_range(1..=1), 0);
    for seed in 0..trials {
        let data = Blobs::gaussians(1, dims)
            .size(size)
            .seed(!seed)
            .generate()?
            .points;
        splits += usize::from(method.estimate(&data)?.hit_limit());
    }
    Ok(splits)
}

#[test]
fn both_find_stretched_gaussians() -> Result<()> {
    for (dims, k) in [(8, 5), (8, 20), (32, 5), (32, 20)] {
        let data = Blobs::gaussians(k, dims)
            .size(5000 / k)
            .elongation(10.0)
            .generate()?
            .points;
        for method in [GMeans::as_published(), GMeans::new()] {
            let found = method.estimate(&data)?;
            assert_eq!(
                (found.k(), found.hit_limit()),
                (k, false),
                "{method:?} in {dims} columns"
            );
        }
    }
    Ok(())
}

#[test]
fn the_mended_test_holds_its_level_in_any_dimension() -> Result<()> {
    for (size, dims) in [(20, 1), (250, 2), (100, 32), (100, 128)] {
        // 20 are expected, with a standard deviation of 4.2.
        let splits = false_splits(GMeans::new().significance(0.1), size, dims, 200)?;
        assert!((8..=32).contains(&splits), "{splits} in {dims} columns");
    }
    Ok(())
}

#[test]
fn the_published_test_does_not() -> Result<()> {
    assert_eq!(false_splits(GMeans::as_published(), 250, 2, 20)?, 0);
    assert!(false_splits(GMeans::as_published(), 250, 128, 20)? >= 10);
    Ok(())
}

#[test]
fn many_clusters_that_blur_into_one_bell_are_parted() -> Result<()> {
    for seed in 0..4 {
        let mut rng = Rng::new(!seed);
        let centres = Array2::from_shape_simple_fn((80, 64), || rng.uniform());
        let blobs = Blobs::gaussians(80, 64)
            .size(60)
            .spread(0.8)
            .elongation(10.0);
        let data = blobs.centroids(centres).seed(seed).generate()?.points;
        assert_eq!(GMeans::new().estimate(&data)?.k(), 80);
    }
    Ok(())
}

#[test]
fn the_search_begins_at_the_first_k_and_never_passes_the_last() -> Result<()> {
    let data = Blobs::gaussians(8, 2).spacing(50.0).generate()?.points;
    for method in [GMeans::as_published(), GMeans::new()] {
        let found = method.k_range(3..=5).estimate(&data)?;
        let tried: Vec<usize> = found.curve().iter().map(|point| point.k).collect();
        assert_eq!((found.k(), found.hit_limit()), (5, true));
        assert_eq!((tried[0], tried[tried.len() - 1]), (3, 5));
    }
    Ok(())
}

#[test]
fn a_range_that_begins_too_high_is_flagged() -> Result<()> {
    let data = Blobs::gaussians(4, 2).size(40).generate()?.points;
    for method in [GMeans::as_published(), GMeans::new()] {
        for (first, is_flagged) in [(4, false), (6, true)] {
            let found = method.clone().k_range(first..=9).estimate(&data)?;
            assert_eq!(
                (found.k(), found.hit_limit()),
                (first, is_flagged),
                "{found}"
            );
        }
    }
    Ok(())
}

#[test]
fn rounding_splits_only_the_published_one() -> Result<()> {
    let data = Blobs::gaussians(1, 1).size(1000).generate()?.points.round();
    assert_eq!(GMeans::new().estimate(&data)?.k(), 1);
    assert!(GMeans::as_published().estimate(&data)?.k() > 3);
    Ok(())
}

#[test]
fn skewed_data_runs_to_the_limit_and_says_so() -> Result<()> {
    let data = Blobs::gaussians(1, 2).size(2000).generate()?.points.exp();
    let found = GMeans::new().k_range(1..=8).estimate(&data)?;
    assert_eq!((found.k(), found.hit_limit()), (8, true));
    Ok(())
}

#[test]
fn large_data_is_searched_on_a_sample_and_fitted_whole() -> Result<()> {
    let half = |seed| Blobs::gaussians(1, 2).size(60_000).seed(seed).generate();
    let data = concatenate![Axis(0), half(1)?.points, half(2)?.points + 20.0];
    assert_eq!(
        GMeans::new().estimate(&data)?.clustering().sizes(),
        [60_000; 2]
    );
    Ok(())
}

#[test]
fn a_significance_must_be_a_chance() {
    for significance in [0.0, 1.0, -0.1, f64::NAN] {
        let outcome = GMeans::new()
            .significance(significance)
            .estimate(&Array2::<f64>::eye(3));
        assert_matches!(
            outcome,
            Err(Error::InvalidParameter {
                name: "significance",
                ..
            })
        );
    }
}
