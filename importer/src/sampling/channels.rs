//! Channels: what a reader says of each animated thing.

use super::keys::Keys;
use crate::source::{MaterialValue, Optics, Property, SourceMaterial};
use glam::{DAffine3, DVec3};
use std::{borrow::Cow, sync::Arc};
use vizir_formats::{
    SourceLocation,
    scene::{Light, LightValue},
};

/// The curves that drive one thing. Takes that borrow the very same `Keys` are ranges of one timeline, even if they
/// overlap.
pub type Curves<'a> = Vec<Cow<'a, Keys>>;

/// A function from time, in seconds, to a value.
pub trait Evaluate<V>: Fn(f64) -> V + Send + Sync {}

impl<V, F: Fn(f64) -> V + Send + Sync> Evaluate<V> for F {}

/// One target's value over time.
pub struct Channel<'a, T, V> {
    pub place: SourceLocation,
    pub target: T,
    pub curves: Arc<[Cow<'a, Keys>]>,
    pub at: Box<dyn Evaluate<V> + 'a>,
}

impl<T, V> Channel<'_, T, V> {
    pub fn keys(&self) -> impl Iterator<Item = &Keys> {
        self.curves.iter().map(|keys| &**keys)
    }
}

/// The channels of one take, with at most one for each target. Indices are into the `SourceScene`'s lists.
#[derive(Default)]
pub struct Channels<'a> {
    pub(super) transforms: Vec<Channel<'a, Vec<usize>, DAffine3>>,
    pub(super) properties: Vec<Channel<'a, Property, DVec3>>,
    pub(super) optics: Vec<Channel<'a, usize, Optics>>,
}

impl<'a> Channels<'a> {
    /// `nodes` are the occurrences of one of the file's nodes, at least one. `at` gives parent from node.
    pub fn add_transform(
        &mut self,
        place: SourceLocation,
        nodes: Vec<usize>,
        curves: Curves<'a>,
        at: impl Evaluate<DAffine3> + 'a,
    ) {
        self.transforms.push(Channel { place, target: nodes, curves: curves.into(), at: Box::new(at) });
    }

    /// `at` gives 0 or less for hidden, 1 or more for shown, and between them an opacity.
    pub fn add_visibility(
        &mut self,
        place: SourceLocation,
        nodes: Vec<usize>,
        curves: Curves<'a>,
        at: impl Evaluate<f64> + 'a,
    ) {
        let at = move |time| DVec3::new(at(time).clamp(0.0, 1.0), 0.0, 0.0);
        self.add_property(place, Property::Visibility { nodes }, curves.into(), at);
    }

    /// Animates a morph target of the mesh's instance on `node`, or of all its instances.
    pub fn add_morph_weight(
        &mut self,
        place: SourceLocation,
        mesh: usize,
        target: usize,
        node: Option<usize>,
        curves: Curves<'a>,
        at: impl Evaluate<f64> + 'a,
    ) {
        let property = Property::MorphWeight { mesh, target, node };
        self.add_property(place, property, curves.into(), move |time| DVec3::new(at(time), 0.0, 0.0));
    }

    /// A value of fewer than three numbers takes the first ones that `at` gives.
    pub fn add_material_value(
        &mut self,
        place: SourceLocation,
        material: usize,
        value: MaterialValue,
        curves: Curves<'a>,
        at: impl Evaluate<[f64; 3]> + 'a,
    ) {
        self.add_property(place, Property::Material { material, value }, curves.into(), move |time| at(time).into());
    }

    /// Animates each [`MaterialValue`] that `at` changes.
    pub fn add_material(
        &mut self,
        place: SourceLocation,
        material: usize,
        curves: Curves<'a>,
        at: impl Evaluate<SourceMaterial> + 'a,
    ) {
        let (curves, at): (Arc<[_]>, _) = (curves.into(), Arc::new(at));
        for value in MaterialValue::ALL {
            let at = at.clone();
            let property = Property::Material { material, value };
            self.add_property(place.clone(), property, curves.clone(), move |time| value.of(&at(time)).into());
        }
    }

    /// `lights` are the occurrences of one of the file's lights, at least one. Each [`LightValue`] that `at` changes gets
    /// a track.
    pub fn add_light(
        &mut self,
        place: SourceLocation,
        lights: Vec<usize>,
        curves: Curves<'a>,
        at: impl Evaluate<Light> + 'a,
    ) {
        let (curves, at): (Arc<[_]>, _) = (curves.into(), Arc::new(at));
        for value in LightValue::ALL {
            let at = at.clone();
            let property = Property::Light { lights: lights.clone(), value };
            self.add_property(place.clone(), property, curves.clone(), move |time| value.of(&at(time)).into());
        }
    }

    /// Animates a camera's lens and clip planes.
    pub fn add_optics(
        &mut self,
        place: SourceLocation,
        camera: usize,
        curves: Curves<'a>,
        at: impl Evaluate<Optics> + 'a,
    ) {
        self.optics.push(Channel { place, target: camera, curves: curves.into(), at: Box::new(at) });
    }

    fn add_property(
        &mut self,
        place: SourceLocation,
        target: Property,
        curves: Arc<[Cow<'a, Keys>]>,
        at: impl Evaluate<DVec3> + 'a,
    ) {
        self.properties.push(Channel { place, target, curves, at: Box::new(at) });
    }

    pub fn len(&self) -> usize {
        self.transforms.len() + self.properties.len() + self.optics.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Keys> {
        let transforms = self.transforms.iter().flat_map(Channel::keys);
        transforms
            .chain(self.properties.iter().flat_map(Channel::keys))
            .chain(self.optics.iter().flat_map(Channel::keys))
    }
}
