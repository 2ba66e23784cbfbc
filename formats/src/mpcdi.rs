//! VESA's Multiple Projector Common Data Interchange: the calibration of projectors. See `docs/screens.md`.
//!
//! Writers differ in the letter case of names (`Xresolution`, `xResolution`), so it is ignored. So are the names that
//! Vizir has no use for, unless leaving them out changes the picture.

mod grid;
mod package;
mod warp_grid;

pub use grid::Grid;
pub(crate) use warp_grid::Conventions;

use crate::{
    Result, SourceLocation, WarningKind, Warnings,
    keyword::Keyword,
    text,
    xml::{self, Element},
};
use glam::{DQuat, DVec2, DVec3, EulerRot, Vec4};
use package::Package;
use std::{ops::RangeInclusive, path::Path};
use warp_grid::VerticalAxis;

/// The most regions of one file.
const MAX_REGIONS: usize = 64;
/// The most pixels along a side of a region, or of its buffer.
const MAX_RESOLUTION: u32 = 1 << 20;
/// Up to this many points along a side, the kind of interpolation between them shows.
const COARSE_GRID: u32 = 32;

/// The range of a gamma.
pub(crate) const GAMMAS: RangeInclusive<f64> = 0.1..=10.0;

const METRES_PER_UNIT: [(&str, f64); 7] =
    [("mm", 0.001), ("cm", 0.01), ("dm", 0.1), ("m", 1.0), ("in", 0.0254), ("ft", 0.3048), ("yd", 0.9144)];

#[derive(Clone, Copy, PartialEq)]
enum Profile {
    Media,
    Simulation,
    Advanced,
    ShaderLamp,
}

impl Keyword for Profile {
    const WORDS: &'static [(&'static str, Self)] =
        &[("2d", Self::Media), ("3d", Self::Simulation), ("a3", Self::Advanced), ("sl", Self::ShaderLamp)];
}

/// A rectangle of a picture, with Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// Its lower left corner.
    pub min: DVec2,
    /// Its upper right corner.
    pub max: DVec2,
}

/// A pyramid of view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frustum {
    /// Turns -Z into its axis, and +Y into its up.
    pub rotation: DQuat,
    /// Its section one metre along the axis.
    pub window: Window,
}

/// What is drawn for a projector, before its warp.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    /// The 2D profile: a part of a flat picture, in shares of that picture's width and height.
    Buffer { aspect: f64, window: Window },
    /// The 3D profile: a view from the eye.
    View(Frustum),
    /// The advanced 3D profile: whatever view from the eye holds the warp's points.
    Surface,
    /// The shader lamp profile: the view from the projector.
    Lamp { position: DVec3, frustum: Frustum },
}

/// What turns a drawn picture into a projector's.
#[derive(Debug, PartialEq)]
pub struct Maps {
    /// What each place of the projector's picture shows: a point of the drawn picture, from 0, 0 at its lower left to
    /// 1, 1, or in the advanced 3D profile a point in metres. W is 1, and all is 0 where there is nothing to show.
    pub points: Grid,
    /// The share of its linear light that the projector gives.
    pub alpha: Grid,
    /// The linear light to which black is raised.
    pub beta: Grid,
    /// The exponent of the projector's response. With none, it follows the sRGB curve.
    pub gamma: Option<f32>,
}

/// One projector.
pub(crate) struct Region {
    pub id: String,
    pub size: Option<[u32; 2]>,
    pub source: Source,
    /// `None` if the file has no map for it.
    pub maps: Option<Maps>,
}

/// Returns whether a path is named as an archive, an unpacked one or its XML file alone is.
pub(crate) fn is_named(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    path.is_dir() || [".mpcdi", ".zip", "mpcdi.xml"].iter().any(|ending| name.ends_with(ending))
}

/// Reads a file's regions, of which it has at least one.
pub(crate) fn read(path: &Path, conventions: Conventions, warnings: &mut Warnings) -> Result<Vec<Region>> {
    let mut package = Package::open(path)?;
    let description = package.description()?;
    xml::parse(&description.place, &description.bytes, Some("MPCDI"), &mut Warnings::default(), |root| {
        let profile = root.require("profile", root.keyword(root.spelling("profile"))?)?;
        let display = required_child(root, "display")?;
        // Christie's Mystique writes its file sets after an empty <files>.
        let in_files = children(root, "files").flat_map(|files| children(&files, "fileset"));
        let file_sets = Vec::from_iter(in_files.chain(children(root, "fileset")));
        let mut reader = Reader { package, profile, conventions, warnings };
        let mut regions = Vec::<Region>::new();
        for buffer in children(&display, "buffer") {
            for element in children(&buffer, "region") {
                let id = element.required_string(element.spelling("id"))?;
                if regions.iter().any(|other| other.id == id) {
                    return Err(element.error(format!("two regions have the id \"{id}\"")));
                } else if regions.len() == MAX_REGIONS {
                    let cause = format!("the file is past the limit of {MAX_REGIONS} regions");
                    return Err(element.place().limit_error(cause));
                }
                let files = file_sets.iter().find(|files| files.text(files.spelling("region")) == Some(&id));
                regions.push(reader.region(id, &buffer, &element, files)?);
            }
        }
        let extensions = children(root, "extensionSet").flat_map(|set| children(&set, "extension"));
        for lenses in extensions.filter(|extension| child(extension, "buffer").is_some()) {
            reader.leave_out(&lenses, "the extension's fisheye and anamorphic lenses");
        }
        if regions.is_empty() { Err(display.error("there is no <region> in a <buffer>")) } else { Ok(regions) }
    })
}

fn children<'a, 'w>(
    parent: &Element<'a, 'w>,
    name: &'static str,
) -> impl Iterator<Item = Element<'a, 'w>> + use<'a, 'w> {
    parent.children().filter(move |child| child.name().eq_ignore_ascii_case(name))
}

fn child<'a, 'w>(parent: &Element<'a, 'w>, name: &'static str) -> Option<Element<'a, 'w>> {
    children(parent, name).next()
}

fn required_child<'a, 'w>(parent: &Element<'a, 'w>, name: &'static str) -> Result<Element<'a, 'w>> {
    child(parent, name).ok_or_else(|| parent.error(format!("<{}> needs a <{name}>", parent.name())))
}

/// Returns a child's text, unless there is no such child or it is empty.
fn child_text(parent: &Element, name: &'static str) -> Option<String> {
    child(parent, name).map(|child| child.content().trim().to_owned()).filter(|text| !text.is_empty())
}

fn child_number(parent: &Element, name: &'static str, range: RangeInclusive<f64>) -> Result<f64> {
    let element = required_child(parent, name)?;
    let content = element.content();
    let [word, least, most] = [content.trim().into(), range.start().to_string(), range.end().to_string()];
    let number = text::number(&word).filter(|number| range.contains(number));
    number.ok_or_else(|| element.error(format!("<{name}> is \"{word}\", and must be a number from {least} to {most}")))
}

fn resolution(element: &Element) -> Result<Option<[u32; 2]>> {
    let [width, height] = ["xResolution", "yResolution"].map(|key| element.count(element.spelling(key)));
    match [width?, height?] {
        [Some(width @ 1..=MAX_RESOLUTION), Some(height @ 1..=MAX_RESOLUTION)] => Ok(Some([width, height])),
        [None | Some(0), None | Some(0)] => Ok(None),
        _ => Err(element.error(format!("xResolution and yResolution must both be from 1 to {MAX_RESOLUTION}"))),
    }
}

/// Reads the part of its buffer that a region takes.
fn window(region: &Element, axis: VerticalAxis) -> Result<Window> {
    let keys = ["x", "y", "xSize", "ySize"].map(|key| region.spelling(key));
    let [x, y, width, height] = region.numbers(keys, [0.0, 0.0, 1.0, 1.0])?;
    if [x, y].iter().any(|at| at.abs() > 2.0) || [width, height].iter().any(|side| !(1e-6..=4.0).contains(side)) {
        let ranges = "x and y from -2 to 2, and xSize and ySize above 0 and up to 4";
        return Err(region.error(format!("a region is given in shares of its buffer: {ranges}")));
    }
    let min = DVec2::new(x, if axis == VerticalAxis::Up { y } else { 1.0 - y - height });
    Ok(Window { min, max: min + DVec2::new(width, height) })
}

/// Yaw turns to the right, then pitch up, and then roll lowers the right side.
fn frustum(region: &Element) -> Result<Frustum> {
    let element = required_child(region, "frustum")?;
    let turn = |name| child_number(&element, name, -720.0..=720.0).map(f64::to_radians);
    let slope = |name| child_number(&element, name, -89.9..=89.9).map(|degrees| degrees.to_radians().tan());
    let min = DVec2::new(slope("leftAngle")?, slope("downAngle")?);
    let max = DVec2::new(slope("rightAngle")?, slope("upAngle")?);
    if (max - min).min_element() < 1e-6 {
        return Err(element.error("leftAngle must be less than rightAngle, and downAngle less than upAngle"));
    }
    let rotation = DQuat::from_euler(EulerRot::YXZ, -turn("yaw")?, turn("pitch")?, -turn("roll")?);
    Ok(Frustum { rotation, window: Window { min, max } })
}

/// Reads a projector's position. The axis of pitch points to the right, that of yaw down, and that of roll ahead.
fn position(region: &Element) -> Result<DVec3> {
    let frame = required_child(region, "coordinateFrame")?;
    let vector = |names: [&'static str; 3]| -> Result<DVec3> {
        let [x, y, z] = names.map(|name| child_number(&frame, name, -1e9..=1e9));
        Ok(DVec3::new(x?, y?, z?))
    };
    let position = vector(["posx", "posy", "posz"])?;
    let along = |axis| vector(axis).map(|axis| position.dot(axis.normalize_or_zero()));
    let right = along(["pitchx", "pitchy", "pitchz"])?;
    Ok(DVec3::new(right, -along(["yawx", "yawy", "yawz"])?, -along(["rollx", "rolly", "rollz"])?))
}

struct Reader<'a> {
    package: Package,
    profile: Profile,
    conventions: Conventions,
    warnings: &'a mut Warnings,
}

/// An alpha or a beta map, in linear light.
struct BlendMap {
    light: Grid,
    /// The exponent by which it was stored.
    gamma: f32,
}

impl Reader<'_> {
    fn leave_out(&mut self, element: &Element, what: &str) {
        self.warnings.add(WarningKind::Unsupported, &element.place(), format!("Vizir leaves out {what}"));
    }

    fn region(&mut self, id: String, buffer: &Element, region: &Element, files: Option<&Element>) -> Result<Region> {
        let size = resolution(region)?;
        let named = |name| files.and_then(|files| child(files, name)).filter(|it| child_text(it, "path").is_some());
        let warp = named("geometryWarpFile").filter(|_| self.profile != Profile::ShaderLamp);
        let mut points = warp.map(|warp| self.points(&warp, size)).transpose()?;
        let source = match self.profile {
            Profile::Media => self.part_of_buffer(buffer, region, points.as_mut())?,
            Profile::Simulation => Source::View(frustum(region)?),
            Profile::Advanced if points.is_some() => Source::Surface,
            Profile::Advanced => return Err(region.error(format!("the region \"{id}\" needs a <geometryWarpFile>"))),
            Profile::ShaderLamp => {
                let warp = files.and_then(|files| child(files, "geometryWarpFile"));
                let unit = warp.map_or(1.0, |warp| self.metres_per_unit(&warp));
                Source::Lamp { position: position(region)? * unit, frustum: frustum(region)? }
            }
        };
        let [alpha, beta] = ["alphaMap", "betaMap"].map(|name| named(name).map(|map| self.blend_map(&map)).transpose());
        let [alpha, beta] = [alpha?, beta?];
        for name in ["distortionMap", "decodeLUT", "correctLUT", "encodeLUT"] {
            named(name).inspect(|element| self.leave_out(element, &format!("the <{name}>")));
        }
        // A map that is stored in linear light says nothing of the projector.
        let embedded_gamma = alpha.as_ref().map(|alpha| alpha.gamma).filter(|&gamma| gamma > 1.0);
        let maps = (points.is_some() || alpha.is_some() || beta.is_some()).then(|| Maps {
            points: points.unwrap_or_else(warp_grid::identity),
            alpha: alpha.map_or_else(|| Grid::even(Vec4::ONE), |map| map.light),
            beta: beta.map_or_else(|| Grid::even(Vec4::ZERO), |map| map.light),
            gamma: self.conventions.gamma.or(embedded_gamma),
        });
        Ok(Region { id, size, source, maps })
    }

    /// A warp may reach past its region, or use little of it. So just the part of the buffer that it shows is drawn, and
    /// its points are made relative to that.
    fn part_of_buffer(&self, buffer: &Element, region: &Element, points: Option<&mut Grid>) -> Result<Source> {
        let needed = || buffer.error("a <buffer> of the 2d profile needs xResolution and yResolution");
        let [width, height] = resolution(buffer)?.ok_or_else(needed)?.map(f64::from);
        let mut window = window(region, self.conventions.axis)?;
        if let Some(points) = points {
            let outside = || region.error("the region's warp shows nothing of its buffer");
            window = warp_grid::fit(points, window, DVec2::new(width, height)).ok_or_else(outside)?;
        }
        Ok(Source::Buffer { aspect: width / height, window })
    }

    fn metres_per_unit(&mut self, warp: &Element) -> f64 {
        let unit = child_text(warp, "geometricUnit").unwrap_or_default();
        let known = METRES_PER_UNIT.iter().find(|(name, _)| name.eq_ignore_ascii_case(&unit));
        if known.is_none() {
            let cause = format!("the <geometricUnit> is \"{unit}\", which is taken for metres");
            self.warnings.add(WarningKind::Unsupported, &warp.place(), cause);
        }
        known.map_or(1.0, |&(_, metres)| metres)
    }

    fn points(&mut self, warp: &Element, region_size: Option<[u32; 2]>) -> Result<Grid> {
        let mut grid = self.map(warp, Grid::read_pfm)?;
        grid.is_per_pixel = Some(grid.size) == region_size;
        let interpolation = child_text(warp, "interpolation").unwrap_or_default().to_lowercase();
        if ["keystone", "smooth"].contains(&&*interpolation) && grid.size.iter().any(|&side| side <= COARSE_GRID) {
            let advice = "export a finer grid, since its points are joined by straight lines";
            self.leave_out(warp, &format!("{interpolation} interpolation; {advice}"));
        }
        let metres = (self.profile == Profile::Advanced).then(|| self.metres_per_unit(warp));
        warp_grid::normalise(grid, metres, self.conventions).map_err(|cause| warp.error(cause))
    }

    fn blend_map(&mut self, map: &Element) -> Result<BlendMap> {
        let is_stated = child_text(map, "gammaEmbedded").is_some();
        let gamma = if is_stated { child_number(map, "gammaEmbedded", GAMMAS)? as f32 } else { 1.0 };
        let mut light = self.map(map, Grid::read_image)?;
        light.values.iter_mut().for_each(|value| *value = value.powf(gamma));
        Ok(BlendMap { light, gamma })
    }

    /// Decodes the file that an element names.
    fn map(&mut self, element: &Element, decode: fn(&SourceLocation, &[u8]) -> Result<Grid>) -> Result<Grid> {
        let file = self.package.file(&child_text(element, "path").unwrap_or_default(), &element.place())?;
        let grid = decode(&file.place, &file.bytes)?;
        self.package.count_points(grid.values.len()).map(|()| grid)
    }
}
