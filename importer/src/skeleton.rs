//! Finds the nodes that a skin's joint names stand for.

use crate::{read::document::Element, tree::Tree};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use vizir_formats::{WarningKind, Warnings};

/// The attributes by which a skin may name a joint, in order of preference.
const KEYS: [&str; 3] = ["sid", "id", "name"];

/// The items that have each value of each of [`KEYS`].
pub struct Directory<'a>(FxHashMap<(usize, &'a str), Vec<usize>>);

impl<'a> Directory<'a> {
    pub fn new(tree: &Tree<'a>) -> Self {
        let mut items = FxHashMap::<_, Vec<usize>>::default();
        for (index, item) in tree.items.iter().enumerate().skip(1) {
            for (key, value) in KEYS.into_iter().enumerate().filter_map(|(at, key)| Some((at, item.element.get(key)?)))
            {
                items.entry((key, value)).or_default().push(index);
            }
        }
        Self(items)
    }

    fn items(&self, key: usize, value: &'a str) -> &[usize] {
        self.0.get(&(key, value)).map_or(&[], Vec::as_slice)
    }

    /// The joints of the `<instance_controller>` that item `holder` has, and all their ancestors, by item. A joint
    /// comes with its index in the geometry's table.
    pub fn skeleton(
        &self,
        tree: &Tree<'a>,
        (holder, instance): (usize, Element<'a>),
        joints: &[&'a str],
        warnings: &mut Warnings,
    ) -> BTreeMap<usize, Option<u32>> {
        // Where a character is instanced many times, its own skeleton is in the smallest subtree that holds both.
        let nearest = |items: &[usize]| {
            let scopes = tree.lineage(holder).chain([0]);
            scopes.into_iter().find_map(|scope| first_within(items, scope, tree))
        };
        let root = |link: Element<'a>| nearest(self.items(1, link.resolve(link.text(), "node")?.get("id")?));
        let roots: Vec<usize> = instance.all("skeleton").filter_map(root).collect();
        let mut members = BTreeMap::new();
        for (index, &name) in (1..).zip(joints) {
            let named = || (0..KEYS.len()).map(|key| self.items(key, name));
            let rooted = named().find_map(|items| roots.iter().find_map(|&root| first_within(items, root, tree)));
            let Some(joint) = rooted.or_else(|| named().find_map(nearest)) else {
                let cause = format!("the joint \"{name}\" is not in the scene, and moves nothing");
                instance.warn(warnings, WarningKind::Deformer, cause);
                continue;
            };
            tree.lineage(joint).for_each(|item| _ = members.entry(item).or_insert(None));
            members.insert(joint, Some(index));
        }
        members
    }
}

/// The first of the sorted `items` in the subtree of `scope`.
fn first_within(items: &[usize], scope: usize, tree: &Tree) -> Option<usize> {
    items.get(items.partition_point(|&item| item < scope)).copied().filter(|&item| item < tree.items[scope].end)
}
