//! Checks the scene with all that it uses, as `vizir check` does, and CIGI's entities file.

use super::finding::Finding;
use crate::cli::{console::Console, serve};
use std::net::Ipv4Addr;
use vizir::{Engine, Error, ErrorKind, Event, Gpu, Links, Result, SceneSource, Server};

/// The most errors, and the most warnings, that are listed without `--verbose`.
const MAX_LISTED: usize = 10;

const WARNING_REMEDY: &str = "The scene is shown all the same. If it looks wrong, pass this on to its author.";

pub fn check(
    display: &serve::Args,
    links: &Links,
    gpu: Option<&Gpu>,
    has_sound_settings: bool,
    console: Console,
) -> Vec<Finding> {
    let source = match display.source() {
        Ok(source) => source,
        Err(_) if !display.names_display() => {
            return vec![Finding::skipped("name a scene or a settings file to have it checked")];
        }
        Err(_) if !has_sound_settings => return vec![Finding::skipped("the settings name no scene that can be read")],
        Err(error) => return vec![Finding::failure(error, "Correct the settings file.")],
    };
    let (errors, warnings) = match gpu {
        Some(gpu) => {
            let report = source.check(gpu, &display.drawing.settings());
            (report.errors, report.warnings)
        }
        None => {
            source.open().map_or_else(|error| (vec![error], Vec::new()), |scene| (Vec::new(), scene.warnings().into()))
        }
    };
    let limit = if console.verbose { usize::MAX } else { MAX_LISTED };
    let mut findings: Vec<_> = errors.iter().take(limit).map(failure).collect();
    if errors.is_empty() {
        let extent = if gpu.is_some() {
            "loads with all that it uses"
        } else {
            "opens; its shaders and textures need an adapter to be checked"
        };
        findings.push(Finding::fine(format!("{} {extent}", source.path.display())));
        findings.extend(entities(&source, links).unwrap_or_else(|error| vec![failure(&error)]));
    }
    findings.extend(warnings.iter().take(limit).map(|warning| Finding::warning(warning, WARNING_REMEDY)));
    let unlisted = errors.len().saturating_sub(limit) + warnings.len().saturating_sub(limit);
    findings.extend((unlisted > 0).then(|| Finding::skipped(format!("{unlisted} more, which --verbose lists"))));
    findings
}

fn failure(error: &Error) -> Finding {
    let remedy = match error.kind() {
        ErrorKind::NotFound => "Correct the name, copy the missing file here, or name its folder with `content`.",
        ErrorKind::PermissionDenied => "Let this user read the content, and write to its stores of blocks.",
        ErrorKind::InvalidInput => "Correct the setting that is named.",
        ErrorKind::Unsupported | ErrorKind::LimitExceeded => {
            "Lower the setting that is named, or pass this on to the scene's author."
        }
        _ => "Copy the content to this machine again. If that does not help, pass this on to its author.",
    };
    Finding::failure(error, remedy)
}

/// Has a server read the entities file, on a free port of its own.
fn entities(source: &SceneSource, links: &Links) -> Result<Vec<Finding>> {
    let Some(file) = &links.entities else { return Ok(Vec::new()) };
    let config =
        Links { cigi: Some((Ipv4Addr::LOCALHOST, 0).into()), entities: Some(file.clone()), ..Links::default() };
    let events = Server::new(Engine::new(source.open()?, None), &config)?.events();
    let problems = events.into_iter().filter_map(|event| match event {
        Event::Problem { error, .. } => Some(Finding::warning(error, WARNING_REMEDY)),
        _ => None,
    });
    Ok(problems.chain([Finding::fine(format!("{} fits the scene", file.display()))]).collect())
}
