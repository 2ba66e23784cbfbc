/* Embree's side of the benchmark. It reads meshes and instances from stdin, and then batches of rays, for each of which
   it writes the seconds that it took and a distance for each ray. With no instances, the one mesh is the scene. */
#include <embree3/rtcore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void take(void *into, size_t size, size_t count) {
    if (fread(into, size, count, stdin) != count) exit(0);
}

static uint32_t number(void) {
    uint32_t value;
    take(&value, sizeof value, 1);
    return value;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static RTCScene new_scene(RTCDevice device) {
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_HIGH);
    return scene;
}

static RTCScene read_mesh(RTCDevice device) {
    uint32_t corners = number();
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    take(rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, 12, corners), 12, corners);
    uint32_t *indices = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, 12, corners / 3);
    for (uint32_t index = 0; index < corners; index++) indices[index] = index;
    rtcCommitGeometry(mesh);
    RTCScene scene = new_scene(device);
    rtcAttachGeometry(scene, mesh);
    rtcCommitScene(scene);
    return scene;
}

static RTCScene read_scene(RTCDevice device) {
    uint32_t count = number();
    RTCScene *meshes = malloc(count * sizeof *meshes), scene = new_scene(device);
    for (uint32_t index = 0; index < count; index++) meshes[index] = read_mesh(device);
    if ((count = number()) == 0) return meshes[0];
    while (count--) {
        float columns[12];
        RTCGeometry instance = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_INSTANCE);
        rtcSetGeometryInstancedScene(instance, meshes[number()]);
        take(columns, sizeof columns, 1);
        rtcSetGeometryTransform(instance, 0, RTC_FORMAT_FLOAT3X4_COLUMN_MAJOR, columns);
        rtcCommitGeometry(instance);
        rtcAttachGeometry(scene, instance);
    }
    rtcCommitScene(scene);
    return scene;
}

int main(void) {
    RTCScene scene = read_scene(rtcNewDevice("threads=1"));
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    for (;;) {
        uint32_t is_shadow = number(), count = number();
        float (*rays)[7] = malloc(count * sizeof *rays), *distances = malloc(count * sizeof *distances);
        take(rays, sizeof *rays, count);
        double seconds = -now();
        for (uint32_t index = 0; index < count; index++) {
            const float *ray = rays[index];
            struct RTCRayHit query;
            query.ray = (struct RTCRay){ray[0], ray[1], ray[2], 0, ray[3], ray[4], ray[5], 0, ray[6], ~0u, 0, 0};
            query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
            if (is_shadow) rtcOccluded1(scene, &context, &query.ray);
            else rtcIntersect1(scene, &context, &query);
            distances[index] = query.ray.tfar < 0 ? -1 : query.ray.tfar;
        }
        seconds += now();
        fwrite(&seconds, sizeof seconds, 1, stdout);
        fwrite(distances, sizeof *distances, count, stdout);
        fflush(stdout);
        free(rays);
        free(distances);
    }
}
