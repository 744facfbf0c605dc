//! palweave's command lines and editor calls, independent of any disk or terminal.
//!
//! A command is a struct of flags. It reads its inputs from a [`FileSystem`], calls
//! [`palweave::pipeline`], and returns files and a [`Summary`]. The `palweave` program supplies
//! the disk, and the editor supplies its uploads.

pub mod arguments;
pub mod command;
mod depfile;
pub mod editor;
mod file_system;
pub mod flag_file;
mod job;
mod message;
mod summary;

pub use file_system::{FileSystem, VideoDecoder};
pub use job::{CommandOutput, Job};
pub use message::{UsageError, describe_error, describe_warning, is_usage_error};
pub use summary::Summary;
