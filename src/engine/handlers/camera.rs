//! The commands that choose what the picture is taken with: `play`, `seek` and `camera`.

use crate::{
    animation::segment::{Repeat, Segment},
    command::request::{self, Play},
    engine::{state::State, unit},
    scene::view::View,
};
use glam::{DQuat, DVec3};
use vizir_formats::{Error, Result, track::Lens};

pub fn play(state: &mut State, Play { camera, from, to, fps, repeat }: &Play) -> Result<()> {
    let segment = camera.iter().fold(Segment::default(), Segment::camera);
    let segment = to.iter().copied().fold(from.iter().copied().fold(segment, Segment::from), Segment::to);
    let repeat = match repeat {
        None | Some(request::Repeat::Once) => Repeat::Once,
        Some(request::Repeat::Loop) => Repeat::Loop,
        Some(request::Repeat::PingPong) => Repeat::PingPong,
    };
    state.player.play(&fps.iter().copied().fold(segment, Segment::fps).repeat(repeat))?;
    state.scene.world.overtime = 0.0;
    Ok(())
}

pub fn seek(state: &mut State, frame: f64) -> Result<()> {
    state.player.seek(frame)?;
    state.scene.world.overtime = 0.0;
    Ok(())
}

/// The command states the whole view, so that it does not depend on those before it.
pub fn choose(state: &mut State, stated: &request::Camera) -> Result<()> {
    let named = stated.name.as_ref().map(|name| state.player.named(name).map(|camera| camera.view(0.0)));
    let mut view = named.transpose()?.unwrap_or_else(|| View::look_at([0.0; 3], [0.0, 0.0, -1.0]));
    if stated.node.is_some() || stated.position.is_some() || stated.rotation.is_some() || stated.target.is_some() {
        let position = stated.position.unwrap_or_default();
        let rotation = match (stated.rotation, stated.target) {
            (Some(_), Some(_)) => return Err(Error::new("give rotation or target, not both")),
            (_, Some(target)) => View::look_at(position, target).rotation,
            (rotation, _) => rotation.map_or(Ok(DQuat::IDENTITY), unit)?,
        };
        let (position, node) = (DVec3::from(position), stated.node.as_ref().map(|name| state.find(name)).transpose()?);
        view = View {
            position,
            rotation,
            mount_offset: (position, rotation),
            node: node.map(|id| state.scene.world.graph[id].serial),
            ..view
        };
    } else if stated.name.is_none() {
        return Err(Error::new("a camera needs a name, a node or a position"));
    }
    if let Some(degrees) = stated.yfov {
        (view.lens, view.shift) = (Lens { orthographic: false, x: None, y: Some(degrees) }, [0.0; 2]);
        if !view.lens.is_usable() || stated.frustum.is_some() {
            return Err(Error::new("yfov is between 0 and 180 degrees, and cannot go with frustum"));
        }
    }
    if let Some(angles @ [left, right, bottom, top]) = stated.frustum {
        if right - left < 1e-6 || top - bottom < 1e-6 || angles.iter().any(|angle| angle.abs() >= 90.0) {
            return Err(Error::new("a frustum is left < right and bottom < top, each between -90 and 90 degrees"));
        }
        let [left, right, bottom, top] = angles.map(|angle| angle.to_radians().tan() / 2.0);
        (view.frustum_extents, view.shift) = (Some([right - left, top - bottom]), [left + right, bottom + top]);
        view.lens = Lens::default();
    }
    (view.near, view.far) = (stated.near.unwrap_or(view.near), stated.far.or(view.far));
    if view.near <= 0.0 && !view.lens.orthographic || view.far.is_some_and(|far| far <= view.near) {
        return Err(Error::new("near must be above 0, and far beyond it"));
    }
    view.mirror = stated.mirror.unwrap_or_default();
    state.player.hold(stated.name.as_deref().unwrap_or_default(), view);
    Ok(())
}
