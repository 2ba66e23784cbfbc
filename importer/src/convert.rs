//! The import from end to end: a Collada file in, our files out, in memory.

use crate::{
    animation::{channels::Channels, clip::Motion},
    assemble::{self, Assembler, Spent},
    asset::{Exporter, Space},
    cameras::{self, Camera},
    material::Library,
    models::{Models, Rigid},
    names,
    read::{
        document::{Document, Element},
        input::{self, Found, Surroundings},
    },
    rooms,
    summary::Summary,
    tree::Tree,
};
use std::path::{Path, PathBuf};
use vizir_formats::{
    Error, Result, Warnings,
    document::{self, Documents},
    scene::{self, ClipLink, SceneFile},
    text,
    track::Tracks,
};

/// A finished import that has not been saved.
#[derive(Debug)]
pub struct Import {
    /// What the output's names start with.
    pub stem: String,
    /// The output.
    pub documents: Documents,
    /// What came in.
    pub summary: Summary,
    /// What did not.
    pub warnings: Warnings,
    /// The files on disk that it was made from.
    pub sources: Vec<PathBuf>,
}

impl Import {
    /// Converts a `.dae` or `.zae` file. Motion is sampled at `fps`, else at the rate of baked keys, else at 30.
    pub fn read(path: &Path, fps: Option<f64>) -> Result<Self> {
        let (found, surroundings) = input::open(path)?;
        let mut import =
            Self::convert(&path.file_stem().unwrap_or_default().to_string_lossy(), found, surroundings, fps)?;
        import.sources.push(path.into());
        Ok(import)
    }

    /// Converts a file that is in memory. Only the images within it are found.
    pub fn from_bytes(name: &str, bytes: Vec<u8>, fps: Option<f64>) -> Result<Self> {
        let (found, surroundings) =
            input::unpack(Found { place: vizir_formats::SourceLocation::file(name), bytes }, None)?;
        Self::convert(name, found, surroundings, fps)
    }

    fn convert(name: &str, source: Found, mut surroundings: Surroundings, fps: Option<f64>) -> Result<Self> {
        if let Some(fps) = fps.filter(|fps| !(*fps > 0.0 && fps.is_finite())) {
            return Err(Error::new(format!("the frame rate is {fps}, and must be above 0")));
        }
        let stem = names::file_stem(name);
        let mut import = Self {
            stem,
            documents: Documents::new(),
            summary: Summary::default(),
            warnings: Warnings::default(),
            sources: Vec::new(),
        };
        let (scene, tracks, rigid) = {
            let (text, damaged) = text::decode(&source.place, &source.bytes)?;
            let document = Document::parse(&source.place, &text)?;
            if damaged {
                document.report_damage(&mut import.warnings)?;
            }
            import.build(document.root(), &mut surroundings, fps)?
        };
        import.sources = surroundings.into_files();
        // The source is the largest thing in memory.
        drop(source);
        let Self { stem, documents, .. } = &mut import;
        if let Some(geometry) = rigid.finish(&scene.root) {
            documents.insert(format!("{stem}.geo"), document::Document::Geometry(geometry.into()));
        }
        documents.insert(scene::tracks_name(stem), document::Document::Tracks(tracks.into()));
        documents.insert(format!("{stem}{}", scene::SUFFIX), document::Document::Scene(scene.into()));
        Ok(import)
    }

    fn build(
        &mut self,
        root: Element,
        surroundings: &mut Surroundings,
        fps: Option<f64>,
    ) -> Result<(SceneFile, Tracks, Rigid)> {
        let Self { stem, documents: files, summary, warnings, .. } = self;
        let (space, exporter) = (Space::read(root, warnings)?, Exporter::read(root));
        assemble::report_unused(root, warnings);
        let tree = Tree::read(root, warnings)?;

        let cameras = Camera::read_all(&tree, space, exporter, warnings)?;
        let mut channels = Channels::read(root, warnings)?;
        let fps = fps.unwrap_or_else(|| channels.baked_rate(cameras.iter().flat_map(Camera::drivers)));
        channels.snap(fps);
        let tracks = cameras::tracks(&cameras, &channels, fps, tree.items[0].element, warnings)?;

        let markers = rooms::read(&tree, (space, exporter), warnings)?;
        let (models, rigid) = Models::read((&tree, &markers), (space, exporter), (files, stem), warnings)?;
        let morphs: Vec<_> = models.shapes.iter().filter_map(|(shape, _)| shape.weights.as_ref()).collect();
        let motion = Motion::sample(&tree, &morphs, &channels, (space, fps), warnings)?;
        let link = || ClipLink { name: format!("{stem}.anim"), fps, start: motion.frames.time(0) };
        let clip = (!motion.clip.tracks.is_empty()).then(link);

        let (mut library, spent) = (Library::new(root, stem), Spent::default());
        let (tree, models, cameras) = (&tree, &models, &cameras[..]);
        let root = Assembler {
            tree,
            models,
            markers,
            motion: &motion,
            cameras,
            space,
            exporter,
            library: &mut library,
            summary,
            warnings,
            spent,
        }
        .root(stem)?;
        [summary.materials, summary.textures] = library.write((exporter, surroundings), files, warnings)?;
        (summary.meshes, summary.tracks, summary.fps) = (models.shapes.len(), motion.clip.tracks.len(), fps);
        (summary.cameras, summary.camera_frames) = (cameras.len(), tracks.frames.len());
        files.extend(clip.as_ref().map(|link| (link.name.clone(), document::Document::Clip(motion.clip.into()))));
        Ok((SceneFile { root, clip }, tracks, rigid))
    }
}
