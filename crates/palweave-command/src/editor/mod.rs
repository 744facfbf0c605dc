//! The calls that the editor's page makes.
//!
//! The page sends command lines, which are parsed and run as a terminal's are, but against a
//! [`FileStore`] in place of the disk. So the command line that it shows gives the same bytes, and
//! the page contains no solver.

mod calls;
mod controls;
mod file_store;
mod reply;
mod runner;
mod schema;
mod source;

pub use calls::Editor;
pub use file_store::{FileStore, MAX_UPLOAD_BYTES};
pub use reply::Reply;
