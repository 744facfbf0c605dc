//! The flags and the summary that `cycle` and `flow` share.

use crate::summary::Summary;
use palweave::Scene;

/// How entries are spent on ranges.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cycling")]
pub struct RangeArgs {
    /// The most ranges [default: what the outputs can play]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=128))]
    pub ranges: Option<u8>,

    /// From 0, the least error, to 1, the most motion at the cost of detail [default: 0; flow 0.3]
    #[arg(long, value_name = "0..1")]
    pub motion: Option<f32>,
}

/// A summary that starts with how many entries the ranges of `scene` take.
pub fn summarize_ranges(scene: &Scene) -> Summary {
    let range_count = scene.cycle_ranges.len();
    let entry_count: usize = scene
        .cycle_ranges
        .iter()
        .map(|range| range.entries().count())
        .sum();
    let plural = if range_count == 1 { "" } else { "s" };
    let mut summary = Summary::from_scene(scene);
    summary.add_line(format!(
        "{range_count} range{plural} with {entry_count} entries"
    ));
    summary.add_fact("ranges", range_count);
    summary.add_fact("moving_entries", entry_count);
    summary
}
