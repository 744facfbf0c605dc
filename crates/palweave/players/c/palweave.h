/* Plays the colours of a palweave reel: fades, cuts and cycling. C99, no allocation, any byte order.
 *
 *     static palweave_player player;
 *     palweave_open(&player, scene_reel);
 *     for (;;) {
 *         palweave_step(&player);
 *         wait_vblank();
 *         for (i = 0; i < player.entries; i++) set_color(i, palweave_color(&player, i));
 *     }
 *
 * To choose and fade variants while the ranges rotate, use a palweave_mixer instead:
 *
 *     static palweave_mixer mixer;
 *     palweave_mixer_open(&mixer, scene_variants);
 *     palweave_mixer_fade(&mixer, SCENE_VARIANT_DAY, SCENE_VARIANT_NIGHT, 100);
 *     ... then palweave_mixer_step and palweave_mixer_color, as above.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef PALWEAVE_PLAYER_H
#define PALWEAVE_PLAYER_H

#include <stdint.h>

/* The duration of one of the scene's vertical blanks, in ticks. */
#define PALWEAVE_BLANK ((int32_t)1 << 20)

typedef struct {
    const uint8_t *reel;
    unsigned entries, tracks, is_big_endian;
    uint32_t state[512]; /* 256 colours, then each entry's byte offset into them */
    int32_t delay[264];  /* per track: ticks until its next operation */
    uint32_t next[264];  /* per track: the offset of that operation */
} palweave_player;

static inline uint32_t palweave_read_value(const palweave_player *p, uint32_t offset, unsigned byte_count)
{
    uint32_t value = 0;
    unsigned i;
    for (i = 0; i < byte_count; i++)
        value = value << 8 | p->reel[offset + (p->is_big_endian ? i : byte_count - 1 - i)];
    return value;
}

/* Starts playback from the beginning. The reel is not copied. */
static inline void palweave_open(palweave_player *p, const uint8_t *reel)
{
    unsigned i;
    p->reel = reel;
    p->is_big_endian = (reel[0] | reel[1]) == 0;
    p->entries = (unsigned)palweave_read_value(p, 0, 4);
    p->tracks = (unsigned)palweave_read_value(p, 4, 4) - 1; /* the last one is for pixels */
    for (i = 0; i < p->tracks; i++) {
        p->delay[i] = 0;
        p->next[i] = palweave_read_value(p, palweave_read_value(p, 8, 4) + 4 * i, 4);
    }
}

static inline void palweave_run_operation(palweave_player *p, unsigned track)
{
    const uint32_t offset = p->next[track];
    const uint32_t control = palweave_read_value(p, offset + 10, 2);
    uint32_t source = palweave_read_value(p, offset + 4, 4), code, count;
    uint32_t *destination = p->state + palweave_read_value(p, offset + 8, 2) / 4;
    p->delay[track] += (int32_t)palweave_read_value(p, offset, 4);
    p->next[track] = offset + 12;
    if (control >> 13 == 0) {
        for (count = control; count > 0; count--, source += 4)
            *destination++ = palweave_read_value(p, source, 4);
    } else if (control >> 13 == 1) {
        while ((code = p->reel[source++]) != 0) {
            if (code >= 224)
                code = (code - 224) << 8 | p->reel[source++];
            code = palweave_read_value(p, 12, 4) + 8 * code;
            *destination += palweave_read_value(p, code, 4);
            destination += palweave_read_value(p, code + 4, 4) / 4;
        }
    } else {
        p->next[track] = source;
    }
}

/* Computes the current colours, then advances the clock by `ticks` (up to 1000 blanks). */
static inline void palweave_advance(palweave_player *p, int32_t ticks)
{
    unsigned i;
    for (i = 0; i < p->tracks; i++) {
        while (p->delay[i] <= 0)
            palweave_run_operation(p, i);
        p->delay[i] -= ticks;
    }
}

/* Call this once per blank. The first call gives the first palette. */
static inline void palweave_step(palweave_player *p)
{
    palweave_advance(p, PALWEAVE_BLANK);
}

/* The current colour of `entry`, as a colour word of the scene's target. */
static inline uint32_t palweave_color(const palweave_player *p, unsigned entry)
{
    return p->state[p->state[256 + entry] / 4];
}

/* The position at which a fade has ended; it starts at 0. */
#define PALWEAVE_FADE_END 256u

/* Offsets in a variants table. */
enum { PALWEAVE_LEVELS = 24, PALWEAVE_LEVEL_CODES = 280, PALWEAVE_PALETTES = 536 };

/* Plays a variants table. Its colours are 0xRRGGBBAA. */
typedef struct {
    const uint8_t *table;
    unsigned entries, palettes;
    unsigned from, to, position;      /* the two palettes, and the fade position between them */
    unsigned is_stale;                /* whether those changed after `mixed` was computed */
    uint64_t clock;                   /* the ticks that the ranges have played */
    uint64_t fade_clock, fade_ticks;  /* the ticks played of a running fade, and its duration or 0 */
    uint32_t mixed[256], colors[256]; /* before and after the ranges */
    uint32_t cells[256];
} palweave_mixer;

static inline uint32_t palweave_read_big_endian(const uint8_t *bytes, unsigned byte_count)
{
    uint32_t value = 0;
    while (byte_count-- > 0)
        value = value << 8 | *bytes++;
    return value;
}

/* Shows the palettes `from` and `to` mixed at `position`, and stops a running fade. A palette
 * index that the table does not have selects palette 0. */
static inline void palweave_mixer_mix(palweave_mixer *m, unsigned from, unsigned to, unsigned position)
{
    m->from = from < m->palettes ? from : 0;
    m->to = to < m->palettes ? to : 0;
    m->position = position;
    m->fade_ticks = 0;
    m->is_stale = 1;
}

/* Starts a fade from the palette `from` to `to`, which takes `blank_count` blanks. */
static inline void palweave_mixer_fade(palweave_mixer *m, unsigned from, unsigned to, uint32_t blank_count)
{
    palweave_mixer_mix(m, from, to, blank_count > 0 ? 0 : PALWEAVE_FADE_END);
    m->fade_clock = 0;
    m->fade_ticks = (uint64_t)blank_count << 20;
}

/* Starts the ranges from the beginning, with palette 0. The table is not copied. */
static inline void palweave_mixer_open(palweave_mixer *m, const uint8_t *table)
{
    m->table = table;
    m->entries = (unsigned)palweave_read_big_endian(table, 2);
    m->palettes = (unsigned)palweave_read_big_endian(table + 2, 2);
    m->clock = 0;
    palweave_mixer_mix(m, 0, 0, 0);
}

/* The stops of the hue-preserving path between two 0xRRGGBB colours, or a null pointer. */
static inline const uint8_t *palweave_find_path(const uint8_t *table, uint32_t from, uint32_t to)
{
    uint32_t low = 0, high = palweave_read_big_endian(table + 12, 4);
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        const uint8_t *record = table + palweave_read_big_endian(table + 20, 4) + 10 * middle;
        const uint32_t major = palweave_read_big_endian(record, 3);
        const uint32_t minor = palweave_read_big_endian(record + 3, 3);
        if (major == from && minor == to)
            return table + palweave_read_big_endian(record + 6, 4);
        if (major < from || (major == from && minor < to))
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static inline uint32_t palweave_mix_colors(const uint8_t *table, uint32_t from, uint32_t to, unsigned position)
{
    const uint8_t *stop;
    uint32_t result = 0;
    unsigned shift;
    if (position == 0 || from == to)
        return from;
    if (position >= PALWEAVE_FADE_END)
        return to;
    /* A fully transparent endpoint takes the other endpoint's colour. */
    if ((from & 255) == 0 && (to & 255) != 0)
        from = to >> 8 << 8;
    else if ((to & 255) == 0 && (from & 255) != 0)
        to = from >> 8 << 8;
    for (shift = 0; shift < 32; shift += 8) {
        const uint32_t value =
            ((from >> shift & 255) * (PALWEAVE_FADE_END - position) + (to >> shift & 255) * position + 128) >> 8;
        result |= (shift == 0 ? value : (uint32_t)table[PALWEAVE_LEVELS + value]) << shift;
    }
    stop = palweave_find_path(table, from >> 8, to >> 8);
    if (!stop)
        return result;
    while (stop[4] != 0 && stop[4] <= position)
        stop += 4;
    return palweave_read_big_endian(stop + 1, 3) << 8 | (result & 255);
}

/* 1 + sin(2 pi turn / 2^32), in units of 2^-30. It is always less than 2. */
static inline uint64_t palweave_compute_sine(uint32_t turn)
{
    const uint64_t one = (uint64_t)1 << 30, remainder = turn & (one - 1);
    const uint64_t angle = ((turn >> 30 & 1) ? one - remainder : remainder) * 1686629713u >> 30;
    const uint64_t square = angle * angle >> 30;
    uint64_t sine = one;
    unsigned n;
    for (n = 14; n > 0; n -= 2) /* Taylor's series, by Horner's rule */
        sine = one - (uint32_t)(sine * square >> 30) / (n * (n + 1));
    sine = sine * angle >> 30;
    if (sine >= one)
        sine = one - 1;
    return turn >> 31 ? one - sine : one + sine;
}

/* Rotates `m->colors` by the record at `range`, and returns the next record. */
static inline const uint8_t *palweave_rotate_range(palweave_mixer *m, const uint8_t *range)
{
    enum { FORWARD, REVERSE, PING_PONG, BOUNCE, SINE, HALF_SINE };
    const uint32_t count = palweave_read_big_endian(range, 2), motion = range[2];
    const uint32_t step_count = motion == PING_PONG || motion == BOUNCE ? 2 * count : count;
    const uint64_t rate = (uint64_t)palweave_read_big_endian(range + 8, 4) << 32 | palweave_read_big_endian(range + 12, 4);
    const uint8_t *cell = range + 16;
    uint32_t shifts[2], i;
    unsigned position;
    /* In steps, with 32 fractional bits. */
    uint64_t phase = palweave_read_big_endian(range + 4, 4) + rate * (m->clock >> 20) + (rate * (m->clock & 0xfffff) >> 20);
    phase = (uint64_t)((uint32_t)(phase >> 32) % step_count) << 32 | (uint32_t)phase;
    if (motion == BOUNCE && phase >> 32 >= count)
        phase = ((uint64_t)step_count << 32) - phase;
    else if (motion >= SINE)
        phase = palweave_compute_sine((uint32_t)(phase / count)) * count * (motion == SINE ? 2u : 1u);
    position = range[3] ? (unsigned)((((uint32_t)phase >> 23) + 1) >> 1) : 0;
    for (i = 0; i < 2; i++) {
        const uint32_t shift = (uint32_t)(phase >> 32) + i;
        shifts[i] = (motion == REVERSE || shift > count ? 2 * count - shift : shift) % count;
    }
    for (i = 0; i < count; i++, cell += 5)
        m->cells[i] = cell[0] ? palweave_read_big_endian(cell + 1, 4) : m->colors[cell[1]];
    for (i = 0, cell = range + 16; i < count; i++, cell += 5) {
        const uint32_t from = m->cells[i - shifts[0] + (i < shifts[0] ? count : 0)];
        const uint32_t to = m->cells[i - shifts[1] + (i < shifts[1] ? count : 0)];
        if (cell[0] == 0)
            m->colors[cell[1]] = palweave_mix_colors(m->table, from, to, position);
    }
    return cell;
}

/* Computes the current colours, then advances the ranges and a running fade by `ticks`. */
static inline void palweave_mixer_advance(palweave_mixer *m, uint32_t ticks)
{
    const uint8_t *range = m->table + palweave_read_big_endian(m->table + 16, 4);
    unsigned i;
    if (m->fade_ticks > 0) {
        const unsigned previous = m->position;
        if (m->fade_clock >= m->fade_ticks) {
            m->position = PALWEAVE_FADE_END;
            m->fade_ticks = 0;
        } else {
            m->position = (unsigned)((m->fade_clock * PALWEAVE_FADE_END + m->fade_ticks / 2) / m->fade_ticks);
        }
        m->is_stale |= m->position != previous;
        m->fade_clock += ticks;
    }
    if (m->is_stale) {
        const uint8_t *from = m->table + PALWEAVE_PALETTES + (uint32_t)m->from * m->entries * 4;
        const uint8_t *to = m->table + PALWEAVE_PALETTES + (uint32_t)m->to * m->entries * 4;
        for (i = 0; i < m->entries; i++, from += 4, to += 4)
            m->mixed[i] = palweave_mix_colors(
                m->table, palweave_read_big_endian(from, 4), palweave_read_big_endian(to, 4), m->position);
        m->is_stale = 0;
    }
    for (i = 0; i < m->entries; i++)
        m->colors[i] = m->mixed[i];
    for (i = (unsigned)palweave_read_big_endian(m->table + 4, 2); i > 0; i--)
        range = palweave_rotate_range(m, range);
    m->clock += ticks;
}

/* Call this once per blank. The first call gives the first palette. */
static inline void palweave_mixer_step(palweave_mixer *m)
{
    palweave_mixer_advance(m, PALWEAVE_BLANK);
}

/* The current colour of `entry`, as a colour word of the scene's target. */
static inline uint32_t palweave_mixer_color(const palweave_mixer *m, unsigned entry)
{
    const uint8_t *codes = m->table + PALWEAVE_LEVEL_CODES, *shifts = m->table + 8;
    const uint32_t color = m->colors[entry], alpha = m->table[11] ? color << 24 : 0;
    return alpha | (uint32_t)codes[color >> 24] << shifts[0] | (uint32_t)codes[color >> 16 & 255] << shifts[1]
        | (uint32_t)codes[color >> 8 & 255] << shifts[2];
}

#endif
