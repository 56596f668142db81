//! Progress and cancelling.

use std::fmt;
use std::ops::ControlFlow;

use crate::cluster::{Clusterer, Clustering};
use crate::data::{Dataset, Float, Observer, Progress};
use crate::error::Result;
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

    /// This observer, after any that `data` already has.
    fn joining<F: Float>(&self, data: &Dataset<'_, F>) -> impl Observer {
        let observer = &self.observer;
        move |progress: Progress| match data.report(progress) {
            Ok(()) => observer.observe(progress),
            Err(_) => ControlFlow::Break(()),
        }
    }
}

impl<F: Float, M: Clusterer<F>, O: Observer> Clusterer<F> for Observed<M, O> {
    fn cluster(&self, data: &Dataset<'_, F>, k: usize) -> Result<Clustering<F>> {
        self.method
            .cluster(&data.observed_by(&self.joining(data)), k)
    }
}

impl<F: Float, M: KEstimator<F>, O: Observer> KEstimator<F> for Observed<M, O> {
    fn search(&self, data: &Dataset<'_, F>) -> Result<Estimate<F>> {
        self.method.search(&data.observed_by(&self.joining(data)))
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
