//! The instances of one bucket, in the order of their nodes' numbers.

/// An instance's place in the order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot {
    pub node_number: u32,
    /// The instance's index.
    pub instance: u32,
}

/// The `instance` of a slot that has been left.
const VACANT: u32 = u32::MAX;

/// An instance that leaves keeps its slot vacant, so no other moves, and it finds the slot again when it comes back,
/// as after a highlight. New nodes have the highest numbers, and are appended. Only what fits neither case, or the
/// vacancy of half the slots, moves other instances.
#[derive(Default)]
pub struct Slots {
    slots: Vec<Slot>,
    occupied: usize,
    /// The instances that have no slot until the next [`Slots::settle`].
    joining: Vec<Slot>,
}

impl Slots {
    pub fn join(&mut self, slot: Slot) {
        self.joining.push(slot);
    }

    pub fn leave(&mut self, slot: u32) {
        self.slots[slot as usize].instance = VACANT;
        self.occupied -= 1;
    }

    /// The number of instances.
    pub fn count(&self) -> usize {
        self.occupied + self.joining.len()
    }

    /// More than any slot. It changes seldom.
    pub fn capacity(&self) -> u32 {
        self.slots.len().next_power_of_two() as u32
    }

    /// Calls `assign` with each instance that gets a new slot, and that slot.
    pub fn settle(&mut self, mut assign: impl FnMut(u32, u32)) {
        let mut joining = std::mem::take(&mut self.joining);
        joining.sort_unstable_by_key(|slot| slot.node_number);
        self.occupied += joining.len();
        joining.retain(|&joiner| {
            let at = self.slots.partition_point(|slot| slot.node_number < joiner.node_number);
            match self.slots.get_mut(at) {
                None => self.slots.push(joiner),
                Some(slot) if slot.instance == VACANT => *slot = joiner,
                Some(_) => return true,
            }
            assign(joiner.instance, at as u32);
            false
        });
        if joining.is_empty() && 2 * self.occupied >= self.slots.len() {
            return;
        }
        joining.extend(self.slots.iter().filter(|slot| slot.instance != VACANT));
        joining.sort_by_key(|slot| slot.node_number);
        for (at, slot) in joining.iter().enumerate().filter(|&(at, slot)| self.slots.get(at) != Some(slot)) {
            assign(slot.instance, at as u32);
        }
        self.slots = joining;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::collections::BTreeMap;

    /// Has each node leave if it has a slot, or else join. Returns how many slots were assigned.
    fn toggle(slots: &mut Slots, assigned: &mut BTreeMap<u32, u32>, nodes: impl IntoIterator<Item = u32>) -> usize {
        for node in nodes {
            match assigned.remove(&node) {
                Some(slot) => slots.leave(slot),
                None => slots.join(Slot { node_number: node, instance: node }),
            }
        }
        let mut count = 0;
        slots.settle(|node, slot| {
            assigned.insert(node, slot);
            count += 1;
        });
        count
    }

    proptest! {
        #[test]
        fn slots_rise_with_node_numbers(steps in prop::collection::vec(prop::collection::hash_set(0..24u32, 0..8), 0..30)) {
            let mut slots = Slots::default();
            let mut assigned = BTreeMap::new();
            for nodes in steps {
                toggle(&mut slots, &mut assigned, nodes);
                prop_assert_eq!(assigned.len(), slots.count());
                prop_assert!(assigned.values().chain([&slots.capacity()]).is_sorted_by(|a, b| a < b));
                prop_assert!(slots.capacity() as usize <= (4 * slots.count()).max(1));
            }
        }
    }

    #[test]
    fn leaving_returning_and_appending_move_no_other() {
        let mut slots = Slots::default();
        let mut assigned = BTreeMap::new();
        let counts = [0..1000, 500..501, 500..501, 1000..1001].map(|nodes| toggle(&mut slots, &mut assigned, nodes));
        assert_eq!(counts, [1000, 0, 1, 1]);
    }
}
