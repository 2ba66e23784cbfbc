// Linear blend skinning. Transforms are given by their rows, and `first_row` is the first part of vertex input 11.

fn joint_matrix(first_row: u32, joint: u32) -> mat3x4f {
    let row = first_row + 3u * joint;
    return mat3x4f(rows[row], rows[row + 1u], rows[row + 2u]);
}

// Returns the transform of a vertex by its first four joints, which are inputs 3 and 4.
fn skin_matrix(first_row: u32, joints: vec4u, weights: vec4f) -> mat3x4f {
    var skin = mat3x4f();
    for (var rank = 0; rank < 4; rank++) {
        skin += joint_matrix(first_row, joints[rank]) * weights[rank];
    }
    return skin;
}

// Blends in a vertex's further joints, whose range is input 13. The first four share what they leave. The engine defines
// HAS_FURTHER_JOINTS for a mesh that has any.
fn with_further_joints(first_four: mat3x4f, first_row: u32, range: vec2u) -> mat3x4f {
    // The row before a model's matrices says where its geometry's further influences start. A row holds two of them,
    // each a joint and a weight.
    let start = u32(rows[first_row - 1u].x);
    var skin = first_four;
    for (var index = range.x; index < range.y; index++) {
        let pair = rows[start + index / 2u];
        let influence = select(pair.xy, pair.zw, index % 2u == 1u);
        skin += (joint_matrix(first_row, u32(influence.x)) - first_four) * influence.y;
    }
    return skin;
}
