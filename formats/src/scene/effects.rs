//! The nodes that are neither meshes, lights nor cameras: emitters, drawn buffers, fog and overlays.

use super::{COLOR, Topology};
use crate::{
    Result,
    xml::{Element, Writer},
};

/// The most particles of one emitter.
pub const MAX_PARTICLES: u32 = 1_000_000;

/// The attributes of an `<Emitter>` node, which emits particles along its -Z.
#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    /// The material's resource name.
    pub material: String,
    /// The `.particle.xml` resource.
    pub effect: String,
    /// The most particles that are alive at once.
    pub max_count: u32,
    /// How many times each of those particles is spawned; without end if negative.
    pub respawn_count: f64,
    /// The scene time of the first birth, in seconds.
    pub delay: f64,
    /// Births a second.
    pub rate: f64,
    /// The full angle over which directions scatter, in degrees.
    pub spread: f64,
    /// A velocity added to every particle's, in scene space.
    pub force: [f64; 3],
    /// The share of a sky's wind that its particles take up. By default it follows from their material.
    pub wind_factor: Option<f64>,
    /// The random seed. By default it is derived from the node's place in the scene.
    pub seed: Option<u32>,
}

const FORCE: [&str; 3] = ["forceX", "forceY", "forceZ"];
const TIMING: [&str; 3] = ["delay", "emissionRate", "spreadAngle"];

impl Emitter {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let [delay, rate, spread] = element.numbers(TIMING, [0.0; 3])?;
        let max_count = element.required_count("maxCount")?;
        if max_count > MAX_PARTICLES {
            return Err(element.place().limit_error(format!("maxCount is past the limit of {MAX_PARTICLES}")));
        }
        let wind_factor = element.number("windFactor")?;
        if wind_factor.is_some_and(|factor| !(0.0..=1.0).contains(&factor)) {
            return Err(element.error("windFactor must be from 0 to 1"));
        }
        Ok(Self {
            material: element.required_string("material")?,
            effect: element.required_string("particleEffect")?,
            max_count,
            respawn_count: element.required_number("respawnCount")?,
            delay,
            rate,
            spread,
            force: element.numbers(FORCE, [0.0; 3])?,
            wind_factor,
            seed: element.count("seed")?,
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.text("material", &self.material).text("particleEffect", &self.effect).value("maxCount", self.max_count);
        out.value("respawnCount", self.respawn_count).numbers(TIMING, [self.delay, self.rate, self.spread], [0.0; 3]);
        out.numbers(FORCE, self.force, [0.0; 3]).optional("seed", self.seed.map(|it| it.to_string()).as_deref());
        out.optional("windFactor", self.wind_factor.map(|it| it.to_string()).as_deref());
    }
}

/// The attributes of a `<Compute>` node, which draws a compute buffer as vertices.
#[derive(Clone, Debug, PartialEq)]
pub struct Compute {
    /// The `.compute.xml` resource.
    pub buffer: String,
    /// The material's resource name.
    pub material: String,
    /// The primitive topology.
    pub topology: Topology,
    /// How many vertices.
    pub count: u32,
    /// The minimum and then the maximum corner of the vertices' bounding box.
    pub bounds: [f64; 6],
}

const BOUNDS: [&str; 6] = ["aabbMinX", "aabbMinY", "aabbMinZ", "aabbMaxX", "aabbMaxY", "aabbMaxZ"];
const DRAW_TYPES: [(&str, Topology); 3] =
    [("triangles", Topology::TriangleList), ("lines", Topology::LineList), ("points", Topology::PointList)];

impl Compute {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let word = element.required_string("drawType")?;
        let draw_type = DRAW_TYPES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(&word));
        let topology = draw_type.map(|(_, topology)| topology);
        Ok(Self {
            buffer: element.required_string("computeBuffer")?,
            material: element.required_string("material")?,
            topology: topology.ok_or_else(|| element.error("drawType is not triangles, lines or points"))?,
            count: element.required_count("elementsCount")?,
            bounds: element.numbers(BOUNDS, [0.0; 6])?,
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        let word = DRAW_TYPES.into_iter().find(|&(_, topology)| topology == self.topology).map(|(word, _)| word);
        out.text("computeBuffer", &self.buffer).text("material", &self.material).optional("drawType", word);
        out.value("elementsCount", self.count).numbers(BOUNDS, self.bounds, [f64::NAN; 6]);
    }
}

/// Uniform fog over the whole scene. At distance d, the transmittance is exp(-density · (d - start)).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fog {
    /// In linear light.
    pub color: [f64; 3],
    /// The extinction coefficient, per metre.
    pub density: f64,
    /// In metres from the eye.
    pub start: f64,
    /// For linear fog, the distance at which nothing shows. The transmittance is also multiplied by (end - d) / (end -
    /// start).
    pub end: Option<f64>,
}

impl Fog {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let start = element.number("start")?.unwrap_or(0.0);
        let end = element.number("end")?;
        if end.is_some_and(|end| end <= start) {
            return Err(element.error("the fog's end must lie past its start"));
        }
        let density = element.require("density", element.number("density")?.or(end.map(|_| 0.0)))?;
        Ok(Self { color: element.numbers(COLOR, [0.5; 3])?, density: density.max(0.0), start, end })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.numbers(COLOR, self.color, [0.5; 3]).value("density", self.density).numbers(["start"], [self.start], [0.0]);
        out.optional("end", self.end.map(|it| it.to_string()).as_deref());
    }
}

/// An image, a text or a plain plate, drawn over the picture. The node's `rz` turns it about its pivot.
#[derive(Clone, Debug, PartialEq)]
pub struct Overlay {
    /// The pivot's position in the picture, from 0, 0 at the top left to 1, 1.
    pub at: [f64; 2],
    /// The pivot's position within the overlay, from 0, 0 at the top left to 1, 1.
    pub pivot: [f64; 2],
    /// Its height, or that of a line of its text, as a share of the picture's height.
    pub height: f64,
    /// In the same unit: an image's width, or where text wraps. By default it follows from the content.
    pub width: Option<f64>,
    /// The tint: linear light, and opacity.
    pub color: [f64; 4],
    /// The opacity of a black plate behind text.
    pub plate: f64,
    /// The text to show.
    pub text: Option<String>,
    /// The resource name of an image to show.
    pub image: Option<String>,
    /// The resource name of a font for the text.
    pub font: Option<String>,
    /// The resource name of a material that draws it, in place of the built-in one.
    pub material: Option<String>,
}

const LAYOUT: [&str; 6] = ["x", "y", "pivotX", "pivotY", "plate", "col_A"];
const LAYOUT_DEFAULTS: [f64; 6] = [0.0, 0.0, 0.0, 0.0, 0.0, 1.0];

impl Overlay {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let [x, y, pivot_x, pivot_y, plate, alpha] = element.numbers(LAYOUT, LAYOUT_DEFAULTS)?;
        let [red, green, blue] = element.numbers(COLOR, [1.0; 3])?;
        let overlay = Self {
            at: [x, y],
            pivot: [pivot_x, pivot_y],
            height: element.positive("height")?.unwrap_or(0.05),
            width: element.positive("width")?,
            color: [red, green, blue, alpha],
            plate,
            text: element.text("text").map(str::to_owned),
            image: element.string("image"),
            font: element.string("font"),
            material: element.string("material"),
        };
        if [&overlay.text, &overlay.image, &overlay.material].iter().filter(|it| it.is_some()).count() > 1 {
            return Err(element.error("an overlay has only one of text, image and material"));
        }
        Ok(overlay)
    }

    pub(super) fn write(&self, out: &mut Writer) {
        let [x, y] = self.at;
        let [pivot_x, pivot_y] = self.pivot;
        let [red, green, blue, alpha] = self.color;
        out.numbers(LAYOUT, [x, y, pivot_x, pivot_y, self.plate, alpha], LAYOUT_DEFAULTS);
        out.numbers(["height", "width"], [self.height, self.width.unwrap_or(0.0)], [0.0; 2]);
        out.numbers(COLOR, [red, green, blue], [1.0; 3]);
        for (key, value) in
            [("text", &self.text), ("image", &self.image), ("font", &self.font), ("material", &self.material)]
        {
            out.optional(key, value.as_deref());
        }
    }
}
