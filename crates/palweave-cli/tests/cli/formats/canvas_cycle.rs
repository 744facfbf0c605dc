//! Canvas Cycle's range modes and Living Worlds' timeline, against the rules of their players.

use crate::support::Sandbox;
use palweave::Scene;

/// Eight entries whose red is their index, in one range of `mode` at one step a second.
fn import_range(sandbox: &Sandbox, mode: u8) -> Scene {
    let colors: Vec<_> = (0..8).map(|red| [red, 0, 0]).collect();
    let cycles = format!("[{{reverse:{mode},rate:280,low:0,high:7}}]");
    sandbox.write(
        "in.json",
        format!("{{width:1,height:1,pixels:[0],colors:{colors:?},cycles:{cycles}}}"),
    );
    sandbox.run_successfully("convert in.json -o scene.json -o canvas-cycle:out.json");
    let exported = String::from_utf8(sandbox.read("out.json")).unwrap();
    assert!(
        exported.contains(&format!("\"reverse\":{mode},\"rate\":280")),
        "{exported}"
    );
    sandbox.read_scene("scene.json")
}

/// The shift in the middle of each of the first sixteen steps.
fn list_shifts(scene: &Scene) -> String {
    let get_shift = |step| (8 - scene.palette_at(f64::from(step) + 0.5)[0].r) % 8;
    (0..16).map(|step| get_shift(step).to_string()).collect()
}

#[test]
fn every_mode_shifts_as_the_player_does() {
    let sandbox = Sandbox::new();
    for (mode, expected) in [
        (0, "0123456701234567"),
        (2, "0765432107654321"),
        (3, "0123456776543210"),
        (4, "2332100123321001"),
        (5, "5775200257752002"),
    ] {
        assert_eq!(
            list_shifts(&import_range(&sandbox, mode)),
            expected,
            "mode {mode}"
        );
    }
}

#[test]
fn a_sine_range_keeps_the_positions_between_its_steps() {
    let sandbox = Sandbox::new();
    import_range(&sandbox, 5);
    sandbox.run_successfully("convert scene.json -o out.apng");
    let frames = sandbox.read_document("out.apng").into_frames().unwrap();
    let reds: std::collections::BTreeSet<_> =
        frames.iter().map(|frame| frame.picture[(0, 0)].r).collect();
    assert_eq!(reds.len(), 8);
}

#[test]
fn living_worlds_takes_ranges_from_its_base_only() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.json",
        "{base:{width:1,height:1,pixels:[0],colors:[[0,0,0]],cycles:[{rate:280,low:1,high:2}]},
          palettes:{day:{colors:[[1,1,1],[2,2,2],[3,3,3]],cycles:[{rate:560,low:0,high:2}]}},
          timeline:{'0':'day'}}",
    );
    let scene = sandbox.read_scene("in.json");
    assert_eq!(
        scene.cycle_ranges,
        [palweave::scene::CycleRange::from_bounds(1, 2, 1.0)]
    );
    assert_eq!(scene.palettes[0][2].r, 3);
}
