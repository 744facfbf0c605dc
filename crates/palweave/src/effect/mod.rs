//! The effects. Each takes pictures or a scene and returns a [`Scene`].

mod bit_field;
pub mod bob;
pub mod cycle;
pub mod fade;
pub mod flow;
pub mod generate;
pub mod grade;
pub mod ham;
pub mod layers;
mod motion;
pub mod pack;
pub mod path;
mod range_colors;
pub(crate) mod relight;
pub mod retouch;
pub mod slideshow;
pub mod smooth;
pub mod weave;

use crate::{Scene, Warning};

/// The result of an effect.
#[derive(Clone, Debug)]
pub struct Output<Stats = ()> {
    /// The resulting scene.
    pub scene: Scene,
    /// Results that are specific to the effect.
    pub stats: Stats,
    /// What was changed or left out.
    pub warnings: Vec<Warning>,
}

impl From<Scene> for Output {
    fn from(scene: Scene) -> Self {
        Self {
            scene,
            stats: (),
            warnings: Vec::new(),
        }
    }
}
