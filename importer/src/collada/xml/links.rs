//! Links by id, within a file and between files.

use super::{document::LinkedFile, element::Element};
use crate::{input::path_parts, names};
use percent_encoding::percent_decode_str;
use std::ops::Range;
use vizir_formats::{Result, WarningKind, Warnings};
use xxhash_rust::xxh3::xxh3_64;

/// A URL's parts before and after its `#`. Either may be empty.
pub struct Url<'u> {
    pub path: &'u str,
    pub fragment: &'u str,
}

pub fn split_url(url: &str) -> Url<'_> {
    let url = url.trim_ascii();
    // Exporters do not escape a `#` in a folder's name.
    let after_extension = url.match_indices('#').map(|(at, _)| at).find(|&at| {
        let extension = url.as_bytes()[..at].last_chunk::<4>();
        at == 0 || extension.is_some_and(|extension| extension.eq_ignore_ascii_case(b".dae"))
    });
    match after_extension.or_else(|| url.find('#')) {
        Some(at) => Url { path: &url[..at], fragment: &url[at + 1..] },
        None => Url { path: url, fragment: "" },
    }
}

impl<'a> Element<'a> {
    /// Returns every element of its file with this id, those within this element first.
    pub fn with_id<'b>(self, id: &'b str) -> impl Iterator<Item = Self> + use<'a, 'b> {
        let ids = &self.file().ids;
        let hash = xxh3_64(id.as_bytes());
        let within = move |range: Range<u32>| {
            let start = ids.partition_point(|&id| id < (hash, range.start));
            ids[start..].iter().take_while(move |&&id| id < (hash, range.end))
        };
        let all = [self.subtree(), 0..u32::MAX].into_iter().flat_map(within);
        all.map(move |&(_, index)| self.at(index)).filter(move |element| element.attribute("id") == Some(id))
    }

    /// Returns the element that a URL such as `#geom-Box` or `parts/box.dae#geom-Box` names, among those whose name
    /// ends in `kind`.
    pub fn resolve(self, url: &str, kind: &str) -> Option<Self> {
        let find = |scope: Self, id: &str| {
            let find = |id: &str| scope.with_id(id).find(|element| element.name().ends_with(kind));
            find(id).or_else(|| find(&percent_decode_str(id).decode_utf8().ok()?))
        };
        let url = url.trim_ascii();
        find(self.parent().parent(), url.strip_prefix('#').unwrap_or(url)).or_else(|| {
            let Url { path, fragment } = split_url(url);
            find(self.linked_file(path)?, fragment)
        })
    }

    /// Returns the `<COLLADA>` of the file that a path in this element's file leads to.
    pub fn linked_file(self, path: &str) -> Option<Self> {
        match self.file().links.get(path) {
            Some(LinkedFile::Found(file)) => Some(self.document.root(*file)),
            _ => self.names_own_file(path).then(|| self.root()),
        }
    }

    /// Whether a path or URL ends in the name of this element's file. Its folders are the artist's, and are not compared.
    fn names_own_file(self, path: &str) -> bool {
        let own = self.file().name.to_lowercase();
        let is_own = |path: &str| path_parts(path).pop().is_some_and(|name| name.to_lowercase() == own);
        is_own(path) || is_own(&percent_decode_str(path).decode_utf8_lossy())
    }

    /// [Resolves](Self::resolve) the URL in an attribute.
    pub fn link(self, key: &str, kind: &str) -> Option<Self> {
        self.resolve(self.attribute(key)?, kind)
    }

    /// A [link](Self::link) without which the import cannot go on.
    pub fn require_link(self, key: &str, kind: &str) -> Result<Self> {
        self.link(key, kind).ok_or_else(|| self.error(self.describe_broken_link(key, kind)))
    }

    /// A [link](Self::link), with a warning if it is broken.
    pub fn link_or_warn(self, key: &str, kind: &str, warnings: &mut Warnings) -> Option<Self> {
        let found = self.link(key, kind);
        if found.is_none() {
            let cause = format!("{}; it is left out", self.describe_broken_link(key, kind));
            self.warn(warnings, WarningKind::BrokenLink, cause);
        }
        found
    }

    pub fn describe_broken_link(self, key: &str, kind: &str) -> String {
        let url = self.attribute(key).unwrap_or_default().trim_ascii();
        let path = split_url(url).path;
        let kind = kind.trim_start_matches('_');
        let fault = match (self.linked_file(path), self.file().links.get(path)) {
            (Some(root), _) if root != self.root() => format!("which is no {kind} in that file"),
            (None, Some(LinkedFile::Missing(cause))) => format!("and {cause}"),
            _ => format!("which is no {kind} in this file"),
        };
        format!("<{}> names \"{}\", {fault}", self.name(), names::abridged(url))
    }
}
