//! Every level of detail keeps the coverage of thin parts, and of the gaps between them.

use crate::support::*;
use glam::{IVec3, Quat, Vec2, Vec3};
use std::{collections::HashMap, f32::consts::TAU};
use vizir_formats::geometry::Geometry;

type Triangle = [Vec3; 3];

fn import_triangles(triangles: &[Triangle], instances: usize) -> Geometry {
    // Corners at one position share a vertex, so that what is round is shaded smoothly.
    let mut numbers = HashMap::new();
    let mut points = String::new();
    let mut corners = String::new();
    for corner in triangles.as_flattened().iter().map(|it| format!("{} {} {} ", it.x + 0.0, it.y + 0.0, it.z + 0.0)) {
        let next = numbers.len();
        let number = *numbers.entry(corner.clone()).or_insert(next);
        if number == next {
            points += &corner;
        }
        corners += &format!("{number} ");
    }
    let mesh = geometry("mesh", &points, &format!("<triangles>{VERTEX}<p>{corners}</p></triangles>"));
    import(&dae("", &mesh, &format!("<node>{MESH}</node>").repeat(instances))).geometry("x.geo")
}

fn square([a, b, c, d]: [Vec3; 4]) -> [Triangle; 2] {
    [[a, b, c], [a, c, d]]
}

/// The squares of a grid, whose points `place` gives from u and v.
fn grid([columns, rows]: [u16; 2], place: impl Fn(f32, f32) -> Vec3) -> Vec<Triangle> {
    let point =
        |[column, row]: [u16; 2]| place(f32::from(column) / f32::from(columns), f32::from(row) / f32::from(rows));
    let cells = (0..rows).flat_map(|y| (0..columns).map(move |x| [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]]));
    cells.flat_map(|corners| square(corners.map(point))).collect()
}

fn circle(turns: f32) -> Vec2 {
    Vec2::from_angle(TAU * turns.fract())
}

fn ball(centre: Vec3, radius: f32, rows: u16) -> Vec<Triangle> {
    let ring = |v: f32| if v < 1.0 { circle(v / 2.0).y } else { 0.0 };
    grid([2 * rows, rows], |u, v| centre + radius * (circle(u) * ring(v)).extend(-circle(v / 2.0).x))
}

/// The surface, in one piece, of the cells that are filled. `planes` are their limits along each axis.
fn welded(planes: [&[f32]; 3], is_filled: impl Fn(IVec3) -> bool) -> Vec<Triangle> {
    let size = IVec3::from(planes.map(|it| it.len() as i32 - 1));
    let is_solid = |cell: IVec3| cell.cmpge(IVec3::ZERO).all() && cell.cmplt(size).all() && is_filled(cell);
    let point = |at: IVec3| Vec3::from([0, 1, 2].map(|axis| planes[axis][at[axis] as usize]));
    let mut triangles = Vec::new();
    let cells = (0..size.element_product()).map(|at| IVec3::new(at, at / size.x, at / size.x / size.y) % size);
    for cell in cells.filter(|&cell| is_solid(cell)) {
        for axis in 0..3 {
            let [out, right, up] = [0, 1, 2].map(|turn| IVec3::AXES[(axis + turn) % 3]);
            let mut add = |corners: [IVec3; 4]| triangles.extend(square(corners.map(|it| point(cell + it))));
            if !is_solid(cell + out) {
                add([out, out + right, out + right + up, out + up]);
            }
            if !is_solid(cell - out) {
                add([IVec3::ZERO, up, right + up, right]);
            }
        }
    }
    triangles
}

/// The limits of so many strips, which are by turns `even` and `odd` wide.
fn strips(count: u16, even: f32, odd: f32) -> Vec<f32> {
    (0..=count).map(|at| f32::from(at.div_ceil(2)) * even + f32::from(at / 2) * odd).collect()
}

const SIDE: usize = 256;

/// The share of a window that triangles cover, seen along z after a turn about the window's middle. The samples are
/// on a slant, so that they do not fall into step with any row of bars.
fn coverage(triangles: &[Triangle], middle: Vec3, half: f32, turn: Quat) -> f32 {
    let turn = Quat::from_rotation_z(0.4) * turn;
    let mut is_covered = vec![false; SIDE * SIDE];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|it| ((turn * (it - middle)).truncate() / half + 1.0) * SIDE as f32 / 2.0);
        let [low, high] =
            [a.min(b).min(c), a.max(b).max(c) + 1.0].map(|it| it.min(Vec2::splat(SIDE as f32)).as_usizevec2());
        for y in low.y..high.y {
            for x in low.x..high.x {
                let point = Vec2::new(x as f32, y as f32);
                let sides = Vec3::from([[a, b], [b, c], [c, a]].map(|[from, to]| (to - from).perp_dot(point - from)));
                is_covered[y * SIDE + x] |= sides.min_element() > 0.0 || sides.max_element() < 0.0;
            }
        }
    }
    is_covered.iter().filter(|&&it| it).count() as f32 / (SIDE * SIDE) as f32
}

/// Checks what covers a window, given by its middle and half its side, or what is left open if that is less. Returns
/// the share of the triangles that the coarsest level has: from the quadric simplifier, and from the edge collapser.
#[track_caller]
fn keeps_coverage(triangles: &[Triangle], middle: Vec3, half: f32, turns: &[Quat]) -> [f32; 2] {
    let wanted: Vec<f32> = turns.iter().map(|&turn| coverage(triangles, middle, half, turn)).collect();
    assert!(wanted.iter().all(|it| (0.005..0.995).contains(it)), "{wanted:?}");
    [1, 10].map(|instances| {
        let geometry = import_triangles(triangles, instances);
        for level in &geometry.lods {
            let indices = &geometry.lod_indices[level.start as usize..][..level.count as usize];
            let points: Vec<Vec3> = indices.iter().map(|&index| geometry.positions[index as usize].into()).collect();
            for (&turn, wanted) in turns.iter().zip(&wanted) {
                let change = (coverage(points.as_chunks().0, middle, half, turn) - wanted) / wanted.min(1.0 - wanted);
                assert!(change.abs() <= 0.05, "{instances} times, {level:?} changes {wanted} by {change} from {turn}");
            }
        }
        geometry.lods.last().map_or(1.0, |it| it.count as f32 / it.batch[1] as f32)
    })
}

fn all_round() -> Vec<Quat> {
    (0..7u8).map(f32::from).map(|at| Quat::from_rotation_x(0.2 * at) * Quat::from_rotation_y(0.45 * at)).collect()
}

fn nearly_ahead() -> [Quat; 3] {
    [0.0, 0.05, -0.1].map(Quat::from_rotation_y)
}

#[test]
fn a_cable_keeps_its_thickness() {
    let cable = grid([32, 40], |u, v| {
        let [x, z] = (0.01 * circle(u)).to_array();
        Vec3::new(x + 0.05 * (2.0 * v - 1.0).powi(2), 4.0 * v - 2.0, -z)
    });
    let shares = keeps_coverage(&cable, Vec3::ZERO, 0.2, &all_round());
    assert!(shares.iter().all(|&it| it < 0.5), "{shares:?}");
}

#[test]
fn a_ladder_that_is_welded_to_a_large_body_keeps_its_rungs() {
    let across = strips(3, 0.03, 0.4);
    let mut up = strips(20, 0.25, 0.03);
    up.splice(0..0, [-5.0, -4.0, -3.0, -2.0, -1.0]);
    let across = [&[-4.0, -2.0][..], &across, &[2.0, 4.0]].concat();
    let is_ladder = |cell: IVec3| cell.z == 1 && (cell.x == 2 || cell.x == 4 || cell.x == 3 && cell.y % 2 == 0);
    let triangles = welded([&across, &up, &[-3.0, 0.0, 0.03, 3.0]], |cell| cell.y < 5 || is_ladder(cell));
    let turns: Vec<_> = [0.0, 0.7, 1.5, 2.5].map(Quat::from_rotation_y).into();
    let shares = keeps_coverage(&triangles, Vec3::new(0.2, 1.5, 0.0), 0.7, &turns);
    assert!(shares.iter().all(|&it| it < 0.7), "{shares:?}");
}

#[test]
fn a_grating_keeps_its_bars_and_a_plate_its_slots() {
    for [even, odd] in [[0.01, 0.1], [0.1, 0.01]] {
        let planes = strips(21, even, odd);
        let is_hole = |cell: IVec3| cell.x % 2 == 1 && if even < odd { cell.y % 2 == 1 } else { cell.y % 10 != 0 };
        let triangles = welded([&planes, &planes, &[0.0, 0.02]], |cell| !is_hole(cell));
        let middle = Vec3::new(0.55, 0.55, 0.0);
        keeps_coverage(&triangles, middle, 0.35, &nearly_ahead());
        let front: Vec<_> = triangles.into_iter().filter(|it| it.iter().all(|corner| corner.z > 0.0)).collect();
        keeps_coverage(&front, middle, 0.35, &nearly_ahead());
        let backs = front.iter().map(|&[a, b, c]| [c, b, a]);
        keeps_coverage(&backs.chain(front.iter().copied()).collect::<Vec<_>>(), middle, 0.35, &nearly_ahead());
    }
}

#[test]
fn small_parts_beside_a_large_one_keep_their_size() {
    let knobs = (0..3u8).flat_map(|at| ball(Vec3::new(0.03 * f32::from(at) - 0.03, 0.0, 0.0), 0.01, 12));
    let triangles: Vec<_> = knobs.chain(ball(Vec3::new(0.0, -3.0, 0.0), 2.0, 24)).collect();
    let turns: Vec<_> = [0.0, 0.5, 1.0, 2.0].map(Quat::from_rotation_y).into();
    let shares = keeps_coverage(&triangles, Vec3::ZERO, 0.05, &turns);
    assert!(shares.iter().all(|&it| it < 0.9), "{shares:?}");
}

#[test]
fn a_gutter_with_no_thickness_keeps_its_depth() {
    let gutter = grid([16, 20], |u, v| Vec3::new(0.02 * circle(u / 2.0).x, 4.0 * v - 2.0, 0.02 * circle(u / 2.0).y));
    keeps_coverage(&gutter, Vec3::ZERO, 0.2, &all_round());
}

/// A tank along z, 1 m wide and long, with a hole of 0.1 m in each end.
fn tank() -> Vec<Triangle> {
    grid([36, 24], |u, v| {
        let [height, reach] = circle(0.0016 + v * (0.5 - 0.0032)).to_array();
        (circle(u) * 0.5 * reach.sqrt()).extend(-0.5 * height.signum() * height.abs().sqrt())
    })
}

#[test]
fn a_solid_gets_coarse_and_keeps_its_silhouette_from_every_side() {
    let wheel = grid([48, 20], |u, v| (circle(u) * (0.4 + 0.1 * circle(v).x)).extend(0.1 * circle(v).y));
    let turn = |at: f32| Quat::from_rotation_x((1.0 - at / 40.0).acos()) * Quat::from_rotation_z(2.4 * at);
    let turns: Vec<_> = (0..=40u8).map(f32::from).map(turn).collect();
    for (solid, most) in [(wheel, 180.0), (tank(), 180.0), (ball(Vec3::ZERO, 0.5, 20), 100.0)] {
        let [_, collapsed] = keeps_coverage(&solid, Vec3::ZERO, 0.75, &turns);
        assert!(collapsed * (solid.len() as f32) < most, "{collapsed} of {} triangles", solid.len());
    }
}

#[test]
fn a_small_hole_in_a_solid_keeps_its_size() {
    keeps_coverage(&tank(), Vec3::ZERO, 0.1, &[Quat::IDENTITY, Quat::from_rotation_x(0.03)]);
}

#[test]
fn a_part_that_counts_for_little_in_a_solids_silhouette_keeps_its_own() {
    let triangles = [ball(Vec3::ZERO, 0.25, 16), ball(Vec3::new(0.0, -2.0, 0.0), 1.0, 24)].concat();
    keeps_coverage(&triangles, Vec3::ZERO, 0.4, &[0.0, 0.5, 1.0, 2.0].map(Quat::from_rotation_y));
}

/// The triangles of each level that is drawn only while its mesh is under 10 pixels across.
fn far_levels(solid: &[Triangle]) -> Vec<Vec<Triangle>> {
    let corners = || solid.as_flattened().iter().copied();
    let length = (corners().fold(Vec3::MIN, Vec3::max) - corners().fold(Vec3::MAX, Vec3::min)).max_element();
    let geometry = import_triangles(solid, 10);
    let far = geometry.lods.iter().filter(|level| level.errors[0] >= 0.0999 * length);
    far.map(|level| {
        let indices = geometry.lod_indices[level.start as usize..][..level.count as usize].as_chunks().0;
        indices.iter().map(|face| face.map(|index| geometry.positions[index as usize].into())).collect()
    })
    .collect()
}

/// A closed length of pipe along z, 1 m long and 0.3 m wide.
fn capped_pipe() -> Vec<Triangle> {
    grid([32, 3], |u, v| (circle(u) * if v == 0.0 || v == 1.0 { 0.0 } else { 0.15 }).extend(v.round() - 0.5))
}

#[test]
fn far_levels_have_few_triangles_and_keep_the_silhouette_of_a_solid_that_is_flat_or_long_and_askew() {
    let askew = Quat::from_rotation_x(0.7) * Quat::from_rotation_y(0.4);
    let scaled = |scale: Vec3| ball(Vec3::ZERO, 0.5, 20).into_iter().map(move |it| it.map(|corner| corner * scale));
    let wheel = grid([48, 20], |u, v| (circle(u) * (0.4 + 0.1 * circle(v).x)).extend(0.1 * circle(v).y));
    for (solid, most) in [
        (scaled(Vec3::ONE).collect(), 22),
        (scaled(Vec3::new(1.0, 1.0, 0.3)).collect(), 34),
        (scaled(Vec3::new(0.3, 0.3, 1.0)).collect(), 34),
        (capped_pipe(), 28),
        (tank(), 42),
        (wheel, 64),
    ] {
        let solid: Vec<Triangle> = solid.iter().map(|it: &Triangle| it.map(|corner| askew * corner)).collect();
        let fewest = far_levels(&solid).iter().map(Vec::len).min();
        assert!(fewest.is_some_and(|it| it <= most), "{fewest:?} of {} triangles, not {most}", solid.len());
        let turn = |at: f32| Quat::from_rotation_x((1.0 - at / 20.0).acos()) * Quat::from_rotation_z(2.4 * at);
        let turns: Vec<_> = (0..=20u8).map(|at| turn(at.into()) * askew.inverse()).collect();
        keeps_coverage(&solid, Vec3::ZERO, 0.75, &turns);
    }
}

#[test]
fn far_levels_keep_the_flat_faces_by_which_solids_meet() {
    // A block of 1 by 0.5 by 0.5 m, with edges that are rounded by 6 cm.
    let half = Vec3::new(0.5, 0.25, 0.25);
    let steps =
        |half: f32| [[0.0, 0.02, 0.04, 0.06].map(|it| it - half), [0.06, 0.04, 0.02, 0.0].map(|it| half - it)].concat();
    let round = |corner: Vec3| {
        let core = corner.clamp(0.06 - half, half - 0.06);
        core + 0.06 * (corner - core).normalize()
    };
    let block = welded([&steps(half.x), &steps(half.y), &steps(half.z)], |_| true);
    let block: Vec<_> = block.iter().map(|it| it.map(round)).collect();
    for (solid, outward, reach) in [(&capped_pipe(), Vec3::Z, 0.5), (&block, Vec3::X, 0.5), (&block, Vec3::NEG_Y, 0.25)]
    {
        let area_in_plane = |triangles: &[Triangle]| {
            let flat = triangles.iter().filter(|it| it.iter().all(|corner| (corner.dot(outward) - reach).abs() < 1e-5));
            flat.map(|&[a, b, c]| (b - a).cross(c - a).dot(outward)).sum::<f32>()
        };
        let levels = far_levels(solid);
        let shares: Vec<_> = levels.iter().map(|it| (it.len(), area_in_plane(it) / area_in_plane(solid))).collect();
        assert!(!shares.is_empty() && shares.iter().all(|&(_, share)| share >= 0.95), "{outward}: {shares:?}");
    }
}

#[test]
fn a_solid_with_a_thin_part_or_of_several_pieces_gets_no_far_levels() {
    let knob = |at: Vec3| at + Vec3::Z * if at.z > 0.49 { 0.3 } else { 0.0 };
    let with_spike: Vec<_> = ball(Vec3::ZERO, 0.5, 20).iter().map(|it| it.map(knob)).collect();
    let pair = [ball(Vec3::ZERO, 0.5, 12), ball(Vec3::X * 2.0, 0.5, 12)].concat();
    assert_eq!([far_levels(&with_spike).len(), far_levels(&pair).len()], [0; 2]);
}
