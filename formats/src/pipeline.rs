//! `.pipeline.xml`: the stages of a frame, in Horde3D's format. See `docs/formats.md`.

use crate::{
    Place, Result, Warnings,
    keyword::Keyword,
    xml::{self, Element},
};

/// How a frame is drawn.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// In the order in which they run.
    pub stages: Vec<Stage>,
}

/// A named run of commands.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Where it was read.
    pub place: Place,
    /// For people and debuggers.
    pub id: String,
    /// Whether it runs.
    pub enabled: bool,
    /// A material whose values override those of everything that the stage draws.
    pub link: Option<String>,
    /// In order.
    pub commands: Vec<Command>,
}

/// One step of a stage.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// Clears the picture.
    ClearTarget {
        /// Whether depth is cleared.
        depth: bool,
        /// The colour to clear to, in linear light, if colour is cleared.
        color: Option<[f64; 4]>,
    },
    /// Draws what is in view.
    DrawGeometry {
        /// The context of each material's shader. A material whose shader lacks it is not drawn.
        context: String,
        /// A filter on the materials' classes.
        class: String,
        /// The order of drawing.
        order: Order,
    },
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
    /// Whatever takes the fewest draw calls.
    StateChanges,
}

impl Keyword for Order {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("NONE", Self::None),
        ("FRONT_TO_BACK", Self::FrontToBack),
        ("BACK_TO_FRONT", Self::BackToFront),
        ("STATECHANGES", Self::StateChanges),
    ];
}

impl Pipeline {
    /// Reads a file. A command that Vizir cannot run is an error, since the picture would be wrong without it.
    pub fn read(file: &Place, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, Some("Pipeline"), warnings, |root| {
            let mut stages = Vec::new();
            for part in root.children() {
                match part.name() {
                    "Setup" if part.children().next().is_some() => {
                        return Err(part.error("render targets are not supported: stages draw into the picture"));
                    }
                    "Setup" => {}
                    "CommandQueue" => {
                        part.only("Stage").try_for_each(|it| read_stage(&it).map(|it| stages.push(it)))?
                    }
                    _ => part.skip(),
                }
            }
            Ok(Self { stages })
        })
    }
}

fn read_stage(stage: &Element) -> Result<Stage> {
    Ok(Stage {
        place: stage.place(),
        id: stage.string("id").unwrap_or_default(),
        enabled: stage.keyword("enabled")?.unwrap_or(true),
        link: stage.string("link"),
        commands: stage.children().filter_map(|command| read_command(&command).transpose()).collect::<Result<_>>()?,
    })
}

fn read_command(command: &Element) -> Result<Option<Command>> {
    Ok(Some(match command.name() {
        "ClearTarget" => {
            command.allow(&["colBuf1", "colBuf2", "colBuf3"]);
            let color = command.numbers(["col_R", "col_G", "col_B", "col_A"], [0.0; 4])?;
            Command::ClearTarget {
                depth: command.keyword("depthBuf")?.unwrap_or(false),
                color: command.keyword("colBuf0")?.unwrap_or(false).then_some(color),
            }
        }
        "DrawGeometry" => Command::DrawGeometry {
            context: command.required_string("context")?,
            class: command.string("class").unwrap_or_default(),
            order: command.keyword("order")?.unwrap_or(Order::StateChanges),
        },
        // The picture is the only target, so switching to it changes nothing.
        "SwitchTarget" if command.string("target").is_none() => return Ok(None),
        other => {
            return Err(command.error(format!("<{other}> is not supported; use ClearTarget and DrawGeometry")));
        }
    }))
}
