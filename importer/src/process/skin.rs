//! Fits a skin to what a geometry file holds: a table of the joints in use, and 16-bit weights.

use super::weld::WeldedMesh;
use crate::{
    limits,
    source::{Influence, NO_INDEX, Skin, check_transform},
};
use glam::{DMat4, Mat4};
use vizir_formats::{
    Result,
    geometry::{FULL_WEIGHT, FurtherInfluence, MAX_JOINTS},
};

/// How many of a vertex's joints are vertex attributes. The others are its further influences.
const FIRST_INFLUENCES: usize = 4;

/// An entry of a geometry's joint table.
pub struct BoundJoint {
    pub name: String,
    /// Its index among the skin's joints.
    pub source_index: usize,
}

/// Gives a mesh its joint table and its vertices' influences. The result is the table from index 1 on, since joint 0
/// stands for the model itself.
pub fn bind(mut skin: Skin, mesh: &mut WeldedMesh) -> Result<Vec<BoundJoint>> {
    skin.influences.iter_mut().for_each(normalise);

    // Joints that move no vertex take no place in the table.
    let mut table = Vec::new();
    let mut table_indices = vec![0u16; skin.joints.len()];
    for influence in skin.influences.iter().flatten().filter(|influence| influence.joint != NO_INDEX) {
        let joint = influence.joint as usize;
        if table_indices[joint] != 0 {
            continue;
        }
        if table.len() + 1 == MAX_JOINTS {
            return Err(skin.place.limit_error(format!("the skin is past the limit of {} joints", table.len())));
        }
        table.push(BoundJoint { name: skin.joints[joint].name.clone(), source_index: joint });
        table_indices[joint] = table.len() as u16;
    }

    let geometry = &mut mesh.geometry;
    geometry.joints.push(Mat4::IDENTITY.to_cols_array());
    for joint in &table {
        let inverse_bind = skin.joints[joint.source_index].inverse_bind;
        check_transform(&inverse_bind, || skin.place.clone())?;
        geometry.joints.push(DMat4::from(inverse_bind).as_mat4().to_cols_array());
    }
    let table_index = |influence: &Influence| table_indices.get(influence.joint as usize).copied().unwrap_or(0);
    for (vertex, &position) in (0..).zip(&mesh.position_indices) {
        let influences = &skin.influences[position as usize];
        let (first, further) = influences.split_at(influences.len().min(FIRST_INFLUENCES));
        geometry.joint_indices.push(std::array::from_fn(|rank| first.get(rank).map_or(0, table_index)));
        geometry.weights.push(first_weights(first));
        if geometry.further_influences.len() + further.len() > limits::FURTHER_INFLUENCES {
            let limit = limits::FURTHER_INFLUENCES;
            let cause = format!("the skin is past the limit of {limit} weights beyond each vertex's first four");
            return Err(skin.influences_place.limit_error(cause));
        }
        let further = further.iter().zip(quantise(further, 1.0));
        geometry.further_influences.extend(further.map(|(influence, weight)| FurtherInfluence {
            vertex,
            joint: table_index(influence),
            weight,
        }));
    }
    Ok(table)
}

/// Leaves a position one influence for each joint that moves it, the heaviest first, with weights that add up to 1.
fn normalise(influences: &mut Vec<Influence>) {
    influences.retain(|influence| influence.weight > 0.0 && influence.weight <= f64::from(f32::MAX));
    influences.sort_by_key(|influence| influence.joint);
    influences.dedup_by(|later, earlier| {
        let is_repeat = later.joint == earlier.joint;
        if is_repeat {
            earlier.weight += later.weight;
        }
        is_repeat
    });
    influences.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let total = total_weight(influences);
    influences.iter_mut().for_each(|influence| influence.weight /= total);
    // Exporters leave weights that are too slight to store.
    let stored = influences.partition_point(|influence| influence.weight * f64::from(FULL_WEIGHT) >= 0.5);
    influences.truncate(stored);
}

fn total_weight(influences: &[Influence]) -> f64 {
    influences.iter().map(|influence| influence.weight).sum()
}

/// Returns weights that add up to exactly 1. With no influence, all of it is joint 0's.
fn first_weights(first: &[Influence]) -> [u16; FIRST_INFLUENCES] {
    let mut weights = [FULL_WEIGHT, 0, 0, 0];
    for (stored, weight) in weights.iter_mut().zip(quantise(first, total_weight(first))) {
        *stored = weight;
    }
    weights
}

/// Returns each weight's share of `whole`. The running sum is rounded, so that the errors do not add up.
fn quantise(influences: &[Influence], whole: f64) -> impl Iterator<Item = u16> {
    let steps = move |sum: f64| (sum / whole * f64::from(FULL_WEIGHT)).round() as u16;
    influences.iter().scan(0.0, move |sum, influence| {
        let before = steps(*sum);
        *sum += influence.weight;
        Some(steps(*sum) - before)
    })
}
