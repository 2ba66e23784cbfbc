//! The commands that add, place, pose and remove nodes.

use super::{NodeList, PackedArray, macros::command_structs};
use vizir_formats::{
    Error, Result, SourceLocation, Warnings,
    scene::{Kind, Node, SUFFIX, SceneFile},
};
use vizir_importer::ImportOptions;

command_structs! {
    /// Places, hides or fades a node. Once it is placed, the scene's clip stops moving it.
    pub struct Set {
        /// The node.
        node: String,
    }
    optional {
        /// Its position relative to its parent.
        position: [f64; 3],
        /// Its rotation relative to its parent.
        rotation: [f64; 4],
        /// Its scale along its own axes.
        scale: [f64; 3],
        /// Whether it is shown, with all below it.
        visible: bool,
        /// Whether it is shown to the observer alone, with all below it.
        observer: bool,
        /// From 0 to 1. It multiplies with that of the nodes above.
        #[schemars(range(min = 0, max = 1))]
        opacity: f64,
        /// Whether pictures extrapolate from its last two poses (dead reckoning).
        smooth: bool,
        /// How many seconds ago a smoothed pose was true, from 0 to 1.
        #[schemars(range(min = 0, max = 1))]
        age: f64,
        /// Whether it is put there at once, so that no [`Watch`](super::Watch) sweeps the way and no smoothing follows it.
        jump: bool,
    }

    /// Applies several [`Set`]s in the same frame, or none of them.
    pub struct SetMany {
        /// One for each node.
        nodes: Vec<Set>,
    }
    optional {
        /// The `smooth` of those that do not state it.
        #[schemars(extend("default" = false))]
        smooth: bool,
        /// The `jump` of those that do not state it.
        #[schemars(extend("default" = false))]
        jump: bool,
    }

    /// Places many nodes from arrays, in the same frame or not at all. It does for each what a [`Set`] would.
    pub struct Place {
        /// The nodes.
        nodes: NodeList,
    }
    optional {
        /// For each node, its position relative to its parent.
        positions: PackedArray<[f64; 3]>,
        /// For each node, its rotation relative to its parent.
        rotations: PackedArray<[f64; 4]>,
        /// Whether pictures extrapolate from each one's last two poses (dead reckoning).
        smooth: bool,
        /// Whether they are put there at once, so that no [`Watch`](super::Watch) sweeps the way.
        jump: bool,
    }

    /// Moves a node below another, and keeps its local transform.
    pub struct Attach {
        /// The node.
        node: String,
        /// Its new parent, which must have no child of its name.
        parent: String,
    }

    /// Adds nodes: a `scene`, those of `xml`, a model of a `mesh` and a `material`, or else an empty group.
    pub struct Add {}
    optional {
        /// A scene file, a folder that holds one, or a model file, in the content folders.
        scene: String,
        /// Nodes as in a scene file.
        xml: String,
        /// The name of a [`DefineMesh`](super::DefineMesh).
        mesh: String,
        /// The name of the [`DefineMaterial`](super::DefineMaterial) that `mesh` is drawn with.
        material: String,
        /// The name of the top node, which no sibling may have; by default the file's or the mesh's.
        name: String,
        /// The node to go below; the root by default.
        parent: String,
        /// The top node's position relative to its parent.
        position: [f64; 3],
        /// Its rotation relative to its parent.
        rotation: [f64; 4],
        /// Its scale along its own axes.
        scale: [f64; 3],
        /// Whether it is shown.
        visible: bool,
        /// Whether it is shown to the observer alone.
        observer: bool,
        /// False replies at once, and an [`Event`](super::Event) follows when the load ends.
        #[schemars(extend("default" = true))]
        wait: bool,
        /// How a model file is imported.
        import: ImportOptions,
        /// Whether the files that a model names are looked for only within the content and texture folders. For a
        /// network client they always are.
        confined: bool,
    }

    /// Removes a node with all below it, and frees what only they used.
    pub struct Remove {
        /// The node.
        node: String,
    }

    /// Plays a clip on the nodes below a node, by their names. The reply is a [`Reply::Clip`](super::Reply::Clip).
    pub struct Animate {
        /// The node.
        node: String,
    }
    nullable {
        /// A named clip of the scene, or an `.anim` resource. With none, the stage stops.
        clip: String,
    }
    optional {
        /// The frame to hold or, with `fps`, to start from.
        frame: f64,
        /// Frames a second; by default a named clip's own or else 30, and 0 with `frame`.
        #[schemars(range(min = -1e6, max = 1e6))]
        fps: f64,
        /// Whether it starts again after its last frame; true by default.
        #[serde(rename = "loop")]
        #[schemars(extend("default" = true))]
        looped: bool,
        /// From 0, the default, to 15. A node plays one clip in each stage.
        #[schemars(range(max = 15), extend("default" = 0))]
        stage: u32,
        /// Its share among the stages of its layer; 1 by default.
        #[schemars(range(min = 0, max = 1e6), extend("default" = 1))]
        weight: f64,
        /// Higher layers take their weight first; 0 by default.
        #[schemars(extend("default" = 0))]
        layer: i32,
        /// Whether its difference from its own frame 0 is added to the other stages' result.
        #[schemars(extend("default" = false))]
        additive: bool,
        /// The joint whose subtree the clip acts on; `node` by default.
        start: String,
    }

    /// Blends a model towards a morph target.
    pub struct Morph {
        /// The model.
        node: String,
        /// The morph target's name.
        target: String,
        /// 0 for none of the target, and 1 for all.
        weight: f64,
    }

    /// Opens or shuts a portal.
    pub struct SetDoor {
        /// The portal.
        node: String,
        /// Whether it is open.
        open: bool,
    }
}

/// The nodes of an [`Add`] as a scene file, before any file that they name is read.
#[derive(Default)]
pub(crate) struct ParsedAdd {
    pub file: SceneFile,
    pub warnings: Warnings,
    pub import: ImportOptions,
    pub is_confined: bool,
}

impl Add {
    /// Returns the nodes that it states, with the top one named. Nothing is read from disk.
    pub(crate) fn parse(&self) -> Result<ParsedAdd> {
        let mut file = SceneFile::default();
        let mut warnings = Warnings::default();
        match (&self.scene, &self.xml) {
            (Some(_), Some(_)) => return Err(Error::new("give scene or xml, not both")),
            (None, Some(xml)) => file = SceneFile::read(&SourceLocation::file("xml"), xml.as_bytes(), &mut warnings)?,
            (Some(scene), None) => {
                let last = scene.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default();
                let stem = last.strip_suffix(SUFFIX).or_else(|| Some(last.rsplit_once('.')?.0)).unwrap_or(last);
                file.root = Node { name: stem.into(), kind: Kind::Reference(scene.clone()), ..Node::default() };
            }
            (None, None) => {}
        }
        file.root.name = self.name.clone().unwrap_or(file.root.name);
        if file.root.name.is_empty() {
            Err(Error::new("the new node needs a name"))
        } else {
            Ok(ParsedAdd {
                file,
                warnings,
                import: self.import.clone().unwrap_or_default(),
                is_confined: self.confined.unwrap_or(false),
            })
        }
    }

    /// Returns the transform and visibility that it states for its top node.
    pub(crate) fn placement(&self) -> Set {
        let Self { position, rotation, scale, visible, observer, .. } = *self;
        Set { position, rotation, scale, visible, observer, ..Set::new("") }
    }
}
