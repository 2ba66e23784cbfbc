//! `<Overlay>`: a square over the picture. Its corners are given to the shader as Horde3D gives them, with the
//! picture running from 0, 0 at the top left to its aspect ratio, 1.

use super::lettering::{Lettering, Style};
use crate::{
    render::{
        assets::{
            Assets,
            materials::MaterialId,
            meshes::{MeshId, Vertex},
            parts::Form,
        },
        crowd::Crowd,
        item::Item,
        source::{Source, Update},
    },
    scene::{
        graph::{Graph, Node, NodeId},
        world::World,
    },
};
use bytemuck::Zeroable;
use glam::{DVec2, Vec3Swizzles};
use vizir_formats::{
    Result, WarningKind,
    material::{Material, Sampler},
    scene::{Kind, Overlay},
    texture::{RgbaImage, Texture},
};

const SHADER: &str = "builtin:shaders/overlay.shader";

/// Starts the name of a text's texture.
const TEXT: &str = "text:";

struct Sheet {
    material: MaterialId,
    mesh: MeshId,
    /// The name of its texture, and the size of that in texels.
    map: String,
    texels: DVec2,
    family: Option<String>,
    /// The text that the texture shows.
    drawn: Option<(String, Style)>,
}

#[derive(Default)]
pub struct Overlays {
    items: Crowd,
    /// Each node with its item.
    sheets: Vec<(NodeId, usize, Sheet)>,
    /// Made for the first text, since finding the system's fonts takes time.
    lettering: Option<Lettering>,
}

impl Overlays {
    fn sheet(&mut self, (id, node): (NodeId, &Node), overlay: &Overlay, assets: &mut Assets) -> Result<Sheet> {
        let (mut texels, mut family) = (DVec2::ONE, None);
        if let Some(image) = &overlay.image {
            let resource = assets.content.read(image, &node.place)?;
            let [width, height, _] =
                Texture::read(image, &resource.bytes).map_err(|fault| resource.place.error(fault.to_string()))?.size;
            texels = DVec2::new(width.into(), height.into());
        }
        if let Some(font) = &overlay.font {
            let resource = assets.content.read(font, &node.place)?;
            let added = self.lettering.get_or_insert_with(Lettering::new).add_font(font, resource.bytes);
            family = Some(added.ok_or_else(|| resource.place.error("it is not a TrueType or OpenType font"))?);
        }
        let map = overlay.image.clone().unwrap_or_else(|| format!("{TEXT}{id:?}"));
        let sampler = Sampler {
            place: node.place.clone(),
            name: "albedoMap".into(),
            map: map.clone(),
            mipmaps: true,
            ..Sampler::default()
        };
        let samplers = if overlay.image.is_some() || overlay.text.is_some() { vec![sampler] } else { Vec::new() };
        if overlay.text.is_some() {
            // Its material can then be used before the text is set.
            assets.textures.draw(&assets.gpu, &map, &RgbaImage::new(1, 1).into());
        }
        let loaders = (&assets.content, &mut assets.programs, &mut assets.warnings);
        let material = match &overlay.material {
            Some(name) => assets.materials.load(name, &node.place, loaders)?,
            None => {
                let (place, shader) = (node.place.clone(), Some((SHADER.into(), node.place.clone())));
                assets.materials.add(Material { place, shader, samplers, ..Material::default() }, loaders)?
            }
        };
        let material = assets.scoped(material, node);
        let mesh = assets.meshes.add_vertices(&assets.gpu, "overlay", &[Vertex::zeroed(); 4], &[0, 1, 2, 2, 3, 0]);
        Ok(Sheet { material, mesh, map, texels, family, drawn: None })
    }
}

impl Sheet {
    /// Draws the text anew if it or its size has changed.
    fn letter(&mut self, (node, text): (&Node, &str), style: Style, lettering: &mut Lettering, assets: &mut Assets) {
        if self.drawn.as_ref().is_some_and(|(known, old)| known == text && *old == style) {
            return;
        }
        let (image, lacking) = lettering.draw(text, &style);
        if lacking {
            assets.warnings.add(
                WarningKind::Unsupported,
                &node.place,
                "no font has all the text's letters; name one in font",
            );
        }
        (self.texels, self.drawn) =
            (DVec2::new(image.width().into(), image.height().into()), Some((text.into(), style)));
        assets.textures.draw(&assets.gpu, &self.map, &image.into());
        assets.materials.touch(self.material);
    }
}

impl Source for Overlays {
    fn add(&mut self, id: NodeId, world: &World, assets: &mut Assets) {
        let node = &world.graph[id];
        let Kind::Overlay(overlay) = &node.kind else { return };
        let sheet = self.sheet((id, node), overlay, assets);
        if let Some(sheet) = assets.note(sheet) {
            let part = assets.parts.add(sheet.material, Form::new(sheet.mesh, 0..6));
            self.sheets.push((id, self.items.add(Item::new(id, part)), sheet));
        }
    }

    fn forget(&mut self, graph: &Graph, assets: &mut Assets) {
        for (_, item, sheet) in self.sheets.extract_if(.., |(id, ..)| !graph.has(*id)) {
            self.items.remove(item);
            if sheet.map.starts_with(TEXT) {
                assets.textures.drawn.remove(&sheet.map);
            }
        }
        let overlays = self.sheets.iter().filter_map(|(id, ..)| match &graph[*id].kind {
            Kind::Overlay(overlay) => Some(overlay),
            _ => None,
        });
        if let Some(lettering) = &mut self.lettering {
            lettering.retain_fonts(|font| overlays.clone().any(|overlay| overlay.font.as_deref() == Some(font)));
        }
    }

    fn update(&mut self, update: &mut Update) {
        if !update.has_overlays {
            return;
        }
        let picture = DVec2::from(update.size.map(f64::from));
        for (id, index, sheet) in &mut self.sheets {
            let (item, node) = (self.items.edit(*index), &update.world.graph[*id]);
            let Kind::Overlay(overlay) = &node.kind else { continue };
            let (height, width) = (overlay.height * picture.y, overlay.width.map(|width| width * picture.y));
            let mut size = DVec2::new(width.unwrap_or(height * sheet.texels.x / sheet.texels.y), height);
            if let Some(text) = &overlay.text {
                let (family, width) = (sheet.family.clone(), width.map(|width| width as f32));
                let style = Style { family, line_height: height as f32, width, plate: overlay.plate as f32 };
                sheet.letter((node, text), style, self.lettering.get_or_insert_with(Lettering::new), update.assets);
                size = sheet.texels;
            }
            // On whole pixels, so that upright text is sharp.
            let pivot = (DVec2::from(overlay.pivot) * size).round();
            let at = (DVec2::from(overlay.at) * picture).round();
            let corners = [[0.0, 1.0], [0.0, 0.0], [1.0, 0.0], [1.0, 1.0]].map(|[u, v]| {
                let from_pivot = DVec2::new(u, 1.0 - v) * size - pivot;
                // The node's y is up, and the picture's is down.
                let turned =
                    (node.local.rotation * (node.local.scale * from_pivot.with_y(-from_pivot.y).extend(0.0))).xy();
                let position = ((at + turned.with_y(-turned.y)) / picture.y).extend(0.0).as_vec3().into();
                Vertex { position, normal: [0; 4], uv: [u as f32, v as f32] }
            });
            update.assets.gpu.queue.write_buffer(
                &update.assets.meshes[sheet.mesh].buffers[0],
                0,
                bytemuck::cast_slice(&corners),
            );
            item.show(node.is_shown());
            item.rows = update.rows.len() as u32;
            let [red, green, blue, alpha] = overlay.color.map(|channel| channel as f32);
            update.rows.push([red, green, blue, alpha * node.opacity()]);
        }
        self.items.settle();
    }

    fn items(&self) -> &Crowd {
        &self.items
    }

    fn is_overlay(&self) -> bool {
        true
    }
}
