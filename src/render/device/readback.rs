//! Reads a finished picture back from the device.

use super::gpu::Gpu;
use vizir_formats::{Error, ErrorKind, Result};

/// How a copy of a picture is mirrored.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Flip {
    /// Swaps top and bottom. Targets have their bottom row first, so this puts the top row first.
    pub vertical: bool,
    pub horizontal: bool,
}

/// Waits for an RGBA8 texture, and returns its RGB bytes.
pub fn read_rgb(gpu: &Gpu, picture: &wgpu::Texture, flip: Flip) -> Result<Vec<u8>> {
    let width = picture.width() as usize;
    let height = picture.height() as usize;
    let stride = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
    let failed =
        |cause: String| Error::new(format!("cannot read the picture back: {cause}")).with_kind(ErrorKind::Unsupported);
    let staging = gpu.checked(|| {
        let buffer = gpu.empty_buffer("picture readback", (stride * height) as u64, wgpu::BufferUsages::MAP_READ);
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride as u32), rows_per_image: None };
        let mut commands = gpu.command_encoder("picture readback");
        commands.copy_texture_to_buffer(
            picture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            picture.size(),
        );
        gpu.queue.submit([commands.finish()]);
        // A failure shows when the bytes are asked for.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        buffer
    });
    let staging = staging.map_err(failed)?;
    gpu.finish()?;
    let bytes = staging.get_mapped_range(..).map_err(|error| failed(error.to_string()))?;
    let mut pixels = vec![[0; 3]; width * height];
    for (y, row) in pixels.chunks_exact_mut(width).enumerate() {
        let texels = &bytes[stride * if flip.vertical { height - 1 - y } else { y }..];
        for (pixel, &[red, green, blue, _]) in row.iter_mut().zip(texels.as_chunks().0) {
            *pixel = [red, green, blue];
        }
        if flip.horizontal {
            row.reverse();
        }
    }
    Ok(pixels.into_flattened())
}
