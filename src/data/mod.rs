//! Validated input, and the small types that every method shares.

pub(crate) mod axes;
pub(crate) mod columns;
mod dataset;
mod equal_rows;
mod float;
#[cfg(feature = "serde")]
pub(crate) mod format;
mod points;
mod progress;
mod rng;
pub(crate) mod statistics;
mod transform;
mod validate;

pub use dataset::Dataset;
pub(crate) use dataset::bring_into_range;
pub(crate) use equal_rows::{equal_rows, hash_row};
pub use float::Float;
pub(crate) use float::{narrowed, widened};
pub(crate) use points::Points;
pub use progress::{Observer, Progress};
pub(crate) use rng::DEFAULT_SEED;
pub use rng::Rng;
pub(crate) use transform::Transform;
pub use validate::{MAX_COLUMNS, MAX_ROWS};
pub(crate) use validate::{checked_centres, checked_rows, checked_weights};
