//! `judge score EXPECTED ACTUAL` prints SSIMULACRA2; `judge quantette IN COLORS OUT` runs quantette.

use quantette::{ImageBuf, PaletteSize, Pipeline, QuantizeMethod};
use ssimulacra2::{ColorPrimaries, Rgb, TransferCharacteristic, compute_frame_ssimulacra2};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn load_picture(path: &str) -> Result<Rgb> {
    let picture = image::open(path)?.into_rgb32f();
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let pixels = picture.pixels().map(|pixel| pixel.0).collect();
    Ok(Rgb::new(
        pixels,
        width,
        height,
        TransferCharacteristic::SRGB,
        ColorPrimaries::BT709,
    )?)
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["score", expected, actual] => println!(
            "{}",
            compute_frame_ssimulacra2(load_picture(expected)?, load_picture(actual)?)?
        ),
        ["quantette", input, colors, output] => {
            let picture = ImageBuf::try_from(image::open(input)?.into_rgb8())?;
            let actual = Pipeline::new()
                .palette_size(PaletteSize::try_from(colors.parse::<u16>()?)?)
                .quantize_method(QuantizeMethod::kmeans())
                .parallel(true)
                .input_image(picture.as_ref())
                .output_srgb8_image();
            image::RgbImage::from(actual).save(output)?;
        }
        _ => {
            return Err(
                "use: judge score EXPECTED ACTUAL, or judge quantette IN COLORS OUT".into(),
            );
        }
    }
    Ok(())
}
