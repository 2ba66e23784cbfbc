//! The `<Shape>` node, for zones and guides.

use super::COLOR;
use crate::{
    Error, ErrorKind, Result,
    keyword::{Keyword, keywords},
    within,
    xml::{Element, Writer},
};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The material of every shape.
pub const MATERIAL: &str = "builtin:materials/shape.material.xml";

/// The most points of a line or an arrow.
pub const MAX_POINTS: usize = 4096;

const SIZES: RangeInclusive<f64> = 1e-4..=1e6;
const COORDINATES: RangeInclusive<f64> = -1e8..=1e8;
const SIZE: [&str; 3] = ["width", "height", "depth"];
const AMBER: [f64; 3] = [1.0, 0.55, 0.0];

keywords! {
    /// The forms of a shape.
    #[derive(Serialize, Deserialize, schemars::JsonSchema)]
    #[serde(rename_all = "lowercase")]
    #[non_exhaustive]
    ShapeType {
        /// A box around the node's origin.
        Box,
        /// A cylinder around the node's origin, along its Y axis.
        Cylinder,
        /// A sphere around the node's origin.
        Sphere,
        /// A line through points.
        Line,
        /// A line with a head at its last point.
        Arrow,
    }
}

/// A shape's form with its measures, in metres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "they are those of `ShapeType` and `ShapeFields`")]
pub enum Form {
    Box { size: [f64; 3] },
    Cylinder { radius: f64, height: f64 },
    Sphere { radius: f64 },
    Line { points: Vec<[f64; 3]>, thickness: f64, has_head: bool },
}

/// A plain solid or line in one colour.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// Its form.
    pub form: Form,
    /// In linear light.
    pub color: [f64; 3],
    /// From 0 to 1. Unlike its node's opacity, it does not act on the nodes below.
    pub opacity: f64,
    /// Whether it blocks the light of lights that have shadows.
    pub casts_shadows: bool,
}

/// What an element or a command states of a shape.
#[derive(Default)]
pub struct ShapeFields {
    /// A box by default.
    pub shape_type: ShapeType,
    /// A box's size along x, y and z.
    pub size: Option<[f64; 3]>,
    /// Of a cylinder or a sphere.
    pub radius: Option<f64>,
    /// Of a cylinder.
    pub height: Option<f64>,
    /// Of a line or an arrow.
    pub points: Option<Vec<[f64; 3]>>,
    /// The diameter of a line, or of an arrow's shaft.
    pub thickness: Option<f64>,
    /// See [`Shape::color`].
    pub color: Option<[f64; 3]>,
    /// See [`Shape::opacity`].
    pub opacity: Option<f64>,
    /// See [`Shape::casts_shadows`].
    pub casts_shadows: Option<bool>,
}

impl ShapeFields {
    /// Takes out the measures of its type.
    fn take_form(&mut self) -> Result<Form> {
        let measure = |name, value: &mut Option<f64>, default| within(name, value.take().unwrap_or(default), SIZES);
        Ok(match self.shape_type {
            ShapeType::Box => {
                let size = self.size.take().unwrap_or([1.0; 3]);
                for (name, side) in SIZE.into_iter().zip(size) {
                    within(name, side, SIZES)?;
                }
                Form::Box { size }
            }
            ShapeType::Cylinder => Form::Cylinder {
                radius: measure("radius", &mut self.radius, 0.5)?,
                height: measure("height", &mut self.height, 1.0)?,
            },
            ShapeType::Sphere => Form::Sphere { radius: measure("radius", &mut self.radius, 0.5)? },
            ShapeType::Line | ShapeType::Arrow => {
                let points = self.points.take().unwrap_or_default();
                if !(2..=MAX_POINTS).contains(&points.len()) {
                    let kind = if points.len() < 2 { ErrorKind::InvalidInput } else { ErrorKind::LimitExceeded };
                    let cause = format!("points has {} points, and must have 2 to {MAX_POINTS}", points.len());
                    return Err(Error::new(cause).with_kind(kind));
                }
                for &coordinate in points.as_flattened() {
                    within("a point's coordinate", coordinate, COORDINATES)?;
                }
                let thickness = measure("thickness", &mut self.thickness, 0.05)?;
                Form::Line { points, thickness, has_head: self.shape_type == ShapeType::Arrow }
            }
        })
    }
}

impl TryFrom<ShapeFields> for Shape {
    type Error = Error;

    fn try_from(mut fields: ShapeFields) -> Result<Self> {
        let form = fields.take_form()?;
        let left = [
            ("size", fields.size.is_some()),
            ("radius", fields.radius.is_some()),
            ("height", fields.height.is_some()),
            ("points", fields.points.is_some()),
            ("thickness", fields.thickness.is_some()),
        ];
        if let Some((name, _)) = left.into_iter().find(|&(_, is_stated)| is_stated) {
            return Err(Error::new(format!(
                "a shape of type {} has no {name}",
                fields.shape_type.word().to_lowercase()
            )));
        }
        let color = fields.color.unwrap_or(AMBER);
        for channel in color {
            within("a part of the colour", channel, 0.0..=1.0)?;
        }
        let opacity = within("opacity", fields.opacity.unwrap_or(1.0), 0.0..=1.0)?;
        Ok(Self { form, color, opacity, casts_shadows: fields.casts_shadows.unwrap_or(false) })
    }
}

impl Shape {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let shape_type = element.keyword("type")?.unwrap_or_default();
        let is_box = shape_type == ShapeType::Box;
        let fields = ShapeFields {
            shape_type,
            size: is_box.then(|| element.numbers(SIZE, [1.0; 3])).transpose()?,
            radius: element.number("radius")?,
            height: element.number("height")?.filter(|_| !is_box),
            points: element.points("points")?,
            thickness: element.number("thickness")?,
            color: element.color()?,
            opacity: element.number("opacity")?,
            casts_shadows: element.keyword("castsShadows")?,
        };
        Self::try_from(fields).map_err(|error| element.error(&error).with_kind(error.kind()))
    }

    pub(super) fn write(&self, out: &mut Writer) {
        match &self.form {
            Form::Box { size } => out.numbers(SIZE, *size, [1.0; 3]),
            Form::Cylinder { radius, height } => {
                out.value("type", ShapeType::Cylinder.word()).value("radius", radius).value("height", height)
            }
            Form::Sphere { radius } => out.value("type", ShapeType::Sphere.word()).value("radius", radius),
            Form::Line { points, thickness, has_head } => {
                let shape_type = if *has_head { ShapeType::Arrow } else { ShapeType::Line };
                let points = Vec::from_iter(points.iter().map(|[x, y, z]| format!("{x} {y} {z}"))).join("; ");
                out.value("type", shape_type.word()).value("points", points).value("thickness", thickness)
            }
        };
        out.numbers(COLOR, self.color, [f64::NAN; 3]).numbers(["opacity"], [self.opacity], [1.0]);
        out.keyword("castsShadows", self.casts_shadows, false);
    }
}
