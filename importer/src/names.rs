//! Makes names from the artist's file fit for XML, for file systems and for messages.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// A light, light points or a material whose name starts so is on only from dusk to dawn.
pub const DUSK: &str = "Dusk_";

/// Replaces the characters that XML cannot hold.
pub fn xml_safe(name: &str) -> String {
    name.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
}

/// Returns a name as one part of a path, valid on Linux, macOS and Windows, which cannot lead out of its folder.
pub fn file_stem(name: &str) -> String {
    let name = xml_safe(truncated(name, 180)).replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "_");
    let name = name.trim_matches([' ', '.']);
    if name.is_empty() || is_windows_device(name) { format!("_{name}") } else { name.into() }
}

/// Returns whether Windows may take a file's name for that of a device, as it does `NUL` and `com1.png`.
fn is_windows_device(name: &str) -> bool {
    let base = name.split('.').next().unwrap_or_default().to_ascii_uppercase();
    matches!(base.trim_end_matches(char::is_numeric), "CON" | "PRN" | "AUX" | "NUL" | "COM" | "LPT")
}

/// Cuts a name, path or URL to a length that a message can hold.
pub fn abridged(name: &str) -> String {
    let shown = truncated(name, 260);
    format!("{shown}{}", if shown.len() < name.len() { "..." } else { "" })
}

fn truncated(name: &str, bytes: usize) -> &str {
    &name[..name.floor_char_boundary(bytes)]
}

/// Makes the stems of files that users may edit. A number handed out in order would pass a user's edits to another
/// object when the artist reorders the scene, so things that share a name each get their id as well.
#[derive(Default)]
pub struct StableStems {
    counts: FxHashMap<String, usize>,
}

impl StableStems {
    /// `names` are those of everything that needs a file.
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut stems = Self::default();
        for name in names {
            *stems.counts.entry(Self::short_stem(name).to_lowercase()).or_default() += 1;
        }
        stems
    }

    /// Returns a stem short enough for an id and a material's suffixes to follow it within a [`file_stem`].
    fn short_stem(name: &str) -> String {
        file_stem(truncated(name, 100))
    }

    pub fn stem(&self, name: &str, id: Option<&str>) -> String {
        let stem = Self::short_stem(name);
        match id.filter(|_| self.counts.get(&stem.to_lowercase()).is_some_and(|&count| count > 1)) {
            Some(id) if id.len() <= 40 => format!("{stem}.{id}"),
            Some(id) => format!("{stem}.{:016x}", xxh3_64(id.as_bytes())),
            None => stem,
        }
    }
}

/// Hands out each name once; a repeat becomes `name-2`, `name-3` and so on.
#[derive(Default)]
pub struct UniqueNames {
    /// For each name that is taken, the last number tried after it.
    taken: FxHashMap<String, u32>,
}

impl UniqueNames {
    pub fn name(&mut self, wanted: &str) -> String {
        self.take(&xml_safe(wanted), str::to_owned)
    }

    /// Returns a name that fits the 255 bytes that a binary file keeps. A repeat needs room for its number.
    pub fn binary_name(&mut self, wanted: &str) -> String {
        self.name(truncated(wanted, 240))
    }

    /// Names that differ only in letter case count as repeats, as they do on Windows.
    pub fn file_stem(&mut self, wanted: &str) -> String {
        self.take(&file_stem(wanted), str::to_lowercase)
    }

    fn take(&mut self, wanted: &str, key: fn(&str) -> String) -> String {
        let mut name = wanted.to_owned();
        let mut number = self.taken.get(&key(wanted)).copied().unwrap_or(1);
        while self.taken.contains_key(&key(&name)) {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        self.taken.insert(key(&name), 1);
        self.taken.insert(key(wanted), number);
        name
    }
}
