//! The syntax of a mask: a file, `layer:NAME` or `colors:LIST`.

use super::values::parse_value;
use crate::job::Job;
use palweave::pipeline::Mask;
use std::path::PathBuf;

/// A mask, or the path of one that is not loaded yet.
#[derive(Clone, Debug)]
pub enum MaskArg {
    /// A mask that selects from the input.
    Selection(Mask),
    /// A picture file.
    Path(PathBuf),
}

impl MaskArg {
    /// Parses `layer:NAME` or `colors:COLOR,COLOR`. Any other text is a path.
    pub fn parse(text: &str) -> Result<Self, String> {
        Ok(match text.split_once(':') {
            Some(("layer", "")) => return Err("name the layer, as in layer:water".into()),
            Some(("colors", "")) => {
                return Err("list the colours, as in colors:#1ed8f5,#4be0ff".into());
            }
            Some(("layer", name)) => Self::Selection(Mask::Layer(name.into())),
            Some(("colors", list)) => {
                let colors = list.split(',').map(parse_value);
                Self::Selection(Mask::Colors(colors.collect::<Result<_, _>>()?))
            }
            _ => Self::Path(text.into()),
        })
    }

    /// The mask, with its file loaded.
    pub fn load(&self, job: &Job) -> anyhow::Result<Mask> {
        match self {
            Self::Selection(mask) => Ok(mask.clone()),
            Self::Path(path) => Ok(job.load_picture(path)?.into()),
        }
    }
}
