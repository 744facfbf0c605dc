//! Blend modes: how a layer's colour combines with the colour behind it.

use crate::Rgba;

/// The values of the bottom layer that a [`BlendMode::Between`] layer is drawn in front of.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backdrop {
    /// Values of the bottom layer.
    pub entries: Vec<u8>,
    /// Colours, each of which selects the bottom layer's nearest values.
    pub colors: Vec<Rgba>,
}

/// A formula that combines two colours.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BlendMode {
    /// Drawn in front.
    Over,
    /// Drawn behind: visible where the layers below are transparent or, if the bottom layer is
    /// opaque, through its lowest used value.
    Under,
    /// Drawn in front of the selected values of the bottom layer; by default its darker half.
    Between(Backdrop),
    /// The layer's colour, scaled by the luma of the colour behind it.
    Tint,
    /// The sum of the two colours, clamped.
    Add,
    /// The product of the two colours.
    Multiply,
}

/// A blend mode with an opacity.
#[derive(Clone, Debug, PartialEq)]
pub struct Blend {
    /// The blend mode.
    pub mode: BlendMode,
    /// The opacity, from 0 (hidden) to 1.
    pub opacity: f32,
}

impl From<BlendMode> for Blend {
    fn from(mode: BlendMode) -> Self {
        Self { mode, opacity: 1.0 }
    }
}

impl Blend {
    /// Composites `layer` with `back`. For `Under` and `Between`, `is_in_front` is whether the
    /// layer is drawn in front of `back`.
    pub(crate) fn apply(&self, back: Rgba, layer: Rgba, is_in_front: bool) -> Rgba {
        let layer_alpha = self.opacity * layer.a as f32 / 255.0;
        let back_alpha = back.a as f32 / 255.0;
        let alpha = layer_alpha + back_alpha - layer_alpha * back_alpha;
        if layer_alpha == 0.0 {
            return back;
        }
        let [r, g, b] = [0, 1, 2].map(|c| {
            let [back_value, layer_value] = [back, layer].map(|color| color.channels()[c] as f32);
            let blended = match self.mode {
                BlendMode::Under | BlendMode::Between(_) if !is_in_front => back_value,
                BlendMode::Over | BlendMode::Under | BlendMode::Between(_) => layer_value,
                BlendMode::Tint => layer_value * back.luma() / 255.0,
                BlendMode::Add => (back_value + layer_value).min(255.0),
                BlendMode::Multiply => back_value * layer_value / 255.0,
            };
            let sum = layer_alpha * (back_alpha * blended + (1.0 - back_alpha) * layer_value)
                + (1.0 - layer_alpha) * back_alpha * back_value;
            (sum / alpha).round() as u8
        });
        Rgba::new(r, g, b, (alpha * 255.0).round() as u8)
    }
}
