//! Canvas Cycle's scenes: plain, with palettes for the times of day, or as Magrathea saves them.

use super::assemble::{self, reserve_picture};
use super::bytes::{decode_json_text, decode_text, decode_text_prefix};
use super::capabilities;
use super::ranges::ContiguousRange;
use super::{EncodedOutput, Reading, WriteOptions};
use crate::Document;
use crate::color::{Levels, fade};
use crate::error::FormatError;
use crate::scene::{CycleRange, Keyframe, Motion, Palette, SECONDS_PER_DAY, SceneData};
use crate::warning::FormatWarning;
use crate::{Bitmap, Error, Result, Rgba, Scene, limits};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The stored rate of one step a second. Deluxe Paint's is 273.
const RATE_UNITS_PER_HZ: f64 = 280.0;
/// With a number after it, the key of a palette that is no named variant.
const UNNAMED_PREFIX: &str = "palette ";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct StoredRange {
    #[serde(default)]
    reverse: u16,
    rate: u32,
    low: u8,
    high: u8,
}

/// A JSON object that is a picture, a palette or the whole file. Each dialect uses some of the
/// fields.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Node {
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    colors: Vec<[u8; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cycles: Option<Vec<StoredRange>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pixels: Vec<u8>,

    #[serde(alias = "data", skip_serializing_if = "Option::is_none")]
    base: Option<Box<Node>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    palettes: BTreeMap<String, Node>,
    /// Maps a second of the day to a palette name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    timeline: BTreeMap<String, String>,

    #[serde(skip_serializing)]
    palette_infos: Vec<Node>,
    #[serde(skip_serializing)]
    modes: Vec<Node>,
    #[serde(skip_serializing)]
    mode_palette_infos: Vec<Node>,
    #[serde(skip_serializing)]
    overlays: Vec<serde::de::IgnoredAny>,
    #[serde(skip_serializing)]
    id: i64,
    #[serde(skip_serializing)]
    palette_id: Option<i64>,
    #[serde(skip_serializing)]
    start_seconds: f64,
    #[serde(skip_serializing)]
    end_seconds: f64,
}

fn make_error(cause: impl std::fmt::Display) -> Error {
    Error::damaged("Canvas Cycle", cause)
}

/// The object may be wrapped in a JSONP call, as the Canvas Cycle site serves it.
pub(super) fn sniff(bytes: &[u8], _: &str) -> bool {
    let start = decode_text_prefix(bytes);
    let is_call_prefix = |c: char| c.is_ascii_alphabetic() || " .(=".contains(c);
    start
        .trim_start_matches(is_call_prefix)
        .starts_with(['{', '/'])
        && decode_text(bytes).contains("colors")
}

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Document> {
    let text = decode_json_text(bytes);
    let object = &text[text.find('{').unwrap_or(0)..];
    let object = object.trim_end().trim_end_matches([')', ';']);
    // An empty object takes three bytes in the file but a whole `Node` in memory.
    reading
        .budget
        .reserve_bytes(object.matches('{').count() * size_of::<Node>())?;
    let file: Node = json5::from_str(object).map_err(make_error)?;
    let base = file.base.as_deref().unwrap_or(&file);
    let (width, height) = base
        .width
        .zip(base.height)
        .ok_or_else(|| make_error("width or height is missing"))?;
    let bitmap = Bitmap::new(
        reserve_picture(reading, width, height)?,
        base.pixels.clone(),
    )?;

    let mut schedule = read_schedule(&file, base)?;
    schedule.sort_by(|a, b| a.0.total_cmp(&b.0));
    limits::check_limit("palettes", schedule.len(), limits::MAX_FRAMES)?;
    let first = schedule.first().map_or(base, |keyframe| keyframe.1);
    // The timeline of Living Worlds supplies only colours. Magrathea keeps ranges with palettes.
    let ranges = base.cycles.as_ref().or(first.cycles.as_ref());
    if base.cycles.is_none()
        && schedule
            .iter()
            .any(|keyframe| keyframe.1.cycles != first.cycles)
    {
        reading
            .warnings
            .push(FormatWarning::PerPaletteRangesIgnored.into());
    }
    if !base.overlays.is_empty() || base.modes.len() > 1 {
        reading
            .warnings
            .push(FormatWarning::ModesAndOverlaysIgnored.into());
    }
    let mut data = assemble::create_still_data(bitmap, decode_palette(first)?);
    data.cycle_ranges = decode_ranges(ranges.map_or(&[], Vec::as_slice))?;
    if schedule.len() > 1 {
        build_day_timeline(&schedule, &mut data)?;
        name_variants(&file, &mut data)?;
    }
    assemble::build_scene(data, &[])
}

/// Gives the palettes of `data` the names that `file` has for them.
fn name_variants(file: &Node, data: &mut SceneData) -> Result<()> {
    for (name, node) in file
        .palettes
        .iter()
        .filter(|(name, node)| !name.starts_with(UNNAMED_PREFIX) && !node.colors.is_empty())
    {
        let colors = decode_palette(node)?;
        let index = data.palettes.iter().position(|palette| *palette == colors);
        data.name_palette(index.unwrap_or(data.palettes.len()), name);
        data.palettes.extend(index.is_none().then_some(colors));
    }
    data.metadata
        .variants
        .sort_by_key(|variant| variant.palette);
    Ok(())
}

fn decode_palette(node: &Node) -> Result<Palette> {
    if node.colors.is_empty() {
        return Err(make_error("colors is missing"));
    }
    Ok(node
        .colors
        .iter()
        .take(256)
        .map(|&rgb| Rgba::from(rgb))
        .collect())
}

/// Returns each second of the day at which a palette shows unblended, with that palette.
fn read_schedule<'a>(file: &'a Node, base: &'a Node) -> Result<Vec<(f64, &'a Node)>> {
    let mut schedule = Vec::new();
    for (time, name) in &file.timeline {
        let seconds = time
            .parse()
            .ok()
            .filter(|seconds| (0.0..=SECONDS_PER_DAY).contains(seconds));
        let seconds =
            seconds.ok_or_else(|| make_error(format!("{time:?} is not a second of the day")))?;
        let make_missing_error = || {
            make_error(format!(
                "the timeline names {name:?}, which is not a palette"
            ))
        };
        schedule.push((
            seconds,
            file.palettes.get(name).ok_or_else(make_missing_error)?,
        ));
    }
    let mode = base.modes.first().map(|mode| &mode.mode_palette_infos);
    let intervals = mode
        .filter(|intervals| !intervals.is_empty())
        .unwrap_or(&base.palette_infos);
    for interval in intervals.iter().take(limits::MAX_FRAMES) {
        let palette_id = interval.palette_id.unwrap_or(interval.id);
        if let Some(palette) = base.palette_infos.iter().find(|info| info.id == palette_id) {
            schedule.extend(
                [interval.start_seconds, interval.end_seconds]
                    .map(|seconds| (seconds.clamp(0.0, SECONDS_PER_DAY), palette)),
            );
        }
    }
    Ok(schedule)
}

/// Builds a 24-hour timeline from midnight that fades between consecutive `schedule` items.
fn build_day_timeline(schedule: &[(f64, &Node)], data: &mut SceneData) -> Result<()> {
    let mut timed_palettes: Vec<(f64, Palette)> = schedule
        .iter()
        .map(|&(time, node)| Ok((time, decode_palette(node)?)))
        .collect::<Result<_>>()?;
    let ((first_time, first), (last_time, last)) = (
        &timed_palettes[0],
        &timed_palettes[timed_palettes.len() - 1],
    );
    if *first_time > 0.0 {
        let position = ((SECONDS_PER_DAY - last_time) / (SECONDS_PER_DAY - last_time + first_time)
            * fade::END_POSITION as f64)
            .round() as u32;
        let mix = |(&a, &b)| fade::interpolate(&Levels::BITS_8, a, b, position);
        timed_palettes.insert(0, (0.0, last.iter().zip(first).map(mix).collect()));
    }
    (data.palettes, data.timeline.keys) = (Vec::new(), Vec::new());
    for (index, (time, colors)) in timed_palettes.iter().enumerate() {
        let existing_index = data.palettes.iter().position(|palette| palette == colors);
        let palette = existing_index.unwrap_or(data.palettes.len());
        data.palettes
            .extend(existing_index.is_none().then(|| colors.clone()));
        let fade = timed_palettes
            .get(index + 1)
            .map_or(SECONDS_PER_DAY, |next| next.0)
            - time;
        match data.timeline.keys.last_mut() {
            Some(keyframe) if keyframe.palette == palette => {
                (keyframe.hold, keyframe.fade) = (keyframe.hold + keyframe.fade, fade);
            }
            _ => data.timeline.keys.push(Keyframe {
                palette,
                hold: 0.0,
                fade,
            }),
        }
    }
    Ok(())
}

fn decode_ranges(ranges: &[StoredRange]) -> Result<Vec<CycleRange>> {
    limits::check_limit("ranges", ranges.len(), limits::MAX_RANGES)?;
    let ranges = ranges.iter().filter(|range| range.low < range.high);
    let decode_range = |range: &StoredRange| CycleRange {
        motion: match range.reverse {
            2 => Motion::Reverse,
            3 => Motion::Bounce,
            4 => Motion::HalfSine,
            5 => Motion::Sine,
            _ => Motion::Forward,
        },
        ..CycleRange::from_bounds(
            range.low,
            range.high,
            (range.rate as f64 / RATE_UNITS_PER_HZ).min(1000.0),
        )
    };
    Ok(ranges.map(decode_range).collect())
}

fn encode_range(range: &CycleRange) -> Option<StoredRange> {
    let contiguous = ContiguousRange::from_cycle_range(range)?;
    let reverse = match range.motion {
        Motion::PingPong | Motion::Bounce => range.contiguous_span().map(|_| 3)?,
        Motion::HalfSine => range.contiguous_span().map(|_| 4)?,
        Motion::Sine => range.contiguous_span().map(|_| 5)?,
        Motion::Forward | Motion::Reverse => 2 * u16::from(contiguous.is_reversed),
    };
    let rate = (contiguous.rate * RATE_UNITS_PER_HZ).round() as u32;
    Some(StoredRange {
        reverse,
        rate,
        low: contiguous.low,
        high: contiguous.high,
    })
}

pub(super) fn write(scene: &Scene, options: &WriteOptions) -> Result<EncodedOutput> {
    let mut warnings = Vec::new();
    let is_shifted = |range: &CycleRange| {
        range.is_animated() && range.motion == Motion::PingPong && !range.blend
    };
    if scene.cycle_ranges.iter().any(is_shifted) {
        warnings.push(FormatWarning::PingPongShifted.into());
    }
    let create_node = |palette: &Palette| Node {
        filename: Some(options.name.clone()),
        width: Some(scene.size().width()),
        height: Some(scene.size().height()),
        colors: palette.iter().map(|color| color.channels()).collect(),
        cycles: Some(scene.cycle_ranges.iter().filter_map(encode_range).collect()),
        ..Node::default()
    };
    let mut file = Node {
        pixels: scene.bitmap_at(0.0).into_pixels(),
        ..create_node(capabilities::get_first_palette(scene))
    };
    if scene.palettes.len() > 1 {
        let get_palette_name = |palette: usize| {
            let variant = scene
                .metadata
                .variants
                .iter()
                .find(|variant| variant.palette == palette);
            variant.map_or(format!("{UNNAMED_PREFIX}{}", palette + 1), |variant| {
                variant.name.clone()
            })
        };
        let duration = scene.timeline.duration().max(f64::MIN_POSITIVE);
        if (duration - SECONDS_PER_DAY).abs() > 1.0 {
            warnings.push(FormatWarning::TimelineScaledToDay { duration }.into());
        }
        let (mut timeline, mut elapsed) = (BTreeMap::new(), 0.0);
        for segment in scene.timeline.segments() {
            let [start, hold_end, end] = [0.0, segment.hold, segment.hold + segment.fade]
                .map(|seconds| ((elapsed + seconds) / duration * SECONDS_PER_DAY).round());
            // The player always fades between consecutive times, so a cut becomes a one-second
            // fade.
            for second in [start, hold_end.min(end - 1.0).max(start)] {
                timeline.insert(second.to_string(), get_palette_name(segment.from));
            }
            elapsed += segment.hold + segment.fade;
        }
        let palettes = scene.palettes.iter().enumerate();
        file = Node {
            base: Some(Box::new(file)),
            palettes: palettes
                .map(|(index, palette)| (get_palette_name(index), create_node(palette)))
                .collect(),
            timeline,
            ..Node::default()
        };
    }
    let bytes = serde_json::to_vec(&file)
        .map_err(|cause| FormatError::from_encoder("Canvas Cycle", cause))?;
    Ok(EncodedOutput::with_warnings(bytes, warnings))
}
