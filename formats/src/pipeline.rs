//! `.pipeline.xml`: the targets and stages of a frame, in Horde3D's format. See `docs/pipelines.md`.

use crate::{
    Result, SourceLocation, WarningKind, Warnings,
    keyword::{Keyword, keywords},
    listing,
    xml::{self, Element},
};

/// The `bufIndex` that means a target's depth buffer.
pub const DEPTH_BUFFER: u32 = 32;

/// How a frame is drawn.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// How colour, depth and space are held.
    pub conventions: Conventions,
    /// What stages can draw into, besides the picture.
    pub targets: Vec<Target>,
    /// In the order in which they run.
    pub stages: Vec<Stage>,
}

keywords! {
    /// How a pipeline holds colour, depth and space.
    Conventions {
        /// Colours as they are stored, depth from 0 near to 1 far, and positions from the scene's origin.
        Horde3D,
        /// Linear light, depth from 1 near to 0 far, and positions from the eye.
        Vizir,
    }
}

/// A `<RenderTarget>`.
#[derive(Clone, Debug)]
pub struct Target {
    /// Where it was read.
    pub place: SourceLocation,
    /// What commands call it.
    pub id: String,
    /// Whether it has a depth buffer.
    pub depth: bool,
    /// How many colour buffers it has, from 0 to 4.
    pub colors: u32,
    /// That of each colour buffer.
    pub format: TargetFormat,
    /// In pixels, before `scale`; 0 stands for the picture's.
    pub size: [u32; 2],
    /// What the size is multiplied by.
    pub scale: f64,
    /// The most samples for each pixel.
    pub max_samples: u32,
}

keywords! {
    /// What a colour buffer holds.
    TargetFormat {
        /// Bytes.
        Rgba8,
        /// Half floats.
        Rgba16F,
        /// Floats.
        Rgba32F,
    }
}

/// A named run of commands.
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
    /// In order, each with its line.
    pub commands: Vec<(SourceLocation, Command)>,
}

/// One step of a stage. Targets are indices into [`Pipeline::targets`].
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Draws into a target, or the picture, from here on, and unbinds all buffers.
    SwitchTarget(Option<usize>),
    /// Feeds a target's buffer to every sampler of a name.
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
    /// Runs shaders.
    Draw(Draw),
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
    pub subject: Subject,
    /// Empty in a light loop that uses each light's own.
    pub context: String,
    /// A filter on the materials' classes.
    pub class: String,
    /// The order of drawing.
    pub order: Order,
    /// Whether a `DrawGeometry` in `StateChanges` order may leave out what is hidden.
    pub culls_hidden: bool,
}

/// What a [`Draw`] draws.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// Whatever is in view.
    Geometry,
    /// The whole target, with the material of this resource name.
    Quad(String),
    /// For each light, what it reaches. The flag allows shadows.
    ForwardLights(bool),
    /// For each light, its volume with its material. The flag allows shadows.
    DeferredLights(bool),
    /// The overlays.
    Overlays,
    /// The shadow maps of all lights at once, each this many texels a side.
    Shadows(u32),
    /// So many work groups of a material's compute shader.
    Compute(String, [u32; 3]),
}

/// The order in which a command draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// As the scene lists them.
    None,
    /// Nearest first.
    FrontToBack,
    /// Farthest first.
    BackToFront,
    /// Each pixel's own fragments, farthest first. Only `DrawGeometry` can; elsewhere it is `BackToFront`.
    PerPixel,
    /// Whatever takes the fewest draw calls.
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
    /// Every resource name that it holds.
    pub fn resources(&mut self) -> impl Iterator<Item = &mut String> {
        self.stages.iter_mut().flat_map(|stage| {
            stage.link.iter_mut().chain(stage.commands.iter_mut().filter_map(|(_, command)| match command {
                Command::SetUniform { material, .. }
                | Command::Draw(Draw { subject: Subject::Quad(material) | Subject::Compute(material, _), .. }) => {
                    Some(material)
                }
                _ => None,
            }))
        })
    }

    /// Reads a file and checks that every target and buffer that a command names is there.
    pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, Some("Pipeline"), warnings, |root| {
            let (mut targets, mut stages) = (Vec::new(), Vec::new());
            for part in root.children() {
                match part.name() {
                    "Setup" => targets.extend(part.only("RenderTarget")),
                    "CommandQueue" => stages.extend(part.only("Stage")),
                    _ => part.skip(),
                }
            }
            let targets: Vec<Target> = targets.iter().map(read_target).collect::<Result<_>>()?;
            let stages = stages.iter().map(|stage| read_stage(stage, &targets)).collect::<Result<_>>()?;
            Ok(Self { conventions: root.keyword("conventions")?.unwrap_or_default(), targets, stages })
        })
    }
}

fn read_target(element: &Element) -> Result<Target> {
    let target = Target {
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

fn read_stage(stage: &Element, targets: &[Target]) -> Result<Stage> {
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

fn read_command(element: &Element, targets: &[Target]) -> Result<Option<Command>> {
    let target = |id: String| {
        targets.iter().position(|target| target.id == id).ok_or_else(|| {
            let known = listing(targets.iter().map(|target| &target.id));
            element.error(format!("no target \"{id}\"; the declared targets are: {known}"))
        })
    };
    let flag = |key| Ok(element.keyword(key)?.unwrap_or(false));
    Ok(Some(match element.name() {
        "SwitchTarget" => Command::SwitchTarget(element.string("target").map(target).transpose()?),
        "BindBuffer" => {
            let (target, buffer) = (target(element.required_string("sourceRT")?)?, element.required_count("bufIndex")?);
            if buffer >= targets[target].colors && !(buffer == DEPTH_BUFFER && targets[target].depth) {
                return Err(element.error(format!("the target \"{}\" has no buffer {buffer}", targets[target].id)));
            }
            Command::BindBuffer { sampler: element.required_string("sampler")?, target, buffer }
        }
        "UnbindBuffers" => Command::UnbindBuffers,
        "ClearTarget" => Command::ClearTarget(Clear {
            depth: flag("depthBuf")?,
            colors: [flag("colBuf0")?, flag("colBuf1")?, flag("colBuf2")?, flag("colBuf3")?],
            color: element.numbers(["col_R", "col_G", "col_B", "col_A"], [0.0; 4])?,
        }),
        "SetUniform" => Command::SetUniform {
            material: element.required_string("material")?,
            uniform: element.required_string("uniform")?,
            value: element.numbers(["a", "b", "c", "d"], [0.0; 4])?.map(|value| value as f32),
        },
        _ => return Ok(read_draw(element)?.map(Command::Draw)),
    }))
}

fn read_draw(element: &Element) -> Result<Option<Draw>> {
    let shadows = || Ok(!element.keyword("noShadows")?.unwrap_or(false));
    let groups = |key| Ok(element.count(key)?.unwrap_or(1));
    let subject = match element.name() {
        "DrawGeometry" => Subject::Geometry,
        "DrawQuad" => Subject::Quad(element.required_string("material")?),
        "DoForwardLightLoop" => Subject::ForwardLights(shadows()?),
        "DoDeferredLightLoop" => Subject::DeferredLights(shadows()?),
        "DrawOverlays" => Subject::Overlays,
        "DrawShadows" => Subject::Shadows(element.count("size")?.unwrap_or(1024).max(16)),
        "DoCompute" => {
            let groups = [groups("groupsX")?, groups("groupsY")?, groups("groupsZ")?];
            Subject::Compute(element.required_string("material")?, groups)
        }
        _ => return Ok(None),
    };
    let context = match subject {
        Subject::ForwardLights(_) | Subject::DeferredLights(_) => element.string("context").unwrap_or_default(),
        _ => element.required_string("context")?,
    };
    let order = match element.text("order").map(Order::from_word) {
        Some(Ok(order)) => order,
        Some(Err(cause)) => {
            element.warn(WarningKind::Unknown, format!("the order {cause}; STATECHANGES is used"));
            Order::StateChanges
        }
        None if subject == Subject::Overlays => Order::None,
        None => Order::StateChanges,
    };
    let can_cull = subject == Subject::Geometry && order == Order::StateChanges;
    let culls_hidden = can_cull && element.keyword("occlusionCulling")?.unwrap_or(false);
    Ok(Some(Draw { subject, context, class: element.string("class").unwrap_or_default(), order, culls_hidden }))
}
