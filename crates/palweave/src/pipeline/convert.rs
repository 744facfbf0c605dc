//! Conversion: each output gets the input with as little loss as its format allows.

use super::context::Context;
use super::encode::EncodedFiles;
use super::input::Input;
use super::metadata::record_conversion;
use super::options::Pipeline;
use super::scene_input::SceneRequirements;
use super::timing::TimingOverride;
use super::unused_options::{find_unused_range_options, find_unused_timing};
use crate::error::{PipelineError, ensure};
use crate::format::Format;
use crate::scene::Mode;
use crate::{Document, Frames, Result, Scene, Target, catalog};

/// The edits of [`Pipeline::convert`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertOptions {
    /// Whether every range fades from step to step.
    pub blend: bool,
    /// The factor on every range's rate.
    pub speed: Option<f64>,
    /// The new timing.
    pub timing: TimingOverride,
}

/// The result of [`Pipeline::convert`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Conversion {
    /// The first scene that an output needed, or else the fitted input.
    pub document: Document,
    /// The files, and the warnings of the whole job.
    pub encoded: EncodedFiles,
}

impl Pipeline {
    /// Encodes `input` into every output. Each output may get its own target and its own scene.
    pub fn convert(&self, input: Input, options: &ConvertOptions) -> Result<Conversion> {
        let mut context = Context::for_target(
            self,
            self.target.unwrap_or(Target::RGB24),
            std::slice::from_ref(&input),
        );
        context.adopt_warnings(&input);
        let analysis = context.contents[0];
        context.warnings.extend(find_unused_range_options(
            &input.document,
            options.blend,
            options.speed,
        ));
        let document = match input.document {
            Document::Frames(frames) => {
                let frames = context
                    .fit_frames(frames.into_vec())?
                    .with_metadata(context.metadata.clone());
                // A picture of few colours is smaller as indices, and loses nothing by it.
                let is_indexed = frames.len() == 1
                    && !self.constrains_entries()
                    && self.solver.max_entries.is_none();
                let scene = is_indexed
                    .then(|| frames.to_exact_scene(context.target.entry_count))
                    .flatten();
                scene.map_or(Document::Frames(frames), |scene| {
                    record_conversion(context.attach_metadata(scene), None, true).into()
                })
            }
            Document::Scene(scene) => scene
                .with_range_playback(options.blend, options.speed.unwrap_or(1.0))?
                .into(),
            palette @ Document::Palette(_) => palette,
        };
        let inputs = [Input::new(input.path, document)];
        let [Input { document, path, .. }] = &inputs;
        let keeps_all_colors = !self.constrains_entries() && self.solver.max_entries.is_none();
        let keeps_true_color = keeps_all_colors
            && self.target.is_none()
            && options.timing == TimingOverride::default();
        let mut encoded = EncodedFiles {
            files: Vec::new(),
            warnings: context.warnings,
        };
        let mut scenes = Vec::<((&Target, SceneRequirements), Scene)>::new();
        for spec in &self.outputs {
            let format = select_format(spec.format, document);
            match document {
                Document::Palette(colors) if keeps_all_colors && format.is_palette_only() => {
                    let colors: Vec<_> = colors
                        .iter()
                        .map(|&color| context.target.levels.snap(color))
                        .collect();
                    self.encode_output(spec, &mut encoded, |options| {
                        format.write_palette(&colors, options)
                    })?;
                }
                Document::Frames(frames)
                    if keeps_true_color && (format.is_video || format.can_write_frames(frames)) =>
                {
                    self.encode_output(spec, &mut encoded, |options| {
                        self.write_frames(format, frames, options)
                    })?;
                }
                _ => {
                    let key = self.find_requirements(format, document, options.timing);
                    let index = scenes
                        .iter()
                        .position(|scene| scene.0 == key)
                        .unwrap_or(scenes.len());
                    if index == scenes.len() {
                        let mut context = Context::for_target(self, key.0, &inputs);
                        context.adopt_content(analysis);
                        context.must_fit_screen = key.1.must_fit_screen;
                        let scene = (context.build_scene(document, key.1))
                            .map(|scene| {
                                record_conversion(
                                    scene,
                                    document.as_scene(),
                                    keeps_all_colors && self.target.is_none(),
                                )
                            })
                            .and_then(|scene| options.timing.retime_scene(scene));
                        scenes.push((key, scene.map_err(|error| error.with_path(path))?));
                        encoded.warnings.extend(context.warnings);
                    }
                    let scene = &scenes[index].1;
                    self.encode_scene_output(spec, format, scene, &mut encoded)?;
                }
            }
        }
        let [input] = inputs;
        let document = scenes
            .into_iter()
            .next()
            .map_or(input.document, |(_, scene)| scene.into());
        if let Some(scene) = document.as_scene() {
            encoded
                .warnings
                .extend(find_unused_timing(scene, options.timing));
        }
        Ok(Conversion { document, encoded })
    }

    /// Encodes the true-colour picture that `input` shows at `seconds` into every output.
    pub fn render(&self, input: &Input, seconds: f64) -> Result<EncodedFiles> {
        let picture = input
            .document
            .render(seconds)
            .map_err(|error| input.locate_error(error))?;
        let mut metadata = crate::picture::Metadata::default();
        metadata.pixel_aspect = input
            .document
            .metadata()
            .and_then(|source| source.pixel_aspect);
        let frames = Frames::from(picture.enlarge(self.write.scale)?).with_metadata(metadata);
        let mut encoded = EncodedFiles {
            files: Vec::new(),
            warnings: input.warnings.clone(),
        };
        for spec in &self.outputs {
            self.encode_output(spec, &mut encoded, |options| {
                ensure!(
                    spec.format.can_write_frames(&frames),
                    PipelineError::NoTrueColor {
                        format: spec.format.name
                    }
                );
                spec.format.write_frames(
                    &frames,
                    &crate::format::WriteOptions {
                        scale: 1,
                        ..options.clone()
                    },
                )
            })?;
        }
        Ok(encoded)
    }

    /// The target and the kind of scene that `format` needs `document` to become.
    fn find_requirements(
        &self,
        format: &'static Format,
        document: &Document,
        timing: TimingOverride,
    ) -> (&'static Target, SceneRequirements) {
        let scene = document.as_scene();
        let is_indexed =
            format.is_indexed_only && scene.is_some_and(|scene| scene.mode != Mode::Indexed);
        // Decoded HAM needs more entries than its own machine has.
        let target = self.select_target([format], scene.filter(|_| !is_indexed));
        let requirements = SceneRequirements {
            is_indexed,
            is_single_picture: format.is_single_picture,
            is_single_bitmap: timing.changes_durations(),
            must_fit_screen: !format.targets.is_empty(),
        };
        (target, requirements)
    }
}

/// `format`, or APNG in place of PNG for an animation that a plain PNG cannot hold.
fn select_format(format: &'static Format, document: &Document) -> &'static Format {
    let changes_bitmap = match document {
        Document::Scene(scene) => scene.blit_sequence.is_animated(),
        other => other.is_animated(),
    };
    catalog::format_named("apng")
        .filter(|_| changes_bitmap && format.name == "png")
        .unwrap_or(format)
}
