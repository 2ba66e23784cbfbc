//! Documents: files that are held in memory as typed data, so that their consumer need not parse them.

use crate::{animation::Clip, geometry::Geometry, material::Material, scene::SceneFile, track::Tracks};
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

/// Documents by resource name, which is a relative path with `/` between its parts.
pub type Documents = BTreeMap<String, Document>;

/// The contents of one file. A clone shares the data.
#[derive(Clone, Debug)]
pub enum Document {
    /// A `.scene.xml` file.
    Scene(Arc<SceneFile>),
    /// A `.camera.xml` file.
    Tracks(Arc<Tracks>),
    /// A `.material.xml` file.
    Material(Arc<Material>),
    /// A `.geo` file.
    Geometry(Arc<Geometry>),
    /// An `.anim` file.
    Clip(Arc<Clip>),
    /// Any other file, such as an image, as its bytes.
    Bytes(Arc<Vec<u8>>),
    /// Stands for a file on disk, as a symbolic link does. Its own bytes are the path.
    Link(PathBuf),
}

impl Document {
    /// Returns the bytes of the document's file.
    pub fn write(&self) -> Arc<Vec<u8>> {
        Arc::new(match self {
            Self::Scene(scene) => scene.write(),
            Self::Tracks(tracks) => tracks.write(),
            Self::Material(material) => material.write(),
            Self::Geometry(geometry) => geometry.write(),
            Self::Clip(clip) => clip.write(),
            Self::Bytes(bytes) => return bytes.clone(),
            Self::Link(path) => path.as_os_str().as_encoded_bytes().into(),
        })
    }

    /// Rounds the numbers to the values that they would have after the file was written and read back. A model that is
    /// opened directly then matches its saved import to the bit, which a bake's checksums rely on.
    pub fn round_as_saved(&mut self) {
        match self {
            Self::Scene(scene) => Arc::make_mut(scene).root.round_as_saved(),
            Self::Tracks(tracks) => Arc::make_mut(tracks).round_as_saved(),
            Self::Material(_) | Self::Geometry(_) | Self::Clip(_) | Self::Bytes(_) | Self::Link(_) => {}
        }
    }
}
