//! A scene, its player and its renderer, driven by commands.

use super::{
    Handle, Picture, Renderer, Scene, Statistics,
    handlers::{self, nodes},
    loads::{Audience, Job, Loads, Ticket},
    outputs::Outputs,
    recording::{command_log::CommandLog, file::Entry},
    state::State,
    subscene::LoadedSubscene,
};
use crate::{
    command::{
        Command, Reply,
        request::{Add, Request},
    },
    render::gpu::Gpu,
    scene::{event::Event, graph::NodeId, view::View},
};
use serde_json::{Value, json};
use std::{
    collections::VecDeque,
    path::Path,
    time::{Duration, Instant},
};
use vizir_formats::{Error, Result};

/// The most events that wait to be taken. Older ones are dropped.
const MAX_EVENTS: usize = 10_000;

/// For how long a problem that comes back in each frame is not told again, and how many are told in that time.
const QUIET: Duration = Duration::from_secs(60);
const MAX_COMPLAINTS: usize = 100;

/// A command's reply, or the ticket for which [`Engine::result`] will have it.
pub enum Outcome {
    Done(Reply),
    Pending(Ticket),
}

/// Runs [`Command`]s. Time passes only by the `step` command or [`Engine::advance`].
pub struct Engine {
    pub(crate) state: State,
    pub(crate) outputs: Outputs,
    pub(crate) command_log: CommandLog,
    loads: Loads,
    results: Vec<(Ticket, Result<Reply>)>,
    events: VecDeque<Event>,
    complaints: Vec<(String, Instant)>,
    /// It is no longer as its scene's files state it.
    has_run: bool,
}

impl Engine {
    /// Starts with the default segment playing. Without a renderer, which must be one for `scene`, everything works
    /// but pictures.
    pub fn new(scene: Scene, renderer: Option<Renderer>) -> Self {
        let (command_log, loads, results, events, complaints, has_run) = Default::default();
        Self {
            state: State::new(scene),
            outputs: Outputs::new(renderer),
            command_log,
            loads,
            results,
            events,
            complaints,
            has_run,
        }
    }

    /// Does what a command says. After an error, nothing has changed.
    pub fn run(&mut self, command: &Command) -> Result<Reply> {
        self.start(command, false).and_then(|outcome| self.wait(outcome))
    }

    pub(crate) fn wait(&mut self, outcome: Outcome) -> Result<Reply> {
        let ticket = match outcome {
            Outcome::Done(reply) => return Ok(reply),
            Outcome::Pending(ticket) => ticket,
        };
        loop {
            self.poll();
            match self.result(ticket) {
                Some(result) => return result,
                None => std::thread::sleep(Duration::from_micros(200)),
            }
        }
    }

    /// Does a command, or starts to load what it needs. With `holds`, a ticket is given even if it says not to wait.
    pub(crate) fn start(&mut self, command: &Command, holds: bool) -> Result<Outcome> {
        let request = command.request();
        self.has_run |= !request.is_query();
        let reply = match request {
            Request::Step { seconds } => {
                let step = Duration::try_from_secs_f64(*seconds).ok().filter(|_| *seconds <= 1e6);
                self.advance(
                    step.ok_or_else(|| Error::new(format!("{seconds} is not a number of seconds from 0 to 1000000")))?,
                );
                Reply::Done {}
            }
            Request::Stats {} => self.stats(Value::Null),
            Request::Add(add) => return self.load(command, add, None, holds),
            _ => {
                if let Some(first) = handlers::prerequisite(&mut self.state, request)?
                    && let Request::Add(add) = first.request()
                {
                    return self.load(&first, add, Some(command), holds);
                }
                let wants_nodes = self.command_log.history.is_some() && !request.is_query();
                let nodes = if wants_nodes { handlers::subjects(&mut self.state, command) } else { Vec::new() };
                let warning = handlers::baked_lamp(&mut self.state, command);
                let reply = handlers::perform(&mut self.state, &mut self.outputs, request)?;
                if !request.is_query() {
                    self.command_log.note(command, &nodes, &self.state);
                }
                warning.map_or(reply, |warning| Reply::of(json!({"warnings": [warning]})))
            }
        };
        Ok(Outcome::Done(reply))
    }

    /// With `more` fields.
    pub(crate) fn stats(&self, more: Value) -> Reply {
        let State { player, scene, clock, .. } = &self.state;
        let mut all = self.outputs.statistics();
        let own = json!({
            "time": clock.as_secs_f64(), "camera": player.camera().name(), "frame": player.frame(), "paused": player.is_paused(),
            "nodes": scene.world.graph.ids().len(), "loading": self.loads.jobs.len(), "recording": self.command_log.is_recording(),
        });
        let mut counts = vec![("geometries", scene.world.geometries.len()), ("clips", scene.loaded_clips.count())];
        counts.extend(self.outputs.renderer.iter().flat_map(Renderer::resource_counts));
        all["resources"] = counts.into_iter().collect();
        [own, more].iter().flat_map(Value::as_object).flatten().for_each(|(key, value)| all[key] = value.clone());
        Reply::of(all)
    }

    /// `then` is the command for whose sake the nodes are added.
    fn load(&mut self, command: &Command, add: &Add, then: Option<&Command>, holds: bool) -> Result<Outcome> {
        let (nodes, is_awaited) = (add.nodes()?, holds || add.wait.unwrap_or(true));
        nodes::place_for(&mut self.state, add, &nodes.0.root.name)?;
        if add.scene.is_none() && add.xml.is_none() && is_awaited {
            let subscene = self.state.scene.load_context().read(nodes)?;
            return self.admit(command, add, subscene).map(|(_, reply)| Outcome::Done(reply));
        }
        let audience = if is_awaited { Audience::Holder } else { Audience::All };
        let ticket = self.loads.push((command, then), nodes, audience)?;
        self.command_log.history.iter_mut().for_each(|history| history.coming.push(command.clone()));
        self.start_loads();
        Ok(if is_awaited { Outcome::Pending(ticket) } else { Outcome::Done(Reply::Done {}) })
    }

    fn start_loads(&mut self) {
        // A load starts from what the renderer holds, which must not be left from nodes that have been unloaded since
        // the last picture: their files may have changed. The next picture tells of any fault.
        if let Some(renderer) = self.outputs.renderer.as_mut().filter(|_| self.loads.has_waiting()) {
            _ = renderer.follow(&self.state.scene);
        }
        self.loads.start(&self.state.scene, self.outputs.renderer.as_ref());
    }

    /// Starts to load what a command will need when it comes.
    pub(crate) fn read_ahead(&mut self, command: &Command) {
        if let Request::Add(add) = command.request() {
            // The command itself will tell of any fault.
            _ = add.nodes().and_then(|nodes| self.loads.push((command, None), nodes, Audience::Nobody));
        }
    }

    fn admit(&mut self, command: &Command, add: &Add, mut subscene: LoadedSubscene) -> Result<(NodeId, Reply)> {
        let graph = &subscene.0.world.graph;
        let parent = nodes::place_for(&mut self.state, add, &graph[graph.root()].name)?;
        let warnings: Vec<String> = subscene.0.warnings.as_slice().iter().map(ToString::to_string).collect();
        self.state.scene.check_limits(parent, &subscene)?;
        let cameras = add.cameras.as_deref().unwrap_or_default();
        self.command_log.receive(&mut subscene.0.world)?;
        let known_cameras = self.state.scene.cameras.len();
        let top = self.state.scene.admit(parent, subscene, cameras);
        self.state.player.set_cameras(self.state.scene.cameras.clone());
        nodes::apply(&mut self.state, top, &add.placement(), false);
        self.command_log.note(command, &[top], &self.state);
        if let Some(history) = &mut self.command_log.history {
            history.name_cameras(&self.state.scene.cameras[known_cameras..]);
        }
        Ok((top, if warnings.is_empty() { Reply::Done {} } else { Reply::of(json!({"warnings": warnings})) }))
    }

    /// Gives the reply, and the top of the nodes if they were added.
    fn finish(&mut self, job: &mut Job) -> Result<(Reply, Option<NodeId>)> {
        let ((subscene, assets), command) = (job.join()?, job.command.clone());
        let is_needed = |state: &mut State, then: &Command| handlers::prerequisite(state, then.request()) != Ok(None);
        let mut reply = Reply::Done {};
        let mut added = None;
        if let Request::Add(add) = command.request()
            && job.then.as_ref().is_none_or(|then| is_needed(&mut self.state, then))
        {
            let top;
            (top, reply) = self.admit(&command, add, subscene)?;
            self.loads.admitted(job, top);
            added = Some(top);
            if let Some(renderer) = &mut self.outputs.renderer {
                assets.into_iter().for_each(|assets| renderer.absorb(assets));
                renderer.follow(&self.state.scene)?;
            }
        }
        Ok((job.then.as_ref().map_or(Ok(reply), |then| self.run(then))?, added))
    }

    /// Puts the nodes that have been loaded into the scene.
    pub(crate) fn poll(&mut self) {
        while let Some(mut job) = self.loads.take_ended() {
            match (self.finish(&mut job), job.audience, job.name.clone()) {
                (result, Audience::Holder, _) => self.results.push((job.ticket, result.map(|(reply, _)| reply))),
                (Ok((_, top)), _, node) => {
                    let path = top.map(|top| self.state.path_of(top)).filter(|path| *path != node);
                    self.emit(Event::Loaded { node, path });
                }
                (Err(error), _, node) => self.emit(Event::LoadFailed { node, error: error.to_string() }),
            }
        }
        self.start_loads();
        self.command_log.pulse(self.state.clock);
        let problems = self.state.scene.world.node_states.values_mut().flat_map(|body| body.problems());
        for error in problems.chain(self.command_log.failure.take()).collect::<Vec<_>>() {
            self.emit(Event::Problem { error: error.to_string() });
        }
    }

    /// The reply for a ticket, once its load has ended.
    pub(crate) fn result(&mut self, ticket: Ticket) -> Option<Result<Reply>> {
        self.results.iter().position(|(known, _)| *known == ticket).map(|at| self.results.swap_remove(at).1)
    }

    pub(crate) fn emit(&mut self, event: Event) {
        self.events.push_back(event);
        self.events.drain(..self.events.len().saturating_sub(MAX_EVENTS));
    }

    /// Tells of a problem, unless that was done a short while ago. Gives whether it did.
    pub(crate) fn report_once(&mut self, error: &Error) -> bool {
        let error = error.to_string();
        self.complaints.retain(|(_, when)| when.elapsed() < QUIET);
        let is_new = self.complaints.len() < MAX_COMPLAINTS && self.complaints.iter().all(|(known, _)| *known != error);
        if is_new {
            self.complaints.push((error.clone(), Instant::now()));
            self.emit(Event::Problem { error });
        }
        is_new
    }

    /// Lets time pass, and takes in the nodes that have been loaded meanwhile.
    pub fn advance(&mut self, step: Duration) {
        self.has_run |= !step.is_zero();
        self.state.advance(step).into_iter().for_each(|event| self.emit(event));
        self.poll();
    }

    /// Takes what has happened since this was last called.
    pub fn events(&mut self) -> Vec<Event> {
        self.poll();
        self.events.drain(..).collect()
    }

    /// The scene as the commands have left it.
    pub fn scene(&self) -> &Scene {
        &self.state.scene
    }

    /// Like the `set` command with a position and a rotation (x, y, z, w), but with no name to look up.
    pub fn place(&mut self, node: Handle, position: [f64; 3], rotation: [f64; 4]) -> Result<()> {
        let id = self.state.scene.id(node)?;
        if self.command_log.is_recording() || self.command_log.history.is_some() {
            let name = self.state.path_of(id);
            // Numbers that are not finite become null, which the command refuses.
            let set = json!({"cmd": "set", "node": name, "position": position, "rotation": rotation});
            return self.run(&set.try_into()?).map(drop);
        }
        self.has_run = true;
        self.state.smoothing.remove(id);
        self.state.scene.place(node, position, rotation)
    }

    /// What the camera sees now.
    pub fn view(&self) -> View {
        self.state.player.view()
    }

    /// Draws what the camera sees now.
    pub fn picture(&mut self) -> Result<Picture> {
        self.picture_of(&self.view(), self.outputs.size)
    }

    /// Draws any view at any width and height.
    pub fn picture_of(&mut self, view: &View, size: [u32; 2]) -> Result<Picture> {
        self.outputs.picture(&mut self.state, view, size)
    }

    /// Draws a view into a texture, at that texture's size, which `pick` and `snapshot` then go by.
    /// See [`Renderer::draw`].
    pub fn draw(&mut self, view: &View, target: &wgpu::Texture) -> Result<()> {
        self.outputs.draw(&mut self.state, view, target)?;
        self.outputs.size = [target.width(), target.height()];
        Ok(())
    }

    /// The work that the last picture took.
    pub fn statistics(&self) -> Statistics {
        self.outputs.renderer.as_ref().map(Renderer::statistics).unwrap_or_default()
    }

    /// The device that it draws with.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.outputs.renderer.as_ref().and_then(Renderer::gpu)
    }

    /// Draws with another renderer from now on, which must be one for [`Engine::scene`].
    pub fn set_renderer(&mut self, renderer: Renderer) {
        self.outputs.size = renderer.size();
        self.outputs.replace(renderer);
    }

    /// Refuses an engine that is not as its scene's files state it.
    pub(crate) fn expect_fresh(&self) -> Result<()> {
        if self.has_run { Err(Error::new("the engine has already run commands or let time pass")) } else { Ok(()) }
    }

    /// From now on it shows another engine's exercise, and leaves the nodes' files alone.
    pub(crate) fn show(&mut self, recording: Option<&Path>) -> Result<()> {
        self.expect_fresh()?;
        self.command_log.show(recording, &mut self.state.scene.world)
    }

    /// Does what another engine did, at the time when it did.
    pub(crate) fn repeat(&mut self, entry: &Entry) -> Result<()> {
        self.advance(entry.time().saturating_sub(self.state.clock));
        let Some(command) = &entry.command else { return Ok(()) };
        // A file must not be able to make its reader write others.
        if command.request().is_query() {
            return Err(Error::new("a question has no place in an exercise"));
        }
        self.start(command, true).and_then(|outcome| self.wait(outcome)).map(drop)
    }

    /// Keeps all that happens in a new file, for a [`Replay`](crate::Replay). It must come before the first command.
    pub fn record(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.expect_fresh()?;
        self.command_log.record(path.as_ref(), &mut self.state.scene.world)
    }

    /// Ends the recording and saves what the nodes keep on disk. Dropping it does the same, and cannot tell of a failure.
    pub fn close(&mut self) -> Result<()> {
        let saved: Vec<_> = self.state.scene.world.node_states.values_mut().map(|body| body.save()).collect();
        let recorded =
            self.command_log.close(self.state.clock).and(self.command_log.failure.take().map_or(Ok(()), Err));
        saved.into_iter().fold(recorded, Result::and)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        _ = self.close();
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("time", &self.state.clock).finish_non_exhaustive()
    }
}
