//! The large arrays of a command, such as vertices and pixels.

use super::limits::{Limited, check_numbers};
use bytemuck::Pod;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, IntoDeserializer, SeqAccess, Visitor, value::SeqAccessDeserializer},
};
use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref, sync::Arc};
use vizir_formats::{Result, blob::Base64};

/// An array whose clones share their items. Make it from a `Vec`, a slice or an array.
///
/// In JSON it is a list of its items, or a string: their little-endian bytes in Base64. It is written as the string,
/// which is shorter and exact.
#[derive(Clone, PartialEq)]
pub struct PackedArray<T>(Arc<[T]>);

impl<T> Deref for PackedArray<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> From<Vec<T>> for PackedArray<T> {
    fn from(items: Vec<T>) -> Self {
        Self(items.into())
    }
}

impl<T: Clone> From<&[T]> for PackedArray<T> {
    fn from(items: &[T]) -> Self {
        Self(items.into())
    }
}

impl<T, const N: usize> From<[T; N]> for PackedArray<T> {
    fn from(items: [T; N]) -> Self {
        Self(items.into())
    }
}

impl<T> fmt::Debug for PackedArray<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{} items]", self.len())
    }
}

impl<T: Pod> Serialize for PackedArray<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Base64(bytemuck::cast_slice(self).into()).serialize(serializer)
    }
}

impl<'de, T: Pod + Deserialize<'de>> Deserialize<'de> for PackedArray<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ListOrBase64(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for PackedArray<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("PackedArray_of_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["array", "string"], "items": generator.subschema_for::<T>(), "contentEncoding": "base64"})
    }
}

struct ListOrBase64<T>(PhantomData<T>);

impl<'de, T: Pod + Deserialize<'de>> Visitor<'de> for ListOrBase64<T> {
    type Value = PackedArray<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list, or a string in Base64")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(PackedArray::from)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        let Base64(bytes) = Base64::deserialize(IntoDeserializer::<E>::into_deserializer(text))
            .map_err(|error| E::custom(format!("the string is not Base64: {error}")))?;
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(E::custom(format!(
                "{} bytes are not a whole number of items of {}",
                bytes.len(),
                size_of::<T>()
            )));
        }
        Ok(bytemuck::pod_collect_to_vec(&bytes).into())
    }
}

fn base64_bytes<T>(items: &[T]) -> usize {
    size_of_val(items).div_ceil(3) * 4 + r#""""#.len()
}

impl<const N: usize> Limited for PackedArray<[f32; N]> {
    fn check_limits(&self) -> Result<usize> {
        for (index, item) in self.iter().enumerate() {
            item.check_limits().map_err(|error| error.context(format_args!("item {index}")))?;
        }
        Ok(base64_bytes(self))
    }
}

impl<const N: usize> Limited for PackedArray<[f64; N]> {
    fn check_limits(&self) -> Result<usize> {
        for (index, item) in self.iter().enumerate() {
            check_numbers(item).map_err(|error| error.context(format_args!("item {index}")))?;
        }
        Ok(base64_bytes(self))
    }
}

/// Whole numbers of these sizes are all within the limit.
macro_rules! limited_by_size {
    ($($item:ty),*) => {$(
        impl Limited for PackedArray<$item> {
            fn check_limits(&self) -> Result<usize> {
                Ok(base64_bytes(self))
            }
        }
    )*};
}
limited_by_size!(u8, u32, [u8; 4]);
