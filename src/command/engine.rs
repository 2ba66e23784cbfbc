//! A scene, its player and its renderer, driven by commands.

use super::{
    clips,
    message::{Command, Reply, Request, Set},
};
use crate::{
    animation::{
        player::{Event, Player},
        segment::Segment,
    },
    engine::{Picture, Renderer, Scene},
    scene::load::World,
};
use glam::{DQuat, DVec3, DVec4};
use std::time::Duration;
use vizir_formats::{Error, Result, scene::Kind, transform::aim};

/// Runs [`Command`]s. Time passes only by the `step` command or [`Engine::advance`].
#[derive(Debug)]
pub struct Engine {
    scene: Scene,
    player: Player,
    renderer: Option<Renderer>,
    events: Vec<Event>,
}

impl Engine {
    /// Starts with the default segment playing. Without a renderer, which must be one for `scene`, everything works
    /// but pictures.
    pub fn new(scene: Scene, renderer: Option<Renderer>) -> Self {
        Self { player: scene.player(), scene, renderer, events: Vec::new() }
    }

    /// Does what a command says. After an error, nothing has changed.
    pub fn run(&mut self, command: &Command) -> Result<Reply> {
        match &command.0 {
            Request::Play { camera, from, to, fps } => {
                let segment = camera.iter().fold(Segment::default(), Segment::camera);
                let segment = to.iter().copied().fold(from.iter().copied().fold(segment, Segment::from), Segment::to);
                self.player.play(&fps.iter().copied().fold(segment, Segment::fps))?;
            }
            Request::Step { seconds } => {
                let step = Duration::try_from_secs_f64(*seconds);
                self.advance(step.map_err(|_| Error::new(format!("{seconds} is not a number of seconds from 0 up")))?);
            }
            Request::Set(set) => self.set(set)?,
            Request::Get { node } => {
                let id = self.scene.world.graph.find(node)?;
                self.scene.pose(&self.player.view());
                let world = self.scene.world.graph[id].world();
                let [forward, up] = [DVec3::NEG_Z, DVec3::Y].map(|axis| (aim(world) * axis).into());
                return Ok(Reply::Pose { position: world.translation.into(), forward, up });
            }
            Request::Attach { node, parent } => self.attach(node, parent)?,
            Request::Animate(request) => clips::animate(&mut self.scene, request)?,
            Request::Morph { node, target, weight } => clips::morph(&mut self.scene, node, target, *weight)?,
            Request::Text { node, text } => {
                let id = self.scene.world.graph.find(node)?;
                match &mut self.scene.world.graph.edit(id).kind {
                    Kind::Overlay(overlay) if overlay.text.is_some() => overlay.text = Some(text.clone()),
                    _ => return Err(Error::new(format!("\"{node}\" is not an overlay that has a text"))),
                }
            }
            Request::Snapshot { path } => self.picture()?.save(path)?,
        }
        Ok(Reply::Done {})
    }

    fn attach(&mut self, node: &str, parent: &str) -> Result<()> {
        let World { graph, .. } = &self.scene.world;
        let (id, parent) = (graph.find(node)?, graph.find(parent)?);
        let members = graph.subtree(id).filter(|(_, member)| matches!(member.kind, Kind::Mesh(_) | Kind::Joint(_)));
        let is_outside = |(model, _, _)| graph.lineage(model).all(|ancestor| ancestor != id);
        if members.filter_map(|(member, _)| self.scene.world.model_of(member)).any(is_outside) {
            return Err(Error::new(format!("\"{node}\" is part of a model, and cannot leave it")));
        }
        self.scene.world.graph.reparent(id, parent)
    }

    fn set(&mut self, set: &Set) -> Result<()> {
        let id = self.scene.world.graph.find(&set.node)?;
        let unit = |parts: [f64; 4]| {
            DVec4::from(parts).try_normalize().ok_or_else(|| Error::new("the rotation has no length"))
        };
        let rotation = set.rotation.map(unit).transpose()?.map(DQuat::from_vec4);
        if set.position.is_some() || rotation.is_some() || set.scale.is_some() {
            // The parts that are not set stay where the clip has them now.
            self.scene.pose(&self.player.view());
            self.scene.clips.release(id);
        }
        let node = self.scene.world.graph.edit(id);
        node.local.translation = set.position.map_or(node.local.translation, DVec3::from);
        node.local.rotation = rotation.unwrap_or(node.local.rotation);
        node.local.scale = set.scale.map_or(node.local.scale, DVec3::from);
        node.visible = set.visible.unwrap_or(node.visible);
        Ok(())
    }

    /// Lets time pass for the camera, the scene's clock and the clips that `animate` has started.
    pub fn advance(&mut self, step: Duration) {
        self.events.extend(self.player.advance(step));
        self.scene.mixer.advance(step);
    }

    /// Takes what has happened since this was last called.
    pub fn events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// Draws what the camera sees now.
    pub fn picture(&mut self) -> Result<Picture> {
        let renderer = self.renderer.as_mut().ok_or_else(|| Error::new("this engine has no renderer to draw with"))?;
        renderer.picture(&mut self.scene, &self.player.view())
    }
}
