//! `<visual_scene>`: its nodes, with every `<instance_node>` expanded.

use super::{
    asset::{Assets, Holder},
    properties, scenes, transform,
    xml::Element,
};
use crate::{
    limits,
    source::{AxisConversion, NewNode, NodeFlags, NodeTree, NodeTreeBuilder},
};
use rustc_hash::FxHashMap;
use vizir_formats::{Error, Result, WarningKind, Warnings};

pub struct Tree<'a> {
    pub nodes: NodeTree,
    /// The `<node>` of each node. The root's is the `<visual_scene>`, as is that of a scene that a node instances.
    pub elements: Vec<Element<'a>>,
    /// The unit and axes of each node. A library node may inherit others in each of its instances.
    pub axes: Vec<AxisConversion>,
}

impl<'a> Tree<'a> {
    pub fn read(root: Element<'a>, assets: &Assets<'a>, warnings: &mut Warnings) -> Result<Self> {
        let scene = scenes::of_model(root, warnings)?;
        let mut sizes = FxHashMap::default();
        let count = measure(scene, 0, assets, &mut sizes, warnings)?.nodes as usize;
        for other in scenes::all(root).filter(|&other| other != scene && !sizes.contains_key(&other)) {
            other.warn(
                warnings,
                WarningKind::Unsupported,
                "this <visual_scene> is not the file's scene, and is left out",
            );
        }
        let nodes = NodeTreeBuilder::new(scene.place(), count);
        let mut expander =
            Expander { assets, nodes, elements: Vec::with_capacity(count), axes: Vec::with_capacity(count) };
        let axes = assets.of(scene).axes;
        expander.elements.push(scene);
        expander.axes.push(axes);
        expander.add_children(Holder { element: scene, axes }, NodeFlags::default(), false, warnings)?;
        Ok(Self { nodes: expander.nodes.finish(), elements: expander.elements, axes: expander.axes })
    }

    /// A node, as it holds what it instances.
    pub fn holder(&self, node: usize) -> Holder<'a> {
        Holder { element: self.elements[node], axes: self.axes[node] }
    }

    /// The `<visual_scene>`.
    pub fn scene(&self) -> Element<'a> {
        self.elements[NodeTree::ROOT]
    }

    /// Each element of a name, such as `instance_camera`, with the index of the node that holds it.
    pub fn instances(&self, name: &'static str) -> impl Iterator<Item = (usize, Element<'a>)> {
        let of_node =
            move |(node, element): (usize, &Element<'a>)| element.all(name).map(move |instance| (node, instance));
        self.elements.iter().enumerate().flat_map(of_node)
    }
}

/// Adds nodes depth first, once they have been [measured](measure).
struct Expander<'a, 'b> {
    assets: &'b Assets<'a>,
    nodes: NodeTreeBuilder,
    elements: Vec<Element<'a>>,
    axes: Vec<AxisConversion>,
}

impl<'a> Expander<'a, '_> {
    /// `is_instanced` says that an `<instance_node>` led to the parent or to a node above it.
    fn add_children(
        &mut self,
        parent: Holder<'a>,
        parent_flags: NodeFlags,
        is_instanced: bool,
        warnings: &mut Warnings,
    ) -> Result<()> {
        for child in parent.element.children() {
            let element = match child.name() {
                "node" => child,
                // Broken links were reported when the nodes were measured.
                "instance_node"
                    if let Some(target) = scenes::instanced_by(child, self.assets, &mut Warnings::default()) =>
                {
                    target
                }
                _ => continue,
            };
            let is_instanced = is_instanced || element != child;
            let flags = properties::flags(element, parent_flags, warnings);
            let axes = self.assets.held_by(element, parent).axes;
            self.nodes.open(NewNode {
                place: element.place(),
                name: element.label().map(str::to_owned),
                // The id of a library node, which all its instances share, yields to the name of the node that instances
                // it.
                has_made_up_name: is_instanced && element.attribute("name").is_none(),
                transform: axes.transform(&transform::of_node(element)?),
                flags,
            })?;
            self.elements.push(element);
            self.axes.push(axes);
            self.add_children(Holder { element, axes }, flags, is_instanced, warnings)?;
            self.nodes.close();
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct ExpandedSize {
    nodes: u64,
    elements: u64,
    depth: usize,
}

/// Counts what a node would expand to, without expanding it. `None` in `sizes` marks a node that is being counted.
fn measure<'a>(
    node: Element<'a>,
    level: usize,
    assets: &Assets<'a>,
    sizes: &mut FxHashMap<Element<'a>, Option<ExpandedSize>>,
    warnings: &mut Warnings,
) -> Result<ExpandedSize> {
    let too_deep = || node.limit_error(format!("nodes are nested past the limit of {} deep", limits::NODE_DEPTH));
    if level > limits::NODE_DEPTH {
        return Err(too_deep());
    }
    let mut size = ExpandedSize { nodes: 1, elements: 1, depth: 0 };
    for child in node.children() {
        let inner = match child.name() {
            "node" => measure(child, level + 1, assets, sizes, warnings)?,
            "instance_node" => {
                let Some(target) = scenes::instanced_by(child, assets, warnings) else { continue };
                let known = match sizes.insert(target, None) {
                    Some(Some(known)) => known,
                    Some(None) => return Err(child.error("this instance makes a node hold itself")),
                    None => measure(target, level + 1, assets, sizes, warnings)?,
                };
                sizes.insert(target, Some(known));
                known
            }
            _ => ExpandedSize { nodes: 0, elements: 1 + child.descendants().len() as u64, depth: 0 },
        };
        size.nodes += inner.nodes;
        size.elements += inner.elements;
        size.depth = size.depth.max(inner.depth + usize::from(inner.nodes > 0));
        if size.elements > limits::INSTANCED_ELEMENTS {
            return Err(too_large(node, limits::INSTANCED_ELEMENTS, "elements"));
        }
        if size.nodes > limits::NODES {
            return Err(too_large(node, limits::NODES, "nodes"));
        }
    }
    if size.depth > limits::NODE_DEPTH { Err(too_deep()) } else { Ok(size) }
}

/// The error for a scene that has more than `limit` of something, when every instance is counted.
pub fn too_large(element: Element, limit: u64, what: &str) -> Error {
    element.limit_error(format!("with its instances the scene is past the limit of {limit} {what}"))
}
