//! Keeps a network client's paths inside the content and output folders.

use crate::{
    command::{Command, request::Request},
    model::content::{BUILTIN, Content},
};
use std::path::{Component, Path, PathBuf};
use vizir_formats::{Error, Result, scene::Kind};

/// Refuses a command that would read or write a file outside.
pub fn check(command: &Command, content: &Content, output: &Path) -> Result<()> {
    let names = match command.request() {
        Request::Snapshot { path, .. } => {
            let is_png = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("png"));
            let refusal = || Error::new(format!("\"{}\" is not a .png file in the output folder", path.display()));
            return (is_png && stays_in(&output.join(path), &[output])).then_some(()).ok_or_else(refusal);
        }
        Request::Add(add) => {
            let file = add.nodes()?.0;
            let (mut names, mut nodes) = (Vec::from_iter(file.clip.map(|clip| clip.name)), vec![file.root]);
            while let Some(mut node) = nodes.pop() {
                if let Kind::Blocks(_) = node.kind {
                    return Err(Error::new(
                        "a network client cannot choose a store; load a scene file that has the node",
                    ));
                }
                names.extend(node.kind.resources().into_iter().map(std::mem::take));
                nodes.extend(node.children);
            }
            names
        }
        Request::Animate(animate) => {
            animate.clip.iter().flat_map(|name| crate::engine::handlers::clips::names(name)).collect()
        }
        Request::Material(set) => {
            set.material.iter().filter(|it| it.to_lowercase().ends_with(".xml")).cloned().collect()
        }
        _ => return Ok(()),
    };
    let folders: Vec<&Path> = content.folders().collect();
    let is_inside = |name: &&String| {
        let path = PathBuf::from(name.strip_prefix(BUILTIN).unwrap_or(name).replace('\\', "/"));
        path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            && folders.iter().all(|folder| stays_in(&folder.join(&path), &folders))
    };
    let outside = names.iter().find(|name| !is_inside(name));
    outside.map_or(Ok(()), |name| Err(Error::new(format!("\"{name}\" is not a name inside the content folders"))))
}

/// Whether as much of a path as exists leads into one of the folders, with its links followed.
fn stays_in(path: &Path, folders: &[&Path]) -> bool {
    let real = path.ancestors().find(|it| it.symlink_metadata().is_ok()).and_then(|it| it.canonicalize().ok());
    let holds = |real: PathBuf| folders.iter().flat_map(|it| it.canonicalize()).any(|folder| real.starts_with(folder));
    path.components().all(|part| part != Component::ParentDir || folders.iter().any(|it| below(path, it)))
        && real.is_some_and(holds)
}

/// Whether a path starts with a folder's, and never goes up after that.
fn below(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|rest| rest.components().all(|part| part != Component::ParentDir))
}
