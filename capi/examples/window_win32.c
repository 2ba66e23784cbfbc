/* Plays a scene in the application's own Win32 window, and prints the colour in its middle: window_win32 SCENE FRAMES
 *
 * It starts at wmain, since main's arguments are not UTF-8. MinGW needs -municode for that, and -lgdi32. */

#include <stdio.h>
#include <stdlib.h>
#include <vizir.h>
#include <windows.h>

int wmain(int count, wchar_t **words) {
    char scene[4096];
    if (count != 3 || !WideCharToMultiByte(CP_UTF8, 0, words[1], -1, scene, sizeof scene, NULL, NULL)) {
        fprintf(stderr, "usage: window_win32 SCENE FRAMES\n");
        return 2;
    }
    HINSTANCE program = GetModuleHandleW(NULL);
    const WNDCLASSW kind = {.lpfnWndProc = DefWindowProcW, .hInstance = program, .lpszClassName = L"Trainer"};
    RegisterClassW(&kind);
    HWND own = CreateWindowW(kind.lpszClassName, L"Trainer", WS_POPUP | WS_VISIBLE, 0, 0, 640, 360, NULL, NULL, program, NULL);

    const VizirWindow window = {program, (uintptr_t)own};
    RECT now = {0};
    VizirEngine engine;
    VizirStatus status = vizir_open(scene, NULL, &window, &engine);
    for (int frame = 0; frame < _wtoi(words[2]) && status == VIZIR_OK; frame++) {
        for (MSG message; PeekMessageW(&message, NULL, 0, 0, PM_REMOVE);) {
            DispatchMessageW(&message);
        }
        GetClientRect(own, &now);
        vizir_advance(engine, 1 / 60.0);
        status = vizir_present(engine, now.right, now.bottom);
    }

    /* The window lies at the screen's corner. */
    HDC screen = GetDC(NULL);
    const COLORREF middle = GetPixel(screen, now.right / 2, now.bottom / 2);
    ReleaseDC(NULL, screen);
    if (status != VIZIR_OK || vizir_close(engine) != VIZIR_OK) {
        fprintf(stderr, "error: %s\n", vizir_error());
        return 1;
    }
    printf("%02x%02x%02x\n", GetRValue(middle), GetGValue(middle), GetBValue(middle));
    return !DestroyWindow(own);
}
