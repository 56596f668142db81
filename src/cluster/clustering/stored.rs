//! Saving and loading a [`Clustering`].

use std::borrow::Cow;
use std::marker::PhantomData;

use ndarray::Array2;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Clustering;
use crate::data::format::{FloatName, Inspector, Version};
use crate::data::{Float, MAX_COLUMNS, Transform, checked_centres, narrowed};
use crate::error::Result;
use crate::lloyd::{StopReason, flat};

const STORED: Inspector = Inspector("stored clustering");

/// Far more than any stack of wrappers makes. It keeps the sum of their exponents in range.
const MAX_TRANSFORMS: usize = 1000;

/// The stored form. The centroids follow from the rest, so that the two cannot disagree.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Clustering", bound = "", deny_unknown_fields)]
struct Stored<'a, F> {
    version: Version,
    float: FloatName<F>,
    columns: usize,
    transforms: Cow<'a, [Transform]>,
    /// Row-major, in the coordinates that the transforms lead to.
    centres: Cow<'a, [f64]>,
    cluster_weights: Cow<'a, [f64]>,
    cluster_inertias: Cow<'a, [f64]>,
    iterations: usize,
    stop_reason: StopReason,
    labels: Cow<'a, [usize]>,
}

impl<F: Float> Serialize for Clustering<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Stored {
            version: Version,
            float: FloatName::<F>(PhantomData),
            columns: self.centroids.ncols(),
            transforms: (&self.transforms).into(),
            centres: flat(&self.working_centres).into(),
            cluster_weights: (&self.cluster_weights).into(),
            cluster_inertias: (&self.cluster_inertias).into(),
            iterations: self.iterations,
            stop_reason: self.stop_reason,
            labels: (&self.labels).into(),
        };
        stored.serialize(serializer)
    }
}

impl<'de, F: Float> Deserialize<'de> for Clustering<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        stored.load().map_err(de::Error::custom)
    }
}

impl<F: Float> Stored<'_, F> {
    fn load(self) -> Result<Clustering<F>> {
        let (k, dim) = (self.cluster_inertias.len(), self.columns);
        STORED.check(k > 0, "it has no clusters")?;
        STORED.check(
            (1..=MAX_COLUMNS).contains(&dim),
            "its number of columns is out of range",
        )?;
        STORED.check(
            self.transforms.len() <= MAX_TRANSFORMS
                && self
                    .transforms
                    .iter()
                    .all(|transform| transform.is_valid(dim)),
            "a transform does not fit its columns, or is out of range",
        )?;
        let is_amount = |value: f64| (0.0..f64::INFINITY).contains(&value);
        STORED.check(
            self.cluster_weights.len() == k && self.cluster_weights.iter().copied().all(is_amount),
            "its weights are not one a cluster, finite and not negative",
        )?;
        STORED.check(
            self.cluster_inertias.iter().copied().all(is_amount)
                && is_amount(self.cluster_inertias.iter().sum()),
            "an inertia is negative or not finite",
        )?;
        STORED.check(
            self.labels.iter().all(|&label| label < k),
            "a label names no cluster",
        )?;

        let centres =
            Array2::from_shape_vec((k, dim), self.centres.into_owned()).map_err(|_| {
                STORED.fault("its centres are not one a cluster, each with every column")
            })?;
        let centres = narrowed::<F>(&centres);
        let transforms = self.transforms.into_owned();
        let clustering = Clustering {
            working_centres: checked_centres(&centres, (k, dim))?,
            centroids: transforms
                .iter()
                .rfold(centres, |centres, transform| transform.invert(&centres)),
            transforms,
            labels: self.labels.into_owned(),
            cluster_weights: self.cluster_weights.into_owned(),
            cluster_inertias: self.cluster_inertias.into_owned(),
            iterations: self.iterations,
            stop_reason: self.stop_reason,
        };
        clustering.without_empty_clusters()
    }
}
