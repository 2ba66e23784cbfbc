//! Node paths: resolves the text by which a command names a node, and makes that text for a node.
//!
//! Names alone cannot tell twins apart, nor reach a nameless node. So a path may end in numbered steps, each of which
//! goes down one level: `Rack/Bolt#2/#0`. A node's number never changes and does not depend on what else has been loaded,
//! so the text means the same node in a replay and on a follower, whose node ids differ.

use super::graph::{Graph, NodeId};
use vizir_formats::{Error, ErrorKind, Result, listing};

/// Among more matches than this, the search does not look for one that is the ancestor of the others.
const MAX_NESTED: usize = 64;

/// Up to so many namesakes are told apart by their ancestors. Among more, the search starts from their parents.
const MAX_NAMESAKES: usize = 8;

/// How many names from a path's end the search may start, and how many slashes one name may hold. They bound the work
/// that a long path makes.
const MAX_SEARCH_DEPTH: usize = 16;
const MAX_SLASHES: usize = 64;

/// A name as it stands in a numbered step, which holds no slash.
fn escaped(name: &str) -> String {
    name.replace('%', "%25").replace('/', "%2F")
}

fn unescaped(name: &str) -> String {
    name.replace("%2F", "/").replace("%25", "%")
}

/// The escaped name and the number of a step such as `Bolt#2`.
fn numbered_step(step: &str) -> Option<(&str, u32)> {
    let (name, digits) = step.rsplit_once('#')?;
    Some((name, digits.parse().ok()?))
}

/// The part of a path before its numbered steps.
fn before_steps(mut path: &str) -> &str {
    while let Some((before, _)) = path.rsplit_once('/').filter(|(_, step)| numbered_step(step).is_some()) {
        path = before;
    }
    path
}

impl Graph {
    /// The one node that has this name, or whose path ends in these names. A path that starts with `/` is whole.
    pub fn find(&self, wanted: &str) -> Result<NodeId> {
        self.find_by_names(wanted).or_else(|| self.find_by_steps(wanted)).ok_or_else(|| {
            let mut found: Vec<NodeId> = self.with_path_ending(wanted).collect();
            found.sort_by_key(|&id| self[id].serial);
            if found.is_empty() {
                return Error::new(format!("no node is named \"{wanted}\"")).with_kind(ErrorKind::NotFound);
            }
            let paths = listing(found.iter().take(5).map(|&id| self.whole_path(id)));
            Error::new(format!("{} nodes are named \"{wanted}\"; give a path, such as: {paths}", found.len()))
        })
    }

    /// The nodes that have this name, or whose path ends in these names. A path that starts with `/` is whole.
    pub(super) fn with_path_ending<'a>(&'a self, wanted: &'a str) -> Box<dyn Iterator<Item = NodeId> + 'a> {
        self.search(wanted, MAX_SEARCH_DEPTH)
    }

    fn search<'a>(&'a self, wanted: &'a str, depth: usize) -> Box<dyn Iterator<Item = NodeId> + 'a> {
        let names = self.names();
        let mut name_starts = wanted.rmatch_indices('/').map(|(at, _)| at + 1).take(MAX_SLASHES).chain([0]);
        let start = name_starts.next().unwrap_or(0);
        let last = &wanted[start..];
        let is_common = start > 0 && depth > 0 && names.candidates(last).nth(MAX_NAMESAKES).is_some();
        let by_last: Box<dyn Iterator<Item = NodeId>> = match start {
            1 => Box::new(names.candidates_below(last, None)),
            _ if is_common => {
                let parents = self.search(&wanted[..start - 1], depth - 1);
                Box::new(parents.flat_map(move |parent| names.candidates_below(last, Some(self[parent].serial))))
            }
            _ => Box::new(names.candidates(last)),
        };
        // A name may hold slashes itself.
        let by_longer = name_starts.flat_map(move |start| names.candidates(&wanted[start..]));
        Box::new(by_last.chain(by_longer).filter(move |&id| self.has(id) && self.path_ends_in(id, wanted)))
    }

    fn path_ends_in(&self, id: NodeId, wanted: &str) -> bool {
        let mut rest = wanted;
        for name in self.names_upwards(id) {
            let Some(before) = rest.strip_suffix(name) else { return false };
            match before.strip_suffix('/') {
                Some(before) => rest = before,
                None => return before.is_empty(),
            }
        }
        rest.is_empty()
    }

    fn find_by_names(&self, wanted: &str) -> Option<NodeId> {
        let all: Vec<NodeId> = self.with_path_ending(wanted).take(MAX_NESTED + 1).collect();
        // An importer names a camera or light after the node that holds it; the outer one is meant.
        let is_outer = |id: &&NodeId| self.lineage(**id).nth(1).is_none_or(|parent| !all.contains(&parent));
        let mut outer = all.iter().filter(is_outer);
        outer.next().copied().filter(|_| all.len() <= MAX_NESTED && outer.next().is_none())
    }

    fn find_by_steps(&self, wanted: &str) -> Option<NodeId> {
        if wanted == "/" {
            return Some(self.root());
        }
        let (start, steps) = wanted.split_at(before_steps(wanted).len());
        let mut steps = steps.strip_prefix('/')?.split('/');
        let start = if start.is_empty() { self.root() } else { self.find_by_names(start)? };
        steps.try_fold(start, |parent, step| {
            let (name, number) = numbered_step(step)?;
            self.numbered_child(parent, number, &unescaped(name))
        })
    }

    /// The shortest text by which [`Graph::find`] finds the node.
    pub fn shortest_path(&self, id: NodeId) -> String {
        self.path_from(id, |named| {
            let whole = format!("/{}", self.path(named));
            let mut ends = whole.rmatch_indices('/').map(|(at, _)| &whole[at + 1..]).chain([&*whole]);
            ends.find(|end| self.find_by_names(end) == Some(named)).map(str::to_owned)
        })
    }

    /// The text from the root down by which [`Graph::find`] finds the node. It starts with `/`.
    pub fn whole_path(&self, id: NodeId) -> String {
        self.path_from(id, |named| {
            Some(format!("/{}", self.path(named))).filter(|whole| self.find_by_names(whole) == Some(named))
        })
    }

    /// The path of the nearest node from `id` up that `by_names` has one for, and numbered steps from there down.
    fn path_from(&self, id: NodeId, by_names: impl Fn(NodeId) -> Option<String>) -> String {
        let mut steps = String::new();
        let mut start = String::new();
        for above in self.lineage(id) {
            let node = &self[above];
            match Some(above).filter(|_| !node.name.is_empty()).and_then(&by_names) {
                Some(path) if above == id => return path,
                Some(path) if before_steps(&path) == path => {
                    start = path;
                    break;
                }
                _ if above == self.root() => {}
                _ => steps.insert_str(0, &format!("/{}#{}", escaped(&node.name), node.number)),
            }
        }
        let mut path = start + &steps;
        let Some(mark) = path.rfind('#') else { return "/".into() };
        // A node that is really named `Bolt#2` comes first, and leaves `Bolt#02` for the other.
        while self.with_path_ending(&path).next().is_some() {
            path.insert(mark + 1, '0');
        }
        path
    }
}
