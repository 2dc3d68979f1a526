//! Decides what a person can see.

use super::Head;
use super::capture::{Dom, Rect};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    Seen,
    /// Clipped or moved away, as labels for screen readers are.
    Away,
    /// Laid out, but transparent, tiny or the colour of its background.
    Faint,
    Hidden,
}

const FAINT_OPACITY: f32 = 0.1;
const TINY_FONT_PX: f32 = 4.5;
const ILLEGIBLE_BLUR_PX: f32 = 12.0;
/// Of 255, in every channel.
const SAME_COLOUR: f32 = 14.0;

#[derive(Clone, Copy)]
struct Inherited<'a> {
    /// What holds for every descendant.
    forced: Sight,
    away: bool,
    opacity: f32,
    clip: Rect,
    clip_of_absolute: Rect,
    /// `None` where only the browser knows.
    ground: Option<[f32; 3]>,
    /// The nearest background as it is written, for colours that are not understood.
    ground_text: &'a str,
}

pub struct Sights {
    /// Of each element's box, and of each text.
    of: Vec<Sight>,
    /// Elements whose text looks like its background, unless something else is painted between the two.
    pub suspects: Vec<usize>,
}

impl Sights {
    pub fn judge(dom: &Dom, head: &Head) -> Self {
        let mut sights = Self { of: vec![Sight::Hidden; dom.items.len()], suspects: Vec::new() };
        let [x, y, ..] = head.window.map(|number| number as i32);
        let width = head.extent[0] as i32;
        let window = head.window_rect();
        let left = if head.right_to_left { window.right - width - x - 32 } else { -x };
        // It has no lower edge: a page grows as the parts that the browser has not yet laid out come near.
        let page = Rect::sized(left, -y, width.max(window.right) + 32, Rect::ENDLESS.bottom);
        let ground = head.top.then_some([255.0; 3]);
        let start = Inherited {
            forced: Sight::Seen,
            away: false,
            opacity: 1.0,
            clip: page,
            clip_of_absolute: page,
            ground,
            ground_text: "",
        };
        let mut root = 0;
        while root < dom.items.len() {
            sights.visit(dom, root, start, window);
            root = dom.items[root].end;
        }
        sights
    }

    pub fn of(&self, place: usize) -> Sight {
        self.of[place]
    }

    /// Takes the probe's word on each suspect.
    pub fn settle(&mut self, dom: &Dom, backed: &[bool]) {
        for (suspect, _) in self.suspects.iter().zip(backed).filter(|(_, backed)| !**backed) {
            for text in dom.children(*suspect).filter(|child| dom.items[*child].is_text()) {
                self.of[text] = Sight::Faint;
            }
        }
    }

    fn visit<'a>(&mut self, dom: &Dom<'a>, place: usize, mut state: Inherited<'a>, window: Rect) {
        let item = &dom.items[place];
        let (mut position, mut overflow, mut ink) = ("", "", "");
        let (mut invisible, mut text_sight) = (false, Sight::Seen);
        for &(name, value) in dom.facts(place) {
            match name {
                ":boxless" => state.forced = Sight::Hidden,
                ":invisible" => invisible = true,
                ":opacity" => state.opacity *= number(value).unwrap_or(1.0),
                ":filter" if argument(value, "blur(").is_some_and(|radius| radius >= ILLEGIBLE_BLUR_PX) => {
                    state.opacity = 0.0
                }
                ":filter" => state.opacity *= argument(value, "opacity(").unwrap_or(1.0),
                ":position" => position = value,
                ":overflow" => overflow = value,
                ":ink" => ink = value,
                ":ground" => {
                    (state.ground, state.ground_text) =
                        (colour(value).and_then(|paint| blend(paint, state.ground)), value)
                }
                ":covered" => state.forced = state.forced.max(Sight::Away),
                ":size" if number(value).is_some_and(|size| size < TINY_FONT_PX) => text_sight = Sight::Faint,
                ":indent" if is_far_indent(value) => text_sight = text_sight.max(Sight::Away),
                ":clip" if clips_all(value) => state.forced = state.forced.max(Sight::Away),
                _ => {}
            }
        }
        if state.opacity < FAINT_OPACITY {
            state.forced = state.forced.max(Sight::Faint);
        }
        match position {
            "fixed" => state.clip = window,
            "absolute" => state.clip = state.clip_of_absolute,
            _ => {}
        }
        if let Some(rect) = item.rect.filter(|_| !matches!(item.tag, "html" | "body")) {
            state.away = rect.lies_outside(state.clip) || state.clip.width() <= 2 || state.clip.height() <= 2;
            if rect.width() <= 2 && rect.height() <= 2 && item.display != "inline" {
                text_sight = text_sight.max(Sight::Away);
            }
            if !overflow.is_empty() {
                state.clip = if state.away {
                    Rect::default()
                } else {
                    clip_within(dom, place, rect, overflow, state.clip, window)
                };
                state.away |= state.clip.width() <= 2 || state.clip.height() <= 2;
            }
        }
        if !position.is_empty() {
            state.clip_of_absolute = state.clip;
        }
        let own = if invisible {
            Sight::Hidden
        } else {
            state.forced.max(if state.away { Sight::Away } else { Sight::Seen })
        };
        self.of[place] = own;
        text_sight = text_sight.max(own);
        let is_like_ground = || colour(ink).map_or(ink == state.ground_text, |ink| fades_into(ink, state));
        if text_sight == Sight::Seen && !ink.is_empty() && is_like_ground() {
            self.suspects.push(place);
        }
        for child in dom.children(place) {
            if dom.items[child].is_text() {
                self.of[child] = text_sight;
            } else {
                self.visit(dom, child, state, window);
            }
        }
    }
}

/// The axes, x and y, along which a person can scroll the element.
pub fn scrolls(dom: &Dom, place: usize) -> [bool; 2] {
    let (x, y) = axes(dom.get(place, ":overflow"));
    let open = |overflow| matches!(overflow, "auto" | "scroll") || dom.has(place, ":wheel");
    [dom.has(place, ":wider") && open(x), dom.has(place, ":taller") && open(y)]
}

fn axes(overflow: &str) -> (&str, &str) {
    overflow.split_once(' ').unwrap_or((overflow, overflow))
}

/// The area in which the content of a box that does not let it overflow can be seen, or be scrolled to.
fn clip_within(dom: &Dom, place: usize, rect: Rect, overflow: &str, outer: Rect, window: Rect) -> Rect {
    let (x, y) = axes(overflow);
    let [scrolls_x, scrolls_y] = scrolls(dom, place);
    // Pages that scroll by script move their content inside a box as large as the window.
    let is_stage = rect.height() * 10 >= window.height() * 9 && rect.width() * 10 >= window.width() * 9;
    let mut clip = outer;
    if scrolls_x && rect.width() > 2 {
        (clip.left, clip.right) = (Rect::ENDLESS.left, Rect::ENDLESS.right);
    } else if x != "visible" {
        (clip.left, clip.right) = (clip.left.max(rect.left), clip.right.min(rect.right));
    }
    if (scrolls_y || is_stage && dom.has(place, ":taller")) && rect.height() > 2 {
        // Twice its length, since the pane may be scaled.
        let reach = number(dom.get(place, ":taller")).unwrap_or_default().min(1e8) as i32 * 2;
        (clip.top, clip.bottom) = (rect.top - reach, Rect::ENDLESS.bottom);
    } else if y != "visible" {
        (clip.top, clip.bottom) = (clip.top.max(rect.top), clip.bottom.min(rect.bottom));
    }
    clip
}

/// The decimal number that a CSS value starts with. The standard float parser would add 20 KB to every page.
fn number(value: &str) -> Option<f32> {
    let digits = value.trim_start_matches([' ', '-']);
    let (mut number, mut unit, mut any) = (0.0, 1.0, false);
    let mut bytes = digits.bytes();
    let mut fraction = false;
    while let Some(byte) = bytes.next() {
        match byte {
            b'0'..=b'9' if fraction => {
                unit /= 10.0;
                number += f32::from(byte - b'0') * unit;
            }
            b'0'..=b'9' => (number, any) = (number * 10.0 + f32::from(byte - b'0'), true),
            b'.' => fraction = true,
            b'e' => {
                number *= match bytes.next() {
                    Some(b'-') => 0.0,
                    Some(b'+') => 1e6,
                    _ => 1.0,
                };
                break;
            }
            _ => break,
        }
    }
    any.then_some(if value.trim_start().starts_with('-') { -number } else { number })
}

fn argument(value: &str, function: &str) -> Option<f32> {
    value.split_once(function).and_then(|(_, rest)| number(rest))
}

fn is_far_indent(indent: &str) -> bool {
    number(indent).is_some_and(|length| length.abs() >= if indent.ends_with('%') { 100.0 } else { 900.0 })
}

fn clips_all(clip: &str) -> bool {
    let Some((shape, inside)) = clip.split_once('(') else { return false };
    let mut lengths = inside.split([',', ' ']).filter(|part| !part.is_empty());
    match shape {
        "rect" => {
            let mut edge = || lengths.next().and_then(number);
            let (top, right, bottom, left) = (edge(), edge(), edge(), edge());
            let is_thin = |from: Option<f32>, to: Option<f32>| from.zip(to).is_some_and(|(from, to)| to - from <= 1.0);
            is_thin(top, bottom) || is_thin(left, right)
        }
        "inset" => {
            let share = |part: &str| number(part).filter(|_| part.contains('%')).unwrap_or(0.0);
            let shares: Vec<f32> = lengths.take_while(|part| *part != "round").map(share).collect();
            let side = |index: usize| *shares.get(index).or(shares.get(index % 2)).or(shares.first()).unwrap_or(&0.0);
            side(0) + side(2) >= 99.0 || side(1) + side(3) >= 99.0
        }
        "circle" | "ellipse" => lengths.next().and_then(number) == Some(0.0),
        "polygon" => lengths.all(|part| number(part) == Some(0.0)),
        _ => false,
    }
}

/// Red, green and blue of 255, and alpha. In other colour spaces only greys are known.
fn colour(value: &str) -> Option<[f32; 4]> {
    let (space, inside) = value.split_once('(')?;
    let mut parts = inside.split([',', ' ', '/']).filter_map(number);
    let [a, b, c] = [parts.next()?, parts.next()?, parts.next()?];
    let alpha = parts.next().unwrap_or(1.0);
    let grey = |level: f32| Some([level, level, level, alpha]);
    match space {
        "rgb" | "rgba" => Some([a, b, c, alpha]),
        "color" => Some([a * 255.0, b * 255.0, c * 255.0, alpha]),
        "oklch" if b < 0.02 => grey(a * 255.0),
        "oklab" if b.abs() + c.abs() < 0.02 => grey(a * 255.0),
        "lch" if b < 3.0 => grey(a * 2.55),
        "lab" if b.abs() + c.abs() < 3.0 => grey(a * 2.55),
        _ if alpha < FAINT_OPACITY => grey(0.0),
        _ => None,
    }
}

fn blend([red, green, blue, alpha]: [f32; 4], ground: Option<[f32; 3]>) -> Option<[f32; 3]> {
    let under = if alpha >= 1.0 { [0.0; 3] } else { ground? };
    Some([(red, 0), (green, 1), (blue, 2)].map(|(over, channel)| over * alpha + under[channel] * (1.0 - alpha)))
}

fn fades_into(ink: [f32; 4], state: Inherited) -> bool {
    let is_same = |(drawn, ground): ([f32; 3], [f32; 3])| (0..3).all(|i| (drawn[i] - ground[i]).abs() <= SAME_COLOUR);
    ink[3] * state.opacity < FAINT_OPACITY || blend(ink, state.ground).zip(state.ground).is_some_and(is_same)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn css_values_are_read() {
        assert_eq!(number("-12.5px"), Some(-12.5));
        assert_eq!(number("1e-05"), Some(0.0));
        assert_eq!(number("auto"), None);
        assert_eq!(colour("rgba(1, 2, 3, 0.5)"), Some([1.0, 2.0, 3.0, 0.5]));
        assert_eq!(colour("oklch(1 0 0)"), Some([255.0, 255.0, 255.0, 1.0]));
        assert_eq!(colour("oklch(0.6 0.2 250)"), None);
    }

    #[test]
    fn only_a_clip_that_leaves_nothing_hides() {
        for clip in [
            "rect(0px, 0px, 0px, 0px)",
            "rect(1px, 1px, 1px, 1px)",
            "inset(50%)",
            "inset(0px 100% 0px 0px)",
            "circle(0px)",
        ] {
            assert!(clips_all(clip), "{clip}");
        }
        for clip in
            ["auto", "rect(0px, 90px, auto, 0px)", "inset(0px round 50%)", "inset(10%)", "circle(50%)", "url(\"#a\")"]
        {
            assert!(!clips_all(clip), "{clip}");
        }
    }
}
