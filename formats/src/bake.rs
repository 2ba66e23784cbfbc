//! `.bake`: a scene's light map and irradiance probes, with a record of the inputs that they were baked from. See
//! `docs/baking.md`.

pub mod cells;
pub mod checkpoint;

use crate::{
    Result, SourceLocation,
    binary::{Reader, Writer},
};
use bytemuck::{Pod, Zeroable};
use cells::{CellOccluder, DividedCell, LightMapPatch, MAX_OCCLUDERS};

/// What every bake starts with.
pub const SIGNATURE: &str = "VZBK";
/// The most texels along a side of the light map.
pub const MAX_SIDE: u32 = 4096;
/// The most probes along a side of the grid. The grids of the six directions are stacked in one 3D texture.
pub const MAX_PROBES: u32 = 256;

/// The versions of the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum BakeVersion {
    /// A material's checksum covers colour, emission, opacity, UVs and maps.
    V1 = 1,
    /// It also covers the reflectance, the maps' addressing, and the flags of an author's own shader.
    V2 = 2,
    /// The file has the fields from `mode` to `divided_cells`.
    V3 = 3,
    /// It also has `sky_layers`.
    V4 = 4,
    /// It also has `occluders`.
    #[default]
    V5 = 5,
}

/// How a scene's light was baked. The default is that of versions 1 and 2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BakeMode {
    /// Surfaces reflect by the physical BRDF.
    pub is_physical: bool,
    /// All lamps and suns stay live, and only their bounces are baked.
    pub has_live_lamps: bool,
    /// It is baked for a sky, which takes the place of the scene's environment map and of its ambient and directional lights.
    /// The file says so by having [`Bake::sky_layers`].
    pub has_sky: bool,
}

/// The illuminance in lux that is 1 in [`SkyLayers::photometric`].
pub const PHOTOMETRIC_UNIT: f64 = 100.0;

/// The light of one kind of source, laid out as the bake's own is.
#[derive(Clone, Debug, PartialEq)]
pub struct BakeLayer {
    /// As [`Bake::texels`].
    pub texels: Vec<u32>,
    /// For each patch, its [`LightMapPatch::texels`].
    pub patch_texels: Vec<[u32; 4]>,
    /// As [`ProbeVolume::light`].
    pub probes: Vec<u32>,
}

impl BakeLayer {
    /// Returns one with no light, of a bake's sizes.
    pub fn black(bake: &Bake) -> Self {
        Self {
            texels: vec![0; bake.size.iter().product::<u32>() as usize],
            patch_texels: vec![[0; 4]; bake.patches.len()],
            probes: vec![0; 6 * bake.grid.size.iter().product::<u32>() as usize],
        }
    }
}

/// The light whose strength follows the hour. The bake's own is then that of emissive surfaces and plain lamps.
#[derive(Clone, Debug, PartialEq)]
pub struct SkyLayers {
    /// What arrives straight from an even white sky.
    pub direct: BakeLayer,
    /// What that sky gives by bounces.
    pub bounced: BakeLayer,
    /// What photometric lamps give, if there are any.
    pub photometric: Option<BakeLayer>,
}

impl SkyLayers {
    /// Returns them in the order of the fields.
    pub fn iter(&self) -> impl Iterator<Item = &BakeLayer> {
        [&self.direct, &self.bounced].into_iter().chain(&self.photometric)
    }
}

/// A scene's baked light. All values are irradiance, encoded by [`pack_rgb9e5`]; 1 makes a white surface white.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bake {
    /// The file's version, which says how to check the inputs.
    pub version: BakeVersion,
    /// The names of the nodes that were left out as moving, with their subtrees.
    pub moving: Vec<String>,
    /// The meshes that were baked, then the environment, then the lights, each in the order of the scene.
    pub inputs: Vec<InputRecord>,
    /// The meshes' light map UV layouts. Instances of one size share a layout.
    pub layouts: Vec<UvLayout>,
    /// One for each mesh that has a light map.
    pub placements: Vec<AtlasPlacement>,
    /// The light map's width and height.
    pub size: [u32; 2],
    /// The light map's texels, row by row.
    pub texels: Vec<u32>,
    /// The irradiance probes, which light whatever has no light map.
    pub grid: ProbeVolume,
    /// Stored as a byte for each of its first two fields.
    pub mode: BakeMode,
    /// Whether it holds the light of an environment map or a sky. Stored as a byte.
    pub has_environment: bool,
    /// The light map's cells at walls, by their indices.
    pub patches: Vec<LightMapPatch>,
    /// The grid's cells at walls, by their indices.
    pub divided_cells: Vec<DividedCell>,
    /// Stored as a list of none, two or three layers.
    pub sky_layers: Option<SkyLayers>,
    /// The walls that end within divided cells, by those cells' indices.
    pub occluders: Vec<CellOccluder>,
}

/// The state of a mesh, a light or an environment when it was baked.
#[derive(Clone, Debug, PartialEq)]
pub struct InputRecord {
    /// The end of the node's path, for messages.
    pub name: String,
    /// The [`checksum`]s of its shape, and of its material or its light's values.
    pub checksums: [u32; 2],
    /// World from node, column by column.
    pub world: [f64; 12],
}

impl InputRecord {
    /// In place of the checksum of a shape: a light.
    pub const LIGHT: u32 = 0;
    /// Likewise, an environment.
    pub const ENVIRONMENT: u32 = 1;

    /// Whether `world` equals the baked transform, within rounding.
    pub fn is_at(&self, world: &[f64; 12]) -> bool {
        self.world.iter().zip(world).all(|(a, b)| (a - b).abs() <= 1e-6 + 1e-12 * a.abs())
    }
}

/// A mesh's light map UVs: its triangles, unwrapped into a rectangle of texels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UvLayout {
    /// The rectangle's width and height.
    pub size: [u32; 2],
    /// The mesh's vertices, split along the UV seams.
    pub corners: Vec<UvVertex>,
    /// Three corners for each of the mesh's triangles, in their order.
    pub indices: Vec<u32>,
}

/// A vertex in a [`UvLayout`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct UvVertex {
    /// An index into the geometry's streams.
    pub vertex: u32,
    /// The position in texels. The centre of the rectangle's first texel is at 0, 0.
    pub at: [f32; 2],
}

/// The position of a mesh's rectangle in the light map. The rectangle of a back side follows in the rows below.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct AtlasPlacement {
    /// An index into the inputs.
    pub input: u32,
    /// An index into the layouts.
    pub layout: u32,
    /// The column and row of its first texel.
    pub at: [u16; 2],
}

/// A regular grid of irradiance probes, each an ambient cube of six directions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProbeVolume {
    /// The position of the first probe.
    pub origin: [f64; 3],
    /// The spacing of the probes, in metres.
    pub step: [f64; 3],
    /// The number of probes along x, y and z.
    pub size: [u32; 3],
    /// For surfaces that face +X, -X, +Y, -Y, +Z and -Z in turn, the light at each probe, with x running fastest.
    pub light: Vec<u32>,
}

/// Returns the CRC-32 of the concatenated parts.
pub fn checksum<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    parts.into_iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}

/// Encodes a colour as RGB9E5: nine bits for each channel, and a shared exponent.
pub fn pack_rgb9e5(light: [f32; 3]) -> u32 {
    let light = light.map(|channel| if channel > 0.0 { channel.min(65_000.0) } else { 0.0 });
    // The factor allows for a mantissa that is rounded up.
    let brightest = light.into_iter().fold(0.0, f32::max) * (512.0 / 511.0);
    let exponent = (brightest.to_bits() >> 23).saturating_sub(111);
    let [red, green, blue] = light.map(|channel| (channel * 2f32.powi(24 - exponent as i32)).round() as u32);
    red | green << 9 | blue << 18 | exponent << 27
}

/// Decodes RGB9E5, as a GPU does.
pub fn unpack_rgb9e5(texel: u32) -> [f32; 3] {
    [0, 9, 18].map(|shift| (texel >> shift & 511) as f32 * 2f32.powi((texel >> 27) as i32 - 24))
}

impl Bake {
    /// Reads a file, and checks its checksum, its sizes and its indices.
    pub fn read(file: &SourceLocation, bytes: &[u8]) -> Result<Self> {
        let (mut reader, version) = Reader::new(file, bytes, SIGNATURE, &[1, 2, 3, 4, 5])?;
        if reader.value::<u32>()? != checksum([&bytes[12..]]) {
            return Err(file.error("the file is damaged or cut off"));
        }
        let text = |reader: &mut Reader| Ok(String::from_utf8_lossy(&reader.counted::<u8>()?).into_owned());
        let mut bake = Self {
            version: [BakeVersion::V1, BakeVersion::V2, BakeVersion::V3, BakeVersion::V4, BakeVersion::V5]
                [version as usize - 1],
            moving: read_list(&mut reader, text)?,
            inputs: read_list(&mut reader, |it| {
                Ok(InputRecord { name: text(it)?, checksums: it.value()?, world: it.value()? })
            })?,
            layouts: read_list(&mut reader, |it| {
                Ok(UvLayout { size: it.value()?, corners: it.counted()?, indices: it.counted()? })
            })?,
            placements: reader.counted()?,
            size: reader.value()?,
            texels: reader.counted()?,
            grid: ProbeVolume {
                origin: reader.value()?,
                step: reader.value()?,
                size: reader.value()?,
                light: reader.counted()?,
            },
            ..Self::default()
        };
        if bake.version >= BakeVersion::V3 {
            let [is_physical, has_live_lamps, has_environment] = reader.value::<[u8; 3]>()?.map(|byte| byte != 0);
            bake.mode = BakeMode { is_physical, has_live_lamps, has_sky: false };
            bake.has_environment = has_environment;
            bake.patches = reader.counted()?;
            bake.divided_cells = reader.counted()?;
        }
        let mut has_stray_layer = false;
        if bake.version >= BakeVersion::V4 {
            let layers = read_list(&mut reader, |it| {
                Ok(BakeLayer { texels: it.counted()?, patch_texels: it.counted()?, probes: it.counted()? })
            })?;
            has_stray_layer = !matches!(layers.len(), 0 | 2 | 3);
            let mut layers = layers.into_iter();
            let of_sky = layers.next().zip(layers.next());
            bake.sky_layers = of_sky.map(|(direct, bounced)| SkyLayers { direct, bounced, photometric: layers.next() });
            bake.mode.has_sky = bake.sky_layers.is_some();
        }
        if bake.version >= BakeVersion::V5 {
            bake.occluders = reader.counted()?;
        }
        if bake.is_consistent() && !has_stray_layer {
            Ok(bake)
        } else {
            Err(file.error("its parts do not fit together"))
        }
    }

    fn is_consistent(&self) -> bool {
        let has_size = |size: &[u32], max_side: u32, count: usize| {
            size.iter().all(|side| (1..=max_side).contains(side)) && size.iter().product::<u32>() as usize == count
        };
        let has_valid_indices =
            |it: &AtlasPlacement| (it.input as usize) < self.inputs.len() && (it.layout as usize) < self.layouts.len();
        has_size(&self.size, MAX_SIDE, self.texels.len())
            && has_size(&self.grid.size, MAX_PROBES, self.grid.light.len() / 6)
            && self.placements.iter().all(has_valid_indices)
            && self.layouts.iter().all(|it| it.indices.iter().all(|&index| (index as usize) < it.corners.len()))
            && self.patches.iter().all(|it| it.is_valid() && (it.index as usize) < self.texels.len())
            && self.divided_cells.iter().all(|it| it.is_valid() && (it.index as usize) < self.grid.light.len() / 6)
            && self.layers().all(|it| {
                [it.texels.len(), it.patch_texels.len(), it.probes.len()]
                    == [self.texels.len(), self.patches.len(), self.grid.light.len()]
            })
            && self.patches.is_sorted_by(|a, b| a.index < b.index)
            && self.divided_cells.is_sorted_by(|a, b| a.index < b.index)
            && self.occluders.is_sorted_by_key(|it| it.index)
            && self.occluders.iter().all(|it| it.is_valid() && self.divided_cell(it.index).is_some())
            && self.most_occluders() <= MAX_OCCLUDERS
    }

    /// Returns its [sky layers](SkyLayers::iter), if it has any.
    pub fn layers(&self) -> impl Iterator<Item = &BakeLayer> {
        self.sky_layers.iter().flat_map(SkyLayers::iter)
    }

    /// Returns the patch of the light map's cell that starts at a texel.
    pub fn patch(&self, texel: u32) -> Option<&LightMapPatch> {
        self.patches.binary_search_by_key(&texel, |it| it.index).ok().map(|at| &self.patches[at])
    }

    /// Returns the grid's cell that starts at a probe, if it is divided.
    pub fn divided_cell(&self, probe: u32) -> Option<&DividedCell> {
        self.divided_cells.binary_search_by_key(&probe, |it| it.index).ok().map(|at| &self.divided_cells[at])
    }

    /// Returns the occluders of that cell.
    pub fn occluders_of(&self, probe: u32) -> &[CellOccluder] {
        let from_first = &self.occluders[self.occluders.partition_point(|it| it.index < probe)..];
        &from_first[..from_first.partition_point(|it| it.index == probe)]
    }

    /// Returns the most occluders that one cell has.
    pub fn most_occluders(&self) -> usize {
        self.occluders.chunk_by(|a, b| a.index == b.index).map(<[_]>::len).max().unwrap_or(0)
    }

    /// The file's bytes.
    pub fn write(&self) -> Vec<u8> {
        let mut body = Writer(Vec::new());
        body.count(self.moving.len());
        self.moving.iter().for_each(|name| body.counted(name.as_bytes()));
        body.count(self.inputs.len());
        for input in &self.inputs {
            body.counted(input.name.as_bytes());
            body.array(&input.checksums);
            body.array(&input.world);
        }
        body.count(self.layouts.len());
        for layout in &self.layouts {
            body.array(&layout.size);
            body.counted(&layout.corners);
            body.counted(&layout.indices);
        }
        body.counted(&self.placements);
        body.array(&self.size);
        body.counted(&self.texels);
        body.array(&[self.grid.origin, self.grid.step]);
        body.array(&self.grid.size);
        body.counted(&self.grid.light);
        if self.version >= BakeVersion::V3 {
            body.array(&[self.mode.is_physical, self.mode.has_live_lamps, self.has_environment].map(u8::from));
            body.counted(&self.patches);
            body.counted(&self.divided_cells);
        }
        if self.version >= BakeVersion::V4 {
            body.count(self.layers().count());
            for layer in self.layers() {
                body.counted(&layer.texels);
                body.counted(&layer.patch_texels);
                body.counted(&layer.probes);
            }
        }
        if self.version >= BakeVersion::V5 {
            body.counted(&self.occluders);
        }

        let mut file = Writer::new(SIGNATURE, self.version as usize);
        file.array(&[checksum([&body.0[..]])]);
        file.array(&body.0);
        file.0
    }
}

fn read_list<T>(reader: &mut Reader, mut item: impl FnMut(&mut Reader) -> Result<T>) -> Result<Vec<T>> {
    (0..reader.value::<u32>()?).map(|_| item(reader)).collect()
}
