//! `.screens.xml`: where a trainer's screens stand around the eye. See `docs/screens.md`.

use crate::{
    Result, SourceLocation, Warnings, listing,
    mpcdi::{self, Conventions, Frustum, Maps, Region, Source, Window},
    paths,
    xml::{self, Element},
};
use glam::{DVec2, DVec3};
use std::{path::Path, sync::Arc};

/// The most screens of one file.
pub const MAX_SCREENS: usize = 64;

/// The greatest cosine of a corner's angle: about half a degree off square, which allows for measuring by tape.
const MAX_SKEW: f64 = 0.01;

/// A rectangle's lower left, lower right and upper left corner, as the viewer sees them.
pub type Corners = [DVec3; 3];

/// What a screen shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Surface {
    /// What is seen through a rectangle.
    Flat(Corners),
    /// A part of the camera's own picture.
    Part {
        /// The whole picture's width over its height.
        aspect: f64,
        /// In shares of its width and height.
        window: Window,
    },
    /// A view whose angles stay the same wherever the eye is.
    Angles(Frustum),
    /// What is seen through the points of its warp.
    Curved,
    /// The view from a projector, whose place is the screen's eye and follows no head.
    Lamp(Frustum),
}

/// A monitor or a projector. Points are in metres from the camera, which looks along -Z with +Y up.
#[derive(Clone, Debug, PartialEq)]
pub struct Screen {
    /// The screen's name, which is unique in its file.
    pub name: String,
    /// Where the viewer's eye is.
    pub eye: DVec3,
    /// What it shows.
    pub surface: Surface,
    /// A projector's warp and blend.
    pub maps: Option<Arc<Maps>>,
    /// The resolution, if it is stated.
    pub size: Option<[u32; 2]>,
    /// Where its window's top left corner lies on the desktop.
    pub position: Option<[i32; 2]>,
    /// The monitor that it fills, counted from 0.
    pub monitor: Option<u32>,
    /// Whether overlays are drawn on it.
    pub has_overlays: bool,
}

/// Reads a screens file or an MPCDI file, which must have at least one screen.
pub fn read_file(path: &Path, warnings: &mut Warnings) -> Result<Vec<Screen>> {
    let path = &paths::find(path);
    if mpcdi::is_named(path) {
        let regions = mpcdi::read(path, Conventions::default(), warnings)?.into_iter().enumerate();
        return Ok(regions.map(|(index, region)| Room::default().screen(region, index == 0)).collect());
    }
    let place = SourceLocation::path(path);
    let bytes = std::fs::read(path).map_err(|error| place.io_error("read it", &error))?;
    read(&place, &bytes, warnings, path.parent())
}

/// Reads a screens file. MPCDI files are looked for in `folder`, and with none they are refused.
pub fn read(
    file: &SourceLocation,
    bytes: &[u8],
    warnings: &mut Warnings,
    folder: Option<&Path>,
) -> Result<Vec<Screen>> {
    let mut mpcdi_warnings = Warnings::default();
    let screens = xml::read(file, bytes, Some("Screens"), warnings, |root| {
        let eye = root.point("eye")?.unwrap_or_default();
        let mut screens = Vec::<Screen>::new();
        for element in root.children() {
            let is_first = screens.is_empty();
            let added = match (element.name(), folder) {
                ("Screen", _) => vec![read_screen(&element, eye, is_first)?],
                ("Projectors", Some(folder)) => read_projectors(&element, eye, is_first, folder, &mut mpcdi_warnings)?,
                ("Projectors", None) => return Err(element.error("this file has no folder to find MPCDI files in")),
                _ => {
                    element.skip();
                    continue;
                }
            };
            for screen in added {
                if screens.iter().any(|other| other.name == screen.name) {
                    return Err(element.error(format!("two screens are named \"{}\"", screen.name)));
                } else if screens.len() == MAX_SCREENS {
                    let cause = format!("the file is past the limit of {MAX_SCREENS} screens");
                    return Err(element.place().limit_error(cause));
                }
                screens.push(screen);
            }
        }
        if screens.is_empty() { Err(root.error("there is no <Screen>")) } else { Ok(screens) }
    })?;
    warnings.append(mpcdi_warnings);
    Ok(screens)
}

fn read_screen(element: &Element, eye: DVec3, is_first: bool) -> Result<Screen> {
    let eye = element.point("eye")?.unwrap_or(eye);
    let surface = Surface::Flat(read_corners(element, eye)?);
    let name = element.required_string("name")?;
    let mut screen =
        Screen { name, eye, surface, maps: None, size: None, position: None, monitor: None, has_overlays: is_first };
    read_window(element, &mut screen).map(|()| screen)
}

fn read_corners(element: &Element, eye: DVec3) -> Result<Corners> {
    let corner = |key| element.point(key).and_then(|point| element.require(key, point));
    let corners @ [origin, right, top] = [corner("lowerLeft")?, corner("lowerRight")?, corner("upperLeft")?];
    let [across, up] = [right, top].map(|it| (it - origin).try_normalize());
    let Some((across, up)) = across.zip(up).filter(|(across, up)| across.dot(*up).abs() <= MAX_SKEW) else {
        return Err(element.error("the corners do not form a rectangle: the angle at lowerLeft must be a right one"));
    };
    if (eye - origin).dot(across.cross(up)) < 1e-6 {
        return Err(element.error("the eye is not in front of the screen: are left and right swapped?"));
    }
    Ok(corners)
}

/// Reads what an element says of a screen's window.
fn read_window(element: &Element, screen: &mut Screen) -> Result<()> {
    match [element.count("width")?, element.count("height")?] {
        [Some(width @ 1..), Some(height @ 1..)] => screen.size = Some([width, height]),
        [None, None] => {}
        _ => return Err(element.error("give both width and height, in pixels from 1 up, or neither")),
    }
    let [x, y] = [element.number("x")?, element.number("y")?];
    screen.position = x.or(y).map(|_| [x, y].map(|pixels| pixels.unwrap_or(0.0) as i32));
    screen.monitor = element.count("monitor")?;
    screen.has_overlays = element.keyword("overlays")?.unwrap_or(screen.has_overlays);
    Ok(())
}

fn read_projectors(
    element: &Element,
    eye: DVec3,
    is_first: bool,
    folder: &Path,
    warnings: &mut Warnings,
) -> Result<Vec<Screen>> {
    let eye = element.point("eye")?.unwrap_or(eye);
    let has_corners = ["lowerLeft", "lowerRight", "upperLeft"].iter().any(|key| element.text(key).is_some());
    let corners = has_corners.then(|| read_corners(element, eye)).transpose()?;
    let room = Room { eye, corners, distance: element.positive("distance")? };
    let gamma = element.number("gamma")?;
    if let Some(gamma) = gamma.filter(|gamma| !mpcdi::GAMMAS.contains(gamma)) {
        let [least, most] = [mpcdi::GAMMAS.start(), mpcdi::GAMMAS.end()];
        return Err(element.error(format!("gamma is {gamma}, and must be from {least} to {most}")));
    }
    let conventions = Conventions {
        rows: element.keyword("rows")?.unwrap_or_default(),
        axis: element.keyword("yAxis")?.unwrap_or_default(),
        gamma: gamma.map(|gamma| gamma as f32),
    };
    let path = paths::find(&folder.join(element.required_string("mpcdi")?.replace('\\', "/")));
    let regions = mpcdi::read(&path, conventions, warnings)?.into_iter().enumerate();
    let mut screens = Vec::from_iter(regions.map(|(index, region)| room.screen(region, is_first && index == 0)));
    for window in element.only("Region") {
        let id = window.required_string("id")?;
        let Some(index) = screens.iter().position(|screen| screen.name == id) else {
            let ids = listing(screens.iter().map(|screen| &screen.name));
            return Err(window.error(format!("{} has no region \"{id}\"; there are: {ids}", path.display())));
        };
        read_window(&window, &mut screens[index])?;
    }
    Ok(screens)
}

/// What an MPCDI file does not say of where its pictures fall.
#[derive(Default)]
struct Room {
    eye: DVec3,
    /// Those of the 2D profile's buffer.
    corners: Option<Corners>,
    /// From the eye to the screen, along each frustum of the 3D profile.
    distance: Option<f64>,
}

impl Room {
    fn screen(&self, Region { id, size, source, maps }: Region, has_overlays: bool) -> Screen {
        let flat = |Window { min, max }: Window, place: &dyn Fn(DVec2) -> DVec3| {
            Surface::Flat([min, DVec2::new(max.x, min.y), DVec2::new(min.x, max.y)].map(place))
        };
        let mut eye = self.eye;
        let surface = match (source, self.corners, self.distance) {
            (Source::Buffer { window, .. }, Some([origin, right, top]), _) => {
                flat(window, &|share| origin + (right - origin) * share.x + (top - origin) * share.y)
            }
            (Source::Buffer { aspect, window }, None, _) => Surface::Part { aspect, window },
            (Source::View(Frustum { rotation, window }), _, Some(distance)) => {
                flat(window, &|slopes| self.eye + rotation * slopes.extend(-1.0) * distance)
            }
            (Source::View(frustum), _, None) => Surface::Angles(frustum),
            (Source::Surface, ..) => Surface::Curved,
            (Source::Lamp { position, frustum }, ..) => {
                eye = position;
                Surface::Lamp(frustum)
            }
        };
        Screen { name: id, eye, surface, maps: maps.map(Arc::new), size, position: None, monitor: None, has_overlays }
    }
}
