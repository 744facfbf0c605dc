//! Synthetic inputs of each kind, which no solver was tuned on.

use palweave::effect::weave::{Timing, weave};
use palweave::format::{WriteOptions, encode_picture};
use palweave::{Frames, Picture, Rgba, Scene, Size, solve::Options};
use std::path::Path;

/// The number of small pictures that `pack` is given.
pub const ASSET_COUNT: usize = 500;
const CLIP_FRAME_COUNT: usize = 48;

/// A sum of sine waves with the spectrum of a photograph. `time` from 0 to 1 is one period.
fn generate_photo(size: Size, seed: u64, time: f32) -> Picture {
    let mut random = fastrand::Rng::with_seed(seed);
    let waves: Vec<[f32; 6]> = (0..14)
        .map(|index| {
            let (frequency, angle) = (
                3.0 * 1.5f32.powi(index) / size.width() as f32,
                random.f32() * 6.3,
            );
            let mut draw_amplitude = || 55.0 * (random.f32() - 0.2) / 1.25f32.powi(index);
            [
                frequency * angle.cos(),
                frequency * angle.sin(),
                angle * 9.0 + time * std::f32::consts::TAU,
                draw_amplitude(),
                draw_amplitude(),
                draw_amplitude(),
            ]
        })
        .collect();
    Picture::from_fn(size, |x, y| {
        let sum = waves.iter().fold([125.0; 3], |sum, wave| {
            let value = (wave[0] * x as f32 + wave[1] * y as f32 + wave[2]).sin();
            [0, 1, 2].map(|c| sum[c] + value * wave[3 + c])
        });
        sum.map(|v| v as u8).into()
    })
}

/// The inputs of the jobs, in memory and as files in one directory.
pub struct Inputs {
    pub photos: Frames,
    pub clip: Frames,
    pub sprite: Picture,
    pub mask: Picture,
    /// Sixteen flat colours.
    pub pixel_art: Scene,
    /// The photographs, woven.
    pub woven: Scene,
}

impl Inputs {
    pub fn generate(size: Size, directory: &Path) -> anyhow::Result<Self> {
        let photos = Frames::stills([generate_photo(size, 1, 0.0), generate_photo(size, 2, 0.0)])?;
        let clip = Frames::stills(
            (0..CLIP_FRAME_COUNT)
                .map(|index| generate_photo(size, 3, index as f32 / CLIP_FRAME_COUNT as f32)),
        )?;
        let [a, b] = [&photos[0].picture, &photos[1].picture];
        let pixel_art =
            a.map(|pixel| Rgba::rgb(pixel.r / 64 * 85, pixel.g / 128 * 255, pixel.b / 128 * 255));
        let mask = Picture::from_fn(size, |_, y| {
            if 2 * y > size.height() {
                Rgba::WHITE
            } else {
                Rgba::BLACK
            }
        });
        let is_in_sprite = |x: usize, y: usize| x.abs_diff(12).pow(2) + y.abs_diff(12).pow(2) < 140;
        let sprite = Picture::from_fn(Size::new(24, 24)?, |x, y| {
            if is_in_sprite(x, y) {
                b[(x, y)]
            } else {
                Rgba::TRANSPARENT
            }
        });
        let mut random = fastrand::Rng::with_seed(4);
        std::fs::create_dir(directory.join("clip"))?;
        let save_picture = |name: &str, picture: &Picture| {
            anyhow::Ok(std::fs::write(
                directory.join(name),
                encode_picture(picture)?,
            )?)
        };
        save_picture("a.png", a)?;
        save_picture("b.png", b)?;
        save_picture("art.png", &pixel_art)?;
        save_picture("mask.png", &mask)?;
        save_picture("sprite.png", &sprite)?;
        save_picture("flat.png", &Picture::filled(size, Rgba::rgb(30, 60, 90)))?;
        save_picture(
            "noise.png",
            &a.map(|_| Rgba::rgb(random.u8(..), random.u8(..), random.u8(..))),
        )?;
        save_picture(
            "clear.png",
            &b.map(|pixel| Rgba {
                a: pixel.g.saturating_sub(100).saturating_mul(8),
                ..pixel
            }),
        )?;
        for (index, frame) in clip.iter().enumerate() {
            save_picture(&format!("clip/{index}.png"), &frame.picture)?;
        }
        for index in 0..ASSET_COUNT {
            let asset_size = Size::new(16 + index % 3 * 8, 32)?;
            let asset = pixel_art.crop(
                (index % 60) as isize,
                (index / 16) as isize,
                asset_size,
                Rgba::TRANSPARENT,
            );
            save_picture(&format!("asset-{index}.png"), &asset)?;
        }
        let weave_scene = |frames: &Frames| {
            anyhow::Ok(weave(frames, Timing::default(), &Options::default())?.scene)
        };
        let (pixel_art, woven) = (weave_scene(&pixel_art.into())?, weave_scene(&photos)?);
        let scene_format = palweave::format_named("scene").expect("scene files are a format");
        std::fs::write(
            directory.join("woven.json"),
            scene_format.write(&woven, &WriteOptions::default())?.bytes,
        )?;
        Ok(Self {
            photos,
            clip,
            sprite,
            mask,
            pixel_art,
            woven,
        })
    }
}
