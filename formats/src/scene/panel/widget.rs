//! The elements of a `<Panel>`. Their measures are the panel's pixels, from its top left.

use super::template::{PanelValue, Template, Values};
use crate::{
    Result, SourceLocation,
    keyword::{Keyword, keywords},
    scene::{COLOR, label::check_text},
    xml::{Element, Writer},
};
use std::ops::RangeInclusive;

/// Their tags.
pub const TAGS: &[&str] = &["Rectangle", "Image", "Text", "Bar", "Arc", "Dial", "Needle"];

const MAX_TICKS: f64 = 100.0;
const POSITIONS: RangeInclusive<f64> = -1e4..=1e4;
const MEASURES: RangeInclusive<f64> = 0.0..=1e4;
const TEXT_HEIGHTS: RangeInclusive<f64> = 1.0..=1024.0;
const ANGLES: RangeInclusive<f64> = -3600.0..=3600.0;

keywords! {
    /// Which point of a text's lines lies at its x.
    Align {
        /// The start.
        Left,
        /// The middle.
        Center,
        /// The end.
        Right,
    }
}

keywords! {
    /// Where a bar grows to.
    Direction {
        /// From its left edge.
        Right,
        /// From its bottom.
        Up,
        /// From its right edge.
        Left,
        /// From its top.
        Down,
    }
}

/// One element of a panel.
#[derive(Clone, Debug, PartialEq)]
pub struct Widget {
    /// Where it was read.
    pub place: SourceLocation,
    /// The top left corner, or the middle of what is round.
    pub at: [f64; 2],
    /// Linear light, and opacity.
    pub color: [f64; 4],
    /// If there is one, it is shown only while that holds.
    pub condition: Option<Condition>,
    /// Its type, with its attributes.
    pub kind: WidgetKind,
}

/// A test of a value. With no bounds it is that the value is not 0, false or empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// The value's name.
    pub name: String,
    /// It must be this or more.
    pub at_least: Option<f64>,
    /// It must be less than this.
    pub below: Option<f64>,
}

/// The numbers at the two ends of a bar or a dial.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// At its start.
    pub min: f64,
    /// At its end.
    pub max: f64,
}

/// A named value on a scale.
#[derive(Clone, Debug, PartialEq)]
pub struct Gauge {
    /// The value's name.
    pub name: String,
    /// Its range.
    pub scale: Scale,
}

/// A part of a circle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sweep {
    /// To its outer edge.
    pub radius: f64,
    /// The angle at which it starts, in degrees clockwise from the top.
    pub from: f64,
    /// The angle at which it ends.
    pub to: f64,
    /// The width of what is drawn.
    pub thickness: f64,
}

/// The types of widget. `docs/panels.md` explains their fields.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "they are the attributes of the same names")]
pub enum WidgetKind {
    Rectangle { size: [f64; 2], corner_radius: f64 },
    Image { image: String, width: Option<f64>, height: Option<f64> },
    Text { text: Template, height: f64, align: Align },
    Bar { size: [f64; 2], gauge: Gauge, direction: Direction },
    Arc { sweep: Sweep, gauge: Option<Gauge> },
    Dial { sweep: Sweep, scale: Scale, step: f64, height: f64 },
    Needle { sweep: Sweep, gauge: Gauge },
}

impl Condition {
    /// Whether it has a bound, and so needs a number.
    fn has_bounds(&self) -> bool {
        self.at_least.or(self.below).is_some()
    }

    /// Whether it holds. It does not for a value that has not been set.
    pub fn holds(&self, values: &Values) -> bool {
        let is_within = |number: f64| {
            self.at_least.is_none_or(|least| number >= least) && self.below.is_none_or(|limit| number < limit)
        };
        values.get(&self.name).is_some_and(|value| match value.number() {
            Some(number) if self.has_bounds() => is_within(number),
            Some(number) => number != 0.0,
            None => *value != PanelValue::Text(String::new()),
        })
    }
}

impl Scale {
    fn read(element: &Element) -> Result<Self> {
        let [min, max] = element.numbers(["min", "max"], [0.0, 1.0])?;
        if (max - min).is_normal() { Ok(Self { min, max }) } else { Err(element.error("min and max must differ")) }
    }

    fn write(self, out: &mut Writer) -> &mut Writer {
        out.value("min", self.min).value("max", self.max)
    }
}

impl Gauge {
    fn read(element: &Element) -> Result<Self> {
        Ok(Self { name: element.required_string("value")?, scale: Scale::read(element)? })
    }

    fn write<'a>(&self, out: &'a mut Writer) -> &'a mut Writer {
        self.scale.write(out.text("value", &self.name))
    }

    /// How far along its scale the value is, from 0 to 1.
    pub fn share(&self, values: &Values) -> f64 {
        let Scale { min, max } = self.scale;
        values
            .get(&self.name)
            .and_then(PanelValue::number)
            .map_or(0.0, |number| ((number - min) / (max - min)).clamp(0.0, 1.0))
    }
}

impl Sweep {
    /// `thickness` is the default one, as a share of the radius.
    fn read(element: &Element, thickness: f64) -> Result<Self> {
        let radius = element.require("radius", element.within("radius", MEASURES)?)?;
        Ok(Self {
            radius,
            from: element.within("from", ANGLES)?.unwrap_or(-135.0),
            to: element.within("to", ANGLES)?.unwrap_or(135.0),
            thickness: element.within("thickness", MEASURES)?.unwrap_or(thickness * radius),
        })
    }

    fn write(self, out: &mut Writer) -> &mut Writer {
        out.value("radius", self.radius)
            .value("from", self.from)
            .value("to", self.to)
            .value("thickness", self.thickness)
    }
}

fn read_size(element: &Element) -> Result<[f64; 2]> {
    let [width, height] = ["width", "height"].map(|key| element.require(key, element.within(key, MEASURES)?));
    Ok([width?, height?])
}

impl WidgetKind {
    fn read(element: &Element) -> Result<Self> {
        Ok(match element.name() {
            "Rectangle" => Self::Rectangle {
                size: read_size(element)?,
                corner_radius: element.within("cornerRadius", MEASURES)?.unwrap_or(0.0),
            },
            "Image" => Self::Image {
                image: element.required_string("image")?,
                width: element.within("width", MEASURES)?,
                height: element.within("height", MEASURES)?,
            },
            "Text" => {
                let source = element.require("text", element.text("text"))?;
                check_text(source).map_err(|error| element.place().limit_error(error))?;
                Self::Text {
                    text: Template::parse(source).map_err(|cause| element.error(cause))?,
                    height: element.within("height", TEXT_HEIGHTS)?.unwrap_or(32.0),
                    align: element.keyword("align")?.unwrap_or_default(),
                }
            }
            "Bar" => {
                let size @ [width, height] = read_size(element)?;
                let lengthwise = if width >= height { Direction::Right } else { Direction::Up };
                Self::Bar {
                    size,
                    gauge: Gauge::read(element)?,
                    direction: element.keyword("direction")?.unwrap_or(lengthwise),
                }
            }
            "Arc" => Self::Arc {
                sweep: Sweep::read(element, 0.1)?,
                gauge: element.text("value").map(|_| Gauge::read(element)).transpose()?,
            },
            "Dial" => {
                let sweep = Sweep::read(element, 0.025)?;
                let scale = Scale::read(element)?;
                let range = (scale.max - scale.min).abs();
                let step = element.within("step", range / MAX_TICKS..=range)?.unwrap_or(range / 10.0);
                let height = element.within("height", 0.0..=*TEXT_HEIGHTS.end())?.unwrap_or(sweep.radius / 4.0);
                Self::Dial { sweep, scale, step, height }
            }
            _ => Self::Needle { sweep: Sweep::read(element, 0.06)?, gauge: Gauge::read(element)? },
        })
    }

    fn write<'a>(&self, out: &'a mut Writer) -> &'a mut Writer {
        let sized = |out: &'a mut Writer, [width, height]: [f64; 2]| out.value("width", width).value("height", height);
        match self {
            Self::Rectangle { size, corner_radius } => {
                sized(out.open("Rectangle"), *size).value("cornerRadius", corner_radius)
            }
            Self::Image { image, width, height } => out
                .open("Image")
                .text("image", image)
                .optional_number("width", *width)
                .optional_number("height", *height),
            Self::Text { text, height, align } => out
                .open("Text")
                .text("text", &text.to_string())
                .value("height", height)
                .keyword("align", *align, Align::Left),
            Self::Bar { size, gauge, direction } => {
                gauge.write(sized(out.open("Bar"), *size)).value("direction", direction.word())
            }
            Self::Arc { sweep, gauge: Some(gauge) } => gauge.write(sweep.write(out.open("Arc"))),
            Self::Arc { sweep, gauge: None } => sweep.write(out.open("Arc")),
            Self::Dial { sweep, scale, step, height } => {
                scale.write(sweep.write(out.open("Dial"))).value("step", step).value("height", height)
            }
            Self::Needle { sweep, gauge } => gauge.write(sweep.write(out.open("Needle"))),
        }
    }

    /// The value that moves it, if one does.
    pub fn gauge(&self) -> Option<&Gauge> {
        match self {
            Self::Bar { gauge, .. } | Self::Needle { gauge, .. } => Some(gauge),
            Self::Arc { gauge, .. } => gauge.as_ref(),
            _ => None,
        }
    }
}

/// Reads `col_R` to `col_A`.
pub(super) fn read_color(element: &Element, default: [f64; 3]) -> Result<[f64; 4]> {
    let [red, green, blue] = element.color()?.unwrap_or(default);
    Ok([red, green, blue, element.within("col_A", 0.0..=1.0)?.unwrap_or(1.0)])
}

pub(super) fn write_color(out: &mut Writer, [red, green, blue, alpha]: [f64; 4]) -> &mut Writer {
    out.numbers(COLOR, [red, green, blue], [f64::NAN; 3]).numbers(["col_A"], [alpha], [1.0])
}

impl Widget {
    pub(super) fn read(element: &Element) -> Result<Self> {
        element.children().for_each(|child| child.skip());
        let [x, y] = ["x", "y"].map(|key| element.within(key, POSITIONS));
        let condition = |name| -> Result<_> {
            Ok(Condition { name, at_least: element.number("atLeast")?, below: element.number("below")? })
        };
        Ok(Self {
            place: element.place(),
            at: [x?.unwrap_or(0.0), y?.unwrap_or(0.0)],
            color: read_color(element, [1.0; 3])?,
            condition: element.string("when").map(condition).transpose()?,
            kind: WidgetKind::read(element)?,
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        write_color(self.kind.write(out).numbers(["x", "y"], self.at, [0.0; 2]), self.color);
        if let Some(Condition { name, at_least, below }) = &self.condition {
            out.text("when", name).optional_number("atLeast", *at_least).optional_number("below", *below);
        }
        out.close();
    }

    /// The names of the values that must be numbers.
    pub(super) fn number_names(&self) -> impl Iterator<Item = &String> {
        let bounded = self.condition.iter().filter(|condition| condition.has_bounds()).map(|condition| &condition.name);
        bounded.chain(self.kind.gauge().map(|gauge| &gauge.name))
    }

    /// The names of all its values.
    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        let text = if let WidgetKind::Text { text, .. } = &self.kind { Some(text) } else { None };
        let tested = self.condition.iter().map(|condition| &condition.name);
        text.into_iter().flat_map(Template::names).chain(tested).chain(self.kind.gauge().map(|gauge| &gauge.name))
    }
}
