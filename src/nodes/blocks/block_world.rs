//! The state of one `<Blocks>` node.

use super::{
    hexagon::Hexagon, materials::Materials, region_cache::RegionCache, store::Store, support, transaction::Transaction,
    visible_cuts::VisibleCuts,
};
use crate::model::content::Content;
use glam::{DMat3, DVec3};
use std::{path::Path, sync::Arc, time::Duration};
use vizir_formats::{Result, SourceLocation, WarningKind, Warnings, paths, region::lattice, scene::blocks::Blocks};

/// The fixed time step of falling, in nanoseconds. A piece falls by one layer in each.
const TICK: u128 = Duration::from_millis(100).as_nanos();

pub struct BlockWorld {
    pub materials: Arc<Materials>,
    pub cache: RegionCache,
    pub lattice_from_node: DMat3,
    /// The length of a tooth's edge, in metres.
    pub edge: f64,
    /// In edges.
    pub view_distance: f64,
    /// The nanoseconds since the last tick.
    pub phase: u128,
    /// How many pieces the last tick moved.
    pub falling: usize,
    /// Whether the next picture may go without what is still being loaded or meshed.
    pub may_be_incomplete: bool,
    /// Whether it has reported that a fall waits for another writer to leave the store.
    has_reported_lock: bool,
}

impl BlockWorld {
    /// Opens the store of the node at `place`, and makes its folder if there is none.
    pub fn open(blocks: &Blocks, place: &SourceLocation, content: &Content, warnings: &mut Warnings) -> Result<Self> {
        let materials = Materials::read(blocks, place, content, warnings)?;
        // A node that a command adds is in no file, so its store counts from the scene that was opened.
        let located = place.error("");
        let file = located.file().map(Path::new).filter(|path| path.extension().is_some() && path.is_file());
        let base = file.and_then(Path::parent).or(content.folders().last()).unwrap_or(Path::new("."));
        let folder = paths::find(&base.join(&blocks.store));
        std::fs::create_dir_all(&folder)
            .map_err(|error| place.io_error(&format!("make the store {}", folder.display()), &error))?;
        let (store, damage) = Store::open(&folder, materials.names.clone())?;
        damage.iter().for_each(|error| warnings.add(WarningKind::Geometry, place, error));
        Ok(Self {
            materials: materials.into(),
            cache: RegionCache::new(store),
            lattice_from_node: lattice::space_from_lattice(blocks.edge).inverse(),
            edge: blocks.edge,
            view_distance: blocks.view_distance / blocks.edge,
            phase: 0,
            falling: 0,
            may_be_incomplete: false,
            has_reported_lock: false,
        })
    }

    pub fn fork(&self) -> Self {
        Self { materials: self.materials.clone(), cache: self.cache.fork(), ..*self }
    }

    /// Returns the share of a layer by which a falling piece is shown above its cell, which is the one that it falls to.
    pub fn fall_offset(&self) -> f64 {
        1.0 - self.phase as f64 / TICK as f64
    }

    pub fn advance(&mut self, step: Duration) {
        let total = self.phase + step.as_nanos();
        self.phase = total % TICK;
        for _ in 0..total / TICK {
            if self.cache.store.unsettled.is_empty() {
                return;
            }
            let moved = match Transaction::begin(&mut self.cache) {
                Ok(mut transaction) => support::step(&mut transaction).inspect(|_| transaction.commit()),
                Err(_) if self.has_reported_lock => return,
                Err(error) => {
                    self.has_reported_lock = true;
                    return self.cache.store.problems.add(&error);
                }
            };
            self.falling = moved.unwrap_or_else(|error| {
                self.cache.store.unsettled.clear();
                self.cache.store.problems.add(&error);
                0
            });
        }
    }

    /// Returns the hexagon that is drawn for an eye in the node's space.
    pub fn hexagon(&self, eye: DVec3) -> Hexagon {
        Hexagon::around((self.lattice_from_node * eye).truncate(), self.view_distance)
    }

    pub fn stream_around(&mut self, eyes: &[DVec3], is_live: bool) {
        // The first picture is always complete.
        self.may_be_incomplete = is_live && !self.cache.visible.hexagons().is_empty();
        self.cache.set_visible(VisibleCuts::new(eyes.iter().map(|&eye| self.hexagon(eye))));
        if !self.may_be_incomplete {
            self.cache.finish_loading();
        }
    }
}
