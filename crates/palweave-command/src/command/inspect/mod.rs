//! The commands that show or describe a file without changing it.

mod formats;
mod info;
mod render;
mod subject;

pub use formats::list_formats;
pub use info::describe_input;
pub use render::RenderArgs;
pub use subject::SubjectArgs;
