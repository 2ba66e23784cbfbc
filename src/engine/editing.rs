//! What an application can define, add and remove in a [`Scene`] that no [`Engine`](super::Engine) runs.

use super::{Handle, Scene, handlers::nodes};
use crate::command::{Add, Command, DefineMaterial, DefineMesh, DefineTexture};
use vizir_formats::Result;

impl Scene {
    /// Defines a mesh from memory, for [`Scene::add`].
    ///
    /// ```
    /// use vizir::command::{Add, DefineMaterial, DefineMesh};
    ///
    /// let mut scene = vizir::Scene::empty();
    /// scene.define_mesh(&DefineMesh::new("sail", [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 5.0, 0.0]]))?;
    /// scene.define_material(&DefineMaterial::new("canvas").color([0.8, 0.7, 0.5]).double_sided(true))?;
    /// scene.add(&Add::new().mesh("sail").material("canvas").position([0.0, 1.0, -10.0]))?;
    /// assert_eq!(scene.info()?.triangles, 1);
    /// # Ok::<(), vizir::Error>(())
    /// ```
    pub fn define_mesh(&mut self, mesh: &DefineMesh) -> Result<()> {
        self.definitions.define_mesh(&self.world.content, mesh)
    }

    /// Defines a texture from memory, for [`Scene::define_material`].
    pub fn define_texture(&mut self, texture: &DefineTexture) -> Result<()> {
        self.definitions.define_texture(&self.world.content, texture)
    }

    /// Defines a material, for [`Scene::add`].
    pub fn define_material(&mut self, material: &DefineMaterial) -> Result<()> {
        self.definitions.define_material(&self.world.content, material)
    }

    /// Frees a defined mesh, texture or material, which no node or material may be using.
    pub fn free(&mut self, name: &str) -> Result<()> {
        let resource = self.definitions.free(name, &self.definition_uses)?;
        // The same definition, made again, has the same resource name.
        self.world.overrides.materials.remove(&resource);
        Ok(())
    }

    /// Adds nodes as the `add` command does, and returns the top one. Their files are read during the call, and
    /// any warnings join [`Scene::warnings`]. A renderer loads what they need at its next picture.
    pub fn add(&mut self, add: &Add) -> Result<Handle> {
        Command::from(add.clone()).check()?;
        let add = self.definitions.resolve(add)?;
        let parsed = add.parse()?;
        let parent = nodes::parent_for(&self.world.graph, &add, &parsed.file.root.name)?;
        let mut subscene = self.load_context().read(parsed)?;
        self.check_insertion(parent, &subscene)?;
        self.warnings.append(std::mem::take(&mut subscene.warnings));
        let top = self.insert(parent, subscene, &add);
        Ok(self.handle(top))
    }

    /// Removes a node with all below it, and frees what only they had read from files.
    pub fn remove(&mut self, node: Handle) -> Result<()> {
        self.remove_subtree(self.id(node)?)
    }
}
