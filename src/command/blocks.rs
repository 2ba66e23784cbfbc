//! The commands of `<Blocks>` nodes, and their replies. `docs/blocks.md` explains them.

use super::{
    limits::Limited,
    macros::{command_enum, command_structs},
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, ops::RangeInclusive};
use vizir_formats::{
    Error, Result,
    region::{
        COATINGS, GLUE_STRENGTHS, LAYERS, MAX_COORDINATE,
        lattice::{Cell, KINDS},
    },
};

command_enum! {
    /// A command of `<Blocks>` nodes. An edit acts on the blocks from `at` to `to`, and passes over those that it does
    /// not suit. Its reply is a [`BlockReply::Edited`].
    pub enum BlockCommand {
        "block_set" => BlockSet,
        "block_remove" => BlockRemove,
        "block_split" => BlockSplit,
        "block_join" => BlockJoin,
        "block_coat" => BlockCoat,
        "block_glue" => BlockGlue,
    }
    queries {
        "block_get" => BlockGet,
        "block_stats" => BlockGetStats,
    }
}

command_structs! {
    /// Places rigid blocks in place of what was there, or loose fragments.
    pub struct BlockSet {
        /// The `<Blocks>` node.
        node: String,
        /// The block, or one corner of a box.
        at: BlockAddress,
        /// What they are made of.
        material: BlockMaterial,
    }
    optional {
        /// The opposite corner of the box.
        to: BlockAddress,
        /// The loose fragment to place, instead of a rigid block.
        fragment: u8,
        /// The grade of glue for all joints; 0 by default.
        #[schemars(range(max = GLUE_STRENGTHS.len() - 1), extend("default" = 0))]
        glue: u8,
    }

    /// Removes blocks, or loose fragments.
    pub struct BlockRemove {
        /// The `<Blocks>` node.
        node: String,
        /// The block, or one corner of a box.
        at: BlockAddress,
    }
    optional {
        /// The opposite corner of the box.
        to: BlockAddress,
        /// Only this loose fragment.
        fragment: u8,
    }

    /// Parts blocks into loose fragments, and breaks their glue.
    pub struct BlockSplit {
        /// The `<Blocks>` node.
        node: String,
        /// The block, or one corner of a box.
        at: BlockAddress,
    }
    optional {
        /// The opposite corner of the box.
        to: BlockAddress,
    }

    /// Makes rigid blocks of loose fragments, of which none may be missing.
    pub struct BlockJoin {
        /// The `<Blocks>` node.
        node: String,
        /// The block, or one corner of a box.
        at: BlockAddress,
    }
    optional {
        /// The opposite corner of the box.
        to: BlockAddress,
    }

    /// Coats the faces of blocks.
    pub struct BlockCoat {
        /// The `<Blocks>` node.
        node: String,
        /// The block, or one corner of a box.
        at: BlockAddress,
        /// `dust`, `soot`, `rust`, `paint` or `none`.
        #[schemars(extend("enum" = COATINGS))]
        coating: String,
    }
    optional {
        /// The opposite corner of the box.
        to: BlockAddress,
        /// The coating's colour.
        #[schemars(inner(range(min = 0, max = 1)))]
        color: [f64; 3],
        /// Only this face.
        face: u8,
        /// Only this fragment's part.
        fragment: u8,
    }

    /// Glues rigid blocks to the rigid ones that touch them.
    pub struct BlockGlue {
        /// The `<Blocks>` node.
        node: String,
        /// The block, or one corner of a box.
        at: BlockAddress,
        /// How much a joint holds. 0 takes the glue away.
        #[schemars(range(max = GLUE_STRENGTHS.len() - 1))]
        grade: u8,
    }
    optional {
        /// The opposite corner of the box.
        to: BlockAddress,
        /// Only the joints at this face.
        face: u8,
    }

    /// Asks for one block. The reply is a [`BlockReply::Block`].
    pub struct BlockGet {
        /// The `<Blocks>` node.
        node: String,
        /// The block, with its kind.
        at: BlockAddress,
    }

    /// Asks for a store's counts. The reply is a [`BlockReply::Stats`].
    pub struct BlockGetStats {
        /// The `<Blocks>` node.
        node: String,
    }
}

/// A block of the lattice, or all blocks of a knot. In JSON it is `[a, b, h, kind]` or `[a, b, h]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>", into = "Vec<i32>")]
pub struct BlockAddress {
    /// The lattice coordinates a, b and h.
    pub knot: [i32; 3],
    /// Which of the knot's five blocks it is; `None` for all of them.
    pub kind: Option<u8>,
}

impl BlockAddress {
    /// The block of a kind at a knot.
    pub fn new(knot: [i32; 3], kind: u8) -> Self {
        Self { knot, kind: Some(kind) }
    }
}

impl From<[i32; 3]> for BlockAddress {
    fn from(knot: [i32; 3]) -> Self {
        Self { knot, kind: None }
    }
}

impl From<Cell> for BlockAddress {
    fn from(cell: Cell) -> Self {
        Self::new(cell.knot.into(), cell.kind)
    }
}

impl From<BlockAddress> for Vec<i32> {
    fn from(address: BlockAddress) -> Self {
        address.knot.into_iter().chain(address.kind.map(i32::from)).collect()
    }
}

/// The names of an address's numbers, for messages.
const ADDRESS_PARTS: [&str; 4] = ["a", "b", "h", "the kind"];

/// The values that those may have in a command.
const ADDRESS_RANGES: [RangeInclusive<i32>; 4] =
    [-MAX_COORDINATE..=MAX_COORDINATE, -MAX_COORDINATE..=MAX_COORDINATE, 0..=LAYERS - 1, 0..=KINDS as i32 - 1];

impl JsonSchema for BlockAddress {
    fn schema_name() -> Cow<'static, str> {
        "BlockAddress".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = json_schema!({
            "description": "A block of the lattice as [a, b, h, kind], or all blocks of a knot as [a, b, h].",
            "type": "array", "items": {"type": "integer"}, "minItems": 3, "maxItems": 4,
        });
        // A reply may name a cell beside the lattice.
        if generator.contract().is_deserialize() {
            let parts = ADDRESS_RANGES.map(|range| {
                json_schema!({"type": "integer", "minimum": range.start(), "maximum": range.end()}).to_value()
            });
            schema.insert("prefixItems".into(), parts.to_vec().into());
        }
        schema
    }
}

/// This takes addresses outside the lattice too, since a hit may lie beside one.
impl TryFrom<Vec<f64>> for BlockAddress {
    type Error = Error;

    fn try_from(numbers: Vec<f64>) -> Result<Self> {
        let (&[a, b, h] | &[a, b, h, _]) = &numbers[..] else {
            return Err(Error::new("an address is [a, b, h, kind], or [a, b, h] for a whole knot"));
        };
        let address = Self { knot: [a as i32, b as i32, h as i32], kind: numbers.get(3).map(|&kind| kind as u8) };
        for ((name, given), kept) in ADDRESS_PARTS.iter().zip(numbers).zip(Vec::from(address)) {
            if given != f64::from(kept) {
                return Err(Error::new(format!("{name} is {given}, and must be a whole number within the lattice")));
            }
        }
        Ok(address)
    }
}

impl Limited for BlockAddress {
    fn check_limits(&self) -> Result<usize> {
        let numbers = Vec::from(*self);
        for ((name, number), range) in ADDRESS_PARTS.iter().zip(&numbers).zip(ADDRESS_RANGES) {
            if !range.contains(number) {
                let (least, most) = range.into_inner();
                return Err(Error::new(format!(
                    "{name} is {number}, and must be a whole number from {least} to {most}"
                )));
            }
        }
        numbers.check_limits()
    }
}

/// What a block is made of. Make it from a name, or from an array of names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "material is a name, or a list with a name for each fragment")]
pub enum BlockMaterial {
    /// One material throughout.
    Uniform(String),
    /// A material for each fragment.
    Composite(Vec<String>),
}

impl From<&str> for BlockMaterial {
    fn from(name: &str) -> Self {
        Self::Uniform(name.into())
    }
}

impl<const N: usize> From<[&str; N]> for BlockMaterial {
    fn from(names: [&str; N]) -> Self {
        Self::Composite(names.map(String::from).into())
    }
}

impl Limited for BlockMaterial {
    fn check_limits(&self) -> Result<usize> {
        match self {
            Self::Uniform(name) => name.check_limits(),
            Self::Composite(names) => names.check_limits(),
        }
    }
}

/// The answer to a [`BlockCommand`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum BlockReply {
    /// The answer to an edit.
    #[non_exhaustive]
    Edited {
        /// How many blocks it acted on.
        blocks: u64,
    },
    /// The answer to [`BlockGet`].
    #[non_exhaustive]
    Block {
        /// `None` where there is nothing.
        #[serde(deserialize_with = "Option::deserialize")]
        block: Option<BlockInfo>,
    },
    /// The answer to [`BlockGetStats`].
    Stats(BlockStats),
}

/// What one cell of the lattice holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockInfo {
    /// The material of each fragment; `None` for one that is missing.
    pub materials: Vec<Option<String>>,
    /// Whether its fragments are loose.
    pub split: bool,
    /// Whether any of it is falling.
    pub falling: bool,
    /// Its coated sides.
    pub coatings: Vec<BlockCoating>,
    /// Its glued joints.
    pub glue: Vec<BlockJoint>,
}

/// A coated side of a fragment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockCoating {
    /// The fragment.
    pub fragment: u8,
    /// The block's face; `None` on a cut between fragments.
    pub face: Option<u8>,
    /// The coating's name.
    pub coating: String,
    /// Its colour.
    pub color: [f64; 3],
}

/// A glued joint of a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockJoint {
    /// The block's own face.
    pub face: u8,
    /// The other block.
    pub to: BlockAddress,
    /// The grade of the glue.
    pub grade: u8,
}

/// The counts of a store of blocks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockStats {
    /// The regions that hold any block.
    pub regions: usize,
    /// Those that are in memory.
    pub loaded: usize,
    /// The memory that they take.
    pub bytes: usize,
    /// The regions with edits that are not yet on disk.
    pub unsaved: usize,
    /// The pieces that are falling.
    pub falling: usize,
}

/// What a ray's [`Hit`](super::Hit) on a block adds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BlockHit {
    /// The block.
    pub block: BlockAddress,
    /// Its fragment.
    pub fragment: u8,
    /// Its face; `None` on a cut between fragments.
    pub face: Option<u8>,
    /// The fragment's material.
    pub material: String,
    /// The coating there.
    pub coating: String,
    /// The cell across that face, where a block would be built. Its h is -1 below the floor.
    pub beside: BlockAddress,
    /// The fragment of that cell which touches the hit.
    pub beside_fragment: u8,
}
