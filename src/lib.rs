//! K-means clustering that also finds k.
//!
//! ```
//! use kfind::{prelude::*, synth::Blobs};
//!
//! let data = Blobs::gaussians(7, 3).generate()?.points; // One row a point; f32 or f64.
//!
//! let found = PenalizedK::new().estimate(&data)?;
//! assert_eq!(found.k(), 7);
//! assert_eq!(found.clustering().labels().len(), data.nrows());
//!
//! let model = KMeans::new().fit(&data, 7)?; // If you know k.
//! assert_eq!(model.predict(&data)?, model.labels());
//! # Ok::<(), kfind::Error>(())
//! ```
//!
//! # Where to look
//!
//! | To | Use | Other methods |
//! |---|---|---|
//! | find k | [`PenalizedK`](estimate::PenalizedK) | [`estimate`] |
//! | cluster with a given k | [`KMeans`](cluster::KMeans) | [`cluster`] |
//! | choose start centres | [`KMeansPlusPlus`](init::KMeansPlusPlus) | [`init`] |
//! | standardise columns, use cosines, or show progress | [`adapt`] | |
//! | bring in slices or nested vectors | [`table`] | |
//! | cluster more rows than fit in memory | [`summary`] | |
//! | score a clustering | [`metrics`] | |
//! | write an estimator of your own | [`plugin`] | |
//!
//! Three open traits let every method plug into the others, yours included:
//! [`Initializer`](init::Initializer), [`Clusterer`](cluster::Clusterer) and
//! [`KEstimator`](estimate::KEstimator).
//!
//! # What every method promises
//!
//! - **Reproducible.** One version, input and seed give the same bits on one machine, with any
//!   number of threads. The default seed is fixed. On another CPU or target, distances can differ in
//!   their last digits, and so now and then can a result.
//! - **Consistent.** The labels are what `predict` gives, unless a clusterer such as
//!   [`Balanced`](cluster::Balanced) chooses its own. The inertia covers every row, and no cluster
//!   is empty.
//! - **Free of units.** Shifting the data, or scaling all columns alike, changes neither k nor the
//!   labels, up to rounding. The few exceptions say so.
//! - **No panics.** Setters never fail. Options and data are checked once, on entry, and an
//!   [`Error`] names the cause. The limits are [`MAX_ROWS`] and [`MAX_COLUMNS`].
//!
//! # Features
//!
//! - `rayon` (default): large jobs run on the caller's rayon pool.
//! - `serde`: saving and loading of results and summaries.
//! - `plot`: SVG pictures of results.
//! - `cli`: the `kfind` command. It adds nothing to the library.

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
pub mod plugin;
pub mod summary;
pub mod synth;
pub mod table;

pub use data::{Dataset, Float, MAX_COLUMNS, MAX_ROWS, Observer, Progress, Rng};
pub use error::{Cause, Error, Result};
pub use ndarray;

/// The three traits, every method, and their results. [`Rng`] and [`Result`] are left out,
/// because other preludes have those names too.
pub mod prelude {
    pub use crate::adapt::*;
    pub use crate::cluster::*;
    pub use crate::estimate::*;
    pub use crate::init::*;
    pub use crate::summary::Summary;
    pub use crate::{Dataset, Float};
}

/// Runs the code in the README and the manual as tests.
#[cfg(all(doctest, feature = "plot", feature = "serde"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/architecture.md")]
    struct Architecture;
    #[doc = include_str!("../docs/methods.md")]
    struct Methods;
    #[doc = include_str!("../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../docs/finding-k.md")]
    struct FindingK;
    #[doc = include_str!("../docs/streaming.md")]
    struct Streaming;
}
