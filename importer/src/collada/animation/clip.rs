//! Samples the motion of nodes and morph weights into one clip, on the cameras' clock.

use super::{
    channels::{Channel, Channels, apply_channels, cuts, frame_range},
    frames::FrameRange,
    stack::TransformStack,
};
use crate::{
    collada::{asset::AxisConversion, mesh::MeshLibrary, transform, tree::Tree, xml::Element},
    limits, parallel,
    source::{MorphTarget, SourceClip, SourceTrack, TrackValues, check_transform},
};
use rustc_hash::FxHashMap;
use vizir_formats::{Result, WarningKind, Warnings, animation::Sample, transform::Transform};

/// A change of shear by this much is a twentieth of a degree, and above the rounding in baked matrices.
const SHEAR_TOLERANCE: f64 = 1e-3;

pub struct ClipSampler<'a> {
    pub tree: &'a Tree<'a>,
    pub channels: &'a Channels<'a>,
    pub axes: AxisConversion,
    pub fps: f64,
}

struct AnimatedNode<'a> {
    element: Element<'a>,
    /// Its occurrences in the tree.
    nodes: Vec<usize>,
    stack: TransformStack<'a>,
}

struct AnimatedMorph<'a> {
    mesh: usize,
    targets: &'a [MorphTarget],
    /// The `<source>` of the weights.
    weights: Element<'a>,
    channels: &'a [Channel<'a>],
}

impl<'a> ClipSampler<'a> {
    /// Returns `None` if nothing is animated but cameras.
    pub fn sample(
        &self,
        name: &str,
        meshes: &'a MeshLibrary<'a>,
        warnings: &mut Warnings,
    ) -> Result<Option<SourceClip>> {
        let nodes = self.animated_nodes()?;
        let morphs = self.animated_morphs(meshes);
        let node_channels = nodes.iter().flat_map(|node| node.stack.channels());
        let channels = node_channels.chain(morphs.iter().flat_map(|morph| morph.channels));
        let frames = frame_range(channels, self.fps)?;
        let track_count = nodes.len() + morphs.iter().map(|morph| morph.targets.len()).sum::<usize>();
        if track_count as u64 * frames.count as u64 > limits::CLIP_SAMPLES {
            let size = format!("{track_count} moving nodes over {} frames", frames.count);
            return Err(self
                .tree
                .scene()
                .limit_error(format!("{size} are past the limit of {}", limits::CLIP_SAMPLES)));
        }
        let mut tracks = parallel::map(&nodes, warnings, |node, warnings| self.sample_node(node, frames, warnings))?;
        tracks.extend(morphs.iter().flat_map(|morph| sample_morph(morph, frames)));
        let clip = SourceClip { name: name.into(), start: frames.time(0), frame_count: frames.count, tracks };
        Ok((track_count > 0).then_some(clip))
    }

    /// Returns each animated `<node>` once, except those that carry cameras and nothing else, whose motion the cameras
    /// hold.
    fn animated_nodes(&self) -> Result<Vec<AnimatedNode<'a>>> {
        let is_camera_rig = camera_rigs(self.tree);
        let mut animated = Vec::new();
        let mut indices = FxHashMap::default();
        for (node, &element) in self.tree.elements.iter().enumerate() {
            let is_animated = || transform::elements(element).any(|part| !self.channels.on(part).is_empty());
            if !is_camera_rig[node] && is_animated() && !indices.contains_key(&element) {
                indices.insert(element, animated.len());
                animated.push(AnimatedNode {
                    element,
                    nodes: Vec::new(),
                    stack: TransformStack::new([element], self.channels)?,
                });
            }
            if let Some(&index) = indices.get(&element) {
                animated[index].nodes.push(node);
            }
        }
        Ok(animated)
    }

    fn animated_morphs(&self, meshes: &'a MeshLibrary<'a>) -> Vec<AnimatedMorph<'a>> {
        let morphs = meshes.meshes.iter().enumerate().filter_map(|(index, mesh)| {
            let weights = mesh.morph_weights?;
            let targets = mesh.source.morph_targets.as_deref()?;
            Some(AnimatedMorph { mesh: index, targets, weights, channels: self.channels.on(weights) })
        });
        morphs.filter(|morph| !morph.channels.is_empty()).collect()
    }

    fn sample_node(&self, node: &AnimatedNode, frames: FrameRange, warnings: &mut Warnings) -> Result<SourceTrack> {
        let static_shear = Transform::from_affine(&self.tree.nodes[node.nodes[0]].transform).shear;
        let mut samples = Vec::with_capacity(frames.count);
        let mut shear_changes = false;
        for frame in 0..frames.count {
            let matrix = self.axes.transform(&node.stack.at(frames.time(frame)));
            check_transform(&matrix, || node.element.place())?;
            let transform = Transform::from_affine(&matrix);
            shear_changes |= transform.shear.distance(static_shear) > SHEAR_TOLERANCE;
            samples.push(Sample::from(transform));
        }
        if shear_changes {
            let cause = "the node's shear changes, which a clip cannot hold; it keeps one shear";
            node.element.warn(warnings, WarningKind::Curve, cause);
        }
        Ok(SourceTrack {
            place: node.element.place(),
            values: TrackValues::Transform { nodes: node.nodes.clone(), samples },
            cuts: cuts(node.stack.channels(), frames),
        })
    }
}

/// Returns a track for each morph target.
fn sample_morph(morph: &AnimatedMorph, frames: FrameRange) -> Vec<SourceTrack> {
    let mut columns = vec![Vec::new(); morph.targets.len()];
    for frame in 0..frames.count {
        let mut weights: Vec<f64> = morph.targets.iter().map(|target| target.weight).collect();
        apply_channels(morph.channels, frames.time(frame), &mut weights);
        for (column, weight) in columns.iter_mut().zip(weights) {
            column.push(weight as f32);
        }
    }
    let track = |(target, weights)| SourceTrack {
        place: morph.weights.place(),
        values: TrackValues::MorphWeight { mesh: morph.mesh, target, weights },
        cuts: cuts(morph.channels.iter().filter(|channel| channel.animates(target)), frames),
    };
    columns.into_iter().enumerate().map(track).collect()
}

/// Returns for each node whether its subtree holds a camera, and no mesh, light or joint.
fn camera_rigs(tree: &Tree) -> Vec<bool> {
    let mut has_camera = vec![false; tree.elements.len()];
    let mut has_more = vec![false; tree.elements.len()];
    for (node, element) in tree.elements.iter().enumerate().rev() {
        has_more[node] |= element.attribute("type") == Some("JOINT");
        for child in element.children() {
            has_camera[node] |= child.name() == "instance_camera";
            has_more[node] |= matches!(child.name(), "instance_geometry" | "instance_controller" | "instance_light");
        }
        let parent = tree.nodes[node].parent;
        has_camera[parent] |= has_camera[node];
        has_more[parent] |= has_more[node];
    }
    has_camera.into_iter().zip(has_more).map(|(has_camera, has_more)| has_camera && !has_more).collect()
}
