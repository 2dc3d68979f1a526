//! A masked value cannot be had by any other road: guessing, editing, copying, pictures, paper or logs.

use std::process::Command;

use serde_json::{Value, json};
use tabwarden_shared::Code;
use tabwarden_shared::page::MASK;

use crate::support::{Ran, Response, Rig, Session, Setup, Site, eventually};

const CARD: &str = "4012888888881881";
const TAIL: &str = "R4tY8uB1nM6cX2zL9kJ3hGQw5Ze7Nv2Td8Hb";

fn token() -> String {
    ["gh", "p_", TAIL].concat()
}

#[test]
fn a_secret_cannot_be_guessed_piece_by_piece() {
    let (rig, site) = (Rig::headless(), Site::start());
    let page = format!(
        "<label>CVV <input id=code value=862></label><p>Key {0}</p><a href='/go?token={0}'>Go</a><input type=submit value=Send>",
        token()
    );
    let mut session = rig.open(&site.page(&page));
    assert_eq!(session.ok("find", json!({"query": &TAIL[..6]}))["totalMatches"], 0);
    assert_eq!(session.refused("wait", json!({"text": &TAIL[..6], "timeout_ms": 0})).code, Code::WaitTimeout);
    for selector in
        ["#code[value^='8']", "#code[value='862']", "body:has([value*='86'])", "a[href*='token=g']", "a[href$='Hb']"]
    {
        assert_eq!(
            session.refused("snapshot", json!({"selector": selector})).code,
            Code::ElementNotFound,
            "{selector}"
        );
    }
    assert_eq!(session.ok("inspect", json!({"selector": "a[href*='/go?']"}))["name"], "Go");
    assert_eq!(session.ok("inspect", json!({"selector": "[value=Send]"}))["name"], "Send");
    assert!(!session.has_heard(&TAIL[6..]));
}

#[test]
fn a_secret_stays_masked_however_it_is_edited_copied_or_scoped() {
    let rig = Rig::headless();
    for site in Site::both() {
        let page = format!(
            "<p><label>Remark <input id=remark size=50 value={0}></label><p><label>Plain <input id=plain value=hello></label>
             <p><label>Copy here <input id=into></label><p><label>Password <input id=word type=password value=plum-Otter></label>
             <div id=editor contenteditable>{0}</div><p>Key <span id=shown>{0}</span></p>
             <section><h2>Recovery codes</h2><ul><li id=one>7hq2m-x9c4k<li>b3n8w-t6r1z<li>p5d7v-j2y9f<li>m4s6e-a8u3g</ul></section>",
            token()
        );
        let mut session = rig.open(&site.page(&page));
        assert_eq!(session.ok("snapshot", json!({"selector": "#one", "format": "text"}))["text"], MASK);
        session.ok("read", json!({"selector": "#one"}));
        for field in ["#remark", "#editor"] {
            session.ok(
                "press",
                json!({"selector": field, "key": "Home Delete Delete Delete Delete ArrowRight Space End Backspace"}),
            );
            assert_eq!(session.ok("inspect", json!({"selector": field}))["value"], MASK);
        }
        for field in ["#remark", "#word"] {
            let copy = json!({"selector": field, "key": "Home Shift+ArrowRight Control+c"});
            assert_eq!(session.refused("press", copy).code, Code::SensitiveValueRefused);
        }
        session.ok("click", json!({"selector": "#shown", "count": 2}));
        assert_eq!(session.refused("press", json!({"key": "Control+Insert"})).code, Code::SensitiveValueRefused);
        assert_eq!(
            session.refused("drag", json!({"selector": "#shown", "to": "#into"})).code,
            Code::SensitiveValueRefused
        );
        assert_eq!(session.refused("press", json!({"selector": "#into", "key": "Control+v"})).code, Code::NoEffect);

        session.ok("press", json!({"selector": "#plain", "key": "Control+a Control+c"}));
        session.ok("press", json!({"selector": "#into", "key": "Shift+Insert"}));
        assert_eq!(session.ok("inspect", json!({"selector": "#into"}))["value"], "hello");
        for (action, args) in [
            ("fill", json!({"value": "a"})),
            ("type", json!({"text": "a"})),
            ("press", json!({"key": "a"})),
            ("press", json!({"key": "Control+v"})),
        ] {
            let mut args = args;
            args["selector"] = "#word".into();
            assert_eq!(session.refused(action, args).code, Code::SensitiveValueRefused, "{action}");
        }
        session.text();
        assert!([&TAIL[10..20], "plum", "7hq2m"].iter().all(|secret| !session.has_heard(secret)));
    }
}

#[test]
fn typing_over_a_masked_value_does_not_tell_a_right_guess() {
    let (rig, site) = (Rig::headless(), Site::start());
    let page = site.page(&format!("<label>Remark <input size=50 value={}></label>", token()));
    for insert in [false, true] {
        let [right, wrong] = ["g", "x"].map(|guess| {
            let mut session = rig.open(&page);
            session.ok("press", json!({"selector": "input", "key": "Home Shift+ArrowRight"}));
            session.ok("type", json!({"text": guess, "insert": insert}))
        });
        assert_eq!(right, wrong);
    }
}

#[test]
fn console_and_network_records_are_masked() {
    let (rig, site) = (Rig::headless(), Site::start());
    let body = json!({"user": "ada", "session": {"token": "opaque-value-1"}, "note": token()}).to_string();
    site.serve("api", Response::new("application/json", body).header("set-cookie", "id=cookie-value-2"));
    let script = format!(
        "console.log('key', '{0}', {{password: 'logged-value-5'}});
         fetch('/api?access_token={0}', {{method: 'POST', body: 'sent-value-3', headers: {{authorization: 'header-value-4'}}}}).then(reply => reply.text())",
        token()
    );
    let mut session = rig.open(&site.page(&format!("<button onclick=\"{script}\">Load</button>")));
    session.ok("network", json!({"cmd": "start"}));
    session.ok("click", json!({"selector": "button"}));
    let request = eventually("the request ended", || {
        Some(session.ok("network", json!({"cmd": "list", "filter": "/api"}))["requests"][0].clone())
            .filter(|request| request["completed"] == true)
    });
    let detail = session.ok("network", json!({"cmd": "detail", "requestId": request["requestId"]}));
    assert_eq!(detail["body"], json!({"user": "ada", "session": {"token": MASK}, "note": MASK}));
    assert_eq!(session.ok("console", json!({"filter": "key"}))["count"], 1);
    assert!(!session.has_heard(TAIL) && !session.has_heard("-value-"), "{:?}", session.heard);
}

/// Secrets are pure red and all else pure blue, so one red pixel is a leak.
fn coloured(site: &Site) -> String {
    let style =
        "<style>body { color: #00f; font: bold 22px sans-serif } input, .secret { color: #f00; font: inherit }</style>";
    let secrets =
        format!("{style}<p>Card <span class=secret>{CARD}</span> on file<p><label>CVV <input value=862></label>");
    site.serve("inner", Response::page(&secrets));
    let frame = site.url_on("frame.test", "inner");
    format!(
        "<div style='height:700px'>Top</div><div id=box>{secrets}</div><p style='width:200px;overflow-wrap:anywhere'>Key <b class=secret>{}</b></p>
         <div style='cursor:pointer'><iframe src='{frame}' width=500 height=170 style='margin-left:40px;border:9px solid;padding:7px;transform:scale(.8)'></iframe></div>
         <div style='height:100vh'></div><p style='position:fixed;right:0;bottom:0' class=secret>{CARD}</p>",
        token()
    )
}

#[track_caller]
fn assert_painted(session: &mut Session, args: Value) -> (u32, u32) {
    let picture = image::open(session.ok("screenshot", args.clone())["path"].as_str().unwrap()).unwrap().into_rgb8();
    let count = |channel: usize| {
        let others =
            |pixel: &image::Rgb<u8>| (0..3).filter(|other| *other != channel).map(|other| pixel[other]).max().unwrap();
        picture.pixels().filter(|pixel| pixel[channel] > 200 && others(pixel) < 60).count()
    };
    assert_eq!(count(0), 0, "red pixels in {args}");
    assert!(count(2) > 100, "nothing else shows in {args}");
    picture.dimensions()
}

#[test]
fn pictures_show_no_pixel_of_a_secret() {
    for (ratio, site) in [(1, Site::start()), (2, Site::strict())] {
        let arguments = [&*format!("--force-device-scale-factor={ratio}"), "--window-size=900,700"];
        let rig = Rig::launched(Setup { browser_args: &arguments, headed: ratio == 1, ..Setup::default() });
        for zoom in ["1", "1.25"] {
            let mut session =
                rig.open(&site.page(&format!("<style>html {{ zoom: {zoom} }}</style>{}", coloured(&site))));
            session.ok("scroll", json!({"dy": 690}));
            let (width, height) = assert_painted(&mut session, json!({}));
            assert!(width > 800 * ratio);
            session.ok("scroll", json!({"selector": "iframe"}));
            assert_painted(&mut session, json!({"marks": true}));
            assert_painted(&mut session, json!({"format": "jpeg"}));
            assert!(assert_painted(&mut session, json!({"full_page": true})).1 > 2 * height);
            assert!(assert_painted(&mut session, json!({"selector": "#box"})).1 < height / 2);
        }
    }
}

#[test]
fn pictures_are_masked_under_the_browsers_own_zoom() {
    let (rig, site) = (Rig::idle(Setup::default()), Site::start());
    let profile = rig.paths.profile_dir().join("Default");
    std::fs::create_dir_all(&profile).unwrap();
    // Level 2 is 144%.
    std::fs::write(profile.join("Preferences"), json!({"partition": {"default_zoom_level": {"x": 2.0}}}).to_string())
        .unwrap();
    rig.launch().ok();
    let ruler = "<script>document.title = devicePixelRatio.toFixed(2)</script>";
    let mut session = rig.open(&site.page(&(coloured(&site) + ruler)));
    assert_eq!(session.ok("snapshot", json!({}))["title"], "1.44");
    session.ok("scroll", json!({"selector": "iframe"}));
    for args in [json!({}), json!({"full_page": true}), json!({"selector": "#box"})] {
        assert_painted(&mut session, args);
    }
}

#[test]
fn a_pdf_lacks_the_text_of_its_secrets() {
    let (rig, site) = (Rig::headless(), Site::start());
    let more = format!(
        "<style>.paper {{ display: none }} @media print {{ .paper {{ display: block }} }}</style>
         <p class=paper>For your files: 5555 5555 5555 4444</p><p><a href='/go?token={TAIL}'>Open</a></p><p>Thank you</p>"
    );
    let mut session = rig.open(&site.page(&(coloured(&site) + &more)));
    let path = session.ok("save_as_pdf", json!({}))["path"].as_str().unwrap().to_owned();
    let text = Ran::of(Command::new("pdftotext").args([&path, "-"]), "").ok();
    assert!(["Thank you", "on file", "CVV"].iter().all(|shown| text.contains(shown)), "{text}");
    assert!(["4012", "862", "5555", &TAIL[..6]].iter().all(|secret| !text.contains(secret)), "{text}");
    assert!(!String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains(TAIL));
    assert!(session.text().contains("on file"), "the page is shown again");

    let sly = format!(
        "<p id=slot></p><script>onbeforeprint = () => slot.textContent = '{CARD}'; onafterprint = () => slot.textContent = ''</script>"
    );
    session.ok("navigate", json!({"url": site.page(&sly)}));
    let refused = rig.home().join("sly.pdf");
    assert_eq!(session.refused("save_as_pdf", json!({"path": refused})).code, Code::CaptureUnavailable);
    assert!(!refused.exists());
}

#[test]
fn an_output_path_replaces_only_what_is_ours() {
    let (rig, site) = (Rig::headless(), Site::start());
    let mut session = rig.open(&site.page("Hello"));
    let [ours, theirs, link, script] =
        ["new/ours.png", "theirs.png", "link.png", "run.sh"].map(|name| rig.home().join(name));
    std::fs::write(&theirs, "a holiday picture").unwrap();
    std::os::unix::fs::symlink(rig.home().join("elsewhere"), &link).unwrap();
    for _ in 0..2 {
        session.ok("screenshot", json!({"path": ours}));
    }
    for path in [&theirs, &link, &script] {
        assert_eq!(session.refused("screenshot", json!({"path": path})).code, Code::FileRefused, "{path:?}");
    }
    assert_eq!(std::fs::read(&theirs).unwrap(), b"a holiday picture");
    assert!(!rig.home().join("elsewhere").exists());
}
