//! A path or URL by which a model names another file, as the artist's machine had it.

use encoding_rs::{UTF_8, WINDOWS_1251, WINDOWS_1252};
use percent_encoding::percent_decode_str;

/// The most parts of a path that count. Each of its ends is tried, so the work grows with their square.
const MAX_PARTS: usize = 32;

/// One reading of a link.
#[derive(PartialEq)]
pub struct Link {
    /// Its folders and, last, the file's name. There is at least that.
    pub parts: Vec<String>,
    /// Whether it is a URL of a network, or a Windows share. Only its end counts then, as the name of a local file.
    pub is_remote: bool,
}

impl Link {
    /// Returns what a path or URL may mean, the likeliest first.
    ///
    /// Nothing says whether escapes stand for UTF-8 or for the artist's code page, and a real name may hold a percent
    /// sign that was never escaped. The name that exists is the one meant.
    pub fn readings(uri: &str) -> Vec<Self> {
        let bytes: Vec<u8> = percent_decode_str(uri).collect();
        let decoded =
            [UTF_8, WINDOWS_1251, WINDOWS_1252].map(|encoding| encoding.decode_without_bom_handling(&bytes).0);
        let mut links: Vec<Self> = decoded.iter().map(|path| &**path).chain([uri]).filter_map(Self::new).collect();
        links.dedup();
        links
    }

    fn new(path: &str) -> Option<Self> {
        let scheme = path.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        let is_remote = path.starts_with(r"\\") || matches!(scheme.as_deref(), Some("http" | "https" | "ftp" | "smb"));
        let parts = path_parts(path);
        let parts: Vec<String> = parts[parts.len().saturating_sub(MAX_PARTS)..].iter().map(|&it| it.into()).collect();
        (!parts.is_empty()).then_some(Self { parts, is_remote })
    }

    pub fn file_name(&self) -> &str {
        &self.parts[self.parts.len() - 1]
    }

    /// Returns the link to the file of the same stem that has `extension`.
    pub fn with_extension(&self, extension: &str) -> Self {
        let stem = self.file_name().rsplit_once('.').map_or(self.file_name(), |(stem, _)| stem);
        let folders = self.parts[..self.parts.len() - 1].iter().cloned();
        Self { parts: folders.chain([format!("{stem}.{extension}")]).collect(), is_remote: self.is_remote }
    }
}

/// Splits a path or `file:` URL from any system.
pub fn path_parts(path: &str) -> Vec<&str> {
    let url = path.split_at_checked(5).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file:"));
    let path = url.map_or(path, |(_, rest)| rest);
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect()
}
