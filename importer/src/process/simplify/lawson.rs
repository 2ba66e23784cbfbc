//! Finds the move of one place, and of its vertices' UVs, that makes the longest of some gaps shortest.

use glam::{Mat2, Mat3A, Vec2, Vec3, Vec3A};

/// More rounds than these gain under a hundredth.
const ROUNDS: usize = 2;

/// What a move of the place, and one of its UVs, count for by themselves. Many moves change no gap.
const DAMPING: [f32; 2] = [0.01, 0.005];

/// A gap, and how a move changes it.
#[derive(Clone)]
pub struct Row {
    pub gap: Vec3A,
    /// The share of the move that it takes.
    pub share: f32,
    pub kind: Kind,
}

#[derive(Clone)]
pub enum Kind {
    /// Only a move along this unit vector counts.
    Along(Vec3A),
    /// Any move counts, less the way that a change of the UV pair of this number makes along these axes.
    Slide(usize, [Vec3A; 2]),
}

/// Its lists are kept for their memory.
#[derive(Clone, Default)]
pub struct Lawson {
    pub rows: Vec<Row>,
    weights: Vec<f32>,
    pairs: Vec<Pair>,
    /// The place's move, and each UV pair's.
    pub step: Vec3A,
    pub shifts: Vec<Vec2>,
}

/// A UV pair's part of the normal equations.
#[derive(Clone, Copy)]
struct Pair {
    own: Mat2,
    mixed: [Vec3A; 2],
    pull: Vec2,
}

fn outer(a: Vec3A, b: Vec3A) -> Mat3A {
    Mat3A::from_cols(a * b.x, a * b.y, a * b.z)
}

impl Lawson {
    /// Lawson's method: least squares, again and again, with each weight multiplied by what is left of its gap. Gives
    /// the square of the longest gap that is left.
    pub fn solve(&mut self, pairs: usize) -> f32 {
        self.weights.clear();
        self.weights.resize(self.rows.len(), 1.0);
        let mut worst = 0.0;
        for _ in 0..ROUNDS {
            self.least_squares(pairs);
            worst = 0.0f32;
            for (Row { gap, share, kind }, weight) in self.rows.iter().zip(&mut self.weights) {
                let change = match *kind {
                    Kind::Along(direction) => direction * direction.dot(self.step),
                    Kind::Slide(pair, [u, v]) => self.step - u * self.shifts[pair].x - v * self.shifts[pair].y,
                };
                let left = (gap + change * share).length_squared();
                (*weight, worst) = (*weight * left.sqrt(), worst.max(left));
            }
            if worst == 0.0 {
                break;
            }
            let scale = worst.sqrt().recip();
            self.weights.iter_mut().for_each(|weight| *weight *= scale);
        }
        worst
    }

    fn least_squares(&mut self, pairs: usize) {
        self.pairs.clear();
        self.pairs.resize(pairs, Pair { own: Mat2::ZERO, mixed: [Vec3A::ZERO; 2], pull: Vec2::ZERO });
        let (mut matrix, mut pull, mut stiffness, mut total) = (Mat3A::ZERO, Vec3A::ZERO, 0.0, 0.0);
        for (&Row { gap, share, ref kind }, weight) in self.rows.iter().zip(&self.weights) {
            let (once, twice) = (weight * share, weight * share * share);
            (pull, total) = (pull - gap * once, total + weight);
            match *kind {
                Kind::Along(direction) => matrix += outer(direction * twice, direction),
                Kind::Slide(pair, [u, v]) => {
                    let (pair, both) = (&mut self.pairs[pair], u.dot(v));
                    pair.own += Mat2::from_cols_array(&[u.dot(u), both, both, v.dot(v)]) * twice;
                    pair.mixed = [pair.mixed[0] - u * twice, pair.mixed[1] - v * twice];
                    pair.pull += Vec2::new(u.dot(gap), v.dot(gap)) * once;
                    stiffness += twice;
                }
            }
        }
        matrix += Mat3A::from_diagonal(Vec3::splat(stiffness + DAMPING[0] * total));
        // The UVs are eliminated first. A pair that no row holds stays as it is.
        for Pair { own, mixed: [u, v], pull: own_pull } in &mut self.pairs {
            let damped = *own + Mat2::from_diagonal(Vec2::new(own.x_axis.x, own.y_axis.y) * DAMPING[1]);
            *own = damped.try_inverse().unwrap_or(Mat2::ZERO);
            let [x, y] = [own.x_axis, own.y_axis].map(|column| *u * column.x + *v * column.y);
            matrix -= outer(x, *u) + outer(y, *v);
            pull -= x * own_pull.x + y * own_pull.y;
        }
        self.step = Some(matrix.inverse() * pull).filter(|step| step.is_finite()).unwrap_or_default();
        let shift = |it: &Pair| it.own * (it.pull - Vec2::from(it.mixed.map(|axis| axis.dot(self.step))));
        self.shifts.clear();
        self.shifts.extend(self.pairs.iter().map(shift));
    }
}
