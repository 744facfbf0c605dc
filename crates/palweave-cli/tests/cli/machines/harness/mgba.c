/* mgba ROM FRAMES: writes each frame to standard output as 240x160 of red, green, blue, unused. */
#include <mgba/flags.h>

#include <mgba/core/core.h>
#include <mgba/core/log.h>
#include <stdio.h>
#include <stdlib.h>

static void discard_log(struct mLogger *logger, int category, enum mLogLevel level, const char *format,
                   va_list values)
{
}

int main(int argc, char **argv)
{
    static struct mLogger logger = {.log = discard_log};
    static color_t screen[240 * 160];
    mLogSetDefaultLogger(&logger);
    struct mCore *core = argc == 3 ? mCoreFind(argv[1]) : NULL;
    if (!core || !core->init(core))
        return 1;
    mCoreInitConfig(core, NULL);
    core->setVideoBuffer(core, screen, 240);
    if (!mCoreLoadFile(core, argv[1]))
        return 1;
    core->reset(core);
    for (int remaining = atoi(argv[2]); remaining > 0; remaining--) {
        core->runFrame(core);
        fwrite(screen, sizeof screen, 1, stdout);
    }
    return 0;
}
