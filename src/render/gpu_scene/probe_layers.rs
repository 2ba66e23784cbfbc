//! A reflection probe under a sky, which is [relit](crate::model::sky::relighting) and not captured again as the hour and the
//! weather change.
//!
//! It is captured several times, each *layer* with other lights on. Emission cannot be switched off, so every layer has it, and
//! the differences between layers give each light's part. A kernel mixes those into the one cube that shading reads.
//!
//! The sun has no layer, since it moves. The layers show where the probe's box is open, and so how much sunlight falls on each of
//! its six faces at any hour. Radiosity between those faces then scales the daylight that has bounced within the box.

use crate::{
    render::{
        device::{
            bindings,
            gpu::{Gpu, Variant},
            prefilter,
        },
        shader::{interface::FrameUniforms, internal},
    },
    scene::{reflection_probes::PlacedProbe, world::World},
};
use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};
use std::ops::Range;
use vizir_formats::{bake::PHOTOMETRIC_UNIT, scene::Light};
use wgpu::{BindingResource, TextureViewDimension, util::DeviceExt};

/// How often a probe is drawn for one picture. Each round is lit by the one before, and so adds a bounce of light.
pub const ROUNDS: u32 = 3;

/// The level at which the light that comes in is metered. Its slight blur keeps a small window from falling between texels.
const METERED_LEVEL: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
enum EvenSky {
    Off,
    /// It is behind the scene, and lights nothing.
    Seen,
    Shining,
}

/// The lights that are on in a layer. Plain lamps and emission always are.
#[derive(Clone, Copy, PartialEq)]
pub struct LayerLight {
    has_photometric: bool,
    /// Whether what waits for dusk is on.
    pub is_dark: bool,
    sky: EvenSky,
}

impl LayerLight {
    const STEADY: Self = Self { has_photometric: false, is_dark: false, sky: EvenSky::Off };

    pub fn has(self, lamp: &Light) -> bool {
        (self.has_photometric || lamp.photometric_scale.is_none()) && (self.is_dark || !lamp.dusk)
    }
}

#[derive(Clone)]
pub struct Layer {
    pub light: LayerLight,
    /// One that starts after round 0 goes on from the layer before it.
    pub rounds: Range<u32>,
}

/// The kinds of light in a probe's picture that follow the hour.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Variation {
    pub photometric: bool,
    pub plain_at_dusk: bool,
    pub photometric_at_dusk: bool,
}

impl Variation {
    pub fn of_lamp(lamp: &Light) -> Self {
        let is_photometric = lamp.photometric_scale.is_some();
        Self {
            photometric: is_photometric && !lamp.dusk,
            plain_at_dusk: !is_photometric && lamp.dusk,
            photometric_at_dusk: is_photometric && lamp.dusk,
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            photometric: self.photometric || other.photometric,
            plain_at_dusk: self.plain_at_dusk || other.plain_at_dusk,
            photometric_at_dusk: self.photometric_at_dusk || other.photometric_at_dusk,
        }
    }

    /// Returns the light of the layer that has these lamps on. A switch that changes nothing is off.
    fn lamps(self, has_photometric: bool, is_dark: bool) -> LayerLight {
        LayerLight {
            has_photometric: has_photometric && (self.photometric || is_dark && self.photometric_at_dusk),
            is_dark: is_dark && (self.plain_at_dusk || has_photometric && self.photometric_at_dusk),
            sky: EvenSky::Off,
        }
    }

    /// Returns the layers to capture. `mix_layers.wgsl` knows the first five.
    pub fn layers(self) -> Vec<Layer> {
        let steady = LayerLight::STEADY;
        let mut layers = vec![
            Layer { light: steady, rounds: 0..1 },
            Layer { light: steady, rounds: 1..ROUNDS },
            Layer { light: LayerLight { sky: EvenSky::Seen, ..steady }, rounds: 0..1 },
            Layer { light: LayerLight { sky: EvenSky::Shining, ..steady }, rounds: 0..1 },
            Layer { light: LayerLight { sky: EvenSky::Shining, ..steady }, rounds: 1..ROUNDS },
        ];
        for light in [self.lamps(true, false), self.lamps(false, true), self.lamps(true, true)] {
            if layers.iter().all(|layer| layer.light != light) {
                layers.push(Layer { light, rounds: 0..ROUNDS });
            }
        }
        layers
    }
}

/// What each kind of light is multiplied by.
#[derive(Clone, Copy, PartialEq)]
pub struct LayerMix {
    /// The even sky where it is seen, along +X, -X, +Y, -Y, +Z and -Z.
    direct_gains: [Vec3A; 6],
    /// For what it gives off surfaces outside the box.
    bounce_gain: Vec3A,
    /// The mean irradiance of the sun or the moon, and the direction towards it.
    key_color: Vec3A,
    key_direction: Vec3A,
    /// 1 at night.
    photometric_gain: f32,
    is_dark: bool,
}

impl LayerMix {
    /// Returns that of the sky which is shown.
    pub fn present(world: &World) -> Option<Self> {
        let sky = world.sky()?;
        let at_night = world.physical_light_unit();
        let directions = [Vec3A::X, Vec3A::NEG_X, Vec3A::Y, Vec3A::NEG_Y, Vec3A::Z, Vec3A::NEG_Z];
        Some(Self {
            direct_gains: directions.map(|direction| sky.direct_gain(direction)),
            bounce_gain: sky.bounce_gain(),
            key_color: sky.mean_key_color(),
            key_direction: sky.lighting().key_direction,
            photometric_gain: (world.adapted(at_night).of_lux(1.0) / at_night.of_lux(1.0)) as f32,
            is_dark: sky.is_dark(),
        })
    }

    /// Returns that with which other probes light the capture of a layer.
    pub fn of_layer(light: LayerLight) -> Self {
        let sky = Vec3A::splat((light.sky == EvenSky::Shining).into());
        let LayerLight { has_photometric, is_dark, .. } = light;
        Self {
            direct_gains: [sky; 6],
            bounce_gain: sky,
            key_color: Vec3A::ZERO,
            key_direction: Vec3A::Y,
            photometric_gain: has_photometric.into(),
            is_dark,
        }
    }
}

/// Says how bakes follow the sky. In a layer's capture, that layer's light takes the sky's place.
pub fn write_uniforms(world: &World, layer: Option<LayerLight>, uniforms: &mut FrameUniforms) {
    let at_night = world.physical_light_unit();
    let relighting = &mut uniforms.relighting;
    let Some(light) = layer else {
        relighting.bounce_gain = world.sky().map_or([0.0; 3], |sky| sky.bounce_gain().into());
        relighting.photometric_gain = world.adapted(at_night).of_lux(PHOTOMETRIC_UNIT) as f32;
        return;
    };
    let mix = LayerMix::of_layer(light);
    relighting.bounce_gain = mix.bounce_gain.into();
    relighting.photometric_gain = mix.photometric_gain * at_night.of_lux(PHOTOMETRIC_UNIT) as f32;
    relighting.even_sky_seen = (light.sky != EvenSky::Off).into();
    relighting.even_sky_light = (light.sky == EvenSky::Shining).into();
    uniforms.sky = Zeroable::zeroed();
    uniforms.sky.is_dark = light.is_dark.into();
}

/// The `Mix` of `mix_layers.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MixParameters {
    direct_gains: [[f32; 4]; 6],
    bounce_gain: [f32; 3],
    photometric_gain: f32,
    key_color: [f32; 4],
    key_direction: [f32; 4],
    box_from_world: [[f32; 4]; 3],
    half_size: [f32; 4],
    eye: [f32; 4],
    lamps: [u32; 2],
    padding: [u32; 2],
}

impl MixParameters {
    fn new(probe: &PlacedProbe, variation: Variation, mix: &LayerMix) -> Self {
        let layers = variation.layers();
        let lamps = [false, true].map(|has_photometric| {
            let light = variation.lamps(has_photometric, mix.is_dark);
            layers.iter().rposition(|layer| layer.light == light).expect("each choice of lamps has a layer") as u32
        });
        let box_from_world = probe.world_from_box.inverse();
        let rotation = box_from_world.matrix3.as_mat3();
        let padded = |vector: Vec3| vector.extend(0.0).to_array();
        Self {
            direct_gains: mix.direct_gains.map(|gain| padded(gain.into())),
            bounce_gain: mix.bounce_gain.into(),
            photometric_gain: mix.photometric_gain,
            key_color: padded(mix.key_color.into()),
            key_direction: padded(rotation * Vec3::from(mix.key_direction)),
            box_from_world: [rotation.x_axis, rotation.y_axis, rotation.z_axis].map(padded),
            half_size: padded(probe.half_size.as_vec3()),
            eye: padded(box_from_world.transform_point3(probe.eye).as_vec3()),
            lamps,
            padding: [0; 2],
        }
    }
}

/// That of the `Metered` of `mix_layers.wgsl`, in bytes.
const METERED_SIZE: usize = 13 * 16;

const LABEL: &str = "reflection probe layers";

struct MixKernels {
    layout: wgpu::BindGroupLayout,
    meter_daylight: wgpu::ComputePipeline,
    mix_layers: wgpu::ComputePipeline,
}

impl MixKernels {
    fn new(gpu: &Gpu) -> Self {
        let module = internal::compile(gpu, LABEL, &internal::source(&["passes/prefilter", "passes/mix_layers"], 1));
        let layers =
            bindings::texture(wgpu::TextureSampleType::Float { filterable: false }, TextureViewDimension::D2Array);
        let types = [layers, bindings::DYNAMIC_UNIFORM, prefilter::DESTINATION, bindings::READ_WRITE_STORAGE];
        let layout = bindings::layout(gpu, LABEL, wgpu::ShaderStages::COMPUTE, &types);
        let pipeline_layout = bindings::pipeline_layout(gpu, &[&layout]);
        let kernel = |name| bindings::compute_pipeline(gpu, LABEL, &module, &pipeline_layout, Some(name));
        Self { meter_daylight: kernel("meter_daylight"), mix_layers: kernel("mix_layers"), layout }
    }
}

/// A probe's captured layers.
pub struct ProbeLayers<'a> {
    pub probe: &'a PlacedProbe,
    pub variation: Variation,
    /// A cube for each of [`Variation::layers`].
    pub cubes: &'a wgpu::Texture,
}

impl ProbeLayers<'_> {
    /// Mixes them into one cube of the array.
    pub fn mix(&self, gpu: &Gpu, mix: &LayerMix, array: &wgpu::Texture, cube: u32) {
        let buffer = |contents: &[u8], usage| {
            gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: Some(LABEL), contents, usage })
        };
        let parameters = MixParameters::new(self.probe, self.variation, mix);
        let parameters = buffer(bytemuck::bytes_of(&parameters), wgpu::BufferUsages::UNIFORM);
        let metered = buffer(&[0; METERED_SIZE], wgpu::BufferUsages::STORAGE);
        let kernels = gpu.cached(Variant::default(), || MixKernels::new(gpu));
        let group = |level: u32| {
            let source = self.cubes.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(TextureViewDimension::D2Array),
                base_mip_level: level,
                mip_level_count: Some(1),
                ..Default::default()
            });
            let destination = prefilter::view(array, TextureViewDimension::D2Array, cube, Some(level));
            let [source, destination] = [&source, &destination].map(BindingResource::TextureView);
            let resources = [source, parameters.as_entire_binding(), destination, metered.as_entire_binding()];
            bindings::group(gpu, LABEL, &kernels.layout, resources)
        };
        prefilter::submit(gpu, |pass| {
            pass.set_pipeline(&kernels.meter_daylight);
            pass.set_bind_group(0, &group(METERED_LEVEL), &[0]);
            pass.dispatch_workgroups(1, 1, 1);
            pass.set_pipeline(&kernels.mix_layers);
            for level in 0..self.cubes.mip_level_count() {
                pass.set_bind_group(0, &group(level), &[0]);
                prefilter::dispatch(pass, level);
            }
        });
    }
}
