//! Records planned passes.

use super::{
    assets::meshes::Meshes,
    frame::FrameBuffers,
    plan::pass::{DrawCall, Pass, RenderPass},
    targets::{Format, Target, Targets},
};
use wgpu::{LoadOp, Operations, StoreOp};

pub fn encode(
    encoder: &mut wgpu::CommandEncoder,
    passes: &[Pass],
    targets: &Targets,
    (buffers, meshes): (&FrameBuffers, &Meshes),
) {
    for (index, pass) in passes.iter().enumerate() {
        match pass {
            Pass::Render(pass) => {
                let target = &targets.list[pass.target];
                let mut later = passes[index + 1..].iter().filter(
                    |it| !matches!(it, Pass::Render(it) if targets.list[it.target].format == Format::SHADOW_MAP),
                );
                let goes_on = matches!(later.next(), Some(Pass::Render(next)) if next.target == pass.target);
                let engine = &buffers.groups[usize::from(target.format == Format::SHADOW_MAP)];
                draw(&mut begin(encoder, pass, target, !goes_on), &pass.draws, engine, meshes);
            }
            Pass::Compute { pipeline, group, uniforms, groups: [x, y, z] } => {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, &buffers.groups[0], &[*uniforms]);
                pass.set_bind_group(1, group, &[]);
                pass.dispatch_workgroups(*x, *y, *z);
            }
        }
    }
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    pass: &RenderPass,
    target: &Target,
    resolves: bool,
) -> wgpu::RenderPass<'a> {
    let [r, g, b, a] = pass.clear.color;
    let colors: Vec<_> = target
        .colors
        .iter()
        .enumerate()
        .map(|(index, color)| {
            let multisampled = target.multisampled.get(index);
            let load = if pass.clear.colors[index] { LoadOp::Clear(wgpu::Color { r, g, b, a }) } else { LoadOp::Load };
            Some(wgpu::RenderPassColorAttachment {
                view: multisampled.unwrap_or(color),
                depth_slice: None,
                resolve_target: multisampled.and(Some(color)).filter(|_| resolves),
                ops: Operations { load, store: StoreOp::Store },
            })
        })
        .collect();
    let load = if pass.clear.depth { LoadOp::Clear(f32::from(!target.format.reversed)) } else { LoadOp::Load };
    let depth_stencil_attachment = target.depth.as_ref().map(|view| wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(Operations { load, store: StoreOp::Store }),
        stencil_ops: None,
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colors,
        depth_stencil_attachment,
        ..Default::default()
    })
}

/// Sets only the state that differs from that of the draw before.
fn draw(pass: &mut wgpu::RenderPass, draws: &[DrawCall], engine: &wgpu::BindGroup, meshes: &Meshes) {
    let mut before: Option<&DrawCall> = None;
    for call in draws {
        let mesh = &meshes[call.mesh];
        if before.is_none_or(|before| before.pipeline != call.pipeline) {
            pass.set_pipeline(&call.pipeline);
        }
        if before.is_none_or(|before| before.uniforms != call.uniforms) {
            pass.set_bind_group(0, engine, &[call.uniforms]);
            if let Some([x, y, side]) = call.square.map(|square| square.map(|texels| texels as f32)) {
                pass.set_viewport(x, y, side, side, 0.0, 1.0);
            }
        }
        if before.is_none_or(|before| before.group != call.group) {
            pass.set_bind_group(1, &call.group, &[]);
        }
        if before.is_none_or(|before| before.mesh != call.mesh) {
            (0..).zip(&mesh.buffers).for_each(|(slot, buffer)| pass.set_vertex_buffer(slot, buffer.slice(..)));
            mesh.indices.iter().for_each(|indices| pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32));
        }
        match mesh.indices {
            Some(_) => pass.draw_indexed(call.range.clone(), 0, call.instances.clone()),
            None => pass.draw(call.range.clone(), call.instances.clone()),
        }
        before = Some(call);
    }
}
