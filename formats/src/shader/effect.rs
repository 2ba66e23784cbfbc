//! What an `[[FX]]` section declares.

use crate::{SourceLocation, keyword::keywords};

/// The inputs that materials can set, and the ways in which the shader can draw.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// `float` and `float4` declarations.
    pub uniforms: Vec<UniformDeclaration>,
    /// Sampler declarations.
    pub samplers: Vec<SamplerDeclaration>,
    /// The names of `buffer` declarations.
    pub buffers: Vec<String>,
    /// The contexts of every backend.
    pub contexts: Vec<Context>,
    /// The modes that it can draw a whole view in.
    pub shadings: Vec<Shading>,
    /// The flag with which it draws a mesh that has a light map, if it can.
    pub light_map: Option<String>,
}

impl Effect {
    /// The context that Vizir draws by this name: the `OpenGL4` block's if it has one, else the top-level one.
    pub fn context(&self, name: &str) -> Option<&Context> {
        let of = |backend| self.contexts.iter().find(|context| context.backend == backend && context.name == name);
        of(Some(Backend::OpenGL4)).or_else(|| of(None))
    }

    /// Like [`Effect::context`], among the contexts that take a material with this mask of flags.
    pub fn context_for(&self, name: &str, flags: u32) -> Option<&Context> {
        let fits = |it: &&Context| it.name == name && (it.when == 0 || it.when & flags != 0) && it.unless & flags == 0;
        let of = |backend| self.contexts.iter().filter(fits).find(|context| context.backend == backend);
        of(Some(Backend::OpenGL4)).or_else(|| of(None))
    }
}

/// A `shading` block: a mode, which a material chooses by its flag, and a view by its name.
#[derive(Clone, Debug, Default)]
pub struct Shading {
    /// What a view calls it.
    pub name: String,
    /// What the code and the contexts test for. The shader's plain mode has none.
    pub flag: Option<String>,
    /// Takes the place of the class of a material in this mode.
    pub class: Option<String>,
    /// Whether both sides of a material in this mode are drawn.
    pub double_sided: bool,
}

/// A `float` or a `float4`.
#[derive(Clone, Debug)]
pub struct UniformDeclaration {
    /// Where it is declared.
    pub place: SourceLocation,
    /// Its name in materials and code.
    pub name: String,
    /// Whether it is a `float4`.
    pub is_vector: bool,
    /// Its value where no material sets it.
    pub default: [f32; 4],
}

/// A texture input with its `sampler_state`.
#[derive(Clone, Debug, Default)]
pub struct SamplerDeclaration {
    /// Where it is declared.
    pub place: SourceLocation,
    /// Its name in materials and code.
    pub name: String,
    /// The texture's shape.
    pub kind: SamplerKind,
    /// The resource used where no material gives one; plain white if there is none.
    pub texture: Option<String>,
    /// What lies outside the image.
    pub address: Address,
    /// How texels are blended.
    pub filter: Filter,
    /// 1, 2, 4, 8 or 16.
    pub max_anisotropy: u16,
    /// How the code uses it.
    pub usage: Usage,
    /// What the texels mean.
    pub texels: Texels,
}

/// One way of drawing: programs and render states.
#[derive(Clone, Debug)]
pub struct Context {
    /// Where it is declared.
    pub place: SourceLocation,
    /// What pipelines call it.
    pub name: String,
    /// The block that it stands in, if any.
    pub backend: Option<Backend>,
    /// A vertex and a pixel shader with any further stages, or one compute shader.
    pub programs: Vec<Program>,
    /// The fixed-function states.
    pub states: States,
    /// The size of a patch, for tessellation.
    pub patch_vertices: u32,
    /// A mask of flags. Unless it is 0, a material needs one of them.
    pub when: u32,
    /// A mask of flags, of which a material must have none.
    pub unless: u32,
}

/// A `compile LANGUAGE SECTION` entry.
#[derive(Clone, Debug)]
pub struct Program {
    /// Where it stands.
    pub place: SourceLocation,
    /// The key that it is given for.
    pub stage: Stage,
    /// The language of the code.
    pub language: Language,
    /// The section that holds the code.
    pub section: String,
}

/// A context's fixed-function states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct States {
    /// `ZEnable`: whether depth is tested and may be written.
    pub depth_test: bool,
    /// `ZWriteEnable`.
    pub depth_write: bool,
    /// `ZFunc`, in which less means nearer.
    pub depth_function: DepthFunction,
    /// `CullMode`.
    pub cull: CullMode,
    /// `BlendMode` as source and destination factors; `None` replaces.
    pub blend: Option<[BlendFactor; 2]>,
    /// `AlphaToCoverage`.
    pub alpha_to_coverage: bool,
    /// `FillMode`.
    pub fill: FillMode,
    /// `ZBias`: triangles are pushed away by the depth that they gain over so many pixels.
    pub depth_bias: u8,
}

impl States {
    /// Whether depth is tested the usual way: what is nearer passes, and what is farther fails.
    pub fn keeps_nearer(&self) -> bool {
        self.depth_test && matches!(self.depth_function, DepthFunction::Less | DepthFunction::LessEqual)
    }
}

keywords! {
    /// The shape of a texture.
    SamplerKind {
        /// Flat.
        Sampler2D,
        /// Six faces.
        SamplerCube,
        /// A volume.
        Sampler3D,
    }
}

keywords! {
    /// What lies outside a texture.
    Address {
        /// It repeats.
        Wrap,
        /// Its edge goes on.
        Clamp,
        /// Transparent black.
        Border,
        /// It repeats, flipped each time.
        Mirror,
    }
}

keywords! {
    /// How texels are blended.
    Filter {
        /// Within and between levels.
        Trilinear,
        /// Within the nearest level.
        Bilinear,
        /// Not at all.
        None,
    }
}

keywords! {
    /// How code uses a texture.
    Usage {
        /// It samples it.
        Texture,
        /// A compute shader reads it.
        ComputeImageRO,
        /// A compute shader writes it.
        ComputeImageWO,
        /// A compute shader reads and writes it.
        ComputeImageRW,
    }
}

keywords! {
    /// What a texture's texels mean.
    Texels {
        /// Numbers, which the code gets as they are stored.
        Data,
        /// sRGB colours, which the code gets in linear light, multiplied by alpha.
        Color,
    }
}

keywords! {
    /// A block of contexts for one of Horde3D's renderers.
    Backend {
        /// Desktop OpenGL 4.
        OpenGL4,
        /// OpenGL ES 3.
        OpenGLES3,
    }
}

keywords! {
    /// A programmable stage.
    Stage {
        /// Runs for each vertex.
        VertexShader,
        /// Runs for each fragment.
        PixelShader,
        /// Runs for each primitive.
        GeometryShader,
        /// Runs for each patch.
        TessControlShader,
        /// Runs for each tessellated vertex.
        TessEvalShader,
        /// Runs outside any draw.
        ComputeShader,
    }
}

keywords! {
    /// The language of a code section.
    Language {
        /// WebGPU's.
        Wgsl,
        /// OpenGL's.
        Glsl,
    }
}

keywords! {
    /// Which fragments pass the depth test.
    DepthFunction {
        /// Nearer or level ones.
        LessEqual,
        /// All.
        Always,
        /// Level ones.
        Equal,
        /// Nearer ones.
        Less,
        /// Farther ones.
        Greater,
        /// Farther or level ones.
        GreaterEqual,
    }
}

keywords! {
    /// Which triangles are not drawn.
    CullMode {
        /// Those that face away.
        Back,
        /// Those that face the camera.
        Front,
        /// All are drawn.
        None,
    }
}

keywords! {
    /// What is drawn of a triangle.
    FillMode {
        /// All of it.
        Solid,
        /// Its edges, one pixel wide.
        Wireframe,
    }
}

keywords! {
    /// What a colour is multiplied by in blending.
    BlendFactor {
        /// 0.
        Zero,
        /// 1.
        One,
        /// The fragment's alpha.
        SrcAlpha,
        /// 1 - the fragment's alpha.
        OneMinusSrcAlpha,
        /// The picture's alpha.
        DestAlpha,
        /// 1 - the picture's alpha.
        OneMinusDestAlpha,
        /// The fragment's colour.
        SrcColor,
        /// 1 - the fragment's colour.
        OneMinusSrcColor,
        /// The picture's colour.
        DestColor,
        /// 1 - the picture's colour.
        OneMinusDestColor,
    }
}
