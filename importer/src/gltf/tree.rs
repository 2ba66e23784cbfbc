//! Walks the nodes of the file's scene into a tree, with a child node for each GPU instance.

use super::{
    binary::{Accessor, BinaryData},
    json::{Attributes, ElementType, Index, Node, Root},
};
use crate::{
    limits::NodeBudget,
    names,
    source::{NewNode, NodeFlags, NodeTree, NodeTreeBuilder},
};
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use rustc_hash::FxHashMap;
use std::ops::Range;
use vizir_formats::{Result, SourceLocation, WarningKind, Warnings, transform::Transform};

pub struct Tree {
    pub nodes: NodeTree,
    /// For each of the file's nodes, unless the scene leaves it out.
    pub placed: Vec<Option<PlacedNode>>,
    /// The file's nodes that are in the scene, in the tree's order.
    order: Vec<Index>,
}

/// One of the file's nodes in the tree.
#[derive(Clone)]
pub struct PlacedNode {
    pub node: usize,
    /// The nodes that show its mesh: itself, or its GPU instances.
    pub mesh_holders: Range<usize>,
}

/// The cameras or lights of a scene.
pub struct Attachments<T> {
    pub items: Vec<T>,
    /// The `items` that each of the file's has become.
    pub occurrences: FxHashMap<Index, Vec<usize>>,
}

impl<T> Default for Attachments<T> {
    fn default() -> Self {
        Self { items: Vec::new(), occurrences: FxHashMap::default() }
    }
}

impl<T> Attachments<T> {
    pub fn push(&mut self, index: Index, item: T) {
        self.occurrences.entry(index).or_default().push(self.items.len());
        self.items.push(item);
    }
}

impl Tree {
    pub fn read(root: &Root, data: &BinaryData, warnings: &mut Warnings) -> Result<Self> {
        check_hierarchy(root)?;
        let (place, top_nodes) = top_nodes(root, warnings)?;
        let mut walker = Walker {
            root,
            data,
            builder: NodeTreeBuilder::new(root.place.clone(), count_within_limit(root)?),
            placed: vec![None; root.nodes.items.len()],
            order: Vec::new(),
            warnings,
        };
        for index in top_nodes {
            root.nodes.get(index, &place)?;
            walker.add(index, None)?;
        }
        let Walker { builder, placed, order, .. } = walker;
        if order.is_empty() && !root.meshes.items.is_empty() {
            warnings.add(WarningKind::Unsupported, &place, "the meshes are left out, since no node shows them");
        }
        Ok(Self { nodes: builder.finish(), placed, order })
    }

    /// Returns the file's nodes that are in the scene, in the tree's order.
    pub fn iter<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = (&'a Node, &'a PlacedNode)> {
        self.order.iter().filter_map(|&index| Some((&root.nodes[index], self.placed[index.get()].as_ref()?)))
    }
}

/// Refuses links that are out of range, nodes with two parents, and cycles.
fn check_hierarchy(root: &Root) -> Result<()> {
    let mut parents = vec![None; root.nodes.items.len()];
    for (parent, node) in root.nodes.iter() {
        let place = root.nodes.place(parent);
        for &child in &node.children {
            root.nodes.get(child, &place)?;
            if let Some(other) = parents[child.get()].replace(parent) {
                return Err(place.error(format!(
                    "nodes[{}] is already a child of nodes[{}]",
                    child.get(),
                    other.get()
                )));
            }
        }
    }
    // Each walk up ends at the top or at an earlier walk's path, unless it meets its own.
    let mut walks = vec![None; parents.len()];
    for (start, _) in root.nodes.iter() {
        for node in std::iter::successors(Some(start), |node| parents[node.get()]) {
            match walks[node.get()] {
                None => walks[node.get()] = Some(start),
                Some(walk) if walk == start => {
                    return Err(root.nodes.place(node).error("the node is its own ancestor"));
                }
                Some(_) => break,
            }
        }
    }
    Ok(())
}

/// Returns the most nodes that the tree can have, once it has held the GPU instances and their parts to the limit.
fn count_within_limit(root: &Root) -> Result<usize> {
    let mut budget = NodeBudget::default();
    let mut count = 1 + root.nodes.items.len();
    for (index, node) in root.nodes.iter() {
        let first_attribute = node.instancing().and_then(|attributes| attributes.iter().next());
        let Some(((_, accessor), mesh)) = first_attribute.zip(node.mesh) else { continue };
        let place = root.nodes.place(index);
        let instances = root.accessors.get(accessor, &place)?.count.get();
        budget.charge(instances.max(1).saturating_mul(1 + root.meshes.get(mesh, &place)?.part_count()), 0, &place)?;
        count += instances;
    }
    Ok(count)
}

/// Returns the place and the nodes of the scene that the file names, else of its first. With no scene, all nodes are shown.
fn top_nodes(root: &Root, warnings: &mut Warnings) -> Result<(SourceLocation, Vec<Index>)> {
    if root.scenes.items.is_empty() {
        let mut is_child = vec![false; root.nodes.items.len()];
        root.nodes.items.iter().flat_map(|node| &node.children).for_each(|child| is_child[child.get()] = true);
        let tops = root.nodes.iter().map(|(index, _)| index).filter(|index| !is_child[index.get()]);
        return Ok((root.place.clone(), tops.collect()));
    }
    let shown = root.scene.unwrap_or_default();
    let scene = root.scenes.get(shown, &root.place.within("scene"))?;
    for (index, other) in root.scenes.iter().filter(|&(index, other)| index != shown && !other.nodes.is_empty()) {
        let name = other.name.get().map(|name| format!(" \"{}\"", names::abridged(name))).unwrap_or_default();
        let cause = format!("the scene{name} is left out; only the file's default scene is imported");
        warnings.add(WarningKind::Unsupported, &root.scenes.place(index), cause);
    }
    Ok((root.scenes.place(shown), scene.nodes.to_vec()))
}

struct Walker<'a> {
    root: &'a Root,
    data: &'a BinaryData<'a>,
    builder: NodeTreeBuilder,
    placed: Vec<Option<PlacedNode>>,
    order: Vec<Index>,
    warnings: &'a mut Warnings,
}

impl Walker<'_> {
    fn add(&mut self, index: Index, parent_name: Option<&str>) -> Result<()> {
        let node = &self.root.nodes[index];
        let place = self.root.nodes.place(index);
        if self.placed[index.get()].is_some() {
            return Err(place.error("the scene holds this node twice"));
        }
        let mesh = node.mesh.map(|mesh| self.root.meshes.get(mesh, &place)).transpose()?;
        // Blender before 3.2 put each camera and light into a child node, which it named after the object.
        let is_helper = node
            .name
            .get()
            .and_then(|name| name.strip_suffix("_Orientation"))
            .is_some_and(|name| Some(name) == parent_name);
        let own = self.builder.open(NewNode {
            place: place.clone(),
            name: node.name.get().or_else(|| mesh?.name.get()).map(Into::into),
            has_made_up_name: is_helper || node.name.get().is_none(),
            transform: node.matrix.as_deref().map_or_else(|| parts(node).to_affine(), affine),
            flags: NodeFlags { visible: node.is_visible(), ..NodeFlags::default() },
        })?;
        let mut mesh_holders = own..own + 1;
        if let Some(attributes) = node.instancing() {
            if node.skin.is_some() {
                self.warnings.add(WarningKind::Deformer, &place, "a skinned mesh's GPU instances are left out");
            } else {
                mesh_holders = own + 1..own + 1 + self.add_instances(attributes, &place)?;
            }
        }
        self.placed[index.get()] = Some(PlacedNode { node: own, mesh_holders });
        self.order.push(index);
        for &child in &node.children {
            self.add(child, node.name.get())?;
        }
        self.builder.close();
        Ok(())
    }

    /// Adds a node for each GPU instance, and returns their number.
    fn add_instances(&mut self, attributes: &Attributes, place: &SourceLocation) -> Result<usize> {
        let mut counts = Vec::new();
        for (semantic, accessor) in attributes.iter() {
            counts.push(self.root.accessors.get(accessor, place)?.count.get());
            if !matches!(semantic, "TRANSLATION" | "ROTATION" | "SCALE") {
                let cause = format!("the instances' attribute {} is left out", names::abridged(semantic));
                self.warnings.add(WarningKind::Unsupported, place, cause);
            }
        }
        let count = counts[0];
        if counts.iter().any(|&other| other != count) {
            return Err(place.error("the attributes of its instances differ in count"));
        }
        let open =
            |semantic, kind| attributes.get(semantic).map(|it| self.data.accessor(it, &[kind], place)).transpose();
        let translations = open("TRANSLATION", ElementType::Vec3)?;
        let rotations = open("ROTATION", ElementType::Vec4)?;
        let scales = open("SCALE", ElementType::Vec3)?;
        for instance in 0..count {
            let value = |accessor: &Accessor| DVec4::from(accessor.get(instance).map(f64::from));
            let transform = DAffine3::from_scale_rotation_translation(
                scales.as_ref().map_or(DVec3::ONE, |it| value(it).truncate()),
                rotations.as_ref().map_or(DQuat::IDENTITY, |it| unit_quaternion(value(it))),
                translations.as_ref().map_or(DVec3::ZERO, |it| value(it).truncate()),
            );
            self.builder.open(NewNode { place: place.clone(), transform, ..NewNode::default() })?;
            self.builder.close();
        }
        Ok(count)
    }
}

/// Returns a node's translation, rotation and scale.
pub fn parts(node: &Node) -> Transform {
    node.matrix.as_deref().map(|matrix| Transform::from_affine(&affine(matrix))).unwrap_or_else(|| Transform {
        translation: node.translation.as_deref().map_or(DVec3::ZERO, |&parts| parts.into()),
        rotation: node.rotation.as_deref().map_or(DQuat::IDENTITY, |&parts| unit_quaternion(parts.into())),
        scale: node.scale.as_deref().map_or(DVec3::ONE, |&parts| parts.into()),
        shear: DVec3::ZERO,
    })
}

/// Drops the last row of a column-major matrix.
pub fn affine(matrix: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(matrix))
}

/// Rounding and quantisation leave a rotation off unit length, which would scale the node.
pub fn unit_quaternion(parts: DVec4) -> DQuat {
    DQuat::from_vec4(parts.normalize_or(DVec4::W))
}
