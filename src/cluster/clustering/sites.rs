//! The points that a model is made of: its centres and its anchors.

use ndarray::{Array2, ArrayRef2};

use crate::data::{Float, Transform, checked_centres, narrowed};
use crate::error::Result;

/// Points of a model, one a row, in both of its coordinate systems.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sites<F> {
    /// In the caller's coordinates.
    pub shown: Array2<F>,
    /// In those that distances are measured in. `F` can hold every value.
    pub working: Array2<f64>,
}

impl<F: Float> Sites<F> {
    /// `working`, rounded to `F`, in the coordinates that `transforms` lead to.
    pub(super) fn new(working: &ArrayRef2<f64>, transforms: &[Transform]) -> Result<Self> {
        let rounded = narrowed::<F>(working);
        Ok(Self {
            working: checked_centres(&rounded, rounded.dim())?,
            shown: (transforms.iter()).rfold(rounded, |sites, map| map.invert(&sites)),
        })
    }

    /// Other working points, rounded to `F`, unless they are then these.
    pub(super) fn unless_equal(&self, points: Array2<f64>) -> Option<Array2<f64>> {
        let limit: f64 = F::max_value().into();
        let rounded = points.mapv_into(|value| F::from_f64(value.clamp(-limit, limit)).into());
        (rounded != self.working).then_some(rounded)
    }
}

/// Points that give their cluster to the rows nearest to them, in place of the centres.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Anchors<F> {
    pub sites: Sites<F>,
    /// The cluster of each. Every cluster has at least one.
    pub owners: Vec<usize>,
}
