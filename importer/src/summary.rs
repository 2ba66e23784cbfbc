//! The counts that an import reports.

use std::fmt;

/// The size of an imported scene. It prints as one line.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The model file's nodes, every instance counted.
    pub nodes: usize,
    /// Distinct meshes.
    pub meshes: usize,
    /// Every instance counted.
    pub triangles: u64,
    /// Material files.
    pub materials: usize,
    /// Distinct images, without the placeholder.
    pub textures: usize,
    /// Lights, ambient ones included.
    pub lights: usize,
    /// Cameras, still or moving.
    pub cameras: usize,
    /// The frames of all cameras.
    pub camera_frames: usize,
    /// Moving nodes and morph weights.
    pub tracks: usize,
    /// The rate at which motion was sampled.
    pub fps: f64,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.nodes as u64, "node", "s"),
            (self.meshes as u64, "mesh", "es"),
            (self.triangles, "triangle", "s"),
            (self.materials as u64, "material", "s"),
            (self.textures as u64, "texture", "s"),
            (self.lights as u64, "light", "s"),
            (self.tracks as u64, "moving part", "s"),
            (self.cameras as u64, "camera", "s"),
            (self.camera_frames as u64, "camera frame", "s"),
        ];
        let counts =
            counts.map(|(count, noun, plural)| format!("{count} {noun}{}", if count == 1 { "" } else { plural }));
        write!(f, "{} at {} fps", counts.join(", "), (self.fps * 1000.0).round() / 1000.0)
    }
}
