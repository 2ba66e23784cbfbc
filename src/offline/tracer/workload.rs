//! The ray tracer's triangles and its traversal of them, laid open for the benchmark in `examples/embree/`.

use super::{
    Moment, Tracer,
    film::Film,
    instances::Instances,
    interaction::TriangleInteraction,
    materials::{MaterialBinder, Shading},
    monitors::Monitors,
    ray_cone::RayCone,
};
use crate::{
    model::light::Look,
    raycast::{ANY_ORDER, BvhRay, NEAREST_FIRST, TraversalStack},
    scene::view::View,
};
use glam::{DVec2, Vec3A};
use rustc_hash::FxHashMap;
use std::f32::consts::TAU;

/// An origin, a unit direction and the greatest distance.
pub type PackedRay = [f32; 7];

/// Not a stable interface. Positions are taken from the eye.
pub struct Workload {
    instances: Instances,
    /// A camera ray through each pixel.
    pub primary: Vec<PackedRay>,
    /// A ray in a random direction from each point that a camera ray hits on a mesh.
    pub scattered: Vec<PackedRay>,
}

fn pack(ray: &RayCone) -> PackedRay {
    let RayCone { origin, direction, t_max, .. } = *ray;
    [origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, t_max]
}

/// Returns a cosine-weighted ray from where another first hits a mesh.
fn scatter(instances: &Instances, ray: &RayCone, random: &mut fastrand::Rng) -> Option<RayCone> {
    let mut closest = None;
    let bvh_ray = ray.bvh_ray();
    instances.tlas.intersect::<NEAREST_FIRST>(&bvh_ray, ray.t_max, &mut TraversalStack::default(), |owner, hit| {
        closest = Some((&instances.list[owner], hit));
        hit.t
    });
    let (instance, hit) = closest?;
    let Shading::Surface(material) = &instance.material.shading else { return None };
    let surface = TriangleInteraction::new(instance, hit, ray).surface(material);
    let normal = surface.geometric_normal;
    let height = 2.0 * random.f32() - 1.0;
    let (sine, cosine) = (TAU * random.f32()).sin_cos();
    let on_sphere = (Vec3A::new(sine, cosine, 0.0) * (1.0 - height * height).sqrt()).with_z(height);
    let origin = surface.position + normal * surface.ray_offset;
    Some(RayCone::thin(origin, (normal + on_sphere).normalize_or(normal), f32::INFINITY))
}

impl Workload {
    pub(crate) fn new(tracer: &Tracer, moment: Moment, view: &View, size: [u32; 2]) -> Self {
        let camera = view.camera(size);
        let monitors = Monitors::untraced(moment.world);
        let mut binder = MaterialBinder::new(moment.world, &tracer.settings, &monitors, &tracer.nodes.pictures);
        let instances = Instances::new(
            moment,
            &tracer.nodes,
            &camera,
            size,
            tracer.settings.max_flattened(Look::Forward, size),
            &mut binder,
        );
        let film = Film::new(camera, size, view.mirror, 1);
        let centres = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| DVec2::new(x.into(), y.into()) + 0.5));
        let primary: Vec<RayCone> = centres.map(|centre| film.camera_ray(centre).ray).collect();
        let mut random = fastrand::Rng::with_seed(1);
        let scattered: Vec<RayCone> = primary.iter().filter_map(|ray| scatter(&instances, ray, &mut random)).collect();
        Self { instances, primary: primary.iter().map(pack).collect(), scattered: scattered.iter().map(pack).collect() }
    }

    /// Returns the vertices of each mesh's triangles; and for each instance, its mesh and the columns of its transform.
    #[expect(clippy::type_complexity, reason = "plain lists are what the benchmark writes out")]
    pub fn triangles(&self) -> (Vec<Vec<[f32; 3]>>, Vec<(u32, [f32; 12])>) {
        let mut meshes = Vec::new();
        let mut numbers = FxHashMap::default();
        let mut instances = Vec::new();
        for instance in &self.instances.list {
            let mesh = instance.placed.mesh();
            let number = numbers.entry(mesh.key()).or_insert_with(|| {
                let vertices = mesh.triangles().as_flattened().iter();
                meshes.push(vertices.map(|&vertex| mesh.geometry.positions[vertex as usize]).collect());
                meshes.len() as u32 - 1
            });
            instances.push((*number, instance.placed.world_from_mesh.to_cols_array()));
        }
        (meshes, instances)
    }

    /// Returns each ray's distance to the closest triangle, or else its greatest distance. With `is_shadow`, any
    /// triangle ends the search and gives -1.
    pub fn cast(&self, rays: &[PackedRay], is_shadow: bool) -> Vec<f32> {
        let tlas = &self.instances.tlas;
        let mut stack = TraversalStack::default();
        let cast = |packed @ &[.., t_max]: &PackedRay| {
            let ray = BvhRay::new(Vec3A::from_slice(packed), Vec3A::from_slice(&packed[3..]));
            match is_shadow {
                true => tlas.intersect::<ANY_ORDER>(&ray, t_max, &mut stack, |_, _| -1.0),
                false => tlas.intersect::<NEAREST_FIRST>(&ray, t_max, &mut stack, |_, hit| hit.t),
            }
        };
        rays.iter().map(cast).collect()
    }
}
