//! A value that a worker thread computes, unless another thread needs it first.

use std::sync::{Arc, LazyLock};

type Compute<T> = Box<dyn FnOnce() -> T + Send>;

/// Its clones share the result.
pub struct BackgroundTask<T>(Arc<LazyLock<T, Compute<T>>>);

impl<T> Clone for BackgroundTask<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + Sync + 'static> BackgroundTask<T> {
    /// Makes a task that runs only once it is spawned or waited for.
    pub fn new(compute: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(compute))))
    }

    pub fn finished(value: T) -> Self {
        let task = Self::new(|| value);
        task.wait();
        task
    }

    /// Queues the task on the thread pool. It is cancelled if it is dropped before its turn.
    pub fn spawn(self) -> Self {
        let task = Arc::downgrade(&self.0);
        rayon::spawn_fifo(move || {
            if let Some(task) = task.upgrade() {
                LazyLock::force(&task);
            }
        });
        self
    }

    /// Returns the result if the task has finished.
    pub fn try_get(&self) -> Option<&T> {
        LazyLock::get(&self.0)
    }

    /// Returns the result, and computes it on this thread if no worker has started to.
    pub fn wait(&self) -> &T {
        LazyLock::force(&self.0)
    }
}
