//! An engine or a replay that any Python thread may call. Commands and replies cross as JSON, and arrays as they are.

use crate::errors::without_gil;
use numpy::{Element, PyArray1, PyReadonlyArray1};
use pyo3::{exceptions::PyValueError, prelude::*};
use serde_json::json;
use std::{
    path::PathBuf,
    sync::{Mutex, PoisonError},
    time::Duration,
};
use vizir::{
    Command, EngineOptions, Error, ErrorKind, Gpu, RecordedEvent, Renderer, Replay, Reply, Result,
    command::{self, PackedArray, Place},
};

/// The names of a `place`, which the engine looks up once.
#[pyclass(frozen, module = "vizir._vizir")]
pub struct NodeList(command::NodeList);

#[pymethods]
impl NodeList {
    #[new]
    fn new(names: Vec<String>) -> Self {
        Self(names.into())
    }
}

enum Session {
    Live(Box<vizir::Engine>),
    Replay { replay: Box<Replay>, events: Vec<RecordedEvent> },
}

impl Session {
    fn engine(&mut self) -> &mut vizir::Engine {
        match self {
            Self::Live(engine) => engine,
            Self::Replay { replay, .. } => replay.engine(),
        }
    }

    fn replay(&mut self) -> Result<(&mut Replay, &[RecordedEvent])> {
        match self {
            Self::Live(_) => Err(Error::new("the engine is not a replay")),
            Self::Replay { replay, events } => Ok((replay, events)),
        }
    }

    fn run(&mut self, command: &Command) -> Result<Reply> {
        if matches!(self, Self::Replay { .. }) && !command.is_query() {
            let cause = format!("a replay takes only queries, and `{}` would change the scene", command.name());
            return Err(Error::new(cause).with_kind(ErrorKind::PermissionDenied));
        }
        self.engine().with_recovery(Gpu::new, |engine| engine.run(command))
    }
}

/// The arrays of a capture, each flat.
#[derive(IntoPyObject)]
struct Pixels<'py> {
    size: [u32; 2],
    rgb: Option<Bound<'py, PyArray1<u8>>>,
    depth: Option<Bound<'py, PyArray1<f32>>>,
    node_ids: Option<Bound<'py, PyArray1<u32>>>,
}

fn to_numpy<T: Element>(python: Python<'_>, array: Option<PackedArray<T>>) -> Option<Bound<'_, PyArray1<T>>> {
    array.map(|array| PyArray1::from_slice(python, &array))
}

/// Copies an array, since another thread may write to it once the GIL is released.
fn rows<const N: usize>(flat: Option<PyReadonlyArray1<'_, f64>>) -> PyResult<Option<PackedArray<[f64; N]>>> {
    let Some(flat) = flat else { return Ok(None) };
    match flat.as_slice()?.as_chunks::<N>() {
        (rows, []) => Ok(Some(rows.into())),
        _ => Err(PyValueError::new_err(format!("the array is not rows of {N} numbers"))),
    }
}

/// A scene with its renderer. Calls on one take turns, and none holds the GIL meanwhile.
#[pyclass(frozen, module = "vizir._vizir")]
pub struct Engine {
    /// `None` once it is closed.
    session: Mutex<Option<Session>>,
    /// From opening the scene and its renderer.
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl Engine {
    fn with<T: Send>(&self, python: Python<'_>, work: impl FnOnce(&mut Session) -> Result<T> + Send) -> PyResult<T> {
        without_gil(python, || {
            let broken = |_| Error::new("the engine has had a fault, and can only be closed");
            let mut session = self.session.lock().map_err(broken)?;
            work(session.as_mut().ok_or_else(|| Error::new("the engine is closed"))?)
        })
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new(
        python: Python<'_>,
        scene: Option<PathBuf>,
        options: &str,
        recording: Option<PathBuf>,
        ignore_changes: bool,
    ) -> PyResult<Self> {
        without_gil(python, || {
            let options: EngineOptions = options.parse()?;
            if recording.is_some() && options.record.is_some() {
                return Err(Error::new("options: a replay cannot be recorded"));
            }
            let (engine, warnings) = options.open(scene.as_deref(), Renderer::open)?;
            let session = match recording {
                None => Session::Live(engine.into()),
                Some(path) => {
                    let open = if ignore_changes { Replay::open_ignoring_changes } else { Replay::open };
                    let replay = open(engine, path)?;
                    Session::Replay { events: RecordedEvent::read_all(replay.path())?, replay: replay.into() }
                }
            };
            Ok(Self { session: Some(session).into(), warnings: warnings.iter().map(ToString::to_string).collect() })
        })
    }

    fn run(&self, python: Python<'_>, command: &str) -> PyResult<String> {
        self.with(python, |session| serde_json::to_string(&session.run(&command.parse()?)?).map_err(Error::new))
    }

    fn capture<'py>(&self, python: Python<'py>, command: &str) -> PyResult<Pixels<'py>> {
        let captured = self.with(python, |session| match session.run(&command.parse()?)? {
            Reply::Capture(captured) => Ok(*captured),
            _ => Err(Error::new("the command is not a capture")),
        })?;
        Ok(Pixels {
            size: captured.size,
            rgb: to_numpy(python, captured.rgb),
            depth: to_numpy(python, captured.depth),
            node_ids: to_numpy(python, captured.node_ids),
        })
    }

    fn place(
        &self,
        python: Python<'_>,
        nodes: &NodeList,
        positions: Option<PyReadonlyArray1<'_, f64>>,
        rotations: Option<PyReadonlyArray1<'_, f64>>,
        smooth: Option<bool>,
        jump: Option<bool>,
    ) -> PyResult<String> {
        let mut place = Place::new(nodes.0.clone());
        place.positions = rows(positions)?;
        place.rotations = rows(rotations)?;
        place.smooth = smooth;
        place.jump = jump;
        self.with(python, |session| Ok(json!(session.run(&place.into())?).to_string()))
    }

    fn events(&self, python: Python<'_>) -> PyResult<String> {
        self.with(python, |session| Ok(json!(session.engine().events()).to_string()))
    }

    fn duration(&self, python: Python<'_>) -> PyResult<f64> {
        self.with(python, |session| Ok(session.replay()?.0.duration().as_secs_f64()))
    }

    /// The seconds and the JSON of each recorded event.
    fn timeline(&self, python: Python<'_>) -> PyResult<Vec<(f64, String)>> {
        let spell = |recorded: &RecordedEvent| (recorded.time.as_secs_f64(), json!(recorded.event).to_string());
        self.with(python, |session| Ok(session.replay()?.1.iter().map(spell).collect()))
    }

    fn go_to_time(&self, python: Python<'_>, seconds: f64) -> PyResult<()> {
        let invalid = |_| Error::new(format!("{seconds} is not a number of seconds from 0 up"));
        self.with(python, |session| session.replay()?.0.seek(Duration::try_from_secs_f64(seconds).map_err(invalid)?))
    }

    fn go_to_event(&self, python: Python<'_>, index: usize) -> PyResult<()> {
        self.with(python, |session| {
            let (replay, events) = session.replay()?;
            let unknown = || Error::new(format!("the recording has no event {index}")).with_kind(ErrorKind::NotFound);
            replay.seek_event(events.get(index).ok_or_else(unknown)?)
        })
    }

    fn close(&self, python: Python<'_>) -> PyResult<()> {
        without_gil(python, || {
            let session = self.session.lock().unwrap_or_else(PoisonError::into_inner).take();
            session.map_or(Ok(()), |mut session| session.engine().close())
        })
    }
}
