//! The scene file's nodes, from the tree and everything that was read for it.

use crate::{
    animation::{clip::Motion, stack},
    asset::{Exporter, Space},
    cameras::Camera,
    lights, limits,
    material::{Library, Wearer},
    mesh::shape::Shape,
    models::Models,
    names,
    read::document::Element,
    rooms::Markers,
    skeleton::Directory,
    summary::Summary,
    tree::Tree,
};
use std::collections::BTreeMap;
use vizir_formats::{
    Result, WarningKind, Warnings,
    scene::{Kind, Model, MorphWeight, Node, Topology},
    transform::Transform,
};

pub struct Assembler<'a, 'b> {
    pub tree: &'b Tree<'a>,
    pub models: &'b Models<'a>,
    pub markers: Markers<'a>,
    pub motion: &'b Motion<'a>,
    /// In the order of their items.
    pub cameras: &'b [Camera<'a>],
    pub space: Space,
    pub exporter: Exporter,
    pub library: &'b mut Library<'a>,
    pub summary: &'b mut Summary,
    pub warnings: &'b mut Warnings,
    pub spent: Spent,
}

/// What the nodes made so far take. A mesh's parts and a skin's skeleton multiply with its instances, so the tree's
/// own count does not bound this.
#[derive(Default)]
pub struct Spent {
    nodes: u64,
    text: usize,
}

impl Spent {
    /// Counts a node, without its children, and hands it back. `source` is the element to blame.
    fn on(&mut self, node: Node, source: Element) -> Result<Node> {
        let length = |name: &Option<String>| name.as_ref().map_or(0, String::len);
        self.nodes += 1;
        self.text += node.name.len() + length(&node.track);
        match &node.kind {
            Kind::Mesh(mesh) => self.text += mesh.material.len(),
            Kind::Model(model) => {
                self.nodes += model.morphs.len() as u64;
                self.text += model.geometry.len();
                self.text += model.morphs.iter().map(|it| it.target.len() + length(&it.track)).sum::<usize>();
            }
            _ => {}
        }
        let limit = if self.nodes > limits::NODES {
            format!("{} nodes", limits::NODES)
        } else if self.text > limits::NODE_TEXT_BYTES {
            format!("{} bytes of names", limits::NODE_TEXT_BYTES)
        } else {
            return Ok(Node { place: source.place(), ..node });
        };
        Err(source.error(format!("with its instances and their parts the scene is past the limit of {limit}")))
    }
}

impl<'a> Assembler<'a, '_> {
    pub fn root(&mut self, name: &str) -> Result<Node> {
        let mut root = Node { place: self.tree.items[0].element.place(), name: names::text(name), ..Node::default() };
        root.children = self.tree.children(0).map(|item| self.node(item)).collect::<Result<_>>()?;
        self.skins(&mut root)?;
        Ok(root)
    }

    /// An item's name, transform and track.
    fn group(&mut self, item: usize) -> Result<Node> {
        let element = self.tree.items[item].element;
        let transform =
            Transform::from_affine(&stack::checked(element, self.space.transform(&stack::stated(element)?))?);
        let name = element.label().map(names::text).unwrap_or_default();
        self.spent.on(Node { name, transform, track: self.motion.track(element, 0), ..Node::default() }, element)
    }

    fn node(&mut self, item: usize) -> Result<Node> {
        let mut node = self.group(item)?;
        let (mut held, children) = (self.held(item)?, self.tree.children(item));
        // A node that holds one thing becomes that thing. A camera, light, room or portal has a turn of its own to
        // take along, which children and tracks must not get.
        let is_plain = node.track.is_none() && self.tree.items[item].end == item + 1;
        let is_model = |node: &Node| matches!(node.kind, Kind::Model(_));
        if held.len() == 1 && (is_plain || is_model(&held[0])) {
            let only = held.remove(0);
            if !is_model(&only) {
                node.transform = Transform::from_affine(&(node.transform.to_affine() * only.transform.to_affine()));
                node.name = only.name;
            }
            (node.kind, held) = (only.kind, only.children);
            self.spent.nodes -= 1;
        }
        node.children = held;
        node.children.reserve_exact(self.tree.children(item).count());
        for child in children {
            node.children.push(self.node(child)?);
        }
        node.children.shrink_to_fit();
        self.summary.nodes += 1;
        Ok(node)
    }

    /// A node for each thing that an item instances, except skins.
    fn held(&mut self, item: usize) -> Result<Vec<Node>> {
        let eye = |name: &str, kind| {
            let transform = Transform::from_affine(&self.space.node_from_eye());
            Node { name: names::text(name), transform, kind, ..Node::default() }
        };
        let cameras = self.cameras[self.cameras.partition_point(|camera| camera.item < item)..].iter();
        let cameras = cameras.take_while(|camera| camera.item == item);
        let element = self.tree.items[item].element;
        let cameras =
            cameras.map(|camera| self.spent.on(eye(&camera.name, Kind::Camera(camera.node().into())), element));
        let mut held = cameras.collect::<Result<Vec<Node>>>()?;
        if let Some(flag) = element.extra("visibility").filter(|flag| flag.number() == Ok(0.0)) {
            flag.warn(self.warnings, WarningKind::Unsupported, "a hidden node is shown; leave it out of the export");
        }
        for instance in element.all("instance_light") {
            let Some(light) = instance.follow("url", "light", self.warnings) else { continue };
            let name = self.tree.label(item).or(light.label()).unwrap_or_default();
            let light = lights::read(light, self.space, self.exporter, self.warnings)?;
            self.summary.lights += usize::from(light.is_some());
            if self.summary.lights > limits::LIGHTS {
                return Err(instance.error(format!("the scene is past the limit of {} lights", limits::LIGHTS)));
            }
            held.extend(light.map(|light| self.spent.on(eye(name, Kind::Light(light.into())), instance)).transpose()?);
        }
        for instance in element.children() {
            if let Some(marker) = self.markers.remove(&(item, instance)) {
                held.push(self.spent.on(marker, instance)?);
                continue;
            }
            match self.models.shown_by(instance) {
                Some((shape, resource)) if shape.recipe.skin.is_none() => {
                    held.push(self.model(instance, shape, resource)?)
                }
                _ => {}
            }
        }
        Ok(held)
    }

    fn model(&mut self, instance: Element<'a>, shape: &Shape<'a>, resource: &str) -> Result<Node> {
        let is_on = |owner: Element| owner.extra("double_sided").is_some_and(Element::is_on);
        let geometry = shape.recipe.geometry;
        let double_sided = is_on(geometry) || geometry.child("mesh").is_some_and(is_on) || is_on(instance.parent());
        let wearer = Wearer { double_sided, skinned: shape.recipe.skin.is_some() };
        let mut children = Vec::with_capacity(shape.batches.len());
        for batch in &shape.batches {
            let mut mesh = batch.range.clone();
            mesh.material = self.library.bind(instance, batch, wearer, self.warnings);
            if mesh.topology == Topology::TriangleList {
                self.summary.triangles += u64::from(mesh.batch_count / 3);
            }
            let transform = Transform { translation: shape.origin, ..Transform::default() };
            children.push(self.spent.on(Node { transform, kind: Kind::Mesh(mesh), ..Node::default() }, instance)?);
        }
        let morphs = shape.weights.iter().flat_map(|weights| {
            weights.names.iter().zip(&weights.stated).enumerate().map(|(index, (target, &weight))| MorphWeight {
                target: target.clone(),
                weight,
                track: self.motion.track(weights.source, index),
            })
        });
        let kind =
            Kind::Model(Model { geometry: resource.into(), morphs: morphs.collect(), lod_distances: Vec::new() });
        self.spent.on(Node { kind, children, ..Node::default() }, instance)
    }

    /// A skin follows its joints and not the node that holds it, and Horde3D wants the joints below the model. So each
    /// skinned model stands at the root, with a copy of the nodes that lead to its joints.
    fn skins(&mut self, root: &mut Node) -> Result<()> {
        let mut directory = None;
        for (item, instance) in self.tree.instances("instance_controller") {
            let Some((shape, resource)) = self.models.shown_by(instance).filter(|it| it.0.recipe.skin.is_some()) else {
                continue;
            };
            let directory = directory.get_or_insert_with(|| Directory::new(self.tree));
            let members = directory.skeleton(self.tree, (item, instance), &shape.joints, self.warnings);
            let mut model = self.model(instance, shape, resource)?;
            model.name = format!("{}.skin", names::text(self.tree.label(item).unwrap_or("node")));
            self.spent.text += model.name.len();
            model.children.extend(self.joints(0, &members)?);
            root.children.push(model);
        }
        Ok(())
    }

    fn joints(&mut self, parent: usize, members: &BTreeMap<usize, Option<u32>>) -> Result<Vec<Node>> {
        let (tree, mut joints) = (self.tree, Vec::new());
        let below = members.range(parent + 1..tree.items[parent].end);
        for (&item, joint) in below.filter(|&(&item, _)| tree.items[item].parent == parent) {
            let kind = joint.map_or(Kind::Group, Kind::Joint);
            joints.push(Node { kind, children: self.joints(item, members)?, ..self.group(item)? });
        }
        joints.shrink_to_fit();
        Ok(joints)
    }
}

/// Reports the libraries that Vizir has no use for.
pub fn report_unused(root: Element, warnings: &mut Warnings) {
    for library in root.children() {
        let what = match library.name() {
            "library_animation_clips" => "named clips are left out; all animation plays on one clock",
            "library_physics_models" | "library_force_fields" => "physics is left out",
            "library_kinematics_models" | "library_articulated_systems" => "kinematics is left out",
            _ => continue,
        };
        if library.children().next().is_some() {
            library.warn(warnings, WarningKind::Unsupported, what);
        }
    }
}
