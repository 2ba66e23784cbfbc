//! The built-in shaders, pipelines and materials, for authors to copy and change.

use crate::model::content;

/// The text of a built-in shader, pipeline or material, such as `builtin:shaders/model.shader`, to copy and change.
pub fn builtin(name: &str) -> Option<&'static str> {
    content::builtin(name).and_then(|bytes| std::str::from_utf8(bytes).ok())
}

/// The names that [`builtin`] takes.
pub fn builtin_names() -> Vec<String> {
    content::builtin_names()
}
