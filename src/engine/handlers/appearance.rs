//! The commands that change how things look: lights, fog, emitters, material values, highlights and text.

use crate::{
    animation::tracked::Value,
    command::{Highlight, SetEmitter, SetFog, SetLight, SetText, SetUniform, UniformValue},
    engine::state::State,
    model::material::{Material, MaterialValues, Uniforms},
    scene::{
        emission::{Emission, EmissionInterval},
        graph::{Graph, NodeId},
        material_overrides::half_lit,
        world::World,
    },
};
use std::{collections::BTreeSet, sync::Arc};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation, Warnings, listing,
    material::model_shader::uniform::DIFFUSE,
    particle::ParticleEffect,
    scene::{Kind, Label, LightValue, NodeValue},
};

/// The overlay of a `text` that names no node.
pub const CAPTION: &str = "vizir:caption";

/// The most bytes of a text.
const MAX_TEXT: usize = 10_000;

/// Amber, in linear light.
const HIGHLIGHT: [f32; 3] = [1.0, 0.55, 0.0];

pub(super) fn within(name: &str, value: Option<f64>, range: std::ops::RangeInclusive<f64>) -> Result<()> {
    value.map(|value| vizir_formats::within(name, value, range)).transpose().map(drop)
}

fn light_points(state: &mut State, set: &SetLight) -> Result<()> {
    let id = state.find_kind(&set.node, "a light", |kind| matches!(kind, Kind::LightPoints(_)))?;
    if set.radius.or(set.fov).or(set.hotspot).is_some() {
        return Err(Error::new(format!("\"{}\" is light points, of which only the color can be set", set.node)));
    }
    set.color.iter().flatten().try_for_each(|&channel| within("color", Some(channel), 0.0..=1e6))?;
    if let Kind::LightPoints(points) = &mut state.scene.world.graph.edit(id).kind {
        points.color = set.color.unwrap_or(points.color);
    }
    Ok(())
}

pub fn light(state: &mut State, set: &SetLight) -> Result<()> {
    let is_light = |kind: &Kind| matches!(kind, Kind::Light(_));
    let top = state.find(&set.node)?;
    let graph = &state.scene.world.graph;
    if matches!(graph[top].kind, Kind::LightPoints(_)) || !graph.subtree(top).any(|(_, node)| is_light(&node.kind)) {
        return light_points(state, set);
    }
    let id = state.find_kind(&set.node, "a light", is_light)?;
    within("radius", set.radius, 1e-6..=1e9)?;
    within("fov", set.fov, 1e-3..=360.0)?;
    within("hotspot", set.hotspot, 0.0..=360.0)?;
    let is_set = |value: Value| match value {
        Value::Animated(NodeValue::Light(LightValue::Color)) => set.color.is_some(),
        Value::Animated(NodeValue::Light(LightValue::Radius)) => set.radius.is_some(),
        Value::Animated(NodeValue::Light(LightValue::Cone)) => set.fov.or(set.hotspot).is_some(),
        _ => false,
    };
    state.scene.clips.values.hold(&mut state.scene.world.graph, id, is_set);
    if let Kind::Light(light) = &mut state.scene.world.graph.edit(id).kind {
        light.color = set.color.unwrap_or(light.color);
        light.radius = set.radius.or(light.radius);
        let scaled_hotspot = set.fov.map(|fov| fov * light.hotspot / light.fov.max(1e-3));
        light.hotspot = set.hotspot.or(scaled_hotspot).unwrap_or(light.hotspot);
        light.fov = set.fov.unwrap_or(light.fov);
    }
    Ok(())
}

pub fn fog_nodes(graph: &Graph) -> impl Iterator<Item = NodeId> {
    graph.of_type("Fog")
}

/// Refuses a command that does not suit a fog of this start and end.
pub fn check_fog(set: &SetFog, start: f64, end: Option<f64>) -> Result<()> {
    if set.end.or(end).is_some_and(|end| end <= set.start.unwrap_or(start)) {
        return Err(Error::new("the fog's end must lie past its start"));
    }
    within("density", set.density, 0.0..=1e6)
}

pub fn fog(state: &mut State, set: &SetFog) -> Result<()> {
    let graph = &mut state.scene.world.graph;
    let ids: Vec<NodeId> = fog_nodes(graph).collect();
    for &id in &ids {
        if let Kind::Fog(fog) = &graph[id].kind {
            check_fog(set, fog.start, fog.end)?;
        }
    }
    for id in ids {
        if let Kind::Fog(fog) = &mut graph.edit(id).kind {
            fog.color = set.color.unwrap_or(fog.color);
            fog.density = set.density.unwrap_or(fog.density);
            fog.start = set.start.unwrap_or(fog.start);
            fog.end = set.end.or(fog.end);
        }
    }
    Ok(())
}

pub fn emitter(state: &mut State, set: &SetEmitter) -> Result<()> {
    let SetEmitter { ref node, rate, spread, force } = *set;
    let id = state.find_kind(node, "an emitter", |kind| matches!(kind, Kind::Emitter(_)))?;
    within("rate", rate, 0.0..=1e9)?;
    within("spread", spread, 0.0..=360.0)?;
    let time = state.player.view().time;
    let world = &mut state.scene.world;
    let place = world.graph[id].place.clone();
    let Kind::Emitter(emitter) = &mut world.graph.edit(id).kind else { return Ok(()) };
    if let Some(rate) = rate.filter(|&rate| rate != emitter.rate) {
        let file = world.content.read(&emitter.effect, &place)?;
        let running = world.running.as_secs_f64();
        let effect = ParticleEffect::read(&file.place, &file.bytes, &mut Warnings::default())?;
        let first = Emission {
            offset: time + world.overtime - running,
            intervals: vec![EmissionInterval::stated(emitter, &effect)],
        };
        emitter.rate = rate;
        if let Some(entry) = world.emissions.entry(id) {
            entry.or_insert(first).change(running, emitter, &effect);
        }
    }
    emitter.spread = spread.unwrap_or(emitter.spread);
    emitter.force = force.unwrap_or(emitter.force);
    Ok(())
}

/// A material, on one mesh or wherever it is used.
struct MaterialUse {
    mesh: Option<NodeId>,
    material: Arc<Material>,
}

/// Returns the meshes from a node down, each with its material.
fn meshes(state: &mut State, node: &str) -> Result<Vec<(NodeId, Arc<Material>)>> {
    let top = state.find(node)?;
    let world = &state.scene.world;
    let mut meshes = Vec::new();
    for (id, node) in world.graph.subtree(top) {
        if let Some(material) = node.kind.surface_material() {
            meshes.push((id, world.material(material, &node.place)?));
        }
    }
    if meshes.is_empty() { Err(Error::new(format!("\"{node}\" holds no mesh"))) } else { Ok(meshes) }
}

/// Returns the materials that a name stands for: that of a resource name, or those of meshes that an artist called so.
fn materials(world: &World, wanted: &str) -> Result<Vec<Arc<Material>>> {
    let read = |resource: &str| world.material(resource, &SourceLocation::default());
    if wanted.to_lowercase().ends_with(".xml") {
        return Ok(vec![read(&world.content.locate(wanted, ""))?]);
    }
    let mut found = world.graph.material_users().of_meshes().map(read).collect::<Result<Vec<_>>>()?;
    found.retain(|material| material.name() == wanted);
    if found.is_empty() {
        return Err(Error::new(format!("no mesh has a material named \"{wanted}\"")).with_kind(ErrorKind::NotFound));
    }
    Ok(found)
}

/// Returns what a `material` command applies to.
fn material_uses(state: &mut State, set: &SetUniform) -> Result<Vec<MaterialUse>> {
    match (&set.node, set.material.as_deref()) {
        (Some(node), wanted) => {
            let mut meshes = meshes(state, node)?;
            if let Some(name) = wanted {
                let resource = state.scene.world.content.locate(name, "");
                meshes.retain(|(_, material)| resource == material.resource || name == material.name());
            }
            Ok(meshes.into_iter().map(|(id, material)| MaterialUse { mesh: Some(id), material }).collect())
        }
        (None, Some(wanted)) => {
            let materials = materials(&state.scene.world, wanted)?;
            Ok(materials.into_iter().map(|material| MaterialUse { mesh: None, material }).collect())
        }
        (None, None) => Err(Error::new("material needs a node, a material or both")),
    }
}

pub fn uniform(state: &mut State, set: &SetUniform) -> Result<()> {
    let name = &set.uniform;
    let numbers = match &set.value {
        Some(UniformValue::Scalar(number)) => Some(std::slice::from_ref(number)),
        Some(UniformValue::Vector(numbers)) if (1..=4).contains(&numbers.len()) => Some(&numbers[..]),
        Some(UniformValue::Vector(_)) => return Err(Error::new("a value has 1 to 4 numbers")),
        None => None,
    };
    let uses = material_uses(state, set)?;
    let world = &mut state.scene.world;
    let mut is_found = false;
    for MaterialUse { mesh, material } in &uses {
        let Some(mut value) = MaterialValues::of(material).uniform(name) else { continue };
        is_found = true;
        let mut change = |uniforms: &mut Uniforms| {
            if let Some(numbers) = numbers {
                value[..numbers.len()].copy_from_slice(numbers);
                uniforms.insert(name.clone(), value);
            } else {
                uniforms.remove(name);
            }
        };
        match mesh {
            Some(id) => world.graph.restyle(*id, |overrides| change(&mut overrides.values)),
            None => change(world.overrides.materials.entry(material.resource.clone()).or_default()),
        }
    }
    if !is_found {
        let names: BTreeSet<_> =
            uses.iter().flat_map(|used| MaterialValues::of(&used.material).uniform_names()).collect();
        let cause = format!("no such material has a uniform \"{name}\"; there are: {}", listing(names));
        return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
    }
    Ok(())
}

pub fn highlight(state: &mut State, highlight: &Highlight) -> Result<()> {
    for (id, material) in meshes(state, &highlight.node)? {
        let world = &mut state.scene.world;
        let mut uniforms = Uniforms::default();
        if highlight.on.unwrap_or(true) {
            // What a track gives is left out, since it is no part of the state.
            let own = world.graph[id].overrides().and_then(|overrides| overrides.values.get(DIFFUSE).copied());
            let values = MaterialValues {
                material_overrides: Some(&world.overrides.materials),
                ..MaterialValues::of(&material)
            };
            let diffuse = own.or_else(|| values.uniform(DIFFUSE));
            let opacity = diffuse.map_or(1.0, |[.., alpha]| alpha);
            uniforms = half_lit(highlight.color.unwrap_or(HIGHLIGHT), opacity);
        }
        world.graph.restyle(id, |overrides| match highlight.observer {
            Some(true) => overrides.observer_highlight = uniforms,
            _ => overrides.highlight = uniforms,
        });
    }
    Ok(())
}

pub fn check_text(set: &SetText) -> Result<()> {
    within("the text's length in bytes", Some(set.text.len() as f64), 0.0..=MAX_TEXT as f64)
        .map_err(|error| error.with_kind(ErrorKind::LimitExceeded))?;
    within("height", set.height, 1e-4..=1.0)
}

/// Returns a label as a `text` command changes it.
fn with_text(label: &Label, set: &SetText) -> Result<Label> {
    if set.x.or(set.y).is_some() {
        return Err(Error::new("a label has no x and y; move it with set"));
    }
    let height = set.height.unwrap_or(label.height);
    Label { text: set.text.clone(), height, color: set.color.unwrap_or(label.color), ..label.clone() }
        .checked("minAngle")
}

pub fn text(state: &mut State, set: &SetText) -> Result<()> {
    let has_text = |kind: &Kind| {
        matches!(kind, Kind::Overlay(overlay) if overlay.text.is_some()) || matches!(kind, Kind::Label(_))
    };
    let id =
        state.find_kind(set.node.as_deref().unwrap_or(CAPTION), "a label, or an overlay that has a text", has_text)?;
    if let Kind::Label(label) = &state.scene.world.graph[id].kind {
        let changed = with_text(label, set)?;
        state.scene.world.graph.edit(id).kind = Kind::Label(changed.into());
        return Ok(());
    }
    check_text(set)?;
    if let Kind::Overlay(overlay) = &mut state.scene.world.graph.edit(id).kind {
        overlay.text = Some(set.text.clone());
        overlay.at = [set.x.unwrap_or(overlay.at[0]), set.y.unwrap_or(overlay.at[1])];
        overlay.height = set.height.unwrap_or(overlay.height);
        set.color.iter().for_each(|color| overlay.color[..3].copy_from_slice(color));
    }
    Ok(())
}
