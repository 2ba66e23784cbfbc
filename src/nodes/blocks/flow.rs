//! Which weights a network of limited links cannot carry to the ground: a maximum flow, and its least cut.

/// More than any link will have to carry.
pub const UNLIMITED: u64 = u64::MAX / 2;

/// Node 0 is the ground.
pub struct Network {
    /// What each node has not passed on.
    loads: Vec<u64>,
    /// For each node, the links that leave it.
    leaving: Vec<Vec<u32>>,
    /// Where each leads, and how much more it can take. Link `n ^ 1` is the way back of link `n`.
    links: Vec<(usize, u64)>,
}

impl Network {
    pub const GROUND: usize = 0;

    pub fn new() -> Self {
        Self { loads: vec![0], leaving: Vec::new(), links: Vec::new() }
    }

    pub fn add(&mut self, weight: u64) -> usize {
        self.loads.push(weight);
        self.loads.len() - 1
    }

    pub fn link(&mut self, from: usize, to: usize, limit: u64) {
        self.links.extend([(to, limit), (from, 0)]);
    }

    /// The nodes that links with room lead to from `found`, or with `back` 1 lead from. Gives them from the nearest,
    /// and each node's distance.
    fn search(&self, mut found: Vec<usize>, back: u32) -> (Vec<usize>, Vec<u32>) {
        let (mut distances, mut done) = (vec![u32::MAX; self.loads.len()], 0);
        found.iter().for_each(|&node| distances[node] = 0);
        while let Some(&node) = found.get(done) {
            for &link in &self.leaving[node] {
                let other = self.links[link as usize].0;
                if self.links[(link ^ back) as usize].1 > 0 && distances[other] == u32::MAX {
                    distances[other] = distances[node] + 1;
                    found.push(other);
                }
            }
            done += 1;
        }
        (found, distances)
    }

    /// The set of nodes whose weight most exceeds the links out of it; of several, the smallest. There is only one
    /// such set, so the order of nodes and links does not matter.
    pub fn overloaded(mut self) -> Vec<usize> {
        if self.links.iter().all(|&(to, _)| to != Self::GROUND) {
            return (1..self.loads.len()).collect();
        }
        self.leaving.resize(self.loads.len(), Vec::new());
        (0..self.links.len()).for_each(|link| self.leaving[self.links[link ^ 1].0].push(link as u32));
        loop {
            let (order, distances) = self.search(vec![Self::GROUND], 1);
            if order[1..].iter().all(|&node| self.loads[node] == 0) {
                break;
            }
            for &node in order[1..].iter().rev() {
                for link in self.leaving[node].iter().map(|&link| link as usize) {
                    let (other, room) = self.links[link];
                    let passed = if distances[other] < distances[node] { room.min(self.loads[node]) } else { 0 };
                    self.links[link].1 -= passed;
                    self.links[link ^ 1].1 += passed;
                    self.loads[node] -= passed;
                    self.loads[other] += passed;
                }
            }
        }
        self.search((1..self.loads.len()).filter(|&node| self.loads[node] > 0).collect(), 0).0
    }
}
