//! Gets a mesh's smoothing groups through ufbx.
//!
//! Each face has a mask of the groups that it is in, of which ufbx keeps only whether it is zero. It does keep a face's
//! polygon group, which Vizir has no use for. So the layer of smoothing groups is given the names of that layer.

pub const SMOOTHING_LAYER: &str = "LayerElementSmoothing";
pub const SMOOTHING_ARRAY: &str = "Smoothing";
pub const GROUP_LAYER: &str = "LayerElementPolygonGroup";
pub const GROUP_ARRAY: &str = "PolygonGroup";
/// The mapping of a layer that holds smoothing groups, and not the hardness of edges.
pub const BY_POLYGON: &str = "ByPolygon";

/// Returns the mask of each face's smoothing groups, if the mesh has them.
pub fn masks(mesh: &ufbx::Mesh) -> Option<Vec<u32>> {
    let mask = |&group: &u32| mesh.face_groups.get(group as usize).map_or(0, |group| group.id as u32);
    (mesh.face_group.len() == mesh.faces.len()).then(|| mesh.face_group.iter().map(mask).collect())
}
