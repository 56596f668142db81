//! The library through its public API. This is one program, so that the generic code of every
//! method is compiled once.

#[macro_use]
mod support;

mod balanced;
mod conformance;
mod exact_1d;
mod familiar;
mod genetic;
mod gmeans;
mod hard;
mod hostile;
mod ideal;
mod initializers;
mod kmeans;
mod lloyd;
mod many_clusters;
mod models;
mod penalized;
mod penalized_contracts;
mod penalized_published;
#[cfg(feature = "plot")]
mod plot;
mod plug_ins;
mod questions;
mod reported;
mod sd;
mod summary;

mod synth;
mod validity;

// Compiled here too, to prove that a built-in estimator needs nothing but the public API.
#[path = "../../src/estimate/by_index.rs"]
mod by_index;

use kfind::{Dataset, Float, Progress, Result, estimate, metrics, plugin};
