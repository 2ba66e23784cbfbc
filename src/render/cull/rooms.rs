//! Portal culling.
//!
//! The portals only say which walls a camera should see. Those walls are drawn into a software Hi-Z buffer, and an
//! instance is culled only if they really hide it. So a gap, a window with no portal or a translucent wall costs time,
//! and never changes the picture.

use super::{
    portals::{self, VisibleCell},
    software_hi_z::SoftwareHiZ,
};
use crate::{
    model::{
        bounds::{Aabb, Frustum},
        camera::Camera,
    },
    render::{
        gpu_scene::{GpuScene, instance::RenderInstance, instance_set::Cluster},
        resources::{Resources, materials::MaterialId, submeshes::SelfOverlap},
    },
    scene::rooms::CellGraph,
};
use std::cmp::Reverse;
use vizir_formats::shader::CullMode;

/// The most triangles that one view offers as occluders, from the instances that are largest on screen.
const MAX_TRIANGLES: usize = 10_000;
/// Smaller triangles, in square metres, are taken for furniture.
const MIN_AREA: f32 = 0.005;
/// An instance that covers less of the picture than this is no occluder.
const MIN_COVERAGE: f32 = 1e-4;

/// How a material's surfaces take part in occlusion, in one kind of view.
#[derive(Clone, Copy, Default)]
pub struct OcclusionTraits {
    /// The face culling of the surfaces, if they are occluders.
    pub occluder_culling: Option<CullMode>,
    /// The surfaces show even from behind a wall.
    pub ignores_depth: bool,
}

/// The traits of each material.
pub struct OccluderTable {
    /// By material id.
    traits: Vec<OcclusionTraits>,
    /// Whether the front faces of a mirrored mesh stay its front faces.
    corrects_mirrored_winding: bool,
}

impl OccluderTable {
    pub fn new(corrects_mirrored_winding: bool) -> Self {
        Self { traits: Vec::new(), corrects_mirrored_winding }
    }

    fn traits(&self, material: MaterialId) -> OcclusionTraits {
        self.traits.get(material.0).copied().unwrap_or_default()
    }

    pub fn traits_mut(&mut self, material: MaterialId) -> &mut OcclusionTraits {
        if material.0 >= self.traits.len() {
            self.traits.resize(material.0 + 1, OcclusionTraits::default());
        }
        &mut self.traits[material.0]
    }
}

/// The depth of the walls that one view sees.
pub struct Walls<'a> {
    pub hi_z: SoftwareHiZ,
    occluders: &'a OccluderTable,
}

impl Walls<'_> {
    pub fn can_hide(&self, material: MaterialId) -> bool {
        !self.occluders.traits(material).ignores_depth
    }

    /// Returns the instances that may be seen, of the clusters in a frustum.
    pub(super) fn cull<'a>(
        &self,
        clusters: &[Cluster<'a>],
        frustum: &Frustum,
        resources: &Resources,
    ) -> Vec<&'a RenderInstance> {
        let any_ignores_depth = self.occluders.traits.iter().any(|traits| traits.ignores_depth);
        let may_be_seen = |instance: &&RenderInstance| {
            !self.can_hide(resources.batches[instance.batch()].material)
                || !self.hi_z.hides(&instance.oriented_bounds(resources.submesh_of(instance.batch())))
        };
        let mut found = Vec::new();
        for cluster in clusters.iter().filter(|cluster| any_ignores_depth || !self.hi_z.hides(&cluster.bounds.volume()))
        {
            found.extend(cluster.instances_in(frustum).filter(may_be_seen));
        }
        found
    }
}

/// Finds and draws the walls of one view.
pub(super) struct WallFinder<'a, 'view> {
    pub scene: &'a GpuScene,
    pub layout: &'a CellGraph,
    pub occluders: &'a OccluderTable,
    pub resources: &'view Resources,
    pub camera: &'view Camera,
    pub frustum: Frustum,
    /// The picture's width and height in pixels.
    pub size: [u32; 2],
}

impl<'a> WallFinder<'a, '_> {
    fn traits(&self, instance: &RenderInstance) -> OcclusionTraits {
        self.occluders.traits(self.resources.batches[instance.batch()].material)
    }

    pub fn draw_walls(&self) -> Walls<'a> {
        let mut hi_z = SoftwareHiZ::new(self.camera, self.size);
        let mut budget = MAX_TRIANGLES;
        for wall in self.walls() {
            let submesh = self.resources.submesh_of(wall.batch());
            let Some((occluder, mut cull)) = submesh.occluder.as_ref().zip(self.traits(wall).occluder_culling) else {
                continue;
            };
            // The front of a convex mesh hides all that its back does.
            if cull == CullMode::None && submesh.self_overlap == SelfOverlap::Convex {
                cull = CullMode::Back;
            }
            let eye_relative = wall.transform(self.camera.position);
            let area_scale = wall.max_scale().powi(2);
            let large = occluder.triangles().iter().take_while(|triangle| triangle.area * area_scale >= MIN_AREA);
            for triangle in large.take(budget) {
                let mut vertices = triangle.vertices.map(|vertex| eye_relative.transform_point3(vertex.as_dvec3()));
                if wall.is_mirrored() && self.occluders.corrects_mirrored_winding {
                    vertices.reverse();
                }
                hi_z.add(vertices, cull);
                budget -= 1;
            }
        }
        hi_z.resolve();
        Walls { hi_z, occluders: self.occluders }
    }

    /// Returns the occluders in and around the visible cells, from the largest on screen. Outside, only those by a room
    /// count.
    fn walls(&self) -> Vec<&'a RenderInstance> {
        let cells = portals::visible_cells(self.layout, self.camera);
        let is_by_a_room = |bounds: &Aabb| self.layout.near(*bounds).next().is_some();
        let mut walls = Vec::new();
        let mut touched: Vec<&VisibleCell> = Vec::new();
        let touches =
            |cell: &VisibleCell, bounds: &Aabb| cell.touches(bounds) && (cell.bounds.is_some() || is_by_a_room(bounds));
        let touches_any = |bounds: &Aabb| cells.iter().any(|cell| touches(cell, bounds));
        for cluster in self.scene.instance_sets().flat_map(|set| set.clusters_in(&self.frustum, &touches_any)) {
            touched.clear();
            touched.extend(cells.iter().filter(|cell| touches(cell, &cluster.bounds)));
            walls.extend(cluster.instances_in(&self.frustum).filter(|instance| {
                self.camera.coverage(&instance.bounds) >= MIN_COVERAGE
                    && self.traits(instance).occluder_culling.is_some()
                    && touched.iter().any(|cell| cell.touches(&instance.bounds))
            }));
        }
        // The bits of a positive float sort as it does.
        walls.sort_by_cached_key(|wall| Reverse(self.camera.coverage(&wall.bounds).to_bits()));
        walls
    }
}
