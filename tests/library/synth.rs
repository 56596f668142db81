//! The generators, and the scores that compare a result with their truth.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use kfind::metrics::{adjusted_rand, centroid_index};
use kfind::ndarray::{Array2, Axis, array};
use kfind::synth::Blobs;
use kfind::{Error, Result, Rng};

#[test]
fn the_closest_centres_are_exactly_the_spacing_apart() -> Result<()> {
    for (seed, dims) in (0..).zip([1, 1, 2, 2, 3, 40]) {
        let centres = Blobs::balls(60, dims)
            .size(1)
            .spacing(7.0)
            .seed(seed)
            .generate()?
            .centroids;
        let pairs = (0..60).flat_map(|a| (0..a).map(move |b| (a, b)));
        let distances = pairs.map(|(a, b)| (&centres.row(a) - &centres.row(b)).pow2().sum().sqrt());
        assert_relative_eq!(distances.fold(f64::MAX, f64::min), 7.0, max_relative = 1e-9);
    }
    Ok(())
}

#[test]
fn each_gaussian_has_its_own_size_centre_and_spread() -> Result<()> {
    let centres = array![[0.0, 5.0], [-40.0, 9.0]];
    let blobs = Blobs::gaussians(2, 2)
        .sizes([4000, 9000])
        .spreads([0.5, 3.0]);
    let sample = blobs.centroids(centres.clone()).generate()?;
    assert_eq!(sample.labels, [vec![0; 4000], vec![1; 9000]].concat());
    let (first, second) = sample.points.view().split_at(Axis(0), 4000);
    for ((points, centre), spread) in [first, second].iter().zip(centres.rows()).zip([0.5, 3.0]) {
        for (column, &mean) in points.columns().into_iter().zip(centre) {
            assert_abs_diff_eq!(column.mean().unwrap(), mean, epsilon = 0.05 * spread);
            assert_relative_eq!(column.std(0.0), spread, max_relative = 0.04);
        }
    }
    Ok(())
}

#[test]
fn elongation_is_the_ratio_of_the_axes() -> Result<()> {
    let points = Blobs::gaussians(1, 2)
        .size(20_000)
        .elongation(4.0)
        .generate()?
        .points;
    let covariance = points.t().dot(&points) / 20_000.0;
    let determinant = covariance[[0, 0]] * covariance[[1, 1]] - covariance[[0, 1]].powi(2);
    assert_relative_eq!(
        covariance.diag().sum(),
        1.0 + 1.0 / 16.0,
        max_relative = 0.04
    );
    assert_relative_eq!(determinant, 1.0 / 16.0, max_relative = 0.05);
    assert!(covariance[[0, 1]].abs() > 0.02, "not rotated: {covariance}");
    Ok(())
}

#[test]
fn the_seed_decides_the_sample() -> Result<()> {
    let sample = |seed| Blobs::balls(3, 4).seed(seed).generate();
    assert_eq!(sample(1)?, sample(1)?);
    assert_ne!(sample(1)?, sample(2)?);
    Ok(())
}

#[test]
fn bad_options_are_named() {
    let blobs = || Blobs::gaussians(2, 2);
    for (blobs, cause) in [
        (Blobs::balls(0, 2), "k = 0"),
        (Blobs::balls(2, 0), "no columns"),
        (Blobs::balls(usize::MAX, 2), "clusters are more than"),
        (Blobs::balls(2, usize::MAX), "columns are more than"),
        (
            Blobs::balls(2, 1_000_000).size(1_000_000_000),
            "out of memory",
        ),
        (blobs().size(usize::MAX), "rows are more than"),
        (blobs().size(0), "size is 0"),
        (blobs().sizes([1, 2, 3]), "number of sizes is 3"),
        (blobs().spreads([1.0]), "number of spreads is 1"),
        (blobs().spread(f64::NAN), "spread is NaN"),
        (blobs().spacing(-1.0), "spacing is -1"),
        (blobs().elongation(0.5), "elongation is 0.5"),
        (blobs().centroids(Array2::zeros((3, 2))), "shape (3, 2)"),
        (
            blobs().centroids(Array2::from_elem((2, 2), f64::NAN)),
            "is NaN",
        ),
    ] {
        let message = blobs.generate().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn adjusted_rand_matches_known_values() -> Result<()> {
    assert_relative_eq!(adjusted_rand(&[0, 0, 1, 2], &[0, 0, 1, 1])?, 4.0 / 7.0);
    assert_eq!(adjusted_rand(&[0, 0, 0, 0], &[0, 1, 2, 3])?, 0.0);
    assert_eq!(adjusted_rand(&[], &[])?, 1.0);
    assert_eq!(adjusted_rand(&[5, 5], &[usize::MAX; 2])?, 1.0);
    assert_eq!(adjusted_rand(&[usize::MAX, 0], &[0, usize::MAX])?, 1.0);
    let names = [1, 0, 0, 1, 2, 0, 2, 1];
    assert_eq!(adjusted_rand(&names, &[0, 2, 2, 0, 1, 2, 1, 0])?, 1.0);
    assert!(adjusted_rand(&names, &[1, 0, 0, 2, 2, 0, 2, 1])? < 1.0);
    assert_matches!(adjusted_rand(&[0], &[]), Err(Error::LengthMismatch { .. }));
    Ok(())
}

#[test]
fn adjusted_rand_matches_a_count_of_all_pairs() -> Result<()> {
    let mut rng = Rng::new(1);
    for (k, stride) in [(2, 1), (5, 1), (30, 1), (4, 1 << 28)] {
        let a: Vec<usize> = (0..90).map(|_| rng.index(k) * stride).collect();
        let b: Vec<usize> = a
            .iter()
            .map(|&a| if rng.index(3) == 0 { rng.index(k) } else { a })
            .collect();
        let count = |alike: &dyn Fn(usize, usize) -> bool| {
            (0..90)
                .map(|i| (0..i).filter(|&j| alike(i, j)).count())
                .sum::<usize>() as f64
        };
        let (in_a, in_b) = (count(&|i, j| a[i] == a[j]), count(&|i, j| b[i] == b[j]));
        let in_both = count(&|i, j| a[i] == a[j] && b[i] == b[j]);
        let chance = in_a * in_b / count(&|_, _| true);
        let expected = (in_both - chance) / ((in_a + in_b) / 2.0 - chance);
        assert_relative_eq!(adjusted_rand(&a, &b)?, expected, max_relative = 1e-12);
    }
    Ok(())
}

#[test]
fn the_centroid_index_counts_missing_clusters_at_any_scale() -> Result<()> {
    for scale in [1e-300, 1.0, 1e300] {
        let truth = array![[0.0], [10.0], [20.0], [30.0]] * scale;
        let fewer = array![[1.0], [29.0]] * scale;
        assert_eq!(centroid_index(&truth, &truth)?, 0);
        assert_eq!(centroid_index(&truth, &fewer)?, 2);
        assert_eq!(centroid_index(&fewer, &truth)?, 2);
    }
    let wider = centroid_index(&array![[0.0]], &array![[0.0, 1.0]]);
    assert_matches!(
        wider,
        Err(Error::ColumnMismatch {
            expected: 1,
            found: 2,
            ..
        })
    );
    assert_eq!(
        centroid_index(&array![[0.0]], &Array2::zeros((0, 1))),
        Err(Error::NoRows)
    );
    Ok(())
}
