//! `palweave generate`.

use crate::arguments::values::{build_choice_parser, parse_angle, parse_positive};
use crate::arguments::{InputArgs, ResultArgs};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::summary::Summary;
use anyhow::Result;
use palweave::Rgba;
use palweave::effect::generate::{Pattern, Propeller, Scroll, Sprite, Starfield, Tunnel};
use palweave::effect::path::Path;
use palweave::pipeline::{Generator, GeneratorRequest, Pipeline};
use std::path::PathBuf;

/// The flags that all generators share.
#[derive(Debug, clap::Args)]
struct GeneratorArgs {
    /// Steps a second [default: what suits the effect]
    #[arg(long, value_name = "N", value_parser = parse_positive)]
    rate: Option<f64>,

    /// The most ranges [default: what the outputs can play]
    #[arg(long, value_name = "N")]
    ranges: Option<usize>,

    /// Another number gives other stars, or another bend
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,

    /// The colour behind everything
    #[arg(long, default_value = "black", value_name = "COLOR")]
    background: Rgba,

    #[command(flatten)]
    result: ResultArgs,
}

/// For the generators that draw in colours of their own.
#[derive(Debug, clap::Args)]
struct InkArgs {
    /// The colours to draw with, such as '#f80,white'
    #[arg(long, value_name = "COLOR,...", value_delimiter = ',')]
    ink: Vec<Rgba>,
}

impl GeneratorArgs {
    fn run_generator(
        &self,
        job: &Job,
        generator: Generator,
        inks: &[Rgba],
    ) -> Result<CommandOutput> {
        let request = GeneratorRequest {
            rate: self.rate,
            max_ranges: self.ranges,
            seed: self.seed,
            background: Some(self.background),
            inks: inks.to_vec(),
        };
        let output = job.pipeline.generate(generator, request)?;
        let (range_count, palette_count) =
            (output.scene.cycle_ranges.len(), output.scene.palettes.len());
        let mut summary = Summary::from_scene(&output.scene);
        summary.add_line(match (range_count, palette_count) {
            (1, 1) => "1 range".into(),
            (_, 1) => format!("{range_count} ranges"),
            _ => format!("{palette_count} palettes"),
        });
        summary.add_fact("ranges", range_count);
        summary.add_fact("palettes", palette_count);
        job.encode_scene(output, summary)
    }
}

/// Parses a direction as a unit vector, with y pointing down.
fn parse_direction(text: &str) -> Result<[f64; 2], &'static str> {
    let degrees =
        parse_angle(text).ok_or("use left, right, up, down, up-left and so on, or degrees")?;
    let (sin, cos) = degrees.to_radians().sin_cos();
    Ok([cos, sin])
}

/// The flags of `generate starfield`.
#[derive(Debug, clap::Args)]
pub struct StarfieldArgs {
    /// Lit entries [default: 12, or fewer in a smaller palette]
    #[arg(long, value_name = "N")]
    stars: Option<usize>,

    /// Planes of stars, from far and slow to near and fast
    #[arg(long, default_value_t = 3, value_name = "N")]
    planes: usize,

    /// left, right, up, down, up-left and so on, or degrees clockwise from right
    #[arg(long, default_value = "left", value_parser = parse_direction, allow_negative_numbers = true)]
    direction: [f64; 2],

    /// Fly outwards from the middle
    #[arg(long, conflicts_with = "direction")]
    warp: bool,

    /// Entries that fade behind each star [default: 0, or 2 with --warp]
    #[arg(long, alias = "trails", value_name = "N")]
    trail: Option<usize>,

    #[command(flatten)]
    inks: InkArgs,
    #[command(flatten)]
    common: GeneratorArgs,
}

impl EffectCommand for StarfieldArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.common.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let starfield = Starfield {
            star_count: self.stars,
            plane_count: self.planes,
            direction: (!self.warp).then_some(self.direction),
            trail_length: self.trail.unwrap_or(if self.warp { 2 } else { 0 }),
        };
        self.common
            .run_generator(job, Generator::Starfield(starfield), &self.inks.ink)
    }
}

/// The flags of `generate tunnel`.
#[derive(Debug, clap::Args)]
pub struct TunnelArgs {
    /// A picture to line the wall with
    #[arg(conflicts_with_all = ["pattern", "ink"])]
    tile: Option<PathBuf>,

    /// What lines the wall, without a tile
    #[arg(long, default_value = "checks", value_parser = build_choice_parser([
        ("checks", "Tiles of the inks in turn", Pattern::Checks),
        ("spiral", "Bands that wind inwards", Pattern::Spiral),
        ("rings", "Rippled hoops", Pattern::Rings),
    ]))]
    pattern: Pattern,

    /// How often it repeats round the wall
    #[arg(long, value_name = "N")]
    around: Option<usize>,

    /// Run straight ahead, with no bend
    #[arg(long)]
    straight: bool,

    #[command(flatten)]
    inks: InkArgs,
    #[command(flatten)]
    common: GeneratorArgs,
}

impl EffectCommand for TunnelArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.common.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let pattern = match &self.tile {
            Some(path) => Pattern::Tile(job.load_picture(path)?),
            None => self.pattern.clone(),
        };
        let tunnel = Tunnel {
            pattern,
            repeat_count: self.around,
            is_straight: self.straight,
        };
        self.common
            .run_generator(job, Generator::Tunnel(tunnel), &self.inks.ink)
    }
}

/// The flags of `generate scroll`.
#[derive(Debug, clap::Args)]
pub struct ScrollArgs {
    /// The tile or logo
    tile: PathBuf,

    /// left, right, up, down, up-left and so on, or degrees clockwise from right
    #[arg(long, default_value = "left", value_parser = parse_direction, allow_negative_numbers = true)]
    direction: [f64; 2],

    /// Steps in a loop [default: as many as ranges can show exactly]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,

    /// A still foreground, through whose transparent parts the tile shows
    #[arg(long, value_name = "FILE")]
    front: Option<PathBuf>,

    #[command(flatten)]
    common: GeneratorArgs,
}

impl EffectCommand for ScrollArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.common.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let scroll = Scroll {
            tile: job.load_picture(&self.tile)?,
            direction: self.direction,
            step_count: self.steps,
            foreground: self
                .front
                .as_deref()
                .map(|path| job.load_picture(path))
                .transpose()?,
        };
        self.common
            .run_generator(job, Generator::Scroll(scroll), &[])
    }
}

/// The flags of `generate propeller`.
#[derive(Debug, clap::Args)]
pub struct PropellerArgs {
    /// Spokes, with an entry each [default: 12]
    #[arg(long, value_name = "N")]
    spokes: Option<usize>,

    /// How often the spokes repeat round the hub; this many show at once
    #[arg(long, default_value_t = 1, value_name = "N")]
    blades: usize,

    /// Spokes that fade behind the lit one
    #[arg(long, alias = "trails", default_value_t = 0, value_name = "N")]
    trail: usize,

    /// Turn against the clock
    #[arg(long)]
    reverse: bool,

    #[command(flatten)]
    inks: InkArgs,
    #[command(flatten)]
    common: GeneratorArgs,
}

impl EffectCommand for PropellerArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.common.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let propeller = Propeller {
            spoke_count: self.spokes,
            blade_count: self.blades,
            trail_length: self.trail,
            is_reversed: self.reverse,
        };
        self.common
            .run_generator(job, Generator::Propeller(propeller), &self.inks.ink)
    }
}

/// The flags of `generate sprite`.
#[derive(Debug, clap::Args)]
pub struct SpriteArgs {
    /// The poses: pictures, an animation, a directory or a sheet
    #[arg(required = true, value_name = "INPUT")]
    poses: Vec<PathBuf>,

    /// A still picture to walk across
    #[arg(long, value_name = "FILE")]
    back: Option<PathBuf>,

    /// Points for a pose's top left corner, such as 0,120:280,120 [default: left to right]
    #[arg(long, value_name = "X,Y:...", allow_hyphen_values = true)]
    path: Option<Path>,

    /// Places on the path [default: about two for each pose's width, up to 16]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,

    #[command(flatten)]
    common: GeneratorArgs,
    #[command(flatten)]
    input: InputArgs,
}

impl EffectCommand for SpriteArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.common.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let inputs = job.load_inputs(&self.poses, &self.input.to_load_options())?;
        for input in &inputs {
            job.adopt_warnings(input);
        }
        let sprite = Sprite {
            poses: Pipeline::collect_poses(inputs)?,
            backdrop: self
                .back
                .as_deref()
                .map(|path| job.load_picture(path))
                .transpose()?,
            path: self.path.clone(),
            step_count: self.steps,
        };
        self.common
            .run_generator(job, Generator::Sprite(sprite), &[])
    }
}
