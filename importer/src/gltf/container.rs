//! The GLB container: a header, a JSON chunk and a binary chunk.

use crate::input::InputFile;
use vizir_formats::{ErrorKind, Result, SourceLocation};

const MAGIC: &[u8] = b"glTF";
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// The parts of a file. A `.gltf` file is all JSON.
pub struct Container<'a> {
    pub json: &'a [u8],
    /// Where the JSON starts in a GLB.
    pub json_offset: Option<usize>,
    pub binary: Option<&'a [u8]>,
}

impl<'a> Container<'a> {
    pub fn split(file: &'a InputFile) -> Result<Self> {
        let InputFile { place, bytes } = file;
        if !bytes.starts_with(&MAGIC[..MAGIC.len().min(bytes.len())]) {
            return Ok(Self { json: bytes, json_offset: None, binary: None });
        }
        let cut_off = |cause: String| at_byte(place, bytes.len()).error(format!("the file is cut off: {cause}"));
        if bytes.len() < HEADER_BYTES {
            return Err(cut_off("it ends within its header".into()));
        }
        let [version, length] = [4, 8].map(|offset| word(bytes, offset));
        if version != 2 {
            let cause = format!("this is version {version} of GLB, and Vizir reads version 2; export it as glTF 2.0");
            return Err(at_byte(place, 4).error(cause).with_kind(ErrorKind::Unsupported));
        }
        let bytes = bytes.get(..length).ok_or_else(|| cut_off(format!("its header says it has {length} bytes")))?;

        let (kind, json) = chunk(place, bytes, HEADER_BYTES)?;
        if kind != b"JSON" {
            return Err(at_byte(place, HEADER_BYTES).error("the first chunk is not JSON"));
        }
        let json_offset = HEADER_BYTES + CHUNK_HEADER_BYTES;
        let next = json_offset + json.len();
        let second = (next < bytes.len()).then(|| chunk(place, bytes, next)).transpose()?;
        let binary = second.filter(|(kind, _)| kind == b"BIN\0").map(|(_, data)| data);
        // Some exporters pad the JSON with zeros in place of spaces.
        let padding = json.iter().rev().take_while(|&&byte| byte == 0).count();
        Ok(Self { json: &json[..json.len() - padding], json_offset: Some(json_offset), binary })
    }
}

pub fn at_byte(file: &SourceLocation, offset: usize) -> SourceLocation {
    file.within(&format!("byte {offset}"))
}

/// Returns the type and the data of the chunk at `offset`.
fn chunk<'a>(file: &SourceLocation, bytes: &'a [u8], offset: usize) -> Result<(&'a [u8], &'a [u8])> {
    let past_the_end = || at_byte(file, offset).error(format!("a chunk runs past the GLB's {} bytes", bytes.len()));
    let rest = bytes.get(offset..).and_then(|rest| rest.split_at_checked(CHUNK_HEADER_BYTES));
    let (header, rest) = rest.ok_or_else(past_the_end)?;
    Ok((&header[4..], rest.get(..word(header, 0)).ok_or_else(past_the_end)?))
}

fn word(bytes: &[u8], offset: usize) -> usize {
    u32::from_le_bytes(std::array::from_fn(|byte| bytes[offset + byte])) as usize
}
