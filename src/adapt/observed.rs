//! Progress and cancelling.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cluster::{Clusterer, Clustering};
use crate::data::{Dataset, Float, Observer, Progress};
use crate::error::{Error, Result};
use crate::estimate::{Estimate, KEstimator};

/// Runs a clusterer or an estimator under an [`Observer`], which hears of every step and can cancel.
///
/// Unless it cancels, the result is bit for bit that of the inner method.
///
/// ```
/// use std::ops::ControlFlow;
/// use std::time::{Duration, Instant};
///
/// use kfind::{ndarray::array, prelude::*};
///
/// let deadline = Instant::now() + Duration::from_secs(60);
/// let in_time = Observed::new(KMeans::new(), |_| {
///     if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
/// });
/// assert_eq!(in_time.fit(&array![[0.0], [2.0], [10.0]], 2)?.inertia(), 2.0);
/// # Ok::<(), kfind::Error>(())
/// ```
#[derive(Clone)]
pub struct Observed<M, O> {
    method: M,
    observer: O,
}

impl<M, O: Observer> Observed<M, O> {
    /// Wraps a clusterer or an estimator, with its options already set.
    pub fn new(method: M, observer: O) -> Self {
        Self { method, observer }
    }

    /// Runs `job` under this observer, after any that `data` already has. Once either has
    /// cancelled, every report fails, and so does the job, even if it never looked.
    fn watch<F: Float, T>(
        &self,
        data: &Dataset<'_, F>,
        job: impl FnOnce(&Dataset<'_, F>) -> Result<T>,
    ) -> Result<T> {
        let (observer, is_cancelled) = (&self.observer, AtomicBool::new(false));
        let joined = |progress: Progress| {
            let goes_on = !is_cancelled.load(Ordering::Relaxed)
                && data.report(progress).is_ok()
                && observer.observe(progress).is_continue();
            if goes_on {
                return ControlFlow::Continue(());
            }
            is_cancelled.store(true, Ordering::Relaxed);
            ControlFlow::Break(())
        };
        let outcome = job(&data.observed_by(&joined));
        if is_cancelled.into_inner() {
            return Err(Error::Cancelled);
        }
        outcome
    }
}

impl<F: Float, M: Clusterer<F>, O: Observer> Clusterer<F> for Observed<M, O> {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        self.watch(data, |data| self.method.cluster(data, k))
    }
}

impl<F: Float, M: KEstimator<F>, O: Observer> KEstimator<F> for Observed<M, O> {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        self.watch(data, |data| self.method.search(data))
    }
}

/// Closures are not `Debug`, so the observer is left out.
impl<M: fmt::Debug, O> fmt::Debug for Observed<M, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observed")
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}
