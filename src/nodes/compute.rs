//! `<Compute>`: a compute buffer drawn as vertices.

use crate::{
    model::bounds::Aabb,
    render::assets::{
        Assets,
        meshes::{Attribute, Stream},
        parts::{Form, PartId},
    },
    scene::graph::Node,
};
use glam::DVec3;
use vizir_formats::{
    Result,
    scene::{Compute, Kind},
};
use wgpu::VertexFormat::{Float32, Float32x2, Float32x3, Float32x4};

pub fn part(node: &Node, assets: &mut Assets) -> Option<PartId> {
    let Kind::Compute(compute) = &node.kind else { return None };
    let part = load(compute, node, assets);
    assets.note(part).flatten()
}

fn load(compute: &Compute, node: &Node, assets: &mut Assets) -> Result<Option<PartId>> {
    let place = &node.place;
    let (stated, buffer) = assets.compute_buffer(&compute.buffer, place)?.clone();
    let stride = stated.attributes.iter().map(|it| u64::from(it.offset + 4 * it.floats)).max().unwrap_or(0);
    if stride == 0 || stride * u64::from(compute.count) > stated.size.into() {
        return Err(
            place.error(format!("\"{}\" has no <Bindings>, or fewer than {} elements", compute.buffer, compute.count))
        );
    }
    let attributes = stated.attributes.into_iter().map(|it| Attribute {
        name: it.name.into(),
        location: it.location,
        format: [Float32, Float32x2, Float32x3, Float32x4][it.floats as usize - 1],
        offset: it.offset.into(),
    });
    let mesh = assets.meshes.add(vec![(Stream { stride, attributes: attributes.collect() }, buffer)], None);
    let material = assets.node_material(&compute.material, node);
    let bounds = Some(compute.bounds.chunks(3).map(DVec3::from_slice).collect::<Aabb>());
    let form = Form { topology: compute.topology, bounds, ..Form::new(mesh, 0..compute.count) };
    Ok(material.map(|material| assets.parts.add(material, form)))
}
