//! The commands of `<Blocks>` nodes. `docs/blocks.md` explains them.

use crate::{
    command::Reply,
    engine::state::State,
    nodes::blocks::{
        Site,
        edit::{self, Area, Edit},
    },
};
use glam::IVec3;
use serde::Deserialize;
use serde_json::json;
use std::any::Any;
use vizir_formats::{
    Error, Result,
    region::{
        HOLDS, LAYERS, MAX_COORDINATE,
        lattice::{KINDS, SHAPES, Shape},
    },
    scene::Kind,
};

/// The most places of one command, and the most knots along a side of its box.
const MAX_PLACES: i64 = 5_000_000;
const MAX_SIDE: i64 = 1024;

/// Whole numbers are read as any others, since many clients write 1 as 1.0.
type Numbers = Vec<f64>;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "cmd", deny_unknown_fields)]
pub enum Request {
    #[serde(rename = "block_set")]
    Set { node: String, at: Numbers, to: Option<Numbers>, material: Names, fragment: Option<f64>, glue: Option<f64> },
    #[serde(rename = "block_remove")]
    Remove { node: String, at: Numbers, to: Option<Numbers>, fragment: Option<f64> },
    #[serde(rename = "block_split")]
    Split { node: String, at: Numbers, to: Option<Numbers> },
    #[serde(rename = "block_join")]
    Join { node: String, at: Numbers, to: Option<Numbers> },
    #[serde(rename = "block_coat")]
    Coat {
        node: String,
        at: Numbers,
        to: Option<Numbers>,
        coating: String,
        color: Option<[f64; 3]>,
        face: Option<f64>,
        fragment: Option<f64>,
    },
    #[serde(rename = "block_glue")]
    Glue { node: String, at: Numbers, to: Option<Numbers>, grade: f64, face: Option<f64> },
    #[serde(rename = "block_get")]
    Get { node: String, at: Numbers },
    #[serde(rename = "block_stats")]
    Stats { node: String },
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "material is a name, or a list with a name for each fragment")]
pub enum Names {
    One(String),
    Each(Vec<String>),
}

impl Request {
    /// Whether it leaves the scene as it is.
    pub fn is_query(&self) -> bool {
        matches!(self, Self::Get { .. } | Self::Stats { .. })
    }
}

fn site<'a>(state: &'a mut State, name: &str) -> Result<&'a mut Site> {
    let id = state.find_kind(name, "a <Blocks> node", |kind| matches!(kind, Kind::Blocks(_)))?;
    let site = state.scene.world.node_states.get_mut(id).and_then(|body| (&mut **body as &mut dyn Any).downcast_mut());
    site.ok_or_else(|| Error::new(format!("\"{name}\" could not be loaded")))
}

fn whole(name: &str, value: f64, [least, most]: [i32; 2]) -> Result<i32> {
    let fits = value.fract() == 0.0 && (f64::from(least)..=f64::from(most)).contains(&value);
    let cause = || Error::new(format!("{name} is {value}, and must be a whole number from {least} to {most}"));
    fits.then_some(value as i32).ok_or_else(cause)
}

/// One of `count` things that are numbered from 0.
fn one_of(name: &str, value: f64, count: usize) -> Result<u8> {
    whole(name, value, [0, count as i32 - 1]).map(|it| it as u8)
}

fn corner(name: &str, numbers: &[f64]) -> Result<(IVec3, Option<u8>)> {
    let (&[a, b, h] | &[a, b, h, _]) = numbers else {
        return Err(Error::new(format!("{name} is [a, b, h, kind], or [a, b, h] for a whole knot")));
    };
    let range = [-MAX_COORDINATE, MAX_COORDINATE];
    let knot = IVec3::new(whole("a", a, range)?, whole("b", b, range)?, whole("h", h, [0, LAYERS - 1])?);
    Ok((knot, numbers.get(3).map(|&kind| one_of("the kind", kind, KINDS.into())).transpose()?))
}

fn area(at: &[f64], to: Option<&[f64]>) -> Result<Area> {
    let ((first, kind), (last, other)) = (corner("at", at)?, corner("to", to.unwrap_or(at))?);
    let size = (first.as_i64vec3() - last.as_i64vec3()).abs() + 1;
    if other.is_some() && other != kind {
        return Err(Error::new("to is [a, b, h]; the kind is that of at"));
    } else if size.x.max(size.y) > MAX_SIDE || size.element_product() * kind.map_or(KINDS.into(), |_| 1) > MAX_PLACES {
        let limits = format!("{MAX_PLACES} blocks, or of {MAX_SIDE} knots along a or b");
        return Err(Error::new(format!(
            "a box of {} by {} by {} is past the limit of {limits}",
            size.x, size.y, size.z
        )));
    }
    Ok(Area { low: first.min(last), high: first.max(last), kind })
}

/// The shape of an area's blocks, which `what` has no meaning without.
fn shape(area: Area, what: &str) -> Result<&'static Shape> {
    let kind = area.kind.ok_or_else(|| Error::new(format!("with {what}, at needs a kind: [a, b, h, kind]")))?;
    Ok(&SHAPES[usize::from(kind)])
}

fn fragment(area: Area, number: Option<f64>) -> Result<Option<u8>> {
    number.map(|it| one_of("the fragment", it, shape(area, "a fragment")?.fragments.len())).transpose()
}

fn face(area: Area, number: Option<f64>) -> Result<Option<u8>> {
    number.map(|it| one_of("the face", it, shape(area, "a face")?.faces.len())).transpose()
}

fn set(site: &Site, area: Area, names: &Names, fragment: Option<u8>, glue: Option<f64>) -> Result<Edit> {
    let materials = match (names, fragment, glue) {
        (Names::One(name), Some(fragment), None) => {
            return Ok(Edit::Fragment { fragment, material: site.materials.number(name)? });
        }
        (_, Some(_), _) => return Err(Error::new("a loose fragment has one material, and takes no glue")),
        (Names::One(name), ..) => [site.materials.number(name)?; 4],
        (Names::Each(names), ..) => {
            let count = shape(area, "a list of materials")?.fragments.len();
            if names.len() != count {
                return Err(Error::new(format!("this kind has {count} fragments, and material lists {}", names.len())));
            }
            let [a, b, c, d] = [0, 1, 2, 3].map(|index| site.materials.number(&names[index % count]));
            [a?, b?, c?, d?]
        }
    };
    Ok(Edit::Set { materials, glue: one_of("the grade of glue", glue.unwrap_or(0.0), HOLDS.len())? })
}

pub fn perform(state: &mut State, request: &Request) -> Result<Reply> {
    use Request::{Coat, Get, Glue, Join, Remove, Set, Split, Stats};
    let (node, area) = match request {
        Stats { node } => return Ok(Reply::of(site(state, node)?.statistics())),
        Get { node, at } => {
            let cell = area(at, None)?.single().ok_or_else(|| Error::new("at needs a kind: [a, b, h, kind]"))?;
            return Ok(Reply::of(json!({"block": site(state, node)?.describe(cell)?})));
        }
        Set { node, at, to, .. }
        | Remove { node, at, to, .. }
        | Split { node, at, to }
        | Join { node, at, to }
        | Coat { node, at, to, .. }
        | Glue { node, at, to, .. } => (node, area(at, to.as_deref())?),
    };
    let site = site(state, node)?;
    let edit = match request {
        Set { material, fragment: number, glue, .. } => set(site, area, material, fragment(area, *number)?, *glue)?,
        Remove { fragment: number, .. } => {
            fragment(area, *number)?.map_or(Edit::Remove, |fragment| Edit::Fragment { fragment, material: 0 })
        }
        Coat { coating, color, face: own, fragment: number, .. } => Edit::Coat {
            fragment: fragment(area, *number)?,
            face: face(area, *own)?,
            coat: edit::coat(coating, *color)?,
        },
        Glue { grade, face: own, .. } => {
            Edit::Glue { face: face(area, *own)?, grade: one_of("the grade", *grade, HOLDS.len())? }
        }
        Split { .. } => Edit::Split,
        _ => Edit::Join,
    };
    Ok(Reply::of(json!({"blocks": site.edit(area, edit)?})))
}
