/* A Vulkan driver for tests: lavapipe, with resets at the calls that a test chooses.
 *
 * The file that DRIVER_SCRIPT names is taken whenever it appears. Each of its lines is a function's name, or * for any,
 * and how many calls of that still work. The next one resets the driver, which is told on stderr, and then the next
 * line applies. A line for vkCreateDevice makes that one call fail, as while a driver restarts.
 *
 * After a reset every call below fails. As in Direct3D 12, there is no new device until the lost one is destroyed.
 *
 * With DRIVER_TINY_VIEWPORTS set it states a limit that wgpu does not read, so that the validation layers object.
 * With DRIVER_NO_BLENDING set it draws wrongly, and reports nothing. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static VkDevice open_device;
static bool is_lost;

static FILE *script;
static char target[64];
static int calls_left = -1;

/* Counts a call, and gives whether the script has it fail. */
static bool is_due(const char *name) {
    const char *path = getenv("DRIVER_SCRIPT");
    if (!script && path && (script = fopen(path, "r"))) unlink(path);
    if (script && calls_left < 0 && fscanf(script, "%63s %d", target, &calls_left) != 2) {
        fclose(script);
        script = NULL;
    }
    if (calls_left < 0 || (strcmp(target, name) && (strcmp(target, "*") || !open_device))) return false;
    if (calls_left-- > 0) return false;
    fprintf(stderr, "the test driver fails %s\n", name);
    return true;
}

static PFN_vkDeviceWaitIdle real_vkDeviceWaitIdle;

static bool has_failed(const char *name) {
    if (!is_lost && is_due(name)) {
        /* A reset stops all work, so the application may free what that used. */
        real_vkDeviceWaitIdle(open_device);
        is_lost = true;
    }
    return is_lost;
}

#define FALLIBLE(name, parameters, arguments)                                        \
    static PFN_##name real_##name;                                                   \
    static VkResult own_##name parameters {                                          \
        pthread_mutex_lock(&mutex);                                                  \
        VkResult result = has_failed(#name) ? VK_ERROR_DEVICE_LOST : real_##name arguments; \
        pthread_mutex_unlock(&mutex);                                                \
        return result;                                                               \
    }

FALLIBLE(vkDeviceWaitIdle, (VkDevice device), (device))
FALLIBLE(vkQueueWaitIdle, (VkQueue queue), (queue))
FALLIBLE(vkQueueSubmit, (VkQueue queue, uint32_t count, const VkSubmitInfo *work, VkFence fence),
         (queue, count, work, fence))
FALLIBLE(vkWaitSemaphores, (VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout), (device, info, timeout))
FALLIBLE(vkGetSemaphoreCounterValue, (VkDevice device, VkSemaphore semaphore, uint64_t *value), (device, semaphore, value))
FALLIBLE(vkCreateSwapchainKHR,
         (VkDevice device, const VkSwapchainCreateInfoKHR *info, const VkAllocationCallbacks *heap, VkSwapchainKHR *chain),
         (device, info, heap, chain))
FALLIBLE(vkAcquireNextImageKHR,
         (VkDevice device, VkSwapchainKHR chain, uint64_t timeout, VkSemaphore semaphore, VkFence fence, uint32_t *index),
         (device, chain, timeout, semaphore, fence, index))
FALLIBLE(vkQueuePresentKHR, (VkQueue queue, const VkPresentInfoKHR *info), (queue, info))

static PFN_vkCreateDevice real_vkCreateDevice;
static VkResult own_vkCreateDevice(VkPhysicalDevice adapter, const VkDeviceCreateInfo *info,
                                   const VkAllocationCallbacks *heap, VkDevice *device) {
    pthread_mutex_lock(&mutex);
    bool is_refused = open_device || is_due("vkCreateDevice");
    VkResult result = is_refused ? VK_ERROR_DEVICE_LOST : real_vkCreateDevice(adapter, info, heap, device);
    if (result == VK_SUCCESS) open_device = *device;
    pthread_mutex_unlock(&mutex);
    return result;
}

static PFN_vkDestroyDevice real_vkDestroyDevice;
static void own_vkDestroyDevice(VkDevice device, const VkAllocationCallbacks *heap) {
    pthread_mutex_lock(&mutex);
    real_vkDestroyDevice(device, heap);
    open_device = VK_NULL_HANDLE;
    is_lost = false;
    pthread_mutex_unlock(&mutex);
}

static PFN_vkGetPhysicalDeviceProperties real_vkGetPhysicalDeviceProperties;
static void own_vkGetPhysicalDeviceProperties(VkPhysicalDevice adapter, VkPhysicalDeviceProperties *properties) {
    real_vkGetPhysicalDeviceProperties(adapter, properties);
    if (getenv("DRIVER_TINY_VIEWPORTS")) properties->limits.maxViewportDimensions[0] = 1;
}

static PFN_vkCreateGraphicsPipelines real_vkCreateGraphicsPipelines;
static VkResult own_vkCreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                              const VkGraphicsPipelineCreateInfo *infos,
                                              const VkAllocationCallbacks *heap, VkPipeline *pipelines) {
    for (uint32_t index = 0; index < count && getenv("DRIVER_NO_BLENDING"); index++) {
        const VkPipelineColorBlendStateCreateInfo *state = infos[index].pColorBlendState;
        for (uint32_t target = 0; state && target < state->attachmentCount; target++)
            ((VkPipelineColorBlendAttachmentState *)state->pAttachments)[target].blendEnable = VK_FALSE;
    }
    return real_vkCreateGraphicsPipelines(device, cache, count, infos, heap, pipelines);
}

static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction real);

static PFN_vkGetDeviceProcAddr real_vkGetDeviceProcAddr;
static PFN_vkVoidFunction own_vkGetDeviceProcAddr(VkDevice device, const char *name) {
    return intercept(name, real_vkGetDeviceProcAddr(device, name));
}

static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction real) {
#define INTERCEPT(function)                          \
    if (real && !strcmp(name, #function)) {          \
        real_##function = (PFN_##function)real;      \
        return (PFN_vkVoidFunction)own_##function;   \
    }
    INTERCEPT(vkAcquireNextImageKHR)
    INTERCEPT(vkCreateDevice)
    INTERCEPT(vkCreateGraphicsPipelines)
    INTERCEPT(vkCreateSwapchainKHR)
    INTERCEPT(vkDestroyDevice)
    INTERCEPT(vkDeviceWaitIdle)
    INTERCEPT(vkGetDeviceProcAddr)
    INTERCEPT(vkGetPhysicalDeviceProperties)
    INTERCEPT(vkGetSemaphoreCounterValue)
    INTERCEPT(vkQueuePresentKHR)
    INTERCEPT(vkQueueSubmit)
    INTERCEPT(vkQueueWaitIdle)
    INTERCEPT(vkWaitSemaphores)
    return real;
}

static void *in_lavapipe(const char *name) {
    void *library = dlopen("libvulkan_lvp.so", RTLD_NOW);
    if (!library) {
        fprintf(stderr, "the test driver needs lavapipe: %s\n", dlerror());
        abort();
    }
    return dlsym(library, name);
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    VkResult (*negotiate)(uint32_t *) = in_lavapipe("vk_icdNegotiateLoaderICDInterfaceVersion");
    return negotiate(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    PFN_vkGetInstanceProcAddr find = in_lavapipe("vk_icdGetInstanceProcAddr");
    return intercept(name, find(instance, name));
}
