//! `.compute.xml`: a buffer that compute shaders work on, and that a scene can draw. See `docs/formats.md`.

use crate::{Result, SourceLocation, Warnings, text, xml};

/// The greatest `dataSize`: what every wgpu adapter can bind.
pub const MAX_BYTES: u32 = 128 << 20;

/// The size, layout and first contents of a buffer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ComputeBuffer {
    /// In bytes: a multiple of 4.
    pub size: u32,
    /// The vertex layout, for drawing the buffer.
    pub attributes: Vec<Attribute>,
    /// The initial contents. The rest of the buffer is zero.
    pub data: Vec<f32>,
}

/// A vertex attribute of one to four floats.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// Its name in GLSL.
    pub name: String,
    /// Its location in WGSL.
    pub location: u32,
    /// In bytes from the vertex's start.
    pub offset: u32,
    /// How many floats.
    pub floats: u32,
}

impl ComputeBuffer {
    /// Reads a file.
    pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, Some("ComputeBuffer"), warnings, |root| {
            root.allow(&["drawable"]);
            let mut buffer = Self { size: root.required_count("dataSize")?, ..Self::default() };
            if !(1..=MAX_BYTES).contains(&buffer.size) || !buffer.size.is_multiple_of(4) {
                return Err(root.error(format!("dataSize must be a multiple of 4, from 4 to {MAX_BYTES}")));
            }
            for child in root.children() {
                match child.name() {
                    "Bindings" => {
                        let name = child.required_string("name")?;
                        let location = child.required_count("attribNumber")?;
                        let offset = child.required_count("offset")?;
                        let floats = child.required_count("size")?;
                        if !(1..=4).contains(&floats) || offset % 4 != 0 || offset > 1024 {
                            return Err(child.error("a binding has 1 to 4 floats, at a multiple of 4 bytes up to 1024"));
                        }
                        buffer.attributes.push(Attribute { name, location, offset, floats });
                    }
                    "Data" => {
                        for word in child.content().split([';', ' ', '\t', '\n']).filter(|word| !word.is_empty()) {
                            let value = text::number(word).map(|value| value as f32).filter(|value| value.is_finite());
                            buffer
                                .data
                                .push(value.ok_or_else(|| child.error(format!("\"{word}\" is not a finite number")))?);
                        }
                        if 4 * buffer.data.len() > buffer.size as usize {
                            return Err(child.error(format!("{} floats do not fit dataSize", buffer.data.len())));
                        }
                    }
                    _ => child.skip(),
                }
            }
            Ok(buffer)
        })
    }
}
