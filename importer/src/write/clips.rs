//! The animation files, and the track names by which the scene file's nodes refer to them.

use crate::{
    names::{self, UniqueNames},
    process::ProcessedMesh,
    source::{SourceClip, SourceScene, SourceTrack, TrackValues},
};
use glam::Vec3;
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result,
    animation::{Clip, ClipTrack, Sample},
    document::{Document, Documents},
    scene::ClipLink,
    transform::Transform,
};

/// What a track animates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TrackTarget {
    Node(usize),
    MorphWeight { mesh: usize, target: usize },
}

/// The name of each target's track, which is the same in every clip.
#[derive(Default)]
pub struct TrackNames {
    names: Vec<String>,
    indices: FxHashMap<TrackTarget, usize>,
    unique: UniqueNames,
}

impl TrackNames {
    pub fn get(&self, target: TrackTarget) -> Option<String> {
        self.indices.get(&target).map(|&index| self.names[index].clone())
    }

    /// Returns the name that some targets share, which is made from `wanted` if they have none yet.
    fn assign(&mut self, targets: &[TrackTarget], wanted: &str) -> String {
        targets.iter().find_map(|&target| self.get(target)).unwrap_or_else(|| {
            let name = self.unique.binary_name(wanted);
            self.indices.extend(targets.iter().map(|&target| (target, self.names.len())));
            self.names.push(name.clone());
            name
        })
    }
}

#[derive(Default)]
pub struct WrittenClips {
    /// The clip that plays on the scene's clock.
    pub scene_clip: Option<ClipLink>,
    pub track_names: TrackNames,
    pub track_count: usize,
}

pub fn add(
    clips: Vec<SourceClip>,
    scene: &SourceScene,
    meshes: &[ProcessedMesh],
    documents: &mut Documents,
) -> Result<WrittenClips> {
    let mut written = WrittenClips::default();
    for SourceClip { name, start, frame_count, tracks } in clips {
        let tracks = tracks.into_iter().map(|source| track(source, scene, meshes, &mut written.track_names));
        let clip = Clip { frames: frame_count as u32, tracks: tracks.collect::<Result<_>>()? };
        let name = format!("{}.anim", names::file_stem(&name));
        written.track_count += clip.tracks.len();
        written.scene_clip.get_or_insert_with(|| ClipLink { name: name.clone(), fps: scene.fps, start });
        documents.insert(name, Document::Clip(clip.into()));
    }
    Ok(written)
}

fn track(
    source: SourceTrack,
    scene: &SourceScene,
    meshes: &[ProcessedMesh],
    names: &mut TrackNames,
) -> Result<ClipTrack> {
    let SourceTrack { place, values, cuts } = source;
    let (targets, name, samples) = match values {
        TrackValues::Transform { nodes, samples } => {
            let name = scene.nodes[nodes[0]].name.as_deref().unwrap_or("node");
            (nodes.into_iter().map(TrackTarget::Node).collect(), name, samples)
        }
        TrackValues::MorphWeight { mesh, target, weights } => {
            // Horde3D's clips hold only transforms, so a weight goes as an x translation.
            let sample = |weight: f32| Sample { translation: (Vec3::X * weight).into(), ..Transform::default().into() };
            let name = meshes[mesh].geometry.morphs[target].name.as_str();
            (vec![TrackTarget::MorphWeight { mesh, target }], name, weights.into_iter().map(sample).collect())
        }
    };
    if !bytemuck::cast_slice::<Sample, f32>(&samples).iter().all(|value| value.is_finite()) {
        return Err(place.error(format!("the motion of \"{name}\" is too large for a number to hold")));
    }
    let name = names.assign(&targets, name);
    if samples.iter().all(|sample| *sample == samples[0]) {
        return Ok(ClipTrack { name, samples: vec![samples[0]], cuts: Vec::new() });
    }
    Ok(ClipTrack { name, samples, cuts })
}
