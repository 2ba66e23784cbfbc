//! The files that a material is made from.

use super::Material;
use crate::model::{
    content::Content,
    preprocess::{included_name, without_comments},
};
use std::collections::BTreeSet;
use vizir_formats::shader::Section;

impl Material {
    /// Returns the resource names of its file and its links, with their images and buffers, and of its shader.
    pub fn resources(&self) -> impl Iterator<Item = &str> {
        let files = self.chain().map(|material| &material.resource);
        let buffers = self.chain().flat_map(|material| &material.desc.buffers).map(|(_, resource)| resource);
        let shaders = self.chain().filter_map(Self::shader_name);
        files.chain(buffers).chain(self.images()).map(String::as_str).chain(shaders)
    }

    /// Returns the resource names of all that its shader includes, at any depth and under any flags. Faulty includes are
    /// left for the shader's compiler to report.
    pub fn shader_includes(&self, content: &Content) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        let Some((shader, shader_name)) = self.shader.as_ref().zip(self.shader_name()) else { return found };
        let mut pending: Vec<String> =
            shader.sections.iter().flat_map(|section| direct_includes(section, shader_name, content)).collect();
        while let Some(name) = pending.pop() {
            if found.insert(name.clone())
                && let Ok(file) = content.read(&name, &self.desc.place)
                && let Ok(section) = Section::whole_file(&file.place, &file.bytes)
            {
                pending.extend(direct_includes(&section, &name, content));
            }
        }
        found
    }
}

/// Returns the resource names of the includes in a section of the resource `referrer`.
fn direct_includes(section: &Section, referrer: &str, content: &Content) -> Vec<String> {
    let code = without_comments(&section.code);
    let names = code.lines().filter_map(|line| included_name(line, &section.file).ok()?);
    names.map(|name| content.locate(name, referrer)).collect()
}
