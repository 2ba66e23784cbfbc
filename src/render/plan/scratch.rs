//! The lists of items that every frame needs. Their memory is kept, and loading has sized it for the whole scene.

use super::{
    batches::Entry,
    rooms::{OcclusionTable, RoomCuller},
};
use crate::{
    model::{bounds::Frustum, camera::Camera},
    render::{assets::parts::Parts, crowd::Crowd, item::Item},
    scene::{graph::Graph, rooms::Layout},
};

#[derive(Default)]
pub struct Scratch {
    /// Empty lists of items, under a type that borrows nothing.
    lists: Vec<Vec<usize>>,
    pub queue: Vec<Entry>,
    uses_portals: bool,
    /// It has no rooms unless portals are used.
    layout: Layout,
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

    /// Starts a frame.
    pub fn follow(&mut self, graph: &Graph) {
        if self.uses_portals {
            // Loading has told of the faults in the scene's files.
            self.layout.follow(graph, &mut Default::default());
        }
    }

    pub fn has_rooms(&self) -> bool {
        !self.layout.rooms.is_empty()
    }

    /// The shown items that may be in a picture of `size` pixels. `occlusion` is read only if there are rooms.
    pub fn in_view<'a>(
        &mut self,
        crowds: &[&'a Crowd],
        parts: &Parts,
        occlusion: &OcclusionTable,
        eye: &Camera,
        size: [u32; 2],
    ) -> Vec<&'a Item> {
        if !self.has_rooms() {
            return self.gather(crowds, Some(&eye.frustum()));
        }
        let mut found = self.take();
        RoomCuller { layout: &self.layout, parts, occlusion, eye, size }.gather(crowds, &mut found);
        found
    }

    pub fn take<'a>(&mut self) -> Vec<&'a Item> {
        recycle(self.lists.pop().unwrap_or_default())
    }

    pub fn give_back(&mut self, list: Vec<&Item>) {
        self.lists.push(recycle(list));
    }
}
