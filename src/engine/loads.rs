//! Reads and prepares new nodes on other threads.

use super::{Renderer, Scene, subscene::LoadedSubscene};
use crate::{
    command::{Command, request::Request},
    render::assets::Assets,
    scene::graph::NodeId,
};
use std::thread::JoinHandle;
use vizir_formats::{Error, Result, Warnings, scene::SceneFile};

/// The most loads that may wait.
pub const MAX_LOADS: usize = 4096;

/// The most that are read at a time.
const MAX_THREADS: usize = 8;

/// For how many later loads one that was read ahead is kept.
const MAX_AHEAD: u64 = 64;

/// Tells one load from all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(u64);

/// The nodes, and what a renderer needs for them if it may lack any of that.
pub type Prepared = (LoadedSubscene, Option<Assets>);

pub struct Job {
    pub ticket: Ticket,
    /// The `add` command, and the one for whose sake that is done.
    pub command: Command,
    pub then: Option<Command>,
    pub name: String,
    /// Who is told of its end.
    pub audience: Audience,
    nodes: Option<(SceneFile, Warnings)>,
    thread: Option<JoinHandle<Result<Prepared>>>,
    is_trial: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// Somebody holds its ticket.
    Holder,
    /// An event goes to all.
    All,
    /// It is read ahead of a command that is still to come.
    Nobody,
}

impl Job {
    /// What its nodes are made from.
    fn source(&self) -> Option<&String> {
        let Request::Add(add) = self.command.request() else { return None };
        add.scene.as_ref().or(add.xml.as_ref())
    }

    fn has_ended(&self) -> bool {
        self.thread.as_ref().is_some_and(JoinHandle::is_finished)
    }

    /// Waits for its thread.
    pub fn join(&mut self) -> Result<Prepared> {
        let ended = self.thread.take().and_then(|thread| thread.join().ok());
        ended.unwrap_or_else(|| Err(Error::new("the thread that was loading it failed")))
    }
}

/// A driver that is still in use on another thread when the process ends can crash it.
impl Drop for Job {
    fn drop(&mut self) {
        _ = self.join();
    }
}

#[derive(Default)]
pub struct Loads {
    pub jobs: Vec<Job>,
    issued: u64,
    /// The top of each guest in the scene, with what it was made from. Another of its kind needs no trial.
    present: Vec<(NodeId, String)>,
}

impl Loads {
    pub fn push(
        &mut self,
        (command, then): (&Command, Option<&Command>),
        nodes: (SceneFile, Warnings),
        audience: Audience,
    ) -> Result<Ticket> {
        let is_ahead = |job: &Job| job.audience == Audience::Nobody;
        if let Some(job) = self.jobs.iter_mut().find(|job| is_ahead(job) && job.command == *command) {
            (job.audience, job.then) = (audience, then.cloned());
            return Ok(job.ticket);
        } else if self.jobs.len() >= MAX_LOADS {
            return Err(Error::new(format!("{MAX_LOADS} loads are waiting already")));
        }
        // The command for which one was read ahead may have failed, and never come.
        self.jobs.retain(|job| !is_ahead(job) || !job.has_ended() || self.issued < job.ticket.0 + MAX_AHEAD);
        self.issued += 1;
        let (ticket, command, name) = (Ticket(self.issued), command.clone(), nodes.0.root.name.clone());
        self.jobs.push(Job {
            ticket,
            command,
            then: then.cloned(),
            name,
            audience,
            nodes: Some(nodes),
            thread: None,
            is_trial: false,
        });
        Ok(ticket)
    }

    /// Whether any job has yet to start.
    pub fn has_waiting(&self) -> bool {
        self.jobs.iter().any(|job| job.nodes.is_some())
    }

    /// Starts the jobs whose turn has come. Trials go one at a time, so that each can use what the last one made.
    pub fn start(&mut self, scene: &Scene, renderer: Option<&Renderer>) {
        if self.jobs.is_empty() {
            return;
        }
        self.present.retain(|(top, _)| scene.world.graph.has(*top));
        let mut threads = self.jobs.iter().filter(|job| job.thread.is_some() && !job.has_ended()).count();
        let mut is_trying =
            self.jobs.iter().any(|it| it.is_trial && (it.audience != Audience::Nobody || !it.has_ended()));
        for job in self.jobs.iter_mut().filter(|job| job.nodes.is_some()) {
            let is_new = self.present.iter().all(|(_, source)| Some(source) != job.source());
            if threads == MAX_THREADS || is_new && is_trying {
                continue;
            }
            (threads, is_trying, job.is_trial) = (threads + 1, is_trying || is_new, is_new);
            let (nodes, context) = (job.nodes.take().unwrap_or_default(), scene.load_context());
            let trial = renderer.filter(|_| is_new).map(|renderer| renderer.trial(scene));
            job.thread = Some(std::thread::spawn(move || {
                let subscene = context.read(nodes)?;
                let assets = trial.map(|trial| trial.run(&subscene.0.world)).transpose()?.flatten();
                Ok((subscene, assets))
            }));
        }
    }

    /// Takes out a job that has ended and that somebody is to be told of.
    pub fn take_ended(&mut self) -> Option<Job> {
        self.jobs
            .iter()
            .position(|job| job.has_ended() && job.audience != Audience::Nobody)
            .map(|at| self.jobs.remove(at))
    }

    /// Notes that a job's nodes are in the scene.
    pub fn admitted(&mut self, job: &Job, top: NodeId) {
        self.present.extend(job.source().map(|source| (top, source.clone())));
    }
}
