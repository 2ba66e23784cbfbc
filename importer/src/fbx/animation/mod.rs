//! Takes: tells the sampler what each one animates, and has ufbx evaluate it.
//!
//! The sampler calls a channel from several threads. Of ufbx's types only the scene's root may be shared, so a channel
//! keeps the indices of its objects.

mod curves;

pub use curves::CurveLibrary;

use super::{
    cameras::{self, OPTICS_PROPERTIES},
    context::Context,
    lights::{self, LIGHT_PROPERTIES},
    material::{self, KEYED_BITMAP_VALUES},
    mesh::{ChannelShape, WEIGHT_PROPERTY},
    properties::{Moment, Properties, short_name},
    transforms::{self, ROLL_PROPERTIES, TRANSFORM_PROPERTIES, ancestry},
    tree::{self, Occurrence},
};
use crate::{
    limits,
    sampling::{Channels, Curves, Take},
};
use curves::{DrivenProperty, TakeCurves, owner_name};
use std::collections::BTreeMap;
use ufbx::{Element, ElementType, Node, PropFlags, SceneRoot};
use vizir_formats::{Result, SourceLocation, WarningKind, Warnings};

/// Properties that exporters key along with those that are read, and that add nothing to them.
const REDUNDANT_PROPERTIES: &[&str] = &[
    "Position",
    "InterestPosition",
    "UpVector",
    "FocusDistance",
    "FilmAspectRatio",
    "AmbientColor",
    "Ambient",
    "Diffuse",
    "Emissive",
    "Specular",
    "Shininess",
];

/// What the file's objects have become in the source scene.
pub struct Targets<'a> {
    /// For each of ufbx's nodes.
    pub nodes: &'a [Occurrence],
    /// For each of the file's materials.
    pub materials: &'a [Option<usize>],
    /// For each source mesh that has morph targets, its index and the index of the file's mesh.
    pub morphed_meshes: Vec<(usize, usize)>,
    /// For each source camera, the index of the file's.
    pub cameras: Vec<usize>,
    /// For each of the file's lights, the source lights that show it.
    pub lights: Vec<Vec<usize>>,
}

pub fn takes<'a>(
    scene: &'a SceneRoot,
    library: &'a CurveLibrary,
    targets: &Targets,
    active_take: Option<&str>,
    context: &'a Context,
    warnings: &mut Warnings,
) -> Result<Vec<Take<'a>>> {
    if scene.anim_stacks.len() > limits::CLIPS {
        return Err(context.file.limit_error(format!("the file is past the limit of {} clips", limits::CLIPS)));
    }
    let mut takes = Vec::new();
    let mut channel_count = 0;
    for (index, stack) in scene.anim_stacks.iter().enumerate() {
        let curves = TakeCurves::new(stack, library, warnings);
        if curves.is_empty() {
            continue;
        }
        let clock = Clock { scene, take: index };
        let mut reader = TakeReader { clock, curves, channels: Channels::default(), context };
        reader.add_nodes(targets);
        reader.add_attributes(targets);
        reader.add_materials(targets);
        let TakeReader { curves, channels, .. } = reader;
        curves.unused().for_each(|driven| report_unused(&driven, targets, warnings));
        // Takes can share their layers, so the file's size does not bound their channels.
        channel_count += channels.len() as u64;
        if channel_count > limits::FBX_CHANNELS {
            return Err(context
                .file
                .limit_error(format!("the takes are past the limit of {} channels", limits::FBX_CHANNELS)));
        }
        let name = &*stack.element.name;
        takes.push(Take {
            place: context.place("take", name),
            name: name.into(),
            range: (stack.time_begin < stack.time_end).then_some([stack.time_begin, stack.time_end]),
            is_active: active_take == Some(name),
            channels,
        });
    }
    Ok(takes)
}

/// A constraint is not evaluated, which matters unless the exporter has baked it into keys.
pub fn report_constraints(scene: &ufbx::Scene, context: &Context, warnings: &mut Warnings) {
    for node in scene.constraints.iter().filter(|it| it.active).filter_map(|constraint| constraint.node.as_deref()) {
        if !TRANSFORM_PROPERTIES.iter().any(|name| Properties::of(&node.element).is_keyed(name)) {
            let cause = "its constraint is left out; export with the animation baked";
            warnings.add(WarningKind::Channel, &context.place("node", &node.element.name), cause);
        }
    }
}

/// One take's time.
#[derive(Clone, Copy)]
struct Clock<'a> {
    scene: &'a SceneRoot,
    take: usize,
}

impl<'a> Clock<'a> {
    fn at(self, seconds: f64) -> Moment<'a> {
        Moment { take: &self.scene.anim_stacks[self.take].anim, seconds }
    }
}

struct TakeReader<'a> {
    clock: Clock<'a>,
    curves: TakeCurves<'a>,
    channels: Channels<'a>,
    context: &'a Context,
}

/// Returns the place of a channel, unless it has no curves.
fn place_of(curves: &Curves) -> Option<SourceLocation> {
    curves.first().map(|keys| keys.place.clone())
}

impl<'a> TakeReader<'a> {
    fn curves(&mut self, element: &Element, names: &[&str]) -> Curves<'a> {
        let mut found = Vec::new();
        self.curves.collect(element, |name| names.contains(&name), &mut found);
        found
    }

    fn add_nodes(&mut self, targets: &Targets) {
        let (clock @ Clock { scene, .. }, context) = (self.clock, self.context);
        for (index, Occurrence { node, switched }) in targets.nodes.iter().enumerate() {
            let stated = &scene.nodes[index];
            let Some(node) = node.filter(|_| !stated.is_root) else { continue };
            let curves = self.transform_curves(stated);
            if let Some(place) = place_of(&curves) {
                let at = move |time| transforms::parent_from_node(&scene.nodes[index], Some(clock.at(time)), context);
                self.channels.add_transform(place, vec![node], curves, at);
            }
            let curves = self.curves(&stated.element, &["Visibility"]);
            if let Some(place) = place_of(&curves).filter(|_| !switched.is_empty()) {
                let at = move |time| {
                    tree::visibility(Properties { element: &scene.nodes[index].element, moment: Some(clock.at(time)) })
                };
                self.channels.add_visibility(place, switched.clone(), curves, at);
            }
        }
    }

    /// Returns all the curves that a node's transform depends on.
    fn transform_curves(&mut self, node: &Node) -> Curves<'a> {
        let mut curves = self.curves(&node.element, TRANSFORM_PROPERTIES);
        // ufbx makes up for a parent's scale that is not inherited with helper nodes, whose scale enters their siblings'
        // transforms and those of the helpers below.
        if node.is_scale_helper || node.parent.as_ref().is_some_and(|parent| parent.scale_helper.is_some()) {
            for helper in ancestry(node).skip(1).filter_map(|above| above.scale_helper.as_deref()) {
                curves.extend(self.curves(&helper.element, &["Lcl Scaling"]));
            }
        }
        if let Some(target) = transforms::target(node) {
            let above = ancestry(node).skip(1);
            let outer_targets = above.clone().filter_map(transforms::target);
            let aims = [target].into_iter().chain(transforms::up_target(node)).chain(outer_targets);
            let mut others = Vec::from_iter(above.chain(aims.flat_map(ancestry)).map(|other| &other.element));
            others.sort_by_key(|other| other.element_id);
            others.dedup_by_key(|other| other.element_id);
            for other in others {
                curves.extend(self.curves(other, TRANSFORM_PROPERTIES));
            }
            if let Some(camera) = &node.camera {
                curves.extend(self.curves(&camera.element, ROLL_PROPERTIES));
            }
        }
        curves
    }

    /// Adds the channels of cameras, lights and morph targets.
    fn add_attributes(&mut self, targets: &Targets) {
        let (clock @ Clock { scene, .. }, context) = (self.clock, self.context);
        for (camera, &index) in targets.cameras.iter().enumerate() {
            let curves = self.curves(&scene.cameras[index].element, OPTICS_PROPERTIES);
            if let Some(place) = place_of(&curves) {
                let at = move |time| cameras::optics(&scene.cameras[index], Some(clock.at(time)), context);
                self.channels.add_optics(place, camera, curves, at);
            }
        }
        for (index, shown) in targets.lights.iter().enumerate().filter(|(_, shown)| !shown.is_empty()) {
            let curves = self.curves(&scene.lights[index].element, LIGHT_PROPERTIES);
            if let Some(place) = place_of(&curves) {
                let at = move |time| lights::light(&scene.lights[index], Some(clock.at(time)), context);
                self.channels.add_light(place, shown.clone(), curves, at);
            }
        }
        for &(mesh, index) in &targets.morphed_meshes {
            for (target, ChannelShape { channel, index }) in ChannelShape::all(&scene.meshes[index]).enumerate() {
                let curves = self.curves(&channel.element, &[WEIGHT_PROPERTY]);
                let channel = channel.element.typed_id as usize;
                if let Some(place) = place_of(&curves) {
                    let at = move |time| {
                        ChannelShape { channel: &scene.blend_channels[channel], index }.weight(Some(clock.at(time)))
                    };
                    self.channels.add_morph_weight(place, mesh, target, None, curves, at);
                }
            }
        }
    }

    fn add_materials(&mut self, targets: &Targets) {
        let (clock @ Clock { scene, .. }, context) = (self.clock, self.context);
        for (index, source) in targets.materials.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?))) {
            let stated = &scene.materials[index];
            let own = material::keyed_values(stated).iter().map(|&(value, names)| (value, &stated.element, names));
            let of_bitmap = material::color_bitmap(stated)
                .into_iter()
                .flat_map(|it| KEYED_BITMAP_VALUES.iter().map(move |&(value, names)| (value, &it.element, names)));
            let mut by_value = BTreeMap::<_, Curves>::new();
            for (value, element, names) in own.chain(of_bitmap) {
                self.curves.collect(
                    element,
                    |name| names.contains(&short_name(name)),
                    by_value.entry(value).or_default(),
                );
            }
            for (value, curves) in by_value {
                if let Some(place) = place_of(&curves) {
                    let at =
                        move |time| material::value_at(&scene.materials[index], value, clock.at(time), context).into();
                    self.channels.add_material_value(place, source, value, curves, at);
                }
            }
        }
    }
}

/// Warns of keys that would change the picture, and are left out.
fn report_unused(driven: &DrivenProperty, targets: &Targets, warnings: &mut Warnings) {
    let DrivenProperty { element, name, curves, varies, .. } = driven;
    let index = element.typed_id as usize;
    let is_shown = match element.type_ {
        ElementType::Node => targets.nodes[index].node.is_some(),
        ElementType::Camera => targets.cameras.contains(&index),
        // 3ds Max repeats a light's settings in a group of its own.
        ElementType::Light => !targets.lights[index].is_empty() && !name.contains('|'),
        // The Phong values beside a physical material's own only repeat those.
        ElementType::Material => {
            targets.materials[index].is_some()
                && element.scene.materials[index].features.pbr.enabled == name.contains('|')
        }
        ElementType::Texture => true,
        _ => false,
    };
    let is_users = ufbx::find_prop(&element.props, name).is_some_and(|it| it.flags.has_any(PropFlags::USER_DEFINED));
    if is_shown && !is_users && !REDUNDANT_PROPERTIES.contains(name) && *varies {
        let cause = format!("Vizir does not animate this property, so \"{}\" keeps one value", owner_name(element));
        warnings.add(WarningKind::Channel, &curves[0].place, cause);
    }
}
