//! One node of the scene graph.

use super::material_overrides::MeshOverrides;
use glam::DAffine3;
use slotmap::Key;
use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut},
    sync::Arc,
};
use vizir_formats::{
    SourceLocation,
    scene::{CameraOutput, Kind},
    transform::Transform,
};

/// Opacities are kept in 16 bits, which fit beside a node's flags.
pub(super) const OPAQUE: u16 = u16::MAX;

/// Counts the nodes in the order in which they were added, and within a file in its order. Unlike a [`NodeId`] it is the
/// same in a replay and on a follower. So snapshots name nodes by it, and it settles every tie that a picture or a reply
/// could show.
pub type Serial = u64;

slotmap::new_key_type! {
    /// A node's handle within one process. It carries a generation, so a stale one never names another node.
    pub struct NodeId;
}

/// Holds the fields that moving a node reads, together for the cache. It dereferences to the others.
#[derive(Clone)]
#[repr(C)]
pub struct Node {
    pub(super) parent: Option<NodeId>,
    /// The node's own flag. A hidden ancestor hides it too.
    pub visible: bool,
    pub(super) shown: bool,
    pub(super) dirty: bool,
    pub(super) is_leaf: bool,
    /// Whether the graph keeps its values from before an edit.
    pub(super) is_edited: bool,
    /// In units of 1 / [`OPAQUE`].
    pub(super) own_opacity: u16,
    /// The product of its own opacity and its ancestors'.
    pub(super) opacity: u16,
    pub local: Transform,
    pub(super) world: DAffine3,
    data: Arc<NodeData>,
}

/// The fields of a node that moving it does not read.
#[derive(Clone)]
pub struct NodeData {
    pub place: SourceLocation,
    pub name: String,
    pub serial: Serial,
    /// Its parent in its scene file. The top node of a subscene has none.
    pub(super) original_parent: Option<Serial>,
    /// Its index among its parent's children in their scene file. It stays when siblings come and go.
    pub number: u32,
    pub kind: Kind,
    /// The application's own `<Attachment>` element.
    pub attachment: Option<String>,
    /// The name by which a clip drives it, if that is not its own.
    pub track: Option<String>,
    /// The roots of the copies of scene files that it was loaded in, from the outermost. Re-parenting leaves it unchanged.
    pub scope: Arc<[Serial]>,
    pub(super) overrides: Option<Box<MeshOverrides>>,
    /// Its key among the [adopted](Children::adopted) children of its parent, if it is one.
    pub(super) adoption: Option<u64>,
    pub(super) children: Children,
}

/// A node's children, kept so that adding or removing one does not visit its siblings.
#[derive(Clone, Default)]
pub(super) struct Children {
    /// The children from the scene file, by their numbers. One that has been removed or re-parented is null.
    pub original: Vec<NodeId>,
    /// The children that commands have loaded or attached here, in that order.
    pub adopted: BTreeMap<u64, NodeId>,
}

impl Children {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.original.iter().filter(|id| !id.is_null()).chain(self.adopted.values()).copied()
    }
}

impl Deref for Node {
    type Target = NodeData;

    fn deref(&self) -> &NodeData {
        &self.data
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut NodeData {
        Arc::make_mut(&mut self.data)
    }
}

impl Node {
    /// A visible, opaque node with no parent.
    pub(super) fn new(local: Transform, data: NodeData) -> Self {
        Self {
            parent: None,
            visible: true,
            shown: true,
            dirty: false,
            is_leaf: true,
            is_edited: false,
            own_opacity: OPAQUE,
            opacity: OPAQUE,
            local,
            world: DAffine3::IDENTITY,
            data: Arc::new(data),
        }
    }

    pub fn parent(&self) -> Option<NodeId> {
        self.parent
    }

    /// World from node, as of the graph's last update.
    pub fn world(&self) -> &DAffine3 {
        &self.world
    }

    /// A value from each cache line of what [`Node::world`] and [`Node::is_shown`] read, to prefetch.
    #[inline]
    pub fn sample(&self) -> impl Copy + use<> {
        (self.shown, self.world.x_axis.x, self.world.z_axis.x, self.world.translation.z)
    }

    /// Whether it and all its ancestors are visible and not faded out, as of the graph's last update.
    pub fn is_shown(&self) -> bool {
        self.shown
    }

    /// Its own opacity times its ancestors', as of the graph's last update.
    pub fn opacity(&self) -> f32 {
        f32::from(self.opacity) / f32::from(OPAQUE)
    }

    pub fn own_opacity(&self) -> f32 {
        f32::from(self.own_opacity) / f32::from(OPAQUE)
    }

    /// The material values that commands have set for this mesh alone.
    pub fn overrides(&self) -> Option<&MeshOverrides> {
        self.data.overrides.as_deref()
    }

    /// The texture that it draws, if it is a camera that has one.
    pub fn output(&self) -> Option<&CameraOutput> {
        if let Kind::Camera(camera) = &self.kind { camera.output.as_ref() } else { None }
    }
}
