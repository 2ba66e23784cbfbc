//! Paints what egui has laid out over a window's picture.

use vizir::{Canvas, Gpu, Result, wgpu};

/// egui comes with no font. This has the one that overlays use, so that cameras' Cyrillic names show.
pub fn context() -> egui::Context {
    let mut fonts = egui::FontDefinitions::empty();
    let name = "Ubuntu".to_owned();
    fonts.font_data.insert(name.clone(), egui::FontData::from_static(epaint_default_fonts::UBUNTU_LIGHT).into());
    for family in [egui::FontFamily::Proportional, egui::FontFamily::Monospace] {
        fonts.families.insert(family, vec![name.clone()]);
    }
    let context = egui::Context::default();
    context.set_theme(egui::Theme::Dark);
    context.set_fonts(fonts);
    context
}

/// It serves one device and one [`context`], since egui sends each texture once.
#[derive(Default)]
pub struct Painter(Option<egui_wgpu::Renderer>);

impl Painter {
    pub fn renderer(&mut self, gpu: &Gpu, target: &wgpu::Texture) -> &mut egui_wgpu::Renderer {
        // Dithering would add noise to an inset.
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        self.0.get_or_insert_with(|| egui_wgpu::Renderer::new(gpu.device(), target.format(), options))
    }

    pub fn paint(
        &mut self,
        gpu: &Gpu,
        target: &wgpu::Texture,
        context: &egui::Context,
        mut output: egui::FullOutput,
    ) -> Result<()> {
        let painted = Canvas::paint(gpu, || self.submit(gpu, target, context, &mut output));
        // Texture updates that a lost device did not take must still count as handled.
        output.textures_delta.clear();
        painted
    }

    fn submit(&mut self, gpu: &Gpu, target: &wgpu::Texture, context: &egui::Context, output: &mut egui::FullOutput) {
        let (device, queue) = (gpu.device(), gpu.queue());
        let renderer = self.renderer(gpu, target);
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| renderer.update_texture(device, queue, id, delta));
        }
        let shapes = context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
        let size_in_pixels = [target.width(), target.height()];
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels, pixels_per_point: output.pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = renderer.update_buffers(device, queue, &mut encoder, &shapes, &screen);
        let view = &target.create_view(&Default::default());
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
        let descriptor = wgpu::RenderPassDescriptor { label: Some("panel"), color_attachments, ..Default::default() };
        let pass = encoder.begin_render_pass(&descriptor);
        renderer.render(&mut pass.forget_lifetime(), &shapes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        output.textures_delta.free.iter().for_each(|id| renderer.free_texture(id));
    }
}
