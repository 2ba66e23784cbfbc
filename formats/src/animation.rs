//! `.anim`: Horde3D's sampled clips, versions 2 and 3. The file holds no frame rate; the scene states it.

use crate::{
    Result, SourceLocation,
    binary::{NAME_BYTES, Reader, Writer},
    transform::Transform,
};
use bytemuck::{Pod, Zeroable};
use glam::{DQuat, DVec4, Vec3, Vec4};

const SIGNATURE: &str = "H3DA";

/// The name of a last, still track that says that a table of cuts follows it. No node can have that name, so Horde3D
/// binds the track to nothing, and it reads no further.
const CUTS: &str = "\u{1}cuts";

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
    /// The frames that are jumped to, not interpolated into, in rising order.
    pub cuts: Vec<u32>,
}

impl ClipTrack {
    /// The value at a frame, which need not be whole. It holds before a cut, and outside its frames.
    pub fn at(&self, frame: f64) -> Transform {
        let frame = frame.clamp(0.0, (self.samples.len() - 1) as f64);
        // Clocks that went through seconds and back are a hair off the frame.
        let index = (frame + 1e-6) as usize;
        let (from, fraction) = (Transform::from(self.samples[index]), frame - index as f64);
        let blends = fraction > 1e-9 && self.cuts.binary_search(&(index as u32 + 1)).is_err();
        if blends { from.blend(&self.samples[index + 1].into(), fraction) } else { from }
    }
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
    pub fn read(file: &SourceLocation, bytes: &[u8]) -> Result<Self> {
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
            tracks.push(ClipTrack { name, samples, cuts: Vec::new() });
        }
        if tracks.pop_if(|last| last.name == CUTS).is_some() {
            for track in &mut tracks {
                track.cuts = reader.counted()?;
                if !track.cuts.is_sorted() || track.cuts.last().is_some_and(|&last| last >= frames) {
                    return Err(reader.error(format!("the cuts of track \"{}\" are not frames in order", track.name)));
                }
            }
        }
        Ok(Self { frames, tracks })
    }

    /// The file's bytes, in version 3.
    pub fn write(&self) -> Vec<u8> {
        let mut writer = Writer::new(SIGNATURE, 3);
        let has_cuts = self.tracks.iter().any(|track| !track.cuts.is_empty());
        let mark = ClipTrack { name: CUTS.into(), samples: vec![Transform::default().into()], cuts: Vec::new() };
        let tracks = self.tracks.iter().chain(has_cuts.then_some(&mark));
        // A long clip is the largest thing that an import holds, so it must not grow by doubling.
        let size = |track: &ClipTrack| NAME_BYTES + 16 + size_of_val(&*track.samples) + size_of_val(&*track.cuts);
        writer.0.reserve_exact(tracks.clone().map(size).sum());
        writer.array(&[tracks.clone().count() as u32, self.frames]);
        for track in tracks {
            writer.name(&track.name);
            writer.array(&[u8::from(track.samples.len() == 1)]);
            writer.array(&track.samples);
        }
        if has_cuts {
            self.tracks.iter().for_each(|track| writer.counted(&track.cuts));
        }
        writer.0
    }
}
