//! Golden hashes of the files that each effect and each writer produces from the samples.
//!
//! Each line of `hashes.txt` is a CRC-32 and one or more commands joined by `&&`. To regenerate:
//!
//! ```sh
//! PALWEAVE_UPDATE_GOLDEN=1 cargo test -p palweave-cli golden
//! ```

use crate::support::{Sandbox, get_repository_path};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

const HASHES_PATH: &str = "crates/palweave-cli/tests/cli/golden/hashes.txt";

fn list_file_names(directory: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(directory).unwrap().map(Result::unwrap);
    entries
        .map(|entry| entry.file_name().into_string().unwrap())
        .filter(|name| !name.ends_with(".palweave-sidecars"))
        .collect()
}

/// The CRC-32 of the names and contents of the files that `commands` create.
fn hash_outputs(commands: &str) -> u32 {
    let sandbox = Sandbox::new();
    let sample_directory = get_repository_path("crates/palweave-cli/samples");
    let samples = list_file_names(&sample_directory);
    for name in &samples {
        sandbox.copy(&sample_directory.join(name), name);
    }
    for arguments in commands.split(" && ") {
        let output = (sandbox.create_command(env!("CARGO_BIN_EXE_palweave")))
            .env("PALWEAVE_SIMD", "avx2")
            .args(shlex::split(arguments).unwrap())
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{arguments}: {stderr}");
    }
    let outputs = &list_file_names(&sandbox.path("")) - &samples;
    assert!(!outputs.is_empty(), "{commands}: no file was written");
    let mut hasher = crc32fast::Hasher::new();
    for name in outputs {
        hasher.update(name.as_bytes());
        hasher.update(&sandbox.read(&name));
    }
    hasher.finalize()
}

#[test]
#[cfg_attr(
    not(all(target_arch = "x86_64", target_os = "linux")),
    ignore = "the hashes depend on the rounding of AVX2 and of Linux's math library"
)]
fn outputs_match_golden_hashes() {
    let path = get_repository_path(HASHES_PATH);
    let text = fs::read_to_string(&path).unwrap();
    let expected: Vec<&str> = text.lines().collect();
    let actual: Vec<String> = (expected.par_iter())
        .map(|&line| match line.split_once(' ') {
            None | Some(("#", _)) => line.to_owned(),
            Some((_, commands)) => format!("{:08x} {commands}", hash_outputs(commands)),
        })
        .collect();
    let changed: Vec<_> = (actual.iter().zip(expected))
        .filter_map(|(actual, expected)| (actual != expected).then_some(actual.as_str()))
        .collect();
    if std::env::var_os("PALWEAVE_UPDATE_GOLDEN").is_some() {
        fs::write(path, actual.join("\n") + "\n").unwrap();
    }
    // An update fails too, so that the variable cannot hide a change.
    assert!(changed.is_empty(), "changed:\n{}", changed.join("\n"));
}
