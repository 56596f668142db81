//! K-means clustering that also finds k.

pub mod adapt;
pub mod cluster;
mod data;
mod error;
pub mod estimate;
pub mod ideal;
pub mod init;
mod kernel;
mod lloyd;
pub mod metrics;
#[cfg(feature = "plot")]
pub mod plot;
pub mod summary;
pub mod synth;
pub mod table;

pub use data::{Dataset, Float, MAX_COLUMNS, MAX_ROWS, Observer, Progress, Rng};
pub use error::{Error, Result};
pub use ndarray;

/// The three traits, every method, and the types that they take and return.
pub mod prelude {
    pub use crate::adapt::*;
    pub use crate::cluster::*;
    pub use crate::estimate::*;
    pub use crate::init::*;
    pub use crate::{Dataset, Float};
}
