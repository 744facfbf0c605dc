/* Preloaded into FS-UAE: sends each frame that it uploads to descriptor 3 instead, as blue, green,
 * red, unused. The picture lies at (74, 36) of 752x572 and has 640x512 pixels, of which every STEP-th
 * in each direction is sent. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef void upload_function(unsigned, int, int, int, int, int, unsigned, unsigned, const void *);
static upload_function *original_upload;

static void capture_upload(unsigned target, int level, int x, int y, int width, int height, unsigned format,
                unsigned type, const void *pixels)
{
    static uint32_t picture[512 / STEP][640 / STEP];
    static FILE *output;
    static const void *previous_pixels;
    if (x || y || width != 752 || height != 572) {
        original_upload(target, level, x, y, width, height, format, type, pixels);
        return;
    }
    /* Each new frame uses a different buffer; the same pointer means a repeated upload. */
    if (pixels == previous_pixels)
        return;
    previous_pixels = pixels;
    for (y = 0; y < 512 / STEP; y++)
        for (x = 0; x < 640 / STEP; x++)
            picture[y][x] = ((const uint32_t *)pixels)[(36 + STEP * y) * 752 + 74 + STEP * x];
    if (!output)
        output = fdopen(3, "wb");
    fwrite(picture, sizeof picture, 1, output);
    fflush(output);
}

void *SDL_GL_GetProcAddress(const char *name)
{
    void *(*original_lookup)(const char *) = dlsym(RTLD_NEXT, "SDL_GL_GetProcAddress");
    if (strcmp(name, "glTexSubImage2D") != 0)
        return original_lookup(name);
    original_upload = original_lookup(name);
    return capture_upload;
}
