//! Reads new nodes and warms up their pipelines on other threads, so that frames go on meanwhile.

use super::{Renderer, Scene, structure::is_large, subscene::LoadedSubscene, worker::Worker};
use crate::{
    command::{Add, Command, ParsedAdd},
    render::{gpu_scene::provider::DrawProvider, preload::Preloaded},
    scene::graph::{Graph, NodeId},
};
use rustc_hash::FxHashMap;
use std::{
    thread::JoinHandle,
    time::{Duration, Instant},
};
use vizir_formats::{Error, ErrorKind, Result};

/// The most loads that may wait.
const MAX_LOADS: usize = 4096;

/// The most loads that are read at a time.
const MAX_THREADS: usize = 8;

/// For how many later loads a prefetched one is kept.
const PREFETCH_LIFETIME: u64 = 64;

/// Tells one load from all others. A later one has a greater ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// The result of a load's thread.
pub struct Prepared {
    pub subscene: LoadedSubscene,
    /// What the renderer needs for the nodes, if it may lack any of that.
    pub assets: Option<Preloaded>,
    /// How long the subscene took to read.
    pub read_time: Duration,
}

/// A large load that has ended, and is being [staged](crate::scene::staging).
pub struct Arrival {
    pub load: Load,
    /// The renderer gets its assets when staging begins.
    pub prepared: Prepared,
    /// See [`Preloaded::providers`].
    pub providers: Vec<Box<dyn DrawProvider>>,
    pub start: Instant,
}

impl Arrival {
    pub fn new(load: Load, prepared: Prepared) -> Self {
        Self { load, prepared, providers: Vec::new(), start: Instant::now() }
    }
}

/// Who learns of a load's end.
#[derive(Clone, Copy, PartialEq)]
pub enum Completion {
    /// The holder of its ticket gets a reply.
    Reply,
    /// All get an event.
    Event,
    /// Nobody yet: it is read ahead of a command that is still to come.
    Prefetch,
    /// Nobody: a reset has cancelled it, and it only waits for its thread to end.
    Cancelled,
}

/// One `add` command, from when it is accepted until its nodes are in the scene.
pub struct Load {
    pub ticket: Ticket,
    pub add: Add,
    /// The command that needs these nodes, and runs once they are there.
    pub then: Option<Command>,
    /// The name of the top node.
    pub name: String,
    pub completion: Completion,
    /// The nodes to read, until its thread starts.
    parsed: Option<ParsedAdd>,
    thread: Option<JoinHandle<Result<Prepared>>>,
    result: Option<Result<Prepared>>,
    /// Whether its thread also loads and compiles what the renderer needs.
    warms_up: bool,
}

impl Load {
    /// The file name or the XML that its nodes are made from.
    fn source(&self) -> Option<&String> {
        self.add.scene.as_ref().or(self.add.xml.as_ref())
    }

    /// Whether its command is still to come.
    pub fn is_prefetch(&self) -> bool {
        self.completion == Completion::Prefetch
    }

    /// Whether it has read so many nodes that they are worth staging.
    fn is_large(&self) -> bool {
        matches!(&self.result, Some(Ok(prepared)) if is_large(prepared.subscene.node_count()))
    }

    fn has_ended(&self) -> bool {
        self.result.is_some() || self.thread.as_ref().is_some_and(JoinHandle::is_finished)
    }

    /// Waits for its thread.
    fn join(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.result = Some(thread.join().unwrap_or_else(|_| Err(thread_failure())));
        }
    }

    /// Returns what a load that has ended has read.
    pub fn take_prepared(&mut self) -> Result<Prepared> {
        self.result.take().unwrap_or_else(|| Err(thread_failure()))
    }
}

fn thread_failure() -> Error {
    Error::new("the thread that was loading it failed")
}

/// A driver that is still in use on another thread when the process ends can crash it.
impl Drop for Load {
    fn drop(&mut self) {
        self.join();
    }
}

/// The subscenes that have been added, by what they were made from. While one is in the scene, the renderer holds all
/// that another copy needs.
#[derive(Default)]
struct ResidentSources {
    tops: FxHashMap<String, Vec<NodeId>>,
    /// The entries since those of removed subscenes were last dropped, and how many were left then.
    added: usize,
    kept: usize,
}

impl ResidentSources {
    fn contains(&self, source: &str, graph: &Graph) -> bool {
        self.tops.get(source).is_some_and(|tops| tops.iter().rev().any(|&top| graph.has(top)))
    }

    fn insert(&mut self, source: &str, top: NodeId, graph: &Graph) {
        self.tops.entry(source.into()).or_default().push(top);
        self.added += 1;
        // Sweeping only when the table has doubled costs each entry a constant time.
        if self.added > self.kept {
            self.tops.retain(|_, tops| {
                tops.retain(|&top| graph.has(top));
                !tops.is_empty()
            });
            self.kept = self.tops.values().map(Vec::len).sum();
            self.added = 0;
        }
    }
}

/// The loads that have not ended, in the order in which they came.
#[derive(Default)]
pub struct Loads {
    pending: Vec<Load>,
    last_ticket: u64,
    resident: ResidentSources,
    /// Started by the first warm-up.
    warm_up_worker: Option<Worker>,
}

impl Loads {
    pub fn count(&self) -> usize {
        self.pending.iter().filter(|load| load.completion != Completion::Cancelled).count()
    }

    /// Queues a load, or takes over the one that was prefetched for the same command.
    pub fn push(
        &mut self,
        add: &Add,
        parsed: ParsedAdd,
        completion: Completion,
        then: Option<&Command>,
    ) -> Result<Ticket> {
        if let Some(load) = self.pending.iter_mut().find(|load| load.is_prefetch() && load.add == *add) {
            load.completion = completion;
            load.then = then.cloned();
            if completion == Completion::Prefetch {
                // It counts as announced now, for its lifetime and for `cancel`.
                self.last_ticket += 1;
                load.ticket = Ticket(self.last_ticket);
            }
            return Ok(load.ticket);
        } else if self.pending.len() >= MAX_LOADS {
            return Err(
                Error::new(format!("{MAX_LOADS} loads are waiting already")).with_kind(ErrorKind::LimitExceeded)
            );
        }
        // The command for which one was prefetched may have failed, and never come.
        let is_old = |load: &Load| load.ticket.0 + PREFETCH_LIFETIME <= self.last_ticket;
        self.pending.retain(|load| !(load.is_prefetch() && load.has_ended() && is_old(load)));
        self.last_ticket += 1;
        let ticket = Ticket(self.last_ticket);
        self.pending.push(Load {
            ticket,
            add: add.clone(),
            then: then.cloned(),
            name: parsed.file.root.name.clone(),
            completion,
            parsed: Some(parsed),
            thread: None,
            result: None,
            warms_up: false,
        });
        Ok(ticket)
    }

    pub fn last_ticket(&self) -> Ticket {
        Ticket(self.last_ticket)
    }

    /// Takes out the loads up to a ticket, for their failure to be reported. Their threads stay here, so that nobody
    /// waits for them.
    pub fn cancel(&mut self, last: Ticket) -> Vec<Load> {
        let is_affected = |load: &mut Load| load.completion != Completion::Cancelled && load.ticket <= last;
        let mut cancelled: Vec<Load> = self.pending.extract_if(.., is_affected).collect();
        for load in cancelled.iter_mut().filter(|load| load.thread.is_some()) {
            self.pending.push(Load {
                add: Add::new(),
                then: None,
                name: String::new(),
                completion: Completion::Cancelled,
                parsed: None,
                thread: load.thread.take(),
                result: None,
                ..*load
            });
        }
        cancelled.retain(|load| !load.is_prefetch());
        cancelled
    }

    /// Whether any load has yet to start.
    pub fn has_waiting(&self) -> bool {
        self.pending.iter().any(|load| load.parsed.is_some())
    }

    /// Starts the loads whose turn has come. Warm-ups go one at a time, so that each can use what the last one made,
    /// and none starts during an arrival or while nodes are offstage, when the renderer frees nothing.
    pub fn start(&mut self, scene: &Scene, renderer: Option<&Renderer>, has_arrival: bool) {
        let mut threads = self.pending.iter().filter(|load| load.thread.is_some() && !load.has_ended()).count();
        let mut is_warming_up = has_arrival
            || scene.world.graph.has_offstage()
            || self.pending.iter().any(|load| load.warms_up && !(load.is_prefetch() && load.has_ended()));
        for load in self.pending.iter_mut().filter(|load| load.parsed.is_some()) {
            let warms_up = load.source().is_none_or(|source| !self.resident.contains(source, &scene.world.graph));
            if threads == MAX_THREADS || warms_up && is_warming_up {
                continue;
            }
            threads += 1;
            is_warming_up |= warms_up;
            load.warms_up = warms_up;
            let parsed = load.parsed.take().unwrap_or_default();
            let context = scene.load_context();
            let warm_up = renderer.filter(|_| warms_up).map(|renderer| renderer.preload(scene));
            let worker = warm_up.is_some().then(|| self.warm_up_worker.get_or_insert_with(Worker::spawn).clone());
            let span = tracing::info_span!(parent: None, "load", node = load.name, scene = load.add.scene);
            let prepare = move || {
                let _entered = span.enter();
                let started = Instant::now();
                let subscene = context.read(parsed)?;
                let read_time = started.elapsed();
                let assets = warm_up.map(|warm_up| warm_up.run(&subscene.world)).transpose()?.flatten();
                Ok(Prepared { subscene, assets, read_time })
            };
            load.thread = Some(std::thread::spawn(move || match worker {
                Some(worker) => worker.run(prepare),
                None => prepare(),
            }));
        }
    }

    /// Takes out a load that has ended, other than a prefetch. Large ones arrive one at a time.
    pub fn take_ended(&mut self, has_arrival: bool) -> Option<Load> {
        self.pending.iter_mut().filter(|load| load.has_ended()).for_each(Load::join);
        self.pending.retain(|load| load.completion != Completion::Cancelled || load.result.is_none());
        let is_ready = |load: &Load| !load.is_prefetch() && load.result.is_some() && !(has_arrival && load.is_large());
        Some(self.pending.remove(self.pending.iter().position(is_ready)?))
    }

    /// Takes out a large prefetch that has ended, to be staged ahead of its command. Loads whose commands have come go
    /// first.
    pub fn take_prefetched(&mut self) -> Option<Arrival> {
        let index =
            self.pending.iter().position(Load::is_large).filter(|_| self.pending.iter().all(Load::is_prefetch))?;
        let mut load = self.pending.remove(index);
        let prepared = load.take_prepared().ok()?;
        Some(Arrival::new(load, prepared))
    }

    /// Undoes [`Loads::take_prefetched`].
    pub fn put_back(&mut self, Arrival { mut load, prepared, .. }: Arrival) {
        load.result = Some(Ok(prepared));
        self.pending.insert(0, load);
    }

    /// Whether a load may be unable to start or to end while there is an arrival.
    pub fn waits_for_arrival(&self, ticket: Ticket) -> bool {
        self.pending.iter().any(|load| load.ticket == ticket && (load.parsed.is_some() || load.is_large()))
    }

    /// Notes that a load's nodes are in the graph, from `top` down.
    pub fn note_added(&mut self, load: &Load, top: NodeId, graph: &Graph) {
        if let Some(source) = load.source() {
            self.resident.insert(source, top, graph);
        }
    }
}
