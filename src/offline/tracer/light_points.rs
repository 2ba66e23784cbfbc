//! The light points of one view. No ray could find one, so each gets a ray from the eye, and its spot is added to the
//! pixels.

use super::{
    environment::Environment,
    film::Film,
    geometry::{RayBuffers, SceneGeometry},
    ray_cone::RayCone,
};
use crate::{
    model::{
        light::{Look, MIN_IRRADIANCE},
        light_points::Spot,
    },
    scene::world::World,
};
use glam::{DVec2, DVec3, Vec3A, Vec3Swizzles};

/// The light that the points add to each pixel. It is empty if there are none.
pub struct SpotImage {
    width: usize,
    /// From the bottom row.
    pixels: Vec<Vec3A>,
}

impl SpotImage {
    pub fn new(world: &World, time: f64, film: &Film, geometry: &SceneGeometry, environment: &Environment) -> Self {
        let mut image = Self { width: film.size[0] as usize, pixels: Vec::new() };
        let camera = &film.camera;
        let window_per_pixel = 2.0 * camera.half / DVec2::from(film.size.map(f64::from));
        let candela = world.candela();
        let mut buffers = RayBuffers::default();
        for node in world.graph.of_type("LightPoints").filter_map(|id| world.light_points(id, time, candela)) {
            for point in node.desc.expanded() {
                let position = node.world_from_node.transform_point3(point.position.into()) - camera.position;
                let in_view = camera.rotation.inverse() * position;
                let depth = -in_view.z;
                if !(camera.near..camera.far).contains(&depth) {
                    continue;
                }
                let scale = if camera.orthographic { 1.0 } else { depth };
                let on_window = in_view.xy() / scale;
                let sight = camera.ray(on_window);
                let pixel_width = scale * window_per_pixel.element_product().sqrt();
                let lens_radius = 0.5 * node.desc.size / pixel_width;
                let total = node.intensity_towards(&point, -sight.direction)
                    * f64::from(environment.clearness(position.as_vec3a()))
                    * (sight.length_per_depth / (pixel_width * pixel_width));
                if total.max_element() < MIN_IRRADIANCE.into() {
                    continue;
                }
                // Its own housing does not hide it.
                let length = (depth - camera.near) * sight.length_per_depth - node.desc.size - pixel_width;
                let ray = RayCone::thin(sight.origin.as_vec3a(), sight.direction.as_vec3a(), length.max(0.0) as f32);
                let seen = geometry.sight(&ray, &mut buffers);
                if seen.stop.is_none() {
                    let centre = (on_window - camera.shift + camera.half) / window_per_pixel;
                    let spot = Spot::new(total * seen.transmittance.as_dvec3(), lens_radius);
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
