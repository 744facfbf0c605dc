//! Run-time selection of the vector instruction set.

use fearless_simd::Level;
use std::sync::LazyLock;

/// The instruction set that every kernel dispatches on.
///
/// Instruction sets round differently, so `PALWEAVE_SIMD=avx2` or `baseline` caps the level for
/// builds that need the same bytes from different processors.
pub(crate) fn get_level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let detected = Level::new();
        match std::env::var("PALWEAVE_SIMD").as_deref() {
            Ok("baseline") => Level::baseline(),
            #[cfg(target_arch = "x86_64")]
            Ok("avx2") => detected.as_avx2().map_or(detected, Level::Avx2),
            _ => detected,
        }
    });
    *LEVEL
}
