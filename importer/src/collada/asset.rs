//! `<asset>`: the axes, the unit and the exporter of a file, or of a part of one.
//!
//! An asset holds for the element that has it and for all within that element, but not for what those instance: a mesh
//! keeps its own unit under any node. So each element is converted to Y-up metres by itself, and they then fit together.

use super::{
    exporter::{Exporter, Version},
    xml::Element,
};
use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashMap;
use vizir_formats::{Result, text::number};

#[derive(Clone, Copy, PartialEq)]
pub struct Asset {
    pub axes: AxisConversion,
    pub exporter: Exporter,
    pub version: Option<Version>,
}

impl Asset {
    /// Applies what the `<asset>` of `owner` states, if it has one.
    fn overridden_by(self, owner: Element) -> Result<Self> {
        let (exporter, version) = Exporter::named_by(owner).unwrap_or((self.exporter, self.version));
        Ok(Self { axes: self.axes.overridden_by(owner)?, exporter, version })
    }
}

/// The asset of every element of every file.
pub struct Assets<'a> {
    /// That of the model's own file.
    pub model: Asset,
    /// The elements whose asset is not that of their parent, and the files whose asset is not the model's.
    exceptions: FxHashMap<Element<'a>, Asset>,
}

impl<'a> Assets<'a> {
    pub fn read(model: Element<'a>) -> Result<Self> {
        let default = Asset { axes: AxisConversion::Y_UP_METRES, exporter: Exporter::Other, version: None };
        let mut assets = Self { model: default, exceptions: FxHashMap::default() };
        for root in model.roots() {
            let mut owners = Vec::new();
            let mut by_profile = None;
            for element in root.descendants() {
                match element.name() {
                    "asset" if element.parent() != root => owners.push(element.parent()),
                    "technique" if by_profile.is_none() => {
                        by_profile = element.attribute("profile").and_then(Exporter::of_profile);
                    }
                    _ => {}
                }
            }
            let asset = Asset { exporter: by_profile.unwrap_or(Exporter::Other), ..default }.overridden_by(root)?;
            if root == model {
                assets.model = asset;
            }
            assets.set(root, asset);
            // An element must come after its ancestors, though its `<asset>` need not be its first child.
            owners.sort();
            owners.dedup();
            for owner in owners {
                assets.set(owner, assets.of(owner).overridden_by(owner)?);
            }
        }
        Ok(assets)
    }

    fn set(&mut self, owner: Element<'a>, asset: Asset) {
        if asset != self.of(owner) {
            self.exceptions.insert(owner, asset);
        }
    }

    /// Returns the asset that holds for an element.
    pub fn of(&self, element: Element<'a>) -> Asset {
        if self.exceptions.is_empty() {
            return self.model;
        }
        let mut ancestry =
            std::iter::successors(Some(element), |&inner| Some(inner.parent()).filter(|&it| it != inner));
        ancestry.find_map(|owner| self.exceptions.get(&owner)).copied().unwrap_or(self.model)
    }
}

/// The change from an asset's unit and axes to Y-up metres. Everything passes through it exactly once.
#[derive(Clone, Copy, PartialEq)]
pub struct AxisConversion {
    rotation: DMat3,
    pub metres_per_unit: f64,
}

impl AxisConversion {
    /// The specification's default.
    const Y_UP_METRES: Self = Self { rotation: DMat3::IDENTITY, metres_per_unit: 1.0 };

    /// Applies the unit and up axis that the `<asset>` of `owner` states, if any.
    fn overridden_by(mut self, owner: Element) -> Result<Self> {
        let Some(asset) = owner.child("asset") else { return Ok(self) };
        if let Some((unit, word)) = asset.child("unit").and_then(|unit| Some((unit, unit.attribute("meter")?))) {
            let metres = number(word.trim()).filter(|metres| (1e-20..1e20).contains(metres));
            self.metres_per_unit =
                metres.ok_or_else(|| unit.error(format!("meter=\"{word}\" is not a length above 0")))?;
        }
        if let Some(axis) = asset.child("up_axis") {
            self.rotation = match axis.text().to_ascii_uppercase().as_str() {
                "X_UP" => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
                "Y_UP" | "" => DMat3::IDENTITY,
                "Z_UP" => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
                other => return Err(axis.error(format!("the up axis \"{other}\" is not X_UP, Y_UP or Z_UP"))),
            };
        }
        Ok(self)
    }

    /// The matrix that converts the file's points.
    pub fn points(&self) -> DAffine3 {
        DAffine3::from_mat3(self.rotation * self.metres_per_unit)
    }

    /// Converts a transform between two of the file's spaces to one between the converted spaces.
    pub fn transform(&self, affine: &DAffine3) -> DAffine3 {
        DAffine3::from_mat3_translation(
            self.rotation * affine.matrix3 * self.rotation.transpose(),
            self.rotation * affine.translation * self.metres_per_unit,
        )
    }

    /// Converting a node rotates its local axes too. This undoes that for a camera or light, which looks along -Z.
    pub fn node_from_eye(&self) -> DAffine3 {
        DAffine3::from_mat3(self.rotation)
    }
}
