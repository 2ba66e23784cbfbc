#version 450
// What stands before every GLSL section once it is rewritten. The blocks are the start of those in engine.wgsl.

layout(set = 0, binding = 0) uniform VzFrame {
    mat4 shadow_from_world[4];
    vec4 shadow_splits;
    vec4 light_position;
    vec4 light_direction;
    vec3 light_color;
    float shadow_map_size;
    float shadow_bias;
    mat4 view_from_world;
    mat4 world_from_view;
    mat4 gl_clip_from_view;
    mat4 gl_clip_from_world;
    mat4 world_from_gl_clip;
    vec3 eye;
    float time;
    vec2 size;
    float depth_sign;
} vz;

struct VzInstance {
    vec4 x;
    vec4 y;
    vec4 z;
    uint first_row;
    uint node;
};

layout(std430, set = 0, binding = 1) readonly buffer VzInstances { VzInstance vz_instances[]; };
layout(std430, set = 0, binding = 2) readonly buffer VzRows { vec4 vz_rows[]; };

uint vz_instance;
vec4 vz_FragData[4];
vec4 vz_FragCoord;
float vz_FragDepth;
float vz_PointSize;

mat4 vz_world() {
    VzInstance own = vz_instances[vz_instance];
    return transpose(mat4(own.x, own.y, own.z, vec4(0.0, 0.0, 0.0, 1.0)));
}

mat3 vz_normals() {
    VzInstance own = vz_instances[vz_instance];
    vec3 x = cross(own.y.xyz, own.z.xyz);
    return transpose(mat3(x, cross(own.z.xyz, own.x.xyz), cross(own.x.xyz, own.y.xyz))) * (1.0 / dot(own.x.xyz, x));
}

vec4 vz_row(int index) { return vz_rows[vz_instances[vz_instance].first_row + uint(index)]; }
vec4 vz_skinMatRows(int index) { return vz_row(index); }
vec3 vz_parPosArray(int index) { return vz_row(3 * index).xyz; }
vec2 vz_parSizeAndRotArray(int index) { return vz_row(3 * index + 1).xy; }
vec4 vz_parColorArray(int index) { return vz_row(3 * index + 2); }

vec4 vz_clip(vec4 at) { return vec4(at.x, -at.y, (at.w + vz.depth_sign * at.z) * 0.5, at.w); }
// Between OpenGL's depth and the target's, either way.
float vz_depth(float depth) { return vz.depth_sign > 0.0 ? depth : 1.0 - depth; }

mat2 vz_matrixCompMult(mat2 a, mat2 b) { return mat2(a[0] * b[0], a[1] * b[1]); }
mat3 vz_matrixCompMult(mat3 a, mat3 b) { return mat3(a[0] * b[0], a[1] * b[1], a[2] * b[2]); }
mat4 vz_matrixCompMult(mat4 a, mat4 b) { return mat4(a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]); }

mat2 vz_mat2(float a) { return mat2(a); }
mat2 vz_mat2(vec4 a) { return mat2(a.xy, a.zw); }
mat2 vz_mat2(mat2 a) { return a; }
mat2 vz_mat2(mat3 a) { return mat2(a); }
mat2 vz_mat2(mat4 a) { return mat2(a); }
