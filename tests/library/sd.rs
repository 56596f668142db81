//! The essay's two counts, as published and as mended. The example `essay_experiment` repeats its
//! experiments, and what they share with other estimators is in `conformance`.

use std::ops::ControlFlow;
use std::sync::Mutex;

use kfind::ndarray::{Array1, Array2, Axis, array, concatenate};
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind::{Error, Progress, Result};

use crate::support::grid::grid;

fn column(values: impl IntoIterator<Item = f64>) -> Array2<f64> {
    Array1::from_iter(values).insert_axis(Axis(1))
}

fn mended() -> [Box<dyn KEstimator<f64>>; 2] {
    [Box::new(SdIterative::new()), Box::new(SdRecursive::new())]
}

#[test]
fn the_published_walk_begins_a_sample_three_deviations_out() -> Result<()> {
    // The first four have a mean of 3 and a standard deviation of √5, so they reach to 9.7.
    let walk = SdIterative::as_published().min_size(4);
    assert_eq!(walk.estimate(&column([0.0, 2.0, 4.0, 6.0, 9.6]))?.k(), 1);
    assert_eq!(walk.estimate(&column([0.0, 2.0, 4.0, 6.0, 9.8]))?.k(), 2);
    assert_eq!(
        walk.min_size(5)
            .estimate(&column([0.0, 2.0, 4.0, 6.0, 9.8]))?
            .k(),
        1
    );
    Ok(())
}

#[test]
fn the_published_walk_cascades_through_a_tail() -> Result<()> {
    // Each straggler is far from a sample that is mostly the next cluster.
    let cluster = |start: f64| (0..60).map(move |step| start + 0.01 * f64::from(step));
    let data = column(cluster(0.0).chain([3.0, 4.0, 5.0]).chain(cluster(100.0)));
    assert_eq!(SdIterative::as_published().estimate(&data)?.k(), 4);
    assert_eq!(SdIterative::new().estimate(&data)?.k(), 2);
    Ok(())
}

#[test]
fn the_published_recursion_counts_halvings() -> Result<()> {
    // Halving 0..16 lowers the standard deviation by 2.32, 1.17, 0.62 and 0.5.
    let data = column((0..16).map(f64::from));
    for (tolerance, k) in [(0.001, 4), (0.55, 3), (1.0, 2), (2.0, 1)] {
        assert_eq!(
            SdRecursive::as_published()
                .tolerance(tolerance)
                .estimate(&data)?
                .k(),
            k
        );
    }
    Ok(())
}

#[test]
fn the_published_recursion_is_stuck_near_eight_whatever_the_data() -> Result<()> {
    for k in [1, 2, 5, 12, 20] {
        let data = Blobs::gaussians(k, 1).size(600 / k).generate()?.points;
        assert!((7..=10).contains(&SdRecursive::as_published().estimate(&data)?.k()));
    }
    Ok(())
}

#[test]
fn as_published_they_take_one_column_only() {
    let data = Array2::<f64>::eye(3);
    for outcome in [
        SdIterative::as_published().estimate(&data),
        SdRecursive::as_published().estimate(&data),
    ] {
        assert_matches!(
            outcome,
            Err(Error::ColumnMismatch {
                expected: 1,
                found: 3,
                ..
            })
        );
    }
}

#[test]
fn mended_they_count_gaussians_six_deviations_apart() -> Result<()> {
    for method in mended() {
        for dims in [1, 2, 5, 10] {
            let mut right = 0;
            for k in 2..=21 {
                let blobs = Blobs::gaussians(k, dims)
                    .size(100)
                    .spacing(6.0)
                    .seed(k as u64);
                right += usize::from(method.estimate(&blobs.generate()?.points)?.k() == k);
            }
            assert!(right >= 18, "{right} of 20 in {dims} columns");
        }
    }
    Ok(())
}

#[test]
fn tails_cause_no_cascade() -> Result<()> {
    for dims in [1, 3, 30] {
        let data = Blobs::gaussians(1, dims).size(5000).generate()?.points;
        for method in mended() {
            assert_eq!(method.estimate(&data)?.k(), 1, "{dims} columns");
        }
    }
    Ok(())
}

#[test]
fn a_far_outlier_is_no_cluster_and_costs_none() -> Result<()> {
    let truth = Blobs::gaussians(4, 2).generate()?;
    let data = concatenate![Axis(0), truth.points, array![[1e4, -1e4]]];
    for method in mended() {
        let model = method.estimate(&data)?.into_clustering();
        assert_eq!(
            kfind::metrics::adjusted_rand(&model.labels()[..800], &truth.labels)?,
            1.0
        );
        assert_eq!(model.k(), 4);
    }
    Ok(())
}

#[test]
fn min_size_and_tolerance_decide_what_counts() -> Result<()> {
    let data = Blobs::gaussians(3, 1)
        .sizes([200, 200, 30])
        .centroids(array![[0.0], [12.0], [200.0]]);
    let data = data.generate()?.points;
    assert_eq!(SdIterative::new().estimate(&data)?.k(), 3);
    assert_eq!(SdRecursive::new().estimate(&data)?.k(), 3);
    assert_eq!(SdIterative::new().min_size(40).estimate(&data)?.k(), 2);
    assert_eq!(SdRecursive::new().min_size(40).estimate(&data)?.k(), 2);
    // Parting the first two lowers their standard deviation from 6 to 1.
    assert_eq!(SdRecursive::new().tolerance(6.0).estimate(&data)?.k(), 2);
    Ok(())
}

#[test]
fn bad_options_are_named() {
    let message =
        |method: &dyn KEstimator<f64>| method.estimate(&column([0.0])).unwrap_err().to_string();
    assert!(message(&SdIterative::new().min_size(0)).starts_with("min_size is 0"));
    assert!(message(&SdRecursive::new().tolerance(f64::NAN)).starts_with("tolerance is NaN"));
    assert!(message(&SdRecursive::as_published().tolerance(-1.0)).starts_with("tolerance is -1"));
}

#[test]
fn the_recursion_reports_before_it_has_any_pieces() -> Result<()> {
    let data = Blobs::gaussians(4, 512).size(250).generate()?.points;
    let heard = Mutex::new(Vec::new());
    let listen = |progress| {
        heard.lock().unwrap().push(progress);
        ControlFlow::Continue(())
    };
    Observed::new(SdRecursive::new(), listen).estimate(&data)?;
    assert_eq!(heard.into_inner().unwrap()[..10], [Progress::Working; 10]);
    Ok(())
}

#[test]
fn a_sample_does_not_hide_a_thousand_clusters() -> Result<()> {
    let data = concatenate![Axis(0), grid(1000, 20, 20.0), array![[0.0, 0.0]]];
    for method in mended() {
        let k = method.estimate(&data)?.k();
        assert!(k >= 980, "k = {k}");
    }
    Ok(())
}

#[test]
fn two_thousand_clusters_are_flagged_or_with_room_found() -> Result<()> {
    let data = grid(2000, 20, 20.0);
    assert!(SdIterative::new().estimate(&data)?.hit_limit());
    let found = SdRecursive::new().k_range(..2100).estimate(&data)?;
    assert!(
        (1960..=2000).contains(&found.k()) && !found.hit_limit(),
        "{found}"
    );
    Ok(())
}
