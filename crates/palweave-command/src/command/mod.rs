//! The commands, grouped by what they do.

mod adjust;
mod animate;
mod composite;
mod convert;
mod effect_command;
mod generate;
mod ham;
pub mod inspect;
mod scene_command;

pub use effect_command::Invocation;
pub use scene_command::SceneCommand;
