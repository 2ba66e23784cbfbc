//! `<geometry>`: its positions and its primitives.

use super::{
    attributes::{AttributeReader, padded},
    primitive::{self, IndexTable},
};
use crate::{
    collada::{asset::Exporter, xml::Element},
    source::MeshShape,
};
use glam::{DAffine3, DVec3};
use vizir_formats::{Result, WarningKind, Warnings};

/// What binding a material needs to know of a primitive.
pub struct PrimitiveElement<'a> {
    pub element: Element<'a>,
    /// The file's number for its second UV set.
    pub second_uv_set: Option<usize>,
}

pub struct GeometryReader<'a> {
    /// From the geometry's space to that of the source mesh.
    pub transform: DAffine3,
    pub exporter: Exporter,
    /// The UV sets to keep, where there are too many.
    pub preferred_uv_sets: &'a [usize],
}

impl GeometryReader<'_> {
    /// Returns the shape, and the element of each of its primitives.
    pub fn read<'a>(
        &self,
        geometry: Element<'a>,
        warnings: &mut Warnings,
    ) -> Result<(MeshShape, Vec<PrimitiveElement<'a>>)> {
        let Some(mesh) = geometry.child("mesh") else {
            geometry.warn(warnings, WarningKind::Unsupported, "a geometry that is not a <mesh> is left out");
            return Ok(Default::default());
        };
        let primitives = mesh.children().filter_map(|child| Some((child, primitive::topology(child)?)));
        let Some(input) = mesh.child("vertices").and_then(|vertices| vertices.input("POSITION")) else {
            let error = || Err(mesh.error("the <mesh> has no POSITION input in <vertices>"));
            return if primitives.count() == 0 { Ok(Default::default()) } else { error() };
        };
        let position = |row| self.transform.transform_point3(DVec3::from_array(padded(row, 0.0)));
        let mut shape = MeshShape {
            positions: input.float_table(warnings)?.rows().map(position).collect(),
            positions_place: input.require_link("source", "source")?.place(),
            primitives: Vec::new(),
        };
        let normal_matrix = self.transform.matrix3.inverse().transpose();
        let mut attributes = AttributeReader::new(input.parent(), normal_matrix, self.exporter, self.preferred_uv_sets);
        let mut elements = Vec::new();
        for (element, topology) in primitives {
            let table = IndexTable::read(element, &shape.positions, warnings)?;
            if !table.is_empty() {
                let (primitive, second_uv_set) = attributes.read(element, topology, &table, warnings)?;
                shape.primitives.push(primitive);
                elements.push(PrimitiveElement { element, second_uv_set });
            }
        }
        Ok((shape, elements))
    }
}
