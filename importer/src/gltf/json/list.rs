//! A file's lists, and the numbers and names that the items have in common.

use crate::limits;
use serde::{
    Deserialize, Deserializer,
    de::{Error, SeqAccess, Visitor},
};
use std::fmt;
use vizir_formats::{Result, SourceLocation};

/// The words by which a limit's error is told from others, since serde passes on only a message.
pub const PAST_THE_LIMIT: &str = "past the limit of";

/// A whole number, which JSON may also write as `100.0` or `1e2`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "f64")]
pub struct Count(u32);

/// The number of an item in one of the file's lists.
pub type Index = Count;

impl Count {
    pub fn new(count: usize) -> Self {
        Self(count as u32)
    }

    pub fn get(self) -> usize {
        self.0 as usize
    }
}

impl TryFrom<f64> for Count {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        match f64::from(number as u32) == number {
            true => Ok(Self(number as u32)),
            false => Err(format!("{number} is not a whole number from 0 to the limit of {}", u32::MAX)),
        }
    }
}

/// A name within the limit of length. An empty one counts as none.
#[derive(Default, Deserialize)]
#[serde(try_from = "Option<Box<str>>")]
pub struct Name(Option<Box<str>>);

impl Name {
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

impl TryFrom<Option<Box<str>>> for Name {
    type Error = String;

    fn try_from(name: Option<Box<str>>) -> Result<Self, String> {
        match name {
            Some(name) if name.len() > limits::NAME_BYTES => {
                Err(format!("the name is {PAST_THE_LIMIT} {} bytes", limits::NAME_BYTES))
            }
            _ => Ok(Self(name.filter(|name| !name.is_empty()))),
        }
    }
}

/// One of the lists that links point into.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct List<T> {
    pub items: Vec<T>,
    #[serde(skip)]
    path: &'static str,
    #[serde(skip)]
    place: SourceLocation,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: Vec::new(), path: "", place: SourceLocation::default() }
    }
}

impl<T> List<T> {
    pub(super) fn locate(&mut self, file: &SourceLocation, path: &'static str) {
        self.path = path;
        self.place = file.within(path);
    }

    /// Follows a link that stands at `from`.
    pub fn get(&self, index: Index, from: &SourceLocation) -> Result<&T> {
        let missing = || format!("it links to {}[{}], but the file has {}", self.path, index.0, self.items.len());
        self.items.get(index.get()).ok_or_else(|| from.error(missing()))
    }

    pub fn place(&self, index: Index) -> SourceLocation {
        self.place.at(index.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Index, &T)> {
        (0..).map(Count).zip(&self.items)
    }
}

/// For an index that has been [followed](List::get) before.
impl<T> std::ops::Index<Index> for List<T> {
    type Output = T;

    fn index(&self, index: Index) -> &T {
        &self.items[index.get()]
    }
}

impl<'de, T: Deserialize<'de>> List<T> {
    /// Parses a list whose items are so large that it has a limit of its own.
    pub(super) fn at_most<const LIMIT: usize, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(LimitedList { list: Self::default(), limit: LIMIT })
    }
}

struct LimitedList<T> {
    list: List<T>,
    limit: usize,
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for LimitedList<T> {
    type Value = List<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<List<T>, A::Error> {
        while let Some(item) = items.next_element()? {
            if self.list.items.len() == self.limit {
                return Err(A::Error::custom(format!("the list is {PAST_THE_LIMIT} {} items", self.limit)));
            }
            self.list.items.push(item);
        }
        Ok(self.list)
    }
}
