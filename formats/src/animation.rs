//! `.anim`: Horde3D's sampled clips, versions 2 and 3. The file holds no frame rate; the scene states it.

use crate::{
    Place, Result,
    binary::{Reader, Writer},
    transform::Transform,
};
use bytemuck::{Pod, Zeroable};
use glam::{DQuat, DVec4, Vec3, Vec4};

const SIGNATURE: &str = "H3DA";

/// Local transforms of named nodes, frame by frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    /// The length in frames.
    pub frames: u32,
    /// One for each moving node.
    pub tracks: Vec<ClipTrack>,
}

/// The motion of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct ClipTrack {
    /// What nodes call it; at most 255 bytes are stored.
    pub name: String,
    /// A sample for each frame, or a single one for all.
    pub samples: Vec<Sample>,
}

/// A local transform: translation · rotation · scale.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    /// A quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// In the parent's space.
    pub translation: [f32; 3],
    /// Along the node's own axes.
    pub scale: [f32; 3],
}

impl From<Transform> for Sample {
    /// The shear is dropped.
    fn from(transform: Transform) -> Self {
        Self {
            rotation: transform.rotation.as_quat().into(),
            translation: transform.translation.as_vec3().into(),
            scale: transform.scale.as_vec3().into(),
        }
    }
}

impl From<Sample> for Transform {
    fn from(sample: Sample) -> Self {
        Self {
            translation: Vec3::from(sample.translation).into(),
            rotation: DQuat::from_vec4(Vec4::from(sample.rotation).as_dvec4().normalize_or(DVec4::W)),
            scale: Vec3::from(sample.scale).into(),
            ..Self::default()
        }
    }
}

impl Clip {
    /// Reads a file and checks that every track has a sample and every number is finite.
    pub fn read(file: &Place, bytes: &[u8]) -> Result<Self> {
        let (mut reader, version) = Reader::new(file, bytes, SIGNATURE, &[2, 3])?;
        let [count, frames]: [u32; 2] = reader.value()?;
        let mut tracks = Vec::new();
        for _ in 0..count {
            let name = reader.name()?;
            let still = version == 3 && reader.value::<u8>()? != 0;
            let samples: Vec<Sample> = reader.array(if still { 1 } else { frames })?;
            if samples.is_empty() || !bytemuck::cast_slice::<_, f32>(&samples).iter().all(|value| value.is_finite()) {
                return Err(reader.error(format!("track \"{name}\" is empty or holds a number that is not finite")));
            }
            tracks.push(ClipTrack { name, samples });
        }
        Ok(Self { frames, tracks })
    }

    /// The file's bytes, in version 3.
    pub fn write(&self) -> Vec<u8> {
        let mut writer = Writer::new(SIGNATURE, 3);
        writer.array(&[self.tracks.len() as u32, self.frames]);
        for track in &self.tracks {
            writer.name(&track.name);
            writer.array(&[u8::from(track.samples.len() == 1)]);
            writer.array(&track.samples);
        }
        writer.0
    }
}
