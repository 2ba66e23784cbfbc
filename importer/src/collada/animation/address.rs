//! Resolves a channel's `target`, such as `node-Cam.01/rotationZ.ANGLE` or `box/transform(3)(2)`.

use crate::collada::xml::Element;

/// Which of an element's numbers a channel animates.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    Whole,
    Index(usize),
    /// Two indices into a matrix, in the order written.
    Cell(usize, usize),
}

/// Ids and sids may hold dots themselves, so the last part is tried whole before a selection is cut from it.
pub fn resolve<'a>(root: Element<'a>, target: &str) -> Option<(Element<'a>, Selection)> {
    let target = target.trim().trim_start_matches('#');
    if let Some(element) = walk(root, target) {
        return Some((element, Selection::Whole));
    }
    if let Some((path, last)) = strip_index(target) {
        let cell = strip_index(path).and_then(|(path, first)| Some((walk(root, path)?, Selection::Cell(first, last))));
        return cell.or_else(|| Some((walk(root, path)?, Selection::Index(last))));
    }
    let (path, member) = target.rsplit_once('.')?;
    let element = walk(root, path)?;
    let index = match member.to_ascii_uppercase().as_str() {
        "ANGLE" if element.name() == "rotate" => 3,
        "X" | "R" | "S" | "U" | "ANGLE" | "TIME" => 0,
        "Y" | "G" | "T" | "V" => 1,
        "Z" | "B" | "P" => 2,
        "W" | "A" | "Q" => 3,
        _ => return None,
    };
    Some((element, Selection::Index(index)))
}

/// Returns the element that holds the numbers of a target. Morph weights are addressed by their source or by its array,
/// and an effect's value by itself, its slot or its parameter.
pub fn holder_of_numbers(target: Element<'_>) -> Element<'_> {
    let is_value =
        |child: &Element| matches!(child.name(), "bool" | "float" | "float2" | "float3" | "float4" | "color");
    if target.name() == "float_array" { target.parent() } else { target.children().find(is_value).unwrap_or(target) }
}

/// OpenCOLLADA for 3ds Max aims a material's opacity at its specular colour, which has that sid only if it is animated
/// too. Returns the `<transparency>` of the effect, if `target` could be such a channel's.
pub fn max_opacity<'a>(root: Element<'a>, target: &str) -> Option<Element<'a>> {
    let (id, _) = target.trim().strip_suffix("specular").filter(|path| path.ends_with('/'))?.split_once('/')?;
    root.with_id(id).find(|element| element.name() == "effect")?.find("transparency")
}

fn strip_index(path: &str) -> Option<(&str, usize)> {
    let (path, index) = path.strip_suffix(')')?.rsplit_once('(')?;
    Some((path, index.trim().parse::<u16>().ok()?.into()))
}

fn walk<'a>(root: Element<'a>, path: &str) -> Option<Element<'a>> {
    let mut parts = path.split('/');
    let id = parts.next()?;
    let by_sids = root.with_id(id).find_map(|start| parts.clone().try_fold(start, scoped));
    by_sids.or_else(|| root.with_id(id).find_map(|start| loosely_named(start, parts.clone().next_back()?)))
}

/// Exporters aim at values to which they gave no sid, and name an effect's technique otherwise than it is. Then the last
/// part of the path alone is taken as a sid, a parameter or an element's name.
fn loosely_named<'a>(owner: Element<'a>, name: &str) -> Option<Element<'a>> {
    let is_parameter = |element: &Element| element.name() == "setparam" && element.attribute("ref") == Some(name);
    match owner.name() {
        "node" if name.eq_ignore_ascii_case("visibility") => owner.extra("visibility"),
        "material" => owner.descendants().find(is_parameter),
        "effect" | "light" | "camera" => scoped(owner, name).or_else(|| owner.find(name)),
        _ => None,
    }
}

/// The nearest element of a sid below `scope`. A child node's transforms are its own: a channel whose target was
/// optimised away must not fall through to them.
fn scoped<'a>(scope: Element<'a>, sid: &str) -> Option<Element<'a>> {
    let has_sid = |element: &Element| element.attribute("sid") == Some(sid);
    let is_in_scope = |element: &Element| element.name() == "node" || element.parent().name() != "node";
    scope.children().find(has_sid).or_else(|| scope.descendants().filter(has_sid).find(is_in_scope))
}
