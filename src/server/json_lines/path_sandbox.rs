//! Keeps a network client's paths inside the content and output folders.

use crate::{
    command::{Add, Command},
    engine::handlers::clips,
    model::content::{BUILTIN, Content},
    nodes,
    server::config::Links,
};
use std::path::{Component, Path, PathBuf, Prefix};
use vizir_formats::{Error, ErrorKind, Result, paths, recording};

fn denied(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).with_kind(ErrorKind::PermissionDenied)
}

/// Refuses a command that would read or write a file outside those folders.
pub fn check(command: &Command, content: &Content, config: &Links) -> Result<()> {
    let names = match command {
        Command::SavePicture(save) => return check_output(&save.path, "png", &config.output),
        Command::Record(record) => {
            return record.path.iter().try_for_each(|path| check_recording(path, config.recordings_folder()));
        }
        // With `mesh`, the engine refuses `scene` and `xml`.
        Command::Add(add) if add.mesh.is_none() => resources_of(add)?,
        Command::Animate(animate) => animate.clip.iter().flat_map(|name| clips::resource_names(name)).collect(),
        Command::SetUniform(set) => {
            set.material.iter().filter(|name| name.to_lowercase().ends_with(".xml")).cloned().collect()
        }
        _ => return Ok(()),
    };
    let folders: Vec<&Path> = content.folders().collect();
    let is_inside = |name: &&String| {
        let name = name.strip_prefix(BUILTIN).unwrap_or(name).replace('\\', "/");
        is_local(Path::new(&name))
            && Path::new(&name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            && folders.iter().all(|folder| stays_in(&folder.join(content.spelling_in(folder, &name)), &folders))
    };
    let outside = names.iter().find(|name| !is_inside(name));
    outside.map_or(Ok(()), |name| Err(denied(format!("\"{name}\" is not a name inside the content folders"))))
}

/// Returns a command that loads a model as one whose buffers, XRefs and images cannot lead out of the folders either. That
/// is part of the command, so that recordings and followers find the same files.
pub fn confine(command: &Command) -> Option<Command> {
    match command {
        Command::Add(add) if add.scene.is_some() || add.xml.is_some() => Some(add.clone().confined(true).into()),
        _ => None,
    }
}

fn check_recording(path: &Path, output: &Path) -> Result<()> {
    if is_local(path.strip_prefix(output).unwrap_or(path))
        && let Some(folder) = recording::dated::folder_named(&output.join(path))
    {
        let outside = || denied(format!("\"{}\" is not a folder in the output folder", path.display()));
        return stays_in(&folder, &[output]).then_some(()).ok_or_else(outside);
    }
    check_output(path, "jsonl", output).and_then(|()| check_output(&recording::files_folder(path), "files", output))
}

fn check_output(path: &Path, extension: &str, output: &Path) -> Result<()> {
    let has_extension = path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    let is_inside = is_local(path.strip_prefix(output).unwrap_or(path))
        && stays_in(&paths::for_writing(&output.join(path)), &[output]);
    if !has_extension || !is_inside {
        return Err(denied(format!("\"{}\" is not a .{extension} file in the output folder", path.display())));
    }
    Ok(())
}

/// The names of the resources that an `add` command itself refers to.
fn resources_of(add: &Add) -> Result<Vec<String>> {
    if add.import.as_ref().is_some_and(|options| !options.textures.is_empty()) {
        return Err(denied("a network client cannot choose texture folders; start the display with --textures"));
    }
    let file = add.parse()?.file;
    let mut names = Vec::from_iter(file.clip.map(|clip| clip.name));
    names.extend(file.named_clips.into_iter().map(|clip| clip.resource));
    let mut pending = vec![file.root];
    while let Some(mut node) = pending.pop() {
        if nodes::has_store(&node.kind) {
            return Err(denied("a network client cannot choose a store; load a scene file that has the node"));
        }
        names.extend(node.kind.resources().into_iter().map(std::mem::take));
        pending.extend(node.children);
    }
    Ok(names)
}

/// Whether a path can name nothing but a file of this machine. This is decided by its text, since on Windows a mere look
/// at a share logs on to its server, and a look at a device opens it. Elsewhere, an absolute Windows path names nothing.
fn is_local(path: &Path) -> bool {
    if !cfg!(windows) {
        return !matches!(path.as_os_str().as_encoded_bytes(), [b'\\', ..] | [_, b':', b'/' | b'\\', ..]);
    }
    path.components().all(|part| match part {
        Component::Prefix(prefix) => matches!(prefix.kind(), Prefix::Disk(_)),
        Component::Normal(name) => name.to_str().is_some_and(paths::is_plain_on_windows),
        Component::RootDir | Component::CurDir | Component::ParentDir => true,
    })
}

/// Whether a path's longest existing prefix is inside one of the folders, once symbolic links are resolved.
fn stays_in(path: &Path, folders: &[&Path]) -> bool {
    let real = path
        .ancestors()
        .find(|ancestor| ancestor.symlink_metadata().is_ok())
        .and_then(|existing| existing.canonicalize().ok());
    let holds =
        |real: PathBuf| folders.iter().flat_map(|folder| folder.canonicalize()).any(|folder| real.starts_with(folder));
    path.components().all(|part| part != Component::ParentDir || folders.iter().any(|folder| is_below(path, folder)))
        && real.is_some_and(holds)
}

/// Whether a path starts with a folder's, and never goes up after that.
fn is_below(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|rest| rest.components().all(|part| part != Component::ParentDir))
}
