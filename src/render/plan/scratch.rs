//! The lists of items that every frame needs. Their memory is kept, and loading has sized it for the whole scene.

use super::{batches::Entry, detail::Sight, portals::Outlook};
use crate::{
    render::{assets::parts::Parts, crowd::Crowd, eye::Eye, item::Item},
    scene::{bounds::Frustum, graph::Graph, rooms::Layout},
};

#[derive(Default)]
pub struct Scratch {
    /// Empty lists of items, under a type that borrows nothing.
    lists: Vec<Vec<usize>>,
    pub queue: Vec<Entry>,
    pub sights: Vec<Option<Sight>>,
    uses_portals: bool,
    /// It has no rooms unless portals are used.
    layout: Layout,
    /// For each cell, whether the camera sees it in this frame.
    seen: Vec<bool>,
}

/// An empty list in the memory of another. The standard library collects in place where the elements are of one size.
fn recycle<T, U>(list: Vec<T>) -> Vec<U> {
    list.into_iter().filter_map(|_| None).collect()
}

impl Scratch {
    pub fn new(uses_portals: bool) -> Self {
        Self { uses_portals, ..Self::default() }
    }

    /// The shown items that a frustum may hold or, without one, all items.
    pub fn gather<'a>(&mut self, crowds: &[&'a Crowd], frustum: Option<&Frustum>) -> Vec<&'a Item> {
        let mut found = self.take();
        for crowd in crowds {
            match frustum {
                Some(frustum) => crowd.gather(frustum, &mut found),
                None => found.extend(crowd.all()),
            }
        }
        found
    }

    /// Starts a frame. Gives the shown items that may be in the picture of an eye and a size or, without one, all items.
    pub fn in_view<'a>(
        &mut self,
        (graph, crowds, parts): (&Graph, &[&'a Crowd], &Parts),
        picture: Option<(&Eye, [u32; 2])>,
    ) -> Vec<&'a Item> {
        if self.uses_portals {
            // Loading has told of the faults in the scene's files.
            self.layout.follow(graph, &mut Default::default());
        }
        let Some((eye, size)) = picture.filter(|_| !self.layout.rooms.is_empty()) else {
            return self.gather(crowds, picture.map(|(eye, _)| eye.frustum()).as_ref());
        };
        let (mut found, outlook) = (self.take(), Outlook::new(&self.layout, eye, size));
        outlook.gather((crowds, parts), &mut found);
        self.seen = outlook.seen();
        found
    }

    /// The items that may throw a shadow into the frame's picture, for a light's eye and the side of its map.
    pub fn casters<'a>(&mut self, (crowds, parts): (&[&'a Crowd], &Parts), eye: &Eye, side: u32) -> Vec<&'a Item> {
        if self.layout.rooms.is_empty() {
            return self.gather(crowds, Some(&eye.frustum()));
        }
        let mut found = self.take();
        Outlook::new(&self.layout, eye, [side; 2]).gather_casters(&self.seen, (crowds, parts), &mut found);
        found
    }

    pub fn take<'a>(&mut self) -> Vec<&'a Item> {
        recycle(self.lists.pop().unwrap_or_default())
    }

    pub fn give_back(&mut self, list: Vec<&Item>) {
        self.lists.push(recycle(list));
    }
}
