//! OpenGL's combined samplers as a texture and a sampler each.
//!
//! A sampler can only ever be a whole argument of a call, at a place where the function takes one. That tells it from
//! a local variable of the same name, which Horde3D's own shaders have.

use super::{
    declaration::{self, Declaration},
    tokens::{self, TokenTree},
};
use naga::ShaderStage;
use rustc_hash::{FxHashMap, FxHashSet};

/// Returns the texture and sampler types that a combined type splits into.
pub fn split_type(combined: &str) -> Option<(&'static str, &'static str)> {
    match combined {
        "sampler2D" => Some(("texture2D", "sampler")),
        "sampler3D" => Some(("texture3D", "sampler")),
        "samplerCube" => Some(("textureCube", "sampler")),
        "sampler2DShadow" => Some(("texture2D", "samplerShadow")),
        _ => None,
    }
}

/// Returns the names of the two halves of a sampler.
pub fn halves(name: &str) -> [String; 2] {
    [format!("{name}_vzt"), format!("{name}_vzs")]
}

pub struct Samplers {
    /// The combined type of each uniform.
    globals: FxHashMap<String, String>,
    /// Each of the author's functions with each place at which it takes a sampler.
    takers: FxHashSet<(String, usize)>,
    stage: ShaderStage,
}

/// Returns the type and name of a parameter that is a sampler.
fn parameter(trees: &[TokenTree]) -> Option<(&TokenTree, Option<&TokenTree>)> {
    let at = trees.iter().position(|tree| split_type(&tree.text).is_some())?;
    Some((&trees[at], trees.get(at + 1)))
}

impl Samplers {
    pub fn new(declarations: &[Vec<TokenTree>], stage: ShaderStage) -> Self {
        let mut samplers = Self { globals: FxHashMap::default(), takers: FxHashSet::default(), stage };
        for trees in declarations {
            if let Some((name, parameters)) = declaration::function(trees) {
                let places = parameters.arguments().enumerate().filter(|(_, trees)| parameter(trees).is_some());
                samplers.takers.extend(places.map(|(place, _)| (name.text.clone(), place)));
            } else if let Some(Declaration { kind, variables, .. }) =
                Declaration::parse(trees).filter(|it| split_type(&it.kind.text).is_some())
            {
                samplers
                    .globals
                    .extend(variables.iter().map(|variable| (variable.name.text.clone(), kind.text.clone())));
            }
        }
        samplers
    }

    /// Rewrites the parameters and calls of one top-level declaration.
    pub fn rewrite(&self, trees: &mut Vec<TokenTree>) {
        let mut known = self.globals.clone();
        if declaration::function(trees).is_some() {
            let at = trees.len() - 2;
            for own in trees[at].inner.split_mut(|tree| tree.is(",")) {
                let Some((kind, name)) = parameter(own) else { continue };
                let (name, (texture, sampler)) =
                    (name.map_or("vz", |name| &name.text), split_type(&kind.text).unwrap_or_default());
                let [first, second] = halves(name);
                known.insert(name.into(), kind.text.clone());
                own.iter_mut().for_each(|tree| tree.text.clear());
                own[0].text = format!("{texture} {first}, {sampler} {second}");
            }
        }
        tokens::each_list(trees, &mut |list| {
            for at in 1..list.len() {
                if let [name, call] = &mut list[at - 1..=at]
                    && call.is("(")
                {
                    self.rewrite_call(name, call, &known);
                }
            }
        });
    }

    fn rewrite_call(&self, name: &mut TokenTree, call: &mut TokenTree, known: &FxHashMap<String, String>) {
        let is_builtin = ["texture", "texel", "shadow2D"].iter().any(|start| name.text.starts_with(start));
        let mut samples = false;
        for (place, argument) in call.inner.split_mut(|tree| tree.is(",")).enumerate() {
            let [only] = argument else { continue };
            let (Some(kind), [texture, sampler]) = (known.get(&only.text), halves(&only.text)) else { continue };
            if self.takers.contains(&(name.text.clone(), place)) {
                only.text = format!("{texture}, {sampler}");
            } else if is_builtin && place == 0 {
                (only.text, samples) = (format!("{kind}({texture}, {sampler})"), true);
            }
        }
        if !samples {
            return;
        }
        let is_shadow = name.text.starts_with("shadow2D");
        let old =
            ["texture2D", "texture3D", "textureCube", "shadow2D"].iter().find_map(|old| name.text.strip_prefix(old));
        if let Some(variant) = old {
            name.text = format!("texture{}", variant.trim_end_matches("ARB").trim_end_matches("EXT"));
        }
        // Only fragments have the neighbours from which a level is chosen.
        if self.stage != ShaderStage::Fragment && matches!(&*name.text, "texture" | "textureProj") {
            name.text.push_str("Lod");
            call.inner.push(call.like(", 0.0"));
        }
        // The old shadow functions give four equal numbers, and the new ones give one.
        if is_shadow {
            *call = call.around(vec![name.clone(), call.clone()]);
            name.text = "vec4".into();
        }
    }
}
