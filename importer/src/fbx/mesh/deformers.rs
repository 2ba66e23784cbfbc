//! Skins, and morph targets with their in-between shapes.

use crate::{
    fbx::{
        context::Context,
        properties::{Moment, Properties, affine, vector},
        tree::Tree,
    },
    source::{Influence, Joint, MorphOffset, MorphShape, MorphTarget, Skin, SourceMesh},
};
use glam::DAffine3;
use ufbx::{BlendChannel, BlendShape, Mesh, SkinningMethod};
use vizir_formats::{SourceLocation, WarningKind, Warnings};

/// The property of a morph channel that holds its weight.
pub const WEIGHT_PROPERTY: &str = "DeformPercent";

/// One of a channel's shapes, which is one morph target.
#[derive(Clone, Copy)]
pub struct ChannelShape<'a> {
    pub channel: &'a BlendChannel,
    /// An index into the channel's keyframes.
    pub index: usize,
}

impl<'a> ChannelShape<'a> {
    /// Returns a mesh's shapes, in the order of its morph targets.
    pub fn all(mesh: &'a Mesh) -> impl Iterator<Item = Self> {
        let channels = mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels);
        channels.flat_map(|channel| (0..channel.keyframes.len()).map(move |index| Self { channel, index }))
    }

    /// A channel's weight runs from the base mesh, at 0, through each of its shapes, and goes on straight past the ends.
    pub fn weight(self, moment: Option<Moment>) -> f64 {
        let percent = Properties { element: &self.channel.element, moment }.number(WEIGHT_PROPERTY);
        let weight = percent.unwrap_or(0.0) / 100.0;
        let keys = &*self.channel.keyframes;
        // The stops are the keyframes, with the base mesh in its place among them.
        let base = keys.partition_point(|key| key.target_weight < 0.0);
        let stop =
            |index: usize| if index == base { 0.0 } else { keys[index - usize::from(index > base)].target_weight };
        let passed = keys.partition_point(|key| key.target_weight <= weight) + usize::from(weight >= 0.0);
        let next = passed.clamp(1, keys.len());
        let share = Some((weight - stop(next - 1)) / (stop(next) - stop(next - 1))).filter(|share| share.is_finite());
        match (self.index + usize::from(self.index >= base), share) {
            (own, Some(share)) if own == next => share,
            (own, Some(share)) if own == next - 1 => 1.0 - share,
            _ => 0.0,
        }
    }

    fn shape(self) -> &'a BlendShape {
        &self.channel.keyframes[self.index].shape
    }

    /// An in-between shape is named after its channel and its percentage.
    fn name(self) -> String {
        let names = [&self.channel.element.name, &self.shape().element.name];
        let name = names.into_iter().find(|name| !name.is_empty()).map_or("morph", |name| name);
        match self.index + 1 == self.channel.keyframes.len() {
            true => name.into(),
            false => format!("{name}.{:.0}", 100.0 * self.channel.keyframes[self.index].target_weight),
        }
    }
}

/// Returns how many weights and offsets [`add`] would store.
pub fn size(mesh: &Mesh) -> usize {
    let clusters = mesh.skin_deformers.iter().take(1).flat_map(|skin| &skin.clusters);
    let offsets = ChannelShape::all(mesh).map(|target| 1 + target.shape().num_offsets);
    clusters.map(|cluster| 1 + cluster.num_weights).chain(offsets).sum()
}

/// Gives `source` the skin and morph targets of `mesh`. Its positions must be all of the mesh's vertices.
pub fn add(mesh: &Mesh, source: &mut SourceMesh, context: &Context) {
    let (place, count) = (source.shape.positions_place.clone(), source.shape.positions.len());
    if !mesh.cache_deformers.is_empty() {
        let cause = "the point cache is left out; animate the shape with a skin or a morph";
        source.warnings.add(WarningKind::Deformer, &place, cause);
    }
    source.skin = skin(mesh, count, &place, context, &mut source.warnings);
    let target = |target: ChannelShape| MorphTarget {
        name: target.name(),
        weight: target.weight(None),
        shape: MorphShape::Offsets { place: place.clone(), offsets: offsets(target.shape(), count, context) },
    };
    source.morph_targets = Some(Vec::from_iter(ChannelShape::all(mesh).map(target))).filter(|all| !all.is_empty());
}

fn offsets(shape: &BlendShape, vertex_count: usize, context: &Context) -> Vec<MorphOffset> {
    let stated = shape.offset_vertices.iter().zip(&shape.position_offsets).enumerate();
    let offset = |(index, (&position, offset)): (usize, (&u32, _))| {
        // Blender scales a shape key by a vertex group in this way.
        let weight = shape.offset_weights.get(index).copied().unwrap_or(1.0);
        let convert = |offset| (context.axes.rotation * vector(offset) * weight).as_vec3();
        let normal = shape.normal_offsets.get(index).map(convert).unwrap_or_default();
        MorphOffset { position, offset: convert(offset) * context.axes.metres_per_unit as f32, normal }
    };
    stated.map(offset).filter(|offset| (offset.position as usize) < vertex_count).collect()
}

/// The last joint is the node that shows the mesh, which carries the vertices that no bone moves.
fn skin(
    mesh: &Mesh,
    vertex_count: usize,
    place: &SourceLocation,
    context: &Context,
    warnings: &mut Warnings,
) -> Option<Skin> {
    let stated = mesh.skin_deformers.first().filter(|skin| !skin.clusters.is_empty())?;
    if mesh.skin_deformers.len() > 1 {
        warnings.add(WarningKind::Deformer, place, "only the first of several skins is used");
    }
    if matches!(stated.skinning_method, SkinningMethod::DualQuaternion) || stated.dq_weights.iter().any(|&it| it > 0.0)
    {
        warnings.add(WarningKind::Deformer, place, "dual-quaternion skinning becomes linear blending");
    }
    let mut joints = Vec::with_capacity(stated.clusters.len() + 1);
    let mut influences = vec![Vec::new(); vertex_count];
    for (joint, cluster) in (0..).zip(&stated.clusters) {
        let name = cluster.bone_node.as_ref().map(|bone| bone.element.name.to_string()).unwrap_or_default();
        joints.push(Joint { name, inverse_bind: context.axes.transform(&affine(&cluster.geometry_to_bone)) });
        for (&vertex, &weight) in cluster.vertices.iter().zip(&cluster.weights) {
            if let Some(influences) = influences.get_mut(vertex as usize).filter(|_| weight > 0.0 && weight.is_finite())
            {
                influences.push(Influence { joint, weight });
            }
        }
    }
    for unmoved in influences.iter_mut().filter(|influences| influences.is_empty()) {
        unmoved.push(Influence { joint: joints.len() as u32, weight: 1.0 });
    }
    joints.push(Joint { name: mesh.element.name.to_string(), inverse_bind: DAffine3::IDENTITY });
    Some(Skin { place: place.clone(), joints, influences, influences_place: place.clone() })
}

/// Returns the node of each joint of a skinned mesh that the node `holder` shows.
pub fn joint_nodes(mesh: &Mesh, holder: usize, tree: &Tree) -> Vec<Option<usize>> {
    let bones = mesh.skin_deformers[0].clusters.iter().map(|cluster| tree.node_of(cluster.bone_node.as_ref()?));
    bones.chain([Some(holder)]).collect()
}
