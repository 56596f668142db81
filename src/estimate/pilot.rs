//! A pilot estimate of k, made without the caller's range.
//!
//! A score can peak inside a range that ends long before the clusters do, and a sample can be too
//! thin to show them. Nothing in the search itself then says that it was cut short.

use std::ops::{ControlFlow, RangeInclusive};

use super::splitting::DEFAULT_LAST_K;
use super::{Estimate, KEstimator, PenalizedK};
use crate::data::{Dataset, Float, Progress};
use crate::error::Result;

/// What the default estimator finds on a range that reaches well past another's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pilot {
    pub k: usize,
    /// Whether even that range was too short.
    has_more: bool,
}

impl Pilot {
    pub(super) fn new<F: Float>(
        data: &Dataset<'_, F>,
        range: &RangeInclusive<usize>,
        seed: u64,
    ) -> Result<Self> {
        // Its steps are at other k than the caller asked about.
        let relay = |_| match data.report(Progress::Working) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        };
        let last = range.end().saturating_mul(2).max(DEFAULT_LAST_K);
        let estimator = PenalizedK::new().k_range(..=last).seed(seed);
        let found = estimator.search(&data.observed_by(&relay))?;
        Ok(Self {
            k: found.k(),
            has_more: found.hit_limit(),
        })
    }

    /// A sentence for the report, if the count lies outside `range`.
    pub(super) fn range_warning(self, range: &RangeInclusive<usize>) -> Option<String> {
        let or_more = if self.has_more { " or more" } else { "" };
        (self.has_more || !range.contains(&self.k)).then(|| {
            format!(
                "PenalizedK finds k = {}{or_more}, which is outside the range.",
                self.k
            )
        })
    }
}

/// `estimate`, with [`hit_limit`](Estimate::hit_limit) also set if [`PenalizedK`] finds a k outside
/// `range`. A score can peak inside a range that ends long before the clusters do.
///
/// # Errors
/// If the job is cancelled, or memory runs out.
pub fn check_range<F: Float>(
    estimate: Estimate<F>,
    data: &Dataset<'_, F>,
    range: &RangeInclusive<usize>,
    seed: u64,
) -> Result<Estimate<F>> {
    if estimate.hit_limit() {
        return Ok(estimate);
    }
    Ok(match Pilot::new(data, range, seed)?.range_warning(range) {
        Some(remark) => estimate.with_limit_hit(remark),
        None => estimate,
    })
}
