//! `.scene.xml`: Horde3D's scene graph, with additions. See `docs/formats.md`.

mod animation;
pub mod blocks;
mod camera;
mod effects;
mod environment;
pub mod label;
mod light;
mod light_points;
pub mod outdoors;
pub mod panel;
mod reflection_probe;
mod reflectors;
mod rooms;
pub mod rope;
pub mod shape;
pub mod terrain;
mod transform;

pub use animation::{AnimatedValue, ClipLink, LightValue, NamedClip, NodeValue};
pub use camera::{Camera, CameraOutput};
pub use effects::{Compute, Emitter, Fog, Overlay};
pub use environment::Environment;
pub use label::Label;
pub use light::{Light, LightKind};
pub use light_points::{LightPoint, LightPoints, MAX_LIGHT_POINTS};
pub use panel::Panel;
pub use reflection_probe::ReflectionProbe;
pub use reflectors::{Mirror, MirrorShape, Water};
pub use rooms::{Portal, Room};
pub use rope::{Anchor, Rope, RopeType};
pub use shape::Shape;

use crate::{
    Result, SourceLocation, Warnings,
    keyword::keywords,
    track::DEFAULT_FPS,
    transform::Transform,
    xml::{self, Element, Writer},
};
use serde::{Deserialize, Serialize};
use transform::TransformAttributes;

/// What a scene's file name ends in.
pub const SUFFIX: &str = ".scene.xml";

/// The most nodes of a scene, with its references expanded. A part takes two, or three with a group of its own, so a
/// million parts fit.
pub const MAX_NODES: u64 = 4_000_000;

/// The name of the track file that goes with the scene `stem.scene.xml`.
pub fn tracks_name(stem: &str) -> String {
    format!("{stem}.camera.xml")
}

/// A tree of nodes, and the clips that move them.
#[derive(Clone, Debug, Default)]
pub struct SceneFile {
    /// The root node.
    pub root: Node,
    /// The motion of the nodes that name a track.
    pub clip: Option<ClipLink>,
    /// The clips that the application can play by name.
    pub named_clips: Vec<NamedClip>,
}

/// A node with its subtree.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Where it was read.
    pub place: SourceLocation,
    /// The node's name, which need not be unique.
    pub name: String,
    /// Relative to its parent.
    pub transform: Transform,
    /// The track of the scene's clip that replaces its translation, rotation and scale.
    pub track: Option<String>,
    /// The other values that tracks replace.
    pub animated: Box<[AnimatedValue]>,
    /// Whether it starts hidden, with its subtree.
    pub hidden: bool,
    /// The node's type, with its attributes.
    pub kind: Kind,
    /// The application's own `<Attachment>` element, as XML.
    pub attachment: Option<String>,
    /// The child nodes.
    pub children: Vec<Node>,
}

impl Node {
    /// See [`Document::round_as_saved`](crate::document::Document::round_as_saved). It covers the types of node that an
    /// import makes.
    pub(crate) fn round_as_saved(&mut self) {
        self.transform = TransformAttributes::from(self.transform).rounded().into();
        match &mut self.kind {
            Kind::Camera(camera) => camera.round_as_saved(),
            Kind::Light(light) => light.round_as_saved(),
            Kind::LightPoints(points) => points.round_as_saved(),
            _ => {}
        }
        self.children.iter_mut().for_each(Self::round_as_saved);
    }
}

/// The types of node.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kind {
    /// Only holds other nodes.
    #[default]
    Group,
    /// Instances the scene file of this resource name.
    Reference(String),
    /// Gives the meshes and joints below it their geometry.
    Model(Model),
    /// Draws a range of its model's indices.
    Mesh(Mesh),
    /// A joint of a skeleton.
    Joint(Joint),
    /// A light, which shines along its -Z.
    Light(Box<Light>),
    /// Lights that are seen and light nothing.
    LightPoints(Box<LightPoints>),
    /// A camera, which looks along its -Z.
    Camera(Box<Camera>),
    /// A particle emitter.
    Emitter(Box<Emitter>),
    /// Draws a compute buffer.
    Compute(Box<Compute>),
    /// Draws the material of this resource name behind everything.
    Sky(String),
    /// Light from far away on all sides.
    Environment(Box<Environment>),
    /// A sky with its weather, which is an `<Environment>` with a time in place of a map.
    Outdoors(Box<outdoors::Outdoors>),
    /// A box that is lit by a picture of its surroundings.
    ReflectionProbe(Box<ReflectionProbe>),
    /// A flat or convex mirror.
    Mirror(Box<Mirror>),
    /// A rectangle of water, with waves.
    Water(Box<Water>),
    /// Fog over the whole scene.
    Fog(Fog),
    /// A 2D image or text over the picture.
    Overlay(Box<Overlay>),
    /// A rope, chain or hose between other nodes.
    Rope(Box<Rope>),
    /// A plain solid or line, for a zone or a guide.
    Shape(Box<Shape>),
    /// A display of named values.
    Panel(Box<Panel>),
    /// A text that faces the eye.
    Label(Box<Label>),
    /// A terrain from a height map.
    Terrain(Box<terrain::Terrain>),
    /// Ground that can be dug and stacked.
    Blocks(Box<blocks::Blocks>),
    /// A box whose contents are seen from elsewhere only through portals.
    Room(Room),
    /// An opening between two rooms, or a room and the outside.
    Portal(Portal),
}

impl Kind {
    /// The name of the node's XML element.
    pub fn tag(&self) -> &'static str {
        match self {
            Self::Group => "Group",
            Self::Reference(_) => "Reference",
            Self::Model(_) => "Model",
            Self::Mesh(_) => "Mesh",
            Self::Joint(_) => "Joint",
            Self::Light(_) => "Light",
            Self::LightPoints(_) => "LightPoints",
            Self::Camera(_) => "Camera",
            Self::Emitter(_) => "Emitter",
            Self::Compute(_) => "Compute",
            Self::Sky(_) => "Sky",
            Self::Environment(_) | Self::Outdoors(_) => "Environment",
            Self::ReflectionProbe(_) => "ReflectionProbe",
            Self::Mirror(_) => "Mirror",
            Self::Water(_) => "Water",
            Self::Fog(_) => "Fog",
            Self::Overlay(_) => "Overlay",
            Self::Rope(_) => "Rope",
            Self::Shape(_) => "Shape",
            Self::Panel(_) => "Panel",
            Self::Label(_) => "Label",
            Self::Terrain(_) => "Terrain",
            Self::Blocks(_) => "Blocks",
            Self::Room(_) => "Room",
            Self::Portal(_) => "Portal",
        }
    }

    /// Returns every resource name in the node's attributes.
    pub fn resources(&mut self) -> Vec<&mut String> {
        match self {
            Self::Group
            | Self::Joint(_)
            | Self::LightPoints(_)
            | Self::Mirror(_)
            | Self::Water(_)
            | Self::Fog(_)
            | Self::Outdoors(_)
            | Self::Room(_)
            | Self::Portal(_)
            | Self::ReflectionProbe(_) => Vec::new(),
            Self::Reference(name) | Self::Sky(name) => vec![name],
            Self::Environment(environment) => vec![&mut environment.map],
            Self::Model(model) => vec![&mut model.geometry],
            Self::Mesh(mesh) => vec![&mut mesh.material],
            Self::Light(light) => light.material.iter_mut().collect(),
            Self::Camera(camera) => camera.pipeline.iter_mut().collect(),
            Self::Emitter(emitter) => vec![&mut emitter.material, &mut emitter.effect],
            Self::Compute(compute) => vec![&mut compute.buffer, &mut compute.material],
            Self::Overlay(it) => [&mut it.image, &mut it.font, &mut it.material].into_iter().flatten().collect(),
            Self::Rope(rope) => vec![&mut rope.material],
            Self::Shape(_) => Vec::new(),
            Self::Panel(panel) => panel.resources(),
            Self::Label(label) => label.font.iter_mut().collect(),
            Self::Terrain(terrain) => terrain.resources(),
            Self::Blocks(blocks) => blocks.resources(),
        }
    }

    /// Whether the node is hidden while a sky gives daylight.
    pub fn waits_for_dusk(&self) -> bool {
        match self {
            Self::Light(light) => light.dusk,
            Self::LightPoints(points) => points.dusk,
            _ => false,
        }
    }

    /// A mesh's flags, or the default ones.
    pub fn mesh_flags(&self) -> MeshFlags {
        match self {
            Self::Mesh(mesh) => mesh.flags,
            Self::Rope(rope) => rope.flags,
            Self::Shape(shape) => MeshFlags { casts_shadows: shape.casts_shadows, ..MeshFlags::default() },
            Self::Panel(_) | Self::Label(_) => MeshFlags { casts_shadows: false, ..MeshFlags::default() },
            _ => MeshFlags::default(),
        }
    }

    /// The tags of the nodes that [are procedural](Self::is_procedural).
    pub const PROCEDURAL_TAGS: &[&str] = &["Rope", "Shape", "Panel"];

    /// Whether the node has triangles that follow from its attributes, and not from a geometry file.
    pub fn is_procedural(&self) -> bool {
        match self {
            Self::Panel(panel) => panel.size.is_some(),
            _ => matches!(self, Self::Rope(_) | Self::Shape(_)),
        }
    }

    /// Whether the engine paints a picture for the node.
    pub fn has_picture(&self) -> bool {
        matches!(self, Self::Panel(_) | Self::Label(_))
    }

    /// A panel's `outputTex`, if it has one.
    pub fn panel_output(&self) -> Option<&String> {
        if let Self::Panel(panel) = self { panel.output.as_ref() } else { None }
    }

    /// Whether its triangles form tubes, which may be thinner than a pixel.
    pub fn is_tube(&self) -> bool {
        match self {
            Self::Shape(shape) => matches!(shape.form, shape::Form::Line { .. }),
            _ => matches!(self, Self::Rope(_)),
        }
    }

    /// What multiplies the opacity of its own triangles.
    pub fn opacity(&self) -> f32 {
        if let Self::Shape(shape) = self { shape.opacity as f32 } else { 1.0 }
    }

    /// The material of a mesh or a procedural node.
    pub fn surface_material(&self) -> Option<&str> {
        self.material().filter(|_| matches!(self, Self::Mesh(_)) || self.is_procedural())
    }

    /// The elements within the node that are its own parts, and no nodes.
    fn parts(&self) -> &'static [&'static str] {
        match self {
            Self::LightPoints(_) => LightPoints::PARTS,
            Self::Rope(_) => &[rope::VIA],
            Self::Panel(_) => panel::TAGS,
            _ => &[],
        }
    }

    /// The resource name of the node's material, if it has one.
    pub fn material(&self) -> Option<&str> {
        match self {
            Self::Mesh(mesh) => Some(&mesh.material),
            Self::Rope(rope) => Some(&rope.material),
            Self::Shape(_) => Some(shape::MATERIAL),
            Self::Panel(panel) => panel.material(),
            Self::Label(_) => Some(label::MATERIAL),
            Self::Sky(material) => Some(material),
            Self::Emitter(emitter) => Some(&emitter.material),
            Self::Compute(compute) => Some(&compute.material),
            Self::Light(light) => light.material.as_deref(),
            Self::Overlay(overlay) => overlay.material.as_deref(),
            Self::Terrain(terrain) => terrain.material.as_deref(),
            _ => None,
        }
    }
}

/// The attributes of a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// The `.geo` resource.
    pub geometry: String,
    /// The weights of its morph targets.
    pub morphs: Vec<MorphWeight>,
    /// The distances at which the meshes of LOD 1, 2 and so on take over.
    pub lod_distances: Vec<f64>,
    /// For each entry of the geometry's joint table, the [id](Joint::Id) of the joint that moves it, or [`NO_JOINT`].
    pub joints: Box<[u32]>,
}

/// The id that no joint has.
pub const NO_JOINT: u32 = 0;

/// How a joint is tied to the models that it moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    /// Horde3D's way: it moves this entry of the joint table of the model above it.
    Index(u32),
    /// It moves the models of its file that name this id, wherever they are.
    Id(u32),
}

/// How far a model is blended towards a morph target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MorphWeight {
    /// The target's name in the geometry.
    pub target: String,
    /// From 0 for none to 1 for all of it.
    pub weight: f64,
    /// The track of the scene's clip whose x translation replaces `weight`.
    pub track: Option<String>,
}

/// The attributes of a mesh.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mesh {
    /// The material's resource name.
    pub material: String,
    /// The first index.
    pub batch_start: u32,
    /// How many indices.
    pub batch_count: u32,
    /// The lowest and highest vertex used.
    pub vertices: [u32; 2],
    /// The LOD that the mesh belongs to; 0 is the full detail.
    pub lod_level: u32,
    /// The primitive topology.
    pub topology: Topology,
    /// What it takes part in.
    pub flags: MeshFlags,
}

/// What a mesh takes part in. All are true by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshFlags {
    /// Whether it blocks the light of lights that have shadows.
    pub casts_shadows: bool,
    /// Whether others can block the light that reaches it.
    pub receives_shadows: bool,
    /// Whether it is in pictures. If not, it may still cast a shadow.
    pub seen_by_cameras: bool,
}

impl Default for MeshFlags {
    fn default() -> Self {
        Self { casts_shadows: true, receives_shadows: true, seen_by_cameras: true }
    }
}

impl MeshFlags {
    const KEYS: [&str; 3] = ["castsShadows", "receivesShadows", "seenByCameras"];

    fn read(element: &Element) -> Result<Self> {
        let [casts, receives, seen] = Self::KEYS.map(|key| element.keyword(key).map(|flag| flag.unwrap_or(true)));
        Ok(Self { casts_shadows: casts?, receives_shadows: receives?, seen_by_cameras: seen? })
    }

    fn write(self, out: &mut Writer) {
        for (key, flag) in Self::KEYS.into_iter().zip([self.casts_shadows, self.receives_shadows, self.seen_by_cameras])
        {
            out.keyword(key, flag, true);
        }
    }
}

keywords! {
    /// The primitives that a mesh's indices form.
    Topology {
        /// Three for each triangle, counter-clockwise from the front.
        TriangleList,
        /// Two for each line.
        LineList,
        /// One for each point.
        PointList,
        /// Control points for tessellation, which no context that Vizir can run takes.
        Patches,
    }
}

const COLOR: [&str; 3] = ["col_R", "col_G", "col_B"];
const LOD_DISTANCES: [&str; 4] = ["lodDist1", "lodDist2", "lodDist3", "lodDist4"];

impl SceneFile {
    /// Reads a file. Unknown nodes are left out with their subtrees and a warning.
    pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, None, warnings, |root| {
            let fps = root.positive("clipFps")?.unwrap_or(DEFAULT_FPS);
            let start = root.number("clipStart")?;
            let clip = root.string("clip").map(|name| ClipLink { name, fps, start: start.unwrap_or(0.0) });
            let not_a_scene = || root.error(format!("<{}> is not a scene node that Vizir can show", root.name()));
            let mut named_clips = Vec::new();
            let root = read_node(root, Some(&mut named_clips))?.ok_or_else(not_a_scene)?;
            Ok(Self { root, clip, named_clips })
        })
    }

    /// The file's bytes.
    pub fn write(&self) -> Vec<u8> {
        let mut out = Writer::new();
        write_node(&mut out, &self.root, Some(self));
        out.finish()
    }
}

/// `named_clips` is given for the root.
fn read_node(element: &Element, mut named_clips: Option<&mut Vec<NamedClip>>) -> Result<Option<Node>> {
    let Some(mut node) = read_attributes(element)? else { return Ok(None) };
    // A list that grew by itself would have room for four, and most models have one mesh.
    node.children.reserve_exact(element.child_count());
    let mut animated = Vec::new();
    for child in element.children_except(node.kind.parts()) {
        match (child.name(), &mut node.kind) {
            ("Attachment", _) if node.attachment.is_none() => node.attachment = Some(child.verbatim().into()),
            ("MorphWeight", Kind::Model(model)) => model.morphs.push(MorphWeight {
                target: child.required_string("target")?,
                weight: child.number("weight")?.unwrap_or(0.0),
                track: child.string("track"),
            }),
            ("Animated", kind) => {
                let own = AnimatedValue::read(&child)?;
                match (&own.value, kind) {
                    (NodeValue::Visibility, _)
                    | (NodeValue::Light(_), Kind::Light(_))
                    | (NodeValue::Uniform { .. }, Kind::Mesh(_)) => animated.push(own),
                    _ => return Err(child.error(format!("a <{}> has no such value", element.name()))),
                }
            }
            ("Clip", _) if let Some(clips) = &mut named_clips => clips.push(NamedClip::read(&child)?),
            _ => node.children.extend(read_node(&child, None)?),
        }
    }
    node.animated = animated.into();
    Ok(Some(node))
}

fn read_attributes(element: &Element) -> Result<Option<Node>> {
    let kind = match element.name() {
        "Group" => Kind::Group,
        "Reference" => Kind::Reference(element.required_string("sceneGraph")?),
        "Model" => {
            element.allow(&["softwareSkinning"]);
            let distances = element.numbers(LOD_DISTANCES, [f64::INFINITY; 4])?;
            let lod_distances = distances.into_iter().take_while(|distance| distance.is_finite()).collect();
            let geometry = element.required_string("geometry")?;
            Kind::Model(Model { geometry, morphs: Vec::new(), lod_distances, joints: element.counts("joints")? })
        }
        "Mesh" => Kind::Mesh(Mesh {
            material: element.required_string("material")?,
            batch_start: element.required_count("batchStart")?,
            batch_count: element.required_count("batchCount")?,
            vertices: [element.count("vertRStart")?.unwrap_or(0), element.count("vertREnd")?.unwrap_or(0)],
            lod_level: element.count("lodLevel")?.unwrap_or(0),
            topology: element.keyword("primType")?.unwrap_or_default(),
            flags: MeshFlags::read(element)?,
        }),
        "Joint" => Kind::Joint(match element.count("jointId")? {
            Some(NO_JOINT) => return Err(element.error("jointId of <Joint>: ids start at 1")),
            Some(id) => Joint::Id(id),
            None => Joint::Index(element.required_count("jointIndex")?),
        }),
        "Light" => Kind::Light(Light::read(element)?.into()),
        "LightPoints" => Kind::LightPoints(LightPoints::read(element)?.into()),
        "Camera" => Kind::Camera(Camera::read(element)?.into()),
        "Emitter" => Kind::Emitter(Emitter::read(element)?.into()),
        "Compute" => Kind::Compute(Compute::read(element)?.into()),
        "Sky" => Kind::Sky(element.required_string("material")?),
        "Environment" if element.text("time").is_some() => Kind::Outdoors(outdoors::Outdoors::read(element)?.into()),
        "Environment" => Kind::Environment(Environment::read(element)?.into()),
        "ReflectionProbe" => Kind::ReflectionProbe(ReflectionProbe::read(element)?.into()),
        "Mirror" => Kind::Mirror(Mirror::read(element)?.into()),
        "Water" => Kind::Water(Water::read(element)?.into()),
        "Fog" => Kind::Fog(Fog::read(element)?),
        "Overlay" => Kind::Overlay(Overlay::read(element)?.into()),
        "Rope" => Kind::Rope(Rope::read(element)?.into()),
        "Shape" => Kind::Shape(Shape::read(element)?.into()),
        "Panel" => Kind::Panel(Panel::read(element)?.into()),
        "Label" => Kind::Label(Label::read(element)?.into()),
        "Terrain" => Kind::Terrain(terrain::Terrain::read(element)?.into()),
        "Blocks" => Kind::Blocks(blocks::Blocks::read(element)?.into()),
        "Room" => Kind::Room(Room::read(element)?),
        "Portal" => Kind::Portal(Portal::read(element)?),
        _ => {
            element.skip();
            return Ok(None);
        }
    };
    let transform = TransformAttributes::read(element)?.into();
    let name = element.string("name").unwrap_or_default();
    let track = element.string("track");
    let hidden = element.keyword("visible")? == Some(false);
    Ok(Some(Node { place: element.place(), name, transform, track, hidden, kind, ..Node::default() }))
}

/// `file` is given for the root.
fn write_node(out: &mut Writer, node: &Node, file: Option<&SceneFile>) {
    out.open(node.kind.tag());
    out.optional("name", Some(node.name.as_str()).filter(|name| !name.is_empty()));
    TransformAttributes::from(node.transform).write(out);
    out.optional("track", node.track.as_deref()).keyword("visible", !node.hidden, true);
    if let Some(clip) = file.and_then(|file| file.clip.as_ref()) {
        out.text("clip", &clip.name).value("clipFps", clip.fps).value("clipStart", clip.start);
    }
    match &node.kind {
        Kind::Group => {}
        Kind::Reference(scene) => _ = out.text("sceneGraph", scene),
        Kind::Model(model) => {
            out.text("geometry", &model.geometry);
            for (key, distance) in LOD_DISTANCES.into_iter().zip(&model.lod_distances) {
                out.value(key, distance);
            }
            if !model.joints.is_empty() {
                out.value("joints", Vec::from_iter(model.joints.iter().map(u32::to_string)).join(" "));
            }
            for morph in &model.morphs {
                out.open("MorphWeight").text("target", &morph.target).value("weight", morph.weight);
                out.optional("track", morph.track.as_deref()).close();
            }
        }
        Kind::Mesh(mesh) => {
            out.text("material", &mesh.material).value("batchStart", mesh.batch_start);
            out.value("batchCount", mesh.batch_count).value("vertRStart", mesh.vertices[0]);
            out.value("vertREnd", mesh.vertices[1]).numbers(["lodLevel"], [mesh.lod_level.into()], [0.0]);
            out.keyword("primType", mesh.topology, Topology::TriangleList);
            mesh.flags.write(out);
        }
        Kind::Joint(Joint::Index(index)) => _ = out.value("jointIndex", index),
        Kind::Joint(Joint::Id(id)) => _ = out.value("jointId", id),
        Kind::Light(light) => light.write(out),
        Kind::LightPoints(points) => points.write(out),
        Kind::Camera(camera) => camera.write(out),
        Kind::Emitter(emitter) => emitter.write(out),
        Kind::Compute(compute) => compute.write(out),
        Kind::Environment(environment) => environment.write(out),
        Kind::Outdoors(outdoors) => outdoors.write(out),
        Kind::ReflectionProbe(probe) => probe.write(out),
        Kind::Mirror(mirror) => mirror.write(out),
        Kind::Water(water) => water.write(out),
        Kind::Fog(fog) => fog.write(out),
        Kind::Overlay(overlay) => overlay.write(out),
        Kind::Rope(rope) => rope.write(out),
        Kind::Shape(shape) => shape.write(out),
        Kind::Panel(panel) => panel.write(out),
        Kind::Label(label) => label.write(out),
        Kind::Terrain(terrain) => terrain.write(out),
        Kind::Blocks(blocks) => blocks.write(out),
        Kind::Room(room) => room.write(out),
        Kind::Portal(portal) => portal.write(out),
        Kind::Sky(material) => _ = out.text("material", material),
    }
    node.animated.iter().for_each(|animated| animated.write(out));
    file.iter().flat_map(|file| &file.named_clips).for_each(|clip| clip.write(out));
    if let Some(attachment) = &node.attachment {
        out.verbatim(attachment);
    }
    for child in &node.children {
        write_node(out, child, None);
    }
    out.close();
}
