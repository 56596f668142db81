//! Saving and loading a [`Summary`].

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::cells::Cells;
use super::sample::{MAX_WEIGHT, Sample};
use super::sampler::Sampler;
use super::{Summary, check_capacity};
use crate::data::format::{self, FloatName, Inspector, Since, Version};
use crate::data::{Float, MAX_COLUMNS, Transform};
use crate::error::Result;

const STORED: Inspector = Inspector("stored summary");

/// The whole state, so that a loaded summary goes on from where the saved one stopped.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Summary", deny_unknown_fields)]
#[serde(bound(serialize = "F: Serialize", deserialize = "F: Deserialize<'de>"))]
struct Stored<'a, F: Float> {
    version: Version<2>,
    float: FloatName<F>,
    capacity: usize,
    /// In halves, because many readers of JSON round a number of 64 bits.
    draw: [u32; 2],
    rows_seen: u64,
    total_weight: f64,
    is_exact: bool,
    columns: usize,
    sieve: Option<StoredSampler>,
    weights: Cow<'a, [f64]>,
    /// Row-major.
    #[serde(with = "exact")]
    rows: Cow<'a, [F]>,
    /// The sampler's views after the first.
    #[serde(default)]
    other_views: Since<2, Cow<'a, [Cells]>>,
}

const FIELDS_IN_FORMAT_1: usize = 11;

/// A sampler's first view, and its threshold, which the format calls `mesh`.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Sieve", deny_unknown_fields)]
struct StoredSampler {
    rescale: Option<Transform>,
    centres: Vec<f64>,
    importances: Vec<f64>,
    reach: f64,
    mesh: f64,
}

impl StoredSampler {
    fn new(sampler: &Sampler) -> Self {
        let mut first = sampler.views[0].clone();
        Self {
            rescale: first.transforms.pop(),
            centres: first.centres,
            importances: first.importances,
            reach: first.reach,
            mesh: sampler.threshold,
        }
    }

    fn load(self, other_views: &[Cells], dim: usize) -> Option<Sampler> {
        let threshold = self.mesh;
        let is_rescale = self.rescale.as_ref().is_none_or(Transform::keeps_units);
        let first = Cells {
            transforms: Vec::from_iter(self.rescale),
            centres: self.centres,
            importances: self.importances,
            reach: self.reach,
        };
        let views = [&[first], other_views].concat();
        let is_valid = is_rescale
            && views.iter().all(|cells| cells.is_valid(dim))
            && threshold.is_finite()
            && threshold > 0.0;
        is_valid.then_some(Sampler { views, threshold })
    }
}

/// Text formats get `f64` values as strings. Many readers of JSON, serde_json's default among them,
/// misread the last digit of a number, and a row would then no longer equal its later copies.
mod exact {
    use super::*;

    fn is_text<F>(is_human_readable: bool) -> bool {
        is_human_readable && size_of::<F>() == size_of::<f64>()
    }

    pub(super) fn serialize<F: Float + Serialize, S: Serializer>(
        values: &[F],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        if !is_text::<F>(serializer.is_human_readable()) {
            return values.serialize(serializer);
        }
        serializer.collect_seq(
            values
                .iter()
                .map(|&value| format!("{:?}", Into::<f64>::into(value))),
        )
    }

    pub(super) fn deserialize<'de, 'a, F: Float + Deserialize<'de>, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Cow<'a, [F]>, D::Error> {
        /// Format 1 has plain numbers.
        #[derive(Deserialize)]
        #[serde(transparent)]
        struct NumberOrText(#[serde(with = "format::unbounded")] f64);

        if !is_text::<F>(deserializer.is_human_readable()) {
            return Vec::deserialize(deserializer).map(Cow::Owned);
        }
        let values = Vec::<NumberOrText>::deserialize(deserializer)?;
        Ok(values
            .into_iter()
            .map(|value| F::nearest(value.0))
            .collect())
    }
}

impl<F: Float + Serialize> Serialize for Summary<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let other_views = self
            .sampler
            .as_ref()
            .map_or(&[][..], |sampler| &sampler.views[1..]);
        let stored = Stored {
            version: Version::CURRENT,
            float: FloatName(PhantomData),
            capacity: self.capacity,
            draw: [(self.draw >> 32) as u32, self.draw as u32],
            rows_seen: self.rows_seen,
            total_weight: self.total_weight,
            is_exact: self.is_exact,
            columns: self.sample.dim,
            sieve: self.sampler.as_ref().map(StoredSampler::new),
            weights: (&self.sample.weights).into(),
            rows: (&self.sample.values).into(),
            other_views: Since::new(other_views.into()),
        };
        stored.serialize(serializer)
    }
}

impl<'de, F: Float + Deserialize<'de>> Deserialize<'de> for Summary<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored: Stored<'_, F> = format::read(deserializer, &[FIELDS_IN_FORMAT_1])?;
        stored.load().map_err(de::Error::custom)
    }
}

impl<F: Float> Stored<'_, F> {
    fn load(self) -> Result<Summary<F>> {
        let (len, dim) = (self.weights.len(), self.columns);
        check_capacity(self.capacity)?;
        STORED.check(
            dim <= MAX_COLUMNS && (dim == 0) == (len == 0),
            "its number of columns is out of range",
        )?;
        STORED.check(
            len.checked_mul(dim) == Some(self.rows.len()),
            "its rows are not one a weight, each with every column",
        )?;
        STORED.check(
            self.rows.iter().all(|value| value.is_finite()),
            "a value is not finite",
        )?;
        let is_weight = |weight: &f64| *weight > 0.0 && *weight <= MAX_WEIGHT;
        STORED.check(
            self.weights.iter().all(is_weight),
            "a weight is out of range",
        )?;
        let totals_fit = match len {
            0 => self.rows_seen == 0 && self.total_weight == 0.0 && self.is_exact,
            _ => self.rows_seen >= len as u64 && is_weight(&self.total_weight),
        };
        STORED.check(totals_fit, "its totals do not fit its rows")?;
        let other_views = self.other_views.at(self.version)?.unwrap_or_default();
        let has_sampler = self.sieve.is_some() || !other_views.is_empty();
        let sampler = self.sieve.and_then(|stored| stored.load(&other_views, dim));
        STORED.check(
            !has_sampler || (sampler.is_some() && !self.is_exact),
            "its sieve does not fit its rows, or is out of range",
        )?;
        Ok(Summary {
            capacity: self.capacity,
            draw: u64::from(self.draw[0]) << 32 | u64::from(self.draw[1]),
            rows_seen: self.rows_seen,
            total_weight: self.total_weight,
            is_exact: self.is_exact,
            sample: Sample {
                dim,
                values: self.rows.into_owned(),
                weights: self.weights.into_owned(),
            },
            sampler,
        })
    }
}
