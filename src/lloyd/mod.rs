//! Lloyd's algorithm: from given centres to converged ones. It knows no plug-in.
//!
//! The [`Solver`] is the one driver. It owns stopping, empty clusters and final labels, and an
//! engine supplies only the assignment step. Centres are row-major `f64` arrays whose values the
//! data's own type can hold.

mod bounds;
mod draft;
mod engine;
mod fit;
mod learner;
mod means;
mod merge;
mod momentum;
mod relocate;
mod sample;
mod solver;
mod split;
mod totals;

pub(crate) use draft::draft;
pub use fit::StopReason;
pub(crate) use fit::{Fit, Stop};
pub(crate) use learner::Learner;
pub(crate) use merge::{Merge, cheapest_merges, ward_cost};
pub(crate) use solver::{Solver, total_scatter};
pub(crate) use split::Split;

use ndarray::ArrayRef2;

/// The values of row-major centres.
pub(crate) fn flat(centres: &ArrayRef2<f64>) -> &[f64] {
    centres.as_slice().expect("centres are kept row-major")
}

/// One of row-major centres.
pub(crate) fn centre(centres: &ArrayRef2<f64>, cluster: usize) -> &[f64] {
    &flat(centres)[cluster * centres.ncols()..][..centres.ncols()]
}
