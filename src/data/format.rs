//! What all stored types share.

use std::marker::PhantomData;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, Result};

/// The format that this release writes, and the only one that it reads.
const VERSION: u32 = 1;

/// The first field of a stored type. It is checked as it is read, so that another version is
/// reported as such, before its other fields fail to parse.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct Version;

impl From<Version> for u32 {
    fn from(_: Version) -> Self {
        VERSION
    }
}

impl TryFrom<u32> for Version {
    type Error = Error;

    fn try_from(version: u32) -> Result<Self> {
        (version == VERSION)
            .then_some(Self)
            .ok_or_else(|| Error::InvalidState {
                what: "format version",
                reason: format!("found {version}, but this release reads {VERSION}"),
            })
    }
}

/// The name of a stored type, with which to say what is wrong with a damaged one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inspector(pub &'static str);

impl Inspector {
    pub(crate) fn fault(self, reason: impl Into<String>) -> Error {
        let (what, reason) = (self.0, reason.into());
        Error::InvalidState { what, reason }
    }

    pub(crate) fn check(self, holds: bool, otherwise: &str) -> Result<()> {
        holds.then_some(()).ok_or_else(|| self.fault(otherwise))
    }
}

/// The field that names the float type `F`. Like the version, it is checked as it is read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatName<F>(pub PhantomData<F>);

impl<F> FloatName<F> {
    const NAME: &str = if size_of::<F>() == size_of::<f32>() {
        "f32"
    } else {
        "f64"
    };
}

impl<F> Serialize for FloatName<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(Self::NAME)
    }
}

impl<'de, F> Deserialize<'de> for FloatName<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let found = String::deserialize(deserializer)?;
        if found == Self::NAME {
            return Ok(Self(PhantomData));
        }
        let reason = format!("found {found}, but {} was asked for", Self::NAME);
        Err(D::Error::custom(Inspector("float type").fault(reason)))
    }
}

/// For `#[serde(with)]` on a float that may be infinite. JSON has no such number, so text formats
/// get the strings `"inf"` and `"-inf"`.
pub(crate) mod unbounded {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() && value.is_infinite() {
            serializer.collect_str(value)
        } else {
            serializer.serialize_f64(*value)
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a number, \"inf\" or \"-inf\"")]
        enum Written {
            Number(f64),
            Word(String),
        }
        if !deserializer.is_human_readable() {
            return f64::deserialize(deserializer);
        }
        match Written::deserialize(deserializer)? {
            Written::Number(value) => Ok(value),
            Written::Word(word) => word.parse().map_err(D::Error::custom),
        }
    }
}
