use super::{WATER_TOP, draw_day, draw_night, render_variant, with_bay};
use rayon::prelude::*;

const FLOW: &str = "--mask water.png --direction right --speed 10";

#[test]
fn water_flows_under_every_variant_in_either_order() {
    let sandbox = with_bay();
    sandbox.run_successfully(&format!("flow day.png night.png {FLOW} -o direct.json"));
    sandbox.run_successfully("weave day.png night.png -o woven.json");
    sandbox.run_successfully(&format!("flow woven.json {FLOW} -o chained.json"));
    sandbox.run_successfully(&format!(
        "flow woven.json {FLOW} --new-palette -o solved.json"
    ));
    for name in ["direct.json", "chained.json", "solved.json"] {
        for (variant, expected) in [("day", draw_day()), ("2", draw_night())] {
            let [first, later] =
                [0.0, 0.25].map(|seconds| render_variant(&sandbox, name, variant, seconds));
            assert_eq!(first, expected);
            assert_ne!(first, later);
            let (still, water) = expected.pixels().split_at(48 * WATER_TOP);
            assert_eq!(&later.pixels()[..still.len()], still);
            assert!(
                later.pixels()[still.len()..]
                    .iter()
                    .all(|color| water.contains(color))
            );
        }
    }
}

#[test]
fn a_fade_to_a_picture_of_the_same_view_ends_on_its_colors() {
    let sandbox = with_bay();
    sandbox.run_successfully(&format!("flow day.png {FLOW} -o flowing.json"));
    sandbox.run_successfully("fade flowing.json --to night.png --steps 4 -o faded.json");
    let last = render_variant(&sandbox, "faded.json", "24:00", 0.0);
    // The lamp shares its entry with the sand, and so cannot stay lit.
    assert_eq!(last.pixels()[48 * 8..], draw_night().pixels()[48 * 8..]);
}

#[test]
fn a_new_ramp_takes_the_light_of_each_variant() {
    let sandbox = with_bay();
    sandbox.run_successfully("weave day.png night.png -o woven.json");
    sandbox.run_successfully("retouch woven.json --ramp 16-19=#1155aa,#aaddff -o ramp.json");
    let scene = sandbox.read_scene("ramp.json");
    assert_eq!(scene.palettes[0][16], "#1155aa".parse().unwrap());
    for entry in 16..20 {
        assert!(scene.palettes[1][entry].luma() < 0.45 * scene.palettes[0][entry].luma());
    }
}

#[test]
fn the_time_range_follows_the_clock_of_the_scene() {
    let sandbox = with_bay();
    sandbox.run_successfully(&format!("flow day.png night.png {FLOW} -o bay.json"));
    sandbox.run_successfully("grade bay.json --time day=12:00,night=23:00 -o timed.json");
    sandbox.run_successfully("convert timed.json --from 18:30:00 --to 18:30:01 -o part.json");
    let (whole, part) = (
        sandbox.read_scene("timed.json"),
        sandbox.read_scene("part.json"),
    );
    assert!((part.timeline.duration() - 1.0).abs() < 1e-6);
    for seconds in [0.05, 0.55] {
        assert_eq!(part.render(seconds), whole.render(18.5 * 3600.0 + seconds));
    }
}

/// The effects that edit a scene keep the variants and the moving water of the one before.
#[test]
fn every_ordered_pair_of_editing_effects_keeps_variants_and_ranges() {
    let effects = [
        "weave",
        "convert",
        "flow --mask water.png --direction left --speed 20",
        "fade --from black",
        "grade --add storm --glow lamp.png",
        "smooth --fill",
        "retouch --ramp 200-203=#024,#fff",
    ];
    let pairs: Vec<_> = effects
        .iter()
        .flat_map(|first| effects.map(|second| (first, second)))
        .collect();
    pairs.into_par_iter().for_each(|(first, second)| {
        let sandbox = with_bay();
        sandbox.run_successfully(&format!("flow day.png night.png {FLOW} -o 0.json"));
        sandbox.run_successfully(&format!("{first} 0.json -o 1.json"));
        sandbox.run_successfully(&format!("{second} 1.json -o 2.json"));
        // Smoothing changes a few pixels on stair steps.
        let is_smoothed = first.starts_with("smooth") || second.starts_with("smooth");
        for (variant, expected) in [("day", draw_day()), ("night", draw_night())] {
            let [start, later] =
                [0.0, 0.25].map(|seconds| render_variant(&sandbox, "2.json", variant, seconds));
            let changed = start
                .pixels()
                .iter()
                .zip(expected.pixels())
                .filter(|(a, b)| a != b);
            assert!(
                changed.count() <= if is_smoothed { 200 } else { 0 },
                "{first}, then {second}: {variant}"
            );
            assert_ne!(start, later, "{first}, then {second}: {variant}");
        }
    });
}
