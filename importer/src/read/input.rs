//! The Collada text and the images that go with it, from a folder or from a `.zae` archive.
//!
//! An archive is read in memory and never extracted, so its entries' names cannot place a file anywhere.

use crate::limits;
use encoding_rs::{UTF_8, WINDOWS_1251, WINDOWS_1252};
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use std::{
    fs,
    io::{Cursor, Read},
    path::{Path, PathBuf},
};
use vizir_formats::{Result, SourceLocation, text};
use zip::ZipArchive;

/// Where the files that a document names are looked for.
pub enum Surroundings {
    Folder {
        /// That of the Collada file, unless that is only in memory.
        folder: Option<PathBuf>,
        /// The files that have been found.
        found: Vec<PathBuf>,
    },
    Archive(Archive),
}

pub struct Archive {
    file: SourceLocation,
    zip: ZipArchive<Cursor<Vec<u8>>>,
    /// Each entry's path, in lower case.
    paths: Vec<Vec<String>>,
    /// The path of the Collada file's folder, likewise.
    base: Vec<String>,
    /// The packed and the unpacked size of each entry that has been read.
    sizes: FxHashMap<usize, [u64; 2]>,
    /// The size of the archive, which the packed sizes of entries that overlap would pass.
    length: u64,
}

/// A file that was read, and the name by which messages call it.
pub struct Found {
    pub place: SourceLocation,
    pub bytes: Vec<u8>,
}

/// Reads a Collada file, or the one within an archive.
pub fn open(path: &Path) -> Result<(Found, Surroundings)> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    unpack(read(path)?, Some(folder.into()))
}

/// Takes the Collada file out of `file` if that is an archive. `folder` is where `file` lies, if anywhere.
pub fn unpack(Found { place, bytes }: Found, folder: Option<PathBuf>) -> Result<(Found, Surroundings)> {
    if !bytes.starts_with(b"PK") {
        return Ok((Found { place, bytes }, Surroundings::Folder { folder, found: Vec::new() }));
    }
    let mut archive = Archive::new(place, bytes)?;
    let root = archive.root()?;
    archive.base = archive.paths[root].split_last().map_or(Vec::new(), |(_, folder)| folder.to_vec());
    Ok((archive.read(root, limits::SPARE_TEXT_BYTES)?, Surroundings::Archive(archive)))
}

fn read(path: &Path) -> Result<Found> {
    let place = SourceLocation::path(path);
    let unreadable = |error| place.error(format!("cannot read it: {error}"));
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(place.error("it is not a file"));
    }
    if metadata.len() > limits::FILE_BYTES {
        return Err(place.error(format!("the file is past the limit of {} bytes", limits::FILE_BYTES)));
    }
    Ok(Found { bytes: fs::read(path).map_err(unreadable)?, place })
}

/// The parts of a path or `file:` URL from any system.
pub fn parts(path: &str) -> Vec<&str> {
    let path = path.split_at_checked(5).filter(|(it, _)| it.eq_ignore_ascii_case("file:")).map_or(path, |it| it.1);
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect()
}

/// A path or URL cut to a length that a message can hold.
pub fn shortened(uri: &str) -> String {
    let shown = &uri[..uri.floor_char_boundary(260)];
    format!("{shown}{}", if shown.len() < uri.len() { "..." } else { "" })
}

impl Surroundings {
    /// The files on disk that [`Surroundings::find`] has read.
    pub fn into_files(self) -> Vec<PathBuf> {
        match self {
            Self::Folder { found, .. } => found,
            Self::Archive(_) => Vec::new(),
        }
    }

    /// Finds the file that `uri` names. The artist's folders are rarely here, so the longest end of the path that
    /// exists beside the Collada file will do, in any letter case, and failing that the name in any subfolder.
    pub fn find(&mut self, uri: &str) -> Result<Option<Found>> {
        // Nothing says whether escapes stand for UTF-8 or for the artist's code page, and a real name may hold a
        // percent sign that was never escaped. The name that exists is the one meant.
        let bytes: Vec<u8> = percent_decode_str(uri).collect();
        let decoded = [UTF_8, WINDOWS_1251, WINDOWS_1252].map(|it| it.decode_without_bom_handling(&bytes).0);
        let mut paths: Vec<&str> = decoded.iter().map(|path| &**path).chain([uri]).collect();
        paths.dedup();
        for path in paths {
            let found = match self {
                Self::Folder { folder, found } => {
                    let path = folder.as_ref().and_then(|it| in_folder(it, path));
                    found.extend(path.clone());
                    path.map(|path| read(&path))
                }
                Self::Archive(archive) => archive.locate(path).map(|index| archive.read(index, limits::SPARE_BYTES)),
            };
            if found.is_some() {
                return found.transpose();
            }
        }
        Ok(None)
    }
}

fn in_folder(folder: &Path, path: &str) -> Option<PathBuf> {
    let parts = parts(path);
    // Beside the file comes first: a copied project must use its own images, not those of the original.
    let beside = || (0..parts.len()).find_map(|first| descend(folder, &parts[first..]));
    let absolute = || {
        let local = if cfg!(windows) { parts.join("/") } else { format!("/{}", parts.join("/")) };
        Some(PathBuf::from(local)).filter(|path| path.is_absolute() && path.is_file())
    };
    let below = || entries(folder).iter().find_map(|subfolder| descend(subfolder, &[parts.last()?]));
    beside().or_else(absolute).or_else(below)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    entries.sort();
    entries
}

fn descend(folder: &Path, parts: &[&str]) -> Option<PathBuf> {
    let step = |path: PathBuf, part: &&str| {
        let wanted = part.to_lowercase();
        let matches =
            |entry: &PathBuf| entry.file_name().is_some_and(|it| it.to_string_lossy().to_lowercase() == wanted);
        Some(path.join(part)).filter(|exact| exact.exists()).or_else(|| entries(&path).into_iter().find(matches))
    };
    parts.iter().try_fold(folder.to_owned(), step).filter(|path| path.is_file())
}

impl Archive {
    fn new(file: SourceLocation, bytes: Vec<u8>) -> Result<Self> {
        let length = bytes.len() as u64;
        let damaged = |error| file.error(format!("the archive is damaged or cut off: {error}"));
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let mut paths = Vec::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(damaged)?;
            paths.push(lower_parts(&entry.name().map_err(damaged)?));
        }
        Ok(Self { file, zip, paths, base: Vec::new(), sizes: FxHashMap::default(), length })
    }

    /// The entry that the manifest names, else the `.dae` file nearest the top.
    fn root(&mut self) -> Result<usize> {
        if let Some(manifest) = self.paths.iter().position(|path| *path == ["manifest.xml"]) {
            let Found { place, bytes } = self.read(manifest, 1 << 20)?;
            let text = text::decode(&place, &bytes)?.0;
            let document = roxmltree::Document::parse(&text).map_err(|it| place.error(format!("not XML: {it}")))?;
            let root = document.descendants().find(|node| node.has_tag_name("dae_root")).and_then(|node| node.text());
            let uri = root.and_then(|uri| uri.trim().split('#').next()).filter(|uri| !uri.is_empty());
            if let Some(uri) = uri {
                let found = self.locate(&percent_decode_str(uri).decode_utf8_lossy()).or_else(|| self.locate(uri));
                return found.ok_or_else(|| place.error(format!("it names \"{uri}\", which is not in the archive")));
            }
        }
        // macOS adds a "._" file beside each real one.
        let is_collada = |name: &String| name.ends_with(".dae") && !name.starts_with("._");
        let candidates = (0..self.paths.len()).filter(|&index| self.paths[index].last().is_some_and(is_collada));
        let nearest = candidates.min_by_key(|&index| self.paths[index].len());
        nearest.ok_or_else(|| self.file.error("the archive holds no .dae file"))
    }

    fn locate(&self, path: &str) -> Option<usize> {
        let mut wanted = self.base.clone();
        for part in lower_parts(path) {
            if part == ".." { _ = wanted.pop() } else { wanted.push(part) }
        }
        let shared = |path: &[String]| path.iter().rev().zip(wanted.iter().rev()).take_while(|(a, b)| a == b).count();
        let ranked = self.paths.iter().enumerate().map(|(index, path)| (shared(path), *path == wanted, index));
        ranked.max().filter(|&(shared, ..)| shared > 0).map(|(.., index)| index)
    }

    /// `spare` is how far the entries read so far, with this one, may pass the ratio.
    fn read(&mut self, index: usize, spare: u64) -> Result<Found> {
        let damaged = |error: &dyn std::error::Error| self.file.error(format!("cannot unpack the archive: {error}"));
        let entry = self.zip.by_index(index).map_err(|error| damaged(&error))?;
        let place = SourceLocation::file(&format!("{}/{}", self.file, entry.name().map_err(|error| damaged(&error))?));
        let (size, mut bytes) = (entry.size(), Vec::new());
        self.sizes.insert(index, [entry.compressed_size(), size]);
        let total = |part: usize| self.sizes.values().fold(0, |sum: u64, sizes| sum.saturating_add(sizes[part]));
        let (unpacked, limit) = (total(1), total(0).min(self.length) * limits::UNPACK_RATIO + spare);
        if unpacked > limit {
            let advice = "if it is sound, unpack it and import the .dae file";
            return Err(
                place.error(format!("the archive unpacks to {unpacked} bytes, past its limit of {limit}; {advice}"))
            );
        }
        if size > limits::FILE_BYTES {
            return Err(place.error(format!("the entry is past the limit of {} bytes", limits::FILE_BYTES)));
        }
        let room = bytes.try_reserve_exact(size as usize + 1);
        room.map_err(|_| place.error(format!("there is not enough memory to unpack its {size} bytes")))?;
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        if bytes.len() as u64 > size {
            return Err(place.error(format!("the entry unpacks to more than the {size} bytes that it states")));
        }
        Ok(Found { place, bytes })
    }
}

fn lower_parts(path: &str) -> Vec<String> {
    parts(path).into_iter().map(str::to_lowercase).collect()
}
