// The number of each variant. 0 means none.
{{variant_constants}}const int VARIANT_COUNT = {{variant_count}};
// The picture's size, and the number of bitmaps in each row of the index texture.
const ivec2 SIZE = ivec2({{width}}, {{height}});
const int BITMAPS_PER_ROW = {{bitmaps_per_row}};
const float TIMELINE_SECONDS = {{timeline_duration}};
const bool IS_LOOPING = {{is_looping}};
const float BLIT_PERIOD = {{blit_period}};
// The palette texture starts with a row for each palette. These tables follow, at addresses that
// count texels. Each ivec3 is an address, a record count and a record size.
const int LEVELS = {{levels}};
const int VARIANTS = {{variants}};
const int LIGHT_MATRICES = {{light_matrices}};
const int RANGES = {{ranges}};
const int RANGE_LAYERS = {{range_layers}};
const int RANGE_LAYER_COUNT = {{range_layer_count}};
const ivec3 SEGMENTS = ivec3({{segments}});
const ivec3 BITMAP_CHANGES = ivec3({{bitmap_changes}});
const ivec3 FADE_PATHS = ivec3({{fade_paths}});

ivec2 palweave_locate_texel(int address) {
    int row = address / 256;
    return ivec2(row / 4096 * 256 + address % 256, row % 4096);
}

ivec4 palweave_read_color(int address) {
    return ivec4(texelFetch(palette_texture, palweave_locate_texel(address), 0) * 255.0 + vec4(0.5));
}

int palweave_pack_rgb(ivec4 rgba) {
    return rgba.r * 65536 + rgba.g * 256 + rgba.b;
}

int palweave_read_int(int address) {
    return palweave_pack_rgb(palweave_read_color(address));
}

float palweave_read_float(int address) {
    return intBitsToFloat(palweave_read_int(address) * 65536 + palweave_read_int(address + 1));
}

// The address of the last record of `table` whose first two values are at most `key`, or of the
// first record if there is none.
int palweave_find_record(ivec3 table, ivec2 key) {
    int low = 0;
    int high = table.y;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        int major = palweave_read_int(table.x + middle * table.z);
        int minor = palweave_read_int(table.x + middle * table.z + 1);
        if (major < key.x || (major == key.x && minor <= key.y)) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return table.x + low * table.z;
}

int palweave_find_time(ivec3 table, float time) {
    int bits = floatBitsToInt(max(time, 0.0000001));
    return palweave_find_record(table, ivec2(bits / 65536, bits % 65536));
}

// Keeps rounding from delaying a change that is due exactly at `time`.
float palweave_add_epsilon(float time) {
    return max(time + time * 0.0000004, 0.0) + 0.000001;
}

// Converts `fraction` to a fade position from 0 to 256.
int palweave_to_position(float fraction) {
    return int(clamp(fraction, 0.0, 1.0) * 256.0 + 0.5);
}

ivec4 palweave_snap_color(ivec4 rgba) {
    return ivec4(palweave_read_int(LEVELS + rgba.r), palweave_read_int(LEVELS + rgba.g),
        palweave_read_int(LEVELS + rgba.b), rgba.a);
}

ivec4 palweave_mix_colors(ivec4 source, ivec4 destination, int position) {
    if (position == 0) {
        return source;
    }
    if (position >= 256) {
        return destination;
    }
    // A fully transparent endpoint takes the other endpoint's colour.
    ivec4 a = (source.a == 0 && destination.a > 0) ? ivec4(destination.rgb, 0) : source;
    ivec4 b = (destination.a == 0 && source.a > 0) ? ivec4(source.rgb, 0) : destination;
    ivec4 mixed = (a * (256 - position) + b * position + ivec4(128)) / 256;
    if (FADE_PATHS.y > 0) {
        ivec2 key = ivec2(palweave_pack_rgb(a), palweave_pack_rgb(b));
        int record = palweave_find_record(FADE_PATHS, key);
        if (palweave_read_int(record) == key.x && palweave_read_int(record + 1) == key.y) {
            ivec3 stops = ivec3(palweave_read_int(record + 2), palweave_read_int(record + 3), 2);
            int stop = palweave_find_record(stops, ivec2(position, 16777215));
            return ivec4(palweave_read_color(stop + 1).rgb, mixed.a);
        }
    }
    return palweave_snap_color(mixed);
}

// The two palettes of the timeline at `time`, and the position between them.
ivec3 palweave_sample_timeline(float time) {
    float now = IS_LOOPING ? mod(time, TIMELINE_SECONDS) : time;
    int segment = palweave_find_time(SEGMENTS, now);
    float fraction = (now - palweave_read_float(segment)) / palweave_read_float(segment + 2);
    return ivec3(palweave_read_int(segment + 4), palweave_read_int(segment + 5),
        palweave_to_position(fraction));
}

// The palette of the variant `number`, or -1 if there is none.
int palweave_find_variant(int number) {
    return (number >= 1 && number <= VARIANT_COUNT) ? palweave_read_int(VARIANTS + number - 1) : -1;
}

ivec3 palweave_read_matrix_row(int address) {
    return palweave_read_color(address).rgb * 256 + palweave_read_color(address + 1).rgb - ivec3(32768);
}

// The colour of `entry` in `palette`. Where `overlay_palette` differs from the first variant, it is
// the overlay's colour under the light of `palette`.
ivec4 palweave_read_entry(int palette, int entry, int overlay_palette) {
    ivec4 lit = palweave_read_color(palette * 256 + entry);
    if (overlay_palette < 0) {
        return lit;
    }
    ivec4 base = palweave_read_color(palweave_find_variant(1) * 256 + entry);
    ivec4 swapped = palweave_read_color(overlay_palette * 256 + entry);
    if (lit == base) {
        return swapped;
    }
    ivec4 change = swapped - base;
    int address = LIGHT_MATRICES + palette * 6;
    ivec3 sum = lit.rgb * 256 + ivec3(128) + palweave_read_matrix_row(address) * change.r
        + palweave_read_matrix_row(address + 2) * change.g + palweave_read_matrix_row(address + 4) * change.b;
    return palweave_snap_color(ivec4(clamp(sum, ivec3(0), ivec3(65535)) / 256, change.a == 0 ? lit.a : swapped.a));
}

// The colour of `entry` before any range rotates. `blend` is two palettes and a position.
ivec4 palweave_blend_entry(int entry, ivec3 blend) {
    int overlay_palette = palweave_find_variant(overlay);
    ivec4 result = palweave_read_entry(blend.x, entry, overlay_palette);
    if (blend.z > 0) {
        result = palweave_mix_colors(result, palweave_read_entry(blend.y, entry, overlay_palette), blend.z);
    }
    int next_palette = palweave_find_variant(next_variant);
    if (next_palette >= 0) {
        ivec4 next_color = palweave_read_entry(next_palette, entry, overlay_palette);
        result = palweave_mix_colors(result, next_color, palweave_to_position(variant_mix));
    }
    return result;
}

// The two cells whose colours the ranges of `layer` move into `entry` at `time`, and the position
// between them. A cell is an entry, or from 256 up the address of a colour.
ivec3 palweave_rotate_entry(int layer, int entry, float time) {
    int slot = palweave_read_int(RANGE_LAYERS + layer * 256 + entry);
    if (slot < 256) {
        return ivec3(entry, entry, 0);
    }
    int range = RANGES + (slot / 256 - 1) * 6;
    int count = palweave_read_int(range + 2);
    // 0 forward, 1 reverse, 2 ping-pong, 3 bounce, 4 sine, 5 half sine
    int motion = palweave_read_int(range + 3);
    float turn = float(count);
    float amount = max(mod(time * palweave_read_float(range), (motion == 2 || motion == 3) ? 2.0 * turn : turn), 0.0);
    if (motion == 3) {
        amount = min(amount, 2.0 * turn - amount);
    } else if (motion >= 4) {
        float sine = clamp(sin(6.2831853 * amount / turn), -1.0, 0.99999);
        amount = (1.0 + sine) * turn * (motion == 4 ? 0.5 : 0.25);
    }
    ivec2 shifts = ivec2(int(amount), int(amount) + 1);
    shifts = motion == 1 ? ivec2(count) - shifts : min(shifts, ivec2(2 * count) - shifts);
    ivec2 sources = ivec2(slot % 256 + 2 * count) - shifts;
    int cells = palweave_read_int(range + 5);
    return ivec3(palweave_read_int(cells + sources.x % count), palweave_read_int(cells + sources.y % count),
        palweave_read_int(range + 4) * palweave_to_position(fract(amount)));
}

// The colour of `entry` after every range. Blended ranges that overlap make a tree of mixes, which
// is traversed depth first, because shaders have no recursion.
ivec4 palweave_evaluate_entry(int entry, ivec3 blend, float time) {
    ivec3 rotations[{{stack_size}}];
    ivec4 first_colors[{{stack_size}}];
    ivec4 result = ivec4(0);
    int layer = RANGE_LAYER_COUNT;
    int cell = entry;
    while (cell >= 0) {
        while (layer > 0 && cell < 256) {
            layer -= 1;
            rotations[layer] = palweave_rotate_entry(layer, cell, time);
            cell = rotations[layer].x;
        }
        result = cell < 256 ? palweave_blend_entry(cell, blend) : palweave_read_color(cell);
        cell = -1;
        while (layer < RANGE_LAYER_COUNT && cell < 0) {
            ivec3 rotation = rotations[layer];
            if (rotation.z > 0 && rotation.y >= 0) {
                first_colors[layer] = result;
                rotations[layer] = ivec3(rotation.x, -1, rotation.z);
                cell = rotation.y;
            } else {
                if (rotation.z > 0) {
                    result = palweave_mix_colors(first_colors[layer], result, rotation.z);
                }
                layer += 1;
            }
        }
    }
    return result;
}

// The colour of `pixel`, counted from the top left, at `time` seconds.
vec4 palweave_color(ivec2 pixel, float time) {
    float now = palweave_add_epsilon(time);
    ivec2 texel = clamp(pixel, ivec2(0), SIZE - ivec2(1));
    if (BITMAP_CHANGES.y > 1) {
        float blit_time = BLIT_PERIOD > 0.0 ? mod(now, max(BLIT_PERIOD, 0.000001)) : now;
        int bitmap = palweave_read_int(palweave_find_time(BITMAP_CHANGES, blit_time) + 2);
        texel += ivec2(bitmap % BITMAPS_PER_ROW, bitmap / BITMAPS_PER_ROW) * SIZE;
    }
    int entry = int(texelFetch(index_texture, texel, 0).r * 255.0 + 0.5);
    int palette = palweave_find_variant(variant);
    ivec3 blend = ivec3(palette, palette, 0);
    if (palette < 0) {
        float day_fraction = hour == 24.0 ? 1.0 : fract(hour / 24.0);
        blend = palweave_sample_timeline(use_hour ? palweave_add_epsilon(day_fraction * TIMELINE_SECONDS) : now);
    }
    return vec4(palweave_evaluate_entry(entry, blend, now)) / 255.0;
}
