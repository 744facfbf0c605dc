/* Writes the first 500 palettes of scene.h. */
#include "palweave.h"
#include "scene.h"
#include <stdio.h>

int main(void)
{
    static palweave_player player;
    unsigned blank, entry;
    palweave_open(&player, scene_reel);
    for (blank = 0; blank < 500; blank++) {
        palweave_step(&player);
        for (entry = 0; entry < player.entries; entry++) {
            uint32_t color = palweave_color(&player, entry);
            fwrite(&color, sizeof color, 1, stdout);
        }
    }
    return 0;
}
