//! Scenes and resources in Godot 4's text format.

use super::template::fill_template;
use crate::animation::FrameSequence;
use crate::picture::Asset;
use crate::scene::{CycleRange, Repeat, SECONDS_PER_DAY};
use crate::{Result, Scene};
use std::collections::BTreeSet;

/// The minimum interval between restarts of ranges that have no short common period.
const MIN_RESTART_SECONDS: f64 = 3600.0;

/// The suffix and contents of each sidecar file.
type SidecarFiles = Vec<(String, Vec<u8>)>;

/// Escapes `text` for use between double quotes.
fn escape_string(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "\\\"");
    text.replace('\n', "\\n").replace('\r', "\\r")
}

/// Converts `name` to one that is valid for a node and for a file.
fn to_node_name(name: &str) -> String {
    let node_name = name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
    if node_name.is_empty() {
        "_".into()
    } else {
        node_name
    }
}

/// Adds a number to `name` if `used_names` has it. Case is ignored, as by some file systems.
fn reserve_name(used_names: &mut BTreeSet<String>, name: &str) -> String {
    let (mut candidate, mut number) = (name.to_owned(), 1);
    while !used_names.insert(candidate.to_lowercase()) {
        number += 1;
        candidate = format!("{name}-{number}");
    }
    candidate
}

fn format_rect([left, top, width, height]: [usize; 4]) -> String {
    format!("Rect2({left}, {top}, {width}, {height})")
}

/// The values that every template can use. `engine_time_scale` is the shader parameter.
fn list_common_values(
    scene: &Scene,
    name: &str,
    engine_time_scale: &str,
) -> Vec<(&'static str, String)> {
    let variants = (scene.list_variants().iter().zip(1..))
        .map(|(variant, number)| format!("\"{}\": {number}", escape_string(&variant.name)))
        .collect::<Vec<_>>();
    let material = fill_template(
        include_str!("../../../players/web/material-properties.tres").trim_end(),
        &[
            ("engine_time_scale", engine_time_scale.into()),
            ("variants", format!("{{\n{}\n}}", variants.join(",\n"))),
        ],
    );
    vec![
        ("name", escape_string(name)),
        ("material", material),
        ("aspect", format!("{:.6}", scene.get_pixel_aspect_ratio())),
    ]
}

/// The duration of the animation that drives `seconds`, and whether it loops. No speed is changed.
fn compute_clock_duration(scene: &Scene) -> Result<(f64, bool)> {
    let (timeline, blits) = (&scene.timeline, &scene.blit_sequence);
    let timeline_duration = timeline.is_animated().then(|| timeline.duration());
    let blit_duration = blits.blits.last().map(|blit| blit.at.max(blits.period));
    let duration = timeline_duration
        .into_iter()
        .chain(blit_duration)
        .reduce(f64::max);
    // Only the duration is needed, so the frame rate is minimal.
    let sequence = FrameSequence::with_exact_rates(scene, f64::MIN_POSITIVE)?;
    if !sequence.is_looping {
        let has_loop = scene.cycle_ranges.iter().any(CycleRange::is_animated)
            || blits.is_animated() && blits.period > 0.0
            || timeline.is_animated() && timeline.repeat != Repeat::Once;
        let min_duration = if has_loop { SECONDS_PER_DAY } else { 0.001 };
        Ok((duration.unwrap_or(0.0).max(min_duration), false))
    } else if sequence.warnings.is_empty() {
        Ok((sequence.duration().min(SECONDS_PER_DAY), true))
    } else {
        let period = duration.unwrap_or(1.0);
        Ok(((MIN_RESTART_SECONDS / period).ceil() * period, true))
    }
}

/// A sprite of the whole scene, with its own material and clock.
pub(super) fn build_sprite_scene(scene: &Scene, name: &str) -> Result<String> {
    let (duration, is_looping) = compute_clock_duration(scene)?;
    let mut values = list_common_values(scene, name, "0.0");
    values.extend([
        ("node", to_node_name(name)),
        ("length", format!("{duration:.6}")),
        ("loop_mode", u8::from(is_looping).to_string()),
        ("width", scene.size().width().to_string()),
        ("height", scene.size().height().to_string()),
    ]);
    Ok(fill_template(
        include_str!("../../../players/web/scene.tscn"),
        &values,
    ))
}

/// A scene that instances every asset of a pack, then the shared material and each asset's scene.
pub(super) fn build_pack_scenes(scene: &Scene, name: &str) -> (String, SidecarFiles) {
    let common_values = list_common_values(scene, name, "1.0");
    let material = fill_template(
        include_str!("../../../players/web/material.tres"),
        &common_values,
    );
    let mut files = vec![("-material.tres".into(), material.into_bytes())];
    let mut resources = Vec::new();
    let mut nodes = vec![format!(
        "[node name=\"{}\" type=\"Node2D\"]\n",
        to_node_name(name)
    )];
    let mut used_names = BTreeSet::new();
    for (asset, id) in scene.metadata.assets.iter().zip(1..) {
        let node = reserve_name(&mut used_names, &to_node_name(&asset.name));
        let (path, [left, top, ..]) = (format!("{}-{node}.tscn", escape_string(name)), asset.rect);
        resources.push(format!(
            "[ext_resource type=\"PackedScene\" path=\"{path}\" id=\"{id}\"]\n"
        ));
        nodes.push(format!(
            "[node name=\"{node}\" parent=\".\" instance=ExtResource(\"{id}\")]\n\
             position = Vector2({left}, {top})\n"
        ));
        let values = [
            &common_values[..],
            &list_asset_values(asset),
            &[("node", node.clone())],
        ]
        .concat();
        let text = fill_template(include_str!("../../../players/web/asset.tscn"), &values);
        files.push((format!("-{node}.tscn"), text.into_bytes()));
    }
    let text = format!(
        "[gd_scene format=3]\n\n{}\n{}",
        resources.concat(),
        nodes.join("\n")
    );
    (text, files)
}

/// The node type, properties and sub-resources of `asset`.
fn list_asset_values(asset: &Asset) -> Vec<(&'static str, String)> {
    if asset.frames.is_empty() {
        let region = format_rect(asset.rect);
        let properties =
            format!("texture = ExtResource(\"2\")\nregion_enabled = true\nregion_rect = {region}");
        return vec![("type", "Sprite2D".into()), ("properties", properties)];
    }
    let mut resources: Vec<String> = (asset.frames.iter().enumerate())
        .map(|(index, frame)| {
            format!(
                "[sub_resource type=\"AtlasTexture\" id=\"frame_{index}\"]\n\
                 atlas = ExtResource(\"2\")\nregion = {}\n\n",
                format_rect(frame.rect)
            )
        })
        .collect();
    let mut used_names = BTreeSet::new();
    let mut animations: Vec<_> = (asset.tags.iter())
        .map(|tag| {
            let name = if tag.name.is_empty() {
                "tag"
            } else {
                &tag.name
            };
            let (frames, pass_count) = (tag.list_frames(), usize::from(tag.repeat_count));
            // In Aseprite, each direction of a ping-pong counts as one repetition.
            let pass_length = tag.to - tag.from + 1;
            let frame_count = match pass_count {
                0 => frames.len(),
                _ if frames.len() > pass_length => pass_count * (pass_length - 1) + 1,
                _ => pass_count * pass_length,
            };
            let frames: Vec<_> = frames.into_iter().cycle().take(frame_count).collect();
            (reserve_name(&mut used_names, name), frames, pass_count == 0)
        })
        .collect();
    if !used_names.contains("default") {
        animations.push(("default".into(), (0..asset.frames.len()).collect(), true));
    }
    let blocks: Vec<_> = (animations.iter())
        .map(|(name, frames, is_looping)| format_animation(asset, name, frames, *is_looping))
        .collect();
    resources.push(format!(
        "[sub_resource type=\"SpriteFrames\" id=\"frames\"]\nanimations = [{}]\n\n",
        blocks.join(", ")
    ));
    let first_name = escape_string(&animations[0].0);
    let properties = format!(
        "sprite_frames = SubResource(\"frames\")\nanimation = &\"{first_name}\"\nautoplay = \"{first_name}\""
    );
    vec![
        ("type", "AnimatedSprite2D".into()),
        ("resources", resources.concat()),
        ("properties", properties),
    ]
}

/// One animation of a `SpriteFrames`. Godot shows a frame for `duration / speed` seconds.
fn format_animation(
    asset: &Asset,
    name: &str,
    frame_indices: &[usize],
    is_looping: bool,
) -> String {
    let durations = frame_indices
        .iter()
        .map(|&index| asset.frames[index].duration);
    let min_duration = durations.fold(f64::INFINITY, f64::min);
    let frames: Vec<_> = (frame_indices.iter())
        .map(|&index| {
            let duration = asset.frames[index].duration / min_duration;
            format!(
                "{{\n\"duration\": {duration:.6},\n\"texture\": SubResource(\"frame_{index}\")\n}}"
            )
        })
        .collect();
    format!(
        "{{\n\"frames\": [{}],\n\"loop\": {is_looping},\n\"name\": &\"{}\",\n\"speed\": {:.6}\n}}",
        frames.join(", "),
        escape_string(name),
        1.0 / min_duration
    )
}
