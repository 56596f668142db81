//! What all stored types share.
//!
//! Each type numbers its own formats. A new format only appends fields to the stored struct, each
//! a [`Since`] with `#[serde(default)]`, so one struct reads them all, through [`read`].

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Error as _, IgnoredAny, IntoDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, Result};

/// The first field of a stored type, whose formats are 1 to `NEWEST`. It is checked as it is read,
/// so that another version is reported as such, before its other fields fail to parse.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct Version<const NEWEST: u32>(u32);

impl<const NEWEST: u32> Version<NEWEST> {
    /// The format that this release writes.
    pub(crate) const CURRENT: Self = Self(NEWEST);
}

impl<const NEWEST: u32> From<Version<NEWEST>> for u32 {
    fn from(version: Version<NEWEST>) -> Self {
        version.0
    }
}

impl<const NEWEST: u32> TryFrom<u32> for Version<NEWEST> {
    type Error = Error;

    fn try_from(version: u32) -> Result<Self> {
        if (1..=NEWEST).contains(&version) {
            return Ok(Self(version));
        }
        let reason = format!("found {version}, but this release reads 1 to {NEWEST}");
        Err(Inspector("format version").fault(reason))
    }
}

/// A field that came with format `FORMAT`. It is written as a plain `T`.
#[derive(Debug)]
pub(crate) struct Since<const FORMAT: u32, T>(Option<T>);

impl<const FORMAT: u32, T> Since<FORMAT, T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Some(value))
    }

    /// The value, or `None` if `version` is from before the field.
    pub(crate) fn at(self, version: impl Into<u32>) -> Result<Option<T>> {
        let version = version.into();
        if self.0.is_some() == (version >= FORMAT) {
            return Ok(self.0);
        }
        let reason = format!("the fields are not those of version {version}");
        Err(Inspector("format version").fault(reason))
    }
}

impl<const FORMAT: u32, T> Default for Since<FORMAT, T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<const FORMAT: u32, T: Serialize> Serialize for Since<FORMAT, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = self.0.as_ref().expect("only the newest format is written");
        value.serialize(serializer)
    }
}

impl<'de, const FORMAT: u32, T: Deserialize<'de>> Deserialize<'de> for Since<FORMAT, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::new)
    }
}

/// Reads a stored struct in any of its formats. `older_lengths` has the number of fields in each
/// format before the newest, from format 1 on.
///
/// Where fields have names, those of later formats are simply absent. Compact encodings have
/// neither names nor an end mark, so there the version says where to stop.
pub(crate) fn read<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
    older_lengths: &'static [usize],
) -> Result<T, D::Error> {
    T::deserialize(ByVersion {
        inner: deserializer,
        older_lengths,
    })
}

/// Wraps a deserializer, and then the visitor that it is given, to reach the sequence of fields.
struct ByVersion<T> {
    inner: T,
    older_lengths: &'static [usize],
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for ByVersion<D> {
    type Error = D::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let visitor = ByVersion {
            inner: visitor,
            older_lengths: self.older_lengths,
        };
        self.inner.deserialize_struct(name, fields, visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for ByVersion<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<V::Value, A::Error> {
        self.inner.visit_map(fields)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rest: A) -> Result<V::Value, A::Error> {
        let version: u32 = (rest.next_element()?).ok_or(A::Error::missing_field("version"))?;
        let length = self.older_lengths.get((version as usize).wrapping_sub(1));
        self.inner.visit_seq(Fields {
            version: Some(version),
            rest,
            left: length.map_or(usize::MAX, |length| length - 1),
        })
    }
}

/// The version that has been read ahead, and then at most `left` more fields.
struct Fields<A> {
    version: Option<u32>,
    rest: A,
    left: usize,
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Fields<A> {
    type Error = A::Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, A::Error> {
        if let Some(version) = self.version.take() {
            return seed.deserialize(version.into_deserializer()).map(Some);
        }
        if self.left == 0 {
            return Ok(None);
        }
        self.left -= 1;
        self.rest.next_element_seed(seed)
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
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(NumberOrWord)
        } else {
            f64::deserialize(deserializer)
        }
    }

    struct NumberOrWord;

    impl<'de> Visitor<'de> for NumberOrWord {
        type Value = f64;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a number, \"inf\" or \"-inf\"")
        }

        fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
            Ok(value)
        }

        fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
            Ok(value as f64)
        }

        fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
            Ok(value as f64)
        }

        fn visit_str<E: de::Error>(self, word: &str) -> Result<f64, E> {
            word.parse().map_err(E::custom)
        }

        /// With `arbitrary_precision`, which any crate in a build can turn on, serde_json hands
        /// over a number as a map whose one value is its digits.
        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<f64, A::Error> {
            match map.next_entry::<IgnoredAny, String>()? {
                Some((_, digits)) => self.visit_str(&digits),
                None => Err(A::Error::invalid_type(de::Unexpected::Map, &self)),
            }
        }
    }
}
