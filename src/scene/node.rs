//! One node of the scene graph.

use super::{
    declaration::Declaration,
    material_overrides::{MeshOverrides, half_lit},
    world_transforms::{TransformSlot, WorldTransforms},
};
use crate::model::material::{AnimatedUniforms, MeshUniforms};
use rustc_hash::FxBuildHasher;
use slotmap::SparseSecondaryMap;
use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut},
    sync::Arc,
};
use vizir_formats::{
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

/// Values for a few nodes. A `SecondaryMap` would take memory, and time to iterate, for every node of the graph.
pub type SparseNodeMap<T> = SparseSecondaryMap<NodeId, T, FxBuildHasher>;

/// Whether a node and all its ancestors are visible and not faded out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Visibility {
    Hidden,
    /// They are, but the node is staged.
    Staged,
    Shown,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeStatus {
    Clean,
    /// The next update visits its subtree.
    Dirty,
    /// It has been removed, and waits to be purged.
    Retired,
}

/// Holds only what differs between the copies of a scene file, and dereferences to the rest.
#[derive(Clone)]
pub struct Node {
    /// The roots of the copies of scene files that it was loaded in, from the outermost. Re-parenting leaves it unchanged.
    pub scope: Arc<Vec<Serial>>,
    pub(super) declaration: Arc<Declaration>,
    /// See [`Graph::world`](super::graph::Graph::world).
    pub(super) world: TransformSlot,
    pub(super) parent: Option<NodeId>,
    pub serial: Serial,
    pub(super) edits: Option<Box<Edits>>,
    /// The node's own flag. A hidden ancestor hides it too.
    pub visible: bool,
    pub(super) visibility: Visibility,
    pub(super) status: NodeStatus,
    pub(super) is_leaf: bool,
    /// In units of 1 / [`OPAQUE`].
    pub(super) own_opacity: u16,
    /// The product of its own opacity and its ancestors'.
    pub(super) opacity: u16,
}

// A part takes two nodes. With the generation of its slot, each is as large as a cache line.
const _: () = assert!(size_of::<Node>() <= 56);

/// The values of a node that commands and clips change. Most nodes have none.
#[derive(Clone, Default)]
#[repr(C)]
pub(super) struct Edits {
    /// Whether the graph keeps the node's values from before its first edit.
    pub has_baseline: bool,
    /// See [`Graph::override_world`](super::graph::Graph::override_world).
    pub has_own_world: bool,
    /// Whether daylight hides the node, as a lamp that comes on at dusk.
    pub is_off_by_day: bool,
    /// Whether it is hidden from all but the [observer](super::observer).
    pub is_observer_only: bool,
    /// Set while the observer's picture is drawn, on the nodes that look different there.
    pub is_observed: bool,
    pub local: Transform,
    pub overrides: Option<Box<MeshOverrides>>,
    /// The node's key among the `adopted` children of its parent, if it is one.
    pub adoption: Option<u64>,
    /// The children that commands have loaded or attached here, in that order.
    pub adopted: BTreeMap<u64, NodeId>,
    pub animated_uniforms: Option<Box<AnimatedUniforms>>,
    /// For the top node of a subscene, the local transform that its `load` gave it.
    pub loaded_at: Option<Box<Transform>>,
}

/// The values of a parent from which a child's follow.
#[derive(Clone, Copy)]
pub(super) struct Inheritance {
    world: TransformSlot,
    pub is_visible: bool,
    opacity: u16,
}

impl Inheritance {
    /// What a node with no parent gets.
    pub const NONE: Self = Self { world: TransformSlot::IDENTITY, is_visible: true, opacity: OPAQUE };
}

impl Deref for Node {
    type Target = Declaration;

    #[inline]
    fn deref(&self) -> &Declaration {
        &self.declaration
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut Declaration {
        Arc::make_mut(&mut self.declaration)
    }
}

impl Node {
    /// An opaque node with no parent.
    pub(super) fn new(declaration: Arc<Declaration>, serial: Serial, scope: Arc<Vec<Serial>>) -> Self {
        Self {
            parent: None,
            visible: !declaration.starts_hidden,
            visibility: Visibility::Shown,
            status: NodeStatus::Clean,
            is_leaf: true,
            own_opacity: OPAQUE,
            opacity: OPAQUE,
            edits: None,
            declaration,
            world: TransformSlot::IDENTITY,
            serial,
            scope,
        }
    }

    /// A new node with this one's declaration and local transform.
    pub(super) fn duplicate(&self, serial: Serial, scope: Arc<Vec<Serial>>) -> Self {
        let mut copy = Self::new(self.declaration.clone(), serial, scope);
        if self.edits.is_some() {
            *copy.local_mut() = *self.local();
        }
        copy
    }

    #[inline]
    pub(super) fn edits_mut(&mut self) -> &mut Edits {
        self.edits.get_or_insert_with(|| {
            let local = *self.declaration.transform();
            Edits { local, ..Edits::default() }.into()
        })
    }

    /// Parent from node.
    #[inline]
    pub fn local(&self) -> &Transform {
        self.edits.as_ref().map_or_else(|| self.declaration.transform(), |edits| &edits.local)
    }

    #[inline]
    pub fn local_mut(&mut self) -> &mut Transform {
        &mut self.edits_mut().local
    }

    /// Whether it names a track, for its transform or for any other value.
    pub fn is_animated(&self) -> bool {
        self.track.is_some() || !self.animated.is_empty()
    }

    /// See [`Edits::loaded_at`].
    pub(super) fn loaded_at(&self) -> Option<&Transform> {
        self.edits.as_ref()?.loaded_at.as_deref()
    }

    /// See [`Edits::adoption`].
    pub(super) fn adoption(&self) -> Option<u64> {
        self.edits.as_ref()?.adoption
    }

    /// The serial number of its parent in its scene file. The top node of a subscene has none.
    pub(super) fn original_parent(&self) -> Option<Serial> {
        (self.parent_offset > 0).then(|| self.serial - Serial::from(self.parent_offset))
    }

    /// The values that it passes on to its children.
    #[inline]
    pub(super) fn inheritance(&self) -> Inheritance {
        Inheritance { world: self.world, is_visible: self.visibility != Visibility::Hidden, opacity: self.opacity }
    }

    /// Works out its world transform, visibility and opacity.
    #[inline(always)]
    pub(super) fn inherit(&mut self, parent: &Inheritance, is_staged: bool, worlds: &mut WorldTransforms) {
        if self.edits.is_none() && !self.declaration.has_transform() {
            worlds.share(&mut self.world, parent.world);
        } else if self.edits.as_ref().is_none_or(|edits| !edits.has_own_world) {
            let world = worlds[parent.world] * self.local().to_affine();
            worlds.set(&mut self.world, world);
        }
        self.opacity = (u32::from(parent.opacity) * u32::from(self.own_opacity) / u32::from(OPAQUE)) as u16;
        let is_withheld = |edits: &Edits| edits.is_off_by_day || edits.is_observer_only && !edits.is_observed;
        let is_off = self.edits.as_deref().is_some_and(is_withheld);
        self.visibility = match parent.is_visible && self.visible && !is_off && self.opacity > 0 {
            false => Visibility::Hidden,
            true if is_staged => Visibility::Staged,
            true => Visibility::Shown,
        };
    }

    /// See [`Edits::is_observer_only`].
    pub(super) fn is_observer_only(&self) -> bool {
        self.edits.as_ref().is_some_and(|edits| edits.is_observer_only)
    }

    pub fn parent(&self) -> Option<NodeId> {
        self.parent
    }

    /// Whether it and all its ancestors are visible and not faded out, as of the graph's last update.
    pub fn is_shown(&self) -> bool {
        self.visibility == Visibility::Shown
    }

    /// Whether it is staged, and would be shown otherwise.
    pub fn is_shown_once_revealed(&self) -> bool {
        self.visibility == Visibility::Staged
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
        self.edits.as_ref()?.overrides.as_deref()
    }

    /// The material values that commands and tracks give this mesh alone.
    pub fn uniforms(&self) -> MeshUniforms {
        let animated =
            self.edits.as_ref().and_then(|edits| edits.animated_uniforms.as_deref().cloned()).unwrap_or_default();
        let is_observed = self.edits.as_ref().is_some_and(|edits| edits.is_observed);
        let mut set = self.overrides().map(|overrides| overrides.shown(&animated, is_observed)).unwrap_or_default();
        if let Kind::Shape(shape) = &self.kind {
            for (name, value) in half_lit(shape.color.map(|channel| channel as f32), 1.0) {
                set.entry(name).or_insert(value);
            }
        }
        MeshUniforms { set, animated }
    }

    /// The texture that it draws, if it is a camera that has one.
    pub fn output(&self) -> Option<&CameraOutput> {
        if let Kind::Camera(camera) = &self.kind { camera.output.as_ref() } else { None }
    }
}
