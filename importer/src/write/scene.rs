//! Builds the scene file's tree of nodes.

use super::{
    animated, cameras,
    clips::{TrackNames, TrackTarget},
    material::MaterialVariant,
    material_files::MaterialFiles,
    skeleton::{self, JointIds},
};
use crate::{
    limits::NodeBudget,
    names,
    process::{Marker, ProcessedMesh},
    source::{MeshInstance, NodeTree, SourceScene},
};
use glam::DAffine3;
use std::ops::Range;
use vizir_formats::{
    Result, SourceLocation, Warnings,
    scene::{Joint, Kind, Light, Mesh, Model, MorphWeight, Node},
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
    let joint_ids = JointIds::new(source, meshes, warnings);
    let mut builder = SceneBuilder { inputs, materials, joint_ids, budget: NodeBudget::default() };
    let mut children = builder.attachments(NodeTree::ROOT)?;
    for child in source.nodes.children(NodeTree::ROOT) {
        children.push(builder.subtree(child)?);
    }
    let place = source.nodes[NodeTree::ROOT].place.clone();
    builder.charge(Node { place, name: names::xml_safe(name), children, ..Node::default() })
}

struct SceneBuilder<'a, 'm> {
    inputs: SceneInputs<'a>,
    materials: &'m mut MaterialFiles<'a>,
    joint_ids: JointIds,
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
        let is_skinned = |node: &Node| matches!(&node.kind, Kind::Model(model) if !model.joints.is_empty());
        if node.children.len() == 1
            && node.kind == Kind::Group
            && let Some(only) = node.children.pop_if(|only| (is_static_leaf || is_model(only)) && !is_skinned(only))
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
        // Artists hide the boxes that stand for rooms and portals, and still mean them.
        node.hidden = node.hidden && !holds_only_markers(&node);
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

    /// Returns a group or a joint with a source node's name, transform and track.
    fn group(&mut self, index: usize) -> Result<Node> {
        let source = &self.inputs.source.nodes[index];
        self.charge(Node {
            place: source.place.clone(),
            name: source.name.as_deref().map(names::xml_safe).unwrap_or_default(),
            transform: Transform::from_affine(&source.transform),
            track: self.inputs.track_names.get(TrackTarget::Node(index)),
            kind: self.joint_ids.get(index).map_or(Kind::Group, |id| Kind::Joint(Joint::Id(id))),
            ..Node::default()
        })
    }

    /// Returns a node for each camera, light and mesh that a source node holds.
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
            let kind = Kind::Light(Light { dusk: name.starts_with(names::DUSK), ..light.light.clone() }.into());
            let animated = animated::light_values(self.inputs.track_names, index);
            attachments.push(Node { animated, ..self.leaf(&light.place, name, &light.node_from_light, kind)? });
        }
        for index in held_by(node, &source.mesh_instances, |instance| instance.node) {
            let instance = &source.mesh_instances[index];
            if let Some(marker) = &markers[index] {
                let name = source.nodes.object_name(node).unwrap_or_default();
                attachments.push(self.leaf(&instance.place, name, &marker.node_from_marker, marker.kind.clone())?);
            } else if meshes[instance.mesh].is_skinned() {
                attachments.push(self.skinned_model(instance)?);
            } else {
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
            weight: instance.morph_weights.get(target).copied().unwrap_or(weight),
            track: [Some(instance.node), None].into_iter().find_map(|node| {
                self.inputs.track_names.get(TrackTarget::MorphWeight { mesh: instance.mesh, target, node })
            }),
        });
        let geometry = self.inputs.geometry_names[instance.mesh].clone();
        let joints = self.joint_ids.of_table(instance, mesh);
        let kind = Kind::Model(Model { geometry, morphs: morphs.collect(), lod_distances: Vec::new(), joints });
        self.charge(Node { place: instance.place.clone(), name, kind, children, ..Node::default() })
    }

    /// A skin moves with its joints and not with the node that holds it, so its model is a node of its own within that.
    fn skinned_model(&mut self, instance: &'a MeshInstance) -> Result<Node> {
        let SceneInputs { source, meshes, .. } = self.inputs;
        let name = format!("{}.skin", names::xml_safe(source.nodes.nearest_name(instance.node).unwrap_or("node")));
        let transform = Transform::from_affine(&skeleton::holder_from_model(source, instance, &meshes[instance.mesh]));
        Ok(Node { transform, ..self.model(instance, name)? })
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

/// Whether a node is a room, a portal or a reflection probe, or a group of nothing else.
fn holds_only_markers(node: &Node) -> bool {
    match node.kind {
        Kind::Room(_) | Kind::Portal(_) | Kind::ReflectionProbe(_) => true,
        Kind::Group => !node.children.is_empty() && node.children.iter().all(holds_only_markers),
        _ => false,
    }
}

/// Returns the indices of the `items` that a node holds. `items` are sorted by node.
fn held_by<T>(node: usize, items: &[T], node_of: impl Fn(&T) -> usize) -> Range<usize> {
    let start = items.partition_point(|item| node_of(item) < node);
    start..start + items[start..].iter().take_while(|item| node_of(item) == node).count()
}
