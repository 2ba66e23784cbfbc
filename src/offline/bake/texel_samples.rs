//! The points at which irradiance is computed: one for each texel of the light map that a picture can show.

use super::{
    batches::{BatchRunner, Interruption},
    geometry::{ChartId, Face, FaceHit, StaticGeometry},
    unwrap,
};
use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec2, Vec3A, Vec3Swizzles};

/// How far a sample keeps from its triangle's edges, and how far it floats above it, in texels.
const EDGE_INSET: f32 = 0.03;
const NORMAL_OFFSET: f32 = 0.01;
/// Walls stand at round numbers, and so do texels. This keeps a sample out of a wall's plane.
const JITTER: Vec2 = Vec2::new(0.0137, 0.0071);
/// Bilinear filtering reads a texel from as far as its diagonal, so one that is farther from every face needs no
/// sample.
const MAX_DISTANCE_SQUARED: f32 = 2.1;

/// The offsets of a texel's neighbours. Neighbour 7 - n is opposite neighbour n.
pub const NEIGHBOURS: [[i32; 2]; 8] = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];

/// A position and an orientation for which irradiance is gathered.
#[derive(Clone, Copy)]
pub struct Receiver {
    pub position: Vec3A,
    pub normal: Vec3A,
    /// The normal of the triangle itself.
    pub geometric_normal: Vec3A,
}

impl Receiver {
    /// Returns a receiver that lies on no triangle.
    pub fn in_space(position: Vec3A, normal: Vec3A) -> Self {
        Self { position, normal, geometric_normal: normal }
    }

    /// Returns whether a direction is above its horizon.
    pub fn faces(&self, direction: Vec3A) -> bool {
        direction.dot(self.normal).min(direction.dot(self.geometric_normal)) > 0.0
    }

    /// Returns a receiver just above a point of a face.
    pub fn on_face(geometry: &StaticGeometry, face: &Face, barycentrics: Vec2, is_back: bool) -> Self {
        let side = if is_back { -1.0 } else { 1.0 };
        let geometric_normal = face.area_normal().normalize() * side;
        let point = geometry.mesh_point(face, barycentrics);
        let normal = geometry.instance(face).normal_matrix * point.interpolate(point.vertex_normals()) * side;
        let position = face.position(barycentrics);
        let rounding = 1e-6 * (position.abs() + face.edges[0].abs() + face.edges[1].abs()).max_element();
        Self {
            position: position + geometric_normal * (NORMAL_OFFSET * geometry.atlas.texel as f32 + rounding),
            normal: normal
                .try_normalize()
                .filter(|normal| normal.dot(geometric_normal) > 0.0)
                .unwrap_or(geometric_normal),
            geometric_normal,
        }
    }
}

/// Moves a point of a face, given by the weights of all three vertices, a little way in from its edges.
pub fn inset(geometry: &StaticGeometry, face: &Face, weights: Vec3A) -> Vec2 {
    let [first, second] = face.edges;
    let opposite_lengths = Vec3A::new(first.distance(second), second.length(), first.length());
    // A small triangle has no room for the inset, and takes its incentre.
    let scale = EDGE_INSET * geometry.instance(face).texel / face.area_normal().length();
    let least = opposite_lengths * scale.min(opposite_lengths.element_sum().recip());
    let spare = (weights - least).max(Vec3A::ZERO);
    (least + spare * (1.0 - least.element_sum()) / spare.element_sum().max(1e-20)).yz()
}

/// Which of its [`NEIGHBOURS`] a sample can see.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Sight {
    /// A bit for each neighbour that it can see.
    pub visible: u16,
    /// A bit for each that it cannot.
    pub occluded: u16,
}

pub struct TexelSample {
    pub receiver: Receiver,
    pub albedo: Vec3A,
    pub texel: UVec2,
    pub chart: ChartId,
    /// An index into the faces.
    pub face: u32,
    pub is_back: bool,
    /// Empty until [`TexelSamples::find_walls`].
    pub sight: Sight,
    /// Whether its irradiance is of use: an unlit surface neither shows nor reflects it.
    pub is_lit: bool,
}

impl TexelSample {
    /// Returns whether nothing stands between it and a point just above its chart.
    fn is_seen_from(&self, geometry: &StaticGeometry, point: Vec3A) -> bool {
        geometry.is_visible(point, self.receiver.position, |face| geometry.chart(face) != self.chart)
    }
}

pub struct TexelSamples {
    pub list: Vec<TexelSample>,
    /// For each texel, an index into the list or a number past its end.
    by_texel: Vec<u32>,
    size: UVec2,
}

/// The point of a triangle that is closest to another.
struct ClosestPoint {
    /// The barycentric coordinates of the point.
    weights: Vec3A,
    distance_squared: f32,
}

impl ClosestPoint {
    fn to_texel(vertices: [Vec2; 3], texel: UVec2) -> Self {
        let point = texel.as_vec2() + JITTER;
        let weights = unwrap::barycentrics(vertices, point);
        if weights.cmpge(Vec3A::ZERO).all() {
            return Self { weights, distance_squared: 0.0 };
        }
        let on_edge = |[from, to]: [usize; 2]| {
            let edge = vertices[to] - vertices[from];
            let along = ((point - vertices[from]).dot(edge) / edge.length_squared().max(1e-20)).clamp(0.0, 1.0);
            Self {
                weights: Vec3A::AXES[from].lerp(Vec3A::AXES[to], along),
                distance_squared: point.distance_squared(vertices[from] + edge * along),
            }
        };
        let closer = |a: Self, b: Self| if b.distance_squared < a.distance_squared { b } else { a };
        let none = Self { weights: Vec3A::X, distance_squared: f32::MAX };
        [[0, 1], [1, 2], [2, 0]].map(on_edge).into_iter().fold(none, closer)
    }
}

/// The side of a face that is closest to a texel in the light map.
#[derive(Clone, Copy)]
struct TexelOwner {
    face: u32,
    is_back: bool,
    distance_squared: f32,
}

/// Returns each texel's owner. That of a texel which no face comes near names no face.
fn texel_owners(geometry: &StaticGeometry) -> Vec<TexelOwner> {
    let size = geometry.atlas.size;
    let none = TexelOwner { face: u32::MAX, is_back: false, distance_squared: MAX_DISTANCE_SQUARED };
    let mut owners = vec![none; size.element_product() as usize];
    for (index, face) in (0..).zip(&geometry.faces) {
        for &is_back in geometry.instance(face).sides() {
            let vertices = geometry.texel_coordinates(face, is_back);
            for texel in unwrap::texels_around(vertices) {
                let distance_squared = ClosestPoint::to_texel(vertices, texel).distance_squared;
                let owner = &mut owners[(texel.y * size.x + texel.x) as usize];
                if distance_squared < owner.distance_squared {
                    *owner = TexelOwner { face: index, is_back, distance_squared };
                }
            }
        }
    }
    owners
}

impl TexelSamples {
    pub fn new(geometry: &StaticGeometry) -> Self {
        let size = geometry.atlas.size;
        let owners = texel_owners(geometry);
        let mut samples = Self { list: Vec::new(), by_texel: vec![u32::MAX; owners.len()], size };
        for (index, TexelOwner { face: face_index, is_back, .. }) in (0..).zip(owners) {
            let Some(face) = geometry.faces.get(face_index as usize) else { continue };
            let instance = geometry.instance(face);
            let texel = UVec2::new(index % size.x, index / size.x);
            let closest = ClosestPoint::to_texel(geometry.texel_coordinates(face, is_back), texel);
            let barycentrics = inset(geometry, face, closest.weights);
            samples.by_texel[index as usize] = samples.list.len() as u32;
            samples.list.push(TexelSample {
                receiver: Receiver::on_face(geometry, face, barycentrics, is_back),
                albedo: instance.material.albedo(&geometry.mesh_point(face, barycentrics)),
                texel,
                chart: geometry.chart(face),
                face: face_index,
                is_back,
                sight: Sight::default(),
                is_lit: !instance.input.material.surface.is_unlit,
            });
        }
        samples
    }

    /// Casts a ray from each sample to each of its neighbours.
    pub fn find_walls(&mut self, geometry: &StaticGeometry, runner: &mut BatchRunner) -> Result<(), Interruption> {
        let sights = runner.map(self.list.len(), NEIGHBOURS.len() as u32, |index| {
            let sample = &self.list[index];
            let mut sight = Sight::default();
            for neighbour in (0..NEIGHBOURS.len()).filter(|_| sample.is_lit) {
                let Some(other) = self.neighbour(sample, neighbour) else { continue };
                let is_visible = self.list[other].is_seen_from(geometry, sample.receiver.position);
                *(if is_visible { &mut sight.visible } else { &mut sight.occluded }) |= 1 << neighbour;
            }
            sight
        })?;
        self.list.iter_mut().zip(sights).for_each(|(sample, sight)| sample.sight = sight);
        Ok(())
    }

    /// Returns the index of a texel's sample.
    pub fn at(&self, texel: IVec2) -> Option<usize> {
        let texel = Some(texel.as_uvec2()).filter(|texel| texel.cmplt(self.size).all())?;
        let index = self.by_texel[(texel.y * self.size.x + texel.x) as usize] as usize;
        (index < self.list.len()).then_some(index)
    }

    /// Returns the index of one of a sample's [`NEIGHBOURS`], if that is in the same chart.
    pub fn neighbour(&self, sample: &TexelSample, neighbour: usize) -> Option<usize> {
        let index = self.at(sample.texel.as_ivec2() + IVec2::from(NEIGHBOURS[neighbour]))?;
        (self.list[index].chart == sample.chart && self.list[index].is_back == sample.is_back).then_some(index)
    }

    /// Returns the sample nearest to the hit of a ray along a direction, of those on the same side of any wall.
    pub fn at_hit(&self, geometry: &StaticGeometry, hit: &FaceHit, direction: Vec3A) -> Option<usize> {
        let face = &geometry.faces[hit.face];
        let is_back = face.is_back_to(direction);
        let [a, b, c] = geometry.texel_coordinates(face, is_back);
        let at = a + (b - a) * hit.barycentrics.x + (c - a) * hit.barycentrics.y;
        let texel = (at + 0.5).as_ivec2();
        let nearest = self.at(texel)?;
        if self.list[nearest].sight.occluded == 0 {
            return Some(nearest);
        }
        // A step back along the ray stays on its side of a wall, however near that is.
        let step_back = direction * hit.distance.min(NORMAL_OFFSET * geometry.atlas.texel as f32);
        let point = Receiver::on_face(geometry, face, hit.barycentrics, is_back).position - step_back;
        let aside = (at - texel.as_vec2()).signum().as_ivec2();
        let around = [IVec2::ZERO, aside.with_y(0), aside.with_x(0), aside].map(|step| self.at(texel + step));
        let chart = geometry.chart(face);
        let mut samples = around.into_iter().flatten();
        samples.find(|&index| self.list[index].chart == chart && self.list[index].is_seen_from(geometry, point))
    }
}
