//! The commands that change how things look: lights, fog, emitters, material values, highlights and text.

use crate::{
    command::{Highlight, SetEmitter, SetFog, SetLight, SetText, SetUniform, UniformValue},
    engine::state::State,
    scene::{
        emission::{Emission, EmissionInterval},
        graph::{Graph, NodeId},
    },
};
use std::collections::BTreeSet;
use vizir_formats::{
    Error, ErrorKind, Result, Warnings, listing, material::DIFFUSE_UNIFORM, particle::ParticleEffect, scene::Kind,
};

/// The overlay of a `text` that names no node.
pub const CAPTION: &str = "vizir:caption";

/// The most bytes of a text.
const MAX_TEXT: usize = 10_000;

/// Amber, in linear light.
const HIGHLIGHT: [f32; 3] = [1.0, 0.55, 0.0];

fn within(name: &str, value: Option<f64>, range: std::ops::RangeInclusive<f64>) -> Result<()> {
    value.filter(|value| !range.contains(value)).map_or(Ok(()), |value| {
        Err(Error::new(format!("{name} is {value}, and must be {} to {}", range.start(), range.end())))
    })
}

pub fn light(state: &mut State, set: &SetLight) -> Result<()> {
    let id = state.find_kind(&set.node, "a light", |kind| matches!(kind, Kind::Light(_)))?;
    within("radius", set.radius, 1e-6..=1e9)?;
    within("fov", set.fov, 1e-3..=360.0)?;
    within("hotspot", set.hotspot, 0.0..=360.0)?;
    if let Kind::Light(light) = &mut state.scene.world.graph.edit(id).kind {
        light.color = set.color.unwrap_or(light.color);
        light.radius = set.radius.or(light.radius);
        let fov = set.fov.unwrap_or(light.fov);
        light.hotspot = set.hotspot.unwrap_or(fov * light.hotspot / light.fov.max(1e-3));
        light.fov = fov;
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

/// The meshes from a node down, each with its material.
fn meshes(state: &mut State, node: &str) -> Result<Vec<(NodeId, String)>> {
    let top = state.find(node)?;
    let mesh = |(id, node): (NodeId, &crate::scene::graph::Node)| match &node.kind {
        Kind::Mesh(mesh) => Some((id, mesh.material.clone())),
        _ => None,
    };
    let meshes: Vec<_> = state.scene.world.graph.subtree(top).filter_map(mesh).collect();
    if meshes.is_empty() { Err(Error::new(format!("\"{node}\" holds no mesh"))) } else { Ok(meshes) }
}

/// The resource names of the materials that a name stands for: a resource name itself, or what an artist called some.
fn materials(state: &mut State, wanted: &str) -> Result<BTreeSet<String>> {
    if wanted.to_lowercase().ends_with(".xml") {
        return Ok([wanted.into()].into());
    }
    let (graph, mut found) = (&state.scene.world.graph, BTreeSet::new());
    let of_mesh = |id| if let Kind::Mesh(mesh) = &graph[id].kind { Some(&mesh.material) } else { None };
    let all: rustc_hash::FxHashSet<&String> = graph.ids().filter_map(of_mesh).collect();
    for name in all.into_iter().cloned().collect::<Vec<_>>() {
        found.extend((state.surface(&name)?.name == wanted).then_some(name));
    }
    if found.is_empty() {
        return Err(Error::new(format!("no mesh has a material named \"{wanted}\"")).with_kind(ErrorKind::NotFound));
    }
    Ok(found)
}

pub fn uniform(state: &mut State, set: &SetUniform) -> Result<()> {
    let SetUniform { node, material, uniform, value } = set;
    let numbers = match value {
        Some(UniformValue::Scalar(number)) => std::slice::from_ref(number),
        Some(UniformValue::Vector(numbers)) if (1..=4).contains(&numbers.len()) => numbers,
        Some(UniformValue::Vector(_)) => return Err(Error::new("a value has 1 to 4 numbers")),
        None => &[],
    };
    let targets: Vec<(Option<NodeId>, String)> = match (node, material) {
        (Some(node), _) => meshes(state, node)?.into_iter().map(|(id, name)| (Some(id), name)).collect(),
        (None, Some(name)) => materials(state, name)?.into_iter().map(|name| (None, name)).collect(),
        (None, None) => return Err(Error::new("material needs a node, a material or both")),
    };
    let (mut changes, mut offered) = (Vec::new(), BTreeSet::new());
    for (id, name) in targets {
        let surface = state.surface(&name)?;
        if material.as_ref().is_none_or(|wanted| [&name, &surface.name].contains(&wanted)) {
            let Some(mut own) = surface.uniforms.get(uniform).copied() else {
                offered.extend(surface.uniforms.keys().cloned());
                continue;
            };
            own[..numbers.len()].copy_from_slice(numbers);
            changes.push((id, name, own));
        }
    }
    if changes.is_empty() {
        let cause = format!("no such material has a uniform \"{uniform}\"; there are: {}", listing(offered));
        return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
    }
    for (id, name, own) in changes {
        let change = |values: &mut crate::scene::material_overrides::Values| match value {
            Some(_) => _ = values.insert(uniform.clone(), own),
            None => _ = values.remove(uniform),
        };
        match id {
            Some(id) => state.scene.world.graph.restyle(id, |paint| change(&mut paint.values)),
            None => change(state.scene.world.overrides.materials.entry(name).or_default()),
        }
    }
    Ok(())
}

/// Half of the colour is lit, so that the part keeps its shape, and half glows, so that it shows in the dark.
pub fn highlight(state: &mut State, highlight: &Highlight) -> Result<()> {
    let is_on = highlight.on.unwrap_or(true);
    let [red, green, blue] = highlight.color.unwrap_or(HIGHLIGHT).map(|channel| channel / 2.0);
    let meshes = meshes(state, &highlight.node)?;
    let opacity = |(id, material): (NodeId, String)| Ok((id, state.surface(&material)?.diffuse()[3]));
    for (id, opacity) in meshes.into_iter().map(opacity).collect::<Result<Vec<_>>>()? {
        let values = [(DIFFUSE_UNIFORM, opacity), ("matEmissiveCol", 0.0)].into_iter().filter(|_| is_on);
        let values = values.map(|(uniform, last)| (uniform.into(), [red, green, blue, last])).collect();
        state.scene.world.graph.restyle(id, |paint| paint.highlight = values);
    }
    Ok(())
}

pub fn check_text(set: &SetText) -> Result<()> {
    within("the text's length in bytes", Some(set.text.len() as f64), 0.0..=MAX_TEXT as f64)
        .map_err(|error| error.with_kind(ErrorKind::LimitExceeded))?;
    within("height", set.height, 1e-4..=1.0)
}

pub fn text(state: &mut State, set: &SetText) -> Result<()> {
    let has_text = |kind: &Kind| matches!(kind, Kind::Overlay(overlay) if overlay.text.is_some());
    check_text(set)?;
    let id = state.find_kind(set.node.as_deref().unwrap_or(CAPTION), "an overlay that has a text", has_text)?;
    if let Kind::Overlay(overlay) = &mut state.scene.world.graph.edit(id).kind {
        overlay.text = Some(set.text.clone());
        overlay.at = [set.x.unwrap_or(overlay.at[0]), set.y.unwrap_or(overlay.at[1])];
        overlay.height = set.height.unwrap_or(overlay.height);
        set.color.iter().for_each(|color| overlay.color[..3].copy_from_slice(color));
    }
    Ok(())
}
