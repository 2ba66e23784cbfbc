//! The camera track file, and the cameras as nodes of the scene file.

use crate::{names::UniqueNames, source::SourceCamera};
use vizir_formats::{
    scene::Camera,
    track::{CameraTrack, Tracks},
};

/// Takes the cameras' frames into one array, and makes their names unique.
pub fn tracks(cameras: &mut [SourceCamera], fps: f64) -> Tracks {
    let frames = Vec::with_capacity(cameras.iter().map(|camera| camera.motion.frames.len()).sum());
    let mut tracks = Tracks { fps, cameras: Vec::new(), frames };
    let mut names = UniqueNames::default();
    for camera in cameras {
        camera.name = names.name(&camera.name);
        tracks.cameras.push(CameraTrack {
            name: camera.name.clone(),
            first_frame: tracks.frames.len(),
            frame_count: camera.motion.frames.len(),
            start: camera.motion.start,
            near: camera.optics.near,
            far: camera.optics.far,
        });
        tracks.frames.extend(std::mem::take(&mut camera.motion.frames));
    }
    tracks
}

pub fn node(camera: &SourceCamera) -> Camera {
    Camera {
        lens: camera.optics.lens,
        near: camera.optics.near.unwrap_or(Camera::DEFAULT_NEAR),
        far: camera.optics.far,
        shift: [0.0; 2],
        pipeline: None,
        output: None,
    }
}
