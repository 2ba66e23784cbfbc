//! The pictures of a world's panels and labels, which each renderer keeps up by scene deltas.

use super::{
    delta::SceneDelta,
    graph::{Graph, Node, NodeId},
};
use crate::model::{
    content::Content,
    panel::{Picture, Repainted},
    text::TextRasterizer,
};
use rustc_hash::FxHashMap;
use vizir_formats::{ErrorKind, Result, Warnings, scene::Kind};

/// The most labels in a scene, and the most panels. Each has a texture and a draw call of its own.
const MAX_PICTURES: usize = 4096;

/// The most pixels of all of a scene's panels, which with their mip levels take 1.4 GB.
const MAX_PANEL_PIXELS: u64 = 1 << 28;

/// Refuses the labels and panels of `added` if they would take a scene past a limit. `host` has those that it has already.
pub fn check_picture_limits(host: Option<&Graph>, added: &Graph) -> Result<()> {
    let past = |id: NodeId, limit: String| -> Result<()> {
        let cause = format!("the scene would be past the limit of {limit}");
        Err(added[id].place.error(cause).with_kind(ErrorKind::LimitExceeded))
    };
    for (tag, plural) in [("Label", "labels"), ("Panel", "panels")] {
        let room = MAX_PICTURES.saturating_sub(host.map_or(0, |host| host.count_of_type(tag)));
        if let Some(id) = added.of_type(tag).nth(room) {
            return past(id, format!("{MAX_PICTURES} {plural}"));
        }
    }
    let pixels_of = |node: &Node| match &node.kind {
        Kind::Panel(panel) => u64::from(panel.pixels[0]) * u64::from(panel.pixels[1]),
        _ => 0,
    };
    let host = host.filter(|_| added.count_of_type("Panel") > 0);
    let mut pixels: u64 = host.map_or(0, |host| host.of_type("Panel").map(|id| pixels_of(&host[id])).sum());
    for id in added.of_type("Panel") {
        pixels += pixels_of(&added[id]);
        if pixels > MAX_PANEL_PIXELS {
            return past(id, format!("{MAX_PANEL_PIXELS} pixels of panels"));
        }
    }
    Ok(())
}

/// A panel that materials can show.
pub struct OutputPanel<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    /// Its `outputTex`.
    pub name: &'a String,
}

/// Returns the panels that have an `outputTex`, by their serial numbers.
pub fn output_panels(graph: &Graph) -> impl Iterator<Item = OutputPanel<'_>> {
    graph
        .of_type("Panel")
        .filter_map(|id| Some(OutputPanel { id, node: &graph[id], name: graph[id].kind.panel_output()? }))
}

/// A picture that has been painted again.
pub struct PictureChange {
    pub id: NodeId,
    pub repainted: Vec<Repainted>,
}

#[derive(Default)]
pub struct Pictures {
    pictures: FxHashMap<NodeId, Picture>,
    /// Made for the first picture, since finding the system's fonts takes time.
    text: Option<TextRasterizer>,
}

impl Pictures {
    pub fn get(&self, id: NodeId) -> Option<&Picture> {
        self.pictures.get(&id)
    }

    /// Reads the files of a panel or a label.
    pub fn add(&mut self, id: NodeId, node: &Node, content: &Content) -> Result<()> {
        let text = self.text.get_or_insert_with(TextRasterizer::new);
        self.pictures.insert(id, Picture::load(&node.kind, &node.place, content, text)?);
        Ok(())
    }

    /// Returns whether the node had a picture.
    pub fn remove(&mut self, id: NodeId) -> bool {
        let Some(removed) = self.pictures.remove(&id) else { return false };
        if let Some(text) = self.text.as_mut().filter(|_| removed.font().is_some()) {
            text.retain_fonts(|font| self.pictures.values().any(|picture| picture.font() == Some(font)));
        }
        true
    }

    /// Paints what a delta has changed, after its nodes have been removed and added.
    pub fn update(&mut self, delta: &SceneDelta, graph: &Graph, warnings: &mut Warnings) -> Vec<PictureChange> {
        let Some(text) = self.text.as_mut().filter(|_| !self.pictures.is_empty()) else { return Vec::new() };
        let update = |&id: &NodeId| {
            let picture = self.pictures.get_mut(&id)?;
            let node = &graph[id];
            // Hiding a panel switches off the screens that show it, as hiding a camera does.
            let is_on = node.is_shown() || !matches!(&node.kind, Kind::Panel(panel) if panel.output.is_some());
            let repainted = picture.update(&node.kind, is_on, &node.place, text, warnings);
            (!repainted.is_empty()).then_some(PictureChange { id, repainted })
        };
        delta.moved.iter().filter_map(update).collect()
    }
}
