//! `.import.xml`: the list of files that an import wrote. The next import uses it to detect the user's edits.

use crate::{
    Result, SourceLocation, Warnings,
    xml::{self, Writer},
};
use std::{
    collections::BTreeMap,
    path::{Component, Path},
};

/// The folder, beside a scene, of the files that an interrupted import had not yet moved into place. They take
/// precedence over the files that they replace.
pub const PENDING: &str = ".vizir-pending";

/// The output of one import.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// The 64-bit XXH3 hash of each file as it was written, by resource name.
    pub files: BTreeMap<String, u64>,
}

impl Manifest {
    /// The name of the manifest that goes with the scene `stem.scene.xml`.
    pub fn name(stem: &str) -> String {
        format!("{stem}.import.xml")
    }

    /// Reads a file and checks that every name stays within its folder, since listed files may be removed.
    pub fn read(file: &SourceLocation, bytes: &[u8], warnings: &mut Warnings) -> Result<Self> {
        xml::read(file, bytes, Some("Import"), warnings, |root| {
            let entries = root.only("File").map(|entry| {
                let name = entry.required_string("name")?;
                let hash = entry.required_string("xxh3")?;
                if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_))) {
                    return Err(entry.error(format!("\"{name}\" is outside the scene's folder")));
                }
                let hash = u64::from_str_radix(hash.trim(), 16).map_err(|_| entry.error("xxh3 is not a hex number"))?;
                Ok((name, hash))
            });
            Ok(Self { files: entries.collect::<Result<_>>()? })
        })
    }

    /// The file's bytes.
    pub fn write(&self) -> Vec<u8> {
        let mut out = Writer::new();
        out.open("Import");
        for (name, hash) in &self.files {
            out.open("File").text("name", name).value("xxh3", format_args!("{hash:016x}")).close();
        }
        out.finish()
    }
}
