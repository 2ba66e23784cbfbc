//! The commands that choose what the picture is taken with: `play`, `seek` and `camera`.

use super::appearance::within;
use crate::{
    animation::segment::Segment,
    command::{Play, SetCamera, SetCctv},
    engine::{state::State, unit},
    scene::{
        pose::Pose,
        view::{Projection, View},
    },
};
use glam::{DQuat, DVec3};
use vizir_formats::{
    Error, Result,
    scene::{CameraOutput, Kind},
};

pub fn play(state: &mut State, play: &Play) -> Result<()> {
    let mut segment = Segment::default().repeat(play.repeat.unwrap_or_default());
    segment = play.camera.iter().fold(segment, Segment::camera);
    segment = play.from.into_iter().fold(segment, Segment::from);
    segment = play.to.into_iter().fold(segment, Segment::to);
    segment = play.fps.into_iter().fold(segment, Segment::fps);
    state.player.play(&segment)?;
    state.scene.world.overtime = 0.0;
    state.jump_with_clock();
    Ok(())
}

pub fn seek(state: &mut State, frame: f64) -> Result<()> {
    state.player.seek(frame)?;
    state.scene.world.overtime = 0.0;
    state.jump_with_clock();
    Ok(())
}

/// The command states the whole view, so that it does not depend on those before it.
pub fn set(state: &mut State, set: &SetCamera) -> Result<()> {
    if *set == SetCamera::new().observer(true) {
        state.observer_camera = None;
    } else if set.observer == Some(true) {
        state.observer_camera = Some(stated_view(state, set)?);
    } else {
        let view = stated_view(state, set)?;
        state.player.switch_to_still(set.name.as_deref().unwrap_or_default(), view);
    }
    Ok(())
}

fn stated_view(state: &mut State, set: &SetCamera) -> Result<View> {
    let fits = set.fit.unwrap_or(false);
    let mut view = match &set.name {
        Some(_) if fits => return Err(Error::new("give name or fit, not both")),
        Some(name) => state.player.find_camera(name)?.view(0.0),
        None if fits => {
            state.pose();
            state.scene.framing_view([1, 1])
        }
        None => View::look_at([0.0; 3], [0.0, 0.0, -1.0]),
    };
    if set.node.is_some() || set.position.is_some() || set.rotation.is_some() || set.target.is_some() {
        let position = DVec3::from(set.position.unwrap_or_default());
        let rotation = match (set.rotation, set.target) {
            (Some(_), Some(_)) => return Err(Error::new("give rotation or target, not both")),
            (None, Some(target)) => View::look_at(position.into(), target).rotation,
            (Some(rotation), None) => unit(rotation)?,
            (None, None) => DQuat::IDENTITY,
        };
        let node = set.node.as_ref().map(|name| state.find(name)).transpose()?;
        let node = node.map(|id| state.scene.world.graph[id].serial);
        view = View { position, rotation, mount_offset: Pose { position, rotation }, node, ..view };
    } else if set.name.is_none() && !fits {
        return Err(Error::new("a camera needs a name, a node or a position, or fit"));
    }
    // The planes are checked once the projection is known, since only an orthographic one may start behind the eye.
    view.near = set.near.unwrap_or(view.near);
    view.far = set.far.or(view.far);
    view = match projection(set)? {
        Some(projection) => view.with_projection(projection)?,
        None => view.checked()?,
    };
    view.mirror = set.mirror.unwrap_or_default();
    Ok(view)
}

pub fn cctv(state: &mut State, set: &SetCctv) -> Result<()> {
    let has_output = |kind: &Kind| matches!(kind, Kind::Camera(camera) if camera.output.is_some());
    let id = state.find_kind(&set.node, "a camera with an outputTex", has_output)?;
    within("pan", set.pan, CameraOutput::ANGLES)?;
    within("tilt", set.tilt, CameraOutput::ANGLES)?;
    within("zoom", set.zoom, CameraOutput::ZOOMS)?;
    if let Kind::Camera(camera) = &mut state.scene.world.graph.edit(id).kind
        && let Some(output) = &mut camera.output
    {
        output.pan = set.pan.unwrap_or(output.pan);
        output.tilt = set.tilt.unwrap_or(output.tilt);
        output.zoom = set.zoom.unwrap_or(output.zoom);
    }
    Ok(())
}

fn projection(set: &SetCamera) -> Result<Option<Projection>> {
    let given = [
        set.yfov.map(|degrees| Projection::VerticalFov { degrees }),
        set.xfov.map(|degrees| Projection::HorizontalFov { degrees }),
        set.frustum.map(|[left, right, bottom, top]| Projection::OffAxis { left, right, bottom, top }),
        set.orthographic.map(|height| Projection::Orthographic { height }),
    ];
    let mut given = given.into_iter().flatten();
    match (given.next(), given.next()) {
        (projection, None) => Ok(projection),
        _ => Err(Error::new("give only one of yfov, xfov, frustum and orthographic")),
    }
}
