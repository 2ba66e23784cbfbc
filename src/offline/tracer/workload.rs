//! The ray tracer's triangles and its search of them, laid open for the benchmark in `examples/embree/`.

use super::{
    film::Film,
    stage::{Moment, Stage},
    surface::Spot,
    views::Tracer,
};
use crate::{
    raycast::{ANY_ORDER, BvhRay, NEAREST_FIRST, TraversalStack},
    scene::view::View,
};
use glam::{DVec2, Vec3A};

/// An origin, a unit direction and a reach.
pub type Ray = [f32; 7];

/// Not a stable interface. Positions are taken from the eye.
pub struct Workload {
    stage: Stage,
    /// One from the eye through each pixel.
    pub primary: Vec<Ray>,
    /// One in a random direction from each point that those meet.
    pub scattered: Vec<Ray>,
}

fn pack(origin: Vec3A, direction: Vec3A, reach: f32) -> Ray {
    [origin.x, origin.y, origin.z, direction.x, direction.y, direction.z, reach]
}

fn line(ray: &Ray) -> BvhRay {
    BvhRay::new(Vec3A::from_slice(ray), Vec3A::from_slice(&ray[3..]))
}

impl Workload {
    pub(crate) fn new(tracer: &mut Tracer, moment: Moment, view: &View, size: [u32; 2]) -> Self {
        let eye = view.camera(size);
        let (stage, film) = (tracer.stage(moment, &eye, size), Film::new(eye, size, [false; 2], 1));
        let pixels = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| DVec2::new(x.into(), y.into()) + 0.5));
        let primary: Vec<_> =
            pixels.map(|at| film.beam(at).cone).map(|it| pack(it.origin, it.direction, it.reach)).collect();
        let (mut random, mut stack) = (fastrand::Rng::with_seed(1), TraversalStack::default());
        let scatter = |ray: &Ray| {
            let (line, mut nearest) = (line(ray), None);
            stage
                .tlas
                .intersect::<NEAREST_FIRST>(&line, ray[6], &mut stack, |owner, hit| nearest.insert((owner, hit)).1.t);
            let (owner, hit) = nearest?;
            let surface = Spot::new(&stage.instances[owner], hit, (line.direction, 0.0), tracer.images()).surface();
            let (height, (sine, cosine)) = (2.0 * random.f32() - 1.0, (std::f32::consts::TAU * random.f32()).sin_cos());
            let any = (Vec3A::new(sine, cosine, 0.0) * (1.0 - height * height).sqrt()).with_z(height);
            let direction = (surface.facet + any).normalize_or(surface.facet);
            Some(pack(surface.position + surface.facet * surface.clearance, direction, f32::INFINITY))
        };
        let scattered = primary.iter().filter_map(scatter).collect();
        Self { stage, primary, scattered }
    }

    /// The corners of each mesh's triangles; and for each instance, its mesh and the columns of its transform.
    #[expect(clippy::type_complexity, reason = "plain lists are what the benchmark writes out")]
    pub fn triangles(&self) -> (Vec<Vec<[f32; 3]>>, Vec<(u32, [f32; 12])>) {
        let (mut meshes, mut known) = (Vec::new(), rustc_hash::FxHashMap::default());
        let instances = self.stage.instances.iter().map(|instance| {
            let mesh = instance.placed.mesh();
            let mesh = known.entry(mesh.key()).or_insert_with(|| {
                let vertices = mesh.triangles().as_flattened().iter();
                meshes.push(vertices.map(|&vertex| mesh.geometry.positions[vertex as usize]).collect());
                meshes.len() as u32 - 1
            });
            (*mesh, instance.placed.world_from_mesh.to_cols_array())
        });
        let instances = instances.collect();
        (meshes, instances)
    }

    /// For each ray, the distance to the nearest triangle, or else its reach. With `is_shadow`, any triangle ends the
    /// search and gives -1.
    pub fn cast(&self, rays: &[Ray], is_shadow: bool) -> Vec<f32> {
        let mut stack = TraversalStack::default();
        let cast = |ray: &Ray| match is_shadow {
            true => self.stage.tlas.intersect::<ANY_ORDER>(&line(ray), ray[6], &mut stack, |_, _| -1.0),
            false => self.stage.tlas.intersect::<NEAREST_FIRST>(&line(ray), ray[6], &mut stack, |_, hit| hit.t),
        };
        rays.iter().map(cast).collect()
    }
}
