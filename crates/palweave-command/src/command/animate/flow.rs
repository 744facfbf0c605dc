//! `palweave flow`.

use super::ranges::{RangeArgs, summarize_ranges};
use crate::arguments::values::{parse_angle, parse_positive};
use crate::arguments::{MaskArg, ResultArgs};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::message::UsageError;
use anyhow::Result;
use palweave::effect::flow::Direction;
use palweave::pipeline::{FlowRequest, LoadOptions, RegionRequest};
use std::path::PathBuf;

/// A direction, or the path of a direction map that is not loaded yet.
#[derive(Clone, Debug)]
enum DirectionArg {
    Value(Direction),
    MapPath(PathBuf),
}

fn parse_center(text: &str) -> Option<[f32; 2]> {
    let (x, y) = text.split_once(',')?;
    Some([x.parse::<i16>().ok()?.into(), y.parse::<i16>().ok()?.into()])
}

fn parse_direction(text: &str) -> Result<DirectionArg, &'static str> {
    const FORMS: &str =
        "use up, down, left, right, an angle, out, in, swirl, swirl-back, grain or map:FILE";
    const DEFAULT_GRAIN_DEGREES: f32 = 75.0;
    if let Some(path) = text.strip_prefix("map:") {
        return Ok(DirectionArg::MapPath(path.into()));
    }
    let (name, center) = match text.split_once('@') {
        Some((name, center)) => (
            name,
            Some(parse_center(center).ok_or("write a centre as out@160,100")?),
        ),
        None => (text, None),
    };
    let quarter_turns = ["out", "swirl", "in", "swirl-back"]
        .iter()
        .position(|&known| known == name);
    Ok(DirectionArg::Value(
        match (quarter_turns, text.strip_prefix("grain")) {
            (Some(turns), _) => Direction::Radial(turns as f32 * 90.0, center),
            (_, Some("")) => Direction::Grain(DEFAULT_GRAIN_DEGREES),
            (_, Some(hint)) => {
                Direction::Grain(hint.strip_prefix(':').and_then(parse_angle).ok_or(FORMS)? as f32)
            }
            _ => Direction::Angle(parse_angle(text).ok_or(FORMS)? as f32),
        },
    ))
}

/// The flags of `flow`.
#[derive(Debug, clap::Args)]
pub struct FlowArgs {
    /// A still picture or a scene; several pictures of one view become variants
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// What flows: a file that is white on black or has any paint on a transparent layer,
    /// layer:NAME of an Aseprite input, or colors:#1ed8f5,#4be0ff (repeatable)
    #[arg(long, required = true, value_name = "MASK", value_parser = MaskArg::parse, value_hint = clap::ValueHint::AnyPath)]
    mask: Vec<MaskArg>,

    /// Which way each mask flows: up, down, left, right, degrees (0 is right, 90 down),
    /// out, in, swirl or swirl-back with an optional @X,Y, grain[:WAY], or map:FILE
    #[arg(long, default_value = "down", value_name = "WAY", value_parser = parse_direction, allow_negative_numbers = true)]
    direction: Vec<DirectionArg>,

    /// Pixels a second for each mask [default: to suit its ripples; 10 steps for pixel art]
    #[arg(long, value_name = "PIXELS", value_parser = parse_positive)]
    speed: Vec<f64>,

    /// Solve an indexed picture's palette afresh, instead of keeping its indices
    #[arg(long)]
    new_palette: bool,

    #[command(flatten)]
    ranges: RangeArgs,
    #[command(flatten)]
    result: ResultArgs,
}

impl FlowArgs {
    fn load_regions(&self, job: &Job) -> Result<Vec<RegionRequest>> {
        let mask_count = self.mask.len();
        for (flag, count) in [
            ("--direction", self.direction.len()),
            ("--speed", self.speed.len()),
        ] {
            anyhow::ensure!(
                count <= 1 || count == mask_count,
                UsageError(format!(
                    "there are {mask_count} masks but {flag} is given {count} times; give it once, or once for each"
                ))
            );
        }
        let regions = self.mask.iter().enumerate().map(|(index, mask)| {
            let direction = match self.direction.get(index).unwrap_or(&self.direction[0]) {
                DirectionArg::Value(direction) => direction.clone(),
                DirectionArg::MapPath(path) => Direction::Map(job.load_picture(path)?),
            };
            let speed = self.speed.get(index).or(self.speed.first()).copied();
            Ok(RegionRequest {
                mask: mask.load(job)?,
                direction,
                speed,
            })
        });
        regions.collect()
    }
}

impl EffectCommand for FlowArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let inputs = job.load_inputs(&self.inputs, &LoadOptions::default())?;
        let request = FlowRequest {
            regions: self.load_regions(job)?,
            max_ranges: self.ranges.ranges.map(usize::from),
            motion: self.ranges.motion,
            new_palette: self.new_palette,
        };
        let contents = job.pipeline.resolve_contents(&inputs);
        let output = job.pipeline.flow_variants(inputs, &request)?;
        let speeds: Vec<_> = output
            .stats
            .speeds
            .iter()
            .map(|speed| format!("{speed:.0}"))
            .collect();
        let mut summary = summarize_ranges(&output.scene);
        summary.add_variants(&output.scene);
        summary.add_content(&contents);
        summary.add_line(format!("flows at {} pixels a second", speeds.join(", ")));
        summary.add_fact("speeds", &output.stats.speeds);
        job.encode_scene(output, summary)
    }
}
