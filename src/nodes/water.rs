//! `<Water>`: rings of cells around the point nearest to the eye, which `water.shader` cuts to the water's rectangle and
//! raises into waves. The rings follow the eye's place and not its heading, so all screens draw the same surface.

use super::node_type::NodeType;
use crate::{
    model::waves::{Wave, Waves},
    render::{
        gpu_scene::{
            instance::RenderInstance,
            provider::{DrawProvider, ProviderContext, ViewContext},
            rigid::drawn_opacity,
        },
        resources::{
            Resources,
            batches::Batch,
            meshes::{self, VertexStream},
            submeshes::Submesh,
            vertex_layout::{Attribute, attribute},
        },
        shader::interface::Row,
    },
    scene::{
        delta::SceneDelta,
        graph::{NodeId, SparseNodeMap},
        reflectors::PlacedWater,
    },
};
use glam::{DAffine3, DVec2, DVec3, DVec4, Vec3Swizzles};
use std::f64::consts::TAU;
use vizir_formats::scene::Kind;

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(WaterProvider::default()));

/// A cell is this share of its distance from the eye. `water.shader` has the same number.
const CELLS_PER_DISTANCE: u32 = 24;
/// The cells of a ring, which is a square.
const RING_CELLS: u32 = 8 * CELLS_PER_DISTANCE;
const MAX_WAVY_RINGS: u32 = 192;
/// Beyond the waves come so many rings, each eight times as wide as the last.
const FLAT_RINGS: u32 = 7;
/// A wave that spans fewer cells is only shaded. `water.shader` has the same number.
const MIN_CELLS_PER_WAVE: f64 = 2.5;

/// Each vertex has a point of the square from -1 to 1, and its ring's number.
const ATTRIBUTES: [Attribute; 1] = [attribute("vertPos", 0, wgpu::VertexFormat::Float32x3, 0)];

#[derive(Default)]
struct WaterProvider {
    instances: SparseNodeMap<usize>,
}

/// Returns the rings, from the innermost.
fn rings(resources: &mut Resources) -> Submesh {
    let side_cells = RING_CELLS / 4;
    let vertex = |ring: u32, cell: u32| {
        let along = 2.0 * (cell % side_cells) as f32 / side_cells as f32 - 1.0;
        let [x, z] = [[1.0, along], [-along, 1.0], [-1.0, -along], [along, -1.0]][(cell / side_cells) as usize];
        [x, z, ring as f32]
    };
    let quad = |ring: u32, cell: u32| {
        let [here, next] = [cell, (cell + 1) % RING_CELLS].map(|cell| ring * RING_CELLS + cell);
        [here, next, here + RING_CELLS, next, next + RING_CELLS, here + RING_CELLS]
    };
    let count = MAX_WAVY_RINGS + FLAT_RINGS;
    let cells = |rings: u32| (0..rings).flat_map(|ring| (0..RING_CELLS).map(move |cell| (ring, cell)));
    let vertices: Vec<_> = cells(count + 1).map(|(ring, cell)| vertex(ring, cell)).collect();
    let indices: Vec<_> = cells(count).flat_map(|(ring, cell)| quad(ring, cell)).collect();
    let gpu = &resources.loader.gpu;
    let stream = VertexStream::new(gpu, "water", &vertices, &ATTRIBUTES);
    let mesh = resources.meshes.add(vec![stream], Some(meshes::index_buffer(gpu, "water", &indices)));
    Submesh::new(mesh, 0..indices.len() as u32)
}

/// The rings of one water for one eye.
struct RingLayout {
    /// Their middle, in the water's space. Shaders count from here, which keeps their precision on a wide sea.
    anchor: DVec2,
    /// The eye's distance from there.
    distance: f64,
    wavy_rings: u32,
}

impl RingLayout {
    fn new(water: &PlacedWater, waves: &Waves, eye: DVec3) -> Self {
        let eye = water.world_from_water.inverse().transform_point3(eye);
        let anchor = eye.xz().clamp(-water.half, water.half);
        let distance = eye.distance(DVec3::new(anchor.x, 0.0, anchor.y)).max(1.0);
        let cells = f64::from(CELLS_PER_DISTANCE);
        let last_wave = waves.all().next().map_or(0.0, |longest| cells * longest.length() / MIN_CELLS_PER_WAVE);
        let last_edge = distance + (water.half + anchor.abs()).max_element();
        let wavy_rings = (last_wave.min(last_edge) / distance).log(1.0 + 1.0 / cells).ceil() as u32;
        Self { anchor, distance, wavy_rings: wavy_rings.min(MAX_WAVY_RINGS) }
    }

    /// `waves.wgsl` explains the rows.
    fn write_rows(&self, water: &PlacedWater, waves: &Waves, rows: &mut Vec<Row>) {
        let Self { anchor, distance, wavy_rings } = *self;
        let [low, high] = [-water.half - anchor, water.half - anchor];
        let variance = |waves: &[Wave]| waves.iter().map(Wave::slope_variance).sum();
        let header = [
            DVec4::new(low.x, low.y, high.x, high.y),
            DVec4::new(distance, wavy_rings.into(), waves.long.len() as f64, waves.ripples.len() as f64),
            DVec4::new(variance(&waves.long), variance(&waves.ripples), waves.roughness, 0.0),
        ];
        let wave_row = |wave: &Wave| wave.vector.extend(wave.amplitude).extend(wave.phase_at(anchor) % TAU);
        let of_waves = waves.gusts.iter().chain(waves.all()).map(wave_row);
        rows.extend(header.into_iter().chain(of_waves).map(|row| row.as_vec4().to_array()));
    }
}

impl DrawProvider for WaterProvider {
    fn add(&mut self, id: NodeId, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        let node = &world.graph[id];
        let Kind::Water(water) = &node.kind else { return };
        let Some(material) = resources.own_material("water", None, &[("bodyCol", water.color)], &node.place) else {
            return;
        };
        let submesh = match self.instances.values().next() {
            Some(&other) => resources.batches[instances[other].batch()].submesh,
            None => {
                let rings = rings(resources);
                resources.add_submesh(rings)
            }
        };
        self.instances
            .insert(id, instances.add(RenderInstance::new(node, resources.batch(Batch { material, submesh }))));
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        if let Some(instance) = self.instances.remove(id) {
            context.instances.remove(instance);
        }
    }

    fn sync(&mut self, _: &SceneDelta, context: &mut ProviderContext) {
        let ProviderContext { world, resources, instances, .. } = context;
        for (id, &index) in &self.instances {
            let batch = resources.batches[instances[index].batch()];
            let material = resources.materials.faded(batch.material, drawn_opacity(&world.graph[id]));
            if material != batch.material {
                instances.set_batch(index, resources.batch(Batch { material, ..batch }));
            }
        }
    }

    fn prepare_view(&mut self, view: &mut ViewContext, ProviderContext { world, instances, .. }: &mut ProviderContext) {
        for (id, &index) in &self.instances {
            let instance = instances.edit(index);
            let Some(water) = world.water(id).filter(|_| world.graph[id].is_shown()) else {
                instance.set_visible(false);
                continue;
            };
            let waves = world.waves(&water);
            let layout = RingLayout::new(&water, &waves, view.eye);
            let water_from_rings = DAffine3::from_translation(DVec3::new(layout.anchor.x, 0.0, layout.anchor.y));
            instance.set_transform(&(water.world_from_water * water_from_rings));
            // By whole metres, so that the shadow maps which are fitted to the scene's box do not follow each wave.
            instance.bounds = water.bounds(waves.reach().ceil()).transformed(&water.world_from_water);
            instance.max_indices = 6 * RING_CELLS * (layout.wavy_rings + FLAT_RINGS);
            instance.first_row = view.rows.len() as u32;
            layout.write_rows(&water, &waves, view.rows);
        }
    }
}
