//! Absolute quality floors in decibels, on the samples, scored on what `render` writes.
//!
//! Each floor is 0.1 to 0.2 dB below the score of release 0.1.0, and may only be raised. Each also
//! has a degraded variant of its command that must score below it, which shows that it can fail.

mod metrics;

use crate::support::{Sandbox, get_repository_path};
use image::codecs::gif::GifDecoder;
use image::{AnimationDecoder, DynamicImage, Rgb32FImage as Image};
use metrics::{
    compute_blurred_psnr, compute_chroma_psnr, compute_psnr, compute_shifted_psnr, mix_images,
    subtract_temporal_mean,
};
use std::path::PathBuf;

fn get_sample_path(name: &str) -> PathBuf {
    get_repository_path("crates/palweave-cli/samples").join(name)
}

fn load_sample(name: &str) -> Image {
    image::open(get_sample_path(name)).unwrap().into_rgb32f()
}

/// Runs `command` on the samples, and renders its scene at each of `times`.
fn render_frames(command: &str, times: &[f64]) -> Vec<Image> {
    let sandbox = Sandbox::new();
    for name in command.split(' ') {
        if get_sample_path(name).is_file() {
            sandbox.copy(&get_sample_path(name), name);
        }
    }
    sandbox.run_successfully(&format!("{command} -o scene.json"));
    let frames = times.iter().map(|time| {
        sandbox.run_successfully(&format!("render scene.json --at {time} -o frame.png"));
        let frame = image::open(sandbox.path("frame.png")).unwrap();
        frame.into_rgb32f()
    });
    frames.collect()
}

fn compute_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// Asserts that `command` reaches every floor, and that with `degrading_flags` it reaches none.
fn assert_floors<const N: usize>(
    command: &str,
    degrading_flags: &str,
    floors: [f64; N],
    compute_scores: impl Fn(&str) -> [f64; N],
) {
    let scores = compute_scores(command);
    let degraded_scores = compute_scores(&format!("{command} {degrading_flags}"));
    let report = format!(
        "{command}: floors {floors:?}, scores {scores:.2?}, \
         with {degrading_flags} {degraded_scores:.2?}"
    );
    println!("{report}");
    for index in 0..N {
        assert!(scores[index] >= floors[index], "{report}");
        assert!(degraded_scores[index] < floors[index], "{report}");
    }
}

/// Blurred PSNR of the day, of the middle of the fade, and of the night.
#[test]
fn weave_reaches_its_floors() {
    let (day, night) = (load_sample("day.png"), load_sample("night.png"));
    let expected = [0.0, 0.5, 1.0].map(|fraction| mix_images(&day, &night, fraction));
    let compute_scores = |command: &str| {
        let frames = render_frames(command, &[0.5, 1.5, 2.5]);
        [0, 1, 2].map(|index| compute_blurred_psnr(&frames[index], &expected[index]))
    };
    for (flags, degrading_flags, floors) in [
        ("--target rgb24", "--dither none", [42.4, 44.5, 42.3]),
        ("--target amiga-ocs", "--colors 24", [32.7, 32.2, 32.8]),
    ] {
        let command = format!("weave day.png night.png --hold 1 --fade 1 {flags}");
        assert_floors(&command, degrading_flags, floors, compute_scores);
    }
}

/// Mean PSNR and mean blurred PSNR over the frames of the loop.
#[test]
fn cycle_reaches_its_floors() {
    const FRAME_SECONDS: f64 = 0.06;
    let file = std::io::Cursor::new(std::fs::read(get_sample_path("vortex.gif")).unwrap());
    let expected: Vec<Image> = (GifDecoder::new(file).unwrap().into_frames())
        .map(|frame| DynamicImage::from(frame.unwrap().into_buffer()).into_rgb32f())
        .collect();
    let times: Vec<f64> = (0..expected.len())
        .map(|index| (index as f64 + 0.5) * FRAME_SECONDS)
        .collect();
    assert_floors(
        "cycle vortex.gif",
        "--colors 128",
        [33.4, 41.2],
        |command| {
            let frames = render_frames(command, &times);
            [compute_psnr, compute_blurred_psnr]
                .map(|metric| compute_mean(frames.iter().zip(&expected).map(|(a, b)| metric(a, b))))
        },
    );
}

/// Mean blurred PSNR against the still, and the prediction gain of the time-varying part of each
/// frame from that of the previous frame, moved at the requested speed.
#[test]
fn flow_reaches_its_floors() {
    let (day, mask) = (load_sample("day.png"), load_sample("water.png"));
    let command = "flow day.png --mask water.png --speed 30";
    // 30 pixels a second is 3 pixels between these times.
    let times: Vec<f64> = (0..12).map(|step| 0.01 + 0.1 * f64::from(step)).collect();
    assert_floors(command, "--colors 128", [40.0], |command| {
        let frames = render_frames(command, &times);
        let scores = frames.iter().map(|frame| compute_blurred_psnr(frame, &day));
        [compute_mean(scores)]
    });
    assert_floors(command, "--direction right", [1.6], |command| {
        let frames = subtract_temporal_mean(render_frames(command, &times));
        let zero = Image::new(day.width(), day.height());
        [compute_mean(frames.windows(2).map(|pair| {
            let score_prediction = |earlier| compute_shifted_psnr(earlier, &pair[1], &mask, 3);
            score_prediction(&pair[0]) - score_prediction(&zero)
        }))]
    });
}

/// Mean PSNR and mean chroma PSNR against an exact linear fade to black, at every inner step.
#[test]
fn fade_reaches_its_floors() {
    const STEP_COUNT: usize = 16;
    let times: Vec<f64> = (0..STEP_COUNT).map(|step| step as f64 + 0.01).collect();
    let compute_scores = |command: &str| {
        let frames = render_frames(command, &times);
        let black = Image::new(frames[0].width(), frames[0].height());
        [compute_psnr, compute_chroma_psnr].map(|metric| {
            compute_mean((1..STEP_COUNT).map(|step| {
                let expected = mix_images(&frames[0], &black, step as f32 / STEP_COUNT as f32);
                metric(&frames[step], &expected)
            }))
        })
    };
    for (target, floors) in [("st", [26.5, 35.8]), ("amiga-ocs", [30.8, 35.8])] {
        let command = format!("fade boat.png --target {target} --steps 16 --hold 0 --fade 16");
        assert_floors(&command, "--to '#002'", floors, compute_scores);
    }
}

/// Blurred PSNR of HAM6 and HAM8.
#[test]
fn ham_reaches_its_floors() {
    for (name, target, degrading_flags, floor) in [
        ("day.png", "amiga-ocs", "--dither none", 39.4),
        ("planet.png", "amiga-ocs", "--colors 4", 37.2),
        ("day.png", "amiga-aga", "--colors 16", 45.5),
    ] {
        let command = format!("ham {name} --size 320x200 --fit crop --target {target}");
        assert_floors(&command, degrading_flags, [floor], |command| {
            let frames = render_frames(command, &[0.0]);
            [compute_blurred_psnr(&frames[0], &load_sample(name))]
        });
    }
}
