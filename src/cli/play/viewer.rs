//! All that the user works on in the window, and what the keys do to it.

use super::{events::Landmarks, node_tree::NodeTree, selection::Selection, transport::Transport, weather::Weather};
use vizir::{Engine, Handle, Result};
use winit::keyboard::KeyCode;

/// A page of the side panel.
#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Nodes,
    Warnings,
    Events,
    Weather,
    More,
}

pub struct Viewer {
    pub transport: Transport,
    pub selection: Selection,
    pub tree: NodeTree,
    pub landmarks: Landmarks,
    /// The index of the one that was last jumped to.
    landmark: Option<usize>,
    pub weather: Weather,
    pub shows_panels: bool,
    /// With none, the side panel is shut.
    pub page: Option<Page>,
    /// That of the last picture, in pixels.
    pub picture_size: [u32; 2],
}

impl Viewer {
    pub fn new(mut transport: Transport, picture_size: [u32; 2]) -> Self {
        Self {
            landmarks: transport.timeline.replay().map(|replay| Landmarks::read(replay.path())).unwrap_or_default(),
            landmark: None,
            transport,
            selection: Selection::default(),
            tree: NodeTree::default(),
            weather: Weather::default(),
            shows_panels: true,
            page: None,
            picture_size,
        }
    }

    pub fn engine(&mut self) -> &mut Engine {
        self.transport.timeline.engine()
    }

    /// Catches up with a reload, and with the nodes that a recording has added or removed.
    pub fn follow_scene(&mut self) -> Result<()> {
        if self.selection.follow_scene(self.transport.timeline.engine())? {
            self.tree.invalidate();
            // A recording has its own weather.
            if self.transport.timeline.replay().is_none() {
                self.weather.apply(self.transport.timeline.engine());
            }
        }
        Ok(())
    }

    pub fn select(&mut self, node: Option<Handle>) {
        self.selection.select(self.transport.timeline.engine().scene(), node);
    }

    /// Selects what the picture shows at a point, in pixels.
    pub fn select_at(&mut self, point: [f64; 2]) -> Result<()> {
        let (view, size) = (self.transport.view()?, self.picture_size);
        // A ray fails in a damaged region of blocks, which the engine has reported and is no reason to quit.
        let hit = self.engine().pick(&view, size, point).unwrap_or(None);
        let node = hit.map(|hit| self.engine().scene().node(&hit.node)).transpose()?;
        self.select(node);
        Ok(())
    }

    /// Orbits around the selected node, or else the whole scene, from where it fills the picture.
    pub fn frame_selection(&mut self) -> Result<()> {
        let scene = self.transport.timeline.engine().scene();
        let mut whole = Selection::default();
        whole.select(scene, Some(scene.root()));
        let framed = if self.selection.node().is_some() { &mut self.selection } else { &mut whole };
        let Some(corners) = framed.corners(scene)? else { return Ok(()) };
        self.transport.orbit(self.picture_size)?.frame([corners[0], corners[7]], self.picture_size);
        Ok(())
    }

    pub fn hide_selection(&mut self) -> Result<()> {
        self.selection
            .node()
            .map_or(Ok(()), |node| self.selection.toggle_hidden(self.transport.timeline.engine(), node))
    }

    /// Pauses at one of the recording's landmarks, and selects its node.
    pub fn jump_to(&mut self, index: Option<usize>) -> Result<()> {
        let Some(landmark) = index.and_then(|index| self.landmarks.get(index)) else { return Ok(()) };
        self.transport.stop_at_event(landmark.frame, &landmark.event)?;
        self.landmark = index;
        if let Some(path) = &landmark.node {
            self.transport.view()?;
            let scene = self.transport.timeline.engine().scene();
            self.selection.select(scene, scene.node(path).ok());
        }
        Ok(())
    }

    /// The index of the landmark that it stands at. Several may have the same frame.
    fn present_landmark(&self) -> Option<usize> {
        self.landmark.filter(|_| self.transport.event().is_some())
    }

    fn previous_landmark(&self) -> Option<usize> {
        let by_frame = || self.landmarks.before(self.transport.player.frame());
        self.present_landmark().map_or_else(by_frame, |index| index.checked_sub(1))
    }

    /// The index of the first landmark that has not been reached.
    pub fn next_landmark(&self) -> usize {
        self.present_landmark().map_or_else(|| self.landmarks.after(self.transport.player.frame()), |index| index + 1)
    }

    pub fn toggle_page(&mut self, page: Page) {
        self.page = Some(page).filter(|&page| !self.shows_panels || self.page != Some(page));
        self.shows_panels = true;
    }

    pub fn press(&mut self, key: KeyCode) -> Result<()> {
        match key {
            KeyCode::KeyH => self.shows_panels ^= true,
            KeyCode::KeyT => self.toggle_page(Page::Nodes),
            KeyCode::KeyV if self.weather.has_sky() => self.toggle_page(Page::Weather),
            KeyCode::KeyP => self.selection.select_parent(self.transport.timeline.engine().scene()),
            KeyCode::KeyZ => self.frame_selection()?,
            KeyCode::KeyX => self.hide_selection()?,
            KeyCode::KeyI => self.selection.toggle_isolated(self.transport.timeline.engine())?,
            KeyCode::KeyU => self.selection.show_all(self.transport.timeline.engine())?,
            KeyCode::PageUp => self.jump_to(self.previous_landmark())?,
            KeyCode::PageDown => self.jump_to(Some(self.next_landmark()))?,
            _ => self.transport.press(key)?,
        }
        Ok(())
    }

    /// The state in a few words, for the title bar.
    pub fn status(&mut self) -> String {
        let observer = if self.transport.is_observing() { ", as the observer" } else { "" };
        let selected = self.selection.path().map(|path| format!(", {path} selected")).unwrap_or_default();
        format!("{}{observer}{selected}", self.transport.status())
    }
}
