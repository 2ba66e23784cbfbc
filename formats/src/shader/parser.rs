//! The grammar of the `[[FX]]` section.

use super::{Section, effect::*, flag_bit, tokens::Tokens};
use crate::{Result, SourceLocation, keyword::Keyword};

/// The version of Vizir's additions and of the inputs that WGSL code is given.
const VERSION: f32 = 1.0;

pub(super) fn parse(section: &Section) -> Result<Effect> {
    let tokens = &mut Tokens::new(section)?;
    let mut effect = Effect::default();
    while !tokens.peek().is_empty() {
        let place = tokens.place();
        if tokens.eat("context") {
            context(tokens, &mut effect, None)?;
        } else if tokens.eat("shading") {
            shading(tokens, &mut effect)?;
        } else if let Some(backend) = tokens.take(|word| Backend::from_word(word).ok()) {
            tokens.expect("{")?;
            while !tokens.eat("}") {
                tokens.expect("context")?;
                context(tokens, &mut effect, Some(backend))?;
            }
        } else {
            declaration(tokens, &mut effect, place)?;
            tokens.expect(";")?;
        }
    }
    Ok(effect)
}

fn declaration(tokens: &mut Tokens, effect: &mut Effect, place: SourceLocation) -> Result<()> {
    let is_vector = tokens.eat("float4");
    if is_vector || tokens.eat("float") {
        let name = input_name(tokens, effect)?;
        let default = if tokens.eat("=") { uniform_value(tokens, is_vector)? } else { [0.0; 4] };
        effect.uniforms.push(UniformDeclaration { place, name, is_vector, default });
    } else if let Some(kind) = tokens.take(|word| SamplerKind::from_word(word).ok()) {
        let name = input_name(tokens, effect)?;
        let mut sampler = SamplerDeclaration { place, name, kind, max_anisotropy: 8, ..Default::default() };
        if tokens.eat("=") {
            tokens.expect("sampler_state")?;
            entries(tokens, |tokens, key| sampler_state(tokens, key, &mut sampler))?;
        }
        effect.samplers.push(sampler);
    } else if tokens.eat("buffer") {
        let name = input_name(tokens, effect)?;
        effect.buffers.push(name);
    } else if tokens.eat("lightmap") {
        effect.light_map = Some(flag(tokens)?.name);
    } else if tokens.eat("version") {
        let version = tokens.number()?;
        if version != VERSION {
            return Err(place.error(format!("the file has version {version}; this Vizir reads version {VERSION}")));
        }
    } else {
        return Err(
            tokens.expected("float, float4, sampler2D, samplerCube, sampler3D, buffer, context, shading or a backend")
        );
    }
    Ok(())
}

/// Reads a declared name, and skips any annotation after it.
fn name(tokens: &mut Tokens) -> Result<String> {
    let name = tokens.identifier()?;
    if tokens.eat("<") {
        while tokens.take(|token| (!token.is_empty() && token != ">").then_some(())).is_some() {}
        tokens.expect(">")?;
    }
    Ok(name)
}

fn input_name(tokens: &mut Tokens, effect: &Effect) -> Result<String> {
    let place = tokens.place();
    let name = name(tokens)?;
    let uniforms = effect.uniforms.iter().map(|uniform| &uniform.name);
    if uniforms.chain(effect.samplers.iter().map(|it| &it.name)).chain(&effect.buffers).any(|known| *known == name) {
        return Err(place.error(format!("{name} is declared twice")));
    }
    Ok(name)
}

fn uniform_value(tokens: &mut Tokens, is_vector: bool) -> Result<[f32; 4]> {
    if !is_vector {
        return Ok([tokens.number()?, 0.0, 0.0, 0.0]);
    }
    tokens.expect("{")?;
    let mut value = [tokens.number()?, 0.0, 0.0, 0.0];
    for component in &mut value[1..] {
        if tokens.eat(",") {
            *component = tokens.number()?;
        }
    }
    tokens.expect("}").map(|()| value)
}

/// Reads `{ key = value; ... }`. `entry` gets the key in lower case, reads the value, and says if it knew the key.
fn entries(tokens: &mut Tokens, mut entry: impl FnMut(&mut Tokens, &str) -> Result<bool>) -> Result<()> {
    tokens.expect("{")?;
    while !tokens.eat("}") {
        let place = tokens.place();
        let key = tokens.identifier()?;
        tokens.expect("=")?;
        if !entry(tokens, &key.to_ascii_lowercase())? {
            return Err(place.error(format!("unknown key \"{key}\"")));
        }
        tokens.expect(";")?;
    }
    Ok(())
}

fn sampler_state(tokens: &mut Tokens, key: &str, sampler: &mut SamplerDeclaration) -> Result<bool> {
    match key {
        "texture" => sampler.texture = Some(tokens.string()?),
        // Bindings are numbered by the engine, so OpenGL's texture units have no meaning here.
        "texunit" => _ = tokens.number()?,
        "address" => sampler.address = tokens.keyword()?,
        "filter" => sampler.filter = tokens.keyword()?,
        "maxanisotropy" => sampler.max_anisotropy = (tokens.number()? as u16).min(16).next_power_of_two(),
        "usage" => sampler.usage = tokens.keyword()?,
        "optional" => sampler.is_optional = tokens.keyword()?,
        "texels" => sampler.texels = tokens.keyword()?,
        _ => return Ok(false),
    }
    Ok(true)
}

struct Flag {
    bit: u32,
    name: String,
}

fn flag(tokens: &mut Tokens) -> Result<Flag> {
    let flag = tokens.take(|name| Some(Flag { bit: flag_bit(name)?, name: name.into() }));
    flag.ok_or_else(|| tokens.expected("a flag such as _F05_AlphaTest"))
}

/// Reads a list of flags, and returns their mask.
fn flags(tokens: &mut Tokens) -> Result<u32> {
    let mut mask = flag(tokens)?.bit;
    while tokens.eat(",") {
        mask |= flag(tokens)?.bit;
    }
    Ok(mask)
}

fn shading(tokens: &mut Tokens, effect: &mut Effect) -> Result<()> {
    let place = tokens.place();
    let mut shading = Shading { name: tokens.string()?, ..Shading::default() };
    if effect.shadings.iter().any(|known| known.name == shading.name) {
        return Err(place.error(format!("shading \"{}\" is declared twice", shading.name)));
    }
    entries(tokens, |tokens, key| {
        match key {
            "flag" => shading.flag = Some(flag(tokens)?.name),
            "class" => shading.class = Some(tokens.string()?),
            "doublesided" => shading.double_sided = tokens.keyword()?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    effect.shadings.push(shading);
    Ok(())
}

fn context(tokens: &mut Tokens, effect: &mut Effect, backend: Option<Backend>) -> Result<()> {
    let place = tokens.place();
    let name = name(tokens)?;
    let states = RenderStates {
        depth_test: true,
        depth_write: true,
        depth_function: DepthFunction::LessEqual,
        cull: CullMode::Back,
        blend: None,
        alpha_to_coverage: false,
        fill: FillMode::Solid,
        depth_bias: 0,
    };
    let mut context = Context {
        place,
        name,
        backend,
        programs: Vec::new(),
        states,
        patch_vertices: 1,
        when: 0,
        unless: 0,
        has_weathering: false,
    };
    entries(tokens, |tokens, key| context_entry(tokens, key, &mut context))?;
    let key = |it: &Context| (it.backend, it.when, it.unless);
    if effect.contexts.iter().any(|known| known.name == context.name && key(known) == key(&context)) {
        return Err(context.place.error(format!("context {} is declared twice", context.name)));
    }
    let has = |stage| context.programs.iter().any(|program| program.stage == stage);
    let complete = match has(ProgramStage::ComputeShader) {
        true => context.programs.len() == 1,
        false => has(ProgramStage::VertexShader) && has(ProgramStage::PixelShader),
    };
    if !complete {
        let needs = "needs a VertexShader and a PixelShader, or a ComputeShader alone";
        return Err(context.place.error(format!("context {} {needs}", context.name)));
    }
    effect.contexts.push(context);
    Ok(())
}

fn context_entry(tokens: &mut Tokens, key: &str, context: &mut Context) -> Result<bool> {
    match key {
        "zenable" => context.states.depth_test = tokens.keyword()?,
        "zwriteenable" => context.states.depth_write = tokens.keyword()?,
        "zfunc" => context.states.depth_function = tokens.keyword()?,
        "cullmode" => context.states.cull = tokens.keyword()?,
        "blendmode" => context.states.blend = blend_mode(tokens)?,
        "alphatocoverage" => context.states.alpha_to_coverage = tokens.keyword()?,
        "fillmode" => context.states.fill = tokens.keyword()?,
        "zbias" => context.states.depth_bias = tokens.number()? as u8,
        "when" => context.when = flags(tokens)?,
        "unless" => context.unless = flags(tokens)?,
        "weathering" => context.has_weathering = tokens.keyword()?,
        "tesspatchvertices" => context.patch_vertices = (tokens.number()? as u32).max(1),
        _ => {
            let Ok(stage) = ProgramStage::from_word(key) else { return Ok(false) };
            let place = tokens.place();
            tokens.expect("compile")?;
            context.programs.retain(|program| program.stage != stage);
            context.programs.push(Program { place, stage, language: tokens.keyword()?, section: tokens.identifier()? });
        }
    }
    Ok(true)
}

/// The presets of `BlendMode`.
impl Keyword for Option<[BlendFactor; 2]> {
    const WORDS: &'static [(&'static str, Self)] = &[
        ("Replace", None),
        ("Blend", Some([BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha])),
        ("Add", Some([BlendFactor::One, BlendFactor::One])),
        ("AddBlended", Some([BlendFactor::SrcAlpha, BlendFactor::One])),
        ("Mult", Some([BlendFactor::DestColor, BlendFactor::Zero])),
    ];
}

fn blend_mode(tokens: &mut Tokens) -> Result<Option<[BlendFactor; 2]>> {
    if !tokens.eat("{") {
        return tokens.keyword();
    }
    let source = tokens.keyword()?;
    tokens.expect(",")?;
    let factors = [source, tokens.keyword()?];
    tokens.expect("}")?;
    Ok(Some(factors).filter(|&factors| factors != [BlendFactor::Zero; 2]))
}
