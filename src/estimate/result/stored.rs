//! Saving and loading an [`Estimate`].

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Confidence, CurvePoint, Estimate, Trace, Warning};
use crate::cluster::Clustering;
use crate::data::Float;
use crate::data::format::{self, Inspector, Since, Version};
use crate::error::Result;

const STORED: Inspector = Inspector("stored estimate");

#[derive(Serialize, Deserialize)]
#[serde(rename = "Estimate", bound = "", deny_unknown_fields)]
struct Stored<'a, F: Float> {
    version: Version<2>,
    candidates: Cow<'a, [usize]>,
    hit_limit: bool,
    remarks: Cow<'a, [String]>,
    /// The one warning of format 1. Later formats have it among the others too.
    dominant_column: Option<usize>,
    score_name: Cow<'a, str>,
    curve: Cow<'a, [CurvePoint]>,
    clustering: Cow<'a, Clustering<F>>,
    #[serde(default)]
    confidence: Since<2, Option<Confidence>>,
    #[serde(default)]
    warnings: Since<2, Cow<'a, [Warning]>>,
    #[serde(default)]
    trace: Since<2, Option<Cow<'a, Trace>>>,
}

const FIELDS_IN_FORMAT_1: usize = 8;

impl<F: Float> Serialize for Estimate<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Stored {
            version: Version::CURRENT,
            candidates: (&self.candidates).into(),
            hit_limit: self.hit_limit,
            remarks: (&self.remarks).into(),
            dominant_column: self.dominant_column(),
            score_name: (&self.score_name).into(),
            curve: (&self.curve).into(),
            clustering: Cow::Borrowed(&self.clustering),
            confidence: Since::new(self.confidence),
            warnings: Since::new((&self.warnings).into()),
            trace: Since::new(self.trace.as_ref().map(Cow::Borrowed)),
        };
        stored.serialize(serializer)
    }
}

impl<'de, F: Float> Deserialize<'de> for Estimate<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored: Stored<'_, F> = format::read(deserializer, &[FIELDS_IN_FORMAT_1])?;
        stored.load().map_err(de::Error::custom)
    }
}

impl<F: Float> Stored<'_, F> {
    fn load(self) -> Result<Estimate<F>> {
        let dominant = (self.dominant_column).map(|column| Warning::DominantColumn { column });
        let warnings = self.warnings.at(self.version)?;
        let estimate = Estimate {
            clustering: self.clustering.into_owned(),
            candidates: self.candidates.into_owned(),
            curve: self.curve.into_owned(),
            hit_limit: self.hit_limit,
            remarks: self.remarks.into_owned(),
            score_name: self.score_name.into_owned(),
            confidence: self.confidence.at(self.version)?.flatten(),
            warnings: warnings.map_or(Vec::from_iter(dominant), Cow::into_owned),
            trace: self.trace.at(self.version)?.flatten().map(Cow::into_owned),
        };
        STORED.check(
            estimate.dominant_column() == self.dominant_column,
            "its dominant column is not that of its warnings",
        )?;
        match estimate.inconsistency() {
            Some(reason) => Err(STORED.fault(reason)),
            None => Ok(estimate),
        }
    }
}
