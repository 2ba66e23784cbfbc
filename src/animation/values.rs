//! The values of nodes that tracks drive, other than transforms: visibility, lights, material uniforms and morph weights.
//!
//! From the weakest, such a value is that of the node's file, of the scene's clip, of the mixer's stages, and of a
//! command. A command *holds* the value, until a stage is started that drives it. The holds are the only state here.

use super::{
    channel::Channel,
    mixer::{Mixer, ValueMix},
    tracked::{Value, tracked_values},
};
use crate::scene::graph::{Graph, Node, NodeId, Serial, SparseNodeMap};
use glam::DVec3;
use std::collections::BTreeSet;
use vizir_formats::scene::{Kind, LightValue, NodeValue};

#[derive(Clone)]
struct Slot {
    /// Its track in the scene's clip.
    channel: Option<Channel>,
    /// The value that the node's file states. A uniform has none, since its material's shows through.
    stated: Option<DVec3>,
    /// What was last written to the node, unless that has its file's value or a command's.
    written: Option<DVec3>,
    is_held: bool,
}

#[derive(Clone, Default)]
pub struct AnimatedValues {
    slots: SparseNodeMap<Box<[Slot]>>,
    /// The time and the mixer's revision that the graph has the values of.
    applied: Option<(f64, u64)>,
}

impl AnimatedValues {
    /// Takes up a freshly loaded node, unless it is known or none of its values names a track.
    pub fn bind(&mut self, id: NodeId, node: &Node, mut channel: impl FnMut(&str) -> Option<Channel>) {
        if self.slots.contains_key(id) || tracked_values(node).all(|(_, track)| track.is_none()) {
            return;
        }
        let slot = |(value, track): (Value, Option<&str>)| Slot {
            channel: track.and_then(&mut channel),
            stated: read(node, value),
            written: None,
            is_held: false,
        };
        self.slots.insert(id, tracked_values(node).map(slot).collect());
    }

    pub fn graft(&mut self, other: Self, copy_of: impl Fn(NodeId) -> Option<NodeId>) {
        self.slots.extend(other.slots.into_iter().filter_map(|(id, slots)| Some((copy_of(id)?, slots))));
        self.applied = None;
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn remove_node(&mut self, id: NodeId) {
        self.slots.remove(id);
    }

    /// Gives the nodes their values at a time. Only those that change are touched.
    pub fn apply(&mut self, graph: &mut Graph, time: f64, mixer: &Mixer) {
        let now = Some((time, mixer.revision()));
        if self.slots.is_empty() || std::mem::replace(&mut self.applied, now) == now {
            return;
        }
        let mix = ValueMix::new(mixer);
        for (id, slots) in &mut self.slots {
            for (index, slot) in slots.iter_mut().enumerate().filter(|(_, slot)| !slot.is_held) {
                let on_clock = slot.channel.as_ref().map(|channel| channel.value(time));
                slot.show(graph, id, index, mix.value(id, index, on_clock.or(slot.stated)).or(on_clock));
            }
        }
    }

    /// Stops driving those of a node's values that a command is about to set. They start from what the file states.
    pub fn hold(&mut self, graph: &mut Graph, id: NodeId, is_set: impl Fn(Value) -> bool) {
        for (index, slot) in self.slots.get_mut(id).into_iter().flatten().enumerate() {
            if tracked_values(&graph[id]).nth(index).is_some_and(|(value, _)| is_set(value)) {
                slot.show(graph, id, index, None);
                slot.is_held = true;
            }
        }
    }

    /// Ends a hold, because a stage has been started that drives the value.
    pub fn give_back(&mut self, graph: &mut Graph, id: NodeId, index: usize) {
        let Some(slot) = self.slots.get_mut(id).and_then(|slots| slots.get_mut(index)) else { return };
        if std::mem::take(&mut slot.is_held) {
            write(graph, id, index, slot.stated);
            self.applied = None;
        }
    }

    /// Returns the held values, by node and slot.
    pub fn snapshot(&self, graph: &Graph) -> BTreeSet<(Serial, usize)> {
        let held = |(id, slots): (NodeId, &[Slot])| {
            let indices = slots.iter().enumerate().filter(|(_, slot)| slot.is_held);
            Vec::from_iter(indices.map(|(index, _)| (graph[id].serial, index)))
        };
        self.slots.iter().flat_map(|(id, slots)| held((id, slots))).collect()
    }

    /// Takes what tracks have written from the nodes, and sets the holds. The nodes' own values are restored after this.
    pub fn restore(&mut self, held: &BTreeSet<(Serial, usize)>, graph: &mut Graph) {
        for (id, slots) in &mut self.slots {
            for (index, slot) in slots.iter_mut().enumerate() {
                slot.show(graph, id, index, None);
                slot.is_held = held.contains(&(graph[id].serial, index));
            }
        }
        self.applied = None;
    }
}

impl Slot {
    /// Gives the node a value, or with `None` its file's.
    fn show(&mut self, graph: &mut Graph, id: NodeId, index: usize, value: Option<DVec3>) {
        if std::mem::replace(&mut self.written, value) != value {
            write(graph, id, index, value.or(self.stated));
        }
    }
}

fn read(node: &Node, value: Value) -> Option<DVec3> {
    match (value, &node.kind) {
        (Value::Animated(NodeValue::Visibility), _) => Some(DVec3::X * f64::from(node.visible)),
        (Value::Animated(NodeValue::Light(value)), Kind::Light(light)) => Some(value.of(light).into()),
        (Value::MorphWeight(index), Kind::Model(model)) => Some(DVec3::X * model.morphs[index].weight),
        _ => None,
    }
}

fn write(graph: &mut Graph, id: NodeId, slot: usize, numbers: Option<DVec3>) {
    let Some((value, Some(_))) = tracked_values(&graph[id]).nth(slot) else { return };
    match (value, numbers) {
        (Value::Animated(NodeValue::Uniform { name, components }), _) => {
            let (name, components) = (name.clone(), components.clone());
            let numbers = numbers.map(|numbers| numbers.as_vec3().to_array());
            graph.animate_uniform(id, name, |uniform| {
                for (axis, component) in components.into_iter().enumerate() {
                    uniform[usize::from(component)] = numbers.map(|numbers| numbers[axis]);
                }
            });
        }
        (Value::Animated(NodeValue::Visibility), Some(DVec3 { x: visibility, .. })) => {
            graph.set_opacity(id, if visibility > 0.0 { visibility.min(1.0) } else { 1.0 });
            graph.edit(id).visible = visibility > 0.0;
        }
        (Value::Animated(&NodeValue::Light(value)), Some(numbers)) => write_light(graph.edit(id), value, numbers),
        (Value::MorphWeight(index), Some(numbers)) => {
            if let Kind::Model(model) = &mut graph.edit(id).kind {
                model.morphs[index].weight = numbers.x;
            }
        }
        (_, None) => {}
    }
}

fn write_light(node: &mut Node, value: LightValue, numbers: DVec3) {
    if let Kind::Light(light) = &mut node.kind {
        value.set(light, numbers.into());
    }
}
