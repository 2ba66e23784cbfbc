//! Builds the scene file's tree of nodes.

use super::{
    animated, cameras,
    clips::{TrackNames, TrackTarget},
    material::MaterialVariant,
    material_files::MaterialFiles,
};
use crate::{
    limits::NodeBudget,
    names,
    process::{Marker, ProcessedMesh},
    source::{MeshInstance, NodeTree, SourceScene},
};
use glam::DAffine3;
use std::{collections::BTreeMap, ops::Range};
use vizir_formats::{
    Result, SourceLocation, WarningKind, Warnings,
    scene::{Kind, Mesh, Model, MorphWeight, Node},
    transform::Transform,
};

#[derive(Clone, Copy)]
pub struct SceneInputs<'a> {
    pub source: &'a SourceScene,
    pub meshes: &'a [ProcessedMesh],
    /// For each mesh instance.
    pub markers: &'a [Option<Box<Marker>>],
    /// For each mesh.
    pub geometry_names: &'a [String],
    pub track_names: &'a TrackNames,
}

/// Returns the root, which is called `name`. The variants that its meshes use are added to `materials`.
pub fn build<'a>(
    inputs: SceneInputs<'a>,
    name: &str,
    materials: &mut MaterialFiles<'a>,
    warnings: &mut Warnings,
) -> Result<Node> {
    let SceneInputs { source, meshes, .. } = inputs;
    let mut builder = SceneBuilder { inputs, materials, budget: NodeBudget::default() };
    let mut children = builder.attachments(NodeTree::ROOT)?;
    for child in source.nodes.children(NodeTree::ROOT) {
        children.push(builder.subtree(child)?);
    }
    for instance in source.mesh_instances.iter().filter(|instance| meshes[instance.mesh].is_skinned()) {
        let model = builder.skinned_model(instance, warnings)?;
        children.push(builder.with_visibility_of_ancestry(model, instance.node)?);
    }
    let place = source.nodes[NodeTree::ROOT].place.clone();
    builder.charge(Node { place, name: names::xml_safe(name), children, ..Node::default() })
}

/// The nodes that lead to a skin's joints. Each joint comes with its index in the geometry's joint table.
type Skeleton = BTreeMap<usize, Option<u32>>;

struct SceneBuilder<'a, 'm> {
    inputs: SceneInputs<'a>,
    materials: &'m mut MaterialFiles<'a>,
    budget: NodeBudget,
}

impl<'a> SceneBuilder<'a, '_> {
    fn subtree(&mut self, index: usize) -> Result<Node> {
        let nodes = &self.inputs.source.nodes;
        let mut node = self.group(index)?;
        node.children = self.attachments(index)?;
        if nodes[index].flags.hides_descendants || nodes.children(index).next().is_none() {
            self.give_visibility(&mut node, index)?;
        } else if self.has_visibility(index) && !node.children.is_empty() {
            let name = format!("{}.contents", node.name);
            let mut contents = self.charge(Node { place: node.place.clone(), name, ..Node::default() })?;
            self.give_visibility(&mut contents, index)?;
            contents.children = std::mem::take(&mut node.children);
            node.children = vec![contents];
        }
        // A node that holds one thing becomes that thing. But a camera, light, room or portal has a transform of its
        // own to merge in, which children and tracks must not get.
        let is_static_leaf = node.track.is_none() && nodes.children(index).next().is_none();
        let is_model = |node: &Node| matches!(node.kind, Kind::Model(_));
        if node.children.len() == 1
            && let Some(only) = node.children.pop_if(|only| is_static_leaf || is_model(only))
        {
            if !is_model(&only) {
                node.transform = Transform::from_affine(&(node.transform.to_affine() * only.transform.to_affine()));
                node.name = only.name;
            }
            node.kind = only.kind;
            node.animated = node.animated.into_iter().chain(only.animated).collect();
            node.children = only.children;
            self.budget.refund_node();
        }
        node.children.reserve_exact(nodes.children(index).count());
        for child in nodes.children(index) {
            node.children.push(self.subtree(child)?);
        }
        node.children.shrink_to_fit();
        Ok(node)
    }

    /// Whether a source node is hidden, or its visibility is animated.
    fn has_visibility(&self, index: usize) -> bool {
        !self.inputs.source.nodes[index].flags.visible || animated::visibility(self.inputs.track_names, index).is_some()
    }

    /// Gives the visibility of a source node to a node that has none of its own.
    fn give_visibility(&mut self, node: &mut Node, index: usize) -> Result<()> {
        node.hidden = !self.inputs.source.nodes[index].flags.visible;
        let Some(visibility) = animated::visibility(self.inputs.track_names, index) else { return Ok(()) };
        self.budget.charge(0, visibility.track.len(), &node.place)?;
        node.animated = [visibility].into();
        Ok(())
    }

    /// Makes a model that stands at the root show when the source node that holds it does.
    fn with_visibility_of_ancestry(&mut self, mut model: Node, holder: usize) -> Result<Node> {
        let nodes = &self.inputs.source.nodes;
        for index in nodes.ancestry(holder).filter(|&index| index == holder || nodes[index].flags.hides_descendants) {
            if !self.has_visibility(index) {
                continue;
            } else if model.hidden || !model.animated.is_empty() {
                model = self.charge(Node { place: model.place.clone(), children: vec![model], ..Node::default() })?;
            }
            self.give_visibility(&mut model, index)?;
        }
        Ok(model)
    }

    /// Returns a group with a source node's name, transform and track.
    fn group(&mut self, index: usize) -> Result<Node> {
        let source = &self.inputs.source.nodes[index];
        self.charge(Node {
            place: source.place.clone(),
            name: source.name.as_deref().map(names::xml_safe).unwrap_or_default(),
            transform: Transform::from_affine(&source.transform),
            track: self.inputs.track_names.get(TrackTarget::Node(index)),
            ..Node::default()
        })
    }

    /// Returns a node for each camera, light and mesh that a source node holds, except for skinned meshes.
    fn attachments(&mut self, node: usize) -> Result<Vec<Node>> {
        let SceneInputs { source, meshes, markers, .. } = self.inputs;
        let mut attachments = Vec::new();
        for camera in &source.cameras[held_by(node, &source.cameras, |camera| camera.node)] {
            let kind = Kind::Camera(cameras::node(camera).into());
            attachments.push(self.leaf(&camera.place, &camera.name, &camera.node_from_camera, kind)?);
        }
        for index in held_by(node, &source.lights, |light| light.node) {
            let light = &source.lights[index];
            let name = source.nodes.nearest_name(node).unwrap_or(&light.name);
            let kind = Kind::Light(light.light.clone().into());
            let animated = animated::light_values(self.inputs.track_names, index);
            attachments.push(Node { animated, ..self.leaf(&light.place, name, &light.node_from_light, kind)? });
        }
        for index in held_by(node, &source.mesh_instances, |instance| instance.node) {
            let instance = &source.mesh_instances[index];
            if let Some(marker) = &markers[index] {
                let name = source.nodes.object_name(node).unwrap_or_default();
                attachments.push(self.leaf(&instance.place, name, &marker.node_from_marker, marker.kind.clone())?);
            } else if !meshes[instance.mesh].is_skinned() {
                attachments.push(self.model(instance, String::new())?);
            }
        }
        Ok(attachments)
    }

    fn leaf(&mut self, place: &SourceLocation, name: &str, transform: &DAffine3, kind: Kind) -> Result<Node> {
        let transform = Transform::from_affine(transform);
        self.charge(Node { place: place.clone(), name: names::xml_safe(name), transform, kind, ..Node::default() })
    }

    fn model(&mut self, instance: &'a MeshInstance, name: String) -> Result<Node> {
        let mesh = &self.inputs.meshes[instance.mesh];
        let mut children = Vec::with_capacity(mesh.submeshes.len());
        for (submesh, binding) in mesh.submeshes.iter().zip(&instance.materials) {
            let material = self.materials.resource_name(MaterialVariant {
                binding,
                double_sided: instance.double_sided,
                vertex_colors: submesh.has_colors,
                skinned: mesh.is_skinned(),
            });
            let flags = self.inputs.source.nodes[instance.node].flags.meshes;
            let kind = Kind::Mesh(Mesh { material: material.into(), flags, ..submesh.range });
            let animated = animated::material_values(self.inputs.track_names, binding.material);
            let transform = Transform { translation: mesh.origin, ..Transform::default() };
            children.push(self.charge(Node {
                place: instance.place.clone(),
                transform,
                kind,
                animated,
                ..Node::default()
            })?);
        }
        let morphs = mesh.morph_weights.iter().flatten().enumerate().map(|(target, &weight)| MorphWeight {
            target: mesh.geometry.morphs[target].name.clone(),
            weight,
            track: [Some(instance.node), None].into_iter().find_map(|node| {
                self.inputs.track_names.get(TrackTarget::MorphWeight { mesh: instance.mesh, target, node })
            }),
        });
        let geometry = self.inputs.geometry_names[instance.mesh].clone();
        let kind = Kind::Model(Model { geometry, morphs: morphs.collect(), lod_distances: Vec::new() });
        self.charge(Node { place: instance.place.clone(), name, kind, children, ..Node::default() })
    }

    /// A skin moves with its joints and not with the node that holds it, and Horde3D wants the joints below the model.
    /// So a skinned model stands at the root, with a copy of the nodes that lead to its joints.
    fn skinned_model(&mut self, instance: &'a MeshInstance, warnings: &mut Warnings) -> Result<Node> {
        let nodes = &self.inputs.source.nodes;
        let mut skeleton = Skeleton::new();
        for (table_index, joint) in (1..).zip(self.inputs.meshes[instance.mesh].joints.iter().flatten()) {
            let Some(node) = instance.joint_nodes[joint.source_index] else {
                let cause = format!("the joint \"{}\" is not in the scene, and moves nothing", joint.name);
                warnings.add(WarningKind::Deformer, &instance.place, cause);
                continue;
            };
            for ancestor in nodes.ancestry(node) {
                skeleton.entry(ancestor).or_insert(None);
            }
            skeleton.insert(node, Some(table_index));
        }
        let name = format!("{}.skin", names::xml_safe(nodes.nearest_name(instance.node).unwrap_or("node")));
        let mut model = self.model(instance, name)?;
        model.children.extend(self.copy_skeleton(NodeTree::ROOT, &skeleton)?);
        Ok(model)
    }

    /// Copies the part of a skeleton that is below `parent`.
    fn copy_skeleton(&mut self, parent: usize, skeleton: &Skeleton) -> Result<Vec<Node>> {
        let nodes = &self.inputs.source.nodes;
        let descendants = skeleton.range(parent + 1..nodes[parent].subtree_end);
        let mut copies = Vec::new();
        for (&node, table_index) in descendants.filter(|&(&node, _)| nodes[node].parent == parent) {
            let kind = table_index.map_or(Kind::Group, Kind::Joint);
            copies.push(Node { kind, children: self.copy_skeleton(node, skeleton)?, ..self.group(node)? });
        }
        copies.shrink_to_fit();
        Ok(copies)
    }

    /// Counts a node against the limits, without its children, and hands it back.
    fn charge(&mut self, node: Node) -> Result<Node> {
        let track_bytes = |track: &Option<String>| track.as_ref().map_or(0, String::len);
        let mut nodes = 1 + node.animated.len();
        let mut name_bytes = node.name.len() + track_bytes(&node.track);
        name_bytes += node.animated.iter().map(|animated| animated.track.len()).sum::<usize>();
        match &node.kind {
            Kind::Mesh(mesh) => name_bytes += mesh.material.len(),
            Kind::Model(Model { geometry, morphs, .. }) => {
                nodes += morphs.len();
                name_bytes += geometry.len();
                name_bytes += morphs.iter().map(|morph| morph.target.len() + track_bytes(&morph.track)).sum::<usize>();
            }
            _ => {}
        }
        self.budget.charge(nodes, name_bytes, &node.place)?;
        Ok(node)
    }
}

/// Returns the indices of the `items` that a node holds. `items` are sorted by node.
fn held_by<T>(node: usize, items: &[T], node_of: impl Fn(&T) -> usize) -> Range<usize> {
    let start = items.partition_point(|item| node_of(item) < node);
    start..start + items[start..].iter().take_while(|item| node_of(item) == node).count()
}
