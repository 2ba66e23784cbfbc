//! One of the two surfaces of a search, as a tree of parts.

use super::triangles::{MovingTriangle, Triangle};
use crate::{
    model::bounds::Aabb,
    raycast::{
        bvh::{Bvh, Child},
        deformed::DeformedModel,
        mesh_blas::MeshBlas,
    },
    scene::{
        graph::NodeId,
        solid::{Patch, Piece, SearchArea, Solid},
    },
};
use glam::{DAffine3, DVec3};

pub enum Shape<'a> {
    Rigid(&'a MeshBlas),
    /// A closed convex mesh, which is solid.
    Convex(&'a MeshBlas),
    /// A mesh of a model that is in these poses at times 0 and 1.
    Deformed {
        mesh: NodeId,
        poses: [&'a DeformedModel; 2],
    },
    /// A few triangles, with no tree.
    Triangles(&'a [Triangle]),
    Solid(&'a mut dyn Solid),
}

/// A surface whose vertices move straight and evenly from time 0 to time 1.
pub struct Body<'a> {
    pub shape: Shape<'a>,
    /// From the shape's space, at those two times.
    pub transforms: [DAffine3; 2],
}

/// A place in a body's tree.
#[derive(Clone, Copy, Debug)]
pub enum Branch {
    Root,
    Bvh(Child),
    Patch(Patch),
}

/// A branch or a triangle, in the space of a search.
pub struct Part {
    /// For a triangle, the branch that holds it.
    pub branch: Branch,
    /// At times 0 and 1. Those between them hold it at the times between.
    pub boxes: [Aabb; 2],
    /// Of two parts, the larger is split first.
    pub size: f64,
    pub triangle: Option<MovingTriangle>,
}

impl Part {
    /// The least and the greatest dot product of its points with `axis`, at time 0 or 1.
    #[inline]
    pub fn extent(&self, axis: DVec3, end: usize) -> [f64; 2] {
        match &self.triangle {
            Some(triangle) => {
                let [a, b, c] = triangle[end].map(|vertex| vertex.dot(axis));
                [a.min(b).min(c), a.max(b).max(c)]
            }
            None => {
                let [low, high] = [self.boxes[end].min * axis, self.boxes[end].max * axis];
                [low.min(high).element_sum(), low.max(high).element_sum()]
            }
        }
    }
}

/// Takes a body's boxes and triangles into the space of a search.
struct Placer<'a> {
    transforms: &'a [DAffine3; 2],
    is_still: bool,
}

impl Placer<'_> {
    #[inline]
    fn at_both_ends<T: Copy>(&self, place: impl Fn(usize, &DAffine3) -> T) -> [T; 2] {
        let start = place(0, &self.transforms[0]);
        [start, if self.is_still { start } else { place(1, &self.transforms[1]) }]
    }

    #[inline]
    fn branch(&self, branch: Branch, bounds: impl Fn(usize) -> Aabb) -> Part {
        let boxes = self.at_both_ends(|end, transform| bounds(end).transformed(transform));
        let sides = boxes[0].max - boxes[0].min;
        let size = match branch {
            // A patch of ground may reach far down, and splitting makes it no shorter. So its middle side counts.
            Branch::Patch(_) => sides.element_sum() - sides.max_element() - sides.min_element(),
            _ => sides.max_element(),
        };
        Part { branch, boxes, size, triangle: None }
    }

    #[inline]
    fn triangle(&self, branch: Branch, vertices: impl Fn(usize) -> Triangle) -> Part {
        let triangle = self.at_both_ends(|end, transform| vertices(end).map(|it| transform.transform_point3(it)));
        let boxes = triangle.map(|[a, b, c]| Aabb { min: a.min(b).min(c), max: a.max(b).max(c) });
        Part { branch, boxes, size: f64::NEG_INFINITY, triangle: Some(triangle) }
    }

    /// Adds the children of a node of a tree that has these boxes at times 0 and 1.
    #[inline]
    fn add_children(&self, trees: [&Bvh; 2], node: usize, parts: &mut Vec<Part>) {
        let nodes = trees.map(|tree| &tree.nodes[node]);
        parts.extend(nodes[0].used_lanes().map(|lane| {
            self.branch(Branch::Bvh(nodes[0].children[lane]), |end| {
                let bounds = nodes[end].boxes.get(lane);
                Aabb { min: bounds.min.as_dvec3(), max: bounds.max.as_dvec3() }
            })
        }));
    }

    fn piece(&self, parent: Branch, piece: Piece) -> Part {
        match piece {
            Piece::Patch(patch, bounds) => self.branch(Branch::Patch(patch), |_| bounds),
            Piece::Triangle(triangle) => self.triangle(parent, |_| triangle),
        }
    }
}

impl Shape<'_> {
    fn contains(&mut self, point: DVec3) -> bool {
        match self {
            Self::Solid(solid) => solid.contains(point),
            Self::Convex(convex) => {
                let is_behind = |number: usize| {
                    let [a, b, c] = convex.mesh.positions(number).map(|vertex| vertex.as_dvec3());
                    (point - a).dot((b - a).cross(c - a)) <= 0.0
                };
                convex.bounds().distance_squared(point) == 0.0 && (0..convex.mesh.triangles().len()).all(is_behind)
            }
            _ => false,
        }
    }

    /// A box in its own space that holds it at time 0 or 1. It builds no tree, and deforms no vertex.
    pub fn bounds(&self, end: usize) -> Aabb {
        match self {
            Self::Rigid(mesh) | Self::Convex(mesh) => mesh.bounds(),
            Self::Deformed { mesh, poses } => poses[end].mesh_bounds(*mesh),
            Self::Triangles(triangles) => triangles.as_flattened().iter().copied().collect(),
            Self::Solid(_) => Aabb::EVERYWHERE,
        }
    }
}

impl Body<'_> {
    /// Whether it is the same at times 0 and 1.
    pub fn is_still(&self) -> bool {
        let deforms = matches!(self.shape, Shape::Deformed { poses: [start, end], .. } if !std::ptr::eq(start, end));
        !deforms && self.transforms[0] == self.transforms[1]
    }

    pub fn root(&self, is_still: bool) -> Part {
        Placer { transforms: &self.transforms, is_still }.branch(Branch::Root, |end| self.shape.bounds(end))
    }

    /// Adds what a branch holds. A leaf may be one of an earlier search, when the shape may have been another. `other` is
    /// the box of the other body, which must be within `reach` of a part for that to matter.
    pub fn split(&mut self, branch: Branch, is_still: bool, other: &Aabb, reach: f64, parts: &mut Vec<Part>) {
        let placer = Placer { transforms: &self.transforms, is_still };
        let index = if let Branch::Bvh(child) = branch { child.index() } else { Bvh::BUILT_ROOT };
        let is_leaf = matches!(branch, Branch::Bvh(child) if child.is_leaf());
        match &mut self.shape {
            Shape::Rigid(mesh) | Shape::Convex(mesh) if is_leaf => parts.extend(
                (mesh.blas().leaf_triangles(index))
                    .map(|triangle| placer.triangle(branch, |_| triangle.map(|vertex| vertex.as_dvec3()))),
            ),
            Shape::Rigid(mesh) | Shape::Convex(mesh) => placer.add_children([mesh.blas().tree(); 2], index, parts),
            Shape::Deformed { mesh, poses } => {
                let posed = poses.map(|model| model.posed_mesh(*mesh));
                if is_leaf {
                    let numbers = posed[0].blas.leaf_numbers(index);
                    parts.extend(numbers.map(|number| placer.triangle(branch, |end| posed[end].triangle(number))));
                } else {
                    placer.add_children([posed[0].refitted.tree(), posed[1].refitted.tree()], index, parts);
                }
            }
            Shape::Triangles(triangles) => parts.extend(triangles.iter().map(|&it| placer.triangle(branch, |_| it))),
            Shape::Solid(solid) => {
                let add = &mut |piece| parts.push(placer.piece(branch, piece));
                if let Branch::Patch(patch) = branch {
                    return solid.split(patch, add);
                }
                let grid_from_search = self.transforms[0].inverse();
                let reach = reach.min(Aabb::EVERYWHERE.max.x);
                let [body, reach] = [*other, other.grown(reach)].map(|it| it.transformed(&grid_from_search));
                // Ground that is scaled flat has no grid.
                if grid_from_search.is_finite() {
                    solid.roots(&SearchArea { body, reach }, add);
                }
            }
        }
    }

    /// Returns a point of `other` at time 1 that is inside this one, if that is solid. It serves after a search that has
    /// found the two surfaces apart, so that any point of `other` tells for all.
    pub fn buried_point(&mut self, other: &Body) -> Option<DVec3> {
        if !matches!(self.shape, Shape::Solid(_) | Shape::Convex(_)) {
            return None;
        }
        let point = other.transforms[1].transform_point3(match &other.shape {
            Shape::Rigid(mesh) | Shape::Convex(mesh) => mesh.mesh.positions(0)[0].as_dvec3(),
            Shape::Deformed { mesh, poses: [_, model] } if model.is_deformed() => {
                model.posed_mesh(*mesh).triangle(0)[0]
            }
            Shape::Triangles(triangles) => triangles.first()?[0],
            Shape::Solid(_) => return None,
            // The search has needed no vertex, so even its box is apart from this one's surface.
            shape => shape.bounds(1).centre(),
        });
        let local = self.transforms[1].inverse().transform_point3(point);
        (local.is_finite() && self.shape.contains(local)).then_some(point)
    }
}
