//! The light points of one view. No ray could find one, so each gets a ray from the eye, and one by way of each mirror.
//! Its spots are added to the pixels.

use super::{
    environment::Environment,
    film::Film,
    geometry::{LayerSurface, RayBuffers, SceneGeometry},
    ray_cone::RayCone,
    reflectors::ReflectorPoint,
};
use crate::{
    model::{
        light::{Look, MIN_IRRADIANCE},
        light_points::{PlacedLightPoints, Spot},
    },
    scene::world::World,
};
use glam::{DVec2, DVec3, Vec3A, Vec3Swizzles};
use vizir_formats::scene::LightPoint;

/// The metres back to where the parallel lines of sight of an orthographic view are taken to meet.
const ORTHOGRAPHIC_DISTANCE: f64 = 1e8;

/// One light point.
struct Lens<'a> {
    node: &'a PlacedLightPoints<'a>,
    point: LightPoint,
    /// From the eye.
    position: DVec3,
}

/// How a position appears in the picture.
struct Projected {
    /// In pixels from the bottom left.
    centre: DVec2,
    /// From the near plane to the position.
    ray: RayCone,
    /// A pixel's width there, and its area across the ray.
    pixel_width: f64,
    pixel_area: f64,
}

/// The way by which a lens is seen, up to its last straight part.
struct Approach {
    /// That part, up to the lens.
    ray: RayCone,
    /// The share of the light that the air, and all before that part, let through.
    weight: Vec3A,
    /// The size of the lens's image where the camera's ray ends, over its own.
    magnification: f64,
}

struct PlacedSpot {
    spot: Spot,
    centre: DVec2,
}

struct SpotFinder<'a> {
    film: &'a Film,
    geometry: &'a SceneGeometry<'a>,
    environment: &'a Environment,
    buffers: RayBuffers,
}

impl SpotFinder<'_> {
    /// Returns `None` outside the near and far planes.
    fn project(&self, position: DVec3) -> Option<Projected> {
        let Film { camera, size, .. } = self.film;
        let window_per_pixel = 2.0 * camera.half / DVec2::from(size.map(f64::from));
        let in_view = camera.rotation.inverse() * position;
        let depth = Some(-in_view.z).filter(|depth| (camera.near..camera.far).contains(depth))?;
        let scale = if camera.orthographic { 1.0 } else { depth };
        let on_window = in_view.xy() / scale;
        let sight = camera.ray(on_window);
        let length = (depth - camera.near) * sight.length_per_depth;
        let pixel_width = scale * window_per_pixel.element_product().sqrt();
        Some(Projected {
            centre: (on_window - camera.shift + camera.half) / window_per_pixel,
            ray: RayCone::thin(sight.origin.as_vec3a(), sight.direction.as_vec3a(), length as f32),
            pixel_width,
            pixel_area: pixel_width * pixel_width / sight.length_per_depth,
        })
    }

    fn direct(&mut self, lens: &Lens) -> Option<PlacedSpot> {
        let projected = self.project(lens.position)?;
        let weight = Vec3A::splat(self.environment.clearness(lens.position.as_vec3a()));
        self.spot(lens, &projected, &Approach { ray: projected.ray, weight, magnification: 1.0 })
    }

    /// `index` is that of a reflector.
    fn mirrored(&mut self, lens: &Lens, index: usize) -> Option<PlacedSpot> {
        let Self { film: Film { camera, .. }, geometry, environment, .. } = *self;
        let eye = if camera.orthographic { -ORTHOGRAPHIC_DISTANCE * camera.forward() } else { DVec3::ZERO };
        let reflector = &geometry.reflectors[index];
        let position = reflector.specular_point([eye, lens.position])?;
        let projected = self.project(position)?;
        let ray = RayCone { t_max: f32::INFINITY, ..projected.ray };
        let t = reflector.intersect(&ray, ray.t_max)?;
        let ReflectorPoint::Mirror(mirror) = reflector.point(&ray, t) else { return None };
        let sight = geometry.sight(&ray, &mut self.buffers);
        if !matches!(sight.stop?.surface, LayerSurface::Reflector(found) if found == index) {
            return None;
        }
        let beyond = position.distance(lens.position);
        let onward = RayCone { t_max: beyond as f32, ..mirror.reflect(&ray, t) };
        let clearness = environment.clearness(position.as_vec3a())
            * environment.clearness_along(&onward, onward.t_max, position.length() as f32);
        // Coddington's equations: a convex mirror spreads rays more in their plane of incidence than across it.
        let cosine = f64::from(mirror.normal.dot(onward.direction));
        let spread =
            |slant: f64| 1.0 + beyond * (position.distance(eye).recip() + slant * f64::from(mirror.divergence));
        let approach = Approach {
            ray: onward,
            weight: sight.transmittance_from(t) * mirror.reflectance * clearness,
            magnification: (spread(cosine) * spread(cosine.recip())).sqrt().recip(),
        };
        self.spot(lens, &projected, &approach)
    }

    /// Returns `None` if the lens is hidden, or too faint.
    fn spot(&mut self, lens: &Lens, projected: &Projected, approach: &Approach) -> Option<PlacedSpot> {
        let &Approach { ray, weight, magnification } = approach;
        let intensity = lens.node.intensity_towards(&lens.point, -ray.direction.as_dvec3());
        let total = intensity * weight.as_dvec3() * (magnification * magnification / projected.pixel_area);
        if total.max_element() < MIN_IRRADIANCE.into() {
            return None;
        }
        // Its own housing does not hide it.
        let size = lens.node.desc.size;
        let pixel_width = projected.pixel_width / magnification;
        let t_max = (ray.t_max - (size + pixel_width) as f32).max(0.0);
        let sight = self.geometry.sight(&RayCone { t_max, ..ray }, &mut self.buffers);
        let spot = Spot::new(total * sight.transmittance_from(t_max).as_dvec3(), 0.5 * size / pixel_width);
        sight.stop.is_none().then_some(PlacedSpot { spot, centre: projected.centre })
    }
}

/// The light that the points add to each pixel. It is empty if there are none.
pub struct SpotImage {
    width: usize,
    /// From the bottom row.
    pixels: Vec<Vec3A>,
}

impl SpotImage {
    pub fn new(world: &World, time: f64, film: &Film, geometry: &SceneGeometry, environment: &Environment) -> Self {
        let mut image = Self { width: film.size[0] as usize, pixels: Vec::new() };
        let candela = world.candela();
        let mut finder = SpotFinder { film, geometry, environment, buffers: RayBuffers::default() };
        for node in world.graph.of_type("LightPoints").filter_map(|id| world.light_points(id, time, candela)) {
            for point in node.desc.expanded() {
                let position = node.world_from_node.transform_point3(point.position.into()) - film.camera.position;
                let lens = Lens { node: &node, point, position };
                let direct = finder.direct(&lens);
                let mirrored = (0..geometry.reflectors.len()).filter_map(|index| finder.mirrored(&lens, index));
                for PlacedSpot { spot, centre } in direct.into_iter().chain(mirrored) {
                    image.add(&spot, centre, film.size, world.look);
                }
            }
        }
        image
    }

    fn add(&mut self, spot: &Spot, centre: DVec2, size: [u32; 2], look: Look) {
        self.pixels.resize(self.width * size[1] as usize, Vec3A::ZERO);
        let start = (centre - spot.reach).as_uvec2();
        let end = (centre + spot.reach).ceil().as_uvec2().min(size.into());
        for y in start.y..end.y {
            for x in start.x..end.x {
                let light: DVec3 = spot.light_at(centre.distance(DVec2::new(x.into(), y.into()) + 0.5));
                // Clipping each channel by itself would turn amber to yellow.
                let excess = if look == Look::Forward { light.max_element().max(1.0) } else { 1.0 };
                self.pixels[y as usize * self.width + x as usize] += (light / excess).as_vec3a();
            }
        }
    }

    /// Returns the light of the pixel that has a [corner](Film::pixel_corner).
    pub fn at(&self, corner: DVec2) -> Vec3A {
        self.pixels.get(corner.y as usize * self.width + corner.x as usize).copied().unwrap_or_default()
    }
}
