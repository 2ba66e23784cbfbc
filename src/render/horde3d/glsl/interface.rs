//! What a GLSL shader exchanges with the outside, and the `main` that carries it in and out.

use super::{
    declaration::{Declaration, Variable},
    samplers,
    tokens::{self, TokenTree},
};
use crate::{
    model::content::builtin,
    render::shader::{
        code::ShaderCode,
        reflect::{MAX_SAMPLERS, MaterialSlot, VertexInput},
    },
};
use naga::ShaderStage;
use rustc_hash::FxHashSet;
use vizir_formats::{Result, SourceLocation, shader::Effect};

/// Horde3D's uniforms, each with its value in `engine.glsl`'s terms. `#` stands for an array's index.
const ENGINE_UNIFORMS: [(&str, &str); 19] = [
    ("frameBufSize", "vz.size"),
    ("viewMat", "vz.view_from_world"),
    ("viewMatInv", "vz.world_from_view"),
    ("projMat", "vz.gl_clip_from_view"),
    ("viewProjMat", "vz.gl_clip_from_world"),
    ("viewProjMatInv", "vz.world_from_gl_clip"),
    ("viewerPos", "vz.eye"),
    ("worldMat", "vz_world()"),
    ("worldNormalMat", "vz_normals()"),
    ("nodeId", "vz_instances[vz_instance].node"),
    ("lightPos", "vz.light_position"),
    ("lightDir", "vz.light_direction"),
    ("lightColor", "vz.light_color"),
    ("shadowSplitDists", "vz.shadow_splits"),
    ("shadowMats", "vz.shadow_from_world[#]"),
    ("shadowMapSize", "vz.shadow_map_size"),
    ("shadowBias", "vz.shadow_bias"),
    ("olayColor", "vz_row(0)"),
    ("sceneTime", "vz.time"),
];

/// Horde3D's long arrays. They are too large to copy, so `name[i]` becomes a call of `vz_name(i)`.
const ROW_ARRAYS: [&str; 4] = ["skinMatRows", "parPosArray", "parSizeAndRotArray", "parColorArray"];

/// Names that change, and what to. The last are free in old GLSL, and reserved now.
const RENAMED: [(&str, &str); 12] = [
    ("main", "vz_main"),
    ("gl_FragColor", "vz_FragData[0]"),
    ("gl_FragData", "vz_FragData"),
    ("gl_FragDepth", "vz_FragDepth"),
    ("gl_FragCoord", "vz_FragCoord"),
    ("gl_PointSize", "vz_PointSize"),
    ("gl_VertexID", "int(gl_VertexIndex)"),
    ("gl_InstanceID", "0"),
    ("matrixCompMult", "vz_matrixCompMult"),
    ("sample", "vz_sample"),
    ("sampler", "vz_sampler"),
    ("patch", "vz_patch"),
];

/// One vector that goes from the vertex to the fragment stage: a variable, or an element or column of one.
pub struct Varying {
    /// Such as `tsbMat[1]`.
    expression: String,
    /// Its qualifier and type.
    kind: String,
}

pub struct Interface<'a> {
    stage: ShaderStage,
    effect: &'a Effect,
    varyings: &'a mut Vec<Varying>,
    /// The line that gets the blame for code that the author did not write.
    place: &'a SourceLocation,
    /// The entries of [`RENAMED`] that the code uses.
    used: FxHashSet<&'static str>,
    /// Uniforms that are declared, since includes may repeat one.
    declared: FxHashSet<String>,
    inputs: Vec<VertexInput>,
    outputs: u32,
    /// Statements for before and after the author's `main`.
    before: ShaderCode,
    after: ShaderCode,
}

impl<'a> Interface<'a> {
    pub fn new(
        stage: ShaderStage,
        effect: &'a Effect,
        varyings: &'a mut Vec<Varying>,
        place: &'a SourceLocation,
    ) -> Self {
        Self {
            stage,
            effect,
            varyings,
            place,
            used: FxHashSet::default(),
            declared: FxHashSet::default(),
            inputs: Vec::new(),
            outputs: 0,
            before: ShaderCode::default(),
            after: ShaderCode::default(),
        }
    }

    pub fn rename_builtins(&mut self, trees: &mut Vec<TokenTree>) {
        tokens::each_list(trees, &mut |list| {
            for at in 0..list.len() {
                if let Some(&(old, new)) = RENAMED.iter().find(|(old, _)| list[at].is(old)) {
                    list[at].text = new.into();
                    self.used.insert(old);
                }
                let is_use = at == 0 || !matches!(&*list[at - 1].text, "vec2" | "vec3" | "vec4" | ".");
                if let [name, index, ..] = &mut list[at..]
                    && is_use
                    && index.is("[")
                    && ROW_ARRAYS.contains(&&*name.text)
                {
                    name.text.insert_str(0, "vz_");
                    *index = index.around(vec![index.like("int"), index.around(index.inner.clone())]);
                }
            }
        });
    }

    pub fn write_header(&self, source: &mut ShaderCode) {
        let mut text = String::from_utf8_lossy(builtin("shaders/include/engine.glsl").unwrap_or_default()).into_owned();
        if self.stage == ShaderStage::Vertex {
            // Lights are added in passes of their own, whose depths must agree to the last bit.
            text += "invariant gl_Position;\n";
        }
        if !self.effect.uniforms.is_empty() {
            text += &format!(
                "layout(set = 1, binding = 0) uniform VzMaterial {{ vec4 vz_values[{}]; }};",
                self.effect.uniforms.len()
            );
        }
        source.push(&text, self.place.clone());
    }

    pub fn declare(&mut self, declaration: &Declaration, source: &mut ShaderCode) -> Result<()> {
        let kind = declaration.kind;
        let is_vertex = self.stage == ShaderStage::Vertex;
        if declaration.has("precision") {
            return Ok(());
        }
        if let Some(block) = declaration.block {
            let index = self.effect.buffers.iter().position(|name| kind.is(name)).filter(|_| declaration.has("buffer"));
            let cause =
                format!("the block {} is not a buffer of the [[FX]] section; no other block is supported", kind.text);
            let binding = MaterialSlot::Buffer(index.ok_or_else(|| kind.place.error(cause))?).binding();
            let access =
                if self.stage == ShaderStage::Compute && !declaration.has("readonly") { "" } else { "readonly" };
            let packing =
                declaration.layout.iter().find(|entry| entry.starts_with("std")).map_or("std430", String::as_str);
            let head =
                kind.like(format!("layout({packing}, set = 1, binding = {binding}) {access} buffer {}", kind.text));
            tokens::write(&[&[head], block, &[kind.like(";")]].concat(), source);
        }
        for variable in &declaration.variables {
            let TokenTree { text: name, place, .. } = variable.name;
            if declaration.has("uniform") && (!self.declared.insert(name.clone()) || ROW_ARRAYS.contains(&&**name)) {
                continue;
            }
            if let Some(text) = self.texture(declaration, name) {
                source.push(&text, place.clone());
                continue;
            }
            let size = variable.size.map(|size| tokens::text(std::slice::from_ref(size))).unwrap_or_default();
            source.push(&format!("{} {name}{size};", kind.text), place.clone());
            // naga gives a global that is set from a uniform the value 0, so every first value is set in `main`.
            if let Some(value) = variable.value {
                tokens::write(
                    &[&[kind.like(format!("{name} ="))], value, &[kind.like(";")]].concat(),
                    &mut self.before,
                );
            }
            let is_input =
                declaration.has("in") || declaration.has("attribute") || declaration.has("varying") && !is_vertex;
            let is_output = !is_input && (declaration.has("out") || declaration.has("varying"));
            match (is_input, is_output) {
                _ if declaration.has("uniform") => self.uniform(kind, variable)?,
                (true, _) if is_vertex => self.attribute(declaration, variable, source),
                (true, _) => self.receive(kind, variable)?,
                (_, true) if is_vertex => self.send(declaration, variable)?,
                (_, true) => self.output(declaration, variable)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns the declaration of a sampler or an image, if the variable is one.
    fn texture(&self, declaration: &Declaration, name: &str) -> Option<String> {
        // One that the FX section lacks is an error only if it is used.
        let known = self.effect.samplers.iter().position(|sampler| sampler.name == name.trim_start_matches("vz_"));
        let index = known.unwrap_or(MAX_SAMPLERS + self.declared.len());
        let [mut texture_binding, mut sampler_binding] = [MaterialSlot::Texture(index), MaterialSlot::Sampler(index)]
            .map(|slot| format!("set = 1, binding = {}", slot.binding()));
        if declaration.kind.is("image2D") {
            let format = declaration.layout.iter().find(|entry| !entry.contains('=')).map_or("rgba8", String::as_str);
            return Some(format!(
                "layout({texture_binding}, {format}) {} image2D {name};",
                declaration.qualifiers.join(" ")
            ));
        }
        let (texture, sampler) = samplers::split_type(&declaration.kind.text)?;
        let [texture_name, sampler_name] = samplers::halves(name);
        if name == "shadowMap" {
            // These are `loop_shadow_map` and `shadow_sampler` in engine.wgsl.
            texture_binding = "set = 0, binding = 7".into();
            sampler_binding = "set = 0, binding = 8".into();
        }
        Some(format!(
            "layout({texture_binding}) uniform {texture} {texture_name}; \
             layout({sampler_binding}) uniform {sampler} {sampler_name};"
        ))
    }

    /// A uniform that neither the engine nor the FX section knows keeps its own first value, or 0, as in OpenGL.
    fn uniform(&mut self, kind: &TokenTree, variable: &Variable) -> Result<()> {
        let name = &variable.name.text;
        let own = self
            .effect
            .uniforms
            .iter()
            .position(|uniform| uniform.name == *name)
            .map(|index| format!("vz_values[{index}]"));
        let engine = ENGINE_UNIFORMS.iter().find(|(known, _)| known == name).map(|(_, value)| value.to_string());
        if let Some(value) = engine.or(own) {
            let value = if matches!(&*kind.text, "float" | "int" | "bool") && value.starts_with("vz_values") {
                value + ".x"
            } else {
                value
            };
            for (index, element) in
                elements(variable)?.into_iter().enumerate().take(if value.contains('#') { 4 } else { 1 })
            {
                let value = value.replace('#', &index.to_string());
                self.before.push(&format!("{element} = {}({value});", kind.text), variable.name.place.clone());
            }
        }
        Ok(())
    }

    fn attribute(&mut self, declaration: &Declaration, variable: &Variable, source: &mut ShaderCode) {
        let TokenTree { text: name, place, .. } = variable.name;
        let location = self.inputs.len() as u32;
        let stored = if name == "joints" { "uvec4" } else { "vec4" };
        source.push(&format!("layout(location = {location}) in {stored} vz_in{location};"), place.clone());
        self.before.push(&format!("{name} = {}(vec4(vz_in{location}));", declaration.kind.text), place.clone());
        self.inputs.push(VertexInput { location, name: Some(name.clone()), declared_location: declaration.location() });
    }

    fn send(&mut self, declaration: &Declaration, variable: &Variable) -> Result<()> {
        for (expression, kind) in vectors(declaration.kind, variable)? {
            let is_flat = declaration.has("flat") || kind.starts_with(['i', 'u']);
            let qualifier = if is_flat {
                "flat"
            } else {
                ["noperspective", "centroid"].into_iter().find(|name| declaration.has(name)).unwrap_or("")
            };
            self.after.push(&format!("vz_varying{} = {expression};", self.varyings.len()), variable.name.place.clone());
            self.varyings.push(Varying { expression, kind: format!("{qualifier} {kind}") });
        }
        Ok(())
    }

    /// What the vertex stage does not send stays 0.
    fn receive(&mut self, kind: &TokenTree, variable: &Variable) -> Result<()> {
        for (expression, _) in vectors(kind, variable)? {
            if let Some(index) = self.varyings.iter().position(|varying| varying.expression == expression) {
                self.before.push(&format!("{expression} = vz_varying{index};"), variable.name.place.clone());
            }
        }
        Ok(())
    }

    fn output(&mut self, declaration: &Declaration, variable: &Variable) -> Result<()> {
        let first = declaration.location().unwrap_or(self.outputs.trailing_ones());
        for (location, element) in (first..4).zip(elements(variable)?) {
            let padding = match &*declaration.kind.text {
                "float" => ", 0.0, 0.0, 1.0",
                "vec2" => ", 0.0, 1.0",
                "vec3" => ", 1.0",
                _ => "",
            };
            self.after
                .push(&format!("vz_FragData[{location}] = vec4({element}{padding});"), variable.name.place.clone());
            self.outputs |= 1 << location;
        }
        Ok(())
    }

    /// Returns the vertex attributes.
    pub fn write_main(self, source: &mut ShaderCode) -> Result<Vec<VertexInput>> {
        if !self.used.contains("main") {
            return Err(self.place.error("the section has no main function"));
        }
        let direction = if self.stage == ShaderStage::Vertex { "out" } else { "in" };
        let [mut head, mut before, mut after] = [const { String::new() }; 3];
        let own = (0..)
            .zip(self.varyings.iter())
            .map(|(index, varying)| (format!("vz_varying{index}"), varying.kind.as_str()));
        let all = [("vz_instance_index".to_owned(), "flat uint")].into_iter().chain(own);
        for (location, (name, kind)) in all.enumerate().filter(|_| self.stage != ShaderStage::Compute) {
            let (qualifier, kind) = kind.split_once(' ').unwrap_or_default();
            head += &format!("layout(location = {location}) {qualifier} {direction} {kind} {name};\n");
        }
        if self.stage == ShaderStage::Vertex {
            before += "vz_instance = uint(gl_InstanceIndex); vz_instance_index = vz_instance;";
            after += "gl_Position = vz_clip(gl_Position);";
        } else if self.stage == ShaderStage::Fragment {
            before += "vz_instance = vz_instance_index; vz_FragCoord = vec4(gl_FragCoord.xy, vz_depth(gl_FragCoord.z), gl_FragCoord.w);";
            let legacy =
                if self.used.contains("gl_FragData") { 0b1111 } else { u32::from(self.used.contains("gl_FragColor")) };
            for location in (0..4).filter(|location| (self.outputs | legacy) & 1 << location != 0) {
                head += &format!("layout(location = {location}) out vec4 vz_out{location};\n");
                after += &format!("vz_out{location} = vz_FragData[{location}];");
            }
            if self.used.contains("gl_FragDepth") {
                before += "vz_FragDepth = vz_FragCoord.z;";
                after += "gl_FragDepth = vz_depth(clamp(vz_FragDepth, 0.0, 1.0));";
            }
        }
        source.push(&format!("{head}void main() {{ {before}"), self.place.clone());
        source.append_code(&self.before);
        source.push("vz_main();", self.place.clone());
        source.append_code(&self.after);
        source.push(&format!("{after} }}"), self.place.clone());
        Ok(self.inputs)
    }
}

/// The variable itself or, if it is an array, each of its elements.
fn elements(Variable { name, size, .. }: &Variable) -> Result<Vec<String>> {
    let Some(size) = size else { return Ok(vec![name.text.clone()]) };
    let count = tokens::text(&size.inner).parse::<u8>();
    let count =
        count.map_err(|_| name.place.error(format!("the size of {} must be a plain number up to 255", name.text)))?;
    Ok((0..count).map(|index| format!("{}[{index}]", name.text)).collect())
}

/// Returns the scalars or vectors that a variable is made of, each with its type.
fn vectors(kind: &TokenTree, variable: &Variable) -> Result<Vec<(String, String)>> {
    let shape = kind
        .text
        .strip_prefix("mat")
        .and_then(|shape| Some((shape.get(..1)?.parse::<u8>().ok()?, shape.chars().last()?)));
    let split = |element: String| match shape {
        Some((columns, rows)) => {
            (0..columns).map(|column| (format!("{element}[{column}]"), format!("vec{rows}"))).collect()
        }
        None => vec![(element, kind.text.clone())],
    };
    Ok(elements(variable)?.into_iter().flat_map(split).collect())
}
