//! The commands that pose models: `animate` and `morph`.

use crate::{
    animation::{
        mixer::{Playback, StageKey, Targets},
        tracked::Value,
    },
    command::{Animate, Morph, Reply},
    engine::Scene,
    scene::graph::{Node, NodeId},
};
use std::collections::BTreeSet;
use vizir_formats::{
    Error, ErrorKind, Result, listing,
    scene::{Kind, MorphWeight},
    track::DEFAULT_FPS,
};

/// As many as a model has in Horde3D.
const STAGES: u32 = 16;

pub fn animate(scene: &mut Scene, animate: &Animate) -> Result<Reply> {
    let Animate { node, frame, fps, .. } = animate;
    let id = scene.world.graph.find(node)?;
    let stage = animate.stage.unwrap_or(0);
    let weight = animate.weight.unwrap_or(1.0);
    if stage >= STAGES || !(0.0..=1e6).contains(&weight) || fps.is_some_and(|fps| fps.abs() > 1e6) {
        return Err(Error::new(format!(
            "a stage is 0 to {}, a weight 0 or more, and a speed at most 1000000",
            STAGES - 1
        )));
    }
    let key = StageKey { node: scene.world.graph[id].serial, number: stage };
    let Some(name) = &animate.clip else {
        scene.mixer.stop(key);
        return Ok(Reply::Done {});
    };
    let graph = &scene.world.graph;
    let named = scene.clips.named.find(graph, id, name)?;
    let resource = named.map_or_else(|| resource_of(scene, id, name), |named| Ok(named.resource.clone()))?;
    let clip = scene.load_clip(&resource)?;
    let find_joint = |start: &String| {
        let found = graph.subtree(id).find(|(_, joint)| joint.name == *start).map(|(id, _)| id);
        found.ok_or_else(|| Error::new(format!("\"{node}\" holds no node \"{start}\"")).with_kind(ErrorKind::NotFound))
    };
    let top = animate.start.as_ref().map_or_else(|| Ok(graph.with_skeleton(id)), find_joint)?;
    let playback = Playback {
        clip: resource.clone(),
        frame: frame.unwrap_or(0.0),
        fps: fps.unwrap_or(if frame.is_some() { 0.0 } else { named.map_or(DEFAULT_FPS, |named| named.fps) }),
        looped: animate.looped.unwrap_or(true),
        weight,
        layer: animate.layer.unwrap_or(0),
        additive: animate.additive.unwrap_or(false),
    };
    let is_meant =
        |&(_, node): &(NodeId, &Node)| named.is_none_or(|named| scene.clips.named.is_meant_for(named, graph, node));
    let targets = Targets::find(&clip, graph.subtree(top).filter(is_meant), named.is_none());
    if targets.is_empty() {
        return Err(Error::new(format!("no track of \"{name}\" has the name of a node in \"{node}\"")));
    }
    for &(node, _) in &targets.transforms {
        scene.clips.release(node);
    }
    for value in &targets.values {
        scene.clips.values.give_back(&mut scene.world.graph, value.node, value.slot);
    }
    scene.mixer.start(&scene.world.graph, key, targets, clip.clone(), playback);
    scene.loaded_clips.keep(&resource, &clip, id);
    Ok(Reply::Clip { frames: clip.frames })
}

/// A clip is given by its resource name, or by that without `.anim` or Horde3D's usual folder.
pub fn resource_names(name: &str) -> [String; 3] {
    [name.into(), format!("{name}.anim"), format!("animations/{name}.anim")]
}

/// Returns the resource that a name stands for, where no scene around the node has a clip of that name.
fn resource_of(scene: &Scene, node: NodeId, name: &str) -> Result<String> {
    let exists = |name: &String| scene.loaded_clips.get(name).is_some() || scene.world.content.has(name);
    let found = resource_names(name).iter().map(|name| scene.world.content.locate(name, "")).find(exists);
    let known: BTreeSet<&str> = scene.clips.named.around(&scene.world.graph, node).map(|clip| &*clip.name).collect();
    if found.is_none() && !known.is_empty() {
        let cause = format!("no clip is named \"{name}\"; there are: {}", listing(known));
        return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
    }
    Ok(found.unwrap_or_else(|| name.into()))
}

pub fn morph(scene: &mut Scene, morph: &Morph) -> Result<()> {
    let Morph { node, target, weight } = morph;
    let id = scene.world.graph.find(node)?;
    let id = if let [only] = scene.world.graph.models_at(id)[..] { only } else { id };
    let Kind::Model(model) = &scene.world.graph[id].kind else {
        return Err(Error::new(format!("\"{node}\" is not a model")));
    };
    let geometry = scene.world.geometries.get(&model.geometry);
    let targets = geometry.into_iter().flat_map(|geometry| &geometry.morphs).map(|morph| morph.name.as_str());
    if !targets.clone().any(|known| known == target) {
        let cause = format!("\"{node}\" has no morph target \"{target}\"; it has: {}", listing(targets));
        return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
    }
    let index = model.morphs.iter().position(|morph| morph.target == *target);
    scene.clips.values.hold(&mut scene.world.graph, id, |value| Some(value) == index.map(Value::MorphWeight));
    if let Kind::Model(model) = &mut scene.world.graph.edit(id).kind {
        match index {
            Some(index) => model.morphs[index].weight = *weight,
            None => model.morphs.push(MorphWeight { target: target.into(), weight: *weight, track: None }),
        }
    }
    Ok(())
}
