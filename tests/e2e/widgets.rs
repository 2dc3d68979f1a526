//! Real frameworks and editors from npm are filled, and their own state shows it.

use std::process::Command;

use crate::support::{Ran, Response, Rig, Site, cases, tests_dir};

#[test]
fn frameworks_and_editors_hear_what_is_filled() {
    let (rig, site) = (Rig::headless(), Site::start());
    for name in ["react", "vue", "prosemirror", "lexical", "quill", "codemirror", "shoelace"] {
        let mut esbuild = Command::new(tests_dir().join("node_modules/.bin/esbuild"));
        esbuild.arg(tests_dir().join(format!("widgets/{name}.js"))).args([
            "--bundle",
            "--loader:.js=jsx",
            "--loader:.css=text",
        ]);
        let bundle = Ran::of(esbuild.arg("--define:process.env.NODE_ENV=\"production\""), "").ok();
        site.serve(&format!("{name}.js"), Response::new("text/javascript", bundle));
        let body =
            format!("<div id=app></div><p id=out></p><script src=/kit.js></script><script src={name}.js></script>");
        site.serve(name, Response::page(&body));
    }
    cases::play(&rig, &site, "page", &cases::load(&["widgets"]));
}
