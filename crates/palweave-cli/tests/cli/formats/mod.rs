//! Tests of reading and writing files, and of the commands that look at them.

mod aseprite;
mod aseprite_sample;
mod canvas_cycle;
mod color_metadata;
mod convert;
mod decoders;
mod display_metadata;
mod gif;
mod gif_builder;
mod inputs;
mod look;
mod losses;
mod output_files;
mod preservation;

use crate::support::{Sandbox, create_picture};
use palweave::scene::{CycleRange, SceneData};
use palweave::{Bitmap, Picture, Rgba, Scene, Size, Target};

/// Sixteen stripes for the STE, of which fifteen cycle ten times a second.
fn stripes() -> Scene {
    let bitmap = Bitmap::from_fn(Size::new(320, 200).unwrap(), |x, y| {
        ((x + y / 8) / 7 % 16) as u8
    });
    let palette = (0..16)
        .map(|i| Rgba::rgb(i * 17, 255 - i * 17, i % 4 * 85))
        .collect();
    let parts = SceneData {
        cycle_ranges: vec![CycleRange::from_bounds(1, 15, 10.0)],
        ..SceneData::still(Target::from_name("ste").unwrap(), bitmap, palette)
    };
    Scene::new(parts).unwrap()
}

fn with_stripes() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save_scene("in.json", &stripes());
    sandbox
}

/// Far more than 256 colours.
fn gradient(blue: u8) -> Picture {
    create_picture(64, 48, |x, y| Rgba::rgb(x as u8 * 4, y as u8 * 5, blue))
}

/// The greatest difference in any channel.
fn distance(a: &[u8], b: &[u8]) -> u8 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

/// What a shell command that must succeed prints.
fn shell(sandbox: &Sandbox, script: &str) -> Vec<u8> {
    let mut command = sandbox.create_command("bash");
    command.env("PALWEAVE", env!("CARGO_BIN_EXE_palweave"));
    let output = command
        .args(["-euo", "pipefail", "-c", script])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{script}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}
