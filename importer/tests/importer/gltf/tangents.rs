use super::{deformers::geometry, file::*, materials::textured};
use crate::support::*;
use glam::{I16Vec3, Vec2, Vec3};
use serde_json::json;

/// Returns a normal-mapped square from -1 to 1 of so many cells a side, facing +Z. Its u is the distance from x = 0,
/// where the two halves of its layout meet.
fn mirrored_sheet(cells: u32) -> (Gltf, Vec<Vec2>) {
    let side = cells + 1;
    let points: Vec<Vec2> = (0..side * side)
        .map(|at| Vec2::new((at % side) as f32, (at / side) as f32) * 2.0 / cells as f32 - 1.0)
        .collect();
    let corners = (0..cells * cells).map(|cell| cell + cell / cells);
    let indices = Vec::from_iter(corners.flat_map(|at| [at, at + 1, at + side + 1, at, at + side + 1, at + side]));
    let mut file = textured(json!({"normalTexture": {"index": 0}}));
    file.primitive()["attributes"] = json!({
        "POSITION": file.floats("VEC3", &Vec::from_iter(points.iter().flat_map(|at| [at.x, at.y, 0.0]))),
        "NORMAL": file.floats("VEC3", &[0.0, 0.0, 1.0].repeat(points.len())),
        "TEXCOORD_0": file.floats("VEC2", &Vec::from_iter(points.iter().flat_map(|at| [at.x.abs(), -at.y]))),
    });
    file.primitive()["indices"] = file.accessor("SCALAR", &indices).into();
    (file, points)
}

fn direction(packed: [i16; 3]) -> Vec3 {
    I16Vec3::from(packed).as_vec3() / 32767.0
}

#[test]
fn a_mirrored_layout_is_split_at_its_seam_in_every_lod() {
    let geometry = geometry(&mirrored_sheet(10).0.import());
    assert!(!geometry.lod_indices.is_empty());
    for triangle in geometry.indices.as_chunks::<3>().0.iter().chain(geometry.lod_indices.as_chunks().0) {
        let side = triangle.iter().map(|&vertex| geometry.positions[vertex as usize][0]).sum::<f32>().signum();
        for vertex in triangle.map(|vertex| vertex as usize) {
            near(direction(geometry.tangents[vertex]), [side.into(), 0.0, 0.0]);
            near(direction(geometry.bitangents[vertex]), [0.0, 1.0, 0.0]);
        }
    }
}

#[test]
fn a_mesh_without_a_normal_map_has_no_tangents_even_if_its_file_does() {
    let (mut file, points) = mirrored_sheet(2);
    file.primitive()["attributes"]["TANGENT"] = file.floats("VEC4", &[1.0, 0.0, 0.0, 1.0].repeat(points.len())).into();
    file.json["materials"][0] = json!({"occlusionTexture": {"index": 0}});
    assert!(geometry(&file.import()).tangents.is_empty());
}

#[test]
fn split_vertices_keep_all_their_joints_and_a_morph_turns_their_tangents() {
    let (mut file, points) = mirrored_sheet(2);
    let quarter_turn = points.iter().flat_map(|&at| (at.perp() - at).extend(0.0).to_array());
    file.primitive()["targets"] = json!([{"POSITION": file.floats("VEC3", &Vec::from_iter(quarter_turn))}]);
    let joints = [(); 5].map(|()| file.add("nodes", json!({})));
    file.json["nodes"][0]["skin"] = file.add("skins", json!({"joints": joints})).into();
    // The fifth joint's weight tells the rows apart.
    let fifth = |y: f32| 0.1 + 0.05 * y;
    let first = Vec::from_iter(points.iter().flat_map(|at| [(1.0 - fifth(at.y)) / 4.0; 4]));
    let further = Vec::from_iter(points.iter().flat_map(|at| [fifth(at.y), 0.0, 0.0, 0.0]));
    for (set, (joints, weights)) in [([0u8, 1, 2, 3], first), ([4, 0, 0, 0], further)].into_iter().enumerate() {
        file.primitive()["attributes"][format!("JOINTS_{set}")] =
            file.accessor("VEC4", &joints.repeat(points.len())).into();
        file.primitive()["attributes"][format!("WEIGHTS_{set}")] = file.floats("VEC4", &weights).into();
    }

    let geometry = geometry(&file.import());
    let morph = &geometry.morphs[0];
    assert_eq!([geometry.positions.len(), morph.vertices.len()], [9 + 3; 2]);
    for (entry, vertex) in morph.vertices.iter().map(|&vertex| vertex as usize).enumerate() {
        let position = Vec3::from(geometry.positions[vertex]);
        close(geometry.influences(vertex).last().unwrap().weight, fifth(position.y).into());
        let at_rest =
            [(0, position), (2, direction(geometry.tangents[vertex])), (3, direction(geometry.bitangents[vertex]))];
        for (stream, at_rest) in at_rest {
            near(at_rest + Vec3::from(morph.differences[stream][entry]), Vec3::Z.cross(at_rest).as_dvec3().into());
        }
    }
}
