//! Finds the triangles that a line meets among the instances of shapes.

use super::{
    shape::{self, Shape},
    tree::{Line, Stack, Tree},
    triangles::{Hit, Triangles},
};
use glam::Affine3A;
use obvhs::aabb::Aabb;
use std::sync::Arc;

/// A shape in its place.
pub struct Placed {
    pub shape: Arc<Shape>,
    pub own_from_world: Affine3A,
    pub world_from_own: Affine3A,
    pub bounds: Aabb,
}

pub enum Search {
    /// A tree of the instances, whose shapes have trees of their own.
    Nested(Tree, Vec<(Affine3A, Arc<Shape>)>),
    /// One tree of every triangle, each numbered by its source. It is quicker to walk, and slower to build.
    Joined(Triangles, Vec<Source>),
}

pub struct Source {
    instance: u32,
    start: u32,
    is_mirrored: bool,
}

impl Search {
    /// It joins the instances if they have at most `most_joined` triangles.
    pub fn new(placed: &[&Placed], most_joined: usize) -> Self {
        if placed.iter().map(|it| it.shape.range.len() / 3).sum::<usize>() > most_joined {
            let boxes: Vec<_> = placed.iter().map(|it| it.bounds).collect();
            let leaves = placed.iter().map(|it| (it.own_from_world, it.shape.clone())).collect();
            return Self::Nested(Tree::new(&boxes, 1, |members| members[0]), leaves);
        }
        let sources = (0..).zip(placed).flat_map(|(instance, it)| {
            let is_mirrored = it.world_from_own.as_daffine3().matrix3.determinant() < 0.0;
            shape::starts(&it.shape.range).map(move |start| Source { instance, start, is_mirrored })
        });
        let sources: Vec<_> = sources.collect();
        let points = |index: u32| {
            let Source { instance, start, .. } = sources[index as usize];
            let Placed { shape, world_from_own, .. } = placed[instance as usize];
            shape::corners(&shape.geometry, start).map(|corner| world_from_own.transform_point3a(corner))
        };
        Self::Joined(Triangles::new(0..sources.len() as u32, points), sources)
    }

    /// As [`Triangles::cast`], with the index of each triangle's instance.
    #[inline]
    pub fn cast<const IS_ORDERED: bool>(
        &self,
        line: &Line,
        reach: f32,
        stack: &mut Stack,
        mut tell: impl FnMut(usize, Hit) -> f32,
    ) -> f32 {
        match self {
            Self::Nested(tree, leaves) => tree.walk::<IS_ORDERED>(line, reach, stack, |index, reach, stack| {
                let (into, shape) = &leaves[index as usize];
                let own = Line::new(into.transform_point3a(line.origin), into.matrix3 * line.direction);
                shape.triangles.cast::<IS_ORDERED>(&own, reach, stack, |hit| tell(index as usize, hit))
            }),
            Self::Joined(triangles, sources) => triangles.cast::<IS_ORDERED>(line, reach, stack, |hit| {
                let Source { instance, start, is_mirrored } = sources[hit.start as usize];
                tell(instance as usize, Hit { start, is_front: hit.is_front != is_mirrored, ..hit })
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::{Quat, Vec3, Vec3A};
    use vizir_formats::geometry::Geometry;

    #[test]
    fn joined_and_nested_searches_meet_the_same_triangles() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut vector = || Vec3::from([(); 3].map(|()| 2.0 * random.f32() - 1.0));
        let positions = (0..90).map(|_| vector().to_array()).collect();
        let geometry = Arc::new(Geometry { positions, indices: (0..90).collect(), ..Geometry::default() });
        let shapes = [0..30, 30..90].map(|range| Arc::new(Shape::new(geometry.clone(), range)));
        // About half of them are mirrored.
        let mut place = |_| {
            let scale = vector().signum() + 0.5 * vector();
            Affine3A::from_scale_rotation_translation(scale, Quat::from_scaled_axis(vector()), vector())
        };
        let places: Vec<_> = (0..20).map(&mut place).collect();
        let placed = |(&world_from_own, shape): (&Affine3A, &Arc<Shape>)| Placed {
            shape: shape.clone(),
            own_from_world: world_from_own.inverse(),
            world_from_own,
            bounds: Aabb::new(Vec3A::splat(-5.0), Vec3A::splat(5.0)),
        };
        let placed: Vec<_> = places.iter().zip(shapes.iter().cycle()).map(placed).collect();
        let searches = [299, 300].map(|most| Search::new(&Vec::from_iter(&placed), most));
        assert!(matches!(searches, [Search::Nested(..), Search::Joined(..)]));
        let mut count = 0;
        for _ in 0..50 {
            let line = Line::new(vector().into(), vector().into());
            let [nested, joined] = searches.each_ref().map(|search| {
                let mut hits = Vec::new();
                search.cast::<true>(&line, 9.0, &mut Stack::new(), |owner, hit| {
                    hits.push(((owner, hit.start, hit.is_front), Vec3::from(hit.weights).extend(hit.t)));
                    9.0
                });
                hits.sort_by_key(|hit| hit.0);
                hits
            });
            assert_eq!(nested.len(), joined.len());
            assert!(nested.iter().zip(&joined).all(|(a, b)| a.0 == b.0 && a.1.abs_diff_eq(b.1, 1e-3)));
            count += nested.len();
        }
        assert!(count > 100, "{count}");
    }
}
