//! An engine's renderer and screens.

use super::{Blueprint, Picture, Renderer, Screen, state::State};
use crate::{command::FrameTimes, scene::view::View};
use std::{collections::VecDeque, time::Instant};
use vizir_formats::{Error, ErrorKind, Result, listing};

/// Where an engine's pictures are drawn.
pub struct Outputs {
    pub renderer: Option<Renderer>,
    /// Stands for the renderer from the loss of its device until there is another.
    pub lost: Option<LostRenderer>,
    /// The first is the one that commands mean by default.
    pub screens: Vec<Screen>,
    /// The size of the picture where no screen states one.
    pub size: [u32; 2],
    pub frame_history: FrameHistory,
    pub observer: ObserverOutput,
}

/// The observer's picture on this display.
#[derive(Default)]
pub struct ObserverOutput {
    /// Whether a server's frames have it, after those of the screens.
    pub is_drawn: bool,
    /// Whether they have no other.
    pub is_alone: bool,
    /// The size at which it was last drawn.
    pub size: Option<[u32; 2]>,
    pub steering: Option<Steering>,
}

/// A view that someone at this display has put in place of the observer's camera.
pub struct Steering {
    pub view: View,
    /// The state's camera at that time. The steering ends once there is another.
    pub replaced: Option<View>,
}

impl ObserverOutput {
    pub fn steering(&mut self, state: &State) -> Option<&Steering> {
        self.steering.take_if(|steering| steering.replaced != state.observer_camera);
        self.steering.as_ref()
    }

    pub fn view(&mut self, state: &State) -> View {
        let own = state.observer_view();
        self.steering(state).map_or(own.clone(), |steering| steering.view.clone().with_time(own.time).for_observer())
    }
}

/// What is kept of a renderer whose device was lost. It holds nothing of that device.
pub struct LostRenderer {
    pub blueprint: Blueprint,
    pub was_software: bool,
    /// The error that pictures fail with.
    pub loss: Error,
    /// Why there is no other renderer yet.
    pub failure: Error,
    pub since: Instant,
    pub next_try: Instant,
}

impl LostRenderer {
    pub fn new(renderer: Renderer, loss: Error) -> Self {
        let now = Instant::now();
        Self {
            blueprint: renderer.blueprint(),
            was_software: renderer.gpu().is_some_and(|gpu| gpu.is_software()),
            failure: loss.clone(),
            loss,
            since: now,
            next_try: now,
        }
    }
}

impl Outputs {
    pub fn new(renderer: Option<Renderer>) -> Self {
        let size = renderer.as_ref().map_or(crate::Settings::default().size, Renderer::size);
        Self {
            renderer,
            lost: None,
            screens: Vec::new(),
            size,
            frame_history: FrameHistory::default(),
            observer: ObserverOutput::default(),
        }
    }

    pub fn renderer(&mut self) -> Result<&mut Renderer> {
        self.renderer.as_mut().ok_or_else(|| match &self.lost {
            Some(lost) => lost.loss.clone(),
            None => Error::new("this engine has no renderer to draw with").with_kind(ErrorKind::Unsupported),
        })
    }

    pub fn replace(&mut self, renderer: Renderer) {
        self.renderer = Some(renderer);
        self.lost = None;
    }

    /// Returns the view and size of a screen, or of the whole picture where there are no screens.
    pub fn frame(&self, camera: View, name: Option<&str>) -> Result<(View, [u32; 2])> {
        match (self.screens.iter().find(|screen| name.is_none_or(|name| name == screen.name())), name) {
            (Some(screen), _) => Ok((screen.view(&camera), screen.size().unwrap_or(self.size))),
            (None, None) => Ok((camera, self.size)),
            (None, Some(name)) => Err(Error::new(format!(
                "no screen \"{name}\"; there are: {}",
                listing(self.screens.iter().map(Screen::name))
            ))
            .with_kind(ErrorKind::NotFound)),
        }
    }

    /// Returns the view and size of the picture that a command names: a screen's, or the observer's.
    pub fn named_frame(
        &mut self,
        state: &State,
        screen: Option<&str>,
        observer: Option<bool>,
    ) -> Result<(View, [u32; 2])> {
        match (screen, observer.unwrap_or(self.observer.is_alone)) {
            (_, false) => self.frame(state.view(), screen),
            (None, true) => Ok((self.observer.view(state), self.observer.size.unwrap_or(self.size))),
            (Some(_), true) => Err(Error::new("the observer's picture has no screens")),
        }
    }

    /// Has the renderer keep a viewport for each screen, for the observer, and for so many other sizes.
    pub fn keep_viewports(&mut self, others: usize) {
        let count = self.screens.len().max(1) + usize::from(self.observer.is_drawn) + others;
        self.renderer.iter_mut().for_each(|renderer| renderer.keep_sizes(count));
    }

    pub fn picture(&mut self, state: &mut State, view: &View, size: [u32; 2]) -> Result<Picture> {
        let renderer = self.renderer()?;
        renderer.resize(&state.scene, size)?;
        state.smoothed(|state| renderer.picture(&mut state.scene, view))
    }

    pub fn draw(&mut self, state: &mut State, view: &View, target: &wgpu::Texture) -> Result<()> {
        let renderer = self.renderer()?;
        renderer.resize(&state.scene, [target.width(), target.height()])?;
        state.smoothed(|state| renderer.draw(&mut state.scene, view, target))
    }
}

/// How many frames a server has drawn, and when the last ones ended.
#[derive(Default)]
pub struct FrameHistory {
    count: u64,
    ends: VecDeque<Instant>,
}

impl FrameHistory {
    /// The frames over which the frame time is taken.
    const WINDOW: usize = 120;

    /// Counts a frame, which has a picture for each screen.
    pub fn end_frame(&mut self) {
        self.count += 1;
        if self.ends.len() > Self::WINDOW {
            self.ends.pop_front();
        }
        self.ends.push_back(Instant::now());
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn times(&self) -> FrameTimes {
        let intervals = self.ends.iter().zip(self.ends.iter().skip(1));
        let mut times: Vec<f64> = intervals.map(|(start, end)| (*end - *start).as_micros() as f64 / 1e3).collect();
        times.sort_by(f64::total_cmp);
        FrameTimes { median: times.get(times.len() / 2).copied(), max: times.last().copied() }
    }
}
