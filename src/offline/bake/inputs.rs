//! What goes into a bake, and the record of that.

use super::finish::{Stated, Statements};
use crate::scene::{
    graph::{Node, NodeId},
    open::only_scene,
    world::World,
};
use bytemuck::cast_slice;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use vizir_formats::{
    Result,
    bake::{Input, checksum},
    geometry::Geometry,
    scene::{Kind, Light, LightKind, SUFFIX, Topology},
};

/// A mesh that stands still.
pub struct Piece<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub geometry: &'a Geometry,
    pub triangles: &'a [[u32; 3]],
    pub stated: Arc<Stated>,
}

pub struct Inputs<'a> {
    pub pieces: Vec<Piece<'a>>,
    pub lamps: Vec<(NodeId, &'a Node, &'a Light)>,
}

/// Whether a light goes on shining by itself, so that only its bounces are baked.
pub fn stays_live(light: &Light) -> bool {
    light.kind == LightKind::Directional && light.shadow_maps > 0
}

impl<'a> Inputs<'a> {
    /// Leaves out what a clip, a skin or a morph moves, and the nodes that are named.
    pub fn of(world: &'a World, moving: &[String]) -> Result<Self> {
        let graph = &world.graph;
        let moving: Vec<NodeId> = moving.iter().map(|name| graph.find(name)).collect::<Result<_>>()?;
        let moves = |id| graph[id].track.is_some() || matches!(graph[id].kind, Kind::Joint(_)) || moving.contains(&id);
        let (mut inputs, mut statements) = (Self { pieces: Vec::new(), lamps: Vec::new() }, Statements::default());
        for (id, node) in graph.iter().filter(|&(id, node)| node.is_shown() && !graph.lineage(id).any(moves)) {
            if let Kind::Light(light) = &node.kind {
                inputs.lamps.push((id, node, light));
            } else if let Kind::Mesh(mesh) = &node.kind
                && (mesh.topology, mesh.lod_level) == (Topology::TriangleList, 0)
                && mesh.batch_count >= 3
                && let Some((_, _, geometry)) = world.model_of(id)
                && geometry.joint_indices.is_empty()
                && geometry.morphs.is_empty()
            {
                let triangles =
                    geometry.indices[mesh.batch_start as usize..][..mesh.batch_count as usize].as_chunks().0;
                let stated = statements.get(&world.content, &mesh.material, &node.place)?;
                inputs.pieces.push(Piece { id, node, geometry, triangles, stated });
            }
        }
        Ok(inputs)
    }

    /// One for each piece, and then for each lamp.
    pub fn records(&self, world: &World) -> Vec<Input> {
        let record = |id: NodeId, checksums| {
            let mut names = world.graph.lineage(id).map(|id| &world.graph[id].name);
            let name = names.find(|name| !name.is_empty()).cloned().unwrap_or_default();
            Input { name, checksums, world: world.graph[id].world().to_cols_array() }
        };
        let mut shapes = rustc_hash::FxHashMap::default();
        let pieces = self.pieces.iter().map(|piece| {
            let shape = *shapes.entry(piece.shape()).or_insert_with(|| piece.shape_checksum());
            record(piece.id, [shape, piece.stated.checksum])
        });
        let lamps = self.lamps.iter().map(|&(id, _, light)| {
            let cone = [light.fov, light.hotspot, light.exponent];
            let rest = [light.range(), f64::from(light.kind as u8), f64::from(stays_live(light))];
            let values = [light.color, light.attenuation, cone, rest].map(|it| it.map(|value| value as f32));
            record(id, [0, checksum([cast_slice(&values)])])
        });
        pieces.chain(lamps).collect()
    }
}

impl Piece<'_> {
    /// Equal for instances of one range of one geometry.
    pub fn shape(&self) -> (usize, usize) {
        (self.triangles.as_ptr().addr(), self.triangles.len())
    }

    fn shape_checksum(&self) -> u32 {
        fn within<T: bytemuck::Pod>(stream: &[T], [low, high]: [u32; 2]) -> &[u8] {
            cast_slice(stream.get(low as usize..=high as usize).unwrap_or_default())
        }
        let Geometry { positions, normals, uvs, colors, .. } = self.geometry;
        let indices = self.triangles.as_flattened();
        let used = indices.iter().fold([u32::MAX, 0], |[low, high], &index| [low.min(index), high.max(index)]);
        let uvs = uvs.each_ref().map(|set| within(set, used));
        checksum([
            cast_slice(indices),
            within(positions, used),
            within(normals, used),
            within(colors, used),
            uvs[0],
            uvs[1],
        ])
    }
}

/// Where the bake of a scene file, a folder or a Collada file is kept.
pub fn file_of(scene: &Path) -> Result<PathBuf> {
    let file = if scene.is_dir() { scene.join(only_scene(scene)?) } else { scene.to_owned() };
    let has_two_extensions = file.to_string_lossy().to_lowercase().ends_with(SUFFIX);
    Ok(if has_two_extensions { file.with_extension("") } else { file }.with_extension("bake"))
}

/// The flags that name moving nodes, each after a space.
pub fn flags(moving: &[String]) -> String {
    moving.iter().map(|name| format!(" --moving {name:?}")).collect()
}
