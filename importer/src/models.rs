//! Every mesh that the scene shows, read once however often it is instanced, and packed into geometry files.

use crate::{
    asset::{Exporter, Space},
    detail,
    material::UvUse,
    mesh::shape::{Recipe, Shape},
    names::Unique,
    parallel,
    read::document::Element,
    rooms::Markers,
    tree::Tree,
};
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result, Warnings,
    document::{Document, Documents},
    geometry::Geometry,
    scene::{Mesh, Node},
};

pub struct Models<'a> {
    /// Each shape, without its vertices, and the resource that holds them.
    pub shapes: Vec<(Shape<'a>, String)>,
    by_instance: FxHashMap<Element<'a>, usize>,
}

/// The meshes that do not deform, which share one file. It needs nothing more of the Collada file.
pub struct Rigid {
    parts: Vec<Geometry>,
    batches: Vec<Mesh>,
    resource: String,
}

impl Rigid {
    /// The geometry, with levels of detail; `None` if there is no such mesh.
    pub fn finish(self, scene: &Node) -> Option<Geometry> {
        let mut geometry = Some(join(self.parts)).filter(|geometry| !geometry.indices.is_empty())?;
        detail::add_levels(&mut geometry, &self.batches, scene, &self.resource);
        Some(geometry)
    }
}

impl<'a> Models<'a> {
    pub fn read(
        (tree, markers): (&Tree<'a>, &Markers<'a>),
        (space, exporter): (Space, Exporter),
        (bundle, stem): (&mut Documents, &str),
        warnings: &mut Warnings,
    ) -> Result<(Self, Rigid)> {
        let loose_morphs = if exporter == Exporter::Blender { morphs_by_mesh(tree) } else { FxHashMap::default() };
        let (mut by_instance, mut by_recipe) = (FxHashMap::<_, usize>::default(), FxHashMap::default());
        // Each recipe, with the UV sets that it needs.
        let (mut wanted, mut uv_use) = (Vec::<(Recipe, Vec<usize>)>::new(), UvUse::default());
        let drawn = tree.instances("instance_geometry").filter(|key| !markers.contains_key(key));
        for (_, instance) in drawn.chain(tree.instances("instance_controller")) {
            if by_instance.contains_key(&instance) {
                continue;
            }
            let Some(mut recipe) = Recipe::of(instance, warnings) else { continue };
            recipe.morph = recipe.morph.or_else(|| loose_morphs.get(&recipe.geometry).copied());
            let index = *by_recipe.entry(recipe).or_insert_with(|| {
                wanted.push((recipe, Vec::new()));
                wanted.len() - 1
            });
            by_instance.insert(instance, index);
            uv_use.gather(instance, &mut wanted[index].1);
        }
        let shapes = parallel::map(&wanted, warnings, |(it, uvs), own| Shape::read(*it, (space, exporter), uvs, own))?;

        let (mut shared, mut batches, mut names) = (Vec::new(), Vec::new(), Unique::default());
        let (mut first_index, mut first_vertex, resource) = (0, 0, format!("{stem}.geo"));
        let pack = |mut shape: Shape<'a>| {
            let geometry = std::mem::take(&mut shape.geometry);
            if shape.recipe.deforms() {
                let name = names.file_stem(shape.recipe.geometry.label().unwrap_or("mesh"));
                let resource = format!("geometry/{stem}/{name}.geo");
                bundle.insert(resource.clone(), Document::Geometry(geometry.into()));
                return (shape, resource);
            }
            for batch in &mut shape.batches {
                batch.range.batch_start += first_index;
                batch.range.vertices = batch.range.vertices.map(|vertex| vertex + first_vertex);
                batches.push(batch.range.clone());
            }
            first_index += geometry.indices.len() as u32;
            first_vertex += geometry.positions.len() as u32;
            shared.push(geometry);
            (shape, resource.clone())
        };
        let shapes = shapes.into_iter().map(pack).collect();
        Ok((Self { shapes, by_instance }, Rigid { parts: shared, batches, resource }))
    }

    /// What an instance shows, unless its link is broken or its mesh is empty.
    pub fn shown_by(&self, instance: Element<'a>) -> Option<&(Shape<'a>, String)> {
        self.by_instance.get(&instance).map(|&index| &self.shapes[index]).filter(|(shape, _)| !shape.batches.is_empty())
    }
}

/// Blender writes a controller for a mesh's shape keys, and then instances the bare mesh.
fn morphs_by_mesh<'a>(tree: &Tree<'a>) -> FxHashMap<Element<'a>, Element<'a>> {
    let root = tree.items[0].element.parent().parent();
    let morphs = root.all("library_controllers").flat_map(Element::children).filter_map(|it| it.child("morph"));
    morphs.filter_map(|morph| Some((morph.resolve(morph.get("source")?, "geometry")?, morph))).collect()
}

/// One geometry from many. A stream that only some have is padded for the others.
fn join(parts: Vec<Geometry>) -> Geometry {
    fn stream<T: Copy>(parts: &[Geometry], of: impl Fn(&Geometry) -> &Vec<T>, padding: T) -> Vec<T> {
        let mut all = Vec::new();
        if parts.iter().any(|part| !of(part).is_empty()) {
            all.reserve_exact(parts.iter().map(|part| part.positions.len()).sum());
            for part in parts {
                all.extend(of(part));
                all.extend(std::iter::repeat_n(padding, part.positions.len() - of(part).len()));
            }
        }
        all
    }
    let mut indices = Vec::with_capacity(parts.iter().map(|part| part.indices.len()).sum());
    parts.iter().fold(0, |first, part| {
        indices.extend(part.indices.iter().map(|index| index + first));
        first + part.positions.len() as u32
    });
    Geometry {
        positions: stream(&parts, |part| &part.positions, [0.0; 3]),
        normals: stream(&parts, |part| &part.normals, [0; 3]),
        uvs: [0, 1].map(|set| stream(&parts, |part| &part.uvs[set], [0.0; 2])),
        colors: stream(&parts, |part| &part.colors, [u8::MAX; 4]),
        indices,
        ..Geometry::default()
    }
}
