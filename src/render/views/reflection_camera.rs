//! The cameras that take the pictures which mirrors and water show.
//!
//! Each stands behind its reflector and sees the scene as it is, so no winding is turned over. The reflector's plane is its
//! oblique near plane, and the reflector's shader finds its texels by projection.

use crate::{
    model::camera::Camera,
    render::draw::reflection::ReflectorKind,
    scene::reflectors::{PlacedMirror, PlacedWater},
};
use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3, DVec4, UVec2, Vec3Swizzles, Vec4Swizzles};
use vizir_formats::polygon;

/// How far in front of a mirror its picture starts, in metres, so that the wall which it lies on is not in it.
const MIRROR_CLEARANCE: f64 = 1e-3;
/// The least distance from a camera to its clip plane, in metres. The precision of depth follows it.
const MIN_CLIP_DISTANCE: f64 = 0.02;
/// The pixels around a mirror that filters and MSAA may reach.
const MIRROR_MARGIN: f64 = 2.0;

/// The side of a texel of water's picture, in the viewer's pixels.
const WATER_TEXEL: f64 = 2.0;
/// Waves turn rays out of the view. Water's picture reaches past it by this tangent, but by no more than this share of it.
const WATER_MARGIN: f64 = 0.25;
/// Its corner lies on a multiple of so many texels, so that its finer mip levels stay put while its size changes.
const WATER_ALIGNMENT: f64 = 16.0;

/// The points along each side of a convex mirror to which its camera is fitted.
const CONVEX_SAMPLES: usize = 9;
/// The tangent of the widest angle that a convex mirror's camera sees from its axis.
const MAX_CONVEX_TANGENT: f64 = 4.0;
/// The texels of a convex mirror's picture for each pixel along a side. Lookups fall between them.
const CONVEX_OVERSAMPLING: f64 = 1.5;
const MAX_CONVEX_SIDE: f64 = 2048.0;

const MIN_SIDE: u32 = 32;

/// A view that may see reflectors.
#[derive(Clone, Copy)]
pub struct Viewer {
    pub camera: Camera,
    pub size: [u32; 2],
}

/// The picture that a reflector needs.
pub struct ReflectionCamera {
    pub camera: Camera,
    pub size: [u32; 2],
    pub kind: ReflectorKind,
    /// About how many of the viewer's pixels show it.
    pub pixels: f64,
}

/// A rectangle of a viewer's picture, in pixels from the bottom left.
#[derive(Clone, Copy)]
struct Rect {
    min: DVec2,
    max: DVec2,
}

#[derive(Clone, Copy)]
struct Plane {
    point: DVec3,
    /// A unit vector, to the side that reflects.
    normal: DVec3,
}

/// Rounds a number of texels up to one of two sizes an octave, so that a reflector which moves seldom needs new targets.
fn size_class(texels: f64) -> u32 {
    let power = (texels.ceil() as u32).max(MIN_SIDE).next_power_of_two();
    if power > MIN_SIDE && texels <= f64::from(power / 4 * 3) { power / 4 * 3 } else { power }
}

/// Returns a camera that sees only what is more than `clearance` metres in front of a plane.
fn clipped(camera: Camera, plane: Plane, clearance: f64) -> Camera {
    let offset = plane.normal.dot(camera.position - plane.point) - clearance;
    let offset = if camera.orthographic { offset } else { offset.min(-MIN_CLIP_DISTANCE) };
    Camera { clip_plane: Some((camera.rotation.inverse() * plane.normal).extend(offset)), ..camera }
}

impl Viewer {
    fn pixels(&self) -> DVec2 {
        UVec2::from(self.size).as_dvec2()
    }

    /// Returns the unit vector along which it sees a point.
    fn sight(&self, point: DVec3) -> DVec3 {
        if self.camera.orthographic {
            self.camera.forward()
        } else {
            (point - self.camera.position).normalize_or_zero()
        }
    }

    /// Returns the rectangle around what it sees of some convex polygons, if anything.
    fn rect_around<const N: usize>(&self, polygons: &[[DVec3; N]]) -> Option<Rect> {
        let camera = &self.camera;
        // An orthographic camera has no matrix without a far plane, and the planes here need none.
        let lens = Camera { far: camera.near + 1.0, ..*camera };
        let clip_from_offset = lens.clip_from_world(camera.position);
        let sides = [DVec4::X, DVec4::NEG_X, DVec4::Y, DVec4::NEG_Y, DVec4::Z].map(|side| side + DVec4::W);
        let mut rect = Rect { min: DVec2::MAX, max: DVec2::MIN };
        for corners in polygons {
            let mut kept = corners.map(|corner| clip_from_offset * (corner - camera.position).extend(1.0)).to_vec();
            for side in sides {
                let whole = std::mem::take(&mut kept);
                polygon::split(&whole, |corner| side.dot(corner), |corner| kept.push(corner), drop);
            }
            for pixel in kept.into_iter().map(|clip| (clip.xy() / clip.w + 1.0) / 2.0 * self.pixels()) {
                rect = Rect { min: rect.min.min(pixel), max: rect.max.max(pixel) };
            }
        }
        rect.min.cmplt(rect.max).all().then_some(rect)
    }

    /// Returns its image in a plane, with a window of at least `wanted` whose texels are `texel` of its own pixels wide.
    fn reflected(&self, plane: Plane, wanted: Rect, limits: Rect, texel: f64, alignment: f64) -> (Camera, [u32; 2]) {
        let camera = self.camera;
        let step = texel * alignment;
        let align = |pixel: DVec2| (pixel / step).floor() * step;
        let most = ((limits.max - align(limits.min)) / texel).ceil();
        let needed = (wanted.max.min(limits.max) - align(wanted.min.max(limits.min))) / texel;
        let size = UVec2::from(needed.to_array().map(size_class)).as_dvec2().min(most);
        let corner =
            align(wanted.min.max(limits.min)).min(align(limits.min) + ((most - size) / alignment).ceil() * step);

        let window_per_pixel = 2.0 * camera.half / self.pixels();
        let half = size * texel / 2.0 * window_per_pixel;
        let middle = camera.shift - camera.half + corner * window_per_pixel + half;
        // Turning x over as well makes a rotation of the reflection.
        let [x, y, z] = [DVec3::NEG_X, DVec3::Y, DVec3::Z].map(|axis| (camera.rotation * axis).reflect(plane.normal));
        let image = Camera {
            position: plane.point + (camera.position - plane.point).reflect(plane.normal),
            rotation: DQuat::from_mat3(&DMat3::from_cols(x, y, z)).normalize(),
            half,
            shift: DVec2::new(-middle.x, middle.y),
            ..camera
        };
        (image, size.as_uvec2().into())
    }

    /// Returns `None` if it does not see a mirror's front.
    pub fn mirror_camera(&self, mirror: &PlacedMirror) -> Option<ReflectionCamera> {
        let world_from_mirror = &mirror.world_from_mirror;
        let plane = Plane { point: world_from_mirror.translation, normal: mirror.world_normal(DVec3::Z) };
        let bounds = mirror.surface.bounds();
        let outline =
            |z: f64| rectangle(world_from_mirror, DVec3::Z * z, DVec3::X * bounds.max.x, DVec3::Y * bounds.max.y);
        if mirror.desc.radius.is_some() {
            let [base, top] = [0.0, bounds.max.z].map(outline);
            let side = |index: usize| [base[index], base[(index + 1) % 4], top[(index + 1) % 4], top[index]];
            let rect = self.rect_around(&[base, top, side(0), side(1), side(2), side(3)])?;
            return self.convex_camera(mirror, plane, rect);
        }
        let seen = self.rect_around(&[outline(0.0)]).filter(|_| self.sight(plane.point).dot(plane.normal) < 0.0)?;
        let wanted = Rect { min: seen.min - MIRROR_MARGIN, max: seen.max + MIRROR_MARGIN };
        let (camera, size) = self.reflected(plane, wanted, Rect { min: DVec2::ZERO, max: self.pixels() }, 1.0, 1.0);
        let camera = clipped(camera, plane, MIRROR_CLEARANCE);
        Some(ReflectionCamera {
            camera,
            size,
            kind: ReflectorKind::FlatMirror,
            pixels: (seen.max - seen.min).element_product(),
        })
    }

    /// Returns `None` if it does not see some water from above. `deviation` is that of the water's height.
    pub fn water_camera(&self, water: &PlacedWater, deviation: f64) -> Option<ReflectionCamera> {
        let world_from_water = &water.world_from_water;
        let plane = Plane { point: world_from_water.translation, normal: world_from_water.y_axis };
        let outline =
            |y: f64| rectangle(world_from_water, DVec3::Y * y, DVec3::X * water.half.x, DVec3::Z * water.half.y);
        let [troughs, crests] = [-2.0 * deviation, 2.0 * deviation];
        let is_above = self.sight(plane.point + troughs * plane.normal).dot(plane.normal) < 0.0;
        let seen = self.rect_around(&[outline(troughs), outline(crests)]).filter(|_| is_above)?;

        let share = if self.camera.orthographic { DVec2::ZERO } else { WATER_MARGIN / (2.0 * self.camera.half) };
        let margin = share.clamp(DVec2::splat(0.05), DVec2::splat(WATER_MARGIN)) * self.pixels();
        let wanted = Rect { min: seen.min - margin, max: seen.max + margin };
        let limits = Rect { min: -margin, max: self.pixels() + margin };
        let (camera, size) = self.reflected(plane, wanted, limits, WATER_TEXEL, WATER_ALIGNMENT);
        // A trough shows what stands in the water down to its own level.
        let camera = clipped(camera, plane, troughs + MIRROR_CLEARANCE);
        Some(ReflectionCamera {
            camera,
            size,
            kind: ReflectorKind::Water,
            pixels: (seen.max - seen.min).element_product(),
        })
    }

    /// A convex mirror's rays come from no one point. Its camera stands where they pass closest, and sees all their
    /// directions. Only its resolution depends on the viewer's lens, so the screens of one eye agree.
    fn convex_camera(&self, mirror: &PlacedMirror, plane: Plane, seen: Rect) -> Option<ReflectionCamera> {
        let rays: Vec<_> =
            (0..CONVEX_SAMPLES * CONVEX_SAMPLES).map(|index| self.reflected_ray(mirror, index)).collect();
        let facing = || rays.iter().flatten();
        let axis = facing().map(|ray| ray.direction).sum::<DVec3>().try_normalize()?;
        let up = mirror.world_from_mirror.y_axis.reject_from_normalized(axis).try_normalize()?;
        let rotation = DQuat::from_mat3(&DMat3::from_cols(axis.cross(up), up, -axis));

        // Least squares, with a slight pull towards the mirror for rays that are as good as parallel.
        let mut normal_equations = DMat3::IDENTITY * 1e-6;
        let mut sum = DVec3::ZERO;
        for ReflectedRay { origin, direction } in facing() {
            let across =
                DMat3::IDENTITY - DMat3::from_cols_array_2d(&direction.to_array().map(|it| (*direction * it).into()));
            normal_equations += across;
            sum += across * (*origin - plane.point);
        }
        let position = plane.point + normal_equations.inverse() * sum;

        let on_window = |ray: &ReflectedRay| {
            let direction = rotation.inverse() * ray.direction;
            direction.xy() / (-direction.z).max(direction.xy().abs().max_element() / MAX_CONVEX_TANGENT)
        };
        let window: Vec<_> = facing().map(on_window).collect();
        let [min, max] = [DVec2::min, DVec2::max].map(|extreme| window.iter().copied().fold(window[0], extreme));
        // The margin is for near things, which the camera sees in another direction than the mirror does.
        let half = 0.58 * (max - min) + 1e-3;

        // The picture is magnified most where neighbouring rays diverge least.
        let pixels_per_unit = (self.pixels() / (2.0 * self.camera.half)).max_element();
        let neighbours = (0..rays.len()).flat_map(|index| [[index, index + 1], [index, index + CONVEX_SAMPLES]]);
        let density = |[first, second]: [usize; 2]| {
            let [a, b] = [rays[first].as_ref()?, rays.get(second)?.as_ref()?];
            let apart = match self.camera.orthographic {
                true => (b.origin - a.origin).reject_from_normalized(self.camera.forward()).length(),
                false => self.sight(a.origin).distance(self.sight(b.origin)),
            };
            Some(pixels_per_unit * apart / a.direction.distance(b.direction))
        };
        let density = CONVEX_OVERSAMPLING * neighbours.filter_map(density).fold(0.0, f64::max);
        let size = (2.0 * half * density).min(DVec2::splat(MAX_CONVEX_SIDE)).to_array().map(size_class);
        let camera = Camera {
            position,
            rotation,
            half,
            shift: min.midpoint(max),
            orthographic: false,
            near: MIN_CLIP_DISTANCE,
            far: self.camera.far.max(1.0),
            clip_plane: None,
        };
        let camera = clipped(camera, plane, MIRROR_CLEARANCE);
        Some(ReflectionCamera {
            camera,
            size,
            kind: ReflectorKind::ConvexMirror,
            pixels: (seen.max - seen.min).element_product(),
        })
    }

    /// Returns the ray from one of a mirror's samples, unless that faces away.
    fn reflected_ray(&self, mirror: &PlacedMirror, index: usize) -> Option<ReflectedRay> {
        let cell = DVec2::new((index % CONVEX_SAMPLES) as f64, (index / CONVEX_SAMPLES) as f64);
        let point = mirror.surface.point(2.0 * cell / (CONVEX_SAMPLES - 1) as f64 - 1.0);
        let origin = mirror.world_from_mirror.transform_point3(point);
        let normal = mirror.world_normal(mirror.surface.normal(point));
        let sight = self.sight(origin);
        (sight.dot(normal) < 0.0).then(|| ReflectedRay { origin, direction: sight.reflect(normal) })
    }
}

struct ReflectedRay {
    origin: DVec3,
    /// A unit vector.
    direction: DVec3,
}

/// Returns the corners of a rectangle in the world, from its middle and half its sides in a node's space.
fn rectangle(world_from_node: &DAffine3, middle: DVec3, across: DVec3, up: DVec3) -> [DVec3; 4] {
    [across + up, up - across, -across - up, across - up]
        .map(|corner| world_from_node.transform_point3(middle + corner))
}
