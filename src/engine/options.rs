//! All that an engine is opened with, as the C API and the Python package take it.

use super::{Engine, Renderer, Scene, SceneSource};
use crate::render::settings::Settings;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use vizir_formats::{Error, Result, Warning};
use vizir_importer::ImportOptions;

/// How to read a scene, draw it and record it.
///
/// It parses from one JSON object, in which the fields of [`Settings`] stand beside its own. A null is a default.
///
/// ```no_run
/// let options: vizir::EngineOptions = r#"{"size": [640, 360], "import": {"up": "Z"}}"#.parse()?;
/// let (mut engine, warnings) = options.open(Some("pump.obj".as_ref()), vizir::Renderer::open)?;
/// # Ok::<(), vizir::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EngineOptions {
    /// See [`SceneSource::content`].
    pub content: Vec<PathBuf>,
    /// See [`SceneSource::import`].
    pub import: ImportOptions,
    /// See [`SceneSource::environment`].
    pub environment: Option<PathBuf>,
    /// False makes no renderer, and so needs no adapter.
    pub draw: Option<bool>,
    /// A new file, for [`Engine::record`].
    pub record: Option<PathBuf>,
    /// How it draws.
    #[serde(skip)]
    pub settings: Settings,
}

/// The fields of [`EngineOptions`] that are not settings.
const OWN_FIELDS: [&str; 5] = ["content", "import", "environment", "draw", "record"];

impl std::str::FromStr for EngineOptions {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        let fault = |cause: String| {
            let others = if cause.contains("`size`") { format!(", `{}`", OWN_FIELDS.join("`, `")) } else { "".into() };
            Error::new(format!("options: {cause}{others}"))
        };
        let fields: Map<String, Value> = serde_json::from_str(json).map_err(|error| fault(error.to_string()))?;
        let stated = fields.into_iter().filter(|(_, value)| !value.is_null());
        let (own, settings): (Map<_, _>, Map<_, _>) = stated.partition(|(name, _)| OWN_FIELDS.contains(&name.as_str()));
        let own = serde_path_to_error::deserialize(Value::from(own)).map_err(|error| fault(error.to_string()))?;
        let settings = serde_path_to_error::deserialize(Value::from(settings));
        Ok(Self { settings: settings.map_err(|error| fault(error.to_string()))?, ..own })
    }
}

impl EngineOptions {
    /// Opens a scene or, with no path, an empty one. `open_renderer` is [`Renderer::open`], unless the caller has a
    /// device of its own. Returns the warnings of the scene and the renderer too.
    pub fn open(
        &self,
        path: Option<&Path>,
        open_renderer: impl FnOnce(&Scene, &Settings) -> Result<Renderer>,
    ) -> Result<(Engine, Vec<Warning>)> {
        let scene = self.open_scene(path)?;
        let renderer = self.draw.unwrap_or(true).then(|| open_renderer(&scene, &self.settings)).transpose()?;
        let warnings = scene.warnings().iter().chain(renderer.iter().flat_map(Renderer::warnings)).cloned().collect();
        let mut engine = Engine::new(scene, renderer);
        // With no renderer, `pick` and `capture` still have a picture's size.
        engine.outputs.size = self.settings.size;
        self.record.iter().try_for_each(|path| engine.record(path))?;
        Ok((engine, warnings))
    }

    fn open_scene(&self, path: Option<&Path>) -> Result<Scene> {
        let Self { content, import, environment, .. } = self.clone();
        match path {
            Some(path) => SceneSource { path: path.into(), content, import, environment }.open(),
            None if environment.is_some() => {
                Err(Error::new("options: an empty scene takes no environment; open a scene file for that"))
            }
            None if content.is_empty() && import == ImportOptions::default() => Ok(Scene::empty()),
            None => Err(Error::new("options: an empty scene has no content folders, and imports nothing")),
        }
    }
}
