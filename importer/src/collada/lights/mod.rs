//! `<instance_light>`: the lights that nodes hold, each read once however often it is instanced.

mod blender;
mod light;
mod max;

use light::ColladaLight;

use super::{animatable::still, asset::Assets, tree::Tree};
use crate::{
    limits::{self, NodeBudget},
    source::SourceLight,
};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use vizir_formats::{Result, Warnings};

#[derive(Default)]
pub struct LightLibrary<'a> {
    pub instances: Vec<SourceLight>,
    pub lights: Vec<InstancedLight<'a>>,
}

pub struct InstancedLight<'a> {
    pub light: ColladaLight<'a>,
    /// Indices into the library's instances.
    pub instances: Vec<usize>,
}

impl<'a> LightLibrary<'a> {
    pub fn read(
        tree: &Tree<'a>,
        assets: &Assets<'a>,
        budget: &mut NodeBudget,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let Self { mut instances, mut lights } = Self::default();
        // `None` is a light that is left out.
        let mut indices = FxHashMap::default();
        for (node, instance) in tree.instances("instance_light") {
            if max::was_not_exported(instance, assets.of(instance), warnings) {
                continue;
            }
            let Some(element) = instance.link_or_warn("url", "light", warnings) else { continue };
            let asset = assets.held_by(element, tree.holder(node));
            let key = (element, asset.axes);
            if let Entry::Vacant(entry) = indices.entry(key) {
                let light = ColladaLight::read(element, asset, warnings)?;
                entry.insert(light.is_some().then_some(lights.len()));
                lights.extend(light.map(|light| InstancedLight { light, instances: Vec::new() }));
            }
            let Some(index) = indices[&key] else { continue };
            if instances.len() == limits::LIGHTS {
                return Err(instance.limit_error(format!("the scene is past the limit of {} lights", limits::LIGHTS)));
            }
            let place = instance.place();
            let name = element.label().unwrap_or_default();
            budget.charge(0, name.len(), &place)?;
            lights[index].instances.push(instances.len());
            instances.push(SourceLight {
                place,
                node,
                name: name.into(),
                node_from_light: tree.axes[node].node_from_eye(),
                light: lights[index].light.at(&still),
            });
        }
        Ok(Self { instances, lights })
    }
}
