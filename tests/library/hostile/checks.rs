//! Which errors an input warrants, and what a result must then stand up to.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use kfind::prelude::*;
use kfind::{Error, Observer, Result};

use crate::hostile::dice::Dice;
use crate::hostile::input::Input;

/// `method`, made to fail the case if it iterates without end.
pub fn watched<M>(method: M) -> Observed<M, impl Observer> {
    let steps = AtomicUsize::new(0);
    Observed::new(method, move |_| {
        assert!(
            steps.fetch_add(1, Ordering::Relaxed) < 200_000,
            "it does not stop"
        );
        ControlFlow::Continue(())
    })
}

/// The value, or `None` after an error that `input` or a spoiled choice warrants.
pub fn warranted<T, F: Float>(outcome: Result<T>, input: &Input<F>, dice: &Dice) -> Option<T> {
    let error = match outcome {
        Ok(value) => return Some(value),
        Err(error) => error,
    };
    let is_warranted = match error {
        _ if dice.is_spoiled => true,
        Error::Overflow => could_overflow(input),
        // Standard scores have zeros of their own.
        Error::ZeroRow { .. } => true,
        Error::UnmeetableSizes {
            least,
            most,
            k,
            rows,
            ..
        } => !(least.saturating_mul(k)..=most.saturating_mul(k)).contains(&rows),
        _ => false,
    };
    assert!(is_warranted, "unwarranted: {error}");
    None
}

/// Whether the weights times the squared widths of the data come near the greatest `f64`.
fn could_overflow<F: Float>(input: &Input<F>) -> bool {
    let largest = |values: &mut dyn Iterator<Item = &F>| {
        values.fold(1.0, |most: f64, &value| most.max(value.into().abs()))
    };
    let heaviest = input
        .weights()
        .map_or(1.0, |weights| largest(&mut weights.iter()));
    largest(&mut input.view().iter()).powi(2) * heaviest * input.view().len() as f64 > 1e306
}

/// Whether two distinct rows are so near, beside the largest value, that no square tells them apart.
pub fn has_blurred_rows<F: Float>(input: &Input<F>) -> bool {
    let rows: Vec<_> = input.counted_rows().collect();
    let largest = rows
        .iter()
        .flatten()
        .fold(0.0, |most: f64, value| most.max(value.abs()));
    (0..input.view().ncols()).any(|column| {
        let mut values: Vec<f64> = rows.iter().map(|row| row[column]).collect();
        values.sort_by(f64::total_cmp);
        values
            .windows(2)
            .any(|pair| pair[0] != pair[1] && (pair[1] - pair[0]) / largest < 1e-114)
    })
}

#[cfg(feature = "plot")]
pub fn assert_drawn(picture: Option<String>) {
    assert!(picture.is_none_or(|svg| svg.trim_end().ends_with("</svg>") && !svg.contains("NaN")));
}

/// The float types, with the one check that needs to know which it is.
pub trait Storable: Float {
    /// What is saved loads as the same.
    fn assert_stored(_: &Estimate<Self>) {}
}

macro_rules! storable {
    ($($float:ty),*) => {$(
        impl Storable for $float {
            #[cfg(feature = "serde")]
            fn assert_stored(found: &Estimate<Self>) {
                let text = serde_json::to_string(found).unwrap();
                assert_eq!(&serde_json::from_str::<Estimate<Self>>(&text).unwrap(), found);
            }
        }
    )*};
}
storable!(f32, f64);
