#ifndef QUATERNION
#define QUATERNION

// Turns a vector by a unit quaternion.
fn rotated_by_quaternion(vector: vec3f, rotation: vec4f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

#endif
