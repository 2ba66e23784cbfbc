//! Hands each command to the function that does it.

pub mod appearance;
mod camera;
mod capture;
pub mod clips;
pub mod contact;
mod doors;
mod environment;
mod node_types;
pub mod nodes;
mod props;
pub mod rays;

use super::{outputs::Outputs, state::State};
use crate::{
    command::{Add, Command, Reply, SetText},
    scene::{bakes::BakedShare, graph::NodeId, world::World},
};
use appearance::CAPTION;
use nodes::SetDefaults;
use rustc_hash::FxHashSet;
use vizir_formats::{Error, Result};

/// Does a command that needs no loading and lets no time pass.
pub fn perform(state: &mut State, outputs: &mut Outputs, command: &Command) -> Result<Reply> {
    match command {
        Command::Step(_)
        | Command::Add(_)
        | Command::GetStats(_)
        | Command::Record(_)
        | Command::Mark(_)
        | Command::Reset(_) => {
            return Err(Error::new("only an engine can do that"));
        }
        Command::Play(play) => camera::play(state, play)?,
        Command::Pause(pause) => state.player.set_paused(pause.paused.unwrap_or(true)),
        Command::Seek(seek) => camera::seek(state, seek.frame)?,
        Command::SetCamera(set) => camera::set(state, set)?,
        Command::SetCctv(set) => camera::cctv(state, set)?,
        Command::SetEye(set) => state.tracked_head = set.position.map(Into::into),
        Command::Set(set) => nodes::set(state, std::slice::from_ref(set), SetDefaults::default())?,
        Command::SetMany(many) => nodes::set(state, &many.nodes, SetDefaults::of(many))?,
        Command::Place(place) => nodes::place(state, place)?,
        Command::Attach(attach) => nodes::attach(state, &attach.node, &attach.parent)?,
        Command::Remove(remove) => nodes::remove(state, &remove.node)?,
        Command::DefineMesh(mesh) => state.scene.define_mesh(mesh)?,
        Command::DefineTexture(texture) => state.scene.define_texture(texture)?,
        Command::DefineMaterial(material) => state.scene.define_material(material)?,
        Command::Free(free) => state.scene.free(&free.name)?,
        Command::Animate(animate) => {
            // The nodes' rest pose is where the scene's clip has them now.
            state.pose();
            return clips::animate(&mut state.scene, animate);
        }
        Command::Morph(morph) => clips::morph(&mut state.scene, morph)?,
        Command::SetDoor(set) => doors::set(state, set)?,
        Command::SetLight(set) => appearance::light(state, set)?,
        Command::SetFog(set) => appearance::fog(state, set)?,
        Command::SetEnvironment(set) => return environment::set(state, set),
        Command::SetEmitter(set) => appearance::emitter(state, set)?,
        Command::SetUniform(set) => appearance::uniform(state, set)?,
        Command::Highlight(highlight) => appearance::highlight(state, highlight)?,
        Command::SetText(set) => appearance::text(state, set)?,
        Command::SetRope(set) => props::rope(state, set)?,
        Command::SetPanel(set) => props::panel(state, set)?,
        Command::SetLabel(set) => props::label(state, set)?,
        Command::SetShape(set) => props::shape(state, set)?,
        Command::Watch(watch) => return contact::watch(state, watch),
        Command::Unwatch(unwatch) => contact::unwatch(state, unwatch)?,
        Command::GetClearance(get) => return contact::clearance(state, get),
        Command::Terrain(command) => return node_types::perform(state, command),
        Command::Blocks(command) => return node_types::perform(state, command),
        Command::GetPose(get) => return nodes::pose(state, &get.node),
        Command::ListNode(list) => return nodes::list(state, list.node.as_deref()),
        Command::CastRay(cast) => return Ok(Reply::Ray { hit: rays::cast_command(state, cast)? }),
        Command::CastRays(batch) => return Ok(Reply::Rays { hits: rays::cast_batch(state, batch)? }),
        Command::Pick(pick) => {
            let (view, size) = outputs.named_frame(state, pick.screen.as_deref(), pick.observer)?;
            return Ok(Reply::Ray { hit: rays::pick(state, &view, size, [pick.x, pick.y])? });
        }
        Command::Capture(wanted) => return Ok(Reply::Capture(capture::capture(state, outputs, wanted)?.into())),
        Command::Identify(identify) => return capture::identify(state, identify),
        Command::SavePicture(save) => {
            let (view, size) = outputs.named_frame(state, save.screen.as_deref(), save.observer)?;
            outputs.picture(state, &view, size)?.save(&save.path)?;
        }
    }
    Ok(Reply::Done {})
}

/// The node that must be added before a command can run: a scene's first fog, its caption, or a new label or shape.
pub fn prerequisite(state: &mut State, command: &Command) -> Result<Option<Add>> {
    let xml = match command {
        Command::SetFog(set) if appearance::fog_nodes(&state.scene.world.graph).next().is_none() => {
            appearance::check_fog(set, 0.0, None)?;
            r#"<Fog name="vizir:fog" density="0"/>"#.into()
        }
        Command::SetText(set @ SetText { node: None, .. }) if state.find(CAPTION).is_err() => {
            appearance::check_text(set)?;
            format!(r#"<Overlay name="{CAPTION}" text="" x="0.5" y="0.96" pivotX="0.5" pivotY="1" plate="0.7"/>"#)
        }
        Command::SetLabel(set) => return props::missing_label(state, set),
        Command::SetShape(set) => return props::missing_shape(state, set),
        _ => return Ok(None),
    };
    Ok(Some(Add::new().xml(xml)))
}

/// A warning, if a command is about to change a light that is baked into the lightmaps.
pub fn baked_light_warning(state: &mut State, command: &Command) -> Option<String> {
    if state.scene.world.bakes.is_empty() {
        return None;
    }
    let tops: Vec<NodeId> = match command {
        Command::Set(set) => state.find(&set.node).into_iter().collect(),
        Command::SetMany(many) => many.nodes.iter().flat_map(|set| state.find(&set.node)).collect(),
        Command::Place(place) => {
            let ids = state.find_all(&place.nodes).ok()?;
            // Going through the subtrees of so many nodes would take longer than placing them.
            let World { graph, bakes, .. } = &state.scene.world;
            let sources = bakes.sources().filter(|&id| graph.has(id));
            let holders: FxHashSet<NodeId> = sources.flat_map(|id| graph.lineage(id)).collect();
            ids.iter().copied().filter(|id| holders.contains(id)).collect()
        }
        Command::SetLight(set) => state.find(&set.node).into_iter().collect(),
        Command::Remove(remove) => state.find(&remove.node).into_iter().collect(),
        _ => return None,
    };
    let World { graph, bakes, .. } = &state.scene.world;
    let mut nodes = tops.into_iter().flat_map(|top| graph.subtree(top));
    let (light, share) = nodes.find_map(|(id, _)| Some((id, bakes.share_of(id)?)))?;
    let (kind, part) = match share {
        BakedShare::All => ("light", "baked"),
        BakedShare::Bounces => ("light", "bounced"),
        BakedShare::Diffuse => ("environment", "diffuse"),
    };
    Some(format!(
        "the {kind} \"{}\" is baked, and its {part} light stays as it was; bake with --moving for it",
        graph.shortest_path(light)
    ))
}
