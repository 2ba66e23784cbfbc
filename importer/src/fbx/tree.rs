//! The hierarchy of models: the source scene's nodes, and what each of them holds.

use super::{
    binary::{self, Links},
    context::{Context, Exporter},
    names::{object_of, restored},
    properties::{Properties, affine},
    transforms,
};
use crate::source::{NewNode, NodeFlags, NodeTree, NodeTreeBuilder, check_transform};
use glam::DAffine3;
use ufbx::{Element, ElementType, Node};
use vizir_formats::{Result, WarningKind, Warnings, scene::MeshFlags};

/// What a model states of itself.
pub struct Model {
    name: Option<String>,
    transform: DAffine3,
    /// Node from geometry, unless it is the identity. It moves the model's mesh and not its children, and is how 3ds Max
    /// keeps a pivot.
    geometric_transform: Option<Box<DAffine3>>,
    is_visible: bool,
    /// Whether the artist hid it in the viewport, which has no keys.
    is_hidden: bool,
    inherits_visibility: bool,
    has_children: bool,
}

impl Model {
    pub fn read(node: &Node, context: &Context) -> Self {
        let properties = Properties::of(&node.element);
        let geometric_transform = || Box::new(context.axes.transform(&affine(&node.geometry_to_node)));
        Self {
            name: Some(restored(&node.element.name)).filter(|name| !name.is_empty()),
            transform: transforms::parent_from_node(node, None, context),
            geometric_transform: node.has_geometry_transform.then(geometric_transform),
            is_visible: visibility(properties) > 0.0,
            is_hidden: properties.flag("Show") == Some(false),
            inherits_visibility: properties.flag("Visibility Inheritance") != Some(false),
            has_children: !node.children.is_empty(),
        }
    }
}

/// Returns 0 for a model that is invisible, 1 for one that is visible, and between them its opacity.
pub fn visibility(model: Properties) -> f64 {
    model.number("Visibility").unwrap_or(1.0)
}

/// A model that was loaded apart from the scene: see [`binary`].
pub struct Part {
    pub model: Model,
    pub links: Links,
}

/// A mesh, line or NURBS object, as one model shows it.
pub struct Placement<'a> {
    /// The node whose space is the geometry's.
    pub node: usize,
    pub geometry: &'a Element,
    /// For each of the geometry's material slots, an index into the file's materials.
    pub materials: Vec<u32>,
}

/// The source nodes of one of ufbx's.
#[derive(Clone, Default)]
pub struct Occurrence {
    /// `None` if it is left out.
    pub node: Option<usize>,
    /// Those that keys on its visibility drive.
    pub switched: Vec<usize>,
}

pub struct Tree<'a> {
    pub nodes: NodeTree,
    /// For each of ufbx's nodes.
    pub occurrences: Vec<Occurrence>,
    /// Sorted by node.
    pub placements: Vec<Placement<'a>>,
}

struct Builder<'a, 'w> {
    scene: &'a ufbx::Scene,
    context: &'a Context,
    nodes: NodeTreeBuilder,
    occurrences: Vec<Occurrence>,
    placements: Vec<Placement<'a>>,
    /// For each of ufbx's nodes, the parts below it.
    parts: Vec<Vec<Part>>,
    /// For each of ufbx's nodes.
    is_on_hidden_layer: Vec<bool>,
    warnings: &'w mut Warnings,
}

impl<'a> Tree<'a> {
    pub fn read(
        scene: &'a ufbx::Scene,
        parts: Vec<Part>,
        context: &'a Context,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let count = scene.nodes.len();
        let mut builder = Builder {
            scene,
            context,
            nodes: NodeTreeBuilder::new(context.file.clone(), count + parts.len()),
            occurrences: vec![Occurrence::default(); count],
            placements: Vec::with_capacity(parts.len()),
            parts: Vec::from_iter((0..count).map(|_| Vec::new())),
            is_on_hidden_layer: vec![false; count],
            warnings,
        };
        let models = binary::models(scene);
        for part in parts {
            let parent = part.links.parent.map_or(&*scene.root_node, |index| models[index as usize]);
            // ufbx has moved the scale of such a parent into a node below it.
            builder.parts[index(parent.scale_helper.as_deref().unwrap_or(parent))].push(part);
        }
        for node in scene.display_layers.iter().filter(|layer| !layer.visible).flat_map(|layer| &layer.nodes) {
            builder.is_on_hidden_layer[index(node)] = true;
        }
        builder.occurrences[index(&scene.root_node)].node = Some(NodeTree::ROOT);
        builder.add_children(&scene.root_node)?;
        Ok(Self { nodes: builder.nodes.finish(), occurrences: builder.occurrences, placements: builder.placements })
    }

    /// Returns the source node of one of ufbx's, unless it is left out.
    pub fn node_of(&self, node: &Node) -> Option<usize> {
        self.occurrences[index(node)].node
    }
}

fn index(node: &Node) -> usize {
    node.element.typed_id as usize
}

impl<'a> Builder<'a, '_> {
    fn add_children(&mut self, parent: &'a Node) -> Result<()> {
        let mut children = &*parent.children;
        if parent.attrib_type == ElementType::LodGroup && children.len() > 1 {
            let cause = "only the finest of a group's levels of detail is used; Vizir makes its own from it";
            self.warnings.add(WarningKind::Unsupported, &self.context.place("node", &parent.element.name), cause);
            children = &children[..1];
        }
        // The groups of one OBJ object follow each other, and get a node that stands for it.
        for run in children.chunk_by(|a, b| object_of(&a.element.name) == object_of(&b.element.name)) {
            let name = object_of(&run[0].element.name).map(restored);
            let is_object = name.is_some();
            if is_object {
                self.nodes.open(NewNode { place: self.context.file.clone(), name, ..NewNode::default() })?;
            }
            run.iter().try_for_each(|node| self.add_node(node))?;
            if is_object {
                self.nodes.close();
            }
        }
        for Part { mut model, links } in std::mem::take(&mut self.parts[index(parent)]) {
            model.is_hidden |=
                links.display_layer.is_some_and(|layer| !self.scene.display_layers[layer as usize].visible);
            self.open(model, Some(&self.scene.meshes[links.mesh as usize].element), links.materials, true)?;
            self.nodes.close();
        }
        Ok(())
    }

    fn add_node(&mut self, node: &'a Node) -> Result<()> {
        let mut model = Model::read(node, self.context);
        model.is_hidden |= self.is_on_hidden_layer[index(node)];
        model.has_children |= !self.parts[index(node)].is_empty();
        let inherits = |child: &Node| Properties::of(&child.element).flag("Visibility Inheritance") != Some(false);
        let parts = self.parts[index(node)].iter().map(|part| part.model.inherits_visibility);
        let mut children_inherit = node.children.iter().map(|child| inherits(child)).chain(parts).peekable();
        let hides_descendants = children_inherit.peek().is_none() || children_inherit.any(|inherits| inherits);
        let mut geometries = (&node.all_attribs).into_iter().filter(|attribute| is_geometry(attribute));
        let materials = node.materials.iter().map(|material| material.element.typed_id).collect();
        self.occurrences[index(node)] = self.open(model, geometries.next(), materials, hides_descendants)?;
        let is_unknown_shape = |attribute: &Element| {
            matches!(attribute.type_, ElementType::NurbsTrimSurface | ElementType::ProceduralGeometry)
                || ufbx::as_unknown(attribute).is_some_and(|unknown| unknown.super_type == "Geometry")
        };
        if geometries.next().is_some() || node.all_attribs.iter().any(|attribute| is_unknown_shape(attribute)) {
            let cause = "a trimmed surface, a patch or a second shape is left out; convert it to a mesh";
            self.warnings.add(WarningKind::Geometry, &self.context.place("node", &node.element.name), cause);
        }
        self.add_children(node)?;
        self.nodes.close();
        Ok(())
    }

    /// Opens a model's node. Its geometry goes into a child if it has a transform or visibility of its own. A hidden one has a
    /// name, by which a command can show it.
    fn open(
        &mut self,
        model: Model,
        geometry: Option<&'a Element>,
        materials: Vec<u32>,
        hides_descendants: bool,
    ) -> Result<Occurrence> {
        let Model { name, transform, geometric_transform, is_visible, is_hidden, has_children, .. } = model;
        let place = self.context.file.clone();
        for transform in [&transform].into_iter().chain(geometric_transform.as_deref()) {
            check_transform(transform, || self.context.place("node", name.as_deref().unwrap_or_default()))?;
        }
        // In Maya the children of a hidden object are hidden too, and elsewhere they are not.
        let is_only_geometry = geometry.is_some() && !has_children;
        let hides_subtree = is_hidden && (is_only_geometry || self.context.exporter == Exporter::Maya);
        let hides_geometry = is_hidden && !hides_subtree;
        let holder_name = name.as_ref().filter(|_| hides_geometry).map(|name| format!("{name}.contents"));
        let flag = |name| geometry.and_then(|geometry| Properties::of(geometry).flag(name)).unwrap_or(true);
        let flags = NodeFlags {
            visible: is_visible && !hides_subtree,
            hides_descendants,
            meshes: MeshFlags {
                casts_shadows: flag("Casts Shadows"),
                receives_shadows: flag("Receive Shadows"),
                seen_by_cameras: flag("Primary Visibility"),
            },
        };
        let needs_holder = geometry.is_some() && (geometric_transform.is_some() || hides_geometry);
        let plain = NodeFlags { visible: flags.visible, hides_descendants, ..NodeFlags::default() };
        let own = NewNode {
            place: place.clone(),
            name,
            transform,
            flags: if needs_holder { plain } else { flags },
            ..NewNode::default()
        };
        let node = self.nodes.open(own)?;
        let mut switched = if hides_subtree { Vec::new() } else { vec![node] };
        let mut holder = node;
        if needs_holder {
            let visible = !hides_geometry && (hides_descendants || flags.visible);
            let flags = NodeFlags { visible, hides_descendants: true, ..flags };
            let transform = geometric_transform.map_or(DAffine3::IDENTITY, |transform| *transform);
            holder = self.nodes.open(NewNode { place, name: holder_name, transform, flags, ..NewNode::default() })?;
            self.nodes.close();
            switched.extend((!hides_descendants && !is_hidden).then_some(holder));
        }
        self.placements.extend(geometry.map(|geometry| Placement { node: holder, geometry, materials }));
        Ok(Occurrence { node: Some(node), switched })
    }
}

fn is_geometry(attribute: &Element) -> bool {
    use ElementType::{LineCurve, Mesh, NurbsCurve, NurbsSurface};
    matches!(attribute.type_, Mesh | LineCurve | NurbsCurve | NurbsSurface)
}
