//! What a viewer needs of a scene: its tree of nodes, their boxes, and hiding that is no part of the state.

use super::{Engine, Handle, Scene, handlers::rays, info};
use crate::{command::Hit, scene::view::View};
use glam::DVec3;
use rustc_hash::FxHashSet;
use vizir_formats::{Result, scene::Kind};

/// A node as a tree view lists it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OutlineNode<'a> {
    /// Its name, which may be empty.
    pub name: &'a str,
    /// Its element in a scene file, such as `Model`.
    pub node_type: &'static str,
    /// The root has none.
    pub parent: Option<Handle>,
    /// Whether any node lies below it.
    pub has_children: bool,
    /// Whether [`Engine::conceal`] or [`Engine::isolate`] has hidden it.
    pub is_concealed: bool,
    /// Whether the last picture could show it, by all that hides it or the nodes above it.
    pub is_shown: bool,
}

/// Returns whether isolating another node leaves this one as it is: it draws nothing itself, or is light or air.
fn is_setting(kind: &Kind) -> bool {
    matches!(
        kind,
        Kind::Group
            | Kind::Model(_)
            | Kind::Joint(_)
            | Kind::Camera(_)
            | Kind::Light(_)
            | Kind::Fog(_)
            | Kind::Sky(_)
            | Kind::Environment(_)
            | Kind::Outdoors(_)
            | Kind::Room(_)
            | Kind::Portal(_)
            | Kind::ReflectionProbe(_)
    )
}

impl Scene {
    /// The node that holds all others.
    pub fn root(&self) -> Handle {
        self.handle(self.world.graph.root())
    }

    /// How many nodes it has.
    pub fn node_count(&self) -> usize {
        self.world.graph.node_count()
    }

    /// A node's children: those of its file, and then those that were loaded or attached.
    pub fn children(&self, node: Handle) -> Result<impl DoubleEndedIterator<Item = Handle>> {
        Ok(self.world.graph.children(self.id(node)?).map(|id| self.handle(id)))
    }

    /// Describes a node, in a time that does not grow with the scene.
    pub fn outline(&self, node: Handle) -> Result<OutlineNode<'_>> {
        let id = self.id(node)?;
        let node = &self.world.graph[id];
        Ok(OutlineNode {
            name: &node.name,
            node_type: node.kind.tag(),
            parent: node.parent().map(|id| self.handle(id)),
            has_children: self.world.graph.children(id).next().is_some(),
            is_concealed: self.world.graph.is_concealed(id),
            is_shown: node.is_shown(),
        })
    }

    /// The shortest path by which commands and [`Scene::node`] find a node.
    pub fn path(&self, node: Handle) -> Result<String> {
        Ok(self.world.graph.shortest_path(self.id(node)?))
    }

    /// World from node, column by column, as of the last picture or query.
    pub fn world_transform(&self, node: Handle) -> Result<[[f64; 3]; 4]> {
        Ok(self.world.graph.world(self.id(node)?).to_cols_array_2d())
    }

    /// The lowest and highest corner of the box around a node's subtree, in that node's space and as of the last picture or
    /// query. For one that has no surface, both are its origin.
    pub fn bounds(&self, node: Handle) -> Result<[[f64; 3]; 2]> {
        let bounds = info::local_bounds(&self.world, self.id(node)?);
        Ok(if bounds.is_empty() { [DVec3::ZERO; 2] } else { [bounds.min, bounds.max] }.map(DVec3::into))
    }
}

impl Engine {
    /// Moves the scene to a view's time, and returns the view from where the node that carries it then is.
    pub fn pose(&mut self, view: &View) -> View {
        self.state.smoothed(|state| state.scene.pose(view))
    }

    /// Like the `pick` command, for a picture of any view and size. `point` is in pixels from its top left corner.
    pub fn pick(&mut self, view: &View, size: [u32; 2], point: [f64; 2]) -> Result<Option<Hit>> {
        rays::pick(&mut self.state, view, size, point)
    }

    /// Hides a node from this engine's pictures and rays, or ends that. It is for a viewer: it is not recorded or sent to
    /// followers, leaves the node's `visible` and its track alone, and lasts through a [`Replay`](crate::Replay)'s seeks.
    pub fn conceal(&mut self, node: Handle, is_concealed: bool) -> Result<()> {
        let id = self.state.scene.id(node)?;
        self.state.scene.world.graph.conceal(id, is_concealed);
        Ok(())
    }

    /// [Conceals](Engine::conceal) all that is drawn outside a node's subtree, and nothing else. Lights, the sky and the fog
    /// stay. With the root, it shows all again.
    pub fn isolate(&mut self, node: Handle) -> Result<()> {
        let top = self.state.scene.id(node)?;
        let graph = &mut self.state.scene.world.graph;
        let kept: FxHashSet<_> = graph.subtree(top).map(|(id, _)| id).chain(graph.lineage(top)).collect();
        for id in Vec::from_iter(graph.ids().filter(|&id| graph.has(id))) {
            graph.conceal(id, !kept.contains(&id) && !is_setting(&graph[id].kind));
        }
        Ok(())
    }
}
