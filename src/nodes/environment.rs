//! `<Environment>`: its map or its sky behind everything, drawn as a sky is. Its light is
//! [the GPU scene's](crate::render::gpu_scene::environment_light).

use super::node_type::NodeType;
use crate::{
    render::{
        gpu_scene::{
            instance::RenderInstance,
            provider::{DrawProvider, ProviderContext, ViewContext},
        },
        resources::{Resources, batches::Batch},
    },
    scene::graph::{NodeId, SparseNodeMap},
};
use glam::DAffine3;
use vizir_formats::{
    SourceLocation,
    material::{Material, Sampler, Uniform},
    scene::{Environment, Kind},
    shader::Address,
};

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(BackgroundProvider::default()));

#[derive(Default)]
struct BackgroundProvider {
    instances: SparseNodeMap<usize>,
}

fn sky_material(flags: &[&str], place: &SourceLocation) -> Material {
    Material {
        place: place.clone(),
        shader: Some(("builtin:shaders/sky.shader".into(), place.clone())),
        flags: flags.iter().map(|&flag| flag.into()).collect(),
        ..Material::default()
    }
}

fn map_material(environment: &Environment, place: &SourceLocation) -> Material {
    let panorama = Sampler {
        place: place.clone(),
        name: "panoramaMap".into(),
        map: environment.map.clone(),
        address: [None, Some(Address::Clamp)],
        ..Sampler::default()
    };
    let intensity =
        Uniform { place: place.clone(), name: "intensity".into(), value: [environment.intensity as f32; 4] };
    match environment.background {
        true => Material {
            samplers: vec![panorama],
            uniforms: vec![intensity],
            ..sky_material(&["_F02_Panorama", "_F04_Environment"], place)
        },
        // Only reflection probes see it, for which the prefiltered cube is sharp enough.
        false => sky_material(&["_F04_Environment"], place),
    }
}

impl DrawProvider for BackgroundProvider {
    fn add(&mut self, id: NodeId, ProviderContext { world, resources, instances, .. }: &mut ProviderContext) {
        let node = &world.graph[id];
        let material = match &node.kind {
            Kind::Environment(environment) => map_material(environment, &node.place),
            Kind::Outdoors(_) => sky_material(&["_F05_Outdoors"], &node.place),
            _ => return,
        };
        let Resources { materials, loader, .. } = resources;
        let material = materials.add(loader, material);
        let Some(material) = loader.report(material) else { return };
        let batch = resources.batch(Batch { material, submesh: resources.shapes.full_screen });
        self.instances.insert(id, instances.add(RenderInstance::new(node, batch)));
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        if let Some(instance) = self.instances.remove(id) {
            context.instances.remove(instance);
        }
    }

    fn prepare_view(&mut self, view: &mut ViewContext, ProviderContext { world, instances, .. }: &mut ProviderContext) {
        // A sky's panorama has its middle at -Z, and an environment map at +X.
        let map_from_panorama = DAffine3::from_rotation_y(-std::f64::consts::FRAC_PI_2);
        for (id, &index) in &self.instances {
            let shown = world
                .environment()
                .filter(|environment| environment.id == id && (environment.desc.background || view.is_probe));
            let instance = instances.edit(index);
            instance.set_visible(shown.is_some() || world.shown_sky_node() == Some(id));
            if let Some(environment) = shown {
                instance.set_transform(&(DAffine3::from_quat(environment.rotation) * map_from_panorama));
            }
        }
    }
}
