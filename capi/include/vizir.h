/* Vizir's engine for C and C++; see docs/c-api.md. cbindgen writes this file from capi/src/. */

#ifndef VIZIR_H
#define VIZIR_H

#include <stddef.h>
#include <stdint.h>

// The class of a failure. Each but `NONE` and `INTERNAL` is the `code` of that name in JSON, and more may be added.
typedef enum VizirErrorKind {
  // The call did not fail.
  VIZIR_ERROR_NONE = 0,
  // An argument or a command is malformed, out of range, or does not apply to its node.
  VIZIR_ERROR_INVALID_INPUT = 1,
  // A file or a resource is malformed.
  VIZIR_ERROR_INVALID_CONTENT = 2,
  // No node, camera, clip, resource or file has that name or handle.
  VIZIR_ERROR_NOT_FOUND = 3,
  // The input is past a stated limit.
  VIZIR_ERROR_LIMIT_EXCEEDED = 4,
  // The input is valid, but Vizir or the adapter cannot do it.
  VIZIR_ERROR_UNSUPPORTED = 5,
  // The process may not do that.
  VIZIR_ERROR_PERMISSION_DENIED = 6,
  // A recording has other content than the scene.
  VIZIR_ERROR_CONTENT_MISMATCH = 7,
  // The disk is full.
  VIZIR_ERROR_STORAGE_FULL = 8,
  // Any other failure of a file.
  VIZIR_ERROR_IO = 9,
  // There is no graphics adapter that can draw.
  VIZIR_ERROR_NO_ADAPTER = 10,
  // The graphics device was lost, and no other could take its place.
  VIZIR_ERROR_DEVICE_LOST = 11,
  // A fault of Vizir's own.
  VIZIR_ERROR_INTERNAL = 12,
} VizirErrorKind;

// The outcome of a call. Unless it is `VIZIR_OK`, `vizir_error` and `vizir_error_kind` say why.
typedef enum VizirStatus {
  // It was done.
  VIZIR_OK = 0,
  // It was refused, and nothing has changed.
  VIZIR_ERROR = 1,
  // The engine was closed, the node was removed, or the value never was a handle.
  VIZIR_STALE = 2,
  // A fault of Vizir's own. All that can still be done with the engine is to close it.
  VIZIR_PANIC = 3,
} VizirStatus;

// A window that the application has opened.
typedef struct VizirWindow {
  // Xlib's `Display *` or, on Windows, the `HINSTANCE`.
  void *display;
  // Xlib's `Window` or, on Windows, the `HWND`.
  size_t window;
} VizirWindow;

// An engine: a scene with its cameras and renderer. 0 is never one, and a number is never used twice.
typedef uint64_t VizirEngine;

// A node of an engine's scene.
typedef uint64_t VizirNode;

// The arrays of a triangle mesh, as in the `define_mesh` command. All but `positions` may be NULL.
typedef struct VizirMesh {
  // The number of vertices.
  size_t vertex_count;
  // 3 numbers for each vertex, in metres.
  const float *positions;
  // 3 numbers for each vertex. With NULL, they are computed from the triangles.
  const float *normals;
  // 2 numbers for each vertex. (0, 0) is a texture's bottom left corner.
  const float *uvs;
  // 4 bytes for each vertex: sRGB and straight alpha.
  const uint8_t *colors;
  // The length of `indices`.
  size_t index_count;
  // 3 for each triangle, anticlockwise from its front. With NULL and a count of 0, every 3 vertices are a triangle.
  const uint32_t *indices;
} VizirMesh;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.2.0".
const char *vizir_version(void);

// Why this thread's last call failed, or "". The string is valid until
// the thread's next call that returns a status.
const char *vizir_error(void);

// The class of this thread's last failure, or `VIZIR_ERROR_NONE`. It changes when `vizir_error` does.
enum VizirErrorKind vizir_error_kind(void);

// Opens a scene file, a folder or a model file, or for "" an empty scene. `options` is a JSON object or NULL. With a
// `window`, `vizir_present` draws into that.
//
// # Safety
// Strings are NUL-terminated. A window and its display stay open until `vizir_close`.
enum VizirStatus vizir_open(const char *scene,
                            const char *options,
                            const struct VizirWindow *window,
                            VizirEngine *engine);

// Gets the warnings from opening the engine, as a JSON array of strings. It is valid for as long as a reply of
// `vizir_command` is.
//
// # Safety
// `warnings` is NULL, which is an error, or can be written.
enum VizirStatus vizir_warnings(VizirEngine engine, const char **warnings);

// Ends an engine's recording, saves its blocks and frees it. Its handle and its nodes' are stale from then on.
enum VizirStatus vizir_close(VizirEngine engine);

// Runs a command, which is a JSON object as `vizir serve` takes them. Unless `reply` is NULL, it gets a JSON object
// with the answer's fields, which is valid until this thread's next `vizir_command`, `vizir_events` or
// `vizir_warnings`.
//
// # Safety
// The string is NUL-terminated.
enum VizirStatus vizir_command(VizirEngine engine, const char *command, const char **reply);

// Advances the engine's clock.
enum VizirStatus vizir_advance(VizirEngine engine, double seconds);

// Gets the events since the last call, as a JSON array. It is valid for as long as a reply of `vizir_command` is.
//
// # Safety
// `events` is NULL, which is an error, or can be written.
enum VizirStatus vizir_events(VizirEngine engine, const char **events);

// Finds a node by its name, or by its path where names repeat.
//
// # Safety
// The string is NUL-terminated.
enum VizirStatus vizir_node(VizirEngine engine, const char *name, VizirNode *node);

// Sets a node's position (x, y, z) and rotation (x, y, z, w), relative to its parent. NULL keeps one as it is.
//
// # Safety
// The arrays have 3 and 4 numbers.
enum VizirStatus vizir_place(VizirEngine engine, VizirNode node, const double *position, const double *rotation);

// Like `vizir_place` for `count` nodes. After an error none has moved, and a recording gets one command for all.
//
// # Safety
// `nodes` has `count` handles. `positions` has 3 numbers for each and `rotations` 4, unless it is NULL.
enum VizirStatus vizir_place_many(VizirEngine engine,
                                  size_t count,
                                  const VizirNode *nodes,
                                  const double *positions,
                                  const double *rotations);

// Runs the `define_mesh` command on arrays in memory, which it copies. The `add` command then shows the mesh.
//
// # Safety
// `name` is NUL-terminated. Each array of `mesh` is NULL, or has the length that its field states.
enum VizirStatus vizir_define_mesh(VizirEngine engine, const char *name, const struct VizirMesh *mesh);

// Runs the `define_texture` command on pixels in memory, which it copies: 4 bytes of sRGB and straight alpha for each,
// row by row from the top. A `define_material` command can then use the texture.
//
// # Safety
// `name` is NUL-terminated, and `rgba` has `size` bytes.
enum VizirStatus vizir_define_texture(VizirEngine engine,
                                      const char *name,
                                      uint32_t width,
                                      uint32_t height,
                                      const uint8_t *rgba,
                                      size_t size);

// Draws what the camera sees, as 3 bytes of sRGB for each pixel, row by row from the top.
//
// # Safety
// `rgb` has room for `size` bytes.
enum VizirStatus vizir_picture(VizirEngine engine, uint32_t width, uint32_t height, uint8_t *rgb, size_t size);

// Draws what the camera sees into the engine's window, which now has this size, and shows it at the screen's next
// refresh. While nothing can be shown, as at a size of 0, it does nothing.
enum VizirStatus vizir_present(VizirEngine engine, uint32_t width, uint32_t height);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VIZIR_H */
