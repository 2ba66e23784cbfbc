//! A value that another thread works out, unless somebody needs it first.

use std::sync::{Arc, LazyLock};

type Work<T> = Box<dyn FnOnce() -> T + Send>;

pub struct Later<T>(Arc<LazyLock<T, Work<T>>>);

impl<T> Clone for Later<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + Sync + 'static> Later<T> {
    pub fn new(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(work))))
    }

    pub fn ready(value: T) -> Self {
        let later = Self::new(|| value);
        later.wait();
        later
    }

    /// Has it worked out in the background, if it is still wanted when its turn comes.
    pub fn started(self) -> Self {
        let wanted = Arc::downgrade(&self.0);
        rayon::spawn_fifo(move || wanted.upgrade().into_iter().for_each(|it| _ = LazyLock::force(&it)));
        self
    }

    pub fn now(&self) -> Option<&T> {
        LazyLock::get(&self.0)
    }

    pub fn wait(&self) -> &T {
        LazyLock::force(&self.0)
    }
}
