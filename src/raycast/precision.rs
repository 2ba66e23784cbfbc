//! The two precisions in which rays are cast: `f32` for the millions of a picture or a bake, and `f64` for the answers
//! of commands. The traversal and the triangle test are written once, over [`Real`].

use glam::{DVec3, DVec4, Vec3A, Vec4};
use std::ops::{Add, Div, Mul, Sub};

/// The four operations of arithmetic, with `Rhs` on the right.
pub trait Arithmetic<Rhs = Self>:
    Copy + Add<Rhs, Output = Self> + Sub<Rhs, Output = Self> + Mul<Rhs, Output = Self> + Div<Rhs, Output = Self>
{
}

impl<T, Rhs> Arithmetic<Rhs> for T where
    T: Copy + Add<Rhs, Output = T> + Sub<Rhs, Output = T> + Mul<Rhs, Output = T> + Div<Rhs, Output = T>
{
}

/// A floating-point type, with its vector and SIMD types.
pub trait Real: Arithmetic + PartialOrd + From<f32> {
    /// A point or a direction.
    type Vector: Copy + Into<[Self; 3]>;
    /// Four values that are worked on together.
    type Lanes: Arithmetic + Arithmetic<Self> + From<Vec4> + From<[Self; 4]> + Into<[Self; 4]>;

    /// The factor by which a ray's exit from a box is put off, so that rounding cannot turn a hit into a miss (Ize 2013,
    /// "Robust BVH Ray Traversal").
    const EXIT_SLACK: Self;
    /// How far below 0 a barycentric coordinate may be. That closes the cracks which the rounding of their transforms
    /// opens between two instances. Within a mesh the triangle test is watertight without it.
    const EDGE_OVERLAP: Option<Self>;

    /// The reciprocal of each component. It is finite, so that a ray in the plane of a box's face gives no NaN.
    fn finite_reciprocal(direction: Self::Vector) -> Self::Vector;
    fn abs(self) -> Self;
    fn to_f32(self) -> f32;
    fn splat(self) -> Self::Lanes;
    fn min_lanes(a: Self::Lanes, b: Self::Lanes) -> Self::Lanes;
    fn max_lanes(a: Self::Lanes, b: Self::Lanes) -> Self::Lanes;
    /// The lanes in which `a <= b`.
    fn less_or_equal(a: Self::Lanes, b: Self::Lanes) -> LaneMask;
}

macro_rules! impl_real {
    ($real:ty, $vector:ty, $lanes:ty, tiny: $tiny:expr, exit_slack: $slack:expr, edge_overlap: $overlap:expr) => {
        impl Real for $real {
            type Vector = $vector;
            type Lanes = $lanes;

            const EXIT_SLACK: Self = $slack;
            const EDGE_OVERLAP: Option<Self> = $overlap;

            #[inline(always)]
            fn finite_reciprocal(direction: $vector) -> $vector {
                let tiny = <$vector>::splat($tiny);
                <$vector>::select(direction.abs().cmplt(tiny), tiny, direction).recip()
            }

            #[inline(always)]
            fn abs(self) -> Self {
                self.abs()
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn splat(self) -> $lanes {
                <$lanes>::splat(self)
            }

            #[inline(always)]
            fn min_lanes(a: $lanes, b: $lanes) -> $lanes {
                a.min(b)
            }

            #[inline(always)]
            fn max_lanes(a: $lanes, b: $lanes) -> $lanes {
                a.max(b)
            }

            #[inline(always)]
            fn less_or_equal(a: $lanes, b: $lanes) -> LaneMask {
                LaneMask(a.cmple(b).bitmask())
            }
        }
    };
}

impl_real!(f32, Vec3A, Vec4, tiny: 1e-20, exit_slack: 1.0 + 4.0 * f32::EPSILON, edge_overlap: None);
impl_real!(f64, DVec3, DVec4, tiny: 1e-100, exit_slack: 1.0 + 1e-9, edge_overlap: Some(1e-9));

/// A set of the four lanes, as bits. It yields them from the lowest.
#[derive(Clone, Copy)]
pub struct LaneMask(pub u32);

impl Iterator for LaneMask {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        // The mask spares the callers' bounds checks.
        let lane = self.0.trailing_zeros() as usize & 3;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}

/// The points `origin + t * direction` for t from 0, prepared for box and triangle tests.
#[derive(Clone, Copy)]
pub struct BvhRay<R: Real = f32> {
    pub origin: R::Vector,
    /// Of any length, so that a transform keeps t.
    pub direction: R::Vector,
    pub(super) reciprocal: R::Vector,
}

impl<R: Real> BvhRay<R> {
    #[inline(always)]
    pub fn new(origin: R::Vector, direction: R::Vector) -> Self {
        Self { origin, direction, reciprocal: R::finite_reciprocal(direction) }
    }
}
