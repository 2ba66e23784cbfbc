//! Counters of work, by which the tests check costs without a clock. Outside tests they compile to nothing.

#[derive(Clone, Copy)]
pub enum Work {
    /// A BVH node was read or written, by a query or by an update.
    NodeVisit,
    /// A model's vertices were skinned and morphed.
    Deformation,
}

#[cfg(not(test))]
#[inline(always)]
pub fn count(_: Work) {}

#[cfg(test)]
pub use counting::{count, measure};

#[cfg(test)]
mod counting {
    use super::Work;
    use std::cell::Cell;

    thread_local! {
        static COUNTS: [Cell<usize>; 2] = const { [Cell::new(0), Cell::new(0)] };
    }

    pub fn count(work: Work) {
        COUNTS.with(|counts| counts[work as usize].update(|count| count + 1));
    }

    /// How much of one kind of work a task does on this thread.
    pub fn measure(work: Work, task: impl FnOnce()) -> usize {
        let so_far = || COUNTS.with(|counts| counts[work as usize].get());
        let before = so_far();
        task();
        so_far() - before
    }
}
