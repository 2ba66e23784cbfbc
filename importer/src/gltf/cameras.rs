//! Perspective and orthographic cameras.

use super::{
    json::{Camera, Projection, Root},
    tree::{Attachments, Tree},
};
use crate::{
    limits,
    source::{Optics, SourceCamera},
};
use glam::DAffine3;
use vizir_formats::{Result, track::Lens};

/// An orthographic camera's near plane may be at 0, where ours cannot be.
const LEAST_ORTHOGRAPHIC_NEAR: f64 = 1e-4;

pub fn read_all(root: &Root, tree: &Tree) -> Result<Attachments<SourceCamera>> {
    let mut cameras = Attachments::default();
    for (node, placed) in tree.iter(root) {
        let Some(index) = node.camera else { continue };
        let from = &tree.nodes[placed.node].place;
        let camera = root.cameras.get(index, from)?;
        if cameras.items.len() == limits::CAMERAS {
            return Err(from.limit_error(format!("the scene is past the limit of {} cameras", limits::CAMERAS)));
        }
        let object_name = tree.nodes.object_name(placed.node);
        let name = if node.name.get().is_some() { object_name } else { camera.name.get().or(object_name) };
        let source = SourceCamera {
            place: root.cameras.place(index),
            node: placed.node,
            name: name.unwrap_or("camera").into(),
            node_from_camera: DAffine3::IDENTITY,
            optics: CameraValues::new(camera).optics(),
            motion: Default::default(),
        };
        cameras.push(index, source);
    }
    Ok(cameras)
}

/// What the file says of a camera, which a channel may change.
#[derive(Clone, Copy)]
pub struct CameraValues {
    is_orthographic: bool,
    pub projection: Projection,
}

impl CameraValues {
    pub fn new(camera: &Camera) -> Self {
        let is_orthographic = &*camera.kind == "orthographic";
        let projection = if is_orthographic { &camera.orthographic } else { &camera.perspective };
        Self { is_orthographic, projection: projection.as_deref().copied().unwrap_or_default() }
    }

    /// `process` replaces a lens that is unusable.
    pub fn optics(&self) -> Optics {
        let Projection { yfov, aspect_ratio, xmag, ymag, znear, zfar } = self.projection;
        if self.is_orthographic {
            let near = znear.map(|near| near.max(LEAST_ORTHOGRAPHIC_NEAR));
            return Optics { lens: Lens { orthographic: true, x: xmag, y: ymag }, near, far: zfar };
        }
        let aspect = aspect_ratio.filter(|&aspect| aspect > 0.0);
        let xfov = yfov.zip(aspect).map(|(yfov, aspect)| 2.0 * (aspect * (yfov / 2.0).tan()).atan());
        let lens = Lens { orthographic: false, x: xfov.map(f64::to_degrees), y: yfov.map(f64::to_degrees) };
        Optics { lens, near: znear, far: zfar }
    }
}
