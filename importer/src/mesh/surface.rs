//! One `<mesh>` as vertices, indices and a batch for each primitive.

use super::{
    normals,
    primitive::{self, Primitive},
    streams::{self, Converter, Streams},
    weld::{Vertex, Welder},
};
use crate::{
    asset::Exporter,
    read::{document::Element, numbers::fits},
};
use glam::{DAffine3, DVec3};
use vizir_formats::{
    Result, WarningKind, Warnings,
    geometry::Geometry,
    scene::{self, Topology},
};

/// What one primitive draws.
pub struct Batch<'a> {
    pub primitive: Element<'a>,
    /// Its range of indices, with no material yet.
    pub range: scene::Mesh,
    /// The file's numbers for its UV sets.
    pub uv_sets: Vec<usize>,
    pub has_colors: bool,
}

#[derive(Default)]
pub struct Surface<'a> {
    /// Everything but the positions.
    pub geometry: Geometry,
    pub batches: Vec<Batch<'a>>,
    /// The file's positions, in our space.
    pub positions: Vec<DVec3>,
    /// For each vertex, its index into `positions`.
    pub position_of: Vec<u32>,
}

impl<'a> Surface<'a> {
    /// Reads a `<geometry>` and moves it by `placement`.
    pub fn read(
        element: Element<'a>,
        placement: DAffine3,
        (exporter, wanted_uvs): (Exporter, &[usize]),
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let Some(mesh) = element.child("mesh") else {
            element.warn(warnings, WarningKind::Unsupported, "a geometry that is not a <mesh> is left out");
            return Ok(Self::default());
        };
        let primitives: Vec<_> = mesh.children().filter_map(|it| Some((it, primitive::topology(it)?))).collect();
        let vertices = mesh.child("vertices");
        let Some((vertices, input)) = vertices.and_then(|vertices| Some((vertices, vertices.input("POSITION")?)))
        else {
            let error = || Err(mesh.error("the <mesh> has no POSITION input in <vertices>"));
            return if primitives.is_empty() { Ok(Self::default()) } else { error() };
        };
        // Exporters leave junk in positions that nothing uses, so one that is no number is a fault only once it is used.
        let place = |row| {
            let position = placement.transform_point3(DVec3::from_array(streams::padded(row, 0.0)));
            if fits(2.0 * position.abs().element_sum()) { position } else { DVec3::NAN }
        };
        let positions: Vec<DVec3> = input.source_floats(warnings)?.rows().map(place).collect();
        let junk = positions.iter().any(|position| position.is_nan()).then_some(input);

        let mut converter = Converter::new(placement.matrix3.inverse().transpose(), exporter);
        let mut welder = Welder::new(positions.len());
        let mut surface = Self { positions, ..Self::default() };
        for (element, topology) in primitives {
            let primitive = Primitive::read(element, &surface.positions, warnings)?;
            if primitive.order.is_empty() {
                continue;
            }
            let streams = converter.streams([element, vertices], wanted_uvs, warnings)?;
            let (first_index, first_vertex) = (surface.geometry.indices.len() as u32, welder.start_batch());
            surface.weld(element, &primitive, &streams, &mut welder, warnings)?;
            if let Some(input) = junk
                && let Some(vertex) = welder.vertices[first_vertex as usize..]
                    .iter()
                    .find(|it| surface.positions[it.position as usize].is_nan())
            {
                let cause =
                    format!("position {} is not a number, or in metres is too large for one to hold", vertex.position);
                return Err(input.require("source", "source")?.error(cause));
            }
            let range = scene::Mesh {
                batch_start: first_index,
                batch_count: primitive.order.len() as u32,
                vertices: [first_vertex, welder.vertices.len() as u32 - 1],
                topology,
                ..scene::Mesh::default()
            };
            let uv_sets = streams.uvs.iter().map(|(set, _)| *set).collect();
            surface.batches.push(Batch { primitive: element, range, uv_sets, has_colors: streams.colors.is_some() });
        }
        let uv_sets = surface.batches.iter().map(|batch| batch.uv_sets.len()).max().unwrap_or(0);
        welder.fill(&mut surface.geometry, uv_sets, surface.batches.iter().any(|batch| batch.has_colors));
        surface.position_of = welder.vertices.iter().map(|vertex| vertex.position).collect();
        Ok(surface)
    }

    fn weld(
        &mut self,
        element: Element,
        primitive: &Primitive,
        streams: &Streams,
        welder: &mut Welder,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let input = element.input("VERTEX").ok_or_else(|| element.error("the primitive has no VERTEX input"))?;
        let offset = input.count("offset")?.unwrap_or(0);
        let positions: Vec<u32> = primitive.order.iter().map(|&corner| primitive.index(corner, offset)).collect();
        if let Some(&index) = positions.iter().max().filter(|&&index| index as usize >= self.positions.len()) {
            return Err(input.error(streams::out_of_range(input, index, self.positions.len())));
        }
        let (is_surface, mut generated) = (primitive::topology(element) == Some(Topology::TriangleList), None);
        let mut stray_uv = None;
        self.geometry.indices.reserve(positions.len());
        for (number, (&corner, &position)) in primitive.order.iter().zip(&positions).enumerate() {
            let mut vertex = Vertex { position, color: [u8::MAX; 4], ..Vertex::default() };
            if let Some(normals) = &streams.normals {
                vertex.normal = normals.get(primitive.index(corner, normals.offset))?;
            }
            if vertex.normal == [0; 3] && is_surface {
                vertex.normal = generated.get_or_insert_with(|| normals::generate(&positions, &self.positions))[number];
            }
            for (uv, (_, uvs)) in vertex.uvs.iter_mut().zip(&streams.uvs) {
                let index = primitive.index(corner, uvs.offset);
                match uvs.find(index) {
                    Some(value) => *uv = value.map(f32::to_bits),
                    None => stray_uv = stray_uv.or(Some((uvs, index))),
                }
            }
            if let Some(colors) = &streams.colors {
                vertex.color = colors.get(primitive.index(corner, colors.offset))?;
            }
            self.geometry.indices.push(welder.index(vertex));
        }
        if let Some((uvs, index)) = stray_uv {
            uvs.report(index, warnings);
        }
        Ok(())
    }
}
