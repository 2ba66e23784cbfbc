//! Finds a texture by its content, so that a picture is held once under any number of names.

use rustc_hash::FxHashMap;
use std::{
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

/// The values that are in use, each by a key made from its [digest](vizir_formats::texture::Texture::digest). It keeps
/// none of them alive. Its clones share them.
pub struct SharedByContent<K, V>(Arc<Mutex<FxHashMap<K, Weak<V>>>>);

impl<K, V> Default for SharedByContent<K, V> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<K, V> Clone for SharedByContent<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K: Eq + Hash, V> SharedByContent<K, V> {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<K, Weak<V>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.lock().get(key)?.upgrade()
    }

    /// Returns the value that is in use under `key`. If there is none, `value` becomes that.
    pub fn share(&self, key: K, value: V) -> Arc<V> {
        let mut values = self.lock();
        if let Some(known) = values.get(&key).and_then(Weak::upgrade) {
            return known;
        }
        // Sweeping only before the table grows costs each value a constant time.
        if values.len() == values.capacity() {
            values.retain(|_, value| value.strong_count() > 0);
            let kept = values.len();
            values.reserve(kept);
        }
        let value = Arc::new(value);
        values.insert(key, Arc::downgrade(&value));
        value
    }
}
