//! Positions that shaders can subtract without f64, for camera-relative rendering.

use glam::{DVec3, IVec3, Vec3};

/// The most whole metres. The difference of two such numbers fits an `i32`.
const MAX_METRES: f64 = 1e9;

/// Whole metres, and the rest. Unlike a high and a low float, these keep their precision whatever order a shader
/// compiler gives the sum.
#[derive(Clone, Copy)]
pub struct SplitPosition {
    pub metres: IVec3,
    pub fraction: Vec3,
}

impl From<DVec3> for SplitPosition {
    #[inline]
    fn from(position: DVec3) -> Self {
        let metres = position.clamp(DVec3::splat(-MAX_METRES), DVec3::splat(MAX_METRES)).as_ivec3();
        Self { metres, fraction: (position - metres.as_dvec3()).as_vec3() }
    }
}

impl SplitPosition {
    /// Rounds as `from_origin` in `cull/scene.wgsl` does, so that a surface drawn from the CPU's queue stays in the
    /// plane of one that is resident.
    #[inline]
    pub fn relative_to(self, origin: Self) -> Vec3 {
        (self.metres - origin.metres).as_vec3() + (self.fraction - origin.fraction)
    }
}
