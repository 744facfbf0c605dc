use super::create_sample_sandbox;

#[test]
fn range_limit_defaults_to_that_of_the_output_formats() {
    let sandbox = create_sample_sandbox();
    let summary = sandbox.run_json("cycle vortex.gif --target st --effort 1 -o a.neo -o a.iff");
    assert_eq!(summary["ranges"], 1);
    assert!(summary["motion"].as_f64().unwrap() > 0.3);
    assert_eq!(sandbox.read_scene("a.neo").cycle_ranges.len(), 1);
}

#[test]
fn recorded_cycling_is_recovered_exactly() {
    let sandbox = create_sample_sandbox();
    sandbox.run_successfully("cycle vortex.gif --size 64x40 --effort 1 --ranges 1 -o a.gif");
    assert_eq!(sandbox.run_json("cycle a.gif -o b.iff")["exact"], true);
}

#[test]
fn only_pixels_inside_the_masks_change() {
    let sandbox = create_sample_sandbox();
    let flags =
        "--mask water.png --direction down --speed 40 --mask lake.png --direction left --speed 10";
    let summary = sandbox.run_json(&format!("flow day.png {flags} --effort 1 -o a.json"));
    assert!(summary["speeds"][0].as_f64() > summary["speeds"][1].as_f64());
    let scene = sandbox.read_scene("a.json");
    let (first, later) = (scene.render(0.0), scene.render(0.3));
    let masks = ["water.png", "lake.png"].map(|name| sandbox.read_picture(name).to_mask());
    let changed: Vec<_> = (0..64_000)
        .filter(|&offset| first.pixels()[offset] != later.pixels()[offset])
        .collect();
    assert!(masks.iter().all(|mask| {
        changed
            .iter()
            .filter(|&&offset| mask.pixels()[offset] > 0)
            .count()
            > 300
    }));
    assert!(
        changed
            .iter()
            .all(|&offset| masks.iter().any(|mask| mask.pixels()[offset] > 0))
    );
}

#[test]
fn usage_errors_suggest_a_fix() {
    let sandbox = create_sample_sandbox();
    assert!(
        sandbox
            .run_expecting_failure("cycle day.png", 2)
            .contains("flow")
    );
    assert!(
        sandbox
            .run_expecting_failure("flow day.png --mask water.png --speed 1 --speed 2", 2)
            .contains("once for each")
    );
    assert!(
        sandbox
            .run_expecting_failure("flow day.png --mask water.png --direction sideways", 2)
            .contains("swirl")
    );
}
