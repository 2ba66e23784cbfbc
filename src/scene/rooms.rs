//! The cell-and-portal graph of a scene's rooms. It is derived from the nodes' transforms, so rooms and portals may move.

use super::graph::{Graph, Node};
use crate::model::bounds::Aabb;
use glam::{DAffine3, DMat3, DVec3};
use vizir_formats::{WarningKind, Warnings, scene::Kind};

/// Faces this close, in metres, count as touching.
pub const TOUCH_DISTANCE: f64 = 0.02;
/// How far a room's box may end short of its walls and portals.
pub const MAX_WALL_GAP: f64 = 0.5;
/// This many rooms share a bounding box, which lets a search skip them together.
const ROOMS_PER_GROUP: usize = 16;
/// The points of a portal at which the rooms on its sides are looked up, in halves of its width and height.
const PORTAL_SAMPLES: [[f64; 2]; 5] = [[0.0, 0.0], [-0.7, 0.0], [0.7, 0.0], [0.0, -0.7], [0.0, 0.7]];

/// An oriented box, as the transform of the cube from -1 to 1. It may be flat.
pub type Volume = DAffine3;

/// A room's box or a doorway's.
pub struct OrientedBox {
    pub volume: Volume,
    /// The world bounds of the box, grown by [`MAX_WALL_GAP`].
    pub bounds: Aabb,
    /// Turns an offset from its centre into metres along its edges.
    box_from_world: DMat3,
    half: DVec3,
}

/// A portal and what lies on its two sides.
pub struct PortalLink {
    /// The portal's rectangle, extruded along its z to reach the rooms.
    pub doorway: OrientedBox,
    /// The cells behind it and before it.
    pub cells: [usize; 2],
    pub is_open: bool,
}

/// A cell is an index into `rooms` or, one past their end, the outside.
#[derive(Default)]
pub struct CellGraph {
    pub rooms: Vec<OrientedBox>,
    pub links: Vec<PortalLink>,
    /// For each cell, the indices of its links.
    pub exits: Vec<Vec<usize>>,
    group_bounds: Vec<Aabb>,
    /// The nodes' values that the graph was built from.
    markers: Vec<Marker>,
}

/// The values of a `<Room>` or `<Portal>` node that the cell graph depends on.
#[derive(Clone, Copy, PartialEq)]
enum Marker {
    Room { volume: Volume, is_shown: bool },
    Portal { volume: Volume, is_open: bool },
}

impl Marker {
    fn of(graph: &Graph, node: &Node) -> Option<Self> {
        let scaled = |size: [f64; 3]| *graph.world_of(node) * DAffine3::from_scale(DVec3::from(size) / 2.0);
        match &node.kind {
            Kind::Room(room) => Some(Self::Room { volume: scaled(room.size), is_shown: node.is_shown() }),
            Kind::Portal(portal) => {
                let mut volume = scaled([portal.size[0], portal.size[1], 0.0]);
                volume.matrix3.z_axis = volume.x_axis.cross(volume.y_axis).normalize_or_zero() * MAX_WALL_GAP;
                Some(Self::Portal { volume, is_open: portal.open })
            }
            _ => None,
        }
    }
}

impl OrientedBox {
    /// Returns `None` for a degenerate box.
    fn new(volume: Volume) -> Option<Self> {
        let half = DVec3::from([0, 1, 2].map(|axis| volume.matrix3.col(axis).length()));
        let world_from_box = volume.matrix3 * DMat3::from_diagonal(half.recip());
        let grown = Aabb { min: -half - MAX_WALL_GAP, max: half + MAX_WALL_GAP };
        let bounds = grown.transformed(&DAffine3::from_mat3_translation(world_from_box, volume.translation));
        let space = || Self { volume, bounds, box_from_world: world_from_box.inverse(), half };
        (world_from_box.determinant().abs() > 1e-6).then(space)
    }

    /// The centre and half extents of a volume along this box's axes.
    fn local_extents(&self, volume: &Volume) -> [DVec3; 2] {
        let centre = self.box_from_world * (volume.translation - self.volume.translation);
        [centre, (self.box_from_world * volume.matrix3).abs() * DVec3::ONE]
    }

    /// A lower bound of the distance to a volume; negative if they may overlap.
    pub fn gap(&self, volume: &Volume) -> f64 {
        let [centre, half] = self.local_extents(volume);
        (centre.abs() - half - self.half).max_element()
    }

    pub fn contains(&self, volume: &Volume) -> bool {
        let [centre, half] = self.local_extents(volume);
        (centre.abs() + half - self.half).max_element() <= TOUCH_DISTANCE
    }

    /// Whether a volume is inside and clear of every face, but for standing on the floor. A wall never is.
    fn contains_clear_of_walls(&self, volume: &Volume) -> bool {
        let [centre, half] = self.local_extents(volume);
        let up = self.box_from_world.y_axis;
        let axis = up.abs().max_position();
        let lift = DVec3::AXES[axis] * TOUCH_DISTANCE.min(half[axis] / 2.0);
        ((centre + lift * up[axis].signum()).abs() + half - lift - self.half).max_element() < -0.99 * TOUCH_DISTANCE
    }

    /// The distances along a unit direction at which a line enters and leaves the box (the slab test).
    fn crossing(&self, point: DVec3, direction: DVec3) -> Option<[f64; 2]> {
        let from = self.box_from_world * (point - self.volume.translation);
        let step = self.box_from_world * direction;
        let [a, b] = [-self.half, self.half].map(|face| (face - from) / step);
        Some([a.min(b).max_element(), a.max(b).min_element()]).filter(|[start, end]| start < end)
    }
}

impl CellGraph {
    /// Rebuilds the cell graph if a room or portal has changed. A faulty one gets a warning, and is left out.
    pub fn sync(&mut self, graph: &Graph, warnings: &mut Warnings) {
        let nodes = || {
            graph
                .of_type("Room")
                .chain(graph.of_type("Portal"))
                .filter_map(|id| Some((&graph[id], Marker::of(graph, &graph[id])?)))
        };
        if nodes().map(|(_, marker)| marker).eq(self.markers.iter().copied()) {
            return;
        }
        *self = Self { markers: nodes().map(|(_, marker)| marker).collect(), ..Self::default() };
        let mut warn = |node: &Node, cause: &str| {
            warnings.add(
                WarningKind::Geometry,
                &node.place,
                format!("<{}> \"{}\" {cause}", node.kind.tag(), node.name),
            );
        };
        for (node, marker) in nodes() {
            let Marker::Room { volume, is_shown: true } = marker else { continue };
            match OrientedBox::new(volume) {
                Some(room) => self.rooms.push(room),
                None => warn(node, "is scaled to nothing or past all measure, and is left out"),
            }
        }
        let around = |rooms: &[OrientedBox]| rooms.iter().map(|room| room.bounds).fold(Aabb::EMPTY, Aabb::union);
        self.group_bounds = self.rooms.chunks(ROOMS_PER_GROUP).map(around).collect();
        self.exits = vec![Vec::new(); self.rooms.len() + 1];
        for (node, marker) in nodes() {
            let Marker::Portal { volume, is_open } = marker else { continue };
            if let Err(cause) = self.link(volume, is_open) {
                warn(node, cause);
            }
        }
    }

    fn link(&mut self, volume: Volume, is_open: bool) -> Result<(), &'static str> {
        let doorway = || OrientedBox::new(volume).ok_or("is scaled to nothing, and is left out");
        let normal = doorway()?.volume.z_axis / MAX_WALL_GAP;
        let sides = |[x, y]: [f64; 2]| {
            let point = volume.transform_point3(DVec3::new(x, y, 0.0));
            [-normal, normal].map(|direction| self.cell_towards(point, direction))
        };
        let mut pairs = PORTAL_SAMPLES.map(sides).to_vec();
        let middle = pairs[0][0];
        pairs.retain(|[back, front]| back != front);
        pairs.sort_unstable();
        pairs.dedup();
        for &cells in &pairs {
            cells.iter().for_each(|&cell| self.exits[cell].push(self.links.len()));
            self.links.push(PortalLink { doorway: doorway()?, cells, is_open });
        }
        match pairs.len() {
            0 if middle == self.outside() => Err("has no room within half a metre of either side, and is left out"),
            0 => Err("has the same room on both sides, and is left out"),
            1 => Ok(()),
            _ => Err("does not have the same two rooms all over its sides; make a portal for each pair"),
        }
    }

    /// The cell on one side of a point of a portal: the nearest room that starts there, or else one that surrounds it.
    fn cell_towards(&self, point: DVec3, direction: DVec3) -> usize {
        let near = self.near(Aabb::around(point, 0.0));
        let crossed = near.filter_map(|(cell, room)| Some((cell, room.crossing(point, direction)?)));
        let candidates = crossed.filter(|&(_, [start, end])| start <= MAX_WALL_GAP && end > (-start).min(MAX_WALL_GAP));
        let nearest = candidates.min_by(|(_, [a, _]), (_, [b, _])| a.abs().total_cmp(&b.abs()));
        nearest.map_or(self.outside(), |(cell, _)| cell)
    }

    pub fn outside(&self) -> usize {
        self.rooms.len()
    }

    /// The rooms that a box may be within reach of.
    pub fn near(&self, bounds: Aabb) -> impl Iterator<Item = (usize, &OrientedBox)> {
        let groups = self.group_bounds.iter().enumerate().filter(move |(_, group)| group.touches(&bounds));
        let rooms = groups
            .flat_map(|(group, _)| self.rooms.iter().enumerate().skip(group * ROOMS_PER_GROUP).take(ROOMS_PER_GROUP));
        rooms.filter(move |(_, room)| room.bounds.touches(&bounds))
    }

    /// Whether a volume is clear of the walls of a room, and so is not seen from beyond them.
    fn is_indoors(&self, volume: &Volume) -> bool {
        self.near(Aabb::around(volume.translation, 0.0)).any(|(_, room)| room.contains_clear_of_walls(volume))
    }

    /// The cells that a camera's near-plane rectangle lies in. In a doorway those are both sides, shut or not.
    pub fn cells_around(&self, near_plane: &Volume) -> Vec<usize> {
        let bounds = Aabb::around(DVec3::ZERO, 1.0).transformed(near_plane);
        let is_indoors = self.is_indoors(near_plane);
        let mut cells = Vec::new();
        let mut is_enclosed = is_indoors;
        for (cell, room) in self.near(bounds) {
            cells.extend(
                (room.gap(near_plane) <= if is_indoors { TOUCH_DISTANCE } else { MAX_WALL_GAP }).then_some(cell),
            );
        }
        for link in self
            .links
            .iter()
            .filter(|link| link.doorway.bounds.touches(&bounds) && link.doorway.gap(near_plane) <= TOUCH_DISTANCE)
        {
            cells.extend(link.cells);
            is_enclosed |= link.doorway.contains(near_plane);
        }
        cells.extend((!is_enclosed).then_some(self.outside()));
        cells
    }
}
