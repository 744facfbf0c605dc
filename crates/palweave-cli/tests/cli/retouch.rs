//! `palweave retouch`.

use crate::editor::create_sandbox_with_samples;
use palweave::Rgba;
use palweave::scene::{CycleRange, Motion};

#[test]
fn each_flag_changes_only_what_it_names() {
    let sandbox = create_sandbox_with_samples(&["boat.png"]);
    sandbox.run_successfully("fade boat.png --steps 2 -o a.json");
    sandbox.run_successfully(
        "retouch a.json --color 2:1=#123456 --color 0=white --ramp 20-23=#000,#300 \
         --range 20-23@5:reverse --range 1:blend --paint 1=0,0:5,0 -o b.json",
    );
    let (a, b) = (sandbox.read_scene("a.json"), sandbox.read_scene("b.json"));
    let range = CycleRange {
        motion: Motion::Reverse,
        blend: true,
        ..CycleRange::from_bounds(20, 23, 5.0)
    };
    assert_eq!(b.cycle_ranges, [range]);
    assert_eq!(b.palettes[1][1], Rgba::rgb(0x12, 0x34, 0x56));
    assert_eq!(b.palettes[0][1], a.palettes[0][1]);
    // The ramp takes the light of each step of the fade.
    assert_eq!(b.palettes.len(), 3);
    for (palette, red) in b.palettes.iter().zip([17, 8, 0]) {
        assert_eq!(
            [palette[0], palette[21]],
            [Rgba::WHITE, Rgba::rgb(red, 0, 0)]
        );
    }
    assert_eq!(b.bitmap.pixels()[..6], [20, 21, 22, 23, 20, 21]);
    assert_eq!(b.bitmap.pixels()[6..], a.bitmap.pixels()[6..]);
    assert_eq!(b.timeline, a.timeline);
}

#[test]
fn errors_name_the_missing_entry_palette_or_range() {
    let sandbox = create_sandbox_with_samples(&["boat.png"]);
    sandbox.run_successfully("convert boat.png --target st -o a.json");
    for (flags, expected) in [
        ("--color 200=red", "no entry 200"),
        ("--color 3:0=#fff", "no palette 3"),
        ("--range 2@1", "no range 2"),
        ("--range 0-3:sideways", "sideways"),
        ("--ramp 8-16=#000,#fff", "st has 16"),
        ("--ramp 0-15=#000,#fff", "no static entry"),
        ("--paint 0-3@65=0,0", "1 to 64"),
    ] {
        let error = sandbox.run_expecting_failure(&format!("retouch a.json {flags} -o b.json"), 2);
        assert!(error.contains(expected), "{flags}: {error}");
    }
}
