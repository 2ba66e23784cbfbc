//! `.anim`: Horde3D's sampled clips, versions 2 and 3. The file holds no frame rate; the scene states it.

use crate::{
    Result, SourceLocation,
    binary::{NAME_BYTES, Reader, Writer},
    transform::Transform,
};
use bytemuck::{Pod, Zeroable};
use glam::{DQuat, DVec4, Vec3, Vec4};

const SIGNATURE: &str = "H3DA";

/// The name of a constant last track, which marks that a table of cuts follows. No node can have this name, so Horde3D
/// binds the track to nothing, and it does not read past it.
const CUTS_MARKER: &str = "\u{1}cuts";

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
    /// The name by which nodes refer to the track. At most 255 bytes are stored.
    pub name: String,
    /// A sample for each frame, or a single one for all.
    pub samples: Vec<Sample>,
    /// The frames that are jumped to, not interpolated into, in rising order.
    pub cuts: Vec<u32>,
}

impl ClipTrack {
    /// Returns the transform at a frame, interpolated if the frame is fractional. The value is held before a cut, and
    /// outside the track's frames.
    pub fn at(&self, frame: f64) -> Transform {
        let frame = frame.clamp(0.0, (self.samples.len() - 1) as f64);
        // A frame number that was converted to seconds and back can be slightly too small.
        let index = (frame + 1e-6) as usize;
        let from = Transform::from(self.samples[index]);
        let fraction = frame - index as f64;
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
            let is_constant = version == 3 && reader.value::<u8>()? != 0;
            let samples: Vec<Sample> = reader.array(if is_constant { 1 } else { frames })?;
            if samples.is_empty() || !bytemuck::cast_slice::<_, f32>(&samples).iter().all(|value| value.is_finite()) {
                return Err(reader.error(format!("track \"{name}\" is empty or holds a number that is not finite")));
            }
            tracks.push(ClipTrack { name, samples, cuts: Vec::new() });
        }
        if tracks.pop_if(|last| last.name == CUTS_MARKER).is_some() {
            for track in &mut tracks {
                track.cuts = reader.counted()?;
                if !track.cuts.is_sorted() || track.cuts.last().is_some_and(|&last| last >= frames) {
                    return Err(reader.error(format!("the cuts of track \"{}\" are not frames in order", track.name)));
                }
            }
        }
        Ok(Self { frames, tracks })
    }

    /// Returns the file's bytes, in version 3.
    pub fn write(&self) -> Vec<u8> {
        let mut writer = Writer::new(SIGNATURE, 3);
        let has_cuts = self.tracks.iter().any(|track| !track.cuts.is_empty());
        let marker =
            ClipTrack { name: CUTS_MARKER.into(), samples: vec![Transform::default().into()], cuts: Vec::new() };
        let tracks = self.tracks.iter().chain(has_cuts.then_some(&marker));
        // A long clip is an import's largest allocation, so the buffer must not grow by doubling.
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
