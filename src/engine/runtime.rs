//! A scene, its player and its renderer, driven by commands.

use super::{
    Picture, Renderer, Scene,
    contact::ContactMonitor,
    events::EventQueue,
    handlers::{self, nodes},
    loads::{Arrival, Completion, Load, Loads, Prepared, Ticket},
    marks::Marks,
    outputs::Outputs,
    pacing::Pacer,
    recording::{command_log::CommandLog, detacher::Detacher},
    snapshot::Snapshot,
    state::State,
    structure::is_large,
    subscene::LoadedSubscene,
};
use crate::{
    command::{Add, Command, EngineStats, Event, MemoryStats, PassStats, Reply},
    render::{
        device::{gpu::Gpu, timing::PassTime},
        gpu_scene::provider::DrawProvider,
        preload::Preloaded,
        statistics::Statistics,
    },
    scene::{graph::NodeId, view::View},
};
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};
use vizir_formats::{Error, Result};

/// The longest `step`, in seconds.
const MAX_STEP: f64 = 1e6;

/// How often a caller that waits for a load looks whether it has ended.
const LOAD_POLL: Duration = Duration::from_micros(200);

/// A command's reply, or the ticket for which [`Engine::take_result`] will have it.
pub enum Outcome {
    Done(Reply),
    Pending(Ticket),
}

/// The nodes that an `add` command has put into the scene.
pub(super) struct Added {
    top: NodeId,
    reply: Reply,
}

/// Runs [`Command`]s. Time passes only by the `step` command or [`Engine::advance`].
pub struct Engine {
    pub(crate) state: State,
    pub(crate) outputs: Outputs,
    pub(crate) command_log: CommandLog,
    /// Set while it replays a recording or follows a leader.
    pub(super) detacher: Option<Detacher>,
    pub(super) loads: Loads,
    pub(super) arrival: Option<Arrival>,
    pub(super) pacer: Pacer,
    /// Whether its frames keep to a clock, so that all large loads and removals are spread over them. Otherwise only the
    /// loads that nobody waits for are.
    pub(crate) is_live: bool,
    /// The replies of loads that have ended, until the holders of their tickets take them.
    results: FxHashMap<Ticket, Result<Reply>>,
    events: EventQueue,
    pub(crate) contacts: ContactMonitor,
    /// Whether a command or time has changed it since its scene was opened.
    pub(super) has_run: bool,
    pub(super) marks: Marks,
    /// How many `reset` commands it has done.
    pub(crate) reset_count: u64,
}

impl Engine {
    /// Starts with the default segment playing. Without a renderer, which must be one for `scene`, everything works
    /// but pictures.
    pub fn new(scene: Scene, renderer: Option<Renderer>) -> Self {
        Self {
            state: State::new(scene),
            outputs: Outputs::new(renderer),
            command_log: CommandLog::default(),
            detacher: None,
            loads: Loads::default(),
            arrival: None,
            pacer: Pacer::default(),
            is_live: false,
            results: FxHashMap::default(),
            events: EventQueue::default(),
            contacts: ContactMonitor::default(),
            has_run: false,
            marks: Marks::default(),
            reset_count: 0,
        }
    }

    /// Runs a command, and waits for any load that it needs. After an error, nothing has changed.
    ///
    /// ```no_run
    /// use vizir::{Reply, command::{GetPose, Set}};
    ///
    /// # let mut engine = vizir::Engine::new(vizir::Scene::open("hall")?, None);
    /// engine.run(&Set::new("Trolley").position([2.0, 0.0, 0.0]).into())?;
    /// if let Reply::Pose { position, .. } = engine.run(&GetPose::new("Hook").into())? {
    ///     println!("the hook is at {position:?}");
    /// }
    /// # Ok::<(), vizir::Error>(())
    /// ```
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
            if self.loads.waits_for_arrival(ticket) {
                self.unstage_prefetch();
            }
            // A prefetch goes on at its own pace.
            while !self.has_prefetch_arrival() && self.work_offstage() {}
            match self.take_result(ticket) {
                Some(result) => return result,
                None => std::thread::sleep(LOAD_POLL),
            }
        }
    }

    /// Runs a command, or starts to load what it needs. With `wants_ticket`, a load gives a ticket even if its command
    /// says not to wait.
    pub(crate) fn start(&mut self, command: &Command, wants_ticket: bool) -> Result<Outcome> {
        let _span = tracing::debug_span!("command", cmd = command.name()).entered();
        let outcome = command.check().and_then(|()| self.dispatch(command, wants_ticket));
        outcome.inspect_err(|error| tracing::debug!(code = ?error.kind(), "refused: {error}"))
    }

    fn dispatch(&mut self, command: &Command, wants_ticket: bool) -> Result<Outcome> {
        if !command.is_query() {
            self.begin_change();
        }
        let reply = match command {
            Command::Step(step) => self.step(step.seconds)?,
            Command::GetStats(_) => Reply::Stats(self.stats().into()),
            Command::Watch(watch) if !self.contacts.is_replaying => {
                let name = handlers::contact::check_watch(&mut self.state, watch)?.name;
                self.contacts.begin_watch(&mut self.state, &name).into_iter().for_each(|event| self.emit(event));
                self.perform(command)?
            }
            Command::Add(add) => return self.load(add, None, wants_ticket),
            Command::Record(record) => self.set_recording(record)?,
            Command::Mark(mark) => self.mark(mark).map(|()| Reply::Done {})?,
            Command::Reset(reset) => self.reset(reset).map(|()| Reply::Done {})?,
            _ => match handlers::prerequisite(&mut self.state, command)? {
                Some(add) => return self.load(&add, Some(command), wants_ticket),
                None => self.perform(command)?,
            },
        };
        Ok(Outcome::Done(reply))
    }

    fn step(&mut self, seconds: f64) -> Result<Reply> {
        if !(0.0..=MAX_STEP).contains(&seconds) {
            return Err(Error::new(format!("{seconds} is not a number of seconds from 0 to {MAX_STEP}")));
        }
        self.advance(Duration::from_secs_f64(seconds));
        Ok(Reply::Done {})
    }

    /// Hands a command to its handler, and logs it if it has changed the scene.
    fn perform(&mut self, command: &Command) -> Result<Reply> {
        let started = Instant::now();
        let warning = handlers::baked_light_warning(&mut self.state, command);
        let reply = handlers::perform(&mut self.state, &mut self.outputs, command)?;
        if !self.is_live && self.state.scene.world.graph.retired_count() > 0 {
            self.state.scene.purge(usize::MAX);
        }
        if !command.is_query() {
            self.command_log.add_command(command, started.elapsed(), &self.state);
        }
        Ok(if warning.is_some() { Reply::done_with(warning) } else { reply })
    }

    pub(crate) fn stats(&self) -> EngineStats {
        let State { player, scene, clock, .. } = &self.state;
        let picture = self.statistics();
        let mut resources = vec![
            ("geometries", scene.world.geometries.count()),
            ("clips", scene.loaded_clips.count()),
            ("defined", scene.definitions.count()),
        ];
        resources.extend(self.outputs.renderer.iter().flat_map(Renderer::resource_counts));
        let in_ms = |time: Duration| time.as_micros() as f64 / 1e3;
        let pass_stats =
            |pass: &PassTime| PassStats { name: pass.name.clone(), count: pass.count, ms: in_ms(pass.time) };
        let memory = self.gpu().and_then(Gpu::memory);
        EngineStats {
            time: clock.as_secs_f64(),
            camera: player.camera().name().into(),
            frame: player.frame(),
            paused: player.is_paused(),
            nodes: scene.world.graph.node_count(),
            loading: self.loads.count() + usize::from(self.arrival.is_some()),
            recording: self.command_log.is_recording(),
            frames: self.outputs.frame_history.count(),
            frame_ms: self.outputs.frame_history.times(),
            cpu_ms: in_ms(picture.cpu_time),
            device_ms: picture.device_time.map(in_ms),
            draw_calls: picture.draw_calls,
            triangles: picture.triangles,
            overflowed_pixels: picture.overflowed_pixels,
            render_pipelines: picture.render_pipelines,
            passes: self.pass_times().iter().map(pass_stats).collect(),
            device_memory: memory.map(|memory| MemoryStats { allocated: memory.allocated, reserved: memory.reserved }),
            adapter: self.gpu().map(|gpu| gpu.adapter().get_info().name),
            resources: resources.into_iter().map(|(kind, count)| (kind.into(), count)).collect(),
            server: None,
        }
    }

    /// Adds an empty group at once, and queues any other nodes. `then` is the command that needs them.
    fn load(&mut self, add: &Add, then: Option<&Command>, wants_ticket: bool) -> Result<Outcome> {
        // A follower may not have the definitions until the command itself comes.
        let can_prefetch = add.mesh.is_none();
        let add = &self.state.scene.definitions.resolve(add)?;
        let parsed = add.parse()?;
        let is_awaited = wants_ticket || add.wait.unwrap_or(true);
        nodes::parent_for(&self.state.scene.world.graph, add, &parsed.file.root.name)?;
        if add.scene.is_none() && add.xml.is_none() && is_awaited {
            let started = Instant::now();
            let subscene = self.state.scene.load_context().read(parsed)?;
            return self.insert(add, subscene, started.elapsed()).map(|added| Outcome::Done(added.reply));
        }
        let completion = if is_awaited { Completion::Reply } else { Completion::Event };
        let ticket = match &mut self.arrival {
            Some(Arrival { load, .. }) if load.is_prefetch() && load.add == *add && then.is_none() => {
                load.completion = completion;
                load.ticket
            }
            _ => self.loads.push(add, parsed, completion, then)?,
        };
        if can_prefetch {
            self.command_log.announce_load(add);
        }
        self.start_loads();
        Ok(if is_awaited { Outcome::Pending(ticket) } else { Outcome::Done(Reply::Done {}) })
    }

    fn start_loads(&mut self) {
        if !self.loads.has_waiting() {
            return;
        }
        // A load starts from what the renderer holds, which must not be left from nodes that have been unloaded since
        // the last picture: their files may have changed. The next picture reports any fault.
        if let Some(renderer) = &mut self.outputs.renderer
            && !self.state.scene.world.graph.has_offstage()
        {
            _ = renderer.sync(&self.state.scene);
        }
        self.loads.start(&self.state.scene, self.outputs.renderer.as_ref(), self.arrival.is_some());
    }

    /// Starts to load what a command will need when it comes.
    pub(crate) fn read_ahead(&mut self, add: &Add) {
        // The command itself will report any fault.
        _ = add.parse().and_then(|parsed| self.loads.push(add, parsed, Completion::Prefetch, None));
    }

    /// Puts nodes that have been read into the scene, as their command says.
    fn insert(&mut self, add: &Add, mut subscene: LoadedSubscene, read_time: Duration) -> Result<Added> {
        // A subscene that would take the staged one's serial numbers has to come after it.
        while self.arrival.is_some()
            && self.state.scene.serials_for(&subscene).end > self.state.scene.world.graph.first_staged()
        {
            self.unstage_prefetch();
            self.work_offstage();
        }
        let parent = nodes::parent_for(&self.state.scene.world.graph, add, subscene.name())?;
        let reply = Reply::done_with(subscene.warnings.as_slice());
        self.state.scene.check_insertion(parent, &subscene)?;
        if let Some(detacher) = &mut self.detacher {
            detacher.detach(&mut subscene.world)?;
        }
        let is_persistent = subscene.world.node_states.values().any(|state| state.is_persistent());
        // Its camera tracks are tied to where the parent is now.
        self.state.pose();
        let top = self.state.scene.insert(parent, subscene, add);
        self.state.player.set_cameras(self.state.scene.cameras.clone());
        self.command_log.add_command(&add.clone().into(), read_time, &self.state);
        if is_persistent {
            self.command_log.add_state(None, &mut self.state);
        }
        Ok(Added { top, reply })
    }

    /// Takes in the nodes of a load that has ended.
    pub(super) fn finish(&mut self, load: &Load, Prepared { subscene, assets, read_time }: Prepared) -> Result<Added> {
        let added = self.insert(&load.add, subscene, read_time)?;
        self.loads.note_added(load, added.top, &self.state.scene.world.graph);
        let _providers = self.merge(assets);
        if let Some(renderer) = &mut self.outputs.renderer {
            renderer.sync(&self.state.scene)?;
        }
        Ok(added)
    }

    /// Gives the renderer what has been preloaded, and returns [what to keep](Preloaded::providers).
    pub(super) fn merge(&mut self, assets: Option<Preloaded>) -> Vec<Box<dyn DrawProvider>> {
        let Some((renderer, assets)) = self.outputs.renderer.as_mut().zip(assets) else { return Vec::new() };
        renderer.merge(assets.resources);
        assets.providers
    }

    /// Takes in the node that a command needed, unless another load has brought it meanwhile, and runs the command.
    fn finish_prerequisite(&mut self, load: &mut Load, then: &Command) -> Result<Reply> {
        if handlers::prerequisite(&mut self.state, then)?.is_some() {
            let prepared = load.take_prepared()?;
            self.finish(load, prepared)?;
        }
        self.run(then)
    }

    /// Takes in a load that has ended, or makes it the arrival.
    pub(super) fn complete(&mut self, mut load: Load) {
        if let Some(then) = load.then.take() {
            let result = self.finish_prerequisite(&mut load, &then);
            self.results.insert(load.ticket, result);
            return;
        }
        let is_paced = self.is_live || load.completion == Completion::Event;
        match load.take_prepared() {
            Ok(prepared) if is_paced && is_large(prepared.subscene.node_count()) => {
                self.arrival = Some(Arrival::new(load, prepared));
            }
            prepared => {
                let result = prepared.and_then(|prepared| self.finish(&load, prepared));
                self.report(&load, result);
            }
        }
    }

    /// Tells whoever is to learn of it how a load has ended.
    pub(super) fn report(&mut self, load: &Load, result: Result<Added>) {
        let node = load.name.clone();
        match &result {
            Ok(_) => tracing::info!(node, "loaded"),
            Err(error) => tracing::info!(node, code = ?error.kind(), "cannot load: {error}"),
        }
        match result {
            _ if load.completion == Completion::Reply => {
                self.results.insert(load.ticket, result.map(|added| added.reply));
            }
            Ok(added) => {
                let path = Some(self.state.path_of(added.top)).filter(|path| *path != node);
                self.emit(Event::Loaded { node, path });
            }
            Err(error) => self.emit(Event::LoadFailed { node, error: error.to_string(), code: error.kind() }),
        }
    }

    /// Puts the nodes that have been loaded into the scene, and reports what has failed in the background.
    pub(crate) fn poll(&mut self) {
        while let Some(load) = self.loads.take_ended(self.arrival.is_some()) {
            self.complete(load);
        }
        self.pace_offstage_work();
        self.start_loads();
        self.command_log.poll(&mut self.state);
        let problems = self.state.scene.world.node_states.values_mut().flat_map(|node| node.problems());
        for error in problems.chain(self.command_log.failure.take()) {
            self.events.push(Event::problem(&error));
        }
    }

    /// The reply for a ticket, once its load has ended.
    pub(crate) fn take_result(&mut self, ticket: Ticket) -> Option<Result<Reply>> {
        self.results.remove(&ticket)
    }

    pub(crate) fn emit(&mut self, event: Event) {
        self.command_log.add_event(&event, self.state.clock);
        self.events.push(event);
    }

    /// Reports a problem as an event, unless that was done a short while ago. Returns whether it did.
    pub(crate) fn report_once(&mut self, error: &Error) -> bool {
        self.events.report_once(error)
    }

    /// Ends a frame: advances the clock, adds the nodes that have been loaded in the background meanwhile, and checks
    /// the [watches](crate::command::Watch).
    pub fn advance(&mut self, step: Duration) {
        self.pass_time(step);
        self.check_watches();
    }

    pub(crate) fn check_watches(&mut self) {
        self.contacts.check(&mut self.state).into_iter().for_each(|event| self.emit(event));
    }

    /// As [`Engine::advance`], within a frame.
    pub(crate) fn pass_time(&mut self, step: Duration) {
        if !step.is_zero() {
            self.begin_change();
        }
        let started = Instant::now();
        if let Some(event) = self.state.advance(step) {
            self.emit(event);
        }
        self.command_log.add_cost(started.elapsed());
        self.poll();
    }

    /// Returns the events since the last call.
    pub fn events(&mut self) -> Vec<Event> {
        self.poll();
        self.events.take()
    }

    /// The scene as the commands have left it.
    pub fn scene(&self) -> &Scene {
        &self.state.scene
    }

    /// The camera's present view.
    pub fn view(&self) -> View {
        self.state.view()
    }

    /// Draws what the camera sees now.
    pub fn picture(&mut self) -> Result<Picture> {
        self.picture_of(&self.view(), self.outputs.size)
    }

    /// Draws any view at any width and height.
    pub fn picture_of(&mut self, view: &View, size: [u32; 2]) -> Result<Picture> {
        self.outputs.picture(&mut self.state, view, size)
    }

    /// Draws a view into a texture, at that texture's size, which `pick` and `snapshot` then use.
    /// See [`Renderer::draw`].
    pub fn draw(&mut self, view: &View, target: &wgpu::Texture) -> Result<()> {
        self.outputs.draw(&mut self.state, view, target)?;
        let size = [target.width(), target.height()];
        if view.is_observer {
            self.outputs.observer.size = Some(size);
        } else {
            self.outputs.size = size;
        }
        Ok(())
    }

    /// The work that the last picture took.
    pub fn statistics(&self) -> Statistics {
        self.outputs.renderer.as_ref().map(Renderer::statistics).unwrap_or_default()
    }

    /// The device's time for each pass. See [`Renderer::pass_times`].
    pub fn pass_times(&self) -> &[PassTime] {
        self.outputs.renderer.as_ref().map_or(&[], Renderer::pass_times)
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

    /// Fails once a command has run or time has passed.
    pub(crate) fn expect_fresh(&self) -> Result<()> {
        if self.has_run { Err(Error::new("the engine has already run commands or let time pass")) } else { Ok(()) }
    }

    /// All that commands and time have changed, as a value.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.state.snapshot().map(Snapshot)
    }

    /// Ends the recording and saves what the nodes keep on disk. Dropping it does the same, and cannot report a failure.
    pub fn close(&mut self) -> Result<()> {
        let saved: Vec<_> = self.state.scene.world.node_states.values_mut().map(|node| node.save()).collect();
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
