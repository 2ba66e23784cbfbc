//! Answers a host's Position Requests.

use super::{
    axes::{self, Pose},
    fleet::Fleet,
    views::{Mount, Views},
};
use crate::{engine::Engine, scene::graph::NodeId};
use glam::{DQuat, DVec3};
use vizir_formats::{
    Error, Result,
    cigi::{Answer, Coordinates, Object, Position, PositionRequest},
    transform::aim,
};

/// A position and a rotation in the world.
type Placement = (DVec3, DQuat);

/// `None` while a part's model is being loaded. Coordinates that the object does not have give way to geodetic ones, and
/// the answer says so. The packet cannot say that there is no such object, so that is an error.
pub fn answer(
    engine: &mut Engine,
    fleet: &mut Fleet,
    views: &Views,
    &PositionRequest { object, coordinates, .. }: &PositionRequest,
) -> Result<Option<Answer>> {
    let camera = engine.state.pose();
    let graph = &engine.scene().world.graph;
    let of_node = |node: NodeId| (graph[node].world().translation, aim(graph[node].world()));
    let mounted = |fleet: &mut Fleet, Mount { entity, pose }: Mount| -> Result<(Placement, Option<u16>)> {
        let (origin, turn) = of_node(fleet.get(entity)?.node);
        Ok(((origin + turn * pose.0, turn * pose.1), Some(entity)))
    };
    let reply = |coordinates, point, rotation| {
        Ok(Some(Answer::Position(Position { object, coordinates, point, attitude: axes::attitude(rotation) })))
    };
    let ((position, rotation), parent) = match object {
        Object::Entity(id) => fleet.get(id).map(|entity| (of_node(entity.node), entity.parent()))?,
        Object::Part(id, part) => {
            let Pose(offset, angles) = fleet.part(id, part)?.pose;
            if coordinates == Coordinates::Submodel {
                return reply(coordinates, offset, axes::rotation(angles));
            }
            let member = fleet.get(id)?.model.parts.get(&part.into()).map(|it| it.node);
            match member.filter(|&node| graph.has(node)) {
                Some(node) => (of_node(node), Some(id)),
                None if fleet.is_loading(id) => return Ok(None),
                None => return Err(Error::new(format!("the model of entity {id} has no part {part}"))),
            }
        }
        Object::View(view) if views.is_playing(view) => (camera.eye(), None),
        Object::View(view) => mounted(fleet, views.mount(Some(view)))?,
        Object::Group(group) => {
            let mount = group.try_into().ok().and_then(|group| views.group_mount(group));
            mounted(fleet, mount.ok_or_else(|| Error::new(format!("there is no view group {group}")))?)?
        }
        Object::Tracker(id) => return Err(Error::new(format!("there is no motion tracker {id}"))),
    };
    if let Some(parent) = parent.filter(|_| coordinates == Coordinates::Parent) {
        let (origin, turn) = of_node(fleet.get(parent)?.node);
        return reply(coordinates, axes::offset(turn.inverse() * (position - origin)), turn.inverse() * rotation);
    }
    let earth = fleet.probe.earth;
    let point = earth.geodetic(position);
    reply(Coordinates::Geodetic, point, earth.place(point).1.inverse() * rotation)
}
