//! Counts of users, by which resources are freed.
//!
//! Nothing is freed at the moment when its count reaches zero. It is only noted, and freed at the next collection if
//! it is still unused. So a resource survives a change from one user to another, and a frame's plan stays valid.

use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::Hash;

#[derive(Clone)]
pub struct UseCounts<K> {
    /// Only keys that have users.
    counts: FxHashMap<K, usize>,
    /// The keys that may have become unused since the last collection.
    candidates: FxHashSet<K>,
}

impl<K> Default for UseCounts<K> {
    fn default() -> Self {
        Self { counts: FxHashMap::default(), candidates: FxHashSet::default() }
    }
}

impl<K: Clone + Eq + Hash> UseCounts<K> {
    /// Notes a new resource, which the next collection frees unless it has a user by then.
    pub fn track(&mut self, key: K) {
        self.candidates.insert(key);
    }

    /// Adds a user. Returns whether that is the only one.
    pub fn hold(&mut self, key: K) -> bool {
        let count = self.counts.entry(key).or_default();
        *count += 1;
        *count == 1
    }

    /// Removes a user. Returns whether that was the last.
    pub fn release(&mut self, key: &K) -> bool {
        let count = self.counts.get_mut(key).expect("only what is held is released");
        *count -= 1;
        if *count > 0 {
            return false;
        }
        self.counts.remove(key);
        self.candidates.insert(key.clone());
        true
    }

    /// Returns the keys whose resources are to be freed. Each is given once.
    pub fn take_unused(&mut self) -> Vec<K> {
        std::mem::take(&mut self.candidates).into_iter().filter(|key| !self.counts.contains_key(key)).collect()
    }
}

/// A cache of values that are made on demand. Each value stays while any owner that has asked for it has users.
#[derive(Clone)]
pub struct OwnedCache<Owner, K, V> {
    entries: FxHashMap<K, CacheEntry<V>>,
    keys_by_owner: FxHashMap<Owner, FxHashSet<K>>,
    pub owners: UseCounts<Owner>,
}

#[derive(Clone)]
struct CacheEntry<V> {
    value: V,
    owner_count: usize,
}

impl<Owner, K, V> Default for OwnedCache<Owner, K, V> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), keys_by_owner: FxHashMap::default(), owners: UseCounts::default() }
    }
}

impl<Owner: Clone + Eq + Hash, K: Clone + Eq + Hash, V: Clone> OwnedCache<Owner, K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    pub fn get_or_insert_with(&mut self, owner: Owner, key: K, make: impl FnOnce() -> V) -> &V {
        let entry = self.entries.entry(key.clone()).or_insert_with(|| CacheEntry { value: make(), owner_count: 0 });
        if self.keys_by_owner.entry(owner.clone()).or_default().insert(key) {
            entry.owner_count += 1;
            self.owners.track(owner);
        }
        &entry.value
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = &K> {
        self.entries.keys()
    }

    /// Takes over the values of another cache that this one lacks.
    pub fn merge(&mut self, other: Self) {
        for (owner, keys) in other.keys_by_owner {
            for key in keys {
                let value = &other.entries[&key].value;
                self.get_or_insert_with(owner.clone(), key, || value.clone());
            }
        }
    }

    /// Frees the values whose owners are all unused.
    pub fn collect(&mut self) {
        for owner in self.owners.take_unused() {
            for key in self.keys_by_owner.remove(&owner).into_iter().flatten() {
                let entry = self.entries.get_mut(&key).expect("an owner's keys are all in the cache");
                entry.owner_count -= 1;
                if entry.owner_count == 0 {
                    self.entries.remove(&key);
                }
            }
        }
    }

    /// Frees the values of other keys, whoever owns them.
    pub fn retain(&mut self, keep: impl Fn(&K) -> bool) {
        self.entries.retain(|key, _| keep(key));
        for keys in self.keys_by_owner.values_mut() {
            keys.retain(&keep);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_until_its_last_owner_is_unused() {
        let mut cache = OwnedCache::default();
        for owner in ["a", "b"] {
            cache.owners.hold(owner);
            assert_eq!(*cache.get_or_insert_with(owner, 1, || owner), "a");
        }
        cache.get_or_insert_with("never held", 2, || "c");
        cache.owners.release(&"a");
        cache.collect();
        assert_eq!([cache.get(&1), cache.get(&2)], [Some(&"a"), None]);

        // An owner that is held again before the collection loses nothing.
        cache.owners.release(&"b");
        cache.owners.hold("b");
        cache.collect();
        assert_eq!(cache.keys().len(), 1);
        cache.owners.release(&"b");
        cache.collect();
        assert_eq!(cache.keys().len(), 0);
    }
}
