//! Templates: scene files in the form from which any number of copies are made. They last as long as the loading.

use super::declaration::{Attributes, Declaration};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    animation::Clip,
    scene::{self, AnimatedValue, ClipLink, Kind, NamedClip},
    track::Tracks,
    transform::Transform,
};

/// What a scene file has beside its nodes.
pub struct File {
    /// The file's resource name, which is empty for nodes that no file holds.
    pub name: String,
    /// The transform that it states for its root, which a reference replaces.
    pub root_transform: Transform,
    pub tracks: Option<Arc<Tracks>>,
    pub clip: Option<(ClipLink, Arc<Clip>)>,
    /// With their resources located. They are read when they are first played.
    pub named_clips: Vec<NamedClip>,
    /// The resources that it names, its clips and its tracks included.
    pub resources: Vec<String>,
}

/// The size of a subtree, with its references expanded.
#[derive(Clone, Copy)]
pub struct Size {
    pub nodes: u64,
    pub depth: usize,
}

pub struct FileTemplate {
    pub file: Arc<File>,
    pub root: Template,
    pub size: Size,
}

/// An element with its subtree.
pub struct Template {
    pub declaration: Arc<Declaration>,
    /// The file that it refers to, if it is a reference.
    pub target: Option<Arc<FileTemplate>>,
    pub children: Box<[Template]>,
}

impl FileTemplate {
    /// Returns the declaration of the file's root, with the values that a reference to it replaces.
    pub fn declaration_for(&self, reference: &scene::Node) -> Declaration {
        let root = &self.root.declaration;
        let name = if reference.name.is_empty() { &root.name } else { &reference.name };
        let mut declaration =
            Declaration::new(root.place.clone(), name.clone(), reference.transform, root.attributes().clone());
        declaration.child_offsets.clone_from(&root.child_offsets);
        if reference.attachment.is_some() {
            declaration.attachment.clone_from(&reference.attachment);
        }
        if reference.track.is_some() {
            declaration.track.clone_from(&reference.track);
        }
        if !reference.animated.is_empty() {
            declaration.animated.clone_from(&reference.animated);
        }
        if reference.hidden {
            declaration.starts_hidden = true;
        }
        declaration
    }
}

/// All the attributes of an element of the kinds that make up the bulk of a scene.
#[derive(PartialEq, Eq, Hash)]
enum BulkKey<'a> {
    Group,
    Model { geometry: &'a str },
    Mesh(&'a scene::Mesh, &'a [AnimatedValue]),
}

impl<'a> BulkKey<'a> {
    fn of(node: &'a scene::Node) -> Option<Self> {
        match &node.kind {
            _ if node.attachment.is_some() || node.track.is_some() || node.hidden => None,
            Kind::Mesh(mesh) => Some(Self::Mesh(mesh, &node.animated)),
            _ if !node.animated.is_empty() => None,
            Kind::Group => Some(Self::Group),
            Kind::Model(scene::Model { geometry, morphs, lod_distances, joints }) => {
                (morphs.is_empty() && lod_distances.is_empty() && joints.is_empty()).then_some(Self::Model { geometry })
            }
            _ => None,
        }
    }
}

/// Gives the equal elements of one file the same [`Attributes`].
#[derive(Default)]
pub struct AttributeInterner<'a>(FxHashMap<BulkKey<'a>, Arc<Attributes>>);

impl<'a> AttributeInterner<'a> {
    /// `resolve` edits attributes that are new.
    pub fn intern(&mut self, node: &'a scene::Node, resolve: impl FnOnce(&mut Kind)) -> Arc<Attributes> {
        let make = || {
            let mut kind = node.kind.clone();
            resolve(&mut kind);
            Arc::new(Attributes {
                kind,
                attachment: node.attachment.clone(),
                track: node.track.clone(),
                skin_links: Box::default(),
                animated: node.animated.clone(),
                starts_hidden: node.hidden,
            })
        };
        match BulkKey::of(node) {
            Some(key) => self.0.entry(key).or_insert_with(make).clone(),
            None => make(),
        }
    }
}
