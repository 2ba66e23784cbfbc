//! `.camera.xml`: the frames of all cameras in one array, of which each camera owns a range. See `docs/tracks.md`.

use crate::{
    Result, SourceLocation, Warnings,
    xml::{self, Element, Writer},
};
use glam::{DQuat, DVec3, DVec4};
use serde::{Deserialize, Serialize};

/// The frame rate where none is stated.
pub const DEFAULT_FPS: f64 = 30.0;

/// The cameras of a scene.
#[derive(Clone, Debug, PartialEq)]
pub struct Tracks {
    /// The rate at which the frames were sampled.
    pub fps: f64,
    /// Each camera's range of `frames`.
    pub cameras: Vec<CameraTrack>,
    /// The array that all cameras share.
    pub frames: Vec<Frame>,
}

/// One camera's range of the frame array.
#[derive(Clone, Debug, PartialEq)]
pub struct CameraTrack {
    /// The camera's name, which is unique in the file.
    pub name: String,
    /// The index of its frame 0 in the array.
    pub first_frame: usize,
    /// The number of its frames; at least 1.
    pub frame_count: usize,
    /// The scene time of its frame 0, in seconds.
    pub start: f64,
    /// The distance of the near clip plane, if it is stated.
    pub near: Option<f64>,
    /// The distance of the far clip plane, if there is one.
    pub far: Option<f64>,
}

/// A camera's pose and lens in scene space. The camera looks along its -Z with +Y up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// In metres.
    pub position: DVec3,
    /// A unit quaternion.
    pub rotation: DQuat,
    /// The field of view.
    pub lens: Lens,
    /// The distance of the near clip plane, if it is not the camera's.
    #[serde(default)]
    pub near: Option<f64>,
    /// The distance of the far clip plane, if it is not the camera's.
    #[serde(default)]
    pub far: Option<f64>,
    /// Whether the frame is jumped to, not interpolated into.
    pub cut: bool,
}

impl Frame {
    /// Returns a frame that has the camera's clip planes, and is no cut.
    pub fn new(position: DVec3, rotation: DQuat, lens: Lens) -> Self {
        Self { position, rotation, lens, near: None, far: None, cut: false }
    }
}

/// A camera's field of view: full angles in degrees or, if orthographic, half sizes in metres.
///
/// If `y` is set, it is kept at any aspect ratio; otherwise `x` is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lens {
    /// Whether the projection is parallel.
    pub orthographic: bool,
    /// The horizontal extent, if it is fixed.
    pub x: Option<f64>,
    /// The vertical extent, if it is fixed.
    pub y: Option<f64>,
}

impl Default for Lens {
    /// Horde3D's default: 45 degrees from top to bottom.
    fn default() -> Self {
        Self { orthographic: false, x: None, y: Some(45.0) }
    }
}

impl Lens {
    /// Returns half the width and height of the view one metre in front of the camera, at an aspect ratio of width over
    /// height.
    pub fn half_extents(&self, aspect: f64) -> [f64; 2] {
        let half = |extent: f64| if self.orthographic { extent } else { (extent.to_radians() / 2.0).tan() };
        let height = match (self.x, self.y) {
            (_, Some(y)) => half(y),
            (Some(x), None) => half(x) / aspect,
            (None, None) => return Self::default().half_extents(aspect),
        };
        [height * aspect, height]
    }

    /// Whether it has an extent, and every angle is between 0 and 180 degrees and every size above 0.
    pub fn is_usable(&self) -> bool {
        let top = if self.orthographic { f64::INFINITY } else { 180.0 };
        self.x.or(self.y).is_some() && [self.x, self.y].iter().flatten().all(|&extent| extent > 0.0 && extent < top)
    }

    fn keys(orthographic: bool) -> [&'static str; 2] {
        if orthographic { ["xmag", "ymag"] } else { ["xfov", "yfov"] }
    }
}

impl Tracks {
    /// Reads a file and checks that every camera's range lies within the array.
    pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, Some("CameraAnimation"), warnings, |root| {
            let mut cameras = Vec::new();
            let mut frames = Vec::new();
            for list in root.children() {
                match list.name() {
                    "Cameras" => cameras.extend(list.only("Camera")),
                    "Frames" => {
                        list.only("Frame").try_for_each(|frame| read_frame(&frame).map(|it| frames.push(it)))?
                    }
                    _ => list.skip(),
                }
            }
            let mut names = std::collections::HashSet::new();
            let tracks = cameras.iter().map(|camera| {
                let track = read_camera(camera, &frames)?;
                if !names.insert(track.name.clone()) {
                    return Err(camera.error(format!("two cameras are named \"{}\"", track.name)));
                }
                Ok(track)
            });
            let cameras = tracks.collect::<Result<_>>()?;
            Ok(Self { fps: root.positive("fps")?.unwrap_or(DEFAULT_FPS), cameras, frames })
        })
    }

    /// See [`Document::round_as_saved`](crate::document::Document::round_as_saved).
    pub(crate) fn round_as_saved(&mut self) {
        for camera in &mut self.cameras {
            camera.near = camera.near.map(xml::round);
            camera.far = camera.far.map(xml::round);
        }
        for frame in &mut self.frames {
            frame.position = frame.position.map(xml::round);
            frame.near = frame.near.map(xml::round);
            frame.far = frame.far.map(xml::round);
            frame.lens.x = frame.lens.x.map(xml::round);
            frame.lens.y = frame.lens.y.map(xml::round);
            // The file has the shortest decimal of each `f32`, which is not the `f64` that the `f32` widens to.
            let decimal = |part: f64| (xml::round(part) as f32).to_string().parse().unwrap_or(part);
            let rotation = DVec4::from(frame.rotation).map(decimal).try_normalize();
            frame.rotation = rotation.map_or(frame.rotation, DQuat::from_vec4);
        }
    }

    /// The file's bytes.
    pub fn write(&self) -> Vec<u8> {
        let mut out = Writer::new();
        out.open("CameraAnimation").value("fps", self.fps).open("Cameras");
        for camera in &self.cameras {
            out.open("Camera").text("name", &camera.name).value("firstFrame", camera.first_frame);
            out.value("frameCount", camera.frame_count).value("start", camera.start);
            out.numbers(["near", "far"], [camera.near, camera.far].map(|plane| plane.unwrap_or(0.0)), [0.0; 2]).close();
        }
        out.close();
        out.open("Frames");
        for frame in &self.frames {
            out.open("Frame");
            for (key, value) in POSITION.into_iter().zip(frame.position.to_array()) {
                out.value(key, xml::round(value));
            }
            for (key, value) in ROTATION.into_iter().zip(frame.rotation.to_array()) {
                out.value(key, xml::round(value) as f32);
            }
            for (key, extent) in Lens::keys(frame.lens.orthographic).into_iter().zip([frame.lens.x, frame.lens.y]) {
                if let Some(extent) = extent {
                    out.value(key, xml::round(extent));
                }
            }
            out.numbers(["near", "far"], [frame.near, frame.far].map(|plane| plane.unwrap_or(0.0)), [0.0; 2]);
            out.keyword("cut", frame.cut, false).close();
        }
        out.finish()
    }
}

const POSITION: [&str; 3] = ["tx", "ty", "tz"];
const ROTATION: [&str; 4] = ["qx", "qy", "qz", "qw"];

fn read_camera(camera: &Element, frames: &[Frame]) -> Result<CameraTrack> {
    let track = CameraTrack {
        name: camera.required_string("name")?,
        first_frame: camera.required_count("firstFrame")? as usize,
        frame_count: camera.required_count("frameCount")? as usize,
        start: camera.number("start")?.unwrap_or(0.0),
        near: camera.positive("near")?,
        far: camera.positive("far")?,
    };
    let CameraTrack { name, first_frame, frame_count, .. } = &track;
    if *frame_count == 0 || first_frame + frame_count > frames.len() {
        let claim = format!("camera \"{name}\" has {frame_count} frames from frame {first_frame}");
        return Err(camera.error(format!("{claim}; it needs at least 1, within the {} of <Frames>", frames.len())));
    }
    let planes = frames[*first_frame..][..*frame_count].iter().map(|it| (it.near.or(track.near), it.far.or(track.far)));
    if planes.chain([(track.near, track.far)]).any(|(near, far)| near.zip(far).is_some_and(|(near, far)| near >= far)) {
        return Err(camera.error("far must be greater than near"));
    }
    Ok(track)
}

fn read_frame(frame: &Element) -> Result<Frame> {
    let orthographic = Lens::keys(true).iter().any(|key| frame.text(key).is_some());
    let [x, y] = Lens::keys(orthographic).map(|key| frame.number(key));
    let lens = Lens { orthographic, x: x?, y: y? };
    if !lens.is_usable() {
        return Err(frame.error("a frame needs xfov or yfov between 0 and 180 degrees, or xmag or ymag above 0"));
    }
    let rotation = DVec4::from_array(frame.numbers(ROTATION, [0.0, 0.0, 0.0, 1.0])?).try_normalize();
    Ok(Frame {
        position: frame.numbers(POSITION, [0.0; 3])?.into(),
        rotation: DQuat::from_vec4(rotation.ok_or_else(|| frame.error("qx, qy, qz and qw are not a rotation"))?),
        lens,
        near: frame.positive("near")?,
        far: frame.positive("far")?,
        cut: frame.keyword("cut")?.unwrap_or(false),
    })
}
