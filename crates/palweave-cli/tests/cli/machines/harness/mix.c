/* Writes 300 palettes of scene.h: 100 of dusk, then a fade to the red team that takes 160. */
#include "palweave.h"
#include "scene.h"
#include <stdio.h>

int main(void)
{
    static palweave_mixer mixer;
    unsigned blank, entry;
    palweave_mixer_open(&mixer, scene_variants);
    palweave_mixer_mix(&mixer, SCENE_VARIANT_DUSK, SCENE_VARIANT_DUSK, 0);
    for (blank = 0; blank < 300; blank++) {
        if (blank == 100)
            palweave_mixer_fade(&mixer, SCENE_VARIANT_DUSK, SCENE_VARIANT_RED_TEAM, 160);
        palweave_mixer_step(&mixer);
        for (entry = 0; entry < mixer.entries; entry++) {
            uint32_t color = palweave_mixer_color(&mixer, entry);
            fwrite(&color, sizeof color, 1, stdout);
        }
    }
    return 0;
}
