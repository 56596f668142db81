//! Bad input, sizes past the limits and broken plug-ins each give an error that names the cause.

use kfind::ndarray::{Array1, Array2, array, aview0};
use kfind::prelude::*;
use kfind::{Error, MAX_COLUMNS, MAX_ROWS, Result, Rng};

use crate::conformance::catalogue::{
    Method, all, check, clear_data, clusterers, column, estimators, fitted_by, methods, started_by,
};

#[test]
fn data_that_is_empty_or_not_finite() {
    check(methods::<f32>(), all, |method| {
        let error = |data: Array2<f32>| method.try_run(&data, None, 2).unwrap_err();
        assert_eq!(error(Array2::zeros((0, 2))), Error::NoRows);
        assert_eq!(error(Array2::zeros((2, 0))), Error::NoColumns);
        let all_nan = Array2::from_elem((4, 2), f32::NAN);
        assert_matches!(
            error(all_nan),
            Error::NonFinite {
                row: 0,
                column: 0,
                ..
            }
        );

        let model = method.run(&array![[1.0]], 1);
        for value in [f32::NAN, f32::INFINITY] {
            let data = array![[1.0], [value], [5.0]];
            for error in [model.predict(&data).unwrap_err(), error(data)] {
                assert_matches!(
                    error,
                    Error::NonFinite {
                        row: 1,
                        column: 0,
                        ..
                    }
                );
            }
        }
    });
}

#[test]
fn weights_that_are_no_weights() {
    check(methods::<f64>(), all, |method| {
        let error = |weights: Array1<f64>| {
            method
                .try_run(&column(&[1.0, 2.0]), Some(&weights), 1)
                .unwrap_err()
        };
        assert_eq!(error(array![0.0, 0.0]), Error::ZeroWeights);
        assert_matches!(
            error(array![1.0]),
            Error::LengthMismatch {
                expected: 2,
                found: 1,
                ..
            }
        );
        for value in [-1.0, f64::NAN, f64::INFINITY] {
            assert_matches!(
                error(array![1.0, value]),
                Error::InvalidWeight { row: 1, .. }
            );
        }
    });
}

#[test]
fn more_clusters_than_distinct_rows_or_none() {
    check(clusterers::<f64>(), all, |method| {
        let error = |k| {
            method
                .try_run(&column(&[-1.0, -1.0, 1.0, 1.0]), None, k)
                .unwrap_err()
        };
        assert_eq!(error(0), Error::ZeroClusters);
        for k in [3, 5, usize::MAX] {
            assert_matches!(error(k), Error::TooFewDistinctRows { k: asked, distinct: 2, rows: 4, .. } if asked == k);
        }
    });
}

#[test]
fn ranges_without_a_k() {
    for (first, last) in [(0, 0), (5, 4)] {
        check(estimators::<f64>(first..=last), all, |method| {
            let error = method
                .try_estimate(&column(&[-1.0, 2.0]), None)
                .unwrap_err();
            assert_matches!(error, Error::EmptyRange { first: a, last: b, .. } if (a, b) == (first, last));
        });
    }
}

#[test]
fn wider_data_for_a_method_of_one_column() {
    check(methods::<f64>(), Method::takes_one_column, |method| {
        let error = method.try_run(&clear_data(20), None, 3).unwrap_err();
        assert_matches!(
            error,
            Error::ColumnMismatch {
                expected: 1,
                found: 3,
                ..
            }
        );
    });
}

#[test]
fn sizes_past_the_limits_or_any_memory() {
    check(methods::<f64>(), all, |method| {
        let error = |shape: (usize, usize)| {
            method
                .try_run(&aview0(&1.0).broadcast(shape).unwrap(), None, 1)
                .unwrap_err()
        };
        assert_matches!(
            error((MAX_ROWS + 1, 1)),
            Error::TooLarge { what: "rows", .. }
        );
        assert_matches!(
            error((1, MAX_COLUMNS + 1)),
            Error::TooLarge {
                what: "columns",
                ..
            }
        );
        assert_matches!(error((MAX_ROWS, MAX_COLUMNS)), Error::OutOfMemory { .. });
    });
}

/// A plug-in that answers with these centres, whatever it is asked.
struct Stubborn(Array2<f64>);

impl Initializer<f64> for Stubborn {
    fn initialize(&self, _: &Dataset<f64>, _: usize, _: &mut Rng) -> Result<Array2<f64>> {
        Ok(self.0.clone())
    }
}

impl Clusterer<f64> for Stubborn {
    fn cluster(&self, data: &Dataset<f64>, _: usize) -> Result<Clustering<f64>> {
        Clustering::new(data, self.0.clone())
    }
}

#[test]
fn plug_ins_that_return_the_wrong_shape_or_nan() {
    for (centres, cause) in [
        (array![[0.0, 0.0], [9.0, 9.0]], "the centres have shape"),
        (
            array![[0.0, 0.0, 0.0], [9.0, 9.0, 90.0], [0.0, 50.0, 50.0]],
            "the centres have shape",
        ),
        (
            array![[0.0, 0.0, 0.0], [9.0, f64::NAN, 9.0]],
            "centre 1, column 1 is NaN",
        ),
    ] {
        let stubborn = || Stubborn(centres.clone());
        let mut methods: Vec<_> = started_by(stubborn)
            .into_iter()
            .map(Method::fitting)
            .collect();
        methods.extend(
            fitted_by(stubborn, &(2..=2))
                .into_iter()
                .map(Method::estimating),
        );
        methods.push(Method::fitting(("Stubborn".into(), Box::new(stubborn()))));
        check(methods, all, |method| {
            let message = method
                .try_run(&clear_data(20), None, 2)
                .unwrap_err()
                .to_string();
            assert!(message.starts_with(cause), "{message}");
        });
    }
}
