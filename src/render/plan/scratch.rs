//! Lists that every frame needs, whose memory is kept from one to the next. Loading has sized them for the whole scene.

use super::{batches::Entry, detail::Sight};
use crate::render::item::Item;

#[derive(Default)]
pub struct Scratch {
    /// Empty lists of items, under a type that borrows nothing.
    lists: Vec<Vec<usize>>,
    pub queue: Vec<Entry>,
    pub sights: Vec<Option<Sight>>,
}

/// An empty list in the memory of another. The standard library collects in place where the elements are of one size.
fn recycle<T, U>(list: Vec<T>) -> Vec<U> {
    list.into_iter().filter_map(|_| None).collect()
}

impl Scratch {
    pub fn take<'a>(&mut self) -> Vec<&'a Item> {
        recycle(self.lists.pop().unwrap_or_default())
    }

    pub fn give_back(&mut self, list: Vec<&Item>) {
        self.lists.push(recycle(list));
    }
}
