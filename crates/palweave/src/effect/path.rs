//! Motion paths for layers, sprites and strokes.

use crate::error::{EffectError, ensure};
use crate::{Error, Result};
use std::str::FromStr;

/// A closed polyline, traversed at constant speed. With two points the motion reverses at each end.
#[derive(Clone, Debug, PartialEq)]
pub struct Path(Vec<[i32; 2]>);

impl Path {
    /// Creates a path from one or more points, in pixels from the top left corner.
    pub fn new(points: Vec<[i32; 2]>) -> Result<Self> {
        const MAX_COORDINATE: i32 = 2 * crate::limits::MAX_SIDE as i32;
        ensure!(!points.is_empty(), EffectError::EmptyPath);
        let bounds = -MAX_COORDINATE..=MAX_COORDINATE;
        for &[x, y] in &points {
            ensure!(
                bounds.contains(&x) && bounds.contains(&y),
                EffectError::PathPointOutOfRange {
                    x,
                    y,
                    max: MAX_COORDINATE
                }
            );
        }
        Ok(Self(points))
    }

    /// The vertices, in order.
    pub fn points(&self) -> &[[i32; 2]] {
        &self.0
    }

    /// The start, end and length of each segment, including the closing one.
    fn iter_segments(&self) -> impl Iterator<Item = ([i32; 2], [i32; 2], f64)> {
        let next = self.0.iter().cycle().skip(1);
        self.0
            .iter()
            .zip(next)
            .map(|(&a, &b)| (a, b, f64::from(b[0] - a[0]).hypot(f64::from(b[1] - a[1]))))
    }

    /// The length in pixels, including the closing segment.
    pub fn length(&self) -> f64 {
        self.iter_segments().map(|segment| segment.2).sum()
    }

    /// The position at `fraction` of the distance from the first point to the last.
    pub(super) fn position_without_return_at(&self, fraction: f64) -> [i32; 2] {
        let closing_length = self.iter_segments().last().map_or(0.0, |segment| segment.2);
        self.position_at(fraction * (1.0 - closing_length / self.length().max(1.0)))
    }

    /// The position at `fraction` of the closed path; 0 and 1 both give the first point.
    pub fn position_at(&self, fraction: f64) -> [i32; 2] {
        let mut remaining = fraction.rem_euclid(1.0) * self.length();
        for (from, to, length) in self.iter_segments() {
            if remaining < length {
                return [0, 1].map(|axis| {
                    from[axis]
                        + (f64::from(to[axis] - from[axis]) * remaining / length).round() as i32
                });
            }
            remaining -= length;
        }
        self.0[0]
    }
}

/// Parses `x,y` points separated by colons or spaces.
impl FromStr for Path {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse_point = |token: &str| {
            let (x, y) = token.split_once(',')?;
            Some([x.parse().ok()?, y.parse().ok()?])
        };
        let points: Option<_> = text
            .split([':', ' '])
            .filter(|token| !token.is_empty())
            .map(parse_point)
            .collect();
        Self::new(points.ok_or_else(|| EffectError::InvalidPathSyntax { text: text.into() })?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_point_path_reverses_at_each_end() {
        let path: Path = "0,5:100,5".parse().unwrap();
        assert_eq!(
            [0.0, 0.25, 0.5, 0.75, 1.0].map(|fraction| path.position_at(fraction)[0]),
            [0, 50, 100, 50, 0]
        );
    }

    #[test]
    fn invalid_paths_report_their_cause() {
        let parse = |text: &str| match text.parse::<Path>() {
            Err(Error::Effect(error)) => error,
            other => panic!("{text}: {other:?}"),
        };
        assert_eq!(parse(""), EffectError::EmptyPath);
        assert!(matches!(
            parse("1;2"),
            EffectError::InvalidPathSyntax { .. }
        ));
        assert!(matches!(
            parse("0,0:5,-40000"),
            EffectError::PathPointOutOfRange {
                x: 5,
                y: -40000,
                ..
            }
        ));
    }
}
