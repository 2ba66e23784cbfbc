/* Vizir's engine for C and C++; see docs/c-api.md. cbindgen writes this file from capi/src/. */

#ifndef VIZIR_H
#define VIZIR_H

#include <stddef.h>
#include <stdint.h>

// How a call went. Unless it is `VIZIR_OK`, `vizir_error` says why.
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

// Opens a scene file, a folder or a Collada file. `options` is a JSON object or NULL. With a `window`, `vizir_present`
// draws into that.
//
// # Safety
// Texts end in a 0. A window and its display stay open until `vizir_close`.
enum VizirStatus vizir_open(const char *scene,
                            const char *options,
                            const struct VizirWindow *window,
                            VizirEngine *engine);

// Ends an engine's recording, saves its ground and frees it. Its handle and its nodes' are stale from then on.
enum VizirStatus vizir_close(VizirEngine engine);

// Runs a command, which is a JSON object as `vizir serve` takes them. Unless `reply` is NULL, it gets a JSON object
// with the answer's fields, which lasts until this thread's next `vizir_command` or `vizir_events`.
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
