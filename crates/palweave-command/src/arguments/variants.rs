//! The flags that select and add variants.

use super::mask::MaskArg;
use super::values::parse_value;
use crate::job::Job;
use anyhow::Result;
use palweave::Rgba;
use palweave::effect::grade::{Grade, Preset};
use palweave::pipeline::GradeRequest;
use palweave::scene::{VariantSelector, parse_time_of_day};
use std::path::PathBuf;

/// Selects one variant of each input scene.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct VariantArgs {
    /// Keep one palette of an input scene, while its ranges go on moving
    #[arg(long, value_name = "NAME|N|HH:MM")]
    pub variant: Option<VariantSelector>,
}

/// A grade whose picture, if it has one, is not loaded yet.
#[derive(Clone, Debug)]
enum GradeArg {
    Value(Grade),
    LikePath(PathBuf),
    RepaintPath(PathBuf),
}

fn parse_grade(text: &str) -> Result<GradeArg, String> {
    let parse_pair = |pair: &str| {
        let (from, to) = pair
            .split_once('=')
            .ok_or("write a swap as swap:#c02020=#2050c0")?;
        Ok::<(Rgba, Rgba), String>((parse_value(from)?, parse_value(to)?))
    };
    Ok(
        match (
            Preset::from_name(text),
            text.split_once(':'),
            text.split_once('@'),
        ) {
            (Some(preset), ..) => GradeArg::Value(Grade::Preset(preset)),
            (_, Some(("like", path)), _) => GradeArg::LikePath(path.into()),
            (_, Some(("repaint", path)), _) => GradeArg::RepaintPath(path.into()),
            (_, Some(("swap", pairs)), _) => GradeArg::Value(Grade::Swap(
                pairs.split(',').map(parse_pair).collect::<Result<_, _>>()?,
            )),
            (.., Some((color, amount))) => {
                let amount = amount
                    .parse()
                    .map_err(|_| format!("{amount:?} is not an amount from 0 to 1"))?;
                GradeArg::Value(Grade::Tint(parse_value(color)?, amount))
            }
            _ => {
                let presets = Preset::list_names().collect::<Vec<_>>().join(", ");
                return Err(format!(
                    "{text:?} is not a grade; use {presets}, NAME=#rrggbb@AMOUNT, NAME=swap:#from=#to, NAME=like:FILE or NAME=repaint:FILE"
                ));
            }
        },
    )
}

fn parse_addition(text: &str) -> Result<(String, GradeArg), String> {
    let (name, grade) = text.split_once('=').unwrap_or((text, text));
    if name.is_empty() || name.contains(':') {
        return Err(format!(
            "{name:?} cannot name a variant; write NAME=GRADE, without a colon in NAME"
        ));
    }
    Ok((name.into(), parse_grade(grade)?))
}

fn parse_variant_time(text: &str) -> Result<(VariantSelector, f64), String> {
    let pair = text
        .rsplit_once('=')
        .and_then(|(name, time)| Some((name.parse().ok()?, parse_time_of_day(time)?)));
    pair.ok_or_else(|| "write a time of day as night=22:00".into())
}

/// The variants to add.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Variants")]
pub struct GradeArgs {
    /// Add a variant: dawn, dusk, night, storm, underwater, sepia, grey, or NAME=GRADE (repeatable)
    ///
    /// GRADE is one of those presets; #rrggbb@AMOUNT, a tint from 0 to 1; swap:#from=#to,... which
    /// carries a colour and its shades to another; like:FILE, the light of a picture; or
    /// repaint:FILE, a repainted copy of the picture or of one asset.
    #[arg(long, value_name = "[NAME=]GRADE", value_parser = parse_addition)]
    add: Vec<(String, GradeArg)>,

    /// What stays lit in the new variants: a picture, layer:NAME or colors:#rrggbb,...
    #[arg(long, value_name = "MASK", value_parser = MaskArg::parse)]
    glow: Option<MaskArg>,

    /// Show a variant at a time of day, which makes the timeline one day long (repeatable)
    #[arg(long, value_name = "NAME=HH:MM", value_parser = parse_variant_time, value_delimiter = ',')]
    time: Vec<(VariantSelector, f64)>,
}

impl GradeArgs {
    /// The library's form of these flags, with their files loaded.
    pub fn load_request(&self, job: &Job) -> Result<GradeRequest> {
        let additions = self.add.iter().map(|(name, grade)| {
            let grade = match grade {
                GradeArg::Value(grade) => grade.clone(),
                GradeArg::LikePath(path) => Grade::Like(job.load_picture(path)?),
                GradeArg::RepaintPath(path) => Grade::Repaint(job.load_picture(path)?),
            };
            Ok((name.clone(), grade))
        });
        Ok(GradeRequest {
            additions: additions.collect::<Result<_>>()?,
            glow: self.glow.as_ref().map(|mask| mask.load(job)).transpose()?,
            times_of_day: self.time.clone(),
        })
    }
}
