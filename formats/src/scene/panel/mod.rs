//! The `<Panel>` node: a display of named values.

mod template;
mod widget;

pub use template::{PanelValue, Template, Values, format_number};
pub(super) use widget::TAGS;
pub use widget::{Align, Condition, Direction, Gauge, Scale, Sweep, Widget, WidgetKind};

use crate::{
    Result,
    xml::{Element, Writer},
};
use std::collections::BTreeSet;

/// What the materials of panels and labels give as their map, for the picture of the node that they draw.
pub const OWN_PICTURE: &str = "vizir:picture";

const MAX_WIDGETS: usize = 256;
const MAX_SIDE: u32 = 2048;
const DEFAULT_SIDE: u32 = 512;
const PIXELS: [&str; 2] = ["pixelsX", "pixelsY"];

/// A picture of widgets, which is shown on a rectangle of its own, as a map of other materials, or both.
#[derive(Clone, Debug, PartialEq)]
pub struct Panel {
    /// The picture's width and height.
    pub pixels: [u32; 2],
    /// The metres of its own rectangle, which lies in its node's XY plane and faces +Z.
    pub size: Option<[f64; 2]>,
    /// The name by which materials give it as their map.
    pub output: Option<String>,
    /// Linear light, and opacity.
    pub background: [f64; 4],
    /// The resource name of a font.
    pub font: Option<String>,
    /// Each covers those before it.
    pub widgets: Vec<Widget>,
    /// The names of the values that they show.
    pub names: BTreeSet<String>,
    /// Those of them that must be numbers.
    pub number_names: BTreeSet<String>,
    /// What commands have set. No file holds these.
    pub values: Values,
}

impl Panel {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let mut pixels = [DEFAULT_SIDE; 2];
        for (side, key) in pixels.iter_mut().zip(PIXELS) {
            *side = element.count(key)?.unwrap_or(DEFAULT_SIDE);
            element.within(key, 1.0..=MAX_SIDE.into())?;
        }
        let aspect = f64::from(pixels[0]) / f64::from(pixels[1]);
        let [width, height] = [element.within("width", 1e-4..=1e4)?, element.within("height", 1e-4..=1e4)?];
        let size =
            width.or(height.map(|height| height * aspect)).map(|width| [width, height.unwrap_or(width / aspect)]);
        let output = element.string("outputTex");
        if size.is_none() && output.is_none() {
            return Err(
                element.error("a <Panel> needs a width, to be shown by itself, or an outputTex, for a material")
            );
        }
        let widgets = element.children_named(TAGS).take(MAX_WIDGETS + 1).map(|child| Widget::read(&child));
        let widgets = widgets.collect::<Result<Vec<_>>>()?;
        if widgets.len() > MAX_WIDGETS {
            return Err(element.place().limit_error(format!("the panel is past the limit of {MAX_WIDGETS} elements")));
        }
        Ok(Self {
            pixels,
            size,
            output,
            background: widget::read_color(element, [0.0; 3])?,
            font: element.string("font"),
            names: widgets.iter().flat_map(Widget::names).cloned().collect(),
            number_names: widgets.iter().flat_map(Widget::number_names).cloned().collect(),
            widgets,
            values: Values::new(),
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.numbers(PIXELS, self.pixels.map(f64::from), [DEFAULT_SIDE.into(); 2]);
        out.numbers(["width", "height"], self.size.unwrap_or_default(), [0.0; 2]);
        out.optional("outputTex", self.output.as_deref()).optional("font", self.font.as_deref());
        widget::write_color(out, self.background);
        self.widgets.iter().for_each(|widget| widget.write(out));
    }

    pub(super) fn resources(&mut self) -> Vec<&mut String> {
        let images = self.widgets.iter_mut().filter_map(|widget| match &mut widget.kind {
            WidgetKind::Image { image, .. } => Some(image),
            _ => None,
        });
        images.chain(&mut self.font).collect()
    }

    /// Whether its background hides all that is behind it.
    pub fn is_opaque(&self) -> bool {
        self.background[3] >= 1.0
    }

    /// The material of its own rectangle, if it has one.
    pub(super) fn material(&self) -> Option<&'static str> {
        self.size.map(|_| match self.is_opaque() {
            true => "builtin:materials/panel.material.xml",
            false => super::label::MATERIAL,
        })
    }
}
