//! The float types that data can have.

use std::iter::Sum;

use ndarray::{Array2, ArrayRef2, NdFloat};

use crate::kernel::Element;

/// `f32` or `f64`. The trait is sealed.
///
/// ```
/// use kfind::{ndarray::{ArrayRef2, array}, prelude::*};
///
/// fn count_clusters<F: Float>(data: &ArrayRef2<F>) -> kfind::Result<usize> {
///     Ok(KMeans::new().fit(data, 2)?.k())
/// }
/// assert_eq!(count_clusters(&array![[0.0_f32], [1.0]])?, 2);
/// # Ok::<(), kfind::Error>(())
/// ```
pub trait Float: NdFloat + Sum + Element {
    /// The nearest value of this type. `Into<f64>` goes the other way.
    fn from_f64(value: f64) -> Self {
        Self::narrow(value)
    }
}

impl Float for f32 {}
impl Float for f64 {}

/// A row-major `f64` copy, the form that centres have inside the crate.
pub(crate) fn widened<F: Float>(array: &ArrayRef2<F>) -> Array2<f64> {
    array.as_standard_layout().mapv(F::into)
}

/// Centres in the data's own type.
pub(crate) fn narrowed<F: Float>(array: &ArrayRef2<f64>) -> Array2<F> {
    array.mapv(F::from_f64)
}
