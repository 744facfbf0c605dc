//! Machine, engine and web exports: errors.

use super::{ErrorKind, TargetError};

/// An error from machine, engine and web exports.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The player's machine cannot show the scene.
    #[error(transparent)]
    SceneMismatch(TargetError),
    #[error(
        "an .exe runs on vga, amiga-ocs or amiga-aga, and this scene's target is {target}; \
         choose one of those, or name the format as dos or amiga"
    )]
    AmbiguousExecutable { target: &'static str },
    #[error("the tiny starfield runs only on the falcon target, not on {target}")]
    StarfieldNeedsFalcon { target: &'static str },
    #[error(
        "the program needs at least {kilobytes} KB, and {model} has {max_kilobytes} KB for it; \
         use fewer pictures, frames or colours"
    )]
    ProgramTooLarge {
        kilobytes: usize,
        model: &'static str,
        max_kilobytes: usize,
    },
    #[error(
        "the program takes {kilobytes} KB and a disk holds {max_kilobytes} KB; write an .exe for \
         a hard disk, or use fewer pictures or frames"
    )]
    DiskFull {
        kilobytes: usize,
        max_kilobytes: usize,
    },
    #[error("the number of VGA palette writes per retrace is 0; use 1 to 256")]
    ZeroPaletteWrites,
    #[error(
        "the scene changes too many times to store for a player; shorten its loop, or do not \
         blend ranges during a long fade"
    )]
    TooManyChanges,
    #[error("no table is called {name:?}; use {}", known_names.join(", "))]
    UnknownTable {
        name: String,
        known_names: Vec<&'static str>,
    },
    #[error("the table {name} is named twice; name it once")]
    DuplicateTable { name: &'static str },
    #[error("the copper table needs the amiga-ocs or amiga-aga target, not {target}")]
    CopperNeedsAmiga { target: &'static str },
    #[error(
        "a shader cannot look up HAM pixels, which are not palette indices; give the engine a \
         true-colour PNG, or use html"
    )]
    HamInShader,
}

impl ExportError {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::SceneMismatch(_)
            | Self::ProgramTooLarge { .. }
            | Self::DiskFull { .. }
            | Self::TooManyChanges
            | Self::HamInShader => ErrorKind::Unsupported,
            Self::AmbiguousExecutable { .. }
            | Self::StarfieldNeedsFalcon { .. }
            | Self::ZeroPaletteWrites
            | Self::UnknownTable { .. }
            | Self::DuplicateTable { .. }
            | Self::CopperNeedsAmiga { .. } => ErrorKind::InvalidParameter,
        }
    }
}
