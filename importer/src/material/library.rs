//! The materials that the scene uses: each bound to its batches, and written once for each way it is worn.

use super::{
    effect::Effect,
    images::{self, Textures},
    translate::{self, Variant},
};
use crate::{
    asset::Exporter,
    mesh::{self, Batch},
    names::{self, Namesakes, Unique},
    read::{document::Element, input::Surroundings},
};
use rustc_hash::{FxHashMap, FxHashSet};
use vizir_formats::{
    Result, WarningKind, Warnings,
    document::{Document, Documents},
};

/// The material that a batch wears; `None` is the plain grey of one that has none.
type Key<'a> = (Option<Element<'a>>, Variant<'a>);

pub struct Library<'a> {
    folder: String,
    /// In order of first use, so that the output does not depend on hashing.
    used: Vec<(Key<'a>, String)>,
    indices: FxHashMap<Key<'a>, usize>,
    names: Unique,
    namesakes: Namesakes,
}

/// The `<instance_material>`s of an `<instance_geometry>` or `<instance_controller>`.
fn bindings(instance: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    instance.all("bind_material").flat_map(Element::descendants).filter(|it| it.name() == "instance_material")
}

/// Each `texcoord` name that a binding ties to a UV set, with that set's number.
fn uv_bindings(binding: Element<'_>) -> impl Iterator<Item = (&str, usize)> {
    binding.all("bind_vertex_input").filter_map(|it| Some((it.get("semantic")?, mesh::set(it, "input_set")?)))
}

impl<'a> Library<'a> {
    /// `stem` is the scene's name.
    pub fn new(root: Element<'a>, stem: &str) -> Self {
        let materials = root.all("library_materials").flat_map(|library| library.all("material"));
        let namesakes = Namesakes::among(materials.map(Some).chain([None]).map(label));
        Self {
            folder: stem.into(),
            used: Vec::new(),
            indices: FxHashMap::default(),
            names: Unique::default(),
            namesakes,
        }
    }

    /// The resource name of the material that an instance gives a batch.
    pub fn bind(&mut self, instance: Element<'a>, batch: &Batch<'a>, mesh: Wearer, warnings: &mut Warnings) -> String {
        let symbol = batch.primitive.get("material");
        let binding = bindings(instance).find(|binding| binding.get("symbol") == symbol);
        // Some exporters name the material itself in the primitive, or bind one material under another symbol.
        let direct = || batch.primitive.resolve(symbol?, "material");
        let sole = || bindings(instance).next().filter(|_| bindings(instance).count() == 1);
        let (binding, material) = match binding.or_else(|| sole().filter(|_| direct().is_none())) {
            Some(binding) => (Some(binding), binding.follow("target", "material", warnings)),
            None => (None, direct()),
        };
        if let (None, None, Some(symbol)) = (binding, material, symbol) {
            let cause = format!("no material is bound to \"{symbol}\"; plain grey is used");
            batch.primitive.warn(warnings, WarningKind::Material, cause);
        }
        let on_second = binding.into_iter().flat_map(uv_bindings).filter(|(_, set)| batch.uv_sets.get(1) == Some(set));
        let variant = Variant {
            double_sided: mesh.double_sided,
            vertex_colors: batch.has_colors,
            skinned: mesh.skinned,
            second_uvs: on_second.map(|(name, _)| name).collect(),
        };
        let index = *self.indices.entry((material, variant)).or_insert_with_key(|key| {
            let (material, variant) = key;
            let marks = [
                (variant.double_sided, ".two-sided"),
                (variant.vertex_colors, ".colors"),
                (variant.skinned, ".skinned"),
                (!variant.second_uvs.is_empty(), ".uv2"),
            ];
            let marks: String = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
            let stem = self.namesakes.stem(label(*material), material.and_then(|it| it.get("id")));
            let stem = self.names.file_stem(&format!("{stem}{marks}"));
            self.used.push((key.clone(), format!("materials/{}/{stem}.material.xml", self.folder)));
            self.used.len() - 1
        });
        self.used[index].1.clone()
    }

    /// Adds the materials and their images to `bundle`, and counts each.
    pub fn write(
        self,
        (exporter, surroundings): (Exporter, &mut Surroundings),
        bundle: &mut Documents,
        warnings: &mut Warnings,
    ) -> Result<[usize; 2]> {
        let read = |material: Option<Element<'a>>, warnings: &mut Warnings| {
            let Some(material) = material else { return Ok(Effect::default()) };
            let effect = Effect::read(material, warnings)?;
            if effect.maps().zip(effect.maps().skip(1)).any(|(a, b)| a.transform != b.transform) {
                material.warn(warnings, WarningKind::Material, "all of a material's maps get one tiling and offset");
            }
            Ok(effect)
        };
        let effects: Vec<Effect> = self.used.iter().map(|((it, _), _)| read(*it, warnings)).collect::<Result<_>>()?;
        let mut seen = FxHashSet::default();
        let images = effects.iter().flat_map(Effect::maps).map(|map| map.image);
        let images: Vec<_> = images.filter(|&image| seen.insert(image)).collect();
        let folder = format!("textures/{}", self.folder);
        let textures: Textures = images::load(&images, surroundings, (bundle, &folder), warnings)?;
        for (((element, variant), resource), effect) in self.used.iter().zip(&effects) {
            let mut material = translate::material(effect, variant, exporter, &textures);
            material.name = Some(names::text(label(*element)));
            material.place = element.map(Element::place).unwrap_or_default();
            bundle.insert(resource.clone(), Document::Material(material.into()));
        }
        let real = textures.values().filter(|texture| !texture.is_placeholder).map(|texture| &texture.resource);
        Ok([self.used.len(), real.collect::<FxHashSet<_>>().len()])
    }
}

/// Tells which UV sets are drawn. Exporters bind every set of a mesh, whether or not a texture lies on it.
#[derive(Default)]
pub struct UvUse<'a> {
    /// The `texcoord` names of each material's maps.
    names: FxHashMap<Element<'a>, Vec<&'a str>>,
}

impl<'a> UvUse<'a> {
    /// Adds the sets that the textures of an instance's materials lie on to `sets`.
    pub fn gather(&mut self, instance: Element<'a>, sets: &mut Vec<usize>) {
        for binding in bindings(instance) {
            for (name, set) in uv_bindings(binding) {
                if !sets.contains(&set) && self.names_in(binding).contains(&name) {
                    sets.push(set);
                }
            }
        }
    }

    /// Faults in the material are reported when it is bound and written.
    fn names_in(&mut self, binding: Element<'a>) -> &[&'a str] {
        let Ok(material) = binding.require("target", "material") else { return &[] };
        self.names.entry(material).or_insert_with(|| {
            let effect = Effect::read(material, &mut Warnings::default()).unwrap_or_default();
            effect.maps().map(|map| map.texcoord).collect()
        })
    }
}

/// What a whole mesh settles about its materials.
#[derive(Clone, Copy)]
pub struct Wearer {
    pub double_sided: bool,
    pub skinned: bool,
}

fn label(material: Option<Element<'_>>) -> &str {
    material.and_then(Element::label).unwrap_or("default")
}
