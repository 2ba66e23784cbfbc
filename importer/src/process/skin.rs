//! Fits a skin to what a geometry file holds: 255 joints, and four byte-sized weights for each vertex.

use super::weld::WeldedMesh;
use crate::source::{Influence, NO_INDEX, Skin, check_transform};
use glam::{DMat4, Mat4};
use vizir_formats::{Result, WarningKind, Warnings};

/// Joint indices are bytes, and joint 0 stands for the model itself.
const MAX_JOINTS: usize = 255;
const MAX_INFLUENCES: usize = 4;

/// An entry of a geometry's joint table.
pub struct BoundJoint {
    pub name: String,
    /// Its index among the skin's joints.
    pub source_index: usize,
}

/// Gives a mesh its joint table, joint indices and weights. The result is the table from index 1 on.
pub fn bind(mut skin: Skin, mesh: &mut WeldedMesh, warnings: &mut Warnings) -> Result<Vec<BoundJoint>> {
    keep_heaviest(&mut skin, warnings);

    // Joints that move no vertex take no place in the table.
    let mut table = Vec::new();
    let mut table_indices = vec![0u8; skin.joints.len()];
    for influence in skin.influences.iter().flatten().filter(|influence| influence.joint != NO_INDEX) {
        let joint = influence.joint as usize;
        if table_indices[joint] != 0 {
            continue;
        }
        if table.len() == MAX_JOINTS {
            warnings.add(
                WarningKind::Deformer,
                &skin.place,
                format!("joints past the first {MAX_JOINTS} move nothing"),
            );
            break;
        }
        table.push(BoundJoint { name: skin.joints[joint].name.clone(), source_index: joint });
        table_indices[joint] = table.len() as u8;
    }

    let geometry = &mut mesh.geometry;
    geometry.joints.push(Mat4::IDENTITY.to_cols_array());
    for joint in &table {
        let inverse_bind = skin.joints[joint.source_index].inverse_bind;
        check_transform(&inverse_bind, || skin.place.clone())?;
        geometry.joints.push(DMat4::from(inverse_bind).as_mat4().to_cols_array());
    }
    for &position in &mesh.position_indices {
        let influences = &skin.influences[position as usize];
        let table_index = |rank: usize| table_indices.get(influences.get(rank)?.joint as usize).copied();
        geometry.joint_indices.push(std::array::from_fn(|rank| table_index(rank).unwrap_or(0)));
        geometry.weights.push(quantise(influences));
    }
    Ok(table)
}

/// Leaves each position its heaviest influences, the heaviest first.
fn keep_heaviest(skin: &mut Skin, warnings: &mut Warnings) {
    let mut has_dropped = false;
    for influences in &mut skin.influences {
        influences.retain(|influence| influence.weight > 0.0);
        influences.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        has_dropped |= influences.len() > MAX_INFLUENCES;
        influences.truncate(MAX_INFLUENCES);
    }
    if has_dropped {
        let cause = "a vertex keeps its four heaviest joints; the rest are left out";
        warnings.add(WarningKind::Deformer, &skin.influences_place, cause);
    }
}

/// Returns the weights as bytes that add up to exactly 255.
fn quantise(influences: &[Influence]) -> [u8; MAX_INFLUENCES] {
    let total: f64 = influences.iter().map(|influence| influence.weight).sum();
    let byte =
        |rank: usize| influences.get(rank).map_or(0, |influence| (255.0 * influence.weight / total).round() as u8);
    let [second, third, fourth] = [1, 2, 3].map(byte);
    [255 - second - third - fourth, second, third, fourth]
}
