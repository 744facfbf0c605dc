// Made by palweave.
shader_type canvas_item;

uniform sampler2D index_texture : filter_nearest, repeat_disable;
uniform sampler2D palette_texture : filter_nearest, repeat_disable;
// The palette texture again. Godot decodes it to linear light if the viewport expects that.
uniform sampler2D color_space_probe : source_color, filter_nearest, repeat_disable;
uniform float seconds = 0.0;
// TIME multiplied by this is added to `seconds`.
uniform float engine_time_scale = 0.0;
// Replaces the timeline, unless it is 0.
uniform int variant : hint_range(0, {{variant_count}}) = 0;
// Is mixed in by `variant_mix`.
uniform int next_variant : hint_range(0, {{variant_count}}) = 0;
uniform float variant_mix : hint_range(0.0, 1.0) = 0.0;
// A variant, such as a team's colours, to show under the light of the others.
uniform int overlay : hint_range(0, {{variant_count}}) = 0;
// Whether the timeline follows `hour` instead of `seconds`.
uniform bool use_hour = false;
uniform float hour : hint_range(0.0, 24.0) = 0.0;
varying vec4 tint;

{{lookup}}
void vertex() {
    tint = COLOR;
}

void fragment() {
    vec4 encoded = palweave_color(ivec2(UV / TEXTURE_PIXEL_SIZE), seconds + TIME * engine_time_scale);
    // The blue of this texel is near 0.5 in sRGB, and near 0.2 in linear light.
    vec2 probe_uv = (vec2(palweave_locate_texel(LEVELS + 128)) + vec2(0.5)) / vec2(textureSize(palette_texture, 0));
    if (textureLod(color_space_probe, probe_uv, 0.0).b < 0.375) {
        vec3 curve = pow((encoded.rgb + vec3(0.055)) / 1.055, vec3(2.4));
        encoded.rgb = mix(encoded.rgb / 12.92, curve, step(vec3(0.04045), encoded.rgb));
    }
    COLOR = encoded * tint;
}
