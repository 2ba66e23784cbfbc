//! `<asset>`: the axes, the unit and the exporter of a file, or of a part of one.
//!
//! An asset holds for the element that has it and for all within that element. As in Khronos's conformance suite, a
//! node's also holds for what the node instances from the same file, unless that states its own. Each element is
//! converted to Y-up metres by itself, and they then fit together.

use super::{
    exporter::{Exporter, Version},
    xml::Element,
};
use crate::{options::UpAxis, source::AxisConversion};
use rustc_hash::FxHashMap;

use vizir_formats::{Result, text::number};

#[derive(Clone, Copy, PartialEq)]
pub struct Asset {
    pub axes: AxisConversion,
    pub exporter: Exporter,
    pub version: Option<Version>,
}

/// An element that instances or animates others, with the unit and axes that hold for it there.
#[derive(Clone, Copy)]
pub struct Holder<'a> {
    pub element: Element<'a>,
    pub axes: AxisConversion,
}

/// The asset of every element of every file.
pub struct Assets<'a> {
    /// That of the model's own file.
    pub model: Asset,
    /// The elements whose scope is not that of their parent, and the files whose asset is not the model's.
    exceptions: FxHashMap<Element<'a>, Scope>,
}

#[derive(Clone, Copy, PartialEq)]
struct Scope {
    asset: Asset,
    /// What assets below the file's own state.
    nested: StatedAxes,
}

impl Scope {
    /// Applies what the `<asset>` of `owner` states, if it has one.
    fn overridden_by(self, owner: Element) -> Result<Self> {
        let (exporter, version) = Exporter::named_by(owner).unwrap_or((self.asset.exporter, self.asset.version));
        let own = StatedAxes::read(owner)?;
        Ok(Self {
            asset: Asset { axes: own.over(self.asset.axes), exporter, version },
            nested: StatedAxes {
                up: own.up.or(self.nested.up),
                metres_per_unit: own.metres_per_unit.or(self.nested.metres_per_unit),
            },
        })
    }

    fn of_file(asset: Asset) -> Self {
        Self { asset, nested: StatedAxes::default() }
    }
}

impl<'a> Assets<'a> {
    pub fn read(model: Element<'a>) -> Result<Self> {
        let default = Asset { axes: AxisConversion::IDENTITY, exporter: Exporter::Other, version: None };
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
            let unsigned = Scope::of_file(Asset { exporter: by_profile.unwrap_or(Exporter::Other), ..default });
            let asset = unsigned.overridden_by(root)?.asset;
            if root == model {
                assets.model = asset;
            }
            assets.set(root, Scope::of_file(asset));
            // An element must come after its ancestors, though its `<asset>` need not be its first child.
            owners.sort();
            owners.dedup();
            for owner in owners {
                assets.set(owner, assets.scope(owner).overridden_by(owner)?);
            }
        }
        Ok(assets)
    }

    fn set(&mut self, owner: Element<'a>, scope: Scope) {
        if scope != self.scope(owner) {
            self.exceptions.insert(owner, scope);
        }
    }

    fn scope(&self, element: Element<'a>) -> Scope {
        let first = Some(element).filter(|_| !self.exceptions.is_empty());
        let mut ancestry = std::iter::successors(first, |&inner| Some(inner.parent()).filter(|&it| it != inner));
        ancestry.find_map(|owner| self.exceptions.get(&owner)).copied().unwrap_or(Scope::of_file(self.model))
    }

    /// Returns the asset that holds for an element where it stands.
    pub fn of(&self, element: Element<'a>) -> Asset {
        self.scope(element).asset
    }

    /// Returns the asset that holds for an element as `holder` uses it.
    pub fn held_by(&self, element: Element<'a>, holder: Holder<'a>) -> Asset {
        let Scope { asset, nested } = self.scope(element);
        let inherits = asset.axes != holder.axes && element.root() == holder.element.root();
        if inherits { Asset { axes: nested.over(holder.axes), ..asset } } else { asset }
    }
}

/// What an `<asset>` says of the unit and the up axis.
#[derive(Clone, Copy, Default, PartialEq)]
struct StatedAxes {
    up: Option<UpAxis>,
    metres_per_unit: Option<f64>,
}

impl StatedAxes {
    fn read(owner: Element) -> Result<Self> {
        let mut stated = Self::default();
        let Some(asset) = owner.child("asset") else { return Ok(stated) };
        if let Some((unit, word)) = asset.child("unit").and_then(|unit| Some((unit, unit.attribute("meter")?))) {
            let metres = number(word.trim()).filter(|metres| AxisConversion::UNITS.contains(metres));
            stated.metres_per_unit =
                Some(metres.ok_or_else(|| unit.error(format!("meter=\"{word}\" is not a length above 0")))?);
        }
        if let Some(axis) = asset.child("up_axis") {
            stated.up = match axis.text().to_ascii_uppercase().as_str() {
                "X_UP" => Some(UpAxis::X),
                "Y_UP" => Some(UpAxis::Y),
                "Z_UP" => Some(UpAxis::Z),
                "" => None,
                other => return Err(axis.error(format!("the up axis \"{other}\" is not X_UP, Y_UP or Z_UP"))),
            };
        }
        Ok(stated)
    }

    fn over(self, outer: AxisConversion) -> AxisConversion {
        AxisConversion {
            rotation: self.up.map_or(outer.rotation, UpAxis::y_up_rotation),
            metres_per_unit: self.metres_per_unit.unwrap_or(outer.metres_per_unit),
        }
    }
}
