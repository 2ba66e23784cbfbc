//! Rasterises text in any script. Shaping, direction and the choice of font for each letter are cosmic-text's.

use super::content::Content;
use cosmic_text::{Attrs, Buffer, Color, Family, FontSystem, Metrics, Shaping, SwashCache, fontdb};
use std::sync::{Arc, LazyLock};
use vizir_formats::{Result, SourceLocation, texture::RgbaImage};

/// The greatest side of a text's image; any more is cut off.
const MAX_SIDE: f32 = 4096.0;

/// The glyph cache is emptied once it takes more than this. Each size of a letter is an entry, so a text that grows
/// smoothly, or a window that is dragged larger, would fill it without end.
const MAX_GLYPH_BYTES: usize = 2 << 20;

/// Listing them takes long. For a text that comes while running, the thread that loads its node has done so.
static SYSTEM_FONTS: LazyLock<fontdb::Database> = LazyLock::new(|| {
    let mut fonts = fontdb::Database::new();
    fonts.load_system_fonts();
    fonts
});

pub struct TextRasterizer {
    fonts: FontSystem,
    glyphs: SwashCache,
    /// The family of the built-in font, which has Latin, Greek and Cyrillic letters.
    default_family: String,
    /// The font files that nodes have named.
    font_files: Vec<FontFile>,
}

struct FontFile {
    resource: String,
    bytes: Arc<Vec<u8>>,
    family: String,
}

/// How a text is set.
#[derive(Clone, PartialEq)]
pub struct TextStyle {
    /// `None` for the built-in font.
    pub family: Option<String>,
    /// In pixels.
    pub line_height: f32,
    /// The width at which lines wrap, in pixels.
    pub wrap_width: Option<f32>,
    /// The opacity of the black behind the letters.
    pub background_opacity: f32,
}

impl TextStyle {
    /// Returns the pixels that a text's image has on either side of its letters.
    pub fn margin(line_height: f32) -> f32 {
        (line_height / 4.0).round()
    }
}

pub struct RasterizedText {
    /// White letters, with colours multiplied by alpha.
    pub image: RgbaImage,
    /// No font has some of the letters.
    pub has_missing_glyphs: bool,
}

impl TextRasterizer {
    /// The warning for a text that [has missing glyphs](RasterizedText::has_missing_glyphs).
    pub const MISSING_GLYPHS: &str = "no font has all the text's letters; name one in font";

    /// The system's fonts supply the letters that the chosen font lacks.
    pub fn new() -> Self {
        let mut rasterizer = Self {
            fonts: FontSystem::new_with_locale_and_db("en-US".into(), SYSTEM_FONTS.clone()),
            glyphs: SwashCache::new(),
            default_family: String::new(),
            font_files: Vec::new(),
        };
        rasterizer.default_family =
            rasterizer.load(Arc::new(epaint_default_fonts::UBUNTU_LIGHT.into())).unwrap_or_default();
        rasterizer
    }

    /// Returns the family of a font file. `referenced_at` is the line that names it.
    pub fn read_font(&mut self, content: &Content, resource: &str, referenced_at: &SourceLocation) -> Result<String> {
        let file = content.read(resource, referenced_at)?;
        self.add_font(resource, file.bytes).ok_or_else(|| file.place.error("it is not a TrueType or OpenType font"))
    }

    /// Returns `None` if the bytes are no font. Each resource is kept once.
    fn add_font(&mut self, resource: &str, bytes: Arc<Vec<u8>>) -> Option<String> {
        if let Some(known) = self.font_files.iter().find(|font| font.resource == resource) {
            return Some(known.family.clone());
        }
        let family = self.load(bytes.clone())?;
        self.font_files.push(FontFile { resource: resource.into(), bytes, family: family.clone() });
        Some(family)
    }

    /// Frees the font files that are not used. cosmic-text cannot drop one font from its caches, so all start anew.
    pub fn retain_fonts(&mut self, is_used: impl Fn(&str) -> bool) {
        if self.font_files.iter().any(|font| !is_used(&font.resource)) {
            let kept =
                std::mem::replace(self, Self::new()).font_files.into_iter().filter(|font| is_used(&font.resource));
            for font in kept {
                self.add_font(&font.resource, font.bytes);
            }
        }
    }

    fn load(&mut self, bytes: Arc<Vec<u8>>) -> Option<String> {
        let faces = self.fonts.db_mut().load_font_source(fontdb::Source::Binary(bytes));
        Some(self.fonts.db().face(*faces.first()?)?.families.first()?.0.clone())
    }

    pub fn rasterize(&mut self, text: &str, style: &TextStyle) -> RasterizedText {
        let line = style.line_height.clamp(1.0, MAX_SIDE / 4.0);
        let margin = TextStyle::margin(line);
        let family = style.family.as_ref().unwrap_or(&self.default_family);
        let face = self.fonts.db().faces().find(|face| face.families.iter().any(|(name, _)| name == family));
        let attributes =
            Attrs::new().family(Family::Name(family)).weight(face.map(|face| face.weight).unwrap_or_default());

        let mut buffer = Buffer::new(&mut self.fonts, Metrics::new(0.8 * line, line));
        let mut buffer = buffer.borrow_with(&mut self.fonts);
        let room = style.wrap_width.unwrap_or(MAX_SIDE).min(MAX_SIDE) - 2.0 * margin;
        buffer.set_size(Some(room), Some(MAX_SIDE - line));
        buffer.set_text(text, &attributes, Shaping::Advanced, None);
        let mut width = 0.0f32;
        let mut lines = 0.0;
        let mut has_missing_glyphs = false;
        for run in buffer.layout_runs() {
            width = width.max(run.line_w);
            lines += 1.0;
            has_missing_glyphs |= run.glyphs.iter().any(|glyph| glyph.glyph_id == 0);
        }
        // Right-to-left lines start at the far edge, so that must be the text's own.
        buffer.set_size(Some(width.ceil()), Some(MAX_SIDE - line));

        let background_opacity = if text.is_empty() { 0.0 } else { 255.0 * style.background_opacity.clamp(0.0, 1.0) };
        let [columns, rows] = [width + 2.0 * margin, lines * line].map(|side| side.ceil().clamp(1.0, MAX_SIDE) as u32);
        let mut image = RgbaImage::from_pixel(columns, rows, [0, 0, 0, background_opacity as u8].into());
        let known_glyphs = self.glyphs.image_cache.len();
        buffer.draw(&mut self.glyphs, Color::rgb(255, 255, 255), |x, y, _, _, ink| {
            let Some(texel) = image.get_pixel_mut_checked((x + margin as i32) as u32, y as u32) else { return };
            for (channel, new) in texel.0.iter_mut().zip([ink.r(), ink.g(), ink.b(), 255]) {
                *channel = ((u32::from(new) * u32::from(ink.a()) + u32::from(*channel) * u32::from(255 - ink.a()))
                    / 255) as u8;
            }
        });
        if self.glyphs.image_cache.len() > known_glyphs && self.glyph_bytes() > MAX_GLYPH_BYTES {
            self.glyphs.image_cache.clear();
        }
        RasterizedText { image, has_missing_glyphs }
    }

    fn glyph_bytes(&self) -> usize {
        let entries = self.glyphs.image_cache.iter();
        entries
            .map(|(key, image)| {
                size_of_val(key) + size_of_val(image) + image.as_ref().map_or(0, |image| image.data.len())
            })
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_of_ever_new_sizes_keeps_the_glyph_cache_within_its_limit() {
        let mut rasterizer = TextRasterizer::new();
        let sizes = (0..40).map(|step| {
            let line_height = 500.0 + step as f32;
            rasterizer
                .rasterize("W", &TextStyle { family: None, line_height, wrap_width: None, background_opacity: 0.0 });
            rasterizer.glyph_bytes()
        });
        let most = sizes.max().unwrap();
        assert!((MAX_GLYPH_BYTES / 2..=MAX_GLYPH_BYTES).contains(&most), "{most}");
    }

    #[test]
    fn a_font_is_kept_once_and_only_while_it_is_used() {
        let mut rasterizer = TextRasterizer::new();
        let before = rasterizer.fonts.db().len();
        let bytes = Arc::new(epaint_default_fonts::HACK_REGULAR.to_vec());
        for resource in ["a.ttf", "a.ttf", "b.ttf"] {
            assert_eq!(rasterizer.add_font(resource, bytes.clone()).as_deref(), Some("Hack"));
        }
        assert_eq!(rasterizer.fonts.db().len(), before + 2);
        rasterizer.retain_fonts(|resource| resource == "b.ttf");
        assert_eq!(rasterizer.fonts.db().len(), before + 1);
        rasterizer.retain_fonts(|_| false);
        assert_eq!(Arc::strong_count(&bytes), 1);
    }
}
