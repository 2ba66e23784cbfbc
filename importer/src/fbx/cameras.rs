//! Cameras, with their lenses and clip planes.

use super::{
    context::{Context, Exporter},
    properties::{Moment, Properties},
    transforms::Eye,
};
use crate::source::{CameraMotion, Optics, SourceCamera};
use ufbx::{ApertureMode, Camera, GateFit, ProjectionMode};
use vizir_formats::{WarningKind, Warnings, track::Lens};

/// The properties that [`optics`] follows over time.
pub const OPTICS_PROPERTIES: &[&str] = &[
    "FieldOfView",
    "FieldOfViewX",
    "FieldOfViewY",
    "FocalLength",
    "FilmWidth",
    "FilmHeight",
    "OrthoZoom",
    "NearPlane",
    "FarPlane",
];
const MILLIMETRES_PER_INCH: f64 = 25.4;

/// Whether a camera is one of the viewports that old files list beside the artist's cameras.
pub fn is_viewport(node: &ufbx::Node) -> bool {
    let view = node.element.name.strip_prefix("Producer ");
    matches!(view, Some("Perspective" | "Top" | "Bottom" | "Front" | "Back" | "Right" | "Left"))
}

/// `node` holds the camera, and `index` is that node's in the source scene.
pub fn read(
    camera: &Camera,
    node: &ufbx::Node,
    index: usize,
    name: &str,
    context: &Context,
    warnings: &mut Warnings,
) -> SourceCamera {
    let place = context.place("camera", name);
    let properties = Properties::of(&camera.element);
    if ["FilmOffsetX", "FilmOffsetY", "OpticalCenterX", "OpticalCenterY"]
        .into_iter()
        .any(|offset| properties.flag(offset) == Some(true))
    {
        warnings.add(WarningKind::Camera, &place, "the lens's shift is left out");
    }
    SourceCamera {
        place,
        node: index,
        name: name.into(),
        node_from_camera: Eye::CAMERA.node_from_eye(node, context),
        optics: optics(camera, None, context),
        motion: CameraMotion::default(),
    }
}

pub fn optics(camera: &Camera, moment: Option<Moment>, context: &Context) -> Optics {
    let properties = Properties { element: &camera.element, moment };
    let lens = match camera.projection_mode {
        ProjectionMode::Perspective => perspective(camera, properties),
        ProjectionMode::Orthographic => orthographic(camera, properties, context),
    };
    // 3ds Max sets this flag unless the artist clips manually, and the planes are then FBX's defaults.
    let has_planes = properties.flag("AutoComputeClipPanes") != Some(true);
    let plane = |name| properties.number(name).filter(|&distance| has_planes && distance > 0.0);
    let [near, far] = ["NearPlane", "FarPlane"].map(|name| Some(plane(name)? * context.axes.metres_per_unit));
    Optics { lens, near, far }
}

/// Only the extent that the artist set is fixed, so that the other follows the picture's shape.
fn lens(orthographic: bool, is_vertical: bool, extent: f64) -> Lens {
    Lens { orthographic, x: (!is_vertical).then_some(extent), y: is_vertical.then_some(extent) }
}

/// Whether the film's height, and not its width, fills the picture.
fn fits_height(camera: &Camera) -> bool {
    let is_picture_wider = camera.aspect_ratio > camera.film_size_inch.x / camera.film_size_inch.y;
    match camera.gate_fit {
        GateFit::Vertical => true,
        GateFit::Fill => !is_picture_wider,
        GateFit::Overscan => is_picture_wider,
        GateFit::None | GateFit::Horizontal | GateFit::Stretch => false,
    }
}

fn perspective(camera: &Camera, properties: Properties) -> Lens {
    let number = |name| properties.number(name).unwrap_or(0.0);
    let angle = |tangent: f64| 2.0 * tangent.atan().to_degrees();
    // A file states both an angle and a focal length, and may have keys for only the one that its mode does not name.
    let [has_angle_keys, has_focal_keys] = ["FieldOfView", "FocalLength"].map(|name| properties.is_keyed(name));
    match camera.aperture_mode {
        ApertureMode::HorizontalAndVertical => {
            Lens { orthographic: false, x: Some(number("FieldOfViewX")), y: Some(number("FieldOfViewY")) }
        }
        ApertureMode::FocalLength if has_angle_keys && !has_focal_keys => lens(false, false, number("FieldOfView")),
        ApertureMode::FocalLength => {
            let is_vertical = fits_height(camera);
            let film = match is_vertical {
                true => properties.number("FilmHeight").unwrap_or(camera.film_size_inch.y),
                false => properties.number("FilmWidth").unwrap_or(camera.film_size_inch.x),
            };
            lens(false, is_vertical, angle(film * MILLIMETRES_PER_INCH / (2.0 * number("FocalLength"))))
        }
        ApertureMode::Horizontal | ApertureMode::Vertical => {
            let mut extent = number("FieldOfView");
            if has_focal_keys && !has_angle_keys && camera.focal_length_mm > 0.0 {
                extent = angle((extent / 2.0).to_radians().tan() * camera.focal_length_mm / number("FocalLength"));
            }
            lens(false, camera.aperture_mode == ApertureMode::Vertical, extent)
        }
    }
}

fn orthographic(camera: &Camera, properties: Properties, context: &Context) -> Lens {
    let metres = context.axes.metres_per_unit;
    let zoom = properties.number("OrthoZoom").unwrap_or(1.0);
    let target_distance =
        || Some(properties.vector("InterestPosition")?.distance(properties.vector("Position").unwrap_or_default()));
    match context.exporter {
        // 3ds Max's camera shows what its perspective would at the target's distance.
        Exporter::Max if let Some(distance) = target_distance().filter(|&distance| distance > 0.0) => {
            let Lens { x, y, .. } = perspective(camera, properties);
            let [x, y] = [x, y].map(|angle| Some((angle? / 2.0).to_radians().tan() * distance * metres));
            Lens { orthographic: true, x, y }
        }
        // Blender's zoom is the picture's larger side, in its own metres whatever the file's unit.
        Exporter::Blender => lens(true, camera.aspect_ratio < 1.0, zoom / 2.0),
        _ => lens(true, fits_height(camera), zoom * camera.element.scene.metadata.ortho_size_unit * metres / 2.0),
    }
}
