// Linear blend skinning, with any number of joints a vertex.

fn joint_matrix(first_row: u32, joint: u32) -> mat3x4f {
    let row = first_row + 3u * joint;
    return mat3x4f(rows[row], rows[row + 1u], rows[row + 2u]);
}

// Returns the rows of a vertex's transform. The arguments are the first part of vertex input 11, and inputs 3, 4 and 13.
fn skin_matrix(first_row: u32, joints: vec4u, weights: vec4f, further: vec2u) -> mat3x4f {
    var skin = mat3x4f();
    for (var rank = 0; rank < 4; rank++) {
        skin += joint_matrix(first_row, joints[rank]) * weights[rank];
    }
    if further.x < further.y {
        // The row before a model's matrices says where its geometry's further influences start. A row holds two of
        // them, each a joint and a weight. The first four joints share what they leave.
        let start = u32(rows[first_row - 1u].x);
        let first_four = skin;
        for (var index = further.x; index < further.y; index++) {
            let pair = rows[start + index / 2u];
            let influence = select(pair.xy, pair.zw, index % 2u == 1u);
            skin += (joint_matrix(first_row, u32(influence.x)) - first_four) * influence.y;
        }
    }
    return skin;
}
