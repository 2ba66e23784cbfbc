//! `.region`: a header, LZ4 and a checksum. See `docs/blocks.md`.

use super::{Block, Key, LAYERS, Region, SLAB_LAYERS, Slab, slab::PLACES};
use crate::{
    Result, SourceLocation,
    binary::{Reader, Writer},
    listing,
};
use std::sync::Arc;

const SIGNATURE: &str = "VZBR";
const VERSION: u32 = 1;

/// The greatest compression ratio of LZ4.
const MAX_RATIO: usize = 255;

/// Returns the name of a region's file.
pub fn file_name(key: Key) -> String {
    format!("{}_{}.region", key.x, key.y)
}

/// Returns the key of the region that has this file name.
pub fn key_of(name: &str) -> Option<Key> {
    let (a, b) = name.strip_suffix(".region")?.split_once('_')?;
    let key = Key::new(a.parse().ok()?, b.parse().ok()?);
    let max = super::MAX_COORDINATE / super::SIDE + 1;
    (file_name(key) == name && key.cmpge(Key::splat(-max)).all() && key.max_element() <= max).then_some(key)
}

/// The header of a region's file, which is read without decompressing the body.
pub struct RegionHeader {
    /// How many layers are in use.
    pub top: i32,
    /// Whether blocks may be about to fall.
    pub has_unsettled: bool,
    /// Maps each of the file's material numbers, 0 included, to the reader's.
    materials: Vec<u8>,
}

impl RegionHeader {
    /// Reads the header, and verifies the whole file's checksum. `materials` are the known names, from number 1 on.
    pub fn read(file: &SourceLocation, bytes: &[u8], materials: &[String]) -> Result<Self> {
        Self::read_header(file, bytes, materials).map(|(header, _)| header)
    }

    fn read_header<'a>(file: &'a SourceLocation, bytes: &'a [u8], known: &[String]) -> Result<(Self, Reader<'a>)> {
        let (mut reader, _) = Reader::new(file, bytes, SIGNATURE, &[VERSION])?;
        if bytes
            .split_last_chunk()
            .is_none_or(|(rest, checksum)| crc32fast::hash(rest) != u32::from_le_bytes(*checksum))
        {
            return Err(file.error("the file is damaged or cut off: its checksum is wrong"));
        }
        let [top, has_unsettled]: [u32; 2] = reader.value()?;
        let mut materials = vec![0];
        for name in String::from_utf8_lossy(&reader.counted()?).split_terminator('\0') {
            let unknown = || file.error(format!("it has the material \"{name}\", and there are: {}", listing(known)));
            materials.push(known.iter().position(|it| it == name).ok_or_else(unknown)? as u8 + 1);
        }
        Ok((Self { top: top.min(LAYERS as u32) as i32, has_unsettled: has_unsettled != 0, materials }, reader))
    }
}

impl Region {
    /// Reads a file. `materials` are the names that are known, from number 1 on.
    /// Blocks that were falling when it was written stand still until the next step of the fall.
    pub fn read(file: &SourceLocation, bytes: &[u8], materials: &[String]) -> Result<Self> {
        Self::decode(file, bytes, materials, false)
    }

    /// Like [`Region::read`], for the run that wrote the file: falling blocks keep falling.
    pub fn resume(file: &SourceLocation, bytes: &[u8], materials: &[String]) -> Result<Self> {
        Self::decode(file, bytes, materials, true)
    }

    fn decode(file: &SourceLocation, bytes: &[u8], materials: &[String], keeps_falling: bool) -> Result<Self> {
        let (RegionHeader { materials, .. }, mut reader) = RegionHeader::read_header(file, bytes, materials)?;
        let size = reader.value::<u32>()? as usize;
        let compressed = reader.counted::<u8>()?;
        let damaged = |what: &str| file.error(format!("the file is damaged: {what}"));
        let body =
            (size <= compressed.len() * MAX_RATIO).then(|| lz4_flex::decompress(&compressed, size).ok()).flatten();
        let body = body.ok_or_else(|| damaged("it cannot be unpacked"))?;

        let mut reader = Reader::after(file, &body, 0);
        let mut region = Self { unsettled: reader.counted()?, ..Self::default() };
        let count = reader.value::<u32>()?;
        let max = (LAYERS / SLAB_LAYERS) as u32;
        if count > max || region.unsettled.iter().any(|&place| place >= max * PLACES as u32) {
            return Err(damaged("it is higher than the limit"));
        }
        for _ in 0..count {
            let mut palette: Vec<Block> = reader.counted()?;
            if !palette.iter().all(|block| block.is_valid(materials.len() - 1)) {
                return Err(damaged("it has a block that cannot be"));
            }
            for block in &mut palette {
                block.falling = if keeps_falling { block.falling & 0b1111 } else { 0 };
                block.fragments.iter_mut().for_each(|it| it.material = materials[usize::from(it.material)]);
            }
            let bits = reader.value::<u32>()? as usize;
            if ![0, 1, 2, 4, 8, 16].contains(&bits) || palette.len() > 1 << bits {
                return Err(damaged("a palette does not fit its bits"));
            }
            let slab = Slab { palette, bits, words: reader.array((PLACES * bits / 64) as u32)? };
            if (0..PLACES).any(|place| slab.index(place) >= slab.palette.len()) {
                return Err(damaged("a block is not in its palette"));
            }
            region.slabs.push((slab.palette != [Block::EMPTY]).then(|| Arc::new(slab)));
        }
        region.recompute_heights();
        Ok(region)
    }

    /// Returns the file's bytes. `materials` are the names of the material numbers from 1 on; only those in use are
    /// stored.
    pub fn write(&self, materials: &[String]) -> Vec<u8> {
        let mut body = Writer(Vec::new());
        let mut used_materials = vec![0];
        let count = (self.top() + SLAB_LAYERS - 1) / SLAB_LAYERS;
        body.counted(&self.unsettled);
        body.count(count as usize);
        for slab in &self.slabs[..count as usize] {
            let mut slab = slab.as_ref().map_or_else(Slab::default, |it| it.compacted(false));
            for fragment in slab.palette.iter_mut().flat_map(|block| &mut block.fragments) {
                used_materials.extend((!used_materials.contains(&fragment.material)).then_some(fragment.material));
                fragment.material = used_materials.iter().position(|&it| it == fragment.material).unwrap_or(0) as u8;
            }
            body.counted(&slab.palette);
            body.count(slab.bits);
            body.array(&slab.words);
        }
        let names: String =
            used_materials[1..].iter().flat_map(|&it| [&materials[usize::from(it) - 1], "\0"]).collect();
        let mut out = Writer::new(SIGNATURE, VERSION as usize);
        out.array(&[self.top() as u32, self.has_unsettled().into()]);
        out.counted(names.as_bytes());
        out.count(body.0.len());
        out.counted(&lz4_flex::compress(&body.0));
        out.array(&[crc32fast::hash(&out.0)]);
        out.0
    }
}
