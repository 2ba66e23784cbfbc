//! Boxes and frustums.

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: DVec3::MAX, max: DVec3::MIN };
    /// A box that is larger than any scene, and small enough to calculate with.
    pub const EVERYWHERE: Self = Self { min: DVec3::splat(-1e100), max: DVec3::splat(1e100) };

    pub fn around(centre: DVec3, radius: f64) -> Self {
        Self { min: centre - radius, max: centre + radius }
    }

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Returns it with each face moved outwards.
    pub fn grown(&self, by: f64) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    pub fn touches(&self, other: &Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        (self.min.cmple(other.min) & other.max.cmple(self.max)).all()
    }

    pub fn centre(&self) -> DVec3 {
        self.min.midpoint(self.max)
    }

    pub fn corners(&self) -> [DVec3; 8] {
        let corner = |bits: usize| glam::BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
        std::array::from_fn(|bits| DVec3::select(corner(bits), self.max, self.min))
    }

    /// Returns the transform of the cube from -1 to 1 into it.
    pub fn volume(&self) -> DAffine3 {
        DAffine3::from_mat3_translation(DMat3::from_diagonal((self.max - self.min) / 2.0), self.centre())
    }

    /// Returns the square of the distance from `point`, which is 0 inside.
    pub fn distance_squared(&self, point: DVec3) -> f64 {
        point.max(self.min).min(self.max).distance_squared(point)
    }

    /// Returns the smallest box around this one after a transform.
    #[inline]
    pub fn transformed(&self, affine: &DAffine3) -> Self {
        if self.is_empty() {
            return *self;
        }
        let (centre, half) =
            (affine.transform_point3(self.centre()), affine.matrix3.abs() * (self.max - self.min) / 2.0);
        Self { min: centre - half, max: centre + half }
    }
}

impl FromIterator<DVec3> for Aabb {
    fn from_iter<T: IntoIterator<Item = DVec3>>(points: T) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(Self { min: point, max: point }))
    }
}

/// The space that a projection sees, as six planes that face inwards.
#[derive(Clone, Copy)]
pub struct Frustum([DVec4; 6]);

impl Frustum {
    /// `clip_from_world` is in OpenGL's convention, where the visible cube runs from -1 to 1.
    pub fn new(clip_from_world: DMat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        Self([w + x, w - x, w + y, w - y, w + z, w - z])
    }

    /// Returns the one whose planes are the sides of a box.
    pub fn of_box(bounds: &Aabb) -> Self {
        Self::new(DMat4::from_scale(2.0 / (bounds.max - bounds.min)) * DMat4::from_translation(-bounds.centre()))
    }

    /// Returns the planes for positions that are relative to `origin`.
    pub fn planes_from(&self, origin: DVec3) -> [[f32; 4]; 6] {
        self.0.map(|plane| plane.with_w(plane.dot(origin.extend(1.0))).as_vec4().into())
    }

    /// Returns false only if the box is wholly outside the frustum.
    pub fn touches(&self, bounds: &Aabb) -> bool {
        self.touches_by(0b11_1111, bounds)
    }

    /// Returns false only if the convex hull of some points is wholly outside the frustum.
    pub fn touches_hull(&self, points: impl Iterator<Item = DVec3> + Clone) -> bool {
        self.0.iter().all(|plane| points.clone().any(|point| plane.dot(point.extend(1.0)) >= 0.0))
    }

    /// Tests a box as [`Frustum::touches`] does, against only the planes whose bits are set.
    #[inline]
    pub fn touches_by(&self, planes: u32, bounds: &Aabb) -> bool {
        (0..6)
            .filter(|index| planes & 1 << index != 0)
            .all(|index| self.height(index, bounds).into_iter().sum::<f64>() >= 0.0)
    }

    /// Returns a bit for each plane that cuts the box, or `None` if that is wholly outside.
    pub fn cuts(&self, bounds: &Aabb) -> Option<u32> {
        (0..6).try_fold(0, |planes, index| {
            let [centre, reach] = self.height(index, bounds);
            (centre + reach >= 0.0).then_some(planes | u32::from(centre < reach) << index)
        })
    }

    /// Returns how far a box's centre is inside a plane, and how far the box reaches from there.
    #[inline]
    fn height(&self, index: usize, bounds: &Aabb) -> [f64; 2] {
        let normal = self.0[index].truncate();
        [normal.dot(bounds.centre()) + self.0[index].w, normal.abs().dot(bounds.max - bounds.min) / 2.0]
    }
}
