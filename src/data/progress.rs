//! Watching and cancelling long jobs.

use std::fmt;
use std::ops::ControlFlow;

/// A step that a fit or a search has just taken.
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
}

/// Is told of every step of a job, and can cancel it. Any fitting closure is one.
pub trait Observer: Send + Sync {
    /// [`ControlFlow::Break`] ends the job with [`Error::Cancelled`](crate::Error::Cancelled).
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
