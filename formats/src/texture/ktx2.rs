//! Reads and writes KTX 2 files, by Khronos's KTX File Format Specification 2.0.
//!
//! Levels are read from the file straight into the texture. The `ktx2` crate's `Reader` would need the whole file in
//! memory, and panics on a texel block of 256, so only its parsers of the header, index and metadata are used.

use super::{
    BlockFormat, CUT_OFF, DecodeError, Decoded, Input, Texture, Transfer, container::read_layer, surface::Layout,
};
use ::ktx2::{
    ColorModel, Format as Vulkan, Header, Index, KeyValueDataIterator, LevelIndex, SupercompressionScheme,
    TransferFunction,
    dfd::{self, DataFormatFlags},
};
use dds::Format as Dxgi;
use std::{
    error::Error,
    io::{BufReader, Read, SeekFrom},
};

pub const SIGNATURE: &[u8] = &::ktx2::MAGIC;

/// The most bytes of RGBA that the top level may decode to. With supercompression, a file's length does not bound that.
const MAX_DECODED_BYTES: u64 = 2 << 30;
/// The most bytes of metadata that are searched.
const MAX_METADATA_BYTES: u32 = 1 << 20;

/// A Vulkan format that is read.
struct KnownFormat {
    linear: Vulkan,
    srgb: Option<Vulkan>,
    layout: Layout,
    /// How many of red, green, blue and alpha it has.
    channels: usize,
}

const fn known(linear: Vulkan, srgb: Option<Vulkan>, format: Dxgi, channels: usize) -> KnownFormat {
    KnownFormat { linear, srgb, layout: Layout::Dxgi(format), channels }
}

/// Vulkan names a packed format's channels from the high bits, and DXGI from the low ones.
const FORMATS: &[KnownFormat] = &[
    known(Vulkan::R8_UNORM, Some(Vulkan::R8_SRGB), Dxgi::R8_UNORM, 1),
    known(Vulkan::R8G8_UNORM, Some(Vulkan::R8G8_SRGB), Dxgi::R8G8_UNORM, 2),
    known(Vulkan::R8G8B8_UNORM, Some(Vulkan::R8G8B8_SRGB), Dxgi::R8G8B8_UNORM, 3),
    known(Vulkan::B8G8R8_UNORM, Some(Vulkan::B8G8R8_SRGB), Dxgi::B8G8R8_UNORM, 3),
    known(Vulkan::R8G8B8A8_UNORM, Some(Vulkan::R8G8B8A8_SRGB), Dxgi::R8G8B8A8_UNORM, 4),
    known(Vulkan::B8G8R8A8_UNORM, Some(Vulkan::B8G8R8A8_SRGB), Dxgi::B8G8R8A8_UNORM, 4),
    known(Vulkan::R5G6B5_UNORM_PACK16, None, Dxgi::B5G6R5_UNORM, 3),
    known(Vulkan::A2B10G10R10_UNORM_PACK32, None, Dxgi::R10G10B10A2_UNORM, 4),
    known(Vulkan::R16_UNORM, None, Dxgi::R16_UNORM, 1),
    known(Vulkan::R16G16_UNORM, None, Dxgi::R16G16_UNORM, 2),
    known(Vulkan::R16G16B16A16_UNORM, None, Dxgi::R16G16B16A16_UNORM, 4),
    known(Vulkan::R16_SFLOAT, None, Dxgi::R16_FLOAT, 1),
    known(Vulkan::R16G16_SFLOAT, None, Dxgi::R16G16_FLOAT, 2),
    known(Vulkan::R16G16B16A16_SFLOAT, None, Dxgi::R16G16B16A16_FLOAT, 4),
    known(Vulkan::R32_SFLOAT, None, Dxgi::R32_FLOAT, 1),
    known(Vulkan::R32G32_SFLOAT, None, Dxgi::R32G32_FLOAT, 2),
    known(Vulkan::R32G32B32_SFLOAT, None, Dxgi::R32G32B32_FLOAT, 3),
    known(Vulkan::R32G32B32A32_SFLOAT, None, Dxgi::R32G32B32A32_FLOAT, 4),
    known(Vulkan::B10G11R11_UFLOAT_PACK32, None, Dxgi::R11G11B10_FLOAT, 3),
    known(Vulkan::E5B9G9R9_UFLOAT_PACK32, None, Dxgi::R9G9B9E5_SHAREDEXP, 3),
    known(Vulkan::BC1_RGBA_UNORM_BLOCK, Some(Vulkan::BC1_RGBA_SRGB_BLOCK), Dxgi::BC1_UNORM, 4),
    known(Vulkan::BC1_RGB_UNORM_BLOCK, Some(Vulkan::BC1_RGB_SRGB_BLOCK), Dxgi::BC1_UNORM, 3),
    known(Vulkan::BC2_UNORM_BLOCK, Some(Vulkan::BC2_SRGB_BLOCK), Dxgi::BC2_UNORM, 4),
    known(Vulkan::BC3_UNORM_BLOCK, Some(Vulkan::BC3_SRGB_BLOCK), Dxgi::BC3_UNORM, 4),
    known(Vulkan::BC4_UNORM_BLOCK, None, Dxgi::BC4_UNORM, 1),
    known(Vulkan::BC5_UNORM_BLOCK, None, Dxgi::BC5_UNORM, 2),
    known(Vulkan::BC6H_UFLOAT_BLOCK, None, Dxgi::BC6H_UF16, 3),
    known(Vulkan::BC6H_SFLOAT_BLOCK, None, Dxgi::BC6H_SF16, 3),
    known(Vulkan::BC7_UNORM_BLOCK, Some(Vulkan::BC7_SRGB_BLOCK), Dxgi::BC7_UNORM, 4),
    KnownFormat {
        linear: Vulkan::ETC2_R8G8B8_UNORM_BLOCK,
        srgb: Some(Vulkan::ETC2_R8G8B8_SRGB_BLOCK),
        layout: Layout::Etc2Rgb,
        channels: 3,
    },
    KnownFormat {
        linear: Vulkan::ETC2_R8G8B8A8_UNORM_BLOCK,
        srgb: Some(Vulkan::ETC2_R8G8B8A8_SRGB_BLOCK),
        layout: Layout::Etc2Rgba,
        channels: 4,
    },
];

fn unsupported(cause: impl Into<String>) -> Box<dyn Error> {
    DecodeError::Unsupported(cause.into()).into()
}

fn read_array<const LENGTH: usize>(input: &mut dyn Input) -> std::io::Result<[u8; LENGTH]> {
    let mut bytes = [0; LENGTH];
    input.read_exact(&mut bytes).map(|()| bytes)
}

/// What the basic block of the data format descriptor says, besides what follows from the format.
struct Descriptor {
    model: Option<ColorModel>,
    is_srgb: bool,
    is_premultiplied: bool,
}

impl Descriptor {
    fn read(input: &mut dyn Input, index: &Index) -> Result<Self, Box<dyn Error>> {
        // The descriptor's length and the block's header come first.
        const START: usize = 4 + dfd::BlockHeader::LENGTH;
        if (index.dfd_byte_length as usize) < START + dfd::Basic::FIXED_LENGTH {
            return Err("it has no data format descriptor".into());
        }
        input.seek(SeekFrom::Start(u64::from(index.dfd_byte_offset) + START as u64))?;
        let [model, _primaries, transfer, flags] = read_array(input)?;
        Ok(Self {
            model: ColorModel::new(model),
            is_srgb: TransferFunction::new(transfer) == Some(TransferFunction::SRGB),
            is_premultiplied: DataFormatFlags::from_bits_truncate(flags).contains(DataFormatFlags::ALPHA_PREMULTIPLIED),
        })
    }
}

/// The metadata that changes what the texels mean.
struct Metadata {
    swizzle: [u8; 4],
    is_bottom_up: bool,
}

impl Metadata {
    fn read(input: &mut dyn Input, index: &Index) -> Result<Self, Box<dyn Error>> {
        let mut bytes = vec![0; index.kvd_byte_length.min(MAX_METADATA_BYTES) as usize];
        input.seek(SeekFrom::Start(index.kvd_byte_offset.into()))?;
        input.read_exact(&mut bytes)?;
        let mut metadata = Self { swizzle: *b"rgba", is_bottom_up: false };
        for (key, value) in KeyValueDataIterator::new(&bytes) {
            match (key, value) {
                ("KTXorientation", [b'l', ..]) => return Err(unsupported("its rows run from right to left")),
                ("KTXorientation", [_, rows, ..]) => metadata.is_bottom_up = *rows == b'u',
                ("KTXswizzle", _) => {
                    let swizzle = value.first_chunk().filter(|swizzle| swizzle.iter().all(|it| b"rgba01".contains(it)));
                    metadata.swizzle = *swizzle.ok_or("its KTXswizzle is not four of r, g, b, a, 0 and 1")?;
                }
                _ => {}
            }
        }
        Ok(metadata)
    }
}

fn find_format(header: &Header, descriptor: &Descriptor) -> Result<&'static KnownFormat, Box<dyn Error>> {
    let Some(format) = header.format else {
        return Err(unsupported(match descriptor.model {
            Some(model @ (ColorModel::ETC1S | ColorModel::UASTC)) => format!("it is Basis Universal's {model:?}"),
            _ => "it has no Vulkan format".into(),
        }));
    };
    let known = FORMATS.iter().find(|known| known.linear == format || known.srgb == Some(format));
    known.ok_or_else(|| unsupported(format!("its format is {format:?}")))
}

/// Returns a texture of the header's shape, with no levels yet.
fn shape(header: &Header, layout: Layout) -> Decoded {
    if header.layer_count > 1 {
        return Err(unsupported(format!("it is an array of {} textures", header.layer_count)));
    }
    let layers = match (header.face_count, header.pixel_depth) {
        (1, depth) => depth.max(1),
        (6, 0) => 6,
        (faces, depth) => return Err(format!("no texture has {faces} faces and a depth of {depth}").into()),
    };
    let size = [header.pixel_width, header.pixel_height.max(1), layers];
    let texture = Texture::without_levels(size, header.face_count == 6, layout.channel_type())?;
    let decoded_bytes = size.map(u64::from).iter().product::<u64>() * texture.channel.texel_size() as u64;
    if decoded_bytes > MAX_DECODED_BYTES {
        return Err(format!("it decodes to {decoded_bytes} bytes, past the limit of {MAX_DECODED_BYTES}").into());
    }
    Ok(Texture { compression: BlockFormat::of(layout), ..texture })
}

/// Returns a reader of what `stored` unpacks to.
fn inflate<'a>(
    stored: impl Read + 'a,
    scheme: Option<SupercompressionScheme>,
) -> Result<Box<dyn Read + 'a>, Box<dyn Error>> {
    Ok(match scheme {
        None => Box::new(stored),
        Some(SupercompressionScheme::Zstandard) => {
            Box::new(BufReader::new(ruzstd::decoding::StreamingDecoder::new(stored)?))
        }
        Some(SupercompressionScheme::ZLIB) => Box::new(BufReader::new(flate2::read::ZlibDecoder::new(stored))),
        Some(scheme) => return Err(unsupported(format!("its supercompression is {scheme:?}"))),
    })
}

pub fn read(input: &mut dyn Input, file_length: u64) -> Decoded {
    let header = Header::from_bytes(&read_array(input)?)?;
    let descriptor = Descriptor::read(input, &header.index)?;
    let format = find_format(&header, &descriptor)?;
    let metadata = Metadata::read(input, &header.index)?;
    let mut texture = shape(&header, format.layout)?;
    texture.transfer =
        if descriptor.is_srgb || header.format == format.srgb { Transfer::Srgb } else { Transfer::Linear };
    texture.is_premultiplied = descriptor.is_premultiplied;
    texture.allocate_levels(header.level_count);

    for level in 0..texture.levels.len() {
        input.seek(SeekFrom::Start((Header::LENGTH + level * LevelIndex::LENGTH) as u64))?;
        let index = LevelIndex::from_bytes(&read_array(input)?);
        if index.byte_offset.saturating_add(index.byte_length) > file_length {
            return Err(CUT_OFF.into());
        }
        let [width, height, layers] = texture.level_size(level);
        let needed = format.layout.stored_bytes([width, height]) * u64::from(layers);
        input.seek(SeekFrom::Start(index.byte_offset))?;
        let mut stored = inflate(Read::take(&mut *input, index.byte_length), header.supercompression_scheme)?;
        if index.uncompressed_byte_length != needed {
            let found = index.uncompressed_byte_length;
            return Err(format!("its mip level {level} has {found} bytes, and its size needs {needed}").into());
        }
        for layer in texture.layers_mut(level) {
            read_layer(&mut stored, format.layout, [width, height], layer)?;
        }
        // Reading to the end is what makes zlib test its checksum.
        if stored.read(&mut [0])? > 0 {
            return Err(format!("its mip level {level} has more than the {needed} bytes that its size needs").into());
        }
    }
    apply_swizzle(&mut texture, format, metadata.swizzle);
    if metadata.is_bottom_up {
        flip_rows(&mut texture);
    }
    Ok(texture)
}

/// A channel that the format lacks is 0, or 1 for alpha. Blocks stay as they are unless the swizzle changes them.
fn apply_swizzle(texture: &mut Texture, format: &KnownFormat, swizzle: [u8; 4]) {
    let resolve = |symbol: u8| match b"rgba"[format.channels..].contains(&symbol) {
        true if symbol == b'a' => b'1',
        true => b'0',
        false => symbol,
    };
    let wanted = swizzle.map(resolve);
    // The decoder makes one channel grey, and knows no BC1 without alpha.
    let is_as_decoded = match texture.compression {
        None => format.channels > 1,
        Some(BlockFormat::Bc1) => format.channels == 4 || texture.is_opaque(),
        Some(_) => true,
    };
    let is_unchanged = is_as_decoded && wanted == b"rgba".map(resolve) || wanted == *b"rgb1" && texture.is_opaque();
    if !is_unchanged {
        texture.swizzle(wanted);
    }
}

fn flip_rows(texture: &mut Texture) {
    texture.decompress();
    for level in 0..texture.levels.len() {
        let row_bytes = texture.row_bytes(level);
        for layer in texture.layers_mut(level) {
            let mut rows = layer.chunks_exact_mut(row_bytes);
            while let (Some(top), Some(bottom)) = (rows.next(), rows.next_back()) {
                top.swap_with_slice(bottom);
            }
        }
    }
}

impl Texture {
    /// Returns the bytes of a KTX 2 file, with no supercompression.
    pub fn write_ktx2(&self) -> Vec<u8> {
        let layout = self.layout();
        let known = FORMATS.iter().find(|known| known.layout == layout).expect("every layout of a texture is listed");
        let format = known.srgb.filter(|_| self.transfer == Transfer::Srgb).unwrap_or(known.linear);
        let (basic, type_size) = dfd::Basic::from_format_with(format, self.is_premultiplied, None, None, None)
            .expect("every listed format has a descriptor");
        let block = dfd::Block::Basic(basic).to_vec();
        let descriptor = [&(4 + block.len() as u32).to_le_bytes()[..], &block].concat();
        let writer = b"KTXwriter\0Vizir\0";
        let metadata = [&(writer.len() as u32).to_le_bytes()[..], writer].concat();

        let descriptor_offset = Header::LENGTH + self.levels.len() * LevelIndex::LENGTH;
        let header = Header {
            format: Some(format),
            type_size,
            pixel_width: self.size[0],
            pixel_height: self.size[1],
            pixel_depth: if self.is_cube || self.size[2] == 1 { 0 } else { self.size[2] },
            layer_count: 0,
            face_count: if self.is_cube { 6 } else { 1 },
            level_count: self.levels.len() as u32,
            supercompression_scheme: None,
            index: Index {
                dfd_byte_offset: descriptor_offset as u32,
                dfd_byte_length: descriptor.len() as u32,
                kvd_byte_offset: (descriptor_offset + descriptor.len()) as u32,
                kvd_byte_length: metadata.len() as u32,
                sgd_byte_offset: 0,
                sgd_byte_length: 0,
            },
        };
        let level_index = vec![0; self.levels.len() * LevelIndex::LENGTH];
        let mut bytes = [&header.as_bytes()[..], &level_index, &descriptor, &metadata].concat();
        // Levels start at a multiple of the size of a block or texel, and the smallest comes first.
        bytes.resize(bytes.len().next_multiple_of(layout.stored_bytes([1, 1]) as usize), 0);
        bytes.reserve_exact(self.levels.iter().map(|level| level.len()).sum());
        for (level, texels) in self.levels.iter().enumerate().rev() {
            let byte_length = texels.len() as u64;
            let index =
                LevelIndex { byte_offset: bytes.len() as u64, byte_length, uncompressed_byte_length: byte_length };
            bytes[Header::LENGTH + level * LevelIndex::LENGTH..][..LevelIndex::LENGTH]
                .copy_from_slice(&index.as_bytes());
            bytes.extend_from_slice(texels);
        }
        bytes
    }
}
