//! The commands of `<Blocks>` nodes. `docs/blocks.md` explains them.

use super::{
    block_world::BlockWorld,
    edit::{self, Area, Edit},
    materials::{self, Materials},
    transaction::Transaction,
};
use crate::{
    command::{
        BlockAddress, BlockCoating, BlockCommand, BlockInfo, BlockJoint, BlockMaterial, BlockReply, BlockSet,
        BlockStats, Reply,
    },
    nodes::node_type::NodeCommand,
};
use glam::{DAffine3, IVec3};
use vizir_formats::{
    Error, ErrorKind, Result,
    region::{
        self, COATINGS, GLUE_STRENGTHS,
        lattice::{Cell, KINDS, SHAPES, Shape},
    },
};

/// The most blocks of one command, and the most knots along a side of its box.
const MAX_BLOCKS: i64 = 5_000_000;
const MAX_SIDE: i64 = 1024;

impl NodeCommand for BlockCommand {
    const TAG: &str = "Blocks";
    type State = BlockWorld;

    fn node(&self) -> &str {
        match self {
            Self::BlockGetStats(command) => &command.node,
            Self::BlockGet(command) => &command.node,
            Self::BlockSet(command) => &command.node,
            Self::BlockRemove(command) => &command.node,
            Self::BlockSplit(command) => &command.node,
            Self::BlockJoin(command) => &command.node,
            Self::BlockCoat(command) => &command.node,
            Self::BlockGlue(command) => &command.node,
        }
    }

    fn perform(&self, blocks: &mut BlockWorld, _: &DAffine3) -> Result<Reply> {
        let reply = match self {
            Self::BlockGetStats(_) => BlockReply::Stats(statistics(blocks)),
            Self::BlockGet(get) => {
                let cell =
                    area(get.at, None)?.single().ok_or_else(|| Error::new("at needs a kind: [a, b, h, kind]"))?;
                BlockReply::Block { block: describe(blocks, cell)? }
            }
            Self::BlockSet(set) => {
                let area = area(set.at, set.to)?;
                let edit = set_edit(&blocks.materials, area, set)?;
                apply(blocks, area, edit)?
            }
            Self::BlockRemove(remove) => {
                let area = area(remove.at, remove.to)?;
                let edit = match fragment(area, remove.fragment)? {
                    Some(fragment) => Edit::Fragment { fragment, material: 0 },
                    None => Edit::Remove,
                };
                apply(blocks, area, edit)?
            }
            Self::BlockSplit(split) => apply(blocks, area(split.at, split.to)?, Edit::Split)?,
            Self::BlockJoin(join) => apply(blocks, area(join.at, join.to)?, Edit::Join)?,
            Self::BlockCoat(coat) => {
                let area = area(coat.at, coat.to)?;
                let edit = Edit::Coat {
                    fragment: fragment(area, coat.fragment)?,
                    face: face(area, coat.face)?,
                    coat: materials::coat(&coat.coating, coat.color)?,
                };
                apply(blocks, area, edit)?
            }
            Self::BlockGlue(glue) => {
                let area = area(glue.at, glue.to)?;
                let edit = Edit::Glue {
                    face: face(area, glue.face)?,
                    grade: index("the grade", glue.grade, GLUE_STRENGTHS.len())?,
                };
                apply(blocks, area, edit)?
            }
        };
        Ok(Reply::Blocks(reply))
    }
}

/// After an error nothing has changed.
fn apply(blocks: &mut BlockWorld, area: Area, edit: Edit) -> Result<BlockReply> {
    let mut transaction = Transaction::begin(&mut blocks.cache)?;
    let count = edit::apply(&mut transaction, area, edit)?;
    transaction.commit();
    Ok(BlockReply::Edited { blocks: count })
}

fn describe(blocks: &mut BlockWorld, cell: Cell) -> Result<Option<BlockInfo>> {
    let block = *blocks.cache.region(region::key(cell.knot))?.get(cell);
    if block.present() == 0 {
        return Ok(None);
    }
    let mut names = Vec::new();
    let mut coatings = Vec::new();
    for ((number, sides), fragment) in (0..).zip(&cell.shape().fragments).zip(&block.fragments) {
        names.push(blocks.materials.name(fragment.material).map(String::from));
        for side in sides {
            let coat = fragment.coat(side.face);
            if coat.kind != 0 {
                let color = coat.color.map(|byte| (materials::decode_srgb(byte) * 1e4).round() / 1e4);
                let coating = COATINGS[usize::from(coat.kind)].into();
                coatings.push(BlockCoating { fragment: number, face: side.face, coating, color });
            }
        }
    }
    let glued = cell.shape().joints.iter().zip(block.glue).filter(|(_, grade)| *grade > 0);
    let glue =
        glued.map(|(joint, grade)| BlockJoint { face: joint.face, to: joint.other.moved(cell.knot).into(), grade });
    Ok(Some(BlockInfo {
        materials: names,
        split: !block.is_whole(),
        falling: block.falling != 0,
        coatings,
        glue: glue.collect(),
    }))
}

fn statistics(blocks: &BlockWorld) -> BlockStats {
    let cache = &blocks.cache;
    BlockStats {
        regions: cache.store.index.tops.values().filter(|&&top| top > 0).count(),
        loaded: cache.regions().count(),
        bytes: cache.regions().map(|region| region.bytes()).sum(),
        unsaved: cache.store.unsaved(),
        falling: blocks.falling,
    }
}

/// Checks the number of one of `count` things that are numbered from 0.
fn index(name: &str, value: u8, count: usize) -> Result<u8> {
    if usize::from(value) >= count {
        return Err(Error::new(format!("{name} is {value}, and must be a whole number from 0 to {}", count - 1)));
    }
    Ok(value)
}

fn area(at: BlockAddress, to: Option<BlockAddress>) -> Result<Area> {
    let to = to.unwrap_or(at);
    let [first, last] = [at.knot, to.knot].map(IVec3::from);
    let size = (first.as_i64vec3() - last.as_i64vec3()).abs() + 1;
    let kinds = if at.kind.is_some() { 1 } else { KINDS.into() };
    if to.kind.is_some() && to.kind != at.kind {
        return Err(Error::new("to is [a, b, h]; the kind is that of at"));
    } else if size.x.max(size.y) > MAX_SIDE || size.element_product() * kinds > MAX_BLOCKS {
        let limits = format!("{MAX_BLOCKS} blocks, or of {MAX_SIDE} knots along a or b");
        let cause = format!("a box of {} by {} by {} is past the limit of {limits}", size.x, size.y, size.z);
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    }
    Ok(Area { low: first.min(last), high: first.max(last), kind: at.kind })
}

/// Returns the shape of an area's blocks. `what` is the field that needs it, for the error.
fn shape(area: Area, what: &str) -> Result<&'static Shape> {
    let kind = area.kind.ok_or_else(|| Error::new(format!("with {what}, at needs a kind: [a, b, h, kind]")))?;
    Ok(&SHAPES[usize::from(kind)])
}

fn fragment(area: Area, number: Option<u8>) -> Result<Option<u8>> {
    number.map(|number| index("the fragment", number, shape(area, "a fragment")?.fragments.len())).transpose()
}

fn face(area: Area, number: Option<u8>) -> Result<Option<u8>> {
    number.map(|number| index("the face", number, shape(area, "a face")?.faces.len())).transpose()
}

fn set_edit(known: &Materials, area: Area, set: &BlockSet) -> Result<Edit> {
    let materials = match (&set.material, fragment(area, set.fragment)?, set.glue) {
        (BlockMaterial::Uniform(name), Some(fragment), None) => {
            return Ok(Edit::Fragment { fragment, material: known.number(name)? });
        }
        (_, Some(_), _) => return Err(Error::new("a loose fragment has one material, and takes no glue")),
        (BlockMaterial::Uniform(name), ..) => [known.number(name)?; 4],
        (BlockMaterial::Composite(names), ..) => {
            let count = shape(area, "a list of materials")?.fragments.len();
            if names.len() != count {
                return Err(Error::new(format!("this kind has {count} fragments, and material lists {}", names.len())));
            }
            let [a, b, c, d] = [0, 1, 2, 3].map(|index| known.number(&names[index % count]));
            [a?, b?, c?, d?]
        }
    };
    Ok(Edit::Set { materials, glue: index("the grade of glue", set.glue.unwrap_or(0), GLUE_STRENGTHS.len())? })
}
