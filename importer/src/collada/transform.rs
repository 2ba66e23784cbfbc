//! The six transform elements of a `<node>`, from their numbers to a matrix in the file's space.

use super::xml::Element;
use glam::{DAffine3, DMat3, DMat4, DVec3};
use vizir_formats::Result;

/// How many numbers the element of this name holds, if it is a transform.
pub fn arity(name: &str) -> Option<usize> {
    match name {
        "translate" | "scale" => Some(3),
        "rotate" => Some(4),
        "skew" => Some(7),
        "lookat" => Some(9),
        "matrix" => Some(16),
        _ => None,
    }
}

/// The transform elements of a node, outermost first.
pub fn elements(node: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    node.children().filter(|child| arity(child.name()).is_some())
}

/// The numbers of a transform element.
pub fn values(element: Element) -> Result<Vec<f64>> {
    let values = element.finite_floats()?;
    match arity(element.name()) {
        Some(arity) if arity != values.len() => {
            Err(element.error(format!("<{}> holds {} numbers, and needs {arity}", element.name(), values.len())))
        }
        _ => Ok(values),
    }
}

/// A node's transform without its animation.
pub fn of_node(node: Element) -> Result<DAffine3> {
    elements(node).try_fold(DAffine3::IDENTITY, |outer, inner| Ok(outer * matrix(inner.name(), &values(inner)?)))
}

/// The transform of the element `name`. `values` has its [`arity`].
pub fn matrix(name: &str, values: &[f64]) -> DAffine3 {
    let vector = |first: usize| DVec3::from_slice(&values[first..]);
    match name {
        "translate" => DAffine3::from_translation(vector(0)),
        "scale" => DAffine3::from_scale(vector(0)),
        "rotate" => match vector(0).try_normalize() {
            Some(axis) => DAffine3::from_axis_angle(axis, values[3].to_radians()),
            None => DAffine3::IDENTITY,
        },
        "skew" => skew(values[0].to_radians(), vector(1), vector(4)).unwrap_or(DAffine3::IDENTITY),
        "lookat" => look_at(vector(0), vector(3), vector(6)),
        _ => from_rows(values),
    }
}

/// Restates the `values` of the element `name` in another unit and other axes. `change` converts a point to those: it
/// permutes the axes and scales them alike.
pub fn change_axes(name: &str, values: &mut [f64], change: DMat3) {
    let rotation = change / change.x_axis.length();
    let mut convert = |first: usize, matrix: DMat3| {
        (matrix * DVec3::from_slice(&values[first..])).write_to_slice(&mut values[first..]);
    };
    match name {
        "translate" => convert(0, change),
        "scale" => convert(0, rotation.abs()),
        "rotate" => convert(0, rotation),
        "skew" => [1, 4].into_iter().for_each(|first| convert(first, rotation)),
        "lookat" => [0, 3, 6].into_iter().for_each(|first| convert(first, change)),
        _ => {
            let changed = DAffine3::from_mat3(change) * from_rows(values) * DAffine3::from_mat3(change.inverse());
            DMat4::from(changed).transpose().write_cols_to_slice(values);
        }
    }
}

/// The affine part of 16 numbers in Collada's order, row by row.
pub fn from_rows(rows: &[f64]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_slice(rows).transpose())
}

/// Places an eye so that its -Z points at `interest`.
fn look_at(eye: DVec3, interest: DVec3, up: DVec3) -> DAffine3 {
    let back = (eye - interest).normalize_or(DVec3::Z);
    let right = up.cross(back).try_normalize().unwrap_or_else(|| back.any_orthonormal_vector());
    DAffine3::from_cols(right, back.cross(right), back, eye)
}

/// RenderMan's skew, which Collada adopts: points slide along `along`, so that `rotated` turns by `angle` towards it.
fn skew(angle: f64, rotated: DVec3, along: DVec3) -> Option<DAffine3> {
    let along = along.try_normalize()?;
    let across = rotated.reject_from_normalized(along).try_normalize()?;
    let before = rotated.dot(along).atan2(rotated.dot(across));
    let slide = along * ((before + angle).tan() - before.tan());
    Some(DAffine3::from_mat3(DMat3::IDENTITY + DMat3::from_cols(slide * across.x, slide * across.y, slide * across.z)))
}
