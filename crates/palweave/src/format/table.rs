//! The table of formats. A file is read by the first row that recognises it, so formats with a
//! signature come first. The first row that writes an extension is that extension's default.

use super::capabilities::Capabilities;
use super::capabilities::Feature::{
    Ham, Layers, Palettes, PingPong, PixelAspect, PlayCount, PlayOnce, Ranges, Scale,
    ScatteredRanges, ScreenMode, Tags, Timing, Transparency,
};
use super::descriptor::TrueColorWriter::{Animated, Still};
use super::palette::{binary, list, text};
use super::{
    Format, aseprite, atari, bmp, canvas_cycle, flic, gif, iff, pcx, png, raw, scene_file, tga,
    true_color,
};
use crate::Target;
use crate::color::Levels;

const STILL: Capabilities = Capabilities::NONE;
const ANIMATION: Capabilities = Capabilities::ANIMATION;
const WEB_ANIMATION: Capabilities = ANIMATION.with(&[PixelAspect, PlayOnce, PlayCount, Scale]);
const VIDEO: Capabilities = ANIMATION.with(&[PlayOnce, Scale]);
const IFF: Capabilities = STILL.with(&[Ranges, ScatteredRanges, Transparency, PixelAspect]);
/// Each palette has its own file, and a hold-and-modify scene has palettes like any other.
const PALETTE: Capabilities = STILL.with(&[Palettes, Ham]);

#[rustfmt::skip]
pub(crate) static TABLE: &[Format] = &[
    Format::new("apng", &["apng"], "Animated PNG")
        .with_capabilities(WEB_ANIMATION.with_alpha())
        .with_reader(png::sniff_animation, png::read).with_writer(png::write_animation).with_true_color_writer(Animated(png::write_frames)),
    Format::new("png", &["png"], "PNG, with GrafX2's ranges and a strip of palettes")
        .with_capabilities(STILL.with_alpha().with_ranges(png::MAX_RANGES, u8::MAX).with(&[Palettes, PixelAspect, Scale]))
        .with_reader(png::sniff, png::read).with_writer(png::write).with_true_color_writer(Still(png::write_still_frame)).with_max_ranges(16),
    Format::new("jpeg", &["jpg", "jpeg", "jfif"], "JPEG")
        .with_reader(true_color::sniff_jpeg, true_color::read_jpeg),
    Format::new("webp", &["webp"], "WebP, still or animated")
        .with_reader(true_color::sniff_webp, true_color::read_webp),
    Format::new("gif", &["gif"], "GIF")
        .with_capabilities(WEB_ANIMATION.with_mask())
        .with_reader(gif::sniff, gif::read).with_writer(gif::write).with_true_color_writer(Animated(gif::write_frames)),
    Format::new("ilbm", &["iff", "ilbm", "lbm", "ham", "ham6", "ham8", "sham"], "Amiga picture, with ranges").with_single_picture()
        .with_capabilities(IFF.with_mask().with(&[Ham, ScreenMode]))
        .with_reader(|bytes, _| iff::is_form_type(bytes, *b"ILBM"), iff::read).with_writer(|scene, _| Ok(iff::write_ilbm(scene)))
        .with_true_color_writer(Still(|frames, _| Ok(iff::write_true_color(frames)))).with_max_ranges(16),
    Format::new("pbm", &["lbm", "bbm"], "Deluxe Paint for DOS, with ranges").with_single_picture()
        .with_capabilities(IFF)
        .with_reader(|bytes, _| iff::is_form_type(bytes, *b"PBM "), iff::read).with_indexed_writer(|scene, _| Ok(iff::write_pbm(scene))).with_max_ranges(16),
    Format::new("acbm", &["acbm"], "AmigaBASIC picture")
        .with_reader(|bytes, _| iff::is_form_type(bytes, *b"ACBM"), iff::read),
    Format::new("anim", &["anim", "anim5"], "Amiga animation")
        .with_reader(|bytes, _| iff::is_form_type(bytes, *b"ANIM"), iff::read),
    Format::new("riff-pal", &["pal"], "Windows palette")
        .with_reader(binary::sniff_riff, binary::read_riff),
    Format::new("raw", &["raw"], "Raw indices, and a .pal of 768 bytes for each palette")
        .with_capabilities(STILL.with(&[Palettes]))
        .with_reader(raw::sniff, raw::read).with_indexed_writer(raw::write),
    Format::new("aseprite", &["aseprite", "ase"], "Aseprite, with layers, tags and a palette for each frame")
        .with_capabilities(ANIMATION.with_alpha().with(&[PixelAspect, Tags, Layers]))
        .with_reader(aseprite::sniff, aseprite::read).with_indexed_writer(aseprite::write).with_true_color_writer(Animated(aseprite::write_frames)),
    Format::new("flc", &["flc", "fli"], "Autodesk Animator")
        .with_capabilities(ANIMATION.with(&[PixelAspect]))
        .with_reader(flic::sniff, flic::read).with_indexed_writer(flic::write),
    Format::new("bmp", &["bmp"], "Windows bitmap").with_single_picture()
        .with_capabilities(STILL.with(&[PixelAspect]))
        .with_reader(bmp::sniff, bmp::read).with_indexed_writer(|scene, _| Ok(bmp::write(scene))),
    Format::new("scene", &["json"], "palweave's own file, which loses nothing")
        .with_capabilities(Capabilities::ALL)
        .with_reader(scene_file::sniff, scene_file::read).with_writer(scene_file::write),
    Format::new("canvas-cycle", &["json"], "Canvas Cycle, with ranges and times of day")
        .with_capabilities(STILL.with(&[Palettes, Timing, Ranges, PingPong]))
        .with_reader(canvas_cycle::sniff, canvas_cycle::read).with_indexed_writer(canvas_cycle::write),
    Format::new("jasc", &["pal"], "Paint Shop Pro palette")
        .with_capabilities(PALETTE)
        .with_reader(text::sniff_jasc, text::read_jasc).with_palette_writer(|colors, options| Ok(text::write_jasc(colors, options))),
    Format::new("gpl", &["gpl"], "GIMP palette")
        .with_capabilities(PALETTE.with_alpha())
        .with_reader(text::sniff_gimp, text::read_gimp).with_palette_writer(|colors, options| Ok(text::write_gimp(colors, options))),
    Format::new("swatches", &["ase", "aco"], "Adobe swatches")
        .with_reader(binary::sniff_swatches, binary::read_swatches),
    Format::new("hex", &["hex", "txt"], "A list of hexadecimal or decimal colours, or a Paint.NET palette")
        .with_capabilities(PALETTE.with_alpha())
        .with_reader(list::sniff, list::read).with_palette_writer(|colors, options| Ok(list::write(colors, options))),
    Format::new("neo", &["neo"], "NEOchrome, with one range").with_single_picture()
        .with_capabilities(STILL.with_ranges(1, 15))
        .with_reader(atari::sniff_neo, atari::read_neo).with_indexed_writer(atari::write_neo).with_max_ranges(1).with_targets(&[Target::ST, Target::STE]),
    Format::new("pc1", &["pc1"], "Compressed Degas Elite, with four ranges").with_single_picture()
        .with_capabilities(STILL.with_ranges(4, 15))
        .with_reader(|bytes, extension| bytes.starts_with(&[0x80]) && atari::sniff_degas(bytes, extension), atari::read_degas)
        .with_indexed_writer(|scene, _| atari::write_degas(scene, true)).with_max_ranges(4).with_targets(&[Target::ST, Target::STE]),
    Format::new("pi1", &["pi1"], "Degas and Degas Elite, with four ranges").with_single_picture()
        .with_capabilities(STILL.with_ranges(4, 15))
        .with_reader(atari::sniff_degas, atari::read_degas)
        .with_indexed_writer(|scene, _| atari::write_degas(scene, false)).with_max_ranges(4).with_targets(&[Target::ST, Target::STE]),
    Format::new("pcx", &["pcx"], "PC Paintbrush").with_single_picture()
        .with_capabilities(STILL.with(&[PixelAspect]))
        .with_reader(pcx::sniff, pcx::read).with_indexed_writer(|scene, _| Ok(pcx::write(scene))),
    Format::new("tga", &["tga"], "Targa")
        .with_reader(tga::sniff, tga::read),
    Format::new("act", &["act"], "Adobe colour table")
        .with_capabilities(PALETTE.with(&[Transparency]))
        .with_reader(binary::sniff_act, binary::read_act).with_palette_writer(|colors, _| binary::write_act(colors)),
    Format::new("raw-pal", &["pal", "col"], "768 bytes of red, green and blue")
        .with_capabilities(PALETTE)
        .with_reader(binary::sniff_raw, binary::read_raw).with_palette_writer(|colors, _| binary::write_raw(colors, &Levels::BITS_8)),
    Format::new("vga-pal", &["pal"], "768 bytes of six-bit red, green and blue")
        .with_capabilities(PALETTE)
        .with_reader(binary::sniff_raw, binary::read_raw).with_palette_writer(|colors, _| binary::write_raw(colors, &Levels::BITS_6)),
    Format::new("mp4", &["mp4"], "H.264 video, through ffmpeg").with_video()
        .with_capabilities(VIDEO),
    Format::new("webm", &["webm"], "VP9 video, through ffmpeg").with_video()
        .with_capabilities(VIDEO.with_alpha()),
];
