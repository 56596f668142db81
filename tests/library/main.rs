//! The library through its public API. This is one program, so that the generic code of every
//! method is compiled once.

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
mod support;
mod synth;
mod validity;
