//! Hands each command to what does it.

pub mod appearance;
pub mod blocks;
mod camera;
pub mod clips;
mod doors;
pub mod nodes;
pub mod rays;
pub mod terrain;

use super::{outputs::Outputs, state::State};
use crate::{
    command::{
        Command, Reply,
        request::{self, Request},
    },
    scene::{graph::NodeId, world::World},
};
use appearance::CAPTION;
use serde_json::json;
use vizir_formats::{Error, Result};

/// Does a command that needs no loading and lets no time pass.
pub fn perform(state: &mut State, outputs: &mut Outputs, request: &Request) -> Result<Reply> {
    let done = match request {
        Request::Step { .. } | Request::Add(_) | Request::Stats {} => Err(Error::new("only an engine can do that")),
        Request::Play(play) => camera::play(state, play),
        Request::Pause { paused } => {
            state.player.set_paused(paused.unwrap_or(true));
            Ok(())
        }
        Request::Seek { frame } => camera::seek(state, *frame),
        Request::Camera(stated) => camera::choose(state, stated),
        Request::Set(set) => nodes::set(state, set),
        Request::Attach { node, parent } => nodes::attach(state, node, parent),
        Request::Remove { node } => nodes::remove(state, node),
        Request::Animate(animate) => {
            // The nodes' rest pose is where the scene's clip has them now.
            state.pose();
            return clips::animate(&mut state.scene, animate);
        }
        Request::Morph { node, target, weight } => clips::morph(&mut state.scene, node, target, *weight),
        Request::Light(light) => appearance::light(state, light),
        Request::Fog(fog) => appearance::fog(state, fog),
        Request::Emitter { node, rate, spread, force } => appearance::emitter(state, node, [*rate, *spread], *force),
        Request::Material(material) => appearance::material(state, material),
        Request::Highlight { node, color, on } => appearance::highlight(state, node, *color, on.unwrap_or(true)),
        Request::Text(text) => appearance::text(state, text),
        Request::Door { node, open } => doors::door(state, node, *open),
        Request::Terrain(request) => return terrain::perform(state, request),
        Request::Blocks(request) => return blocks::perform(state, request),
        Request::Get { node } => return nodes::get(state, node),
        Request::List { node } => return nodes::list(state, node.as_deref()),
        Request::Ray { origin, direction, distance } => {
            let ray = rays::ray((*origin).into(), (*direction).into(), distance.unwrap_or(f64::INFINITY))?;
            return Ok(Reply::Ray { hit: rays::cast(state, ray, |_, _| true)?.map(|(_, hit)| hit) });
        }
        Request::Pick { x, y, screen } => {
            let (view, size) = outputs.frame(state.player.view(), screen.as_deref())?;
            return Ok(Reply::Ray { hit: rays::pick(state, &view, size, [*x, *y])? });
        }
        Request::Snapshot { path, screen } => {
            let (view, size) = outputs.frame(state.player.view(), screen.as_deref())?;
            outputs.picture(state, &view, size)?.save(path)
        }
    };
    done.map(|()| Reply::Done {})
}

/// The command that adds a node which this one needs, and which is made when it is first wanted.
pub fn prerequisite(state: &mut State, request: &Request) -> Result<Option<Command>> {
    let xml = match request {
        Request::Fog(fog) if appearance::fogs(state).is_empty() => {
            appearance::check_fog(fog, (0.0, None))?;
            r#"<Fog name="vizir:fog" density="0"/>"#.into()
        }
        Request::Text(text @ request::Text { node: None, .. }) if state.find(CAPTION).is_err() => {
            appearance::check_text(text)?;
            format!(r#"<Overlay name="{CAPTION}" text="" x="0.5" y="0.96" pivotX="0.5" pivotY="1" plate="0.7"/>"#)
        }
        _ => return Ok(None),
    };
    json!({"cmd": "add", "xml": xml}).try_into().map(Some)
}

/// The nodes that a command is about, before it is done.
pub fn subjects(state: &mut State, command: &Command) -> Vec<NodeId> {
    let named = command.json()["node"].as_str().and_then(|name| state.find(name).ok());
    match (command.request(), named) {
        (Request::Set(set), _) => nodes::changes(state, set).into_iter().flatten().map(|(id, ..)| id).collect(),
        (Request::Remove { .. }, Some(top)) => state.scene.world.graph.subtree(top).map(|(id, _)| id).collect(),
        (Request::Attach { parent, .. }, _) => named.into_iter().chain(state.find(parent)).collect(),
        (Request::Play(request::Play { camera: name, .. }) | Request::Camera(request::Camera { name, .. }), _) => {
            let owner = name.as_ref().and_then(|name| state.player.named(name).ok()).map(|camera| camera.owner);
            named.into_iter().chain(owner).collect()
        }
        _ => named.into_iter().collect(),
    }
}

/// A warning, if a command is about to change a light whose shine is baked.
pub fn baked_lamp(state: &mut State, command: &Command) -> Option<String> {
    let changes = matches!(command.request(), Request::Set(_) | Request::Light(_) | Request::Remove { .. });
    let tops = (changes && !state.scene.world.bakes.is_empty()).then(|| subjects(state, command))?;
    let World { graph, bakes, .. } = &state.scene.world;
    let mut nodes = tops.into_iter().flat_map(|top| graph.subtree(top));
    let (id, _) = nodes.find(|(id, _)| bakes.has_light(*id))?;
    Some(format!(
        "the light \"{}\" is baked, and its baked light stays as it was; bake with --moving for it",
        graph.shortest_path(id)
    ))
}
