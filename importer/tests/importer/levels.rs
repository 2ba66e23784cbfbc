use crate::support::*;
use glam::{Vec2, Vec3};
use std::f32::consts::TAU;
use vizir_formats::geometry::{Geometry, Level};

/// Imports a grid of 24 by 24 squares, whose points `place` gives from u and v, so many times over.
fn grid(instances: usize, place: impl Fn(f32, f32) -> [f32; 3]) -> Geometry {
    mapped_grid(instances, place, "")
}

/// `inputs` can take u and v from the source `uv`.
fn mapped_grid(instances: usize, place: impl Fn(f32, f32) -> [f32; 3], inputs: &str) -> Geometry {
    import(&dae("", &grid_mesh(place, inputs), &format!("<node>{MESH}</node>").repeat(instances))).geometry("x.geo")
}

fn grid_mesh(place: impl Fn(f32, f32) -> [f32; 3], inputs: &str) -> String {
    let uvs = (0..25 * 25).map(|at| [(at % 25) as f32 / 24.0, (at / 25) as f32 / 24.0]);
    let points = uvs.clone().flat_map(|[u, v]| place(u, v));
    let corners = (0..24 * 24).map(|at| at + at / 24).flat_map(|at| [at, at + 1, at + 26, at, at + 26, at + 25]);
    let rest = format!(
        "{}<triangles>{VERTEX}{inputs}<p>{}</p></triangles>",
        source("uv", 2, &uvs.flatten().map(|it| format!("{it} ")).collect::<String>()),
        corners.map(|it| format!("{it} ")).collect::<String>()
    );
    geometry("mesh", &points.map(|it| format!("{it} ")).collect::<String>(), &rest)
}

fn corners(geometry: &Geometry, level: &Level) -> Vec<Vec3> {
    let indices = &geometry.coarse_indices[level.start as usize..][..level.count as usize];
    indices.iter().map(|&index| geometry.positions[index as usize].into()).collect()
}

/// The file's own triangles cut the true ring by this much: 4 (1 - cos 7.5°).
const FACETING: f32 = 0.0343;

fn ring(u: f32, v: f32) -> [f32; 3] {
    let (around, across) = (TAU * u.fract(), TAU * v.fract());
    [(2.0 + across.cos()) * around.cos(), (2.0 + across.cos()) * around.sin(), across.sin()]
}

#[test]
fn a_level_strays_from_a_ring_by_no_more_than_it_says() {
    let [quick, fitted] = [1, 10].map(|instances| grid(instances, ring));
    assert!(quick.levels.len() >= 2 && fitted.levels.len() >= 10);
    for (geometry, level) in [&quick, &fitted].into_iter().flat_map(|it| it.levels.iter().map(move |level| (it, level)))
    {
        let corners = corners(geometry, level);
        let points = corners.chunks(3).flat_map(|it| [it[0], it[0].midpoint(it[1]), (it[0] + it[1] + it[2]) / 3.0]);
        let worst = points.map(|it| ((it.truncate().length() - 2.0).hypot(it.z) - 1.0).abs()).fold(0.0, f32::max);
        assert!(worst <= level.errors[0] + FACETING, "{level:?} strays by {worst}");
    }
}

#[test]
fn a_fitted_level_moves_no_texel_by_more_than_it_says() {
    let geometry = mapped_grid(10, ring, r##"<input semantic="TEXCOORD" source="#uv" offset="0"/>"##);
    // The coarsest level within a tolerance is drawn, so one that states the error of the next never is.
    let coarsest = geometry.levels.chunk_by(|a, b| a.errors[1] == b.errors[1]).filter_map(<[Level]>::last);
    let textured: Vec<_> = coarsest.filter(|it| it.errors[1] < 1.0).collect();
    assert!(textured.len() >= 8);
    for level in textured {
        for triangle in geometry.coarse_indices[level.start as usize..][..level.count as usize].chunks(3) {
            let at = |corner: usize| triangle[corner] as usize;
            for weights in [[1.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.0, 0.5, 0.5], [0.5, 0.0, 0.5], [1.0 / 3.0; 3]] {
                let point: Vec3 = (0..3).map(|it| Vec3::from(geometry.positions[at(it)]) * weights[it]).sum();
                let uv: Vec2 = (0..3).map(|it| Vec2::from(geometry.uvs[0][at(it)]) * weights[it]).sum();
                let moved = point.distance(ring(uv.x, uv.y).into());
                // A slide is measured along a flat triangle, from which a tube of radius 1 bends away.
                let bend = level.errors[1].powi(2) / 2.0;
                assert!(moved <= level.errors[1] + bend + FACETING, "{level:?} moves a texel by {moved}");
            }
        }
    }
}

#[test]
fn fitted_levels_need_fewer_triangles_than_quick_ones_for_the_same_error() {
    let [quick, fitted] = [1, 10].map(|instances| grid(instances, ring).levels);
    let fewest = fitted.iter().filter(|it| it.errors[0] <= quick[0].errors[0]).map(|it| it.count).min().unwrap();
    assert!(3 * fewest < 2 * quick[0].count, "{fewest} indices beside {:?}", quick[0]);
}

#[test]
fn a_ball_does_not_bulge_if_one_of_its_instances_bears_a_sign() {
    let ball = |u: f32, v: f32| {
        let ((sin, cos), height) = ((TAU * u.fract()).sin_cos(), 2.0 * v - 1.0);
        let radius = (1.0 - height * height).sqrt();
        [radius * cos + 0.0, radius * sin + 0.0, height]
    };
    let farthest = |lift: f32| {
        let points = format!("{0} -0.05 0 {0} 0.05 0 {0} 0 0.05", 1.0 + lift);
        let sign = geometry("sign", &points, &format!("<triangles>{VERTEX}<p>0 1 2</p></triangles>"));
        let node = |at: usize, what: &str| format!("<node><translate>{} 0 0</translate>{what}</node>", 5 * at);
        let nodes: String = (0..10).map(|at| node(at, MESH)).collect();
        let nodes = nodes + &node(7, r##"<instance_geometry url="#sign"/>"##);
        let geometry = import(&dae("", &(grid_mesh(ball, "") + &sign), &nodes)).geometry("x.geo");
        assert!(geometry.levels.len() >= 8);
        geometry.levels.iter().flat_map(|level| corners(&geometry, level)).map(Vec3::length).fold(0.0, f32::max)
    };
    assert!(farthest(0.001) < 1.0001);
    assert!(farthest(0.5) > 1.01);
}

#[test]
fn a_sheet_that_is_modelled_from_both_sides_gets_levels() {
    let front = grid_mesh(ring, r##"<input semantic="NORMAL" source="#xyz" offset="0"/>"##);
    let corners = front.split_once("<p>").unwrap().1.split_once("</p>").unwrap().0;
    let back: Vec<_> = corners.split_whitespace().rev().collect();
    let mesh = front.replace("</p>", &(back.join(" ") + "</p>"));
    let levels = import(&dae("", &mesh, &format!("<node>{MESH}</node>").repeat(10))).geometry("x.geo").levels;
    assert!(levels.last().is_some_and(|it| it.batch[1] == 2 * 3456 && 2 * it.count < it.batch[1]), "{levels:?}");
}

#[test]
fn a_level_that_loses_a_thin_spike_says_so() {
    let geometry =
        grid(
            1,
            |u, v| if (u, v) == (0.5, 0.5) { [0.0, 0.0, 3.0] } else { [(u - 0.5).powi(5), (v - 0.5).powi(5), 0.0] },
        );
    assert!(!geometry.levels.is_empty());
    for level in &geometry.levels {
        let tip = corners(&geometry, level).iter().map(|it| it.z).fold(0.0, f32::max);
        assert!(3.0 - tip <= level.errors[0] + 1e-3, "{level:?} reaches {tip}");
    }
}

#[test]
fn the_edge_of_a_ground_tile_stays_put() {
    let geometry = grid(10, |u, v| [u, 0.01 * (9.0 * u).sin() * (7.0 * v).cos(), -v]);
    let coarsest = corners(&geometry, geometry.levels.last().unwrap());
    let is_edge = |it: &Vec3| [it.x, -it.z].iter().any(|along| along.min(1.0 - along) < 1e-6);
    let edge: Vec<Vec3> =
        geometry.indices.iter().map(|&at| geometry.positions[at as usize].into()).filter(is_edge).collect();
    assert!(coarsest.len() < geometry.indices.len() / 4 && edge.len() > 96);
    assert!(edge.iter().all(|point| coarsest.iter().any(|it| it.distance(*point) < 1e-6)));
}

#[test]
fn the_ends_of_a_long_thin_pipe_stay_round() {
    for instances in [1, 10] {
        let geometry = grid(instances, |u, v| [(TAU * u.fract()).cos(), (TAU * u.fract()).sin(), 200.0 * v]);
        let coarsest = corners(&geometry, geometry.levels.last().unwrap());
        let end: std::collections::HashSet<_> =
            coarsest.iter().filter(|it| it.z == 0.0).map(|it| it.to_array().map(f32::to_bits)).collect();
        assert_eq!(end.len(), 24);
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
        assert!(shapes.iter().flat_map(|it| &it.levels).all(|it| it.errors[1].is_finite() && it.count < it.batch[1]));
    }
}
