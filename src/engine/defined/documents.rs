//! Checks the commands that define resources, and converts them to the documents that files would be parsed into.

use crate::command::{DefineMaterial, DefineMesh, DefineTexture};
use glam::Vec3;
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation,
    geometry::Geometry,
    material::{
        AlphaSource, CUTOUT_CLASS, MODEL_SHADER, Material, Sampler, TRANSLUCENT_CLASS, Uniform,
        model_shader::{MapSlot, flag, uniform},
    },
    texture,
};

pub fn geometry(mesh: &DefineMesh) -> Result<Geometry> {
    let count = mesh.positions.len();
    let indices = mesh.indices.as_deref().map_or_else(|| (0..count as u32).collect(), <[u32]>::to_vec);
    if indices.is_empty() || !indices.len().is_multiple_of(3) {
        let what = if mesh.indices.is_some() { "indices" } else { "positions and no indices" };
        return Err(Error::new(format!("the mesh has {} {what}, and needs three for each triangle", indices.len())));
    } else if let Some(index) = indices.iter().find(|&&index| index as usize >= count) {
        return Err(Error::new(format!("the index {index} is past the mesh's {count} positions")));
    }
    let normals = match per_vertex("normals", mesh.normals.as_deref(), count)? {
        [] => vertex_normals(&mesh.positions, &indices),
        given => given.iter().enumerate().map(|(index, &normal)| unit_normal(index, normal)).collect::<Result<_>>()?,
    };
    let to_snorm16 = |normal: Vec3| (normal * f32::from(i16::MAX)).round().as_i16vec3().into();
    Ok(Geometry {
        positions: mesh.positions.to_vec(),
        normals: normals.into_iter().map(to_snorm16).collect(),
        uvs: [per_vertex("uvs", mesh.uvs.as_deref(), count)?.into(), Vec::new()],
        colors: per_vertex("colors", mesh.colors.as_deref(), count)?.into(),
        indices,
        ..Geometry::default()
    })
}

/// A vertex attribute, which is empty if it was not given.
fn per_vertex<'a, T>(name: &str, attribute: Option<&'a [T]>, count: usize) -> Result<&'a [T]> {
    match attribute {
        Some(items) if items.len() != count => {
            Err(Error::new(format!("the mesh has {count} positions, and {} {name}", items.len())))
        }
        _ => Ok(attribute.unwrap_or_default()),
    }
}

fn unit_normal(index: usize, normal: [f32; 3]) -> Result<Vec3> {
    let unit = Vec3::from(normal).as_dvec3().try_normalize();
    unit.map(|unit| unit.as_vec3()).ok_or_else(|| Error::new(format!("the normal of vertex {index} has no length")))
}

/// For each vertex, the area-weighted mean of its triangles' normals.
fn vertex_normals(positions: &[[f32; 3]], indices: &[u32]) -> Vec<Vec3> {
    let mut sums = vec![glam::DVec3::ZERO; positions.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| Vec3::from(positions[index as usize]).as_dvec3());
        // The cross product's length is twice the area.
        let normal = (b - a).cross(c - a);
        for &index in triangle {
            sums[index as usize] += normal;
        }
    }
    sums.into_iter().map(|sum| sum.normalize_or(glam::DVec3::Y).as_vec3()).collect()
}

/// The texture as a PNG file.
pub fn image(image: &DefineTexture) -> Result<Vec<u8>> {
    let [width, height] = image.size;
    let needed = 4 * u128::from(width) * u128::from(height);
    if width.max(height) > texture::MAX_SIDE {
        let cause = format!("a texture of {width} by {height} is past the limit of {} a side", texture::MAX_SIDE);
        return Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded));
    } else if needed == 0 {
        return Err(Error::new("a texture is at least 1 by 1"));
    } else if image.pixels.len() as u128 != needed {
        let given = image.pixels.len();
        return Err(Error::new(format!("a texture of {width} by {height} has {needed} bytes of RGBA, not {given}")));
    }
    Ok(texture::encode_png(width, height, &image.pixels))
}

/// The least and the greatest alpha of a texture.
#[derive(Clone, Copy)]
pub struct AlphaRange {
    min: u8,
    max: u8,
}

impl AlphaRange {
    const OPAQUE: Self = Self { min: u8::MAX, max: u8::MAX };

    pub fn of(image: &DefineTexture) -> Self {
        let alphas = image.pixels.as_chunks::<4>().0.iter().map(|&[.., alpha]| alpha);
        Self { min: alphas.clone().min().unwrap_or(u8::MAX), max: alphas.max().unwrap_or(u8::MAX) }
    }
}

/// A defined texture, as a material needs it.
pub struct MapSource<'a> {
    pub resource: &'a str,
    pub alpha_range: AlphaRange,
}

/// `texture` finds a defined texture by its name.
pub fn material<'a>(defined: &DefineMaterial, texture: impl Fn(&str) -> Result<MapSource<'a>>) -> Result<Material> {
    let opacity = defined.opacity.unwrap_or(1.0);
    if !(0.0..=1.0).contains(&opacity) {
        return Err(Error::new(format!("opacity is {opacity}, and must be 0 to 1")));
    } else if let Some(shininess) = defined.shininess.filter(|&shininess| shininess < 1.0) {
        return Err(Error::new(format!("shininess is {shininess}, and must be 1 or more")));
    } else if [defined.color, defined.specular, defined.emission].iter().flatten().flatten().any(|&light| light < 0.0) {
        return Err(Error::new("color, specular and emission cannot be below 0"));
    }
    let place = SourceLocation::file(&format!("material \"{}\"", defined.name));
    let find = |name: &Option<String>| name.as_deref().map(&texture).transpose();
    let color_map = find(&defined.color_map)?;
    let normal_map = find(&defined.normal_map)?;
    let emissive_map = find(&defined.emissive_map)?;

    let flags = [
        (flag::NORMAL_MAP, normal_map.is_some()),
        (flag::UNLIT, defined.unlit == Some(true)),
        (flag::EMISSIVE_MAP, emissive_map.is_some()),
        (flag::VERTEX_COLORS, defined.vertex_colors == Some(true)),
        (flag::NO_ALBEDO_MAP, color_map.is_none()),
    ];
    let class = match color_map.as_ref().map_or(AlphaRange::OPAQUE, |map| map.alpha_range) {
        AlphaRange { min: u8::MAX, .. } if opacity == 1.0 => String::new(),
        // Its solid texels hide what lies behind them, and cast whole shadows.
        AlphaRange { max: u8::MAX, .. } if opacity == 1.0 => CUTOUT_CLASS.into(),
        _ => TRANSLUCENT_CLASS.into(),
    };
    let default_emission = if emissive_map.is_some() { [1.0; 3] } else { [0.0; 3] };
    let value = |name: &str, [red, green, blue]: [f32; 3], fourth| Uniform {
        place: place.clone(),
        name: name.into(),
        value: [red, green, blue, fourth],
    };
    let uniforms = vec![
        value(uniform::DIFFUSE, defined.color.unwrap_or([1.0; 3]), opacity),
        value(uniform::SPECULAR, defined.specular.unwrap_or_default(), defined.shininess.unwrap_or(20.0)),
        value(uniform::EMISSION, defined.emission.unwrap_or(default_emission), 0.0),
    ];
    let sampler = |slot: MapSlot, map: Option<MapSource>| {
        Some(Sampler {
            place: place.clone(),
            name: slot.sampler().into(),
            map: map?.resource.into(),
            mipmaps: true,
            alpha: if slot == MapSlot::Albedo { AlphaSource::Stored } else { AlphaSource::None },
            ..Sampler::default()
        })
    };
    let samplers = [
        sampler(MapSlot::Albedo, color_map),
        sampler(MapSlot::Normal, normal_map),
        sampler(MapSlot::Emissive, emissive_map),
    ];
    Ok(Material {
        name: Some(defined.name.clone()),
        class,
        double_sided: defined.double_sided == Some(true),
        shader: Some((MODEL_SHADER.into(), place.clone())),
        flags: flags.into_iter().filter(|&(_, is_set)| is_set).map(|(flag, _)| flag.into()).collect(),
        samplers: samplers.into_iter().flatten().collect(),
        uniforms,
        place,
        ..Material::default()
    })
}
