//! Checks what a reader passes on unchecked: that vertex indices are in range, and that numbers are usable.

use crate::source::{
    Attribute, CameraMotion, CornerIndices, MeshShape, NO_INDEX, NodeTree, Primitive, SourceCamera, check_transform,
    is_usable_position,
};
use std::ops::RangeInclusive;
use vizir_formats::{Result, WarningKind, Warnings, scene::Camera, track::Lens};

/// The fields of view, in degrees, and the lengths, in metres, from which clip planes can be written and read back.
const ANGLES: RangeInclusive<f64> = 0.001..=179.9;
const LENGTHS: RangeInclusive<f64> = 1e-6..=1e12;

pub fn nodes(nodes: &NodeTree) -> Result<()> {
    nodes.0.iter().try_for_each(|node| check_transform(&node.transform, || node.place.clone()))
}

/// A UV index that is out of range is only a warning, since exporters write those for faces that have no UVs.
pub fn shape(shape: &MeshShape, warnings: &mut Warnings) -> Result<()> {
    let has_junk = !shape.positions.iter().copied().all(is_usable_position);
    for Primitive { positions, normals, tangents, uv_sets, colors, .. } in &shape.primitives {
        let count = shape.positions.len();
        if let Some(&index) = positions.indices.iter().max().filter(|&&index| index as usize >= count) {
            return Err(positions.place.error(out_of_range(positions, index, count)));
        }
        normals.iter().try_for_each(attribute)?;
        tangents.iter().try_for_each(attribute)?;
        colors.iter().try_for_each(attribute)?;
        if let Some((uvs, cause)) = uv_sets.iter().find_map(|uvs| Some((uvs, first_out_of_range(uvs)?))) {
            warnings.add(WarningKind::Geometry, &uvs.corners.place, format!("{cause}; 0 is used"));
        }
        let is_junk = |index: &&u32| !is_usable_position(shape.positions[**index as usize]);
        if has_junk && let Some(index) = positions.indices.iter().find(is_junk) {
            return Err(shape.positions_place.error(unusable_position(*index)));
        }
    }
    Ok(())
}

pub fn unusable_position(index: u32) -> String {
    format!("position {index} is not a number, or in metres is too large for one to hold")
}

fn attribute<T>(attribute: &Attribute<T>) -> Result<()> {
    first_out_of_range(attribute).map_or(Ok(()), |cause| Err(attribute.corners.place.error(cause)))
}

fn first_out_of_range<T>(attribute: &Attribute<T>) -> Option<String> {
    let count = attribute.values.len();
    let index = attribute.corners.indices.iter().find(|&&index| index as usize >= count && index != NO_INDEX)?;
    Some(out_of_range(&attribute.corners, *index, count))
}

fn out_of_range(corners: &CornerIndices, index: u32, count: usize) -> String {
    format!("index {} is outside the {count} values of this {} input", index as i32, corners.semantic)
}

/// Drops the clip planes and replaces the lenses that no picture could be drawn with. A frame keeps its own clip planes
/// only if they move.
pub fn repair_camera(camera: &mut SourceCamera, warnings: &mut Warnings) {
    let SourceCamera { optics, motion: CameraMotion { frames, optics_place, .. }, .. } = camera;
    let near_moves = frames.iter().any(|frame| frame.near != optics.near);
    let far_moves = frames.iter().any(|frame| frame.far != optics.far);
    let least_far = |near: Option<f64>| 1.001 * near.unwrap_or(Camera::DEFAULT_NEAR);
    optics.near = optics.near.filter(|near| LENGTHS.contains(near));
    optics.far = optics.far.filter(|far| LENGTHS.contains(far) && *far > least_far(optics.near));
    if !is_usable_lens(optics.lens) {
        warnings.add(WarningKind::Camera, &camera.place, "the camera has no usable field of view; 45 degrees is used");
        optics.lens = Lens::default();
    }
    let mut last_usable = optics.lens;
    let mut was_held = false;
    for frame in frames {
        // Planes that move onto the eye or through each other stop short of that.
        let length = |plane: f64| plane.max(*LENGTHS.start()).min(*LENGTHS.end());
        frame.near = frame.near.filter(|_| near_moves).map(length);
        let least_far = least_far(frame.near.or(optics.near));
        let far = if far_moves { frame.far } else { optics.far.filter(|&far| far < least_far) };
        frame.far = far.map(|far| length(far).max(least_far));
        if is_usable_lens(frame.lens) {
            last_usable = frame.lens;
        } else {
            frame.lens = last_usable;
            was_held = true;
        }
    }
    if was_held && let Some(place) = optics_place {
        let cause = "the lens moves past what a camera can see, such as 180 degrees; it holds its last usable value";
        warnings.add(WarningKind::Camera, place, cause);
    }
}

fn is_usable_lens(lens: Lens) -> bool {
    let range = if lens.orthographic { LENGTHS } else { ANGLES };
    lens.is_usable() && [lens.x, lens.y].iter().flatten().all(|extent| range.contains(extent))
}
