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

// How a call went. Unless it is `VIZIR_OK`, `vizir_error` and `vizir_error_kind` say why.
typedef enum VizirStatus {
  // It was done.
  VIZIR_OK = 0,
  // It was refused, and nothing has changed.
  VIZIR_ERROR = 1,
  // The engine was closed, the node was removed, or the number never was a handle.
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

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *vizir_version(void);

// Why this thread's last call failed, or "". The text lasts until the thread's next call that gives a status.
const char *vizir_error(void);

// The class of this thread's last failure, or `VIZIR_ERROR_NONE`. It lasts as the text of `vizir_error` does.
enum VizirErrorKind vizir_error_kind(void);

// Opens a scene file, a folder or a Collada file. `options` is a JSON object or NULL. With a `window`, `vizir_present`
// draws into that.
//
// # Safety
// Texts end in a 0. A window and its display stay open until `vizir_close`.
enum VizirStatus vizir_open(const char *scene,
                            const char *options,
                            const struct VizirWindow *window,
                            VizirEngine *engine);

// Gives what was left out or approximated while the engine was opened, as a JSON array of texts. It lasts as the reply
// of `vizir_command` does.
//
// # Safety
// `warnings` is NULL, which is an error, or can be written.
enum VizirStatus vizir_warnings(VizirEngine engine, const char **warnings);

// Ends an engine's recording, saves its ground and frees it. Its handle and its nodes' are stale from then on.
enum VizirStatus vizir_close(VizirEngine engine);

// Runs a command, which is a JSON object as `vizir serve` takes them. Unless `reply` is NULL, it gets a JSON object
// with the answer's fields, which lasts until this thread's next `vizir_command`, `vizir_events` or
// `vizir_warnings`.
//
// # Safety
// The text ends in a 0.
enum VizirStatus vizir_command(VizirEngine engine, const char *command, const char **reply);

// Lets time pass.
enum VizirStatus vizir_advance(VizirEngine engine, double seconds);

// Takes what has happened since the last call, as a JSON array. It lasts as a reply does.
//
// # Safety
// `events` is NULL, which is an error, or can be written.
enum VizirStatus vizir_events(VizirEngine engine, const char **events);

// Finds a node by its name, or by its path where names repeat.
//
// # Safety
// The text ends in a 0.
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
