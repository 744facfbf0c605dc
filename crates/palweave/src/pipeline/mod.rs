//! The whole product: load files, infer the target, fit, run an effect and encode.
//!
//! Each command of the `palweave` program is a few calls on a [`Pipeline`].
//!
//! ```
//! use palweave::pipeline::{Input, Pipeline, TimingOverride};
//! use palweave::{Picture, Rgba, Size, Target};
//!
//! let size = Size::new(320, 200)?;
//! let day = Picture::from_fn(size, |_, y| Rgba::rgb(90, 50 + y as u8, 255));
//! let night = Picture::from_fn(size, |_, y| Rgba::rgb(0, 0, y as u8 / 2));
//! let inputs = vec![Input::new("day", day), Input::new("night", night)];
//!
//! let pipeline = Pipeline::for_outputs(["fade.prg"])?;
//! let output = pipeline.weave(inputs, TimingOverride::default())?;
//! assert_eq!(output.scene.target, Target::ST);
//! assert_eq!(pipeline.encode(&output.scene)?.files[0].path.to_str(), Some("fade.prg"));
//! # Ok::<(), palweave::Error>(())
//! ```

mod adjust;
mod composite;
mod conform;
mod content;
mod context;
mod convert;
mod cut;
mod cycle;
mod encode;
mod flow;
mod flow_variants;
mod generate;
mod grade;
mod ham;
mod input;
mod load;
mod mask;
mod metadata;
mod options;
mod output_spec;
mod pack;
mod pack_output;
mod scene_input;
mod target;
mod timing;
mod unused_options;
mod video;
mod weave;

pub use composite::LayerRequest;
pub use convert::{Conversion, ConvertOptions};
pub use cut::{DEFAULT_FPS, LoadOptions};
pub use cycle::{CycleReport, CycleRequest};
pub use encode::{EncodedFiles, OutputFile};
pub use flow::{FlowRequest, RegionRequest};
pub use generate::{Generator, GeneratorRequest};
pub use grade::GradeRequest;
pub use ham::{BobReport, HamReport, SpriteRequest};
pub use input::Input;
pub use load::select_frame_files;
pub use mask::{Mask, WeightMask};
pub use options::Pipeline;
pub use output_spec::OutputSpec;
pub use timing::TimingOverride;
pub use video::{VideoEncoder, VideoStream};
pub use weave::WeaveReport;
