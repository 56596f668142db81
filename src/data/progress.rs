//! Watching and cancelling long jobs.

use std::fmt;
use std::ops::ControlFlow;

/// A step that a fit or a search has just taken.
///
/// ```
/// use kfind::Progress;
///
/// fn describe(progress: Progress) -> Option<String> {
///     match progress {
///         Progress::Tried { k } => Some(format!("tried k = {k}")),
///         _ => None,
///     }
/// }
/// assert_eq!(describe(Progress::Tried { k: 3 }).unwrap(), "tried k = 3");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    /// An initializer has chosen another start centre.
    Seeding {
        /// How many it has.
        chosen: usize,
        /// How many it needs.
        k: usize,
    },
    /// The centres have moved once. One fit may hold many runs, some on part of the rows.
    Iteration {
        /// The number of centres.
        k: usize,
        /// Counts from 1 in each run.
        iteration: usize,
    },
    /// An estimator has finished with one number of clusters.
    Tried {
        /// That number.
        k: usize,
    },
    /// A long step is still under way. This lets an observer cancel in the middle of it.
    Working,
}

/// Is told of every step of a job, and can cancel it. Any fitting closure is one.
///
/// Attach it with [`Observed`](crate::adapt::Observed). It is called often, and from any thread of
/// the pool, so it should return quickly. Within a long step it hears [`Progress::Working`] many
/// times a second. Only a single pass or sort over the rows goes unreported.
///
/// ```
/// use std::ops::ControlFlow;
/// use std::sync::atomic::{AtomicBool, Ordering};
///
/// use kfind::{Error, Observer, Progress, ndarray::array, prelude::*};
///
/// struct StopButton(AtomicBool);
///
/// impl Observer for StopButton {
///     fn observe(&self, _: Progress) -> ControlFlow<()> {
///         if self.0.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
///     }
/// }
///
/// let stopped = Observed::new(KMeans::new(), StopButton(AtomicBool::new(true)));
/// assert_eq!(stopped.fit(&array![[0.0], [1.0], [9.0]], 2), Err(Error::Cancelled));
/// ```
pub trait Observer: Send + Sync {
    /// [`ControlFlow::Break`] ends the job with [`Error::Cancelled`](crate::Error::Cancelled). It
    /// need be said only once.
    fn observe(&self, progress: Progress) -> ControlFlow<()>;
}

impl<T: Fn(Progress) -> ControlFlow<()> + Send + Sync> Observer for T {
    fn observe(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

impl fmt::Debug for dyn Observer + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer")
    }
}
