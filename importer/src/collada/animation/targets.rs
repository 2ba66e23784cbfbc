//! The parts of the scene that channels drive, and each part's value as a function of time.

use super::{
    channels::{Animator, Channel, ChannelLibrary, ChannelSet},
    stack::TransformStack,
};
use crate::{
    collada::{
        animatable::{Animate, still},
        asset::Assets,
        cameras::CameraInstance,
        exporter::Exporter,
        lights::InstancedLight,
        material::LibraryMaterial,
        mesh::MorphWeights,
        transform,
        xml::Element,
    },
    sampling::Channels,
    source::{AxisConversion, MaterialValue},
};
use rustc_hash::{FxHashMap, FxHashSet};
use vizir_formats::{Result, Warnings, scene::LightValue};

/// The elements that a scene's parts were read from. Each list is parallel to the scene's, but for the lights.
pub struct SceneParts<'a, 's> {
    pub root: Element<'a>,
    pub assets: &'s Assets<'a>,
    /// The `<node>` of each node.
    pub nodes: &'a [Element<'a>],
    pub node_axes: &'s [AxisConversion],
    pub cameras: &'a [CameraInstance<'a>],
    /// For each mesh.
    pub morph_weights: &'a [Option<MorphWeights<'a>>],
    pub materials: &'a [LibraryMaterial<'a>],
    pub lights: &'a [InstancedLight<'a>],
}

/// What an element's numbers belong to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// By the first occurrence of the `<node>`.
    Transform(usize),
    Morph {
        mesh: usize,
    },
    Visibility(usize),
    Camera(usize),
    Material(usize),
    Light(usize),
}

pub struct Targets<'a, 's> {
    parts: SceneParts<'a, 's>,
    /// Of each element that a channel animates.
    owners: FxHashMap<Element<'a>, Vec<Owner>>,
    /// Of each `<node>` that is animated.
    occurrences: FxHashMap<Element<'a>, Vec<usize>>,
}

impl<'a, 's> Targets<'a, 's> {
    pub fn new(parts: SceneParts<'a, 's>, library: &'a ChannelLibrary<'a>, warnings: &mut Warnings) -> Self {
        let mut owners: FxHashMap<_, _> = library.channels.iter().map(|channel| (channel.target, Vec::new())).collect();
        let holders: FxHashSet<Element> = owners.keys().filter_map(|&target| enclosing(target, "node")).collect();
        let mut own = |element: Element<'a>, owner| owners.get_mut(&element).map(|owners| owners.push(owner));
        let mut occurrences = FxHashMap::<_, Vec<usize>>::default();
        for (node, &element) in parts.nodes.iter().enumerate().filter(|(_, element)| holders.contains(element)) {
            let nodes = occurrences.entry(element).or_default();
            if nodes.is_empty() {
                transform::elements(element).for_each(|part| _ = own(part, Owner::Transform(node)));
                visibility_element(element).and_then(|flag| own(flag, Owner::Visibility(node)));
            }
            nodes.push(node);
        }
        for (mesh, weights) in parts.morph_weights.iter().enumerate() {
            weights.iter().flat_map(MorphWeights::elements).for_each(|source| _ = own(source, Owner::Morph { mesh }));
        }
        for (index, camera) in parts.cameras.iter().enumerate() {
            camera.optics_elements().for_each(|element| _ = own(element, Owner::Camera(index)));
        }
        for (index, LibraryMaterial { material, .. }) in parts.materials.iter().enumerate() {
            material.elements().into_iter().for_each(|element| _ = own(element, Owner::Material(index)));
        }
        for (index, InstancedLight { light, .. }) in parts.lights.iter().enumerate() {
            light.elements().into_iter().for_each(|element| _ = own(element, Owner::Light(index)));
        }
        let targets = Self { parts, owners, occurrences };
        for channel in library.channels.iter().filter(|channel| targets.is_lost(channel)) {
            channel.report_left_out(warnings, "that value is not used, or cannot be animated");
        }
        targets
    }

    /// Whether a channel's keys differ, and yet no track would show that.
    fn is_lost(&self, channel: &'a Channel<'a>) -> bool {
        let owners = &self.owners[&channel.target];
        let values = |owner: Owner, animate: Animate<'_, 'a>| match owner {
            Owner::Material(index) => {
                let material = self.parts.materials[index].material.at(animate);
                MaterialValue::ALL.map(|value| value.of(&material)).to_vec()
            }
            Owner::Light(index) => {
                let light = self.parts.lights[index].light.at(animate);
                LightValue::ALL.map(|value| value.of(&light)).to_vec()
            }
            _ => Vec::new(),
        };
        let has_effect = |&owner: &Owner| {
            if !matches!(owner, Owner::Material(_) | Owner::Light(_)) {
                return true;
            }
            let animator = Animator::new([channel.target], &ChannelSet::new([channel].into_iter(), None));
            let at = |time| values(owner, &|element, numbers| animator.apply(element, time, numbers));
            let stated = values(owner, &still);
            channel.keys().times.iter().any(|&time| at(time) != stated)
        };
        !channel.is_flat() && !owners.iter().any(has_effect) && (!owners.is_empty() || self.is_shown(channel.target))
    }

    /// Whether an element may be part of what the scene shows. The keys of whatever else the file holds are no loss.
    fn is_shown(&self, element: Element<'a>) -> bool {
        if let Some(light) = enclosing(element, "light") {
            return self.parts.lights.iter().any(|shown| shown.light.element == light);
        }
        !matches!(element.parent().name(), "node" | "morph" | "perspective" | "orthographic")
    }

    /// Returns a channel for each part that the set's own channels animate.
    pub fn channels(&self, set: &ChannelSet<'a, '_>) -> Result<Channels<'a>> {
        let mut owners: Vec<Owner> = set.targets().flat_map(|target| &self.owners[&target]).copied().collect();
        owners.sort_unstable();
        owners.dedup();
        let mut channels = Channels::default();
        for owner in owners {
            match owner {
                Owner::Transform(node) => self.add_transform(self.parts.nodes[node], set, &mut channels)?,
                Owner::Morph { mesh } => self.add_morph(mesh, set, &mut channels),
                Owner::Visibility(node) => self.add_visibility(self.parts.nodes[node], set, &mut channels),
                Owner::Camera(index) => {
                    let camera = &self.parts.cameras[index];
                    let animator = Animator::new(camera.optics_elements(), set);
                    let curves = animator.curves();
                    let at = move |time| camera.optics(&|element, values| animator.apply(element, time, values));
                    channels.add_optics(curves[0].place.clone(), index, curves, at);
                }
                Owner::Material(index) => {
                    let material = &self.parts.materials[index].material;
                    let animator = Animator::new(material.elements(), set);
                    let curves = animator.curves();
                    let at = move |time| material.at(&|element, values| animator.apply(element, time, values));
                    channels.add_material(material.place.clone(), index, curves, at);
                }
                Owner::Light(index) => {
                    let InstancedLight { light, instances } = &self.parts.lights[index];
                    let animator = Animator::new(light.elements(), set);
                    let curves = animator.curves();
                    let at = move |time| light.at(&|element, values| animator.apply(element, time, values));
                    channels.add_light(light.element.place(), instances.clone(), curves, at);
                }
            }
        }
        Ok(channels)
    }

    fn add_transform(&self, node: Element<'a>, set: &ChannelSet<'a, '_>, channels: &mut Channels<'a>) -> Result<()> {
        // The instances of a library node may inherit different units or axes.
        let mut by_axes = FxHashMap::<_, Vec<usize>>::default();
        for &occurrence in &self.occurrences[&node] {
            by_axes.entry(self.parts.node_axes[occurrence]).or_default().push(occurrence);
        }
        let mut groups = Vec::from_iter(by_axes);
        groups.sort_by_key(|(_, nodes)| nodes[0]);
        for (axes, nodes) in groups {
            let stack = TransformStack::new(node, set)?;
            channels.add_transform(node.place(), nodes, stack.curves(), move |time| axes.transform(&stack.at(time)));
        }
        Ok(())
    }

    fn add_visibility(&self, node: Element<'a>, set: &ChannelSet<'a, '_>, channels: &mut Channels<'a>) {
        let Some(keys) = visibility_element(node).and_then(|flag| set.on(flag)) else { return };
        // 3ds Max fades an object by its visibility, and Maya switches it.
        let is_switch = self.parts.assets.of(node).exporter == Exporter::Maya;
        channels.add_visibility(node.place(), self.occurrences[&node].clone(), keys.curves(), move |time| {
            let mut visibility = [1.0];
            keys.apply(time, &mut visibility);
            if is_switch { visibility[0].round() } else { visibility[0] }
        });
    }

    fn add_morph(&self, mesh: usize, set: &ChannelSet<'a, '_>, channels: &mut Channels<'a>) {
        let Some(weights) = &self.parts.morph_weights[mesh] else { return };
        for morph in weights.morphs() {
            let all = set.on(morph.source).unwrap_or_default();
            let above = Animator::new(weights.elements_above(morph), set);
            for number in 0..morph.target_count() {
                let (keys, above) = (all.of_number(number), above.clone());
                let curves = [keys.curves(), above.curves()].concat();
                let at = move |time| {
                    weights.at(morph, number, &|element, values| match element == morph.source {
                        true => keys.apply(time, values),
                        false => above.apply(element, time, values),
                    })
                };
                if !curves.is_empty() {
                    channels.add_morph_weight(
                        morph.source.place(),
                        mesh,
                        morph.first_target + number,
                        None,
                        curves,
                        at,
                    );
                }
            }
        }
    }
}

/// Returns the nearest element of a name above `element`.
fn enclosing<'a>(element: Element<'a>, name: &str) -> Option<Element<'a>> {
    let above = |inner: &Element<'a>| Some(inner.parent()).filter(|parent| parent != inner);
    std::iter::successors(above(&element), above).find(|outer| outer.name() == name)
}

fn visibility_element(node: Element<'_>) -> Option<Element<'_>> {
    node.extra("visibility").map(super::address::holder_of_numbers)
}
