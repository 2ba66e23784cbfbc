//! Answers a host's Position Requests.

use super::{
    axes::{self},
    entities::EntitySet,
    views::{Mount, Views},
};
use crate::{
    engine::Engine,
    scene::{graph::NodeId, pose::Pose},
};
use vizir_formats::{
    Error, ErrorKind, Result,
    cigi::{Coordinates, Object, PositionRequest, PositionResponse, Response},
};

/// An object's pose in the world, and the entity that it is on.
struct Located {
    pose: Pose,
    parent: Option<u16>,
}

/// `None` while a part's model is being loaded. Coordinates that the object does not have give way to geodetic ones, and
/// the answer says so. The packet cannot say that there is no such object, so that is an error.
pub fn answer(
    engine: &mut Engine,
    entities: &mut EntitySet,
    views: &Views,
    request: &PositionRequest,
) -> Result<Option<Response>> {
    let PositionRequest { object, coordinates, .. } = *request;
    let camera = engine.state.pose();
    let graph = &engine.scene().world.graph;
    let of_node = |node: NodeId| Pose::of_node(graph.world(node));
    let mounted = |entities: &mut EntitySet, mount: Mount| -> Result<Located> {
        Ok(Located { pose: of_node(entities.get(mount.entity)?.node) * mount.pose, parent: Some(mount.entity) })
    };
    let reply = |coordinates, point, rotation| {
        Ok(Some(Response::Position(PositionResponse {
            object,
            coordinates,
            point,
            attitude: axes::attitude(rotation),
        })))
    };
    let not_found = |cause: String| Error::new(cause).with_kind(ErrorKind::NotFound);
    let Located { pose, parent } = match object {
        Object::Entity(id) => {
            entities.get(id).map(|entity| Located { pose: of_node(entity.node), parent: entity.parent() })?
        }
        Object::Part(id, part) => {
            let pose = entities.part(id, part)?.pose;
            if coordinates == Coordinates::Submodel {
                return reply(coordinates, pose.offset, axes::rotation(pose.attitude));
            }
            let node = entities.get(id)?.model.parts.get(&part.into()).map(|part| part.node);
            match node.filter(|&node| graph.has(node)) {
                Some(node) => Located { pose: of_node(node), parent: Some(id) },
                None if entities.is_loading(id) => return Ok(None),
                None => return Err(not_found(format!("the model of entity {id} has no part {part}"))),
            }
        }
        Object::View(view) if views.is_playing(view) => Located { pose: camera.eye(), parent: None },
        Object::View(view) => mounted(entities, views.mount(Some(view)))?,
        Object::Group(group) => {
            let mount = group.try_into().ok().and_then(|group| views.group_mount(group));
            mounted(entities, mount.ok_or_else(|| not_found(format!("there is no view group {group}")))?)?
        }
        Object::Tracker(id) => return Err(not_found(format!("there is no motion tracker {id}"))),
    };
    if let Some(parent) = parent.filter(|_| coordinates == Coordinates::Parent) {
        let parent = of_node(entities.get(parent)?.node);
        let offset = axes::offset(parent.inverse_transform_point(pose.position));
        return reply(coordinates, offset, parent.rotation.inverse() * pose.rotation);
    }
    let earth = entities.heights.earth;
    let point = earth.geodetic(pose.position);
    reply(Coordinates::Geodetic, point, earth.local_frame(point).rotation.inverse() * pose.rotation)
}
