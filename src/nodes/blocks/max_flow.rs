//! Finds the weights that a network of limited edges cannot carry to the ground, as the minimum cut of a maximum preflow.
//!
//! It is push-relabel (Goldberg and Tarjan 1988), with a global relabelling by breadth-first search before each round.

/// A capacity above any flow.
pub const UNLIMITED: u64 = u64::MAX / 2;

#[derive(Clone, Copy)]
struct Edge {
    to: usize,
    residual_capacity: u64,
}

/// The way in which a search follows edges.
#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

struct Search {
    /// The nodes that were reached, from the nearest.
    order: Vec<usize>,
    /// By node.
    distances: Vec<u32>,
}

pub struct FlowNetwork {
    /// By node, the weight that it has not passed on.
    excess: Vec<u64>,
    /// By node, the edges that leave it.
    outgoing: Vec<Vec<u32>>,
    /// Edge `n ^ 1` is the reverse of edge `n`.
    edges: Vec<Edge>,
}

impl FlowNetwork {
    /// The sink. Other nodes are numbered from 1, in the order in which they are added.
    pub const GROUND: usize = 0;

    pub fn new() -> Self {
        Self { excess: vec![0], outgoing: Vec::new(), edges: Vec::new() }
    }

    pub fn add_node(&mut self, weight: u64) -> usize {
        self.excess.push(weight);
        self.excess.len() - 1
    }

    pub fn add_edge(&mut self, from: usize, to: usize, capacity: u64) {
        self.edges.extend([Edge { to, residual_capacity: capacity }, Edge { to: from, residual_capacity: 0 }]);
    }

    /// Searches the residual graph breadth first.
    fn search(&self, starts: Vec<usize>, direction: Direction) -> Search {
        let mut distances = vec![u32::MAX; self.excess.len()];
        starts.iter().for_each(|&node| distances[node] = 0);
        let mut order = starts;
        let mut visited = 0;
        while let Some(&node) = order.get(visited) {
            for edge in self.outgoing[node].iter().map(|&edge| edge as usize) {
                let other = self.edges[edge].to;
                let followed = match direction {
                    Direction::Forward => edge,
                    Direction::Backward => edge ^ 1,
                };
                if self.edges[followed].residual_capacity > 0 && distances[other] == u32::MAX {
                    distances[other] = distances[node] + 1;
                    order.push(other);
                }
            }
            visited += 1;
        }
        Search { order, distances }
    }

    /// Returns the set of nodes whose weight most exceeds the capacity of the edges out of it; of several, the smallest.
    /// There is only one such set, so the order of nodes and edges does not matter.
    pub fn overloaded(mut self) -> Vec<usize> {
        if self.edges.iter().all(|edge| edge.to != Self::GROUND) {
            return (1..self.excess.len()).collect();
        }
        self.outgoing.resize(self.excess.len(), Vec::new());
        (0..self.edges.len()).for_each(|edge| self.outgoing[self.edges[edge ^ 1].to].push(edge as u32));
        loop {
            let Search { order, distances } = self.search(vec![Self::GROUND], Direction::Backward);
            if order[1..].iter().all(|&node| self.excess[node] == 0) {
                break;
            }
            for &node in order[1..].iter().rev() {
                for edge in self.outgoing[node].iter().map(|&edge| edge as usize) {
                    let Edge { to, residual_capacity } = self.edges[edge];
                    let pushed =
                        if distances[to] < distances[node] { residual_capacity.min(self.excess[node]) } else { 0 };
                    self.edges[edge].residual_capacity -= pushed;
                    self.edges[edge ^ 1].residual_capacity += pushed;
                    self.excess[node] -= pushed;
                    self.excess[to] += pushed;
                }
            }
        }
        let with_excess = (1..self.excess.len()).filter(|&node| self.excess[node] > 0);
        self.search(with_excess.collect(), Direction::Forward).order
    }
}
