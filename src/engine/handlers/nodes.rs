//! The commands that place, re-parent, remove and describe nodes.

use crate::{
    command::{Add, NodeInfo, Place, Reply, Set, SetMany},
    engine::{state::State, unit},
    scene::{
        graph::{Graph, NodeId},
        pose::Pose,
        view::View,
    },
};
use glam::DVec3;
use vizir_formats::{
    Error, Result,
    scene::{Joint, Kind},
    transform::look_rotation,
};

/// What holds for each [`Set`] that does not state it.
#[derive(Clone, Copy, Default)]
pub struct SetDefaults {
    smooth: bool,
    jump: bool,
}

impl SetDefaults {
    pub fn of(many: &SetMany) -> Self {
        Self { smooth: many.smooth.unwrap_or(false), jump: many.jump.unwrap_or(false) }
    }
}

/// Applies all of `sets`, or none.
pub fn set(state: &mut State, sets: &[Set], defaults: SetDefaults) -> Result<()> {
    let ids = sets.iter().map(|set| check(set).and_then(|()| state.find(&set.node))).collect::<Result<Vec<_>>>()?;
    // The parts that are not set stay where a clip has them now.
    state.pose();
    for (id, set) in ids.into_iter().zip(sets) {
        state.scene.set(id, set);
        if set.jump.unwrap_or(defaults.jump) {
            jump(state, id);
        }
        if set.position.is_some() || set.rotation.is_some() {
            update_smoothing(state, id, set.smooth.unwrap_or(defaults.smooth), set.age);
        }
    }
    Ok(())
}

/// Places all of the nodes, or none.
pub fn place(state: &mut State, place: &Place) -> Result<()> {
    let (positions, rotations) = (place.positions.as_deref(), place.rotations.as_deref());
    if positions.is_none() && rotations.is_none() {
        return Err(Error::new("give positions, rotations or both"));
    }
    for (field, count) in [("positions", positions.map(<[_]>::len)), ("rotations", rotations.map(<[_]>::len))] {
        if let Some(count) = count.filter(|&count| count != place.nodes.len()) {
            return Err(Error::new(format!("there are {count} {field} for {} nodes", place.nodes.len())));
        }
    }
    let ids = state.find_all(&place.nodes)?;
    for (&rotation, node) in rotations.unwrap_or_default().iter().zip(place.nodes.iter()) {
        unit(rotation).map_err(|error| error.context(node))?;
    }
    // A full pose would also update all that an earlier `place` has moved. Only the parts that a clip drives need it, and
    // the watches, which must know what is shown.
    if state.scene.world.graph.motion.is_on() || ids.iter().any(|&id| state.scene.clips.animates(id)) {
        state.pose();
        ids.iter().for_each(|&id| state.scene.clips.release(id));
    } else {
        state.flush_mixer();
    }
    for (index, &id) in ids.iter().enumerate() {
        let local = state.scene.world.graph.edit(id).local_mut();
        if let Some(positions) = positions {
            local.translation = positions[index].into();
        }
        if let Some(rotations) = rotations {
            local.rotation = unit(rotations[index])?;
        }
        if place.jump == Some(true) {
            jump(state, id);
        }
        update_smoothing(state, id, place.smooth == Some(true), None);
    }
    Ok(())
}

fn jump(state: &mut State, id: NodeId) {
    state.scene.world.graph.motion.jump(id);
    state.stop_smoothing(id);
}

/// Follows a change of a node's position or rotation.
#[inline]
fn update_smoothing(state: &mut State, id: NodeId, is_smooth: bool, age: Option<f64>) {
    if is_smooth {
        let node = &state.scene.world.graph[id];
        let pose = Pose { position: node.local().translation, rotation: node.local().rotation };
        state.smoothing.add(node.serial, state.clock.as_secs_f64(), pose, age);
    } else {
        state.stop_smoothing(id);
    }
}

fn check(set: &Set) -> Result<()> {
    set.rotation.map(unit).transpose().map_err(|error| error.context(&set.node))?;
    for (field, value) in [("opacity", set.opacity), ("age", set.age)] {
        if let Some(value) = value.filter(|value| !(0.0..=1.0).contains(value)) {
            return Err(Error::new(format!("{}: {field} is {value}, and must be 0 to 1", set.node)));
        }
    }
    Ok(())
}

pub fn pose(state: &mut State, node: &str) -> Result<Reply> {
    let id = state.find(node)?;
    let time = state.pose().time;
    let graph = &state.scene.world.graph;
    // An importer names a camera after the node that holds it, and leaves their motion to the track.
    let stands_for = |camera_node: NodeId| {
        let is_holder = graph[camera_node].parent() == Some(id) && graph[id].name == graph[camera_node].name;
        matches!(graph[camera_node].kind, Kind::Camera(_)) && (camera_node == id || is_holder)
    };
    if let Some(camera) = state
        .scene
        .cameras
        .iter()
        .find(|camera| camera.frames() > 1 && graph.by_serial(camera.owner).is_some_and(stands_for))
    {
        let view = camera.view_at(time);
        return Ok(Reply::Pose { position: view.position(), forward: view.forward(), up: view.up() });
    }
    let world = graph.world(id);
    let [forward, up] = [DVec3::NEG_Z, DVec3::Y].map(|axis| (look_rotation(world) * axis).into());
    Ok(Reply::Pose { position: world.translation.into(), forward, up })
}

pub fn list(state: &mut State, node: Option<&str>) -> Result<Reply> {
    let id = node.map_or(Ok(state.scene.world.graph.root()), |name| state.find(name))?;
    state.pose();
    let graph = &state.scene.world.graph;
    let describe = |id: NodeId| {
        let node = &graph[id];
        NodeInfo {
            name: node.name.clone(),
            node: graph.shortest_path(id),
            node_type: node.kind.tag().into(),
            position: node.local().translation.into(),
            rotation: node.local().rotation.into(),
            scale: node.local().scale.into(),
            visible: node.visible,
            opacity: node.own_opacity().into(),
        }
    };
    Ok(Reply::Node {
        node: describe(id).into(),
        children: graph.named_children(id).into_iter().map(describe).collect(),
    })
}

/// The parent of new nodes whose top has a name, if they can go there.
pub fn parent_for(graph: &Graph, add: &Add, name: &str) -> Result<NodeId> {
    add.rotation.map(unit).transpose()?;
    let parent = add.parent.as_ref().map_or(Ok(graph.root()), |parent| graph.find(parent))?;
    expect_free(graph, parent, name, None).map(|()| parent)
}

/// Refuses a name that a child of `parent` other than `own` has, so that names tell added nodes apart.
fn expect_free(graph: &Graph, parent: NodeId, name: &str, own: Option<NodeId>) -> Result<()> {
    if graph.children_named(parent, name).any(|id| Some(id) != own) {
        return Err(Error::new(format!("a node there is already named \"{name}\"")));
    }
    Ok(())
}

pub fn attach(state: &mut State, node: &str, parent: &str) -> Result<()> {
    let id = state.find(node)?;
    let parent = state.find(parent)?;
    let world = &state.scene.world;
    let members = world
        .graph
        .subtree(id)
        .filter(|(_, member)| matches!(member.kind, Kind::Mesh(_) | Kind::Joint(Joint::Index(_))));
    let is_outside = |model: NodeId| world.graph.lineage(model).all(|ancestor| ancestor != id);
    if members.filter_map(|(member, _)| world.model_of(member)).any(|model| is_outside(model.id)) {
        return Err(Error::new(format!("\"{node}\" is part of a model, and cannot leave it")));
    }
    expect_free(&world.graph, parent, &world.graph[id].name, Some(id))?;
    let twin = world.graph.numbered_child(parent, world.graph[id].number, "");
    if world.graph[id].name.is_empty() && twin.is_some_and(|twin| twin != id) {
        return Err(Error::new(format!("\"{node}\" has no name, and a nameless node there already has its number")));
    }
    state.scene.world.graph.reparent(id, parent)?;
    state.stop_smoothing(id);
    Ok(())
}

pub fn remove(state: &mut State, node: &str) -> Result<()> {
    let id = state.find(node)?;
    let view = state.pose();
    let observer = state.scene.pose(&state.observer_view());
    state.scene.retire_subtree(id)?;
    state.smoothing.prune(&state.scene.world.graph, state.clock.as_secs_f64());
    state.watches.retain(|_, watch| watch.selection(&state.scene.world.graph).is_some());
    state.player.set_cameras(state.scene.cameras.clone());
    // A camera that rode on it stays where it was.
    let is_stranded = |view: &View| view.node.is_some_and(|node| state.scene.world.graph.by_serial(node).is_none());
    if is_stranded(&view) {
        state.player.switch_to_still("", View { node: None, ..view });
    }
    if state.observer_camera.as_ref().is_some_and(is_stranded) {
        state.observer_camera = Some(View { node: None, is_observer: false, ..observer });
    }
    Ok(())
}
