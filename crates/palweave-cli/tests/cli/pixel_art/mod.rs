//! Pixel art through `weave`, `convert`, `layers` and `slideshow`, measured on rendered pixels.

mod detection;
mod scaling;
mod weave;

use crate::support::{Sandbox, get_repository_path};
use palweave::{Picture, Rgba};
use std::collections::BTreeSet;

/// A sandbox with copies of the samples.
fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in [
        "harbor-day.png",
        "harbor-night.png",
        "day.png",
        "planet.png",
        "boat.png",
        "tile.png",
        "vortex.gif",
    ] {
        sandbox.copy(
            &get_repository_path("crates/palweave-cli/samples").join(name),
            name,
        );
    }
    sandbox
}

fn collect_colors(picture: &Picture) -> BTreeSet<Rgba> {
    picture.pixels().iter().copied().collect()
}

/// The bitmap of the scene file `name` under each of its palettes.
fn render_palettes(sandbox: &Sandbox, name: &str) -> Vec<Picture> {
    let scene = sandbox.read_scene(name);
    let palettes = scene.palettes.iter();
    palettes
        .map(|palette| scene.bitmap.map(|index| palette[index as usize]))
        .collect()
}

/// How well a result keeps the drawing.
#[derive(Debug)]
struct Score {
    /// Of the equal neighbours in the source, the percentage that is equal in the result.
    flat_percent: f64,
    /// Of the unequal neighbours in the source, the percentage that is unequal in the result.
    edge_percent: f64,
    psnr: f64,
    foreign_color_count: usize,
}

fn score_picture(source: &Picture, result: &Picture) -> Score {
    let mut counts = [[0.0; 2]; 2];
    for y in 0..source.height() {
        for x in 0..source.width() {
            for neighbor in [(x + 1, y), (x, y + 1)] {
                if neighbor.0 < source.width() && neighbor.1 < source.height() {
                    let has_edge =
                        |picture: &Picture| usize::from(picture[(x, y)] != picture[neighbor]);
                    counts[has_edge(source)][has_edge(result)] += 1.0;
                }
            }
        }
    }
    let pairs = source.pixels().iter().zip(result.pixels());
    let channel_pairs = pairs.flat_map(|(a, b)| a.channels().into_iter().zip(b.channels()));
    let squared_error: f64 = channel_pairs
        .map(|(a, b)| f64::from(a.abs_diff(b)).powi(2))
        .sum();
    Score {
        flat_percent: 100.0 * counts[0][0] / (counts[0][0] + counts[0][1]),
        edge_percent: 100.0 * counts[1][1] / (counts[1][0] + counts[1][1]),
        psnr: 10.0 * (3.0 * 255.0 * 255.0 * source.size().area() as f64 / squared_error).log10(),
        foreign_color_count: collect_colors(result)
            .difference(&collect_colors(source))
            .count(),
    }
}
