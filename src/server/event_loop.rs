//! A server's main loop: it runs its clients' commands between frames, and while a frame waits for the device.

use super::{
    cigi::Cigi,
    cluster::{BARRIER_TIMEOUT, Follower, Leader},
    config::Links,
    frame_clock::FrameClock,
    json_lines::{
        clients::{Client, Clients, ReceivedCommand},
        path_sandbox,
        protocol::{ClientMessage, ControlMessage, MessageBody},
    },
    screens::{self, Offscreen},
    wakeup::Wakeup,
};
use crate::{
    command::{Command, EngineStats, Event, Record, Reply, SavePicture, ServerStats},
    engine::{Engine, Outcome, RESET_PATIENCE},
};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::Value;
use std::{
    collections::VecDeque,
    net::SocketAddr,
    panic::{self, AssertUnwindSafe},
    path::Path,
    sync::{
        Arc,
        mpsc::{self, Receiver},
    },
    time::{Duration, Instant},
};
use vizir_formats::{Error, ErrorKind, Result, paths};

/// How long after a command the next one is waited for, though a frame is due. Many clients await each reply.
const LINGER: Duration = Duration::from_millis(1);

/// The least and the most time that commands get between two frames that follow with no pause.
const MIN_COMMAND_TIME: Duration = Duration::from_millis(2);
const MAX_COMMAND_TIME: Duration = Duration::from_millis(50);

/// How often a follower that gets no frames draws the last one again.
const IDLE_REDRAW: Duration = Duration::from_millis(100);

/// How long a `step` in lockstep waits for the followers.
const STEP_TIMEOUT: Duration = Duration::from_secs(10);

/// The most events that wait for [`Server::events`].
const MAX_EVENTS: usize = 1000;

/// Whether a frame that has been submitted is waited for.
enum AfterDrawing {
    GoOn,
    AwaitDevice,
}

/// The display process: an [`Engine`] that simulators, instructors and other displays are connected to.
///
/// ```no_run
/// # let engine = vizir::Engine::new(vizir::Scene::open("plant")?, None);
/// let mut config = vizir::Links::default();
/// config.stdio = true;
/// let mut server = vizir::Server::new(engine, &config)?;
/// while server.serve() {
///     server.frame_offscreen();
/// }
/// server.engine().close()?;
/// # Ok::<(), vizir::Error>(())
/// ```
pub struct Server {
    engine: Engine,
    config: Links,
    clients: Clients,
    cigi: Option<Cigi>,
    leader: Option<Leader>,
    follower: Option<Follower>,
    offscreen: Offscreen,
    wakeup: Wakeup,
    wakeups: Receiver<()>,
    /// The one thread of [`Server::serve_during`]. wgpu would keep a stack of error scopes for each new one.
    waiter: Arc<ThreadPool>,
    events: VecDeque<Event>,
    clock: FrameClock,
    /// When the next frame is due.
    due: Instant,
    period: Duration,
    /// For how long drawing the last frame kept commands waiting.
    draw_time: Duration,
    device_time: Option<Duration>,
    #[cfg(windows)]
    _timer: super::timer_resolution::FineTimer,
}

impl Server {
    /// Opens the sockets and streams that `config` names. To follow a leader, the engine must not have run anything yet.
    pub fn new(mut engine: Engine, config: &Links) -> Result<Self> {
        if !(1.0..=1000.0).contains(&config.rate) {
            return Err(Error::new(format!("the rate is {}, and must be 1 to 1000 frames a second", config.rate)));
        } else if config.follow.is_some() && (config.lead || config.cigi.is_some()) {
            return Err(Error::new("a display that follows another can neither lead nor take CIGI"));
        } else if config.lead && config.listen.is_none() {
            return Err(Error::new("a display that leads must listen"));
        }
        let (wakeup, wakeups) = Wakeup::new();
        let waiter = ThreadPoolBuilder::new().num_threads(1).build();
        let waiter = waiter.map_err(|error| Error::new(error).with_kind(ErrorKind::Io))?;
        let scene = &mut engine.state.scene;
        scene.tlas.build_in_background(&scene.world);
        scene.world.graph.index_all_names();
        engine.is_live = !config.lockstep;
        engine.outputs.screens = config.screens.clone();
        engine.outputs.observer.is_drawn = config.observer;
        engine.outputs.observer.is_alone = config.is_observer_alone();
        engine.outputs.keep_viewports(0);
        Ok(Self {
            cigi: config.cigi.map(|address| Cigi::open(address, config, &mut engine, &wakeup)).transpose()?,
            leader: config.lead.then(|| Leader::new(&mut engine)),
            follower: config.follow.map(|leader| Follower::new(&mut engine, leader, config, &wakeup)).transpose()?,
            clients: Clients::open(config, &wakeup)?,
            engine,
            config: Links {
                output: paths::find(&config.output),
                recordings: config.recordings.as_deref().map(paths::find),
                ..config.clone()
            },
            offscreen: Offscreen::default(),
            wakeup,
            wakeups,
            waiter: waiter.into(),
            events: VecDeque::new(),
            clock: FrameClock::default(),
            due: Instant::now(),
            period: Duration::from_secs_f64(config.rate.recip()),
            draw_time: Duration::ZERO,
            device_time: None,
            #[cfg(windows)]
            _timer: super::timer_resolution::FineTimer::start(),
        })
    }

    /// The engine, for the application's own commands.
    pub fn engine(&mut self) -> &mut Engine {
        &mut self.engine
    }

    /// Returns the address at which it listens for JSON lines, with the port that the system chose if 0 was asked for.
    pub fn address(&self) -> Option<SocketAddr> {
        self.clients.address()
    }

    /// Returns the address at which it receives CIGI.
    pub fn cigi_address(&self) -> Option<SocketAddr> {
        self.cigi.as_ref()?.address()
    }

    /// Takes the events that have been sent to the clients.
    pub fn events(&mut self) -> Vec<Event> {
        self.broadcast_events();
        self.events.drain(..).collect()
    }

    /// Sends the clients an [`Event::Problem`] of the application's own, unless the same one was sent in the last minute.
    pub fn report(&mut self, problem: &Error) {
        self.engine.report_once(problem);
    }

    /// Returns the CPU time of the last frame, with all its pictures and with no waiting for the device or other displays.
    pub fn cpu_time(&self) -> Duration {
        self.draw_time
    }

    /// Returns the sum of [`Statistics::device_time`](crate::Statistics::device_time) over the pictures of the last
    /// [frame](Server::frame).
    pub fn device_time(&self) -> Option<Duration> {
        self.device_time
    }

    /// Runs commands until the next frame is due. Returns false once stdin has ended and all of it is answered.
    pub fn serve(&mut self) -> bool {
        let latest = self.due.max(Instant::now() + self.draw_time.clamp(MIN_COMMAND_TIME, MAX_COMMAND_TIME));
        loop {
            self.clients.update(self.follower_count());
            if self.config.stdio && !self.clients.has_stdio() {
                return false;
            }
            let has_run = self.run_commands(latest);
            let now = Instant::now();
            let until = if has_run { self.due.max(now + LINGER).min(latest) } else { self.due };
            // A follower reads even when a frame is overdue, or a slow caller would never catch up with the leader.
            let has_new_frame = self.follower.as_mut().is_some_and(|follower| follower.receive(&mut self.engine));
            if has_new_frame || until <= now {
                return true;
            }
            self.sleep(until - now);
        }
    }

    /// Runs `wait` on another thread, and commands on this one until that returns.
    ///
    /// It is for the calls that block while the device draws, such as [`Canvas::acquire`](crate::Canvas::acquire) and
    /// [`Canvas::present`](crate::Canvas::present). Clients would otherwise wait for a frame with each reply.
    pub fn serve_during<T: Send>(&mut self, wait: impl FnOnce() -> T + Send) -> T {
        let (sender, receiver) = mpsc::channel();
        let wakeup = self.wakeup.clone();
        self.waiter.clone().in_place_scope(|scope| {
            scope.spawn(move |_| {
                // The receiver is gone only if the server's thread has panicked.
                _ = sender.send(panic::catch_unwind(AssertUnwindSafe(wait)));
                wakeup.wake();
            });
            loop {
                match receiver.try_recv() {
                    Ok(outcome) => return outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)),
                    Err(_) => self.sleep_and_serve(self.period),
                }
            }
        })
    }

    /// Runs commands until a condition holds, or for `timeout`.
    fn serve_until(&mut self, timeout: Duration, mut is_done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + timeout;
        while !is_done(self)
            && let Some(left) = deadline.checked_duration_since(Instant::now())
        {
            self.sleep_and_serve(left);
        }
    }

    fn sleep_and_serve(&mut self, timeout: Duration) {
        self.sleep(timeout);
        self.clients.update(self.follower_count());
        if self.run_commands(Instant::now() + LINGER) {
            // Messages may be left, and a `step` may have taken a wakeup that was meant for the caller.
            self.wakeup.wake();
        }
    }

    /// Sleeps until a message comes, or for `timeout`.
    fn sleep(&self, timeout: Duration) {
        // A load that ends sends no wakeup, so it is polled.
        let is_loading = self.clients.connected.iter().any(Client::is_loading);
        _ = self.wakeups.recv_timeout(if is_loading { LINGER.min(timeout) } else { timeout });
    }

    fn follower_count(&self) -> usize {
        self.leader.as_ref().map_or(0, |leader| leader.stats().followers)
    }

    /// Takes a message from each client in turn, until none has any or the time is up. Returns whether any had one.
    fn run_commands(&mut self, until: Instant) -> bool {
        if !self.config.lockstep && self.follower.is_none() {
            self.clock.advance(&mut self.engine);
        }
        self.cigi.iter_mut().for_each(|cigi| cigi.receive(&mut self.engine, until));
        self.broadcast_events();
        for client in 0..self.clients.connected.len() {
            if let Some(postponed) = self.clients.connected[client].postponed.take() {
                self.run_for(client, postponed);
            }
        }
        let mut has_run = false;
        let mut is_idle = false;
        while !is_idle && (!has_run || Instant::now() < until) {
            is_idle = true;
            // Backwards, since a client that becomes a follower leaves the list.
            for client in (0..self.clients.connected.len()).rev() {
                if let Some(message) = self.clients.connected[client].next(&mut self.engine) {
                    self.answer(client, message);
                    self.broadcast_events();
                    has_run = true;
                    is_idle = false;
                }
            }
        }
        has_run
    }

    fn answer(&mut self, client: usize, message: ClientMessage) {
        let ClientMessage { id, body, .. } = message;
        let _span = self.clients.connected[client].connection.span().entered();
        match body {
            Ok(MessageBody::Command(command)) => {
                self.run_for(client, ReceivedCommand { command, id, time: Instant::now() })
            }
            Ok(MessageBody::Control(control)) => self.answer_control(client, id, control),
            Err(error) => {
                tracing::debug!("malformed line: {error}");
                self.clients.connected[client].reply(id, Err(error));
            }
        }
    }

    fn answer_control(&mut self, index: usize, id: Option<Value>, control: ControlMessage) {
        let client = &mut self.clients.connected[index];
        let done = |()| Outcome::Done(Reply::Done {});
        match (control, &mut self.leader) {
            (ControlMessage::Hello { .. }, _) => client.reply(id, Ok(done(()))),
            (ControlMessage::Follow { version, observer }, Some(leader)) if client.connection.is_network() => {
                let accepted = Leader::check_version(version);
                client.reply(id, accepted.clone().map(done));
                if accepted.is_ok() {
                    leader.join(self.clients.connected.remove(index).connection, observer, &mut self.engine);
                }
            }
            _ => client.reply(id, Err(Error::new("that display does not lead; start it with --lead"))),
        }
    }

    /// Runs a client's command, and replies. One that finds the graphics device lost is postponed.
    fn run_for(&mut self, client: usize, received: ReceivedCommand) {
        let outcome = self.run(&received.command, self.clients.connected[client].connection.is_network());
        let client = &mut self.clients.connected[client];
        match outcome {
            Err(error) if error.kind() == ErrorKind::DeviceLost && received.time.elapsed() < RESET_PATIENCE => {
                client.postponed = Some(received);
            }
            outcome => client.reply(received.id, outcome),
        }
    }

    fn run(&mut self, command: &Command, is_network: bool) -> Result<Outcome> {
        if self.follower.is_some() && !command.is_query() {
            let cause = "this display follows another, which is the one to send changes to";
            return Err(Error::new(cause).with_kind(ErrorKind::PermissionDenied));
        } else if is_network {
            path_sandbox::check(command, &self.engine.scene().world.content, &self.config)?;
            if let Command::Capture(capture) = command {
                self.clients.admit(capture)?;
            }
        }
        let confined = is_network.then(|| path_sandbox::confine(command)).flatten();
        let command = confined.as_ref().unwrap_or(command);
        match command {
            Command::GetStats(_) => {
                let stats = EngineStats { server: Some(self.stats()), ..self.engine.stats() };
                Ok(Outcome::Done(Reply::Stats(stats.into())))
            }
            Command::SavePicture(save) => {
                let save = SavePicture { path: self.config.output.join(&save.path), ..save.clone() };
                self.engine.start(&save.into(), false)
            }
            Command::Record(Record { path: Some(path), .. }) => {
                // This drops the `.` that names the folder itself, and keeps a slash at the end.
                let path =
                    self.config.recordings_folder().join(if path.as_os_str() == "." { Path::new("") } else { path });
                self.engine.start(&Record::new().path(path).into(), false)
            }
            _ => {
                let outcome = self.engine.start(command, false)?;
                if let Some(leader) = &mut self.leader
                    && self.config.lockstep
                    && matches!(command, Command::Step(_))
                {
                    leader.begin_frame(&mut self.engine);
                    leader.wait_for_all(&self.wakeups, STEP_TIMEOUT);
                    leader.end_frame();
                }
                Ok(outcome)
            }
        }
    }

    fn stats(&self) -> ServerStats {
        ServerStats {
            clients: self.clients.connected.len(),
            queued: self.clients.connected.iter().map(|client| client.connection.queued()).sum(),
            lead: self.leader.as_ref().map(Leader::stats),
            follow: self.follower.as_ref().map(Follower::stats),
            cigi: self.cigi.as_ref().map(Cigi::stats),
        }
    }

    fn broadcast_events(&mut self) {
        for event in self.engine.events() {
            self.clients.broadcast(&event);
            self.events.push_back(event);
        }
        self.events.drain(..self.events.len().saturating_sub(MAX_EVENTS));
    }

    /// Draws a frame. `targets` has a texture for each screen and then for any [observer](Links::observer), or `None` to skip one.
    ///
    /// Call [`Engine::recover`] before acquiring the textures, and present them when this returns: the displays of a
    /// cluster all return together, and run commands while they wait for each other. A failure is reported as an
    /// [`Event::Problem`].
    pub fn frame(&mut self, targets: &[Option<&wgpu::Texture>]) {
        self.run_frame(|server, _| {
            server.device_time = screens::draw(&mut server.engine, targets)?;
            Ok(AfterDrawing::GoOn)
        });
    }

    /// Runs a frame for a display that has no windows. In lockstep nothing is drawn. A lost device is replaced.
    pub fn frame_offscreen(&mut self) {
        self.run_frame(|Self { offscreen, engine, config, .. }, is_new| {
            offscreen.recover(engine);
            if !is_new || config.lockstep {
                return Ok(AfterDrawing::GoOn);
            }
            // With no swapchain to throttle it, the device's queue would grow.
            offscreen.draw(engine).map(|()| AfterDrawing::AwaitDevice)
        });
    }

    fn run_frame(&mut self, draw: impl FnOnce(&mut Self, bool) -> Result<AfterDrawing>) {
        let _span = tracing::trace_span!("frame").entered();
        let start = Instant::now();
        // If vsync has delayed the caller, the next frame is due a little before the next refresh.
        self.due = (self.due + self.period).max(start + self.period * 7 / 8);
        self.run_commands(start + LINGER);
        self.cigi.iter_mut().for_each(|cigi| cigi.frame(&mut self.engine));
        self.leader.iter_mut().for_each(|leader| leader.begin_frame(&mut self.engine));
        let is_new = self.follower.as_mut().is_none_or(|follower| follower.begin_frame(&mut self.engine));
        // In lockstep each `step` ends a frame, and on a follower each frame of the leader does.
        if !self.config.lockstep && self.follower.is_none() {
            self.engine.check_watches();
        }
        self.broadcast_events();
        let is_shared = self.follower.is_some() || self.follower_count() > 0;
        let drawn = draw(self, is_new);
        self.draw_time = start.elapsed();
        let finished = drawn.and_then(|next| match next {
            AfterDrawing::GoOn if !is_shared => Ok(()),
            _ => self.await_device(),
        });
        if let Err(error) = finished {
            self.engine.report_once(&error);
        }
        self.pass_swap_barrier(is_new);
        if self.follower.is_some() {
            self.due = Instant::now() + IDLE_REDRAW;
        }
        self.engine.outputs.frame_history.end_frame();
    }

    /// Runs commands until the device has finished all that was drawn.
    fn await_device(&mut self) -> Result<()> {
        let Some(gpu) = self.engine.gpu().cloned() else { return Ok(()) };
        self.serve_during(|| gpu.finish())?;
        screens::finish(&mut self.engine)
    }

    /// Runs commands until the other displays of a cluster have drawn the frame.
    fn pass_swap_barrier(&mut self, is_new: bool) {
        self.serve_until(BARRIER_TIMEOUT, |server| server.leader.as_mut().is_none_or(Leader::is_frame_drawn));
        self.leader.iter_mut().for_each(Leader::end_frame);
        if let Some(follower) = self.follower.as_mut().filter(|_| is_new) {
            follower.end_frame();
            self.serve_until(2 * BARRIER_TIMEOUT, |Self { follower, engine, .. }| {
                follower.as_mut().is_none_or(|follower| follower.may_present(engine))
            });
        }
    }

    /// Sends the clients an [`Event::Click`] for a mouse button that was pressed at `point` in a picture of `size`.
    /// `screen` counts from 0, as the targets of [`Server::frame`] do, and `button` is numbered as in the event.
    pub fn click(&mut self, screen: usize, size: [u32; 2], point: [f64; 2], button: u32) -> Result<()> {
        screens::click(&mut self.engine, screen, size, point, button)
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("address", &self.address()).finish_non_exhaustive()
    }
}
