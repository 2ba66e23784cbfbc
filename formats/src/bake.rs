//! `.bake`: the light that `vizir bake` has worked out for a scene, and a record of what it was worked out for.
//! See `docs/baking.md`.

pub mod checkpoint;

use crate::{
    Result, SourceLocation,
    binary::{Reader, Writer},
};
use bytemuck::{Pod, Zeroable};

/// What every bake starts with.
pub const SIGNATURE: &str = "VZBK";
/// The most texels along a side of the light map.
pub const MAX_SIDE: u32 = 4096;
/// The most probes along a side of the grid. Six grids, one behind the other, make one texture.
pub const MAX_PROBES: u32 = 256;

/// The versions of the file. They differ only in what the checksum of a material covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BakeVersion {
    /// Colour, emission, opacity, UVs and maps.
    V1 = 1,
    /// Also the reflectance, the maps' addressing, and the flags of an author's own shader.
    #[default]
    V2 = 2,
}

/// A scene's baked light. It is irradiance, of which 1 makes a white surface white, as [`pack`] holds it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bake {
    /// That of the file, which says how to check the inputs.
    pub version: BakeVersion,
    /// The nodes that were left out by name, with all below them.
    pub moving: Vec<String>,
    /// The meshes and lights that went into it, in the order of the scene.
    pub inputs: Vec<Input>,
    /// How meshes are unwrapped. Instances of one size share one.
    pub layouts: Vec<Layout>,
    /// One for each mesh that has a light map.
    pub placements: Vec<Placement>,
    /// The light map's width and height.
    pub size: [u32; 2],
    /// Its texels, row by row.
    pub texels: Vec<u32>,
    /// The light in the space between the surfaces.
    pub grid: Grid,
}

/// A mesh or a light as it was.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// The end of its path in the scene, for messages.
    pub name: String,
    /// The [`checksum`]s of its shape, and of its material or its light's values.
    pub checksums: [u32; 2],
    /// World from node, column by column.
    pub world: [f64; 12],
}

impl Input {
    /// Whether a transform differs from its own by no more than rounding.
    pub fn is_at(&self, world: &[f64; 12]) -> bool {
        self.world.iter().zip(world).all(|(a, b)| (a - b).abs() <= 1e-6 + 1e-12 * a.abs())
    }
}

/// A mesh's triangles, laid out in a rectangle of texels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The rectangle's width and height.
    pub size: [u32; 2],
    /// The mesh's vertices, split where its surface is cut.
    pub corners: Vec<Corner>,
    /// Three corners for each of the mesh's triangles, in their order.
    pub indices: Vec<u32>,
}

/// A vertex in a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Corner {
    /// An index into the geometry's streams.
    pub vertex: u32,
    /// In texels. The middle of the rectangle's first is at 0, 0.
    pub at: [f32; 2],
}

/// Where a mesh's light is. That of a back side follows in the rows below.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Placement {
    /// An index into the inputs.
    pub input: u32,
    /// An index into the layouts.
    pub layout: u32,
    /// The column and row of its first texel.
    pub at: [u16; 2],
}

/// Probes, at even steps along the scene's axes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// Where the first stands.
    pub origin: [f64; 3],
    /// In metres.
    pub step: [f64; 3],
    /// How many stand along x, y and z.
    pub size: [u32; 3],
    /// For surfaces that face +X, -X, +Y, -Y, +Z and -Z in turn, the light at each probe, with x running fastest.
    pub light: Vec<u32>,
}

/// The CRC-32 of some runs of bytes, one after the other.
pub fn checksum<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    parts.into_iter().for_each(|part| hasher.update(part));
    hasher.finalize()
}

/// Red, green and blue in nine bits each, with an exponent that they share: the RGB9E5 of graphics devices.
pub fn pack(light: [f32; 3]) -> u32 {
    let light = light.map(|channel| if channel > 0.0 { channel.min(65_000.0) } else { 0.0 });
    // The factor allows for a mantissa that is rounded up.
    let brightest = light.into_iter().fold(0.0, f32::max) * (512.0 / 511.0);
    let exponent = (brightest.to_bits() >> 23).saturating_sub(111);
    let [red, green, blue] = light.map(|channel| (channel * 2f32.powi(24 - exponent as i32)).round() as u32);
    red | green << 9 | blue << 18 | exponent << 27
}

/// The light that [`pack`] was given, as a device reads it.
pub fn unpack(texel: u32) -> [f32; 3] {
    [0, 9, 18].map(|shift| (texel >> shift & 511) as f32 * 2f32.powi((texel >> 27) as i32 - 24))
}

impl Bake {
    /// Reads a file, and checks that it is whole and that all its parts fit together.
    pub fn read(file: &SourceLocation, bytes: &[u8]) -> Result<Self> {
        let (mut reader, version) = Reader::new(file, bytes, SIGNATURE, &[1, 2])?;
        if reader.value::<u32>()? != checksum([&bytes[12..]]) {
            return Err(file.error("the file is damaged or cut off"));
        }
        let text = |reader: &mut Reader| Ok(String::from_utf8_lossy(&reader.counted::<u8>()?).into_owned());
        let bake = Self {
            version: if version == 1 { BakeVersion::V1 } else { BakeVersion::V2 },
            moving: list(&mut reader, text)?,
            inputs: list(&mut reader, |it| Ok(Input { name: text(it)?, checksums: it.value()?, world: it.value()? }))?,
            layouts: list(&mut reader, |it| {
                Ok(Layout { size: it.value()?, corners: it.counted()?, indices: it.counted()? })
            })?,
            placements: reader.counted()?,
            size: reader.value()?,
            texels: reader.counted()?,
            grid: Grid {
                origin: reader.value()?,
                step: reader.value()?,
                size: reader.value()?,
                light: reader.counted()?,
            },
        };
        if bake.is_sound() { Ok(bake) } else { Err(file.error("its parts do not fit together")) }
    }

    fn is_sound(&self) -> bool {
        let holds = |size: &[u32], most: u32, count: usize| {
            size.iter().all(|side| (1..=most).contains(side)) && size.iter().product::<u32>() as usize == count
        };
        let is_listed =
            |it: &Placement| (it.input as usize) < self.inputs.len() && (it.layout as usize) < self.layouts.len();
        holds(&self.size, MAX_SIDE, self.texels.len())
            && holds(&self.grid.size, MAX_PROBES, self.grid.light.len() / 6)
            && self.placements.iter().all(is_listed)
            && self.layouts.iter().all(|it| it.indices.iter().all(|&index| (index as usize) < it.corners.len()))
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

        let mut file = Writer::new(SIGNATURE, self.version as usize);
        file.array(&[checksum([&body.0[..]])]);
        file.array(&body.0);
        file.0
    }
}

fn list<T>(reader: &mut Reader, mut item: impl FnMut(&mut Reader) -> Result<T>) -> Result<Vec<T>> {
    (0..reader.value::<u32>()?).map(|_| item(reader)).collect()
}
