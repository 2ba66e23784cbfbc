//! Chooses one of many lights by an estimate of what it gives a point, in a time that grows with the logarithm of their number
//! (Conty Estevez and Kulla, "Importance Sampling of Many Lights with Adaptive Tree Splitting", 2018).

use super::sampling::{Choice, Reservoir, split};
use glam::Vec3A;
use std::ops::Range;

/// Among so many lights, each is asked for its own estimate.
const LEAF_SIZE: usize = 8;
/// A point within a box is taken to be this share of its half diagonal away from its lights.
const INNER_DISTANCE: f32 = 0.3;

/// A point that is to be lit.
#[derive(Clone, Copy)]
pub struct Receiver {
    pub position: Vec3A,
    /// Zero if light from all sides counts.
    pub normal: Vec3A,
}

impl Receiver {
    /// Returns the cosine to something at a distance, which rises so high above its horizon.
    pub fn cosine(&self, height: f32, distance: f32) -> f32 {
        if self.normal == Vec3A::ZERO { 1.0 } else { (height / distance).clamp(0.0, 1.0) }
    }
}

/// Where some lights are, and how bright.
#[derive(Clone, Copy, Default)]
pub struct LightBounds {
    /// The corners of the box around them.
    pub extent: [Vec3A; 2],
    /// The corners of the box outside which they give nothing.
    pub reach: [Vec3A; 2],
    /// The constant, linear and quadratic terms in the distance, of the reciprocal of their irradiance.
    pub falloff: Vec3A,
}

impl LightBounds {
    fn union(self, other: Self) -> Self {
        let around = |a: [Vec3A; 2], b: [Vec3A; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        Self {
            extent: around(self.extent, other.extent),
            reach: around(self.reach, other.reach),
            // This is exact for lights that fall off alike, and else gives too much light.
            falloff: (self.falloff.recip() + other.falloff.recip()).recip(),
        }
    }

    fn centre(&self) -> Vec3A {
        self.extent[0].midpoint(self.extent[1])
    }

    fn importance(&self, receiver: &Receiver) -> f32 {
        let &Receiver { position, normal } = receiver;
        if (position.cmplt(self.reach[0]) | position.cmpgt(self.reach[1])).any() {
            return 0.0;
        }
        let offset = self.centre() - position;
        let half_size = (self.extent[1] - self.extent[0]) / 2.0;
        let gap = (offset.abs() - half_size).max(Vec3A::ZERO);
        let distance_squared = (gap.length_squared() + (INNER_DISTANCE * half_size).length_squared()).max(1e-12);
        let distance = distance_squared.sqrt();
        let cosine = receiver.cosine(offset.dot(normal) + half_size.dot(normal.abs()), distance);
        cosine / self.falloff.dot(Vec3A::new(1.0, distance, distance_squared)).max(1e-30)
    }
}

pub trait TreeLight {
    fn bounds(&self) -> LightBounds;

    /// Estimates the irradiance that it gives, with no shadows.
    fn importance(&self, receiver: &Receiver) -> f32;
}

/// Chooses among a few lights by their own estimates.
pub fn choose_among<'a, T: TreeLight>(lights: &'a [T], receiver: &Receiver, random: f32) -> Option<Choice<&'a T>> {
    let mut reservoir = Reservoir::new(random);
    lights.iter().for_each(|light| reservoir.offer(light.importance(receiver), || light));
    reservoir.finish()
}

/// A binary tree that halves the lights at each level.
pub struct LightTree<T> {
    /// In the order of the leaves.
    pub lights: Vec<T>,
    /// The children of node n are 2n + 1 and 2n + 2.
    nodes: Vec<LightBounds>,
}

/// A node, with the lights below it.
struct Branch {
    node: usize,
    lights: Range<usize>,
}

impl Branch {
    fn is_leaf(&self) -> bool {
        self.lights.len() <= LEAF_SIZE
    }

    fn children(&self) -> [Self; 2] {
        let Range { start, end } = self.lights;
        let middle = start.midpoint(end);
        [Self { node: 2 * self.node + 1, lights: start..middle }, Self { node: 2 * self.node + 2, lights: middle..end }]
    }
}

impl<T: TreeLight> LightTree<T> {
    pub fn new(lights: Vec<T>) -> Self {
        let leaves = lights.len().div_ceil(LEAF_SIZE).next_power_of_two();
        let mut nodes = vec![LightBounds::default(); 2 * leaves - 1];
        let mut bounded: Vec<_> = lights.into_iter().map(|light| (light.bounds(), light)).collect();
        let mut pending = vec![Branch { node: 0, lights: 0..bounded.len() }];
        while let Some(branch) = pending.pop() {
            let own = &mut bounded[branch.lights.clone()];
            let bounds = own.iter().map(|(bounds, _)| *bounds).reduce(LightBounds::union).unwrap_or_default();
            nodes[branch.node] = bounds;
            if !branch.is_leaf() {
                let axis = (bounds.extent[1] - bounds.extent[0]).max_position();
                own.select_nth_unstable_by(own.len() / 2, |a, b| a.0.centre()[axis].total_cmp(&b.0.centre()[axis]));
                pending.extend(branch.children());
            }
        }
        Self { lights: bounded.into_iter().map(|(_, light)| light).collect(), nodes }
    }

    /// Descends to a leaf. `takes_first` gets the first child and its probability, and says whether to go there.
    fn descend(&self, receiver: &Receiver, mut takes_first: impl FnMut(&Branch, f32) -> bool) -> Option<Choice<&[T]>> {
        let mut branch = Branch { node: 0, lights: 0..self.lights.len() };
        let mut probability = 1.0;
        while !branch.is_leaf() {
            let [first, second] = branch.children();
            let weights = [first.node, second.node].map(|node| self.nodes[node].importance(receiver));
            let share = Some(weights[0] / (weights[0] + weights[1])).filter(|share| share.is_finite())?;
            let is_first = takes_first(&first, share);
            probability *= if is_first { share } else { 1.0 - share };
            branch = if is_first { first } else { second };
        }
        Some(Choice { item: &self.lights[branch.lights], probability })
    }

    pub fn choose(&self, receiver: &Receiver, mut random: f32) -> Option<Choice<&T>> {
        let leaf = self.descend(receiver, |_, share| split(&mut random, share))?;
        let Choice { item, probability } = choose_among(leaf.item, receiver, random)?;
        Some(Choice { item, probability: leaf.probability * probability })
    }

    /// Returns the probability that [`LightTree::choose`] gives the light of an index.
    pub fn probability(&self, index: usize, receiver: &Receiver) -> f32 {
        let Some(leaf) = self.descend(receiver, |first, _| first.lights.contains(&index)) else { return 0.0 };
        let total: f32 = leaf.item.iter().map(|light| light.importance(receiver)).sum();
        if total > 0.0 { leaf.probability * self.lights[index].importance(receiver) / total } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    struct Bulb<'a> {
        position: Vec3A,
        questions: &'a Cell<usize>,
    }

    impl TreeLight for Bulb<'_> {
        fn bounds(&self) -> LightBounds {
            LightBounds { extent: [self.position; 2], reach: [Vec3A::MIN, Vec3A::MAX], falloff: Vec3A::Z }
        }

        fn importance(&self, receiver: &Receiver) -> f32 {
            self.questions.set(self.questions.get() + 1);
            let offset = self.position - receiver.position;
            receiver.cosine(offset.dot(receiver.normal), offset.length()) / offset.length_squared()
        }
    }

    #[test]
    fn a_choice_among_a_thousand_lights_asks_a_few_and_is_unbiased() {
        const DRAWS: usize = 4096;
        let questions = Cell::new(0);
        let bulb = |index: i32| Bulb {
            position: Vec3A::new(3.0 * (index % 37) as f32, (index % 7 - 1) as f32, 3.0 * (index / 37) as f32),
            questions: &questions,
        };
        let tree = LightTree::new((0..1000).map(bulb).collect());
        let receiver = Receiver { position: Vec3A::new(40.0, 0.0, 31.0), normal: Vec3A::Y };
        let draws = (0..DRAWS).filter_map(|draw| tree.choose(&receiver, (draw as f32 + 0.5) / DRAWS as f32));
        let choices: Vec<_> = draws.collect();
        assert!(questions.get() <= DRAWS * LEAF_SIZE);

        let estimate: f32 = choices.iter().map(|choice| choice.item.importance(&receiver) / choice.probability).sum();
        let irradiance: f32 = tree.lights.iter().map(|light| light.importance(&receiver)).sum();
        assert!((estimate / DRAWS as f32 / irradiance - 1.0).abs() < 0.02);
        for choice in choices.iter().step_by(97) {
            let index = tree.lights.iter().position(|light| std::ptr::eq(light, choice.item)).unwrap();
            assert!((tree.probability(index, &receiver) / choice.probability - 1.0).abs() < 1e-4);
        }
    }
}
