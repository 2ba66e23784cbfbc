/* Each mistake that a caller can make gives its status and a text: mistakes SCENE */

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <vizir.h>

static int failures;

#define EXPECT(call, status, words)                                          \
    if ((call) != (status) || !strstr(vizir_error(), words)) {               \
        failures += printf("line %d gave \"%s\"\n", __LINE__, vizir_error()); \
    }

#define ENSURE(condition)                                  \
    if (!(condition)) {                                    \
        failures += printf("line %d is false\n", __LINE__); \
    }

/* A batch moves all of its nodes or none. */
static void place_two(VizirEngine engine) {
    const double positions[6] = {1, 0, 0, 0, 2, 0}, rotations[8] = {0, 0, 0, 1, 0, 0, 0, 0};
    const char *where = "{\"cmd\": \"get\", \"node\": \"Hook\"}", *reply;
    VizirNode nodes[2] = {0, 0};
    EXPECT(vizir_node(engine, "Trolley", &nodes[0]), VIZIR_OK, "");
    EXPECT(vizir_place_many(engine, 2, nodes, positions, NULL), VIZIR_STALE, "node");
    ENSURE(vizir_error_kind() == VIZIR_ERROR_NOT_FOUND);
    EXPECT(vizir_node(engine, "Hook", &nodes[1]), VIZIR_OK, "");
    EXPECT(vizir_place_many(engine, 2, nodes, positions, rotations), VIZIR_ERROR, "no length");
    ENSURE(vizir_error_kind() == VIZIR_ERROR_INVALID_INPUT);
    EXPECT(vizir_place_many(engine, 2, NULL, positions, NULL), VIZIR_ERROR, "nodes is NULL");
    EXPECT(vizir_place_many(engine, 0, NULL, NULL, NULL), VIZIR_OK, "");
    EXPECT(vizir_command(engine, where, &reply), VIZIR_OK, "");
    ENSURE(strstr(reply, "[0.0,-1.0,-5.0]"));
    EXPECT(vizir_place_many(engine, 2, nodes, positions, NULL), VIZIR_OK, "");
    ENSURE(vizir_error_kind() == VIZIR_ERROR_NONE);
    EXPECT(vizir_command(engine, where, &reply), VIZIR_OK, "");
    ENSURE(strstr(reply, "[1.0,2.0,0.0]"));
}

int main(int count, char **words) {
    const char *scene = words[count - 1], *blind = "{\"draw\": false}", *text;
    const double far[3] = {INFINITY, 0, 0}, near[3] = {1, 2, 3};
    const VizirWindow nowhere = {NULL, 0};
    VizirEngine engine, other;
    VizirNode node, again;
    uint8_t rgb[12];

    EXPECT(vizir_open(NULL, NULL, NULL, &engine), VIZIR_ERROR, "scene is NULL");
    EXPECT(vizir_open(scene, NULL, NULL, NULL), VIZIR_ERROR, "engine is NULL");
    EXPECT(vizir_open("lost.dae", NULL, NULL, &engine), VIZIR_ERROR, "lost.dae");
    EXPECT(vizir_open(scene, "{\"mssa\": 1}", NULL, &engine), VIZIR_ERROR, "mssa");
    EXPECT(vizir_open(scene, NULL, &nowhere, &engine), VIZIR_ERROR, "window");
    EXPECT(vizir_advance(0, 1), VIZIR_STALE, "engine");
    EXPECT(vizir_open(scene, blind, NULL, &engine), VIZIR_OK, "");
    EXPECT(vizir_open(scene, blind, NULL, &other), VIZIR_OK, "");
    EXPECT(vizir_warnings(other, &text), VIZIR_OK, "");
    ENSURE(strstr(text, "a.scene.xml:1") && strstr(text, "colour"));
    place_two(other);

    EXPECT(vizir_command(engine, "{", &text), VIZIR_ERROR, "EOF");
    EXPECT(vizir_command(engine, "\xff", NULL), VIZIR_ERROR, "UTF-8");
    EXPECT(vizir_command(engine, "{\"cmd\": \"get\", \"node\": \"a\\u0000b\"}", NULL), VIZIR_ERROR, "a\\0b");
    EXPECT(vizir_advance(engine, NAN), VIZIR_ERROR, "NaN");
    EXPECT(vizir_picture(engine, 2, 3, rgb, sizeof rgb), VIZIR_ERROR, "18 bytes");
    EXPECT(vizir_picture(engine, 2, 2, rgb, sizeof rgb), VIZIR_ERROR, "no renderer");
    ENSURE(vizir_error_kind() == VIZIR_ERROR_UNSUPPORTED);
    EXPECT(vizir_present(engine, 2, 2), VIZIR_ERROR, "window");

    EXPECT(vizir_node(engine, "Hook", &node), VIZIR_OK, "");
    EXPECT(vizir_place(engine, node, far, NULL), VIZIR_ERROR, "finite");
    EXPECT(vizir_place(other, node, near, NULL), VIZIR_STALE, "node");
    EXPECT(vizir_command(engine, "{\"cmd\": \"remove\", \"node\": \"Hook\"}", NULL), VIZIR_OK, "");
    EXPECT(vizir_command(engine, "{\"cmd\": \"add\", \"name\": \"Hook\"}", NULL), VIZIR_OK, "");
    EXPECT(vizir_place(engine, node, near, NULL), VIZIR_STALE, "node");
    EXPECT(vizir_node(engine, "Hook", &again), VIZIR_OK, "");
    EXPECT(vizir_place(engine, again, near, NULL), VIZIR_OK, "");
    EXPECT(vizir_events(engine, &text), VIZIR_OK, "");
    puts(text);

    EXPECT(vizir_close(engine), VIZIR_OK, "");
    EXPECT(vizir_close(engine), VIZIR_STALE, "engine");
    EXPECT(vizir_place(engine, again, near, NULL), VIZIR_STALE, "engine");
    EXPECT(vizir_close(other), VIZIR_OK, "");
    return failures != 0;
}
