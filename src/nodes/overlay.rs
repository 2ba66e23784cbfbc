//! `<Overlay>`: an image or a text on a quad over the picture. Its vertices are given as Horde3D gives them, with the
//! picture running from 0, 0 at the top left to its aspect ratio, 1.

use super::node_type::NodeType;
use crate::{
    model::text::{TextRasterizer, TextStyle},
    render::{
        gpu_scene::{
            instance::RenderInstance,
            provider::{DrawProvider, ProviderContext, ViewContext},
        },
        resources::{Resources, materials::MaterialId, meshes::MeshId, submeshes::Submesh, vertex_layout::Vertex},
    },
    scene::graph::{Node, NodeId},
};
use bytemuck::Zeroable;
use glam::{DVec2, Vec3Swizzles};
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result, WarningKind,
    material::{Material as MaterialDesc, Sampler},
    scene::{Kind, Overlay},
    texture::RgbaImage,
};

pub const NODE_TYPE: NodeType = NodeType::stateless(|_| Box::new(OverlayProvider::default()));

const SHADER: &str = "builtin:shaders/overlay.shader";

struct DrawnOverlay {
    instance: usize,
    material: MaterialId,
    mesh: MeshId,
    /// The width and height of its texture, in texels.
    texture_size: DVec2,
    /// The resource name and the family of its own font.
    font_resource: Option<String>,
    font_family: Option<String>,
    /// The text that its texture shows.
    rasterized: Option<(String, TextStyle)>,
}

#[derive(Default)]
pub struct OverlayProvider {
    overlays: FxHashMap<NodeId, DrawnOverlay>,
    /// Made for the first text, since finding the system's fonts takes time.
    text_rasterizer: Option<TextRasterizer>,
}

/// Returns what a text's material calls its texture.
fn text_texture_name(id: NodeId) -> String {
    format!("text:{id:?}")
}

impl OverlayProvider {
    fn load(&mut self, id: NodeId, overlay: &Overlay, context: &mut ProviderContext) -> Result<DrawnOverlay> {
        let ProviderContext { world, resources, instances, .. } = context;
        let node = &world.graph[id];
        let mut texture_size = DVec2::ONE;
        if let Some(image) = &overlay.image {
            let [width, height, _] = resources.loader.content.image(image, &node.place)?.size;
            texture_size = DVec2::new(width.into(), height.into());
        }
        let mut font_family = None;
        if let Some(font) = &overlay.font {
            let rasterizer = self.text_rasterizer.get_or_insert_with(TextRasterizer::new);
            font_family = Some(rasterizer.read_font(&resources.loader.content, font, &node.place)?);
        }
        let material = match &overlay.material {
            Some(name) => resources.materials.load(&mut resources.loader, name, &node.place)?,
            None => resources.materials.add(&mut resources.loader, default_material(id, node, overlay))?,
        };
        let material = resources.scoped_material(material, node);
        let gpu = &resources.loader.gpu;
        if overlay.text.is_some() {
            // Its material can then be bound before the text is rasterised.
            resources.textures.generate(gpu, &text_texture_name(id), RgbaImage::new(1, 1).into());
        }
        let mesh = resources.meshes.add_vertices(gpu, "overlay", &[Vertex::zeroed(); 4], &[0, 1, 2, 2, 3, 0]);
        let instance =
            instances.add(RenderInstance::new(node, resources.add_batch(material, Submesh::new(mesh, 0..6))));
        let font_resource = overlay.font.clone();
        Ok(DrawnOverlay { instance, material, mesh, texture_size, font_resource, font_family, rasterized: None })
    }
}

/// Returns the material of an overlay that names none.
fn default_material(id: NodeId, node: &Node, overlay: &Overlay) -> MaterialDesc {
    let map = overlay.image.clone().or_else(|| overlay.text.as_ref().map(|_| text_texture_name(id)));
    let sampler =
        |map| Sampler { place: node.place.clone(), name: "albedoMap".into(), map, mipmaps: true, ..Sampler::default() };
    MaterialDesc {
        place: node.place.clone(),
        shader: Some((SHADER.into(), node.place.clone())),
        samplers: map.map(sampler).into_iter().collect(),
        ..MaterialDesc::default()
    }
}

impl DrawnOverlay {
    fn shows(&self, text: &str, style: &TextStyle) -> bool {
        self.rasterized.as_ref().is_some_and(|(own_text, own_style)| own_text == text && own_style == style)
    }

    fn set_texture(&mut self, id: NodeId, image: RgbaImage, resources: &mut Resources) {
        self.texture_size = DVec2::new(image.width().into(), image.height().into());
        resources.textures.generate(&resources.loader.gpu, &text_texture_name(id), image.into());
        resources.materials.invalidate(self.material);
    }
}

/// Returns the quad of an overlay of `size` pixels, in a picture of `picture` pixels.
fn quad(node: &Node, overlay: &Overlay, size: DVec2, picture: DVec2) -> [Vertex; 4] {
    // On whole pixels, so that upright text is sharp.
    let pivot = (DVec2::from(overlay.pivot) * size).round();
    let anchor = (DVec2::from(overlay.at) * picture).round();
    // The node's y is up, and the picture's is down.
    let flip_y = |point: DVec2| point.with_y(-point.y);
    [[0.0, 1.0], [0.0, 0.0], [1.0, 0.0], [1.0, 1.0]].map(|[u, v]| {
        let from_pivot = DVec2::new(u, 1.0 - v) * size - pivot;
        let rotated = (node.local().rotation * (node.local().scale * flip_y(from_pivot).extend(0.0))).xy();
        let position = ((anchor + flip_y(rotated)) / picture.y).extend(0.0).as_vec3().into();
        Vertex { position, normal: [0; 4], uv: [u as f32, v as f32] }
    })
}

impl DrawProvider for OverlayProvider {
    fn add(&mut self, id: NodeId, context: &mut ProviderContext) {
        let Kind::Overlay(overlay) = &context.world.graph[id].kind else { return };
        let loaded = self.load(id, overlay, context);
        if let Some(drawn) = context.resources.loader.report(loaded) {
            self.overlays.insert(id, drawn);
        }
    }

    fn remove(&mut self, id: NodeId, context: &mut ProviderContext) {
        let Some(removed) = self.overlays.remove(&id) else { return };
        context.instances.remove(removed.instance);
        context.resources.textures.generated.remove(&text_texture_name(id));
        if let Some(rasterizer) = self.text_rasterizer.as_mut().filter(|_| removed.font_resource.is_some()) {
            rasterizer
                .retain_fonts(|font| self.overlays.values().any(|own| own.font_resource.as_deref() == Some(font)));
        }
    }

    fn prepare_view(&mut self, view: &mut ViewContext, context: &mut ProviderContext) {
        let ProviderContext { world, resources, instances, .. } = context;
        let picture = DVec2::from(view.size.map(f64::from));
        for (&id, drawn) in self.overlays.iter_mut().filter(|_| view.has_overlays) {
            let node = &world.graph[id];
            let Kind::Overlay(overlay) = &node.kind else { continue };
            let height = overlay.height * picture.y;
            let width = overlay.width.map(|width| width * picture.y);
            let mut size = DVec2::new(width.unwrap_or(height * drawn.texture_size.x / drawn.texture_size.y), height);
            if let Some(text) = &overlay.text {
                let style = TextStyle {
                    family: drawn.font_family.clone(),
                    line_height: height as f32,
                    wrap_width: width.map(|width| width as f32),
                    background_opacity: overlay.plate as f32,
                };
                if !drawn.shows(text, &style) {
                    let rasterized =
                        self.text_rasterizer.get_or_insert_with(TextRasterizer::new).rasterize(text, &style);
                    if rasterized.has_missing_glyphs {
                        resources.loader.warnings.add(
                            WarningKind::Unsupported,
                            &node.place,
                            TextRasterizer::MISSING_GLYPHS,
                        );
                    }
                    drawn.set_texture(id, rasterized.image, resources);
                    drawn.rasterized = Some((text.clone(), style));
                }
                size = drawn.texture_size;
            }
            resources.meshes.write_vertices(resources.gpu(), drawn.mesh, &quad(node, overlay, size, picture));
            let instance = instances.edit(drawn.instance);
            instance.set_visible(node.is_shown());
            instance.first_row = view.rows.len() as u32;
            let [red, green, blue, alpha] = overlay.color.map(|channel| channel as f32);
            view.rows.push([red, green, blue, alpha * node.opacity()]);
        }
    }

    fn is_overlay(&self) -> bool {
        true
    }
}
