//! Variants, grading, packs, and effects applied one after another.

mod combinations;
mod grade;
mod pack;

use crate::support::{Sandbox, create_picture};
use palweave::{Picture, Rgba};

const WATER_TOP: usize = 20;
const LAMP: Rgba = Rgba::rgb(255, 221, 102);

/// A drawn bay: sky, a lamp, sand of the lamp's colour, and rippled water.
fn draw_day() -> Picture {
    let water = [
        Rgba::rgb(17, 85, 170),
        Rgba::rgb(51, 136, 204),
        Rgba::rgb(170, 221, 255),
    ];
    create_picture(48, 32, |x, y| match (x, y) {
        (_, WATER_TOP..) => water[[0, 0, 0, 0, 1, 1, 2, 1][(x + y / 2 * 3) % 8]],
        (4..8, 4..8) | (_, 16..) => LAMP,
        _ => Rgba::rgb(102, 187, 255),
    })
}

/// The same bay, darker and bluer, with the lamp still lit.
fn draw_night() -> Picture {
    let day = draw_day();
    create_picture(48, 32, |x, y| match day[(x, y)] {
        LAMP if y < 8 => LAMP,
        Rgba { r, g, b, .. } => Rgba::rgb(r / 5, g / 4, b / 2),
    })
}

/// `day.png`, `night.png`, and the masks `water.png` and `lamp.png`.
fn with_bay() -> Sandbox {
    let sandbox = Sandbox::new();
    let draw_mask = |is_inside: fn(usize, usize) -> bool| {
        create_picture(48, 32, |x, y| {
            if is_inside(x, y) {
                Rgba::WHITE
            } else {
                Rgba::BLACK
            }
        })
    };
    sandbox.save_picture("day.png", &draw_day());
    sandbox.save_picture("night.png", &draw_night());
    sandbox.save_picture("water.png", &draw_mask(|_, y| y >= WATER_TOP));
    sandbox.save_picture(
        "lamp.png",
        &draw_mask(|x, y| (4..8).contains(&x) && (4..8).contains(&y)),
    );
    sandbox
}

/// What the scene file `name` shows at `seconds`, pinned to `variant`.
fn render_variant(sandbox: &Sandbox, name: &str, variant: &str, seconds: f64) -> Picture {
    sandbox.run_successfully(&format!(
        "render {name} --variant {variant} --at {seconds} -o rendered.png"
    ));
    sandbox.read_picture("rendered.png")
}
