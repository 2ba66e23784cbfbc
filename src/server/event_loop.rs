//! Runs the commands that come from outside, between frames.

use super::{
    cigi::Cigi,
    clients::{Clients, Postponed},
    fence,
    follow::Follow,
    lead::Lead,
    line::{Line, Order, Talk},
    links::Links,
    pace::Pace,
    stage::{self, Offscreen},
};
use crate::{
    command::{Command, Reply, request::Request},
    engine::{Engine, Outcome, RESET_PATIENCE, state::State},
    scene::event::Event,
};
use serde_json::{Value, json};
use std::{
    collections::VecDeque,
    net::SocketAddr,
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};
use vizir_formats::{Error, Result};

/// How long after a command the next one is waited for, though a frame is due. Many clients await each reply.
const LINGER: Duration = Duration::from_millis(1);

/// The least and the most time that commands get between two frames that follow with no pause.
const SHARE: [Duration; 2] = [Duration::from_millis(2), Duration::from_millis(50)];

/// How often a follower that gets no frames draws the last one again.
const IDLE: Duration = Duration::from_millis(100);

/// How long a `step` in lockstep waits for the followers.
const STEP_PATIENCE: Duration = Duration::from_secs(10);

/// The most events that wait for [`Server::events`].
const MAX_EVENTS: usize = 1000;

/// The display process: an [`Engine`] that simulators, instructors and other displays are connected to.
///
/// ```no_run
/// # let engine = vizir::Engine::new(vizir::Scene::open("plant")?, None);
/// let mut links = vizir::Links::default();
/// links.stdio = true;
/// let mut server = vizir::Server::new(engine, &links)?;
/// while server.serve() {
///     server.frame_offscreen();
/// }
/// server.engine().close()?;
/// # Ok::<(), vizir::Error>(())
/// ```
pub struct Server {
    engine: Engine,
    links: Links,
    clients: Clients,
    cigi: Option<Cigi>,
    lead: Option<Lead>,
    follow: Option<Follow>,
    offscreen: Offscreen,
    bell: Receiver<()>,
    events: VecDeque<Event>,
    pace: Pace,
    /// When the next frame is due.
    due: Instant,
    period: Duration,
    /// How long the last frame took to draw.
    drawing: Duration,
}

impl Server {
    /// Opens the ways in. To lead or follow, the engine must not have run anything yet.
    pub fn new(mut engine: Engine, links: &Links) -> Result<Self> {
        if !(1.0..=1000.0).contains(&links.rate) {
            return Err(Error::new(format!("the rate is {}, and must be 1 to 1000 frames a second", links.rate)));
        } else if links.follow.is_some() && (links.lead || links.cigi.is_some()) {
            return Err(Error::new("a display that follows another can neither lead nor take CIGI"));
        } else if links.lead && links.listen.is_none() {
            return Err(Error::new("a display that leads must listen"));
        }
        let ((ring, bell), State { scene, .. }) = (mpsc::sync_channel(1), &mut engine.state);
        scene.caster.prepare(&scene.world);
        engine.outputs.screens = links.screens.clone();
        engine.outputs.renderer.iter_mut().for_each(|renderer| renderer.keep_sizes(links.screens.len()));
        Ok(Self {
            cigi: links.cigi.map(|address| Cigi::open(address, links, &mut engine, &ring)).transpose()?,
            lead: links.lead.then(|| Lead::new(&mut engine)).transpose()?,
            follow: links.follow.map(|it| Follow::new(&mut engine, it, links.token.clone(), &ring)).transpose()?,
            clients: Clients::open(links, &ring)?,
            engine,
            links: links.clone(),
            offscreen: Offscreen::default(),
            bell,
            events: VecDeque::new(),
            pace: Pace::default(),
            due: Instant::now(),
            period: Duration::from_secs_f64(links.rate.recip()),
            drawing: Duration::ZERO,
        })
    }

    /// The engine, for the application's own commands.
    pub fn engine(&mut self) -> &mut Engine {
        &mut self.engine
    }

    /// Where it listens for JSON lines, with the port that the system chose if 0 was asked for.
    pub fn address(&self) -> Option<SocketAddr> {
        self.clients.address()
    }

    /// Where it receives CIGI.
    pub fn cigi_address(&self) -> Option<SocketAddr> {
        self.cigi.as_ref()?.address()
    }

    /// Takes the events that the clients have been told of.
    pub fn events(&mut self) -> Vec<Event> {
        self.emit();
        self.events.drain(..).collect()
    }

    /// Runs commands until the next frame is due. False once stdin has ended and all of it is answered.
    pub fn serve(&mut self) -> bool {
        let latest = self.due.max(Instant::now() + self.drawing.clamp(SHARE[0], SHARE[1]));
        loop {
            self.clients.turn_over(self.lead.as_ref().map_or(0, |lead| lead.count()[0]));
            if self.links.stdio && !self.clients.has_stdio() {
                return false;
            }
            let (has_run, now) = (self.take_commands(latest), Instant::now());
            let until = if has_run { self.due.max(now + LINGER).min(latest) } else { self.due };
            if until <= now || self.follow.as_mut().is_some_and(|follow| follow.hear(&mut self.engine)) {
                return true;
            }
            // The end of a load rings no bell.
            let is_loading = self.clients.seats.iter().any(|mount_offset| mount_offset.waiting.is_some());
            _ = self.bell.recv_timeout(if is_loading { LINGER.min(until - now) } else { until - now });
        }
    }

    /// Takes a line from each client in turn, until none has any or the time is up. Gives whether any had.
    fn take_commands(&mut self, until: Instant) -> bool {
        if !self.links.lockstep && self.follow.is_none() {
            self.pace.advance(&mut self.engine);
        }
        self.cigi.iter_mut().for_each(|cigi| cigi.receive(&mut self.engine, until));
        self.emit();
        for index in 0..self.clients.seats.len() {
            if let Some(Postponed { command, id, since }) = self.clients.seats[index].postponed.take() {
                self.run_for(index, command, id, since);
            }
        }
        let (mut has_run, mut is_idle) = (false, false);
        while !is_idle && (!has_run || Instant::now() < until) {
            is_idle = true;
            // Backwards, since a follower leaves its seat.
            for index in (0..self.clients.seats.len()).rev() {
                let mount_offset = &mut self.clients.seats[index];
                if let Some(line) = mount_offset.is_free(&mut self.engine).then(|| mount_offset.client.next()).flatten()
                {
                    self.answer(index, line);
                    self.emit();
                    (has_run, is_idle) = (true, false);
                }
            }
        }
        has_run
    }

    fn answer(&mut self, index: usize, Line { id, order, .. }: Line) {
        let (is_network, mut follows) = (self.clients.seats[index].client.is_network(), false);
        let talk = match order {
            Ok(Order::Run(command)) => return self.run_for(index, command, id, Instant::now()),
            Ok(Order::Talk(talk)) => Ok(talk),
            Err(error) => Err(error),
        };
        let outcome = talk.and_then(|talk| match (talk, &self.lead) {
            (Talk::Hello { .. }, _) => Ok(Outcome::Done(Reply::Done {})),
            (Talk::Follow { version, nodes }, Some(lead)) if is_network => {
                lead.suits(version, nodes).inspect(|()| follows = true).map(|()| Outcome::Done(Reply::Done {}))
            }
            _ => Err(Error::new("that display does not lead; start it with --lead")),
        });
        self.clients.seats[index].reply(id, outcome);
        if let Some(lead) = self.lead.as_mut().filter(|_| follows) {
            lead.join(self.clients.seats.remove(index).client, &mut self.engine);
        }
    }

    /// Runs a command that the client in a seat sent at the time `since`.
    fn run_for(&mut self, index: usize, command: Command, id: Option<Value>, since: Instant) {
        match self.run(&command, self.clients.seats[index].client.is_network()) {
            Err(error) if since.elapsed() < RESET_PATIENCE && self.engine.is_device_loss(&error) => {
                self.clients.seats[index].postponed = Some(Postponed { command, id, since });
            }
            outcome => self.clients.seats[index].reply(id, outcome),
        }
    }

    fn run(&mut self, command: &Command, is_network: bool) -> Result<Outcome> {
        if self.follow.is_some() && !command.request().is_query() {
            return Err(Error::new("this display follows another, which is the one to send changes to"));
        } else if is_network {
            fence::check(command, &self.engine.scene().world.content, &self.links.output)?;
        }
        match command.request() {
            Request::Stats {} => Ok(Outcome::Done(self.engine.stats(self.statistics()))),
            Request::Snapshot { path, screen } => {
                let path = self.links.output.join(path);
                let own = json!({"cmd": "snapshot", "path": path.to_string_lossy(), "screen": screen});
                self.engine.start(&own.try_into()?, false)
            }
            request => {
                let outcome = self.engine.start(command, false)?;
                if let (Some(lead), Request::Step { .. }, true) = (&mut self.lead, request, self.links.lockstep) {
                    lead.begin(&mut self.engine);
                    lead.end(&self.bell, Some(STEP_PATIENCE));
                }
                Ok(outcome)
            }
        }
    }

    fn statistics(&self) -> Value {
        let queued: usize = self.clients.seats.iter().map(|mount_offset| mount_offset.client.queued()).sum();
        let lead = |it: &Lead| json!({"frame": it.frame, "followers": it.count()[0], "late": it.count()[1]});
        json!({
            "clients": self.clients.seats.len(),
            "queued": queued,
            "lead": self.lead.as_ref().map(lead),
            "follow": self.follow.as_ref().map(|it| json!({"frame": it.frame, "joined": it.is_joined()})),
            "cigi": self.cigi.as_ref().map(Cigi::statistics),
        })
    }

    fn emit(&mut self) {
        for event in self.engine.events() {
            self.clients.emit(&event);
            self.events.push_back(event);
        }
        self.events.drain(..self.events.len().saturating_sub(MAX_EVENTS));
    }

    /// Draws a frame: each screen into its texture, if it has one now. Present them when this returns, which other
    /// displays then do too. A failure is told as an [`Event::Problem`]. Call [`Engine::recover`] before
    /// getting the textures.
    pub fn frame(&mut self, targets: &[Option<&wgpu::Texture>]) {
        self.frame_by(|server, _| stage::draw(&mut server.engine, targets));
    }

    /// A frame for a display that has no windows. In lockstep nothing is drawn. A lost device is replaced.
    pub fn frame_offscreen(&mut self) {
        self.frame_by(|Self { offscreen, engine, links, .. }, is_new| {
            offscreen.recover(engine);
            if is_new && !links.lockstep { offscreen.draw(engine) } else { Ok(()) }
        });
    }

    fn frame_by(&mut self, draw: impl FnOnce(&mut Self, bool) -> Result<()>) {
        let start = Instant::now();
        // Where the screen's refresh has held the caller back, the next frame is due a little before the next refresh.
        self.due = (self.due + self.period).max(start + self.period * 7 / 8);
        self.take_commands(start + LINGER);
        self.cigi.iter_mut().for_each(|cigi| cigi.frame(&mut self.engine));
        self.lead.iter_mut().for_each(|lead| lead.begin(&mut self.engine));
        let is_new = self.follow.as_mut().is_none_or(|follow| follow.begin(&mut self.engine));
        let is_shared = self.follow.is_some() || self.lead.as_ref().is_some_and(|lead| lead.count()[0] > 0);
        let drawn = draw(self, is_new).and_then(|()| if is_shared { stage::finish(&mut self.engine) } else { Ok(()) });
        drawn.unwrap_or_else(|error| _ = self.engine.report_once(&error));
        self.drawing = start.elapsed();
        self.lead.iter_mut().for_each(|lead| lead.end(&self.bell, None));
        if let Some(follow) = &mut self.follow {
            is_new.then(|| follow.end(&mut self.engine));
            self.due = Instant::now() + IDLE;
        }
        self.engine.outputs.count_frame();
    }

    /// Tells the clients of a press of a mouse button, at a point of a screen's picture, which has a size.
    /// Screens count from 0, and buttons as in [`Event::Click`].
    pub fn click(&mut self, screen: usize, size: [u32; 2], point: [f64; 2], button: u32) -> Result<()> {
        stage::click(&mut self.engine, screen, size, point, button)
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("address", &self.address()).finish_non_exhaustive()
    }
}
