//! The commands that bring a fresh copy of the scene to its present state, for a display that joins late.
//!
//! It does not grow with the usual traffic: of commands that set the same things only the first and the last are kept,
//! and nodes that were added and removed again leave nothing. The first matters since it stops a clip or a track.

use super::file::Entry;
use crate::{
    animation::cameras::Camera,
    command::Command,
    scene::graph::{Graph, NodeId},
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use std::{collections::BTreeMap, time::Duration};

/// The fields whose values say what a command sets, and not to what.
const SELECTORS: [&str; 5] = ["cmd", "material", "uniform", "target", "stage"];

struct Kept {
    entry: Entry,
    /// The top of the guest that its node came with.
    subscene: Option<NodeId>,
    /// Those of the other guests that it cannot be done without: a parent's, or a camera's.
    hosts: Vec<NodeId>,
}

#[derive(Default)]
pub struct History {
    kept: BTreeMap<u64, Kept>,
    count: u64,
    /// For what has been set, the number of the last command that did so, unless that is also the first.
    last: FxHashMap<(Option<NodeId>, String), Option<u64>>,
    /// For each added node, the top that it came with.
    guests: FxHashMap<NodeId, NodeId>,
    /// All entries since they were last taken, for those who are up to date.
    pub news: Vec<Entry>,
    /// The loads that have started since then.
    pub coming: Vec<Command>,
}

impl History {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.kept.values().map(|kept| &kept.entry)
    }

    /// Notes a command that has been run. `nodes` are those that it named or added, as they were found before it.
    pub fn add(&mut self, time: Duration, command: &Command, nodes: &[NodeId], graph: &Graph) {
        self.news.push(Entry::new(time, command));
        let node = nodes.first().copied();
        match (command, node) {
            (Command::SetMany(set), _) => {
                for (one, &id) in serde_json::json!(command)["nodes"].as_array().into_iter().flatten().zip(nodes) {
                    let mut own = one.clone();
                    (own["cmd"], own["smooth"]) = ("set".into(), one["smooth"].as_bool().or(set.smooth).into());
                    own.try_into().into_iter().for_each(|own| self.keep(time, &own, Some(id), &[]));
                }
            }
            (Command::Add(_), Some(top)) => {
                self.guests.extend(graph.subtree(top).map(|(id, _)| (id, top)));
                self.keep(time, command, node, graph.lineage(top).nth(1).as_slice());
            }
            (Command::Remove { .. }, _) => {
                self.keep(time, command, node, &[]);
                self.forget(nodes, graph);
            }
            (Command::Play(_), _) => {
                self.last.retain(|(_, what), _| what != "camera");
                self.keep(time, command, None, nodes);
            }
            (Command::Attach { .. }, Some(_)) => self.keep(time, command, node, &nodes[1..]),
            (Command::SetCamera(_), _) => self.keep(time, command, None, nodes),
            _ => self.keep(time, command, node, &[]),
        }
    }

    /// States the names that the cameras of the last command, an `add`, have got. A camera whose name was taken gets a
    /// number, and the one that took it may be dropped from here.
    pub fn name_cameras(&mut self, cameras: &[Camera]) {
        let Some(Kept { entry: Entry { command: Some(command), .. }, .. }) = self.kept.get_mut(&self.count) else {
            return;
        };
        let mut named = serde_json::json!(command);
        named["cameras"] = cameras.iter().map(Camera::name).collect();
        if let Ok(named) = named.try_into() {
            *command = named;
        }
    }

    fn keep(&mut self, time: Duration, command: &Command, node: Option<NodeId>, needed: &[NodeId]) {
        self.count += 1;
        let subscene = node.and_then(|id| self.guests.get(&id).copied());
        let hosts = needed.iter().filter_map(|id| self.guests.get(id).copied()).collect();
        self.kept.insert(self.count, Kept { entry: Entry::new(time, command), subscene, hosts });
        if let Some(what) = what_it_sets(command) {
            let mut outdated = None;
            self.last.entry((node, what)).and_modify(|last| outdated = last.replace(self.count)).or_default();
            outdated.map(|number| self.kept.remove(&number));
        }
    }

    /// Drops all about `removed` nodes, if they were whole guests that nothing else has needed.
    fn forget(&mut self, removed: &[NodeId], graph: &Graph) {
        let tops: Option<FxHashSet<NodeId>> = removed.iter().map(|id| self.guests.get(id).copied()).collect();
        self.guests.retain(|&id, _| graph.has(id));
        self.last.retain(|(node, _), _| node.is_none_or(|id| graph.has(id)));
        let Some(tops) = tops.filter(|tops| !self.guests.values().any(|top| tops.contains(top))) else { return };
        let is_gone = |top: Option<NodeId>| top.is_some_and(|top| tops.contains(&top));
        if !self.kept.values().any(|kept| kept.hosts.iter().any(|host| tops.contains(host)) && !is_gone(kept.subscene))
        {
            self.kept.retain(|_, kept| !is_gone(kept.subscene));
        }
    }
}

/// Equal for two commands of one node if the second undoes all that the first did.
fn what_it_sets(command: &Command) -> Option<String> {
    use Command::{
        Animate, Highlight, Morph, Set, SetCamera as Camera, SetDoor as Door, SetFog as Fog, SetLight as Light,
        SetText as Text, SetUniform as Material,
    };
    let field = |(key, value): (&String, &Value)| match value {
        Value::Null => String::new(),
        _ if SELECTORS.contains(&key.as_str()) => format!("{key}={value},"),
        _ => format!("{key},"),
    };
    match command {
        Camera(_) => Some("camera".into()),
        Set(_)
        | Door { .. }
        | Animate(_)
        | Morph { .. }
        | Light(_)
        | Fog(_)
        | Material(_)
        | Highlight { .. }
        | Text(_) => Some(serde_json::json!(command).as_object()?.iter().map(field).collect()),
        _ => None,
    }
}
