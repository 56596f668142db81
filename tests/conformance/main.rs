//! The contracts that every plug-in keeps, run over every type and its pairings.
//!
//! A new plug-in joins the suite by a line in `catalogue.rs`.

mod catalogue;
mod clusterers;
mod contracts;
mod estimators;
#[path = "../support/grid.rs"]
mod grid;
mod initializers;
mod invariance;
mod limits;
mod refusals;
#[path = "../support/mod.rs"]
mod support;
mod weights;
