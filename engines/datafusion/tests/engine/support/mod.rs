//! Tables, files and processes for the tests.

pub mod processes;
pub mod tables;

use std::fmt::Display;

use kfind::metrics::adjusted_rand;

#[track_caller]
pub fn assert_same_groups(found: &[usize], expected: &[usize]) {
    assert_eq!(adjusted_rand(found, expected).unwrap(), 1.0);
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64) {
    let is_near = (found - expected).abs() <= 1e-6 * expected.abs();
    assert!(is_near, "{found} is not {expected}");
}

#[track_caller]
pub fn assert_says(text: impl Display, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "`{part}` is not in: {text}");
}
