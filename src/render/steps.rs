//! A pipeline's commands with their state worked out: each draw knows its target, links and bound buffers.

use super::{
    assets::{Assets, materials::MaterialId},
    targets::{Format, Targets},
    technique::{Setting, Technique},
};
use vizir_formats::{
    WarningKind,
    pipeline::{Clear, Command, Draw, Pipeline},
};

pub struct Step {
    /// An index into the targets.
    pub target: usize,
    pub action: Action,
}

pub enum Action {
    Clear(Clear),
    Draw(Box<DrawStep>),
}

pub struct DrawStep {
    pub draw: Draw,
    pub setting: Setting,
    /// By context, light's material and whether it draws a shadow map.
    techniques: Vec<((String, Option<MaterialId>, bool), Technique)>,
    /// Made when a compute step first runs.
    pub compute: Option<wgpu::ComputePipeline>,
}

impl DrawStep {
    /// The technique of the command's own context, for its own target.
    pub fn own(&mut self) -> &mut Technique {
        self.technique(None, None, None)
    }

    /// `context` stands in where the command names none. `shadow` is the class filter of a shadow map's casters.
    pub fn technique(
        &mut self,
        context: Option<&str>,
        light: Option<MaterialId>,
        shadow: Option<&str>,
    ) -> &mut Technique {
        let (context, is_shadow) = (context.unwrap_or(&self.draw.context), shadow.is_some());
        let known = self
            .techniques
            .iter()
            .position(|((it, material, shadow), _)| (&**it, *material, *shadow) == (context, light, is_shadow));
        let index = known.unwrap_or_else(|| {
            let mut setting = self.setting.clone();
            setting.links.extend(light);
            if is_shadow {
                (setting.format, setting.is_volume, setting.attachments) = (Format::SHADOW_MAP, false, Vec::new());
            }
            let technique = Technique::new(setting, context, shadow.unwrap_or(&self.draw.class));
            self.techniques.push(((context.into(), light, is_shadow), technique));
            self.techniques.len() - 1
        });
        &mut self.techniques[index].1
    }
}

pub fn compile(pipeline: &Pipeline, targets: &Targets, assets: &mut Assets, max_anisotropy: u16) -> Vec<Step> {
    let stages = || pipeline.stages.iter().filter(|stage| stage.enabled);
    // `SetUniform` lasts, so a frame starts with what the one before it left.
    let mut uniforms = Vec::new();
    for (place, command) in stages().flat_map(|stage| &stage.commands) {
        let Command::SetUniform { material, uniform, value } = command else { continue };
        let id = assets.material(material, place);
        if id.is_some_and(|id| assets.materials[id].material.uniforms.iter().all(|known| known.name != *uniform)) {
            assets.warnings.add(
                WarningKind::Unknown,
                place,
                format!("\"{material}\" lists no uniform \"{uniform}\" to set"),
            );
        }
        uniforms.extend(id.map(|id| (id, uniform.clone(), *value)));
    }

    let (mut steps, mut target, mut bound) = (Vec::new(), 0, Vec::new());
    for stage in stages() {
        let links: Vec<_> = stage.link.iter().filter_map(|link| assets.material(link, &stage.place)).collect();
        for (place, command) in &stage.commands {
            match command {
                Command::SwitchTarget(next) => (target, bound) = (next.map_or(0, |index| index + 1), Vec::new()),
                Command::UnbindBuffers => bound.clear(),
                Command::BindBuffer { sampler, target, buffer } => {
                    bound.extend(targets.list[target + 1].buffer(*buffer).map(|view| (sampler.clone(), view.clone())));
                }
                Command::SetUniform { material, uniform, value } => {
                    uniforms.extend(assets.material(material, place).map(|id| (id, uniform.clone(), *value)));
                }
                Command::ClearTarget(clear) => steps.push(Step { target, action: Action::Clear(*clear) }),
                Command::Draw(draw) => {
                    let current = &targets.list[target];
                    let setting = Setting {
                        place: place.clone(),
                        conventions: pipeline.conventions,
                        max_anisotropy,
                        format: current.format,
                        links: links.clone(),
                        bound: bound.clone(),
                        uniforms: uniforms.clone(),
                        attachments: current.colors.iter().chain(&current.depth).cloned().collect(),
                        is_volume: matches!(draw.subject, vizir_formats::pipeline::Subject::DeferredLights(_)),
                    };
                    let step = DrawStep { draw: draw.clone(), setting, techniques: Vec::new(), compute: None };
                    steps.push(Step { target, action: Action::Draw(step.into()) });
                }
            }
        }
    }
    steps
}
