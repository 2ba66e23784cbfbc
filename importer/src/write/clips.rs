//! The animation files, and the track names by which the scene file's nodes refer to them.

use crate::{
    names::UniqueNames,
    process::ProcessedMesh,
    source::{MaterialValue, Property, SourceClip, SourceClips, SourceScene, SourceTrack, TrackValues},
};
use glam::Vec3;
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result,
    animation::{Clip, ClipTrack, Sample},
    document::{Document, Documents},
    scene::{ClipLink, LightValue, NamedClip},
    transform::Transform,
};

/// What a track animates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TrackTarget {
    Node(usize),
    Visibility(usize),
    MorphWeight { mesh: usize, target: usize, node: Option<usize> },
    Material { material: usize, value: MaterialValue },
    Light { light: usize, value: LightValue },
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

    pub fn count(&self) -> usize {
        self.names.len()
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
    pub named_clips: Vec<NamedClip>,
    pub track_names: TrackNames,
}

/// Adds `STEM.anim` for the timeline, and a file in `animations/STEM` for each named clip that differs from that.
pub fn add(
    clips: SourceClips,
    scene: &SourceScene,
    meshes: &[ProcessedMesh],
    stem: &str,
    documents: &mut Documents,
) -> Result<WrittenClips> {
    let mut written = WrittenClips::default();
    let mut add_file = |name: &str, SourceClip { frame_count, tracks, .. }| -> Result<()> {
        let tracks = tracks.into_iter().map(|source| track(source, scene, meshes, &mut written.track_names));
        let clip = Clip { frames: frame_count as u32, tracks: tracks.collect::<Result<_>>()? };
        documents.insert(name.into(), Document::Clip(clip.into()));
        Ok(())
    };
    let timeline_name = format!("{stem}.anim");
    if let Some(clip) = clips.timeline {
        written.scene_clip = Some(ClipLink { name: timeline_name.clone(), fps: scene.fps, start: clip.start });
        add_file(&timeline_name, clip)?;
    }
    let mut stems = UniqueNames::default();
    for named in clips.named {
        let mut resource = timeline_name.clone();
        if let Some(clip) = named.clip {
            resource = format!("animations/{stem}/{}.anim", stems.file_stem(&named.name));
            add_file(&resource, clip)?;
        }
        written.named_clips.push(NamedClip { name: named.name, resource, fps: scene.fps });
    }
    Ok(written)
}

fn track(
    source: SourceTrack,
    scene: &SourceScene,
    meshes: &[ProcessedMesh],
    names: &mut TrackNames,
) -> Result<ClipTrack> {
    let SourceTrack { place, values, cuts, periods } = source;
    let (targets, name, samples) = match values {
        TrackValues::Transform { nodes, samples } => {
            let name = scene.nodes[nodes[0]].name.as_deref().unwrap_or("node");
            (nodes.into_iter().map(TrackTarget::Node).collect(), name.into(), samples)
        }
        TrackValues::Property { property, values } => {
            // Horde3D's clips hold only transforms, so any other value goes as a translation.
            let sample = |value: Vec3| Sample { translation: value.into(), ..Transform::default().into() };
            (targets(&property), property_name(&property, scene, meshes), values.into_iter().map(sample).collect())
        }
    };
    if !bytemuck::cast_slice::<Sample, f32>(&samples).iter().all(|value| value.is_finite()) {
        return Err(place.error(format!("the motion of \"{name}\" is too large for a number to hold")));
    }
    let name = names.assign(&targets, &name);
    if samples.iter().all(|sample| *sample == samples[0]) {
        return Ok(ClipTrack { name, samples: vec![samples[0]], ..ClipTrack::default() });
    }
    Ok(ClipTrack { name, samples, cuts, periods })
}

fn targets(property: &Property) -> Vec<TrackTarget> {
    match *property {
        Property::MorphWeight { mesh, target, node } => vec![TrackTarget::MorphWeight { mesh, target, node }],
        Property::Visibility { ref nodes } => nodes.iter().copied().map(TrackTarget::Visibility).collect(),
        Property::Material { material, value } => vec![TrackTarget::Material { material, value }],
        Property::Light { ref lights, value } => {
            lights.iter().map(|&light| TrackTarget::Light { light, value }).collect()
        }
    }
}

fn property_name(property: &Property, scene: &SourceScene, meshes: &[ProcessedMesh]) -> String {
    let node_name = |node: usize| scene.nodes.nearest_name(node).unwrap_or("node");
    match property {
        Property::MorphWeight { mesh, target, .. } => meshes[*mesh].geometry.morphs[*target].name.clone(),
        Property::Visibility { nodes } => format!("{}.Visibility", node_name(nodes[0])),
        Property::Material { material, value } => format!("{}.{value:?}", scene.materials[*material].name),
        Property::Light { lights, value } => format!("{}.{value:?}", node_name(scene.lights[lights[0]].node)),
    }
}
