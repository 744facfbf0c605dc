//! Programs for real machines, and data for users' own code.
//!
//! The programs are formats like any other:
//!
//! ```
//! use palweave::scene::{CycleRange, SceneData};
//! use palweave::{Bitmap, Rgba, Scene, Size, Target, format::WriteOptions};
//!
//! let bitmap = Bitmap::from_fn(Size::new(240, 160)?, |x, _| (x % 16) as u8);
//! let palette = (0..16).map(|n| Rgba::rgb(0, 8 * n, 16 * n)).collect();
//! let scene = Scene::new(SceneData {
//!     cycle_ranges: vec![CycleRange::from_bounds(0, 15, 20.0)],
//!     ..SceneData::still(Target::GBA, bitmap, palette)
//! })?;
//! let cartridge = palweave::format_named("gba").unwrap();
//! assert!(cartridge.write(&scene, &WriteOptions::default())?.bytes.len() < 44_000);
//! # Ok::<(), palweave::Error>(())
//! ```

mod byte_order;
mod copper;
mod data;
pub(super) mod identifier;
mod pixels;
mod program;
mod stream;

pub use data::list_table_names;

use crate::Target;
use crate::format::Feature::{PlayOnce, ScreenMode, WritesPerFrame};
use crate::format::{Capabilities, Format};
use data::Syntax;

const C_PLAYER: &str = include_str!("../../../players/c/palweave.h");

const AMIGA_TARGETS: &[&Target] = &[Target::AMIGA_OCS, Target::AMIGA_AGA];
const ATARI_TARGETS: &[&Target] = &[Target::ST, Target::STE, Target::FALCON];

/// A program shows transparent pixels black.
const PROGRAM: Capabilities = Capabilities::ANIMATION.with(&[PlayOnce, ScreenMode]);
const DOS_PROGRAM: Capabilities = PROGRAM.with(&[WritesPerFrame]);
const DATA: Capabilities = PROGRAM.with_alpha();
/// A file that has none of the scene has no particular part of it to warn about.
const FIXED_FILE: Capabilities = Capabilities::ALL;

#[rustfmt::skip]
pub(super) static FORMATS: &[Format] = &[
    Format::new("exe", &["exe"], "a DOS or Amiga program, as the target says").with_capabilities(DOS_PROGRAM)
        .with_writer(program::write_executable).with_targets(&[Target::VGA, Target::AMIGA_OCS, Target::AMIGA_AGA]),
    Format::new("dos", &["exe"], "a DOS program for VGA").with_capabilities(DOS_PROGRAM)
        .with_writer(program::write_dos_program).with_targets(&[Target::VGA]),
    Format::new("amiga", &["exe"], "an Amiga program").with_capabilities(PROGRAM)
        .with_writer(program::write_amiga_program).with_targets(AMIGA_TARGETS),
    Format::new("adf", &["adf"], "a bootable Amiga disk").with_capabilities(PROGRAM)
        .with_writer(program::write_amiga_disk).with_targets(AMIGA_TARGETS),
    Format::new("prg", &["prg", "tos"], "an Atari ST, STE or Falcon program").with_capabilities(PROGRAM)
        .with_writer(program::write_atari_program).with_targets(ATARI_TARGETS),
    Format::new("tiny-starfield", &["prg"], "a Falcon starfield in 124 bytes").with_capabilities(FIXED_FILE)
        .with_writer(program::write_tiny_starfield).with_targets(&[Target::FALCON]),
    Format::new("gba", &["gba"], "a Game Boy Advance cartridge").with_capabilities(PROGRAM)
        .with_writer(program::write_gba_rom).with_targets(&[Target::GBA]),
    Format::new("bin", &["bin"], "pixels and palettes as the target holds them").with_capabilities(DATA)
        .with_writer(|scene, options| data::write_data(scene, Syntax::Binary, options)),
    Format::new("header", &["h", "c", "hpp"], "the same as a C header").with_capabilities(DATA)
        .with_writer(|scene, options| data::write_data(scene, Syntax::C, options)),
    Format::new("motorola", &["s", "i"], "the same for 68000 assemblers").with_capabilities(DATA)
        .with_writer(|scene, options| data::write_data(scene, Syntax::Motorola, options)),
    Format::new("nasm", &["asm", "inc"], "the same for NASM").with_capabilities(DATA)
        .with_writer(|scene, options| data::write_data(scene, Syntax::Nasm, options)),
    Format::new("rust", &["rs"], "the same as a Rust module").with_capabilities(DATA)
        .with_writer(|scene, options| data::write_data(scene, Syntax::Rust, options)),
    Format::new("c-player", &["h"], "portable C that plays any scene's reel").with_capabilities(FIXED_FILE)
        .with_writer(|_, _| Ok(C_PLAYER.as_bytes().to_vec().into())),
];

/// The formats that write the tables in [`WriteOptions`](crate::format::WriteOptions).
pub const DATA_FORMATS: [&str; 5] = ["bin", "header", "motorola", "nasm", "rust"];
