//! The picture of one panel or label, which is painted again only where it has changed.

use super::{
    canvas::{Canvas, Repainted},
    label,
    stamp::{Stamp, premultiplied},
    widgets::{self, Reading, Typesetter},
};
use crate::model::{
    content::Content,
    text::TextRasterizer,
    texture::{Texture, TextureDesc, TextureLimits},
};
use glam::{UVec2, Vec4};
use std::sync::Arc;
use vizir_formats::{
    Result, SourceLocation, WarningKind, Warnings,
    material::Sampler,
    pipeline::Conventions,
    scene::{
        Kind, Label,
        panel::{Panel, Widget, WidgetKind},
    },
    shader::{SamplerDeclaration, Texels},
    texture::Region,
};

/// An image is halved until it is no larger than a panel can be.
const IMAGE_LIMITS: TextureLimits = TextureLimits { max_side: 2048, needs_plain_bytes: true };

/// A widget as the picture shows it.
struct PaintedWidget {
    image: Option<Arc<Texture>>,
    reading: Reading,
    stamps: Vec<Stamp>,
}

impl PaintedWidget {
    fn load(widget: &Widget, content: &Content) -> Result<Self> {
        let read = |name: &String| {
            let declaration = SamplerDeclaration { texels: Texels::Color, ..SamplerDeclaration::default() };
            let sampler = Sampler { map: name.clone(), mipmaps: true, ..Sampler::default() };
            TextureDesc::new(&declaration, Some(&sampler), Conventions::Vizir).load(
                content,
                &widget.place,
                IMAGE_LIMITS,
            )
        };
        let image = if let WidgetKind::Image { image, .. } = &widget.kind { Some(read(image)?.into()) } else { None };
        Ok(Self { image, reading: Reading::Hidden, stamps: Vec::new() })
    }

    fn region(&self) -> Region {
        self.stamps.iter().map(|stamp| stamp.region).fold(Region::default(), Region::union)
    }
}

/// What a canvas holds.
#[derive(PartialEq)]
enum Contents {
    Nothing,
    Widgets,
    /// A panel that is switched off.
    Black,
    Label(Label),
}

pub struct Picture {
    canvas: Canvas,
    contents: Contents,
    widgets: Vec<PaintedWidget>,
    /// The resource name and the family of its own font.
    font: Option<String>,
    family: Option<String>,
}

impl Picture {
    /// Reads the files of a panel or a label. Nothing is painted until [`Picture::update`].
    pub fn load(kind: &Kind, place: &SourceLocation, content: &Content, text: &mut TextRasterizer) -> Result<Self> {
        let (size, widgets, font) = match kind {
            Kind::Panel(panel) => (panel.pixels.into(), &panel.widgets[..], panel.font.clone()),
            Kind::Label(label) => (UVec2::ONE, &[][..], label.font.clone()),
            _ => return Err(place.error("only a panel or a label has a picture")),
        };
        Ok(Self {
            canvas: Canvas::new(size),
            contents: Contents::Nothing,
            widgets: widgets.iter().map(|widget| PaintedWidget::load(widget, content)).collect::<Result<_>>()?,
            family: font.as_ref().map(|font| text.read_font(content, font, place)).transpose()?,
            font,
        })
    }

    pub fn texture(&self) -> &Arc<Texture> {
        &self.canvas.0
    }

    /// The resource name of its own font.
    pub fn font(&self) -> Option<&str> {
        self.font.as_deref()
    }

    /// Paints what has changed, and returns where. A label's texture may then have another size. A panel that is not `is_on` is black.
    pub fn update(
        &mut self,
        kind: &Kind,
        is_on: bool,
        place: &SourceLocation,
        rasterizer: &mut TextRasterizer,
        warnings: &mut Warnings,
    ) -> Vec<Repainted> {
        let family = &self.family.clone();
        let mut typesetter = Typesetter { rasterizer, family, has_missing_glyphs: false };
        let repainted = match kind {
            Kind::Panel(panel) if is_on => self.update_panel(panel, &mut typesetter),
            Kind::Panel(panel) if self.contents != Contents::Black => {
                self.contents = Contents::Black;
                vec![self.canvas.paint(self.canvas.region(), Vec4::W * premultiplied(panel.background), [].iter())]
            }
            Kind::Label(label) if !matches!(&self.contents, Contents::Label(own) if own == &**label) => {
                self.contents = Contents::Label(Label::clone(label));
                self.canvas = label::paint(label, &mut typesetter);
                vec![self.texture().image.mip_regions(self.canvas.region())]
            }
            _ => Vec::new(),
        };
        if typesetter.has_missing_glyphs {
            warnings.add(WarningKind::Unsupported, place, TextRasterizer::MISSING_GLYPHS);
        }
        repainted
    }

    fn update_panel(&mut self, panel: &Panel, typesetter: &mut Typesetter) -> Vec<Repainted> {
        let whole = self.canvas.region();
        let mut stale = Vec::new();
        for (widget, painted) in panel.widgets.iter().zip(&mut self.widgets) {
            let reading = Reading::of(widget, &panel.values);
            if reading != painted.reading {
                let before = painted.region();
                painted.stamps = widgets::stamps(widget, &reading, painted.image.as_ref(), whole.end, typesetter);
                painted.reading = reading;
                stale.push(before.union(painted.region()));
            }
        }
        let is_new = std::mem::replace(&mut self.contents, Contents::Widgets) != Contents::Widgets;
        if is_new || stale.iter().map(|region| region.area()).sum::<usize>() > whole.area() {
            stale = vec![whole];
        }
        let stamps = || self.widgets.iter().flat_map(|widget| &widget.stamps);
        let stale = stale.into_iter().filter(|region| region.area() > 0);
        stale.map(|region| self.canvas.paint(region, premultiplied(panel.background), stamps())).collect()
    }
}
