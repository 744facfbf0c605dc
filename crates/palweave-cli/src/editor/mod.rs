//! `palweave edit`: the page and its calls, served on the loopback interface.

mod command;
mod server;

pub use command::EditArgs;
