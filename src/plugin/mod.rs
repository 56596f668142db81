//! The parts that the built-in estimators are made of, for plug-ins of your own.
//!
//! They work in the units of a [`Dataset`](crate::Dataset) and share its search indexes, as do
//! [`Dataset::nearest`](crate::Dataset::nearest) and [`Clustering::new`](crate::cluster::Clustering::new).
//! [`ByIndex`](crate::estimate::ByIndex) is written with nothing but the public API.
//!
//! ```
//! use kfind::{plugin, prelude::*, synth::Blobs};
//!
//! /// The k at which the inertia has fallen by the greatest factor.
//! struct Elbow;
//!
//! impl<F: Float> KEstimator<F> for Elbow {
//!     fn search(&self, data: &Dataset<F>) -> kfind::Result<Estimate<F>> {
//!         let range = plugin::KRange::new(..).resolve(data, 20)?;
//!         let solutions = plugin::sweep(data, range.clone(), 0)?;
//!         let mut curve = Vec::new();
//!         for (coarser, finer) in solutions.iter().zip(&solutions[1..]) {
//!             let fall = coarser.inertia() / finer.inertia();
//!             curve.push(CurvePoint::new(finer.k(), finer.inertia(), fall));
//!         }
//!         let k = plugin::peaks(&curve, |point| point.score).first().map_or(1, |&k| k);
//!         let clustering = solutions[k - 1].to_clustering(data)?;
//!         let estimate = Estimate::new(clustering, vec![k], curve, Limit::NotHit)?;
//!         plugin::check_range(estimate, data, &range, 0)
//!     }
//! }
//!
//! assert_eq!(Elbow.estimate(&Blobs::gaussians(6, 3).generate()?.points)?.k(), 6);
//! # Ok::<(), kfind::Error>(())
//! ```

mod scoring;
mod solution;

pub use crate::estimate::pilot::check_range;
pub use crate::estimate::range::KRange;
pub use scoring::{frequencies, is_at_limit, peaks};
pub use solution::{Refiner, Solution, sweep};
