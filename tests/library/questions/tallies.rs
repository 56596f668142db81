//! Counting rows in chunks, and moving the centres to their means.

use approx::assert_relative_eq;
use kfind::Error;
use kfind::ndarray::{Array1, Array2, Axis, array};
use kfind::prelude::*;
use kfind::synth::Blobs;

use super::{column, models};

fn counted(model: &Clustering<f64>, data: &Array2<f64>) -> Clustering<f64> {
    let mut tally = Tally::new();
    for chunk in data.axis_chunks_iter(Axis(0), 37) {
        tally.merge(&model.tally(&chunk).unwrap()).unwrap();
    }
    model.clone().with_tally(&tally).unwrap()
}

fn two_centres() -> Clustering<f64> {
    Clustering::from_centroids(column(&[0.0, 10.0])).unwrap()
}

#[test]
fn chunks_add_up_to_the_fit() {
    for (data, model) in models() {
        let again = counted(&model, &data);
        assert_eq!(again.sizes(), model.sizes());
        assert_eq!(again.cluster_weights(), model.cluster_weights());
        assert_eq!(again.assign(&data), model.assign(&data));
        let [found, expected] = [&again, &model].map(Clustering::cluster_inertias);
        assert_relative_eq!(found, expected, epsilon = 0.0, max_relative = 1e-9);
    }
}

#[test]
fn rounds_are_those_of_lloyd() {
    let blobs = Blobs::gaussians(6, 3).size(70).spacing(3.0);
    let data = blobs.generate().unwrap().points;
    let fits = |rounds| {
        let lloyd = Lloyd::new().max_iter(rounds).tolerance(0.0);
        let fits = [
            lloyd.fit(&data, 6),
            lloyd.fit(&(&data * 1e100), 6),
            Standardized::new(&lloyd).fit(&data, 6),
            Cosine::new(&lloyd).fit(&data, 6),
            Standardized::new(Cosine::new(&lloyd)).fit(&data, 6),
            Cosine::new(Standardized::new(&lloyd)).fit(&data, 6),
        ];
        fits.map(Result::unwrap).into_iter()
    };
    for ((start, expected), scale) in fits(0).zip(fits(1)).zip([1.0, 1e100, 1.0, 1.0, 1.0, 1.0]) {
        let data = &data * scale;
        let moved = counted(&start, &data).recentred().unwrap();
        let recounted = counted(&moved, &data);
        let gaps = &moved.centroids() - &expected.centroids();
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-9 * scale));
        assert_eq!(recounted.sizes(), expected.sizes());
        assert!(recounted.inertia() <= moved.inertia() && moved.inertia() < start.inertia());
    }
}

#[test]
fn weights_equal_repeats_and_zero_adds_only_to_the_size() {
    let (model, rows) = (two_centres(), column(&[1.0, 4.0, 11.0, 1e300]));
    for scale in [1.0, 1e-200, 1e200] {
        let weights = array![2.0, 1.0, 1.0, 0.0] * scale;
        let mut tally = model.tally_weighted(&rows, &weights).unwrap();
        let weightless = model.tally_weighted(&column(&[9.0]), &array![0.0]);
        tally.merge(&weightless.unwrap()).unwrap();
        let moved = (model.clone().with_tally(&tally).unwrap().recentred()).unwrap();
        assert_eq!(moved.sizes().iter().sum::<usize>(), 5);
        assert_relative_eq!(moved.centroids()[[0, 0]], 2.0, max_relative = 1e-12);
        assert_relative_eq!(
            moved.cluster_weights()[0] / scale,
            3.0,
            max_relative = 1e-12
        );
        assert_relative_eq!(moved.inertia() / scale, 6.0, max_relative = 1e-12);
    }
}

#[test]
fn anchors_stay_when_the_centres_move() {
    let fine = KMeans::new().fit(&column(&[0.0, 8.0, 30.0]), 3).unwrap();
    let coarse = fine.merged(2).unwrap();
    let moved = counted(&coarse, &column(&[1.0, 3.0, 31.0])).recentred();
    let moved = moved.unwrap();
    assert_eq!(moved.centroids(), column(&[2.0, 31.0]));
    assert_eq!(moved.anchors(), coarse.anchors());
}

#[test]
fn directions_that_cancel_keep_their_centre() {
    let model = Cosine::new(KMeans::new()).fit(&array![[0.0, 1.0]], 1);
    let moved = counted(&model.unwrap(), &array![[1.0, 0.0], [-1.0, 0.0]]).recentred();
    assert_eq!(moved.unwrap().centroids(), array![[0.0, 1.0]]);
}

#[test]
fn a_tally_that_does_not_fit_is_refused() {
    let (model, rows) = (two_centres(), column(&[1.0, 9.0]));
    let refusal = |tally: kfind::Result<Tally>| model.clone().with_tally(&tally?);
    let other = Clustering::from_centroids(rows.clone()).unwrap();
    let is_invalid = |error| matches!(error, Error::InvalidState { what: "tally", .. });

    assert!(is_invalid(refusal(other.tally(&rows)).unwrap_err()));
    let mut tally = model.tally(&rows).unwrap();
    assert!(is_invalid(
        tally.merge(&other.tally(&rows).unwrap()).unwrap_err()
    ));
    assert_eq!(tally, model.tally(&rows).unwrap());

    assert_eq!(refusal(Ok(Tally::new())), Err(Error::NoRows));
    assert_matches!(
        refusal(model.tally(&column(&[]))),
        Err(Error::EmptyCluster { cluster: 0, .. })
    );
    assert_matches!(
        refusal(model.tally_weighted(&column(&[]), &Array1::zeros(0))),
        Err(Error::EmptyCluster { cluster: 0, .. })
    );
    assert_matches!(
        refusal(model.tally_weighted(&rows, &array![1.0, 0.0])),
        Err(Error::EmptyCluster { cluster: 1, .. })
    );
    let huge = model.tally_weighted(&column(&[3.0, 9.0]), &array![f64::MAX, 1.0]);
    assert_eq!(refusal(huge), Err(Error::Overflow));
}

#[test]
fn an_estimate_takes_only_a_clustering_of_its_shape() {
    let found = Estimate::new(two_centres(), vec![2, 3], Vec::new(), Limit::NotHit).unwrap();
    let model = counted(found.clustering(), &column(&[1.0, 9.0, 12.0]));
    let fewer = found.clone().with_clustering(model.merged(1).unwrap());
    assert_matches!(fewer, Err(Error::CentreShape { .. }));
    let found = found.with_clustering(model.clone()).unwrap();
    assert_eq!(
        (found.clustering(), found.candidates()),
        (&model, &[2, 3][..])
    );
}

#[cfg(all(feature = "serde", target_pointer_width = "64"))]
#[test]
fn a_model_of_billions_of_rows_is_saved_and_loaded() {
    let mut tally = two_centres().tally(&column(&[1.0, 9.0])).unwrap();
    for _ in 0..33 {
        let sent = postcard::to_allocvec(&tally).unwrap();
        tally.merge(&postcard::from_bytes(&sent).unwrap()).unwrap();
    }
    let model = two_centres().with_tally(&tally).unwrap();
    assert_eq!(model.sizes(), [1 << 33; 2]);
    let saved = postcard::to_allocvec(&model).unwrap();
    assert_eq!(postcard::from_bytes(&saved), Ok(model));
}
