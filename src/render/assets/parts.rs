//! What items are instances of: a form, which is a range of a mesh, with a material.

use super::{materials::MaterialId, meshes::MeshId};
use crate::scene::bounds::Aabb;
use rustc_hash::FxHashMap;
use std::ops::{Index, Range};
use vizir_formats::scene::Topology;

/// The most coarser levels of a form that are used.
pub const MAX_LEVELS: usize = 63;

pub struct Form {
    pub mesh: MeshId,
    /// Of indices or, if the mesh has none, of vertices.
    pub range: Range<u32>,
    pub topology: Topology,
    /// In the mesh's space, if its vertices are known to stay within a box there.
    pub bounds: Option<Aabb>,
    /// Ever coarser ranges, each with how far it strays in the mesh's units: without textures, and with them.
    pub levels: Vec<(Range<u32>, [f32; 2])>,
    pub overlap: Overlap,
}

/// How a form's triangles can lie over each other in a picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Overlap {
    Any,
    /// Only those that face the eye cover those that face away.
    Convex,
    /// Each covers only those before it, or none at all.
    Ordered,
}

impl Form {
    /// Triangles of which nothing more is known.
    pub fn new(mesh: MeshId, range: Range<u32>) -> Self {
        Self { mesh, range, topology: Topology::TriangleList, bounds: None, levels: Vec::new(), overlap: Overlap::Any }
    }

    /// Level 0 is the full detail.
    pub fn range(&self, level: usize) -> &Range<u32> {
        level.checked_sub(1).map_or(&self.range, |index| &self.levels[index].0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FormId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PartId(pub u32);

#[derive(Clone, Copy)]
pub struct Part {
    pub material: MaterialId,
    pub form: FormId,
    /// Its place among all parts, in the order that changes the device's state least.
    pub rank: u32,
}

#[derive(Default)]
pub struct Parts {
    pub forms: Vec<Form>,
    list: Vec<Part>,
    ids: FxHashMap<(MaterialId, FormId), PartId>,
    ranked: usize,
}

impl Index<PartId> for Parts {
    type Output = Part;

    fn index(&self, id: PartId) -> &Part {
        &self.list[id.0 as usize]
    }
}

impl Parts {
    pub fn add_form(&mut self, form: Form) -> FormId {
        self.forms.push(form);
        FormId(self.forms.len() as u32 - 1)
    }

    pub fn get(&mut self, material: MaterialId, form: FormId) -> PartId {
        *self.ids.entry((material, form)).or_insert_with(|| {
            self.list.push(Part { material, form, rank: 0 });
            PartId(self.list.len() as u32 - 1)
        })
    }

    /// The part of a form that nothing else uses.
    pub fn add(&mut self, material: MaterialId, form: Form) -> PartId {
        let form = self.add_form(form);
        self.get(material, form)
    }

    #[inline]
    pub fn form(&self, id: PartId) -> &Form {
        &self.forms[self[id].form.0 as usize]
    }

    /// Works the ranks out again, if parts have been added.
    pub fn rank(&mut self) {
        if std::mem::replace(&mut self.ranked, self.list.len()) != self.list.len() {
            let mut order: Vec<&mut Part> = self.list.iter_mut().collect();
            order.sort_by_key(|part| (part.material.0, self.forms[part.form.0 as usize].mesh, part.form.0));
            (0..).zip(order).for_each(|(rank, part)| part.rank = rank);
        }
    }
}
