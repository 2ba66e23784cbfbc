//! A long-lived thread for work that uses the graphics device.
//!
//! wgpu 30 keeps a stack of error scopes, of up to 1 KB, for each thread that has ever pushed one, until the device is
//! dropped. So work that recurs must not get a new thread each time.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::mpsc::{self, Sender},
};

type Job = Box<dyn FnOnce() + Send>;

/// Clones share the thread, which ends with the last of them. A rayon pool of one would not do, since the work's
/// parallel iterators would then be confined to it.
#[derive(Clone)]
pub struct Worker(Sender<Job>);

impl Worker {
    pub fn spawn() -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::spawn(move || queue.into_iter().for_each(|job| job()));
        Self(jobs)
    }

    /// Runs `work` on the thread, and waits for it. A panic is passed on to the caller.
    pub fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let (sender, receiver) = mpsc::channel();
        let job = move || _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work)));
        self.0.send(Box::new(job)).expect("the thread outlives its handles");
        receiver.recv().expect("every job replies").unwrap_or_else(|payload| panic::resume_unwind(payload))
    }
}
