//! Making a question ready: model, modes, attachments and prompt.

use std::path::PathBuf;

use serde_json::{Value, json};
use tabwarden_shared::{Code, Error, Result, error, fail};
use tokio::time::{Instant, sleep};

use super::chat::{Chat, quoted};
use super::site::{Control, ControlKind};
use super::transcript::{added, mentions};

const MOST_LEFTOVERS: usize = 50;

fn is_one_of(text: &str, labels: &[String]) -> bool {
    labels.iter().any(|label| label.eq_ignore_ascii_case(text.trim_matches(['*', '#', ' '])))
}

impl Chat<'_> {
    /// Acts on what a key of the site file names, once it is there.
    async fn act(&self, action: &str, key: &str, css: &str, mut args: Value) -> Result<()> {
        args["selector"] = css.into();
        // A file input is hidden, so it cannot be waited for.
        if action != "upload" {
            self.await_shown(key, css).await?;
        }
        match self.page.call(action, args).await {
            Err(fault) => Err(self.explained(key, fault).await),
            Ok(_) => Ok(()),
        }
    }

    pub async fn await_shown(&self, key: &str, css: &str) -> Result<()> {
        if !css.is_empty() && self.page.wait(json!({"selector": css}), self.site.timing.ready).await? {
            return Ok(());
        }
        Err(self.explained(key, error!(ElementNotFound, "nothing matches {css:?}")).await)
    }

    /// Puts a fault with an element down to its likeliest cause.
    pub async fn explained(&self, key: &str, fault: Error) -> Error {
        use Code::*;
        if !matches!(fault.code, ElementNotFound | ElementObscured | ElementDisabled | ElementUnsuitable) {
            return fault;
        }
        let (lockout, dialog) = (self.lockout().await.ok().flatten(), self.blocking_dialog().await.ok().flatten());
        lockout.or(dialog).unwrap_or_else(|| self.site.drifted(key, &fault.message))
    }

    pub async fn choose_model(&self, name: &str) -> Result<()> {
        let (Some(control), label) = (&self.site.model, &self.site.model(name)?.label) else { return Ok(()) };
        if !self.pick("model", control, std::slice::from_ref(label)).await? {
            fail!(ModelUnavailable, "{} does not offer {label:?} ({name})", self.site.name);
        }
        Ok(())
    }

    /// Without a wish, the mode stays as the site has it.
    pub async fn set_mode(&self, key: &str, control: Option<&Control>, wish: Option<bool>) -> Result<()> {
        let Some((control, on)) = control.zip(wish) else { return Ok(()) };
        let is_set = if control.kind == ControlKind::Toggle {
            let toggles = self.page.controls(&control.option).await?;
            match toggles.iter().find(|node| mentions(node["name"].as_str().unwrap_or_default(), &control.on) > 0) {
                Some(node) => {
                    self.page.call("check", json!({"selector": node["ref"], "checked": on})).await.map(|_| true)?
                }
                None => !on,
            }
        } else {
            self.pick(key, control, if on { &control.on } else { &control.off }).await?
        };
        if is_set { Ok(()) } else { Err(self.site.drifted(key, "no option has the listed name")) }
    }

    /// Whether the page offers one of the labels.
    async fn pick(&self, key: &str, control: &Control, labels: &[String]) -> Result<bool> {
        let (page, option_key) = (&self.page, format!("{key}.option"));
        if control.kind == ControlKind::Button {
            let css = control.option.replace("{label}", labels.first().map_or("", String::as_str));
            let is_offered = page.wait(json!({"selector": css}), self.site.timing.unsure_settle).await?;
            return if is_offered {
                self.act("click", &option_key, &css, json!({})).await.map(|()| true)
            } else {
                Ok(false)
            };
        }
        let is_chosen =
            async || Ok::<_, Error>(page.parts(&control.shown).await?.iter().any(|text| is_one_of(text, labels)));
        if is_chosen().await? {
            return Ok(true);
        }
        self.act("click", &format!("{key}.open"), &control.open, json!({})).await?;
        self.await_shown(&option_key, &control.option).await?;
        let Control { option, name, .. } = control;
        let (options, names) = match name.is_empty() {
            true => (option.clone(), option.clone()),
            false => (format!(":is({option}):has({name})"), format!(":is({option}) :is({name})")),
        };
        let (options, names) = (page.controls(&options).await?, page.parts(&names).await?);
        if options.is_empty() || options.len() != names.len() {
            return Err(self.site.drifted(&option_key, "the options and their names do not pair up"));
        }
        let Some(index) = names.iter().position(|text| is_one_of(text, labels)) else { return Ok(false) };
        page.click(options[index]["ref"].clone()).await?;
        let started = Instant::now();
        while !control.shown.is_empty() && !is_chosen().await? {
            if started.elapsed() >= self.site.timing.ready {
                return Err(self.site.drifted(&format!("{key}.shown"), "the choice does not show"));
            }
            sleep(self.site.timing.poll / 4).await;
        }
        Ok(true)
    }

    /// Leaves just these files attached, and waits until the site has them all.
    pub async fn attach(&self, files: &[PathBuf]) -> Result<()> {
        let (site, page, selectors) = (self.site, &self.page, &self.site.selectors);
        for _ in 0..MOST_LEFTOVERS {
            if !page.click_last(&self.outside_turns(&selectors.remove_attachment)).await? {
                break;
            }
        }
        if files.is_empty() {
            return Ok(());
        }
        let (before, errors) = (page.text("body").await?, page.parts(&selectors.error).await?);
        for css in &selectors.attach_clicks {
            self.act("click", "selectors.attach_clicks", css, json!({})).await?;
        }
        self.act("upload", "selectors.file_input", &selectors.file_input, json!({"files": files})).await?;

        // Some sites show a name without its extension.
        let names: Vec<String> = files.iter().filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned())).collect();
        let (started, mut was_ready) = (Instant::now(), false);
        loop {
            let now = page.text("body").await?;
            let is_new = |name: &String| now.matches(name).count() > before.matches(name).count();
            // A file's own name may hold such a word.
            let uploading = |text: &str| {
                mentions(
                    &names.iter().fold(text.to_owned(), |text, name| text.replace(name, "")),
                    &site.texts.uploading,
                )
            };
            let is_ready = names.iter().all(is_new) && uploading(&now) <= uploading(&before);
            let said = added(&errors, page.parts(&selectors.error).await?).concat();
            // A name may show a moment before the word that it is still uploading.
            if is_ready && was_ready {
                return Ok(());
            }
            if !is_ready && !said.is_empty() {
                fail!(SiteError, "{} did not take the files, so nothing was sent: {}", site.name, quoted(&said));
            }
            if started.elapsed() >= site.timing.upload {
                return Err(error!(WaitTimeout, "{} did not finish taking the files, so nothing was sent", site.name)
                    .suggest("Ask again with fewer or smaller files."));
            }
            was_ready = is_ready;
            sleep(site.timing.poll).await;
        }
    }

    pub async fn write(&self, prompt: &str) -> Result<()> {
        self.act("fill", "selectors.input", &self.site.selectors.input, json!({"value": prompt})).await?;
        self.await_shown("selectors.send", &self.site.selectors.send).await
    }

    /// Tries one way, once: a second could send twice, or get round a hold.
    pub async fn send(&self) -> Result<()> {
        let selectors = &self.site.selectors;
        match &*self.site.send_key {
            "" => self.page.click(&*selectors.send).await,
            key => self.page.call("press", json!({"key": key, "selector": selectors.input})).await.map(drop),
        }
    }
}
