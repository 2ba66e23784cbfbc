//! Does the commands of `<Blocks>` nodes. `docs/blocks.md` explains them.

use crate::{
    command::{BlockAddress, BlockCommand, BlockMaterial, BlockReply, BlockSet},
    engine::state::State,
    nodes::blocks::{
        Site,
        edit::{self, Area, Edit},
    },
};
use glam::IVec3;
use std::any::Any;
use vizir_formats::{
    Error, ErrorKind, Result,
    region::{
        HOLDS,
        lattice::{KINDS, SHAPES, Shape},
    },
    scene::Kind,
};

/// The most blocks of one command, and the most knots along a side of its box.
const MAX_BLOCKS: i64 = 5_000_000;
const MAX_SIDE: i64 = 1024;

pub fn perform(state: &mut State, command: &BlockCommand) -> Result<BlockReply> {
    match command {
        BlockCommand::BlockGetStats(get) => Ok(BlockReply::Stats(site(state, &get.node)?.statistics())),
        BlockCommand::BlockGet(get) => {
            let cell = area(get.at, None)?.single().ok_or_else(|| Error::new("at needs a kind: [a, b, h, kind]"))?;
            Ok(BlockReply::Block { block: site(state, &get.node)?.describe(cell)? })
        }
        BlockCommand::BlockSet(set) => {
            let area = area(set.at, set.to)?;
            let edit = set_edit(site(state, &set.node)?, area, set)?;
            apply(state, &set.node, area, edit)
        }
        BlockCommand::BlockRemove(remove) => {
            let area = area(remove.at, remove.to)?;
            let edit = match fragment(area, remove.fragment)? {
                Some(fragment) => Edit::Fragment { fragment, material: 0 },
                None => Edit::Remove,
            };
            apply(state, &remove.node, area, edit)
        }
        BlockCommand::BlockSplit(split) => apply(state, &split.node, area(split.at, split.to)?, Edit::Split),
        BlockCommand::BlockJoin(join) => apply(state, &join.node, area(join.at, join.to)?, Edit::Join),
        BlockCommand::BlockCoat(coat) => {
            let area = area(coat.at, coat.to)?;
            let edit = Edit::Coat {
                fragment: fragment(area, coat.fragment)?,
                face: face(area, coat.face)?,
                coat: edit::coat(&coat.coating, coat.color)?,
            };
            apply(state, &coat.node, area, edit)
        }
        BlockCommand::BlockGlue(glue) => {
            let area = area(glue.at, glue.to)?;
            let edit = Edit::Glue { face: face(area, glue.face)?, grade: index("the grade", glue.grade, HOLDS.len())? };
            apply(state, &glue.node, area, edit)
        }
    }
}

fn apply(state: &mut State, node: &str, area: Area, edit: Edit) -> Result<BlockReply> {
    Ok(BlockReply::Edited { blocks: site(state, node)?.edit(area, edit)? })
}

fn site<'a>(state: &'a mut State, name: &str) -> Result<&'a mut Site> {
    let id = state.find_kind(name, "a <Blocks> node", |kind| matches!(kind, Kind::Blocks(_)))?;
    let site = state.scene.world.node_states.get_mut(id).and_then(|site| (&mut **site as &mut dyn Any).downcast_mut());
    site.ok_or_else(|| Error::new(format!("\"{name}\" could not be loaded")))
}

/// One of `count` things that are numbered from 0.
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

/// The shape of an area's blocks, which `what` has no meaning without.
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

fn set_edit(site: &Site, area: Area, set: &BlockSet) -> Result<Edit> {
    let materials = match (&set.material, fragment(area, set.fragment)?, set.glue) {
        (BlockMaterial::Uniform(name), Some(fragment), None) => {
            return Ok(Edit::Fragment { fragment, material: site.materials.number(name)? });
        }
        (_, Some(_), _) => return Err(Error::new("a loose fragment has one material, and takes no glue")),
        (BlockMaterial::Uniform(name), ..) => [site.materials.number(name)?; 4],
        (BlockMaterial::Composite(names), ..) => {
            let count = shape(area, "a list of materials")?.fragments.len();
            if names.len() != count {
                return Err(Error::new(format!("this kind has {count} fragments, and material lists {}", names.len())));
            }
            let [a, b, c, d] = [0, 1, 2, 3].map(|index| site.materials.number(&names[index % count]));
            [a?, b?, c?, d?]
        }
    };
    Ok(Edit::Set { materials, glue: index("the grade of glue", set.glue.unwrap_or(0), HOLDS.len())? })
}
