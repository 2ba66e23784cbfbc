//! `.pipeline.xml`: the targets and stages of a frame, in Horde3D's format. See `docs/pipelines.md`.

use crate::{
    Result, SourceLocation, WarningKind, Warnings,
    keyword::{Keyword, keywords},
    listing,
    xml::{self, Element},
};

/// The `bufIndex` that means a target's depth buffer.
pub const DEPTH_BUFFER: u32 = 32;

/// A pipeline: the render targets and the stages of a frame.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// The colour space, depth direction and origin that its shaders expect.
    pub conventions: Conventions,
    /// How shaders that include `lighting.wgsl` shade.
    pub lighting: Lighting,
    /// The render targets, besides the picture.
    pub targets: Vec<RenderTarget>,
    /// The stages, in the order in which they run.
    pub stages: Vec<Stage>,
}

keywords! {
    /// The shading model of a pipeline.
    Lighting {
        /// Blinn-Phong, with ambient light on the diffuse colour alone.
        BlinnPhong,
        /// Microfacet BRDFs, which reflect the environment.
        Physical,
    }
}

keywords! {
    /// The colour space, depth direction and origin of a pipeline.
    Conventions {
        /// Colours as they are stored, depth from 0 near to 1 far, and positions from the scene's origin.
        Horde3D,
        /// Linear light, reversed depth from 1 near to 0 far, and positions relative to the eye.
        Vizir,
    }
}

/// A `<RenderTarget>`.
#[derive(Clone, Debug)]
pub struct RenderTarget {
    /// Where it was read.
    pub place: SourceLocation,
    /// The name by which commands refer to it.
    pub id: String,
    /// Whether it has a depth buffer.
    pub depth: bool,
    /// How many colour buffers it has, from 0 to 4.
    pub colors: u32,
    /// The format of all its colour buffers.
    pub format: TargetFormat,
    /// In pixels, before `scale`; 0 stands for the picture's.
    pub size: [u32; 2],
    /// What the size is multiplied by.
    pub scale: f64,
    /// The greatest MSAA sample count.
    pub max_samples: u32,
}

keywords! {
    /// The format of a colour buffer.
    TargetFormat {
        /// 8-bit unsigned normalised values.
        Rgba8,
        /// Half floats.
        Rgba16F,
        /// Floats.
        Rgba32F,
    }
}

/// A named list of commands.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Where it was read.
    pub place: SourceLocation,
    /// Its name, by which debuggers and profilers show its passes. It may be empty.
    pub id: String,
    /// Whether it runs.
    pub enabled: bool,
    /// A material whose values override those of everything that the stage draws.
    pub link: Option<String>,
    /// The commands in order, each with its line.
    pub commands: Vec<(SourceLocation, PipelineCommand)>,
}

/// One step of a stage. Targets are indices into [`Pipeline::targets`].
#[derive(Clone, Debug, PartialEq)]
pub enum PipelineCommand {
    /// Draws into a target, or the picture, from here on, and unbinds all buffers.
    SwitchTarget(Option<usize>),
    /// Binds a target's buffer to every sampler of a name.
    BindBuffer {
        /// The samplers' name.
        sampler: String,
        /// The target.
        target: usize,
        /// A colour buffer, or [`DEPTH_BUFFER`].
        buffer: u32,
    },
    /// Undoes every `BindBuffer`.
    UnbindBuffers,
    /// Clears buffers of the current target.
    ClearTarget(Clear),
    /// Changes a material's uniform from here on.
    SetUniform {
        /// The material's resource name.
        material: String,
        /// The uniform's name.
        uniform: String,
        /// The new value.
        value: [f32; 4],
    },
    /// A draw or a compute dispatch.
    Draw(Draw),
    /// Makes a picture of a target's linear light, in the current target.
    ToneMap(ToneMap),
}

/// A `<ToneMap>`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToneMap {
    /// The target that holds the light. It has depth, one floating-point colour buffer and the picture's size.
    pub source: usize,
    /// The share of all light that bloom scatters, from 0 to 1.
    pub bloom: f32,
    /// How far ambient occlusion looks, in metres; 0 for none.
    pub occlusion_radius: f32,
}

/// What a `<ClearTarget>` clears.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clear {
    /// The depth buffer.
    pub depth: bool,
    /// Each colour buffer.
    pub colors: [bool; 4],
    /// What colour buffers are set to.
    pub color: [f64; 4],
}

/// A command that runs a context of materials' shaders. A material whose shader lacks the context is not drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Draw {
    /// What is drawn.
    pub kind: DrawKind,
    /// The shader context. It is empty in a light loop that uses each light's own.
    pub context: String,
    /// A filter on the materials' classes.
    pub class: String,
    /// The order of drawing.
    pub order: Order,
    /// Whether occlusion culling is allowed. Only a `DrawGeometry` in `StateChanges` order has it.
    pub occlusion_culling: bool,
    /// Whether shaders get a copy of what the target holds by then. Only a `DrawGeometry` has it.
    pub backdrop: bool,
    /// Whether shaders read the target's depth, in place of a depth test. Only a `DrawGeometry` has it.
    pub reads_depth: bool,
    /// The context of a later `DrawGeometry`, whose translucent layers dim only what is behind them of this one's. It implies
    /// `reads_depth`.
    pub among: Option<String>,
}

/// What a [`Draw`] draws.
#[derive(Clone, Debug, PartialEq)]
pub enum DrawKind {
    /// The geometry in view.
    Geometry,
    /// A full-screen quad, with the material of this resource name.
    Quad(String),
    /// For each light, the geometry that it reaches. The flag allows shadows.
    ForwardLights(bool),
    /// For each light, its volume with its material. The flag allows shadows.
    DeferredLights(bool),
    /// The overlays.
    Overlays,
    /// The shadow maps of all lights at once, each this many texels a side.
    Shadows(u32),
    /// What glass lets through, beside each of those shadow maps.
    ShadowTints,
    /// A dispatch of a material's compute shader, with its work group counts.
    Compute(String, [u32; 3]),
}

/// The order in which a command draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// In the order of the scene.
    None,
    /// Nearest first.
    FrontToBack,
    /// Farthest first.
    BackToFront,
    /// Order-independent transparency: each pixel's fragments, farthest first. Only `DrawGeometry` has it; elsewhere it
    /// means `BackToFront`.
    PerPixel,
    /// Sorted by state, for the fewest draw calls.
    StateChanges,
}

impl Keyword for Order {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("NONE", Self::None),
        ("FRONT_TO_BACK", Self::FrontToBack),
        ("BACK_TO_FRONT", Self::BackToFront),
        ("PER_PIXEL", Self::PerPixel),
        ("STATECHANGES", Self::StateChanges),
    ];
}

impl Pipeline {
    /// Returns every resource name in the pipeline.
    pub fn resources(&mut self) -> impl Iterator<Item = &mut String> {
        self.stages.iter_mut().flat_map(|stage| {
            stage.link.iter_mut().chain(stage.commands.iter_mut().filter_map(|(_, command)| match command {
                PipelineCommand::SetUniform { material, .. }
                | PipelineCommand::Draw(Draw {
                    kind: DrawKind::Quad(material) | DrawKind::Compute(material, _), ..
                }) => Some(material),
                _ => None,
            }))
        })
    }

    /// Reads a file and checks that every target and buffer that a command names is there.
    pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, Some("Pipeline"), warnings, |root| {
            let mut targets = Vec::new();
            let mut stages = Vec::new();
            for section in root.children() {
                match section.name() {
                    "Setup" => targets.extend(section.only("RenderTarget")),
                    "CommandQueue" => stages.extend(section.only("Stage")),
                    _ => section.skip(),
                }
            }
            let targets: Vec<RenderTarget> = targets.iter().map(read_target).collect::<Result<_>>()?;
            let stages = stages.iter().map(|stage| read_stage(stage, &targets)).collect::<Result<_>>()?;
            let lighting = root.keyword("lighting")?.unwrap_or_default();
            let pipeline =
                Self { conventions: root.keyword("conventions")?.unwrap_or_default(), lighting, targets, stages };
            pipeline.check_tone_maps().map(|()| pipeline)
        })
    }

    /// Returns the commands that run, each with its line and with the target that it draws into.
    pub fn targeted_commands(&self) -> impl Iterator<Item = TargetedCommand<'_>> {
        let commands = self.stages.iter().filter(|stage| stage.enabled).flat_map(|stage| &stage.commands);
        commands.scan(None, |target, (place, command)| {
            if let PipelineCommand::SwitchTarget(next) = command {
                *target = *next;
            }
            Some(TargetedCommand { place, command, target: *target })
        })
    }

    /// Returns whether a `<ToneMap>` runs.
    pub fn has_tone_map(&self) -> bool {
        self.targeted_commands().any(|step| matches!(step.command, PipelineCommand::ToneMap(_)))
    }

    fn check_tone_maps(&self) -> Result<()> {
        let is_like_picture = |index: usize| {
            let RenderTarget { size, scale, colors, .. } = self.targets[index];
            size == [0; 2] && scale == 1.0 && colors == 1
        };
        for TargetedCommand { place, command, target } in self.targeted_commands() {
            let &PipelineCommand::ToneMap(ToneMap { source, .. }) = command else { continue };
            let RenderTarget { depth, format, .. } = self.targets[source];
            let needed = if self.conventions != Conventions::Vizir {
                "a pipeline with conventions=\"Vizir\""
            } else if !is_like_picture(source) || !depth || format == TargetFormat::Rgba8 {
                "a source of the picture's size, with depth and one floating-point colour buffer"
            } else if target.is_some_and(|target| target == source || !is_like_picture(target)) {
                "to draw into another target than its source, of the picture's size and with one colour buffer"
            } else {
                continue;
            };
            return Err(place.error(format!("<ToneMap> needs {needed}")));
        }
        Ok(())
    }
}

/// A command with the state that it runs in.
#[derive(Clone, Copy, Debug)]
pub struct TargetedCommand<'a> {
    /// Where it was read.
    pub place: &'a SourceLocation,
    /// The command.
    pub command: &'a PipelineCommand,
    /// The current target, or `None` for the picture.
    pub target: Option<usize>,
}

fn read_target(element: &Element) -> Result<RenderTarget> {
    let target = RenderTarget {
        place: element.place(),
        id: element.required_string("id")?,
        depth: element.keyword("depthBuf")?.unwrap_or(false),
        colors: element.required_count("numColBufs")?,
        format: element.keyword("format")?.unwrap_or_default(),
        size: [element.count("width")?.unwrap_or(0), element.count("height")?.unwrap_or(0)],
        scale: element.positive("scale")?.unwrap_or(1.0),
        max_samples: element.count("maxSamples")?.unwrap_or(0),
    };
    if target.colors > 4 || target.colors == 0 && !target.depth {
        return Err(element.error("a target has up to 4 colour buffers, and at least one buffer in all"));
    }
    Ok(target)
}

fn read_stage(stage: &Element, targets: &[RenderTarget]) -> Result<Stage> {
    let mut commands = Vec::new();
    for element in stage.children() {
        match read_command(&element, targets)? {
            Some(command) => commands.push((element.place(), command)),
            None => element.skip(),
        }
    }
    let enabled = stage.keyword("enabled")?.unwrap_or(true);
    Ok(Stage {
        place: stage.place(),
        id: stage.string("id").unwrap_or_default(),
        enabled,
        link: stage.string("link"),
        commands,
    })
}

fn read_command(element: &Element, targets: &[RenderTarget]) -> Result<Option<PipelineCommand>> {
    let target = |id: String| {
        targets.iter().position(|target| target.id == id).ok_or_else(|| {
            let known = listing(targets.iter().map(|target| &target.id));
            element.error(format!("no target \"{id}\"; the declared targets are: {known}"))
        })
    };
    let flag = |key| Ok(element.keyword(key)?.unwrap_or(false));
    Ok(Some(match element.name() {
        "SwitchTarget" => PipelineCommand::SwitchTarget(element.string("target").map(target).transpose()?),
        "BindBuffer" => {
            let target = target(element.required_string("sourceRT")?)?;
            let buffer = element.required_count("bufIndex")?;
            if buffer >= targets[target].colors && !(buffer == DEPTH_BUFFER && targets[target].depth) {
                return Err(element.error(format!("the target \"{}\" has no buffer {buffer}", targets[target].id)));
            }
            PipelineCommand::BindBuffer { sampler: element.required_string("sampler")?, target, buffer }
        }
        "UnbindBuffers" => PipelineCommand::UnbindBuffers,
        "ClearTarget" => PipelineCommand::ClearTarget(Clear {
            depth: flag("depthBuf")?,
            colors: [flag("colBuf0")?, flag("colBuf1")?, flag("colBuf2")?, flag("colBuf3")?],
            color: element.numbers(["col_R", "col_G", "col_B", "col_A"], [0.0; 4])?,
        }),
        "SetUniform" => PipelineCommand::SetUniform {
            material: element.required_string("material")?,
            uniform: element.required_string("uniform")?,
            value: element.numbers(["a", "b", "c", "d"], [0.0; 4])?.map(|value| value as f32),
        },
        "ToneMap" => {
            let within = |key, default: f64, most: f64| match element.number(key)?.unwrap_or(default) {
                value if (0.0..=most).contains(&value) => Ok(value as f32),
                value => Err(element.error(format!("{key} is {value}, and must be 0 to {most}"))),
            };
            PipelineCommand::ToneMap(ToneMap {
                source: target(element.required_string("sourceRT")?)?,
                bloom: within("bloom", 0.0, 1.0)?,
                occlusion_radius: within("occlusionRadius", 0.0, 1000.0)?,
            })
        }
        _ => return Ok(read_draw(element)?.map(PipelineCommand::Draw)),
    }))
}

fn read_draw(element: &Element) -> Result<Option<Draw>> {
    let shadows = || Ok(!element.keyword("noShadows")?.unwrap_or(false));
    let groups = |key| Ok(element.count(key)?.unwrap_or(1));
    let kind = match element.name() {
        "DrawGeometry" => DrawKind::Geometry,
        "DrawQuad" => DrawKind::Quad(element.required_string("material")?),
        "DoForwardLightLoop" => DrawKind::ForwardLights(shadows()?),
        "DoDeferredLightLoop" => DrawKind::DeferredLights(shadows()?),
        "DrawOverlays" => DrawKind::Overlays,
        "DrawShadows" => DrawKind::Shadows(element.count("size")?.unwrap_or(1024).max(16)),
        "DrawShadowTints" => DrawKind::ShadowTints,
        "DoCompute" => {
            let groups = [groups("groupsX")?, groups("groupsY")?, groups("groupsZ")?];
            DrawKind::Compute(element.required_string("material")?, groups)
        }
        _ => return Ok(None),
    };
    let context = match kind {
        DrawKind::ForwardLights(_) | DrawKind::DeferredLights(_) => element.string("context").unwrap_or_default(),
        _ => element.required_string("context")?,
    };
    let order = match element.text("order").map(Order::from_word) {
        Some(Ok(order)) => order,
        Some(Err(cause)) => {
            element.warn(WarningKind::Unknown, format!("the order {cause}; STATECHANGES is used"));
            Order::StateChanges
        }
        None if kind == DrawKind::Overlays => Order::None,
        None => Order::StateChanges,
    };
    let can_cull = kind == DrawKind::Geometry && order == Order::StateChanges;
    let occlusion_culling = can_cull && element.keyword("occlusionCulling")?.unwrap_or(false);
    let backdrop = kind == DrawKind::Geometry && element.keyword("backdrop")?.unwrap_or(false);
    let among = if kind == DrawKind::Geometry { element.string("among") } else { None };
    let reads_depth = kind == DrawKind::Geometry && element.keyword("readsDepth")?.unwrap_or(false) || among.is_some();
    let class = element.string("class").unwrap_or_default();
    Ok(Some(Draw { kind, context, class, order, occlusion_culling, backdrop, reads_depth, among }))
}
