//! Morph targets: offsets of positions and normals.

use super::{
    layout::{PrimitiveLayout, Stream},
    shape::face_normal,
    vertices::Vertices,
};
use crate::{
    gltf::{
        binary::{Accessor, BinaryData},
        json::{ElementType, Mesh},
    },
    source::{MorphOffset, MorphShape, MorphTarget},
};
use glam::{DVec3, Vec3};
use vizir_formats::{Result, SourceLocation};

/// Gathers each target's offsets over the primitives of a mesh.
pub struct MorphReader<'a> {
    data: &'a BinaryData<'a>,
    targets: Vec<Vec<MorphOffset>>,
}

impl<'a> MorphReader<'a> {
    pub fn new(data: &'a BinaryData<'a>) -> Self {
        Self { data, targets: Vec::new() }
    }

    /// The primitive's vertices are the mesh's `positions` from `first` on.
    pub fn add_primitive(
        &mut self,
        layout: &PrimitiveLayout,
        vertices: &Vertices,
        positions: &[DVec3],
        first: usize,
    ) -> Result<()> {
        self.targets.resize(self.targets.len().max(layout.targets.len()), Vec::new());
        for (target, offsets) in layout.targets.iter().zip(&mut self.targets) {
            let open = |stream: &Stream| stream.open(self.data, &[ElementType::Vec3]);
            let accessors =
                [target.positions.as_ref().map(open).transpose()?, target.normals.as_ref().map(open).transpose()?];
            let changed = changed_vertices(vertices, &accessors);
            self.data.charge(changed.len(), size_of::<MorphOffset>(), &layout.positions.place)?;
            let mut own = Vec::from_iter(changed.into_iter().map(|vertex| {
                let at = |accessor: &Accessor| Vec3::from(accessor.get(vertices.elements[vertex] as usize));
                let [offset, normal] = accessors.each_ref().map(|accessor| accessor.as_ref().map_or(Vec3::ZERO, at));
                MorphOffset { position: (first + vertex) as u32, offset, normal }
            }));
            if vertices.is_unwelded {
                own.as_chunks_mut().0.iter_mut().for_each(|triangle| turn_flat_normals(triangle, positions));
            }
            offsets.extend(own.into_iter().filter(|it| it.offset != Vec3::ZERO || it.normal != Vec3::ZERO));
        }
        Ok(())
    }

    /// The targets' weights are 0, since each node has its own.
    pub fn finish(self, mesh: &Mesh, place: &SourceLocation) -> Vec<MorphTarget> {
        let names = mesh.target_names();
        let target = |(number, offsets): (usize, _)| MorphTarget {
            name: names.get(number).and_then(|name| name.get()).map_or_else(|| format!("target{number}"), Into::into),
            weight: 0.0,
            shape: MorphShape::Offsets { place: place.clone(), offsets },
        };
        self.targets.into_iter().enumerate().map(target).collect()
    }
}

/// Returns the vertices that a target's accessors may change, in order. For sparse accessors those are few.
fn changed_vertices(vertices: &Vertices, accessors: &[Option<Accessor>]) -> Vec<usize> {
    let nonzero: Option<Vec<&[u32]>> = accessors.iter().flatten().map(Accessor::nonzero_elements).collect();
    let Some(nonzero) = nonzero.filter(|_| !vertices.is_unwelded) else {
        return (0..vertices.elements.len()).collect();
    };
    let found = nonzero.into_iter().flatten().filter_map(|element| vertices.elements.binary_search(element).ok());
    let mut changed: Vec<usize> = found.collect();
    changed.sort_unstable();
    changed.dedup();
    changed
}

fn turn_flat_normals(triangle: &mut [MorphOffset; 3], positions: &[DVec3]) {
    let base = triangle.map(|corner| positions[corner.position as usize]);
    let moved = triangle.map(|corner| positions[corner.position as usize] + corner.offset.as_dvec3());
    let turn = (face_normal(moved) - face_normal(base)).as_vec3();
    triangle.iter_mut().for_each(|corner| corner.normal = turn);
}
