//! Inferring the target machine from the inputs and outputs.

use super::input::Input;
use super::options::Pipeline;
use crate::error::TargetError;
use crate::format::Format;
use crate::{Scene, Target};

impl Pipeline {
    /// The target of a job on `inputs`: the first of these that applies.
    ///
    /// 1. [`Pipeline::target`].
    /// 2. A machine that the outputs' formats are made for. Among several, it is the input
    ///    scene's own, or else the first that can show that scene.
    /// 3. The machine of the first input scene that has one.
    /// 4. [`Target::RGB24`].
    pub fn infer_target(&self, inputs: &[Input]) -> &'static Target {
        let scenes = || inputs.iter().filter_map(|input| input.document.as_scene());
        let scene = scenes()
            .find(|scene| scene.target != Target::RGB24)
            .or(scenes().next());
        self.select_target(self.outputs.iter().map(|output| output.format), scene)
    }

    /// [`infer_target`](Self::infer_target) for these output `formats` and this input `scene`.
    pub(super) fn select_target(
        &self,
        formats: impl IntoIterator<Item = &'static Format>,
        scene: Option<&Scene>,
    ) -> &'static Target {
        if let Some(target) = self.target {
            return target;
        }
        let mut candidates: Vec<&'static Target> = Vec::new();
        for format in formats {
            let targets = format.targets;
            if candidates.is_empty() {
                candidates = targets.to_vec();
            } else if candidates.iter().any(|target| targets.contains(target)) {
                candidates.retain(|target| targets.contains(target));
            }
        }
        let Some(scene) = scene else {
            return candidates.first().copied().unwrap_or(Target::RGB24);
        };
        if candidates.is_empty() || candidates.contains(&scene.target) {
            return scene.target;
        }
        // The first machine that shows the scene unchanged, or else with only its colours changed.
        let count_color_mismatches = |target: &Target| {
            let mismatches = target
                .find_mismatches(scene)
                .filter(|mismatch| !matches!(mismatch, TargetError::PaletteTooLong { .. }));
            mismatches
                .map(|mismatch| mismatch.is_color_mismatch().then_some(1))
                .sum::<Option<usize>>()
        };
        let ranked = candidates
            .iter()
            .filter_map(|&target| Some((count_color_mismatches(target)?, target)));
        ranked
            .min_by_key(|candidate| candidate.0)
            .map_or(candidates[0], |candidate| candidate.1)
    }
}
