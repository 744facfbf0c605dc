use super::*;
use crate::scene::CycleRange;
use crate::{Bitmap, Frame, Frames, Picture, Target};

const RED: Rgba = Rgba::rgb(255, 0, 0);
const CANVAS: Size = Size::new_unchecked(64, 8);

fn create_st_options() -> Options {
    Options {
        target: Target::ST,
        ..Options::default()
    }
}

fn get_grey(level: usize) -> Rgba {
    [create_st_options().target.levels.level_value(level as u8); 3].into()
}

fn create_layer(picture: Picture) -> Layer {
    Layer::new(Document::Frames(picture.into()))
}

fn create_grey_layer() -> Layer {
    create_layer(Picture::from_fn(CANVAS, |x, _| get_grey(7 - x % 8)))
}

fn create_block_layer() -> Layer {
    create_layer(Picture::filled(Size::new_unchecked(8, 4), RED))
}

fn composite_layers(inputs: Vec<Layer>, options: &Options) -> Output<LayersStats> {
    layers(inputs, CANVAS, Timing::default(), options).unwrap()
}

#[test]
fn moving_block_blends_over_under_between_and_tint() {
    let between = BlendMode::Between(Backdrop::default());
    let block = Layer {
        blends: Vec::from(
            [BlendMode::Over, BlendMode::Under, between, BlendMode::Tint].map(Blend::from),
        ),
        placement: Placement::Path("0,2:50,2".parse().unwrap(), 50.0),
        ..create_block_layer()
    };
    let output = composite_layers(vec![create_grey_layer(), block], &create_st_options());
    assert_eq!(output.stats.bit_counts, [3, 1]);
    assert!(output.warnings.is_empty());
    let scene = output.scene;
    for level in 0..8 {
        let background = get_grey(level);
        let select_color = |is_visible: bool| if is_visible { RED } else { background };
        let expected_colors = [
            RED,
            select_color(level == 0),
            select_color(level < 4),
            Rgba::rgb(background.r, 0, 0),
        ];
        for (palette, expected) in scene.palettes.iter().zip(expected_colors) {
            assert_eq!([palette[level], palette[8 + level]], [background, expected]);
        }
    }
    for frame in 0..600 {
        let left = (frame % 100).min(100 - frame % 100);
        let expected = Bitmap::from_fn(CANVAS, |x, y| {
            let is_inside = (left..left + 8).contains(&x) && (2..6).contains(&y);
            7 - x as u8 % 8 + 8 * u8::from(is_inside)
        });
        assert_eq!(scene.bitmap_at(frame as f64 / 50.0), expected);
    }
}

#[test]
fn blends_follow_their_formulas() {
    let (back, layer) = (Rgba::rgb(200, 100, 0), Rgba::rgb(102, 51, 255));
    for (mode, opacity, expected) in [
        (BlendMode::Over, 0.25, [176, 88, 64]),
        (BlendMode::Add, 1.0, [255, 151, 255]),
        (BlendMode::Multiply, 1.0, [80, 20, 0]),
        (BlendMode::Add, 0.0, [200, 100, 0]),
    ] {
        assert_eq!(
            Blend { mode, opacity }.apply(back, layer, false),
            expected.into()
        );
    }
}

#[test]
fn two_animations_cross_fade_while_both_move() {
    let create_dot_picture = |column: usize, color| {
        Picture::from_fn(CANVAS, |x, _| if x == column { color } else { Rgba::BLACK })
    };
    let create_animated_layer = |count: usize, color| {
        let frames = (0..count).map(|column| Frame {
            picture: create_dot_picture(column, color),
            duration: Some(0.25),
        });
        Layer::new(Document::Frames(Frames::new(frames.collect()).unwrap()))
    };
    let hidden = Blend {
        mode: BlendMode::Over,
        opacity: 0.0,
    };
    let top = Layer {
        blends: vec![hidden, BlendMode::Over.into()],
        ..create_animated_layer(5, Rgba::WHITE)
    };
    let scene = composite_layers(
        vec![create_animated_layer(4, RED), top],
        &Options::default(),
    )
    .scene;
    assert_eq!(scene.render(0.5), create_dot_picture(2, RED));
    assert_eq!(scene.render(2.75), create_dot_picture(1, Rgba::WHITE));
    let midpoint = scene.render(1.75);
    assert_eq!(
        [midpoint[(3, 0)], midpoint[(2, 0)]],
        [Rgba::rgb(128, 0, 0), [128; 3].into()]
    );
}

#[test]
fn layer_scrolls_behind_color_keyed_layer() {
    let back = Layer {
        placement: Placement::Scroll([-10.0, 0.0]),
        ..create_layer(Picture::from_fn(Size::new_unchecked(8, 1), |x, _| {
            get_grey(x)
        }))
    };
    let front = Layer {
        color_key: Some(Rgba::WHITE),
        ..create_layer(Picture::from_fn(CANVAS, |_, y| {
            if y == 0 { RED } else { Rgba::WHITE }
        }))
    };
    let expected = Picture::from_fn(
        CANVAS,
        |x, y| if y == 0 { RED } else { get_grey((x + 3) % 8) },
    );
    assert_eq!(
        composite_layers(vec![back, front], &create_st_options())
            .scene
            .render(0.3),
        expected
    );
}

#[test]
fn indexed_layer_preserves_indices_and_ranges() {
    let bitmap = Bitmap::from_fn(CANVAS, |x, _| x as u8 % 4);
    let source = Scene::new(SceneData {
        cycle_ranges: vec![CycleRange::from_bounds(1, 3, 10.0)],
        ..SceneData::still(
            create_st_options().target,
            bitmap.clone(),
            [5, 1, 7, 5].map(get_grey).to_vec(),
        )
    })
    .unwrap();
    let multiplied = Layer {
        blends: vec![BlendMode::Multiply.into()],
        ..create_block_layer()
    };
    let scene = composite_layers(
        vec![Layer::new(Document::Scene(source.clone())), multiplied],
        &create_st_options(),
    )
    .scene;
    assert_eq!(scene.bitmap.map(|index| index & 3), bitmap);
    let (actual, back) = (scene.render(0.1), source.render(0.1));
    assert_eq!(actual.row(0), back.row(0));
    assert_eq!(actual[(30, 4)], Rgba::rgb(back[(30, 4)].r, 0, 0));
}

#[test]
fn reserved_entries_stay_unused() {
    let options = Options {
        reserved: vec![0],
        ..Options::default()
    };
    let scene = composite_layers(vec![create_grey_layer(), create_block_layer()], &options).scene;
    assert!(!scene.bitmap.pixels().contains(&0));
    assert_eq!(scene.render(0.0)[(7, 0)], get_grey(0));
}

#[test]
fn ranges_on_high_entries_are_remapped_to_fit() {
    let bitmap = Bitmap::from_fn(CANVAS, |x, _| 12 + x as u8 % 4);
    let source = Scene::new(SceneData {
        cycle_ranges: vec![CycleRange::from_bounds(13, 15, 10.0)],
        ..SceneData::still(
            create_st_options().target,
            bitmap,
            (0..16).map(|n| get_grey(n % 8)).collect(),
        )
    })
    .unwrap();
    let back = Layer::new(Document::Scene(source.clone()));
    let scene = composite_layers(vec![back, create_block_layer()], &create_st_options()).scene;
    assert_eq!(scene.render(0.1).row(0), source.render(0.1).row(0));
}
