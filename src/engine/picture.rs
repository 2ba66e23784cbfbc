//! A finished picture in memory.

use std::path::Path;
use vizir_formats::{Result, SourceLocation, paths, safe_write, texture};

/// Pixels in 8-bit sRGB.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    pub(crate) size: [u32; 2],
    pub(crate) rgb: Vec<u8>,
}

impl Picture {
    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Red, green and blue for each pixel, row by row from the top.
    pub fn rgb(&self) -> &[u8] {
        &self.rgb
    }

    /// Writes it as a PNG file. A file of that name is replaced only once the new one is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = &paths::for_writing(path.as_ref());
        let png = texture::encode_png(self.size[0], self.size[1], &self.rgb);
        safe_write::write(path, &png).map_err(|error| SourceLocation::path(path).io_error("write it", &error))
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Picture").field("size", &self.size).finish_non_exhaustive()
    }
}
