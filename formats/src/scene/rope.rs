//! The `<Rope>` node.

use super::MeshFlags;
use crate::{
    Result,
    keyword::{Keyword, keywords},
    xml::{Element, Writer},
};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The most sheaves of one rope.
pub const MAX_SHEAVES: usize = 64;

/// The range of a rope's length, in metres.
pub const LENGTHS: RangeInclusive<f64> = 0.0..=1e6;

/// The element of a sheave.
pub(super) const VIA: &str = "Via";

const DIAMETERS: RangeInclusive<f64> = 1e-4..=10.0;
const SHEAVE_RADII: RangeInclusive<f64> = 0.0..=1000.0;
const DEFAULT_DIAMETER: f64 = 0.02;

keywords! {
    /// What a rope looks like.
    RopeType {
        /// A wire rope.
        Rope,
        /// Oval links, each turned a quarter against the last.
        Chain,
        /// A rubber hose or cable.
        Hose,
    }
}

impl RopeType {
    fn default_material(self) -> &'static str {
        match self {
            Self::Rope => "builtin:materials/rope.material.xml",
            Self::Chain => "builtin:materials/chain.material.xml",
            Self::Hose => "builtin:materials/hose.material.xml",
        }
    }
}

/// A rope, chain or hose from one node to another, over any sheaves between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Rope {
    /// What it looks like.
    pub rope_type: RopeType,
    /// The nodes that it runs along: `from`, the sheaves, and `to`.
    pub anchors: Vec<Anchor>,
    /// In metres. For a chain it is that of a link's bar.
    pub diameter: f64,
    /// In metres. It is taut unless this exceeds the shortest way along its anchors.
    pub length: f64,
    /// The material's resource name.
    pub material: String,
    /// What it takes part in.
    pub flags: MeshFlags,
}

/// A rope's end or sheave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    /// The node's name or path.
    pub node: String,
    /// The metres from the node to the rope's axis. It is 0 for an end or an eye.
    pub radius: f64,
    /// In the node's space, the axle about which the rope runs anticlockwise.
    pub axis: Option<Axis>,
    /// How many nodes after the rope the node was added to its scene. No file holds this: the engine sets it.
    pub serial_offset: Option<i64>,
}

/// One of a node's own axes, either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Axis {
    X,
    Y,
    Z,
    NegativeX,
    NegativeY,
    NegativeZ,
}

impl Keyword for Axis {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("X", Self::X),
        ("Y", Self::Y),
        ("Z", Self::Z),
        ("-X", Self::NegativeX),
        ("-Y", Self::NegativeY),
        ("-Z", Self::NegativeZ),
    ];
}

impl Axis {
    /// Its unit vector.
    pub fn direction(self) -> DVec3 {
        [DVec3::X, DVec3::Y, DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y, DVec3::NEG_Z][self as usize]
    }
}

impl Anchor {
    fn new(node: String, radius: f64) -> Self {
        Self { node, radius, ..Self::default() }
    }
}

impl Rope {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let sheave_radius = element.within("sheaveRadius", SHEAVE_RADII)?.unwrap_or(0.0);
        let listed = element.text("via").unwrap_or_default().split(',').map(str::trim).filter(|name| !name.is_empty());
        let mut anchors = vec![Anchor::new(element.required_string("from")?, 0.0)];
        anchors.extend(listed.map(|name| Anchor::new(name.into(), sheave_radius)));
        let has_list = anchors.len() > 1;
        for via in element.children_named(&[VIA]) {
            if has_list {
                return Err(via.error("a <Rope> has the attribute via or <Via> elements, not both"));
            }
            let radius = via.within("radius", SHEAVE_RADII)?.unwrap_or(sheave_radius);
            anchors.push(Anchor { axis: via.keyword("axis")?, ..Anchor::new(via.required_string("node")?, radius) });
        }
        if anchors.len() - 1 > MAX_SHEAVES {
            return Err(element.place().limit_error(format!("the rope is past the limit of {MAX_SHEAVES} sheaves")));
        }
        anchors.push(Anchor::new(element.required_string("to")?, 0.0));
        let rope_type: RopeType = element.keyword("type")?.unwrap_or_default();
        Ok(Self {
            rope_type,
            anchors,
            diameter: element.within("diameter", DIAMETERS)?.unwrap_or(DEFAULT_DIAMETER),
            length: element.within("length", LENGTHS)?.unwrap_or(0.0),
            material: element.string("material").unwrap_or_else(|| rope_type.default_material().into()),
            flags: MeshFlags::read(element)?,
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        let [from, sheaves @ .., to] = &self.anchors[..] else { return };
        out.keyword("type", self.rope_type, RopeType::Rope).text("from", &from.node).text("to", &to.node);
        out.numbers(["diameter", "length"], [self.diameter, self.length], [DEFAULT_DIAMETER, 0.0]);
        out.optional("material", Some(&*self.material).filter(|&name| name != self.rope_type.default_material()));
        self.flags.write(out);
        for sheave in sheaves {
            out.open(VIA).text("node", &sheave.node).numbers(["radius"], [sheave.radius], [0.0]);
            out.optional("axis", sheave.axis.map(Axis::word)).close();
        }
    }
}
