//! The commands about the gap between two nodes: `clearance`, `watch` and `unwatch`.

use super::rays::{find_ignored, reported_node};
use crate::{
    command::{Clearance, GetClearance, Reply, Unwatch, Watch},
    engine::{state::State, watches::WatchedNodes},
    raycast::Selection,
    scene::graph::{Graph, NodeId},
};
use vizir_formats::{Error, ErrorKind, Result, listing};

const MAX_WATCHES: usize = 4096;
const MAX_NAME_BYTES: usize = 255;

/// In metres.
const MAX_MARGIN: f64 = 1e6;

fn select(state: &mut State, node: &str, against: Option<&str>, ignore: Option<&[String]>) -> Result<Selection> {
    let own = state.find(node)?;
    let other = against.map_or(Ok(state.scene.world.graph.root()), |name| state.find(name))?;
    if own == other {
        return Err(Error::new(format!("\"{node}\" is both node and against, and must be only one of them")));
    }
    let ignored = find_ignored(state, ignore)?;
    if ignored.contains(&own) || ignored.contains(&other) {
        return Err(Error::new("ignore names node or against itself, which would leave nothing to touch"));
    }
    Ok(Selection { tops: [own, other], ignored })
}

/// Returns the node by which a surface at or below `top` is reported: as for a ray, but never one above `top`.
pub fn part_of(graph: &Graph, surface: NodeId, top: NodeId) -> NodeId {
    let reported = reported_node(graph, surface);
    graph.lineage(surface).find(|&id| id == reported || id == top).unwrap_or(reported)
}

pub fn clearance(state: &mut State, get: &GetClearance) -> Result<Reply> {
    let selection = select(state, &get.node, get.against.as_deref(), get.ignore.as_deref())?;
    let tops = selection.tops;
    state.pose();
    let meeting = state.scene.tlas.clearance(&mut state.scene.world, selection)?;
    let parts = meeting.map(|it| [0, 1].map(|side| part_of(&state.scene.world.graph, it.nodes[side], tops[side])));
    let clearance = Clearance {
        distance: meeting.map(|meeting| meeting.approach.distance),
        // Adding 0 turns -0 into 0.
        points: meeting.map(|meeting| meeting.approach.points.map(|point| (point + 0.0).into())),
        parts: parts.map(|parts| parts.map(|part| state.path_of(part))),
    };
    Ok(Reply::Clearance(clearance.into()))
}

/// A `watch` that nothing refuses.
pub struct CheckedWatch {
    pub name: String,
    nodes: WatchedNodes,
}

pub fn check_watch(state: &mut State, watch: &Watch) -> Result<CheckedWatch> {
    let margin = watch.margin.unwrap_or(0.0);
    if !(0.0..=MAX_MARGIN).contains(&margin) {
        return Err(Error::new(format!("margin is {margin}, and must be 0 to {MAX_MARGIN}")));
    }
    let name = match (&watch.name, &watch.against) {
        (Some(name), _) if !(1..=MAX_NAME_BYTES).contains(&name.len()) => {
            return Err(Error::new(format!("name has {} bytes, and must have 1 to {MAX_NAME_BYTES}", name.len())));
        }
        (Some(name), _) => name.clone(),
        (None, Some(against)) => format!("{} against {against}", watch.node),
        (None, None) => watch.node.clone(),
    };
    if state.watches.len() >= MAX_WATCHES && !state.watches.contains_key(&name) {
        let cause = format!("there are {MAX_WATCHES} watches already, which is the limit");
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    }
    let selection = select(state, &watch.node, watch.against.as_deref(), watch.ignore.as_deref())?;
    Ok(CheckedWatch { name, nodes: WatchedNodes::new(&state.scene.world.graph, &selection, margin) })
}

pub fn watch(state: &mut State, watch: &Watch) -> Result<Reply> {
    let CheckedWatch { name, nodes } = check_watch(state, watch)?;
    state.watches.insert(name.clone(), nodes);
    Ok(Reply::Watch { watch: name })
}

pub fn unwatch(state: &mut State, unwatch: &Unwatch) -> Result<()> {
    match &unwatch.name {
        None => state.watches.clear(),
        Some(name) if state.watches.remove(name).is_none() => {
            let cause = format!("no watch is named \"{name}\"; there are: {}", listing(state.watches.keys()));
            return Err(Error::new(cause).with_kind(ErrorKind::NotFound));
        }
        Some(_) => {}
    }
    Ok(())
}
