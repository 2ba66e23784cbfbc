//! The naming rule for interiors: a box named `Room_NAME` is a room, one named `ReflectionProbe_NAME` a reflection
//! probe, and a flat mesh named `Portal_NAME` a portal.

use super::{mesh::ProcessedMesh, weld::Submesh};
use crate::source::MeshInstance;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use vizir_formats::{
    WarningKind, Warnings,
    scene::{Kind, Portal, ReflectionProbe, Room, Topology},
};

/// How far a vertex may be from its face, as a share of the mesh's size.
const FLATNESS: f64 = 1e-3;
/// How many triangles' edges are tried as a side of a portal.
const CANDIDATE_TRIANGLES: usize = 32;

/// A room, a portal, a reflection probe or light points, which take the place of a mesh instance.
pub struct Marker {
    pub kind: Kind,
    pub node_from_marker: DAffine3,
}

pub type Triangle = [DVec3; 3];

/// Returns the marker that an instance stands for, if its `name` asks for one and its mesh has the shape for it.
pub fn marker(name: &str, instance: &MeshInstance, mesh: &ProcessedMesh, warnings: &mut Warnings) -> Option<Marker> {
    let (marker, mismatch) = match name.split_once('_').filter(|_| !mesh.is_deformable())? {
        ("Room", _) => (fit_box(&triangles(mesh), |size| Kind::Room(Room { size })), "a room, and is not a box"),
        ("ReflectionProbe", _) => (
            fit_box(&triangles(mesh), |size| {
                let is_indoors = !name.split('_').any(|word| word == "Outdoors");
                Kind::ReflectionProbe(ReflectionProbe { is_indoors, ..ReflectionProbe::new(size) }.into())
            }),
            "a reflection probe, and is not a box",
        ),
        ("Portal", _) => (fit_portal(&triangles(mesh)), "a portal, and is not a flat surface"),
        _ => return None,
    };
    if marker.is_none() {
        let cause = format!("\"{name}\" is named as {mismatch}; it is drawn as an ordinary mesh");
        warnings.add(WarningKind::Geometry, &instance.place, cause);
    }
    marker
}

fn triangles(mesh: &ProcessedMesh) -> Vec<Triangle> {
    mesh.submeshes.iter().flat_map(|submesh| submesh_triangles(mesh, submesh)).collect()
}

pub fn submesh_triangles(mesh: &ProcessedMesh, submesh: &Submesh) -> Vec<Triangle> {
    let ProcessedMesh { geometry, origin, .. } = mesh;
    let ranges = Some(&submesh.range).into_iter().filter(|range| range.topology == Topology::TriangleList);
    let indices = ranges.map(|range| &geometry.indices[range.batch_start as usize..][..range.batch_count as usize]);
    let position = |index: u32| origin + Vec3::from(geometry.positions[index as usize]).as_dvec3();
    indices.flat_map(|indices| indices.as_chunks::<3>().0).map(|triangle| triangle.map(position)).collect()
}

/// Returns a triangle's normal, as long as its area.
fn vector_area(triangle: &Triangle) -> DVec3 {
    let [a, b, c] = triangle;
    (b - a).cross(c - a) / 2.0
}

/// Returns the unit normal of the largest of some triangles.
fn dominant_normal<'a>(triangles: impl IntoIterator<Item = &'a Triangle>) -> Option<DVec3> {
    triangles.into_iter().map(vector_area).max_by(|a, b| a.length().total_cmp(&b.length()))?.try_normalize()
}

/// An oriented bounding box.
struct Obb {
    size: DVec3,
    mesh_from_box: DAffine3,
}

impl Obb {
    /// Returns the smallest box around some triangles whose z axis is `z`, and whose x axis is as near to `x` as can
    /// be.
    fn around(triangles: &[Triangle], x: DVec3, z: DVec3) -> Option<Self> {
        let y = z.cross(x).try_normalize()?;
        let axes = DMat3::from_cols(y.cross(z), y, z);
        let points = triangles.as_flattened().iter().map(|&point| axes.transpose() * point);
        let low = points.clone().fold(DVec3::MAX, DVec3::min);
        let high = points.fold(DVec3::MIN, DVec3::max);
        Some(Self { size: high - low, mesh_from_box: DAffine3::from_mat3_translation(axes, axes * low.midpoint(high)) })
    }
}

fn fit_box(triangles: &[Triangle], kind_of_size: impl Fn([f64; 3]) -> Kind) -> Option<Marker> {
    let z = dominant_normal(triangles)?;
    let x = dominant_normal(triangles.iter().filter(|face| vector_area(face).normalize_or(z).dot(z).abs() < 0.5))?;
    let Obb { size, mesh_from_box } = Obb::around(triangles, x, z)?;
    let box_from_mesh = mesh_from_box.inverse();
    let tolerance = FLATNESS * size.max_element();
    let is_on_a_side = |triangle: &Triangle| {
        let [a, b, c] = triangle.map(|point| box_from_mesh.transform_point3(point));
        a.min(b).min(c).max(-a.max(b).max(c)).cmpge(size / 2.0 - tolerance).any()
    };
    // A room's visible shell, with holes for its doors, is no marker.
    let area: f64 = triangles.iter().map(|triangle| vector_area(triangle).length()).sum();
    let is_closed = area > 0.999 * 2.0 * (size.x * size.y + size.y * size.z + size.z * size.x);
    let marker = Marker { kind: kind_of_size(size.into()), node_from_marker: mesh_from_box };
    (is_closed && triangles.iter().all(is_on_a_side)).then_some(marker)
}

/// An opening of another outline, such as an arch, gets the rectangle around it.
fn fit_portal(triangles: &[Triangle]) -> Option<Marker> {
    let z = dominant_normal(triangles)?;
    let edges = triangles.iter().take(CANDIDATE_TRIANGLES).flat_map(|&[a, b, c]| [b - a, c - b, a - c]);
    let area = |candidate: &Obb| candidate.size.x * candidate.size.y;
    let candidates = edges.filter_map(|edge| Obb::around(triangles, edge, z));
    let Obb { size, mesh_from_box } = candidates.min_by(|a, b| area(a).total_cmp(&area(b)))?;
    let kind = Kind::Portal(Portal { size: [size.x, size.y], open: true });
    (size.z <= FLATNESS * size.max_element()).then_some(Marker { kind, node_from_marker: mesh_from_box })
}
