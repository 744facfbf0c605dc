//! Scene files of format version 1, which must always open with nothing lost.
//!
//! The fixtures and their hashes come from release 0.1.0 and are never regenerated. The editor
//! projects in `projects/` need a browser, so `editor/page.rs` opens those.

use crate::support::{Sandbox, get_repository_path};
use serde_json::Value;
use std::fs;
use std::path::PathBuf;

/// The times in seconds of the columns of `scene-hashes.txt`.
const RENDER_TIMES: [f64; 8] = [0.0, 0.3, 0.65, 1.1, 1.7, 2.35, 3.3, 61.9];

pub fn get_fixture_path(name: &str) -> PathBuf {
    get_repository_path("crates/palweave-cli/tests/cli/compatibility").join(name)
}

/// Each scene's file name, and the CRC-32 of its RGBA pixels at each of `RENDER_TIMES`.
fn read_expected_hashes() -> Vec<(String, String)> {
    let text = fs::read_to_string(get_fixture_path("scene-hashes.txt")).unwrap();
    let rows: Vec<_> = (text.lines().map(|line| line.rsplit_once(' ').unwrap()))
        .map(|(hashes, name)| (name.to_owned(), hashes.to_owned()))
        .collect();
    let file_count = fs::read_dir(get_fixture_path("scenes")).unwrap().count();
    assert_eq!(rows.len(), file_count, "each scene needs a row of hashes");
    rows
}

/// Asserts that `actual` has every key and value of `expected`. It may have more keys.
pub fn assert_contains(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (_, Value::Object(fields)) => {
            for (key, value) in fields {
                assert_contains(&actual[key], value, &format!("{path}.{key}"));
            }
        }
        (Value::Array(actual), Value::Array(expected)) => {
            assert_eq!(actual.len(), expected.len(), "{path}");
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_contains(actual, expected, &format!("{path}[{index}]"));
            }
        }
        (Value::Number(actual), Value::Number(expected)) => {
            assert_eq!(actual.as_f64(), expected.as_f64(), "{path}");
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}

#[test]
fn version_1_scenes_render_the_same_pixels() {
    let sandbox = Sandbox::new();
    for (name, expected) in read_expected_hashes() {
        sandbox.copy(&get_fixture_path("scenes").join(&name), &name);
        let actual = RENDER_TIMES.map(|time| {
            sandbox.run_successfully(&format!("render {name} --at {time} -o frame.png"));
            let frame = image::open(sandbox.path("frame.png")).unwrap().into_rgba8();
            format!("{:08x}", crc32fast::hash(&frame))
        });
        assert_eq!(actual.join(" "), expected, "{name}");
    }
}

#[test]
fn version_1_scenes_keep_every_key_through_convert() {
    let sandbox = Sandbox::new();
    for (name, _) in read_expected_hashes() {
        sandbox.copy(&get_fixture_path("scenes").join(&name), &name);
        let expected: Value = serde_json::from_slice(&sandbox.read(&name)).unwrap();
        let format = expected.get("fades").map_or("scene", |_| "web");
        sandbox.run_successfully(&format!("convert {name} -o {format}:copy.json"));
        let actual = serde_json::from_slice(&sandbox.read("copy.json")).unwrap();
        assert_contains(&actual, &expected, &name);
    }
}
