//! Lays a scene out as SVG: a grid of cells with arrows over it, and a legend below.

use super::scene::{Place, Scene};
use omega::Int;
use svg::node::element::{Circle, Definitions, Element, Line, Marker, Path, Rectangle, Text};
use svg::{Document, Node};

const CELL: f64 = 44.0;
const GAP: f64 = 22.0;
const LINE: f64 = 21.0;
const MARGIN: f64 = 20.0;
/// About the width of a letter.
const LETTER: f64 = 7.4;

const SHADES: [&str; 3] = ["#dbe9f6", "#fdebd0", "#e2f0d9"];
const INK: &str = "#1f2933";
const RED: &str = "#c62828";
const GREEN: &str = "#2e7d32";

/// Text without what XML cannot hold, cut to a length. The `svg` crate escapes the rest.
fn clip(text: &str, length: usize) -> String {
    let letters: Vec<char> =
        text.chars().map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c }).collect();
    let ends = || letters[..length / 2].iter().chain(&['…']).chain(&letters[letters.len() - length / 2..]).collect();
    if letters.len() > length { ends() } else { letters.iter().collect() }
}

fn label(text: &str, [x, y]: [f64; 2], anchor: &str) -> Text {
    Text::new(clip(text, 100)).set("x", x).set("y", y).set("text-anchor", anchor)
}

fn square([x, y]: [f64; 2], size: f64, fill: &str) -> Rectangle {
    Rectangle::new().set("x", x).set("y", y).set("width", size).set("height", size).set("fill", fill)
}

fn line([x1, y1]: [f64; 2], [x2, y2]: [f64; 2], colour: &str, width: f64) -> Line {
    Line::new().set("x1", x1).set("y1", y1).set("x2", x2).set("y2", y2).set("stroke", colour).set("stroke-width", width)
}

/// An arrow that stops short of both centres, and bows so that it clears the cells between them.
fn arrow(from: [f64; 2], to: [f64; 2], colour: &str, width: f64, clearance: f64) -> Path {
    let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
    let length = dx.hypot(dy).max(1.0);
    let (along, bow) = (
        [dx / length, dy / length].map(|it| it * clearance),
        if length > 1.5 * CELL { 0.6 * CELL / length } else { 0.0 },
    );
    let data = match from == to {
        true => format!("M{},{} c30,-30 30,30 2,14", from[0] + 12.0, from[1] - 8.0),
        false => {
            let (middle, start) = (
                [(from[0] + to[0]) / 2.0 - dy * bow, (from[1] + to[1]) / 2.0 + dx * bow],
                [from[0] + along[0], from[1] + along[1]],
            );
            format!(
                "M{:.1},{:.1} Q{:.1},{:.1} {:.1},{:.1}",
                start[0],
                start[1],
                middle[0],
                middle[1],
                to[0] - along[0],
                to[1] - along[1]
            )
        }
    };
    Path::new()
        .set("d", data)
        .set("fill", "none")
        .set("stroke", colour)
        .set("stroke-width", width)
        .set("marker-end", "url(#head)")
}

/// Where each value's cell starts, and where the last one ends.
fn offsets(values: &[Int], start: f64) -> Vec<f64> {
    let steps = values
        .iter()
        .enumerate()
        .map(|(at, value)| if values.get(at + 1).is_some_and(|next| *next != value + 1) { CELL + GAP } else { CELL });
    steps.fold(vec![start], |mut offsets, step| {
        offsets.push(offsets[offsets.len() - 1] + step);
        offsets
    })
}

struct Grid<'s> {
    scene: &'s Scene,
    /// Down, then across.
    offsets: [Vec<f64>; 2],
    /// Whether the numbers along the top are too long to lie flat.
    is_slanted: bool,
}

impl Grid<'_> {
    fn corner(&self, [row, column]: Place) -> [f64; 2] {
        [self.offsets[1][column], self.offsets[0][row]]
    }

    fn centre(&self, place: Place) -> [f64; 2] {
        self.corner(place).map(|it| it + CELL / 2.0)
    }

    fn axes(&self, parts: &mut Element) {
        let ([(down, rows), (across, columns)], [left, top]) = (&self.scene.axes, self.corner([0, 0]));
        let tick = |name: &str, at: usize, value: &Int| {
            format!("{}{}", if at == 0 { clip(name, 12) + " = " } else { String::new() }, clip(&value.to_string(), 22))
        };
        for (row, value) in rows.iter().enumerate().filter(|_| !down.is_empty()) {
            parts.append(label(&tick(down, row, value), [left - 8.0, self.centre([row, 0])[1] + 4.0], "end"));
            if rows.get(row + 1).is_some_and(|next| *next != value + 1) {
                parts.append(label("⋮", [left - 10.0, self.offsets[0][row] + CELL + 16.0], "end"));
            }
        }
        for (column, value) in columns.iter().enumerate().filter(|_| !across.is_empty()) {
            let ([x, _], y) = (self.centre([0, column]), top - 8.0);
            parts.append(match self.is_slanted {
                true => label(&tick(across, column, value), [x, y], "start")
                    .set("transform", format!("rotate(-45 {x} {y})")),
                false => {
                    label(&tick(across, column, value), [x + LETTER * value.to_string().len() as f64 / 2.0, y], "end")
                }
            });
            if columns.get(column + 1).is_some_and(|next| *next != value + 1) {
                parts.append(label("…", [x + (CELL + GAP) / 2.0, top + CELL / 2.0], "middle"));
            }
        }
    }

    fn cells(&self, parts: &mut Element) {
        let cells = &self.scene.cells;
        for (place, cell) in cells {
            let shade = cell
                .tile
                .iter()
                .zip(1..)
                .fold(Int::ZERO, |sum, (value, weight)| sum + value * (2 - weight % 2))
                .mod_floor(&3.into());
            parts.append(
                square(self.corner(*place), CELL, SHADES[shade.and_then(|it| it.to_i64()).unwrap_or(0) as usize])
                    .set("stroke", "white"),
            );
        }
        for (&[row, column], cell) in cells {
            let [x, y] = self.corner([row, column]);
            for (neighbour, from) in [([row + 1, column], [x, y + CELL]), ([row, column + 1], [x + CELL, y])] {
                if cells.get(&neighbour).is_some_and(|other| other.tile != cell.tile) {
                    parts.append(line(from, [x + CELL, y + CELL], INK, 1.5));
                }
            }
        }
    }
}

pub fn document(scene: &Scene) -> Document {
    let longest = scene
        .axes
        .each_ref()
        .map(|(_, values)| values.iter().map(|value| value.to_string().len().min(23)).max().unwrap_or(0) as f64);
    let named = scene.axes.each_ref().map(|(name, _)| name.chars().count().min(13) as f64 + 3.0);
    let is_slanted = longest[1] > 5.0;
    let slant = if is_slanted { 0.72 * LETTER * (longest[1] + named[1]) } else { 0.0 };
    let (left, top) = (MARGIN + 8.0 + LETTER * (longest[0] + named[0]).max(named[1]), MARGIN + 2.5 * LINE + slant);
    let grid = Grid { scene, offsets: [offsets(&scene.axes[0].1, top), offsets(&scene.axes[1].1, left)], is_slanted };
    let (colour, width, meaning) = if scene.is_broken {
        (RED, 2.5, "the dependence that is broken")
    } else {
        (GREEN, 1.2, "a dependence that is kept")
    };

    let mut parts = Element::new("g");
    parts.append(label(&scene.title, [MARGIN, MARGIN + 12.0], "start").set("font-size", 16).set("font-weight", "bold"));
    grid.axes(&mut parts);
    grid.cells(&mut parts);
    for [from, to] in &scene.arrows {
        parts.append(arrow(
            grid.centre(*from),
            grid.centre(*to),
            colour,
            width,
            if scene.is_broken { 17.0 } else { 12.0 },
        ));
        for [x, y] in [from, to].map(|end| grid.centre(*end)).into_iter().filter(|_| scene.is_broken) {
            parts.append(
                Circle::new()
                    .set("cx", x)
                    .set("cy", y)
                    .set("r", 15)
                    .set("fill", "white")
                    .set("stroke", RED)
                    .set("stroke-width", 2),
            );
        }
    }
    for (place, cell) in &scene.cells {
        let [x, y] = grid.centre(*place);
        parts.append(label(&cell.rank.to_string(), [x, y + 4.5], "middle"));
    }

    let [bottom, right] = grid.offsets.each_ref().map(|offsets| offsets[offsets.len() - 1]);
    let rows = |at: usize| bottom + LINE * (at as f64 + 1.5);
    let has_tiles = scene.cells.values().any(|cell| !cell.tile.is_empty());
    let legend = ["the place of an iteration in the new order", meaning, "iterations of one tile"];
    parts.append(label("1", [MARGIN + 14.0, rows(0)], "middle"));
    parts.append(arrow([MARGIN, rows(1) - 4.0], [MARGIN + 28.0, rows(1) - 4.0], colour, width, 0.0));
    if has_tiles {
        parts.append(square([MARGIN + 6.0, rows(2) - 12.0], 16.0, SHADES[0]).set("stroke", INK));
    }
    let legend = legend.into_iter().take(2 + usize::from(has_tiles)).map(|text| (text, MARGIN + 38.0));
    let lines: Vec<(&str, f64)> =
        legend.chain([("", 0.0)]).chain(scene.captions.iter().map(|text| (&text[..], MARGIN))).collect();
    lines
        .iter()
        .enumerate()
        .filter(|(_, (text, _))| !text.is_empty())
        .for_each(|(at, (text, x))| parts.append(label(text, [*x, rows(at)], "start")));

    let ends = lines.iter().map(|(text, x)| x + LETTER * text.chars().count().min(101) as f64);
    let width =
        (ends.fold(right + slant, f64::max).max(MARGIN + 1.3 * LETTER * scene.title.chars().count().min(101) as f64)
            + MARGIN)
            .ceil();
    let height = rows(lines.len() - 1) + MARGIN;
    let head =
        Marker::new().set("id", "head").set("viewBox", "0 0 10 10").set("refX", 9).set("refY", 5).set("orient", "auto");
    let head = head
        .set("markerWidth", 5)
        .set("markerHeight", 5)
        .add(Path::new().set("d", "M0,0 L10,5 L0,10 z").set("fill", colour));
    let page = Document::new().set("viewBox", (0.0, 0.0, width, height)).set("width", width).set("height", height);
    let page =
        page.set("font-family", "sans-serif").set("font-size", 13).set("fill", INK).add(Definitions::new().add(head));
    page.add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white")).add(parts)
}
