//! The page in a browser. `browser.mjs` drives it, and the commands that it displays are run here.

use super::{Editor, create_sandbox_with_samples};
use crate::compatibility::{assert_contains, get_fixture_path};
use crate::support::{Sandbox, get_repository_path};
use base64::prelude::{BASE64_STANDARD, Engine};
use palweave::Rgba;
use palweave::scene::Motion;
use serde_json::Value;

/// Runs one of the script's scenarios, and checks every export against its command line.
fn run_scenario(scenario: &str, samples: &[&str], watched_files: &[&str]) -> Sandbox {
    let sandbox = create_sandbox_with_samples(samples);
    run_scenario_in(&sandbox, scenario, watched_files);
    sandbox
}

/// Returns the commands of the last export.
fn run_scenario_in(sandbox: &Sandbox, scenario: &str, watched_files: &[&str]) -> Vec<String> {
    let editor = Editor::start(sandbox, watched_files);
    let script = get_repository_path("crates/palweave-cli/tests/cli/editor/browser.mjs");
    crate::web::node(sandbox, &script, &[scenario.into(), editor.address.clone()]);
    let mut exports: Vec<(String, Vec<String>)> =
        serde_json::from_slice(&sandbox.read("exports.json")).unwrap();
    for (name, commands) in &exports {
        for command in commands {
            sandbox.run_successfully(command.strip_prefix("palweave ").unwrap());
        }
        let is_identical = sandbox.read(name) == sandbox.read(&format!("exported/{name}"));
        assert!(is_identical, "{commands:?}");
    }
    exports.pop().expect("each scenario exports a file").1
}

/// The arguments of `command` without regard to the order of its flags.
fn split_into_sorted_flags(command: &str) -> Vec<&str> {
    let mut flags: Vec<_> = command.split(" -").collect();
    // The sort is stable, because the order of one flag's values matters.
    flags.sort_by_key(|flag| flag.split(' ').next());
    flags
}

/// The fixtures were saved by release 0.1.0, with the commands and masks that it showed for them.
#[test]
#[ignore = "needs Node and Chromium"]
fn version_1_projects_open_with_nothing_lost() {
    for name in ["weave", "flow", "layers", "cycle"] {
        let sandbox = Sandbox::new();
        let get_path = |file: &str| get_fixture_path("projects").join(file);
        sandbox.copy(&get_path(&format!("{name}.palweave")), "project.palweave");
        let project: Value = serde_json::from_slice(&sandbox.read("project.palweave")).unwrap();
        extract_project_files(&sandbox, "", &project["files"]);

        let commands = run_scenario_in(&sandbox, "project", &[]);
        let expected = std::fs::read_to_string(get_path(&format!("{name}.txt"))).unwrap();
        let actual = commands.iter().map(|line| split_into_sorted_flags(line));
        assert!(
            actual.eq(expected.lines().map(split_into_sorted_flags)),
            "{commands:?}"
        );
        for stroke in project["work"]["strokes"].as_array().unwrap() {
            let mask = format!("painted-{}.png", stroke["tool"].as_str().unwrap());
            let [actual, expected] =
                [sandbox.path(&mask), get_path(&mask)].map(|path| image::open(path).unwrap());
            assert!(actual == expected, "{mask}");
        }
        let saved = sandbox.read(&format!("saved/{name}.palweave"));
        assert_contains(&serde_json::from_slice(&saved).unwrap(), &project, name);
    }
}

/// Writes the `files` of a project into `directory`, for the commands that the page displays.
fn extract_project_files(sandbox: &Sandbox, directory: &str, files: &Value) {
    for file in files.as_array().unwrap() {
        let path = format!("{directory}{}", file[0].as_str().unwrap());
        if let Some(base64) = file[1].as_str() {
            sandbox.write(&path, BASE64_STANDARD.decode(base64).unwrap());
        } else {
            std::fs::create_dir(sandbox.path(&path)).unwrap();
            extract_project_files(sandbox, &format!("{path}/"), &file[1]);
        }
    }
}

#[test]
#[ignore = "needs Node and Chromium"]
fn two_pictures_are_woven_and_retouched() {
    let sandbox = run_scenario("weave", &["day.png", "night.png"], &[]);
    let scene = sandbox.read_scene("retouched.json");
    assert_eq!((scene.target.name, scene.palettes.len()), ("vga", 2));
    assert_eq!(scene.palettes[0][5], Rgba::rgb(255, 0, 255));
    let [range, ramp] = &scene.cycle_ranges[..] else {
        panic!("{:?}", scene.cycle_ranges)
    };
    assert_eq!(
        (range.contiguous_span(), range.motion),
        (Some((16, 23)), Motion::Reverse)
    );
    assert!((range.rate - 7.5).abs() < 1e-9);
    // The stroke was drawn to the right, so the ramp's entries increase with x.
    let stroke = &scene.bitmap.row(50)[40..80];
    let entries: Vec<u8> = ramp.entries().collect();
    let entries = entries.repeat(8);
    assert!(entries.windows(40).any(|run| run == stroke), "{stroke:?}");
}

#[test]
#[ignore = "needs Node and Chromium"]
fn a_painted_flow_persists_across_a_reload_a_failure_and_reopening() {
    let sandbox = run_scenario("flow", &["day.png"], &["day.png"]);
    let scene = sandbox.read_scene("painted.json");
    assert_eq!(scene, sandbox.read_scene("reopened.json"));
    let is_cycling = |position| {
        (scene.cycle_ranges.iter())
            .any(|range| range.entries().any(|entry| entry == scene.bitmap[position]))
    };
    assert!((70..130).filter(|&y| is_cycling((260, y))).count() > 30);
    assert!(!(70..130).any(|y| is_cycling((100, y))));
    assert_eq!(
        sandbox.read_picture("painted-flow.png")[(260, 100)],
        Rgba::rgb(128, 255, 255)
    );
}

#[test]
#[ignore = "needs Node and Chromium"]
fn every_effect_gives_a_result_and_a_layer_is_dragged() {
    run_scenario(
        "effects",
        &["boat.png", "tile.png"],
        &["boat.png", "tile.png"],
    );
}

#[test]
#[ignore = "needs Node and Chromium"]
fn bad_uploads_are_reported_and_named_files_watched() {
    run_scenario(
        "files",
        &["boat.png", "block.png", "tile.png"],
        &["boat.png"],
    );
}
