//! Hold-and-modify pictures and bobs.

use super::context::Context;
use super::encode::EncodedFiles;
use super::input::Input;
use super::options::Pipeline;
use super::output_spec::OutputSpec;
use crate::effect::bob::{self, BobAssets, BobOptions, Sprite};
use crate::effect::path::Path;
use crate::effect::{Output, ham};
use crate::format::WriteOptions;
use crate::picture::ResizeOptions;
use crate::warning::PipelineWarning;
use crate::{Bitmap, Picture, Result, Rgba, Scene, Target, Warning};

/// The measurements of [`Pipeline::ham`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HamReport {
    /// The PSNR in decibels; infinite if the picture is identical.
    pub psnr: f64,
}

/// The measurements and separate assets of [`Pipeline::bob`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BobReport {
    /// The PSNR of the background in decibels.
    pub psnr: f64,
    /// The background, sprites, repair bitmaps and masks.
    pub assets: BobAssets,
}

/// One sprite for [`Pipeline::bob`].
#[derive(Clone, Debug)]
pub struct SpriteRequest {
    /// The picture or animation.
    pub input: Input,
    /// The path of its top left corner; by default back and forth across the screen.
    pub path: Option<Path>,
    /// The colour that is transparent.
    pub color_key: Option<Rgba>,
}

impl Pipeline {
    /// Encodes `input` as HAM6 for [`Target::AMIGA_OCS`], the default, or as HAM8 for AGA.
    pub fn ham(&self, input: Input) -> Result<Output<HamReport>> {
        let (context, picture) = self.begin_ham(input)?;
        let output = ham::ham(&picture, &context.build_solver_options(picture.size())?)?;
        let psnr = measure_psnr(&output.scene, &output.scene.bitmap, &picture);
        Ok(context.finish(output).map_stats(|()| HamReport { psnr }))
    }

    /// Moves `sprites` over a hold-and-modify `background`.
    pub fn bob(
        &self,
        background: Input,
        sprites: Vec<SpriteRequest>,
        options: BobOptions,
    ) -> Result<Output<BobReport>> {
        let (mut context, picture) = self.begin_ham(background)?;
        let sprites = sprites.into_iter().map(|request| {
            context.adopt_warnings(&request.input);
            let path = request.input.path.clone();
            let mut frames = request.input.into_frames()?;
            if let Some(key) = request.color_key {
                for frame in &mut frames {
                    frame.picture.apply_color_key(key);
                }
            }
            let (frames, warnings) =
                ResizeOptions::default().resize_frames(frames, context.target)?;
            context
                .warnings
                .extend(warnings.into_iter().map(|warning| warning.with_path(&path)));
            Ok(Sprite {
                frames,
                path: request.path,
            })
        });
        let sprites = sprites.collect::<Result<Vec<_>>>()?;
        let output = bob::bob(
            &picture,
            &sprites,
            options,
            &context.build_solver_options(picture.size())?,
        )?;
        let psnr = measure_psnr(&output.scene, &output.stats.background.pixels, &picture);
        Ok(context
            .finish(output)
            .map_stats(|assets| BobReport { psnr, assets }))
    }

    /// Encodes each asset of a [`bob`](Self::bob) result, as `NAME-background.iff` and so on.
    pub fn encode_bob_parts(
        &self,
        output: &Output<BobReport>,
        templates: &[OutputSpec],
    ) -> Result<EncodedFiles> {
        let mut encoded = EncodedFiles::default();
        if templates.is_empty() {
            return Ok(encoded);
        }
        let parts = output
            .clone()
            .map_stats(|report| report.assets)
            .to_named_scenes()?;
        for template in templates {
            let extension = template.path.extension().unwrap_or_default().display();
            for (part_name, scene) in &parts {
                let file_name = format!("{}-{part_name}.{extension}", template.stem());
                let spec = OutputSpec {
                    path: template.path.with_file_name(file_name),
                    ..template.clone()
                };
                let write = |options: &WriteOptions| self.write_scene(spec.format, scene, options);
                self.encode_output(&spec, &mut encoded, write)?;
            }
        }
        Ok(encoded)
    }

    /// Starts a run on the first picture of `input`, fitted to the Amiga's screen.
    fn begin_ham(&self, input: Input) -> Result<(Context<'_>, Picture)> {
        let mut context = Context::for_target(
            self,
            self.target.unwrap_or(Target::AMIGA_OCS),
            std::slice::from_ref(&input),
        );
        context.adopt_warnings(&input);
        if input.document.is_animated() {
            context.add_warning(
                Warning::from(PipelineWarning::OnlyFirstFrameUsed).with_path(&input.path),
            );
        }
        let picture = context.fit_picture(input.into_picture()?)?;
        Ok((context, picture))
    }
}

/// The PSNR of `bitmap`, under the first palette of `scene`, against `expected` over black.
fn measure_psnr(scene: &Scene, bitmap: &Bitmap, expected: &Picture) -> f64 {
    let actual = scene.mode.render_bitmap(bitmap, &scene.palettes[0]);
    let expected = expected.map(Rgba::over_black);
    let samples = expected.as_bytes().iter().zip(actual.as_bytes());
    let squared_error: u64 = samples.map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2)).sum();
    10.0 * (3.0 * 255.0 * 255.0 * bitmap.size().area() as f64 / squared_error as f64).log10()
}
