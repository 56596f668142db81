//! Counts and means over outcomes.

use std::collections::BTreeMap;

use crate::outcome::Outcome;

/// Some outcomes, at least one.
pub struct Tally<'a>(Vec<&'a Outcome<'a>>);

impl<'a> Tally<'a> {
    pub fn of(outcomes: &'a [Outcome<'a>]) -> Self {
        Self(outcomes.iter().collect())
    }

    pub fn split_by<K: Ord>(&self, key: impl Fn(&'a Outcome<'a>) -> K) -> BTreeMap<K, Self> {
        let mut parts = BTreeMap::new();
        for &outcome in &self.0 {
            let part = parts.entry(key(outcome)).or_insert(Self(Vec::new()));
            part.0.push(outcome);
        }
        parts
    }

    pub fn families(&self) -> BTreeMap<&'a str, Self> {
        self.split_by(|outcome| outcome.case.family.as_str())
    }

    pub fn cases(&self) -> usize {
        self.0.len()
    }

    pub fn right(&self) -> usize {
        self.0.iter().filter(|outcome| outcome.is_right()).count()
    }

    pub fn rate(&self) -> f64 {
        self.right() as f64 / self.cases() as f64
    }

    pub fn seconds(&self) -> f64 {
        self.0.iter().map(|outcome| outcome.seconds).sum()
    }

    pub fn rand(&self) -> f64 {
        self.mean(|outcome| outcome.rand)
    }

    /// The share with k within a factor 1.5, for real data, whose exact k is a matter of opinion.
    pub fn near(&self) -> Option<f64> {
        let share = || self.mean(|outcome| f64::from(outcome.is_near()));
        self.is_pooled().then(share)
    }

    pub fn stability(&self) -> Option<f64> {
        let is_measured = self.0.iter().all(|outcome| outcome.stability.is_some());
        is_measured.then(|| self.mean(|outcome| outcome.stability.unwrap_or_default()))
    }

    /// The mean in which every case counts alike.
    pub fn mean_by_case(&self, value: fn(&Outcome) -> f64) -> f64 {
        average(self.0.iter().map(|outcome| value(outcome)))
    }

    /// For pools, the mean by pool and then by family, so that no large source decides it.
    fn mean(&self, value: fn(&Outcome) -> f64) -> f64 {
        if !self.is_pooled() {
            return self.mean_by_case(value);
        }
        average(self.families().values().map(|family| {
            let pools = family.split_by(|outcome| &outcome.case.pool);
            average(pools.values().map(|pool| pool.mean_by_case(value)))
        }))
    }

    fn is_pooled(&self) -> bool {
        self.0.iter().all(|outcome| outcome.case.pool.is_some())
    }
}

fn average(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}
