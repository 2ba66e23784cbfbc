//! The commands that pose models: `animate` and `morph`.

use crate::{
    animation::mixer::{Playback, StageKey},
    command::{Animate, Morph, Reply},
    engine::Scene,
};
use std::sync::Arc;
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation,
    animation::Clip,
    listing,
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
    let (resource, clip) = clip(scene, name)?;
    let graph = &scene.world.graph;
    let find_joint = |start: &String| {
        let found = graph.subtree(id).find(|(_, joint)| joint.name == *start).map(|(id, _)| id);
        found.ok_or_else(|| Error::new(format!("\"{node}\" holds no node \"{start}\"")).with_kind(ErrorKind::NotFound))
    };
    let top = animate.start.as_ref().map_or_else(|| Ok(graph.with_skeleton(id)), find_joint)?;
    let playback = Playback {
        clip: resource.clone(),
        frame: frame.unwrap_or(0.0),
        fps: fps.unwrap_or(if frame.is_some() { 0.0 } else { DEFAULT_FPS }),
        looped: animate.looped.unwrap_or(true),
        weight,
        layer: animate.layer.unwrap_or(0),
        additive: animate.additive.unwrap_or(false),
    };
    let moved = scene.mixer.start(graph, key, top, clip.clone(), playback);
    if moved.is_empty() {
        return Err(Error::new(format!("no track of \"{name}\" has the name of a node in \"{node}\"")));
    }
    for node in moved {
        scene.clips.release(node);
    }
    scene.loaded_clips.keep(&resource, &clip, id);
    Ok(Reply::Clip { frames: clip.frames })
}

/// A clip is given by its resource name, or by that without `.anim` or Horde3D's usual folder.
pub fn resource_names(name: &str) -> [String; 3] {
    [name.into(), format!("{name}.anim"), format!("animations/{name}.anim")]
}

/// A clip, with its resource name.
fn clip(scene: &Scene, name: &str) -> Result<(String, Arc<Clip>)> {
    let content = &scene.world.content;
    let names = resource_names(name);
    let resource =
        names.iter().find(|name| scene.loaded_clips.get(name).is_some() || content.has(name)).unwrap_or(&names[0]);
    let clip = match scene.loaded_clips.get(resource) {
        Some(clip) => clip,
        None => content.clip(resource, &SourceLocation::default())?,
    };
    Ok((resource.clone(), clip))
}

pub fn morph(scene: &mut Scene, morph: &Morph) -> Result<()> {
    let Morph { node, target, weight } = morph;
    let id = scene.world.graph.find(node)?;
    let id = if let [only] = scene.world.graph.models_at(id)[..] { only } else { id };
    let Kind::Model(model) = &mut scene.world.graph.edit(id).kind else {
        return Err(Error::new(format!("\"{node}\" is not a model")));
    };
    let geometry = scene.world.geometries.get(&model.geometry);
    let targets = geometry.into_iter().flat_map(|geometry| &geometry.morphs).map(|morph| morph.name.as_str());
    if !targets.clone().any(|known| known == target) {
        let cause = format!("\"{node}\" has no morph target \"{target}\"; it has: {}", listing(targets));
        return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
    }
    let set = MorphWeight { target: target.into(), weight: *weight, track: None };
    match model.morphs.iter().position(|morph| morph.target == *target) {
        Some(index) => model.morphs[index] = set,
        None => model.morphs.push(set),
    }
    Ok(())
}
