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

/* A refused definition leaves its name free. */
static void define_badly(VizirEngine engine) {
    float positions[9] = {0, 0, 0, 1, 0, 0, 0, NAN, 0};
    const uint32_t indices[3] = {0, 1, 3};
    const uint8_t rgba[4] = {0, 0, 0, 255};
    VizirMesh mesh = {.vertex_count = 3};
    EXPECT(vizir_define_mesh(engine, "a", NULL), VIZIR_ERROR, "mesh is NULL");
    EXPECT(vizir_define_mesh(engine, "a", &mesh), VIZIR_ERROR, "positions is NULL");
    mesh.positions = positions;
    EXPECT(vizir_define_mesh(engine, "a", &mesh), VIZIR_ERROR, "positions: item 2: NaN");
    positions[7] = 1;
    mesh.index_count = 3;
    EXPECT(vizir_define_mesh(engine, "a", &mesh), VIZIR_ERROR, "indices is NULL");
    mesh.indices = indices;
    EXPECT(vizir_define_mesh(engine, "a", &mesh), VIZIR_ERROR, "index 3");
    mesh.vertex_count = (size_t)-1;
    EXPECT(vizir_define_mesh(engine, "a", &mesh), VIZIR_ERROR, "past the limit");
    ENSURE(vizir_error_kind() == VIZIR_ERROR_LIMIT_EXCEEDED);
    EXPECT(vizir_define_texture(engine, "a", 2, 1, rgba, sizeof rgba), VIZIR_ERROR, "8 bytes of RGBA, not 4");
    EXPECT(vizir_define_texture(engine, "a", 1, 1, NULL, 4), VIZIR_ERROR, "rgba is NULL");
    EXPECT(vizir_define_texture(engine, "a", 1, 1, rgba, sizeof rgba), VIZIR_OK, "");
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
    ENSURE(vizir_error_kind() == VIZIR_ERROR_NOT_FOUND);
    EXPECT(vizir_open(scene, "{\"mssa\": 1}", NULL, &engine), VIZIR_ERROR, "mssa");
    EXPECT(vizir_open(scene, NULL, &nowhere, &engine), VIZIR_ERROR, "window");
    ENSURE(vizir_error_kind() == VIZIR_ERROR_INVALID_INPUT);
    EXPECT(vizir_open("", "{\"content\": [\".\"]}", NULL, &engine), VIZIR_ERROR, "no content folders");
    EXPECT(vizir_advance(0, 1), VIZIR_STALE, "engine");
    EXPECT(vizir_open(scene, blind, NULL, &engine), VIZIR_OK, "");
    EXPECT(vizir_open(scene, blind, NULL, &other), VIZIR_OK, "");
    EXPECT(vizir_warnings(other, &text), VIZIR_OK, "");
    ENSURE(strstr(text, "a.scene.xml:1") && strstr(text, "colour"));
    place_two(other);
    define_badly(other);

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
