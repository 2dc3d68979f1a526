//! Pictures and PDFs as the browser makes them. Only the guard may ask for them, since they are not masked yet.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tabwarden_shared::{Result, error, fail};

use super::Tab;
use super::events::text;
use crate::guard::Raw;

const MAX_PDF_BYTES: usize = 100 * 1024 * 1024;
const PDF_PIECE_BYTES: usize = 4 * 1024 * 1024;

/// Width and height in CSS pixels, from the page's top left corner.
pub type Clip = [f64; 2];

fn decoded(data: &Value) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(text(data)).map_err(|fault| error!(BrowserError, "the browser's data is malformed: {fault}"))
}

impl Tab {
    /// A PNG of the window, or of the page.
    pub async fn picture(&self, page: Option<Clip>) -> Result<Raw<Vec<u8>>> {
        let mut params = json!({"format": "png", "optimizeForSpeed": true});
        if let Some([width, height]) = page {
            let zoom = self.devtools("Page.getLayoutMetrics", json!({})).await?["cssVisualViewport"]["zoom"]
                .as_f64()
                .unwrap_or(1.0);
            params["clip"] = json!({"x": 0, "y": 0, "width": width * zoom, "height": height * zoom, "scale": 1});
            params["captureBeyondViewport"] = true.into();
        }
        decoded(&self.devtools("Page.captureScreenshot", params).await?["data"]).map(Raw::new)
    }

    /// Styles the page as for paper, or again as for the screen.
    pub fn emulate_print(&self, on: bool) {
        drop(self.send_all("Emulation.setEmulatedMedia", &json!({"media": if on { "print" } else { "" }})));
    }

    pub async fn pdf(&self, mut params: Value) -> Result<Raw<Vec<u8>>> {
        params["transferMode"] = "ReturnAsStream".into();
        // A tagged PDF would carry labels and other text that is not drawn.
        params["generateTaggedPDF"] = false.into();
        let printing = self.command(None, "Page.printToPDF", params);
        let handle = self.patiently_for(4 * super::tab::PAGE_PATIENCE, printing).await?["stream"].take();
        let mut pdf = Vec::new();
        while pdf.len() <= MAX_PDF_BYTES {
            let piece = self.devtools("IO.read", json!({"handle": handle, "size": PDF_PIECE_BYTES})).await?;
            pdf.extend(if piece["base64Encoded"] == true {
                decoded(&piece["data"])?
            } else {
                text(&piece["data"]).into()
            });
            if piece["eof"] == true {
                break;
            }
        }
        drop(self.command(None, "IO.close", json!({"handle": handle})));
        if pdf.len() > MAX_PDF_BYTES {
            fail!(LimitReached, "the PDF would be larger than {} MB", MAX_PDF_BYTES >> 20);
        }
        Ok(Raw::new(pdf))
    }
}
