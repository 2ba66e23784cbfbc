//! Shows a recorded exercise again, at any time of it.

use crate::{
    animation::{cameras::Camera, player::Player},
    command::Command,
    engine::{Engine, marks::Marks, recording::events::RecordedEvent, snapshot::SnapshotData},
    scene::view::View,
};
use rustc_hash::FxHashSet;
use std::{
    path::{Path, PathBuf},
    time::Duration,
};
use vizir_formats::{
    Error, ErrorKind, Result,
    blob::{Base64, Blob, ContentHash},
    paths,
    recording::{self, Entry, Reader},
    track::DEFAULT_FPS,
};

/// An entry this little after the wanted time counts as at it. Steps such as 1/60 s are rounded to nanoseconds.
const SLACK: Duration = Duration::from_micros(200);

/// The least recorded time between keyframes, and how many are kept.
const KEYFRAME_SPACING: Duration = Duration::from_millis(500);
const MAX_KEYFRAMES: usize = 32;

/// Over less recorded time than this, the commands are repeated and the file is not searched for a snapshot.
const MIN_JUMP: Duration = Duration::from_secs(1);

/// A snapshot in memory. Keyframes lie closer together than those of the file, so that playing backwards is smooth.
struct Keyframe {
    snapshot: SnapshotData,
    /// The file position of the next entry.
    position: u64,
    /// See [`Detacher::node_states`](super::recording::detacher::Detacher::node_states).
    node_states: usize,
    marks: Marks,
}

/// An exercise that [`Engine::record`] kept. The same time gives the same picture as it did then, however it is reached.
pub struct Replay {
    engine: Engine,
    path: PathBuf,
    reader: Reader,
    /// The engine's clock at the recording's beginning. The private functions take times by that clock.
    start: Duration,
    /// The next entry, with its position.
    next: Option<(u64, Entry<Command>)>,
    /// In the order of their times. The first is the start.
    keyframes: Vec<Keyframe>,
    checks_content: bool,
    /// The blobs whose files have been found to match their hashes.
    sound_blobs: FxHashSet<ContentHash>,
    /// Whether seeks use the file's snapshots. False once a snapshot of the file has proved unusable.
    jumps: bool,
    /// After an error the engine may be in no state of the exercise.
    has_failed: bool,
    is_observing: bool,
    /// The event that the last seek went to.
    event: Option<RecordedEvent>,
}

impl Replay {
    /// Opens a recording for an engine of the same scene, which must not have run anything yet. Content that has changed
    /// since is an error of the kind [`ContentMismatch`](crate::ErrorKind::ContentMismatch), which names the files.
    pub fn open(engine: Engine, path: impl AsRef<Path>) -> Result<Self> {
        Self::new(engine, path.as_ref(), true)
    }

    /// Like [`Replay::open`], but it shows the exercise in the content as it is now, as far as that is possible.
    pub fn open_ignoring_changes(engine: Engine, path: impl AsRef<Path>) -> Result<Self> {
        Self::new(engine, path.as_ref(), false)
    }

    fn new(mut engine: Engine, path: &Path, checks_content: bool) -> Result<Self> {
        let path = &paths::find(path);
        let reader = Reader::open(path)?;
        engine.become_replica((reader.version() == 1).then(|| recording::files_folder(path)))?;
        let position = reader.position();
        let start = reader.start().unwrap_or_default();
        engine.state.clock = start;
        engine.contacts.is_replaying = true;
        let mut replay = Self {
            engine,
            start,
            path: path.into(),
            reader,
            next: None,
            keyframes: Vec::new(),
            checks_content,
            sound_blobs: FxHashSet::default(),
            jumps: true,
            has_failed: false,
            is_observing: false,
            event: None,
        };
        replay.engine.begin_change();
        let first = replay.keyframe(position)?;
        replay.keyframes.push(first);
        replay.next = replay.reader.read()?;
        replay.seek(Duration::ZERO).map(|()| replay)
    }

    /// How long the exercise took.
    pub fn duration(&self) -> Duration {
        self.reader.end() - self.start
    }

    /// The recording's file, from which [`RecordedEvent::read_all`] reads its marks and contacts.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A player whose one camera stands for the recording, at 30 frames a second. Give its frames to
    /// [`Replay::seek_frame`] to play any part, at any speed and in either direction.
    pub fn player(&self) -> Player {
        let frames = (self.duration().saturating_sub(SLACK).as_secs_f64() * DEFAULT_FPS).ceil() as usize + 1;
        let camera = Camera::timeline("recording", frames);
        Player::new([camera.clone()].into(), camera, 0.0)
    }

    /// Goes to a frame of [`Replay::player`].
    pub fn seek_frame(&mut self, frame: f64) -> Result<()> {
        self.seek(Duration::try_from_secs_f64(frame / DEFAULT_FPS).map_err(Error::new)?)
    }

    /// Goes to a time, or to the end if that is earlier. An error names the line that could not be read or done.
    pub fn seek(&mut self, time: Duration) -> Result<()> {
        let time = self.start + time.min(self.duration());
        let is_past = self.engine.state.clock > time + SLACK;
        let outcome = self.rewind_or_jump(time, is_past).and_then(|()| self.run_until(time, None));
        self.has_failed = outcome.is_err();
        self.event = None;
        outcome
    }

    /// Goes to the scene as it was at one of the recording's events. A seek to the event's time would also do the commands
    /// that came after it with no time between, such as the next `set` or a `reset` in a lesson driven by `step`.
    pub fn seek_event(&mut self, event: &RecordedEvent) -> Result<()> {
        if self.event.as_ref() == Some(event) {
            return Ok(());
        }
        let time = self.start + event.time.min(self.duration());
        let is_past = self.engine.state.clock >= time;
        let just_before = time.saturating_sub(Duration::from_nanos(1));
        let outcome = self.rewind_or_jump(just_before, is_past).and_then(|()| self.run_until(time, Some(event.rank)));
        self.has_failed = outcome.is_err();
        self.event = outcome.is_ok().then(|| event.clone());
        outcome
    }

    /// Goes to the latest available state before `time`: the present one unless that `is_past` the goal, a keyframe, or a
    /// snapshot of the file.
    fn rewind_or_jump(&mut self, time: Duration, is_past: bool) -> Result<()> {
        let now = self.engine.state.clock;
        let index = self.keyframes.partition_point(|keyframe| keyframe.snapshot.clock <= time).saturating_sub(1);
        let keyframe = &self.keyframes[index];
        let mut needs_keyframe = self.has_failed || is_past || keyframe.snapshot.clock > now;
        let (start, position) = match &self.next {
            _ if needs_keyframe => (keyframe.snapshot.clock, keyframe.position),
            Some((position, _)) => (now, *position),
            None => return Ok(()),
        };
        if self.jumps
            && time > start + MIN_JUMP
            && let Some(found) = self.reader.find_snapshot(position, time)?
        {
            match self.jump(found) {
                Ok(()) => return Ok(()),
                // Repeating the commands gives the same state, or finds the line that is at fault.
                Err(error) => tracing::warn!("the recording's snapshots cannot be used, so seeking is slow: {error}"),
            }
            self.jumps = false;
            needs_keyframe = true;
        }
        if needs_keyframe {
            let keyframe = &self.keyframes[index];
            self.engine.restore(&keyframe.snapshot)?;
            self.engine.marks = keyframe.marks.clone();
            if let Some(detacher) = &mut self.engine.detacher {
                detacher.node_states = keyframe.node_states;
            }
            self.reader.seek(keyframe.position)?;
            self.next = self.reader.read()?;
        }
        Ok(())
    }

    fn jump(&mut self, position: u64) -> Result<()> {
        self.reader.seek(position)?;
        if let Some((_, Entry { snapshot: Some(packed), content, .. })) = self.reader.read::<Command>()? {
            let outcome = self.unpack(&packed).and_then(|snapshot| self.engine.restore(&snapshot));
            // The snapshot may have brought in files that the lesson had not used so far.
            if self.checks_content || self.engine.scene().has_other_nodes_than(&content) {
                self.engine.compare_content(None, outcome.is_err(), &content, "the recording")?;
            }
            outcome?;
        }
        self.next = self.reader.read()?;
        Ok(())
    }

    /// With `event_rank`, it stops at that one of the events at `time`.
    fn run_until(&mut self, time: Duration, event_rank: Option<usize>) -> Result<()> {
        let mut events_passed = 0;
        while let Some((position, entry)) = self.next.take_if(|(_, entry)| entry.time() <= time + SLACK) {
            if entry.time() > self.engine.state.clock {
                self.engine.advance_to(entry.time());
                self.keep_keyframe(position, time)?;
            }
            self.apply(&entry).map_err(|error| self.reader.error_at(position, error))?;
            self.next = self.reader.read()?;
            if entry.event.is_some() && entry.time() == time {
                if event_rank == Some(events_passed) {
                    break;
                }
                events_passed += 1;
            }
        }
        self.engine.advance_to(time);
        Ok(())
    }

    fn apply(&mut self, entry: &Entry<Command>) -> Result<()> {
        let outcome = match (&entry.command, &entry.snapshot) {
            (_, Some(packed)) if entry.required => self.restore_required(packed, entry),
            // Each reset comes with its snapshot, so marks are needed only where that may not fit.
            (Some(Command::Mark(_)), _) if self.checks_content => Ok(()),
            (Some(command), _) => self.engine.repeat(command),
            (None, _) => return Ok(()),
        };
        if self.checks_content && self.reader.version() > 1 {
            let command = entry.command.as_ref().filter(|_| !entry.required);
            self.engine.compare_content(command, outcome.is_err(), &entry.content, "the recording")?;
        }
        outcome
    }

    fn restore_required(&mut self, packed: &Base64, entry: &Entry<Command>) -> Result<()> {
        let snapshot = self.unpack(packed)?;
        // A snapshot knows nodes by their serial numbers, which a changed scene file may give to others. Commands know them
        // by name, so only what no command gives is taken from it then.
        if !self.engine.scene().has_other_nodes_than(&entry.content) {
            return self.engine.restore(&snapshot);
        } else if self.reader.start() == Some(entry.time()) {
            let cause = "the recording began while the display ran, and its first state does not fit the changed nodes";
            return Err(Error::new(cause).with_kind(ErrorKind::ContentMismatch));
        }
        if let Some(Command::Reset(reset)) = &entry.command {
            let earlier = self.engine.marks.get(reset.to.as_deref())?;
            self.engine.restore(&earlier.resumed_in(&self.engine.state))?;
        }
        self.engine.state.restore_stores(&snapshot)
    }

    /// Decodes a snapshot, and ties its blobs to their files. Each file is checked once, since a region that proved
    /// damaged only when it was drawn would be missing from the picture.
    fn unpack(&mut self, packed: &Base64) -> Result<SnapshotData> {
        let mut snapshot: SnapshotData = recording::unpack(packed)?;
        for blob in snapshot.blobs() {
            *blob = Blob::in_file(blob.hash(), recording::blob_path(&self.path, blob.hash()));
            if !self.sound_blobs.contains(&blob.hash()) {
                blob.bytes()?;
                self.sound_blobs.insert(blob.hash());
            }
        }
        Ok(snapshot)
    }

    fn keyframe(&mut self, position: u64) -> Result<Keyframe> {
        let node_states = self.engine.detacher.as_ref().map_or(0, |detacher| detacher.node_states);
        Ok(Keyframe {
            snapshot: self.engine.state.snapshot()?,
            position,
            node_states,
            marks: self.engine.marks.clone(),
        })
    }

    /// Keeps the present state, unless a keyframe is near. Their spacing grows with the distance from `goal`.
    fn keep_keyframe(&mut self, position: u64, goal: Duration) -> Result<()> {
        let now = self.engine.state.clock;
        let index = self.keyframes.partition_point(|keyframe| keyframe.snapshot.clock <= now);
        if now - self.keyframes[index - 1].snapshot.clock < KEYFRAME_SPACING.max(goal.abs_diff(now) / 4) {
            return Ok(());
        }
        let keyframe = self.keyframe(position)?;
        self.keyframes.insert(index, keyframe);
        if self.keyframes.len() > MAX_KEYFRAMES {
            let time = |index: usize| self.keyframes[index].snapshot.clock.as_secs_f64();
            let worth = |at: usize| (time(at + 1) - time(at - 1)) / ((time(at) - goal.as_secs_f64()).abs() + 1.0);
            if let Some(least) = (1..self.keyframes.len() - 1).min_by(|&a, &b| worth(a).total_cmp(&worth(b))) {
                self.keyframes.remove(least);
            }
        }
        Ok(())
    }

    /// Returns the view of the exercise's own camera now, or that of another camera of the scene.
    pub fn view(&self, camera: Option<&str>) -> Result<View> {
        let state = &self.engine.state;
        let own = if self.is_observing { state.observer_view() } else { state.view() };
        let Some(name) = camera else { return Ok(own) };
        Ok(View { is_observer: self.is_observing, ..state.player.find_camera(name)?.view_at(own.time) })
    }

    /// Has [`Replay::view`] give the observer's view in place of the trainee's, with all that the observer alone saw.
    pub fn set_observing(&mut self, is_observing: bool) {
        self.is_observing = is_observing;
    }

    /// See [`Replay::set_observing`].
    pub fn is_observing(&self) -> bool {
        self.is_observing
    }

    /// The engine, to draw with and to ask.
    pub fn engine(&mut self) -> &mut Engine {
        &mut self.engine
    }
}

impl std::fmt::Debug for Replay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replay").field("duration", &self.duration()).finish_non_exhaustive()
    }
}
