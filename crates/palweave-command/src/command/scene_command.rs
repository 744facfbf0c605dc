//! The list of the commands that make a scene.

use super::effect_command::{Invocation, WithOutput};
use super::{adjust, animate, composite, convert, generate, ham};

/// A command that makes a scene.
#[derive(Debug, clap::Subcommand)]
pub enum SceneCommand {
    /// Put several pictures into one bitmap, and cross-fade by changing only the palette
    Weave(Box<WithOutput<animate::weave::WeaveArgs>>),
    /// Turn a looping animation into ranges of colours that rotate
    Cycle(Box<WithOutput<animate::cycle::CycleArgs>>),
    /// Make the water, fire or cloud in a still picture flow
    Flow(Box<WithOutput<animate::flow::FlowArgs>>),
    /// Put pictures in separate bitplanes, and let the palette combine them
    Layers(Box<WithOutput<composite::layers::LayersArgs>>),
    /// Chain any number of pictures in endless cross-fades
    Slideshow(Box<WithOutput<composite::slideshow::SlideshowArgs>>),
    /// Fade a picture or palette in or out, keeping its hues
    Fade(Box<WithOutput<adjust::fade::FadeArgs>>),
    /// Add variants of a palette: night, storms, flashes and team colours
    Grade(Box<WithOutput<adjust::grade::GradeCommandArgs>>),
    /// Put any number of assets on one palette
    Pack(Box<WithOutput<composite::pack::PackArgs>>),
    /// Anti-alias indexed art within its palette
    Smooth(Box<WithOutput<adjust::smooth::SmoothArgs>>),
    /// Make colour cycling from nothing: stars, a tunnel, a scroll, a propeller or a walk
    #[command(subcommand)]
    Generate(Box<GeneratorCommand>),
    /// Encode a picture in hold-and-modify: HAM6 for amiga-ocs (the default), HAM8 for amiga-aga
    Ham(Box<WithOutput<ham::picture::HamArgs>>),
    /// Move sprites over a hold-and-modify background, without fringes
    Bob(Box<WithOutput<ham::bob::BobArgs>>),
    /// Recolour entries, change ranges and paint strokes that run
    Retouch(Box<WithOutput<adjust::retouch::RetouchArgs>>),
    /// Write any scene, picture, animation or palette in other formats
    Convert(Box<WithOutput<convert::ConvertArgs>>),
}

/// A subcommand of `generate`.
#[derive(Debug, clap::Subcommand)]
pub enum GeneratorCommand {
    /// Thousands of stars from a few lit entries
    Starfield(WithOutput<generate::StarfieldArgs>),
    /// A flight down a wormhole
    Tunnel(WithOutput<generate::TunnelArgs>),
    /// A tile or logo that glides
    Scroll(WithOutput<generate::ScrollArgs>),
    /// Spokes that light in turn round a hub
    Propeller(WithOutput<generate::PropellerArgs>),
    /// A figure that walks across a still background
    Sprite(WithOutput<generate::SpriteArgs>),
}

impl SceneCommand {
    /// The command, ready to run.
    pub fn to_invocation(&self) -> Invocation<'_> {
        match self {
            Self::Weave(args) => args.to_invocation(),
            Self::Cycle(args) => args.to_invocation(),
            Self::Flow(args) => args.to_invocation(),
            Self::Layers(args) => args.to_invocation(),
            Self::Slideshow(args) => args.to_invocation(),
            Self::Fade(args) => args.to_invocation(),
            Self::Grade(args) => args.to_invocation(),
            Self::Pack(args) => args.to_invocation(),
            Self::Smooth(args) => args.to_invocation(),
            Self::Ham(args) => args.to_invocation(),
            Self::Bob(args) => args.to_invocation(),
            Self::Retouch(args) => args.to_invocation(),
            Self::Convert(args) => args.to_invocation(),
            Self::Generate(generator) => match &**generator {
                GeneratorCommand::Starfield(args) => args.to_invocation(),
                GeneratorCommand::Tunnel(args) => args.to_invocation(),
                GeneratorCommand::Scroll(args) => args.to_invocation(),
                GeneratorCommand::Propeller(args) => args.to_invocation(),
                GeneratorCommand::Sprite(args) => args.to_invocation(),
            },
        }
    }
}
