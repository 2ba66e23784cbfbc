/* Makes a scene with no files, a square with a texture of four colours, and writes its picture: from_memory OUT.ppm */

#include <stdio.h>
#include <stdlib.h>
#include <vizir.h>

enum { SIDE = 64 };

static void check(VizirStatus status) {
    if (status != VIZIR_OK) {
        fprintf(stderr, "error: %s\n", vizir_error());
        exit(1);
    }
}

int main(int count, char **words) {
    static const float positions[] = {-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0}, uvs[] = {0, 0, 1, 0, 1, 1, 0, 1};
    static const uint32_t indices[] = {0, 1, 2, 2, 3, 0};
    static uint8_t texels[SIDE][SIDE][4], rgb[3 * SIDE * SIDE];
    const VizirMesh square = {.vertex_count = 4, .positions = positions, .uvs = uvs, .index_count = 6, .indices = indices};
    VizirEngine engine;
    if (count != 2) {
        fprintf(stderr, "usage: from_memory OUT.ppm\n");
        return 2;
    }
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            texels[row][column][0] = column < SIDE / 2 ? 255 : 0; /* red on the left */
            texels[row][column][1] = row < SIDE / 2 ? 255 : 0;    /* green at the top */
            texels[row][column][3] = 255;
        }
    }

    check(vizir_open("", "{\"size\": [64, 64]}", NULL, &engine));
    check(vizir_define_mesh(engine, "square", &square));
    check(vizir_define_texture(engine, "quarters", SIDE, SIDE, (const uint8_t *)texels, sizeof texels));
    check(vizir_command(
        engine, "{\"cmd\": \"define_material\", \"name\": \"print\", \"color_map\": \"quarters\", \"unlit\": true}", NULL));
    check(vizir_command(engine, "{\"cmd\": \"add\", \"mesh\": \"square\", \"material\": \"print\"}", NULL));
    check(vizir_command(engine, "{\"cmd\": \"camera\", \"position\": [0, 0, 5], \"orthographic\": 2}", NULL));
    check(vizir_picture(engine, SIDE, SIDE, rgb, sizeof rgb));
    check(vizir_close(engine));

    FILE *file = fopen(words[1], "wb");
    if (!file || fprintf(file, "P6 %d %d 255\n", SIDE, SIDE) < 0 || !fwrite(rgb, sizeof rgb, 1, file) || fclose(file)) {
        perror(words[1]);
        return 1;
    }
    return 0;
}
