//! One of several screens around the viewer.

use crate::{
    model::warp::Warp,
    scene::{pose::Pose, view::View},
};
use glam::{DAffine3, DMat3, DMat4, DQuat, DVec2, DVec3, DVec4, Vec4Swizzles};
use std::{path::Path, sync::Arc};
use vizir_formats::{
    Result, Warning, Warnings,
    mpcdi::{Frustum, Grid, Window},
    screens::{self, Corners, Surface},
    transform::look_rotation,
};

/// A tracked eye is taken to be at least this many metres in front of a screen.
const MIN_DISTANCE: f64 = 1e-3;
/// How far from its axis the view for a curved screen reaches: the tangent of 80 degrees.
const MAX_SLOPE: f64 = 5.67;

/// A monitor, or a projector with its warp and edge blend. Screens that meet show one picture with no seam.
#[derive(Clone, Debug, PartialEq)]
pub struct Screen {
    desc: screens::Screen,
    /// The mean of its file's eyes, which `eye` moves. Each screen keeps its offset from that, as a stereo pair must.
    head: DVec3,
    /// The points around a curved screen's measured part. Its picture's extremes are among them from any eye.
    outline: Arc<[DVec3]>,
}

impl Screen {
    /// Reads the screens of a `.screens.xml` file, or the projectors of an MPCDI file. There is at least one.
    pub fn read_all(path: impl AsRef<Path>) -> Result<(Vec<Self>, Vec<Warning>)> {
        let mut warnings = Warnings::default();
        let all = screens::read_file(path.as_ref(), &mut warnings)?;
        let eyes = all.iter().filter(|desc| !matches!(desc.surface, Surface::Lamp(_))).map(|desc| desc.eye);
        let head = eyes.clone().sum::<DVec3>() / eyes.count().max(1) as f64;
        let screen = |desc: screens::Screen| {
            let curved = desc.maps.as_ref().filter(|_| desc.surface == Surface::Curved);
            Self { outline: curved.map_or_else(Arc::default, |maps| outline(&maps.points)), desc, head }
        };
        Ok((all.into_iter().map(screen).collect(), warnings.as_slice().into()))
    }

    /// Unique in its file.
    pub fn name(&self) -> &str {
        &self.desc.name
    }

    /// Its width and height in pixels, if the file states them.
    pub fn size(&self) -> Option<[u32; 2]> {
        self.desc.size
    }

    /// Returns where its window's top left corner should lie on the desktop, if the file says.
    pub fn position(&self) -> Option<[i32; 2]> {
        self.desc.position
    }

    /// Returns the monitor that it should fill, counted from 0, if the file names one.
    pub fn monitor(&self) -> Option<usize> {
        self.desc.monitor.map(|index| index as usize)
    }

    /// Returns the off-axis view through the screen, for a camera's view. A projector's pictures of it are warped and
    /// blended.
    pub fn view(&self, camera: &View) -> View {
        let screens::Screen { surface, has_overlays, .. } = self.desc;
        let head = camera.tracked_head.filter(|_| !matches!(surface, Surface::Lamp(_)));
        let eye = head.map_or(self.desc.eye, |head| head + (self.desc.eye - self.head));
        let frustum @ Frustum { rotation, window: Window { min, max } } = match surface {
            Surface::Flat(corners) => through_rectangle(corners, eye),
            Surface::Part { aspect, window } => part_of_picture(camera, aspect, window),
            Surface::Angles(frustum) | Surface::Lamp(frustum) => frustum,
            Surface::Curved => around_points(&self.outline, eye),
        };
        let square_from_point = if surface == Surface::Curved { projection(frustum, eye) } else { DMat4::IDENTITY };
        let from_top = DMat4::from_translation(DVec3::Y) * DMat4::from_scale(DVec3::new(1.0, -1.0, 1.0));
        let mut view = View {
            eye_offset: Pose { position: eye, rotation },
            frustum_extents: Some(((max - min) / 2.0).into()),
            shift: min.midpoint(max).into(),
            has_overlays,
            warp: self.desc.maps.clone().map(|maps| Warp { maps, drawn_from_point: from_top * square_from_point }),
            ..camera.clone()
        };
        view.lens.orthographic &= matches!(surface, Surface::Part { .. });
        view
    }
}

/// Kooima's generalized perspective projection.
fn through_rectangle([origin, right, top]: Corners, eye: DVec3) -> Frustum {
    let across = (right - origin).normalize();
    let back = (right - origin).cross(top - origin).normalize();
    let basis = DMat3::from_cols(across, back.cross(across), back);
    let corner = basis.transpose() * (origin - eye);
    let diagonal = basis.transpose() * (right + top - 2.0 * origin);
    let [min, max] = [corner, corner + diagonal].map(|point| point.truncate() / (-corner.z).max(MIN_DISTANCE));
    Frustum { rotation: DQuat::from_mat3(&basis), window: Window { min, max } }
}

/// `part` is in shares of the camera's picture, as that is shown after any mirroring.
fn part_of_picture(camera: &View, aspect: f64, part: Window) -> Frustum {
    let half = DVec2::from(camera.frustum_extents.unwrap_or_else(|| camera.lens.half_extents(aspect)));
    let signs = DVec2::from(camera.mirror.map(|is_flipped| if is_flipped { -1.0 } else { 1.0 }));
    let [a, b] = [part.min, part.max].map(|share| DVec2::from(camera.shift) + (2.0 * share - 1.0) * signs * half);
    Frustum { rotation: DQuat::IDENTITY, window: Window { min: a.min(b), max: a.max(b) } }
}

/// Returns an upright frustum that looks at the middle of some points, and just holds them.
fn around_points(points: &[DVec3], eye: DVec3) -> Frustum {
    let forward: DVec3 = points.iter().map(|&point| (point - eye).normalize_or_zero()).sum();
    let rotation = look_rotation(&DAffine3::from_cols(DVec3::ZERO, DVec3::Y, -forward, DVec3::ZERO));
    let slopes = points.iter().map(|&point| {
        let seen = rotation.inverse() * (point - eye);
        (seen.truncate() / (-seen.z).max(MIN_DISTANCE)).clamp(DVec2::splat(-MAX_SLOPE), DVec2::splat(MAX_SLOPE))
    });
    let [min, max] = slopes.fold([DVec2::MAX, DVec2::MIN], |[min, max], slope| [min.min(slope), max.max(slope)]);
    Frustum { rotation, window: Window { min, max: max.max(min + MIN_DISTANCE) } }
}

/// Returns the matrix that takes what a frustum holds to the unit square, after the division by W.
fn projection(Frustum { rotation, window: Window { min, max } }: Frustum, eye: DVec3) -> DMat4 {
    let perspective = DMat4::from_cols(DVec4::X, DVec4::Y, DVec4::NEG_W, DVec4::ZERO);
    DMat4::from_scale((max - min).recip().extend(1.0))
        * DMat4::from_translation(-min.extend(0.0))
        * perspective
        * DMat4::from_rotation_translation(rotation, eye).inverse()
}

fn outline(points: &Grid) -> Arc<[DVec3]> {
    let is_measured =
        |place: [u32; 2]| place[0] < points.size[0] && place[1] < points.size[1] && points.at(place).w > 0.0;
    let is_on_outline = |&[column, row]: &[u32; 2]| {
        let around =
            [[column.wrapping_sub(1), row], [column + 1, row], [column, row.wrapping_sub(1)], [column, row + 1]];
        is_measured([column, row]) && !around.into_iter().all(is_measured)
    };
    points.places().filter(is_on_outline).map(|place| points.at(place).xyz().as_dvec3()).collect()
}
