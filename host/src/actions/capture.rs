//! Pictures and PDFs.

use serde_json::{Value, json};
use tabwarden_shared::catalog::{ImageFormat, Paper, SaveAsPdf, SaveEvidence, Screenshot};
use tabwarden_shared::engine::Purpose;
use tabwarden_shared::wire::Door;
use tabwarden_shared::{Result, fail};

use crate::browser::Query;
use crate::guard::{Shot, Turn, Wish, aim, pdf, picture, write_output};
use crate::journal::Entry;

const DEFAULT_QUALITY: u8 = 80;

pub async fn screenshot(turn: &Turn<'_>, args: Screenshot) -> Result<Value> {
    if args.quality.is_some_and(|quality| quality > 100) {
        fail!(InvalidArguments, "screenshot: quality must be 0 to 100");
    }
    let named_jpeg = args
        .path
        .as_ref()
        .is_some_and(|path| [".jpg", ".jpeg"].iter().any(|end| path.to_ascii_lowercase().ends_with(end)));
    let is_jpeg = args.format.map_or(named_jpeg, |format| format == ImageFormat::Jpeg);
    let tab = turn.tab().await?;
    let mut shot = Shot {
        full_page: args.full_page,
        marks: args.marks,
        quality: is_jpeg.then(|| args.quality.unwrap_or(DEFAULT_QUALITY)),
        ..Shot::default()
    };
    let target;
    if let Some(selector) = &args.selector {
        target = aim(turn, &tab, &Wish::of(turn, &tab, selector, Purpose::Look).await?).await?;
        if target.measure.boxes.is_empty() {
            fail!(ElementObscured, "{selector} is in the page but not shown");
        }
        let ([.., width, height], window) = (target.measure.bounds, target.measure.window);
        tab.query::<()>(&target.frame, Query::Reveal, json!({"id": target.measure.id, "block": "center"})).await?;
        shot.full_page |= width > window[0] || height > window[1];
        shot.crop = Some(&target);
    }
    let picture = picture(turn, &tab, shot).await?;
    let extensions: &[&str] = if is_jpeg { &["jpeg", "jpg"] } else { &["png"] };
    let format = extensions[0];
    let (width, height) = picture.size;
    let mut data = json!({"format": format, "mimeType": format!("image/{format}"), "sizeBytes": picture.bytes().len(), "width": width, "height": height});
    if args.path.is_none() && !turn.is_step && matches!(turn.caller.door, Door::Mcp | Door::AgentLoop) {
        turn.attach_picture(&picture);
    } else {
        let name = format!("screenshot_{}", jiff::Timestamp::now().strftime("%Y%m%d_%H%M%S"));
        data["path"] =
            write_output(turn.app, args.path.as_deref(), &name, extensions, picture.bytes())?.to_string_lossy().into();
    }
    Ok(data)
}

pub async fn save_as_pdf(turn: &Turn<'_>, args: SaveAsPdf) -> Result<Value> {
    let scale = args.scale.unwrap_or(1.0);
    if !(0.1..=2.0).contains(&scale) {
        fail!(InvalidArguments, "save_as_pdf: scale must be 0.1 to 2");
    }
    let (width, height) = match args.paper_format.unwrap_or(Paper::Letter) {
        Paper::Letter => (8.5, 11.0),
        Paper::Legal => (8.5, 14.0),
        Paper::Tabloid => (11.0, 17.0),
        Paper::A3 => (11.69, 16.54),
        Paper::A4 => (8.27, 11.69),
    };
    let background = args.print_background.unwrap_or(true);
    let params = json!({"paperWidth": width, "paperHeight": height, "landscape": args.landscape, "scale": scale, "printBackground": background});
    let (bytes, title) = pdf(turn, &turn.tab().await?, params).await?;
    let path =
        write_output(turn.app, args.path.as_deref(), args.file_name.as_ref().unwrap_or(&title), &["pdf"], &bytes)?;
    Ok(
        json!({"path": path.to_string_lossy(), "sizeBytes": bytes.len(), "mimeType": "application/pdf", "pageTitle": title}),
    )
}

pub async fn save_evidence(turn: &Turn<'_>, args: SaveEvidence) -> Result<Value> {
    let picture = picture(turn, &turn.tab().await?, Shot::default()).await?;
    turn.note_target(&args.label);
    let path = turn.app.journal.keep_picture(picture.bytes())?;
    turn.app.journal.append_durably(Entry { evidence: Some(path.clone()), ..turn.entry("kept") })?;
    Ok(json!({"success": true, "path": path.to_string_lossy()}))
}
