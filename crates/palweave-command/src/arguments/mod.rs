//! The flags and value syntaxes that several commands share.

mod groups;
mod mask;
mod per_layer;
pub mod values;
mod variants;

pub use groups::{InputArgs, OutputArgs, ResultArgs, ScreenArgs, SolveArgs, TimingArgs};
pub use mask::MaskArg;
pub(crate) use per_layer::{PerLayer, distribute_values};
pub use variants::{GradeArgs, VariantArgs};
