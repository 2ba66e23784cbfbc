//! What items are instances of: a form, which is a range of a mesh, with a material.

use super::{
    materials::{MaterialId, Materials},
    meshes::MeshId,
    occluder::Occluder,
};
use crate::model::bounds::Aabb;
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
use std::{
    ops::{Index, Range},
    sync::Arc,
};
use vizir_formats::scene::Topology;

/// The most coarser levels of a form that are used.
pub const MAX_LEVELS: usize = 63;

#[derive(Clone)]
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
    /// If its triangles are known on the CPU, and rigid.
    pub occluder: Option<Arc<Occluder>>,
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
        Self {
            mesh,
            range,
            topology: Topology::TriangleList,
            bounds: None,
            levels: Vec::new(),
            overlap: Overlap::Any,
            occluder: None,
        }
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

/// A mesh, the start and end of a range of it, and what that forms.
type FormKey = (MeshId, u32, u32, Topology);

#[derive(Clone, Default)]
pub struct Parts {
    forms: Slab<Form>,
    shared: FxHashMap<FormKey, FormId>,
    /// Raised when a form is added or changed.
    pub revision: u64,
    list: Slab<Part>,
    ids: FxHashMap<(MaterialId, FormId), PartId>,
    is_ranked: bool,
}

impl Index<PartId> for Parts {
    type Output = Part;

    fn index(&self, id: PartId) -> &Part {
        &self.list[id.0 as usize]
    }
}

impl Parts {
    pub fn add_form(&mut self, form: Form) -> FormId {
        self.revision += 1;
        FormId(self.forms.insert(form) as u32)
    }

    /// The form that all instances of a range share.
    pub fn shared_form(&mut self, key: FormKey, make: impl FnOnce() -> Form) -> FormId {
        self.shared.get(&key).copied().unwrap_or_else(|| {
            let form = self.add_form(make());
            *self.shared.entry(key).or_insert(form)
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Part> {
        self.list.iter().map(|(_, part)| part)
    }

    pub fn ids(&self) -> impl Iterator<Item = PartId> {
        self.ids.values().copied()
    }

    /// Each form with the number in its id.
    pub fn forms(&self) -> impl DoubleEndedIterator<Item = (usize, &Form)> {
        self.forms.iter()
    }

    /// Takes over the shared forms of meshes that have got new ids.
    pub fn absorb(&mut self, other: Self, meshes: &FxHashMap<MeshId, MeshId>) {
        for ((old, start, end, topology), id) in other.shared {
            if let Some(&mesh) = meshes.get(&old) {
                self.shared_form((mesh, start, end, topology), || Form { mesh, ..other.forms[id.0 as usize].clone() });
            }
        }
    }

    /// Keeps the parts that are used, their forms, and the `lasting` forms. The pipeline makes its own items of those,
    /// so their parts stay if they have one of its `materials`.
    pub fn sweep(&mut self, used: impl Iterator<Item = PartId>, lasting: &[FormId], materials: &FxHashSet<MaterialId>) {
        let mut is_used = vec![false; self.list.capacity()];
        used.for_each(|part| is_used[part.0 as usize] = true);
        let mut forms = FxHashSet::from_iter(lasting.iter().copied());
        self.ids.retain(|&(material, form), part| {
            let stays = is_used[part.0 as usize] || lasting.contains(&form) && materials.contains(&material);
            if stays {
                forms.insert(form);
            } else {
                self.list.remove(part.0 as usize);
            }
            stays
        });
        self.forms.retain(|index, _| forms.contains(&FormId(index as u32)));
        self.shared.retain(|_, form| forms.contains(form));
    }

    pub fn get(&mut self, material: MaterialId, form: FormId) -> PartId {
        *self.ids.entry((material, form)).or_insert_with(|| {
            self.is_ranked = false;
            PartId(self.list.insert(Part { material, form, rank: 0 }) as u32)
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

    /// Works the ranks out again, if parts have been added. They follow the order in which materials were loaded,
    /// so that a highlight does not change which of two coplanar surfaces shows.
    pub fn rank(&mut self, materials: &Materials) {
        if !std::mem::replace(&mut self.is_ranked, true) {
            let mut order: Vec<&mut Part> = self.list.iter_mut().map(|(_, part)| part).collect();
            order.sort_by_key(|part| {
                (materials[part.material].sequence, part.material.0, self.forms[part.form.0 as usize].mesh, part.form.0)
            });
            (0..).zip(order).for_each(|(rank, part)| part.rank = rank);
        }
    }
}
