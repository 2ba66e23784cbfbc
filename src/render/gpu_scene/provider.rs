//! The interface between the renderer and the node types that draw.

use super::{baked_light::BakedLight, instance_set::InstanceSet};
use crate::{
    animation::clips::SceneClips,
    model::{bounds::Aabb, camera::Camera},
    render::{resources::Resources, shader::interface::Row},
    scene::{delta::SceneDelta, graph::NodeId, world::World},
};
use glam::DVec3;

/// What a provider reads and changes.
pub struct ProviderContext<'a> {
    pub world: &'a World,
    pub baked_light: &'a BakedLight,
    pub resources: &'a mut Resources,
    /// The provider's own instances.
    pub instances: &'a mut InstanceSet,
}

/// The view that is about to be drawn.
pub struct ViewContext<'a> {
    pub clips: &'a SceneClips,
    /// Data for shaders, such as skin matrices and particles. It starts anew for each view.
    pub rows: &'a mut Vec<Row>,
    /// The scene's clock, in seconds.
    pub time: f64,
    /// It sees the guard band too, and with that has so many pixels.
    pub camera: &'a Camera,
    pub camera_size: [u32; 2],
    pub eye: DVec3,
    /// The same, but for a reflection the eye that looks into the mirror or water.
    pub real_eye: DVec3,
    /// The unit vector along which the eye looks.
    pub forward: DVec3,
    /// What shaders see as 0, 0, 0. It must be subtracted from any position that goes into `rows`.
    pub origin: DVec3,
    /// The picture's width and height in pixels.
    pub size: [u32; 2],
    pub has_overlays: bool,
    /// It is a face of a reflection probe, which is to see all that lights the scene.
    pub is_probe: bool,
    /// It is the reflection in water.
    pub is_in_water: bool,
    /// It is drawn only so that all is compiled.
    pub is_warmup: bool,
    /// The cube around all that a probe shows, and else everywhere.
    pub reach: Aabb,
}

/// Turns all the nodes of one type into instances.
///
/// A mesh, submesh, material or batch stays loaded while an instance uses it, visible or not. Any other is freed at the
/// end of the next sync.
pub trait DrawProvider: Send {
    /// Takes up a new node, if it is of the provider's type. Errors are reported to the resources' loader.
    fn add(&mut self, id: NodeId, context: &mut ProviderContext);

    /// Drops a node that has left the graph, if it is one of the provider's.
    fn remove(&mut self, id: NodeId, context: &mut ProviderContext);

    /// Applies the rest of a delta, after its nodes have been removed and added. This runs at least once a frame.
    fn sync(&mut self, _delta: &SceneDelta, _context: &mut ProviderContext) {}

    /// Updates what depends on the view or on time. This runs once for each view.
    fn prepare_view(&mut self, _view: &mut ViewContext, _context: &mut ProviderContext) {}

    /// Returns whether its opaque rigid instances are [kept on the device](super::resident). That pays for many
    /// instances of shared meshes. One provider at most may say so.
    fn has_resident_instances(&self) -> bool {
        false
    }

    /// Returns whether its instances are drawn by `DrawOverlays`, and by nothing else.
    fn is_overlay(&self) -> bool {
        false
    }
}
