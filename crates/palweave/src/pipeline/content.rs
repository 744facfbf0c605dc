//! Resolving the content of each input.

use super::input::Input;
use super::options::Pipeline;
use crate::scene::Mode;
use crate::solve::{Content, ContentAnalysis};
use crate::{Document, Picture, Scene};

/// The number of times at which an animated scene is sampled.
const SAMPLE_COUNT: usize = 4;

impl Pipeline {
    /// The content with which the effects treat `input`: the solver options', unless that is
    /// [`Content::Auto`].
    pub fn analyze_input(&self, input: &Input) -> ContentAnalysis {
        let content = self.solver.content;
        match &input.document {
            _ if content == Content::Photo => ContentAnalysis::PHOTO,
            Document::Frames(frames) => content.resolve(&frames.pictures()),
            // Hold-and-modify exists for continuous tone.
            Document::Scene(scene) if scene.mode != Mode::Indexed && content == Content::Auto => {
                ContentAnalysis::PHOTO
            }
            Document::Scene(scene) => content.resolve(&Vec::from_iter(&sample_pictures(scene))),
            Document::Palette(_) => Content::PixelArt.resolve(&[]),
        }
    }

    /// The content of each of `inputs`, which is never [`Content::Auto`].
    pub fn resolve_contents(&self, inputs: &[Input]) -> Vec<Content> {
        let analyses = inputs.iter().map(|input| self.analyze_input(input));
        analyses.map(|analysis| analysis.content).collect()
    }
}

/// The pictures of `scene` at evenly spaced times. The first alone may be blank, as in a fade.
fn sample_pictures(scene: &Scene) -> Vec<Picture> {
    if !scene.timeline.is_animated() && !scene.blit_sequence.is_animated() {
        return vec![scene.render(0.0)];
    }
    let last_blit_time = scene.blit_sequence.blits.last().map_or(0.0, |blit| blit.at);
    let duration = scene.timeline.duration().max(last_blit_time);
    let mut playhead = scene.playhead();
    let times = (0..SAMPLE_COUNT).map(|index| duration * index as f64 / (SAMPLE_COUNT - 1) as f64);
    times
        .map(|seconds| {
            // A blend of two palettes has colours that nobody drew.
            let (palette_index, ..) = scene.timeline.blend_at(seconds);
            scene
                .mode
                .render_bitmap(playhead.seek(seconds), &scene.palettes[palette_index])
        })
        .collect()
}
