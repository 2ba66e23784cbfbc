//! Names and paths on their way through ufbx.

use std::{borrow::Cow, fmt::Write};

/// Stands for a space within a name in an OBJ or MTL file, where ufbx would take `Steel #2` for `Steel` and a comment.
pub const JOINER: char = '\u{1f}';

/// Stands between the name of an OBJ object and that of a group within it. ufbx keeps only one name for a mesh.
pub const OBJECT_SEPARATOR: char = '\u{1e}';

/// Returns a name with its spaces, and without that of the object that it is in.
pub fn restored(name: &str) -> String {
    name.split_once(OBJECT_SEPARATOR).map_or(name, |(_, group)| group).replace(JOINER, " ")
}

/// Returns the name of the OBJ object that a group is in.
pub fn object_of(name: &str) -> Option<&str> {
    name.split_once(OBJECT_SEPARATOR).map(|(object, _)| object)
}

/// Writes the bytes that are not UTF-8 as percent escapes. Names then stay distinct, and the finder tries a path in each
/// code page.
pub fn escaped(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "%{byte:02X}"));
    }
    text.into()
}
