/* Writes three tables of x.h, with the high byte of each value first if IS_BIG_ENDIAN. */
#include "all.h"
#include "all.h"
#include "x.h"
#include <stdio.h>

#define WRITE_TABLE(table)                                                                               \
    for (i = 0; i < sizeof table; i++) {                                                           \
        size_t unit = sizeof table[0], byte = IS_BIG_ENDIAN ? unit - 1 - i % unit : i % unit;                \
        putchar((int)((uint32_t)table[i / unit] >> 8 * byte & 255));                               \
    }

int main(void)
{
    size_t i;
    WRITE_TABLE(x_palettes)
    WRITE_TABLE(x_planes)
    WRITE_TABLE(x_reel)
    return 0;
}
