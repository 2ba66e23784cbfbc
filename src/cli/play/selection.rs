//! The node that is selected, and those that are hidden or isolated. All are kept by their paths, to outlast a reload.

use glam::{BVec3, DAffine3, DVec3};
use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};
use vizir::{Engine, Handle, Result, Scene};

/// A box that takes less time than this to find is found for each picture, and so follows the parts that move in it.
const QUICK_BOUNDS: Duration = Duration::from_millis(3);

struct Selected {
    node: Handle,
    path: String,
    /// The box in the node's space, if it is too slow to find again.
    bounds: Option<[[f64; 3]; 2]>,
}

#[derive(Default)]
pub struct Selection {
    selected: Option<Selected>,
    hidden: BTreeSet<String>,
    isolated: Option<String>,
    /// The scene's root and its count of nodes, when the paths were last looked up.
    applied_to: Option<(Handle, usize)>,
}

impl Selection {
    pub fn node(&self) -> Option<Handle> {
        self.selected.as_ref().map(|selected| selected.node)
    }

    pub fn path(&self) -> Option<&str> {
        self.selected.as_ref().map(|selected| selected.path.as_str())
    }

    pub fn select(&mut self, scene: &Scene, node: Option<Handle>) {
        self.selected = node.and_then(|node| Some(Selected { node, path: scene.path(node).ok()?, bounds: None }));
    }

    pub fn select_parent(&mut self, scene: &Scene) {
        if let Some(parent) = self.node().and_then(|node| scene.outline(node).ok()?.parent) {
            self.select(scene, Some(parent));
        }
    }

    pub fn is_isolating(&self) -> bool {
        self.isolated.is_some()
    }

    pub fn hides_any(&self) -> bool {
        self.is_isolating() || !self.hidden.is_empty()
    }

    /// Hides a node, or shows it again.
    pub fn toggle_hidden(&mut self, engine: &mut Engine, node: Handle) -> Result<()> {
        let path = engine.scene().path(node)?;
        let hides = !engine.scene().outline(node)?.is_concealed;
        if hides {
            self.hidden.insert(path)
        } else {
            self.hidden.remove(&path)
        };
        engine.conceal(node, hides)
    }

    /// Shows the selected node alone or, if that is so already or none is selected, ends the isolation.
    pub fn toggle_isolated(&mut self, engine: &mut Engine) -> Result<()> {
        self.isolated = self.path().filter(|&path| Some(path) != self.isolated.as_deref()).map(Into::into);
        self.conceal(engine)
    }

    pub fn show_all(&mut self, engine: &mut Engine) -> Result<()> {
        self.hidden.clear();
        self.isolated = None;
        self.conceal(engine)
    }

    fn conceal(&mut self, engine: &mut Engine) -> Result<()> {
        let scene = engine.scene();
        let isolated = self.isolated.as_ref().and_then(|path| scene.node(path).ok());
        let hidden = Vec::from_iter(self.hidden.iter().flat_map(|path| scene.node(path)));
        engine.isolate(isolated.unwrap_or(scene.root()))?;
        hidden.into_iter().try_for_each(|node| engine.conceal(node, true))
    }

    /// Finds the nodes again after a reload, or once a recording has added or removed some. Returns whether it had to.
    pub fn follow_scene(&mut self, engine: &mut Engine) -> Result<bool> {
        let scene = engine.scene();
        let now = Some((scene.root(), scene.node_count()));
        let is_stale = self.node().is_some_and(|node| scene.outline(node).is_err());
        if std::mem::replace(&mut self.applied_to, now) == now && !is_stale {
            return Ok(false);
        }
        let node = if is_stale { self.path().and_then(|path| scene.node(path).ok()) } else { self.node() };
        self.select(scene, node);
        if self.hides_any() {
            self.conceal(engine)?;
        }
        Ok(true)
    }

    /// The corners of the selected node's box, in the world. The bits of an index say on which side of each axis it lies.
    pub fn corners(&mut self, scene: &Scene) -> Result<Option<[DVec3; 8]>> {
        let Some(selected) = &mut self.selected else { return Ok(None) };
        let started = Instant::now();
        let bounds = selected.bounds.map_or_else(|| scene.bounds(selected.node), Ok)?;
        if started.elapsed() > QUICK_BOUNDS {
            selected.bounds = Some(bounds);
        }
        let world_from_node = DAffine3::from_cols_array_2d(&scene.world_transform(selected.node)?);
        let [min, max] = bounds.map(DVec3::from);
        let corner = |index: usize| DVec3::select(BVec3::from([1, 2, 4].map(|bit| index & bit != 0)), max, min);
        Ok(Some(std::array::from_fn(|index| world_from_node.transform_point3(corner(index)))))
    }
}
