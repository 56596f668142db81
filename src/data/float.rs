//! The float types that data can have.

use std::iter::Sum;

use ndarray::{Array2, ArrayRef2, NdFloat};
use num_traits::FromPrimitive;

use crate::kernel::Stored;

/// `f32` or `f64`. The trait is sealed, and has the bounds that ndarray's own methods ask for.
///
/// ```
/// use kfind::{ndarray::{ArrayRef2, Axis, array}, prelude::*};
///
/// fn cluster_centred<F: Float>(data: &ArrayRef2<F>) -> kfind::Result<Clustering<F>> {
///     let mean = data.mean_axis(Axis(0)).expect("there are rows");
///     KMeans::new().fit(&(data.to_owned() - mean), 2)
/// }
/// assert_eq!(cluster_centred(&array![[0.0_f32], [2.0]])?.centroids(), array![[-1.0], [1.0]]);
/// # Ok::<(), kfind::Error>(())
/// ```
pub trait Float: NdFloat + FromPrimitive + Sum + Default + Into<f64> + Stored {
    /// The nearest value of this type. `Into<f64>` goes the other way.
    fn nearest(value: f64) -> Self;
}

impl Float for f32 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// A row-major `f64` copy, the form that centres have inside the crate.
pub(crate) fn widened<F: Float>(array: &ArrayRef2<F>) -> Array2<f64> {
    array.as_standard_layout().mapv(F::into)
}

/// Centres in the data's own type.
pub(crate) fn narrowed<F: Float>(array: &ArrayRef2<f64>) -> Array2<F> {
    array.mapv(F::nearest)
}
