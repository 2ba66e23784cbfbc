//! `.material.xml`: Horde3D's materials, with additions. See `docs/formats.md`.

pub mod model_shader;

use crate::{
    Result, SourceLocation, WarningKind, Warnings,
    keyword::{Keyword, keywords},
    shader::{self, Address},
    xml::{self, Element, Writer},
};
use glam::{Affine2, DAffine2};

/// The class that the importer gives see-through materials, and the built-in pipeline draws last.
pub const TRANSLUCENT_CLASS: &str = "Translucent";

/// The class of a see-through material that has solid texels too, which write depth and cast shadows.
pub const CUTOUT_CLASS: &str = "Translucent.Cutout";

/// The built-in shader, which imported materials use.
pub const MODEL_SHADER: &str = "builtin:shaders/model.shader";

/// A shader with its flags, textures and uniform values.
#[derive(Clone, Debug, Default)]
pub struct Material {
    /// Where it was read.
    pub place: SourceLocation,
    /// The name that the artist gave it.
    pub name: Option<String>,
    /// A dotted path, by which pipeline stages select it.
    pub class: String,
    /// Another material, whose values override this one's.
    pub link: Option<String>,
    /// Both sides are drawn, whatever a context's `CullMode` says.
    pub double_sided: bool,
    /// Its emission is off while a sky gives daylight.
    pub dusk: bool,
    /// The shader's resource name, and the line that gives it.
    pub shader: Option<(String, SourceLocation)>,
    /// Names such as `_F05_AlphaTest`.
    pub flags: Vec<String>,
    /// The textures.
    pub samplers: Vec<Sampler>,
    /// The uniform values.
    pub uniforms: Vec<Uniform>,
    /// For each of the shader's buffers, its name and a `.compute.xml` resource.
    pub buffers: Vec<(String, String)>,
}

/// A texture for one of the shader's samplers.
#[derive(Clone, Debug, Default)]
pub struct Sampler {
    /// Where it was read.
    pub place: SourceLocation,
    /// The sampler's name in the shader.
    pub name: String,
    /// The image's resource name.
    pub map: String,
    /// Whether mipmaps are generated.
    pub mipmaps: bool,
    /// Whether texels are decoded from sRGB even where the shader does not ask for it.
    pub srgb: bool,
    /// Overrides of the shader's `Address` along U and V.
    pub address: [Option<Address>; 2],
    /// The source of the alpha that the shader samples.
    pub alpha: AlphaSource,
    /// An override of the shader's `Filter`.
    pub filter: Option<Filtering>,
    /// Overrides the UVs that the shader would read the texture at.
    pub uv_mapping: Option<UvMapping>,
}

/// How one texture lies on a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UvMapping {
    /// The mesh's UV set, 0 or 1.
    pub set: usize,
    /// From that set to the image. In both, V runs from the bottom of the image up.
    pub transform: Affine2,
}

impl UvMapping {
    /// The first set as it is.
    pub const IDENTITY: Self = Self { set: 0, transform: Affine2::IDENTITY };

    /// The transform's attributes, column by column: `uFromV` is what the image's u gains with the mesh's v.
    const KEYS: [&str; 6] = ["uFromU", "vFromU", "uFromV", "vFromV", "offsetU", "offsetV"];

    fn read(sampler: &Element) -> Result<Option<Self>> {
        let set = sampler.count("uvSet")?;
        if let Some(set @ 2..) = set {
            return Err(sampler.error(format!("uvSet is {set}, and must be 0 or 1")));
        }
        let columns = sampler.numbers(Self::KEYS, DAffine2::IDENTITY.to_cols_array())?;
        let transform = Affine2::from_cols_array(&columns.map(|value| value as f32));
        let is_given = set.is_some() || transform != Affine2::IDENTITY;
        Ok(is_given.then(|| Self { set: set.unwrap_or(0) as usize, transform }))
    }

    fn write(&self, out: &mut Writer) {
        out.value("uvSet", self.set);
        let values = self.transform.to_cols_array().into_iter().zip(Affine2::IDENTITY.to_cols_array());
        for (key, (value, _)) in Self::KEYS.into_iter().zip(values).filter(|(_, (value, default))| value != default) {
            out.value(key, value);
        }
    }
}

keywords! {
    /// A texture filter.
    Filtering {
        /// Bilinear samples of the two nearest mip levels, blended.
        Trilinear,
        /// The nearest texel of the nearest mip level.
        Nearest,
        /// Four texels of the nearest mip level.
        Bilinear,
        /// Several trilinear samples along the pixel's footprint, which keeps oblique surfaces sharp.
        Anisotropic,
    }
}

keywords! {
    /// Where a texture's alpha comes from.
    AlphaSource {
        /// The image's alpha.
        Stored,
        /// One minus the image's alpha.
        Inverse,
        /// No alpha: every texel is opaque.
        None,
        /// The luminance: white is opaque.
        Luminance,
        /// One minus the luminance: black is opaque.
        InverseLuminance,
    }
}

/// A value for one of the shader's uniforms.
#[derive(Clone, Debug)]
pub struct Uniform {
    /// Where it was read.
    pub place: SourceLocation,
    /// The uniform's name in the shader.
    pub name: String,
    /// The four components. A `float` uniform takes the first.
    pub value: [f32; 4],
}

const COMPONENTS: [&str; 4] = ["a", "b", "c", "d"];
const ADDRESSES: [&str; 2] = ["addressU", "addressV"];

impl Material {
    /// Reads a file.
    pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, Some("Material"), warnings, |root| {
            let mut material = Self {
                place: root.place(),
                name: root.string("name"),
                class: root.string("class").unwrap_or_default(),
                link: root.string("link"),
                double_sided: root.keyword("doubleSided")?.unwrap_or(false),
                dusk: root.keyword("dusk")?.unwrap_or(false),
                ..Self::default()
            };
            root.children().try_for_each(|child| material.read_child(&child))?;
            Ok(material)
        })
    }

    fn read_child(&mut self, child: &Element) -> Result<()> {
        match child.name() {
            "Shader" if self.shader.is_none() => self.shader = Some((child.required_string("source")?, child.place())),
            "ShaderFlag" => match child.required_string("name")? {
                name if shader::flag_bit(&name).is_some() => self.flags.push(name),
                name => child.warn(WarningKind::Unknown, format!("\"{name}\" is not a flag such as _F05_AlphaTest")),
            },
            "Sampler" => {
                child.allow(&["allowCompression"]);
                self.samplers.push(Sampler {
                    place: child.place(),
                    name: child.required_string("name")?,
                    map: child.required_string("map")?,
                    mipmaps: child.keyword("mipmaps")?.unwrap_or(true),
                    srgb: child.keyword("sRGB")?.unwrap_or(false),
                    address: [child.keyword(ADDRESSES[0])?, child.keyword(ADDRESSES[1])?],
                    alpha: child.keyword("alpha")?.unwrap_or_default(),
                    filter: child.keyword("filter")?,
                    uv_mapping: UvMapping::read(child)?,
                });
            }
            "Uniform" => self.uniforms.push(Uniform {
                place: child.place(),
                name: child.required_string("name")?,
                value: child.numbers(COMPONENTS, [0.0; 4])?.map(|value| value as f32),
            }),
            "DataBuffer" => self.buffers.push((child.required_string("name")?, child.required_string("source")?)),
            _ => child.skip(),
        }
        Ok(())
    }

    /// The file's bytes.
    pub fn write(&self) -> Vec<u8> {
        let mut out = Writer::new();
        out.open("Material").optional("name", self.name.as_deref());
        out.optional("class", Some(self.class.as_str()).filter(|class| !class.is_empty()));
        out.optional("link", self.link.as_deref()).keyword("doubleSided", self.double_sided, false);
        out.keyword("dusk", self.dusk, false);
        if let Some((source, _)) = &self.shader {
            out.open("Shader").text("source", source).close();
        }
        for flag in &self.flags {
            out.open("ShaderFlag").text("name", flag).close();
        }
        for sampler in &self.samplers {
            out.open("Sampler").text("name", &sampler.name).text("map", &sampler.map);
            out.keyword("mipmaps", sampler.mipmaps, true).keyword("sRGB", sampler.srgb, false);
            for (key, address) in ADDRESSES.into_iter().zip(sampler.address) {
                out.optional(key, address.map(Keyword::word));
            }
            out.optional("filter", sampler.filter.map(Keyword::word));
            out.keyword("alpha", sampler.alpha, AlphaSource::Stored);
            if let Some(mapping) = &sampler.uv_mapping {
                mapping.write(&mut out);
            }
            out.close();
        }
        for uniform in &self.uniforms {
            out.open("Uniform").text("name", &uniform.name);
            for (key, value) in COMPONENTS.into_iter().zip(uniform.value) {
                out.value(key, value);
            }
            out.close();
        }
        for (name, source) in &self.buffers {
            out.open("DataBuffer").text("name", name).text("source", source).close();
        }
        out.finish()
    }
}

/// Whether a class matches a stage's filter: `A` matches `A` and `A.B`, `~A` all others, and an empty filter all.
pub fn class_matches(class: &str, filter: &str) -> bool {
    let path = filter.strip_prefix('~').unwrap_or(filter);
    let is_within = class.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    filter.is_empty() || is_within != filter.starts_with('~')
}
