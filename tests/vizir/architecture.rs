//! The sources keep to the layers of `docs/architecture.md`, and their imports run one way.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

/// The names that lead from the crate's root to a module or an item.
type ItemPath = Vec<String>;

/// A top-level module's row in the table.
#[derive(Clone, Copy)]
struct Layer {
    row: usize,
    is_without_gpu: bool,
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Reads the layers from the first table of a page: the modules from its first column, and the GPU's from its last.
fn layers(page: &str) -> BTreeMap<String, Layer> {
    let rows = page.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let mut layers = BTreeMap::new();
    for (row, line) in rows.enumerate() {
        let cells: Vec<&str> = line.trim_matches('|').split('|').map(str::trim).collect();
        for path in cells[0].split('`').filter_map(|code| code.strip_prefix("src/")) {
            let module = path.split('/').next().unwrap();
            layers.insert(module.into(), Layer { row, is_without_gpu: cells.last() == Some(&"no") });
        }
    }
    layers
}

/// Splits code into words and single marks. Comments are left out, since their links may point anywhere, and so is an
/// inline test module, whose `super` is the file itself.
fn tokens(source: &str) -> Vec<String> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut tokens = Vec::new();
    for line in source.split("mod tests {").next().unwrap().lines() {
        let code = line.split("//").next().unwrap();
        let spaced: String = code.chars().map(|c| if is_word(c) { c.into() } else { format!(" {c} ") }).collect();
        tokens.extend(spaced.replace(":  :", "::").split_whitespace().map(String::from));
    }
    tokens
}

/// Takes a path off the front of `tokens`, and returns all that its nested groups spell.
fn take_paths(tokens: &mut &[String]) -> Vec<ItemPath> {
    let Some(first) = tokens.split_off_first() else { return Vec::new() };
    if first == "{" {
        let mut paths = Vec::new();
        while tokens[0] != "}" {
            paths.extend(take_paths(tokens));
            // This also skips an `as` and its name.
            let end = tokens.iter().position(|token| token == "," || token == "}").unwrap();
            *tokens = &tokens[end + usize::from(tokens[end] == ",")..];
        }
        tokens.split_off_first();
        return paths;
    }
    if tokens.first().is_none_or(|next| next != "::") {
        return vec![vec![first.clone()]];
    }
    tokens.split_off_first();
    take_paths(tokens).into_iter().map(|rest| [vec![first.clone()], rest].concat()).collect()
}

/// The tokens of each module of the library.
struct Modules(BTreeMap<ItemPath, Vec<String>>);

impl Modules {
    /// Each file is given by its path below `src/`, with its text.
    fn new(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let module = |file: &str| {
            let names = file.trim_end_matches(".rs").split(['/', '\\']);
            names.filter(|name| !matches!(*name, "mod" | "lib")).map(String::from).collect()
        };
        Self(files.into_iter().map(|(file, source)| (module(&file), tokens(&source))).collect())
    }

    fn of_library() -> Self {
        let src = repository().join("src");
        let mut files = Vec::new();
        let mut pending = vec![src.clone()];
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|extension| extension == "rs") && path != src.join("main.rs") {
                let file = path.strip_prefix(&src).unwrap().display().to_string();
                files.push((file, std::fs::read_to_string(&path).unwrap()));
            }
        }
        Self::new(files)
    }

    /// Returns the module that a path leads to from `start`, through any re-exports.
    fn resolve(&self, start: &[String], path: &[String]) -> ItemPath {
        let Some((name, rest)) = path.split_first() else { return start.to_vec() };
        let child = [start, std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => self.resolve(&[], rest),
            "super" => self.resolve(&start[..start.len() - 1], rest),
            _ if self.0.contains_key(&child) => self.resolve(&child, rest),
            _ => {
                let tokens = &self.0[start];
                let after_use = (1..tokens.len()).filter(|&index| tokens[index - 1] == "use");
                let mut imports = after_use.flat_map(|index| take_paths(&mut &tokens[index..]));
                let import = imports.find(|import| import.len() > 1 && import.last() == Some(name));
                import.map_or(start.to_vec(), |import| self.resolve(start, &import))
            }
        }
    }

    /// Returns the modules that a module names through `crate::` and `super::`.
    fn imports(&self, module: &[String]) -> BTreeSet<ItemPath> {
        let mut tokens = &self.0[module][..];
        let mut imports = BTreeSet::new();
        while let [first, second, ..] = tokens {
            if matches!(first.as_str(), "crate" | "super") && second == "::" {
                imports.extend(take_paths(&mut tokens).iter().map(|path| self.resolve(module, path)));
            } else {
                tokens.split_off_first();
            }
        }
        imports
    }

    fn layer_faults(&self, layers: &BTreeMap<String, Layer>) -> Vec<String> {
        let layer = |name: &String| *layers.get(name).unwrap_or_else(|| panic!("the table has no row for src/{name}"));
        let mut faults = Vec::new();
        for (module, tokens) in self.0.iter().filter(|(module, _)| !module.is_empty()) {
            let own = layer(&module[0]);
            for used in self.imports(module).iter().filter(|used| !used.is_empty()) {
                let other = layer(&used[0]);
                if other.row > own.row || own.is_without_gpu && !other.is_without_gpu {
                    faults.push(format!("{} uses {}", module.join("::"), used.join("::")));
                }
            }
            if own.is_without_gpu && tokens.iter().any(|token| token == "wgpu") {
                faults.push(format!("{} names wgpu", module.join("::")));
            }
        }
        faults
    }

    /// Returns circles of imports among the files and subfolders of each folder, at least one if there is any.
    fn circles(&self) -> Vec<String> {
        let mut siblings_used: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for module in self.0.keys() {
            for used in self.imports(module) {
                if let Some(depth) = module.iter().zip(&used).position(|(own, other)| own != other) {
                    siblings_used.entry(module[..=depth].join("::")).or_default().insert(used[..=depth].join("::"));
                }
            }
        }
        let mut circles = Vec::new();
        let mut visited = BTreeSet::new();
        let mut trails: Vec<Vec<&str>> = siblings_used.keys().rev().map(|start| vec![start.as_str()]).collect();
        while let Some(trail) = trails.pop() {
            let (&last, before) = trail.split_last().unwrap();
            if let Some(start) = before.iter().position(|&module| module == last) {
                circles.push(trail[start..].join(" > "));
            } else if visited.insert(last) {
                trails.extend(siblings_used.get(last).into_iter().flatten().map(|next| [&trail[..], &[next]].concat()));
            }
        }
        circles
    }
}

#[test]
fn each_module_uses_only_the_rows_above_it_and_those_without_a_gpu_name_no_wgpu() {
    let layers = layers(&std::fs::read_to_string(repository().join("docs/architecture.md")).unwrap());
    let order = ["model", "scene", "animation", "raycast", "offline", "render", "nodes", "engine", "server"];
    assert!(order.is_sorted_by_key(|module| layers[*module].row));
    for (module, layer) in &layers {
        assert!(layer.is_without_gpu || layer.row > layers["offline"].row, "{module} may use the GPU");
    }
    let faults = Modules::of_library().layer_faults(&layers);
    assert!(faults.is_empty(), "{faults:#?}");
    for manifest in ["formats/Cargo.toml", "importer/Cargo.toml"] {
        assert!(!std::fs::read_to_string(repository().join(manifest)).unwrap().contains("wgpu"), "{manifest}");
    }
}

#[test]
fn no_imports_go_in_a_circle() {
    let circles = Modules::of_library().circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn faults_are_found_through_nested_groups_relative_paths_and_re_exports() {
    let files = [
        ("lib.rs", "pub use high::Top;"),
        ("high.rs", "use crate::low::{a::{X, Y as Z}, B}; pub struct Top(wgpu::Device);"),
        ("low/mod.rs", "pub use b::B; // crate::high"),
        ("low/a.rs", "use super::B; fn f(_: wgpu::Device) {}"),
        ("low/b.rs", "fn f() { super::a::f(); super::super::Top::new() }"),
    ];
    let modules = Modules::new(files.map(|(file, source)| (file.into(), source.into())));
    let layers = layers("| `src/low/` | no |\n| `src/high/` | yes |");
    assert_eq!(modules.layer_faults(&layers), ["low::a names wgpu", "low::b uses high"]);
    assert_eq!(modules.circles(), ["high > low > high", "low::a > low::b > low::a"]);
}
