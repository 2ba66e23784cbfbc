//! The materials of a world's nodes, with the values that commands and tracks give them.

use super::{graph::Node, world::World};
use crate::model::material::{Material, MaterialValues, SurfaceMaterial};
use std::sync::Arc;
use vizir_formats::{Result, SourceLocation, scene::Kind};

impl World {
    /// Returns the material of a resource name. `referenced_at` is the line that names it.
    pub fn material(&self, name: &str, referenced_at: &SourceLocation) -> Result<Arc<Material>> {
        self.materials.material(&self.content, name, referenced_at)
    }

    /// Reads the values that a material has on a node.
    pub fn with_material_values<T>(
        &self,
        material: &Material,
        node: &Node,
        read: impl FnOnce(MaterialValues) -> T,
    ) -> T {
        read(MaterialValues {
            material_overrides: Some(&self.overrides.materials),
            mesh_overrides: Some(&node.uniforms()),
            is_daylight: self.graph.is_daylight(),
            ..MaterialValues::of(material)
        })
    }

    /// Returns a material as it is drawn on a mesh node, with none of its maps loaded.
    pub fn surface(&self, material: &Material, node: &Node) -> SurfaceMaterial {
        self.with_material_values(material, node, |values| SurfaceMaterial::new(values, &material.state(None)))
    }

    /// Returns [`World::surface`] with the maps that its opacity needs.
    pub fn surface_for_rays(&self, material: &Material, node: &Node) -> Result<SurfaceMaterial> {
        let mut surface = self.surface(material, node);
        for map in surface.maps_mut(surface.opacity_slots()) {
            // A monitor's picture is no file, and is opaque.
            if map.is_file(&self.content) {
                map.texture = Some(self.materials.texture(&self.content, &map.desc, &map.referenced_at)?);
            }
        }
        Ok(surface)
    }

    /// Returns whether a node that has been removed may have been the last to use a material. Blocks name theirs in a
    /// file.
    pub(super) fn may_leave_material_unused(&self, removed: &Kind) -> bool {
        let is_unused = |name| !self.graph.material_users().contains(name);
        removed.material().map_or(!matches!(removed, Kind::Group | Kind::Model(_) | Kind::Joint(_)), is_unused)
    }

    /// Drops the cached materials that no node names, so that a later use reads the files anew.
    pub(super) fn release_unused_materials(&self) {
        self.materials.retain(|name| self.graph.material_users().contains(name));
    }
}
