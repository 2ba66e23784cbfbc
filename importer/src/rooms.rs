//! The naming rule for interiors: a box named `Room_NAME` is a room, and a flat mesh named `Portal_NAME` a portal.

use crate::{
    asset::{Exporter, Space},
    mesh::shape::{Recipe, Shape},
    names,
    read::document::Element,
    tree::Tree,
};
use glam::{DAffine3, DMat3, DVec3, Vec3};
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result, WarningKind, Warnings,
    scene::{Kind, Node, Portal, Room, Topology},
    transform::Transform,
};

/// How far a vertex may stray from its face, as a share of the mesh's size.
const SLACK: f64 = 1e-3;
/// The triangles whose edges are tried as a side of a portal.
const TRIED: usize = 32;

/// The node that takes the place of a mesh, by its item and its `<instance_geometry>`.
pub type Markers<'a> = FxHashMap<(usize, Element<'a>), Node>;

type Triangle = [DVec3; 3];

pub fn read<'a>(tree: &Tree<'a>, source: (Space, Exporter), warnings: &mut Warnings) -> Result<Markers<'a>> {
    let mut markers = Markers::default();
    for (item, instance) in tree.instances("instance_geometry") {
        let name = tree.instance_label(item).unwrap_or_default();
        let (fit, fault): (fn(&[Triangle]) -> _, _) = match name.split_once('_') {
            Some(("Room", _)) => (room, "a room, and is not a box"),
            Some(("Portal", _)) => (portal, "a portal, and is not a flat surface"),
            _ => continue,
        };
        // Its faults matter only if it is drawn, and are then found again.
        let mut unheard = Warnings::default();
        let Some(recipe) = Recipe::of(instance, &mut unheard) else { continue };
        let shape = Shape::read(recipe, source, &[], &mut unheard)?;
        match fit(&triangles(&shape)) {
            Some((kind, placement)) => {
                let (name, transform) = (names::text(name), Transform::from_affine(&placement));
                markers.insert((item, instance), Node { name, transform, kind, ..Node::default() });
            }
            None => instance.warn(
                warnings,
                WarningKind::Geometry,
                format!("\"{name}\" is named as {fault}; it is drawn as an ordinary mesh"),
            ),
        }
    }
    Ok(markers)
}

fn triangles(Shape { geometry, batches, origin, .. }: &Shape) -> Vec<Triangle> {
    let ranges = batches.iter().map(|batch| &batch.range).filter(|range| range.topology == Topology::TriangleList);
    let indices = ranges.map(|range| &geometry.indices[range.batch_start as usize..][..range.batch_count as usize]);
    let point = |index: u32| origin + Vec3::from(geometry.positions[index as usize]).as_dvec3();
    indices.flat_map(|indices| indices.as_chunks::<3>().0).map(|corners| corners.map(point)).collect()
}

/// Square to a triangle, and as long as its area.
fn area([a, b, c]: &Triangle) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

/// The normal of the largest of some triangles.
fn facing<'a>(triangles: impl IntoIterator<Item = &'a Triangle>) -> Option<DVec3> {
    triangles.into_iter().map(area).max_by(|a, b| a.length().total_cmp(&b.length()))?.try_normalize()
}

/// The smallest box around triangles that has its z and, as nearly as can be, its x along these: its size and place.
fn enclose(triangles: &[Triangle], x: DVec3, z: DVec3) -> Option<(DVec3, DAffine3)> {
    let y = z.cross(x).try_normalize()?;
    let axes = DMat3::from_cols(y.cross(z), y, z);
    let points = triangles.as_flattened().iter().map(|&point| axes.transpose() * point);
    let (low, high) = points.fold((DVec3::MAX, DVec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
    Some((high - low, DAffine3::from_mat3_translation(axes, axes * low.midpoint(high))))
}

fn room(triangles: &[Triangle]) -> Option<(Kind, DAffine3)> {
    let z = facing(triangles)?;
    let x = facing(triangles.iter().filter(|it| area(it).normalize_or(z).dot(z).abs() < 0.5))?;
    let (size, placement) = enclose(triangles, x, z)?;
    let (own_from_mesh, slack) = (placement.inverse(), SLACK * size.max_element());
    let is_on_face = |triangle: &Triangle| {
        let [a, b, c] = triangle.map(|point| own_from_mesh.transform_point3(point));
        a.min(b).min(c).max(-a.max(b).max(c)).cmpge(size / 2.0 - slack).any()
    };
    // A room's visible shell, with holes for its doors, is no marker.
    let covered: f64 = triangles.iter().map(|it| area(it).length()).sum();
    let is_closed = covered > 0.999 * 2.0 * (size.x * size.y + size.y * size.z + size.z * size.x);
    (is_closed && triangles.iter().all(is_on_face)).then_some((Kind::Room(Room { size: size.into() }), placement))
}

/// An opening of another outline, such as an arch, gets the rectangle around it.
fn portal(triangles: &[Triangle]) -> Option<(Kind, DAffine3)> {
    let z = facing(triangles)?;
    let edges = triangles.iter().take(TRIED).flat_map(|&[a, b, c]| [b - a, c - b, a - c]);
    let boxes = edges.filter_map(|edge| enclose(triangles, edge, z));
    let (size, placement) = boxes.min_by(|(a, _), (b, _)| (a.x * a.y).total_cmp(&(b.x * b.y)))?;
    let portal = Portal { size: [size.x, size.y], open: true };
    (size.z <= SLACK * size.max_element()).then_some((Kind::Portal(portal), placement))
}
