//! Finds the accessors that a primitive is drawn from, and says which it has beyond those.

use super::vertices;
use crate::{
    gltf::{
        binary::{Accessor, BinaryData, Fingerprint},
        extensions,
        json::{Attributes, ElementType, Index, Mode, Primitive, Root},
        material::uv_set_name,
    },
    names,
    source::{MAX_UV_SETS, SourceMaterial},
};
use rustc_hash::FxHashSet;
use std::hash::{Hash, Hasher};
use vizir_formats::{Result, SourceLocation, WarningKind, Warnings};

/// Two layouts are equal if their accessors hold the same data.
#[derive(PartialEq, Eq, Hash)]
pub struct PrimitiveLayout {
    pub mode: Mode,
    pub indices: Option<Stream>,
    pub positions: Stream,
    pub normals: Option<Stream>,
    pub tangents: Option<Stream>,
    pub uv_sets: Vec<Stream>,
    pub colors: Option<Stream>,
    pub influences: Vec<InfluenceSet>,
    pub targets: Vec<TargetLayout>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct InfluenceSet {
    pub joints: Stream,
    pub weights: Stream,
}

#[derive(PartialEq, Eq, Hash)]
pub struct TargetLayout {
    pub positions: Option<Stream>,
    pub normals: Option<Stream>,
}

/// An accessor as one primitive uses it. Only its fingerprint counts in a comparison.
pub struct Stream {
    /// Of the primitive.
    pub place: SourceLocation,
    pub semantic: Box<str>,
    accessor: Index,
    fingerprint: Fingerprint,
}

impl Stream {
    /// Opens it as one of `types`.
    pub fn open<'a>(&self, data: &'a BinaryData, types: &[ElementType]) -> Result<Accessor<'a>> {
        data.accessor(self.accessor, types, &self.place.within(&self.semantic))
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Eq for Stream {}

impl Hash for Stream {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

pub struct PrimitiveParts<'a> {
    pub root: &'a Root,
    pub data: &'a BinaryData<'a>,
    pub json: &'a Primitive,
    pub place: SourceLocation,
}

impl PrimitiveParts<'_> {
    /// Returns `None` if the primitive draws nothing.
    pub fn layout(&self, material: &SourceMaterial, warnings: &mut Warnings) -> Result<Option<PrimitiveLayout>> {
        let Primitive { attributes, mode, targets, .. } = self.json;
        let Some(positions) = attributes.get("POSITION") else {
            warnings.add(WarningKind::Geometry, &self.place, "a primitive with no positions is left out");
            return Ok(None);
        };
        let accessor = self.root.accessors.get(positions, &self.place)?;
        // Not every file that has nothing but Draco's data says that it requires that.
        if self.json.extensions.draco.is_some() && accessor.buffer_view.is_none() {
            return Err(extensions::refusal(extensions::DRACO, &self.place));
        }
        let count = accessor.count.get();
        let indices = self.json.indices.map(|indices| self.stream("indices", indices)).transpose()?;
        let index_count = indices.as_ref().map_or(count, |it| self.root.accessors[it.accessor].count.get());
        let corner_count = vertices::corner_count(*mode, index_count);
        if corner_count == 0 || corner_count < index_count {
            let cause =
                format!("{index_count} vertices make no whole number of triangles or lines; the rest are left out");
            warnings.add(WarningKind::Geometry, &self.place, cause);
        }
        if corner_count == 0 {
            return Ok(None);
        }

        let attribute = |from: &Attributes, semantic: &str| self.attribute(from, semantic, count);
        let normals = attribute(attributes, "NORMAL")?;
        let mut influences = Vec::new();
        while let Some(joints) = attribute(attributes, &format!("JOINTS_{}", influences.len()))?
            && let Some(weights) = attribute(attributes, &format!("WEIGHTS_{}", influences.len()))?
        {
            influences.push(InfluenceSet { joints, weights });
        }
        let uv_sets = self.uv_sets(material, warnings);
        let target = |target| {
            let normals = attribute(target, "NORMAL")?.filter(|_| normals.is_some());
            Ok(TargetLayout { positions: attribute(target, "POSITION")?, normals })
        };
        let layout = PrimitiveLayout {
            mode: *mode,
            indices,
            positions: self.stream("POSITION", positions)?,
            tangents: attribute(attributes, "TANGENT")?.filter(|_| normals.is_some()),
            uv_sets: uv_sets.iter().filter_map(|set| attribute(attributes, set).transpose()).collect::<Result<_>>()?,
            colors: attribute(attributes, "COLOR_0")?,
            influences,
            targets: targets.iter().map(target).collect::<Result<_>>()?,
            normals,
        };
        self.report_left_out(&layout, warnings);
        Ok(Some(layout))
    }

    /// Returns the semantics of the UV sets to keep, in order. Those that the material's maps lie on are kept first.
    fn uv_sets(&self, material: &SourceMaterial, warnings: &mut Warnings) -> Vec<String> {
        let has = |semantic: &String| self.json.attributes.get(semantic).is_some();
        let mapped = material.maps().map(|map| map.uv_name.clone());
        let mut kept = Vec::new();
        for semantic in mapped.chain((0..MAX_UV_SETS).map(uv_set_name)).filter(has) {
            if kept.len() < MAX_UV_SETS && !kept.contains(&semantic) {
                kept.push(semantic);
            }
        }
        if let Some(map) = material.maps().find(|map| !kept.contains(&map.uv_name)) {
            let why = if has(&map.uv_name) { "is past the two sets that are kept" } else { "the primitive lacks" };
            let cause = format!("a map lies on {}, which {why}; it gets the first set, if there is one", map.uv_name);
            warnings.add(WarningKind::Material, &self.place, cause);
        }
        kept.sort();
        kept
    }

    fn report_left_out(&self, layout: &PrimitiveLayout, warnings: &mut Warnings) {
        let influences = layout.influences.iter().flat_map(|set| [&set.joints, &set.weights]);
        let kept: FxHashSet<&str> = influences.chain(&layout.uv_sets).map(|stream| &*stream.semantic).collect();
        let is_vector = |semantic: &str| matches!(semantic, "POSITION" | "NORMAL" | "TANGENT");
        let is_left_out = |semantic: &&str| !is_vector(semantic) && *semantic != "COLOR_0" && !kept.contains(semantic);
        if let Some(semantic) = self.json.attributes.iter().map(|(semantic, _)| semantic).find(is_left_out) {
            let cause = format!("the attribute {} is left out", names::abridged(semantic));
            warnings.add(WarningKind::Geometry, &self.place, cause);
        }
        // `process` turns tangents with their triangles, which stands in for their own offsets.
        let mut morphed = self.json.targets.iter().flat_map(Attributes::iter).map(|(semantic, _)| semantic);
        if let Some(semantic) = morphed.find(|semantic| !is_vector(semantic)) {
            let cause = format!("morph targets do not change {}", names::abridged(semantic));
            warnings.add(WarningKind::Deformer, &self.place, cause);
        }
    }

    /// Returns an attribute of `count` vertices, if there is one.
    fn attribute(&self, attributes: &Attributes, semantic: &str, count: usize) -> Result<Option<Stream>> {
        let Some(accessor) = attributes.get(semantic) else { return Ok(None) };
        let found = self.root.accessors.get(accessor, &self.place)?.count.get();
        if found != count {
            let cause =
                format!("its {semantic}, accessors[{}], has {found} elements for {count} vertices", accessor.get());
            return Err(self.place.error(cause));
        }
        self.stream(semantic, accessor).map(Some)
    }

    fn stream(&self, semantic: &str, accessor: Index) -> Result<Stream> {
        self.data.charge(1, size_of::<Stream>(), &self.place)?;
        let fingerprint = self.data.fingerprint(accessor, &self.place)?;
        Ok(Stream { place: self.place.clone(), semantic: semantic.into(), accessor, fingerprint })
    }
}
