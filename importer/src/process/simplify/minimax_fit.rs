//! Finds the move of one position, and of its wedges' UVs, that makes the longest of some residuals shortest.
//!
//! This is Lawson's algorithm for Chebyshev approximation (1961): iteratively reweighted least squares, with each
//! weight multiplied by what is left of its residual.

use glam::{Mat2, Mat3A, Vec2, Vec3, Vec3A};

/// More iterations than these gain under a hundredth.
const ITERATIONS: usize = 2;

/// Tikhonov damping of the position's move and of a UV's, since many moves change no residual.
const POSITION_DAMPING: f32 = 0.01;
const UV_DAMPING: f32 = 0.005;

/// An offset that should be zero, and how a move changes it.
#[derive(Clone)]
pub struct Residual {
    pub offset: Vec3A,
    /// The share of the move that is added to it.
    pub coefficient: f32,
    pub kind: ResidualKind,
}

#[derive(Clone)]
pub enum ResidualKind {
    /// Only a move along this unit vector counts.
    Distance { direction: Vec3A },
    /// Any move counts, less the change of the UV of this index times the `tangents`.
    Texture { uv: usize, tangents: [Vec3A; 2] },
}

/// One UV's blocks of the normal equations.
#[derive(Clone, Copy)]
struct UvBlock {
    diagonal: Mat2,
    /// Couples u and v with the position.
    coupling: [Vec3A; 2],
    right_side: Vec2,
}

/// The buffers are reused from one fit to the next.
#[derive(Clone, Default)]
pub struct MinimaxFit {
    pub residuals: Vec<Residual>,
    weights: Vec<f32>,
    uv_blocks: Vec<UvBlock>,
    pub position_step: Vec3A,
    pub uv_steps: Vec<Vec2>,
}

fn outer_product(a: Vec3A, b: Vec3A) -> Mat3A {
    Mat3A::from_cols(a * b.x, a * b.y, a * b.z)
}

impl MinimaxFit {
    /// Sets the steps, and returns the square of the longest residual that they leave.
    pub fn solve(&mut self, uv_count: usize) -> f32 {
        self.weights.clear();
        self.weights.resize(self.residuals.len(), 1.0);
        let mut worst = 0.0f32;
        for _ in 0..ITERATIONS {
            self.solve_least_squares(uv_count);
            worst = 0.0;
            for (Residual { offset, coefficient, kind }, weight) in self.residuals.iter().zip(&mut self.weights) {
                let change = match *kind {
                    ResidualKind::Distance { direction } => direction * direction.dot(self.position_step),
                    ResidualKind::Texture { uv, tangents: [u, v] } => {
                        self.position_step - u * self.uv_steps[uv].x - v * self.uv_steps[uv].y
                    }
                };
                let left = (offset + change * coefficient).length_squared();
                *weight *= left.sqrt();
                worst = worst.max(left);
            }
            if worst == 0.0 {
                break;
            }
            let scale = worst.sqrt().recip();
            self.weights.iter_mut().for_each(|weight| *weight *= scale);
        }
        worst
    }

    fn solve_least_squares(&mut self, uv_count: usize) {
        self.uv_blocks.clear();
        self.uv_blocks
            .resize(uv_count, UvBlock { diagonal: Mat2::ZERO, coupling: [Vec3A::ZERO; 2], right_side: Vec2::ZERO });
        let mut matrix = Mat3A::ZERO;
        let mut right_side = Vec3A::ZERO;
        let mut isotropic = 0.0;
        let mut total_weight = 0.0;
        for (&Residual { offset, coefficient, ref kind }, weight) in self.residuals.iter().zip(&self.weights) {
            let linear = weight * coefficient;
            let quadratic = linear * coefficient;
            right_side -= offset * linear;
            total_weight += weight;
            match *kind {
                ResidualKind::Distance { direction } => matrix += outer_product(direction * quadratic, direction),
                ResidualKind::Texture { uv, tangents: [u, v] } => {
                    let block = &mut self.uv_blocks[uv];
                    block.diagonal += Mat2::from_cols_array(&[u.dot(u), u.dot(v), u.dot(v), v.dot(v)]) * quadratic;
                    let [with_u, with_v] = block.coupling;
                    block.coupling = [with_u - u * quadratic, with_v - v * quadratic];
                    block.right_side += Vec2::new(u.dot(offset), v.dot(offset)) * linear;
                    isotropic += quadratic;
                }
            }
        }
        matrix += Mat3A::from_diagonal(Vec3::splat(isotropic + POSITION_DAMPING * total_weight));
        // The Schur complement eliminates the UVs, and leaves each diagonal block inverted. A UV that no residual
        // involves stays as it is.
        for UvBlock { diagonal, coupling: [u, v], right_side: uv_side } in &mut self.uv_blocks {
            let damping = Mat2::from_diagonal(Vec2::new(diagonal.x_axis.x, diagonal.y_axis.y) * UV_DAMPING);
            *diagonal = (*diagonal + damping).try_inverse().unwrap_or(Mat2::ZERO);
            let [x, y] = [diagonal.x_axis, diagonal.y_axis].map(|column| *u * column.x + *v * column.y);
            matrix -= outer_product(x, *u) + outer_product(y, *v);
            right_side -= x * uv_side.x + y * uv_side.y;
        }
        let step = Some(matrix.inverse() * right_side).filter(|step| step.is_finite()).unwrap_or_default();
        let uv_step = |block: &UvBlock| {
            block.diagonal * (block.right_side - Vec2::from(block.coupling.map(|axis| axis.dot(step))))
        };
        self.position_step = step;
        self.uv_steps.clear();
        self.uv_steps.extend(self.uv_blocks.iter().map(uv_step));
    }
}
