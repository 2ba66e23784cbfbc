//! Signs and labels, lettered in the built-in font.

use super::maps::{self, Texel};
use crate::cli::demo::{
    gltf::Maps,
    mesh::{Mesh, Point, pose},
    noise::{fractal, smoothstep},
};
use cosmic_text::{Attrs, Buffer, Color, Family, FontSystem, Metrics, Shaping, SwashCache, fontdb};
use glam::{DVec2, DVec3};
use image::GrayImage;

pub struct Sign {
    /// The name of its material.
    pub name: &'static str,
    pub size: [u32; 2],
    /// The sRGB colours of the plate, and of its border and letters.
    pub plate: [f64; 3],
    pub ink: [f64; 3],
    /// Each line's text, and its share of the sign's height.
    pub lines: &'static [(&'static str, f32)],
}

pub const WHITE: [f64; 3] = [0.92; 3];
pub const BLACK: [f64; 3] = [0.12; 3];

pub const MAKER: Sign =
    Sign { name: "MakerSign", size: [384, 128], plate: [0.1, 0.22, 0.4], ink: WHITE, lines: &[("VIZIR", 0.85)] };

impl Sign {
    /// Adds the sign to a mesh. It faces -Y before it is turned by `degrees` about Z.
    pub fn hang(&self, mesh: &mut Mesh, centre: Point, degrees: f64, width: f64) {
        let height = width * f64::from(self.size[1]) / f64::from(self.size[0]);
        let mut sign = Mesh::default();
        sign.quad(self.name, [-width / 2.0, -0.006, -height / 2.0], [[width, 0.0, 0.0], [0.0, 0.0, height]], [1.0; 2]);
        sign.cuboid("Grey", [-width / 2.0, -0.004, -height / 2.0], [width / 2.0, 0.0, height / 2.0]);
        mesh.add(&sign, pose(centre, degrees));
    }

    pub fn maps(&self) -> Maps {
        let letters = self.letters();
        let size = DVec2::from(self.size.map(f64::from));
        maps::generate(self.name, self.size, DVec2::ONE, |uv| {
            let at = uv * size;
            let to_edge = at.min(size - at).min_element() / size.y;
            let border = smoothstep(0.02, 0.01, (to_edge - 0.05).abs());
            let letter = f64::from(letters[(at.x as u32, at.y as u32)][0]) / 255.0;
            let color = DVec3::from(self.plate).lerp(self.ink.into(), border.max(letter));
            Texel { color: color * (0.97 + 0.12 * fractal(uv, 3, 3)), roughness: 0.4, ..Texel::PLAIN }
        })
    }

    /// Returns the letters' coverage. The font is a light one, so each pixel is drawn as a disc to make it bold.
    fn letters(&self) -> GrayImage {
        let mut database = fontdb::Database::new();
        database.load_font_data(epaint_default_fonts::UBUNTU_LIGHT.into());
        let face = database.faces().next().expect("the built-in font has a face").clone();
        let attributes = Attrs::new().family(Family::Name(&face.families[0].0)).weight(face.weight);
        let mut fonts = FontSystem::new_with_locale_and_db("en-US".into(), database);

        let [width, height] = self.size.map(|side| side as f32);
        let mut image = GrayImage::new(self.size[0], self.size[1]);
        let mut top = height * (1.0 - self.lines.iter().map(|(_, share)| share).sum::<f32>()) / 2.0;
        for (text, share) in self.lines {
            let line_height = share * height;
            let mut buffer = Buffer::new(&mut fonts, Metrics::new(0.95 * line_height, line_height));
            let mut buffer = buffer.borrow_with(&mut fonts);
            buffer.set_text(text, &attributes, Shaping::Advanced, None);
            let left = (width - buffer.layout_runs().map(|run| run.line_w).sum::<f32>()) / 2.0;
            let radius = (0.036 * line_height).round() as i32;
            let square = (-radius..=radius).flat_map(|x| (-radius..=radius).map(move |y| [x, y]));
            let disc = Vec::from_iter(square.filter(|[x, y]| x * x + y * y <= radius * radius + 1));
            buffer.draw(&mut SwashCache::new(), Color::rgb(0, 0, 0), |x, y, _, _, ink| {
                for [right, down] in &disc {
                    let [x, y] = [left as i32 + x + right, top as i32 + y + down];
                    if let Some(pixel) = image.get_pixel_mut_checked(x as u32, y as u32) {
                        pixel[0] = pixel[0].max(ink.a());
                    }
                }
            });
            top += line_height;
        }
        image
    }
}
