#version 300 es
// Made by palweave. For desktop OpenGL, change the first line to "#version 330 core".
// Upload both textures top row first, with nearest filtering and no mipmaps, compression,
// sRGB conversion or premultiplied alpha.
precision highp float;
precision highp int;

uniform highp sampler2D index_texture;
uniform highp sampler2D palette_texture;
uniform float seconds;
uniform int variant; // replaces the timeline, unless it is 0
uniform int next_variant; // is mixed in by variant_mix, from 0 to 1
uniform float variant_mix;
uniform int overlay; // a variant, such as a team's colours, to show under the light of the others
uniform bool use_hour; // whether the timeline follows hour, from 0 to 24, instead of seconds
uniform float hour;
in vec2 uv; // (0, 0) at the top left, (1, 1) at the bottom right
out vec4 color;

{{lookup}}
void main() {
    color = palweave_color(ivec2(uv * vec2(SIZE)), seconds);
}
