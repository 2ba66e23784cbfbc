//! Finds the batches that bear a sign: a label, a band or a plate that lies close on them. A level that bulged by even a
//! part of a pixel would bury it.

use super::{
    borders::root,
    deviation::approach,
    nearby::Nearby,
    surface::{Surface, facing},
};
use glam::{DAffine3, DVec3, Vec3, Vec3A};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use vizir_formats::{geometry::Geometry, scene::Mesh};

/// The highest that a sign lies, as a share of its bearer's radius. A level strays by more only if that is under 20 pixels.
const LIFT: f32 = 0.05;

/// These bound the work. With more pieces than this around a batch, or in the scene, it is taken to bear a sign.
const MAX_AROUND: usize = 256;
const MAX_PIECES: usize = 1 << 21;

/// Triangles that hang together, by their farthest vertices both ways along each axis.
type Piece = [Vec3; 6];

/// A piece in the scene.
struct Standing<'a> {
    /// Where its first vertex is.
    at: DVec3,
    piece: &'a Piece,
    world: &'a DAffine3,
}

/// For each batch, which comes with its world transforms, whether it is `asked` about and bears a sign.
pub fn bearers(
    geometry: &Geometry,
    batches: &[(&Mesh, Vec<DAffine3>)],
    asked: impl Fn(usize) -> bool + Sync,
) -> Vec<bool> {
    let all = 0..batches.len();
    if !all.clone().any(&asked) {
        return vec![false; batches.len()];
    }
    let pieces: Vec<Vec<Piece>> = batches.par_iter().map(|(mesh, _)| pieces(geometry, mesh)).collect();
    if all.clone().map(|index| pieces[index].len() * batches[index].1.len()).sum::<usize>() > MAX_PIECES {
        return all.map(asked).collect();
    }
    let mut standing = Vec::new();
    for (pieces, world) in pieces.iter().zip(batches).flat_map(|(own, it)| it.1.iter().map(move |world| (own, world))) {
        standing.extend(pieces.iter().map(|piece| Standing {
            at: world.transform_point3(piece[0].into()),
            piece,
            world,
        }));
    }
    arrange(&mut standing, 0);
    let bears = |(mesh, worlds): &(&Mesh, Vec<_>)| bears(&Surface::read(geometry, mesh), worlds, &standing);
    all.into_par_iter().map(|index| asked(index) && bears(&batches[index])).collect()
}

fn pieces(geometry: &Geometry, mesh: &Mesh) -> Vec<Piece> {
    let positions = &geometry.positions[mesh.vertices[0] as usize..=mesh.vertices[1] as usize];
    let places = meshopt::generate_position_remap_decoder(positions);
    let mut parents: Vec<usize> = places.iter().map(|&place| place as usize).collect();
    for corners in geometry.indices[mesh.batch_start as usize..][..mesh.batch_count as usize].as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|index| root(&mut parents, (index - mesh.vertices[0]) as usize));
        (parents[b], parents[c]) = (a, a);
    }
    let mut pieces = FxHashMap::<usize, Piece>::default();
    for (vertex, position) in positions.iter().map(|&position| Vec3::from(position)).enumerate() {
        let piece = pieces.entry(root(&mut parents, vertex)).or_insert([position; 6]);
        for (axis, [low, high]) in piece.as_chunks_mut().0.iter_mut().enumerate() {
            *low = if position[axis] < low[axis] { position } else { *low };
            *high = if position[axis] > high[axis] { position } else { *high };
        }
    }
    pieces.into_values().collect()
}

/// Whether, at one of the places where a surface stands, a piece is near it all over and above it somewhere.
fn bears(surface: &Surface, worlds: &[DAffine3], standing: &[Standing]) -> bool {
    let nearby = Nearby::new(surface);
    let (lift, (low, high), mut around) = (LIFT * surface.radius(), nearby.bounds(), Vec::new());
    // Whether a point is near the surface, and whether it is above it.
    let judge = |point: Vec3A| {
        let (mut is_near, mut is_above) = (false, false);
        nearby.search(point, 0, |triangle| {
            let (_, gap) = approach(point, triangle);
            if gap.length() <= lift {
                (is_near, is_above) = (true, -gap.dot(facing(triangle)) > (0.9 * gap.length()).max(1e-3 * lift));
            }
            if is_above { -1.0 } else { lift * lift }
        });
        is_near.then_some(is_above)
    };
    worlds.iter().any(|world| {
        let (centre, local) = (world.transform_point3(low.midpoint(high).as_dvec3()), world.inverse());
        let reach = world.matrix3.abs() * ((high - low) / 2.0 + lift).as_dvec3();
        around.clear();
        gather(standing, 0, [centre - reach, centre + reach], &mut around);
        around.len() > MAX_AROUND
            || around.iter().any(|it| {
                let own = local * *it.world;
                let mut points = it.piece.iter().map(|&point| own.transform_point3(point.into()).as_vec3a());
                points.try_fold(false, |is_above, point| Some(is_above | judge(point)?)) == Some(true)
            })
    })
}

/// Makes a k-d tree: the middle one divides the others along the axis.
fn arrange(all: &mut [Standing], axis: usize) {
    if all.len() > 1 {
        let (low, _, high) = all.select_nth_unstable_by(all.len() / 2, |a, b| a.at[axis].total_cmp(&b.at[axis]));
        [low, high].into_iter().for_each(|half| arrange(half, (axis + 1) % 3));
    }
}

/// Adds those of a tree that are within a box, until there are too many.
fn gather<'a>(all: &'a [Standing], axis: usize, [low, high]: [DVec3; 2], found: &mut Vec<&'a Standing<'a>>) {
    let Some(middle) = all.get(all.len() / 2).filter(|_| found.len() <= MAX_AROUND) else { return };
    found.extend((low.cmple(middle.at) & middle.at.cmple(high)).all().then_some(middle));
    if low[axis] <= middle.at[axis] {
        gather(&all[..all.len() / 2], (axis + 1) % 3, [low, high], found);
    }
    if middle.at[axis] <= high[axis] {
        gather(&all[all.len() / 2 + 1..], (axis + 1) % 3, [low, high], found);
    }
}
