//! Groups of flags that mean the same on every command.

use super::mask::MaskArg;
use super::values::{
    EntryList, build_choice_parser, parse_entry, parse_positive, parse_seconds, parse_time,
    parse_value,
};
use crate::job::Job;
use anyhow::{Context, Result};
use palweave::picture::{Fit, SheetLayout};
use palweave::pipeline::{LoadOptions, OutputSpec, Pipeline, TimingOverride, WeightMask};
use palweave::scene::Repeat;
use palweave::solve::{Content, Dither};
use palweave::{Rgba, Size, Target};
use std::path::PathBuf;

fn parse_lock(text: &str) -> Result<(u8, Rgba), String> {
    let (entry, color) = text.split_once('=').ok_or("write a lock as 0=#000000")?;
    Ok((parse_entry(entry)?, parse_value(color)?))
}

/// Parses `[N=]MASK` as a picture index and a mask.
fn parse_weight_mask(text: &str) -> Result<(Option<usize>, MaskArg), String> {
    match text
        .split_once('=')
        .and_then(|(number, mask)| Some((number.parse::<usize>().ok()?, mask)))
    {
        Some((0, _)) => Err("pictures are counted from 1".into()),
        Some((number, mask)) => Ok((Some(number - 1), MaskArg::parse(mask)?)),
        None => Ok((None, MaskArg::parse(text)?)),
    }
}

/// How inputs are cut into frames.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Cut each input into frames of this size, in reading order
    ///
    /// WxH+MARGIN+SPACING is short for this with --sheet-margin and --sheet-spacing
    #[arg(long, value_name = "WxH")]
    pub sheet: Option<SheetLayout>,

    /// Pixels between a sheet's edge and its frames
    #[arg(long, alias = "margin", value_name = "N", requires = "sheet")]
    pub sheet_margin: Option<u16>,

    /// Pixels between a sheet's frames
    #[arg(long, alias = "spacing", value_name = "N", requires = "sheet")]
    pub sheet_spacing: Option<u16>,

    /// Start a video or an animation at this time, such as 12.5 or 1:02
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub from: Option<f64>,

    /// End it at this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub to: Option<f64>,

    /// Use only this tag's frames of an Aseprite file
    #[arg(long, value_name = "NAME")]
    pub tag: Option<String>,

    /// Pixels in a row of a .raw file [default: that of a usual screen of its length]
    #[arg(long, value_name = "N")]
    pub raw_width: Option<usize>,
}

impl InputArgs {
    /// As [`to_load_options`](Self::to_load_options), but an indexed animation stays a scene.
    pub fn to_scene_load_options(&self) -> LoadOptions {
        LoadOptions {
            keep_indices: true,
            ..self.to_load_options()
        }
    }

    /// The library's form of these flags.
    pub fn to_load_options(&self) -> LoadOptions {
        LoadOptions {
            sheet: self.sheet.map(|layout| SheetLayout {
                margin: self.sheet_margin.unwrap_or(layout.margin),
                spacing: self.sheet_spacing.unwrap_or(layout.spacing),
                ..layout
            }),
            from: self.from,
            to: self.to,
            tag: self.tag.clone(),
            raw_width: self.raw_width,
            ..LoadOptions::default()
        }
    }
}

/// The machine and the size on it.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Screen")]
pub struct ScreenArgs {
    /// The machine to make it for [default: an output format's, an input scene's, or rgb24]
    #[arg(long, value_parser = build_choice_parser(
        Target::all().iter().map(|target| (target.name, target.title, target))
    ))]
    pub target: Option<&'static Target>,

    /// The size of the result [default: the first picture's, scaled down to the screen]
    #[arg(long, value_name = "WxH")]
    pub size: Option<Size>,

    /// How a picture fills a size of another shape [default: cover]
    #[arg(long, value_parser = build_choice_parser([
        ("cover", "Scale, and cut off what sticks out", Fit::Cover),
        ("contain", "Scale, and add a border", Fit::Contain),
        ("stretch", "Scale each side on its own", Fit::Stretch),
        ("crop", "Never scale: cut, or add a border", Fit::Crop),
    ]))]
    pub fit: Option<Fit>,
}

impl ScreenArgs {
    /// Copies these flags into `pipeline`.
    pub fn configure_pipeline(&self, pipeline: &mut Pipeline) {
        pipeline.target = self.target;
        (pipeline.resize.size, pipeline.resize.fit) = (self.size, self.fit);
    }
}

/// The palette constraints and the solver settings.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Colours")]
pub struct SolveArgs {
    /// Use no more than this many palette entries [default: all that the target has]
    #[arg(long, alias = "colours", value_name = "N")]
    pub colors: Option<usize>,

    /// Fix an entry's colour, which pixels may still use (repeatable)
    #[arg(long, value_name = "N=COLOR", value_parser = parse_lock, value_delimiter = ',')]
    pub lock: Vec<(u8, Rgba)>,

    /// Entries that no pixel may use, such as 0,240-255 (repeatable)
    #[arg(long, value_name = "ENTRIES")]
    pub reserve: Vec<EntryList>,

    /// Use only the colours of this palette or picture
    #[arg(long, value_name = "FILE")]
    pub palette: Option<PathBuf>,

    /// Where it matters most: a file that is white there, layer:NAME or colors:LIST; N= applies it
    /// to picture N alone (repeatable)
    #[arg(long, value_name = "[N=]MASK", value_parser = parse_weight_mask)]
    pub weights: Vec<(Option<usize>, MaskArg)>,

    /// What kind of picture the inputs are
    #[arg(long, default_value = "auto", value_parser = build_choice_parser([
        (Content::Auto.name(), "Decide for each input", Content::Auto),
        (Content::PixelArt.name(), "Keep to the artist's colours, flat areas and hard edges", Content::PixelArt),
        (Content::Photo.name(), "Use new colours, dither and smooth scaling", Content::Photo),
    ]))]
    pub content: Content,

    /// How to show colours between entries
    #[arg(long, default_value = "auto", value_parser = build_choice_parser([
        ("auto", "Mix entries where the eye gains by it", Dither::Auto),
        ("none", "Give each pixel its nearest entry", Dither::None),
        ("ordered", "Mix entries in a regular pattern", Dither::Ordered),
    ]))]
    pub dither: Dither,

    /// From 1, the quickest, to 9, the best
    #[arg(long, default_value_t = 5, value_name = "1..9", value_parser = clap::value_parser!(u8).range(1..=9))]
    pub effort: u8,
}

/// The size, target and colours of the result.
#[derive(Clone, Debug, clap::Args)]
pub struct ResultArgs {
    #[command(flatten)]
    screen: ScreenArgs,
    #[command(flatten)]
    solve: SolveArgs,
}

impl ResultArgs {
    /// Copies these flags into the pipeline of `job`, and loads the files that they name.
    pub fn configure_job(&self, job: &mut Job) -> Result<()> {
        let SolveArgs {
            colors,
            lock,
            reserve,
            palette,
            weights,
            content,
            dither,
            effort,
        } = &self.solve;
        self.screen.configure_pipeline(&mut job.pipeline);
        for (picture_index, mask) in weights {
            let mask = mask.load(job).context("--weights")?;
            job.pipeline.weights.push(WeightMask {
                picture_index: *picture_index,
                mask,
            });
        }
        let allowed_colors = palette
            .as_deref()
            .map(|path| job.load_palette(path))
            .transpose()?;
        let solver = &mut job.pipeline.solver;
        solver.max_entries = *colors;
        solver.locks.clone_from(lock);
        solver.reserved = reserve.iter().flat_map(|list| list.0.clone()).collect();
        solver.allowed_colors = allowed_colors;
        solver.content = *content;
        (solver.dither, solver.effort) = (*dither, *effort);
        Ok(())
    }
}

/// Holds and fades.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Timing")]
pub struct TimingArgs {
    /// Seconds for which each picture stays
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub hold: Option<f64>,

    /// Seconds that each fade takes
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub fade: Option<f64>,

    /// What follows the last picture
    #[arg(long, value_parser = build_choice_parser([
        ("loop", "The first", Repeat::Loop),
        ("ping-pong", "The same, backwards", Repeat::PingPong),
        ("once", "Nothing: it stays", Repeat::Once),
    ]))]
    pub repeat: Option<Repeat>,
}

impl TimingArgs {
    /// The library's form of these flags.
    pub fn to_override(&self) -> TimingOverride {
        TimingOverride {
            hold: self.hold,
            fade: self.fade,
            repeat: self.repeat,
        }
    }
}

/// The output files and the writers' settings.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// A file to write (repeatable); the extension picks the format, or write FORMAT:PATH
    ///
    /// For a data file, TABLE+TABLE:PATH chooses what it holds, as in planes+mask:logo.h
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<OutputSpec>,

    /// Enlarge previews this many times
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    pub scale: u8,

    /// Frames a second: of inputs that have no timing, and the most in previews
    #[arg(long, value_parser = parse_positive)]
    pub fps: Option<f64>,

    /// The most colours that a DOS program sends in one retrace [default: 128]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub vga_writes: Option<u16>,

    /// Also write a Make rule that lists every file read, @FILE flag files included
    #[arg(long, value_name = "FILE", requires = "output")]
    pub depfile: Option<PathBuf>,
}

impl OutputArgs {
    /// Copies these flags into `pipeline`.
    pub fn configure_pipeline(&self, pipeline: &mut Pipeline) {
        pipeline.outputs.clone_from(&self.output);
        pipeline.write.scale = self.scale.into();
        pipeline.write.fps = self.fps;
        pipeline.write.writes_per_frame = self.vga_writes.map(usize::from);
    }
}
