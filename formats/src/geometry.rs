//! `.geo`: Horde3D's geometry, version 5, with added streams for vertex colours and 16-bit skins. Levels of detail
//! (LODs) and the joints beyond a vertex's first four are appended.

mod skin;

pub use skin::{FULL_WEIGHT, FurtherInfluence, Influence, MAX_JOINTS};

use crate::{
    Result, SourceLocation,
    binary::{Reader, Writer},
};
use bytemuck::{Pod, Zeroable, cast_slice};
use skin::ByteStreams;

const SIGNATURE: &str = "H3DG";
/// Starts the LODs, which lie past the end of what Horde3D reads.
const LOD_SIGNATURE: &[u8; 4] = b"VZLD";
const LOD_VERSION: u32 = 2;
/// LODs of this version may lack a mesh's thin parts and understate their errors, so they are skipped.
const UNBOUNDED_LOD_VERSION: u32 = 1;
/// Starts the further influences, which come last.
const SKIN_SIGNATURE: &[u8; 4] = b"VZSK";

/// Vertices and indices, of which mesh nodes draw ranges. A stream is empty or has an entry for each position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geometry {
    /// Each joint's inverse bind matrix, column by column.
    pub joints: Vec<[f32; 16]>,
    /// Stream 0.
    pub positions: Vec<[f32; 3]>,
    /// Stream 1, times 32767. A vertex whose normal is zero is not lit.
    pub normals: Vec<[i16; 3]>,
    /// Stream 2, times 32767.
    pub tangents: Vec<[i16; 3]>,
    /// Stream 3, times 32767.
    pub bitangents: Vec<[i16; 3]>,
    /// Stream 9, or else 4: indices into `joints`.
    pub joint_indices: Vec<[u16; 4]>,
    /// Stream 10, or else 5, times [`FULL_WEIGHT`].
    pub weights: Vec<[u16; 4]>,
    /// The joints beyond those four, sorted by vertex. [`Geometry::influences`] puts them together.
    pub further_influences: Vec<FurtherInfluence>,
    /// Streams 6 and 7. V runs from the bottom of the image up.
    pub uvs: [Vec<[f32; 2]>; 2],
    /// Stream 8, which Horde3D skips: sRGB with straight alpha.
    pub colors: Vec<[u8; 4]>,
    /// Indices into the streams.
    pub indices: Vec<u32>,
    /// The morph targets.
    pub morphs: Vec<Morph>,
    /// The LODs, sorted by the range of `indices` that they simplify, and then from fine to coarse.
    pub lods: Vec<LodRange>,
    /// The LODs' triangles, as indices into the streams. They share no vertex with a mesh node.
    pub lod_indices: Vec<u32>,
}

/// One LOD: a simplified copy of the triangles that a mesh node draws.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct LodRange {
    /// The mesh's `batchStart` and `batchCount`.
    pub batch: [u32; 2],
    /// The LOD's first index in [`Geometry::lod_indices`].
    pub start: u32,
    /// The number of its indices.
    pub count: u32,
    /// The LOD's greatest geometric error, in the positions' units: for an untextured material, and for a textured one.
    /// The second is infinite if the LOD does not preserve the UVs.
    pub errors: [f32; 2],
    /// The two-sided Hausdorff distance between the LOD and the original.
    pub distance: f32,
}

/// A morph target, as differences from the base mesh. A stream is empty or has an entry for each of `vertices`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Morph {
    /// The name by which scenes and commands refer to the target.
    pub name: String,
    /// The vertices that move.
    pub vertices: Vec<u32>,
    /// Position, normal, tangent and bitangent differences.
    pub differences: [Vec<[f32; 3]>; 4],
}

impl Geometry {
    /// Reads a file and checks that positions are finite and every index is in range.
    pub fn read(file: &SourceLocation, bytes: &[u8]) -> Result<Self> {
        let (mut reader, _) = Reader::new(file, bytes, SIGNATURE, &[5])?;
        let mut geometry = Self { joints: reader.counted()?, ..Self::default() };
        let [streams, count]: [u32; 2] = reader.value()?;
        let mut byte_streams = ByteStreams::default();
        for _ in 0..streams {
            let [id, size]: [u32; 2] = reader.value()?;
            let reader = &mut reader;
            match id {
                0 => geometry.positions = read_stream(reader, size, count)?,
                1 => geometry.normals = read_stream(reader, size, count)?,
                2 => geometry.tangents = read_stream(reader, size, count)?,
                3 => geometry.bitangents = read_stream(reader, size, count)?,
                4 => byte_streams.joint_indices = read_stream(reader, size, count)?,
                5 => byte_streams.weights = read_stream(reader, size, count)?,
                6 | 7 => geometry.uvs[id as usize - 6] = read_stream(reader, size, count)?,
                8 => geometry.colors = read_stream(reader, size, count)?,
                9 => geometry.joint_indices = read_stream(reader, size, count)?,
                10 => geometry.weights = read_stream(reader, size, count)?,
                _ => _ = reader.take(count, size as usize)?,
            }
        }
        if geometry.joint_indices.is_empty() {
            geometry.joint_indices = byte_streams.wide_joint_indices();
        }
        if geometry.weights.is_empty() {
            geometry.weights = byte_streams.wide_weights();
        }
        if geometry.positions.len() != count as usize {
            return Err(reader.error("the vertices have no positions"));
        }
        if !geometry.positions.as_flattened().iter().all(|value| value.is_finite()) {
            return Err(reader.error("a position is not a finite number"));
        }
        geometry.indices = read_indices(&mut reader, count)?;
        for _ in 0..reader.value::<u32>()? {
            let mut morph =
                Morph { name: reader.name()?, vertices: read_indices(&mut reader, count)?, ..Morph::default() };
            let morph_vertex_count = morph.vertices.len() as u32;
            for _ in 0..reader.value::<u32>()? {
                let [id, size]: [u32; 2] = reader.value()?;
                match morph.differences.get_mut(id as usize) {
                    Some(differences) => *differences = read_stream(&mut reader, size, morph_vertex_count)?,
                    None => _ = reader.take(morph_vertex_count, size as usize)?,
                }
            }
            geometry.morphs.push(morph);
        }
        if reader.skip(LOD_SIGNATURE) {
            geometry.read_lods(&mut reader)?;
        }
        if reader.skip(SKIN_SIGNATURE) {
            geometry.read_further_influences(&mut reader)?;
        }
        Ok(geometry)
    }

    fn read_lods(&mut self, reader: &mut Reader) -> Result<()> {
        let version: u32 = reader.value()?;
        if version == UNBOUNDED_LOD_VERSION {
            return Ok(());
        }
        if version != LOD_VERSION {
            return Err(reader
                .error(format!("the levels have version {version}; this Vizir reads up to version {LOD_VERSION}")));
        }
        self.lods = reader.counted()?;
        self.lod_indices = read_indices(reader, self.positions.len() as u32)?;
        let is_valid = |lod: &LodRange| {
            let is_within = u64::from(lod.start) + u64::from(lod.count) <= self.lod_indices.len() as u64;
            is_within && lod.errors.iter().all(|&error| error >= 0.0) && lod.distance >= 0.0
        };
        if !(self.lods.iter().all(is_valid) && self.lods.is_sorted_by_key(|lod| lod.batch)) {
            return Err(reader.error("a level of detail is out of order, or outside its indices"));
        }
        Ok(())
    }

    /// Returns the LODs of the mesh with this `batchStart` and `batchCount`.
    pub fn lods_of(&self, batch: [u32; 2]) -> &[LodRange] {
        let from = &self.lods[self.lods.partition_point(|lod| lod.batch < batch)..];
        &from[..from.partition_point(|lod| lod.batch == batch)]
    }

    /// The file's bytes.
    pub fn write(&self) -> Vec<u8> {
        let mut writer = Writer::new(SIGNATURE, 5);
        writer.counted(&self.joints);
        let byte_streams = ByteStreams::of(self);
        let streams: [&[u8]; 11] = [
            cast_slice(&self.positions),
            cast_slice(&self.normals),
            cast_slice(&self.tangents),
            cast_slice(&self.bitangents),
            cast_slice(&byte_streams.joint_indices),
            cast_slice(&byte_streams.weights),
            cast_slice(&self.uvs[0]),
            cast_slice(&self.uvs[1]),
            cast_slice(&self.colors),
            if byte_streams.wide_joint_indices() == self.joint_indices { &[] } else { cast_slice(&self.joint_indices) },
            if byte_streams.wide_weights() == self.weights { &[] } else { cast_slice(&self.weights) },
        ];
        writer.count(streams.iter().filter(|bytes| !bytes.is_empty()).count());
        writer.count(self.positions.len());
        write_streams(&mut writer, &streams, self.positions.len());
        writer.counted(&self.indices);
        writer.count(self.morphs.len());
        for morph in &self.morphs {
            writer.name(&morph.name);
            writer.counted(&morph.vertices);
            let streams = morph.differences.each_ref().map(|differences| cast_slice(differences));
            writer.count(streams.iter().filter(|bytes| !bytes.is_empty()).count());
            write_streams(&mut writer, &streams, morph.vertices.len());
        }
        if !self.lods.is_empty() {
            writer.array(LOD_SIGNATURE);
            writer.array(&[LOD_VERSION]);
            writer.counted(&self.lods);
            writer.counted(&self.lod_indices);
        }
        if !self.further_influences.is_empty() {
            writer.array(SKIN_SIGNATURE);
            writer.counted(&self.further_influences);
        }
        writer.0
    }
}

fn read_stream<T: Pod>(reader: &mut Reader, size: u32, count: u32) -> Result<Vec<T>> {
    if size as usize != size_of::<T>() {
        return Err(reader.error(format!("a stream has {size} bytes a vertex, and should have {}", size_of::<T>())));
    }
    reader.array(count)
}

fn read_indices(reader: &mut Reader, vertices: u32) -> Result<Vec<u32>> {
    let indices: Vec<u32> = reader.counted()?;
    match indices.iter().max() {
        Some(&index) if index >= vertices => {
            Err(reader.error(format!("index {index} is past the {vertices} vertices")))
        }
        _ => Ok(indices),
    }
}

fn write_streams(writer: &mut Writer, streams: &[&[u8]], count: usize) {
    for (id, bytes) in streams.iter().enumerate().filter(|(_, bytes)| !bytes.is_empty()) {
        writer.count(id);
        writer.count(bytes.len() / count);
        writer.array(bytes);
    }
}
