//! How plug-ins are taken in, and what is refused of them.

use kfind::Error;
use kfind::metrics::{CalinskiHarabasz, ValidityIndex};
use kfind::ndarray::{Array1, Array2, array, s};
use kfind::plugin::{self, KRange, Refiner};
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
    assert_matches!(reversed.fit(&data, 4), Err(Error::Plugin { .. }));
    let weights = Array1::from_elem(data.nrows(), 10.0);
    assert_matches!(
        same.fit_weighted(&data, &weights, 4),
        Err(Error::Plugin { .. })
    );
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
    assert_matches!(refusal(vec![0, 1]), Err(Error::LengthMismatch { .. }));
    for labels in [vec![0, 2, 0], vec![0, usize::MAX, 2]] {
        assert_matches!(refusal(labels), Err(Error::EmptyCluster { cluster: 1, .. }));
    }
}

#[test]
fn an_estimator_built_outside_the_crate_gives_the_same_estimate() {
    let data = blobs(5);
    let outside = crate::by_index::ByIndex::new(CalinskiHarabasz)
        .k_range(2..=12)
        .seed(3);
    let inside = ByIndex::new(CalinskiHarabasz).k_range(2..=12).seed(3);
    let found = outside.estimate(&data).unwrap();
    assert_eq!(found.k(), 5);
    assert_eq!(found, inside.estimate(&data).unwrap());
}

#[test]
fn a_sweep_gives_the_best_centres_at_each_k_until_the_rows_run_out() -> kfind::Result<()> {
    let rows = array![[0.0], [1.0], [1.0], [10.0], [14.0]];
    let data = Dataset::new(&rows)?;
    let solutions = plugin::sweep(&data, 2..=9, 0)?;
    assert!(solutions.iter().map(|solution| solution.k()).eq(2..=4));
    for (solution, inertia) in solutions.iter().zip([8.0 + 2.0 / 3.0, 2.0 / 3.0, 0.0]) {
        approx::assert_abs_diff_eq!(solution.inertia(), inertia, epsilon = 1e-6);
        let model = solution.to_clustering(&data)?;
        assert_eq!(model.labels(), data.nearest(&solution.centroids())?);
        approx::assert_abs_diff_eq!(model.inertia(), inertia, epsilon = 1e-6);
    }
    assert_matches!(
        plugin::sweep(&data, 0..=0, 0),
        Err(Error::EmptyRange { .. })
    );
    assert_eq!(KRange::new(2..).resolve(&data, 30)?, 2..=4);

    let (wider, shorter) = (Array2::eye(5), array![[0.0], [1.0]]);
    assert_matches!(
        solutions[2].to_clustering(&Dataset::new(&wider)?),
        Err(Error::CentreShape { .. })
    );
    assert_matches!(
        solutions[2].to_clustering(&Dataset::new(&shorter)?),
        Err(Error::TooFewDistinctRows { .. })
    );
    Ok(())
}

#[test]
fn a_refiner_goes_on_after_bad_centres() -> kfind::Result<()> {
    let rows = array![[0.0], [2.0], [10.0], [12.0]];
    let data = Dataset::new(&rows)?;
    let mut refiner = Refiner::new(&data);
    for bad in [
        Array2::zeros((0, 1)),
        Array2::zeros((5, 1)),
        Array2::zeros((2, 2)),
        array![[f64::NAN]],
    ] {
        assert!(refiner.refine(&bad).is_err(), "{bad}");
        assert!(refiner.members().is_empty());
        assert_eq!(refiner.refine(&array![[0.0], [3.0], [2.0]])?.inertia(), 2.0);
        assert_eq!(refiner.refine(&array![[99.0]])?.centroids(), array![[6.0]]);
    }
    assert_matches!(
        data.nearest(&Array2::zeros((0, 1))),
        Err(Error::ZeroClusters)
    );
    assert_matches!(
        data.nearest(&array![[f64::INFINITY]]),
        Err(Error::NonFiniteCentre { .. })
    );
    Ok(())
}

#[test]
fn frequencies_count_in_units_of_the_rarest_row() -> kfind::Result<()> {
    let once = blobs(2);
    let mut rows = kfind::ndarray::concatenate![kfind::ndarray::Axis(0), once, once];
    assert!(
        plugin::frequencies(&Dataset::new(&rows)?)?
            .weights()
            .is_none()
    );
    rows.push_row(once.row(7)).unwrap();
    let data = Dataset::new(&rows)?;
    let counted = plugin::frequencies(&data)?;
    assert_eq!(counted.nrows(), once.nrows());
    let total: f64 = counted.weights().unwrap().iter().sum();
    assert_eq!(total, once.nrows() as f64 + 0.5);
    Ok(())
}

#[test]
fn an_end_of_the_range_is_a_limit_only_if_more_could_be_scored_beyond_it() {
    let at_limit = |range: std::ops::RangeInclusive<usize>| {
        Vec::from_iter(
            range
                .clone()
                .filter(|&k| plugin::is_at_limit(k, &range, &(2..=9))),
        )
    };
    assert_eq!(
        [at_limit(4..=7), at_limit(2..=7), at_limit(4..=9)],
        [vec![4, 7], vec![7], vec![4]]
    );
}
