//! What the kernels need from `f32` and `f64`.

use std::borrow::Cow;

use fearless_simd::{f32x8, f64x8, prelude::*};

/// Row-major values of either float type.
#[derive(Clone, Debug)]
pub enum Values<'a> {
    Single(Cow<'a, [f32]>),
    Double(Cow<'a, [f64]>),
}

/// A type that rows are stored in. It cannot be named outside the crate, which seals `Float`.
pub trait Stored: Copy + Default + Send + Sync + 'static {
    /// Hides the type of `values`.
    fn erase(values: Cow<'_, [Self]>) -> Values<'_>;

    /// The slice behind `values`, if it is of this type.
    fn recover<'v>(values: &'v Values<'_>) -> Option<&'v [Self]>;
}

/// How the kernels load such a type.
pub(super) trait Element: Stored + PartialOrd + Into<f64> {
    /// The nearest value of this type.
    fn narrow(value: f64) -> Self;

    /// Eight values, widened.
    fn load_wide<S: Simd>(simd: S, values: &[Self; 8]) -> f64x8<S>;

    /// `(values - origin) * scale`, rounded to `f32` only after the subtraction.
    /// Both slices are one vector of `f32` long.
    fn load_centred<S: Simd>(simd: S, values: &[Self], origin: &[Self], scale: f32) -> S::f32s;
}

impl Stored for f32 {
    fn erase(values: Cow<'_, [Self]>) -> Values<'_> {
        Values::Single(values)
    }

    fn recover<'v>(values: &'v Values<'_>) -> Option<&'v [Self]> {
        match values {
            Values::Single(values) => Some(values),
            Values::Double(_) => None,
        }
    }
}

impl Element for f32 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn load_wide<S: Simd>(simd: S, values: &[Self; 8]) -> f64x8<S> {
        let (low, high) = f32x8::load_array_ref(simd, values).widen();
        low.combine(high)
    }

    #[inline(always)]
    fn load_centred<S: Simd>(simd: S, values: &[Self], origin: &[Self], scale: f32) -> S::f32s {
        (S::f32s::from_slice(simd, values) - S::f32s::from_slice(simd, origin)) * scale
    }
}

impl Stored for f64 {
    fn erase(values: Cow<'_, [Self]>) -> Values<'_> {
        Values::Double(values)
    }

    fn recover<'v>(values: &'v Values<'_>) -> Option<&'v [Self]> {
        match values {
            Values::Double(values) => Some(values),
            Values::Single(_) => None,
        }
    }
}

impl Element for f64 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn load_wide<S: Simd>(simd: S, values: &[Self; 8]) -> f64x8<S> {
        f64x8::load_array_ref(simd, values)
    }

    #[inline(always)]
    fn load_centred<S: Simd>(simd: S, values: &[Self], origin: &[Self], scale: f32) -> S::f32s {
        let (values, origin) = (values.split_at(S::f64s::LEN), origin.split_at(S::f64s::LEN));
        let low = S::f64s::from_slice(simd, values.0) - S::f64s::from_slice(simd, origin.0);
        let high = S::f64s::from_slice(simd, values.1) - S::f64s::from_slice(simd, origin.1);
        (low * f64::from(scale)).narrow(high * f64::from(scale))
    }
}
