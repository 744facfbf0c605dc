//! `flow` on pixel art, and the forms of a mask.

use crate::support::{Sandbox, create_picture};
use palweave::scene::{CycleRange, SceneData};
use palweave::{Bitmap, Picture, Rgba, Scene, Size, Target};
use std::collections::BTreeSet;

const WIDTH: usize = 72;
const HEIGHT: usize = 64;
const HORIZON_ROW: usize = 12;
const SKY: Rgba = Rgba::rgb(170, 221, 255);
const HORIZON: Rgba = Rgba::rgb(0, 51, 119);
const WATER: Rgba = Rgba::rgb(17, 102, 187);
const RIPPLE: Rgba = Rgba::rgb(68, 170, 238);
const TROUGH: Rgba = Rgba::rgb(0, 68, 153);
const FOAM: Rgba = Rgba::WHITE;
const SAND: Rgba = Rgba::rgb(238, 204, 119);

fn get_shore_row(x: usize) -> usize {
    54 + (x / 3 % 6).abs_diff(3)
}

fn is_sea(x: usize, y: usize) -> bool {
    y > HORIZON_ROW && y < get_shore_row(x)
}

/// A transparent corner, sky, a horizon line, a sea with scattered ripples, foam and sand.
fn draw_bay() -> Picture {
    let mut picture = create_picture(WIDTH, HEIGHT, |x, y| match y {
        ..4 if x < 6 => Rgba::TRANSPARENT,
        ..HORIZON_ROW => SKY,
        HORIZON_ROW => HORIZON,
        _ if is_sea(x, y) => WATER,
        _ if y == get_shore_row(x) => FOAM,
        _ => SAND,
    });
    let mut random = fastrand::Rng::with_seed(3);
    for index in 0..110 {
        let (left, top) = (random.usize(..WIDTH), random.usize(HORIZON_ROW..HEIGHT));
        for x in left..WIDTH.min(left + random.usize(2..5)) {
            for y in (top..top + 2).filter(|&y| is_sea(x, y)) {
                picture[(x, y)] = [RIPPLE, RIPPLE, TROUGH][index % 3];
            }
        }
    }
    picture
}

fn draw_mask(is_inside: impl Fn(usize, usize) -> bool) -> Picture {
    create_picture(WIDTH, HEIGHT, |x, y| {
        [Rgba::BLACK, Rgba::WHITE][usize::from(is_inside(x, y))]
    })
}

fn create_bay_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.save_picture("bay.png", &draw_bay());
    sandbox.save_picture("sea.png", &draw_mask(is_sea));
    sandbox.save_picture("all.png", &draw_mask(|_, _| true));
    sandbox
}

fn run_flow(sandbox: &Sandbox, arguments: &str) -> Scene {
    sandbox.run_successfully(&format!("flow {arguments} -o out.json"));
    sandbox.read_scene("out.json")
}

/// The pictures of one loop and the first of the next, at `rate` steps a second.
fn render_steps(scene: &Scene, rate: f64) -> Vec<Picture> {
    (0..13)
        .map(|step| scene.render((f64::from(step) + 0.5) / rate))
        .collect::<Vec<_>>()
}

fn list_positions(size: Size) -> impl Iterator<Item = (usize, usize)> {
    (0..size.height()).flat_map(move |y| (0..size.width()).map(move |x| (x, y)))
}

/// The fraction of the sea's edges that move by `get_step(x, y)` from each frame to the next.
fn measure_advance(
    frames: &[Picture],
    get_step: impl Fn(usize, usize) -> Option<(isize, isize)>,
) -> f64 {
    let (mut advanced_count, mut edge_count) = (0, 0);
    for (x, y) in list_positions(frames[0].size()).filter(|&(x, y)| is_sea(x, y)) {
        let Some((dx, dy)) = get_step(x, y) else {
            continue;
        };
        for pair in frames.windows(2) {
            let upstream = pair[0].get(x as isize - dx, y as isize - dy);
            if upstream.is_some_and(|color| color != pair[0][(x, y)]) {
                edge_count += 1;
                advanced_count += i32::from(upstream == Some(pair[1][(x, y)]));
            }
        }
    }
    f64::from(advanced_count) / f64::from(edge_count)
}

/// Checks the first frame, the colours, and the pixels for which `may_change` is false.
fn assert_keeps_drawing(
    frames: &[Picture],
    drawing: &Picture,
    may_change: impl Fn(usize, usize) -> bool,
) {
    assert!(frames[0] == *drawing, "the first frame differs");
    assert!(frames[1] != *drawing, "nothing moves");
    let colors = BTreeSet::from_iter(drawing.pixels());
    for frame in frames {
        assert!(frame.pixels().iter().all(|color| colors.contains(color)));
        for (x, y) in list_positions(drawing.size()).filter(|&(x, y)| !may_change(x, y)) {
            assert_eq!(frame[(x, y)], drawing[(x, y)], "at {x}, {y}");
        }
    }
}

fn count_edges(picture: &Picture) -> f64 {
    let pixels = picture.pixels();
    let count = |stride: usize| {
        pixels
            .iter()
            .zip(&pixels[stride..])
            .filter(|(a, b)| a != b)
            .count()
    };
    (count(1) + count(picture.width())) as f64
}

#[test]
fn a_straight_flow_moves_the_drawing_one_pixel_a_step() {
    let (sandbox, drawing) = (create_bay_sandbox(), draw_bay());
    for (direction, step) in [
        ("right", (1, 0)),
        ("left", (-1, 0)),
        ("down", (0, 1)),
        ("up", (0, -1)),
        ("135", (-1, 1)),
    ] {
        let arguments = format!("bay.png --mask sea.png --direction {direction} --speed 7");
        let scene = run_flow(&sandbox, &arguments);
        let frames = render_steps(&scene, 7.0 / (step.0 as f64).hypot(step.1 as f64));
        assert_keeps_drawing(&frames, &drawing, is_sea);
        let advance = measure_advance(&frames, |_, _| Some(step));
        assert!(advance > 0.7, "{direction}: {advance}");
        for frame in &frames {
            let ratio = count_edges(frame) / count_edges(&drawing);
            assert!((0.7..1.3).contains(&ratio), "{direction}: {ratio}");
        }
        assert!(scene.entry_count() <= 8 + 96);
    }
    let summary = sandbox.run_json("flow bay.png --mask sea.png --speed 7 -o out.json");
    assert_eq!(summary["content"], "pixel-art");
    assert_eq!(summary["speeds"][0], 7.0);
}

#[test]
fn curved_flows_follow_their_field() {
    let sandbox = create_bay_sandbox();
    let map = create_picture(WIDTH, HEIGHT, |x, _| {
        Rgba::rgb(if x < 36 { 0 } else { 255 }, 128, 0)
    });
    sandbox.save_picture("map.png", &map);
    // The step in a band to the right of the centre.
    for (direction, (dx, dy)) in [
        ("out@20,32", (1, 0)),
        ("in@20,32", (-1, 0)),
        ("swirl@20,32", (0, 1)),
        ("swirl-back@20,32", (0, -1)),
        ("map:map.png", (1, 0)),
        ("grain:right", (1, 0)),
    ] {
        let arguments = format!("bay.png --mask sea.png --direction {direction}");
        let frames = render_steps(&run_flow(&sandbox, &arguments), 10.0);
        assert_keeps_drawing(&frames, &draw_bay(), is_sea);
        let [forward, backward] = [1, -1].map(|sign| {
            measure_advance(&frames, |x, y| {
                (x > 44 && y.abs_diff(32) < 6).then_some((sign * dx, sign * dy))
            })
        });
        assert!(
            forward > backward + 0.3,
            "{direction}: {forward}, {backward}"
        );
    }
}

#[test]
fn a_horizon_and_a_shoreline_stay_in_position() {
    let sandbox = create_bay_sandbox();
    for direction in ["down", "up", "60"] {
        let arguments = format!("bay.png --mask all.png --direction {direction}");
        let frames = render_steps(&run_flow(&sandbox, &arguments), 10.0);
        assert_keeps_drawing(&frames, &draw_bay(), is_sea);
    }
}

#[test]
fn each_mask_has_its_own_direction_and_speed() {
    let sandbox = create_bay_sandbox();
    sandbox.save_picture("near.png", &draw_mask(|x, y| is_sea(x, y) && y >= 34));
    let scene = run_flow(
        &sandbox,
        "bay.png --mask sea.png --direction left --speed 5 --mask near.png --direction right --speed 12",
    );
    for (rate, dx, rows) in [(5.0, -1, 0..34), (12.0, 1, 34..HEIGHT)] {
        let get_step = |_, y| rows.contains(&y).then_some((dx, 0));
        let advance = measure_advance(&render_steps(&scene, rate), get_step);
        assert!(advance > 0.7, "{rate}: {advance}");
    }
}

#[test]
fn palette_constraints_are_obeyed() {
    let sandbox = create_bay_sandbox();
    let scene = run_flow(
        &sandbox,
        "bay.png --mask sea.png --colors 40 --ranges 3 --lock 20=#f0f --reserve 2-4,30",
    );
    assert_keeps_drawing(&render_steps(&scene, 10.0), &draw_bay(), is_sea);
    assert!(scene.entry_count() <= 40 && scene.cycle_ranges.len() <= 3);
    assert_eq!(scene.palettes[0][20], Rgba::rgb(255, 0, 255));
    let range_entries = scene.cycle_ranges.iter().flat_map(CycleRange::entries);
    let mut entries = range_entries.chain(scene.bitmap.pixels().iter().copied());
    assert!(entries.all(|entry| ![2, 3, 4, 20, 30].contains(&entry)));

    let summary = sandbox.run_successfully("flow bay.png --mask sea.png --colors 10 -o out.json");
    assert!(summary.contains("its first frame is not exact"));
    let scene = sandbox.read_scene("out.json");
    assert!(scene.is_animated() && scene.entry_count() <= 10);
    let error = sandbox
        .run("flow bay.png --mask sea.png --colors 3 -o out.json")
        .stderr;
    assert!(String::from_utf8_lossy(&error).contains("flow needs 5"));
}

#[test]
fn an_indexed_input_keeps_its_palette_indices_and_ranges() {
    let (sandbox, drawing) = (create_bay_sandbox(), draw_bay());
    let unused = Rgba::rgb(255, 0, 0);
    let transparent = Rgba::TRANSPARENT;
    let palette = vec![
        transparent,
        SAND,
        unused,
        FOAM,
        SKY,
        WATER,
        TROUGH,
        HORIZON,
        RIPPLE,
        SAND,
    ];
    let bitmap = Bitmap::from_fn(drawing.size(), |x, y| match y {
        62.. => 9,
        _ => palette
            .iter()
            .position(|&color| color == drawing[(x, y)])
            .unwrap() as u8,
    });
    // The second range is inside the mask.
    let cycle_ranges = vec![
        CycleRange::from_bounds(3, 4, 2.0),
        CycleRange::from_bounds(6, 7, 3.0),
    ];
    let source = Scene::new(SceneData {
        cycle_ranges,
        ..SceneData::still(Target::RGB24, bitmap, palette)
    })
    .unwrap();
    sandbox.save_scene("bay.json", &source);
    let scene = run_flow(&sandbox, "bay.json --mask sea.png --direction right");
    assert!(scene.render(0.0) == drawing);
    assert_eq!(scene.palettes[0][..10], source.palettes[0]);
    assert_eq!(scene.cycle_ranges[..2], source.cycle_ranges);
    for position in list_positions(drawing.size()) {
        if is_sea(position.0, position.1) {
            assert!(![6, 7].contains(&scene.bitmap[position]));
        } else {
            assert_eq!(scene.bitmap[position], source.bitmap[position]);
        }
    }
    assert!(measure_advance(&render_steps(&scene, 10.0), |_, _| Some((1, 0))) > 0.7);
}

#[test]
fn enlarged_art_flows_in_whole_blocks() {
    let sandbox = create_bay_sandbox();
    sandbox.save_picture("large.png", &draw_bay().enlarge(3).unwrap());
    // The extra row of the mask covers only a part of each block.
    let mask = create_picture(3 * WIDTH, 3 * HEIGHT, |x, y| {
        let is_inside = is_sea(x / 3, y / 3) || is_sea(x / 3, (y + 1) / 3);
        [Rgba::BLACK, Rgba::WHITE][usize::from(is_inside)]
    });
    sandbox.save_picture("large-sea.png", &mask);
    let small = run_flow(&sandbox, "bay.png --mask sea.png --speed 8");
    let large = run_flow(&sandbox, "large.png --mask large-sea.png --speed 24");
    for (small, large) in render_steps(&small, 8.0)
        .iter()
        .zip(render_steps(&large, 8.0))
    {
        assert!(small.enlarge(3).unwrap() == large);
    }
}

#[test]
fn a_color_mask_equals_the_file_that_paints_those_pixels() {
    let sandbox = create_bay_sandbox();
    let colors = format!("'colors:{WATER},{RIPPLE},{TROUGH}'");
    let expected = run_flow(&sandbox, "bay.png --mask sea.png");
    assert!(run_flow(&sandbox, &format!("bay.png --mask {colors}")) == expected);
    for (mask, message) in [
        ("colors:#123456", "no pixel"),
        ("colors:sea", "not a colour"),
        ("layer:sea", "no input has layers"),
    ] {
        let output = sandbox.run(&format!("flow bay.png --mask '{mask}' -o out.json"));
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains(message));
    }
}

/// An RGBA Aseprite file of one frame. Each layer is a name, whether it is visible, and a picture.
fn encode_aseprite(layers: &[(&str, bool, &Picture)]) -> Vec<u8> {
    let encode_words = |words: &[usize]| {
        words
            .iter()
            .flat_map(|&word| (word as u16).to_le_bytes())
            .collect::<Vec<_>>()
    };
    let prefix_length =
        |body: Vec<u8>| [(body.len() as u32 + 4).to_le_bytes().to_vec(), body].concat();
    let mut frame = encode_words(&[0xf1fa, 2 * layers.len(), 100, 0, 0, 0]);
    for &(name, is_visible, _) in layers {
        let fields = [0x2004, is_visible.into(), 0, 0, 0, 0, 0, 255, 0, name.len()];
        frame.extend(prefix_length([encode_words(&fields), name.into()].concat()));
    }
    for (index, (_, _, picture)) in layers.iter().enumerate() {
        let mut cel = encode_words(&[0x2005, index, 0, 0, 255, 0, 0, 0, 0, WIDTH, HEIGHT]);
        cel.extend(picture.pixels().iter().flat_map(|p| [p.r, p.g, p.b, p.a]));
        frame.extend(prefix_length(cel));
    }
    let mut header = encode_words(&[0xa5e0, 1, WIDTH, HEIGHT, 32, 1]);
    header.resize(124, 0);
    prefix_length([header, prefix_length(frame)].concat())
}

#[test]
fn a_layer_mask_selects_hidden_paint_or_the_visible_part_of_a_layer() {
    let (sandbox, drawing) = (create_bay_sandbox(), draw_bay());
    let select = |is_inside: &dyn Fn(usize, usize) -> bool| {
        create_picture(WIDTH, HEIGHT, |x, y| {
            [Rgba::TRANSPARENT, drawing[(x, y)]][usize::from(is_inside(x, y))]
        })
    };
    let file = encode_aseprite(&[
        ("water", true, &select(&|_, y| y > HORIZON_ROW)),
        ("land", true, &select(&|x, y| !is_sea(x, y))),
        ("flow area", false, &draw_mask(is_sea)),
    ]);
    sandbox.write("bay.aseprite", file);
    let flow_right = |input: &str, mask: &str| {
        let scene = run_flow(
            &sandbox,
            &format!("{input} --mask {mask} --direction right"),
        );
        render_steps(&scene, 10.0)
    };
    let expected = flow_right("bay.png", "sea.png");
    for mask in ["layer:water", "'layer:flow area'"] {
        assert!(flow_right("bay.aseprite", mask) == expected, "{mask}");
    }
    let error = sandbox
        .run("flow bay.aseprite --mask layer:sea -o out.json")
        .stderr;
    assert!(String::from_utf8_lossy(&error).contains("water, land, flow area"));

    let weave = |weights: &str| {
        sandbox.run_successfully(&format!(
            "weave bay.aseprite --content photo --colors 4 {weights} -o out.json"
        ));
        sandbox.read_scene("out.json").render(0.0)
    };
    let expected = weave("--weights sea.png");
    assert!(expected != weave(""));
    assert!(weave("--weights layer:water") == expected);
    assert!(weave(&format!("--weights 'colors:{WATER},{RIPPLE},{TROUGH}'")) == expected);
}
