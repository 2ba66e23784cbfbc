//! `<material>`: the materials that instances bind to their primitives.

mod binding;
mod effect;
mod image;
mod levels;
mod opacity;
mod parameters;
mod shading;
mod texture;

pub use binding::UsedUvSets;

use super::{animatable::still, asset::Assets, xml::Element};
use crate::source::{MaterialBinding, SourceMaterial};
use image::ImageLibrary;
use rustc_hash::FxHashMap;
use shading::ColladaMaterial;
use vizir_formats::{Result, Warnings};

/// The name of the plain grey material of a primitive that has none.
const DEFAULT_NAME: &str = "default";

/// What binding a material needs to know of a primitive.
pub struct PrimitiveElement<'a> {
    pub element: Element<'a>,
    /// The file's number for its second UV set.
    pub second_uv_set: Option<usize>,
    pub has_colors: bool,
}

/// Reads each material when it is first bound, so that a fault in an unused one does no harm.
pub struct MaterialLibrary<'a> {
    pub materials: Vec<LibraryMaterial<'a>>,
    pub images: ImageLibrary<'a>,
    root: Element<'a>,
    /// By `<material>`; `None` is the default one.
    indices: FxHashMap<Option<Element<'a>>, usize>,
}

pub struct LibraryMaterial<'a> {
    pub material: ColladaMaterial<'a>,
    element: Option<Element<'a>>,
    warnings: Warnings,
}

impl<'a> MaterialLibrary<'a> {
    pub fn new(root: Element<'a>) -> Self {
        Self { materials: Vec::new(), images: ImageLibrary::default(), root, indices: FxHashMap::default() }
    }

    /// The names of all the files' materials, and that of the default one.
    pub fn all_names(&self) -> Vec<String> {
        let libraries = self.root.roots().flat_map(|root| root.all("library_materials"));
        libraries.flat_map(|library| library.all("material")).map(Some).chain([None]).map(name).collect()
    }

    /// The material that an instance gives a primitive.
    pub fn bind(
        &mut self,
        instance: Element<'a>,
        primitive: &PrimitiveElement<'a>,
        assets: &Assets<'a>,
        warnings: &mut Warnings,
    ) -> Result<MaterialBinding> {
        let bound = binding::find(instance, primitive.element, primitive.second_uv_set, warnings);
        let element = bound.material;
        if !self.indices.contains_key(&element) {
            let mut warnings = Warnings::default();
            let place = element.unwrap_or(self.root).place();
            let material = ColladaMaterial::read(element, place, assets, &mut self.images, &mut warnings)?;
            self.indices.insert(element, self.materials.len());
            self.materials.push(LibraryMaterial { material, element, warnings });
        }
        let index = self.indices[&element];
        self.materials[index].material.has_vertex_colors |= primitive.has_colors;
        Ok(MaterialBinding { material: index, second_uv_names: bound.second_uv_names })
    }

    /// The materials that have been bound, without their animation.
    pub fn source_materials(&self) -> Vec<SourceMaterial> {
        let convert = |LibraryMaterial { material, element, warnings }: &LibraryMaterial| SourceMaterial {
            name: name(*element),
            id: element.and_then(Element::unique_id),
            warnings: warnings.clone(),
            ..material.at(&still)
        };
        self.materials.iter().map(convert).collect()
    }
}

fn name(material: Option<Element>) -> String {
    material.and_then(Element::label).unwrap_or(DEFAULT_NAME).into()
}
