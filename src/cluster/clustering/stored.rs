//! Saving and loading a [`Clustering`].

use std::borrow::Cow;
use std::marker::PhantomData;

use ndarray::Array2;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Clustering;
use super::assemble::sizes;
use super::sites::{Anchors, Sites};
use crate::data::format::{self, FloatName, Inspector, Since, Version};
use crate::data::{Float, MAX_COLUMNS, Transform};
use crate::error::Result;
use crate::lloyd::{StopReason, flat};

const STORED: Inspector = Inspector("stored clustering");

/// Far more than any stack of wrappers makes. It keeps the sum of their exponents in range.
const MAX_TRANSFORMS: usize = 1000;

/// The stored form. The centroids follow from the rest, so that the two cannot disagree.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Clustering", bound = "", deny_unknown_fields)]
struct Stored<'a, F> {
    version: Version<2>,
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
    #[serde(default)]
    has_own_labels: Since<2, bool>,
    #[serde(default)]
    anchors: Since<2, Option<StoredAnchors<'a>>>,
}

const FIELDS_IN_FORMAT_1: usize = 10;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Anchors", deny_unknown_fields)]
struct StoredAnchors<'a> {
    /// Laid out like the centres.
    points: Cow<'a, [f64]>,
    owners: Cow<'a, [usize]>,
}

impl<F: Float> Serialize for Clustering<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Stored {
            version: Version::CURRENT,
            float: FloatName::<F>(PhantomData),
            columns: self.centroids().ncols(),
            transforms: (&self.transforms).into(),
            centres: flat(&self.centres.working).into(),
            cluster_weights: (&self.cluster_weights).into(),
            cluster_inertias: (&self.cluster_inertias).into(),
            iterations: self.iterations,
            stop_reason: self.stop_reason,
            labels: (&self.labels).into(),
            has_own_labels: Since::new(self.has_own_labels),
            anchors: Since::new(self.anchors.as_ref().map(|anchors| StoredAnchors {
                points: flat(&anchors.sites.working).into(),
                owners: (&anchors.owners).into(),
            })),
        };
        stored.serialize(serializer)
    }
}

impl<'de, F: Float> Deserialize<'de> for Clustering<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored: Stored<'_, F> = format::read(deserializer, &[FIELDS_IN_FORMAT_1])?;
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

        let transforms = self.transforms.into_owned();
        let sites = |values: Cow<'_, [f64]>, count: usize, fault: &str| {
            let points = Array2::from_shape_vec((count, dim), values.into_owned());
            Sites::new(&points.map_err(|_| STORED.fault(fault))?, &transforms)
        };
        let anchors = self.anchors.at(self.version)?.flatten().map(|anchors| {
            let owners = anchors.owners.into_owned();
            STORED.check(
                owners.iter().all(|&owner| owner < k) && !sizes(&owners, k).contains(&0),
                "its anchors do not belong to its clusters, at least one to each",
            )?;
            let fault = "its anchors are not one an owner, each with every column";
            let sites = sites(anchors.points, owners.len(), fault)?;
            Result::<_>::Ok(Anchors { sites, owners })
        });
        let fault = "its centres are not one a cluster, each with every column";
        let clustering = Clustering {
            centres: sites(self.centres, k, fault)?,
            anchors: anchors.transpose()?,
            transforms,
            sizes: sizes(&self.labels, k),
            labels: self.labels.into_owned(),
            has_own_labels: self.has_own_labels.at(self.version)?.unwrap_or(false),
            cluster_weights: self.cluster_weights.into_owned(),
            cluster_inertias: self.cluster_inertias.into_owned(),
            iterations: self.iterations,
            stop_reason: self.stop_reason,
        };
        clustering.without_empty_clusters()
    }
}
