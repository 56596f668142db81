//! What every initializer does when it is called directly.

use kfind::ndarray::{Array2, Axis, array, concatenate};
use kfind::prelude::*;
use kfind::{Error, Result, Rng};

use crate::conformance::catalogue::{clear_data, column, initializers};
use crate::support::check_all;

fn check(check: impl Fn(&dyn Initializer<f64>)) {
    check_all(
        initializers(),
        |(name, _)| name.clone(),
        |(_, init)| check(init),
    );
}

fn starts(
    init: &dyn Initializer<f64>,
    rows: &Array2<f64>,
    k: usize,
    seed: u64,
) -> Result<Array2<f64>> {
    init.initialize(&Dataset::new(rows)?, k, &mut Rng::new(seed))
}

#[test]
fn any_possible_k_gives_that_many_centres_within_the_data() {
    let rows = clear_data(10);
    let (low, high) = (
        rows.fold(f64::MAX, |a, &b| a.min(b)),
        rows.fold(f64::MIN, |a, &b| a.max(b)),
    );
    check(|init| {
        for k in 1..=30 {
            let centres = starts(init, &rows, k, 0).unwrap();
            assert_eq!(Dataset::new(&centres).unwrap().count_distinct(99), k);
            assert!(
                centres.ncols() == 3 && centres.iter().all(|value| (low..=high).contains(value))
            );
        }
    });
}

#[test]
fn any_other_k_is_refused() {
    let rows = column(&[2365.0; 3]);
    check(|init| {
        assert_eq!(starts(init, &rows, 0, 0), Err(Error::ZeroClusters));
        assert_matches!(
            starts(init, &rows, 2, 0),
            Err(Error::TooFewDistinctRows {
                k: 2,
                distinct: 1,
                rows: 3,
                ..
            })
        );
    });
}

#[test]
fn the_generator_decides_the_centres() {
    // Enough rows for even `Kaufman` to draw.
    let rows = clear_data(340);
    check(|init| {
        assert_eq!(starts(init, &rows, 3, 1), starts(init, &rows, 3, 1));
        assert_ne!(starts(init, &rows, 3, 1), starts(init, &rows, 3, 2));
    });
}

#[test]
fn a_row_of_weight_zero_is_never_a_centre() {
    let rows = concatenate![Axis(0), column(&[1.0, 2.0, 3.0, 4.0]), column(&[1e9])];
    let data = Dataset::weighted(&rows, &array![1e8, 1.0, 1.0, 1.0, 0.0]).unwrap();
    check(|init| {
        for seed in 0..20 {
            let centres = init.initialize(&data, 4, &mut Rng::new(seed)).unwrap();
            assert!(centres.iter().all(|&centre| centre <= 4.0));
        }
    });
}
