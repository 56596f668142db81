//! Saving and loading a [`Summary`].

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::sample::{MAX_WEIGHT, Sample};
use super::sieve::Sieve;
use super::{Summary, check_capacity};
use crate::data::format::{FloatName, Inspector, Version};
use crate::data::{Float, MAX_COLUMNS};
use crate::error::Result;

const STORED: Inspector = Inspector("stored summary");

/// The whole state, so that a loaded summary goes on exactly as the saved one would have.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Summary", deny_unknown_fields)]
struct Stored<'a, F: Clone> {
    version: Version<1>,
    float: FloatName<F>,
    capacity: usize,
    /// In halves, because many readers of JSON round a number of 64 bits.
    draw: [u32; 2],
    rows_seen: u64,
    total_weight: f64,
    is_exact: bool,
    columns: usize,
    sieve: Option<Cow<'a, Sieve>>,
    weights: Cow<'a, [f64]>,
    /// Row-major.
    rows: Cow<'a, [F]>,
}

impl<F: Float + Serialize> Serialize for Summary<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Stored {
            version: Version::CURRENT,
            float: FloatName(PhantomData),
            capacity: self.capacity,
            draw: [(self.draw >> 32) as u32, self.draw as u32],
            rows_seen: self.rows_seen,
            total_weight: self.total_weight,
            is_exact: self.is_exact,
            columns: self.sample.dim,
            sieve: self.sieve.as_ref().map(Cow::Borrowed),
            weights: (&self.sample.weights).into(),
            rows: (&self.sample.values).into(),
        };
        stored.serialize(serializer)
    }
}

impl<'de, F: Float + Deserialize<'de>> Deserialize<'de> for Summary<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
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
        STORED.check(
            (self.sieve.as_ref()).is_none_or(|sieve| !self.is_exact && sieve.is_valid(dim)),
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
            sieve: self.sieve.map(Cow::into_owned),
        })
    }
}
