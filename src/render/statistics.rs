//! What a picture has cost.

use std::time::Duration;

/// The work that the last picture took, with its shadow maps and monitors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Calls to the device, each of which may draw many instances of many meshes.
    pub draw_calls: usize,
    /// The triangles in view, every instance counted. The device counts those that it culls itself, so until
    /// [`Renderer::finish`](crate::Renderer::finish) they are of an earlier picture.
    pub triangles: u64,
    /// The triangles that the Hi-Z test then culled, which the device counts too. A cluster of instances that is hidden
    /// as a whole counts with its coarsest LODs.
    pub hidden_triangles: u64,
    /// The triangles in view of instances that lie between the samples, and so were left out. They are counted likewise.
    pub subpixel_triangles: u64,
    /// The triangles of occluders, which were sent once more for the depth prepass.
    pub prepass_triangles: u64,
    /// The pixels that had more translucent layers than are sorted. The device counts this too.
    pub overflowed_pixels: u64,
    /// The instances and bounding boxes that the renderer has updated since the picture before. It grows with what has
    /// changed in the scene, and not with the scene's size.
    pub scene_updates: usize,
    /// The bytes that changes have written to the device's tables of instances, draws and materials.
    pub uploaded_bytes: usize,
    /// The instances and bounding boxes that the CPU tested against a view. Opaque rigid meshes are the device's to
    /// test.
    pub cpu_cull_tests: usize,
    /// The lights, and boxes around lights, that the CPU updated or tested against a view.
    pub cpu_light_tests: usize,
    /// The most lights that one pixel is shaded with, besides the sun.
    pub most_lights_at_a_pixel: usize,
    /// The shadow maps that were drawn in full, and not taken from a cache. A point light has up to six.
    pub shadow_maps_drawn: usize,
    /// The shadow maps whose static casters came from the cache, so that only their moving ones were drawn.
    pub shadow_maps_restored: usize,
    /// The reflection probes that were captured again, since something static around them had changed.
    pub reflection_probes_captured: usize,
    /// The time from the call to the moment when its commands were ready to submit.
    pub cpu_time: Duration,
    /// The device's time from the start of the first pass to the end of the last, which
    /// [`Renderer::pass_times`](crate::Renderer::pass_times) divides up. It comes as late as the device's counts do,
    /// and is `None` on a device without `TIMESTAMP_QUERY`.
    pub device_time: Option<Duration>,
    /// The render pipelines that it holds. Drawing makes no more, unless a node is the first of its kind to fade.
    pub render_pipelines: usize,
}
