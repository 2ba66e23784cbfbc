//! The stamps of each type of widget.

use super::stamp::{Pen, Stamp};
use crate::model::{
    text::{TextRasterizer, TextStyle},
    texture::Texture,
};
use glam::{DVec2, UVec2, Vec2};
use std::{f32::consts::TAU, sync::Arc};
use vizir_formats::{
    scene::panel::{Align, Direction, Scale, Sweep, Values, Widget, WidgetKind, format_number},
    texture::RgbaImage,
};

/// The length of a dial's numbered ticks and of those halfway between, and a needle's tail, as shares of the radius.
const TICK_LENGTHS: [f32; 2] = [0.12, 0.06];
const NEEDLE_TAIL: f32 = 0.15;

/// The built-in font is a light one, too faint for a display. Its strokes are widened by this share of a line on each side.
const EMBOLDENING: f32 = 1.0 / 80.0;

/// All that a widget's look follows from, besides its file.
#[derive(PartialEq)]
pub enum Reading {
    Hidden,
    Text(String),
    /// How far along its scale it is. It is 1 for a widget that has none.
    Share(f64),
}

impl Reading {
    pub fn of(widget: &Widget, values: &Values) -> Self {
        match &widget.kind {
            _ if widget.condition.as_ref().is_some_and(|condition| !condition.holds(values)) => Self::Hidden,
            WidgetKind::Text { text, .. } => Self::Text(text.fill(values)),
            kind => Self::Share(kind.gauge().map_or(1.0, |gauge| gauge.share(values))),
        }
    }
}

/// Returns letters whose strokes have grown by up to a pixel on each side.
fn emboldened(letters: &RgbaImage, pixels: f32) -> RgbaImage {
    let alpha = |x: u32, y: u32| f32::from(letters.get_pixel_checked(x, y).map_or(0, |texel| texel[3]));
    RgbaImage::from_fn(letters.width(), letters.height(), |x, y| {
        let beside = alpha(x.wrapping_sub(1), y).max(alpha(x + 1, y));
        let above_or_below = alpha(x, y.wrapping_sub(1)).max(alpha(x, y + 1));
        [(alpha(x, y) + pixels.min(1.0) * beside.max(above_or_below)) as u8; 4].into()
    })
}

/// Sets texts in one font.
pub struct Typesetter<'a> {
    pub rasterizer: &'a mut TextRasterizer,
    /// `None` for the built-in font.
    pub family: &'a Option<String>,
    /// Whether it has met a letter that no font has.
    pub has_missing_glyphs: bool,
}

impl Typesetter<'_> {
    /// Returns a text's lines as images, which have a margin on either side. Each is rasterised only when it is taken.
    pub fn lines(&mut self, text: &str, line_height: f32) -> impl Iterator<Item = RgbaImage> {
        let style = TextStyle { family: self.family.clone(), line_height, wrap_width: None, background_opacity: 0.0 };
        let rasterize = move |line| {
            let rasterized = self.rasterizer.rasterize(line, &style);
            self.has_missing_glyphs |= rasterized.has_missing_glyphs;
            if self.family.is_some() {
                rasterized.image
            } else {
                emboldened(&rasterized.image, line_height * EMBOLDENING)
            }
        };
        text.lines().map(rasterize)
    }

    /// `top` is the top of the first line.
    fn stamps(&mut self, pen: Pen, text: &str, top: Vec2, line_height: f32, align: Align) -> Vec<Stamp> {
        let margin = TextStyle::margin(line_height);
        let mut corner = top;
        let mut stamps = Vec::new();
        let mut lines = self.lines(text, line_height);
        while !pen.is_past_bottom(corner.y)
            && let Some(image) = lines.next()
        {
            let width = image.width() as f32;
            corner.x = match align {
                Align::Left => top.x - margin,
                Align::Center => top.x - width / 2.0,
                Align::Right => top.x - width + margin,
            };
            stamps.push(pen.letters(&image, corner.round().as_ivec2()));
            corner.y += image.height() as f32;
        }
        stamps
    }
}

fn vector(parts: [f64; 2]) -> Vec2 {
    DVec2::from(parts).as_vec2()
}

/// Returns the unit vector to a share of a sweep. The picture's y runs down.
fn heading(sweep: &Sweep, share: f64) -> Vec2 {
    let (sine, cosine) = (sweep.from + share * (sweep.to - sweep.from)).to_radians().sin_cos();
    vector([sine, -cosine])
}

/// Returns a line with round ends, whose width runs evenly from one to the other.
fn line(pen: Pen, ends: [Vec2; 2], widths: [f32; 2]) -> Stamp {
    let [start, end] = ends;
    pen.shape(ends, widths[0].max(widths[1]) / 2.0, |point| {
        let along = ((point - start).dot(end - start) / start.distance_squared(end).max(1e-6)).clamp(0.0, 1.0);
        point.distance(start.lerp(end, along)) - (widths[0] + along * (widths[1] - widths[0])) / 2.0
    })
}

fn arc(pen: Pen, centre: Vec2, sweep: &Sweep, share: f64) -> Stamp {
    let middle = heading(sweep, share / 2.0);
    let half_angle = (share * (sweep.to - sweep.from).abs() / 2.0).to_radians() as f32;
    let [radius, half_width] = [sweep.radius, sweep.thickness / 2.0].map(|measure| measure as f32);
    pen.shape([centre; 2], radius, |point| {
        let distance = point.distance(centre);
        let across = (distance - radius + half_width).abs() - half_width;
        if across > 0.5 || half_angle >= TAU / 2.0 {
            return across;
        }
        across.max((middle.angle_to(point - centre).abs() - half_angle) * distance)
    })
}

fn bar(pen: Pen, corner: Vec2, size: Vec2, direction: Direction, share: f32) -> Stamp {
    let is_level = matches!(direction, Direction::Right | Direction::Left);
    let filled = size * if is_level { Vec2::new(share, 1.0) } else { Vec2::new(1.0, share) };
    let offset = if matches!(direction, Direction::Right | Direction::Down) { Vec2::ZERO } else { size - filled };
    pen.plate(corner + offset, filled, 0.0)
}

/// The scale of a dial.
struct Dial<'a> {
    sweep: &'a Sweep,
    scale: Scale,
    step: f64,
    text_height: f32,
}

fn dial(
    pen: Pen,
    centre: Vec2,
    Dial { sweep, scale, step, text_height }: Dial,
    typesetter: &mut Typesetter,
) -> Vec<Stamp> {
    let radius = sweep.radius as f32;
    let width = sweep.thickness as f32;
    let halves = 2.0 * (scale.max - scale.min).abs() / step;
    // On a whole circle, the last tick is the first.
    let last = if (sweep.to - sweep.from).abs() >= 360.0 { halves - 1e-6 } else { halves + 1e-6 };
    let mut stamps = Vec::new();
    for index in 0..=last as usize {
        let share = index as f64 / halves;
        let outwards = heading(sweep, share);
        let inner = radius * (1.0 - TICK_LENGTHS[index % 2]);
        stamps.push(line(pen, [inner, radius - width / 2.0].map(|distance| centre + distance * outwards), [width; 2]));
        if index % 2 == 0 && text_height > 0.0 {
            let number = format_number(scale.min + share * (scale.max - scale.min), None);
            // A digit is about 0.45 of a line wide.
            let half_size = Vec2::new(0.225 * number.len() as f32 + 0.2, 0.5) * text_height;
            let middle = centre + outwards * (inner - half_size);
            stamps.extend(typesetter.stamps(
                pen,
                &number,
                middle - Vec2::Y * text_height / 2.0,
                text_height,
                Align::Center,
            ));
        }
    }
    stamps
}

/// `image` is that of an `<Image>`.
pub fn stamps(
    widget: &Widget,
    reading: &Reading,
    image: Option<&Arc<Texture>>,
    picture_size: UVec2,
    typesetter: &mut Typesetter,
) -> Vec<Stamp> {
    let pen = Pen::new(picture_size, widget.color);
    let at = vector(widget.at);
    match (&widget.kind, reading) {
        (WidgetKind::Text { height, align, .. }, Reading::Text(text)) => {
            typesetter.stamps(pen, text, at, *height as f32, *align)
        }
        (WidgetKind::Text { .. }, _) | (_, Reading::Hidden | Reading::Text(_)) => Vec::new(),
        (WidgetKind::Rectangle { size, corner_radius }, _) => vec![pen.plate(at, vector(*size), *corner_radius as f32)],
        (&WidgetKind::Image { width, height, .. }, _) => Vec::from_iter(image.map(|texture| {
            let own = texture.size().as_dvec2();
            let width = width.or(height.map(|height| height * own.x / own.y)).unwrap_or(own.x);
            pen.image(
                texture.clone(),
                at,
                vector([width, height.unwrap_or(width * own.y / own.x)]).max(Vec2::splat(1e-3)),
            )
        })),
        (WidgetKind::Bar { size, direction, .. }, &Reading::Share(share)) => {
            vec![bar(pen, at, vector(*size), *direction, share as f32)]
        }
        (WidgetKind::Arc { sweep, .. }, &Reading::Share(share)) => {
            Vec::from_iter((share > 0.0).then(|| arc(pen, at, sweep, share)))
        }
        (&WidgetKind::Dial { ref sweep, scale, step, height }, _) => {
            dial(pen, at, Dial { sweep, scale, step, text_height: height as f32 }, typesetter)
        }
        (WidgetKind::Needle { sweep, .. }, &Reading::Share(share)) => {
            let reach = sweep.radius as f32 * heading(sweep, share);
            let width = sweep.thickness as f32;
            vec![
                line(pen, [at - NEEDLE_TAIL * reach, at + reach], [width, width / 3.0]),
                line(pen, [at; 2], [2.5 * width; 2]),
            ]
        }
    }
}
