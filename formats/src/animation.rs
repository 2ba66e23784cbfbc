//! `.anim`: Horde3D's sampled clips, versions 2 and 3. The file holds no frame rate; the scene states it.

use crate::{
    Result, SourceLocation,
    binary::{NAME_BYTES, Reader, Writer},
    transform::Transform,
};
use bytemuck::{Pod, Zeroable};
use glam::{DQuat, DVec3, DVec4, Vec3, Vec4};

const SIGNATURE: &str = "H3DA";

/// The name of a constant last track, which marks that a table of cuts follows. No node can have this name, so Horde3D
/// binds the track to nothing, and it does not read past it.
const CUTS_MARKER: &str = "\u{1}cuts";
/// Likewise for a table of periods, which comes after any cuts. Its track comes before theirs.
const PERIODS_MARKER: &str = "\u{1}periods";

/// A frame number that was converted to seconds and back can be off by this much.
const ROUNDING: f64 = 1e-6;

/// Local transforms of named nodes, frame by frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clip {
    /// The length in frames.
    pub frames: u32,
    /// One for each moving node.
    pub tracks: Vec<ClipTrack>,
}

/// The motion of one node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClipTrack {
    /// The name by which nodes refer to the track. At most 255 bytes are stored.
    pub name: String,
    /// A sample for each frame, or a single one for all.
    pub samples: Vec<Sample>,
    /// The frames that are jumped to, not interpolated into, in rising order.
    pub cuts: Vec<u32>,
    /// On the scene's clock, so many of its first frames repeat before it, and so many of its last ones after it. With 0 it
    /// holds that end.
    pub periods: [u32; 2],
}

impl ClipTrack {
    /// Returns the transform at a frame, interpolated if the frame is fractional. The value is held before a cut, and
    /// outside the track's frames.
    pub fn at(&self, frame: f64) -> Transform {
        let (index, fraction) = self.locate(frame);
        let from = Transform::from(self.samples[index]);
        fraction.map_or(from, |fraction| from.blend(&self.samples[index + 1].into(), fraction))
    }

    /// Returns the translation of [`ClipTrack::at`] alone.
    pub fn translation_at(&self, frame: f64) -> DVec3 {
        let (index, fraction) = self.locate(frame);
        let translation = |index: usize| Vec3::from(self.samples[index].translation).as_dvec3();
        let from = translation(index);
        // Unlike `lerp`, this is exact between equal samples, so a value that rests is seen to.
        fraction.map_or(from, |fraction| from + (translation(index + 1) - from) * fraction)
    }

    /// Returns the frame within the track that stands for one outside it, by its `periods`.
    pub fn wrapped(&self, frame: f64) -> f64 {
        let last = (self.samples.len() - 1) as f64;
        let [before, after] = self.periods.map(f64::from);
        // A frame on the seam belongs to the new period.
        let phase = |frames: f64, period: f64| (frames + ROUNDING).rem_euclid(period) - ROUNDING;
        if frame < -ROUNDING && before > 0.0 {
            phase(frame, before)
        } else if frame > last + ROUNDING && after > 0.0 {
            last - after + phase(frame - last, after)
        } else {
            frame
        }
    }

    /// Returns whether there is a cut after the lower of two frames, up to the higher.
    pub fn has_cut_between(&self, frames: [f64; 2]) -> bool {
        let cuts_until = |frame: f64| self.cuts.partition_point(|&cut| f64::from(cut) <= frame + ROUNDING);
        cuts_until(frames[0]) != cuts_until(frames[1])
    }

    /// Returns the sample at or before a frame, and how far it is blended towards the next, if it is.
    fn locate(&self, frame: f64) -> (usize, Option<f64>) {
        let frame = frame.clamp(0.0, (self.samples.len() - 1) as f64);
        let index = (frame + ROUNDING) as usize;
        let fraction = frame - index as f64;
        (index, (fraction > 1e-9 && self.cuts.binary_search(&(index as u32 + 1)).is_err()).then_some(fraction))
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
            tracks.push(ClipTrack { name, samples, ..ClipTrack::default() });
        }
        let [has_cuts, has_periods] =
            [CUTS_MARKER, PERIODS_MARKER].map(|marker| tracks.pop_if(|last| last.name == marker).is_some());
        if has_cuts {
            for track in &mut tracks {
                track.cuts = reader.counted()?;
                if !track.cuts.is_sorted() || track.cuts.last().is_some_and(|&last| last >= frames) {
                    return Err(reader.error(format!("the cuts of track \"{}\" are not frames in order", track.name)));
                }
            }
        }
        for track in tracks.iter_mut().filter(|_| has_periods) {
            track.periods = reader.value()?;
            if track.periods.iter().any(|&period| period as usize >= track.samples.len()) {
                return Err(reader.error(format!("a period of track \"{}\" is longer than the track", track.name)));
            }
        }
        Ok(Self { frames, tracks })
    }

    /// Returns the file's bytes, in version 3.
    pub fn write(&self) -> Vec<u8> {
        let mut writer = Writer::new(SIGNATURE, 3);
        let has_cuts = self.tracks.iter().any(|track| !track.cuts.is_empty());
        let has_periods = self.tracks.iter().any(|track| track.periods != [0; 2]);
        let [periods_marker, cuts_marker] = [PERIODS_MARKER, CUTS_MARKER].map(|name| ClipTrack {
            name: name.into(),
            samples: vec![Transform::default().into()],
            ..ClipTrack::default()
        });
        let markers = has_periods.then_some(&periods_marker).into_iter().chain(has_cuts.then_some(&cuts_marker));
        let tracks = self.tracks.iter().chain(markers);
        // A long clip is an import's largest allocation, so the buffer must not grow by doubling.
        let size = |track: &ClipTrack| NAME_BYTES + 24 + size_of_val(&*track.samples) + size_of_val(&*track.cuts);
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
        if has_periods {
            self.tracks.iter().for_each(|track| writer.array(&track.periods));
        }
        writer.0
    }
}
