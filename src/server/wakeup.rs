//! Lets the threads that read sockets wake the server's thread, which sleeps between frames.

use std::sync::mpsc::{self, Receiver, SyncSender};

#[derive(Clone)]
pub struct Wakeup(SyncSender<()>);

impl Wakeup {
    /// Also returns the receiver on which the server's thread sleeps.
    pub fn new() -> (Self, Receiver<()>) {
        let (sender, receiver) = mpsc::sync_channel(1);
        (Self(sender), receiver)
    }

    /// Never waits. If the channel is full, the thread is about to wake anyway.
    pub fn wake(&self) {
        _ = self.0.try_send(());
    }
}
