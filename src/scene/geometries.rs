//! The geometries that a world's models use, each read once and freed with its last model.

use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    Result,
    geometry::Geometry,
    scene::{Kind, Model},
};

#[derive(Clone)]
struct Resident {
    geometry: Arc<Geometry>,
    /// How many models use it.
    users: usize,
}

/// Geometries by resource name.
#[derive(Clone, Default)]
pub struct Geometries {
    /// Copied on write, so that starting a load takes constant time.
    own: Arc<FxHashMap<String, Resident>>,
    /// The tables of other worlds, which a world that is being loaded looks in before it reads a file.
    shared: Vec<Arc<FxHashMap<String, Resident>>>,
}

impl Geometries {
    pub fn get(&self, name: &str) -> Option<&Arc<Geometry>> {
        self.own.get(name).map(|resident| &resident.geometry)
    }

    pub fn count(&self) -> usize {
        self.own.len()
    }

    /// Returns an empty table that loads from this one where it can.
    pub fn fork(&self) -> Self {
        Self { own: Arc::default(), shared: self.shared.iter().chain([&self.own]).cloned().collect() }
    }

    /// Returns a geometry, which `read` reads unless it is resident. Loading counts no user.
    pub fn load(&mut self, name: &str, read: impl FnOnce() -> Result<Arc<Geometry>>) -> Result<&Arc<Geometry>> {
        if !self.own.contains_key(name) {
            let shared = self.shared.iter().find_map(|table| table.get(name));
            let geometry = shared.map_or_else(read, |resident| Ok(resident.geometry.clone()))?;
            Arc::make_mut(&mut self.own).insert(name.into(), Resident { geometry, users: 0 });
        }
        Ok(&self.own[name].geometry)
    }

    /// Adds the geometries of `other` that this table lacks, with no users.
    pub fn merge(&mut self, other: &Self) {
        for (name, Resident { geometry, .. }) in other.own.iter() {
            if !self.own.contains_key(name) {
                Arc::make_mut(&mut self.own).insert(name.clone(), Resident { geometry: geometry.clone(), users: 0 });
            }
        }
    }

    /// Counts the models among new nodes. Their geometries are taken from `source` unless they are resident.
    pub(super) fn add_users_from<'a>(&mut self, added: impl Iterator<Item = &'a Kind>, source: &Self) {
        for kind in added {
            let Kind::Model(Model { geometry: name, .. }) = kind else { continue };
            let own = Arc::make_mut(&mut self.own);
            if let Some(resident) = own.get_mut(name) {
                resident.users += 1;
            } else if let Some(geometry) = source.get(name) {
                own.insert(name.clone(), Resident { geometry: geometry.clone(), users: 1 });
            }
        }
    }

    pub(super) fn remove_user(&mut self, name: &str) {
        let own = Arc::make_mut(&mut self.own);
        match own.get_mut(name) {
            Some(resident) if resident.users > 1 => resident.users -= 1,
            _ => drop(own.remove(name)),
        }
    }
}
