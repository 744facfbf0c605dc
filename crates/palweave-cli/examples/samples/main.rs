//! Draws the bundled sample pictures: `cargo run --release --example samples`.

mod harbor;
mod paint;
mod space;
mod valley;

use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, DynamicImage, Frame, RgbImage};
use paint::Color;

type Shader = fn(f32, f32) -> Color;

/// Renders with 3x3 supersampling. `shader` takes coordinates in units of the picture height.
fn render_picture(width: u32, height: u32, shader: impl Fn(f32, f32) -> Color) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| {
        let to_coordinate = |pixel: u32, subpixel: u32| {
            (pixel as f32 + (subpixel as f32 + 0.5) / 3.0) / height as f32
        };
        let sum = (0..9).fold(Color::default(), |sum, i| {
            sum + shader(to_coordinate(x, i % 3), to_coordinate(y, i / 3))
        });
        image::Rgb((sum * (1.0 / 9.0)).0.map(|v| (v * 255.0 + 0.5) as u8))
    })
}

fn main() -> anyhow::Result<()> {
    let output_directory = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("samples");
    let stills: [(&str, Shader); 5] = [
        ("lake.png", valley::shade_lake_mask),
        ("day.png", |x, y| valley::shade_valley(x, y, &valley::DAY)),
        ("night.png", |x, y| {
            valley::shade_valley(x, y, &valley::NIGHT)
        }),
        ("water.png", valley::shade_waterfall_mask),
        ("planet.png", space::shade_planet),
    ];
    for (name, shader) in stills {
        render_picture(320, 200, shader).save(output_directory.join(name))?;
    }
    harbor::draw_harbor(false).save(output_directory.join("harbor-day.png"))?;
    harbor::draw_harbor(true).save(output_directory.join("harbor-night.png"))?;
    harbor::draw_sea_mask().save(output_directory.join("harbor-sea.png"))?;
    let mut gif = GifEncoder::new(std::fs::File::create(output_directory.join("vortex.gif"))?);
    gif.set_repeat(Repeat::Infinite)?;
    for frame in 0..16 {
        let picture = render_picture(160, 100, |x, y| {
            space::shade_vortex(x, y, frame as f32 / 16.0)
        });
        let delay = Delay::from_numer_denom_ms(60, 1);
        gif.encode_frame(Frame::from_parts(
            DynamicImage::from(picture).into_rgba8(),
            0,
            0,
            delay,
        ))?;
    }
    Ok(())
}
