//! How to search a summary. Functions travel by name alone, so this travels as an argument.

use std::fmt;
use std::str::FromStr;

use kfind::adapt::{Cosine, Standardized};
use kfind::cluster::{Clusterer, KMeans};
use kfind::estimate::{Estimate, KEstimator, PenalizedK};
use kfind::summary::Summary;

use crate::error::{Error, Result};
use crate::float::{Float, Precision};

/// As text: `standardize, max_k=50`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Options {
    pub standardize: bool,
    pub cosine: bool,
    pub seed: u64,
    pub max_k: Option<usize>,
    pub capacity: Option<usize>,
    /// `None` leaves it to the columns.
    pub precision: Option<Precision>,
}

impl Options {
    pub(crate) fn empty_summary<F: Float>(&self) -> Summary<F> {
        let summary = Summary::new().seed(self.seed);
        match self.capacity {
            Some(capacity) => summary.capacity(capacity),
            None => summary,
        }
    }

    /// Fits `k` centres to `summary`, or finds their number too.
    pub(crate) fn search<F: Float>(
        &self,
        summary: &Summary<F>,
        k: Option<usize>,
    ) -> kfind::Result<Estimate<F>> {
        let found = match k {
            Some(k) => {
                let clustering = summary.fit(&self.clusterer(), k)?;
                Estimate::new(clustering, vec![k], Vec::new(), false)?
            }
            None => summary.estimate(&self.estimator())?,
        };
        // They are those of the summary's rows, which nobody else sees.
        let clustering = found.clustering().clone().without_labels();
        found.with_clustering(clustering)
    }

    fn clusterer<F: Float>(&self) -> Box<dyn Clusterer<F>> {
        let mut method: Box<dyn Clusterer<F>> = Box::new(KMeans::new().seed(self.seed));
        if self.cosine {
            method = Box::new(Cosine::new(method));
        }
        if self.standardize {
            method = Box::new(Standardized::new(method));
        }
        method
    }

    fn estimator<F: Float>(&self) -> Box<dyn KEstimator<F>> {
        let search = PenalizedK::new().seed(self.seed);
        let mut method: Box<dyn KEstimator<F>> = match self.max_k {
            Some(max_k) => Box::new(search.k_range(1..=max_k)),
            None => Box::new(search),
        };
        if self.cosine {
            method = Box::new(Cosine::new(method));
        }
        if self.standardize {
            method = Box::new(Standardized::new(method));
        }
        method
    }

    /// Refuses what would otherwise fail only after a pass over the rows, or be ignored.
    pub(crate) fn check(&self, k: Option<usize>) -> Result<()> {
        match (k, self.max_k) {
            (Some(0), _) | (_, Some(0)) => Err(kfind::Error::ZeroClusters.into()),
            (Some(_), Some(_)) => Err(invalid("max_k", "k is given, so there is no search")),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.standardize.then(|| "standardize".into()),
            self.cosine.then(|| "cosine".into()),
            Some(format!("seed={}", self.seed)),
            self.max_k.map(|max_k| format!("max_k={max_k}")),
            self.capacity.map(|rows| format!("capacity={rows}")),
            self.precision.map(|precision| precision.name().into()),
        ];
        f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }
}

impl FromStr for Options {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut options = Self::default();
        for option in text.split(',').map(str::trim) {
            let (name, value) = option.split_once('=').unzip();
            match (name.unwrap_or(option).trim(), value) {
                ("", None) => {}
                ("standardize", None) => options.standardize = true,
                ("cosine", None) => options.cosine = true,
                ("f32", None) => options.precision = Some(Precision::Single),
                ("f64", None) => options.precision = Some(Precision::Double),
                ("seed", Some(value)) => options.seed = number(option, value)?,
                ("max_k", Some(value)) => options.max_k = Some(number(option, value)?),
                ("capacity", Some(value)) => options.capacity = Some(number(option, value)?),
                _ => {
                    let known = "standardize, cosine, f32, f64, seed=N, max_k=N and capacity=N";
                    return Err(invalid(option, format!("the options are {known}")));
                }
            }
        }
        Ok(options)
    }
}

fn number<T: FromStr>(option: &str, value: &str) -> Result<T> {
    let parsed = value.trim().parse();
    parsed.map_err(|_| invalid(option, "it takes a whole number that is not negative"))
}

pub(crate) fn invalid(option: &str, reason: impl Into<String>) -> Error {
    Error::InvalidOption {
        option: option.into(),
        reason: reason.into(),
    }
}
