//! `palweave retouch`.

use crate::arguments::InputArgs;
use crate::arguments::ResultArgs;
use crate::arguments::values::{parse_entry, parse_entry_bounds, parse_value};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use palweave::effect::retouch::{Ramp, RangeEdit, RangeSelector, Recolor, RetouchOptions, Stroke};
use palweave::scene::Motion;
use std::path::PathBuf;
use std::str::FromStr;

/// The flags of `retouch`.
#[derive(Debug, clap::Args)]
pub struct RetouchArgs {
    /// A scene or an indexed picture
    input: PathBuf,

    /// Give entry N a colour, in every palette or in palette P, counted from 1 (repeatable)
    #[arg(long, alias = "colour", value_name = "[P:]N=COLOR", value_parser = parse_recolor)]
    color: Vec<Recolor>,

    /// Clear entries for a gradient, such as '240-255=#024,#fff' (repeatable)
    #[arg(long, value_name = "LOW-HIGH=COLOR,...", value_parser = parse_ramp)]
    ramp: Vec<Ramp>,

    /// Add or change a range, such as 16-31@12:reverse (repeatable)
    ///
    /// RANGE is LOW-HIGH, or the number of one of the scene's ranges, counted from 1. RATE is in
    /// steps a second, and 0 stops it. Each HOW is forward, reverse, ping-pong, blend or step.
    #[arg(long, value_name = "RANGE[@RATE][:HOW]...", value_parser = parse_range_edit)]
    range: Vec<RangeEdit>,

    /// Lay a range's entries along a line, such as 16-31@3=10,20:90,40 (repeatable)
    #[arg(long, value_name = "RANGE[@WIDTH]=X,Y:...", value_parser = parse_stroke)]
    paint: Vec<Stroke>,
}

/// Parses a number that is counted from 1, and counts it from 0.
fn parse_ordinal(text: &str) -> Result<usize, String> {
    let number = text.parse::<usize>().ok().and_then(|n| n.checked_sub(1));
    number.ok_or_else(|| format!("{text:?} is not a number from 1 up"))
}

/// Parses a range, and the number after its `@` if it has one.
fn parse_range_selector<T: FromStr>(text: &str) -> Result<(RangeSelector, Option<T>), String> {
    let (name, number) = text
        .split_once('@')
        .map_or((text, None), |(name, number)| (name, Some(number)));
    let selector = if name.contains('-') {
        parse_entry_bounds(name).map(|(low, high)| RangeSelector::Entries(low, high))?
    } else {
        RangeSelector::Index(parse_ordinal(name)?)
    };
    let number = number.map(str::parse).transpose();
    Ok((selector, number.map_err(|_| "put a number after the @")?))
}

fn parse_recolor(text: &str) -> Result<Recolor, String> {
    let (key, color) = text.split_once('=').ok_or("write a colour as 5=#ff8800")?;
    let (palette, index) = match key.split_once(':') {
        Some((palette, index)) => (Some(parse_ordinal(palette)?), index),
        None => (None, key),
    };
    Ok(Recolor {
        palette,
        entry: parse_entry(index)?,
        color: parse_value(color)?,
    })
}

fn parse_ramp(text: &str) -> Result<Ramp, String> {
    let (entries, colors) = (text.split_once('=')).ok_or("write a ramp as 240-255=#024,#fff")?;
    Ok(Ramp {
        entry_bounds: parse_entry_bounds(entries)?,
        colors: colors
            .split(',')
            .map(parse_value)
            .collect::<Result<_, _>>()?,
    })
}

fn parse_range_edit(text: &str) -> Result<RangeEdit, String> {
    let mut words = text.split(':');
    let (selector, rate) = parse_range_selector(words.next().unwrap_or_default())?;
    let (mut motion, mut blend) = (None, None);
    for word in words {
        match word {
            "forward" => motion = Some(Motion::Forward),
            "reverse" => motion = Some(Motion::Reverse),
            "ping-pong" => motion = Some(Motion::PingPong),
            "blend" | "step" => blend = Some(word == "blend"),
            _ => {
                return Err(format!(
                    "{word:?} is not forward, reverse, ping-pong, blend or step"
                ));
            }
        }
    }
    Ok(RangeEdit {
        selector,
        rate,
        motion,
        blend,
    })
}

fn parse_stroke(text: &str) -> Result<Stroke, String> {
    let (brush, path) = (text.split_once('=')).ok_or("write a stroke as 16-31@3=10,20:90,40")?;
    let (selector, width) = parse_range_selector(brush)?;
    Ok(Stroke {
        selector,
        width: width.unwrap_or(1),
        path: parse_value(path)?,
    })
}

impl EffectCommand for RetouchArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        None
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let input = job.load_input(&self.input, &InputArgs::default().to_scene_load_options())?;
        let options = RetouchOptions {
            ramps: self.ramp.clone(),
            colors: self.color.clone(),
            ranges: self.range.clone(),
            strokes: self.paint.clone(),
        };
        let output = job.pipeline.retouch(&input, &options)?;
        let mut summary = Summary::from_scene(&output.scene);
        summary.add_fact("ranges", output.scene.cycle_ranges.len());
        job.encode_scene(output, summary)
    }
}
