//! The points at which light is measured: one for each texel that a picture can show.

use super::{
    atlas::{Atlas, Surface},
    space::{Face, Hit, Space},
    unwrap,
};
use glam::{I16Vec3, IVec2, UVec2, Vec2, Vec3A};

/// How far a site keeps from its triangle's edges, and how far it floats above it, in texels.
const INSET: f32 = 0.03;
const LIFT: f32 = 0.01;
/// Walls stand at round numbers, and so do texels. This keeps a site out of a wall's plane.
const NUDGE: Vec2 = Vec2::new(0.0137, 0.0071);
/// The ways to a texel's neighbours. That at 7 - n is opposite that at n.
pub const AROUND: [[i32; 2]; 8] = [[-1, -1], [0, -1], [1, -1], [-1, 0], [1, 0], [-1, 1], [0, 1], [1, 1]];

/// A place and a direction for which light is gathered.
#[derive(Clone, Copy)]
pub struct Point {
    pub position: Vec3A,
    pub normal: Vec3A,
    /// The normal of the triangle itself.
    pub flat: Vec3A,
}

pub struct Site {
    pub point: Point,
    pub albedo: Vec3A,
    pub at: UVec2,
    /// Its surface and its chart there.
    pub chart: [u32; 2],
    pub is_back: bool,
    /// Whether its light is of use: an unlit surface neither shows it nor gives it back.
    pub is_lit: bool,
}

pub struct Sites {
    pub list: Vec<Site>,
    /// For each texel, an index into the list or one past its end.
    by_texel: Vec<u32>,
    size: UVec2,
}

pub fn chart_of(atlas: &Atlas, face: &Face) -> [u32; 2] {
    [face.surface, atlas.layouts[atlas.surfaces[face.surface as usize].layout].charts[face.triangle as usize]]
}

/// The weights of the point of a triangle that is nearest to another, and the square of their distance.
fn nearest(corners: [Vec2; 3], point: Vec2) -> (Vec3A, f32) {
    let within = unwrap::weights(corners, point);
    if within.cmpge(Vec3A::ZERO).all() {
        return (within, 0.0);
    }
    let on_edge = |(from, to): (usize, usize)| {
        let along = corners[to] - corners[from];
        let share = ((point - corners[from]).dot(along) / along.length_squared().max(1e-20)).clamp(0.0, 1.0);
        (Vec3A::AXES[from].lerp(Vec3A::AXES[to], share), point.distance_squared(corners[from] + along * share))
    };
    [(0, 1), (1, 2), (2, 0)].map(on_edge).into_iter().fold((Vec3A::X, f32::MAX), |a, b| if b.1 < a.1 { b } else { a })
}

/// The point of a face that has these weights, moved a little inside it and off it. Gives its weights too.
pub fn point_on(space: &Space, face: &Face, weights: Vec3A, is_back: bool) -> (Point, [f32; 2]) {
    let (Surface { texel, normals, piece, .. }, [first, second]) = (space.surface(face), face.edges);
    let (across, side) = (face.across(), if is_back { -1.0 } else { 1.0 });
    let opposite = Vec3A::new(first.distance(second), second.length(), first.length());
    // A small triangle has no room for the inset, and takes the middle of its inner circle.
    let least = opposite * (INSET * texel / across.length()).min(opposite.element_sum().recip());
    let spare = (weights - least).max(Vec3A::ZERO);
    let [_, u, v] = (least + spare * (1.0 - least.element_sum()) / spare.element_sum().max(1e-20)).into();
    let flat = across.normalize() * side;
    let stated = space.spot(face, [u, v]).blend(&piece.geometry.normals, |it| I16Vec3::from(it).as_vec3().extend(0.0));
    let normal = stated.and_then(|it| (*normals * Vec3A::from_vec4(it) * side).try_normalize());
    let position = face.corner + first * u + second * v;
    let lift = LIFT * space.atlas.texel as f32 + 1e-6 * (position.abs() + first.abs() + second.abs()).max_element();
    (
        Point {
            position: position + flat * lift,
            normal: normal.filter(|it| it.dot(flat) > 0.0).unwrap_or(flat),
            flat,
        },
        [u, v],
    )
}

impl Sites {
    pub fn new(space: &Space) -> Self {
        let (atlas, size) = (space.atlas, space.atlas.size);
        // For each texel: the square of its distance from the nearest face, that face, and which side.
        let mut owners = vec![(2.1, u32::MAX, false); size.element_product() as usize];
        for (index, face) in (0..).zip(&space.faces) {
            for is_back in (0..space.surface(face).sides()).map(|side| side == 1) {
                let corners = atlas.places(space.surface(face), face.triangle as usize, is_back);
                for texel in unwrap::texels_around(corners) {
                    let (owner, (_, distance)) =
                        (&mut owners[(texel.y * size.x + texel.x) as usize], nearest(corners, texel.as_vec2() + NUDGE));
                    if distance < owner.0 {
                        *owner = (distance, index, is_back);
                    }
                }
            }
        }
        let mut sites = Self { list: Vec::new(), by_texel: vec![u32::MAX; owners.len()], size };
        for (texel, (_, face, is_back)) in (0..).zip(owners) {
            let Some(face) = space.faces.get(face as usize) else { continue };
            let (surface, at) = (space.surface(face), UVec2::new(texel % size.x, texel / size.x));
            let (weights, _) = nearest(atlas.places(surface, face.triangle as usize, is_back), at.as_vec2() + NUDGE);
            let (point, weights) = point_on(space, face, weights, is_back);
            let (albedo, is_lit) = (surface.finish.albedo(space.spot(face, weights)), !surface.piece.stated.is_unlit);
            sites.by_texel[texel as usize] = sites.list.len() as u32;
            sites.list.push(Site { point, albedo, at, chart: chart_of(atlas, face), is_back, is_lit });
        }
        sites
    }

    /// The index of a texel's site.
    pub fn at(&self, texel: IVec2) -> Option<usize> {
        let texel = Some(texel.as_uvec2()).filter(|texel| texel.cmplt(self.size).all())?;
        Some(self.by_texel[(texel.y * self.size.x + texel.x) as usize] as usize).filter(|&it| it < self.list.len())
    }

    /// The site next to one in its chart, along one of the ways [`AROUND`].
    pub fn neighbour(&self, site: &Site, way: usize) -> Option<usize> {
        let is_of_chart =
            |&other: &usize| (self.list[other].chart, self.list[other].is_back) == (site.chart, site.is_back);
        self.at(site.at.as_ivec2() + IVec2::from(AROUND[way])).filter(is_of_chart)
    }

    /// The site nearest to where a ray has struck.
    pub fn struck(&self, space: &Space, hit: &Hit, is_back: bool) -> Option<usize> {
        let (face, [u, v]) = (&space.faces[hit.face], hit.weights);
        let [a, b, c] = space.atlas.places(space.surface(face), face.triangle as usize, is_back);
        self.at((a + (b - a) * u + (c - a) * v + 0.5).as_ivec2())
    }
}
