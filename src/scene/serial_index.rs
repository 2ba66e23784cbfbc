//! Finds a node by its serial number. Nodes that are added together mostly get consecutive handles, so the index keeps
//! runs, and a million nodes take a few entries.

use super::node::{NodeId, Serial};
use slotmap::{Key, KeyData};
use std::{collections::BTreeMap, ops::Range};

/// Consecutive serial numbers whose handles, as integers, are consecutive too.
#[derive(Clone, Copy)]
struct Run {
    first_handle: u64,
    length: u64,
}

/// Runs by their first serial numbers.
#[derive(Clone, Default)]
pub struct SerialIndex(BTreeMap<Serial, Run>);

impl SerialIndex {
    #[inline]
    pub fn get(&self, serial: Serial) -> Option<NodeId> {
        let (start, run) = self.0.range(..=serial).next_back()?;
        let offset = serial - start;
        (offset < run.length).then(|| KeyData::from_ffi(run.first_handle + offset).into())
    }

    /// Adds a serial number that the index does not have yet.
    pub fn insert(&mut self, serial: Serial, id: NodeId) {
        let handle = id.data().as_ffi();
        match self.0.range_mut(..serial).next_back() {
            Some((start, run)) if start + run.length == serial && run.first_handle + run.length == handle => {
                run.length += 1;
            }
            _ => _ = self.0.insert(serial, Run { first_handle: handle, length: 1 }),
        }
    }

    /// Removes serial numbers that the index has.
    pub fn remove(&mut self, serials: Range<Serial>) {
        while let Some((&start, run)) = self.0.range_mut(..serials.end).next_back()
            && start + run.length > serials.start
        {
            let cut = serials.end - start;
            let after =
                (run.length > cut).then(|| Run { first_handle: run.first_handle + cut, length: run.length - cut });
            run.length = serials.start.saturating_sub(start);
            if run.length == 0 {
                self.0.remove(&start);
            }
            self.0.extend(after.map(|after| (serials.end, after)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use slotmap::SlotMap;

    #[test]
    fn it_equals_a_plain_map_and_keeps_one_run_for_nodes_added_together() {
        let mut slots = SlotMap::<NodeId, ()>::default();
        let mut index = SerialIndex::default();
        let mut plain: Vec<Option<NodeId>> = (0..200).map(|_| Some(slots.insert(()))).collect();
        (0..).zip(plain.iter().flatten()).for_each(|(serial, &id)| index.insert(serial, id));
        assert_eq!(index.0.len(), 1);

        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let serial = random.usize(..plain.len());
            if plain[serial].is_some() {
                let run = plain[serial..].iter_mut().take(random.usize(1..5)).map_while(Option::take);
                let end = serial + run.filter_map(|id| slots.remove(id)).count();
                index.remove(serial as Serial..end as Serial);
            } else {
                index.insert(serial as Serial, *plain[serial].insert(slots.insert(())));
            }
            assert!((0..).zip(plain.iter().chain([&None])).all(|(serial, &id)| index.get(serial) == id));
        }
    }
}
