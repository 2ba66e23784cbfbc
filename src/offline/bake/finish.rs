//! What a material does to diffuse light.

use crate::{model::content::Content, scene};
use glam::{Vec2, Vec3A, Vec4, Vec4Swizzles};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    Result, SourceLocation, Warnings,
    bake::checksum,
    geometry::Geometry,
    material::{DIFFUSE_UNIFORM, Material, Sampler, TRANSLUCENT_CLASS},
    shader::{Effect, Shader, flag_bit},
    texture::{self, RgbaImage, Texture},
};

/// The side of the small copy in which an image's colours are looked up. It stands for the mean over a texel.
const THUMBNAIL: u32 = 32;
/// No paint gives back more, and the bounces of one that gave back all would never end.
const MAX_ALBEDO: f32 = 0.95;
const MAX_GLOW: f32 = 1e6;
const MAX_LINKS: usize = 16;

/// A material's values, with its images not yet decoded. Those of a shader of the user's are read by the model
/// shader's names.
pub struct Stated {
    diffuse: Vec4,
    /// With the opacity floor in w.
    emission: Vec4,
    uv_sets: Vec4,
    uv_transform: Vec4,
    /// The albedo, opacity and emissive maps.
    maps: [Option<Sampler>; 3],
    has_vertex_colors: bool,
    is_tested: bool,
    is_blended: bool,
    pub is_unlit: bool,
    pub is_two_sided: bool,
    /// Whether its shader can draw it with a light map.
    pub takes_light_map: bool,
    pub checksum: u32,
}

/// Reads each material, shader and image once.
#[derive(Default)]
pub struct Statements {
    materials: FxHashMap<String, Arc<Stated>>,
    effects: FxHashMap<String, Effect>,
    images: FxHashMap<String, u32>,
}

impl Statements {
    pub fn get(&mut self, content: &Content, name: &str, referenced_at: &SourceLocation) -> Result<Arc<Stated>> {
        if !self.materials.contains_key(name) {
            let stated = self.read(content, name, referenced_at)?;
            self.materials.insert(name.into(), Arc::new(stated));
        }
        Ok(self.materials[name].clone())
    }

    fn read(&mut self, content: &Content, name: &str, referenced_at: &SourceLocation) -> Result<Stated> {
        let mut material = linked(content, name, referenced_at)?;
        let (shader, place) = material.shader.clone().unwrap_or_default();
        if !self.effects.contains_key(&shader) && !shader.is_empty() {
            let file = content.read(&shader, &place)?;
            self.effects.insert(shader.clone(), Shader::read(&file.place, &file.bytes)?.effect);
        }
        let effect = self.effects.entry(shader).or_default();
        material.shade(&effect.shadings, None);
        let value = |name: &str, otherwise: Vec4| {
            let own = material.uniforms.iter().rfind(|it| it.name == name).map(|it| it.value);
            own.or_else(|| effect.uniforms.iter().find(|it| it.name == name).map(|it| it.default))
                .map_or(otherwise, Vec4::from)
        };
        // Another shader may give a flag's number another meaning.
        let is_model = effect.uniforms.iter().any(|it| it.name == "matOpacityFloor");
        let has = |flag| is_model && flag_bit(flag).is_some_and(|bit| material.flag_mask() & bit != 0);
        // A monitor's map is no file.
        let map = |(name, is_read): (&str, bool)| {
            material.samplers.iter().rfind(|it| it.name == name).filter(|it| is_read && content.has(&it.map)).cloned()
        };
        let maps = [("albedoMap", !has("_F12_")), ("opacityMap", has("_F07_")), ("emissiveMap", has("_F08_"))];
        let mut stated = Stated {
            diffuse: value(DIFFUSE_UNIFORM, Vec4::new(0.5, 0.5, 0.5, 1.0)),
            emission: value("matEmissiveCol", Vec4::ZERO).with_w(value("matOpacityFloor", Vec4::ZERO).x),
            uv_sets: value("matUvSets", Vec4::ZERO),
            uv_transform: value("matUvTransform", Vec4::new(1.0, 1.0, 0.0, 0.0)),
            maps: maps.map(map),
            has_vertex_colors: has("_F09_"),
            is_tested: has("_F05_"),
            is_blended: material.is_of_class(TRANSLUCENT_CLASS),
            is_unlit: has("_F06_"),
            is_two_sided: material.double_sided,
            takes_light_map: effect.light_map.is_some() && !has("_F06_"),
            checksum: 0,
        };
        let Stated { has_vertex_colors, is_tested, is_blended, is_unlit, is_two_sided, takes_light_map, .. } = stated;
        let switches = [has_vertex_colors, is_tested, is_blended, is_unlit, is_two_sided, takes_light_map];
        let values = [stated.diffuse, stated.emission, stated.uv_sets, stated.uv_transform].map(<[f32; 4]>::from);
        let mut images = [[0; 2]; 3];
        for (sums, map) in images.iter_mut().zip(&stated.maps).filter_map(|(sums, map)| Some((sums, map.as_ref()?))) {
            if !self.images.contains_key(&map.map) {
                self.images.insert(map.map.clone(), checksum([&content.read(&map.map, &map.place)?.bytes[..]]));
            }
            *sums = [self.images[&map.map], map.alpha as u32];
        }
        stated.checksum =
            checksum([&switches.map(u8::from), bytemuck::cast_slice(&values), bytemuck::cast_slice(&images)]);
        Ok(stated)
    }
}

/// A material, with the values of its links after its own.
fn linked(content: &Content, name: &str, referenced_at: &SourceLocation) -> Result<Material> {
    let read = |name: &str, referenced_at: &SourceLocation| {
        scene::material::read(content, name, referenced_at, &mut Warnings::default())
    };
    let mut material = read(name, referenced_at)?;
    for _ in 0..MAX_LINKS {
        let Some(link) = material.link.take() else { break };
        let Material { link, uniforms, samplers, .. } = read(&link, &material.place)?;
        material.link = link;
        material.uniforms.extend(uniforms);
        material.samplers.extend(samplers);
    }
    Ok(material)
}

/// An image that repeats.
struct Table<T> {
    size: [u32; 2],
    texels: Vec<T>,
}

impl<T: Copy> Table<T> {
    fn at(&self, uv: Vec2) -> T {
        let [x, y] = [(uv.x, self.size[0]), (-uv.y, self.size[1])]
            .map(|(along, side)| (((along - along.floor()) * side as f32) as u32).min(side - 1));
        self.texels[(y * self.size[0] + x) as usize]
    }
}

fn linear(bytes: [u8; 4]) -> Vec3A {
    static CURVE: std::sync::LazyLock<[f32; 256]> =
        std::sync::LazyLock::new(|| std::array::from_fn(|byte| texture::linear_from_srgb(byte as f64 / 255.0) as f32));
    Vec3A::from([0, 1, 2].map(|channel| CURVE[usize::from(bytes[channel])]))
}

fn thumbnail(image: &RgbaImage, map: &Sampler) -> Table<Vec3A> {
    let size = [image.width(), image.height()].map(|side| side.min(THUMBNAIL));
    let mut sums = vec![Vec4::ZERO; (size[0] * size[1]) as usize];
    for (x, y, texel) in image.enumerate_pixels() {
        let weight = f32::from(texture::alpha(texel.0, map.alpha)) + 1e-3;
        sums[(y * size[1] / image.height() * size[0] + x * size[0] / image.width()) as usize] +=
            linear(texel.0).extend(1.0) * weight;
    }
    Table { size, texels: sums.into_iter().map(|sum| Vec3A::from_vec4(sum / sum.w)).collect() }
}

/// A material with its images.
pub struct Finish {
    pub stated: Arc<Stated>,
    /// Of the albedo and emissive maps.
    colors: [Option<Table<Vec3A>>; 2],
    /// Of the albedo and opacity maps.
    alphas: [Option<Table<u8>>; 2],
}

/// A point of a mesh: the vertices of its triangle, and their weights.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub geometry: &'a Geometry,
    pub vertices: [u32; 3],
    pub weights: Vec3A,
}

impl Spot<'_> {
    /// The stream's value there, or `None` if the geometry lacks the stream.
    pub fn blend<T: Copy>(&self, stream: &[T], read: impl Fn(T) -> Vec4) -> Option<Vec4> {
        (0..3).map(|at| Some(read(*stream.get(self.vertices[at] as usize)?) * self.weights[at])).sum()
    }
}

impl Finish {
    pub fn new(stated: Arc<Stated>, content: &Content) -> Result<Self> {
        let mut finish = Self { stated: stated.clone(), colors: [None, None], alphas: [None, None] };
        for (slot, map) in stated.maps.iter().enumerate().filter_map(|(slot, map)| Some((slot, map.as_ref()?))) {
            let file = content.read(&map.map, &map.place)?;
            let image = Texture::read(&map.map, &file.bytes).map_err(|fault| file.place.error(fault))?.into_image();
            if slot != 1 {
                finish.colors[slot / 2] = Some(thumbnail(&image, map));
            }
            if slot != 2 && finish.is_see_through() {
                let texels = image.pixels().map(|texel| texture::alpha(texel.0, map.alpha)).collect();
                finish.alphas[slot] = Some(Table { size: [image.width(), image.height()], texels });
            }
        }
        Ok(finish)
    }

    pub fn is_see_through(&self) -> bool {
        self.stated.is_blended || self.stated.is_tested
    }

    pub fn may_glow(&self) -> bool {
        self.stated.is_unlit || self.stated.emission.xyz().max_element() > 0.0
    }

    /// `set` is the place of the map's UV set among the material's.
    fn look_up<T: Copy>(&self, table: &Option<Table<T>>, set: usize, spot: Spot) -> Option<T> {
        let (table, Stated { uv_sets, uv_transform, .. }) = (table.as_ref()?, &*self.stated);
        let uv = spot.blend(&spot.geometry.uvs[usize::from(uv_sets[set] > 0.5)], |[u, v]| Vec4::new(u, v, 0.0, 0.0));
        Some(table.at(uv.unwrap_or_default().xy() * uv_transform.xy() + uv_transform.zw()))
    }

    fn vertex_color(&self, spot: Spot) -> Vec4 {
        let colors = if self.stated.has_vertex_colors { &spot.geometry.colors[..] } else { &[] };
        spot.blend(colors, |bytes| linear(bytes).extend(f32::from(bytes[3]) / 255.0)).unwrap_or(Vec4::ONE)
    }

    fn color(&self, spot: Spot) -> Vec3A {
        let texel = self.look_up(&self.colors[0], 0, spot).unwrap_or(Vec3A::ONE);
        (Vec3A::from_vec4(self.stated.diffuse * self.vertex_color(spot)) * texel).max(Vec3A::ZERO)
    }

    /// The share of light that it gives back.
    pub fn albedo(&self, spot: Spot) -> Vec3A {
        if self.stated.is_unlit { Vec3A::ZERO } else { self.color(spot).min(Vec3A::splat(MAX_ALBEDO)) }
    }

    /// Its own light. An unlit surface shines with its colour.
    pub fn glow(&self, spot: Spot) -> Vec3A {
        let own = Vec3A::from_vec4(self.stated.emission) * self.look_up(&self.colors[1], 3, spot).unwrap_or(Vec3A::ONE);
        if self.stated.is_unlit { own + self.color(spot) } else { own }.clamp(Vec3A::ZERO, Vec3A::splat(MAX_GLOW))
    }

    /// The share of light that passes it, or `None` where it is solid. Glass tints that as far as it is opaque.
    pub fn through(&self, spot: Spot) -> Option<Vec3A> {
        let Stated { diffuse, emission, is_tested, is_blended, .. } = *self.stated;
        let alpha = |map| self.look_up(&self.alphas[map], map, spot).map_or(1.0, |alpha| f32::from(alpha) / 255.0);
        let opacity = (emission.w + (diffuse.w - emission.w) * alpha(0) * alpha(1)) * self.vertex_color(spot).w;
        if is_tested && opacity < 0.5 || is_blended && opacity <= 0.0 {
            return Some(Vec3A::ONE);
        }
        (is_blended && opacity < 0.995)
            .then(|| Vec3A::ONE.lerp(self.color(spot).min(Vec3A::ONE), opacity) * (1.0 - opacity))
    }
}
