//! `vision`: a question about images whose answer is JSON of a known shape.

use serde_json::{Map, Value, json};
use tabwarden_shared::{Result, error};

use super::request::{Analyze, Ask, Compare, Inputs, Reading, VisionOptions};
use super::{Caller, converse, shelve};

pub const DEFAULT_PROVIDER: &str = "qwen";
pub const DEFAULT_TIMEOUT_MS: u64 = 180_000;

pub async fn analyze(caller: &Caller<'_>, args: Analyze) -> Result<Value> {
    let (task, shape) = match args.reading {
        Reading::Description => {
            ("Describe the attached image.", json!({"description": "", "elements": [""], "visible_text": [""]}))
        }
        Reading::Ocr => (
            "Transcribe all text in the attached image exactly.",
            json!({"full_text": "", "blocks": [{"text": "", "location": ""}], "language": ""}),
        ),
        Reading::Ui => (
            "Review the user interface in the attached image.",
            json!({"description": "", "hierarchy": [""], "problems": [{"severity": "", "detail": ""}],
                   "recommendations": [""], "visible_text": [""]}),
        ),
        Reading::Diagram => (
            "Explain the diagram in the attached image.",
            json!({"type": "", "components": [""], "relations": [""], "flow": [""], "visible_text": [""]}),
        ),
        Reading::Table => {
            ("Extract the table in the attached image.", json!({"columns": [""], "rows": [[""]], "notes": [""]}))
        }
    };
    look(caller, task, shape, vec![args.image], args.options).await
}

pub async fn compare(caller: &Caller<'_>, args: Compare) -> Result<Value> {
    let task = "Compare the two attached images. The first is before, and the second is after.";
    let shape = json!({"summary": "", "differences": [{"area": "", "before": "", "after": "", "impact": ""}],
                       "improvements": [""], "regressions": [""]});
    look(caller, task, shape, vec![args.before, args.after], args.options).await
}

async fn look(
    caller: &Caller<'_>,
    task: &str,
    mut shape: Value,
    images: Vec<String>,
    options: VisionOptions,
) -> Result<Value> {
    shape["uncertainties"] = json!([""]);
    let instruction = options.instruction.map(|instruction| format!("\n{instruction}")).unwrap_or_default();
    let prompt = format!(
        "{task}{instruction}\nReport only what is visible. List whatever you cannot make out or are unsure of under \
         \"uncertainties\". Reply with one JSON object in a code block and nothing else, in this shape:\n{shape}"
    );
    let ask = Ask {
        prompt: Some(prompt),
        provider: options.provider.or(Some(DEFAULT_PROVIDER.into())),
        model: options.model,
        inputs: Inputs { images, ..Inputs::default() },
        timeout: options.timeout.or(Some(DEFAULT_TIMEOUT_MS)),
        dry_run: options.dry_run,
        aside: true,
        ..Ask::default()
    };
    let mut data = converse(caller, ask).await?;
    let Some(response) = data["response"].as_str() else { return Ok(data) };
    let keys: Vec<&String> = shape.as_object().into_iter().flat_map(Map::keys).collect();
    let Some(analysis) = object_in(response, &keys) else {
        let fault = error!(AnswerMalformed, "the answer holds no JSON object of the shape that was asked for");
        return Err(fault.with_details(shelve(caller, data)));
    };
    data["missingFields"] = keys.iter().filter(|key| !analysis.contains_key(**key)).map(|key| &***key).collect();
    // Null, not an empty list, where the model left it out: that is no claim of certainty.
    data["uncertainties"] = analysis.get("uncertainties").cloned().unwrap_or_default();
    data["analysis"] = analysis.into();
    Ok(shelve(caller, data))
}

/// The first object that has most of the keys. Models wrap it in fences and prose.
fn object_in(text: &str, keys: &[&String]) -> Option<Map<String, Value>> {
    const MOST_TRIES: usize = 20;
    let object_at = |at: usize| serde_json::Deserializer::from_str(&text[at..]).into_iter().next()?.ok();
    let fits =
        |object: &Map<String, Value>| 2 * keys.iter().filter(|key| object.contains_key(**key)).count() >= keys.len();
    text.match_indices('{').take(MOST_TRIES).filter_map(|(at, _)| object_at(at)).find(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_object_is_found_among_prose_but_never_made_from_a_piece() {
        let keys = ["blocks".to_owned(), "uncertainties".to_owned()];
        let found = |text| object_in(text, &keys.each_ref()).map(Value::Object);
        assert_eq!(found("Sure {here}:\n```json\n{\"blocks\": [\"}\"]}\n```\nBye"), Some(json!({"blocks": ["}"]})));
        assert_eq!(found("{\"blocks\": [{\"text\": \"a\"}, "), None);
    }
}
