//! What every result must satisfy, and data that several suites use.

pub mod draws;
pub mod grid;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use kfind::ndarray::{ArrayRef1, ArrayRef2};
use kfind::prelude::*;

/// Fails with the value, unless it matches the pattern.
macro_rules! assert_matches {
    ($value:expr, $pattern:pat $(if $guard:expr)? $(,)?) => {
        match $value {
            $pattern $(if $guard)? => {}
            other => panic!("{other:?} is not {}", stringify!($pattern)),
        }
    };
}

/// Runs `check` on every item, and then fails with the names of all that it panicked on.
pub fn check_all<T>(
    items: impl IntoIterator<Item = T>,
    name: impl Fn(&T) -> String,
    check: impl Fn(&T),
) {
    let fails = |item: &T| catch_unwind(AssertUnwindSafe(|| check(item))).is_err();
    let failed = items.into_iter().filter(fails).map(|item| name(&item));
    let failed: Vec<String> = failed
        .inspect(|name| eprintln!("that was {name}"))
        .collect();
    assert!(failed.is_empty(), "{} failed: {failed:?}", failed.len());
}

/// The model has finite centres, no empty cluster, and the labels that it gives `data`, unless it
/// `has_own_labels`.
pub fn assert_consistent<F: Float>(
    model: &Clustering<F>,
    data: &ArrayRef2<F>,
    weights: Option<&ArrayRef1<F>>,
    has_own_labels: bool,
) {
    assert_eq!(model.centroids().dim(), (model.k(), data.ncols()));
    assert!(
        model.centroids().iter().all(|value| value.is_finite()),
        "a centre is not finite"
    );
    assert!(
        (0.0..f64::INFINITY).contains(&model.inertia()),
        "the inertia is {}",
        model.inertia()
    );
    assert_eq!(model.labels().len(), data.nrows());

    let counted: Vec<usize> = (0..data.nrows())
        .filter(|&row| weights.is_none_or(|weights| weights[row] > F::zero()))
        .collect();
    let labels: Vec<usize> = counted.iter().map(|&row| model.labels()[row]).collect();
    assert!(
        BTreeSet::from_iter(labels.iter().copied())
            .into_iter()
            .eq(0..model.k()),
        "a cluster is empty"
    );
    match model.predict(data) {
        // Only a row of weight zero can have no direction.
        Err(kfind::Error::ZeroRow { row, .. }) => assert!(!counted.contains(&row)),
        predicted if has_own_labels => assert_eq!(predicted.unwrap().len(), data.nrows()),
        predicted => assert_eq!(predicted.unwrap(), model.labels()),
    }
}

/// The evidence agrees with the answer, and can be printed.
pub fn assert_supported<F: Float>(found: &Estimate<F>) {
    assert_eq!(found.candidates()[0], found.k());
    assert_eq!(
        BTreeSet::from_iter(found.candidates()).len(),
        found.candidates().len(),
        "a candidate is repeated"
    );
    assert!(
        found
            .curve()
            .iter()
            .all(|point| point.k > 0 && point.inertia >= 0.0 && !point.score.is_nan()),
        "{:?}",
        found.curve()
    );
    let report = found.to_string();
    assert!(
        report.starts_with(&format!("k = {}", found.k())) && !report.contains("NaN"),
        "{report}"
    );
}
