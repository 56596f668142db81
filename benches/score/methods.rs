//! The estimators that can be scored.

use clap::ValueEnum;
use kfind::metrics::CalinskiHarabasz;
use kfind::prelude::*;

/// An estimator for files of either precision.
pub trait Estimator: KEstimator<f32> + KEstimator<f64> {}

impl<E: KEstimator<f32> + KEstimator<f64>> Estimator for E {}

#[derive(Clone, Copy, ValueEnum)]
pub enum Method {
    Adaptive,
    Additive,
    Multiplicative,
    Combined,
    Gmeans,
    GmeansPublished,
    SdIterative,
    SdRecursive,
    Gap,
    CalinskiHarabasz,
}

impl Method {
    pub fn build(self, seed: u64) -> Box<dyn Estimator> {
        let penalized = |penalty| Box::new(PenalizedK::new().penalty(penalty).seed(seed));
        match self {
            Self::Adaptive => penalized(Penalty::Adaptive),
            Self::Additive => penalized(Penalty::Additive),
            Self::Multiplicative => penalized(Penalty::Multiplicative),
            Self::Combined => penalized(Penalty::Combined),
            Self::Gap => Box::new(GapStatistic::new().seed(seed)),
            Self::CalinskiHarabasz => Box::new(ByIndex::new(CalinskiHarabasz).seed(seed)),
            Self::Gmeans => Box::new(GMeans::new().seed(seed)),
            Self::GmeansPublished => Box::new(GMeans::as_published().seed(seed)),
            Self::SdIterative => Box::new(SdIterative::new().seed(seed)),
            Self::SdRecursive => Box::new(SdRecursive::new().seed(seed)),
        }
    }
}

/// The default, and the default without each of its mechanisms, with the name of its line.
pub fn ablations(seed: u64) -> Vec<(String, Box<dyn Estimator>)> {
    let without = |mechanism| -> (_, Box<dyn Estimator>) {
        let estimator = PenalizedK::new().seed(seed).without(mechanism);
        (format!("{mechanism:?}"), Box::new(estimator))
    };
    let all = ("all".into(), Method::Adaptive.build(seed));
    [all]
        .into_iter()
        .chain(Mechanism::ALL.map(without))
        .collect()
}
