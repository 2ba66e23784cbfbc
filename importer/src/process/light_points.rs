//! The naming rule for light points: each separate piece of a mesh named `LightPoints_NAME` is one, in its material's
//! colour. A word of the name such as `250cd` gives their intensity.

use super::{
    mesh::ProcessedMesh,
    rooms::{Marker, Triangle, submesh_triangles},
};
use crate::{
    names,
    source::{MeshInstance, SourceMaterial, SourceScene},
};
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;
use vizir_formats::{
    WarningKind, Warnings,
    scene::{Kind, LightPoint, LightPoints, MAX_LIGHT_POINTS},
};

/// The box around triangles that share corners.
#[derive(Clone, Copy)]
struct Piece {
    low: DVec3,
    high: DVec3,
}

/// Returns the light points that an instance stands for, if its `name` asks for them and they are within the limits.
pub fn marker(
    name: &str,
    instance: &MeshInstance,
    mesh: &ProcessedMesh,
    scene: &SourceScene,
    warnings: &mut Warnings,
) -> Option<Marker> {
    let words = name.strip_prefix(names::DUSK).unwrap_or(name).strip_prefix("LightPoints_")?.split('_');
    let metres_per_unit = scene.nodes.world_from_node(instance.node).matrix3.determinant().abs().cbrt();
    let mut points = Vec::new();
    let mut sizes = Vec::new();
    for (submesh, binding) in mesh.submeshes.iter().zip(&instance.materials) {
        let color = color(&scene.materials[binding.material]);
        for Piece { low, high } in pieces(&submesh_triangles(mesh, submesh)) {
            let position = (low.midpoint(high) - mesh.origin).into();
            points.push(LightPoint { position, color, ..LightPoint::default() });
            sizes.push((high - low).max_element() * metres_per_unit);
        }
    }
    sizes.sort_by(f64::total_cmp);
    let default = LightPoints::default();
    let stated = words.filter_map(|word| word.strip_suffix("cd")?.parse::<u32>().ok()).next();
    let points = LightPoints {
        size: sizes.get(sizes.len() / 2).copied().unwrap_or(default.size),
        intensity: stated.map_or(default.intensity, f64::from),
        dusk: name.starts_with(names::DUSK),
        points: points.into(),
        ..default
    };
    if mesh.is_deformable() || !(1..=MAX_LIGHT_POINTS).contains(&points.points.len()) || !points.is_in_range() {
        let cause = format!(
            "\"{name}\" is named as light points, and is not 1 to {MAX_LIGHT_POINTS} small rigid pieces; \
            it is drawn as an ordinary mesh"
        );
        warnings.add(WarningKind::Geometry, &instance.place, cause);
        return None;
    }
    Some(Marker { kind: Kind::LightPoints(points.into()), node_from_marker: DAffine3::from_translation(mesh.origin) })
}

/// Returns the hue of a material's emission or else of its diffuse colour, at full brightness.
fn color(material: &SourceMaterial) -> [f64; 3] {
    let colors = [&material.emission, &material.diffuse].into_iter().filter_map(|input| input.color.map(DVec3::from));
    let mut hues = colors.map(|color| color.max(DVec3::ZERO) / color.max_element());
    hues.find(|hue| hue.is_finite() && *hue != DVec3::ZERO).unwrap_or(DVec3::ONE).into()
}

/// Returns the connected components, in the order of their first triangles.
fn pieces(triangles: &[Triangle]) -> Vec<Piece> {
    let key = |corner: DVec3| corner.to_array().map(f64::to_bits);
    let mut at_corner: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, triangle) in triangles.iter().enumerate() {
        triangle.iter().for_each(|&corner| at_corner.entry(key(corner)).or_default().push(index));
    }
    let mut pieces = Vec::new();
    for (first, triangle) in triangles.iter().enumerate() {
        if !at_corner.contains_key(&key(triangle[0])) {
            continue;
        }
        let mut piece = Piece { low: DVec3::MAX, high: DVec3::MIN };
        let mut pending = vec![first];
        while let Some(index) = pending.pop() {
            for corner in triangles[index] {
                piece = Piece { low: piece.low.min(corner), high: piece.high.max(corner) };
                pending.extend(at_corner.remove(&key(corner)).into_iter().flatten());
            }
        }
        pieces.push(piece);
    }
    pieces
}
