//! The [shelter map](crate::model::weather::shelter): depth along the direction in which rain and snow fall. It comes first in
//! any pipeline under a sky, and does nothing while the weather is dry.
//!
//! - Reads: the instances around the eye that have a shadow map's context, glass too, and the log of their changes.
//! - Writes: the parts of the map that have changed.

use super::{Pass, shadow_maps::clear};
use crate::{
    model::{
        bounds::Aabb,
        camera::Camera,
        content::BUILTIN,
        sky::Sky,
        weather::{
            cover::Weathering,
            shelter::{DEPTH, LEVELS, Shelter, ShelterLayer},
        },
    },
    render::{
        cull::{culler::Selection, lod::LodSelector},
        device::{
            gpu::{Gpu, texture_2d},
            target::DEPTH_FORMAT,
        },
        draw::{
            batching::DrawParams,
            call::Tile,
            context::{PlanContext, ViewInputs},
            encoder::PassEncoder,
            indirect::{CullRequest, DrawList, DrawView, OcclusionStage},
            material_binding::PassState,
            plan::Encode,
            targets::TargetId,
            technique::Technique,
        },
        gpu_scene::changes::{ChangeKind, ChangePosition},
        resources::{Resources, materials::MaterialId},
        shader::interface::{FrameBlock, GpuWeather},
    },
};
use bytemuck::Zeroable;
use glam::{DAffine3, DQuat, DVec2, DVec3, UVec2, Vec3Swizzles};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};
use vizir_formats::{Error, ErrorKind, Result, material::CUTOUT_CLASS, pipeline::Order};

/// The texels along the side of the map, whose quarters are the levels.
const SIDE: u32 = 2048;

/// A camera's map, with what it holds. The viewports of its screens and of their reflections share it.
#[derive(Clone)]
pub struct ShelterMap {
    pub texture: wgpu::Texture,
    levels: Arc<Mutex<[Levels; 2]>>,
}

/// What one layer holds.
type Levels = [Option<DrawnLevel>; LEVELS];

#[derive(Clone)]
struct DrawnLevel {
    camera: Camera,
    /// The revision of each material that it was drawn with.
    materials: BTreeMap<MaterialId, u32>,
    /// It holds the changes up to here.
    checked: ChangePosition,
}

impl ShelterMap {
    pub fn new(gpu: &Gpu, max_side: u32) -> Result<Self> {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let mut descriptor = texture_2d("shelter map", [SIDE.min(max_side); 2], DEPTH_FORMAT, usage);
        descriptor.size.depth_or_array_layers = ShelterLayer::ALL.len() as u32;
        let texture = gpu.checked(|| gpu.device.create_texture(&descriptor)).map_err(|cause| {
            Error::new(format!("cannot make the shelter map: {cause}")).with_kind(ErrorKind::Unsupported)
        })?;
        Ok(Self { texture, levels: Arc::default() })
    }

    /// Has it drawn anew, after a frame that the device may not have drawn.
    pub fn forget(&self) {
        *self.levels() = Default::default();
    }

    fn levels(&self) -> MutexGuard<'_, [Levels; 2]> {
        self.levels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Returns which quarter of the map a level is, along each axis.
fn quarter(level: usize) -> UVec2 {
    UVec2::new(level as u32 % 2, level as u32 / 2)
}

/// Returns what shaders need to read the map, for a world whose 0, 0, 0 is at `origin`.
pub fn uniforms(sky: &Sky, shelter: &Shelter, origin: DVec3, lod: &LodSelector) -> GpuWeather {
    let origin_in = |camera: Camera| camera.view_from_world(origin).transform_point3(DVec3::ZERO);
    let uv = |level: usize| {
        let camera = shelter.camera(level);
        (0.25 * (origin_in(camera).xy() / camera.half + 1.0) + 0.5 * quarter(level).as_dvec2()).as_vec2().to_array()
    };
    let weathering = Weathering::new(sky, origin);
    GpuWeather {
        right: (shelter.rotation * DVec3::X).as_vec3().into(),
        origin_depth: (-origin_in(shelter.camera(0)).z / DEPTH) as f32,
        up: (shelter.rotation * DVec3::Y).as_vec3().into(),
        ripple_cycles: weathering.ripple_cycles,
        fall: weathering.fall.into(),
        padding: 0.0,
        near_origins: [0, 1].map(uv),
        far_origins: [2, 3].map(uv),
        pattern_origin: weathering.pattern_origin.into(),
        lod_error: lod.max_error(),
        centre: (shelter.eye - origin).as_vec3().into(),
        last_padding: 0.0,
    }
}

/// Draws one layer.
pub struct ShelterPass {
    label: Arc<str>,
    map: ShelterMap,
    layer: ShelterLayer,
    target: TargetId,
    /// One for surfaces that shelter as a whole, and two for cut-outs: what casts their shadow, and their panes.
    techniques: [Technique; 3],
}

impl ShelterPass {
    /// `state` is that of the pipeline before its first command.
    pub fn new(map: ShelterMap, layer: ShelterLayer, target: TargetId, state: &PassState) -> Self {
        let technique = |context: &str, class_filter| {
            let state = state.clone().for_shadow_map();
            Technique::new(PassState { context: context.into(), class_filter, shelter: Some(layer), ..state })
        };
        let techniques = [
            technique("SHADOWMAP", format!("~{CUTOUT_CLASS}")),
            technique("SHADOWMAP_CUTOUT", CUTOUT_CLASS.into()),
            technique("SHELTER", CUTOUT_CLASS.into()),
        ];
        Self { label: "Shelter".into(), map, layer, target, techniques }
    }

    /// Returns whether a material is drawn, which may have been freed. One that computes its own depth is not: terrain has no
    /// overhangs to shelter with, and changes with every step of the eye.
    fn draws(&mut self, material: MaterialId, resources: &mut Resources) -> bool {
        let draws = |technique: &mut Technique, resources: &mut Resources| {
            technique.bind(material, resources).is_some_and(|bound| !bound.program.writes_frag_depth)
        };
        resources.materials.get(material).is_some() && self.techniques.iter_mut().any(|it| draws(it, resources))
    }

    /// Returns whether a material's depth stays as it is while the material and its instances do. An author's shader may read
    /// the time, and a camera's picture may cut holes.
    fn is_steady(&self, material: MaterialId, resources: &Resources) -> bool {
        let is_solid = |technique: &Technique| technique.bound(material).is_none_or(|it| it.program.is_occluder());
        resources.materials[material].source.shader_name().is_some_and(|name| name.starts_with(BUILTIN))
            && (!resources.shows_camera(material) || self.techniques.iter().all(is_solid))
    }

    /// Returns the box, in the space of its camera, around what has changed since a level was drawn, or `None` if all may have.
    fn changed_bounds(&mut self, context: &mut PlanContext, level: &DrawnLevel) -> Option<Aabb> {
        let PlanContext { view, resources, .. } = context;
        let is_unchanged = |(&id, &revision)| resources.materials.get(id).is_some_and(|it| it.revision == revision);
        if !level.materials.iter().all(is_unchanged) {
            return None;
        }
        let frustum = level.camera.frustum();
        let view_from_world = DAffine3::from_mat4(level.camera.view_from_world(DVec3::ZERO));
        let changes =
            view.scene.changes.since(level.checked, &frustum)?.filter(|change| change.kind != ChangeKind::Settled);
        let counted =
            changes.filter(|it| level.materials.contains_key(&it.material) || self.draws(it.material, resources));
        Some(counted.map(|change| change.bounds.transformed(&view_from_world)).fold(Aabb::EMPTY, Aabb::union))
    }

    /// Brings a level up to date, and returns what it then holds, if that can be kept.
    fn update(&mut self, context: &mut PlanContext, index: usize, camera: Camera) -> Option<DrawnLevel> {
        let view = context.view;
        let side = view.targets[self.target].size[0] / 2;
        let corner = quarter(index) * side;
        let whole = Tile { x: corner.x, y: corner.y, side };
        let held = self.map.levels()[self.layer as usize][index]
            .clone()
            .filter(|held| held.camera == camera && !view.is_warmup);
        let (mut materials, stale) = match held.and_then(|held| Some((self.changed_bounds(context, &held)?, held))) {
            Some((changed, held)) => (held.materials, texels_under(&changed, &camera, side)),
            None => (BTreeMap::new(), Some(Tile { x: 0, y: 0, side })),
        };
        if let Some(stale) = stale {
            let cleared = Tile { x: whole.x + stale.x, y: whole.y + stale.y, ..stale };
            clear::plan(context, &self.label, self.target, vec![cleared]);
            let first_material = context.plan.drawn_materials.len();
            self.draw(context, camera, whole, narrowed(camera, stale, side));
            let drawn = context.plan.drawn_materials.drain(first_material..);
            materials.extend(drawn.map(|id| (id, context.resources.materials[id].revision)));
        }
        let can_be_kept = !view.is_warmup && materials.keys().all(|&id| self.is_steady(id, context.resources));
        can_be_kept.then(|| DrawnLevel { camera, materials, checked: view.scene.changes.now() })
    }

    /// Draws the instances that `culling_camera` sees. Outside the cleared texels they give the depths that are there already.
    /// Positions and LODs are the level's own, so that no bit depends on the view.
    fn draw(&mut self, context: &mut PlanContext, camera: Camera, rect: Tile, culling_camera: Camera) {
        let PlanContext { view, plan, resources, batch_ranks } = context;
        let view = &ViewInputs { origin: camera.position, lod: view.lod.for_shadow_map(&camera, rect.side), ..**view };
        let mut visibility = view.culler().selected(&culling_camera, Selection::All);
        visibility.queued.retain(|instance| self.draws(resources.batches[instance.batch()].material, resources));

        let mut block = FrameBlock { uniforms: view.uniforms, ..FrameBlock::zeroed() };
        block.uniforms.set_camera(&camera, camera.clip_from_view(), view.origin, false);
        block.uniforms.size = [rect.side as f32; 2];
        let context = &mut PlanContext { view, plan, resources, batch_ranks };
        let view = DrawView { visibility: &visibility, block: &block, samples: 1, shadow_lod: None };
        for technique in &mut self.techniques {
            let list = DrawList::new(context, technique, view, Order::StateChanges);
            if !list.is_empty() {
                let params = DrawParams { viewport: Some(rect), ..DrawParams::new(context.plan.data.add_block(block)) };
                let calls =
                    list.plan(context, technique, CullRequest { view, params, occlusion: OcclusionStage::None });
                let render_pass = context.plan.resume_render_pass(&self.label, self.target);
                context.plan.add_calls(render_pass, calls);
            }
        }
    }
}

/// Returns a square of a level's texels that covers a box in the space of its camera, or `None` if no texel does.
fn texels_under(bounds: &Aabb, camera: &Camera, side: u32) -> Option<Tile> {
    let texels = |point: DVec2, margin: f64| {
        ((point / camera.half + 1.0) * f64::from(side) / 2.0 + margin).clamp(DVec2::ZERO, DVec2::splat(side.into()))
    };
    let [start, end] = [texels(bounds.min.xy(), -1.0), texels(bounds.max.xy(), 2.0)].map(|texel| texel.as_uvec2());
    let length = end.saturating_sub(start).max_element();
    let start = start.min(UVec2::splat(side - length));
    (length > 0).then_some(Tile { x: start.x, y: start.y, side: length })
}

/// Returns the camera that sees some texels of a level, with one more all around.
fn narrowed(camera: Camera, Tile { x, y, side }: Tile, level_side: u32) -> Camera {
    let texel = 2.0 * camera.half / f64::from(level_side);
    let half = f64::from(side) / 2.0;
    Camera { shift: (UVec2::new(x, y).as_dvec2() + half) * texel - camera.half, half: (half + 1.0) * texel, ..camera }
}

impl Pass for ShelterPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let view = context.view;
        let mut levels = [const { None }; LEVELS];
        if view.is_warmup {
            // This commits the map's memory, and any one level compiles all that the others need.
            let whole = Tile { x: 0, y: 0, side: view.targets[self.target].size[0] };
            clear::plan(context, &self.label, self.target, vec![whole]);
            self.update(context, 0, Shelter { rotation: DQuat::IDENTITY, eye: view.origin }.camera(0));
        } else if let Some(shelter) = view.shelter {
            levels = std::array::from_fn(|index| self.update(context, index, shelter.camera(index)));
        } else {
            return;
        }
        context.plan.add(DrawnLevels { map: self.map.clone(), layer: self.layer, levels });
    }

    fn techniques(&mut self) -> &mut [Technique] {
        &mut self.techniques
    }
}

/// Notes what the map holds once its drawing is recorded, since a plan may be dropped.
struct DrawnLevels {
    map: ShelterMap,
    layer: ShelterLayer,
    levels: Levels,
}

impl Encode for DrawnLevels {
    fn target(&self) -> Option<TargetId> {
        None
    }

    fn encode(&self, _: &mut PassEncoder) {
        self.map.levels()[self.layer as usize].clone_from(&self.levels);
    }
}
