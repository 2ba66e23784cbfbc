//! What a scene file states of a node. All copies of the file share it, and a node that is edited copies it on write.

use glam::{DQuat, DVec3};
use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};
use vizir_formats::{
    SourceLocation,
    scene::{AnimatedValue, Kind},
    transform::Transform,
};

static IDENTITY: Transform =
    Transform { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE, shear: DVec3::ZERO };

/// One element of a scene file, with any reference resolved. It dereferences to its [`Attributes`].
///
/// A file's nodes get consecutive serial numbers, so the differences between those link a node to its relatives in
/// every copy of the file.
#[derive(Clone)]
pub struct Declaration {
    pub place: SourceLocation,
    pub name: String,
    /// Its index among its parent's children in their scene file. It stays when siblings come and go.
    pub number: u32,
    /// How far its serial number lies after its parent's. It is 0 for the top node of a subscene.
    pub(super) parent_offset: u32,
    /// By number, how far each child's serial number lies after its own.
    pub(super) child_offsets: Box<[u32]>,
    /// `None` for the identity, which most meshes have.
    transform: Option<Box<Transform>>,
    attributes: Arc<Attributes>,
}

/// The part of a declaration that many elements of one file have in common, as the instances of a mesh do.
#[derive(Clone, Default)]
pub struct Attributes {
    pub kind: Kind,
    /// The application's own `<Attachment>` element.
    pub attachment: Option<String>,
    /// The name by which a clip drives the node, if that is not its own.
    pub track: Option<String>,
    /// How far the serial numbers of its [skeleton's](super::skeleton) other nodes lie after its own. A model has one for
    /// each entry of its joint table, or 0 for none, and a shared joint has one for each model that it moves.
    pub(super) skin_links: Box<[i32]>,
    /// Its other values that tracks drive.
    pub animated: Box<[AnimatedValue]>,
    /// Whether it is hidden when it is loaded.
    pub(super) starts_hidden: bool,
}

impl Declaration {
    /// Declares a node with no relatives.
    pub(super) fn new(place: SourceLocation, name: String, transform: Transform, attributes: Arc<Attributes>) -> Self {
        let transform = (transform != IDENTITY).then(|| transform.into());
        Self { place, name, number: 0, parent_offset: 0, child_offsets: Box::default(), transform, attributes }
    }

    #[inline]
    pub(super) fn transform(&self) -> &Transform {
        self.transform.as_deref().unwrap_or(&IDENTITY)
    }

    #[inline]
    pub(super) fn has_transform(&self) -> bool {
        self.transform.is_some()
    }

    pub(super) fn attributes(&self) -> &Arc<Attributes> {
        &self.attributes
    }
}

impl Deref for Declaration {
    type Target = Attributes;

    #[inline]
    fn deref(&self) -> &Attributes {
        &self.attributes
    }
}

impl DerefMut for Declaration {
    fn deref_mut(&mut self) -> &mut Attributes {
        Arc::make_mut(&mut self.attributes)
    }
}
