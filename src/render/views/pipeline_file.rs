//! Finds and reads pipeline files.

use crate::{
    model::content::{self, BUILTIN},
    render::{
        draw::{conventions::DrawConventions, targets::TargetId},
        horde3d,
        passes::post::reflection_map::SceneTargets,
        resources::{loader::Loader, materials::Materials},
    },
};
use std::path::Path;
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation,
    material::{TRANSLUCENT_CLASS, class_matches},
    paths,
    pipeline::{Conventions, Draw, DrawKind, Order, Pipeline, PipelineCommand, Stage},
};

/// Reads a pipeline by any of the names that [`Settings::pipeline`](crate::Settings::pipeline) takes.
pub fn read(loader: &mut Loader, name: &str) -> Result<Pipeline> {
    let Loader { content, warnings, .. } = loader;
    let builtin = format!("{BUILTIN}pipelines/{name}.pipeline.xml");
    let resource = if content::builtin(&builtin).is_some() {
        builtin
    } else if content.has(name) || name.starts_with(BUILTIN) {
        content.locate(name, "")
    } else {
        let file =
            paths::real(&paths::find(Path::new(name))).ok().map(|path| path.to_string_lossy().replace('\\', "/"));
        file.or_else(|| content::builtin(name).map(|_| name.into())).ok_or_else(|| {
            let cause = format!(
                "the pipeline \"{name}\" is not raytrace, physical, forward, deferred or hdr, nor a file or a resource"
            );
            Error::new(cause).with_kind(ErrorKind::NotFound)
        })?
    };
    let file = content.read(&resource, &SourceLocation::default())?;
    let mut pipeline = Pipeline::read(&file.place, &file.bytes, warnings)?;
    for mentioned in pipeline.resources() {
        *mentioned = content.locate(mentioned, &resource);
    }
    Ok(pipeline)
}

pub fn conventions(pipeline: &Pipeline) -> DrawConventions {
    match pipeline.conventions {
        Conventions::Vizir => DrawConventions::VIZIR,
        Conventions::Horde3D => horde3d::CONVENTIONS,
    }
}

pub fn enabled_stages(pipeline: &Pipeline) -> impl Iterator<Item = &Stage> {
    pipeline.stages.iter().filter(|stage| stage.enabled)
}

/// Returns the commands that run, each with its line.
pub fn commands(pipeline: &Pipeline) -> impl Iterator<Item = &(SourceLocation, PipelineCommand)> {
    enabled_stages(pipeline).flat_map(|stage| &stage.commands)
}

/// Returns what each command that runs a shader draws, with its line.
pub fn subjects(pipeline: &Pipeline) -> impl Iterator<Item = (&SourceLocation, &DrawKind)> {
    commands(pipeline).filter_map(|(place, command)| match command {
        PipelineCommand::Draw(draw) => Some((place, &draw.kind)),
        _ => None,
    })
}

/// Returns the materials that its stages link to and its commands draw with, each with the line that names it.
pub fn materials(pipeline: &Pipeline) -> impl Iterator<Item = (&SourceLocation, &String)> {
    let links = enabled_stages(pipeline).filter_map(|stage| Some((&stage.place, stage.link.as_ref()?)));
    links.chain(subjects(pipeline).filter_map(|(place, subject)| match subject {
        DrawKind::Quad(material) | DrawKind::Compute(material, _) => Some((place, material)),
        _ => None,
    }))
}

/// Returns whether the device can cull all that the pipeline draws of opaque meshes. It cannot sort them by distance,
/// nor find those that a light loop's light reaches.
pub fn can_be_gpu_driven(pipeline: &Pipeline) -> bool {
    let sorts_opaque = |(_, command): &(_, PipelineCommand)| {
        matches!(command, PipelineCommand::Draw(draw) if draw.kind == DrawKind::Geometry
            && draw.order != Order::StateChanges
            && !class_matches(&draw.class, TRANSLUCENT_CLASS))
    };
    pipeline.conventions == Conventions::Vizir && !has_light_loop(pipeline) && !commands(pipeline).any(sorts_opaque)
}

/// Returns whether a `DrawShadowTints` of the pipeline draws any of the materials.
pub fn has_shadow_tints(pipeline: &Pipeline, materials: &Materials) -> bool {
    commands(pipeline).any(|(_, command)| {
        matches!(command, PipelineCommand::Draw(draw) if draw.kind == DrawKind::ShadowTints
            && materials.any_has_context(&draw.context, &draw.class))
    })
}

/// Returns the number of the commands that draw the scene, with the targets in which they leave it. They end with the last
/// target that geometry or a `ToneMap` draws into.
pub fn scene_commands(pipeline: &Pipeline) -> Option<(usize, SceneTargets)> {
    let mut target = TargetId::PICTURE;
    let mut found = None;
    let mut is_still_there = false;
    for (count, (_, command)) in (1..).zip(commands(pipeline)) {
        let depth = match *command {
            PipelineCommand::SwitchTarget(index) => {
                target = index.map_or(TargetId::PICTURE, TargetId::declared);
                is_still_there = false;
                continue;
            }
            PipelineCommand::ToneMap(tone_map) => TargetId::declared(tone_map.source),
            PipelineCommand::Draw(Draw { kind: DrawKind::Geometry, .. }) => target,
            _ => {
                found.iter_mut().filter(|_| is_still_there).for_each(|(end, _)| *end = count);
                continue;
            }
        };
        found = Some((count, SceneTargets { color: target, depth }));
        is_still_there = true;
    }
    found
}

/// Returns the pipeline for a reflection, which the picture that shows it will give its effects. There is none under Horde3D's
/// conventions.
pub fn without_post_processing(pipeline: &Pipeline) -> Option<Pipeline> {
    let (mut left, _) = scene_commands(pipeline).filter(|_| pipeline.conventions == Conventions::Vizir)?;
    let mut shortened = pipeline.clone();
    for stage in shortened.stages.iter_mut().filter(|stage| stage.enabled) {
        stage.commands.truncate(left);
        left -= stage.commands.len();
    }
    Some(shortened)
}

pub fn has_light_loop(pipeline: &Pipeline) -> bool {
    subjects(pipeline).any(|(_, subject)| matches!(subject, DrawKind::ForwardLights(_) | DrawKind::DeferredLights(_)))
}
