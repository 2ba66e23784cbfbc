//! `.screens.xml`: where a trainer's screens stand around the eye. See `docs/screens.md`.

use crate::{
    Result, SourceLocation, Warnings,
    xml::{self, Element},
};
use glam::DVec3;

/// The most screens of one file.
pub const MAX_SCREENS: usize = 64;

/// The greatest cosine of a corner's angle: about half a degree off square, which allows for measuring by tape.
const MAX_SKEW: f64 = 0.01;

/// A flat rectangle. Points are in metres from the camera, which looks along -Z with +Y up.
#[derive(Clone, Debug, PartialEq)]
pub struct Screen {
    /// The screen's name, which is unique in its file.
    pub name: String,
    /// Where the viewer's eye is.
    pub eye: DVec3,
    /// The lower left, lower right and upper left corner, as the viewer sees them.
    pub corners: [DVec3; 3],
    /// The resolution, if it is stated.
    pub size: Option<[u32; 2]>,
    /// Where its window's top left corner lies on the desktop.
    pub position: Option<[i32; 2]>,
    /// The monitor that it fills, counted from 0.
    pub monitor: Option<u32>,
    /// Whether overlays are drawn on it.
    pub has_overlays: bool,
}

/// Reads a file, which must have at least one screen.
pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Vec<Screen>> {
    xml::read(file, bytes, Some("Screens"), warnings, |root| {
        let eye = root.point("eye")?.unwrap_or_default();
        let mut screens = Vec::<Screen>::new();
        for element in root.only("Screen") {
            let screen = read_screen(&element, eye, screens.is_empty())?;
            if screens.iter().any(|other| other.name == screen.name) {
                return Err(element.error(format!("two screens are named \"{}\"", screen.name)));
            } else if screens.len() == MAX_SCREENS {
                return Err(element
                    .place()
                    .limit_error(format!("the file is past the limit of {MAX_SCREENS} screens")));
            }
            screens.push(screen);
        }
        if screens.is_empty() { Err(root.error("there is no <Screen>")) } else { Ok(screens) }
    })
}

fn read_screen(element: &Element, eye: DVec3, is_first: bool) -> Result<Screen> {
    let corner = |key| element.point(key).and_then(|point| element.require(key, point));
    let corners @ [origin, right, top] = [corner("lowerLeft")?, corner("lowerRight")?, corner("upperLeft")?];
    let eye = element.point("eye")?.unwrap_or(eye);
    let [across, up] = [right, top].map(|it| (it - origin).try_normalize());
    let Some((across, up)) = across.zip(up).filter(|(across, up)| across.dot(*up).abs() <= MAX_SKEW) else {
        return Err(element.error("the corners do not form a rectangle: the angle at lowerLeft must be a right one"));
    };
    if (eye - origin).dot(across.cross(up)) < 1e-6 {
        return Err(element.error("the eye is not in front of the screen: are left and right swapped?"));
    }
    let size = match [element.count("width")?, element.count("height")?] {
        [Some(width @ 1..), Some(height @ 1..)] => Some([width, height]),
        [None, None] => None,
        _ => return Err(element.error("give both width and height, in pixels from 1 up, or neither")),
    };
    let [x, y] = [element.number("x")?, element.number("y")?];
    Ok(Screen {
        name: element.required_string("name")?,
        eye,
        corners,
        size,
        position: x.or(y).map(|_| [x, y].map(|pixels| pixels.unwrap_or(0.0) as i32)),
        monitor: element.count("monitor")?,
        has_overlays: element.keyword("overlays")?.unwrap_or(is_first),
    })
}
