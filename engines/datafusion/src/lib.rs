//! K-means that finds k by itself, on DataFusion, and across machines on Ballista.
//!
//! A [`Job`] takes a `DataFrame` of any size to a [`kfind`] estimate:
//!
//! ```
//! use datafusion::prelude::*;
//! use kfind_datafusion::{Job, model};
//!
//! # #[tokio::main] async fn main() -> kfind_datafusion::Result<()> {
//! let frame = dataframe!("x" => [0.0, 2.0, 10.0], "y" => [1.0, 1.0, 5.0])?;
//!
//! let job = Job::new(["x", "y"]).k(2); // Without `k`, it finds one.
//! let found = job.run::<f64>(frame.clone()).await?;
//! assert_eq!(found.clustering().inertia(), 2.0);
//!
//! let labelled = frame.with_column("cluster", job.label(model::literal(&found)?))?;
//! assert_eq!(labelled.count().await?, 3);
//! # Ok(()) }
//! ```
//!
//! [`register`] adds the same steps to SQL, where `GROUP BY` gives a model for each group.
//!
//! # Features
//!
//! - `ballista` (default): the module `remote`, and the command `kfind-engine`.

mod error;
mod float;
mod functions;
mod job;
pub mod model;
mod options;
#[cfg(feature = "ballista")]
pub mod remote;
mod rows;

pub use error::{Error, Result};
pub use float::{Float, Precision};
pub use functions::register;
pub use job::{Job, repeatable};
pub use kfind;

/// Runs the code in the manual as tests.
#[cfg(all(doctest, feature = "ballista"))]
#[doc = include_str!("../../../docs/engines.md")]
struct Manual;
