//! Lines, and NURBS curves and surfaces, which ufbx tessellates.

use super::{Request, Shape, polygons};
use crate::{
    fbx::{context::Context, load, properties::vector},
    limits,
    source::{CornerIndices, MeshShape, Primitive},
};
use ufbx::{LineCurve, NurbsBasis, NurbsCurve, NurbsSurface};
use vizir_formats::{Result, WarningKind, scene::Topology};

/// The segments into which each span of a NURBS curve, or of a surface each way, is cut.
const CURVE_SEGMENTS: usize = 8;
const SURFACE_SEGMENTS: usize = 4;

pub fn read_line(line: &LineCurve, request: &Request, context: &Context) -> Shape {
    let points = |segment: &ufbx::LineSegment| {
        let start = segment.index_begin as usize;
        line.point_indices.get(start..start + segment.num_indices as usize).unwrap_or_default()
    };
    let indices = line.segments.iter().flat_map(|segment| points(segment).windows(2).flatten().copied()).collect();
    let positions = CornerIndices { place: request.place.clone(), semantic: "position".into(), indices };
    if positions.indices.is_empty() {
        return Shape::default();
    }
    let primitive = Primitive {
        topology: Topology::LineList,
        positions,
        normals: None,
        tangents: None,
        uv_sets: Vec::new(),
        colors: None,
    };
    let convert = |point| context.axes.points().transform_point3(vector(point));
    let positions = line.control_points.iter().map(convert).collect();
    let shape = MeshShape { positions, positions_place: request.place.clone(), primitives: vec![primitive] };
    Shape { shape, slots: vec![0], ..Shape::default() }
}

pub fn read_curve(curve: &NurbsCurve, request: &Request, context: &Context) -> Result<Shape> {
    if !is_sound(&curve.basis, curve.control_points.len()) {
        return Ok(left_out(request));
    }
    let [temp_allocator, result_allocator] = [(); 2].map(|()| load::allocator(limits::UFBX_NURBS_BYTES));
    let options = ufbx::TessellateCurveOpts { temp_allocator, result_allocator, span_subdivision: CURVE_SEGMENTS };
    match ufbx::tessellate_nurbs_curve(curve, options) {
        Ok(line) => Ok(read_line(&line, request, context)),
        Err(error) => failure(&error, request),
    }
}

pub fn read_surface(surface: &NurbsSurface, request: &Request, context: &Context) -> Result<Shape> {
    let sides = [(&surface.basis_u, surface.num_control_points_u), (&surface.basis_v, surface.num_control_points_v)];
    if !sides.into_iter().all(|(basis, point_count)| is_sound(basis, point_count)) {
        return Ok(left_out(request));
    }
    let options = ufbx::TessellateSurfaceOpts {
        temp_allocator: load::allocator(limits::UFBX_NURBS_BYTES),
        result_allocator: load::allocator(limits::UFBX_NURBS_BYTES),
        span_subdivision_u: SURFACE_SEGMENTS,
        span_subdivision_v: SURFACE_SEGMENTS,
        skip_mesh_parts: true,
    };
    match ufbx::tessellate_nurbs_surface(surface, options) {
        Ok(mesh) => polygons::read(&mesh, None, request, context),
        Err(error) => failure(&error, request),
    }
}

/// With no more spans than control points, the file's size bounds what tessellation makes.
fn is_sound(basis: &NurbsBasis, point_count: usize) -> bool {
    basis.valid && basis.order <= limits::NURBS_ORDER && basis.spans.len() <= point_count + 1
}

fn failure(error: &ufbx::Error, request: &Request) -> Result<Shape> {
    load::limit_error(error, &request.place, limits::UFBX_NURBS_BYTES).map_or_else(|| Ok(left_out(request)), Err)
}

fn left_out(request: &Request) -> Shape {
    let mut shape = Shape::default();
    let cause = format!(
        "a NURBS object is left out: its knots do not fit its points, or its order is over {}",
        limits::NURBS_ORDER
    );
    shape.warnings.add(WarningKind::Geometry, &request.place, cause);
    shape
}
