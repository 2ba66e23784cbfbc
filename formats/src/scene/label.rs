//! The `<Label>` node.

use super::COLOR;
use crate::{
    Error, ErrorKind, Result, within,
    xml::{Element, Writer},
};
use serde::{Deserialize, Serialize};

/// The material of every label.
pub const MATERIAL: &str = "builtin:materials/label.material.xml";

/// The most bytes of a label's text, of a panel's, and of a value.
pub const MAX_TEXT_BYTES: usize = 1000;

const MEASURES: [&str; 3] = ["height", "minAngle", "plate"];

/// A text in the world that faces the eye, and stands on its node's origin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// It may have several lines.
    pub text: String,
    /// The metres of a line.
    pub height: f64,
    /// The least height of a line from far away, in degrees.
    pub min_angle: f64,
    /// The letters' colour, in linear light.
    pub color: [f64; 3],
    /// The opacity of a black plate behind them.
    pub plate: f64,
    /// Whether it shows through what is in front of it.
    pub on_top: bool,
    /// The resource name of a font.
    pub font: Option<String>,
}

impl Default for Label {
    fn default() -> Self {
        Self {
            text: String::new(),
            height: 0.2,
            min_angle: 1.2,
            color: [1.0; 3],
            plate: 0.8,
            on_top: false,
            font: None,
        }
    }
}

/// Refuses a text that is past the limit.
pub fn check_text(text: &str) -> Result<()> {
    match text.len() {
        ..=MAX_TEXT_BYTES => Ok(()),
        bytes => Err(Error::new(format!("a text of {bytes} bytes is past the limit of {MAX_TEXT_BYTES}"))
            .with_kind(ErrorKind::LimitExceeded)),
    }
}

impl Label {
    /// Returns it, unless a value is out of range. `angle_key` is what its source calls `min_angle`.
    pub fn checked(self, angle_key: &str) -> Result<Self> {
        check_text(&self.text)?;
        within("height", self.height, 1e-4..=1e4)?;
        within(angle_key, self.min_angle, 0.0..=45.0)?;
        within("plate", self.plate, 0.0..=1.0)?;
        for channel in self.color {
            within("a part of the colour", channel, 0.0..=1.0)?;
        }
        Ok(self)
    }

    fn measures(&self) -> [f64; 3] {
        [self.height, self.min_angle, self.plate]
    }

    pub(super) fn read(element: &Element) -> Result<Self> {
        let [height, min_angle, plate] = element.numbers(MEASURES, Self::default().measures())?;
        let label = Self {
            text: element.require("text", element.text("text"))?.into(),
            height,
            min_angle,
            color: element.color()?.unwrap_or([1.0; 3]),
            plate,
            on_top: element.keyword("onTop")?.unwrap_or(false),
            font: element.string("font"),
        };
        label.checked("minAngle").map_err(|error| element.error(&error).with_kind(error.kind()))
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.text("text", &self.text).numbers(MEASURES, self.measures(), Self::default().measures());
        out.numbers(COLOR, self.color, [f64::NAN; 3]).keyword("onTop", self.on_top, false);
        out.optional("font", self.font.as_deref());
    }
}
