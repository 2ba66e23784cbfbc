//! Ties an animation's curves to the nodes, materials, cameras and lights of the source scene.

use super::{
    curve::Curve,
    target::{Owner, Property},
};
use crate::{
    gltf::{
        binary::BinaryData,
        cameras::CameraValues,
        json::{AlphaMode, Index, Root, TextureTransform},
        lights::LightValues,
        material::{emissive_strength, uv_transform},
        tree::{self, PlacedNode},
    },
    sampling::{Channels, Curves, Evaluate},
    source::{MaterialValue, SourceScene},
};
use rustc_hash::FxHashMap;
use std::{borrow::Cow, collections::BTreeMap};
use vizir_formats::{Result, SourceLocation, WarningKind, Warnings, transform::Transform};

/// About what a channel takes. Sampling also walks its keys, which count a byte each: one curve may drive every node, or
/// every morph weight of a million GPU instances.
const CHANNEL_BYTES: usize = 256;

/// What the file's items have become in the source scene. Those that it does not use are missing.
pub struct SceneIndices {
    pub nodes: Vec<Option<PlacedNode>>,
    pub cameras: FxHashMap<Index, Vec<usize>>,
    pub lights: FxHashMap<Index, Vec<usize>>,
    pub materials: FxHashMap<Option<Index>, usize>,
}

/// The curves of one animation that drive one item. There is at least one.
#[derive(Clone)]
pub struct Drivers<'a>(pub BTreeMap<Property, &'a Curve>);

impl<'a> Drivers<'a> {
    fn get(&self, property: Property) -> Option<&'a Curve> {
        self.0.get(&property).copied()
    }

    /// Returns what a channel with all of these curves is charged.
    fn cost(&self) -> usize {
        CHANNEL_BYTES + self.0.values().map(|curve| curve.keys.times.len()).sum::<usize>()
    }

    fn number(&self, property: Property, time: f64) -> Option<f64> {
        self.get(property).map(|curve| curve.component(time, 0))
    }
}

/// The place and the keys of a channel.
struct Timing<'a> {
    place: SourceLocation,
    curves: Curves<'a>,
}

impl<'a> Timing<'a> {
    /// Returns `None` if there is no curve.
    fn of(curves: impl IntoIterator<Item = Option<&'a Curve>>) -> Option<Self> {
        let curves: Curves = curves.into_iter().flatten().map(|curve| Cow::Borrowed(&curve.keys)).collect();
        Some(Self { place: curves.first()?.place.clone(), curves })
    }
}

/// Makes the channels of one take.
pub struct Binder<'a, 's> {
    pub root: &'s Root,
    pub scene: &'s SourceScene,
    pub indices: &'s SceneIndices,
    pub data: &'s BinaryData<'s>,
    /// Of the animation.
    pub place: SourceLocation,
    pub channels: Channels<'a>,
    pub warnings: &'s mut Warnings,
}

impl<'a> Binder<'a, '_> {
    pub fn bind(&mut self, owner: Owner, drivers: &Drivers<'a>) -> Result<()> {
        self.data.charge(1, drivers.cost(), &self.place)?;
        match owner {
            Owner::Node(index) => self.node(index, drivers),
            Owner::Camera(index) => self.camera(index, drivers),
            Owner::Light(index) => self.light(index, drivers),
            Owner::Material(index) => {
                self.material(index, drivers);
                Ok(())
            }
        }
    }

    fn node(&mut self, index: Index, drivers: &Drivers<'a>) -> Result<()> {
        let Some(placed) = &self.indices.nodes[index.get()] else { return Ok(()) };
        let parts = [Property::Translation, Property::Rotation, Property::Scale].map(|it| drivers.get(it));
        if let Some(Timing { place, curves }) = Timing::of(parts) {
            let rest = tree::parts(&self.root.nodes[index]);
            let [translation, rotation, scale] = parts;
            self.channels.add_transform(place, vec![placed.node], curves, move |time| {
                let transform = Transform {
                    translation: translation.map_or(rest.translation, |curve| curve.at(time).into()),
                    rotation: rotation.map_or(rest.rotation, |curve| curve.rotation(time)),
                    scale: scale.map_or(rest.scale, |curve| curve.at(time).into()),
                    shear: rest.shear,
                };
                transform.to_affine()
            });
        }
        if let Some(curve) = drivers.get(Property::Visible) {
            let at = move |time| if curve.component(time, 0) == 0.0 { 0.0 } else { 1.0 };
            self.channels.add_visibility(
                curve.keys.place.clone(),
                vec![placed.node],
                vec![Cow::Borrowed(&curve.keys)],
                at,
            );
        }
        self.morph_weights(placed, drivers)
    }

    fn morph_weights(&mut self, placed: &PlacedNode, drivers: &Drivers<'a>) -> Result<()> {
        let instances = &self.scene.mesh_instances;
        let instance = instances.binary_search_by_key(&placed.mesh_holders.start, |instance| instance.node);
        let mesh = instance.ok().filter(|_| !placed.mesh_holders.is_empty()).map(|found| instances[found].mesh);
        let target_count = mesh.and_then(|mesh| self.scene.meshes[mesh].morph_targets.as_ref()).map_or(0, Vec::len);
        for (&property, &curve) in &drivers.0 {
            let place = &curve.keys.place;
            let targets = match property {
                Property::Weights if curve.width == target_count => 0..target_count,
                Property::Weight(target) if target < target_count && drivers.get(Property::Weights).is_none() => {
                    target..target + 1
                }
                Property::Weights | Property::Weight(_) => {
                    let cause = format!(
                        "the weights are left out, since they do not fit the node's {target_count} morph targets"
                    );
                    self.warnings.add(WarningKind::Channel, place, cause);
                    continue;
                }
                _ => continue,
            };
            let Some(mesh) = mesh else { continue };
            self.data.charge(
                placed.mesh_holders.len() * targets.len(),
                CHANNEL_BYTES + curve.keys.times.len(),
                place,
            )?;
            for node in placed.mesh_holders.clone() {
                for (component, target) in targets.clone().enumerate() {
                    let (curves, at) = (vec![Cow::Borrowed(&curve.keys)], move |time| curve.component(time, component));
                    self.channels.add_morph_weight(place.clone(), mesh, target, Some(node), curves, at);
                }
            }
        }
        Ok(())
    }

    fn material(&mut self, index: Index, drivers: &Drivers<'a>) {
        let Some(&material) = self.indices.materials.get(&Some(index)) else { return };
        let json = &self.root.materials[index];
        let mut add = |value, curves: &[Option<&'a Curve>], at: Box<dyn Evaluate<[f64; 3]> + 'a>| {
            if let Some(Timing { place, curves }) = Timing::of(curves.iter().copied()) {
                self.channels.add_material_value(place, material, value, curves, at);
            }
        };
        // A cubic spline may overshoot the range of a factor.
        let share =
            |curve: &'a Curve, component| Box::new(move |time| [curve.component(time, component).clamp(0.0, 1.0); 3]);
        if let Some(curve) = drivers.get(Property::BaseColor) {
            add(MaterialValue::Color, &[Some(curve)], Box::new(move |time| curve.at(time).map(|it| it.max(0.0))));
            if json.alpha_mode != AlphaMode::Opaque {
                add(MaterialValue::Opacity, &[Some(curve)], share(curve, 3));
            }
        }
        for (property, value) in
            [(Property::Metallic, MaterialValue::Metallic), (Property::Roughness, MaterialValue::Roughness)]
        {
            if let Some(curve) = drivers.get(property) {
                add(value, &[Some(curve)], share(curve, 0));
            }
        }
        let [color, strength] = [Property::Emissive, Property::EmissiveStrength].map(|it| drivers.get(it));
        let (rest_color, rest_strength) = (json.emissive_factor, emissive_strength(json));
        let emission = move |time| {
            let strength = strength.map_or(rest_strength, |curve| curve.component(time, 0));
            color.map_or(rest_color, |curve| curve.at(time)).map(|channel| (channel * strength).max(0.0))
        };
        add(MaterialValue::Emission, &[color, strength], Box::new(emission));

        // The offset is part of a uniform that holds no rotation, and that all maps with the same transform share.
        let base_map = json.pbr_metallic_roughness.base_color_texture.as_ref();
        let rest = base_map.map(|info| info.extensions.transform).filter(|transform| transform.rotation == 0.0);
        let followed = drivers.get(Property::BaseColorOffset).zip(rest);
        if let Some((curve, rest)) = followed {
            let transform = move |time| uv_transform(&TextureTransform { offset: curve.at(time), ..rest });
            let at = move |time| transform(time).translation.extend(0.0).into();
            add(MaterialValue::UvOffset, &[Some(curve)], Box::new(at));
        }
        let is_offset = |property: &Property| matches!(property, Property::BaseColorOffset | Property::OtherOffset(_));
        for (_, curve) in drivers.0.iter().filter(|(property, _)| is_offset(property)) {
            if followed.is_none_or(|(base, _)| !base.has_values_of(curve)) {
                let cause = "the channel is left out: a UV offset moves only with that of an unrotated base colour map";
                self.warnings.add(WarningKind::Channel, &curve.keys.place, cause);
            }
        }
    }

    fn camera(&mut self, index: Index, drivers: &Drivers<'a>) -> Result<()> {
        let rest = CameraValues::new(&self.root.cameras[index]);
        for &camera in self.indices.cameras.get(&index).into_iter().flatten() {
            let Some(Timing { place, curves }) = Timing::of(drivers.0.values().copied().map(Some)) else { continue };
            self.data.charge(1, drivers.cost(), &place)?;
            let drivers = drivers.clone();
            self.channels.add_optics(place, camera, curves, move |time| {
                let mut values = rest;
                let projection = &mut values.projection;
                for (property, value) in [
                    (Property::YFov, &mut projection.yfov),
                    (Property::AspectRatio, &mut projection.aspect_ratio),
                    (Property::XMag, &mut projection.xmag),
                    (Property::YMag, &mut projection.ymag),
                    (Property::ZNear, &mut projection.znear),
                    (Property::ZFar, &mut projection.zfar),
                ] {
                    *value = drivers.number(property, time).or(*value);
                }
                values.optics()
            });
        }
        Ok(())
    }

    fn light(&mut self, index: Index, drivers: &Drivers<'a>) -> Result<()> {
        let found = self.indices.lights.get(&index).zip(LightValues::new(&self.root.lights()[index]));
        let timing = Timing::of(drivers.0.values().copied().map(Some));
        let Some(((lights, rest), Timing { place, curves })) = found.zip(timing) else { return Ok(()) };
        self.data.charge(lights.len(), CHANNEL_BYTES, &place)?;
        let drivers = drivers.clone();
        self.channels.add_light(place, lights.clone(), curves, move |time| {
            let mut values = rest;
            values.color = drivers.get(Property::Color).map_or(rest.color, |curve| curve.at(time));
            values.range = drivers.number(Property::Range, time).or(rest.range);
            for (property, value) in [
                (Property::Intensity, &mut values.intensity),
                (Property::InnerCone, &mut values.spot.inner_cone_angle),
                (Property::OuterCone, &mut values.spot.outer_cone_angle),
            ] {
                *value = drivers.number(property, time).unwrap_or(*value);
            }
            values.light()
        });
        Ok(())
    }
}
