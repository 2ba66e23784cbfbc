//! What an `<instance_geometry>` or `<instance_controller>` shows: a mesh, perhaps morphed, perhaps skinned.

use super::{
    morph, skin,
    surface::{Batch, Surface},
};
use crate::{
    animation::clip::Weights,
    asset::{Exporter, Space},
    read::document::Element,
};
use glam::{DAffine3, DVec3};
use vizir_formats::{Result, WarningKind, Warnings, geometry::Geometry};

/// A mesh this many times its own size from its origin gets a nearer one, so that single precision still holds it.
const FAR: f64 = 100.0;

/// The elements that make a shape. Instances with equal recipes share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Recipe<'a> {
    pub geometry: Element<'a>,
    pub morph: Option<Element<'a>>,
    pub skin: Option<Element<'a>>,
}

impl<'a> Recipe<'a> {
    /// Follows an instance through its controllers.
    pub fn of(instance: Element<'a>, warnings: &mut Warnings) -> Option<Self> {
        let (mut link, mut key, mut morph, mut skin) = (instance, "url", None, None);
        loop {
            if let Some(geometry) = link.resolve(link.get(key).unwrap_or_default(), "geometry")
                && link.name() != "instance_controller"
            {
                return Some(Self { geometry, morph, skin });
            }
            let kind = if link.name() == "instance_geometry" { "geometry" } else { "controller" };
            let controller = link.follow(key, kind, warnings)?;
            let next = match (controller.child("skin"), controller.child("morph")) {
                (Some(next), _) if skin.is_none() && morph.is_none() => skin.insert(next),
                (_, Some(next)) if morph.is_none() => morph.insert(next),
                _ => {
                    let cause = "a chain of controllers other than a skin over a morph is left out, with its mesh";
                    controller.warn(warnings, WarningKind::Deformer, cause);
                    return None;
                }
            };
            (link, key) = (*next, "source");
        }
    }

    /// Whether it needs a geometry file of its own, since joints and morph targets apply to a whole file.
    pub fn deforms(&self) -> bool {
        self.morph.is_some() || self.skin.is_some()
    }
}

pub struct Shape<'a> {
    pub recipe: Recipe<'a>,
    pub geometry: Geometry,
    pub batches: Vec<Batch<'a>>,
    /// What was taken from every position.
    pub origin: DVec3,
    /// The names of the joints from index 1 on.
    pub joints: Vec<&'a str>,
    pub weights: Option<Weights<'a>>,
}

impl<'a> Shape<'a> {
    pub fn read(
        recipe: Recipe<'a>,
        (space, exporter): (Space, Exporter),
        wanted_uvs: &[usize],
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let placement = space.points() * recipe.skin.map_or(Ok(DAffine3::IDENTITY), skin::bind_shape)?;
        let read =
            |geometry, warnings: &mut Warnings| Surface::read(geometry, placement, (exporter, wanted_uvs), warnings);
        let mut surface = read(recipe.geometry, warnings)?;
        let weights = recipe.morph.map(|it| morph::attach(it, (&mut surface, placement.translation), read, warnings));
        let weights = weights.transpose()?;
        let joints =
            recipe.skin.map(|it| skin::bind(it, &mut surface, space, warnings)).transpose()?.unwrap_or_default();

        let Surface { mut geometry, batches, positions, position_of } = surface;
        let used = || position_of.iter().map(|&position| positions[position as usize]);
        let (low, high) = used().fold((DVec3::MAX, DVec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
        let is_far = recipe.skin.is_none() && low.midpoint(high).length() > FAR * low.distance(high).max(1.0);
        let origin = if is_far { low.midpoint(high).round() } else { DVec3::ZERO };
        geometry.positions = used().map(|position| (position - origin).as_vec3().into()).collect();
        Ok(Self { recipe, geometry, batches, origin, joints, weights })
    }
}
