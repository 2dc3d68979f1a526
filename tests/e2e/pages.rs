//! Every page case, in each place where the engine runs, and behind the operator's own tab.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::cases::{self, Case};
use crate::support::{Ran, Response, Rig, Setup, Site, tests_dir, until};

fn all_cases() -> Vec<Case> {
    cases::load(&["basic", "seeing", "views", "pointer", "fields", "tabs"])
}

fn launch(headed: bool, browser_args: &[&str]) -> Rig {
    let config = format!("files.upload_from = [{:?}]", tests_dir().join("pages"));
    Rig::launched(Setup { config: &config, headed, browser_args, ..Setup::default() })
}

/// Adds what no plain file can be.
fn equipped(site: Site) -> Site {
    let attachment = "attachment; filename=\"ledger.csv\"";
    site.serve("ledger", Response::new("text/csv", "a,b\n").header("content-disposition", attachment));
    site.serve("moved", Response::redirect("/tabs/history.html?arrived"));
    site.serve("nothing", Response::page("").status(204));
    site.serve("stock", Response::new("application/json", r#"{"pears": 12}"#));
    site
}

#[test]
fn cases_pass_with_the_engine_in_the_page() {
    cases::play(&launch(false, &[]), &equipped(Site::start()), "page", &all_cases());
}

#[test]
fn cases_pass_with_the_engine_in_the_worker() {
    cases::play(&launch(false, &[]), &equipped(Site::strict()), "worker", &all_cases());
}

#[test]
fn cases_pass_behind_the_operators_tab() {
    let site = equipped(Site::start());
    let rig = launch(true, &[&site.url("tabs/operator.html")]);
    // A window has the title of its active tab.
    let is_in_front = |title: &str| !rig.display.as_ref().unwrap().xdotool(&["search", "--name", title]).is_empty();
    until("the operator's tab came up", || is_in_front("^Operator, never hidden"));

    let (forward, quiet): (Vec<_>, Vec<_>) = all_cases().into_iter().partition(|case| case.comes_forward);
    cases::play(&rig, &site, "page", &quiet);
    assert!(is_in_front("^Operator, never hidden"));

    let mut session = rig.open(&site.url("tabs/pop-ups.html"));
    for opener in ["#link", "#script"] {
        assert!(session.ok("click", json!({"selector": opener}))["opened"].is_array());
        until("the operator's tab came back", || is_in_front("^Operator"));
    }
    for case in forward {
        cases::play(&rig, &site, "page", &[case]);
        until("the operator's tab came back", || is_in_front("^Operator"));
    }
}

#[test]
fn pictures_and_pdfs_show_the_page() {
    const GREEN: [u8; 3] = [0, 160, 0];
    let (rig, site) = (Rig::headless(), Site::start());
    let mut session = rig.open(&site.url("views/picture.html"));
    let mut shoot = |args| {
        let reply = session.ok("screenshot", args);
        let picture = image::load_from_memory(&fs::read(reply["path"].as_str().unwrap()).unwrap()).unwrap().to_rgb8();
        assert_eq!((&reply["width"], &reply["height"]), (&json!(picture.width()), &json!(picture.height())));
        picture
    };
    let green = |picture: &image::RgbImage| picture.pixels().filter(|pixel| pixel.0 == GREEN).count();

    let (window, marked) = (shoot(json!({})), shoot(json!({"marks": true})));
    assert_eq!(green(&window), 0, "the patch lies below the fold");
    let drawn: Vec<_> = marked.enumerate_pixels().filter(|(x, y, pixel)| window.get_pixel(*x, *y) != *pixel).collect();
    for (left, top) in [(100, 100), (300, 250)] {
        let is_near = |x: u32, y: u32| x.abs_diff(left) < 20 && y.abs_diff(top) < 20;
        assert!(drawn.iter().any(|(x, y, _)| is_near(*x, *y)), "no mark on the button at {left}, {top}");
    }
    assert_eq!(shoot(json!({})), window, "marks leave nothing in the page");

    let whole = shoot(json!({"full_page": true}));
    assert_eq!((whole.height(), green(&whole), whole.get_pixel(60, 2010).0), (2400, 120 * 80, GREEN));
    let patch = shoot(json!({"selector": "#patch"}));
    assert_eq!((patch.dimensions(), green(&patch)), ((120, 80), 120 * 80));
    assert_eq!(shoot(json!({"format": "jpeg"})).dimensions(), window.dimensions());

    let pdf = session.ok("save_as_pdf", json!({"paper_format": "a4"}));
    let text = Ran::of(Command::new("pdftotext").args([pdf["path"].as_str().unwrap(), "-"]), "").ok();
    assert!(text.contains("Outer") && text.contains("Inner") && text.contains("Last line"), "{text}");
}
