//! One of several screens around the viewer.

use crate::scene::{pose::Pose, view::View};
use glam::{DMat3, DQuat, DVec2};
use std::path::Path;
use vizir_formats::{Result, SourceLocation, Warning, Warnings, screens};

/// A flat screen that stands somewhere around the viewer's eye. Screens that meet show one picture with no seam.
#[derive(Clone, Debug, PartialEq)]
pub struct Screen(screens::Screen);

impl Screen {
    /// Reads the screens of a `.screens.xml` file, which has at least one.
    pub fn read_all(path: impl AsRef<Path>) -> Result<(Vec<Self>, Vec<Warning>)> {
        let place = SourceLocation::path(path.as_ref());
        let mut warnings = Warnings::default();
        let bytes = std::fs::read(path).map_err(|error| place.io_error("read it", &error))?;
        Ok((screens::read(&place, &bytes, &mut warnings)?.into_iter().map(Self).collect(), warnings.as_slice().into()))
    }

    /// Unique in its file.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its width and height in pixels, if the file states them.
    pub fn size(&self) -> Option<[u32; 2]> {
        self.0.size
    }

    /// Returns where its window's top left corner should lie on the desktop, if the file says.
    pub fn position(&self) -> Option<[i32; 2]> {
        self.0.position
    }

    /// Returns the monitor that it should fill, counted from 0, if the file names one.
    pub fn monitor(&self) -> Option<usize> {
        self.0.monitor.map(|index| index as usize)
    }

    /// Returns the off-axis view through the screen, for a camera's view.
    pub fn view(&self, camera: &View) -> View {
        let screens::Screen { eye, corners: [origin, right, top], has_overlays, .. } = self.0;
        let across = (right - origin).normalize();
        let back = (right - origin).cross(top - origin).normalize();
        let basis = DMat3::from_cols(across, back.cross(across), back);
        let corner = basis.transpose() * (origin - eye);
        let diagonal = basis.transpose() * (right + top - 2.0 * origin);
        let half: DVec2 = diagonal.truncate() / (2.0 * -corner.z);
        let mut view = View {
            eye_offset: Pose { position: eye, rotation: DQuat::from_mat3(&basis) },
            frustum_extents: Some(half.into()),
            shift: (corner.truncate() / -corner.z + half).into(),
            has_overlays,
            ..*camera
        };
        view.lens.orthographic = false;
        view
    }
}
