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
use vizir_formats::{Result, Warnings, scene::Kind};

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
