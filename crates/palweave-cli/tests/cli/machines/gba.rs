//! Cartridges in mGBA.

use super::{copy_harness_file, run_tool, scenes};
use crate::support::Sandbox;

#[test]
#[ignore = "needs libmgba"]
fn every_scene_plays_in_mgba() {
    let sandbox = Sandbox::new();
    copy_harness_file(&sandbox, "mgba.c");
    run_tool(&sandbox, "gcc -Wall -Werror mgba.c -lmgba -o mgba");
    for mut case in scenes::write_cases(&sandbox, "gba", "gba", "") {
        // A loop that ends between two blanks is exact in its first pass, then up to a blank late.
        let timeline = &case.scene.timeline;
        let loop_blanks = timeline.duration() * case.scene.target.refresh_rate;
        if timeline.is_animated() && (loop_blanks - loop_blanks.round()).abs() > 1e-6 {
            case.blank_count = case.blank_count.min(loop_blanks as usize);
        }
        let line = format!("./mgba {}.gba {}", case.name, case.blank_count + 8);
        let frames = run_tool(&sandbox, &line);
        let hash_frame = |frame: &[u8]| {
            case.hash_screen(|x, y| *frame[4 * (240 * y + x)..].first_chunk().unwrap())
        };
        let actual: Vec<_> = frames.chunks(240 * 160 * 4).map(hash_frame).collect();
        case.check_frames(&sandbox, &actual, 0);

        let header = &sandbox.read(&format!("{}.gba", case.name))[0xa0..=0xbd];
        let sum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
        assert_eq!((sum + 0x19) % 256, 0, "the header's checksum");
    }
}
