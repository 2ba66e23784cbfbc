//! The counts that an import reports.

use std::fmt;
use vizir_formats::listing;

/// The most clips that the line names of one kind.
const LISTED_CLIPS: usize = 8;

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
    /// Moving nodes, and animated morph weights and other values.
    pub tracks: usize,
    /// The named clips that play on the scene's clock.
    pub playing_clips: Vec<String>,
    /// The named clips that compete with those, and play only when the application starts them.
    pub idle_clips: Vec<String>,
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
        write!(f, "{} at {} fps", counts.join(", "), (self.fps * 1000.0).round() / 1000.0)?;
        if !self.playing_clips.is_empty() {
            write!(f, "; the scene's clock plays {}", some_of(&self.playing_clips))?;
        }
        if !self.idle_clips.is_empty() {
            write!(f, " in place of {} (`import --clip NAME` chooses)", some_of(&self.idle_clips))?;
        }
        Ok(())
    }
}

fn some_of(clips: &[String]) -> String {
    let listed = listing(clips.iter().take(LISTED_CLIPS).map(|name| format!("\"{name}\"")));
    if clips.len() > LISTED_CLIPS { format!("{listed} and {} more", clips.len() - LISTED_CLIPS) } else { listed }
}
