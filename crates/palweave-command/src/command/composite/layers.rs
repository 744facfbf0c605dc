//! `palweave layers`.

use crate::arguments::values::{EntryList, parse_positive};
use crate::arguments::{InputArgs, PerLayer, ResultArgs, TimingArgs, distribute_values};
use crate::command::effect_command::EffectCommand;
use crate::job::{CommandOutput, Job};
use crate::message::UsageError;
use crate::summary::Summary;
use anyhow::Result;
use palweave::Rgba;
use palweave::effect::layers::{Backdrop, Blend, BlendMode, Placement};
use palweave::effect::path::Path;
use palweave::pipeline::{LayerRequest, LoadOptions};
use std::path::PathBuf;
use std::str::FromStr;

/// The flags of `layers`.
#[derive(Debug, clap::Args)]
pub struct LayersArgs {
    /// Pictures, animations or directories, from the back to the front; :BITS fixes a layer's share
    #[arg(required = true, num_args = 2.., value_name = "INPUT[:BITS]", value_parser = parse_layer_input)]
    inputs: Vec<(PathBuf, Option<u8>)>,

    /// How a layer meets those behind; a list fades from each to the next [default: over]
    ///
    /// Each is over, under, between, tint, add, multiply, mix or hide. mix=0.3 sets the opacity,
    /// as add=0.3 and the rest do. between=0-3+6 or between=#000+#248 names the first layer's
    /// entries or colours to be in front of; by default the darker half.
    ///
    /// Here and below, N= names a layer, counted from 1; without it a flag is for all but the first.
    #[arg(long, value_name = "[N=]BLEND,...")]
    blend: Vec<PerLayer<BlendList>>,

    /// A colour of a layer that shows nothing
    #[arg(long, value_name = "[N=]COLOR")]
    transparent: Vec<PerLayer<Rgba>>,

    /// Points for a layer's top left corner to tour, such as 0,40:200,40; one point places it
    #[arg(long, value_name = "[N=]X,Y:...", allow_hyphen_values = true)]
    path: Vec<PerLayer<Path>>,

    /// Pixels a second along paths
    #[arg(long, default_value_t = 50.0, value_parser = parse_positive)]
    speed: f64,

    /// Repeat a layer, and glide it this many pixels a second right and down
    #[arg(long, value_name = "[N=]X,Y", allow_hyphen_values = true)]
    scroll: Vec<PerLayer<Velocity>>,

    #[command(flatten)]
    timing: TimingArgs,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    result: ResultArgs,
}

fn parse_layer_input(text: &str) -> Result<(PathBuf, Option<u8>), String> {
    match text
        .rsplit_once(':')
        .map(|(path, bits)| (path, bits.parse::<u32>()))
    {
        Some((path, Ok(bits @ 1..=7))) => Ok((path.into(), Some(bits as u8))),
        Some((_, Ok(_))) => Err("a layer has 1 to 7 bits".into()),
        _ => Ok((text.into(), None)),
    }
}

#[derive(Clone, Debug)]
struct Velocity([f64; 2]);

impl FromStr for Velocity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let components = text
            .split_once(',')
            .and_then(|(x, y)| Some([x.parse().ok()?, y.parse().ok()?]));
        components.map(Self).ok_or("write pixels a second as -30,0")
    }
}

#[derive(Clone, Debug)]
struct BlendList(Vec<Blend>);

impl FromStr for BlendList {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split(',')
            .map(parse_blend)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

fn parse_blend(text: &str) -> Result<Blend, String> {
    let (word, argument) = text
        .split_once('=')
        .map_or((text, None), |(w, d)| (w, Some(d)));
    let (mode, default_opacity) = match word {
        "over" => (BlendMode::Over, 1.0),
        "under" => (BlendMode::Under, 1.0),
        "tint" => (BlendMode::Tint, 1.0),
        "add" => (BlendMode::Add, 1.0),
        "multiply" => (BlendMode::Multiply, 1.0),
        "mix" => (BlendMode::Over, 0.5),
        "hide" => (BlendMode::Over, 0.0),
        "between" => {
            let mut backdrop = Backdrop::default();
            for part in argument.iter().flat_map(|list| list.split('+')) {
                match (part.parse::<EntryList>(), part.parse::<Rgba>()) {
                    (Ok(entries), _) => backdrop.entries.extend(entries.0),
                    (_, Ok(color)) => backdrop.colors.push(color),
                    _ => return Err(format!("{part:?} is neither entries nor a colour")),
                }
            }
            return Ok(BlendMode::Between(backdrop).into());
        }
        _ => {
            return Err(format!(
                "no blend is called {word:?}; use over, under, between, tint, mix, add, multiply or hide"
            ));
        }
    };
    let opacity = argument.map_or(Some(default_opacity), |number| number.parse().ok());
    let opacity = opacity.filter(|o| (0.0..=1.0).contains(o));
    Ok(Blend {
        mode,
        opacity: opacity.ok_or("an opacity is from 0 to 1")?,
    })
}

impl LayersArgs {
    fn load_layers(&self, job: &Job) -> Result<Vec<LayerRequest>> {
        let layer_count = self.inputs.len();
        let mut blends = distribute_values("--blend", &self.blend, layer_count)?;
        let color_keys = distribute_values("--transparent", &self.transparent, layer_count)?;
        let mut paths = distribute_values("--path", &self.path, layer_count)?;
        let mut velocities = distribute_values("--scroll", &self.scroll, layer_count)?;
        let files: Vec<_> = self.inputs.iter().map(|input| input.0.clone()).collect();
        // Sheets hold sprites, so the background is never cut up.
        let mut inputs = vec![job.load_input(&files[0], &LoadOptions::default())?];
        inputs.extend(job.load_inputs(&files[1..], &self.input.to_load_options())?);
        let layers = inputs.into_iter().enumerate().map(|(index, input)| {
            let mut layer = LayerRequest::new(input);
            layer.placement = match (paths[index].take(), velocities[index].take()) {
                (None, None) => Placement::Centered,
                (Some(path), None) => Placement::Path(path, self.speed),
                (None, Some(velocity)) => Placement::Scroll(velocity.0),
                _ => anyhow::bail!(UsageError(format!(
                    "layer {} has both --path and --scroll; put N= before each to say which it is for",
                    index + 1
                ))),
            };
            layer.blends = blends[index].take().map_or(layer.blends, |list| list.0);
            (layer.bit_count, layer.color_key) = (self.inputs[index].1, color_keys[index]);
            Ok(layer)
        });
        layers.collect()
    }
}

impl EffectCommand for LayersArgs {
    fn result_args(&self) -> Option<&ResultArgs> {
        Some(&self.result)
    }

    fn run_effect(&self, job: &Job) -> Result<CommandOutput> {
        let layers = self.load_layers(job)?;
        let analyses = layers
            .iter()
            .map(|layer| job.pipeline.analyze_input(&layer.input));
        let contents = analyses
            .map(|analysis| analysis.content)
            .collect::<Vec<_>>();
        let output = job.pipeline.layers(layers, self.timing.to_override())?;
        let bit_counts: Vec<_> = output.stats.bit_counts.iter().map(u8::to_string).collect();
        let mut summary = Summary::from_scene(&output.scene);
        summary.add_content(&contents);
        summary.add_line(format!(
            "{} layers in {} bits",
            bit_counts.len(),
            bit_counts.join(" + ")
        ));
        summary.add_fact("bits", &output.stats.bit_counts);
        job.encode_scene(output, summary)
    }
}
