//! Digital streamlines: the pixel upstream and the pixel downstream of each pixel.

#![expect(
    clippy::float_cmp,
    reason = "a zero or uniform vector is stored exactly"
)]

use crate::Grid;

/// The value of a link that leads to no pixel.
pub(super) const NO_LINK: u32 = u32::MAX;
/// The index of the upstream link in a pixel's pair of links.
pub(super) const UPSTREAM: usize = 0;
/// The index of the downstream link in a pixel's pair of links.
pub(super) const DOWNSTREAM: usize = 1;

/// The offsets of each pixel's upstream and downstream neighbour. Where streamlines merge or
/// branch, a link has no inverse.
pub(super) type Links = Grid<[u32; 2]>;

/// The links for a `field` of unit or zero vectors. Each leads to one of the 8 adjacent pixels.
pub(super) fn trace_streamlines(field: &Grid<[f32; 2]>) -> Links {
    let first = field.pixels()[0];
    if first != [0.0; 2] && field.pixels().iter().all(|&vector| vector == first) {
        return link_parallel_lines(field, first);
    }
    let mut links = Grid::filled(field.size(), [NO_LINK; 2]);
    let mut is_visited = vec![false; field.size().area()];
    for seed in 0..is_visited.len() {
        if !std::mem::replace(&mut is_visited[seed], true) {
            for side in [DOWNSTREAM, UPSTREAM] {
                trace_from_seed(field, seed, side, &mut links, &mut is_visited);
            }
        }
    }
    links
}

/// The offsets of the pixels that follow `offset` on `side`, nearest first.
pub(super) fn follow_links(
    links: &Links,
    offset: usize,
    side: usize,
) -> impl Iterator<Item = usize> {
    let get_next = move |&offset: &usize| {
        let next = links.pixels()[offset][side];
        (next != NO_LINK).then_some(next as usize)
    };
    std::iter::successors(Some(offset), get_next).skip(1)
}

/// `vector` scaled so that its larger component is 1 or -1.
fn scale_to_pixel_step([x, y]: [f32; 2]) -> [f32; 2] {
    let length = x.abs().max(y.abs()).max(f32::MIN_POSITIVE);
    [x / length, y / length]
}

/// Translated copies of one digital line, which cover every pixel once.
fn link_parallel_lines(field: &Grid<[f32; 2]>, direction: [f32; 2]) -> Links {
    let step = scale_to_pixel_step(direction);
    let major_axis = usize::from(step[1].abs() > step[0].abs());
    Grid::from_fn(field.size(), |x, y| {
        let step_index = [x, y][major_axis] as f32 * step[major_axis];
        [-1.0, 1.0].map(|sign| {
            let [dx, dy] = step.map(|component| {
                let round_position = |index: f32| (index * component + 0.5).floor() as isize;
                round_position(step_index + sign) - round_position(step_index)
            });
            let (x, y) = (x as isize + dx, y as isize + dy);
            (field.get(x, y)).map_or(NO_LINK, |_| (y * field.width() as isize + x) as u32)
        })
    })
}

/// Links pixels from `seed` towards `side`, up to the first that another streamline has visited.
fn trace_from_seed(
    field: &Grid<[f32; 2]>,
    seed: usize,
    side: usize,
    links: &mut Links,
    is_visited: &mut [bool],
) {
    let (width, sign) = (field.width(), [-1.0, 1.0][side]);
    let advance = |[x, y]: [f32; 2], vector: [f32; 2]| {
        let [dx, dy] = scale_to_pixel_step(vector);
        [x + sign * dx, y + sign * dy]
    };
    let get_vector = |[x, y]: [f32; 2]| field.get(x.floor() as isize, y.floor() as isize);
    let mut position = [seed % width, seed / width].map(|value| value as f32 + 0.5);
    let mut offset = seed;
    loop {
        // Heun's method, since Euler's turns circles into spirals.
        let vector = field.pixels()[offset];
        let predicted = get_vector(advance(position, vector)).unwrap_or(vector);
        position = advance(position, [0, 1].map(|axis| vector[axis] + predicted[axis]));
        if !get_vector(position).is_some_and(|[x, y]| x * vector[0] + y * vector[1] > 0.0) {
            return;
        }
        let next = position[1] as usize * width + position[0] as usize;
        if next == offset {
            return;
        }
        links.pixels_mut()[offset][side] = next as u32;
        let inverse = &mut links.pixels_mut()[next][1 - side];
        if *inverse == NO_LINK {
            *inverse = offset as u32;
        }
        if std::mem::replace(&mut is_visited[next], true) {
            return;
        }
        offset = next;
    }
}
