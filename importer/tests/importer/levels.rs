use crate::support::*;
use glam::{DMat3, DVec3, Vec2, Vec3};
use std::f32::consts::TAU;
use vizir_formats::geometry::{Geometry, LodRange};

/// Imports a grid of 40 by 40 squares, whose points `place` gives from u and v, so many times over.
fn grid(instances: usize, place: impl Fn(f32, f32) -> [f32; 3]) -> Geometry {
    mapped_grid(instances, place, "")
}

/// `inputs` can take u and v from the source `uv`.
fn mapped_grid(instances: usize, place: impl Fn(f32, f32) -> [f32; 3], inputs: &str) -> Geometry {
    import(&dae("", &grid_mesh(place, inputs), &format!("<node>{MESH}</node>").repeat(instances))).geometry("x.geo")
}

fn grid_mesh(place: impl Fn(f32, f32) -> [f32; 3], inputs: &str) -> String {
    mesh_with_uvs(place, |u, v| [u, v], inputs)
}

fn mesh_with_uvs(place: impl Fn(f32, f32) -> [f32; 3], map: impl Fn(f32, f32) -> [f32; 2], inputs: &str) -> String {
    let uvs = (0..41 * 41).map(|at| [(at % 41) as f32 / 40.0, (at / 41) as f32 / 40.0]);
    let points = uvs.clone().flat_map(|[u, v]| place(u, v));
    let corners = (0..40 * 40).map(|at| at + at / 40).flat_map(|at| [at, at + 1, at + 42, at, at + 42, at + 41]);
    let rest = format!(
        "{}<triangles>{VERTEX}{inputs}<p>{}</p></triangles>",
        source("uv", 2, &uvs.flat_map(|[u, v]| map(u, v)).map(|it| format!("{it} ")).collect::<String>()),
        corners.map(|it| format!("{it} ")).collect::<String>()
    );
    geometry("mesh", &points.map(|it| format!("{it} ")).collect::<String>(), &rest)
}

fn indices<'a>(geometry: &'a Geometry, level: &LodRange) -> &'a [u32] {
    &geometry.lod_indices[level.start as usize..][..level.count as usize]
}

fn corners(geometry: &Geometry, level: &LodRange) -> Vec<Vec3> {
    indices(geometry, level).iter().map(|&index| geometry.positions[index as usize].into()).collect()
}

/// The file's own triangles cut the true ring by this much: 4 (1 - cos 4.5°).
const FACETING: f32 = 0.0124;

fn ring(u: f32, v: f32) -> [f32; 3] {
    let around = TAU * u.fract();
    let across = TAU * v.fract();
    [(2.0 + across.cos()) * around.cos(), (2.0 + across.cos()) * around.sin(), across.sin()]
}

const UVS: &str = r##"<input semantic="TEXCOORD" source="#uv" offset="0"/>"##;

/// The weights of 45 points all over a triangle.
fn dense() -> impl Iterator<Item = DVec3> {
    (0..=8).flat_map(|a| (0..=8 - a).map(move |b| DVec3::new(a.into(), b.into(), (8 - a - b).into()) / 8.0))
}

/// For each triangle, its corners' positions as columns, and their UVs as columns of (u, v, 1).
fn faces(geometry: &Geometry, indices: &[u32]) -> Vec<[DMat3; 2]> {
    let position = |at: u32| Vec3::from(geometry.positions[at as usize]).as_dvec3();
    let uv = |at: u32| Vec2::from(geometry.uvs[0][at as usize]).extend(1.0).as_dvec3();
    let columns = |[a, b, c]: [DVec3; 3]| DMat3::from_cols(a, b, c);
    indices.as_chunks().0.iter().map(|it: &[u32; 3]| [it.map(position), it.map(uv)].map(columns)).collect()
}

fn distance(point: DVec3, corners: DMat3) -> f64 {
    let [a, b, c] = [0, 1, 2].map(|at| corners.col(at) - point);
    let normal = (b - a).cross(c - a).normalize();
    let edges = [[a, b], [b, c], [c, a]];
    if edges.iter().all(|[from, to]| from.cross(*to).dot(normal) >= 0.0) {
        return a.dot(normal).abs();
    }
    let to_edge = |[from, to]: [DVec3; 2]| {
        from.lerp(to, (from.dot(from - to) / from.distance_squared(to)).clamp(0.0, 1.0)).length()
    };
    edges.map(to_edge).into_iter().fold(f64::INFINITY, f64::min)
}

/// A dense sample of `from`, as its position and UV, for which no face of `to` is good enough.
fn find_stray(
    from: &[[DMat3; 2]],
    to: &[[DMat3; 2]],
    is_good: impl Fn([DVec3; 2], &[DMat3; 2]) -> bool,
) -> Option<[DVec3; 2]> {
    // The search spreads from the face that served last, which makes it quick.
    let mut last = 0;
    from.iter().flat_map(|face| dense().map(|weights| face.map(|it| it * weights))).find(|&sample| {
        let outward = (0..to.len()).flat_map(|step| [last + step, last + to.len() - step]);
        let found = outward.map(|at| at % to.len()).take(to.len() + 2).find(|&at| is_good(sample, &to[at]));
        found.inspect(|&at| last = at).is_none()
    })
}

/// Noise from 0 to 1 that is the same on both sides of the ring's seams.
fn noise(u: f32, v: f32) -> f32 {
    ((127.1 * u.fract() + 311.7 * v.fract()).sin() * 4375.85).rem_euclid(1.0)
}

#[test]
fn no_point_of_a_level_or_of_its_original_is_farther_from_the_other_than_it_says() {
    let rough = |u, v| ring(u, v).map(|it| it * (1.0 + 0.003 * noise(u, v)));
    let waves = |u: f32, v: f32| [u, v, 0.02 * (9.0 * u).sin() * (7.0 * v + 3.0 * u).cos()];
    // Its creases and its uneven cells make the edges of a level wind and cross over the original.
    let creased = |u: f32, v: f32| {
        let [x, y, z] = ring(u + 0.01 * noise(u, v), v + 0.01 * noise(v, u));
        [x, y, z.clamp(-0.5, 0.8)]
    };
    // It has a pinhole in each end.
    let tank = |u: f32, v: f32| {
        let latitude = Vec2::from_angle(3.1 * (v - 0.5));
        (Vec2::from_angle(TAU * u.fract()) * latitude.x.powf(0.7)).extend(latitude.y).to_array()
    };
    let shapes: [&dyn Fn(f32, f32) -> [f32; 3]; 5] = [&ring, &rough, &waves, &creased, &tank];
    for instances in [1, 10] {
        for geometry in shapes.map(|shape| mapped_grid(instances, shape, UVS)) {
            assert!(!geometry.lods.is_empty());
            let original = faces(&geometry, &geometry.indices);
            for level in &geometry.lods {
                let own = faces(&geometry, indices(&geometry, level));
                let is_near =
                    |[point, _]: [DVec3; 2], face: &[DMat3; 2]| distance(point, face[0]) <= level.distance.into();
                assert_eq!(find_stray(&own, &original, is_near), None, "{level:?}");
                assert_eq!(find_stray(&original, &own, is_near), None, "{level:?}");
                assert!(level.distance <= level.errors[0] && level.errors[0] <= level.errors[1], "{level:?}");
            }
        }
    }
}

#[test]
fn no_level_moves_a_texel_by_more_than_it_says() {
    let maps: [fn(f32, f32) -> [f32; 2]; 5] = [
        |u, v| [u, v],
        |u, v| [(u - 0.5).abs(), -v],
        |u, v| [u * u / 50.0, (v + 0.1 * (TAU * v).sin()) / 50.0],
        |u, v| [ring(u, v)[0], ring(u, v)[1]],
        |u, v| [u + 0.012 * noise(u, v), v + 0.012 * noise(v, u)],
    ];
    for ((case, map), instances) in maps.into_iter().enumerate().flat_map(|it| [(it, 1), (it, 10)]) {
        let mesh = mesh_with_uvs(ring, map, UVS);
        let geometry = import(&dae("", &mesh, &format!("<node>{MESH}</node>").repeat(instances))).geometry("x.geo");
        let original: Vec<_> =
            faces(&geometry, &geometry.indices).into_iter().map(|[at, uvs]| [at, uvs.inverse()]).collect();
        let holds = |uv: DVec3, face: &[DMat3; 2]| (face[1] * uv).min_element() >= -1e-4;
        let textured: Vec<_> = geometry.lods.iter().filter(|it| it.errors[1].is_finite()).collect();
        assert!(!textured.is_empty());
        for level in textured {
            let is_near = |[point, uv]: [DVec3; 2], face: &[DMat3; 2]| {
                holds(uv, face) && (face[0] * (face[1] * uv)).distance(point) <= level.errors[1].into()
            };
            // A texel beyond the edge of the original's chart has no place there to be compared with.
            let mut own = faces(&geometry, indices(&geometry, level));
            own.retain(|&face| find_stray(&[face], &original, |[_, uv], other| holds(uv, other)).is_none());
            assert!(3 * own.len() > level.count as usize / 3);
            assert_eq!(find_stray(&own, &original, is_near), None, "map {case}, {level:?}");
        }
    }
}

#[test]
fn no_level_moves_a_texel_from_its_place_on_the_true_ring_by_more_than_it_says() {
    let geometry = mapped_grid(10, ring, UVS);
    assert!(geometry.lods.len() >= 4);
    for level in &geometry.lods {
        for [positions, uvs] in faces(&geometry, indices(&geometry, level)) {
            for weights in dense() {
                let uv = (uvs * weights).as_vec3();
                let moved = (positions * weights).as_vec3().distance(ring(uv.x, uv.y).into());
                assert!(moved <= level.errors[1] + FACETING, "{level:?} moves a texel by {moved}");
            }
        }
    }
}

#[test]
fn collapsed_levels_need_fewer_triangles_than_quadric_ones_for_the_same_error() {
    let [quick, fitted] = [1, 10].map(|instances| grid(instances, ring).lods);
    let fewest = fitted.iter().filter(|it| it.errors[0] <= quick[0].errors[0]).map(|it| it.count).min().unwrap();
    assert!(3 * fewest < 2 * quick[0].count, "{fewest} indices beside {:?}", quick[0]);
}

#[test]
fn a_sheet_that_is_modelled_from_both_sides_gets_levels() {
    let front = grid_mesh(ring, r##"<input semantic="NORMAL" source="#xyz" offset="0"/>"##);
    let corners = front.split_once("<p>").unwrap().1.split_once("</p>").unwrap().0;
    let back: Vec<_> = corners.split_whitespace().rev().collect();
    let mesh = front.replace("</p>", &(back.join(" ") + "</p>"));
    let levels = import(&dae("", &mesh, &format!("<node>{MESH}</node>").repeat(10))).geometry("x.geo").lods;
    assert!(levels.last().is_some_and(|it| it.batch[1] == 2 * 9600 && 2 * it.count < it.batch[1]), "{levels:?}");
}

#[test]
fn a_level_that_loses_a_thin_spike_says_so() {
    let geometry =
        grid(
            1,
            |u, v| if (u, v) == (0.5, 0.5) { [0.0, 0.0, 3.0] } else { [(u - 0.5).powi(5), (v - 0.5).powi(5), 0.0] },
        );
    assert!(!geometry.lods.is_empty());
    for level in &geometry.lods {
        let tip = corners(&geometry, level).iter().map(|it| it.z).fold(0.0, f32::max);
        assert!(3.0 - tip <= level.errors[0] + 1e-3, "{level:?} reaches {tip}");
    }
}

#[test]
fn the_edge_of_a_ground_tile_stays_put() {
    let geometry = grid(10, |u, v| [u, 0.01 * (9.0 * u).sin() * (7.0 * v).cos(), -v]);
    let coarsest = corners(&geometry, geometry.lods.last().unwrap());
    let is_edge = |it: &Vec3| [it.x, -it.z].iter().any(|along| along.min(1.0 - along) < 1e-6);
    let edge: Vec<Vec3> =
        geometry.indices.iter().map(|&at| geometry.positions[at as usize].into()).filter(is_edge).collect();
    assert!(coarsest.len() < geometry.indices.len() / 4 && edge.len() > 160);
    assert!(edge.iter().all(|point| coarsest.iter().any(|it| it.distance(*point) < 1e-6)));
}

#[test]
fn the_ends_of_a_long_thin_pipe_stay_round() {
    for instances in [1, 10] {
        let geometry = grid(instances, |u, v| [(TAU * u.fract()).cos(), (TAU * u.fract()).sin(), 200.0 * v]);
        let coarsest = corners(&geometry, geometry.lods.last().unwrap());
        let end: std::collections::HashSet<_> =
            coarsest.iter().filter(|it| it.z == 0.0).map(|it| it.to_array().map(f32::to_bits)).collect();
        assert_eq!(end.len(), 40);
    }
}

#[test]
fn degenerate_and_extreme_meshes_give_files_that_can_be_read() {
    for (instances, scale) in
        [1, 10].into_iter().flat_map(|it| [0.0, 1e-38, 1e-20, 1e18, 1e36].map(|scale| (it, scale)))
    {
        let shapes = [
            grid(instances, |u, v| ring(u, v).map(|it| it * scale)),
            grid(instances, |u, v| [u * scale, v, 0.0]),
            grid(instances, |u, v| if u == v { [scale; 3] } else { ring(u, v) }),
        ];
        assert!(shapes.iter().flat_map(|it| &it.lods).all(|it| it.errors[0].is_finite() && it.count < it.batch[1]));
    }
}
