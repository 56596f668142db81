//! Saving and loading a [`Clustering`].

use std::borrow::Cow;
use std::marker::PhantomData;

use ndarray::Array2;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Clustering;
use super::assemble::sizes;
use super::members::Fingerprint;
use super::reach;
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
    own_labels: Since<2, Option<Fingerprint>>,
    #[serde(default)]
    sizes: Since<2, Cow<'a, [usize]>>,
    #[serde(default)]
    anchors: Since<2, Option<StoredAnchors<'a>>>,
    #[serde(default)]
    reaches: Since<2, Option<Cow<'a, [f64]>>>,
    /// Laid out like the centres.
    #[serde(default)]
    means: Since<2, Option<Cow<'a, [f64]>>>,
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
            own_labels: Since::new(self.own_labels),
            sizes: Since::new((&self.sizes).into()),
            reaches: Since::new(self.reaches.as_deref().map(Into::into)),
            means: Since::new(self.means.as_ref().map(|means| flat(means).into())),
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
        self.check()?;
        let (k, version) = (self.cluster_inertias.len(), self.version);
        let sites = |values: Cow<'_, [f64]>, count: usize, name: &str| {
            let fault = || format!("its {name} are not {count}, each with every column");
            let points = Array2::from_shape_vec((count, self.columns), values.into_owned());
            Sites::new(
                &points.map_err(|_| STORED.fault(fault()))?,
                &self.transforms,
            )
        };
        let anchors = self.anchors.at(version)?.flatten().map(|anchors| {
            let owners = anchors.owners.into_owned();
            STORED.check(
                owners.iter().all(|&owner| owner < k) && !sizes(&owners, k).contains(&0),
                "its anchors do not belong to its clusters, at least one to each",
            )?;
            let sites = sites(anchors.points, owners.len(), "anchors")?;
            Result::<_>::Ok(Anchors { sites, owners })
        });
        let means = self.means.at(version)?.flatten();
        let means = means.map(|means| sites(means, k, "means")).transpose()?;
        let stored_sizes = self.sizes.at(version)?;
        let model = Clustering {
            centres: sites(self.centres, k, "centres")?,
            anchors: anchors.transpose()?,
            reaches: (self.reaches.at(version)?.flatten())
                .map(|reaches| reaches.into_owned().into()),
            means: means.map(|means| means.working),
            transforms: self.transforms.into_owned(),
            sizes: stored_sizes.map_or_else(|| sizes(&self.labels, k), Cow::into_owned),
            labels: self.labels.into_owned(),
            own_labels: self.own_labels.at(version)?.flatten(),
            cluster_weights: self.cluster_weights.into_owned(),
            cluster_inertias: self.cluster_inertias.into_owned(),
            iterations: self.iterations,
            stop_reason: self.stop_reason,
        };
        match u32::from(version) {
            1 => Ok(model.without_empty_clusters()?.migrated_from_format_1()),
            _ => model.checked_for_format_2(),
        }
    }

    /// The checks on the fields of format 1.
    fn check(&self) -> Result<()> {
        let (k, dim) = (self.cluster_inertias.len(), self.columns);
        STORED.check(k > 0, "it has no clusters")?;
        STORED.check(
            (1..=MAX_COLUMNS).contains(&dim),
            "its number of columns is out of range",
        )?;
        STORED.check(
            self.transforms.len() <= MAX_TRANSFORMS
                && self.transforms.iter().all(|map| map.is_valid(dim)),
            "a transform does not fit its columns, or is out of range",
        )?;
        STORED.check(
            self.cluster_weights.len() == k && are_non_negative(&self.cluster_weights),
            "its weights are not one a cluster, finite and not negative",
        )?;
        STORED.check(
            are_non_negative(&self.cluster_inertias)
                && are_non_negative(&[self.cluster_inertias.iter().sum()]),
            "an inertia is negative or not finite",
        )?;
        STORED.check(
            self.labels.iter().all(|&label| label < k),
            "a label names no cluster",
        )
    }
}

impl<F: Float> Clustering<F> {
    fn checked_for_format_2(self) -> Result<Self> {
        let rows = (self.sizes.iter()).try_fold(0_usize, |rows, &size| rows.checked_add(size));
        STORED.check(
            self.sizes.len() == self.k()
                && rows.is_some()
                && (self.labels.is_empty() || self.sizes == sizes(&self.labels, self.k())),
            "its sizes are not those of its clusters",
        )?;
        let fit =
            |reaches: &[f64]| reaches.len() == self.anchors().nrows() && are_non_negative(reaches);
        STORED.check(
            self.reaches.as_deref().is_none_or(fit),
            "its reaches are not one an anchor, finite and not negative",
        )?;
        match rows {
            Some(0) => Ok(self),
            _ => self.without_empty_clusters(),
        }
    }

    /// Format 1 has neither reaches nor means, so they are estimated from the inertias.
    fn migrated_from_format_1(mut self) -> Self {
        let (weights, inertias) = (&self.cluster_weights, &self.cluster_inertias);
        let mut reaches = reach::from_inertias(weights, inertias, &self.sizes);
        let exponent = Transform::exponent(&self.transforms);
        (reaches.iter_mut()).for_each(|reach| *reach = libm::scalbn(*reach, exponent));
        // An inertia of zero may have underflowed, and then says nothing.
        self.reaches = (self.inertia() > 0.0 && are_non_negative(&reaches)).then(|| reaches.into());

        if self.is_spherical() {
            // The mean of unit vectors lies along their centre, short of it by half their mean error.
            let mut means = self.centres.working.clone();
            for (mut mean, (inertia, weight)) in means
                .rows_mut()
                .into_iter()
                .zip(inertias.iter().zip(weights))
            {
                mean *= (1.0 - 0.5 * inertia / weight).max(0.0);
            }
            self.means = self.centres.unless_equal(means);
        }
        self
    }
}

/// Whether all are finite, and none is negative.
fn are_non_negative(values: &[f64]) -> bool {
    values
        .iter()
        .all(|value| (0.0..f64::INFINITY).contains(value))
}
