//! What the ray tracer loads and keeps: materials, images and particle effects.

use super::{
    image::{Image, Map},
    look::{Look, Recipe, Role},
};
use crate::{
    model::content::{BUILTIN, Content},
    render::assets::textures::Request,
    scene::{
        self,
        graph::{Node, NodeId, Serial},
        material_overrides::{MaterialOverrides, Values},
        outputs::{self, OUTPUT_IS_FLAT, OutputCamera},
        world::World,
    },
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use vizir_formats::{
    Result, SourceLocation, WarningKind, Warnings,
    material::{Filtering, Material, Sampler},
    particle::ParticleEffect,
    pipeline::Conventions,
    scene::{Kind, Topology},
    shader::{Effect, SamplerDeclaration, Shader, Texels},
    texture::{RgbaImage, Texture},
};

/// The longest chain of links between materials.
const MAX_LINKS: usize = 16;

/// What the settings say of materials.
#[derive(Clone)]
pub struct Finish {
    pub anisotropy: u16,
    pub filtering: Option<Filtering>,
    /// The view's mode.
    pub shading: Option<String>,
}

/// What a camera has drawn for one picture.
struct OutputImage {
    camera: NodeId,
    /// The camera's.
    scope: Arc<[Serial]>,
    /// The index of the image that materials name, and of the one that stands for it.
    placeholder: usize,
    image: usize,
}

pub struct Library {
    pub finish: Finish,
    /// For each role, by resource name.
    recipes: [FxHashMap<String, Recipe>; 3],
    shaders: FxHashMap<String, Arc<Effect>>,
    pub effects: FxHashMap<String, ParticleEffect>,
    pub images: Vec<Image>,
    requests: FxHashMap<Request, usize>,
    /// The indices of the images that have been freed.
    vacant: Vec<usize>,
    /// The names of the textures that cameras outside its world draw.
    pub host_outputs: Vec<String>,
    /// Their images are the last.
    outputs: Vec<OutputImage>,
    /// The images that are not yet read, each with the line that asks for it.
    awaited: Vec<(usize, Request, SourceLocation)>,
    /// The graph's shape when all was last loaded.
    shape: Arc<()>,
    pub warnings: Warnings,
}

/// The material of a node that is traced, and what it is to the node.
fn worn(kind: &Kind) -> Option<(Role, &String)> {
    match kind {
        Kind::Mesh(mesh) if mesh.topology == Topology::TriangleList => Some((Role::Model, &mesh.material)),
        Kind::Sky(material) => Some((Role::Sky, material)),
        Kind::Emitter(emitter) => Some((Role::Particle, &emitter.material)),
        _ => None,
    }
}

impl Library {
    pub fn new(finish: Finish) -> Self {
        let (recipes, shaders, effects, images, requests, awaited, shape, warnings) = Default::default();
        Self {
            finish,
            recipes,
            shaders,
            effects,
            images,
            requests,
            vacant: Vec::new(),
            host_outputs: Vec::new(),
            outputs: Vec::new(),
            awaited,
            shape,
            warnings,
        }
    }

    /// Loads what the world's nodes need, frees the rest, and gives all that is wrong.
    pub fn follow(&mut self, world: &World) -> Vec<vizir_formats::Error> {
        if Arc::ptr_eq(&self.shape, world.graph.shape()) {
            return Vec::new();
        }
        self.sweep(world);
        let mut problems = Vec::new();
        let mut drawn = self.host_outputs.clone();
        for (_, node) in world.graph.iter() {
            problems.extend(self.add(node, &world.content).err().filter(|problem| !problems.contains(problem)));
            drawn.extend(node.output().map(|output| output.name.clone()));
        }
        let is_drawn = |request: &Request| request.resource.as_ref().is_some_and(|name| drawn.contains(name));
        let prepare = |request: &Request, referenced_at: &SourceLocation| match is_drawn(request) {
            true => Err(referenced_at.error(OUTPUT_IS_FLAT)),
            false => request.prepare(&world.content, referenced_at, u32::MAX),
        };
        let wanted = self.awaited.par_drain(..).filter(|(_, request, _)| !is_drawn(request) || !request.is_flat());
        let read = wanted.map(|(at, request, referenced_at)| (at, prepare(&request, &referenced_at), request));
        for (index, texture, request) in read.collect::<Vec<_>>() {
            match texture {
                Ok((texture, _)) => self.images[index].texture = texture,
                Err(problem) => {
                    // Whatever asks for it next gets the same error.
                    self.requests.remove(&request);
                    self.recipes.iter_mut().for_each(|recipes| recipes.retain(|_, recipe| !recipe.uses(index)));
                    problems.push(problem);
                }
            }
        }
        if problems.is_empty() {
            self.shape = world.graph.shape().clone();
        }
        problems
    }

    /// Frees what no node uses.
    fn sweep(&mut self, world: &World) {
        let kinds = || world.graph.ids().map(|id| &world.graph[id].kind);
        let worn: FxHashSet<(Role, &String)> = kinds().filter_map(worn).collect();
        for role in [Role::Model, Role::Particle, Role::Sky] {
            self.recipes[role as usize].retain(|name, _| worn.contains(&(role, name)));
        }
        let effects: FxHashSet<&String> =
            kinds().filter_map(|kind| if let Kind::Emitter(it) = kind { Some(&it.effect) } else { None }).collect();
        self.effects.retain(|name, _| effects.contains(name));

        let recipes = || self.recipes.iter().flat_map(FxHashMap::values);
        let shaders: FxHashSet<&String> = recipes().filter_map(|it| Some(&it.layers[0].1.shader.as_ref()?.0)).collect();
        self.shaders.retain(|name, _| name.starts_with(BUILTIN) || shaders.contains(name));
        let images: FxHashSet<usize> = recipes().flat_map(|it| it.maps.iter().flatten()).map(|map| map.image).collect();
        self.requests.retain(|_, index| images.contains(index));
        self.vacant = (0..self.images.len()).filter(|index| !images.contains(index)).collect();
        self.vacant.iter().for_each(|&index| self.images[index].texture = RgbaImage::new(1, 1).into());
    }

    /// How many materials and images it holds.
    pub fn counts(&self) -> Vec<(&'static str, usize)> {
        vec![("materials", self.recipes.iter().map(FxHashMap::len).sum()), ("textures", self.requests.len())]
    }

    pub fn recipe(&self, role: Role, name: &str) -> &Recipe {
        &self.recipes[role as usize][name]
    }

    /// A node's material, with the values that commands have set and the pictures of its own monitors' cameras.
    pub fn look(&self, role: Role, name: &str, node: &Node, overrides: &MaterialOverrides, own: &Values) -> Look {
        let mut look = self.recipe(role, name).look(overrides, own);
        for map in look.maps.iter_mut().flatten() {
            let candidates = self.outputs.iter().filter(|output| output.placeholder == map.image);
            map.image = outputs::nearest(&node.scope, candidates.map(|it| (&*it.scope, it.image))).unwrap_or(map.image);
        }
        look
    }

    /// Gives a camera black images, for each way in which materials read its texture, until [`Library::end_outputs`].
    pub fn start_output(&mut self, camera: &OutputCamera) {
        let named = self.requests.iter().filter(|(request, _)| request.resource.as_ref() == Some(&camera.output.name));
        for (_, &placeholder) in named {
            let (scope, image) = (camera.node.scope.clone(), self.images.len());
            let texture = RgbaImage::from_pixel(1, 1, [0, 0, 0, 255].into()).into();
            self.images.push(Image { texture, is_srgb: self.images[placeholder].is_srgb });
            self.outputs.push(OutputImage { camera: camera.id, scope, placeholder, image });
        }
    }

    pub fn fill_output(&mut self, camera: NodeId, texture: &Texture) {
        for output in self.outputs.iter().filter(|output| output.camera == camera) {
            self.images[output.image].texture = texture.clone();
        }
    }

    pub fn end_outputs(&mut self) {
        self.images.truncate(self.images.len() - self.outputs.drain(..).len());
    }

    fn add(&mut self, node: &Node, content: &Content) -> Result<()> {
        if let Kind::Emitter(emitter) = &node.kind
            && !self.effects.contains_key(&emitter.effect)
        {
            let resource = content.read(&emitter.effect, &node.place)?;
            let effect = ParticleEffect::read(&resource.place, &resource.bytes, &mut self.warnings)?;
            self.effects.insert(emitter.effect.clone(), effect);
        }
        let Some((role, material)) = worn(&node.kind) else {
            if matches!(node.kind, Kind::Mesh(_) | Kind::Compute(_) | Kind::Overlay(_)) {
                let cause = "the ray tracer leaves out lines, points, drawn buffers and overlays";
                self.warnings.add(WarningKind::Unsupported, &node.place, cause);
            }
            return Ok(());
        };
        if !self.recipes[role as usize].contains_key(material) {
            let recipe = self.read(role, material, (content, &node.place))?;
            self.recipes[role as usize].insert(material.clone(), recipe);
        }
        Ok(())
    }

    fn shader(&mut self, name: &str, (content, referenced_at): (&Content, &SourceLocation)) -> Result<Arc<Effect>> {
        if !self.shaders.contains_key(name) {
            let resource = content.read(name, referenced_at)?;
            self.shaders.insert(name.into(), Shader::read(&resource.place, &resource.bytes)?.effect.into());
        }
        Ok(self.shaders[name].clone())
    }

    fn read(
        &mut self,
        role: Role,
        name: &str,
        (content, referenced_at): (&Content, &SourceLocation),
    ) -> Result<Recipe> {
        let (mut layers, mut next) = (Vec::<(String, Material)>::new(), Some((name.to_owned(), referenced_at.clone())));
        while let Some((name, referenced_at)) = next {
            if layers.len() > MAX_LINKS {
                return Err(referenced_at
                    .error(format!("the link to \"{name}\" makes a circle, or a chain of over {MAX_LINKS}")));
            }
            let material = scene::material::read(content, &name, &referenced_at, &mut self.warnings)?;
            next = material.link.clone().map(|link| (link, material.place.clone()));
            layers.push((name, material));
        }
        let material = &layers[0].1;
        let (shader, place) = material.shader.clone().unwrap_or_else(|| (role.shader().into(), material.place.clone()));
        let (own, builtin) =
            (self.shader(&shader, (content, &place))?, self.shader(role.shader(), (content, referenced_at))?);
        if shader != role.shader() {
            let cause = format!("the ray tracer cannot run \"{shader}\"; it shades as {} does", role.shader());
            self.warnings.add(WarningKind::Material, &place, cause);
        }
        scene::material::check_names(material, &own, &mut self.warnings);
        let mut recipe = Recipe::new(role, layers, [&builtin, &own]);
        for flag in recipe.choose_flags(shader == role.shader(), self.finish.shading.as_deref()) {
            let cause = format!("the ray tracer has no {flag}, and draws the material without it");
            self.warnings.add(WarningKind::Material, &recipe.layers[0].1.place, cause);
        }
        for (slot, wanted) in recipe.wanted_maps() {
            let [declared, stated] = [&builtin, &own].map(|it| it.samplers.iter().find(|it| it.name == wanted));
            let given = recipe.layers.iter().flat_map(|(_, it)| &it.samplers).rfind(|it| it.name == wanted);
            if let Some(declared) = declared.filter(|declared| stated.is_some_and(|it| it.kind == declared.kind)) {
                recipe.maps[slot] = given.map(|given| self.map(declared, given));
            }
        }
        Ok(recipe)
    }

    fn map(&mut self, declaration: &SamplerDeclaration, given: &Sampler) -> Map {
        let image = *self
            .requests
            .entry(Request::new(declaration, Some(given), Conventions::Vizir))
            .or_insert_with_key(|request| {
                let is_srgb = declaration.texels == Texels::Color || given.srgb;
                let image = Image { texture: RgbaImage::new(1, 1).into(), is_srgb };
                let index = self.vacant.pop().unwrap_or(self.images.len());
                match self.images.get_mut(index) {
                    Some(vacant) => *vacant = image,
                    None => self.images.push(image),
                }
                self.awaited.push((index, request.clone(), given.place.clone()));
                index
            });
        let filter = self.finish.filtering.or(given.filter).unwrap_or(Filtering::Anisotropic);
        let anisotropy = if filter == Filtering::Anisotropic { self.finish.anisotropy.into() } else { 1.0 };
        Map { image, address: given.address.map(|it| it.unwrap_or(declaration.address)), filter, anisotropy }
    }
}
