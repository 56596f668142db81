//! Saving and loading an [`Estimate`].

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{CurvePoint, Estimate};
use crate::cluster::Clustering;
use crate::data::Float;
use crate::data::format::{Inspector, Version};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Estimate", bound = "", deny_unknown_fields)]
struct Stored<'a, F: Float> {
    version: Version,
    candidates: Cow<'a, [usize]>,
    hit_limit: bool,
    remarks: Cow<'a, [String]>,
    dominant_column: Option<usize>,
    score_name: Cow<'a, str>,
    curve: Cow<'a, [CurvePoint]>,
    clustering: Cow<'a, Clustering<F>>,
}

impl<F: Float> Serialize for Estimate<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Stored {
            version: Version,
            candidates: (&self.candidates).into(),
            hit_limit: self.hit_limit,
            remarks: (&self.remarks).into(),
            dominant_column: self.dominant_column,
            score_name: (&self.score_name).into(),
            curve: (&self.curve).into(),
            clustering: Cow::Borrowed(&self.clustering),
        };
        stored.serialize(serializer)
    }
}

impl<'de, F: Float> Deserialize<'de> for Estimate<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        let estimate = Self {
            clustering: stored.clustering.into_owned(),
            candidates: stored.candidates.into_owned(),
            curve: stored.curve.into_owned(),
            hit_limit: stored.hit_limit,
            remarks: stored.remarks.into_owned(),
            score_name: stored.score_name.into_owned(),
            dominant_column: stored.dominant_column,
        };
        match estimate.contradiction() {
            Some(reason) => Err(de::Error::custom(
                Inspector("stored estimate").fault(reason),
            )),
            None => Ok(estimate),
        }
    }
}
