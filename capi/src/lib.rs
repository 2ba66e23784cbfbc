//! Vizir's engine for C. These comments become `include/vizir.h`, and `docs/c-api.md` is the guide.
#![expect(unsafe_code, reason = "this crate is the C boundary: it exports symbols, and reads and writes C's pointers")]

mod boundary;
mod instance;
mod mesh;
mod window;

pub use boundary::{VizirErrorKind, VizirStatus};
pub use mesh::VizirMesh;
pub use window::VizirWindow;

use boundary::{Failure, array, guarded, keep_json, null, packed_array, pointee, text};
use instance::Instance;
use std::{ffi::c_char, time::Duration};
use vizir::{Error, command::DefineTexture};

/// An engine: a scene with its cameras and renderer. 0 is never one, and a number is never used twice.
pub type VizirEngine = u64;

/// A node of an engine's scene.
pub type VizirNode = u64;

/// The library's version, such as "0.2.0".
#[unsafe(no_mangle)]
pub extern "C" fn vizir_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Why this thread's last call failed, or "". The string is valid until
/// the thread's next call that returns a status.
#[unsafe(no_mangle)]
pub extern "C" fn vizir_error() -> *const c_char {
    boundary::last_error()
}

/// The class of this thread's last failure, or `VIZIR_ERROR_NONE`. It changes when `vizir_error` does.
#[unsafe(no_mangle)]
pub extern "C" fn vizir_error_kind() -> VizirErrorKind {
    boundary::last_error_kind()
}

/// Opens a scene file, a folder or a model file, or for "" an empty scene. `options` is a JSON object or NULL. With a
/// `window`, `vizir_present` draws into that.
///
/// # Safety
/// Strings are NUL-terminated. A window and its display stay open until `vizir_close`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_open(
    scene: *const c_char,
    options: *const c_char,
    window: *const VizirWindow,
    engine: *mut VizirEngine,
) -> VizirStatus {
    guarded(|| {
        // SAFETY: as the caller promises.
        let engine = unsafe { pointee(engine, "engine")? };
        // SAFETY: as the caller promises.
        let scene = unsafe { text(scene, "scene")? };
        // SAFETY: as the caller promises.
        let options = if options.is_null() { "{}" } else { unsafe { text(options, "options")? } };
        // SAFETY: as the caller promises.
        let canvas = unsafe { window.as_ref().map(|window| window.canvas()).transpose()? };
        engine.write(0);
        engine.write(instance::add(Instance::open(scene, options, canvas)?));
        Ok(())
    })
}

/// Gets the warnings from opening the engine, as a JSON array of strings. It is valid for as long as a reply of
/// `vizir_command` is.
///
/// # Safety
/// `warnings` is NULL, which is an error, or can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_warnings(engine: VizirEngine, warnings: *mut *const c_char) -> VizirStatus {
    guarded(|| {
        // SAFETY: as the caller promises.
        let warnings = unsafe { pointee(warnings, "warnings")? };
        warnings.write(c"[]".as_ptr());
        warnings.write(instance::with(engine, |instance| keep_json(&instance.warnings))?);
        Ok(())
    })
}

/// Ends an engine's recording, saves its blocks and frees it. Its handle and its nodes' are stale from then on.
#[unsafe(no_mangle)]
pub extern "C" fn vizir_close(engine: VizirEngine) -> VizirStatus {
    guarded(|| instance::close(engine))
}

/// Runs a command, which is a JSON object as `vizir serve` takes them. Unless `reply` is NULL, it gets a JSON object
/// with the answer's fields, which is valid until this thread's next `vizir_command`, `vizir_events` or
/// `vizir_warnings`.
///
/// # Safety
/// The string is NUL-terminated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_command(
    engine: VizirEngine,
    command: *const c_char,
    reply: *mut *const c_char,
) -> VizirStatus {
    guarded(|| {
        // SAFETY: as the caller promises.
        let command = unsafe { text(command, "command") };
        // SAFETY: as the caller promises.
        let reply = unsafe { pointee(reply, "reply") }.ok().map(|reply| reply.write(c"{}".as_ptr()));
        let answer = instance::with(engine, |instance| {
            let command = command?.parse()?;
            instance.with_recovery(|engine| engine.run(&command))
        })?;
        if let Some(reply) = reply {
            *reply = keep_json(&answer)?;
        }
        Ok(())
    })
}

/// Advances the engine's clock.
#[unsafe(no_mangle)]
pub extern "C" fn vizir_advance(engine: VizirEngine, seconds: f64) -> VizirStatus {
    guarded(|| {
        let step = Duration::try_from_secs_f64(seconds)
            .map_err(|_| Error::new(format!("{seconds} is not a number of seconds from 0 up")));
        instance::with(engine, |instance| step.map(|step| instance.engine.advance(step)))
    })
}

/// Gets the events since the last call, as a JSON array. It is valid for as long as a reply of `vizir_command` is.
///
/// # Safety
/// `events` is NULL, which is an error, or can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_events(engine: VizirEngine, events: *mut *const c_char) -> VizirStatus {
    guarded(|| {
        // SAFETY: as the caller promises.
        let events = unsafe { pointee(events, "events")? };
        events.write(c"[]".as_ptr());
        events.write(instance::with(engine, |instance| keep_json(&instance.engine.events()))?);
        Ok(())
    })
}

/// Finds a node by its name, or by its path where names repeat.
///
/// # Safety
/// The string is NUL-terminated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_node(engine: VizirEngine, name: *const c_char, node: *mut VizirNode) -> VizirStatus {
    guarded(|| {
        // SAFETY: as the caller promises.
        let name = unsafe { text(name, "name")? };
        // SAFETY: as the caller promises.
        let node = unsafe { pointee(node, "node")? };
        node.write(0);
        node.write(instance::with(engine, |instance| instance.find(name))?);
        Ok(())
    })
}

/// Sets a node's position (x, y, z) and rotation (x, y, z, w), relative to its parent. NULL keeps one as it is.
///
/// # Safety
/// The arrays have 3 and 4 numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_place(
    engine: VizirEngine,
    node: VizirNode,
    position: *const f64,
    rotation: *const f64,
) -> VizirStatus {
    // SAFETY: as the caller promises.
    unsafe { vizir_place_many(engine, 1, &node, position, rotation) }
}

/// Like `vizir_place` for `count` nodes. After an error none has moved, and a recording gets one command for all.
///
/// # Safety
/// `nodes` has `count` handles. `positions` has 3 numbers for each and `rotations` 4, unless it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_place_many(
    engine: VizirEngine,
    count: usize,
    nodes: *const VizirNode,
    positions: *const f64,
    rotations: *const f64,
) -> VizirStatus {
    guarded(|| {
        // SAFETY: as the caller promises.
        let nodes = unsafe { array(nodes, count) }.or((count == 0).then_some(&[])).ok_or_else(|| null("nodes"))?;
        // SAFETY: as the caller promises.
        let positions = unsafe { array(positions.cast::<[f64; 3]>(), count) };
        // SAFETY: as the caller promises.
        let rotations = unsafe { array(rotations.cast::<[f64; 4]>(), count) };
        instance::with(engine, |instance| -> Result<(), Failure> {
            let mut placements = Vec::with_capacity(count);
            for (index, &node) in nodes.iter().enumerate() {
                let mut placement = instance.placement(node)?;
                placement.position = positions.map_or(placement.position, |positions| positions[index]);
                placement.rotation = rotations.map_or(placement.rotation, |rotations| rotations[index]);
                placements.push(placement);
            }
            Ok(instance.engine.place_many(&placements)?)
        })
    })
}

/// Runs the `define_mesh` command on arrays in memory, which it copies. The `add` command then shows the mesh.
///
/// # Safety
/// `name` is NUL-terminated. Each array of `mesh` is NULL, or has the length that its field states.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_define_mesh(
    engine: VizirEngine,
    name: *const c_char,
    mesh: *const VizirMesh,
) -> VizirStatus {
    guarded(|| {
        // SAFETY: as the caller promises.
        let command = unsafe { mesh.as_ref().ok_or_else(|| null("mesh"))?.to_command(text(name, "name")?)? };
        instance::with(engine, |instance| instance.engine.run(&command.into()).map(drop))
    })
}

/// Runs the `define_texture` command on pixels in memory, which it copies: 4 bytes of sRGB and straight alpha for each,
/// row by row from the top. A `define_material` command can then use the texture.
///
/// # Safety
/// `name` is NUL-terminated, and `rgba` has `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_define_texture(
    engine: VizirEngine,
    name: *const c_char,
    width: u32,
    height: u32,
    rgba: *const u8,
    size: usize,
) -> VizirStatus {
    guarded(|| {
        // SAFETY: as the caller promises.
        let name = unsafe { text(name, "name")? };
        // SAFETY: as the caller promises.
        let pixels = unsafe { packed_array(rgba, size, "rgba")? }.ok_or_else(|| null("rgba"))?;
        let command = DefineTexture::new(name, [width, height], pixels);
        instance::with(engine, |instance| instance.engine.run(&command.into()).map(drop))
    })
}

/// Draws what the camera sees, as 3 bytes of sRGB for each pixel, row by row from the top.
///
/// # Safety
/// `rgb` has room for `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vizir_picture(
    engine: VizirEngine,
    width: u32,
    height: u32,
    rgb: *mut u8,
    size: usize,
) -> VizirStatus {
    guarded(|| {
        let needed = 3 * u128::from(width) * u128::from(height);
        if rgb.is_null() || needed == 0 || needed > size as u128 {
            return Err(Error::new(format!(
                "a picture of {width} by {height} needs a size from 1 by 1 up, and room for {needed} bytes"
            ))
            .into());
        }
        let picture = instance::with(engine, |instance| {
            instance.with_recovery(|engine| engine.picture_of(&engine.view(), [width, height]))
        })?;
        // SAFETY: the caller promises `size` bytes, and no more are written.
        unsafe { rgb.copy_from_nonoverlapping(picture.rgb().as_ptr(), picture.rgb().len().min(size)) };
        Ok(())
    })
}

/// Draws what the camera sees into the engine's window, which now has this size, and shows it at the screen's next
/// refresh. While nothing can be shown, as at a size of 0, it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn vizir_present(engine: VizirEngine, width: u32, height: u32) -> VizirStatus {
    guarded(|| instance::with(engine, |instance| instance.present([width, height])))
}
