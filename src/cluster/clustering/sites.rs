//! The points that a model is made of: its centres and its anchors.

use std::fmt;
use std::sync::OnceLock;

use ndarray::{Array2, ArrayRef2, Axis};

use crate::data::{Float, Transform, checked_centres, narrowed};
use crate::error::Result;
use crate::kernel::{Neighbours, Packed, Rows};
use crate::lloyd::flat;

/// Points of a model, one a row, in both of its coordinate systems.
#[derive(Clone)]
pub(super) struct Sites<F> {
    /// In the caller's coordinates.
    pub original: Array2<F>,
    /// In those that distances are measured in. `F` can hold every value.
    pub working: Array2<f64>,
    /// Made from `working` on first use.
    packed: OnceLock<Packed>,
}

impl<F: Float> Sites<F> {
    /// `working`, rounded to `F`, in the coordinates that `transforms` lead to.
    pub(super) fn new(working: &ArrayRef2<f64>, transforms: &[Transform]) -> Result<Self> {
        let rounded = narrowed::<F>(working);
        let working = checked_centres(&rounded, rounded.dim())?;
        let original = (transforms.iter()).rfold(rounded, |sites, map| map.invert(&sites));
        Ok(Self::from_parts(original, working))
    }

    pub(super) fn from_parts(original: Array2<F>, working: Array2<f64>) -> Self {
        Self {
            original,
            working,
            packed: OnceLock::new(),
        }
    }

    /// The given ones of these points, in the given order.
    pub(super) fn select(&self, order: &[usize]) -> Self {
        Self::from_parts(
            self.original.select(Axis(0), order),
            self.working.select(Axis(0), order),
        )
    }

    /// These points as anchors, ready to give the `count` nearest of their `owners` for `rows`.
    pub(super) fn neighbours<'a>(
        &'a self,
        rows: &'a Rows<'a>,
        owners: &'a [usize],
        count: usize,
    ) -> Neighbours<'a> {
        let anchors = flat(&self.working);
        let pack = || Packed::new(&Rows::new(anchors, rows.dim()));
        let packed = Packed::suits(rows, owners.len()).then(|| self.packed.get_or_init(pack));
        Neighbours::new(rows, packed, anchors, owners, count)
    }

    /// Other working points, rounded to `F`, unless they are then these.
    pub(super) fn unless_equal(&self, points: Array2<f64>) -> Option<Array2<f64>> {
        let limit: f64 = F::max_value().into();
        let rounded = points.mapv_into(|value| F::nearest(value.clamp(-limit, limit)).into());
        (rounded != self.working).then_some(rounded)
    }
}

impl<F: PartialEq> PartialEq for Sites<F> {
    fn eq(&self, other: &Self) -> bool {
        self.original == other.original && self.working == other.working
    }
}

impl<F: fmt::Debug> fmt::Debug for Sites<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sites")
            .field("shown", &self.original)
            .field("working", &self.working)
            .finish_non_exhaustive()
    }
}

/// Points that give their cluster to the rows nearest to them, in place of the centres.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Anchors<F> {
    pub sites: Sites<F>,
    /// The cluster of each. Every cluster has at least one.
    pub owners: Vec<usize>,
}
