//! The checksums by which a bake's file records its inputs.
//!
//! What goes into them is part of the file's format: a change needs a new [`BakeVersion`], or stored bakes would no
//! longer fit their scenes.

use super::{
    inputs::{BakeInputs, is_sun_with_shadow_maps},
    material::{BakeMaterial, DEFAULT_DIFFUSE},
};
use crate::{
    model::{content::Content, light::Light, material::MaterialValues, mesh::Mesh},
    scene::{graph::NodeId, world::World},
};
use bytemuck::cast_slice;
use glam::{DAffine3, Vec4};
use rustc_hash::FxHashMap;
use std::{collections::hash_map::Entry, sync::Arc};
use vizir_formats::{
    Result,
    bake::{BakeVersion, InputRecord, checksum},
    geometry::Geometry,
    material::{
        Sampler,
        model_shader::{DEFAULT_ALPHA_CUTOFF, MapSlot, flag, uniform},
    },
    shader::flag_bit,
};

/// The maps that bear on diffuse light.
const SLOTS: [MapSlot; 3] = [MapSlot::Albedo, MapSlot::Opacity, MapSlot::Emissive];

/// Returns a record for each mesh, for the environment, and then for each light.
pub fn records(inputs: &BakeInputs, world: &World, version: BakeVersion) -> Result<Vec<InputRecord>> {
    let record = |id: NodeId, checksums| {
        let mut names = world.graph.lineage(id).map(|id| &world.graph[id].name);
        let name = names.find(|name| !name.is_empty()).cloned().unwrap_or_default();
        InputRecord { name, checksums, world: world.graph.world(id).to_cols_array() }
    };
    let mut shapes = FxHashMap::default();
    let mut materials = FxHashMap::default();
    let mut images = ImageChecksums { content: &world.content, known: FxHashMap::default() };
    let mut records = Vec::new();
    for input in &inputs.meshes {
        let shape = *shapes.entry(input.mesh.key()).or_insert_with(|| of_mesh(&input.mesh));
        let material = match materials.entry(Arc::as_ptr(&input.material)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(match version {
                BakeVersion::V1 => of_material_v1(&input.material, &mut images)?,
                _ if version >= BakeVersion::V3 && input.material.is_physical => {
                    of_physical_material(&input.material, &mut images)?
                }
                _ => of_material_v2(&input.material, &mut images)?,
            }),
        };
        records.push(record(input.id, [shape, material]));
    }
    if let Some(environment) = inputs.environment {
        let map = world.content.read(&environment.desc.map, &world.graph[environment.id].place)?;
        let values = checksum([&map.bytes[..], &environment.desc.intensity.to_le_bytes()]);
        // Its position and its scale change no light.
        let turn = DAffine3::from_quat(environment.rotation).to_cols_array();
        records.push(InputRecord { world: turn, ..record(environment.id, [InputRecord::ENVIRONMENT, values]) });
    }
    records.extend(inputs.lights.iter().map(|input| record(input.id, [InputRecord::LIGHT, of_light(&input.light)])));
    Ok(records)
}

/// The colour is in the scene's unit, so a photometric light's checksum changes with that.
fn of_light(placed: &Light) -> u32 {
    let light = placed.desc;
    let cone = [light.fov, light.hotspot, light.exponent];
    let rest = [light.range(), f64::from(light.kind as u8), f64::from(is_sun_with_shadow_maps(light))];
    let values = [placed.color().into(), light.attenuation, cone, rest].map(|values| values.map(|value| value as f32));
    // A light that fades from its position on has the checksum that saved bakes hold for it.
    let fade_start = Some(light.fade_start as f32).filter(|&start| start != 0.0);
    checksum([cast_slice(&values), cast_slice(fade_start.as_slice())])
}

fn of_mesh(mesh: &Mesh) -> u32 {
    fn part<T: bytemuck::Pod>(stream: &[T], [first, last]: [u32; 2]) -> &[u8] {
        cast_slice(stream.get(first as usize..=last as usize).unwrap_or_default())
    }
    let Geometry { positions, normals, uvs, colors, .. } = &*mesh.geometry;
    let indices = mesh.triangles().as_flattened();
    let used = indices.iter().fold([u32::MAX, 0], |[first, last], &index| [first.min(index), last.max(index)]);
    checksum([
        cast_slice(indices),
        part(positions, used),
        part(normals, used),
        part(colors, used),
        part(&uvs[0], used),
        part(&uvs[1], used),
    ])
}

/// Reads each image's file once.
struct ImageChecksums<'a> {
    content: &'a Content,
    known: FxHashMap<String, u32>,
}

impl ImageChecksums<'_> {
    /// Returns the checksum of a map's file, and its alpha source. Zeros stand for no map, and for a monitor's.
    fn of(&mut self, sampler: Option<&Sampler>) -> Result<[u32; 2]> {
        let Some(sampler) = sampler.filter(|sampler| self.content.has(&sampler.map)) else { return Ok([0; 2]) };
        if !self.known.contains_key(&sampler.map) {
            let file = self.content.read(&sampler.map, &sampler.place)?;
            self.known.insert(sampler.map.clone(), checksum([&file.bytes[..]]));
        }
        Ok([self.known[&sampler.map], sampler.alpha as u32])
    }
}

/// Version 1 takes flags by number from any shader that has the model shader's opacity floor, and from no other.
fn of_material_v1(material: &BakeMaterial, images: &mut ImageChecksums) -> Result<u32> {
    let values = MaterialValues::by_day(&material.source);
    let value = |name, otherwise| values.uniform(name).map_or(otherwise, Vec4::from);
    let effect = material.source.effect();
    let mut declared = effect.into_iter().flat_map(|effect| &effect.uniforms);
    let has_model_flags = declared.any(|declared| declared.name == uniform::OPACITY_FLOOR);
    let mask = if has_model_flags { material.source.state(None).flag_mask() } else { 0 };
    let has = |flag| flag_bit(flag).is_some_and(|bit| mask & bit != 0);

    let switches = [
        has(flag::VERTEX_COLORS),
        has(flag::ALPHA_TEST),
        material.surface.is_blended,
        has(flag::UNLIT),
        material.surface.is_double_sided,
        effect.is_some_and(|effect| effect.light_map.is_some()) && !has(flag::UNLIT),
    ];
    let numbers = [
        value(uniform::DIFFUSE, DEFAULT_DIFFUSE),
        value(uniform::EMISSION, Vec4::ZERO).with_w(value(uniform::OPACITY_FLOOR, Vec4::ZERO).x),
        value(uniform::UV_SETS, Vec4::ZERO),
        value(uniform::UV_TRANSFORM, Vec4::new(1.0, 1.0, 0.0, 0.0)),
    ];
    let mut maps = Vec::new();
    let are_read = [!has(flag::NO_ALBEDO_MAP), has(flag::OPACITY_MAP), has(flag::EMISSIVE_MAP)];
    for (slot, is_read) in SLOTS.into_iter().zip(are_read) {
        maps.extend(images.of(values.sampler(slot.sampler()).filter(|_| is_read))?);
    }
    Ok(checksum([&switches.map(u8::from), cast_slice(&numbers.map(<[f32; 4]>::from)), cast_slice(&maps)]))
}

/// Version 2 adds the reflectance, the maps' addressing, and the flags and maps of an author's own shader.
fn of_material_v2(material: &BakeMaterial, images: &mut ImageChecksums) -> Result<u32> {
    let surface = &material.surface;
    let mut words = vec![of_material_v1(material, images)?];
    words.extend(surface.reflectance.to_array().map(f32::to_bits));
    words.extend([surface.has_vertex_colors, surface.alpha_cutoff.is_some(), surface.is_unlit].map(u32::from));
    for slot in SLOTS {
        let map = surface.map(slot);
        words.extend(images.of(map.and(MaterialValues::of(&material.source).sampler(slot.sampler())))?);
        words.extend(map.map_or([0; 2], |map| map.image.sampler.address.map(|address| address as u32)));
    }
    words.extend(of_further_inputs(material, images)?);
    Ok(checksum([cast_slice(&words)]))
}

/// The physical BRDF's albedo also depends on the highlight, the sheen and the clear coat.
fn of_physical_material(material: &BakeMaterial, images: &mut ImageChecksums) -> Result<u32> {
    use uniform::{CLEARCOAT, CLEARCOAT_ROUGHNESS, ROUGHNESS, SHEEN_COLOR, SHEEN_ROUGHNESS, SPECULAR, SPECULAR_LEVEL};
    let values = MaterialValues::of(&material.source);
    let names = [SPECULAR, SPECULAR_LEVEL, ROUGHNESS, SHEEN_COLOR, SHEEN_ROUGHNESS, CLEARCOAT, CLEARCOAT_ROUGHNESS];
    let mut words = vec![of_material_v2(material, images)?];
    words.extend(names.into_iter().flat_map(|name| values.uniform(name).unwrap_or_default()).map(f32::to_bits));
    for slot in material.surface.pbr_slots() {
        words.extend(images.of(values.sampler(slot.sampler()))?);
    }
    Ok(checksum([cast_slice(&words)]))
}

/// Returns the words of the alpha cutoff, of maps' own UV mappings, of a tint and of the metallic-roughness model. A
/// material that has none of these gets none, so that version 2 needs no successor for them.
fn of_further_inputs(material: &BakeMaterial, images: &mut ImageChecksums) -> Result<Vec<u32>> {
    use uniform::{
        ATTENUATION, IOR, METALLIC, OPACITY_COLOR, SPECULAR_LEVEL, SPECULAR_TINT, THICKNESS, TINT, TRANSMISSION,
    };
    let surface = &material.surface;
    let values = MaterialValues::of(&material.source);
    let mut numbers = Vec::from_iter(surface.alpha_cutoff.filter(|&cutoff| cutoff != DEFAULT_ALPHA_CUTOFF));
    let tint = [OPACITY_COLOR, TINT, TRANSMISSION, THICKNESS, ATTENUATION].into_iter().filter(|_| surface.is_tinted());
    let model = [METALLIC, IOR, SPECULAR_LEVEL, SPECULAR_TINT].into_iter().filter(|_| surface.is_metallic_roughness());
    numbers.extend(tint.chain(model).flat_map(|name| values.uniform(name).unwrap_or_default()));

    let mut words = Vec::new();
    for &slot in surface.diffuse_light_slots().iter().chain(surface.opacity_slots()) {
        let Some((map, sampler)) = surface.map(slot).zip(values.sampler(slot.sampler())) else { continue };
        if sampler.uv_mapping.is_some() || !SLOTS.contains(&slot) {
            words.extend([slot as u32, map.mapping.set as u32]);
            words.extend(map.image.sampler.address.map(|address| address as u32));
            words.extend(images.of(Some(sampler))?);
            numbers.extend(map.mapping.transform.to_cols_array());
        }
    }
    words.extend(numbers.into_iter().map(f32::to_bits));
    Ok(words)
}
