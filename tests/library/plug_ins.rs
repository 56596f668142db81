//! How plug-ins are taken in, and what is refused of them.

use kfind::Error;
use kfind::metrics::{CalinskiHarabasz, ValidityIndex};
use kfind::ndarray::{Array1, Array2, array, s};
use kfind::prelude::*;
use kfind::synth::Blobs;

fn blobs(k: usize) -> Array2<f64> {
    Blobs::gaussians(k, 2).generate().unwrap().points
}

/// Fits whatever its function makes of the rows, in place of the data that it is given.
struct Fits(fn(Array2<f64>) -> Array2<f64>);

impl Clusterer<f64> for Fits {
    fn cluster(&self, data: &Dataset<f64>, k: usize) -> kfind::Result<Clustering<f64>> {
        KMeans::new().fit(&self.0(data.view().to_owned()), k)
    }
}

#[test]
fn a_clustering_of_other_rows_or_weights_is_refused() {
    let data = blobs(4);
    let (same, reversed) = (
        Fits(|rows| rows),
        Fits(|rows| rows.slice_move(s![..;-1, ..])),
    );
    assert_eq!(same.fit(&data, 4), KMeans::new().fit(&data, 4));
    assert!(matches!(reversed.fit(&data, 4), Err(Error::Plugin { .. })));
    let weights = Array1::from_elem(data.nrows(), 10.0);
    assert!(matches!(
        same.fit_weighted(&data, &weights, 4),
        Err(Error::Plugin { .. })
    ));
}

#[test]
fn an_estimator_refuses_a_clusterer_that_measures_in_other_units() {
    let (data, inner) = (blobs(4), Standardized::new(KMeans::new()));
    for outcome in [
        PenalizedK::new().clusterer(&inner).estimate(&data),
        GMeans::new().clusterer(&inner).estimate(&data),
    ] {
        assert!(
            outcome
                .unwrap_err()
                .to_string()
                .contains("around the estimator")
        );
    }
}

#[test]
fn references_are_plug_ins() {
    let (data, init) = (blobs(3), Forgy::new());
    let clusterer: &dyn Clusterer<f64> = &KMeans::new().init(&init);
    let estimator: &dyn KEstimator<f64> = &PenalizedK::new().clusterer(clusterer);
    assert_eq!(Standardized::new(estimator).estimate(&data).unwrap().k(), 3);
}

#[test]
fn an_open_range_reaches_past_a_high_start() {
    let data = Blobs::gaussians(40, 2).size(20).generate().unwrap().points;
    assert_eq!(
        ByIndex::new(CalinskiHarabasz)
            .k_range(35..)
            .estimate(&data)
            .unwrap()
            .k(),
        40
    );
}

#[test]
fn an_index_takes_the_labels_of_a_fit_with_weights_of_zero() {
    let (data, weights) = (
        array![[0.0], [7.0], [2.0], [9.0], [11.0]],
        array![1.0, 0.0, 1.0, 1.0, 1.0],
    );
    let model = KMeans::new().fit_weighted(&data, &weights, 2).unwrap();
    let score =
        CalinskiHarabasz.score(&Dataset::weighted(&data, &weights).unwrap(), model.labels());
    assert_eq!(score, Ok(40.5));
}

/// Deals the rows out in turn, so that the labels are far from those of the nearest centres.
struct Dealer;

impl Clusterer<f64> for Dealer {
    fn cluster(&self, data: &Dataset<f64>, k: usize) -> kfind::Result<Clustering<f64>> {
        Clustering::from_labels(data, (0..data.nrows()).map(|row| row % k).collect())
    }
}

#[test]
fn labels_of_a_clusterers_own_survive_wrappers_and_weights_of_zero() {
    let data = array![[1.0, 0.0], [9.0, 1.0], [2.0, 0.0], [8.0, 4.0], [1.0, 1.0]];
    let weights = array![1.0, 0.0, 1.0, 3.0, 1.0];
    let methods: [&dyn Clusterer<f64>; 3] =
        [&Dealer, &Standardized::new(Dealer), &Cosine::new(Dealer)];
    for method in methods {
        for data in [&data, &(&data * 1e100)] {
            assert_eq!(method.fit(data, 2).unwrap().labels(), [0, 1, 0, 1, 0]);
            let model = method.fit_weighted(data, &weights, 2).unwrap();
            let nearest = model.predict(data).unwrap()[1];
            assert_eq!(model.labels(), [0, nearest, 1, 0, 1]);
            assert_eq!(model.sizes()[nearest], 3);
        }
    }
    let model = Dealer.fit_weighted(&data, &weights, 2).unwrap();
    assert_eq!(model.centroids(), array![[6.25, 3.0], [1.5, 0.5]]);
    assert_eq!(model.cluster_inertias(), [48.75, 1.0]);
    let directions = Cosine::new(Dealer).fit(&data, 2).unwrap();
    for centre in directions.centroids().rows() {
        assert!((centre.dot(&centre) - 1.0).abs() < 1e-12);
    }
}

#[test]
fn labels_that_make_no_clustering_are_refused() {
    let rows = array![[0.0], [1.0], [2.0]];
    let refusal = |labels| Clustering::from_labels(&Dataset::new(&rows).unwrap(), labels);
    assert!(matches!(
        refusal(vec![0, 1]),
        Err(Error::LengthMismatch { .. })
    ));
    for labels in [vec![0, 2, 0], vec![0, usize::MAX, 2]] {
        assert_eq!(refusal(labels), Err(Error::EmptyCluster { cluster: 1 }));
    }
}
