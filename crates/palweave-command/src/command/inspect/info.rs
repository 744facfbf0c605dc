//! `palweave info`.

use crate::summary::Summary;
use anyhow::Result;
use palweave::pipeline::Input;
use palweave::scene::{Cell, CycleRange, Mode, Motion};
use palweave::{Document, Frames, Rgba, Scene};
use serde_json::to_value;

/// The number of coloured cells in a row of the palette drawing.
const COLUMN_COUNT: usize = 16;

/// Describes `input`. With `use_color`, its palette is drawn with terminal colours.
pub fn describe_input(input: &Input, use_color: bool) -> Result<Summary> {
    let (kind, mut summary) = match &input.document {
        Document::Scene(scene) => ("scene", describe_scene(scene, use_color)?),
        Document::Frames(frames) => ("frames", describe_frames(frames)),
        Document::Palette(colors) => {
            let mut summary = Summary::default();
            summary.add_line(format!("a palette of {} colours", colors.len()));
            summary.lines.extend(draw_palette(colors, &[], use_color));
            summary.add_fact("entries", colors.len());
            summary.add_fact("palettes", [colors]);
            ("palette", summary)
        }
    };
    summary
        .lines
        .insert(0, format!("{}: {}", input.path.display(), input.format));
    summary.add_fact("format", input.format);
    summary.add_fact("kind", kind);
    Ok(summary)
}

fn describe_frames(frames: &Frames) -> Summary {
    let mut summary = Summary::default();
    let seconds: Option<f64> = frames.iter().map(|frame| frame.duration).sum();
    let is_opaque = frames.iter().all(|frame| frame.picture.is_opaque());
    let has_transparency = if is_opaque { "" } else { " with transparency" };
    summary.add_line(format!(
        "{} in true colour{has_transparency}",
        frames.size()
    ));
    summary
        .lines
        .extend(seconds.map(|s| format!("{} frames in {s:.2} s", frames.len())));
    summary.add_fact("width", frames.size().width());
    summary.add_fact("height", frames.size().height());
    summary.add_fact("frames", frames.len());
    summary.add_fact("seconds", seconds);
    summary.add_fact("transparent", !is_opaque);
    summary
}

fn describe_scene(scene: &Scene, use_color: bool) -> Result<Summary> {
    let mut summary = Summary::from_scene(scene);
    let is_used = scene.bitmap.find_used_indices();
    let used_count = is_used[..scene.entry_count()]
        .iter()
        .filter(|&&is_used| is_used)
        .count();
    let has_transparency = scene.palettes.iter().flatten().any(|color| color.a < 255);
    let mode = match scene.mode {
        Mode::Indexed => "",
        Mode::Ham6 => "HAM6, ",
        Mode::Ham8 => "HAM8, ",
    };
    summary.add_line(format!(
        "{mode}{used_count} entries in use{}",
        if has_transparency {
            ", with transparency"
        } else {
            ""
        }
    ));
    let (timeline, blit_sequence) = (&scene.timeline, &scene.blit_sequence);
    if scene.palettes.len() > 1 {
        let (count, repeat) = (scene.palettes.len(), to_value(timeline.repeat)?);
        let repeat = repeat.as_str().unwrap_or_default();
        summary.add_line(format!(
            "{count} palettes in {:.2} s, {repeat}",
            timeline.duration()
        ));
    }
    if let Some(last) = blit_sequence.blits.last() {
        let seconds = blit_sequence.period.max(last.at);
        summary.add_line(format!(
            "{} changes to the bitmap in {seconds:.2} s",
            blit_sequence.blits.len()
        ));
    }
    summary.lines.extend(draw_palette(
        &scene.palettes[0],
        &scene.cycle_ranges,
        use_color,
    ));
    summary
        .lines
        .extend(scene.cycle_ranges.iter().enumerate().map(describe_range));
    summary.add_variants(scene);
    summary.add_fact("mode", scene.mode);
    summary.add_fact("used", used_count);
    summary.add_fact("transparent", has_transparency);
    summary.add_fact("moves", scene.is_animated());
    summary.add_fact("palettes", &scene.palettes);
    summary.add_fact("timeline", timeline);
    summary.add_fact("cycles", &scene.cycle_ranges);
    summary.add_fact("blits", blit_sequence.blits.len());
    Ok(summary)
}

/// The letter that marks a range in the drawing.
fn get_range_letter(range: usize) -> char {
    (b'A' + (range % 26) as u8).into()
}

fn describe_range((number, range): (usize, &CycleRange)) -> String {
    let cell = |cell: &Cell| match cell {
        Cell::Entry(entry) => entry.to_string(),
        Cell::Color(_) => "·".into(),
    };
    let cells = match range.contiguous_span() {
        Some((low, high)) => format!("{low}-{high}"),
        None => range.cells.iter().map(cell).collect::<Vec<_>>().join(" "),
    };
    if !range.is_animated() {
        return format!("  range {cells}: at rest");
    }
    let motion = match range.motion {
        Motion::Forward => "forward",
        Motion::Reverse => "reverse",
        Motion::PingPong => "ping-pong",
        Motion::Bounce => "bounce",
        Motion::Sine => "sine",
        Motion::HalfSine => "half-sine",
    };
    let blend = if range.blend { ", blended" } else { "" };
    format!(
        "{} range {cells}: {motion}, {:.2} steps a second{blend}",
        get_range_letter(number),
        range.rate
    )
}

/// The palette as coloured cells on a terminal, and elsewhere as numbers, each with its range's letter.
fn draw_palette(colors: &[Rgba], ranges: &[CycleRange], use_color: bool) -> Vec<String> {
    let cell = |(entry, color): (usize, &Rgba)| {
        let contains_entry = |range: &CycleRange| {
            range.is_animated() && range.entries().any(|e| e as usize == entry)
        };
        let mark = ranges
            .iter()
            .position(contains_entry)
            .map_or(' ', get_range_letter);
        let Rgba { r, g, b, a } = *color;
        let text_color_code = if color.luma() > 125.0 { 30 } else { 97 };
        match (use_color, a) {
            (false, _) => format!("{color}{mark} "),
            (true, 0) => format!("░{mark}░░"),
            (true, _) => format!("\x1b[{text_color_code};48;2;{r};{g};{b}m {mark}  \x1b[0m"),
        }
    };
    let column_count = if use_color {
        COLUMN_COUNT
    } else {
        COLUMN_COUNT / 2
    };
    let cells: Vec<_> = colors.iter().enumerate().map(cell).collect();
    let row = |(n, cells): (usize, &[String])| {
        format!("{:>4} {}", n * column_count, cells.concat().trim_end())
    };
    cells.chunks(column_count).enumerate().map(row).collect()
}
