//! The commands that pose models: `animate` and `morph`.

use crate::{
    animation::mixer::Playing,
    command::{Reply, request::Animate},
    engine::Scene,
};
use std::sync::Arc;
use vizir_formats::{
    Error, Result, SourceLocation,
    animation::Clip,
    listing,
    scene::{Kind, MorphWeight},
    track::DEFAULT_FPS,
};

/// As many as a model has in Horde3D.
const STAGES: u32 = 16;

pub fn animate(scene: &mut Scene, request: &Animate) -> Result<Reply> {
    let Animate { node, frame, fps, stage, layer, additive, .. } = request;
    let (id, weight) = (scene.world.graph.find(node)?, request.weight.unwrap_or(1.0));
    if *stage >= STAGES || !(0.0..=1e6).contains(&weight) || fps.is_some_and(|fps| fps.abs() > 1e6) {
        return Err(Error::new(format!(
            "a stage is 0 to {}, a weight 0 or more, and a speed at most 1000000",
            STAGES - 1
        )));
    }
    let Some(name) = &request.clip else {
        scene.mixer.stop((id, *stage));
        return Ok(Reply::Done {});
    };
    let (resource, clip) = clip(scene, name)?;
    let graph = &scene.world.graph;
    let below = |start: &String| {
        let found = graph.subtree(id).find(|(_, joint)| joint.name == *start).map(|(id, _)| id);
        found.ok_or_else(|| Error::new(format!("\"{node}\" holds no node \"{start}\"")))
    };
    let top = request.start.as_ref().map_or(Ok(id), below)?;
    let fps = fps.unwrap_or(if frame.is_some() { 0.0 } else { DEFAULT_FPS });
    let playing = Playing {
        frame: frame.unwrap_or(0.0),
        fps,
        looped: request.looped.unwrap_or(true),
        weight,
        layer: *layer,
        additive: *additive,
    };
    let (frames, moved) = (clip.frames, scene.mixer.start(graph, (id, *stage), top, clip.clone(), playing));
    moved.iter().for_each(|&id| scene.clips.release(id));
    if moved.is_empty() {
        Err(Error::new(format!("no track of \"{name}\" has the name of a node in \"{node}\"")))
    } else {
        scene.loaded_clips.keep(&resource, &clip, id);
        Ok(Reply::of(serde_json::json!({"frames": frames})))
    }
}

/// A clip is given by its resource name, or by that without `.anim` or Horde3D's usual folder.
pub fn names(name: &str) -> [String; 3] {
    [name.into(), format!("{name}.anim"), format!("animations/{name}.anim")]
}

/// A clip, with its resource name.
fn clip(scene: &Scene, name: &str) -> Result<(String, Arc<Clip>)> {
    let (content, names) = (&scene.world.content, names(name));
    let resource =
        names.iter().find(|name| scene.loaded_clips.get(name).is_some() || content.has(name)).unwrap_or(&names[0]);
    let clip = match scene.loaded_clips.get(resource) {
        Some(clip) => clip.clone(),
        None => {
            let file = content.read(resource, &SourceLocation::default())?;
            Arc::new(Clip::read(&file.place, &file.bytes)?)
        }
    };
    Ok((resource.clone(), clip))
}

pub fn morph(scene: &mut Scene, node: &str, target: &str, weight: f64) -> Result<()> {
    let id = scene.world.graph.find(node)?;
    let Kind::Model(model) = &mut scene.world.graph.edit(id).kind else {
        return Err(Error::new(format!("\"{node}\" is not a model")));
    };
    let targets = scene.world.geometries[&model.geometry].morphs.iter().map(|morph| morph.name.as_str());
    if !targets.clone().any(|known| known == target) {
        return Err(Error::new(format!("\"{node}\" has no morph target \"{target}\"; it has: {}", listing(targets))));
    }
    let set = MorphWeight { target: target.into(), weight, track: None };
    match model.morphs.iter().position(|morph| morph.target == target) {
        Some(index) => {
            model.morphs[index] = set;
            scene.clips.release_weight(id, index);
        }
        None => model.morphs.push(set),
    }
    Ok(())
}
