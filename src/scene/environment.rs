//! A world's environment, and the look that its content asks for.

use super::{graph::NodeId, world::World};
use crate::model::{content::BUILTIN, light::Look};
use glam::DQuat;
use vizir_formats::{
    SourceLocation, Warnings,
    material::{MODEL_SHADER, model_shader::flag},
    scene::{Environment, Kind},
    shader::flag_bit,
    transform::look_rotation,
};

/// An `<Environment>` node that has a map.
#[derive(Clone, Copy)]
pub struct EnvironmentNode<'a> {
    pub id: NodeId,
    pub desc: &'a Environment,
    /// World from map.
    pub rotation: DQuat,
}

impl World {
    /// Returns the environments that have maps by their serial numbers, hidden ones too.
    pub fn environments(&self) -> impl Iterator<Item = EnvironmentNode<'_>> {
        self.graph.of_type("Environment").filter_map(|id| {
            let Kind::Environment(desc) = &self.graph[id].kind else { return None };
            Some(EnvironmentNode { id, desc, rotation: look_rotation(self.graph.world(id)) })
        })
    }

    /// Returns the `<Environment>` that lights the scene, with a map or a sky: the last that is shown.
    pub(crate) fn shown_environment(&self) -> Option<NodeId> {
        self.graph.of_type("Environment").filter(|&id| self.graph[id].is_shown()).last()
    }

    /// Returns that one if it has a map.
    pub fn environment(&self) -> Option<EnvironmentNode<'_>> {
        let shown = self.shown_environment()?;
        self.environments().find(|environment| environment.id == shown)
    }

    /// A material that cannot be read counts for nothing here. Whatever draws it reports that.
    pub(super) fn look_of_content(&self) -> Look {
        let is_metallic_roughness = |name| {
            self.content.material(name, &SourceLocation::default(), &mut Warnings::default()).is_ok_and(|material| {
                material.shader.as_ref().is_some_and(|(shader, _)| shader == MODEL_SHADER)
                    && material.flags.iter().any(|own| flag_bit(own) == flag_bit(flag::METALLIC_ROUGHNESS))
            })
        };
        let is_physical = self.graph.count_of_type("Environment") > 0
            || self.reflection_probes().next().is_some()
            || self
                .graph
                .material_users()
                .of_meshes()
                .filter(|name| !name.starts_with(BUILTIN))
                .any(is_metallic_roughness);
        if is_physical { Look::Physical } else { Look::Forward }
    }
}
