//! What an `[[FX]]` section declares.

use crate::{SourceLocation, keyword::keywords};

/// The inputs that materials can set, and the contexts in which the shader can draw.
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
    /// The shading modes that a whole view can be drawn in.
    pub shadings: Vec<Shading>,
    /// The flag that is set for a mesh that has a light map, if the shader supports light maps.
    pub light_map: Option<String>,
}

impl Effect {
    /// Returns the context of this name: the `OpenGL4` block's if it has one, else the top-level one.
    pub fn context(&self, name: &str) -> Option<&Context> {
        let for_backend =
            |backend| self.contexts.iter().find(|context| context.backend == backend && context.name == name);
        for_backend(Some(Backend::OpenGL4)).or_else(|| for_backend(None))
    }

    /// Like [`Effect::context`], among the contexts whose `when` and `unless` accept this mask of flags.
    pub fn context_for(&self, name: &str, flags: u32) -> Option<&Context> {
        let matches =
            |it: &&Context| it.name == name && (it.when == 0 || it.when & flags != 0) && it.unless & flags == 0;
        let for_backend = |backend| self.contexts.iter().filter(matches).find(|context| context.backend == backend);
        for_backend(Some(Backend::OpenGL4)).or_else(|| for_backend(None))
    }
}

/// A `shading` block: a mode, which a material chooses by its flag, and a view by its name.
#[derive(Clone, Debug, Default)]
pub struct Shading {
    /// The name by which a view selects the mode.
    pub name: String,
    /// The flag that the code and the contexts test for. The shader's default mode has none.
    pub flag: Option<String>,
    /// The class that replaces that of a material in this mode.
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
    /// The texture's dimension.
    pub kind: SamplerKind,
    /// The resource used where no material gives one; plain white if there is none.
    pub texture: Option<String>,
    /// The address mode.
    pub address: Address,
    /// The texture filter.
    pub filter: Filter,
    /// 1, 2, 4, 8 or 16.
    pub max_anisotropy: u16,
    /// Whether the code samples it, or uses it as a storage image.
    pub usage: TextureUsage,
    /// Whether the texels are colours or data.
    pub texels: Texels,
    /// WGSL code has it only under a material that gives it, and gets `WITH_` and its name defined then.
    pub is_optional: bool,
}

/// A `context` block: the programs and render states of one kind of pass.
#[derive(Clone, Debug)]
pub struct Context {
    /// Where it is declared.
    pub place: SourceLocation,
    /// The name by which pipelines refer to it.
    pub name: String,
    /// The backend block that contains it, if any.
    pub backend: Option<Backend>,
    /// A vertex and a pixel shader with any further stages, or one compute shader.
    pub programs: Vec<Program>,
    /// The fixed-function states.
    pub states: RenderStates,
    /// The size of a patch, for tessellation.
    pub patch_vertices: u32,
    /// A mask of flags. Unless it is 0, a material needs one of them.
    pub when: u32,
    /// A mask of flags, of which a material must have none.
    pub unless: u32,
    /// `Weathering`: under a sky it has a second program, for surfaces that may be wet or white.
    pub has_weathering: bool,
}

/// A `compile LANGUAGE SECTION` entry.
#[derive(Clone, Debug)]
pub struct Program {
    /// Where it is declared.
    pub place: SourceLocation,
    /// The shader stage that it is compiled for.
    pub stage: ProgramStage,
    /// The language of the code.
    pub language: Language,
    /// The section that holds the code.
    pub section: String,
}

/// A context's fixed-function states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RenderStates {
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
    /// `ZBias`: the slope-scaled depth bias, in pixels.
    pub depth_bias: u8,
}

impl RenderStates {
    /// Whether depth is tested the usual way: what is nearer passes, and what is farther fails.
    pub fn keeps_nearer(&self) -> bool {
        self.depth_test && matches!(self.depth_function, DepthFunction::Less | DepthFunction::LessEqual)
    }
}

keywords! {
    /// The dimension of a texture.
    SamplerKind {
        /// A 2D texture.
        Sampler2D,
        /// A cube map.
        SamplerCube,
        /// A 3D texture.
        Sampler3D,
    }
}

keywords! {
    /// The address mode: what is sampled outside a texture.
    Address {
        /// The texture repeats.
        Wrap,
        /// The edge texels extend outwards.
        Clamp,
        /// Transparent black.
        Border,
        /// The texture repeats, mirrored each time.
        Mirror,
    }
}

keywords! {
    /// A texture filter.
    Filter {
        /// Linear within and between mip levels.
        Trilinear,
        /// Linear within the nearest mip level.
        Bilinear,
        /// The nearest texel.
        None,
    }
}

keywords! {
    /// How code uses a texture.
    TextureUsage {
        /// As a sampled texture.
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
    ProgramStage {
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
        /// Nearer or equal ones.
        LessEqual,
        /// All.
        Always,
        /// Equal ones.
        Equal,
        /// Nearer ones.
        Less,
        /// Farther ones.
        Greater,
        /// Farther or equal ones.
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
        /// The whole triangle.
        Solid,
        /// Its edges, one pixel wide.
        Wireframe,
    }
}

keywords! {
    /// A factor of the blend equation.
    BlendFactor {
        /// 0.
        Zero,
        /// 1.
        One,
        /// The source alpha.
        SrcAlpha,
        /// 1 - the source alpha.
        OneMinusSrcAlpha,
        /// The destination alpha.
        DestAlpha,
        /// 1 - the destination alpha.
        OneMinusDestAlpha,
        /// The source colour.
        SrcColor,
        /// 1 - the source colour.
        OneMinusSrcColor,
        /// The destination colour.
        DestColor,
        /// 1 - the destination colour.
        OneMinusDestColor,
        /// The pixel shader's second colour.
        Src1Color,
    }
}
