//! The contracts that every plug-in keeps, run over every type and its pairings.
//!
//! A new plug-in joins the suite by a line in `catalogue.rs`.

mod catalogue;
mod clusterers;
mod contracts;
mod estimators;
mod initializers;
mod invariance;
mod limits;
mod refusals;
mod weights;
