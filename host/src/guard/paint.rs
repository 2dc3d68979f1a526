//! Draws masks, marks and outlines on a picture.

use image::{Rgb, RgbImage};
use tabwarden_shared::engine::Bounds;

pub const MASK_COLOUR: Rgb<u8> = Rgb([32, 32, 32]);
const MARK_COLOUR: Rgb<u8> = Rgb([214, 0, 96]);
/// Glyphs overhang their boxes a little.
const MASK_MARGIN: f64 = 2.0;
/// Each digit as five rows of three bits.
const DIGITS: [u16; 10] = [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717];

/// Takes boxes in CSS pixels.
pub struct Canvas {
    pub image: RgbImage,
    /// Image pixels to one CSS pixel.
    pub scale: f64,
}

impl Canvas {
    /// Left, top, right and bottom in image pixels, rounded outward and kept inside.
    fn pixels(&self, [left, top, width, height]: Bounds) -> [u32; 4] {
        let (across, down) = self.image.dimensions();
        let start = |at: f64, limit: u32| ((at * self.scale).floor() as u32).min(limit);
        let end = |at: f64, limit: u32| ((at * self.scale).ceil() as u32).min(limit);
        [start(left, across), start(top, down), end(left + width, across), end(top + height, down)]
    }

    fn fill(&mut self, bounds: Bounds, colour: Rgb<u8>) {
        let [left, top, right, bottom] = self.pixels(bounds);
        (top..bottom).for_each(|y| (left..right).for_each(|x| self.image.put_pixel(x, y, colour)));
    }

    pub fn mask(&mut self, bounds: Bounds) {
        if bounds[2] > 0.0 && bounds[3] > 0.0 {
            self.fill(grown(bounds, MASK_MARGIN), MASK_COLOUR);
        }
    }

    pub fn outline(&mut self, bounds: Bounds, line: f64) {
        let [left, top, width, height] = grown(bounds, line);
        for edge in [
            [left, top, width, line],
            [left, top + height - line, width, line],
            [left, top, line, height],
            [left + width - line, top, line, height],
        ] {
            self.fill(edge, MARK_COLOUR);
        }
    }

    /// An outline with the ref's number at its top left corner.
    pub fn mark(&mut self, bounds: Bounds, number: u32) {
        self.outline(bounds, 1.0);
        let digits = number.to_string();
        let (left, top) = (bounds[0].max(0.0).round(), (bounds[1] - 12.0).max(0.0).round());
        self.fill([left, top, digits.len() as f64 * 8.0 + 2.0, 14.0], MARK_COLOUR);
        for (place, digit) in digits.bytes().enumerate() {
            for bit in (0..15).filter(|bit| DIGITS[usize::from(digit - b'0')] >> (14 - bit) & 1 == 1) {
                let (x, y) = (place as f64 * 8.0 + f64::from(bit % 3) * 2.0, f64::from(bit / 3) * 2.0);
                self.fill([left + 2.0 + x, top + 2.0 + y, 2.0, 2.0], Rgb([255; 3]));
            }
        }
    }

    /// False if nothing of the box is in the picture.
    pub fn crop(&mut self, bounds: Bounds) -> bool {
        let [left, top, right, bottom] = self.pixels(bounds);
        let is_inside = left < right && top < bottom;
        if is_inside {
            self.image = image::imageops::crop_imm(&self.image, left, top, right - left, bottom - top).to_image();
        }
        is_inside
    }
}

fn grown([left, top, width, height]: Bounds, margin: f64) -> Bounds {
    [left - margin, top - margin, width + 2.0 * margin, height + 2.0 * margin]
}
