//! SIMD kernels and block-parallel execution: every loop whose speed matters.
//!
//! The entry points are not generic. They take [`Rows`], which hides the float type, and centres
//! in `f64`, so they are compiled once, here, and not again in every dependent crate. Inside,
//! each kernel is written once, over the float type and the instruction set; functions that take
//! a SIMD token are `#[inline(always)]` because that is how they inherit its target features.

// Indexed loops over fixed-size arrays are what unrolls into registers.
#![allow(clippy::needless_range_loop)]

pub(crate) mod blocks;
mod centred;
mod cluster_sums;
mod distance;
mod element;
mod labels;
mod moments;
mod nearest;
pub(crate) mod pages;
pub(crate) mod pairwise;
#[cfg(feature = "rayon")]
mod pool;
mod potential;
mod prefetch;
mod rows;
#[cfg(test)]
mod tests;
mod tile;
mod tree;

pub(crate) use centred::Centred;
pub(crate) use cluster_sums::ClusterSums;
pub(crate) use distance::{distances_to_centres, squared_distance};
pub use element::Stored;
pub(crate) use labels::{Move, UNASSIGNED, members, relabel, set_bits};
pub(crate) use moments::{Moments, Scalars};
pub(crate) use nearest::{
    Hit, Neighbour, Neighbours, Packed, QuantisedRows, RowGroup, Search, Sketch,
};
pub(crate) use potential::Potential;
pub(crate) use rows::Rows;
pub(crate) use tree::{Forest, Owners};
