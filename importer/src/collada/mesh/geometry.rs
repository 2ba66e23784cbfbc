//! `<geometry>`: its positions and its primitives.

use super::{
    attributes::{AttributeReader, padded},
    primitive::{self, IndexTable},
};
use crate::{
    collada::{
        asset::{Assets, Holder},
        material::PrimitiveElement,
        xml::Element,
    },
    source::MeshShape,
};
use glam::{DAffine3, DVec3};
use vizir_formats::{Result, WarningKind, Warnings};

pub struct GeometryReader<'a, 'b> {
    /// What moves the geometry once it is in Y-up metres.
    pub bind_shape: DAffine3,
    pub assets: &'b Assets<'a>,
    /// A node that shows the mesh.
    pub holder: Holder<'a>,
    /// The UV sets to keep, where there are too many.
    pub preferred_uv_sets: &'b [usize],
}

impl<'a> GeometryReader<'a, '_> {
    /// Returns the shape, and the element of each of its primitives.
    pub fn read(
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
        let source = input.require_link("source", "source")?;
        let asset = self.assets.held_by(source, self.holder);
        let transform = self.bind_shape * asset.axes.points();
        let position = |row| transform.transform_point3(DVec3::from_array(padded(row, 0.0)));
        let mut shape = MeshShape {
            positions: input.float_table(warnings)?.rows().map(position).collect(),
            positions_place: source.place(),
            primitives: Vec::new(),
        };
        let normal_matrix = transform.matrix3.inverse().transpose();
        let mut attributes =
            AttributeReader::new(input.parent(), normal_matrix, asset.exporter, self.preferred_uv_sets);
        let mut elements = Vec::new();
        for (element, topology) in primitives {
            let table = IndexTable::read(element, &shape.positions, warnings)?;
            if !table.is_empty() {
                let (primitive, second_uv_set) = attributes.read(element, topology, &table, warnings)?;
                elements.push(PrimitiveElement { element, second_uv_set, has_colors: primitive.colors.is_some() });
                shape.primitives.push(primitive);
            }
        }
        Ok((shape, elements))
    }
}
