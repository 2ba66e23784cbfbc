/* Plays a scene in the application's own X11 window, and prints the colour in its middle: window SCENE FRAMES */

#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <stdio.h>
#include <stdlib.h>
#include <vizir.h>

int main(int count, char **words) {
    Display *display = XOpenDisplay(NULL);
    if (count != 3 || !display) {
        fprintf(stderr, "usage: window SCENE FRAMES, with an X display\n");
        return 2;
    }
    Window own = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 640, 360, 0, 0, 0);
    XMapWindow(display, own);
    XSync(display, False);

    const VizirWindow window = {display, own};
    XWindowAttributes now = {0};
    VizirEngine engine;
    VizirStatus status = vizir_open(words[1], NULL, &window, &engine);
    for (int frame = 0; frame < atoi(words[2]) && status == VIZIR_OK; frame++) {
        XGetWindowAttributes(display, own, &now);
        vizir_advance(engine, 1 / 60.0);
        status = vizir_present(engine, now.width, now.height);
    }
    if (status != VIZIR_OK || vizir_close(engine) != VIZIR_OK) {
        fprintf(stderr, "error: %s\n", vizir_error());
        return 1;
    }

    XImage *middle = XGetImage(display, own, now.width / 2, now.height / 2, 1, 1, AllPlanes, ZPixmap);
    printf("%06lx\n", XGetPixel(middle, 0, 0) & 0xffffff);
    XDestroyImage(middle);
    return XCloseDisplay(display);
}
