//! *Drafts*: approximate iterations for many centres, at a fraction of the cost of exact ones.
//!
//! A row's nearest centre is nearly always close to the one that it had. So the rows of each
//! cluster are compared only with the centres around it, and only as bytes. A few rows are also
//! compared with all centres, which shows when that is not enough. Drafts only move centres: the
//! labels of a result always come from an exact search.

mod members;
mod pass;

use ndarray::Array2;

use super::fit::Stop;
use super::momentum::with_momentum;
use crate::data::Points;
use crate::error::Result;
use crate::kernel::Sketch;
use members::Members;
use pass::Pass;

/// With fewer rows a cluster, tiles would be mostly padding.
const MIN_CLUSTER_SIZE: usize = 16;

/// Drafts cannot tell a smaller gain from their own noise.
const FINEST_TOLERANCE: f64 = 1e-5;

/// A mean of n rows is uncertain by 1/n of their error. A gain below this share of that is not
/// worth another draft.
const MIN_GAIN_SHARE: f64 = 0.004;

/// The centres after the drafts.
pub(crate) struct Drafted {
    pub centres: Array2<f64>,
    pub iterations: usize,
    /// Whether they came so near the tolerance that plain iterations will soon reach it.
    pub is_near_tolerance: bool,
}

/// Iterates from `start` for as long as drafts work, which may be not at all. `earlier` may give
/// labels for as many clusters, and their means.
pub(crate) fn draft<'a>(
    points: &Points<'_>,
    start: Array2<f64>,
    stop: Stop,
    earlier: impl FnOnce(&Array2<f64>) -> Option<(&'a [u32], Array2<f64>)>,
) -> Result<Drafted> {
    let k = start.nrows();
    let suits = Sketch::suits(points.rows(), k) && points.len() / k >= MIN_CLUSTER_SIZE;
    let Some(bytes) = suits.then(|| points.quantised(k, usize::MAX)).flatten() else {
        return Ok(Drafted {
            centres: start,
            iterations: 0,
            is_near_tolerance: false,
        });
    };
    let mut last = earlier(&start).map(|(labels, means)| (Members::new(labels, k), means));
    let mut has_failed = false;
    let floor = FINEST_TOLERANCE.max(MIN_GAIN_SHARE * k as f64 / points.len() as f64);
    let rough = Stop::new(stop.max_iter, stop.tolerance.max(floor));
    let (centres, iterations) = with_momentum(points, start, rough, |centres| {
        let members = match Pass::new(points, bytes, centres) {
            Some(pass) => pass.assign(last.take())?,
            None => None,
        };
        has_failed = members.is_none();
        Ok(members.map(|members| {
            let step = members.step(points, bytes, centres);
            last = Some((members, step.means.clone()));
            step
        }))
    })?;
    let is_near_tolerance = !has_failed && stop.tolerance >= FINEST_TOLERANCE;
    Ok(Drafted {
        centres,
        iterations,
        is_near_tolerance,
    })
}
