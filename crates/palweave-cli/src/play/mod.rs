//! `palweave play`.

mod command;
mod draw;

pub use command::PlayArgs;
