//! End-to-end tests of the `palweave` binary, in one test target so that it is linked only once.

mod compatibility;
mod docs;
mod editor;
mod formats;
mod generate;
mod golden;
mod ham;
mod imports;
mod machines;
mod pixel_art;
mod planes;
mod quality;
mod retouch;
mod solved;
mod support;
mod variants;
mod web;
