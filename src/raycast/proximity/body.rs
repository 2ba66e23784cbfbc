//! One of the two surfaces of a search, as a tree of parts.

use super::{
    part::{Branch, Part, Placer},
    triangles::{MovingTriangle, Triangle},
};
use crate::{
    model::bounds::Aabb,
    raycast::{boxes::round_outward, bvh::Bvh, deformed::DeformedModel, mesh_blas::MeshBlas},
    scene::{
        graph::NodeId,
        solid::{Piece, SearchArea, Solid},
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

/// A body in the space of a search.
pub struct PlacedBody<'a> {
    shape: Shape<'a>,
    transforms: [DAffine3; 2],
    placer: Placer,
    pub root: Part,
    /// The triangles that a solid has given, by their facets' numbers.
    pub ground_triangles: Vec<Triangle>,
}

impl<'a> PlacedBody<'a> {
    /// `bounds` are the shape's, at times 0 and 1.
    pub fn new(Body { shape, transforms }: Body<'a>, bounds: [Aabb; 2]) -> Self {
        let deforms = matches!(shape, Shape::Deformed { poses: [start, end], .. } if !std::ptr::eq(start, end));
        let placer = Placer::new(&transforms, &bounds[0].union(bounds[1]), !deforms && transforms[0] == transforms[1]);
        let root = match shape {
            Shape::Solid(_) => Part::of_patch(Branch::Root, &Aabb::EVERYWHERE),
            _ => placer.branch(Branch::Root, |end| round_outward(&bounds[end])),
        };
        Self { shape, transforms, placer, root, ground_triangles: Vec::new() }
    }

    /// Gives what a branch holds. A leaf may be one of an earlier search, when the shape may have been another. Only what
    /// is within `reach` of the root of the `other` body matters.
    #[inline]
    pub fn split(&mut self, branch: Branch, other: &Part, reach: f64, mut add: impl FnMut(Part)) {
        let placer = &self.placer;
        let index = if let Branch::Bvh(child) = branch { child.index() } else { Bvh::BUILT_ROOT };
        let is_leaf = matches!(branch, Branch::Bvh(child) if child.is_leaf());
        let trees = match &mut self.shape {
            Shape::Rigid(mesh) | Shape::Convex(mesh) if is_leaf => {
                for (number, vertices) in mesh.blas().leaf_numbers(index).zip(mesh.blas().leaf_triangles(index)) {
                    add(placer.triangle(branch, number, |_| vertices));
                }
                return;
            }
            Shape::Rigid(mesh) | Shape::Convex(mesh) => [mesh.blas().tree(); 2],
            Shape::Deformed { mesh, poses } => {
                let posed = poses.map(|model| model.posed_mesh(*mesh));
                if is_leaf {
                    for number in posed[0].blas.leaf_numbers(index) {
                        add(placer.triangle(branch, number, |end| posed[end].triangle(number).map(|it| it.as_vec3a())));
                    }
                    return;
                }
                [posed[0].refitted.tree(), posed[1].refitted.tree()]
            }
            Shape::Triangles(triangles) => {
                for (number, triangle) in triangles.iter().enumerate() {
                    add(placer.triangle(branch, number, |_| triangle.map(|vertex| vertex.as_vec3a())));
                }
                return;
            }
            Shape::Solid(_) => return self.split_ground(branch, other, reach, &mut add),
        };
        let nodes = [&trees[0].nodes[index], &trees[1].nodes[index]];
        for lane in nodes[0].used_lanes() {
            add(placer.branch(Branch::Bvh(nodes[0].children[lane]), |end| nodes[end].boxes.get(lane)));
        }
    }

    fn split_ground(&mut self, branch: Branch, other: &Part, reach: f64, add: &mut dyn FnMut(Part)) {
        let Self { shape: Shape::Solid(solid), transforms: [transform, _], ground_triangles, .. } = self else {
            return;
        };
        let add = &mut |piece| match piece {
            Piece::Patch(patch, bounds) => add(Part::of_patch(Branch::Patch(patch), &bounds.transformed(transform))),
            Piece::Triangle(triangle) => {
                let placed = triangle.map(|vertex| transform.transform_point3(vertex));
                add(Part::of_ground_triangle(branch, ground_triangles.len(), placed));
                ground_triangles.push(triangle);
            }
        };
        if let Branch::Patch(patch) = branch {
            return solid.split(patch, add);
        }
        let grid_from_search = transform.inverse();
        let body = other.swept_bounds();
        let [body, reach] =
            [body, body.grown(reach.min(Aabb::EVERYWHERE.max.x))].map(|it| it.transformed(&grid_from_search));
        // Ground that is scaled flat has no grid.
        if grid_from_search.is_finite() {
            solid.roots(&SearchArea { body, reach }, add);
        }
    }

    /// Returns the exact vertices of a facet at time 0 or 1.
    pub fn triangle(&self, number: usize, end: usize) -> Triangle {
        let [a, b, c] = match &self.shape {
            Shape::Rigid(mesh) | Shape::Convex(mesh) => mesh.mesh.positions(number).map(|vertex| vertex.as_dvec3()),
            Shape::Deformed { mesh, poses } => poses[end].posed_mesh(*mesh).triangle(number),
            Shape::Triangles(triangles) => triangles[number],
            Shape::Solid(_) => self.ground_triangles[number],
        };
        let transform = &self.transforms[end];
        [transform.transform_point3(a), transform.transform_point3(b), transform.transform_point3(c)]
    }

    pub fn moving_triangle(&self, number: usize) -> MovingTriangle {
        [self.triangle(number, 0), self.triangle(number, 1)]
    }

    /// Returns a point of `other` at time 1 that is inside this one, if that is solid. It serves after a search that has
    /// found the two surfaces apart, so that any point of `other` tells for all.
    pub fn buried_point(&mut self, other: &Self) -> Option<DVec3> {
        if !matches!(self.shape, Shape::Solid(_) | Shape::Convex(_)) {
            return None;
        }
        let point = match &other.shape {
            Shape::Solid(_) => return None,
            // The search has needed no vertex, so even its box is apart from this one's surface.
            Shape::Deformed { poses: [_, model], .. } if !model.is_deformed() => {
                other.root.boxes[1].center().as_dvec3()
            }
            _ => other.triangle(0, 1)[0],
        };
        let local = self.transforms[1].inverse().transform_point3(point);
        (local.is_finite() && self.shape.contains(local)).then_some(point)
    }
}
