//! Changes to the data that must not change the answer.

use std::collections::BTreeSet;

use kfind::ndarray::{Array2, Axis, array, s};
use kfind::synth::Blobs;

use crate::conformance::catalogue::{
    Method, assert_same_partition, check, clear_data, estimators, methods,
};

/// The published recursion's tolerance is in the units of the data.
fn is_free_of_units(method: &Method<f64>) -> bool {
    method.has_room() && !method.is("SdRecursive::as_published")
}

type Change = dyn Fn(&Array2<f64>) -> Array2<f64>;

fn assert_unmoved_by(method: &Method<f64>, changes: &[&Change]) {
    let data = method.fitted(&clear_data(40));
    let model = method.run(&data, 3);
    for change in changes {
        assert_same_partition(&method.run(&change(&data), 3), &model);
    }
}

#[test]
fn scaling() {
    check(methods(), is_free_of_units, |method| {
        assert_unmoved_by(
            method,
            &[&|x| x * 0.0037, &|x| x * 1e25, &|x| x * 1e-200, &|x| {
                x * 1e140
            }],
        );
    });
}

#[test]
fn shifting() {
    check(
        methods(),
        |method| !method.is("Cosine"),
        |method| {
            assert_unmoved_by(method, &[&|x| x - 17.3, &|x| x + 1e9]);
        },
    );
}

#[test]
fn reordering_the_columns() {
    check(methods(), Method::has_room, |method| {
        assert_unmoved_by(method, &[&|x| x.slice(s![.., ..;-1]).to_owned()]);
    });
}

#[test]
fn rotating() {
    let turned = |x: &Array2<f64>| {
        x.dot(&array![
            [2.0, -1.0, 2.0],
            [2.0, 2.0, -1.0],
            [-1.0, 2.0, 2.0]
        ]) / 3.0
    };
    let has_no_axes =
        |method: &Method<f64>| !method.takes_one_column() && !method.is("Standardized");
    check(methods(), has_no_axes, |method| {
        assert_unmoved_by(method, &[&turned])
    });
}

#[test]
fn reordering_the_rows() {
    let order: Vec<usize> = (0..120).map(|row| row * 49 % 120).collect();
    check(estimators::<f64>(1..=6), Method::has_room, |method| {
        let data = method.fitted(&clear_data(40));
        assert_eq!(
            method.run(&data.select(Axis(0), &order), 3).k(),
            method.run(&data, 3).k()
        );
    });
}

#[test]
fn adding_a_constant_column() {
    let is_included = |method: &Method<f64>| {
        method.is_mended() && !method.takes_one_column() && !method.is("Cosine")
    };
    check(methods(), is_included, |method| {
        assert_unmoved_by(
            method,
            &[&|x| kfind::ndarray::concatenate![Axis(1), *x, Array2::from_elem((120, 1), 0.1)]],
        );
    });
}

/// As three blobs close in, the answer changes. Around that point, a rule that depends on units or
/// on the order of the columns would show it.
#[test]
fn changes_of_units_near_the_limit_of_what_can_be_told_apart() {
    let changes: [&Change; 4] = [&|x| x * 0.0037, &|x| x * 1e25, &|x| x - 17.3, &|x| {
        x.slice(s![.., ..;-1]).to_owned()
    }];
    let is_included = |method: &Method<f64>| {
        is_free_of_units(method) && !method.is("Cosine") && !method.is("clusterer()")
    };
    check(estimators::<f64>(1..=6), is_included, |method| {
        let mut answers = BTreeSet::new();
        for (seed, spacing) in (0..).zip([0.5, 2.0, 2.6, 3.0, 3.4, 3.8, 4.2, 5.0, 12.0]) {
            let blobs = Blobs::gaussians(3, 2).size(60).spacing(spacing).seed(seed);
            let data = method.fitted(&blobs.generate().unwrap().points);
            let k = method.run(&data, 3).k();
            for (place, change) in changes.iter().enumerate() {
                assert_eq!(
                    method.run(&change(&data), 3).k(),
                    k,
                    "change {place} at {spacing}"
                );
            }
            answers.insert(k);
        }
        assert!(answers.len() > 1, "no limit was crossed: {answers:?}");
    });
}
