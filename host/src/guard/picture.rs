//! Screenshots with secrets painted over, and PDFs that lack them.

use std::io::Cursor;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use serde::Deserialize;
use serde_json::{Value, json};
use tabwarden_shared::engine::{Bounds, Look};
use tabwarden_shared::page::{Head, States};
use tabwarden_shared::{Error, Result, error, fail};

use super::paint::Canvas;
use super::sight::Hidden;
use super::{Sight, Target, Turn, look};
use crate::browser::{Frame, Query, Tab};

/// In CSS pixels. Chrome draws no more in one piece.
const LONGEST_SIDE: f64 = 16_384.0;
const LARGEST_AREA: f64 = 40_000_000.0;
/// How often a page may change under a picture of its secrets.
const TRIES: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Shot<'a> {
    pub full_page: bool,
    pub marks: bool,
    pub crop: Option<&'a Target>,
    pub outline: Option<&'a Target>,
    /// Makes it a JPEG.
    pub quality: Option<u8>,
}

/// An image that is fit to be shown.
pub struct Picture {
    bytes: Vec<u8>,
    pub size: (u32, u32),
}

impl Picture {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn base64(&self) -> String {
        BASE64_STANDARD.encode(&self.bytes)
    }
}

#[derive(Deserialize)]
struct Found {
    #[serde(default)]
    boxes: Vec<Bounds>,
    hidden: Option<bool>,
    missing: Vec<usize>,
}

fn unavailable(reason: &str) -> Error {
    error!(CaptureUnavailable, "the page's secrets cannot be hidden for sure: {reason}")
}

pub async fn picture(turn: &Turn<'_>, tab: &Arc<Tab>, shot: Shot<'_>) -> Result<Picture> {
    let wish = Look { on_screen: shot.marks && !shot.full_page, ..Look::default() };
    let mut sight = with_pictures(tab, look(turn, tab, &wish).await?).await?;
    let mut tries = TRIES;
    let (png, masks) = loop {
        let mut masks = secret_boxes(tab, &sight).await?;
        // A picture of the whole page lays it out anew, so its secrets are also taken out of what is drawn.
        let veil = if shot.full_page { Some(Veil::draw(tab, &sight).await?) } else { None };
        let png = tab.picture(shot.full_page.then(|| page_size(&sight.head)).transpose()?).await?.0;
        drop(veil);
        let has_changed = has_changed(tab, &sight).await?;
        if has_changed {
            sight = with_pictures(tab, look(turn, tab, &wish).await?).await?;
        }
        let after = secret_boxes(tab, &sight).await?;
        tries -= 1;
        match () {
            // A secret that came or moved meanwhile may have been caught anywhere on its way.
            () if after == masks || shot.full_page && !has_changed => {
                masks.extend(after);
                break (png, masks);
            }
            () if tries == 0 => return Err(unavailable("they keep moving")),
            () => {}
        }
    };
    if !masks.is_empty() && sight.head.magnified {
        return Err(unavailable("the page is magnified"));
    }

    let marks = if shot.marks { mark_boxes(tab, &sight).await? } else { Vec::new() };
    let [mut crop, mut outline] = [None; 2];
    for (target, bounds) in [(shot.crop, &mut crop), (shot.outline, &mut outline)] {
        if let Some(target) = target {
            *bounds = boxes_of(tab, &target.frame, &[target.measure.id]).await?.pop();
        }
    }
    let broken = |fault: image::ImageError| error!(BrowserError, "the browser's picture is malformed: {fault}");
    let reader = |png| image::ImageReader::with_format(Cursor::new(png), image::ImageFormat::Png);
    if masks.is_empty() && marks.is_empty() && crop.or(outline).is_none() && shot.quality.is_none() {
        return Ok(Picture { size: reader(&png).into_dimensions().map_err(broken)?, bytes: png });
    }
    let [x, y, width, _] = sight.head.window;
    let (width, [x, y]) = if shot.full_page { (page_size(&sight.head)?[0], [x, y]) } else { (width, [0.0; 2]) };
    let placed = |[left, top, width, height]: Bounds| [left + x, top + y, width, height];
    tokio::task::block_in_place(|| {
        let image = reader(&png).decode().map_err(broken)?.into_rgb8();
        let mut canvas = Canvas { scale: f64::from(image.width()) / width, image };
        masks.into_iter().for_each(|bounds| canvas.mask(placed(bounds)));
        marks.into_iter().for_each(|(bounds, number)| canvas.mark(placed(bounds), number));
        outline.into_iter().for_each(|bounds| canvas.outline(placed(bounds), 3.0));
        if crop.is_some_and(|bounds| !canvas.crop(placed(bounds))) {
            fail!(ElementObscured, "nothing of the element can be seen");
        }
        let mut bytes = Vec::new();
        match shot.quality {
            Some(quality) => canvas.image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, quality.max(1))),
            None => canvas.image.write_with_encoder(PngEncoder::new_with_quality(
                &mut bytes,
                CompressionType::Fast,
                FilterType::Up,
            )),
        }
        .map_err(broken)?;
        Ok(Picture { bytes, size: canvas.image.dimensions() })
    })
}

fn page_size(head: &Head) -> Result<[f64; 2]> {
    let [width, height] = head.extent;
    if width.max(height) > LONGEST_SIDE || width * height > LARGEST_AREA {
        let fault = error!(
            LimitReached,
            "the page is {width} by {height} pixels; a picture may have {LONGEST_SIDE} a side and {LARGEST_AREA} in all"
        );
        return Err(fault.suggest("Scroll and take several, or use save_as_pdf."));
    }
    Ok([width, height])
}

/// An authenticator's set-up key is usually shown as a QR code too, and often only so.
async fn with_pictures(tab: &Tab, mut sight: Sight) -> Result<Sight> {
    let is_set_up_key = |text: &String| {
        let key: String = text.split([' ', '-']).collect();
        (16..=64).contains(&key.len())
            && key.bytes().all(|byte| byte.is_ascii_alphabetic() || (b'2'..=b'7').contains(&byte))
    };
    let mentions_app = sight.nodes.iter().any(|node| node.name.contains("uthenticator") || node.name.contains("2FA"));
    let has_code = mentions_app && sight.nodes.iter().any(|node| node.name.contains("QR"));
    for document in sight.documents.iter_mut().filter(|document| has_code || document.texts.iter().any(is_set_up_key)) {
        document.ids.extend(tab.query::<Vec<u32>>(&document.frame, Query::SquarePictures, json!({})).await?);
    }
    Ok(sight)
}

async fn find(tab: &Tab, document: &Hidden, query: Query) -> Result<Vec<Bounds>> {
    let found: Found = tab.query(&document.frame, query, document.args()).await?;
    if found.hidden == Some(false) || found.missing.iter().any(|text| document.drawn.contains(text)) {
        return Err(unavailable("one of them is drawn in a way that cannot be traced"));
    }
    Ok(found.boxes)
}

async fn secret_boxes(tab: &Tab, sight: &Sight) -> Result<Vec<Bounds>> {
    let mut all = Vec::new();
    for document in sight.documents.iter().filter(|document| !document.is_empty()) {
        all.extend(tab.boxes_in_tab(&document.frame, find(tab, document, Query::SecretBoxes).await?).await?);
    }
    Ok(all)
}

async fn has_changed(tab: &Tab, sight: &Sight) -> Result<bool> {
    let counts =
        sight.documents.iter().map(|document| tab.query::<u32>(&document.frame, Query::ChangeCount, json!({})));
    let counts = futures_util::future::join_all(counts).await;
    Ok(counts.into_iter().zip(&sight.documents).any(|(count, document)| count != Ok(document.changes)))
}

async fn boxes_of(tab: &Tab, frame: &Frame, ids: &[u32]) -> Result<Vec<Bounds>> {
    tab.boxes_in_tab(frame, tab.query(frame, Query::Bounds, json!({"ids": ids})).await?).await
}

async fn mark_boxes(tab: &Tab, sight: &Sight) -> Result<Vec<(Bounds, u32)>> {
    let refs = sight
        .nodes
        .iter()
        .filter(|node| node.id != 0 && !node.has(States::OFF_SCREEN | States::INERT))
        .map(|node| node.id);
    let elements: Vec<_> = refs.filter_map(|number| Some((number, tab.refs.lock().get(number)?))).collect();
    let mut marks = Vec::new();
    for run in elements.chunk_by(|(_, one), (_, other)| one.0.document == other.0.document) {
        let ids: Vec<u32> = run.iter().map(|(_, element)| element.1).collect();
        marks.extend(boxes_of(tab, &run[0].1.0, &ids).await?.into_iter().zip(run.iter().map(|(number, _)| *number)));
    }
    marks.retain(|(bounds, _)| bounds[2] > 0.0 && bounds[3] > 0.0);
    tab.refs.lock().shown(marks.iter().map(|mark| mark.1));
    Ok(marks)
}

/// Keeps the secrets from being drawn until it is dropped.
struct Veil(Arc<Tab>, Vec<Arc<Frame>>);

impl Veil {
    async fn draw(tab: &Arc<Tab>, sight: &Sight) -> Result<Self> {
        let mut veil = Self(tab.clone(), Vec::new());
        for document in sight.documents.iter().filter(|document| !document.is_empty()) {
            veil.1.push(document.frame.clone());
            find(tab, document, Query::Veil).await?;
        }
        Ok(veil)
    }
}

impl Drop for Veil {
    fn drop(&mut self) {
        self.1.iter().for_each(|frame| self.0.tell(frame, Query::Unveil));
    }
}

/// Styles the tab for paper until it is dropped.
struct Printing<'a>(&'a Tab);

impl Drop for Printing<'_> {
    fn drop(&mut self) {
        self.0.emulate_print(false);
    }
}

/// The PDF and the page's title.
pub async fn pdf(turn: &Turn<'_>, tab: &Arc<Tab>, params: Value) -> Result<(Vec<u8>, String)> {
    let _printing = Printing(tab);
    tab.emulate_print(true);
    // A PDF keeps the addresses of links, and its title.
    let wish = Look { urls: true, settle: true, ..Look::default() };
    let mut sight = with_pictures(tab, look(turn, tab, &wish).await?).await?;
    if sight.head.title.contains(tabwarden_shared::page::MASK)
        || sight.head.title.is_empty() && sight.head.url.contains(tabwarden_shared::page::MASK)
    {
        return Err(unavailable("one is in the page's title"));
    }
    // Also ends the noting of what a page writes.
    let _noting = Veil(tab.clone(), sight.documents.iter().map(|document| document.frame.clone()).collect());
    // Paper is narrower than the window, and may show what a wide layout hides.
    for document in &mut sight.documents {
        let texts: Vec<String> = tab.query(&document.frame, Query::AllTexts, json!({})).await?;
        let finder = turn.app.masker.finder(&turn.app.vault);
        document.texts.extend(texts.into_iter().filter(|text| finder.mask(text) != **text));
    }
    let _veil = Veil::draw(tab, &sight).await?;
    let pdf = tab.pdf(params).await?.0;
    // A page may rewrite itself just for printing, and put it all back afterwards.
    for document in &sight.documents {
        let written: Vec<String> = tab.query(&document.frame, Query::WrittenTexts, json!({})).await?;
        if written.iter().any(|text| turn.app.mask_text(text) != *text) {
            return Err(unavailable("the page writes one while it is printed"));
        }
    }
    Ok((pdf, sight.head.title))
}
