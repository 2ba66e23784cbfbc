/* Moves the demo's trolley, asks where its hook is, and writes a picture: crane SCENE OUT.ppm */

#include <stdio.h>
#include <stdlib.h>
#include <vizir.h>

enum { WIDTH = 640, HEIGHT = 360 };

static void check(VizirStatus status) {
    if (status != VIZIR_OK) {
        fprintf(stderr, "error: %s\n", vizir_error());
        exit(1);
    }
}

int main(int count, char **words) {
    static uint8_t rgb[3 * WIDTH * HEIGHT];
    VizirEngine engine;
    VizirNode trolley;
    const char *reply;
    if (count != 3) {
        fprintf(stderr, "usage: crane SCENE OUT.ppm\n");
        return 2;
    }

    check(vizir_open(words[1], "{\"size\": [640, 360]}", NULL, &engine));
    check(vizir_node(engine, "Trolley", &trolley));
    for (int tick = 1; tick <= 50; tick++) {
        const double position[3] = {0.06 * tick, 0, 0};
        check(vizir_place(engine, trolley, position, NULL));
        check(vizir_advance(engine, 0.02));
    }
    check(vizir_command(engine, "{\"cmd\": \"get\", \"node\": \"Hook\"}", &reply));
    puts(reply);
    check(vizir_picture(engine, WIDTH, HEIGHT, rgb, sizeof rgb));
    check(vizir_close(engine));

    FILE *file = fopen(words[2], "wb");
    if (!file || fprintf(file, "P6 %d %d 255\n", WIDTH, HEIGHT) < 0 || !fwrite(rgb, sizeof rgb, 1, file) || fclose(file)) {
        perror(words[2]);
        return 1;
    }
    return 0;
}
