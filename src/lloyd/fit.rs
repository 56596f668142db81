//! What a run of the driver is asked for, and what it gives.

use ndarray::{Array2, Axis};

use crate::error::{Result, require};

/// Why the centres stopped moving.
///
/// ```
/// use kfind::{ndarray::array, prelude::*};
///
/// let data = array![[0.0], [2.0], [3.0], [10.0]];
/// let lloyd = Lloyd::new().init(Given::new(array![[0.0], [2.0]]));
/// assert_eq!(lloyd.fit(&data, 2)?.stop_reason(), StopReason::Converged);
/// assert_eq!(lloyd.max_iter(1).fit(&data, 2)?.stop_reason(), StopReason::MaxIterations);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum StopReason {
    /// The labels repeated, so every centre is the mean of its rows.
    Converged,
    /// The last iteration lowered the inertia by less than the tolerance, or only by rounding.
    Tolerance,
    /// The iterations ran out.
    MaxIterations,
    /// The centres were taken as they were handed in.
    Given,
    /// Nothing was iterated: each centre is the mean of a group that the default estimator counted,
    /// outliers aside.
    Grouped,
}

/// When a run ends, besides when its labels repeat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stop {
    pub max_iter: usize,
    /// Stop once moving the centres takes no more than this fraction off the error.
    pub tolerance: f64,
}

impl Stop {
    /// Leaves the centres where they are, unless one has no rows.
    pub(crate) const AT_ONCE: Self = Self::new(0, 0.0);

    pub(crate) const fn new(max_iter: usize, tolerance: f64) -> Self {
        Self {
            max_iter,
            tolerance,
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        let is_valid = (0.0..f64::INFINITY).contains(&self.tolerance);
        require(
            is_valid,
            "tolerance",
            self.tolerance,
            "finite and not negative",
        )
    }
}

/// Centres, none without rows, and the sums over the rows nearest to each.
#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub centres: Array2<f64>,
    /// The total weight of each cluster.
    pub weights: Vec<f64>,
    /// The weighted squared error of each cluster about its centre, good to about eight digits.
    pub errors: Vec<f64>,
    pub iterations: usize,
    pub reason: StopReason,
}

impl Fit {
    pub(crate) fn k(&self) -> usize {
        self.centres.nrows()
    }

    /// The centres, repeated until there are `k` or more. The driver relocates the duplicates.
    pub(crate) fn at_least(&self, k: usize) -> Array2<f64> {
        let clusters = Vec::from_iter((0..self.k()).cycle().take(k.max(self.k())));
        self.centres.select(Axis(0), &clusters)
    }

    pub(crate) fn error(&self) -> f64 {
        self.errors.iter().sum()
    }
}
