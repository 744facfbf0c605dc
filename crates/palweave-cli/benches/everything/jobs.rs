//! Each job as a command line, and as the equivalent library call.

use crate::inputs::Inputs;
use palweave::effect::weave::Timing;
use palweave::effect::{bob, cycle, fade, flow, generate, ham, layers, slideshow, smooth, weave};
use palweave::{Document, Result, Target, solve::Options};

type LibraryCall = fn(&Inputs) -> Result<()>;

fn create_options(target: &str) -> Result<Options> {
    Ok(Options {
        target: Target::from_name(target)?,
        ..Options::default()
    })
}

/// `{size}` in a command stands for the inputs' size, and `{assets}` for 500 small pictures.
pub const JOBS: &[(&str, Option<LibraryCall>)] = &[
    (
        "weave a.png b.png",
        Some(|inputs| {
            weave::weave(&inputs.photos, Timing::default(), &Options::default()).map(drop)
        }),
    ),
    ("weave a.png b.png --effort 1", None),
    ("weave a.png b.png --dither ordered", None),
    ("weave art.png flat.png", None),
    ("pack {assets}", None),
    ("grade a.png --add night --add dusk", None),
    ("flow a.png b.png --mask mask.png", None),
    ("weave a.png noise.png", None),
    ("weave a.png clear.png", None),
    (
        "weave clip",
        Some(|inputs| weave::weave(&inputs.clip, Timing::default(), &Options::default()).map(drop)),
    ),
    (
        "cycle clip",
        Some(|inputs| {
            cycle::cycle(
                &inputs.clip,
                cycle::CycleOptions::default(),
                &Options::default(),
            )
            .map(drop)
        }),
    ),
    (
        "flow a.png --mask mask.png --motion 0",
        Some(|inputs| {
            let region = flow::FlowRegion {
                mask: inputs.mask.to_mask(),
                direction: flow::Direction::Angle(90.0),
                speed: None,
            };
            flow::flow(
                &inputs.photos[0].picture,
                &[region],
                cycle::CycleOptions::default(),
                &Options::default(),
            )
            .map(drop)
        }),
    ),
    (
        "layers a.png sprite.png",
        Some(|inputs| {
            let input_layers = [&inputs.photos[0].picture, &inputs.sprite]
                .map(|picture| layers::Layer::new(Document::Frames(picture.clone().into())));
            layers::layers(
                input_layers.into(),
                inputs.photos.size(),
                Timing::default(),
                &Options::default(),
            )
            .map(drop)
        }),
    ),
    (
        "slideshow a.png b.png",
        Some(|inputs| {
            slideshow::slideshow(&inputs.photos, Timing::default(), &Options::default()).map(drop)
        }),
    ),
    (
        "fade art.png",
        Some(|inputs| {
            fade::fade(inputs.pixel_art.clone(), &fade::FadeOptions::default()).map(drop)
        }),
    ),
    (
        "smooth art.png --fill=16",
        Some(|inputs| {
            smooth::smooth(
                inputs.pixel_art.clone(),
                &smooth::SmoothOptions {
                    max_filled_entries: 16,
                    ..Default::default()
                },
            )
            .map(drop)
        }),
    ),
    (
        "generate tunnel --size {size}",
        Some(|inputs| {
            generate::Tunnel::default()
                .generate(&generate::GeneratorOptions::new(
                    inputs.photos.size(),
                    Options::default(),
                ))
                .map(drop)
        }),
    ),
    ("generate starfield --size {size}", None),
    ("generate scroll sprite.png --size {size}", None),
    ("generate propeller --size {size}", None),
    ("generate sprite sprite.png --size {size}", None),
    (
        "ham a.png --size {size}",
        Some(|inputs| ham::ham(&inputs.photos[0].picture, &create_options("amiga-ocs")?).map(drop)),
    ),
    (
        "ham a.png --size {size} --target amiga-aga",
        Some(|inputs| ham::ham(&inputs.photos[0].picture, &create_options("amiga-aga")?).map(drop)),
    ),
    (
        "bob a.png sprite.png --size {size}",
        Some(|inputs| {
            let sprite = bob::Sprite {
                frames: inputs.sprite.clone().into(),
                path: None,
            };
            bob::bob(
                &inputs.photos[0].picture,
                &[sprite],
                bob::BobOptions::default(),
                &create_options("amiga-ocs")?,
            )
            .map(drop)
        }),
    ),
    // The editor's draft solves.
    ("cycle clip --effort 1", None),
    ("flow a.png --mask mask.png --effort 1", None),
    ("layers a.png sprite.png --effort 1", None),
    ("slideshow a.png b.png --effort 1", None),
    ("generate sprite sprite.png --size {size} --effort 1", None),
    ("ham a.png --size {size} --effort 1", None),
    ("bob a.png sprite.png --size {size} --effort 1", None),
    ("retouch woven.json --range 1-16@10", None),
    ("convert woven.json", None),
    (
        "render woven.json --at 2",
        Some(|inputs| palweave::format::encode_picture(&inputs.woven.render(2.0)).map(drop)),
    ),
    ("info woven.json", None),
];
