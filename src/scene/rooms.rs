//! Rooms, and the portals between them. All follows from where things stand, so nothing has to be told of a move.

use super::graph::{Graph, Node};
use crate::model::bounds::Aabb;
use glam::{DAffine3, DMat3, DVec3};
use vizir_formats::{WarningKind, Warnings, scene::Kind};

/// Faces this close, in metres, count as touching.
pub const TOUCH: f64 = 0.02;
/// How far a room's box may end short of its walls and portals.
pub const REACH: f64 = 0.5;
/// So many rooms share a box, by which a search passes them over.
const WING: usize = 16;
/// Where a portal is tried for the rooms on its sides, in halves of its width and height.
const PROBES: [[f64; 2]; 5] = [[0.0, 0.0], [-0.7, 0.0], [0.7, 0.0], [0.0, -0.7], [0.0, 0.7]];

/// A box at any slant, as the transform of the cube from -1 to 1. It may be flat.
pub type Volume = DAffine3;

/// A room's box or a doorway's.
pub struct Space {
    pub volume: Volume,
    /// Around all that is within reach of it.
    pub bounds: Aabb,
    /// Turns an offset from its centre into metres along its edges.
    own_from_world: DMat3,
    half: DVec3,
}

/// A portal and what lies on its two sides.
pub struct Link {
    /// The rectangle, drawn out along its z to the rooms.
    pub doorway: Space,
    /// The cells behind it and before it.
    pub cells: [usize; 2],
    pub is_open: bool,
}

/// A cell is an index into `rooms` or, one past their end, the outside.
#[derive(Default)]
pub struct Layout {
    pub rooms: Vec<Space>,
    pub links: Vec<Link>,
    /// For each cell, the indices of its links.
    pub exits: Vec<Vec<usize>>,
    wings: Vec<Aabb>,
    /// What it was made from.
    stated: Vec<Stated>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stated {
    Room { volume: Volume, is_shown: bool },
    Portal { volume: Volume, is_open: bool },
}

impl Stated {
    fn of(node: &Node) -> Option<Self> {
        let scaled = |size: [f64; 3]| *node.world() * DAffine3::from_scale(DVec3::from(size) / 2.0);
        match &node.kind {
            Kind::Room(room) => Some(Self::Room { volume: scaled(room.size), is_shown: node.is_shown() }),
            Kind::Portal(portal) => {
                let mut volume = scaled([portal.size[0], portal.size[1], 0.0]);
                volume.matrix3.z_axis = volume.x_axis.cross(volume.y_axis).normalize_or_zero() * REACH;
                Some(Self::Portal { volume, is_open: portal.open })
            }
            _ => None,
        }
    }
}

impl Space {
    /// `None` if it is flattened.
    fn new(volume: Volume) -> Option<Self> {
        let half = DVec3::from([0, 1, 2].map(|axis| volume.matrix3.col(axis).length()));
        let world_from_own = volume.matrix3 * DMat3::from_diagonal(half.recip());
        let grown = Aabb { min: -half - REACH, max: half + REACH };
        let bounds = grown.transformed(&DAffine3::from_mat3_translation(world_from_own, volume.translation));
        let space = || Self { volume, bounds, own_from_world: world_from_own.inverse(), half };
        (world_from_own.determinant().abs() > 1e-6).then(space)
    }

    /// The centre of a volume and half its extent, along its own edges.
    fn measure(&self, volume: &Volume) -> [DVec3; 2] {
        let centre = self.own_from_world * (volume.translation - self.volume.translation);
        [centre, (self.own_from_world * volume.matrix3).abs() * DVec3::ONE]
    }

    /// No more than the distance to a volume; negative if they may overlap.
    pub fn gap(&self, volume: &Volume) -> f64 {
        let [centre, half] = self.measure(volume);
        (centre.abs() - half - self.half).max_element()
    }

    pub fn holds(&self, volume: &Volume) -> bool {
        let [centre, half] = self.measure(volume);
        (centre.abs() + half - self.half).max_element() <= TOUCH
    }

    /// Whether a volume is inside and clear of every face, but for standing on the floor. A wall never is.
    fn shelters(&self, volume: &Volume) -> bool {
        let ([centre, half], up) = (self.measure(volume), self.own_from_world.y_axis);
        let axis = up.abs().max_position();
        let lift = DVec3::AXES[axis] * TOUCH.min(half[axis] / 2.0);
        ((centre + lift * up[axis].signum()).abs() + half - lift - self.half).max_element() < -0.99 * TOUCH
    }

    /// The metres along a unit direction at which a line enters and leaves it.
    fn crossing(&self, point: DVec3, direction: DVec3) -> Option<[f64; 2]> {
        let (from, step) = (self.own_from_world * (point - self.volume.translation), self.own_from_world * direction);
        let [a, b] = [-self.half, self.half].map(|face| (face - from) / step);
        Some([a.min(b).max_element(), a.max(b).min_element()]).filter(|[start, end]| start < end)
    }
}

impl Layout {
    /// Follows the graph, which must be up to date. What is wrong with a room or portal is noted, and it is left out.
    pub fn follow(&mut self, graph: &Graph, warnings: &mut Warnings) {
        let nodes = || {
            graph
                .of_type("Room")
                .chain(graph.of_type("Portal"))
                .filter_map(|id| Some((&graph[id], Stated::of(&graph[id])?)))
        };
        if nodes().map(|(_, stated)| stated).eq(self.stated.iter().copied()) {
            return;
        }
        *self = Self { stated: nodes().map(|(_, stated)| stated).collect(), ..Self::default() };
        let mut warn = |node: &Node, cause: &str| {
            warnings.add(
                WarningKind::Geometry,
                &node.place,
                format!("<{}> \"{}\" {cause}", node.kind.tag(), node.name),
            );
        };
        for (node, stated) in nodes() {
            let Stated::Room { volume, is_shown: true } = stated else { continue };
            match Space::new(volume) {
                Some(room) => self.rooms.push(room),
                None => warn(node, "is scaled to nothing or past all measure, and is left out"),
            }
        }
        let around = |rooms: &[Space]| rooms.iter().map(|room| room.bounds).fold(Aabb::EMPTY, Aabb::union);
        self.wings = self.rooms.chunks(WING).map(around).collect();
        self.exits = vec![Vec::new(); self.rooms.len() + 1];
        for (node, stated) in nodes() {
            let Stated::Portal { volume, is_open } = stated else { continue };
            if let Err(cause) = self.link(volume, is_open) {
                warn(node, cause);
            }
        }
    }

    fn link(&mut self, volume: Volume, is_open: bool) -> Result<(), &'static str> {
        let doorway = || Space::new(volume).ok_or("is scaled to nothing, and is left out");
        let normal = doorway()?.volume.z_axis / REACH;
        let sides = |[x, y]: [f64; 2]| {
            let point = volume.transform_point3(DVec3::new(x, y, 0.0));
            [-normal, normal].map(|direction| self.cell_towards(point, direction))
        };
        let mut pairs = PROBES.map(sides).to_vec();
        let middle = pairs[0][0];
        pairs.retain(|[back, front]| back != front);
        pairs.sort_unstable();
        pairs.dedup();
        for &cells in &pairs {
            cells.iter().for_each(|&cell| self.exits[cell].push(self.links.len()));
            self.links.push(Link { doorway: doorway()?, cells, is_open });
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
        let leads = |&(_, [start, end]): &(usize, [f64; 2])| start <= REACH && end > (-start).min(REACH);
        crossed.filter(leads).min_by(|a, b| a.1[0].abs().total_cmp(&b.1[0].abs())).map_or(self.outside(), |it| it.0)
    }

    pub fn outside(&self) -> usize {
        self.rooms.len()
    }

    /// The rooms that a box may be within reach of.
    pub fn near(&self, bounds: Aabb) -> impl Iterator<Item = (usize, &Space)> {
        let wings = self.wings.iter().enumerate().filter(move |(_, wing)| wing.touches(&bounds));
        let rooms = wings.flat_map(|(wing, _)| self.rooms.iter().enumerate().skip(wing * WING).take(WING));
        rooms.filter(move |(_, room)| room.bounds.touches(&bounds))
    }

    /// Whether a volume is clear of the walls of a room, and so is not seen from beyond them.
    fn is_indoors(&self, volume: &Volume) -> bool {
        self.near(Aabb::around(volume.translation, 0.0)).any(|(_, room)| room.shelters(volume))
    }

    /// The cells in which the rays from a window start. One in a doorway looks into both sides, shut or not.
    pub fn cells_around(&self, window: &Volume) -> Vec<usize> {
        let (bounds, is_indoors) = (Aabb::around(DVec3::ZERO, 1.0).transformed(window), self.is_indoors(window));
        let (mut cells, mut is_enclosed) = (Vec::new(), is_indoors);
        for (cell, room) in self.near(bounds) {
            cells.extend((room.gap(window) <= if is_indoors { TOUCH } else { REACH }).then_some(cell));
        }
        for link in self.links.iter().filter(|it| it.doorway.bounds.touches(&bounds) && it.doorway.gap(window) <= TOUCH)
        {
            cells.extend(link.cells);
            is_enclosed |= link.doorway.holds(window);
        }
        cells.extend((!is_enclosed).then_some(self.outside()));
        cells
    }
}
