//! The visual scene with every `<instance_node>` expanded, as a list in document order.

use crate::{limits, read::document::Element};
use rustc_hash::FxHashMap;
use vizir_formats::{Result, WarningKind, Warnings};

/// One occurrence of a `<node>`. Item 0 is the `<visual_scene>`, and an item's descendants follow it.
pub struct Item<'a> {
    pub element: Element<'a>,
    /// Item 0 is its own parent.
    pub parent: usize,
    /// The index after its last descendant.
    pub end: usize,
}

pub struct Tree<'a> {
    pub items: Vec<Item<'a>>,
}

impl<'a> Tree<'a> {
    pub fn read(root: Element<'a>, warnings: &mut Warnings) -> Result<Self> {
        let scene = visual_scene(root, warnings)?;
        let mut sizes = FxHashMap::default();
        measure(scene, 0, &mut sizes, warnings)?;
        let mut tree = Self { items: Vec::new() };
        tree.expand(scene, 0);
        Ok(tree)
    }

    fn expand(&mut self, element: Element<'a>, parent: usize) {
        let index = self.items.len();
        self.items.push(Item { element, parent, end: index });
        for child in element.children() {
            match child.name() {
                "node" => self.expand(child, index),
                "instance_node" => child.require("url", "node").into_iter().for_each(|node| self.expand(node, index)),
                _ => {}
            }
        }
        self.items[index].end = self.items.len();
    }

    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| Some(child).filter(|&child| child < self.items[index].end);
        std::iter::successors(within(index + 1), move |&child| within(self.items[child].end))
    }

    /// The item, its parent and so on, without item 0.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&index| Some(self.items[index].parent)).take_while(|&index| index != 0)
    }

    /// The item's name, else its id, else that of its nearest ancestor with one: 3ds Max puts what a node holds into
    /// a nameless child when its pivot is off centre.
    pub fn label(&self, index: usize) -> Option<&'a str> {
        self.lineage(index).find_map(|index| self.items[index].element.label())
    }

    /// As [`Self::label`], but the id of a library node, which all its instances share, yields to the label of the node
    /// that instances it.
    pub fn instance_label(&self, index: usize) -> Option<&'a str> {
        let element = |index: usize| self.items[index].element;
        let is_instanced = |&index: &usize| element(index).parent() != element(self.items[index].parent);
        let shared_from = self.lineage(index).filter(is_instanced).last().unwrap_or(usize::MAX);
        let own = |index| if index >= shared_from { element(index).get("name") } else { element(index).label() };
        self.lineage(index).find_map(own).or_else(|| self.label(index))
    }

    /// Each child of a name, such as `instance_camera`, with the index of the item that holds it.
    pub fn instances(&self, name: &'static str) -> impl Iterator<Item = (usize, Element<'a>)> {
        self.items.iter().enumerate().flat_map(move |(index, item)| item.element.all(name).map(move |it| (index, it)))
    }
}

fn visual_scene<'a>(root: Element<'a>, warnings: &mut Warnings) -> Result<Element<'a>> {
    let scenes = root.all("library_visual_scenes").flat_map(|library| library.all("visual_scene"));
    let instance = root.child("scene").and_then(|scene| scene.child("instance_visual_scene"));
    let chosen = instance.and_then(|it| it.follow("url", "visual_scene", warnings)).or_else(|| scenes.clone().next());
    let chosen = chosen.ok_or_else(|| root.error("the file holds no <visual_scene>, so there is nothing to show"))?;
    for other in scenes.filter(|&scene| scene != chosen) {
        other.warn(warnings, WarningKind::Unsupported, "this <visual_scene> is not the file's scene, and is left out");
    }
    Ok(chosen)
}

#[derive(Clone, Copy)]
struct Size {
    nodes: u64,
    elements: u64,
    depth: usize,
}

/// Counts what a node would expand to, without expanding it. `None` in `sizes` marks a node that is being counted.
fn measure<'a>(
    node: Element<'a>,
    level: usize,
    sizes: &mut FxHashMap<Element<'a>, Option<Size>>,
    warnings: &mut Warnings,
) -> Result<Size> {
    let too_deep = || node.error(format!("nodes are nested past the limit of {} deep", limits::NODE_DEPTH));
    if level > limits::NODE_DEPTH {
        return Err(too_deep());
    }
    let mut size = Size { nodes: 1, elements: 1, depth: 0 };
    for child in node.children() {
        let inner = match child.name() {
            "node" => measure(child, level + 1, sizes, warnings)?,
            "instance_node" => {
                let Some(target) = child.follow("url", "node", warnings) else { continue };
                let known = match sizes.insert(target, None) {
                    Some(Some(known)) => known,
                    Some(None) => return Err(child.error("this instance makes a node hold itself")),
                    None => measure(target, level + 1, sizes, warnings)?,
                };
                sizes.insert(target, Some(known));
                known
            }
            _ => Size { nodes: 0, elements: 1 + child.descendants().len() as u64, depth: 0 },
        };
        size.nodes += inner.nodes;
        size.elements += inner.elements;
        size.depth = size.depth.max(inner.depth + usize::from(inner.nodes > 0));
        if size.elements > limits::INSTANCED_ELEMENTS {
            let limit = limits::INSTANCED_ELEMENTS;
            return Err(node.error(format!("with its instances the scene is past the limit of {limit} elements")));
        }
        if size.nodes > limits::NODES {
            return Err(
                node.error(format!("with its instances the scene is past the limit of {} nodes", limits::NODES))
            );
        }
    }
    if size.depth > limits::NODE_DEPTH { Err(too_deep()) } else { Ok(size) }
}
